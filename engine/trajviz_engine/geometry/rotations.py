"""The rotation that lays one set of points best onto another (least squares, about the origin)."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, kernel

# A mirror must win by more than rounding, or flat and straight shapes would flip at random.
_CLEARLY = 1 + 1e-12
_TIE = 1e-12
_NUDGE = 1e-4
_PULL = 1e-8


@kernel
def covariance(target: Floats, moving: Floats) -> Floats:
    """Σ movingᵢ · targetᵢᵀ, the matrix whose SVD gives the best rotation."""
    dims = target.shape[1]
    total = np.zeros((dims, dims))
    for row in range(dims):
        for column in range(dims):
            entry = 0.0
            for i in range(len(target)):
                entry += moving[i, row] * target[i, column]
            total[row, column] = entry
    return total


@kernel
def best_rotation(target: Floats, moving: Floats, mirror: bool, upright: bool) -> Floats:
    """R that minimises Σ‖targetᵢ − R·movingᵢ‖². Its determinant is +1 unless `mirror` allows −1.

    `upright` turns 3D points about the z axis only.
    """
    cross = covariance(target, moving)
    rotation, lead = _turn_or_mirror(cross, mirror, upright)
    size = 0.0
    for i in range(0, len(target), len(target) // 3 + 1):
        for axis in range(target.shape[1]):
            size += len(target) * (target[i, axis] ** 2 + moving[i, axis] ** 2)
    if lead > _TIE * size:
        return rotation
    # Many rotations fit symmetric shapes alike, and rounding would pick one. Giving the early points a
    # little more weight picks one that turns with the shapes.
    nudged = cross.copy()
    for i in range(len(target)):
        for row in range(len(cross)):
            for column in range(len(cross)):
                nudged[row, column] += _NUDGE / (i + 1) * moving[i, row] * target[i, column]
    picked = _turn_or_mirror(nudged, mirror, upright)[0]
    # The weights have bent it a little: take the best unweighted fit that is nearest to it.
    for row in range(len(cross)):
        for column in range(len(cross)):
            cross[row, column] += _PULL * size * picked[column, row]
    return _turn_or_mirror(cross, mirror, upright)[0]


@kernel
def _turn_or_mirror(cross: Floats, mirror: bool, upright: bool) -> tuple[Floats, float]:
    """The best rotation, and by how much its fit leads that of another."""
    rotation, fit, lead = _turn(cross, upright)
    if not mirror:
        return rotation, lead
    flipped = cross.copy()
    for column in range(len(cross)):
        flipped[0, column] = -cross[0, column]
    mirrored, mirrored_fit, mirrored_lead = _turn(flipped, upright)
    if mirrored_fit <= fit * _CLEARLY:
        return rotation, min(lead, fit - mirrored_fit)
    for row in range(len(cross)):
        mirrored[row, 0] = -mirrored[row, 0]
    return mirrored, min(mirrored_lead, mirrored_fit - fit)


@kernel
def rotated(points: Floats, rotation: Floats) -> Floats:
    result = np.empty(points.shape)
    for i in range(len(points)):
        for row in range(len(rotation)):
            total = 0.0
            for column in range(len(rotation)):
                total += rotation[row, column] * points[i, column]
            result[i, row] = total
    return result


@kernel
def _turn(cross: Floats, upright: bool) -> tuple[Floats, float, float]:
    if len(cross) == 3 and not upright:
        return _turn_freely(cross)
    cosine, sine = cross[0, 0] + cross[1, 1], cross[0, 1] - cross[1, 0]
    fit = math.hypot(cosine, sine)
    rotation = np.zeros(cross.shape)
    rotation[-1, -1] = 1.0
    cosine, sine = (cosine / fit, sine / fit) if fit else (1.0, 0.0)
    rotation[0, 0], rotation[0, 1], rotation[1, 0], rotation[1, 1] = cosine, -sine, sine, cosine
    return rotation, fit, fit


@kernel
def _turn_freely(s: Floats) -> tuple[Floats, float, float]:
    """Horn's method: the best quaternion is the leading eigenvector of a 4 × 4 matrix."""
    n = np.empty((4, 4))
    trace = s[0, 0] + s[1, 1] + s[2, 2]
    n[0, 0] = trace
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        n[i + 1, i + 1] = 2 * s[i, i] - trace
        n[0, i + 1] = n[i + 1, 0] = s[j, k] - s[k, j]
        n[j + 1, k + 1] = n[k + 1, j + 1] = s[j, k] + s[k, j]
    vectors = _diagonalise(n)
    best = 0
    for i in range(1, 4):
        if n[i, i] > n[best, best] * _CLEARLY:
            best = i
    w, axis = vectors[0, best], (vectors[1, best], vectors[2, best], vectors[3, best])
    rotation = np.empty((3, 3))
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        rotation[i, i] = 1 - 2 * (axis[j] ** 2 + axis[k] ** 2)
        rotation[j, k] = 2 * (axis[j] * axis[k] - w * axis[i])
        rotation[k, j] = 2 * (axis[j] * axis[k] + w * axis[i])
    runner_up = -math.inf
    for i in range(4):
        if i != best:
            runner_up = max(runner_up, n[i, i])
    return rotation, n[best, best], n[best, best] - runner_up


@kernel
def _diagonalise(n: Floats) -> Floats:
    """Jacobi sweeps, in place; returns the eigenvectors. LAPACK takes several times as long at this size."""
    vectors = np.zeros((4, 4))
    for i in range(4):
        vectors[i, i] = 1.0
    for _ in range(30):
        settled = True
        for p, q in ((0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)):
            if abs(n[p, q]) <= 1e-16 * (abs(n[p, p]) + abs(n[q, q])):
                continue
            settled = False
            half = (n[q, q] - n[p, p]) / 2
            tangent = n[p, q] / (half + math.copysign(math.sqrt(half * half + n[p, q] ** 2), half))
            c = 1 / math.sqrt(1 + tangent * tangent)
            s = tangent * c
            for k in range(4):
                n[k, p], n[k, q] = c * n[k, p] - s * n[k, q], s * n[k, p] + c * n[k, q]
                left, right = vectors[k, p], vectors[k, q]
                vectors[k, p], vectors[k, q] = c * left - s * right, s * left + c * right
            for k in range(4):
                n[p, k], n[q, k] = c * n[p, k] - s * n[q, k], s * n[p, k] + c * n[q, k]
            n[p, q] = n[q, p] = 0.0
        if settled:
            break
    return vectors
