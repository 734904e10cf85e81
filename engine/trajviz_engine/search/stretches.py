"""The best-matching subsequences under DTW."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.dataset import DatasetLike, as_dataset
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.dtw import Cost
from trajviz_engine.search.cascade import EVERY_STAGE, Pruning
from trajviz_engine.search.neighbours import Neighbours, as_query, nearest
from trajviz_engine.search.open_ends import SubsequenceDTW, best_stretches


@dataclass(frozen=True, eq=False)
class Stretches(Neighbours):
    """Neighbours, each with the points `starts` to `stops` − 1 that match the query."""

    starts: Ints
    stops: Ints

    def part(self, rank: int) -> Trajectory:
        return self.data[self.indices[rank]].part(self.starts[rank], self.stops[rank])


def profile(query: Trajectory, track: Trajectory, cost: Cost) -> tuple[Floats, Ints]:
    """For each point of the track, the DTW of the best stretch that ends there, and where that starts."""
    return best_stretches(space_of(query), cost == "squared", query.embedded, track.embedded, math.inf)


def best_subsequences(
    data: DatasetLike,
    query: TrajectoryLike,
    k: int = 5,
    cost: Cost = "euclidean",
    *,
    exclude: Iterable[int] = (),
    pruning: Pruning = EVERY_STAGE,
) -> Stretches:
    """The `k` trajectories that hold the stretches with the least DTW from the query, one stretch each."""
    tracks = as_dataset(data)
    sought = as_query(tracks, query)
    found = nearest(tracks, sought, SubsequenceDTW(cost=cost), k, exclude=exclude, pruning=pruning)
    return with_stretches(found, sought, cost)


def with_stretches(found: Neighbours, query: Trajectory, cost: Cost) -> Stretches:
    """Where in each neighbour under `SubsequenceDTW` its best stretch lies; of equal ones, the first."""

    def span(index: int) -> tuple[int, int]:
        values, starts = profile(query, found.data[index], cost)
        last = int(values.argmin())
        return starts[last], last + 1

    spans = np.array(parallel_map(span, found.indices.tolist()), np.int64).reshape(-1, 2)
    return Stretches(found.indices, found.distances, found.data, found.removed, *spans.T)
