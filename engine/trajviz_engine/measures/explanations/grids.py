"""The three-way plot: a matrix over all pairs of points, with A along one side and B along the other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Final, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import Figure, Layer, Path, Scale, Zoomable, series
from trajviz_engine.core.pair_figures import Side, pair_figure, side_origins
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.explanations.matches import Matches
from trajviz_engine.measures.explanations.tracing import distances_across, distances_along

Span: TypeAlias = tuple[float, float]

MATRIX: Final = "matrix"
PATH_COLOUR: Final = 11  # stands out on the dark end of the colour ramp, in both themes
MOST_CELLS_A_SIDE = 300
_CURVE_STYLES: tuple[dict[str, Any], ...] = ({}, {"opacity": 0.42}, {"width": 1.0, "dashed": True})


@dataclass(frozen=True, eq=False)
class Samples:
    """One track as a measure sees it."""

    values: Floats
    """What distances are taken on."""
    positions: Floats
    """The fractional index in the track of each value."""
    curves: Floats
    """What is drawn along the matrix, a column a curve."""

    def __len__(self) -> int:
        return len(self.values)

    def origins(self, side: Side, first: Floats, last: Floats | None = None) -> Floats:
        ends = (
            np.interp(at, range(len(self)), self.positions) for at in (first, first if last is None else last)
        )
        return side_origins(side, *ends)


@dataclass(frozen=True, eq=False)
class Grid:
    """Row i stands for A's sample i, and column j for B's sample j."""

    pair: Pair
    a: Samples
    b: Samples
    space: Space
    unit: str
    curve_names: Sequence[str]
    curve_axis: str
    noun: str = "point"

    @classmethod
    def of_points(cls, pair: Pair) -> "Grid":
        dims = pair.a.dims
        # Coordinates share an axis, on which a large offset would flatten them.
        centre = np.vstack([pair.flat_a, pair.flat_b]).mean(axis=0) if dims > 1 else 0.0
        a, b = (
            Samples(track.embedded, np.arange(len(track), dtype=np.float64), flat - centre)
            for track, flat in ((pair.a, pair.flat_a), (pair.b, pair.flat_b))
        )
        names = [""] if dims == 1 else coordinate_names(pair)
        unit = text.length_unit(pair.unit)
        return cls(pair, a, b, space_of(pair.a), unit, names, "value" if dims == 1 else "centred")

    def distances(self, rows: Ints, columns: Ints) -> Floats:
        return distances_across(self.space, frozen(self.a.values[rows]), frozen(self.b.values[columns]))

    def distance(self, i: int, j: int) -> float:
        return float(self.distances(np.array([i]), np.array([j]))[0, 0])

    def matches(self, i: Ints, j: Ints) -> Matches:
        distances = distances_along(self.space, frozen(self.a.values[i]), frozen(self.b.values[j]))
        return Matches(self.pair, self.a.positions[i], self.b.positions[j], distances, self.unit)

    def picture(
        self,
        values: Callable[[Any, Any], Floats],
        tip: Callable[[Any, Any], str],
        scale: Scale | Callable[[float], Scale],
        cell_text: Callable[[float], str] | None = None,
        between: bool = False,
        within: tuple[Span, Span] = ((-math.inf, math.inf), (-math.inf, math.inf)),
    ) -> Zoomable:
        """`values(rows, columns)` as an image; `scale` may follow from the largest of them.

        With `between`, rows and columns are fractional and run along the segments.
        """
        (columns, left, right), (rows, bottom, top) = (
            _chosen(len(side), span, between) for side, span in zip((self.b, self.a), within)
        )
        cells = values(rows, columns)
        if not isinstance(scale, Scale):
            scale = scale(float(cells.max(initial=0, where=np.isfinite(cells))))
        return Zoomable(
            cells,
            (left, bottom, right, top),
            scale,
            self.a.origins("a", rows),
            self.b.origins("b", columns),
            cell_text,
            tip=lambda index: tip(rows[index // len(columns)], columns[index % len(columns)]),
            closer=lambda sight: self.picture(values, tip, scale, cell_text, between, (sight.x, sight.y)),
        )

    @property
    def pooled(self) -> bool:
        return max(len(self.a), len(self.b)) > MOST_CELLS_A_SIDE

    def matrix_figure(self, title: str, layers: Sequence[Layer], **options: Any) -> Figure:
        x_ticks, y_ticks = (
            {float(k): str(k) for k in range(len(side))} if len(side) <= 12 else None
            for side in (self.b, self.a)
        )
        return Figure(
            title,
            layers,
            "chart",
            f"j, {self.noun} of B",
            f"i, {self.noun} of A",
            x_range=(-0.5, len(self.b) - 0.5),
            y_range=(-0.5, len(self.a) - 0.5),
            x_ticks=x_ticks,
            y_ticks=y_ticks,
            key=MATRIX,
            **options,
        )

    def three_way(
        self, title: str, layers: Sequence[Layer], under: Sequence[Layer] = (), over: Sequence[Layer] = ()
    ) -> list[Figure]:
        """The matrix with both inputs, and beside it the tracks between `under` and `over`."""
        matrix = self.matrix_figure(title, layers, cell=(0, 3, 16, 12))
        return [
            matrix,
            *self._strips,
            pair_figure(self.pair, "", under, over, cell=(0, 15, 20, 11), key="beside"),
        ]

    @cached_property
    def _strips(self) -> list[Figure]:
        both = np.vstack([self.a.curves, self.b.curves])
        margin = 0.12 * float(np.ptp(both)) or 1.0
        span = float(both.min()) - margin, float(both.max()) + margin
        size, unit = (1e3, "km") if self.unit == "m" and np.abs(both).max() >= 1e3 else (1, self.unit)
        # Two round values well inside, as the strips are too narrow for more or for any near an edge.
        step = 10.0 ** math.floor(math.log10(max(span[1] - span[0], 1e-300) / 6))
        marks = (round((span[0] * (1 - share) + span[1] * share) / step) * step for share in (0.27, 0.73))
        ticks = {mark: text.number(mark / size) for mark in marks}
        side = Figure(
            "A",
            [replace(curve, points=curve.points[:, ::-1], name="") for curve in self.curves("a")],
            "chart",
            self.curve_axis,
            "",
            x_unit=unit,
            x_range=span,
            x_ticks=ticks,
            y_range=(-0.5, len(self.a) - 0.5),
            y_ticks={},
            cell=(0, 0, 16, 3),
            share_y=MATRIX,
        )
        bottom = Figure(
            "B",
            self.curves("b"),
            "chart",
            "",
            self.curve_axis,
            y_unit=unit,
            y_range=span,
            y_ticks=ticks,
            x_range=(-0.5, len(self.b) - 0.5),
            x_ticks={},
            cell=(16, 3, 4, 12),
            share_x=MATRIX,
        )
        return [side, bottom]

    def curves(self, side: Side) -> list[Path]:
        samples = self.a if side == "a" else self.b
        look: dict[str, Any] = {"colour": side, "width": 1.7, "dots": len(samples) <= 20}
        where = side_origins(side, samples.positions)
        return [
            Path(series(curve), name=name, origins=where, **look | style)
            for name, curve, style in zip(self.curve_names, samples.curves.T, _CURVE_STYLES)
        ]


def coordinate_names(pair: Pair) -> Sequence[str]:
    names = ("east", "north", "height") if pair.a.geographic else ("x", "y", "z")
    return ["value"] if pair.a.dims == 1 else names[: pair.a.dims]


def _chosen(count: int, span: Span, between: bool) -> tuple[Any, float, float]:
    """The rows to draw of those in a span, and the edges of the image."""
    if between and count > 1:
        low = min(max(span[0], 0), count - 1 - 1e-6)
        high = max(min(span[1], count - 1), low + 1e-6)
        return low + (np.arange(MOST_CELLS_A_SIDE) + 0.5) * (high - low) / MOST_CELLS_A_SIDE, low, high
    first, last = (round(min(max(end, 0), count - 1)) for end in span)
    drawn = min(last + 1 - first, MOST_CELLS_A_SIDE)
    return first + (2 * np.arange(drawn) + 1) * (last + 1 - first) // (2 * drawn), first - 0.5, last + 0.5
