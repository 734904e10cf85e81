"""Hausdorff and SSPD, drawn: each vertex with the nearest place on the other track."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.core import text
from trajviz_engine.core.figures import Cell, Dots, Explanation, Fact, Figure, Layer, Path, Step, series
from trajviz_engine.core.pair_figures import Side, drawable, pair_figure
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.explanations.lines import Line
from trajviz_engine.measures.explanations.matches import (
    LOWER,
    MAIN,
    MOST_CELLS,
    SIDE,
    UPPER,
    Matches,
    animated,
    level,
    value_only,
)
from trajviz_engine.measures.explanations.tracing import distances_across, distances_along
from trajviz_engine.measures.nearest_segment import Hausdorff, NearestSegment
from trajviz_engine.measures.segments import nearest_positions

_CELLS_A_CALL = 4_000_000


@dataclass(frozen=True, eq=False)
class OneWay:
    """From the vertices of one side to the line of the other."""

    side: Side
    largest: bool
    gaps: Matches

    @classmethod
    def of(cls, pair: Pair, side: Side, line: Line, largest: bool) -> "OneWay":
        space, vertices = space_of(pair.a), (pair.a if side == "a" else pair.b).embedded
        parts = chunks(len(vertices), _CELLS_A_CALL // len(line.points) + 1)
        found = np.concatenate(
            parallel_map(
                lambda part: nearest_positions(space, vertices[part], line.points), parts, "Nearest segments"
            )
        )
        # Rounding would leave the line's own last vertex a hair off it.
        to_end = distances_across(space, vertices, line.points[-1:])[:, 0]
        distances = np.minimum(distances_along(space, vertices, line.at(found)), to_end)
        own, other = np.arange(len(vertices), dtype=np.float64), line.in_track(found)
        on_a, on_b = (own, other) if side == "a" else (other, own)
        return cls(side, largest, Matches(pair, on_a, on_b, distances, text.length_unit(pair.unit)))

    @property
    def title(self) -> str:
        return "A to B" if self.side == "a" else "B to A"

    @property
    def word(self) -> str:
        return "largest" if self.largest else "mean"

    @property
    def value(self) -> float:
        return float(self.gaps.distances.max() if self.largest else self.gaps.distances.mean())

    def links(self, count: int | None = None) -> Layer:
        return self.gaps[:count].links(
            f"from {self.side.upper()}", len(self.gaps), colour=self.side, opacity=0.55
        )

    def farthest(self) -> list[Layer]:
        return [self.gaps.strong(int(self.gaps.distances.argmax()), "largest")] if self.largest else []

    def chart(self, cell: Cell, marks: list[Layer]) -> Figure:
        layers = [self.gaps.curve(colour=self.side), level(self.value, len(self.gaps), self.word), *marks]
        return self.gaps.chart(self.title, f"point of {self.side.upper()}", cell, layers)

    def step(self) -> Step:
        gaps, (own, other) = self.gaps, self.title.split(" to ")
        pair, value = gaps.pair, gaps.text(self.value)

        def drawn(
            count: int | None, over: list[Layer], marks: list[Layer], caption: str, formula: str
        ) -> Step:
            tracks = pair_figure(pair, "Nearest places", [self.links(count)], over, cell=MAIN)
            return Step(self.title, caption, [tracks, self.chart(SIDE, marks)], formula)

        def frame(k: int) -> Step:
            flat, position = (pair.flat_b, gaps.b[k]) if self.side == "a" else (pair.flat_a, gaps.a[k])
            first = max(min(int(position), len(flat) - 2), 0)
            segment = Path(drawable(flat)[first : first + 2], 5, name="its segment", colour="good")
            away = gaps.text(gaps.distances[k])
            mark = Dots(series(gaps.distances[k], [k]), 10, colour="accent")
            caption = f"Point {k} of {own} is nearest to segment {first} of {other}, {away} away."
            return drawn(k, [segment, gaps.strong(k, "this point")], [mark], caption, gaps.tip(k))

        caption = (
            f"Each point of {own} looks for the nearest place on {other}, anywhere along a segment and in any "
            f"order. The {self.word} of these {len(gaps):,} distances is {value}."
        )
        formula = f"{self.word} d(point of {own}, line {other})\n   = {value}"
        return animated(drawn(None, self.farthest(), [], caption, formula), len(gaps), frame)


def explain(measure: NearestSegment, pair: Pair) -> Explanation:
    a, b = Line.of(pair.a), Line.of(pair.b)
    if len(a.points) * len(b.points) > MOST_CELLS:
        return value_only(measure, pair, len(a.points), len(b.points))
    largest = isinstance(measure, Hausdorff)
    ways = there, back = OneWay.of(pair, "a", b, largest), OneWay.of(pair, "b", a, largest)
    worse = max(ways, key=lambda way: way.value)
    value = worse.value if largest else (there.value + back.value) / 2
    headline, both = measure.headline(value, pair), [way.gaps.text(way.value) for way in ways]
    form = "max({}, {})" if largest else "({} + {}) / 2"
    formula = f"{measure.title} = {form.format('A to B', 'B to A')}\n   = {form.format(*both)}\n   = {headline.text}"
    caption = (
        f"{measure.title} is the {'larger' if largest else 'mean'} of the two ways, {headline.text}. "
        "Order plays no part, so a track and its reverse score 0."
    )
    figures = [
        pair_figure(pair, "Nearest places", [there.links(), back.links()], worse.farthest(), cell=MAIN),
        there.chart(UPPER, []),
        back.chart(LOWER, []),
    ]
    steps = [there.step(), back.step(), Step("Both ways", caption, figures, formula)]
    facts = [Fact(f"{way.title}, {way.word}", length) for way, length in zip(ways, both)]
    note = "A plain series counts as a path on a line: only its values matter, not their sample numbers."
    tables = {way.title: way.gaps.table() for way in ways}
    return Explanation(
        value, headline, steps, facts, [note] * (pair.a.dims == 1), tables=tables, details=ways
    )
