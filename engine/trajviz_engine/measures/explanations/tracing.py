"""The kernels that only explanations need."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, inlined, kernel
from trajviz_engine.geometry.spaces import Point, Space, along, point_at
from trajviz_engine.measures.segments import column_triple, to_segment


@kernel
def distances_across(space: Space, a: Floats, b: Floats) -> Floats:
    """From every point of `a` to every point of `b`."""
    distances = np.empty((len(a), len(b)))
    for i in range(len(a)):
        p = point_at(space, a, i)
        for j in range(len(b)):
            distances[i, j] = space.distance(p, point_at(space, b, j))
    return distances


@kernel
def distances_along(space: Space, a: Floats, b: Floats) -> Floats:
    """From each point of `a` to the same row of `b`."""
    distances = np.empty(len(a))
    for i in range(len(a)):
        distances[i] = space.distance(point_at(space, a, i), point_at(space, b, i))
    return distances


@inlined
def _crossing(
    space: Space, p: Point, segments: Floats, j: int, earliest: float, latest: float
) -> tuple[float, float]:
    """The squared leash and the share where segment j, between two shares, is nearest to p."""
    if earliest > latest:
        return math.inf, 0.0
    share = min(max(to_segment(space, p, segments, j)[1], earliest), latest)
    there = along(column_triple(segments, j, 0), column_triple(segments, j, 3), share)
    return space.squared(p, there), share


@kernel
def leash_walk(space: Space, a: Floats, b: Floats, segments: tuple[Floats, Floats], record: Floats) -> Floats:
    """Rows of positions on A and B that never go back, through the free space that `walkable` recorded.

    It goes backwards, and crosses each edge where the leash is slackest, so that the leash is taut
    only where it has to be.
    """
    walk = np.zeros((len(a) + len(b), 2))
    at, i, j = len(walk) - 1, len(a) - 2, len(b) - 2
    on_a = on_b = 1.0
    walk[at, 0], walk[at, 1] = i + 1, j + 1
    while i > 0 or j > 0:
        below = record[i - 1, j, 0] if i > 0 else math.inf
        side = record[i, j - 1, 1] if j > 0 else math.inf
        by_below, b_share = _crossing(space, point_at(space, a, i), segments[1], j, below, on_b)
        by_side, a_share = _crossing(space, point_at(space, b, j), segments[0], i, side, on_a)
        at -= 1
        if j == 0 or (i > 0 and by_below <= by_side):
            walk[at, 0], walk[at, 1] = i, j + b_share
            i, on_a, on_b = i - 1, 1.0, b_share
        else:
            walk[at, 0], walk[at, 1] = i + a_share, j
            j, on_a, on_b = j - 1, a_share, 1.0
    return walk[at - 1 :]
