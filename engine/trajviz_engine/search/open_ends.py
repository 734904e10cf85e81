"""DTW with open ends: all of A against the stretch of B that suits it best."""

import math
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, Ints, kernel, rule
from trajviz_engine.core.parameters import parameter
from trajviz_engine.geometry.spaces import Space, point_at
from trajviz_engine.measures.dtw import Cost
from trajviz_engine.measures.one_by_one import OneByOne, PairRule


@kernel
def best_stretches(space: Space, squared: bool, a: Floats, b: Floats, cutoff: float) -> tuple[Floats, Ints]:
    """For each point of b, the least DTW from a to a stretch that ends there, and where that starts.

    If all are above `cutoff`, they may come out infinite.
    """
    row, starts = np.empty(len(b)), np.empty(len(b), np.int64)
    limit = (cutoff * cutoff if squared else cutoff) * (1 + 1e-12)
    for i in range(len(a)):
        p = point_at(space, a, i)
        left = diagonal = lowest = math.inf
        left_start = diagonal_start = 0
        for j in range(len(b)):
            q = point_at(space, b, j)
            up, up_start = (row[j], starts[j]) if i else (0.0, j)
            best, start = (diagonal, diagonal_start) if i and diagonal <= up else (up, up_start)
            if left < best:
                best, start = left, left_start
            left, left_start = best + (space.squared(p, q) if squared else space.distance(p, q)), start
            row[j], starts[j], lowest = left, start, min(lowest, left)
            diagonal, diagonal_start = up, up_start
        if lowest > limit:
            break
    for j in range(len(b)):
        row[j] = math.inf if lowest > limit else math.sqrt(row[j]) if squared else row[j]
    return row, starts


@rule
class OpenEnds(NamedTuple):
    squared_cost: bool

    def value(self, space: Space, a: Floats, b: Floats, cutoff: float) -> float:
        lowest = math.inf
        for value in best_stretches(space, self.squared_cost, a, b, cutoff)[0]:
            lowest = min(lowest, value)
        return lowest


class SubsequenceDTW(OneByOne):
    """The least DTW from A to any run of consecutive points of B."""

    key = "subsequence_dtw"
    title = "Subsequence DTW"

    cost: Cost = parameter(
        "euclidean", "euclidean sums the distances; squared takes the root of the sum of their squares."
    )

    def pair_rule(self) -> PairRule:
        return OpenEnds(self.cost == "squared")

    def effort(self, n: float, m: float) -> float:
        return 100 + 3 * n * m

    @property
    def symmetric(self) -> bool:
        return False
