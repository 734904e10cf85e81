"""A and B at some stage of a method, and the figures that the shape methods share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Cell,
    Colour,
    Dots,
    Figure,
    Labels,
    Layer,
    Links,
    Path,
    Step,
    origins,
    series,
)
from trajviz_engine.core.pair_figures import Side, side_origins, space_figure, track_path
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.transforms.disturbances import Disturbance, angle_parameter

MOST_DRAWN = 2000
_MOST_LINKS = 300
_MOST_DOTS = 260
_FRAMES = 41


class Turn(Parameters):
    """Turns B about its centre first, so that a method has something to undo."""

    rotate: float = angle_parameter("z", 120)
    rotate_x: float = angle_parameter("x")
    rotate_y: float = angle_parameter("y")
    flip: bool = parameter(False, "Take B's mirror image first.", label="Flip B")

    def applied(self, points: Floats) -> Floats:
        change = Disturbance(
            rotate=self.rotate, rotate_x=self.rotate_x, rotate_y=self.rotate_y, mirror=self.flip
        )
        return change.apply(points).points


def some(count: int, most: int = MOST_DRAWN) -> Ints:
    """At most `most` evenly spread indices, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def vector_text(values: Iterable[float], unit: str = "") -> str:
    parts = (text.quantity(value, unit).replace(",", "\u202f") for value in values)  # commas part the entries
    return f"({', '.join(parts)})"


def degrees_text(degrees: float) -> str:
    return text.quantity(round(degrees, 1), "°")


@dataclass(frozen=True, eq=False)
class Shape:
    """One track in some form. `positions` are the fractional indices of its points in the original."""

    side: Side
    points: Floats
    positions: Floats

    @classmethod
    def whole(cls, side: Side, points: Floats) -> "Shape":
        return cls(side, points, np.arange(len(points), dtype=np.float64))

    @property
    def name(self) -> str:
        return self.side.upper()

    @property
    def dims(self) -> int:
        return int(self.points.shape[1])

    @cached_property
    def drawn(self) -> Floats:
        """The points to draw; a plain series stands against its original sample numbers."""
        return series(self.points, self.positions) if self.dims == 1 else self.points

    @cached_property
    def few(self) -> "Shape":
        """No more points than a frame can paint."""
        kept = some(len(self.points))
        return Shape(self.side, self.points[kept], self.positions[kept])

    def at(self, points: Floats) -> "Shape":
        return Shape(self.side, points, self.positions)

    def path(self, **style: Any) -> Path:
        defaults = {"dots": len(self.points) <= _MOST_DOTS, "arrows": self.dims > 1, "width": 1.8}
        return track_path(self.side, self.few.drawn, self.few.positions, **{**defaults, **style})

    def ghost(self, **style: Any) -> Path:
        """A pale line that shows where the track was."""
        return Path(self.few.drawn, **{"colour": self.side, "opacity": 0.35, "width": 1.2, **style})

    def dots(self) -> Dots:
        path, size = self.path(), 6.5 if len(self.points) <= 130 else 4
        return Dots(path.points, size, name=self.name, colour=self.side, origins=path.origins, tip=path.tip)

    def chart(self, x: Floats | Ints, y: Floats, tip: Callable[[float, float], str], **style: Any) -> Path:
        """One value for each point, linked to it."""
        kept = some(len(x))
        points, where = series(y[kept], x[kept]), side_origins(self.side, self.positions[kept])
        defaults = {"name": self.name, "colour": self.side, "width": 1.6, "origins": where}
        return Path(points, tip=lambda k: f"{self.name}: {tip(*points[k])}", **{**defaults, **style})


Shapes: TypeAlias = Sequence[Shape]


def paths(shapes: Shapes, **style: Any) -> list[Layer]:
    return [shape.path(**style) for shape in shapes]


def shape_figure(title: str, layers: Sequence[Layer], unit: str, dims: int, **options: Any) -> Figure:
    """A spatial figure, or a chart for plain series."""
    if dims == 1:
        return Figure(title, layers, "chart", "sample", "value", y_unit=unit, **options)
    return space_figure(title, layers, unit, **options)


def links(
    a: Shape,
    b: Shape,
    rows: Ints,
    columns: Ints,
    tip: Callable[[int, int], str],
    name: str,
    colour: Colour = "muted",
) -> Links:
    """Lines between matched points; `tip` takes the two indices."""
    kept = some(len(rows), _MOST_LINKS)
    i, j = rows[kept], columns[kept]
    return Links(
        a.drawn[i],
        b.drawn[j],
        name=name,
        colour=colour,
        opacity=0.6,
        origins=origins(a.positions[i], b.positions[j]),
        tip=lambda k: tip(int(i[k]), int(j[k])),
    )


def room_for(*point_sets: Floats) -> Layer:
    """An unseen layer that holds the view still while its contents move among these points."""
    every = np.vstack(point_sets)
    return Dots(np.array([every.min(axis=0), every.max(axis=0)]), 0.1, opacity=0.0)


def level(value: float, left: float, right: float, **style: Any) -> Path:
    """A dashed line across a chart."""
    return Path(np.array([[left, value], [right, value]]), **{"width": 1.2, "dashed": True, **style})


def animated(build: Callable[[float], Step], seconds: float = 2.5) -> Step:
    """A step that moves smoothly from `build(0)` to `build(1)`."""

    def frame(index: int) -> Step:
        share = index / (_FRAMES - 1)
        return build(share * share * (3 - 2 * share))

    return replace(build(1.0), frames=_FRAMES, frame=frame, seconds=seconds)


def entry_text(value: float) -> str:
    return text.number(round(value, 3), 3)


def matrix_figure(name: str, matrix: Floats, cell: Cell, key: str = "", colour: Colour = "ink") -> Figure:
    """A matrix set in brackets, under its name."""
    rows, columns = matrix.shape
    row, column = np.divmod(np.arange(matrix.size), columns)
    places = np.column_stack([column + 0.5, rows - 0.5 - row])
    bracket = np.array([(0.05, 0), (-0.05, 0), (-0.05, rows), (0.05, rows)])
    layers = [
        Path(bracket, 1.4, colour="muted"),
        Path(bracket * (-1, 1) + (columns, 0), 1.4, colour="muted"),
        Labels(places, [entry_text(value) for value in matrix.flat], size=13, colour=colour),
        Labels(np.array([[columns / 2, rows]]), [name], (0, 15), size=12, colour=colour, badge=True),
    ]
    across, up = max(0.25, 1.8 - 0.5 * columns), max(0.6, 2.4 - 0.5 * rows)
    ranges: dict[str, Any] = {"x_range": (-across, columns + across), "y_range": (0.4 - up, rows + up + 0.4)}
    return Figure("", layers, "chart", "column", "row", cell=cell, key=key or name, axes=False, **ranges)
