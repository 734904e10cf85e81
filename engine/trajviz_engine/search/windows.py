"""The subsequence range query of Yanagisawa, Akahani and Satoh, naive and through the PAA R-tree."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.parameters import LENGTH, Parameters, parameter
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike
from trajviz_engine.geometry.spaces import FLAT
from trajviz_engine.measures.base import Prepared, space_of
from trajviz_engine.measures.planar import shape_of, shapes_of
from trajviz_engine.search.index import rounding_margin
from trajviz_engine.search.neighbours import as_query, rounded_up
from trajviz_engine.search.paa_tree import PaaTree, keys_of, phases_of, runs
from trajviz_engine.search.window_kernels import measured, paa_filter
from trajviz_engine.transforms.resampling import Resampling

MOST_POINTS = 20_000_000
_AUTO_POINTS = 6_000_000
_AUTO_QUERY_POINTS = 40
_AUTO_TRACKS = 9
_POINTS_A_TASK = 2_000_000
_SLACK = 1 + 1e-6


class RangeQuery(Parameters):
    theta: float | None = parameter(
        None,
        "A window is a hit if its Euclidean distance from the query is at most this. "
        f"If unset, it is about the least that finds {_AUTO_TRACKS} trajectories.",
        label="θ",
        unit=LENGTH,
        low=0,
        high=1e100,
        unset="auto",
    )
    reading: Literal["spatial", "spatio-temporal"] = parameter(
        "spatial", "Compare points at the same distance along the way, or after the same elapsed time."
    )
    spacing: float | None = parameter(
        None,
        "All tracks are resampled at this distance; plain series, at so many samples.",
        unit=LENGTH,
        positive=True,
        when=lambda self: self.reading == "spatial",
        unset="auto",
    )
    interval: float | None = parameter(
        None,
        "All tracks are resampled at this interval.",
        unit="s",
        positive=True,
        slider=(0.005, 3600),
        when=lambda self: self.reading != "spatial",
        unset="auto",
    )
    ignore_position: bool = parameter(False, "Move each window's centre onto the query's first.")
    indexed: bool = parameter(
        True,
        "Filter by the R-tree and the PAA bound. Otherwise every window is measured.",
        label="Use the index",
    )
    factor: int = parameter(
        8,
        "The points in a PAA segment. A short query takes fewer.",
        label="PAA factor",
        low=1,
        high=1000,
        slider=(1, 32),
        when=lambda self: self.indexed,
    )


@dataclass(frozen=True, eq=False)
class Places:
    """Overlapping hits merged, nearest first. Each spans the normalised points `starts` to `stops` − 1."""

    indices: Ints
    starts: Ints
    stops: Ints
    best_starts: Ints
    distances: Floats
    """That of the best window."""

    def __len__(self) -> int:
        return len(self.indices)


@dataclass(frozen=True, eq=False)
class Windows:
    """The hits in the data's order: the trajectory, the first normalised point, and the distance."""

    indices: Ints
    starts: Ints
    distances: Floats
    theta: float
    search: "WindowSearch" = field(repr=False)
    leaves: Ints = field(repr=False)
    """The leaves of the R-tree that were opened."""
    probed: int = field(repr=False)
    """The windows that got past the R-tree."""
    verified: int = field(repr=False)
    """The windows that were measured."""

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def step(self) -> float:
        """The distance, or the seconds, from one normalised point to the next."""
        return self.search.step

    def merged(self) -> Places:
        count = len(self.search.query)
        apart = (np.diff(self.indices, prepend=-1) != 0) | (np.diff(self.starts, prepend=0) >= count)
        firsts, place = np.flatnonzero(apart), np.cumsum(apart) - 1
        lasts = np.flatnonzero(np.roll(apart, -1))
        lowest = np.minimum.reduceat(self.distances, firsts)
        best = np.flatnonzero(self.distances == lowest[place])
        best = best[np.diff(place[best], prepend=-1) > 0]
        columns = self.indices[firsts], self.starts[firsts], self.starts[lasts] + count, self.starts[best]
        order = np.argsort(lowest, kind="stable")
        indices, starts, stops, best_starts = (column[order] for column in columns)
        return Places(indices, starts, stops, best_starts, lowest[order])

    def part(self, index: int, start: int, stop: int | None = None) -> Trajectory:
        """A window of the trajectory at this position, or its normalised points up to `stop`."""
        store = self.search.store
        track = store.data[int(store.positions.searchsorted(index))]
        return track.part(start, start + len(self.search.query) if stop is None else stop)


@dataclass(frozen=True, eq=False)
class Store:
    """The normalised tracks, and their positions in the dataset."""

    data: Dataset
    positions: Ints


def _extent(data: Dataset | Trajectory, offsets: Ints, temporal: bool) -> float:
    """How much there is to resample: seconds, length, or the samples of plain series."""
    if temporal:
        assert data.times is not None
        return float(np.nansum(data.times[offsets[1:] - 1] - data.times[offsets[:-1]]))
    return float(offsets[-1] - len(offsets) + 1 if data.dims == 1 else data.steps.sum())


def _total_extent(data: Dataset, temporal: bool) -> float:
    return _extent(data, data.offsets, temporal)


def _store(data: Dataset, resampling: Resampling) -> Store:
    positions = np.flatnonzero(data.timed) if resampling.by == "time" else np.arange(len(data))
    bare = data.replace(point_table=None, times=data.times if resampling.by == "time" else None)
    return Store(
        resampling.apply_all(bare if len(positions) == len(data) else bare.subset(positions)), positions
    )


def _tracks(data: Dataset, shift: bool) -> Prepared:
    if shift:
        return Prepared(shapes_of(data), data.offsets, FLAT[data.dims])
    return Prepared(data.embedded, data.offsets, space_of(data))


def _tree(data: Dataset, factor: int, shift: bool) -> PaaTree:
    return PaaTree.of(data.derived(_tracks, shift), factor, shift)


def _window_count(data: Dataset, points: int) -> int:
    return int(np.maximum(data.counts - points + 1, 0).sum())


class WindowSearch:
    """A normalised query and the normalised data, for any θ."""

    def __init__(self, data: Dataset, query: Trajectory, settings: RangeQuery) -> None:
        self.settings, self.shift = settings, settings.ignore_position
        self.temporal = settings.reading != "spatial"
        if self.temporal and (data.times is None or query.times is None):
            side = "the data" if data.times is None else "the query"
            raise UnsuitableData(f"A spatio-temporal search needs times, and {side} has none.", "ships")
        self.step = self._step(data, query)
        self.resampling = Resampling(by="time" if self.temporal else "distance", step=self.step)
        self.query = self.resampling.apply(query)
        self.store = data.derived(_store, self.resampling)
        self.tracks = self.store.data.derived(_tracks, self.shift)
        self.points = shape_of(self.query, "the query") if self.shift else self.query.embedded
        self.total = self.store.data.derived(_window_count, len(self.query))
        # At every phase the query must hold a whole segment, or two to make a step.
        self.factor = min(settings.factor, (len(self.query) + 1) // (3 if self.shift else 2))

    def _step(self, data: Dataset, query: Trajectory) -> float:
        name, step = (
            ("interval", self.settings.interval) if self.temporal else ("spacing", self.settings.spacing)
        )
        own = _extent(query, np.array([0, len(query)]), self.temporal)
        total = data.derived(_total_extent, self.temporal)
        if not own:
            lack = "takes no time" if self.temporal else "does not move"
            raise InputError(f"The query {lack}, so it has no shape to look for. Take another.")
        if step is None:
            step = (
                1.0 if data.dims == 1 and not self.temporal else text.round_number(own / _AUTO_QUERY_POINTS)
            )
            step = max(step, text.round_number(total / _AUTO_POINTS)) if total else step
        if step > own:
            raise InputError(
                f"The query spans {text.number(own)}, less than the {name} of {text.number(step)}. "
                f"Take a longer query or a shorter {name}."
            )
        if max(total, own) / step > MOST_POINTS:
            raise InputError(
                f"At that {name} there would be {max(total, own) / step:.3g} points, and the limit is "
                f"{MOST_POINTS:,}. Take a longer {name}."
            )
        return step

    @cached_property
    def tree(self) -> PaaTree:
        return self.store.data.derived(_tree, self.factor, self.shift, keep=3)

    def probes(self, points: Floats) -> Floats:
        """The tree's key for the first whole segment at each phase."""
        means = phases_of(points[: 3 * self.factor], self.factor).means[:2, : points.shape[1], : self.factor]
        first: Floats = keys_of(means, self.shift)[0]
        return first.T

    def radius(self, theta: float) -> float:
        """How far from a probe the key of a hit can lie."""
        return theta * math.sqrt((2 if self.shift else 1) / self.factor)

    def within(self, theta: float, indexed: bool = True) -> Windows:
        leaves, probed = np.empty(0, np.int64), self.total
        if indexed and self.total:
            leaves, starts, probed = self._filtered(theta)
        else:
            starts = runs(self.tracks.offsets[:-1], np.maximum(self.tracks.counts - len(self.query) + 1, 0))

        def hits(some: slice) -> tuple[Ints, Floats]:
            rows = frozen(starts[some], np.int64)
            distances = measured(self.tracks.space, self.tracks.points, rows, self.points, self.shift)
            near = np.flatnonzero(distances <= theta)
            return rows[near], distances[near]

        parts = parallel_map(hits, self._tasks(len(starts)), "Measuring windows")
        rows, distances = map(np.concatenate, zip(*parts))
        tracks = self.tracks.offsets.searchsorted(rows, "right") - 1
        places = self.store.positions[tracks], rows - self.tracks.offsets[tracks]
        return Windows(*places, distances, theta, self, leaves, probed, len(starts))

    def _tasks(self, count: int) -> list[slice]:
        return chunks(max(count, 1), _POINTS_A_TASK // len(self.query) + 1)

    def _filtered(self, theta: float) -> tuple[Ints, Ints, int]:
        tree, count = self.tree, len(self.query)
        margin = rounding_margin(max(tree.magnitude, np.abs(self.points).max()), count)
        reach = theta * _SLACK + 4 * margin * math.sqrt(count)
        leaves = tree.leaves_near(self.probes(self.points), self.radius(reach))
        chosen, phases = tree.entries_in(leaves), phases_of(self.points, self.factor)
        space, limit = FLAT[self.points.shape[1]], reach * reach / self.factor

        def sift(some: slice) -> tuple[Ints, int]:
            return paa_filter(space, tree.entries, chosen[some], phases, self.shift, limit)

        starts, seen = zip(*parallel_map(sift, self._tasks(len(chosen)), "Probing the index"))
        return leaves, np.concatenate(starts), sum(seen)

    def telling_theta(self) -> float:
        """A round θ that finds a handful of trajectories."""
        theta = math.sqrt(len(self.query)) * self.store.data.scale / 2000
        while (
            len(np.unique((found := self.within(theta)).indices)) < _AUTO_TRACKS and len(found) < self.total
        ):
            theta *= 2
        places = found.merged()
        best_of_each = np.sort(places.distances[np.unique(places.indices, return_index=True)[1]])
        return rounded_up(best_of_each[:_AUTO_TRACKS].max(initial=0))


def range_query(
    data: DatasetLike, query: TrajectoryLike, theta: float | None = None, **settings: Any
) -> Windows:
    """Every window of the normalised tracks that has the query's length and lies within `theta` of it.

    The keywords are those of `RangeQuery`. Tracks without times take no part in a spatio-temporal search.
    """
    data, asked = as_dataset(data), RangeQuery.from_values({"theta": theta, **settings})
    search = WindowSearch(data, as_query(data, query, asked.ignore_position), asked)
    return search.within(search.telling_theta() if asked.theta is None else asked.theta, asked.indexed)
