"""A track as the line that Fréchet, Hausdorff and SSPD measure along."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.explanations.matches import at_positions
from trajviz_engine.measures.segments import polyline, polylines


@dataclass(frozen=True, eq=False)
class Line:
    """On the globe it has more points than the track, so that long segments follow the ground."""

    points: Floats
    vertices: Floats
    """The index among `points` of each of the track's own."""

    @classmethod
    def of(cls, track: Trajectory) -> "Line":
        count, space = len(track), space_of(track)
        points = polyline(track.embedded, space)
        if len(points) == count:
            return cls(points, np.arange(count, dtype=np.float64))
        each_segment = frozen(np.repeat(track.embedded, 2, axis=0)[1:-1])
        offsets = polylines(each_segment, frozen(np.arange(0, 2 * count, 2), np.int64), space)[1]
        return cls(points, (offsets - np.arange(count)).astype(np.float64))

    def at(self, positions: Floats) -> Floats:
        return frozen(at_positions(self.points, positions))

    def in_track(self, positions: Floats) -> Floats:
        return np.interp(positions, self.vertices, np.arange(len(self.vertices)))

    def from_track(self, positions: Floats) -> Floats:
        return np.interp(positions, np.arange(len(self.vertices)), self.vertices)
