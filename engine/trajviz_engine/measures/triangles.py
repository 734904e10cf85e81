"""Triangle division (TD), after Lyu, Xu and Huang: the area between two tracks, in one pass."""

import math
from typing import Any, NamedTuple

import numpy as np

from trajviz_engine.compiled import Flags, Floats, inlined, kernel, rule
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import LENGTH, parameter
from trajviz_engine.core.text import round_number
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike
from trajviz_engine.geometry.spaces import FLAT, NEAR_SQUARED, Point, Space, dot, minus, point_at
from trajviz_engine.measures.base import Prepared
from trajviz_engine.measures.one_by_one import OneByOne, PairRule
from trajviz_engine.measures.planar import PlaneName, on_plane, plane_parameter, suggest_plane


@inlined
def _area(space: Space, apex: Point, start: Point, end: Point) -> float:
    """From the cross product, as Heron's formula fails on thin triangles."""
    u, v = minus(apex, start), minus(end, start)
    z = u[0] * v[1] - u[1] * v[0]
    if space.dims() == 2:
        return float(abs(z) / 2)
    # On the globe only the cross product's upward part is area on the ground.
    upward = dot(space, (u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], z), start)
    area = abs(upward) / (2 * math.sqrt(dot(space, start, start)))
    if dot(space, u, u) + dot(space, v, v) > NEAR_SQUARED:
        area *= _unrolling(space, start, apex) * _unrolling(space, start, end)
    return float(area)


@inlined
def _unrolling(space: Space, start: Point, end: Point) -> float:
    """A side's length on the ground over its length as seen from above its start."""
    side = minus(end, start)
    seen = dot(space, side, side) - dot(space, side, start) ** 2 / dot(space, start, start)
    return math.sqrt(space.squared(start, end) / seen) if seen > 0 else 1.0


@kernel
def path_length(space: Space, points: Floats) -> float:
    total = 0.0
    for i in range(1, len(points)):
        total += space.distance(point_at(space, points, i - 1), point_at(space, points, i))
    return total


@kernel
def _comes_first(a: Floats, b: Floats) -> bool:
    if len(a) != len(b):
        return len(a) < len(b)
    for i in range(len(a)):
        for axis in range(a.shape[1]):
            if a[i, axis] != b[i, axis]:
                return bool(a[i, axis] < b[i, axis])
    return True


@kernel
def divide(
    space: Space, a: Floats, b: Floats, published: bool, moves: Flags, areas: Floats
) -> tuple[float, int]:
    """The summed area and the number of triangles.

    Unless `moves` and `areas` are empty, they take for each triangle whether B advanced, and its area.
    """
    last_a, last_b = len(a) - 1, len(b) - 1
    b_wins_ties = published or _comes_first(a, b)
    i = j = 0
    total = 0.0
    while (i < last_a and j < last_b) if published else (i < last_a or j < last_b):
        p, q = point_at(space, a, i), point_at(space, b, j)
        next_p, next_q = point_at(space, a, min(i + 1, last_a)), point_at(space, b, min(j + 1, last_b))
        to_b, to_a = space.squared(p, next_q), space.squared(q, next_p)
        if i == last_a or j == last_b:
            advance_b = i == last_a
        elif to_b != to_a or published:
            advance_b = to_b <= to_a
        else:
            advance_b = j * last_a < i * last_b or (j * last_a == i * last_b and b_wins_ties)
        area = _area(space, p, q, next_q) if advance_b else _area(space, q, p, next_p)
        if len(moves):
            moves[i + j], areas[i + j] = advance_b, area
        total += area
        i, j = i + (not advance_b), j + advance_b
    return total, i + j


@rule
class AreaPerLength(NamedTuple):
    published: bool

    def value(self, space: Space, a: Floats, b: Floats, cutoff: float) -> float:
        area = divide(space, a, b, self.published, np.empty(0, np.bool_), np.empty(0))[0]
        length = (path_length(space, a) + path_length(space, b)) / 2
        return area / length if length else space.distance(point_at(space, a, 0), point_at(space, b, 0))


class TD(OneByOne):
    """APL: the area of the triangles between the tracks, over their mean length."""

    key = "td"
    title = "TD (APL)"
    view = "triangles"

    gamma: float | None = parameter(
        None, "Two tracks count as similar when APL is at most this.", label="γ", unit=LENGTH, low=0
    )
    plane: PlaneName | None = plane_parameter()
    published: bool = parameter(
        False, "Stop when either track ends, and break ties one-sidedly. A track can then differ from itself."
    )

    def pair_rule(self) -> PairRule:
        return AreaPerLength(self.published)

    def flattened(self, track: TrajectoryLike) -> TrajectoryLike:
        """A geographic track without its heights."""
        if isinstance(track, Trajectory) and track.geographic and track.dims == 3:
            return track.replace(points=self._ground(track.points))
        return track

    def _ground(self, points: Floats) -> Floats:
        if self.plane not in (None, "xy"):
            raise InputError("Geographic tracks are divided on the ground. Set plane to xy.")
        return on_plane(points, self.plane)

    def __call__(self, a: TrajectoryLike, b: TrajectoryLike) -> float:
        return super().__call__(self.flattened(a), self.flattened(b))

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        if space.curved:
            return super().between(a, b, space)
        return super().between(on_plane(a, self.plane), on_plane(b, self.plane), FLAT[2])

    def prepare(self, data: Dataset) -> Prepared:
        if data.dims != 2:
            points = self._ground(data.points) if data.geographic else on_plane(data.points, self.plane)
            data = data.replace(points=points)
        return super().prepare(data)

    def effort(self, n: float, m: float) -> float:
        return 100 + 8 * (n + m)

    @property
    def symmetric(self) -> bool:
        return not self.published

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"gamma": round_number(data.scale / 20)} | suggest_plane(data)
