"""Piecewise aggregate approximation (PAA): each run of `factor` samples stands in for them all.

The last run may be shorter. Samples lie along `axis`, so a stack of sequences goes in one call.
"""

import numbers

import numpy as np
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.errors import InputError


def segment_starts(count: int, factor: int) -> Ints:
    """The first sample of each segment of `count` samples."""
    if not isinstance(factor, numbers.Integral) or factor < 1:
        raise InputError(f"The PAA factor must be a whole number of at least 1, not {factor!r:.60}.")
    return np.arange(0, count, factor)


def segment_sizes(count: int, factor: int) -> Ints:
    return np.diff(segment_starts(count, factor), append=count)


def paa(values: ArrayLike, factor: int, axis: int = 0) -> Floats:
    """The mean of each segment, coordinate by coordinate."""
    samples = np.asarray(values, np.float64)
    count = samples.shape[axis]
    shape = [1] * samples.ndim
    shape[axis] = -1
    sums = np.add.reduceat(samples, segment_starts(count, factor), axis)
    return sums / segment_sizes(count, factor).reshape(shape)


def box_ranges(values: ArrayLike, factor: int, axis: int = 0) -> tuple[Floats, Floats]:
    """The least and the greatest value of each segment."""
    samples = np.asarray(values, np.float64)
    starts = segment_starts(samples.shape[axis], factor)
    return np.minimum.reduceat(samples, starts, axis), np.maximum.reduceat(samples, starts, axis)


def paa_bound(first: Floats, second: Floats, sizes: Ints) -> Floats:
    """√Σ kₛ‖āₛ − b̄ₛ‖², which never exceeds the Euclidean distance of the samples.

    The means are (…, segments, dims), and the leading axes broadcast.
    """
    gaps = first - second
    squares: Floats = np.einsum("...sd,...sd,s->...", gaps, gaps, sizes.astype(np.float64))
    return np.sqrt(squares)
