"""What every preparation step shares: rebuilding a dataset from chosen points, and keeping the books."""

import dataclasses
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset, offsets_of, rows_from
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.parameters import Parameters
from trajviz_engine.core.progress import parallel_map, report
from trajviz_engine.geometry.spaces import FLAT, GLOBE

ORIGIN = "split_from"
"""The attribute that holds the id of the track that a piece was cut from."""
_POINTS_A_CHUNK = 200_000


class Change(NamedTuple):
    data: Dataset
    dropped: dict[str, int]
    """Reason → points left out."""


class Preparation(Parameters):
    """A step from one dataset to the next. The one it is given stays as it is."""

    key: ClassVar[str]
    title: ClassVar[str]

    def apply(self, data: DatasetLike) -> Dataset:
        """The result, with this step in `source.history` and what it left out in `source.dropped`."""
        before = as_dataset(data)
        report(None, self.title)
        after, dropped = self.change(before)
        counts = dict(before.source.dropped)
        counts |= {reason: counts.get(reason, 0) + count for reason, count in dropped.items() if count}
        history = (*before.source.history, self)
        return after.replace(
            source=dataclasses.replace(before.source, history=history, dropped=counts, clock=before.has_clock)
        )

    def change(self, data: Dataset) -> Change:
        raise NotImplementedError

    @classmethod
    def choices(cls, data: Dataset) -> dict[str, list[str]]:
        """For each parameter that names a column, the names that this data offers."""
        return {}

    def times_of(self, data: Dataset) -> Floats:
        if data.times is None:
            raise UnsuitableData(f"“{self.title}” needs times, and this data has none.", "ships")
        return data.times

    def scan(self, data: Dataset, mark: Callable[..., None], *arguments: Any) -> None:
        """Call `mark(space, embedded points, offsets, *arguments)` on the pool, on runs of whole tracks."""
        space, points = GLOBE if data.geographic else FLAT[data.dims], data.embedded
        firsts = data.offsets.searchsorted(np.arange(0, len(points), _POINTS_A_CHUNK))
        parts = [data.offsets[first : stop + 1] for first, stop in pairwise(np.union1d(firsts, len(data)))]
        parallel_map(lambda offsets: mark(space, points, offsets, *arguments), parts, self.title)

    def require_any(self, count: int) -> None:
        if not count:
            raise InputError(f"“{self.title}” would leave no trajectory. Loosen its settings.")

    def with_tracks(self, data: Dataset, kept: Flags, reason: str) -> Change:
        self.require_any(int(kept.sum()))
        return Change(data.subset(kept), {reason: int(data.counts[~kept].sum())})

    def with_points(self, data: Dataset, kept: Flags, reason: str) -> Change:
        """The tracks with only the marked points. One with none left goes."""
        rows, counts = np.flatnonzero(kept), count_by_track(data, kept)
        self.require_any(len(rows))
        table = data.table.filter(counts > 0)
        return Change(_rebuilt(data, rows, counts[counts > 0], table), {reason: len(kept) - len(rows)})

    def in_pieces(self, data: Dataset, starts: Ints, stops: Ints) -> Dataset:
        """A track for each range of points, in order. The pieces of track 7 are 7-1, 7-2 and so on."""
        self.require_any(len(starts))
        parents = data.offsets.searchsorted(starts, "right") - 1
        numbers = pl.Series(np.arange(len(starts)) - parents.searchsorted(parents) + 1)
        table = data.table[parents]
        if ORIGIN not in table.columns:
            table = table.with_columns(table["id"].alias(ORIGIN))
        table = table.with_columns(id=table["id"] + "-" + numbers.cast(pl.String))
        counts = stops - starts
        offsets = offsets_of(counts)
        if np.array_equal(offsets, np.append(starts, len(data.points))):  # no point moves
            return data.replace(offsets=offsets, table=table)
        return _rebuilt(data, rows_from(starts, offsets), counts, table)


def _rebuilt(data: Dataset, rows: Ints, counts: Ints, table: pl.DataFrame) -> Dataset:
    report()
    return data.replace(
        points=data.points.take(rows, axis=0),
        offsets=offsets_of(counts),
        table=table,
        times=None if data.times is None else data.times[rows],
        point_table=None if data.point_table is None else data.point_table[rows],
    )


def count_by_track(data: Dataset, marked: Flags) -> Ints:
    return np.add.reduceat(marked, data.offsets[:-1], dtype=np.int64)


def runs(data: Dataset, cut: Flags) -> tuple[Ints, Ints]:
    """The starts and stops of the ranges that tracks fall into; `cut[i]` parts points i and i + 1."""
    begins = np.concatenate([[True], cut])
    begins[data.offsets[:-1]] = True
    starts = np.flatnonzero(begins)
    return starts, np.append(starts[1:], len(begins))


def covered(data: Dataset, starts: Ints, stops: Ints) -> Flags:
    """The points that lie in any of the ranges."""
    size = len(data.points) + 1
    return np.cumsum(np.bincount(starts, minlength=size) - np.bincount(stops, minlength=size))[:-1] > 0


def typical_steps(data: Dataset) -> tuple[Floats, Floats]:
    """The lengths and the seconds of some steps that take time, to suggest parameters from."""
    if data.times is None:
        return np.empty(0), np.empty(0)
    ends = np.random.default_rng(0).integers(len(data.points), size=20_000)
    ends = ends[(data.times[ends] > data.times[ends - 1]) & ~np.isin(ends, data.offsets)]
    return data.steps[ends], data.times[ends] - data.times[ends - 1]
