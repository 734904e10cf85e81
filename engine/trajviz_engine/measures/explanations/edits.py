"""LCSS, EDR and ERP, drawn: what is matched, and what is left out."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Cell,
    Dots,
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Path,
    StepBuilders,
)
from trajviz_engine.core.pair_figures import Side, drawable, side_origins
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.edits import EDR, ERP, LCSS, Matching
from trajviz_engine.measures.explanations.grids import Grid
from trajviz_engine.measures.explanations.matches import MOST_CELLS, Matches, level, value_only
from trajviz_engine.measures.explanations.tables import Table
from trajviz_engine.measures.explanations.tracing import distances_across
from trajviz_engine.measures.paths import DIAGONAL, DOWN, RIGHT
from trajviz_engine.measures.recurrences import RealPenalty

_MOST_MARKED = 300


@dataclass(frozen=True, eq=False)
class Script:
    """The edits along a path."""

    matched: Matches
    replaced: Matches
    left_out: dict[Side, Ints]


class Edits(Table):
    replaces = False
    """Whether two points that do not match may still be paired."""

    @property
    def eps(self) -> float:
        return self.measure.eps if isinstance(self.measure, Matching) else np.inf

    def script(self, path: Ints, from_start: bool = True) -> Script:
        i, j, move = path.T
        pairs, diagonal = self.grid.matches(i, j), move == DIAGONAL
        near = diagonal & (pairs.distances <= self.eps)
        paired = diagonal if self.replaces else near
        first_i, first_j = (0, 0) if from_start else (i[0] + (move[0] == RIGHT), j[0] + (move[0] == DOWN))
        left_out: dict[Side, Ints] = {
            "a": np.setdiff1d(np.arange(first_i, i[-1] + 1), i[paired], assume_unique=True),
            "b": np.setdiff1d(np.arange(first_j, j[-1] + 1), j[paired], assume_unique=True),
        }
        return Script(pairs[near], pairs[paired & ~near], left_out)

    @cached_property
    def whole(self) -> Script:
        return self.script(self.path)

    def on_tracks(self, path: Ints, from_start: bool = True) -> tuple[list[Layer], list[Layer]]:
        script, pair = self.script(path, from_start), self.grid.pair
        under: list[Layer] = [script.matched.links("matched", colour="good", width=1.8, opacity=0.9)]
        if self.replaces:
            under.append(script.replaced.links("replaced", colour="bad", width=1.4))
        over: list[Layer] = []
        for (side, points), flat in zip(script.left_out.items(), (pair.flat_a, pair.flat_b)):
            stride = len(points) // _MOST_MARKED + 1
            marked, name = points[::stride], "left out" if stride == 1 else "left out (some)"
            places = drawable(flat)[marked]
            under += [] if self.aside else self.left_out_layers(side, marked, places)
            over.append(Dots(places, 8, True, name=name * bool(len(marked))))
        return under, over if self.aside else [*self.scenery, *over]

    def left_out_layers(self, side: Side, points: Ints, places: Floats) -> list[Layer]:
        return []

    @cached_property
    def scenery(self) -> list[Layer]:
        """How far ε reaches from A's first point."""
        start, turn = drawable(self.grid.pair.flat_a)[0], np.linspace(0, 2 * np.pi, 65)
        ring = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])[:, : len(start)]
        shape = ring if self.grid.pair.a.dims > 1 else np.array([[0.0, -1], [0, 1]])
        near = bool(self.eps < np.ptp(drawable(self.grid.pair.flat_a), axis=0).max() / 2)
        return [Path(start + self.eps * shape, 1.2, True, name="ε", fit=near)]

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Matched, replaced, and left out of A and of B."""
        script = self.whole
        return len(script.matched), len(script.replaced), len(script.left_out["a"]), len(script.left_out["b"])

    @property
    def summary(self) -> str:
        raise NotImplementedError

    def lengths_chart(self, cell: Cell) -> Figure:
        matched = self.whole.matched
        limit = [level(self.eps, len(matched), "ε")] if self.eps < np.inf else []
        return matched.chart("Each match", "match", cell, [matched.curve(colour="good"), *limit])

    def explain(self) -> Explanation:
        matched, (count, replaced, of_a, of_b) = self.whole.matched, self.counts
        facts = [Fact("Matched", f"{count:,}"), *[Fact("Replaced", f"{replaced:,}")] * self.replaces]
        facts += [Fact("Left out of A", f"{of_a:,}"), Fact("Left out of B", f"{of_b:,}")]
        if self.eps < np.inf:
            eps = matched.text(self.eps)
            caption = f"Two points may match if they lie within ε = {eps}. Only those cells are coloured."
            title, formula = "Within ε", f"match if d(A[i], B[j]) ≤ {eps}"
        else:
            caption = "Matching A's point i with B's point j costs their distance d, which cell (i, j) holds."
            title, formula = "Costs", "match: d(A[i], B[j])\nleave out: g = d(point, gap)"
        moves = f"A diagonal move may pair two points; any other leaves one out. {self.summary}"
        costs = partial(self.cost_step, title, caption, formula, self.eps)
        steps: StepBuilders = {title: costs, **self.table_steps(moves, self.summary)}
        return self.explanation(steps, "Matches", facts, matched)


class Subsequence(Edits):
    title = "Matches so far"
    letter = "L"
    colour_power = 1
    meaning = "the most matches, in order, between A up to i and B up to j"
    pattern = "max({up}, {left}, {diagonal} + {cost})"
    unit = ""

    def shown(self, cells: Floats) -> Floats:
        return 0.0 - cells

    def terms(self, i: int, j: int) -> dict[str, tuple[str, float]]:
        return {"cost": ("match", float(self.grid.distance(i, j) <= self.eps))}

    @property
    def formula(self) -> str:
        return f"LCSS = 1 − matched / min(n, m)\n   = 1 − {self.counts[0]} / {min(self.shape)}\n   = {self.value_text}"

    @property
    def summary(self) -> str:
        count, _, of_a, of_b = self.counts
        return (
            f"{count:,} of the shorter track's {text.counted(min(self.shape), 'point')} find a match, in order. "
            f"The {of_a + of_b:,} left out count alike, however far off they lie."
        )


class EditCount(Edits):
    title = "Edits so far"
    letter = "E"
    colour_power = 1
    meaning = "the fewest edits that turn A up to i into B up to j"
    pattern = "min({up} + 1, {left} + 1, {diagonal} + {cost})"
    unit = ""
    replaces = True

    def terms(self, i: int, j: int) -> dict[str, tuple[str, float]]:
        return {"cost": ("miss", float(self.grid.distance(i, j) > self.eps))}

    @property
    def formula(self) -> str:
        edits = " + ".join(map(str, self.counts[1:]))
        return f"EDR = edits / max(n, m)\n   = ({edits}) / {max(self.shape)}\n   = {self.value_text}"

    @property
    def summary(self) -> str:
        count, replaced, of_a, of_b = self.counts
        return (
            f"It takes {text.counted(replaced + of_a + of_b, 'edit')} to turn A into B: {replaced:,} replaced, "
            f"{of_a:,} left out of A and {of_b:,} of B. The {count:,} matched are free."
        )


class Penalties(Edits):
    letter = "E"
    pattern = "min({up} + {skip_a}, {left} + {skip_b}, {diagonal} + {cost})"

    @cached_property
    def penalties(self) -> dict[Side, Floats]:
        """Each point's distance to the gap."""
        assert isinstance(self.rule, RealPenalty)
        grid, gap = self.grid, frozen(np.array([self.rule]))
        a, b = (distances_across(grid.space, side.values, gap)[:, 0] for side in (grid.a, grid.b))
        return {"a": a, "b": b}

    @cached_property
    def gap(self) -> Floats:
        """The gap point on the plane of the drawing."""
        assert isinstance(self.measure, ERP)
        pair = self.grid.pair
        return pair.frame.to_plane(np.array([[*(self.measure.gap or ()), 0.0, 0.0, 0.0][: pair.a.dims]]))

    def terms(self, i: int, j: int) -> dict[str, tuple[str, float]]:
        skips = {"skip_a": ("g(A)", self.penalties["a"][i]), "skip_b": ("g(B)", self.penalties["b"][j])}
        return super().terms(i, j) | skips

    @cached_property
    def scenery(self) -> list[Layer]:
        if self.grid.pair.a.dims == 1:
            return [level(self.gap[0, 0], max(self.shape), "gap")]
        both = np.vstack([self.grid.pair.flat_a, self.grid.pair.flat_b])
        near = bool(np.abs(self.gap - both.mean(axis=0)).max() < 1.5 * np.ptp(both, axis=0).max())
        return [Labels(self.gap, ["gap"], colour="bad", badge=True, fit=near)]

    def left_out_layers(self, side: Side, points: Ints, places: Floats) -> list[Layer]:
        ends = places.copy()
        ends[:, -self.gap.shape[1] :] = self.gap

        def tip(k: int) -> str:
            price = text.quantity(self.penalties[side][points[k]], self.unit)
            return f"{side.upper()}[{points[k]}] is left out for {price}"

        where = side_origins(side, points)
        return [
            Links(
                places, ends, name="to the gap", colour="bad", opacity=0.3, origins=where, tip=tip, fit=False
            )
        ]

    @cached_property
    def parts(self) -> tuple[str, str]:
        """What the matches cost, and what the points left out do."""
        skipped = sum(self.penalties[side][points].sum() for side, points in self.whole.left_out.items())
        return text.quantity(self.whole.matched.distances.sum(), self.unit), text.quantity(skipped, self.unit)

    @property
    def formula(self) -> str:
        return f"ERP = Σ d matched + Σ g left out\n   = {' + '.join(self.parts)}\n   = {self.value_text}"

    @property
    def summary(self) -> str:
        count, _, of_a, of_b = self.counts
        return (
            f"The {count:,} matched cost {self.parts[0]}. The {of_a + of_b:,} left out each pay their distance "
            f"to the gap point, {self.parts[1]} in all, so the value depends on where that lies."
        )


def explain(measure: LCSS | EDR | ERP, pair: Pair) -> Explanation:
    if len(pair.a) * len(pair.b) > MOST_CELLS:
        return value_only(measure, pair, len(pair.a), len(pair.b))
    kind = Subsequence if isinstance(measure, LCSS) else EditCount if isinstance(measure, EDR) else Penalties
    return kind.filled(measure, Grid.of_points(pair)).explain()
