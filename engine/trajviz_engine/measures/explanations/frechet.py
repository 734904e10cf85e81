"""Both Fréchet distances, drawn: the free space, and the walk through it on a leash."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Dots,
    Explanation,
    Fact,
    Figure,
    Layer,
    Path,
    Step,
    StepBuilders,
    Steps,
    Zoomable,
)
from trajviz_engine.core.pair_figures import pair_figure
from trajviz_engine.core.progress import report
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.explanations.grids import PATH_COLOUR, Grid
from trajviz_engine.measures.explanations.lines import Line
from trajviz_engine.measures.explanations.matches import (
    MAIN,
    MOST_CELLS,
    SIDE,
    Matches,
    animated,
    level,
    place_text,
    value_only,
)
from trajviz_engine.measures.explanations.tables import Table, distance_scale
from trajviz_engine.measures.explanations.tracing import distances_across, distances_along, leash_walk
from trajviz_engine.measures.frechet import DiscreteFrechet, Frechet, walkable
from trajviz_engine.measures.segments import segments_of

_GROWTH_FRAMES = 40
_WALK_FRAMES = 150
_SERIES_NOTE = "On a plain series the leash is the difference in value; the sample number does not count."


class Leashes(Table):
    title = "Shortest leash so far"
    letter = "F"
    colour_power = 1
    meaning = "the shortest leash that brings the walkers to A's point i and B's point j"
    pattern = "max({cost}, min({up}, {left}, {diagonal}))"

    def shown(self, cells: Floats) -> Floats:
        return np.sqrt(cells)


@dataclass(frozen=True, eq=False)
class Walk:
    """`leashes` are the turning points of the walk, and `stops` the moments that its animation shows."""

    grid: Grid
    title: str
    value: float
    leashes: Matches
    stops: Matches
    free_space: Callable[[float], Zoomable]
    """The places that a leash of some length can join."""

    @property
    def longest(self) -> int:
        return int(self.leashes.distances.argmax())

    @property
    def formula(self) -> str:
        return f"{self.title} = the longest leash of the best walk\n   = {self.leashes.tip(self.longest)}"

    @cached_property
    def picture(self) -> Zoomable:
        return self.free_space(self.value)

    def route(self, leashes: Matches) -> Path:
        return Path(np.column_stack([leashes.b, leashes.a]), 2.4, name="walk", colour=PATH_COLOUR)

    def growth_step(self) -> Step:
        def drawn(leash: float, picture: Zoomable, verdict: str, marks: list[Layer]) -> Step:
            length = self.leashes.text(leash)
            caption = (
                f"The free space holds the places on A and B that a leash of {length} can join. {verdict}"
            )
            return Step(
                "Free space", caption, self.grid.three_way("Free space", [picture, *marks]), f"d ≤ {length}"
            )

        def frame(k: int) -> Step:
            leash = self.value * (k + 1) / (_GROWTH_FRAMES + 1)
            picture = replace(self.free_space(leash), scale=self.picture.scale)
            return drawn(leash, picture, "No way leads through it yet that only goes up and right.", [])

        verdict = "This is the shortest that opens a way from corner to corner, only ever up and right."
        last = drawn(self.value, self.picture, verdict, [self.route(self.leashes)])
        return animated(last, _GROWTH_FRAMES if self.value else 0, frame)

    @cached_property
    def _leash_is_tiny(self) -> bool:
        both = np.vstack([self.grid.pair.flat_a, self.grid.pair.flat_b])
        return both.shape[1] == 2 and bool(0 < self.value < np.ptp(both, axis=0).max() / 5)

    def _close_up(self, tracks: Figure, now: Matches) -> Figure:
        """It follows the walkers."""
        (x, y), reach = np.mean(now.ends, axis=0)[0], 0.8 * self.value
        return replace(
            tracks,
            title="At the leash",
            layers=[replace(layer, name="", key="") for layer in tracks.layers],
            x_range=(x - reach, x + reach),
            y_range=(y - reach, y + reach),
            cell=(12, 15, 8, 11),
            key="",
        )

    def _walk_figures(self, done: Matches, now: Matches, name: str) -> list[Figure]:
        place = Dots(np.column_stack([now.b, now.a]), 11, colour="accent")
        walkers = [Dots(end, 12, colour="b" if k else "a") for k, end in enumerate(now.ends)]
        trail = done.links("", len(self.leashes), opacity=0.35)
        layers = [self.picture, self.route(done), place]
        figures = self.grid.three_way("Free space", layers, [trail], [now.strong(0, name), *walkers])
        if self._leash_is_tiny:
            figures[-1:] = replace(figures[-1], cell=(0, 15, 12, 11)), self._close_up(figures[-1], now)
        return figures

    def walk_step(self) -> Step:
        def drawn(done: Matches, now: Matches, name: str, caption: str, formula: str) -> Step:
            return Step("Walk", caption, self._walk_figures(done, now, name), formula)

        def frame(k: int) -> Step:
            now, leashes = self.stops[k : k + 1], self.leashes
            passed = leashes[leashes.a + leashes.b <= now.a + now.b]
            leash, most = (
                now.text(x) for x in (now.distances[0], passed.distances.max(initial=now.distances[0]))
            )
            done = replace(
                passed,
                a=np.r_[passed.a, now.a],
                b=np.r_[passed.b, now.b],
                distances=np.r_[passed.distances, now.distances],
            )
            caption = (
                f"A walker may wait, but never goes back. The leash is {leash} now, and was {most} at most."
            )
            return drawn(done, now, "leash", caption, f"leash from {now.tip(0)}")

        taut = self.leashes[self.longest : self.longest + 1]
        caption = (
            f"Two walkers go along A and B, never back. On the best walk the leash is taut from "
            f"{place_text('A', taut.a[0])} to {place_text('B', taut.b[0])}, at {taut.text(self.value)}."
        )
        return animated(
            drawn(self.leashes, taut, "longest leash", caption, self.formula), len(self.stops), frame
        )

    def leash_step(self) -> Step:
        leashes = self.leashes
        over = [leashes.strong(self.longest, "longest")]
        layers = [leashes.curve(), level(self.value, len(leashes), self.title)]
        figures = [
            pair_figure(self.grid.pair, "Leashes", [leashes.links("leashes")], over, cell=MAIN),
            leashes.chart("Along the walk", "move", SIDE, layers),
        ]
        caption = (
            f"Only the longest leash counts, {leashes.text(self.value)}. One stray point can decide the value, "
            "and many other walks are just as good."
        )
        return Step("Leashes", caption, figures, self.formula)

    def steps(self) -> StepBuilders:
        return {"Free space": self.growth_step, "Walk": self.walk_step, "Leashes": self.leash_step}

    @property
    def facts(self) -> list[Fact]:
        ends = map(self.leashes.text, self.leashes.distances[[0, -1]])
        return [Fact(name, length) for name, length in zip(("Leash at the start", "Leash at the end"), ends)]


def explain(measure: Frechet | DiscreteFrechet, pair: Pair) -> Explanation:
    grid = Grid.of_points(pair)
    explanation = (
        _along_segments(measure, grid) if isinstance(measure, Frechet) else _by_vertices(measure, grid)
    )
    return replace(explanation, notes=[*explanation.notes, *[_SERIES_NOTE] * (pair.a.dims == 1)])


def _by_vertices(measure: DiscreteFrechet, grid: Grid) -> Explanation:
    if len(grid.a) * len(grid.b) > MOST_CELLS:
        return value_only(measure, grid.pair, len(grid.a), len(grid.b))
    table = Leashes.filled(measure, grid)
    walk = Walk(grid, measure.title, table.value, table.matches, table.matches, table.distance_picture)
    caption = "Cell (i, j) holds the leash d that is needed with the walkers at A's point i and B's point j."
    costs = partial(table.cost_step, "Distances", caption, "d = d(A[i], B[j])")
    steps: StepBuilders = {"Distances": costs, "Fill": table.fill_step, **walk.steps()}
    return table.explanation(steps, "Walk", walk.facts, table.matches)


def _along_segments(measure: Frechet, grid: Grid) -> Explanation:
    pair, space = grid.pair, grid.space
    a, b = Line.of(pair.a), Line.of(pair.b)
    if len(a.points) * len(b.points) > MOST_CELLS:
        return value_only(measure, pair, len(a.points), len(b.points))
    report(None, "Searching for the shortest leash")
    value = measure(pair.a, pair.b)
    report(None, "Tracing the walk")

    def leashes(on_a: Floats, on_b: Floats) -> Matches:
        distances = distances_along(space, a.at(on_a), b.at(on_b))
        return Matches(pair, a.in_track(on_a), b.in_track(on_b), distances, grid.unit)

    def distances(rows: Floats, columns: Floats) -> Floats:
        return distances_across(space, a.at(a.from_track(rows)), b.at(b.from_track(columns)))

    def tip(i: float, j: float) -> str:
        distance = text.quantity(distances(np.array([i]), np.array([j]))[0, 0], grid.unit)
        return f"d({place_text('A', i)}, {place_text('B', j)}) = {distance}"

    def free_space(leash: float) -> Zoomable:
        def values(rows: Floats, columns: Floats) -> Floats:
            every = distances(rows, columns)
            return np.where(every <= leash, every, np.nan)

        return grid.picture(values, tip, distance_scale(value, grid.unit), between=True)

    turns = _best_walk(grid, a.points, b.points, value)
    moments = np.linspace(0, turns[-1].sum(), _WALK_FRAMES)
    stops = leashes(*(np.interp(moments, turns.sum(axis=1), side) for side in turns.T))
    walk = Walk(grid, measure.title, value, leashes(*turns.T), stops, free_space)
    hopping = Fact(
        "Discrete Fréchet",
        walk.leashes.text(DiscreteFrechet()(pair.a, pair.b)),
        help=DiscreteFrechet.__doc__ or "",
    )
    tables = {"Leashes": walk.leashes.table()}
    headline = measure.headline(value, pair)
    return Explanation(
        value, headline, Steps(walk.steps()), [*walk.facts, hopping], opening=1, tables=tables, details=walk
    )


def _best_walk(grid: Grid, a: Floats, b: Floats, value: float) -> Floats:
    n, m = len(a), len(b)
    if min(n, m) == 1:
        return np.column_stack([np.minimum(np.arange(max(n, m)), count - 1.0) for count in (n, m)])
    segments = segments_of(grid.space, a), segments_of(grid.space, b)
    record = np.full((n - 1, m - 1, 2), np.inf)
    # At exactly the value the way is a single point wide, which rounding may close.
    slack = 1e-13 * (value + max(np.ptp(a, axis=0).max(), np.ptp(b, axis=0).max()))
    while not walkable(grid.space, a, b, segments, (value + slack) ** 2, record):
        slack *= 30
        report()
    return leash_walk(grid.space, a, b, segments, record)
