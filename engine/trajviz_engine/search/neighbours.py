"""Exact search: the k nearest trajectories, or all within θ, as brute force would find them."""

import decimal
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import chunks, parallel_map, stop_if_cancelled
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, checked_points, require_comparable
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure, Prepared, space_of
from trajviz_engine.measures.batch import prepared
from trajviz_engine.measures.function import FunctionMeasure
from trajviz_engine.measures.registry import MeasureLike, as_measure
from trajviz_engine.measures.rst import RST
from trajviz_engine.search.cascade import EVERY_STAGE, Cascade, Pruning, takes_points_as_they_are, theory_of
from trajviz_engine.search.sieve import GROUP

Result = TypeVar("Result")

_STAGES = tuple(spec.name for spec in Pruning.specs())
_TILE_NANOSECONDS = 1e6
_FIRST_ROW = np.zeros(1, np.int64)


class Count(Parameters):
    k: int = parameter(9, "How many of the nearest to find.", label="k", low=1, slider=(1, 30))


class Reach(Parameters):
    theta: float | None = parameter(
        None,
        "Find everything at most this far from the query, in the measure's unit.",
        label="θ",
        slider=(1e-3, 1e7),
        unset="auto",
    )


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Positions in the dataset and their distances from the query: nearest first, ties by position."""

    indices: Ints
    distances: Floats
    data: Dataset = field(repr=False)
    removed: Mapping[str, int] = field(repr=False)
    """For each stage of `Pruning` that holds for the measure, the candidates that it removed."""

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def ids(self) -> list[str]:
        return self.data.table["id"].gather(self.indices).to_list()


def nearest(
    data: DatasetLike,
    query: TrajectoryLike,
    measure: MeasureLike = "dtw",
    k: int = 5,
    *,
    exclude: Iterable[int] = (),
    pruning: Pruning = EVERY_STAGE,
) -> Neighbours:
    """The `k` trajectories with the least `measure(query, trajectory)`, or all if there are fewer.

    An array is taken to be in the data's own coordinates. `exclude` holds positions to leave out.
    """
    return _search(data, query, measure, Count(k=k).k, math.inf, exclude, pruning)


def within(
    data: DatasetLike,
    query: TrajectoryLike,
    measure: MeasureLike,
    theta: float,
    *,
    exclude: Iterable[int] = (),
    pruning: Pruning = EVERY_STAGE,
) -> Neighbours:
    """Every trajectory with `measure(query, trajectory)` at most `theta`. Otherwise as `nearest`."""
    cutoff = Reach(theta=theta).theta
    if cutoff is None:
        raise InputError("theta must be a number.")
    return _search(data, query, measure, None, cutoff, exclude, pruning)


def rounded_up(distance: float) -> float:
    """A θ of three digits that takes in this distance."""
    return float(decimal.Context(3, decimal.ROUND_CEILING).create_decimal(repr(float(distance))))


def as_query(data: Dataset, query: TrajectoryLike, shape_only: bool = False) -> Trajectory:
    """Where only its shape counts, a planar trajectory may query geographic data, or the reverse."""
    if isinstance(query, str):
        raise InputError(f"The query is a trajectory or an array. For an id, give data[{query!r:.60}].")
    if not isinstance(query, Trajectory):
        query = Trajectory(checked_points(query, "the query", data.geographic), geographic=data.geographic)
    require_comparable(
        (query.dims, data.dims), (query.geographic, (query if shape_only else data).geographic)
    )
    return query


def prepared_query(data: Dataset, query: TrajectoryLike, measure: Measure) -> Prepared:
    track = as_query(data, query, isinstance(measure, AAL | RST))
    if takes_points_as_they_are(measure):  # a dataset would take longer to build than most searches take
        return Prepared(track.embedded, frozen(np.array([0, len(track)]), np.int64), space_of(track))
    return measure.prepare(Dataset.from_arrays([track], ids=[track.id or "the query"]))


def _search(
    given: DatasetLike,
    query: TrajectoryLike,
    measure: MeasureLike,
    k: int | None,
    cutoff: float,
    exclude: Iterable[int],
    pruning: Pruning,
) -> Neighbours:
    data, measure = as_dataset(given), as_measure(measure)
    unwanted = set(exclude)
    for position in unwanted:
        if not isinstance(position, int | np.integer) or not 0 <= position < len(data):
            raise InputError(f"exclude holds positions from 0 to {len(data) - 1}, not {position!r:.60}.")
    wanted = len(data) + 1 if k is None else min(k + len(unwanted), len(data) + 1)
    search = _Search(data, prepared_query(data, query, measure), measure, wanted, cutoff, pruning)
    removed = search.run()
    indices, distances = search.indices, search.distances
    if unwanted:
        kept = np.flatnonzero(~np.isin(indices, list(unwanted)))[:k]
        indices, distances = indices[kept], distances[kept]
    return Neighbours(indices, distances, data, removed)


class _Search:
    """Candidates are taken in waves, lowest bounds first, and each wave tightens the cutoff for the next."""

    def __init__(
        self, data: Dataset, query: Prepared, measure: Measure, k: int, cutoff: float, pruning: Pruning
    ) -> None:
        self.indices: Ints = np.empty(0, np.int64)
        self.distances: Floats = np.empty(0)
        self._measure, self._k, self._cutoff, self._abandon = measure, k, cutoff, pruning.abandon
        self._query, self._tracks = query, prepared(data, measure)
        theory = theory_of(measure, query.space)
        self._cascade = Cascade(data, measure, query, theory, pruning) if theory.stages else None
        self._passed = np.zeros(len(_STAGES))

    def run(self) -> dict[str, int]:
        total, cascade = len(self._tracks.offsets) - 1, self._cascade
        if cascade is None:
            own = None
            if isinstance(self._measure, FunctionMeasure):
                own = self._measure.trusted_bounds(self._query, self._tracks)
            for wave in [np.arange(total)] if own is None else self._waves(own, self._k, 2):
                self._verify(wave)
            return {}
        for groups in self._waves(cascade.group_bounds(), max(4, self._k // 8), 48):
            self._visit(cascade, groups)
        removed = -np.diff(self._passed, prepend=total)
        return {stage: int(count) for stage, count in zip(_STAGES, removed) if stage in cascade.stages}

    def _waves(self, bounds: Floats, size: int, growth: int) -> Iterator[Ints]:
        waiting = np.arange(len(bounds))
        while len(waiting := waiting[bounds[waiting] <= self._cutoff]) > 2 * size:
            waiting = waiting[bounds[waiting].argpartition(size)]
            yield waiting[:size]
            waiting, size = waiting[size:], size * growth
        if len(waiting):
            yield waiting

    def _visit(self, cascade: Cascade, groups: Ints) -> None:
        effort = len(groups) * GROUP * (10 + len(self._query.points))
        parts = self._in_tiles(lambda some: cascade.sift(some, self._cutoff), np.sort(groups), effort, 1)
        tracks, bounds, passed = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts))
        self._passed[:-2] += passed.reshape(len(parts), -1).sum(axis=0)
        dropped = np.ones(len(tracks), bool)
        for wave in self._waves(bounds[:, -1], LANES * (self._k // LANES + 2), 48):
            dropped[wave] = False
            candidates = tracks[wave]
            if "keogh" in cascade.active and self._cutoff < math.inf:
                effort, bound = (
                    2 * len(wave) * cascade.index.usual,
                    partial(cascade.keogh, cutoff=self._cutoff),
                )
                candidates = np.sort(candidates)
                candidates = candidates[
                    np.concatenate(self._in_tiles(bound, candidates, effort, 1)) <= self._cutoff
                ]
            self._passed[-2:] += len(candidates), self._verify(candidates)
        # Those that a later cutoff put out count for the first stage whose bound is above it.
        self._passed[1:-2] -= (bounds[dropped] > self._cutoff).sum(axis=0)

    def _verify(self, candidates: Ints) -> int:
        """Measure some tracks, and keep the best so far. Gives the number that were not abandoned."""
        if not len(candidates):
            return 0
        counts, measure = self._tracks.counts[candidates], self._measure
        candidates = candidates[counts.argsort(kind="stable")]
        cutoff = self._cutoff if self._abandon and self._cascade else math.inf

        def block(columns: Ints) -> Floats:
            values: Floats = measure.block(self._query, _FIRST_ROW, self._tracks, columns, cutoff)[0]
            return values

        effort = len(candidates) * measure.effort(len(self._query.points), int(counts.sum()) / len(counts))
        values = np.concatenate(self._in_tiles(block, candidates, effort, LANES))
        near = values <= self._cutoff
        if near.any():
            indices = np.concatenate([self.indices, candidates[near]])
            distances = np.concatenate([self.distances, values[near]])
            best = np.lexsort((indices, distances))[: self._k]
            self.indices, self.distances = indices[best], distances[best]
            if len(best) == self._k:
                self._cutoff = float(self.distances[-1])
        return int(np.count_nonzero(values < math.inf))

    def _in_tiles(
        self, work: Callable[[Ints], Result], items: Ints, effort: float, unit: int
    ) -> list[Result]:
        """On this thread if all of it takes a moment, or else on the pool."""
        if effort < _TILE_NANOSECONDS:
            stop_if_cancelled()
            return [work(items)]
        size = unit * math.ceil(len(items) * _TILE_NANOSECONDS / effort / unit)
        return parallel_map(work, [items[rows] for rows in chunks(len(items), size)], "Searching")
