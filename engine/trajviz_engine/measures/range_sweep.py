"""The one kernel behind every lower bound: banded DTW on ranges, against `LANES` candidates at once."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, kernel
from trajviz_engine.compiled.lanes import LANES, least, load, most, root, spread, store

EUCLIDEAN, SQUARED, CIRCULAR = range(3)


def interleaved(values: Floats) -> Floats:
    """(candidates, segments, dims) as the kernel reads it: a flat row for each `LANES` candidates."""
    rows = np.zeros((-(-len(values) // LANES) * LANES, values.shape[1] * values.shape[2]))
    rows[: len(values)] = values.reshape(len(values), rows.shape[1])
    return rows.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1).reshape(-1, LANES * rows.shape[1])


@kernel
def sweep_ranges(
    query: tuple[Floats, Floats],
    candidates: tuple[Floats, Floats],
    sizes: Floats,
    radius: int,
    cost: int,
    record: Floats,
) -> Floats:
    """The cheapest sum of size × gap along a path within `radius`. Each side is (lows, highs).

    Radius 0 gives the plain sum over the segments. Unless `record` is empty it is
    (segments, 2 radius + 1, 2), and takes the first candidate's cost and total in each cell of the band.
    """
    (query_low, query_high), (lows, highs) = query, candidates
    segments, dims = query_low.shape
    totals = np.empty(len(lows) * LANES)
    row = np.empty((segments + 1) * LANES)
    for group in range(len(lows)):
        own_lows, own_highs = lows[group], highs[group]
        store(row, 0, spread(0.0))
        for t in range(segments):
            store(row, (t + 1) * LANES, spread(math.inf))
        for s in range(segments):
            first = max(0, s - radius)
            diagonal, left = load(row, first * LANES), spread(math.inf)
            store(row, first * LANES, left)
            for t in range(first, min(segments, s + radius + 1)):
                gap, squares = spread(0.0), spread(0.0)
                for axis in range(dims):
                    at = (t * dims + axis) * LANES
                    below = query_low[s, axis] - load(own_highs, at)
                    above = load(own_lows, at) - query_high[s, axis]
                    gap = most(below, above)
                    if cost == CIRCULAR:
                        gap = least(gap, least(below, above) + 2 * math.pi)
                    gap = most(gap, 0.0)
                    squares = squares + gap * gap
                if cost == SQUARED:
                    gap = squares
                elif dims > 1:
                    gap = root(squares)
                price, up = gap * min(sizes[s], sizes[t]), load(row, (t + 1) * LANES)
                left = price + least(least(up, diagonal), left)
                diagonal = up
                if len(record) and group == 0:
                    store(totals, 0, price)
                    record[s, t - s + radius, 0] = totals[0]
                    store(totals, 0, left)
                    record[s, t - s + radius, 1] = totals[0]
                store(row, (t + 1) * LANES, left)
        last = load(row, segments * LANES)
        store(totals, group * LANES, root(last) if cost == SQUARED else last)
    return totals
