"""The compiled passes of the preparation steps. Each marks points in an array that covers the whole dataset."""

import math

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints, inlined, kernel
from trajviz_engine.geometry.spaces import Point, Space, along, dot, minus, point_at

LOOK_BACK = 256
_LONG_SPAN = 4096


@kernel
def mark_stops(
    space: Space, points: Floats, offsets: Ints, times: Floats, radius: float, seconds: float, marks: Ints
) -> None:
    """At a stop's first point, `marks` takes the index after its last, and that of its most central."""
    reach = radius * radius
    for track in range(len(offsets) - 1):
        late, end, free = offsets[track], offsets[track + 1], 0
        for first in range(offsets[track], end):
            while late < end and not times[late] - times[first] >= seconds:
                late += 1
            if first >= free and late < end and _stays(space, points, first, late, reach):
                count, central = _extent(space, points[first:end], late - first, reach)
                free = first + count
                marks[first, 0], marks[first, 1] = free, first + central


@inlined
def _stays(space: Space, points: Floats, first: int, last: int, reach: float) -> bool:
    for i in range(last, first, -1):  # from the far end, where a track that moves fails at once
        if space.squared(point_at(space, points, first), point_at(space, points, i)) > reach:
            return False
    return True


@kernel
def _extent(space: Space, points: Floats, sure: int, reach: float) -> tuple[int, int]:
    """How many points a stop has that lasts until point `sure` at least, and which is nearest their mean."""
    centre, count = point_at(space, points, 0), 1
    for i in range(1, len(points)):
        p = point_at(space, points, i)
        if i > sure and space.squared(centre, p) > reach:
            break
        count += 1
        centre = along(centre, minus(p, centre), 1 / count)
    nearest, central = math.inf, 0
    for i in range(count):
        squared = space.squared(centre, point_at(space, points, i))
        if squared < nearest:
            nearest, central = squared, i
    return count, central


@kernel
def mark_reachable(
    space: Space, points: Floats, offsets: Ints, times: Floats, speed: float, kept: Flags
) -> None:
    """Mark the most points of each track that can follow each other at `speed`; of equal sets, the shortest."""
    base, size = offsets[0], offsets[-1] - offsets[0]
    before, best = np.empty(size, np.int64), np.empty(size, np.int64)
    counts, lengths = np.empty(size, np.int64), np.empty(size)
    for track in range(len(offsets) - 1):
        start, end = offsets[track] - base, offsets[track + 1] - base
        for i in range(start, end):
            before[i], counts[i], lengths[i] = -1, 1, 0.0
            for back in range(1, min(i - start, LOOK_BACK) + 1):
                if counts[best[i - back]] + 1 < counts[i]:
                    break
                j = i - back if back < LOOK_BACK else best[i - back]
                step = space.distance(point_at(space, points, base + j), point_at(space, points, base + i))
                too_fast = step > speed * (times[base + i] - times[base + j])  # never without times
                if not too_fast and _better(counts[j] + 1, lengths[j] + step, counts[i], lengths[i]):
                    before[i], counts[i], lengths[i] = j, counts[j] + 1, lengths[j] + step
            rival = best[i - 1] if i > start else i
            best[i] = i if _better(counts[i], lengths[i], counts[rival], lengths[rival]) else rival
        last = best[end - 1]
        while last >= 0:
            kept[base + last] = True
            last = before[last]


@inlined
def _better(count: int, length: float, other_count: int, other_length: float) -> bool:
    return count > other_count or (count == other_count and length < other_length)


@kernel
def mark_needed(
    space: Space, points: Floats, offsets: Ints, times: Floats, tolerance: float, level: bool, kept: Flags
) -> None:
    """Douglas and Peucker's method. Unless `times` is empty, a point is compared with the line at its time.

    `level` says that the points all lie on the globe's surface.
    """
    for track in range(len(offsets) - 1):
        first, last = offsets[track], offsets[track + 1] - 1
        kept[first] = kept[last] = True
        ends = [last]
        while first < last:
            end = ends[-1]
            start = point_at(space, points, first)
            step = minus(point_at(space, points, end), start)
            span = dot(space, step, step)
            timed = len(times) > 0 and times[end] > times[first]
            worst, farthest = tolerance * tolerance, first
            for i in range(first + 1, end):
                offset = minus(point_at(space, points, i), start)
                if timed:
                    share = (times[i] - times[first]) / (times[end] - times[first])
                else:
                    share = min(max(dot(space, offset, step) / span, 0.0), 1.0) if span else 0.0
                miss = along(offset, step, -share)
                squared = dot(space, miss, miss)
                if level and not timed and 0 < share < 1 and squared < span / 16:
                    squared = _off_the_arc(space, start, step, offset)
                if squared > worst:
                    worst, farthest = squared, i
            if farthest == first:
                first = ends.pop()
                continue
            # Peeling a few points at a time off a long zigzag would take quadratic time.
            if end - first > _LONG_SPAN and 64 * min(farthest - first, end - farthest) < end - first:
                farthest = (first + end) // 2
            kept[farthest] = True
            ends.append(farthest)


@inlined
def _off_the_arc(space: Space, start: Point, step: Point, offset: Point) -> float:
    """The squared distance from the plane through a chord and the Earth's centre: the sag is no error."""
    normal = (
        start[1] * step[2] - start[2] * step[1],
        start[2] * step[0] - start[0] * step[2],
        start[0] * step[1] - start[1] * step[0],
    )
    return float(dot(space, offset, normal) ** 2 / dot(space, normal, normal))
