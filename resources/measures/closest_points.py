"""An example of a measure file, with all that one can have. Only `distance` is needed."""

import numpy as np

SYMMETRIC = True  # a matrix then computes each pair once


def distance(a, b, power=1.0):
    """The mean distance from each point to the closest point of the other track, both ways.

    power: Above 1, far points count for more.
    """
    gaps = _gaps(a, b)
    return _mean(gaps.min(axis=1), gaps.min(axis=0), power)


def lower_bound(a, b, power=1.0):
    """No point is closer to the other track than to the box round it."""
    return _mean(_to_box(a, b), _to_box(b, a), power)


def explain(a, b):
    gaps = _gaps(a, b)
    return {
        "title": "Closest points",
        "text": "Each point of A is linked to its closest point of B. The same is done from B to A.",
        "links": list(enumerate(gaps.argmin(axis=1))),
        "gap": gaps,
        "Largest gap from A": gaps.min(axis=1).max(),
    }


def _gaps(a, b):
    return np.linalg.norm(a[:, None] - b[None], axis=2)


def _to_box(points, other):
    return np.linalg.norm(points - points.clip(other.min(axis=0), other.max(axis=0)), axis=1)


def _mean(there, back, power):
    return ((np.mean(there**power) + np.mean(back**power)) / 2) ** (1 / power)
