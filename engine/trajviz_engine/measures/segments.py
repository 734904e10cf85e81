"""Distances from vertices to a polyline, for Hausdorff, SSPD and Fréchet."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, inlined, kernel
from trajviz_engine.compiled.lanes import LANES, Lanes, least, most, spread, store
from trajviz_engine.geometry.resampling import following_the_ground
from trajviz_engine.geometry.spaces import Point, Space, along, dot, minus, point_at
from trajviz_engine.measures.sweeps import load_points, scratch

# A 5 km chord runs at most half a metre below the ground.
LONGEST_CHORD = 5e3


def polylines(points: Floats, offsets: Ints, space: Space) -> tuple[Floats, Ints]:
    """The tracks as the lines to measure against; on the globe, long segments follow the ground."""
    if not space.curved:
        return points, offsets
    lines, line_offsets = following_the_ground(points, offsets, LONGEST_CHORD)
    return frozen(lines), frozen(line_offsets, np.int64)


def polyline(points: Floats, space: Space) -> Floats:
    return (
        polylines(points, frozen(np.array([0, len(points)]), np.int64), space)[0] if space.curved else points
    )


@kernel
def segments_of(space: Space, line: Floats) -> Floats:
    """A row a segment: its start, its step, and the step over its squared length. A point is one segment."""
    segments = np.empty((max(1, len(line) - 1), 9))
    for j in range(len(segments)):
        start = point_at(space, line, j)
        step = minus(point_at(space, line, min(j + 1, len(line) - 1)), start)
        squared = dot(space, step, step)
        inverse = 1 / squared if squared > 1e-300 else 0.0
        for axis in range(3):
            segments[j, axis], segments[j, 3 + axis] = start[axis], step[axis]
            segments[j, 6 + axis] = step[axis] * inverse
    return segments


@inlined
def column_triple(segments: Floats, j: int, first: int) -> Point:
    return segments[j, first], segments[j, first + 1], segments[j, first + 2]


@inlined
def to_segment(space: Space, p: Point, segments: Floats, j: int) -> tuple[Lanes, Lanes]:
    """The squared distance from p to segment j, and how far along the segment the nearest point is."""
    start, step = column_triple(segments, j, 0), column_triple(segments, j, 3)
    offset = minus(p, start)
    share = least(most(dot(space, offset, column_triple(segments, j, 6)), 0.0), 1.0)
    if space.dims() == 3 and space.curved:
        return space.squared(p, along(start, step, share)), share
    miss = offset[0] - step[0] * share, offset[1] - step[1] * share, offset[2] - step[2] * share
    return dot(space, miss, miss), share


@inlined
def vertex_stride(count: int) -> int:
    return (count + LANES) // 8 * 8


@kernel
def put_vertices(space: Space, channels: Floats, stride: int, at: int, points: Floats) -> None:
    """Write points into the x, y and z channels; the lanes after them repeat the last."""
    for i in range(len(points) + LANES - 1):
        p = point_at(space, points, min(i, len(points) - 1))
        channels[at + i], channels[at + i + stride], channels[at + i + 2 * stride] = p


@kernel
def nearest_squared(space: Space, channels: Floats, stride: int, count: int, line: Floats) -> Floats:
    """Fill the fourth channel with each vertex's squared distance to the line, and return it."""
    segments = segments_of(space, line)
    end = point_at(space, line, len(line) - 1)
    for i in range(0, count, LANES):
        p = load_points(channels, i, stride)
        # Rounding would leave the line's own last vertex a hair off it.
        best = spread(space.squared(p, end))
        for j in range(len(segments)):
            best = least(best, to_segment(space, p, segments, j)[0])
        store(channels, 3 * stride + i, best)
    return channels[3 * stride : 3 * stride + count]


@kernel
def squared_gaps(space: Space, vertices: Floats, line: Floats) -> Floats:
    """Each vertex's squared distance to the line."""
    stride = vertex_stride(len(vertices) + LANES)
    channels = scratch(4 * stride)
    put_vertices(space, channels, stride, 0, vertices)
    return nearest_squared(space, channels, stride, len(vertices), line)


@kernel
def nearest_positions(space: Space, vertices: Floats, line: Floats) -> Floats:
    """For each vertex, the fractional index of the nearest point on the line."""
    segments = segments_of(space, line)
    positions = np.zeros(len(vertices))
    for i in range(len(vertices)):
        best = math.inf
        for j in range(len(segments)):
            squared, share = to_segment(space, point_at(space, vertices, i), segments, j)
            if squared < best:
                best, positions[i] = squared, j + share
    return positions
