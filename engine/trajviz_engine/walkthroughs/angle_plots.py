"""The AAL plot of a track, linear and polar."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import Cell, Dots, Figure, Layer, Path, series
from trajviz_engine.core.pair_figures import side_origins
from trajviz_engine.geometry.resampling import travelled
from trajviz_engine.measures.explanations.rst_rotation import ANGLE_TICKS
from trajviz_engine.measures.explanations.shapes import Shape, degrees_text, room_for, some
from trajviz_engine.transforms.angles import (
    CENTRINGS,
    REFERENCES,
    Centring,
    Reference,
    centre_angles,
    step_angles,
)

_MOST_ANGLES = 400
_ARC_STEP = 0.1  # radians


def wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def on_circle(angles: Floats, radii: Floats | float) -> Floats:
    return np.column_stack([np.cos(angles) * radii, np.sin(angles) * radii])


@dataclass(frozen=True, eq=False)
class Angles:
    """The angles, in radians, of the steps of a resampled shape that begin at the points `starts`."""

    shape: Shape
    starts: Ints
    values: Floats

    @classmethod
    def of(cls, shape: Shape, reference: Reference) -> "Angles":
        """As the measure does, a track with no angles counts as a straight line."""
        values, starts = step_angles(shape.points, REFERENCES.index(reference))
        if not len(values):
            values, starts = np.zeros(len(shape.points) - 1), np.arange(len(shape.points) - 1)
        return cls(shape, starts, values)

    def centred(self, centring: Centring, rounds: int) -> "Angles":
        return replace(self, values=centre_angles(self.values, CENTRINGS.index(centring), rounds))

    @property
    def spread(self) -> float:
        """The root mean square angle, in degrees."""
        return float(np.degrees(np.sqrt((self.values**2).mean())))

    @cached_property
    def shares(self) -> Floats:
        """The share of the length, in percent, at each point."""
        distances = travelled(frozen(self.shape.points))
        return 100 * distances / distances[-1] if distances[-1] else np.linspace(0, 100, len(distances))

    @cached_property
    def along(self) -> Floats:
        """The share of the length at the middle of each step."""
        return (self.shares[self.starts] + self.shares[self.starts + 1]) / 2

    def _dots(self, points: Floats, kept: Ints) -> Dots:
        shape, starts = self.shape, self.starts[kept]

        def tip(k: int) -> str:
            share = (self.shares[starts[k] + 1] - self.shares[starts[k]]) / 100
            angle = degrees_text(np.degrees(self.values[kept[k]]))
            return f"{shape.name}, step {starts[k]}: {angle}, {text.percent(share)} of the length"

        # B is drawn finer, so that A still shows where the two agree.
        size = (5.5 if shape.side == "a" else 3.8) * (1 if len(self.values) < 130 else 0.6)
        where = side_origins(shape.side, shape.positions[starts], shape.positions[starts + 1])
        return Dots(points, size, colour=shape.side, origins=where, tip=tip)

    def linear(self, count: int | None = None) -> list[Layer]:
        kept = some(count or len(self.values), _MOST_ANGLES)
        points = series(np.degrees(self.values[kept]), self.along[kept])
        line = np.insert(points, np.flatnonzero(abs(np.diff(points[:, 1])) > 180) + 1, np.nan, axis=0)
        return [Path(line, 1.4, name=self.shape.name, colour=self.shape.side), self._dots(points, kept)]

    def polar(self, count: int | None = None) -> list[Layer]:
        """Neighbours are joined the short way round, by arcs."""
        kept = some(count or len(self.values), _MOST_ANGLES)
        angles, radii = np.unwrap(self.values[kept]), self.along[kept]
        pieces = np.r_[0, np.cumsum(abs(np.diff(angles)) // _ARC_STEP + 1)]
        fine = np.arange(pieces[-1] + 1)
        line = on_circle(np.interp(fine, pieces, angles), np.interp(fine, pieces, radii))
        path = Path(line, 1.2, name=self.shape.name, colour=self.shape.side, opacity=0.7)
        return [path, self._dots(on_circle(angles, radii), kept)]


def linear_plot(
    title: str, layers: Sequence[Layer], cell: Cell, reach: float = 180, **options: Any
) -> Figure:
    """`reach` is the largest angle to show, in degrees."""
    ticks = ANGLE_TICKS if reach <= 180 else {2 * angle: text.number(2 * angle) for angle in ANGLE_TICKS}
    limit = 1.1 * max(ticks)
    axes: dict[str, Any] = {"x_range": (-2, 102), "y_range": (-limit, limit), "y_ticks": ticks}
    return Figure(
        title, layers, "chart", "arc length", "angle", x_unit="%", y_unit="°", cell=cell, **axes, **options
    )


def polar_plot(layers: Sequence[Layer], cell: Cell) -> Figure:
    room = room_for(np.array([[-100.0, -100], [100, 100]]))
    return Figure("Polar, radius = arc length (%)", [room, *layers], "polar", cell=cell, key="Polar")
