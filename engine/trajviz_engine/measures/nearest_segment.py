"""Hausdorff and SSPD: how far each track's vertices lie from the other's line."""

import math
from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, inlined, kernel
from trajviz_engine.compiled.lanes import LANES, Lanes, every, spread, store
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.geometry.spaces import Point, Space, point_at
from trajviz_engine.measures.base import Measure, Prepared, space_of
from trajviz_engine.measures.segments import (
    balls_of,
    from_end,
    nearer,
    nearest_on,
    nearest_squared,
    polylines,
    put_vertices,
    segments_of,
    squared_gap,
    vertex_stride,
)
from trajviz_engine.measures.sweeps import Chosen, load_points, scratch, track_of

_FIRST = frozen(np.zeros(1), np.int64)
_SCOUTING = 5  # one group of vertices in so many goes first, to find a large gap early
_TRIED_NEARBY = 16  # segments


@dataclass(frozen=True, eq=False)
class WithLines(Prepared):
    lines: Prepared


@kernel
def _in_channels(space: Space, chosen: Chosen, padding: int) -> tuple[Floats, int, Ints]:
    """The vertices as one stream, its stride, and where each track starts. `padding` repeats last vertices."""
    starts = np.zeros(len(chosen[2]) + 1, np.int64)
    for k in range(len(starts) - 1):
        starts[k + 1] = starts[k] + len(track_of(chosen, k)) + padding
    stride = vertex_stride(starts[-1] + LANES)
    channels = scratch(4 * stride)
    for k in range(len(starts) - 1):
        put_vertices(space, channels, stride, starts[k], track_of(chosen, k))
    return channels, stride, starts


@kernel
def _mean_gaps(space: Space, vertices: Chosen, lines: Chosen) -> Floats:
    """From each track's vertices to each line. They go through the lanes as one stream, so none is padded."""
    channels, stride, starts = _in_channels(space, vertices, 0)
    values = np.empty((len(vertices[2]), len(lines[2])))
    for column in range(len(lines[2])):
        squared = nearest_squared(space, channels, stride, starts[-1], track_of(lines, column))
        for k in range(len(values)):
            total = 0.0
            for i in range(starts[k], starts[k + 1]):
                total += math.sqrt(squared[i])
            values[k, column] = total / (starts[k + 1] - starts[k])
    return values


@inlined
def _search(
    space: Space, p: Point, end: Point, segments: Floats, balls: Floats, near: int, enough: float
) -> tuple[Lanes, int]:
    """Squared gaps to the line, and a segment to search from next.

    The search goes outwards from segment `near`, and stops short if all lanes come within `enough`.
    """
    nearest, count = from_end(space, p, end), len(segments)
    for step in range(min(count, _TRIED_NEARBY)):
        j = near + (step + 1 >> 1 if step & 1 else -(step >> 1))
        j += count if j < 0 else -count if j >= count else 0
        nearest = nearer(space, p, segments, j, nearest)
        if every(nearest[0] <= enough) and every(squared_gap(space, p, nearest) <= enough):
            return spread(enough), j
    if count > _TRIED_NEARBY:
        nearest, near = nearest_on(space, p, segments, balls, nearest)
    return squared_gap(space, p, nearest), near


@kernel
def _raise_to_largest_gaps(space: Space, vertices: Chosen, lines: Chosen, squared: Floats) -> None:
    """A vertex is left as soon as it lies within the largest squared gap so far, which it then cannot raise."""
    channels, stride, starts = _in_channels(space, vertices, LANES - 1)
    for column in range(len(lines[2])):
        line = track_of(lines, column)
        segments, balls = segments_of(space, line), balls_of(space, line)
        end = point_at(space, line, len(line) - 1)
        for k in range(len(squared)):
            groups, largest = (starts[k + 1] - starts[k]) // LANES, squared[k, column]
            for scouting in True, False:
                near = 0
                for group in range(groups):
                    if (group % _SCOUTING == 0) != scouting:
                        continue
                    p = load_points(channels, starts[k] + group * LANES, stride)
                    best, near = _search(space, p, end, segments, balls, near, largest)
                    if every(best <= largest):
                        continue
                    store(channels, 3 * stride, best)
                    for lane in range(LANES):
                        largest = max(largest, channels[3 * stride + lane])
            squared[k, column] = largest


@kernel
def _largest_gaps(space: Space, a: tuple[Chosen, Chosen], b: tuple[Chosen, Chosen]) -> Floats:
    """The second way starts from the gaps of the first."""
    back = np.zeros((len(b[0][2]), len(a[0][2])))
    _raise_to_largest_gaps(space, b[0], a[1], back)
    squared = back.T.copy()
    _raise_to_largest_gaps(space, a[0], b[1], squared)
    return squared


def _alone(points: Floats, space: Space) -> tuple[Chosen, Chosen]:
    """One track's vertices and line."""
    offsets = frozen(np.array([0, len(points)]), np.int64)
    return (points, offsets, _FIRST), (*polylines(points, offsets, space), _FIRST)


class NearestSegment(Measure):
    def both_ways(self, space: Space, a: tuple[Chosen, Chosen], b: tuple[Chosen, Chosen]) -> Floats:
        """The values, from each side's vertices and lines."""
        raise NotImplementedError

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        return float(self.both_ways(space, _alone(a, space), _alone(b, space))[0, 0])

    def prepare(self, data: Dataset) -> Prepared:
        space = space_of(data)
        lines = Prepared(*polylines(data.embedded, data.offsets, space), space)
        return WithLines(data.embedded, data.offsets, space, lines)

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        assert isinstance(left, WithLines) and isinstance(right, WithLines)
        a, b = (
            (left.chosen(rows), left.lines.chosen(rows)),
            (right.chosen(columns), right.lines.chosen(columns)),
        )
        return self.both_ways(left.space, a, b)


class Hausdorff(NearestSegment):
    """The largest distance from a vertex of either track to the other's line."""

    key = "hausdorff"
    title = "Hausdorff"

    def both_ways(self, space: Space, a: tuple[Chosen, Chosen], b: tuple[Chosen, Chosen]) -> Floats:
        return np.sqrt(_largest_gaps(space, a, b))

    def effort(self, n: float, m: float) -> float:
        return 8 * (n + m) + 0.12 * n * m


class SSPD(NearestSegment):
    """The mean distance from a track's vertices to the other's line, averaged over both ways."""

    key = "sspd"
    title = "SSPD"

    def both_ways(self, space: Space, a: tuple[Chosen, Chosen], b: tuple[Chosen, Chosen]) -> Floats:
        return (_mean_gaps(space, a[0], b[1]) + _mean_gaps(space, b[0], a[1]).T) / 2

    def effort(self, n: float, m: float) -> float:
        return 7 * (n + m) + 0.6 * n * m
