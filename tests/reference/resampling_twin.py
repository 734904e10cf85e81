"""Resampling and PAA, the slow and obvious way."""

import numpy as np


def resample(points, keys, count=None, step=None):
    """`keys` must rise."""
    if step is None:
        wanted = np.linspace(keys[0], keys[-1], count)
    else:
        wanted = [keys[0]]
        while keys[0] + len(wanted) * step <= keys[-1]:
            wanted.append(keys[0] + len(wanted) * step)
    return np.column_stack([np.interp(wanted, keys, axis) for axis in points.T])


def segments(values, factor):
    return [values[start : start + factor] for start in range(0, len(values), factor)]


def paa_bound(a, b, factor):
    pairs = zip(segments(a, factor), segments(b, factor))
    return sum(len(p) * np.sum((p.mean(axis=0) - q.mean(axis=0)) ** 2) for p, q in pairs) ** 0.5
