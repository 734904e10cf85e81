"""Distances from vertices to a polyline, for Hausdorff, SSPD and Fréchet."""

import math
from typing import TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, inlined, kernel
from trajviz_engine.compiled.lanes import LANES, Lanes, every, least, most, root, store, where
from trajviz_engine.geometry.resampling import following_the_ground
from trajviz_engine.geometry.spaces import Point, Space, dot, minus, point_at
from trajviz_engine.measures.sweeps import load_points, scratch

# A 5 km chord runs at most half a metre below the ground.
LONGEST_CHORD = 5e3
_SEGMENTS_A_BALL = 12

Nearest: TypeAlias = tuple[Lanes, Point]
"""The squared length of the straight step from the nearest point so far, and that step."""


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
def to_segment(space: Space, p: Point, segments: Floats, j: int) -> tuple[Point, Lanes]:
    """The step to p from the nearest point of segment j, and how far along the segment that point is."""
    offset, step = minus(p, column_triple(segments, j, 0)), column_triple(segments, j, 3)
    share = least(most(dot(space, offset, column_triple(segments, j, 6)), 0.0), 1.0)
    return (offset[0] - step[0] * share, offset[1] - step[1] * share, offset[2] - step[2] * share), share


@inlined
def from_end(space: Space, p: Point, end: Point) -> Nearest:
    """Where every search starts, as rounding would leave the line's own last vertex a hair off it."""
    miss = minus(p, end)
    return dot(space, miss, miss), miss


@inlined
def nearer(space: Space, p: Point, segments: Floats, j: int, nearest: Nearest) -> Nearest:
    (best, old), new = nearest, to_segment(space, p, segments, j)[0]
    squared = dot(space, new, new)
    won = squared < best
    return least(squared, best), (
        where(won, new[0], old[0]),
        where(won, new[1], old[1]),
        where(won, new[2], old[2]),
    )


@inlined
def squared_gap(space: Space, p: Point, nearest: Nearest) -> Lanes:
    return space.on_ground(nearest[0], p, minus(p, nearest[1]))


@kernel
def balls_of(space: Space, line: Floats) -> Floats:
    """A row for each few segments: a vertex of theirs, and the radius around it that holds them."""
    balls = np.empty((max(0, len(line) - 2) // _SEGMENTS_A_BALL + 1, 4))
    for ball in range(len(balls)):
        first, last = ball * _SEGMENTS_A_BALL, min((ball + 1) * _SEGMENTS_A_BALL, len(line) - 1)
        centre, squared = point_at(space, line, first + last >> 1), 0.0
        for j in range(first, last + 1):
            step = minus(point_at(space, line, j), centre)
            squared = max(squared, dot(space, step, step))
        balls[ball, 0], balls[ball, 1], balls[ball, 2] = centre
        balls[ball, 3] = math.sqrt(squared)
    return balls


@inlined
def nearest_on(
    space: Space, p: Point, segments: Floats, balls: Floats, nearest: Nearest
) -> tuple[Nearest, int]:
    """Also gives a segment near the nearest. Balls that lie beyond the nearest centre are passed over."""
    reach, near = nearest[0], 0
    for ball in range(len(balls)):
        step = minus(p, column_triple(balls, ball, 0))
        reach = least(reach, dot(space, step, step))
    reach = root(reach)
    for ball in range(len(balls)):
        step, limit = minus(p, column_triple(balls, ball, 0)), (reach + balls[ball, 3]) * (1 + 1e-9)
        if every(limit * limit < dot(space, step, step)):
            continue
        first, before = ball * _SEGMENTS_A_BALL, nearest[0]
        stop = min(first + _SEGMENTS_A_BALL, len(segments))
        for j in range(first, stop):
            nearest = nearer(space, p, segments, j, nearest)
        near = near if every(before <= nearest[0]) else first + stop >> 1
    return nearest, near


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
    segments, balls = segments_of(space, line), balls_of(space, line)
    end = point_at(space, line, len(line) - 1)
    for i in range(0, count, LANES):
        p = load_points(channels, i, stride)
        nearest = from_end(space, p, end)
        if len(balls) > 2:
            nearest = nearest_on(space, p, segments, balls, nearest)[0]
        else:
            for j in range(len(segments)):
                nearest = nearer(space, p, segments, j, nearest)
        store(channels, 3 * stride + i, squared_gap(space, p, nearest))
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
            miss, share = to_segment(space, point_at(space, vertices, i), segments, j)
            squared = dot(space, miss, miss)
            if squared < best:
                best, positions[i] = squared, j + share
    return positions
