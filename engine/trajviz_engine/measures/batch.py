"""The one batch driver: a matrix of any measure, cut into tiles that run on the thread pool."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import psutil

from trajviz_engine.compiled import Floats, Ints, frozen, kernel
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, in_parallel, report
from trajviz_engine.core.trajectory import require_comparable
from trajviz_engine.measures.base import Measure, Prepared
from trajviz_engine.measures.elsewhere import computed_on
from trajviz_engine.measures.registry import MeasureLike, as_measure

PANEL = 1024
"""Tracks are sorted by length within runs of this many, so that a tile writes to nearby memory."""
_TILE_NANOSECONDS = 8e6


class Tile(NamedTuple):
    rows: Ints
    columns: Ints
    depths: Ints
    """How many of the rows count in each column. The others are left to their mirror image."""


def prepared(data: Dataset, measure: Measure) -> Prepared:
    """`measure.prepare(data)`, remembered with the data."""
    return data.derived(_prepare, measure)


def _prepare(data: Dataset, measure: Measure) -> Prepared:
    return measure.prepare(data)


@kernel
def _scatter(matrix: Floats, rows: Ints, columns: Ints, depths: Ints, values: Floats, mirrored: bool) -> None:
    for r in range(len(rows)):
        for c in range(len(columns)):
            if r < depths[c]:
                matrix[rows[r], columns[c]] = values[r, c]
    for c in range(len(columns) if mirrored else 0):
        for r in range(depths[c]):
            matrix[columns[c], rows[r]] = values[r, c]


@dataclass(frozen=True, eq=False)
class Batch:
    """Every track of `left` against every track of `right`. If `mirrored`, half of them are computed."""

    measure: Measure
    left: Prepared
    right: Prepared
    mirrored: bool

    @classmethod
    def of(cls, data: Dataset, measure: Measure, other: Dataset | None = None) -> "Batch":
        if other is None:
            left = prepared(data, measure)
            return cls(measure, left, left, measure.symmetric)
        require_comparable((data.dims, other.dims), (data.geographic, other.geographic))
        return cls(measure, prepared(data, measure), prepared(other, measure), False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left.counts), len(self.right.counts)

    def tiles(self) -> Iterator[Tile]:
        """The whole matrix, always in the same order. Every entry is written by exactly one tile."""
        rows, columns = (chunks(size, PANEL) for size in self.shape)
        for row_panel, column_panel in product(rows, columns):
            if not self.mirrored or row_panel.start <= column_panel.start:
                yield from self._tiles_of(row_panel, column_panel)

    def _tiles_of(self, row_panel: slice, column_panel: slice) -> Iterator[Tile]:
        """A panel in pieces of a few milliseconds, the longest tracks first."""
        rows, columns = _by_length(self.left, row_panel), _by_length(self.right, column_panel)
        triangular = self.mirrored and row_panel == column_panel
        typical = float(self.left.counts[rows].mean())
        stop = len(columns)
        while stop:
            longest = float(self.right.counts[columns[stop - 1]])
            wanted = rows[:stop] if triangular else rows
            column_time = self.measure.effort(typical, longest) * len(wanted)
            # A strip computes its own square on the diagonal whole, so it must be narrow there.
            widest = max(LANES, len(columns) // 32 // LANES * LANES) if triangular else len(columns)
            width = min(widest, max(1, int(_TILE_NANOSECONDS / column_time / LANES)) * LANES)
            # Even one row against the strip must end soon enough for a Cancel.
            slowest_pair = self.measure.effort(float(self.left.counts[wanted[-1]]), longest)
            if slowest_pair * LANES > 2 * _TILE_NANOSECONDS:
                width = 1
            strip = columns[max(0, stop - width) : stop]
            pieces = min(len(wanted), math.ceil(column_time * len(strip) / _TILE_NANOSECONDS))
            last = np.arange(stop - len(strip), stop) if triangular else np.full(len(strip), len(rows) - 1)
            for piece in range(pieces):  # every piece gets its share of the long rows
                yield Tile(frozen(wanted[piece::pieces], np.int64), strip, (last - piece) // pieces + 1)
            stop -= len(strip)

    def compute(self, tile: Tile) -> Floats:
        return self.measure.block(self.left, tile.rows, self.right, tile.columns)

    def write(self, matrix: Floats, tile: Tile, values: Floats) -> Tile:
        _scatter(matrix, *tile, frozen(values), self.mirrored)
        return tile

    def fill(
        self,
        matrix: Floats,
        executor: Any = None,
        skip: int = 0,
        on_tile: Callable[[int], object] | None = None,
    ) -> None:
        """Write all tiles but the first `skip` into `matrix`. `on_tile` hears how many are finished."""
        total, text = math.prod(self.shape), f"{self.measure.title} matrix"
        if self.mirrored:
            total = (total + self.shape[0]) // 2
        tiles = self.tiles()
        done = sum(int(tile.depths.sum()) for tile in islice(tiles, skip))
        report(done / total, text)
        if executor is None:
            written = in_parallel(lambda tile: self.write(matrix, tile, self.compute(tile)), tiles)
        else:
            results = computed_on(executor, self.measure, self.left, self.right, tiles)
            written = (self.write(matrix, *result) for result in results)
        with closing(written):  # no worker may still be writing when an error reaches the caller
            for count, tile in enumerate(written, skip + 1):
                done += int(tile.depths.sum())
                if on_tile:
                    on_tile(count)
                report(done / total, text)


def _by_length(side: Prepared, panel: slice) -> Ints:
    return frozen(panel.start + np.argsort(side.counts[panel], kind="stable"), np.int64)


def pairwise(
    data: DatasetLike, measure: MeasureLike, other: DatasetLike | None = None, *, executor: Any = None
) -> Floats:
    """The (N, N) distances within `data`, or the (N, M) distances from `data` to `other`.

    `executor` is a Dask client or a `concurrent.futures.Executor` to compute the tiles on.
    """
    first, second = as_dataset(data), None if other is None else as_dataset(other)
    shape = len(first), len(second or first)
    needed, free = 8 * math.prod(shape), psutil.virtual_memory().available
    if needed > 0.8 * free:
        raise InputError(
            f"A matrix of {shape[0]:,} × {shape[1]:,} takes {needed / 1e9:,.1f} GB, and {free / 1e9:.1f} GB "
            "are free. Write it to a file with `trajviz matrix FILE -o OUT.npy`, or take a subset."
        )
    matrix = np.empty(shape)
    Batch.of(first, as_measure(measure), second).fill(matrix, executor)
    return matrix
