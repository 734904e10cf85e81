"""Hausdorff and SSPD: how far each track's vertices lie from the other's line."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from trajviz_engine.compiled import Floats, Ints, kernel
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.base import Measure, Prepared, space_of
from trajviz_engine.measures.segments import (
    nearest_squared,
    polyline,
    polylines,
    put_vertices,
    squared_gaps,
    vertex_stride,
)
from trajviz_engine.measures.sweeps import scratch


@dataclass(frozen=True, eq=False)
class WithLines(Prepared):
    lines: Prepared


@kernel
def _summary(squared: Floats, largest: bool) -> float:
    total = 0.0
    for value in squared:
        total = max(total, value) if largest else total + math.sqrt(value)
    return math.sqrt(total) if largest else total / len(squared)


@kernel
def _one_way(space: Space, vertices: Floats, line: Floats, largest: bool) -> float:
    return _summary(squared_gaps(space, vertices, line), largest)


@kernel
def _all_one_way(
    space: Space, vertices: tuple[Floats, Ints, Ints], lines: tuple[Floats, Ints, Ints], largest: bool
) -> Floats:
    """The vertices of all chosen tracks go through the lanes as one stream, so none is padded."""
    (points, offsets, tracks), (line_points, line_offsets, line_tracks) = vertices, lines
    ends = np.zeros(len(tracks) + 1, np.int64)
    for k in range(len(tracks)):
        ends[k + 1] = ends[k] + offsets[tracks[k] + 1] - offsets[tracks[k]]
    stride = vertex_stride(ends[-1] + LANES)
    channels = scratch(4 * stride)
    for k in range(len(tracks)):
        put_vertices(space, channels, stride, ends[k], points[offsets[tracks[k]] : offsets[tracks[k] + 1]])
    values = np.empty((len(tracks), len(line_tracks)))
    for column in range(len(line_tracks)):
        line = line_points[line_offsets[line_tracks[column]] : line_offsets[line_tracks[column] + 1]]
        squared = nearest_squared(space, channels, stride, ends[-1], line)
        for k in range(len(tracks)):
            values[k, column] = _summary(squared[ends[k] : ends[k + 1]], largest)
    return values


class NearestSegment(Measure):
    largest: ClassVar[bool]

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        there = _one_way(space, a, polyline(b, space), self.largest)
        back = _one_way(space, b, polyline(a, space), self.largest)
        return max(there, back) if self.largest else (there + back) / 2

    def prepare(self, data: Dataset) -> Prepared:
        space = space_of(data)
        lines = Prepared(*polylines(data.embedded, data.offsets, space), space)
        return WithLines(data.embedded, data.offsets, space, lines)

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        assert isinstance(left, WithLines) and isinstance(right, WithLines)
        there = _all_one_way(left.space, left.chosen(rows), right.lines.chosen(columns), self.largest)
        back = _all_one_way(left.space, right.chosen(columns), left.lines.chosen(rows), self.largest).T
        return np.maximum(there, back) if self.largest else (there + back) / 2


class Hausdorff(NearestSegment):
    """The largest distance from a vertex of either track to the other's line."""

    key = "hausdorff"
    title = "Hausdorff"
    largest = True


class SSPD(NearestSegment):
    """The mean distance from a track's vertices to the other's line, averaged over both ways."""

    key = "sspd"
    title = "SSPD"
    largest = False
