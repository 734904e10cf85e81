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


@rule
class Recurrence:
    """DTW's recurrence, which the others vary. Each also derives from a NamedTuple of its constants."""

    def cost(self, space: Space, p: Point, q: Point) -> Lanes:
        return space.distance(p, q)

    def skip(self, space: Space, p: Point) -> Lanes:
        return math.inf

    def corner(self, space: Space, p: Point, q: Point) -> Lanes:
        return 0.0

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return cost + least(least(near[0], near[2]), near[1])

    def finish(self, total: float, n: int, m: int) -> float:
        return total

    def bound(self, value: float, n: int, m: int) -> float:
        return value


class _NoConstants(NamedTuple):
    placeholder: bool = False


class _Rooted(NamedTuple):
    rooted: bool = True


class _Reach(NamedTuple):
    reach: float


class _Gap(NamedTuple):
    x: float
    y: float
    z: float


class SumOfDistances(_NoConstants, Recurrence):
    """DTW."""


class SumOfSquares(_Rooted, Recurrence):
    """DTW with the squared cost."""

    def cost(self, space: Space, p: Point, q: Point) -> Lanes:
        return space.squared(p, q)

    def finish(self, total: float, n: int, m: int) -> float:
        return math.sqrt(total) if self.rooted else total

    def bound(self, value: float, n: int, m: int) -> float:
        return value * value if self.rooted else value


class HeavyDiagonal(_NoConstants, Recurrence):
    """DTW whose diagonal steps count twice, except the one into the first cell."""

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return cost + least(least(near[0], near[1]), near[2] + cost)

    def corner(self, space: Space, p: Point, q: Point) -> Lanes:
        return 0.0 - space.distance(p, q)


class LongestLeash(_NoConstants, Recurrence):
    """The discrete Fréchet distance, on squared distances until the end."""

    def cost(self, space: Space, p: Point, q: Point) -> Lanes:
        return space.squared(p, q)

    def finish(self, total: float, n: int, m: int) -> float:
        return math.sqrt(total)

    def bound(self, value: float, n: int, m: int) -> float:
        return value * value

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return most(cost, least(least(near[0], near[2]), near[1]))


class _Matching(_Reach, Recurrence):
    def cost(self, space: Space, p: Point, q: Point) -> Lanes:
        return where(space.squared(p, q) <= self.reach, 1.0, 0.0)


class CommonSubsequence(_Matching):
    """LCSS, with each match counted as −1."""

    def skip(self, space: Space, p: Point) -> Lanes:
        return 0.0

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return least(least(near[0], near[2] - cost), near[1])

    def finish(self, total: float, n: int, m: int) -> float:
        return 1 + total / min(n, m)

    def bound(self, value: float, n: int, m: int) -> float:
        return math.inf


class UnitEdits(_Matching):
    """EDR."""

    def skip(self, space: Space, p: Point) -> Lanes:
        return 1.0

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return least(least(near[0], near[2] - cost), near[1]) + 1.0

    def finish(self, total: float, n: int, m: int) -> float:
        return total / max(n, m)

    def bound(self, value: float, n: int, m: int) -> float:
        return value * max(n, m)


class RealPenalty(_Gap, Recurrence):
    """ERP; x, y, z is the gap point."""

    def skip(self, space: Space, p: Point) -> Lanes:
        return space.distance(p, (self.x, self.y, self.z))

    def cell(self, cost: Lanes, near: Neighbours, skips: Skips) -> Lanes:
        return least(least(near[0] + skips[0], near[2] + cost), near[1] + skips[1])


def reach_of(eps: float) -> float:
    """The largest squared distance whose root is at most `eps`, so that no root need be taken."""
    reach = min(eps * eps, 1e300)
    while math.sqrt(larger := math.nextafter(reach, math.inf)) <= eps and reach < 1e300:
        reach = larger
    return reach
