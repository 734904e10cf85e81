"""The recurrences of the elastic measures, each written once for floats and lanes alike.

All minimise over a table whose cell (i, j) follows from the cells above, left and diagonal.
`skip` is the price of leaving a point out: the borders are its running sums, and `corner` is where
they meet. `finish` turns the last cell into the value, and `bound` turns a value back into a cell.
"""

import math
from typing import NamedTuple, TypeAlias

from trajviz_engine.compiled import rule
from trajviz_engine.compiled.lanes import Lanes, least, most, where
from trajviz_engine.geometry.spaces import Point, Space

Neighbours: TypeAlias = tuple[Lanes, Lanes, Lanes]
"""Up, left and diagonal."""
Skips: TypeAlias = tuple[Lanes, Lanes]


def _distance(self: "Recurrence", space: Space, p: Point, q: Point) -> Lanes:
    return space.distance(p, q)


def _squared(self: "Recurrence", space: Space, p: Point, q: Point) -> Lanes:
    return space.squared(p, q)


def _match(self: "CommonSubsequence | UnitEdits", space: Space, p: Point, q: Point) -> Lanes:
    return where(space.squared(p, q) <= self.reach, 1.0, 0.0)


def _never(self: "Recurrence", space: Space, p: Point) -> float:
    return math.inf


def _zero(self: "Recurrence", space: Space, p: Point, q: Point) -> float:
    return 0.0


def _cheapest_plus_cost(self: "Recurrence", cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
    return cost + least(least(near[0], near[2]), near[1])


def _as_it_is(self: "Recurrence", total: float, n: int, m: int) -> float:
    return total


def _root(self: "Recurrence", total: float, n: int, m: int) -> float:
    return math.sqrt(total)


def _square(self: "Recurrence", value: float, n: int, m: int) -> float:
    return value * value


def _no_bound(self: "Recurrence", value: float, n: int, m: int) -> float:
    return math.inf


@rule
class SumOfDistances(NamedTuple):
    """DTW."""

    placeholder: bool = False
    cost = _distance
    skip = _never
    corner = _zero
    cell = _cheapest_plus_cost
    finish = bound = _as_it_is


@rule
class SumOfSquares(NamedTuple):
    """DTW with the squared cost."""

    rooted: bool = True
    cost = _squared
    skip = _never
    corner = _zero
    cell = _cheapest_plus_cost

    def finish(self, total: float, n: int, m: int) -> float:
        return math.sqrt(total) if self.rooted else total

    def bound(self, value: float, n: int, m: int) -> float:
        return value * value if self.rooted else value


@rule
class HeavyDiagonal(NamedTuple):
    """DTW whose diagonal steps count twice, except the one into the first cell."""

    placeholder: bool = False
    cost = _distance
    skip = _never
    finish = bound = _as_it_is

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return cost + least(least(near[0], near[1]), near[2] + cost)

    def corner(self, space: Space, p: Point, q: Point) -> Lanes:
        return 0.0 - space.distance(p, q)


@rule
class LongestLeash(NamedTuple):
    """The discrete Fréchet distance, on squared distances until the end."""

    placeholder: bool = False
    cost = _squared
    skip = _never
    corner = _zero
    finish = _root
    bound = _square

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return most(cost, least(least(near[0], near[2]), near[1]))


@rule
class CommonSubsequence(NamedTuple):
    """LCSS, with each match counted as −1."""

    reach: float
    cost = _match
    corner = _zero
    bound = _no_bound

    def skip(self, space: Space, p: Point) -> float:
        return 0.0

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return least(least(near[0], near[2] - cost), near[1])

    def finish(self, total: float, n: int, m: int) -> float:
        return 1 + total / min(n, m)


@rule
class UnitEdits(NamedTuple):
    """EDR."""

    reach: float
    cost = _match
    corner = _zero

    def skip(self, space: Space, p: Point) -> float:
        return 1.0

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return least(least(near[0], near[2] - cost), near[1]) + 1.0

    def finish(self, total: float, n: int, m: int) -> float:
        return total / max(n, m)

    def bound(self, value: float, n: int, m: int) -> float:
        return value * max(n, m)


@rule
class RealPenalty(NamedTuple):
    """ERP; x, y, z is the gap point."""

    x: float
    y: float
    z: float
    cost = _distance
    corner = _zero
    finish = bound = _as_it_is

    def skip(self, space: Space, p: Point) -> Lanes:
        return space.distance(p, (self.x, self.y, self.z))

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return least(least(near[0] + skips[0], near[2] + cost), near[1] + skips[1])


Recurrence: TypeAlias = (
    SumOfDistances | SumOfSquares | HeavyDiagonal | LongestLeash | CommonSubsequence | UnitEdits | RealPenalty
)


def reach_of(eps: float) -> float:
    """The largest squared distance whose root is at most `eps`, so that no root need be taken."""
    reach = min(eps * eps, 1e300)
    while math.sqrt(larger := math.nextafter(reach, math.inf)) <= eps and reach < 1e300:
        reach = larger
    return reach
