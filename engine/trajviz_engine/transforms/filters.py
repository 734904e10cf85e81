"""Noise filters on (n, dims) points. Each keeps the number of points."""

from typing import Literal, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, frozen, kernel

FilterName: TypeAlias = Literal["none", "kalman", "median", "wavelet"]


def filtered(points: Floats, name: FilterName, strength: int = 2) -> Floats:
    """Smooth over about `strength` samples to each side.

    The Kalman and wavelet filters turn with the shape; the median works axis by axis and does not.
    """
    if name == "none" or len(points) < 3:
        return points
    if name == "kalman":
        return _kalman(frozen(points), 1.0 / strength**4)
    if name == "median":
        return _median(points, strength)
    # From the first point, or rounding would give a parked track a shape.
    return np.asarray(points[0] + _wavelet(points - points[0], strength))


@kernel
def _kalman(points: Floats, acceleration_variance: float) -> Floats:
    """A constant-velocity filter with unit sensor noise, then the Rauch–Tung–Striebel smoother."""
    count, dims = points.shape
    position, velocity = points.copy(), np.zeros((count, dims))
    q = acceleration_variance
    gains = np.zeros((count, 4))
    pp, pv, vv = 1.0, 0.0, 1e6
    for i in range(1, count):
        ahead_pp, ahead_pv, ahead_vv = pp + 2 * pv + vv + q / 3, pv + vv + q / 2, vv + q
        determinant = ahead_pp * ahead_vv - ahead_pv**2
        gains[i - 1, 0] = ((pp + pv) * ahead_vv - pv * ahead_pv) / determinant
        gains[i - 1, 1] = (pv * ahead_pp - (pp + pv) * ahead_pv) / determinant
        gains[i - 1, 2] = ((pv + vv) * ahead_vv - vv * ahead_pv) / determinant
        gains[i - 1, 3] = (vv * ahead_pp - (pv + vv) * ahead_pv) / determinant
        pp, pv = ahead_pp / (ahead_pp + 1), ahead_pv / (ahead_pp + 1)
        vv = ahead_vv - pv * ahead_pv
        for axis in range(dims):
            expected = position[i - 1, axis] + velocity[i - 1, axis]
            surprise = points[i, axis] - expected
            position[i, axis] = expected + pp * surprise
            velocity[i, axis] = velocity[i - 1, axis] + pv * surprise
    for i in range(count - 2, -1, -1):
        for axis in range(dims):
            moved = position[i + 1, axis] - position[i, axis] - velocity[i, axis]
            sped = velocity[i + 1, axis] - velocity[i, axis]
            position[i, axis] += gains[i, 0] * moved + gains[i, 1] * sped
            velocity[i, axis] += gains[i, 2] * moved + gains[i, 3] * sped
    return position


def _median(points: Floats, reach: int) -> Floats:
    padded = np.pad(points, ((reach, reach), (0, 0)), mode="edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0), axis=-1)


def _wavelet(points: Floats, reach: int) -> Floats:
    """Shrink the detail vectors of the finest levels by the universal threshold."""
    import pywt

    levels = min(reach.bit_length(), pywt.dwt_max_level(len(points), "sym4"))
    if not levels:
        return points
    coarse, *details = pywt.wavedec(np.array(points), "sym4", "antireflect", levels, axis=0)
    sizes = [np.linalg.norm(detail, axis=1, keepdims=True) for detail in details]
    threshold = np.median(sizes[-1]) * np.sqrt(2 * np.log(len(points)))
    kept = [d * np.maximum(size - threshold, 0) / np.maximum(size, 1e-300) for d, size in zip(details, sizes)]
    return np.ascontiguousarray(pywt.waverec([coarse, *kept], "sym4", "antireflect", axis=0)[: len(points)])
