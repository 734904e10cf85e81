"""A recurrence's table, drawn: its costs, how it fills, and the path back through it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Cell,
    Dots,
    Explanation,
    Fact,
    Figure,
    Layer,
    Links,
    Path,
    Polygons,
    Scale,
    Step,
    StepBuilders,
    Steps,
    Zoomable,
    boxes,
)
from trajviz_engine.core.pair_figures import pair_figure
from trajviz_engine.core.progress import report
from trajviz_engine.measures.elastic import Elastic
from trajviz_engine.measures.explanations.grids import MOST_CELLS_A_SIDE, PATH_COLOUR, Grid
from trajviz_engine.measures.explanations.matches import Matches, animated, level, pulled_apart
from trajviz_engine.measures.paths import best_path
from trajviz_engine.measures.recurrences import Recurrence
from trajviz_engine.measures.sweeps import corridor_limits, table

_FEW_A_SIDE = 14  # up to here cells show their values, which a line would cross out
_NEIGHBOUR_COLOUR = 6
_KILO = {"m": 1e3, "m²": 1e6}


@dataclass(frozen=True, eq=False)
class Table:
    """DTW's wording, which the other measures vary. `cells` has its borders in row and column 0."""

    measure: Elastic
    grid: Grid
    rule: Recurrence
    cells: Floats
    aside: bool = False
    """B is drawn out of place."""

    title: ClassVar[str] = "Accumulated"
    letter: ClassVar[str] = "D"
    colour_power: ClassVar[int] = 2
    """Sums are coloured by their root, or the valley would be all one colour."""
    meaning: ClassVar[str] = "the cheapest way to match A up to i with B up to j"

    @classmethod
    def filled(cls, measure: Elastic, grid: Grid) -> Self:
        report(None, "Filling the table")
        rule = measure.recurrence(grid.space)
        cells = table(rule, grid.space, measure.corridor, grid.a.values, grid.b.values)
        report(None, "Drawing the table")
        return cls(measure, grid, rule, cells)

    # What a measure varies

    @property
    def pattern(self) -> str:
        """The right side of the recurrence."""
        return "{cost} + min({up}, {left}, {diagonal})"

    @property
    def unit(self) -> str:
        """Of the cells."""
        return self.grid.unit

    def shown(self, cells: Floats) -> Floats:
        """The cells as textbooks write them."""
        return cells

    def terms(self, i: int, j: int) -> dict[str, tuple[str, float]]:
        """The symbol and the value of each term of `pattern` besides the neighbours."""
        return {"cost": ("d", self.grid.distance(i, j))}

    def on_tracks(self, path: Ints, from_start: bool = True) -> tuple[list[Layer], list[Layer]]:
        """What a path means for the tracks: layers under them and over them."""
        return [self.grid.matches(path[:, 0], path[:, 1]).links("matches", len(self.path))], []

    @property
    def formula(self) -> str:
        """How the value follows from the path."""
        raise NotImplementedError

    # The numbers

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.grid.a), len(self.grid.b)

    @property
    def value(self) -> float:
        return float(self.rule.finish(self.cells[-1, -1], *self.shape))

    @property
    def value_text(self) -> str:
        return self.measure.headline(self.value, self.grid.pair).text

    @cached_property
    def band(self) -> tuple[int, int]:
        return corridor_limits(self.measure.corridor, *self.shape)

    @cached_property
    def row_spans(self) -> tuple[Ints, Ints]:
        """The first column of each row that is in the band, and the one after its last."""
        rows = np.arange(self.shape[0])
        return np.maximum(rows + self.band[0], 0), np.minimum(rows + self.band[1] + 1, self.shape[1])

    @cached_property
    def size(self) -> int:
        """The cells in the band."""
        return int((self.row_spans[1] - self.row_spans[0]).sum())

    def path_to(self, i: int, j: int) -> Ints:
        grid = self.grid
        return best_path(self.rule, grid.space, grid.a.values[: i + 1], grid.b.values[: j + 1], self.cells)

    @cached_property
    def path(self) -> Ints:
        return self.path_to(self.shape[0] - 1, self.shape[1] - 1)

    @cached_property
    def matches(self) -> Matches:
        return self.grid.matches(self.path[:, 0], self.path[:, 1])

    def in_band(self, i: Ints | int, j: Ints | int) -> Ints:
        offsets = np.subtract(j, i)
        return (self.band[0] <= offsets) & (offsets <= self.band[1])

    # The words

    def brief(self, value: float, digits: int = 4) -> str:
        """For a cell or a list of numbers: no commas, and a unit only where it may change from m to km."""
        return text.quantity(value, self.unit if self.unit in _KILO else "", digits).replace(",", "")

    def recurrence(self, i: int, j: int) -> str:
        """A cell's recurrence in symbols, then in numbers of one unit. Arrows point to the neighbours."""
        name = f"{self.letter}({i}, {j})"
        if not self.in_band(i, j):
            return f"{name} lies outside the band, and no path may pass it."
        (diagonal, up), (left, own) = self.shown(self.cells[i : i + 2, j : j + 2])
        near = {"up": ("↓", up), "left": ("←", left), "diagonal": ("↙", diagonal)}
        terms = self.terms(i, j) | {key: (self.letter + arrow, value) for key, (arrow, value) in near.items()}
        pattern = "{cost}" if i == j == 0 and np.isinf(up) else self.pattern
        size = _KILO[self.unit] if own >= _KILO.get(self.unit, np.inf) else 1
        symbols = pattern.format_map({key: symbol for key, (symbol, _) in terms.items()})
        numbers = pattern.format_map(
            {key: text.number(value / size).replace(",", "") for key, (_, value) in terms.items()}
        )
        return f"{name} = {symbols}\n   = {numbers}\n   = {text.quantity(own, self.unit)}"

    # The drawings

    @cached_property
    def band_layers(self) -> list[Layer]:
        (low, high), (n, m) = self.band, self.shape
        offsets = [edge for edge, cuts in ((low - 1.0, low > 1 - n), (high + 1.0, high < m - 1)) if cuts]
        starts = np.array([[offset - 1, -1] for offset in offsets])
        edges = Links(starts, starts + n + 1, dashed=True, name="band", colour="muted", fit=False)
        return [edges] if offsets else []

    def distance_picture(self, most: float = np.inf) -> Zoomable:
        """The distances in the band, as far as they are at most `most`."""
        grid = self.grid

        def values(rows: Ints, columns: Ints) -> Floats:
            distances = grid.distances(rows, columns)
            if self.band_layers:
                distances[~self.in_band(rows[:, None], columns)] = np.nan
            return distances if most == np.inf else np.where(distances <= most, distances, np.nan)

        def tip(i: int, j: int) -> str:
            outside = "" if self.in_band(i, j) else ", outside the band"
            return f"d(A[{i}], B[{j}]) = {text.quantity(grid.distance(i, j), grid.unit)}{outside}"

        def scale(largest: float) -> Scale:
            return distance_scale(largest if most == np.inf else most, grid.unit)

        metres = grid.unit if grid.unit == "m" else ""
        return grid.picture(values, tip, scale, lambda value: text.quantity(value, metres, 3))

    def total_picture(self, last: tuple[int, int] | None = None, scale: Scale | None = None) -> Zoomable:
        """The table, up to a cell. Its tips refer to the table, which keeping it here would tie in a cycle."""
        power = self.colour_power

        def values(rows: Ints, columns: Ints) -> Floats:
            totals: Floats = self.shown(self.cells[1:, 1:][np.ix_(rows, columns)]) ** (1 / power)
            if last is not None:
                totals[rows > last[0]] = np.nan
                totals[np.ix_(rows == last[0], columns > last[1])] = np.nan
            return totals

        def tip(i: int, j: int) -> str:
            return self.recurrence(i, j) if last is None or (i, j) <= last else ""

        def fitted(largest: float) -> Scale:
            label = f"{self.letter}, √ scale" if power == 2 else self.letter
            first = min(float(self.cells[1, 1]) ** 0.5, largest) if power == 2 else 0
            return Scale(
                label, first, largest, text=lambda root: _end_text(root**power, self.unit, root == first)
            )

        return self.grid.picture(values, tip, scale or fitted, lambda root: self.brief(root**power, 3))

    def cost_step(self, title: str, caption: str, formula: str, most: float = np.inf) -> Step:
        if self.band_layers:
            share = text.percent(self.size / np.prod(self.shape), 0)
            caption += f" The band keeps {self.size:,} of the cells ({share})."
        figures = self.grid.three_way("Distances", [self.distance_picture(most), *self.band_layers])
        return Step(title, caption, figures, formula)

    def fill_step(self) -> Step:
        """Cell by cell if there are few, and else row by row, showing the best cell of the row."""
        (firsts, stops), by_cell = self.row_spans, max(self.shape) <= _FEW_A_SIDE
        before, whole = np.cumsum(stops - firsts) - (stops - firsts), self.total_picture()

        def drawn(i: int, j: int, last: tuple[int, int] | None, progress: str) -> Step:
            figures = self._fill_figures(i, j, self.total_picture(last, whole.scale) if last else whole)
            caption = (
                f"{progress}. {self.letter}(i, j) is {self.meaning}, and follows from its neighbours ↓, ← "
                "and ↙. Hover over a cell for its numbers."
            )
            return Step("Fill", caption, figures, self.recurrence(i, j))

        def frame(k: int) -> Step:
            if by_cell:
                i = int(np.searchsorted(before, k, "right")) - 1
                j = int(firsts[i] + k - before[i])
                return drawn(i, j, (i, j), f"Cell {k + 1} of {self.size}")
            j = int(self.cells[k + 1, 1:].argmin())
            return drawn(k, j, (k, self.shape[1]), f"Row {k} of {self.shape[0]}, with its best cell")

        n, m = self.shape
        last = drawn(n - 1, m - 1, None, f"All {self.size:,} cells are filled")
        return animated(last, self.size - 1 if by_cell else n - 1, frame)

    def _fill_figures(self, i: int, j: int, picture: Zoomable) -> list[Figure]:
        path, here = self.path_to(i, j), np.array([[i, j]])
        if max(self.shape) <= _FEW_A_SIDE:
            near = np.array([[i - 1, j], [i, j - 1], [i - 1, j - 1]])
            near = near[(near.min(axis=1) >= 0) & self.in_band(*near.T)]
            marks = [_outlined(near, "neighbours", _NEIGHBOUR_COLOUR), _outlined(here, "cell", PATH_COLOUR)]
        else:
            way = replace(path_layer(path, max(self.shape)), opacity=0.8)
            marks = [way, Dots(here[:, ::-1].astype(np.float64), 10, colour=PATH_COLOUR)]
        under, over = self.on_tracks(path)
        link = self.grid.matches(*here.T).strong(0, "this cell")
        return self.grid.three_way(self.title, [picture, *self.band_layers, *marks], under, [*over, link])

    def path_step(self, caption: str) -> Step:
        whole = self.total_picture()

        def figures(path: Ints, from_start: bool) -> list[Figure]:
            layers = [whole, *self.band_layers, path_layer(path, max(self.shape))]
            return self.grid.three_way(self.title, layers, *self.on_tracks(path, from_start))

        def frame(k: int) -> Step:
            i, j, _ = self.path[-1 - k]
            walking = f"Back from the last cell, always to the neighbour that gave a cell its value: now at ({i}, {j})."
            return Step("Path", walking, figures(self.path[-1 - k :], False), self.recurrence(i, j))

        last = Step("Path", caption, figures(self.path, True), self.formula)
        return animated(last, len(self.path) - 1, frame)

    def matches_step(self, caption: str) -> Step:
        return Step("Matches", caption, self._match_figures(), self.formula)

    def table_steps(self, path_caption: str, summary: str) -> StepBuilders:
        """Those after the costs."""
        return {
            "Fill": self.fill_step,
            "Path": partial(self.path_step, path_caption),
            "Matches": partial(self.matches_step, summary),
        }

    def lengths_chart(self, cell: Cell) -> Figure:
        return self.matches.chart("Each match", "cell of the path", cell)

    def _match_figures(self) -> list[Figure]:
        totals = self.shown(self.cells[self.path[:, 0] + 1, self.path[:, 1] + 1])

        def tip(k: int) -> str:
            return (
                f"{self.letter}({self.path[k, 0]}, {self.path[k, 1]}) = {text.quantity(totals[k], self.unit)}"
            )

        layers = [level(0, len(totals), "", "faint"), self.matches.curve(totals, tip=tip)]
        x = "cell of the path"
        apart = replace(self, grid=replace(self.grid, pair=pulled_apart(self.grid.pair)), aside=True)
        moved = pair_figure(apart.grid.pair, "B moved aside", *apart.on_tracks(self.path), axes=False)
        return [
            pair_figure(self.grid.pair, "Matches", *self.on_tracks(self.path), cell=(0, 0, 7, 1)),
            replace(
                moved, layers=[replace(each, name="", key="") for each in moved.layers], cell=(0, 1, 7, 1)
            ),
            self.lengths_chart((7, 0, 3, 1)),
            Figure(
                "Along the path", layers, "chart", x, self.title.lower(), y_unit=self.unit, cell=(7, 1, 3, 1)
            ),
        ]

    def explanation(
        self, steps: StepBuilders, opening: str, facts: list[Fact], matches: Matches
    ) -> Explanation:
        (n, m), notes = self.shape, []
        sizes = [Fact("Table", f"{n:,} × {m:,}")]
        if self.band_layers:
            sizes.append(Fact("Band", f"{self.band[0]} ≤ j − i ≤ {self.band[1]}".replace("-", "−")))
        if self.grid.pooled:
            notes.append(POOLED_NOTE)
        return Explanation(
            self.value,
            self.measure.headline(self.value, self.grid.pair),
            Steps(steps),
            [*sizes, *facts],
            notes,
            list(steps).index(opening),
            tables={"Matches": matches.table()},
            details=self,
        )


POOLED_NOTE = f"The matrix is drawn with at most {MOST_CELLS_A_SIDE} cells a side. Zoom in to see every cell."


def path_layer(path: Ints, side: int) -> Layer:
    """Rows that start with (i, j), in a matrix of `side` cells a side."""
    if side <= _FEW_A_SIDE:
        return _outlined(path, "path", PATH_COLOUR)
    return Path(path[:, 1::-1].astype(np.float64), name="path", colour=PATH_COLOUR, width=2.4)


def distance_scale(largest: float, unit: str) -> Scale:
    return Scale("d", 0, largest, text=lambda value: _end_text(value, unit, not value))


def _end_text(value: float, unit: str, low: bool) -> str:
    """A colour bar names its unit once, unless the ends may be in m and in km."""
    return text.quantity(value, "" if low and not (value and unit in _KILO) else unit, 3)


def _outlined(cells: Ints, name: str, colour: int) -> Layer:
    i, j = cells[:, 0], cells[:, 1]
    corners = boxes(j - 0.46, i - 0.46, j + 0.46, i + 0.46)
    return Polygons(corners, fill=0, width=3.0, name=name, colour=colour, fit=False)
