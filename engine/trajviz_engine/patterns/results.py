"""Mined patterns, and the ways to list, look up and export them."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.files import replacing
from trajviz_engine.io.writing import require_not_source, write_table
from trajviz_engine.patterns.grid import Grid
from trajviz_engine.patterns.scanning import count_candidates
from trajviz_engine.patterns.sequences import Sequences
from trajviz_engine.patterns.settings import Listing, Mining
from trajviz_engine.patterns.tree import TooManyPatterns, Tree

MOST_LISTED_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class Mined:
    """Every frequent pattern. `settings` has the values in effect, those chosen from the data too."""

    settings: Mining
    sequences: Sequences
    tree: Tree
    frequent: Flags
    threshold: int
    cell_threshold: int
    scanned: dict[str, list[int]]
    """Method → the candidates that it scanned for in this run."""

    def __len__(self) -> int:
        return int(self.tree.bounds[-1] - self.tree.bounds[1])

    @cached_property
    def candidates(self) -> dict[str, list[int]]:
        longest = self.settings.max_length or math.inf
        counts = count_candidates(
            self.sequences.visits, self.tree, self.frequent, longest, self.settings.intervals
        )
        return dict(zip(("neighbours", "all_cells"), counts)) | self.scanned

    def listed(self, listing: Listing) -> Ints:
        """The patterns of the tree that pass: by falling support, then longest first, then by their cells."""
        tree = self.tree
        kept = tree.length >= listing.min_length
        if listing.kind != "all":
            kept &= tree.unextended(same_support=listing.kind == "closed")
        if listing.through is not None:
            cell = np.flatnonzero((self.sequences.visits.table == listing.through).all(axis=1))
            kept &= tree.passing(int(cell[0]) if len(cell) else -1)
        nodes = np.flatnonzero(kept)
        return nodes[np.lexsort((-tree.length[nodes], -tree.count[nodes]))][: listing.top]


@dataclass(frozen=True)
class Pattern:
    cells: list[list[int]]
    """[column, row] of each."""
    intervals: list[int]
    """The periods from entering each cell to entering the next; empty if time is ignored."""
    count: int
    support: float

    def __str__(self) -> str:
        arrows = [f" –{interval}→ " for interval in self.intervals] or [" → "] * (len(self.cells) - 1)
        return "".join(f"[{column}, {row}]{arrow}" for (column, row), arrow in zip(self.cells, [*arrows, ""]))


class Patterns(Sequence[Pattern]):
    """Patterns of two cells or more, by falling support. Pattern i has the cells `offsets[i]:offsets[i + 1]`."""

    def __init__(self, data: Dataset, mined: Mined, nodes: Ints) -> None:
        tree = mined.tree
        self.data, self.mined, self.nodes = data, mined, nodes
        self.counts, self.lengths = tree.count[nodes], tree.length[nodes]
        self.offsets = offsets_of(self.lengths)
        if self.offsets[-1] > MOST_LISTED_CELLS:
            raise TooManyPatterns(
                f"These {len(nodes):,} patterns pass the limit of {MOST_LISTED_CELLS:,} cells in all. List the closed "
                "or maximal ones (--kind) or the top ones (--top), or raise the support (--min-support)."
            )
        self.cells = np.empty(self.offsets[-1], np.int64)
        """Rows of `table`."""
        self.intervals = np.empty_like(self.cells)
        """Of the move into each cell; 0 at a pattern's first."""
        for back, (left, beginnings) in enumerate(tree.beginnings(nodes), 1):
            at = self.offsets[left + 1] - back
            self.cells[at], self.intervals[at] = tree.last[beginnings], tree.interval[beginnings]

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Patterns: {len(self)}, each held by {self.mined.threshold} or more of {self.total}>"

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        part, count = self.span(chosen), int(self.counts[chosen])
        intervals = [] if self.settings.ignore_time else self.intervals[part][1:].tolist()
        return Pattern(self.table[self.cells[part]].tolist(), intervals, count, count / self.total)

    def span(self, index: int) -> slice:
        index = range(len(self))[index]
        return slice(self.offsets[index], self.offsets[index + 1])

    @property
    def settings(self) -> Mining:
        return self.mined.settings

    @property
    def total(self) -> int:
        """The trajectories, or the sequences, that support is a share of."""
        return self.mined.sequences.total

    @property
    def grid(self) -> Grid:
        return self.mined.sequences.visits.grid

    @property
    def table(self) -> Ints:
        """The (column, row) of every visited cell."""
        return self.mined.sequences.visits.table

    @property
    def candidates(self) -> dict[str, list[int]]:
        """For "neighbours" and "all_cells": the candidates that it scans for, level by level from two cells."""
        return self.mined.candidates

    def find(self, cells: Sequence[Sequence[int]], intervals: Sequence[int]) -> int | None:
        """The position of the pattern with these cells and intervals, if it is listed."""
        if len(intervals) != (0 if self.settings.ignore_time else len(cells) - 1):
            return None
        left = np.flatnonzero(self.lengths == len(cells))
        for step, (cell, interval) in enumerate(zip(cells, [0, *(intervals or [0] * len(cells))])):
            at = self.offsets[left] + step
            left = left[(self.table[self.cells[at]] == cell).all(axis=1) & (self.intervals[at] == interval)]
        return int(left[0]) if len(left) else None

    def occurrences(self, index: int) -> Ints:
        """The visits at which a pattern begins."""
        sequences, moves = self.mined.sequences, self.mined.sequences.moves
        cells, intervals = self.cells[self.span(index)], self.intervals[self.span(index)]
        places = np.flatnonzero((sequences.visits.cells == cells[0]) & (sequences.onward >= 0))
        for step in range(1, len(cells)):
            move = sequences.onward[places + step - 1]
            places = places[
                (move >= 0) & (moves.ends[move] == cells[step]) & (moves.intervals[move] == intervals[step])
            ]
        return places

    def holders(self, index: int) -> Ints:
        """The trajectories that hold a pattern, by position in the dataset."""
        return self.holders_at(self.occurrences(index))

    def holders_at(self, visits: Ints) -> Ints:
        return np.unique(self.mined.sequences.visits.tracks[visits]).astype(np.int64)

    def records(self) -> list[dict[str, Any]]:
        """Plain values: `cells`, `intervals`, `count` and `support` of each pattern."""
        return [vars(pattern) for pattern in self]

    def joined(self, parts: pl.Series, separator: str = " ", first: bool = True) -> pl.Series:
        """A text for each pattern from a text for each of its cells, with or without the `first`."""
        frame = pl.DataFrame({"pattern": np.repeat(np.arange(len(self)), self.lengths), "part": parts})
        texts = pl.col("part") if first else pl.col("part").slice(1)
        return frame.group_by("pattern", maintain_order=True).agg(texts)["part"].list.join(separator)

    def frame(self) -> pl.DataFrame:
        """A row for each pattern. `cells` and `intervals` are JSON, and `wkt` is the line through the centres."""
        cells, centres = (
            pl.DataFrame(self.table, ["x", "y"], orient="row"),
            pl.DataFrame(self._centres(), ["x", "y"], orient="row"),
        )
        names = cells.select(pl.format("[{}, {}]", "x", "y")).to_series().gather(self.cells)
        places = centres.select(pl.format("{} {}", "x", "y")).to_series()
        waits = "[" + self.joined(pl.Series(self.intervals).cast(pl.String), ", ", first=False) + "]"
        columns = {
            "count": self.counts,
            "support": self.counts / self.total,
            "length": self.lengths,
            "cells": "[" + self.joined(names, ", ") + "]",
            "intervals": pl.Series(["[]"] * len(self), dtype=pl.String)
            if self.settings.ignore_time
            else waits,
            "wkt": "LINESTRING (" + self.joined(places, ", ") + ")",
        }
        return pl.DataFrame(columns)

    def _centres(self) -> Floats:
        """Of each cell of each pattern. A line starts within ±180° and runs on unbroken from there."""
        centres = self.grid.inside(self.table)[self.cells]
        if self.grid.geographic and len(self):
            unbroken = np.unwrap(centres[:, 0], period=360)
            turns = np.repeat(np.round(unbroken[self.offsets[:-1]] / 360), self.lengths)
            centres = np.column_stack([unbroken - 360 * turns, centres[:, 1]]).round(7)
        return centres

    def geojson(self) -> dict[str, Any]:
        """A line through the cells' centres for each pattern, cut in two where it crosses the antimeridian."""
        centres = self._centres()
        period = {} if self.settings.ignore_time else {"period": self.settings.period}
        features = [
            {
                "type": "Feature",
                "geometry": _line(centres[self.span(index)], self.grid.geographic),
                "properties": record | {"length": len(record["cells"]), "cell_size": self.grid.size} | period,
            }
            for index, record in enumerate(self.records())
        ]
        return {"type": "FeatureCollection", "features": features}

    def write(self, path: str | Path) -> None:
        """Save as .csv or .geojson."""
        target = Path(path).expanduser()
        check_target(target, self.data)
        if target.suffix.lower() == ".csv":
            write_table(self.frame(), target)
        else:
            with replacing(target) as draft:
                draft.write_text(json.dumps(self.geojson()), encoding="utf-8")


def check_target(target: Path, data: Dataset) -> None:
    if target.suffix.lower() not in (".csv", ".geojson"):
        raise InputError(f"Patterns are saved as .csv or .geojson, not as {target.name!r}.")
    require_not_source(target, data)


def _line(points: Floats, geographic: bool) -> dict[str, Any]:
    if not geographic or abs(points[:, 0]).max() <= 180:
        return {"type": "LineString", "coordinates": points.tolist()}
    turns = np.round(points[:, 0] / 360)
    parts = [[points[0].tolist()]]
    for before, after, old, new in zip(
        points.tolist(), points[1:].tolist(), turns.tolist(), turns[1:].tolist()
    ):
        if new != old:
            edge = 180 * (old + new)
            latitude = before[1] + (after[1] - before[1]) * (edge - before[0]) / (after[0] - before[0])
            parts[-1].append([edge - 360 * old, latitude])
            parts.append([[edge - 360 * new, latitude]])
        parts[-1].append([after[0] - 360 * new, after[1]])
    return {"type": "MultiLineString", "coordinates": parts}
