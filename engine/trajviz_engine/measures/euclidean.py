"""The Euclidean distance √Σ‖aᵢ − bᵢ‖²."""

import math
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, kernel, rule
from trajviz_engine.geometry.resampling import even_positions, interpolate, interpolate_on_globe
from trajviz_engine.geometry.spaces import Space, point_at
from trajviz_engine.measures.one_by_one import OneByOne, PairRule


@kernel
def common_positions(space: Space, points: Floats, count: int) -> Floats:
    """Where unequal tracks are resampled: at equal arc length, or equal index for a plain series."""
    keys = np.zeros(len(points))
    for i in range(1, len(points)):
        step = space.distance(point_at(space, points, i - 1), point_at(space, points, i))
        keys[i] = keys[i - 1] + (1.0 if space.dims() == 1 else step)
    return even_positions(keys, count)


@kernel
def resampled(space: Space, points: Floats, count: int) -> Floats:
    positions = common_positions(space, points, count)
    return interpolate_on_globe(points, positions) if space.curved else interpolate(points, positions)


@kernel
def lock_step(space: Space, a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += space.squared(point_at(space, a, i), point_at(space, b, i))
    return math.sqrt(total)


@rule
class LockStep(NamedTuple):
    placeholder: bool = False

    def value(self, space: Space, a: Floats, b: Floats, cutoff: float) -> float:
        if len(a) == len(b):
            return lock_step(space, a, b)
        count = max(len(a), len(b))
        return lock_step(space, resampled(space, a, count), resampled(space, b, count))


class Euclidean(OneByOne):
    """Point i against point i. Tracks of unequal length are both resampled to the larger count."""

    key = "euclidean"
    title = "Euclidean"

    def pair_rule(self) -> PairRule:
        return LockStep()

    def effort(self, n: float, m: float) -> float:
        return 100 + 20 * max(n, m)
