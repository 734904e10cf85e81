"""The kernels of the lower bounds.

Every bound prices the gaps between points of one track and boxes that hold the other's. `forward`
adds up a stored track's points, and `reverse` the query's. `Terms` says how a measure prices a gap,
and how it turns those two totals into a value.
"""

import math
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, Ints, inlined, kernel
from trajviz_engine.compiled.lanes import LANES, Lanes, every, least, load, most, root, spread, store, where
from trajviz_engine.geometry.spaces import Space

GROUP = LANES * LANES
"""The tracks under one box of the index."""
ENDS = 2
"""A track's landmarks are its first and its last point, then the means of the runs between them."""
STAGES = 4
"""`sift` bounds by lengths, ends, PAA and boxes."""

DISTANCE, SQUARE, MISS = range(3)
SUM, ROOT, LARGEST, MEANS, COMMON, EDITS = range(6)

_SLACK = 1 - 1e-8  # a bound and its measure add up in different orders


class Terms(NamedTuple):
    price: int
    total: int
    circular: bool = False
    reach: float = 0.0
    """A squared gap above this is a `MISS`."""
    skips: bool = False
    """Whether a point may pay its distance to `gap` instead."""
    gap: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Level(NamedTuple):
    """Tracks, or groups of them, with the lanes as the last axis. An empty lane has a count of 0."""

    low: Floats
    high: Floats
    """(packs, landmarks, dims, lanes); for tracks it is `low`."""
    weights: Floats
    """(packs, landmarks, lanes): the points that each landmark stands for; of a group, the fewest."""
    boxes: Floats
    """(packs, low and high, dims, lanes)."""
    counts: Floats
    """(packs, lanes): the points of a track; of a group, the most."""
    usual: Floats
    """(packs, lanes): 1 where the count is the one that the query's envelope is made for."""


class Probe(NamedTuple):
    """A query. Boxes have a low and a high corner, and are widened against rounding."""

    points: Floats
    """(n, 2, dims)."""
    targets: Floats
    """(other and usual count, landmarks, 2, dims): where the query lies, as seen from each landmark."""
    envelope: Floats
    """(usual count + 1, 2, dims): the same for each point; the last serves for all other counts."""
    lengths: bool
    ends: bool
    first_mean: int
    stop_mean: int
    boxes: bool


@inlined
def _squared_gap(terms: Terms, low: Lanes, high: Lanes, other_low: Lanes, other_high: Lanes) -> Lanes:
    gap = most(other_low - high, low - other_high)
    if terms.circular:
        gap = least(gap, 2 * np.pi - most(high - other_low, other_high - low))
    gap = most(gap, 0.0)
    return gap * gap


@inlined
def _added(terms: Terms, total: Lanes, squared: Lanes, weight: Lanes) -> Lanes:
    if terms.total == LARGEST:
        return most(total, squared * least(weight, 1.0))
    if terms.price == MISS:
        return total + where(squared <= terms.reach, 0.0, weight)
    return total + weight * (root(squared) if terms.price == DISTANCE else squared)


@inlined
def _value(terms: Terms, forward: Lanes, reverse: Lanes, n: float, m: Lanes) -> Lanes:
    value = most(forward, reverse)
    if terms.total in (ROOT, LARGEST):
        value = root(value)
    elif terms.total == MEANS:
        value = (forward / m + reverse / n) * 0.5
    elif terms.price == MISS:
        value = 1.0 - least(m - forward, n - reverse) / (least(m, n) if terms.total == COMMON else most(m, n))
    return value * _SLACK


@inlined
def _with_landmarks(
    space: Space, terms: Terms, level: Level, probe: Probe, pack: int, first: int, stop: int, total: Lanes
) -> Lanes:
    other, targets = load(level.usual, pack * LANES) < 0.5, probe.targets
    for mark in range(first, stop):
        at, squared = pack * level.weights.shape[1] + mark, spread(0.0)
        for axis in range(space.dims()):
            lane = (at * space.dims() + axis) * LANES
            low = where(other, targets[0, mark, 0, axis], targets[1, mark, 0, axis])
            high = where(other, targets[0, mark, 1, axis], targets[1, mark, 1, axis])
            squared = squared + _squared_gap(terms, load(level.low, lane), load(level.high, lane), low, high)
        total = _added(terms, total, squared, load(level.weights, at * LANES))
    return total


@inlined
def _with_query(space: Space, terms: Terms, level: Level, probe: Probe, pack: int, total: Lanes) -> Lanes:
    points, inner = probe.points, 1 if probe.ends else 0
    for i in range(inner, len(points) - inner):
        squared, skip = spread(0.0), 0.0
        for axis in range(space.dims()):
            lane = (2 * pack * space.dims() + axis) * LANES
            low, high = load(level.boxes, lane), load(level.boxes, lane + space.dims() * LANES)
            squared = squared + _squared_gap(terms, low, high, points[i, 0, axis], points[i, 1, axis])
            if terms.skips:
                gap = terms.gap[axis]
                skip += _squared_gap(terms, gap, gap, points[i, 0, axis], points[i, 1, axis])
        total = _added(terms, total, least(squared, skip) if terms.skips else squared, 1.0)
    return total


@inlined
def _passes(work: Floats, stage: int, bound: Lanes, limit: float) -> bool:
    """Note the bound, and count the lanes that it lets through."""
    store(work, stage * LANES, bound)
    tally = (STAGES + 1 + stage) * LANES
    store(work, tally, load(work, tally) + where(bound <= limit, 1.0, 0.0))
    return not every(limit < bound)


@kernel
def sift(
    space: Space, terms: Terms, level: Level, probe: Probe, groups: Ints, cutoff: float
) -> tuple[Ints, Floats, Floats]:
    """Bound the members of some groups, each stage only while a lane of the pack is within `cutoff`.

    Gives the slots that stay, their best bound after each stage, and how many came in and passed each.
    """
    slots, bounds = np.empty(len(groups) * GROUP, np.int64), np.empty((len(groups) * GROUP, STAGES))
    work, kept = np.zeros(2 * (STAGES + 1) * LANES), 0
    n, limit, nothing = float(len(probe.points)), min(cutoff, 1e308), spread(0.0)
    for group in groups:
        for pack in range(group * LANES, (group + 1) * LANES):
            m = load(level.counts, pack * LANES)
            bound = where(m < 0.5, math.inf, 0.0)
            _passes(work, 0, bound, limit)
            if probe.lengths:
                bound = most(_value(terms, nothing, nothing, n, m), bound)
            if not _passes(work, 1, bound, limit):
                continue
            ends = _with_landmarks(space, terms, level, probe, pack, 0, ENDS if probe.ends else 0, nothing)
            if probe.ends:
                bound = most(_value(terms, ends, nothing, n, m), bound)
            if not _passes(work, 2, bound, limit):
                continue
            forward = _with_landmarks(
                space, terms, level, probe, pack, probe.first_mean, probe.stop_mean, ends
            )
            if probe.stop_mean:
                bound = most(_value(terms, forward, nothing, n, m), bound)
            if not _passes(work, 3, bound, limit):
                continue
            if probe.boxes:
                reverse = _with_query(space, terms, level, probe, pack, ends)
                bound = most(_value(terms, forward, reverse, n, m), bound)
            if not _passes(work, 4, bound, limit):
                continue
            for lane in range(LANES):
                slots[kept] = pack * LANES + lane
                for stage in range(STAGES):
                    bounds[kept, stage] = work[(stage + 1) * LANES + lane]
                kept += work[STAGES * LANES + lane] <= limit
    passed = np.zeros(STAGES + 1)
    for at in range(len(passed) * LANES):
        passed[at // LANES] += work[(STAGES + 1) * LANES + at]
    return slots[:kept], bounds[:kept], passed


@inlined
def _flat_envelope(probe: Probe) -> Floats:
    """The low and the high side in the order of a track's coordinates, then lanes that bound nothing."""
    usual, dims = len(probe.envelope) - 1, probe.envelope.shape[2]
    walls = np.empty((2, usual * dims + LANES))
    for side in range(2):
        for at in range(walls.shape[1]):
            j, axis = at // dims, at % dims
            if j >= usual:
                walls[side, at] = math.inf if side else -math.inf
            elif probe.ends and (j == 0 or j == usual - 1):
                walls[side, at] = probe.points[len(probe.points) - 1 if j else 0, side, axis]
            else:
                walls[side, at] = probe.envelope[j, side, axis]
    return walls


@kernel
def keogh(
    space: Space, terms: Terms, probe: Probe, chosen: tuple[Floats, Ints, Ints], cutoff: float
) -> Floats:
    """LB-Keogh: each point of some tracks against the query's envelope, until it is above `cutoff`."""
    (points, offsets, tracks), envelope, query = chosen, probe.envelope, probe.points
    bounds, usual = np.empty(len(tracks)), len(envelope) - 1
    # A plain sum of squares needs no sum for each point, so the coordinates go through the lanes as they lie.
    flat = terms.price == SQUARE and terms.total != LARGEST and not (terms.circular or terms.skips)
    size, sums, walls = usual * space.dims(), np.empty(LANES), _flat_envelope(probe)
    for k in range(len(tracks)):
        start, m, total = offsets[tracks[k]], offsets[tracks[k] + 1] - offsets[tracks[k]], 0.0
        in_lanes = flat and m == usual and start + m + LANES <= len(points)
        if in_lanes:
            squares = spread(0.0)
            for at in range(0, size, LANES):
                own = load(points, start * space.dims() + at)
                squares = squares + _squared_gap(
                    terms, own, own, load(walls, at), load(walls, walls.shape[1] + at)
                )
            store(sums, 0, squares)
            for lane in range(LANES):
                total += sums[lane]
        for j in range(0 if in_lanes else m):
            at, squared, skip = j if m == usual else usual, 0.0, 0.0
            for axis in range(space.dims()):
                x, low, high = points[start + j, axis], envelope[at, 0, axis], envelope[at, 1, axis]
                if probe.ends and (j == 0 or j == m - 1):
                    i = len(query) - 1 if j else 0
                    low, high = query[i, 0, axis], query[i, 1, axis]
                squared += _squared_gap(terms, x, x, low, high)
                if terms.skips:
                    skip += (x - terms.gap[axis]) ** 2
            total = _added(terms, total, min(squared, skip) if terms.skips else squared, 1.0)
            if j & 7 == 7 and _value(terms, total, 0.0, float(len(query)), float(m)) > cutoff:
                break
        bounds[k] = _value(terms, total, 0.0, float(len(query)), float(m))
    return bounds


@kernel
def landmarks(points: Floats, offsets: Ints, runs: int) -> tuple[Floats, Floats]:
    """Each track's (landmarks, dims) and their weights. No point counts twice, so a weight may be 0."""
    marks = np.zeros((len(offsets) - 1, ENDS + runs, points.shape[1]))
    weights = np.zeros((len(marks), ENDS + runs))
    for track in range(len(marks)):
        start, m = offsets[track], offsets[track + 1] - offsets[track]
        inner = max(m - 2, 0)
        for mark in range(ENDS + runs):
            first, size = mark * (m - 1), 1 if m > mark else 0
            if mark >= ENDS:
                first = 1 + (mark - ENDS) * inner // runs
                size = 1 + (mark - ENDS + 1) * inner // runs - first
            weights[track, mark] = size
            for axis in range(points.shape[1]):
                total = points[start + min(first, m - 1), axis]
                for j in range(first + 1, first + size):
                    total += points[start + j, axis]
                marks[track, mark, axis] = total / max(size, 1)
    return marks, weights
