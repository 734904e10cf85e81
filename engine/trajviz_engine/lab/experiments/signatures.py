"""Curvature and torsion along a curve: the invariants that the RST paper sets itself against."""

import numpy as np

from trajviz_engine.compiled import Floats


def signatures(curves: Floats) -> Floats:
    """From (curves, n, dims) evenly spaced points: (curves, n − 2, 1) signed curvature in 2D, and
    (curves, n − 3, 2) curvature and torsion in 3D.

    Both are angles over arc length: between steps, and between osculating planes. Unlike quotients of
    derivatives they stay finite where the curve is straight.
    """
    steps = np.diff(curves, axis=1)
    spacing = np.linalg.norm(steps, axis=2).mean(axis=1)[:, None, None]
    before, after = steps[:, :-1], steps[:, 1:]
    along = (before * after).sum(axis=2)
    if curves.shape[2] == 2:
        across = before[..., 0] * after[..., 1] - before[..., 1] * after[..., 0]
        angles = np.arctan2(across, along)[..., None]
    else:
        normals = np.cross(before, after)
        bends = np.arctan2(np.linalg.norm(normals, axis=2), along)
        sines = np.linalg.norm(steps[:, 1:-1], axis=2) * (normals[:, :-1] * steps[:, 2:]).sum(axis=2)
        cosines = (normals[:, :-1] * normals[:, 1:]).sum(axis=2)
        # A normal flips at an inflection, while its plane does not turn.
        twists = np.arctan2(np.where(cosines < 0, -sines, sines), abs(cosines))
        angles = np.stack([(bends[:, :-1] + bends[:, 1:]) / 2, twists], axis=2)
    values: Floats = angles / np.where(spacing > 0, spacing, 1.0)
    return values
