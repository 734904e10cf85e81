"""The spaces that points are compared in, as rules for kernels.

Inside a kernel a point is a tuple of three floats or lanes; a space ignores those past its `dims`.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, inlined, rule
from trajviz_engine.compiled.lanes import Lanes, every, least, magnitude, root, where

Point: TypeAlias = tuple[Lanes, Lanes, Lanes]

# Below 100 km a chord and its arc differ by less than 0.001 %, so the chord is taken.
NEAR_SQUARED = 100e3**2
# (arc / chord)² is 1 + sag × a polynomial in sag = 1 − cos(half the central angle), to within 0.004 %.
_ARC_TERMS = tuple(
    np.polynomial.Chebyshev.interpolate(
        lambda sag: (np.arccos(1 - sag) ** 2 / (sag * (2 - sag)) - 1) / sag, 5, (0, 1)
    )
    .convert(kind=np.polynomial.Polynomial)
    .coef.tolist()
)


@inlined
def point_at(space: "Space", points: Floats, index: int) -> Point:
    y = points[index, 1] if space.dims() > 1 else 0.0
    z = points[index, 2] if space.dims() > 2 else 0.0
    return points[index, 0], y, z


@inlined
def minus(p: Point, q: Point) -> Point:
    return p[0] - q[0], p[1] - q[1], p[2] - q[2]


@inlined
def along(start: Point, step: Point, share: Lanes) -> Point:
    return start[0] + step[0] * share, start[1] + step[1] * share, start[2] + step[2] * share


@inlined
def dot(space: "Space", p: Point, q: Point) -> Lanes:
    total = p[0] * q[0]
    if space.dims() > 1:
        total = total + p[1] * q[1]
    if space.dims() > 2:
        total = total + p[2] * q[2]
    return total


@rule
class Plane(NamedTuple):
    curved: bool = False

    def dims(self) -> int:
        return 2

    def squared(self, p: Point, q: Point) -> Lanes:
        step = minus(p, q)
        return dot(self, step, step)

    def distance(self, p: Point, q: Point) -> Lanes:
        return root(self.squared(p, q))

    def on_ground(self, chord: Lanes, p: Point, q: Point) -> Lanes:
        """The squared distance, given that of the straight line from p to q."""
        return chord


class Volume(Plane):
    def dims(self) -> int:
        return 3


class Line(Plane):
    """Plain series."""

    def dims(self) -> int:
        return 1

    def distance(self, p: Point, q: Point) -> Lanes:
        return magnitude(p[0] - q[0])


class Circle(Line):
    """Angles in [−π, π], compared the short way round."""

    def distance(self, p: Point, q: Point) -> Lanes:
        direct = magnitude(p[0] - q[0])
        return least(direct, 2 * np.pi - direct)

    def squared(self, p: Point, q: Point) -> Lanes:
        distance = self.distance(p, q)
        return distance * distance


@rule
class Globe(NamedTuple):
    """Earth-centred metres on WGS 84, compared along the ground.

    Within 0.002 % of the geodesic up to 100 km, and within 0.3 % at any distance.
    """

    curved: bool = True

    def dims(self) -> int:
        return 3

    def distance(self, p: Point, q: Point) -> Lanes:
        return root(self.squared(p, q))

    def squared(self, p: Point, q: Point) -> Lanes:
        step = minus(p, q)
        return self.on_ground(dot(self, step, step), p, q)

    def on_ground(self, chord: Lanes, p: Point, q: Point) -> Lanes:
        if every(chord < NEAR_SQUARED):
            return chord
        middle = along(p, q, 1.0)
        across = dot(self, middle, middle)
        sag = 1.0 - root(across / (across + chord))
        (c0, c1, c2, c3, c4, c5), square = _ARC_TERMS, sag * sag
        terms = (c0 + c1 * sag) + square * ((c2 + c3 * sag) + square * (c4 + c5 * sag))
        return where(chord < NEAR_SQUARED, chord, chord + chord * sag * terms)


Space: TypeAlias = Plane | Globe

FLAT: dict[int, Space] = {1: Line(), 2: Plane(), 3: Volume()}
GLOBE = Globe()
CIRCLE = Circle()
