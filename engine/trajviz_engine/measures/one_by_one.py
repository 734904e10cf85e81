"""The batch loop of the measures that take one pair at a time."""

import math
from typing import Protocol

import numpy as np

from trajviz_engine.compiled import Floats, Ints, kernel
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.base import Measure, Prepared
from trajviz_engine.measures.sweeps import Chosen, track_of


class PairRule(Protocol):
    def value(self, space: Space, a: Floats, b: Floats, cutoff: float) -> float: ...


@kernel
def _one(rule: PairRule, space: Space, a: Floats, b: Floats) -> float:
    return rule.value(space, a, b, math.inf)


@kernel
def _each(
    rule: PairRule,
    space: Space,
    left: Chosen,
    right: Chosen,
    cutoff: float,
) -> Floats:
    rows, columns = left[2], right[2]
    values = np.empty((len(rows), len(columns)))
    for row in range(len(rows)):
        a = track_of(left, row)
        for column in range(len(columns)):
            b = track_of(right, column)
            values[row, column] = rule.value(space, a, b, cutoff)
    return values


class OneByOne(Measure):
    def pair_rule(self) -> PairRule:
        raise NotImplementedError

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        return _one(self.pair_rule(), space, a, b)

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        return _each(self.pair_rule(), left.space, left.chosen(rows), right.chosen(columns), float(cutoff))
