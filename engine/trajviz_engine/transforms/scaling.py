"""Removing position and size from (n, dims) points."""

import numpy as np

from trajviz_engine.compiled import Floats, kernel


@kernel
def centred(points: Floats) -> Floats:
    """The points less their mean. A parked track becomes exactly zero."""
    result = np.empty(points.shape)
    for axis in range(points.shape[1]):
        total = 0.0
        for i in range(len(points)):
            total += points[i, axis] - points[0, axis]
        for i in range(len(points)):
            result[i, axis] = points[i, axis] - points[0, axis] - total / len(points)
    return result


@kernel
def mean_radius(points: Floats) -> float:
    """The mean distance to the origin."""
    total = 0.0
    for i in range(len(points)):
        squared = 0.0
        for axis in range(points.shape[1]):
            squared += points[i, axis] ** 2
        total += np.sqrt(squared)
    return total / len(points)


@kernel
def standardised(points: Floats) -> Floats:
    """Centred, and divided by the mean distance to the centre. A parked track stays at zero."""
    result = centred(points)
    radius = mean_radius(result)
    for i in range(len(result) if radius else 0):
        for axis in range(result.shape[1]):
            result[i, axis] /= radius
    return result
