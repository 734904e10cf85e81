"""The Fréchet distance: the shortest leash with which two walkers can each go along a track."""

import math
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, inlined, kernel, rule
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.geometry.spaces import Point, Space, along, dot, minus, point_at
from trajviz_engine.measures.base import Prepared, space_of
from trajviz_engine.measures.elastic import Elastic
from trajviz_engine.measures.one_by_one import OneByOne, PairRule
from trajviz_engine.measures.recurrences import LongestLeash, Recurrence
from trajviz_engine.measures.segments import column_triple, polyline, polylines, segments_of, squared_gaps
from trajviz_engine.measures.sweeps import NO_RADIUS, Corridor, sweep_pair

INF = math.inf
PRECISION = 1e-12
"""The relative width at which the search for the leash stops."""


@inlined
def _enter(space: Space, p: Point, segments: Floats, j: int, leash: float, earliest: float) -> float:
    """The first share of segment j, from `earliest` on, within the squared `leash` of p; else infinity."""
    start, step = column_triple(segments, j, 0), column_triple(segments, j, 3)
    if space.curved:  # the chord that gives this leash on the ground, towards the segment's middle
        middle = along(start, step, 0.5)
        chord, arc = dot(space, minus(p, middle), minus(p, middle)), space.squared(p, middle)
        leash *= chord / arc if arc else 1.0
    offset = minus(start, p)
    there = along(offset, step, earliest)
    if dot(space, there, there) <= leash:
        return earliest
    foot = -dot(space, offset, column_triple(segments, j, 6))
    miss = along(offset, step, foot)
    room = leash - dot(space, miss, miss)
    if room < 0 or foot <= earliest:
        return INF
    share = max(earliest, foot - math.sqrt(room / dot(space, step, step)))
    return share if share <= 1 else INF


@kernel
def walkable(
    space: Space, a: Floats, b: Floats, segments: tuple[Floats, Floats], leash: float, record: Floats
) -> bool:
    """Alt and Godau's test of a squared leash, on the reachable cells of the free space only.

    The ends must be within the leash. Unless `record` is empty it is (n − 1, m − 1, 2), and takes
    the earliest reachable share of each cell's far edges: along B's segment, then along A's.
    """
    columns = len(b) - 1
    entries = np.full(columns, INF)
    entries[0] = 0.0
    first = last = 0
    for i in range(len(a) - 1):
        p = point_at(space, a, i + 1)
        side, next_first, next_last = INF, -1, -1
        for j in range(first, columns):
            below = entries[j]
            if below == INF and side == INF:
                if j > last:
                    break
                continue
            if i == len(a) - 2 and j == columns - 1:
                return True
            entries[j] = _enter(space, p, segments[1], j, leash, 0.0 if side < INF else below)
            side = _enter(
                space, point_at(space, b, j + 1), segments[0], i, leash, 0.0 if below < INF else side
            )
            if entries[j] < INF:
                next_first, next_last = j if next_first < 0 else next_first, j
            if len(record):
                record[i, j, 0], record[i, j, 1] = entries[j], side
        if next_first < 0:
            return False
        first, last = next_first, next_last
    return False


@kernel
def _largest(values: Floats) -> float:
    largest = 0.0
    for value in values:
        largest = max(largest, value)
    return largest


@kernel
def shortest_leash(space: Space, a: Floats, b: Floats, cutoff: float) -> float:
    """Most pairs are settled by the bounds: the ends and Hausdorff below, discrete Fréchet above."""
    n, m = len(a), len(b)
    low = max(
        space.squared(point_at(space, a, 0), point_at(space, b, 0)),
        space.squared(point_at(space, a, n - 1), point_at(space, b, m - 1)),
    )
    if math.sqrt(low) > cutoff:
        return INF
    discrete = sweep_pair(LongestLeash(False), space, Corridor(NO_RADIUS, 1.0), a, b)
    high = discrete * discrete
    if min(n, m) == 1 or high <= low * (1 + PRECISION):
        return discrete
    low = max(low, _largest(squared_gaps(space, a, b)), _largest(squared_gaps(space, b, a)))
    segments, nothing = (segments_of(space, a), segments_of(space, b)), np.empty((0, 0, 2))
    floor = max(high * PRECISION**2, 1e-300)  # among denormals, halving makes no headway
    if high <= low * (1 + PRECISION) or walkable(space, a, b, segments, low * (1 + PRECISION), nothing):
        return math.sqrt(low)
    while high - low > max(high * PRECISION, floor):
        middle = (low + high) / 2
        if walkable(space, a, b, segments, middle, nothing):
            high = middle
        else:
            low = middle
    return math.sqrt(high)


@rule
class ShortestLeash(NamedTuple):
    placeholder: bool = False

    def value(self, space: Space, a: Floats, b: Floats, cutoff: float) -> float:
        return shortest_leash(space, a, b, cutoff)


class Frechet(OneByOne):
    """The walkers move along the segments, and never back."""

    key = "frechet"
    title = "Fréchet"

    def pair_rule(self) -> PairRule:
        return ShortestLeash()

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        return super().between(polyline(a, space), polyline(b, space), space)

    def prepare(self, data: Dataset) -> Prepared:
        return Prepared(*polylines(data.embedded, data.offsets, space_of(data)), space_of(data))

    def effort(self, n: float, m: float) -> float:
        return 500 + 10 * n * m


class DiscreteFrechet(Elastic):
    """The walkers hop from vertex to vertex: the largest distance on the best coupling."""

    key = "discrete_frechet"
    title = "Discrete Fréchet"

    def recurrence(self, space: Space) -> Recurrence:
        return LongestLeash()
