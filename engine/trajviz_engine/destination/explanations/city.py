"""The map that every destination figure is drawn on, and the marks on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import (
    Colour,
    Dots,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Matrix,
    Polygons,
    Scale,
    boxes,
    origins,
)
from trajviz_engine.core.pair_figures import space_figure
from trajviz_engine.destination.advice import Advice, Answer, Search
from trajviz_engine.destination.grid import Cell, Grid, cell_name
from trajviz_engine.destination.trips import MINUTE, Preparation, Trips
from trajviz_engine.maps.backdrop import backdrop
from trajviz_engine.measures.planar import ground_of

MAP = "map"
"""The key of the map that has rulers."""
CELLS, RANKS, MINUTES, SIGHTINGS = "cells", "ranks", "minutes", "sightings"
"""The keys of the layers that the view fits to the size of a cell on screen."""

FEW_TRIPS = 1000
_FAINT = 0.03  # a heat map that stays under this share is written with a decimal
_BACKDROP_POINTS = 700_000


def share_text(share: float) -> str:
    """In whole per cents, unless that would round a chance to never or always."""
    return text.percent(share, int(0.0005 <= min(share, 1 - share) < 0.0095))


def bits(value: float) -> str:
    return f"{value:z.2f} bits"


@dataclass(frozen=True, eq=False)
class City:
    trips: Trips
    unit: str
    streets: Sequence[Layer]

    @classmethod
    def of(cls, data: Dataset, preparation: Preparation, trips: Trips) -> "City":
        layers = backdrop(
            _enough_to_draw(ground_of(data, preparation.plane)), trips.grid.frame.to_plane, trips.grid.box
        )
        return cls(trips, data.unit, layers)

    @property
    def grid(self) -> Grid:
        return self.trips.grid

    def when(self, minute: int) -> str:
        """A moment after departure, in words."""
        return f"{self.trips.step_name} {minute}"

    def where(self, cell: Cell) -> str:
        """The centre of a cell, in the data's coordinates."""
        x, y = self.grid.position(cell)
        if self.grid.geographic:
            return f"{abs(y):.4f}° {'NS'[y < 0]}, {abs(x):.4f}° {'EW'[x < 0]}"
        return f"x {text.number(x, 6)}, y {text.number(y, 6)}"

    def briefly(self, minute: int) -> str:
        return f"{minute}′" if self.trips.step == MINUTE else f"t{minute}"

    @property
    def time_axis(self) -> dict[str, Any]:
        step = self.trips.step
        return {
            "x": "time since departure",
            "x_unit": "min" if step == MINUTE else f"steps of {text.duration(step)}",
        }

    @property
    def chosen(self) -> dict[str, Any]:
        """The values in effect for `Preparation`."""
        grid, trips = self.grid, self.trips
        center = tuple(round(part, 4) for part in grid.center) if grid.geographic else grid.center
        return {"center": center, "cell_size": grid.size, "step": trips.step, "max_gap": trips.max_gap}

    @property
    def notes(self) -> list[str]:
        """What a reader must know of data that is no city's worth of trips."""
        notes = []
        if self.trips.kept < FEW_TRIPS:
            notes.append(f"With {text.counted(self.trips.kept, 'trip')} to learn from, estimates are rough.")
        if (returning := float(np.mean(self.trips.origins == self.trips.destinations))) > 0.5:
            notes.append(
                f"{share_text(returning)} of the trips end in the cell where they began, so searches add little. "
                "Split them at stops with Edit ▸ Prepare, or take smaller cells."
            )
        if self.trips.step != MINUTE:
            notes.append(f"Time is counted in steps of {text.duration(self.trips.step)}, not in minutes.")
        return notes

    def centres(self, cells: Sequence[Cell], right: float = 0.0, up: float = 0.0) -> Floats:
        """Perhaps moved by some part of a cell."""
        middles = self.grid.centres[[self.grid.number(cell) for cell in cells]]
        return np.asarray(middles + np.array([right, up]) * self.grid.size)

    def outlines(
        self, cells: Sequence[Cell], name: str, colour: Colour, width: float, half: float = 0.47
    ) -> list[Layer]:
        if not cells:
            return []
        corners = boxes(*self.centres(cells, -half, -half).T, *self.centres(cells, half, half).T)
        return [Polygons(corners, name=name, colour=colour, width=width, fill=0.0)]

    def heat(
        self,
        values: Floats,
        label: str,
        tip: Callable[[int], str],
        high: float | None = None,
        written: bool = True,
    ) -> Matrix:
        side, top = self.grid.cells, float(high or values.max()) or 1.0

        def cell_text(value: float) -> str:
            decimals = int(top < _FAINT)
            return f"{100 * value:.{decimals}f}%" if round(100 * value, decimals) else ""

        return Matrix(
            values.reshape(side, side),
            self.grid.box,
            Scale(label, 0, top, "heat", share_text),
            row_origins=origins(b=np.arange(side)),
            column_origins=origins(a=np.arange(side)),
            cell_text=cell_text if written else None,
            tip=lambda cell: f"Cell {cell_name(self.grid.cell(cell))}: {tip(cell)}",
            key=CELLS,
            opacity=0.9,
        )

    def destinations(self, advice: Advice, label: str = "destination", **options: Any) -> Matrix:
        def tip(cell: int) -> str:
            ended = text.counted(int(advice.support[cell]), "like trip")
            return f"the destination with {text.percent(advice.probabilities[cell])}; {ended} ended here"

        return self.heat(advice.probabilities, label, tip, **options)

    def answer_marks(self, advice: Advice, labelled: bool = True) -> list[Layer]:
        """The origin, the sightings joined in order of time, and a mark for each other answer."""
        seen = sorted(answer for answer in advice.answers if answer.seen)
        left, low = (-0.28, -0.34) if labelled else (0.0, 0.0)
        route = self.centres([advice.origin, *(answer.cell for answer in seen)], left, low)
        layers: list[Layer] = []
        if seen and labelled:
            layers.append(Links(route[:-1], route[1:], 2.0, colour="good"))
        layers += self.outlines([advice.origin], "origin" * labelled, "ink", 2.2)
        for outcome in "miss", "no footage":
            others = [answer for answer in advice.answers if answer.outcome == outcome]
            if others:
                layers.append(self._dots(others, outcome * labelled, outcome != "miss"))
        if seen and labelled:
            texts = [self.briefly(answer.minute) for answer in seen]
            layers.append(Labels(route[1:], texts, badge=True, colour="good", name="seen", key=SIGHTINGS))
        elif seen:
            layers.append(
                Dots(route[1:], 9, colour="good", tip=lambda k: f"Hit at {self.when(seen[k].minute)}")
            )
        return layers

    def _dots(self, answers: Sequence[Answer], name: str, hollow: bool) -> Dots:
        cells = [answer.cell for answer in answers]
        points = self.centres(cells, 0.36, -0.34 + 0.16 * hollow)
        points[:, 0] -= (
            0.14 * self.grid.size * np.array([cells[:k].count(cell) % 5 for k, cell in enumerate(cells)])
        )

        def tip(k: int) -> str:
            return f"{answers[k].outcome.capitalize()} in {cell_name(cells[k])} at {self.when(answers[k].minute)}"

        return Dots(points, 6, hollow, name=name, colour="muted" if hollow else "bad", tip=tip)

    def search_marks(self, searches: Sequence[Search]) -> list[Layer]:
        """A badge in each cell for its best search; the tip lists all."""
        ranks: dict[Cell, list[int]] = {}
        for rank, search in enumerate(searches):
            ranks.setdefault(search.cell, []).append(rank)
        cells, groups = list(ranks), list(ranks.values())
        if not cells:
            return []

        def tip(k: int) -> str:
            return "\n".join(
                f"Search {rank + 1}: {self.when(searches[rank].minute)}, a hit with "
                f"{share_text(searches[rank].chance)}, gains {bits(searches[rank].gain)}"
                for rank in groups[k]
            )

        numbers, name = [str(group[0] + 1) for group in groups], f"rank, {self.trips.step_name}"
        minutes = [self.briefly(searches[first].minute) + "+" * bool(more) for first, *more in groups]
        return [
            *self.outlines(cells[:1], "", "a", 3.0, 0.42),
            Labels(self.centres(cells, 0.2, 0.32), minutes, size=10, colour="a", tip=tip, key=MINUTES),
            Labels(
                self.centres(cells, -0.3, 0.33),
                numbers,
                size=10,
                badge=True,
                colour="a",
                name=name,
                tip=tip,
                key=RANKS,
            ),
        ]

    def figure(
        self, title: str, heat: Matrix, marks: Sequence[Layer] = (), full: bool = True, **options: Any
    ) -> Figure:
        grid = self.grid
        left, bottom, right, top = grid.box
        xs, ys = np.linspace(left, right, grid.cells + 1), np.linspace(bottom, top, grid.cells + 1)
        starts, ends = (
            np.vstack(
                [np.column_stack([xs, np.full_like(xs, y)]), np.column_stack([np.full_like(ys, x), ys])]
            )
            for x, y in ((left, bottom), (right, top))
        )
        layers = [*self.streets, heat, Links(starts, ends, 0.75, colour="muted", opacity=0.45), *marks]
        if full:
            layers += self._rulers()
        defaults = {"key": MAP, "frame": grid.frame, "axes": False}
        return space_figure(title, layers, self.unit, **defaults | options)

    def _rulers(self) -> list[Layer]:
        """The numbers of columns and rows. A plot's own axes would rule lines through the cells."""
        grid = self.grid
        left, bottom, _, top = grid.box
        numbers = range(0, grid.cells, 1 + grid.cells // 16)
        texts, middle = [str(number) for number in numbers], grid.middle[0]
        title = f"column, each {text.length(grid.size, self.unit)}"
        return [
            Labels(self.centres([(k, 0) for k in numbers], up=-0.5), texts, (0, -10), colour="muted"),
            Labels(self.centres([(0, k) for k in numbers], right=-0.5), texts, (-11, 0), colour="muted"),
            Labels(np.array([[middle, bottom]]), [title], (0, -24)),
            Labels(np.array([[left, top]]), ["row"], (-15, 4)),
        ]


def _enough_to_draw(data: Dataset) -> Dataset:
    """Every move of the grid projects and draws the background anew."""
    every = len(data.points) // _BACKDROP_POINTS
    return data.derived(_thinned, every) if every > 1 else data


def _thinned(data: Dataset, every: int) -> Dataset:
    return data.subset(np.arange(0, len(data), every))


def discard_facts(trips: Trips) -> list[Fact]:
    facts = [Fact("DISCARDED", f"{sum(trips.discarded.values()):,}", "heading")]
    return facts + [Fact(reason.capitalize(), f"{count:,}") for reason, count in trips.discarded.items()]
