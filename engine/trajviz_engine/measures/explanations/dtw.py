"""DTW, drawn, and the same pair under the conventions of other libraries."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from trajviz_engine.compiled import Ints
from trajviz_engine.core.figures import (
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Path,
    Step,
    StepBuilders,
)
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.dtw import DTW, Library
from trajviz_engine.measures.explanations.grids import PATH_COLOUR, Grid
from trajviz_engine.measures.explanations.matches import MOST_CELLS, first_and_last, value_only
from trajviz_engine.measures.explanations.tables import Table
from trajviz_engine.measures.paths import DIAGONAL
from trajviz_engine.measures.recurrences import HeavyDiagonal, SumOfSquares

# Past this, the other conventions give their values without a table each, and so without their paths.
_MOST_CELLS_FOR_PATHS = 250_000


@dataclass(frozen=True)
class Convention:
    library: Library
    users: str
    formula: str
    colour: int


CONVENTIONS = (
    Convention("traj-dist", "traj-dist, MovingPandas, similaritymeasures", "Σ d", PATH_COLOUR),
    Convention("tslearn", "dtaidistance, tslearn", "√Σ d²", 6),
    Convention("aeon", "aeon", "Σ d²", 6),
    Convention("dtw-python", "dtw-python", "Σ d, diagonals twice", 15),
)


class Warping(Table):
    @property
    def power(self) -> int:
        return 2 if isinstance(self.rule, SumOfSquares) else 1

    @property
    def heavy(self) -> bool:
        return isinstance(self.rule, HeavyDiagonal)

    @property
    def pattern(self) -> str:
        return "{cost} + min({up}, {left}, {diagonal} + {cost})" if self.heavy else super().pattern

    @property
    def unit(self) -> str:
        return self.grid.unit + "²" * (self.power == 2)

    @property
    def cost_symbol(self) -> str:
        return "d²" if self.power == 2 else "d"

    def terms(self, i: int, j: int) -> dict[str, tuple[str, float]]:
        return {"cost": (self.cost_symbol, self.grid.distance(i, j) ** self.power)}

    @cached_property
    def formula(self) -> str:
        costs = self.matches.distances**self.power
        if self.heavy:
            costs[1:] *= 1 + (self.path[1:, 2] == DIAGONAL)
        symbols, terms = f"Σ {self.cost_symbol}", first_and_last(costs, lambda cost: self.brief(cost, 3))
        if isinstance(self.rule, SumOfSquares) and self.rule.rooted:
            symbols, terms = f"√{symbols}", f"√({terms})"
        over = "along the path, diagonals twice" if self.heavy else "along the path"
        return f"{self.measure.title} = {symbols} {over}\n   = {terms}\n   = {self.value_text}"

    def steps(self, difference: str) -> StepBuilders:
        """`difference` says what d is."""
        (n, m), noun, matches = self.shape, self.grid.noun, self.matches
        costs = partial(
            self.cost_step,
            "Costs",
            f"Cell (i, j) holds {difference}. Dark valleys are where the tracks are alike.",
            f"cost(i, j) = {self.cost_symbol}, with d = d(A[i], B[j])\n{n:,} × {m:,} = {n * m:,} cells",
        )
        path = (
            f"The cheapest path from corner to corner gives {self.value_text}. Each of its {len(matches):,} "
            f"cells matches a {noun} of A with one of B; where it runs level or upright, one track waits."
        )
        mean, longest = (matches.text(value) for value in (matches.distances.mean(), matches.distances.max()))
        summary = (
            f"Every {noun} is matched at least once, and the order is kept. "
            f"The {len(matches):,} matches span {mean} on average and {longest} at most."
        )
        return {"Costs": costs, **self.table_steps(path, summary)}

    @property
    def facts(self) -> list[Fact]:
        matches = self.matches
        return [
            Fact("Matches", f"{len(matches):,}"),
            Fact("Mean match", matches.text(matches.distances.mean())),
        ]


def explain(measure: DTW, pair: Pair) -> Explanation:
    if len(pair.a) * len(pair.b) > MOST_CELLS:
        return value_only(measure, pair, len(pair.a), len(pair.b))
    warping = Warping.filled(measure, Grid.of_points(pair))
    steps = warping.steps("the distance d from A's point i to B's point j")
    values, paths = _under_conventions(measure, warping)
    facts = [
        Fact("In other libraries", "", "heading"),
        *(Fact(each.users, value, help=f"{each.formula} = {value}") for each, value in values.items()),
    ]
    steps = {**steps, "Libraries": partial(_libraries, warping, values, paths)}
    return warping.explanation(steps, "Path", warping.facts + facts, warping.matches)


def _under_conventions(measure: DTW, own: Warping) -> tuple[dict[Convention, str], dict[Convention, Ints]]:
    """Each convention's value, and its path if the table is small. One table serves both squared forms."""
    grid, values, paths = own.grid, {}, {}
    tables = {type(own.rule): own}
    for each in CONVENTIONS:
        stop_if_cancelled()
        other = measure.replace(convention=each.library)
        rule = other.recurrence(grid.space)
        if type(rule) not in tables and own.cells.size <= _MOST_CELLS_FOR_PATHS:
            tables[type(rule)] = Warping.filled(other, grid)
        if (table := tables.get(type(rule))) is not None:
            value, paths[each] = rule.finish(table.cells[-1, -1], *own.shape), table.path
        else:
            value = other.between(grid.a.values, grid.b.values, grid.space)
        values[each] = other.headline(float(value), grid.pair).text
    return values, paths


def _libraries(own: Warping, values: dict[Convention, str], paths: dict[Convention, Ints]) -> Step:
    caption = (
        "“DTW” names four different numbers, which need not even follow the same path. "
        "Set Convention to follow one library through the steps."
    )
    if own.grid.pair.a.geographic:
        caption += " All are on ground distances here; given degrees, a library measures something else."
    formula = "\n".join(f"{each.formula} = {value}" for each, value in values.items())
    return Step("Libraries", caption, [_paths(own, paths), _listing(values)], formula)


def _paths(own: Warping, paths: dict[Convention, Ints]) -> Figure:
    by_colour = {each.colour: each for each in reversed(paths)}
    lines = [
        Path(paths[each][:, 1::-1].astype(np.float64), width, name=each.formula, colour=each.colour)
        for each, width in zip(
            reversed(by_colour.values()), (7.0, 4.0, 1.4) if len(by_colour) > 1 else (2.4,)
        )
    ]
    return own.grid.matrix_figure(
        "Paths", [own.distance_picture(), *own.band_layers, *lines], cell=(0, 0, 1, 1)
    )


def _listing(values: dict[Convention, str]) -> Figure:
    layers: list[Layer] = []
    for row, (each, value) in enumerate(values.items()):
        layers += [
            Labels(np.array([[0.17, -row]]), [each.users.replace(", ", "\n")], size=13),
            Labels(np.array([[0.52, -row]]), [each.formula], colour=each.colour, badge=True, size=12),
            Labels(np.array([[0.86, -row]]), [value], size=13),
            Links(np.array([[0, -row - 0.5]]), np.array([[1, -row - 0.5]]), colour="faint"),
        ]
    heights = 0.1 - len(values), 0.5
    return Figure(
        "By library", layers, "chart", x_range=(0, 1), y_range=heights, axes=False, cell=(0, 1, 1, 1)
    )
