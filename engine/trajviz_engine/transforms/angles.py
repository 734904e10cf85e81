"""Angle/arc-length (AAL) space: a 2D path as the directions of its steps."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from trajviz_engine.compiled import Floats, Ints, inlined, kernel
from trajviz_engine.transforms.scaling import centred

Reference: TypeAlias = Literal["exact", "relative", "centroid"]
Centring: TypeAlias = Literal["optimal", "iterative", "mean", "none"]

# Kernels take a choice as its position in these.
REFERENCES: tuple[Reference, ...] = get_args(Reference)
CENTRINGS: tuple[Centring, ...] = get_args(Centring)
_RELATIVE, _CENTROID = REFERENCES.index("relative"), REFERENCES.index("centroid")
_OPTIMAL, _ITERATIVE, _MEAN = (CENTRINGS.index(name) for name in ("optimal", "iterative", "mean"))

_TURN = 2 * math.pi
_ROUNDING = 1e-9


@inlined
def wrap(angle: float) -> float:
    return angle - _TURN * math.floor(angle / _TURN + 0.5)


@kernel
def step_angles(points: Floats, reference: int) -> tuple[Floats, Ints]:
    """Each step's signed angle to the reference, and the index of the point that it starts at.

    Steps of no length have no angle and are skipped, as is a step whose reference has no length.
    """
    offsets = centred(points)
    size = 0.0
    for i in range(len(points)):
        size = max(size, abs(offsets[i, 0]), abs(offsets[i, 1]))
    tiny = (size * _ROUNDING) ** 2
    angles, starts = np.empty(len(points)), np.empty(len(points), np.int64)
    count = 0
    rx, ry = 0.0, 0.0
    for i in range(len(points) - 1):
        x, y = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
        if x * x + y * y <= tiny:
            continue
        if reference == _CENTROID:
            rx, ry = offsets[i, 0], offsets[i, 1]
        elif reference != _RELATIVE:
            rx, ry = size, 0.0
        if rx * rx + ry * ry > tiny:
            angles[count], starts[count] = math.atan2(rx * y - ry * x, rx * x + ry * y), i
            count += 1
        rx, ry = x, y
    return angles[:count], starts[:count]


@kernel
def shifted(angles: Floats, offset: float, wrapped: bool) -> Floats:
    result = np.empty(len(angles))
    for i in range(len(angles)):
        result[i] = wrap(angles[i] - offset) if wrapped else angles[i] - offset
    return result


@kernel
def optimal_offset(angles: Floats) -> float:
    """The offset that minimises the sum of squared wrapped angles, over the n places to cut the circle."""
    count = len(angles)
    ordered = _sorted(angles)
    total = squares = 0.0
    for angle in ordered:
        total, squares = total + angle, squares + angle * angle
    best, best_spread = 0.0, math.inf
    for angle in ordered:
        offset, spread = total / count, squares - total * total / count
        # Symmetric shapes tie. The first angle then decides, because it turns with the shape.
        tied = spread < best_spread + _ROUNDING * count
        if spread < best_spread - _ROUNDING * count or (
            tied and wrap(angles[0] - offset) < wrap(angles[0] - best)
        ):
            best, best_spread = offset, spread
        total, squares = total + _TURN, squares + _TURN * (2 * angle + _TURN)
    return best


@kernel
def _sorted(values: Floats) -> Floats:
    """Shell sort: as quick as numba's sort on a few hundred values, which takes seconds to compile."""
    ordered = values.copy()
    stride = len(values)
    while stride > 1:
        stride = max(1, stride * 5 // 13)
        for i in range(stride, len(values)):
            value, place = ordered[i], i
            while place >= stride and ordered[place - stride] > value:
                ordered[place] = ordered[place - stride]
                place -= stride
            ordered[place] = value
    return ordered


@kernel
def centre_angles(angles: Floats, centring: int, rounds: int) -> Floats:
    """Remove the constant that a rotation adds. Iterative modulo runs for at most `rounds` rounds."""
    if not len(angles):
        return angles
    if centring == _OPTIMAL:
        return shifted(angles, optimal_offset(angles), True)
    for _ in range(rounds if centring == _ITERATIVE else int(centring == _MEAN)):
        mean = 0.0
        for angle in angles:
            mean += angle / len(angles)
        if abs(mean) < _ROUNDING:
            break
        angles = shifted(angles, mean, centring == _ITERATIVE)
    return angles
