"""Three orders in which to fill a recurrence's table, with identical results.

`table` keeps every cell, for explanations. `sweep_pair` runs along anti-diagonals, whose cells are
independent. `sweep_lanes` runs one track against `LANES` others at once. The last two need memory
linear in the lengths.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints, inlined, kernel
from trajviz_engine.compiled.lanes import LANES, Lanes, every, least, load, spread, store, where
from trajviz_engine.geometry.spaces import Point, Space, point_at
from trajviz_engine.measures.recurrences import Recurrence

Chosen: TypeAlias = tuple[Floats, Ints, Ints]
"""Points, offsets, and the positions of some of those tracks."""

INF = math.inf
NO_RADIUS = 2**60
# Abandoning compares a partial sum with a bound that was rounded on its way here.
_SLACK = 1 + 1e-12
# Past this many points, lanes of whole tracks no longer fit the processor's cache.
_LONGEST_IN_LANES = 3000


class Corridor(NamedTuple):
    """The Sakoe–Chiba band: the smaller of a radius in samples and a share of the longer length."""

    radius: int = NO_RADIUS
    window: float = 1.0


@kernel
def corridor_limits(corridor: Corridor, n: int, m: int) -> tuple[int, int]:
    """The least and greatest j − i in the band. It always holds a path."""
    # 0.07 × 100 is a hair above 7 in floats.
    radius = min(corridor.radius, math.ceil(corridor.window * max(n, m) - 1e-9))
    return -radius - max(0, n - m), radius + max(0, m - n)


@kernel
def table(rule: Recurrence, space: Space, corridor: Corridor, a: Floats, b: Floats) -> Floats:
    """The (n + 1, m + 1) table with its borders in row and column 0; infinite outside the band."""
    n, m = len(a), len(b)
    low, high = corridor_limits(corridor, n, m)
    cells = np.full((n + 1, m + 1), INF)
    cells[0, 0] = 0.0
    for j in range(m):
        cells[0, j + 1] = cells[0, j] + rule.skip(space, point_at(space, b, j))
    for i in range(n):
        cells[i + 1, 0] = cells[i, 0] + rule.skip(space, point_at(space, a, i))
    cells[0, 0] = rule.corner(space, point_at(space, a, 0), point_at(space, b, 0))
    for i in range(n):
        p = point_at(space, a, i)
        for j in range(max(0, i + low), min(m, i + high + 1)):
            q = point_at(space, b, j)
            near = cells[i, j + 1], cells[i + 1, j], cells[i, j]
            skips = rule.skip(space, p), rule.skip(space, q)
            cells[i + 1, j + 1] = rule.cell(rule.cost(space, p, q), near, skips)
    return cells


@inlined
def track_of(chosen: Chosen, k: int) -> Floats:
    points, offsets, tracks = chosen
    return points[offsets[tracks[k]] : offsets[tracks[k] + 1]]


@inlined
def scratch(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    block = np.zeros(size + 8)
    return block[(-(block.ctypes.data // 8)) & 7 :]


@inlined
def put_point(channels: Floats, at: int, stride: int, p: Point, skip: float) -> None:
    """Write a point and its skip price into four channels that lie `stride` apart."""
    channels[at], channels[at + stride], channels[at + 2 * stride] = p
    channels[at + 3 * stride] = skip


@inlined
def load_points(channels: Floats, at: int, stride: int) -> Point:
    return load(channels, at), load(channels, at + stride), load(channels, at + 2 * stride)


@kernel
def sweep_pair(rule: Recurrence, space: Space, corridor: Corridor, a: Floats, b: Floats) -> float:
    """The value for one pair."""
    n, m = len(a), len(b)
    low, high = corridor_limits(corridor, n, m)
    # A's point i lies at i, and B's point j at m − j, so that both run forwards along a diagonal.
    stride = (max(n, m) + 2 * LANES) // 8 * 8
    work = scratch(11 * stride)
    b_at = 4 * stride + m
    for i in range(n):
        p = point_at(space, a, i)
        put_point(work, i + 1, stride, p, rule.skip(space, p))
    for j in range(m):
        q = point_at(space, b, j)
        put_point(work, b_at - j - 1, stride, q, rule.skip(space, q))
    older, old, new = 8 * stride, 9 * stride, 10 * stride
    top, side = work[3 * stride + b_at - 1], work[3 * stride + 1]
    work[older] = rule.corner(space, point_at(space, a, 0), point_at(space, b, 0))
    work[old], work[old + 1] = top, side
    for diagonal in range(2, n + m + 1):
        first = max(1, diagonal - m, (diagonal - high + 1) >> 1)
        last = min(n, diagonal - 1, (diagonal - low) >> 1)
        for i in range(first, last + 1, LANES):
            at = b_at - diagonal + i
            cost = rule.cost(space, load_points(work, i, stride), load_points(work, at, stride))
            near = load(work, old + i - 1), load(work, old + i), load(work, older + i - 1)
            skips = load(work, i + 3 * stride), load(work, at + 3 * stride)
            store(work, new + i, rule.cell(cost, near, skips))
        top += work[3 * stride + b_at - min(diagonal, m)]
        side += work[3 * stride + min(diagonal, n)]
        work[new + first - 1] = top if first == 1 else INF
        work[new + last + 1] = side if last == diagonal - 1 else INF
        older, old, new = old, new, older
    return rule.finish(work[old + n], n, m)


# `sweep_lanes` works in one array: a header of lane vectors, then for each column of the table the
# candidates' x, y, z and skip price, and the current row.
_LENGTHS, _LOWS, _HIGHS, _BOUNDS, _VALUES = (slot * LANES for slot in range(5))
_COLUMN = 5 * LANES
_SKIP, _ROW = 3 * LANES, 4 * LANES


@inlined
def lanes_for(longest: int) -> Floats:
    return scratch((longest + 2) * _COLUMN)


@kernel
def put_lane(rule: Recurrence, space: Space, work: Floats, lane: int, b: Floats) -> None:
    work[_LENGTHS + lane] = len(b)
    for j in range(len(b)):
        q = point_at(space, b, j)
        put_point(work, (j + 2) * _COLUMN + lane, LANES, q, rule.skip(space, q))


@inlined
def lane_value(work: Floats, lane: int) -> float:
    return float(work[_VALUES + lane])


@kernel
def sweep_lanes(
    rule: Recurrence, space: Space, corridor: Corridor, a: Floats, work: Floats, used: int, cutoff: float
) -> None:
    """`a` against the first `used` lanes. If all of them are above `cutoff`, they may come out infinite."""
    n, m = len(a), 0
    for lane in range(used):
        m = max(m, int(work[_LENGTHS + lane]))
    low, high, inner_low, inner_high = -n, m, -NO_RADIUS, NO_RADIUS
    if corridor.radius < NO_RADIUS or corridor.window < 1:
        low = high = 0
        for lane in range(used):
            own_low, own_high = corridor_limits(corridor, n, int(work[_LENGTHS + lane]))
            work[_LOWS + lane], work[_HIGHS + lane] = own_low, own_high
            low, high = min(low, own_low), max(high, own_high)
            inner_low, inner_high = max(inner_low, own_low), min(inner_high, own_high)
    for lane in range(LANES if cutoff < INF else 0):
        bound = rule.bound(cutoff, n, int(work[_LENGTHS + lane])) * _SLACK
        work[_BOUNDS + lane] = bound if lane < used else -INF
    border = spread(0.0)
    for j in range(m):
        border = border + load(work, (j + 2) * _COLUMN + _SKIP)
        store(work, (j + 2) * _COLUMN + _ROW, border if j <= high else spread(INF))
    corner = spread(rule.corner(space, point_at(space, a, 0), load_points(work, 2 * _COLUMN, LANES)))
    store(work, _COLUMN + _ROW, corner)
    side = 0.0
    # Two rows a pass halve the traffic to memory, and give the processor two chains to work on.
    for i in range(0, n, 2):
        both = i + 1 < n
        p, next_p = point_at(space, a, i), point_at(space, a, i + both)
        skip, next_skip = rule.skip(space, p), rule.skip(space, next_p)
        first, stop = max(0, i + low), min(m, i + both + high + 1)
        diagonal = load(work, (first + 1) * _COLUMN + _ROW)
        upper = spread(side + skip if first == 0 else INF)
        side = side + skip + next_skip
        lower = spread(side if first == 0 else INF) if both else upper
        store(work, (first + 1) * _COLUMN + _ROW, lower)
        for j in range(first, stop):
            at = (j + 2) * _COLUMN
            up, q, q_skip = load(work, at + _ROW), load_points(work, at, LANES), load(work, at + _SKIP)
            cell = rule.cell(rule.cost(space, p, q), (up, upper, diagonal), (skip, q_skip))
            at_edge = not inner_low < j - i <= inner_high
            if at_edge:
                cell = _within_own_band(work, j - i, cell)
            if both:
                lower = rule.cell(rule.cost(space, next_p, q), (cell, lower, upper), (next_skip, q_skip))
                if at_edge:
                    lower = _within_own_band(work, j - i - 1, lower)
            else:
                lower = cell
            store(work, at + _ROW, lower)
            upper, diagonal = cell, up
        if cutoff < INF and i & 2 and _hopeless(work, first, stop):
            store(work, _VALUES, spread(INF))
            return
    for lane in range(used):
        length = int(work[_LENGTHS + lane])
        work[_VALUES + lane] = rule.finish(work[(length + 1) * _COLUMN + _ROW + lane], n, length)


@inlined
def _within_own_band(work: Floats, offset: int, cell: Lanes) -> Lanes:
    return where(load(work, _LOWS) <= offset, where(offset <= load(work, _HIGHS), cell, INF), INF)


@inlined
def _hopeless(work: Floats, first: int, stop: int) -> bool:
    best = spread(INF)
    for j in range(first - 1, stop):
        best = least(best, load(work, (j + 2) * _COLUMN + _ROW))
    return bool(every(load(work, _BOUNDS) < best))


@kernel
def sweep_block(
    rule: Recurrence, space: Space, corridor: Corridor, left: Chosen, right: Chosen, cutoff: float
) -> Floats:
    """Some tracks against some others."""
    rows, columns = left[2], right[2]
    values = np.empty((len(rows), len(columns)))
    start = 0
    while start < len(columns):
        used, longest, total = _like_lengths(right[1], columns[start : start + LANES])
        in_lanes = longest <= _LONGEST_IN_LANES and 2 * total >= LANES * longest
        work = lanes_for(longest if in_lanes else 0)
        for lane in range(used):
            b = track_of(right, start + lane)
            if in_lanes:
                put_lane(rule, space, work, lane, b)
            for row in range(0 if in_lanes else len(rows)):
                a = track_of(left, row)
                values[row, start + lane] = sweep_pair(rule, space, corridor, a, b)
        for row in range(len(rows) if in_lanes else 0):
            a = track_of(left, row)
            sweep_lanes(rule, space, corridor, a, work, used, cutoff)
            for lane in range(used):
                values[row, start + lane] = lane_value(work, lane)
        start += used
    return values


@kernel
def _like_lengths(offsets: Ints, tracks: Ints) -> tuple[int, int, int]:
    """How many of the tracks to take together, their longest and their total length.

    A much longer one is left for the next round, as every lane would be padded to its length.
    """
    longest = total = 0
    for used in range(len(tracks)):
        length = offsets[tracks[used] + 1] - offsets[tracks[used]]
        if used and LANES * (length - longest) > 2 * length + 16 * LANES:
            return used, longest, total
        longest, total = max(longest, length), total + length
    return len(tracks), longest, total
