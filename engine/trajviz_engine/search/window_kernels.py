"""The kernels of the range query. A window is named by the row of its first point."""

import math
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, Ints, inlined, kernel
from trajviz_engine.compiled.lanes import LANES, every, load, spread, store
from trajviz_engine.geometry.spaces import Space, along, dot, minus, point_at
from trajviz_engine.measures.euclidean import lock_step
from trajviz_engine.measures.sweeps import load_points


class Entries(NamedTuple):
    """The whole PAA segments of all tracks, in order."""

    means: Floats
    rows: Ints
    """(entries, 3): the segment's first row, its track's first row, and the row after that track."""


class Phases(NamedTuple):
    """The query's PAA at each phase: phase p leaves out the p points before the first whole segment."""

    means: Floats
    """(segments, 3, phases), the phases filled up to whole lanes."""
    whole: Floats
    """(segments, phases): 1 where the query holds all of the segment."""
    factor: int
    points: int


@inlined
def _distance(space: Space, window: Floats, query: Floats, shift: bool) -> float:
    if not shift:
        return lock_step(space, window, query)
    mean = (0.0, 0.0, 0.0)
    for i in range(len(query)):
        mean = along(mean, minus(point_at(space, window, i), point_at(space, query, i)), 1.0)
    mean = along((0.0, 0.0, 0.0), mean, 1 / len(query))
    total = 0.0
    for i in range(len(query)):
        total += space.squared(minus(point_at(space, window, i), point_at(space, query, i)), mean)
    return math.sqrt(total)


@kernel
def measured(space: Space, points: Floats, starts: Ints, query: Floats, shift: bool) -> Floats:
    """The Euclidean distance of each window from the query; if `shift`, with their centres made to meet."""
    distances = np.empty(len(starts))
    for k in range(len(starts)):
        distances[k] = _distance(space, points[starts[k] : starts[k] + len(query)], query, shift)
    return distances


@kernel
def paa_filter(
    space: Space, entries: Entries, chosen: Ints, phases: Phases, shift: bool, limit: float
) -> tuple[Ints, int]:
    """Of the windows whose first whole segment is a chosen entry, those with Σ‖ā − b̄‖² within `limit`.

    Also gives how many there were. The lanes hold the phases, which share the stored means.
    """
    starts, sums = np.empty(len(chosen) * phases.factor, np.int64), np.empty(LANES)
    kept = seen = 0
    width, last, zero = phases.whole.shape[1], len(entries.means) - 1, spread(0.0)
    for entry in chosen:
        row = entries.rows[entry, 0]
        least_phase = max(0, row + phases.points - entries.rows[entry, 2])
        most_phase = min(phases.factor - 1, row - entries.rows[entry, 1])
        seen += max(0, most_phase - least_phase + 1)
        for first in range(most_phase // LANES * LANES, least_phase - LANES, -LANES):
            origin = total = (zero, zero, zero)
            if shift:  # measuring from the first segment keeps the sums small
                origin = minus(point_at(space, entries.means, entry), load_points(phases.means, first, width))
            squares = count = bound = zero
            for segment in range(len(phases.whole)):
                stored = point_at(space, entries.means, min(entry + segment, last))
                gap = minus(
                    minus(stored, load_points(phases.means, 3 * segment * width + first, width)), origin
                )
                whole = load(phases.whole, segment * width + first)
                bound = squares = squares + whole * dot(space, gap, gap)
                if shift:
                    total, count = along(total, gap, whole), count + whole
                    bound = squares - dot(space, total, total) / count
                if every(limit < bound):
                    break
            if every(limit < bound):
                continue
            store(sums, 0, bound)
            for phase in range(min(most_phase, first + LANES - 1), max(least_phase, first) - 1, -1):
                if sums[phase - first] <= limit:
                    starts[kept] = row - phase
                    kept += 1
    return starts[:kept], seen
