"""Places on A linked to places on B, which is what most measures come down to."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Cell, Explanation, Figure, Layer, Links, Path, Step, origins, series
from trajviz_engine.core.pair_figures import drawable, pair_figure
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.base import Measure

MOST_CELLS = 30_000_000
"""The largest n × m that is explained. Its table takes 240 MB."""
_MOST_LINKS = 400
_MOST_FRAMES = 150

MAIN, SIDE, UPPER, LOWER = (0, 0, 2, 3), (0, 3, 2, 2), (0, 3, 1, 2), (1, 3, 1, 2)
"""The pair on the left, and one or two charts beside it."""


def at_positions(points: Floats, positions: Floats) -> Floats:
    """Points at fractional indices. Frames call it, so it must not be a kernel."""
    return np.column_stack([np.interp(positions, np.arange(len(points)), axis) for axis in points.T])


def place_text(side: str, position: float) -> str:
    return f"{side}[{position:.1f}]".replace(".0]", "]")


@dataclass(frozen=True, eq=False)
class Matches:
    """`a` and `b` are fractional indices into the tracks."""

    pair: Pair
    a: Floats
    b: Floats
    distances: Floats
    unit: str

    def __len__(self) -> int:
        return len(self.distances)

    def __getitem__(self, chosen: Any) -> "Matches":
        return replace(self, a=self.a[chosen], b=self.b[chosen], distances=self.distances[chosen])

    @property
    def ends(self) -> tuple[Floats, Floats]:
        pair = self.pair
        return at_positions(drawable(pair.flat_a), self.a), at_positions(drawable(pair.flat_b), self.b)

    def text(self, distance: float) -> str:
        return text.quantity(distance, self.unit)

    def tip(self, index: int) -> str:
        ends = f"{place_text('A', self.a[index])} to {place_text('B', self.b[index])}"
        return f"{ends}: {self.text(self.distances[index])}"

    def stride(self, among: int = 0) -> int:
        """Of very many links only every k-th is drawn; `among` is how many an animation will come to."""
        return max(1, math.ceil(max(among, len(self)) / _MOST_LINKS))

    def links(self, name: str, among: int = 0, **style: Any) -> Links:
        stride = self.stride(among)
        shown = self[::stride]
        look = {"colour": "muted", "opacity": 0.8, "fit": False, **style}
        name = f"{name} (1 in {stride})" if name and stride > 1 else name
        return Links(*shown.ends, name=name, origins=origins(shown.a, shown.b), tip=shown.tip, **look)

    def strong(self, index: int, name: str, colour: str = "accent") -> Links:
        return self[index : index + 1].links(name, colour=colour, width=3.0, opacity=1.0, fit=True)

    def curve(self, values: Floats | None = None, x: Floats | None = None, **style: Any) -> Path:
        """The distances, or other values of the links, as a series."""
        points = series(self.distances if values is None else values, x)
        look = {"colour": "accent", "width": 1.6, "dots": len(self) <= 40, "tip": self.tip, **style}
        return Path(points, origins=origins(self.a, self.b), **look)

    def chart(self, title: str, x: str, cell: Cell, layers: Sequence[Layer] = ()) -> Figure:
        """The length of each link, from 0 up."""
        every = [*layers] or [self.curve()]
        return Figure(
            title,
            [level(0, len(self), "", "faint"), *every],
            "chart",
            x,
            "distance",
            y_unit=self.unit,
            cell=cell,
        )

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"a": self.a, "b": self.b, f"distance ({self.unit})": self.distances})


def pulled_apart(pair: Pair) -> Pair:
    """For drawing only: B moved across the tracks' main direction, so that the links between them show."""
    both = np.vstack([pair.flat_a, pair.flat_b])
    centred = both - both.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    narrow, long = np.ptp(centred @ axes[0]), np.ptp(centred @ axes[-1])
    across = axes[0] * (1 if axes[0].sum() < 0 else -1)
    return replace(pair, flat_b=pair.flat_b + across * (0.9 * narrow + 0.2 * long))


def level(value: float, count: int, name: str, colour: Any = "ink") -> Path:
    """A level line across a chart of `count` values."""
    ends = np.array([[0, value], [max(count - 1, 1), value]])
    return Path(ends, name=name, colour=colour, width=1.2, dashed=bool(name))


def animated(last: Step, stops: int, frame: Callable[[int], Step]) -> Step:
    """A step that passes through `frame(k)` for up to `stops` values of k, and ends on `last`."""
    chosen = np.linspace(0, stops - 1, min(stops, _MOST_FRAMES)).round().astype(int)
    return replace(last, frames=len(chosen) + 1, frame=lambda index: frame(int(chosen[index])))


def first_and_last(values: Floats, written: Callable[[float], str]) -> str:
    """A sum, with its middle left out if it is long."""
    terms = (
        [*map(written, values)] if len(values) <= 3 else [*map(written, values[:2]), "…", written(values[-1])]
    )
    return " + ".join(terms)


def value_only(measure: Measure, pair: Pair, n: int, m: int) -> Explanation:
    """For tracks with more than `MOST_CELLS` pairs of points."""
    value = measure(pair.a, pair.b)
    note = (
        f"The value is exact, but its steps are not drawn: {n:,} × {m:,} points make more than the "
        f"{MOST_CELLS:,} pairs that an explanation holds. Resample or trim the tracks to see them."
    )
    headline = measure.headline(value, pair)
    step = Step("The pair", f"{headline.name} is {headline.text}. {note}", [pair_figure(pair, "A and B")])
    return Explanation(value, headline, [step], notes=[note])
