"""Bounding boxes of consecutive rows, so that a drawing or a search passes over those out of its reach."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.progress import chunks, parallel_map

_POINTS_A_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Blocks:
    size: int
    rows: int
    edges: NDArray[Any]
    """(4, blocks): left, bottom, right and top."""

    @classmethod
    def of_segments(cls, ends: NDArray[Any], size: int) -> "Blocks":
        """For rows of x0, y0, x1, y1."""
        low, high = (end.reduceat(ends, np.arange(0, len(ends), size)).T for end in (np.minimum, np.maximum))
        return cls(size, len(ends), np.vstack([np.minimum(low[:2], low[2:]), np.maximum(high[:2], high[2:])]))

    @classmethod
    def of_path(cls, points: Floats) -> "Blocks":
        """For plane points, each of which stands for the segment from the one before."""

        def edges(part: slice) -> Floats:
            before = points[np.maximum(np.arange(part.start, part.stop, _POINTS_A_BLOCK) - 1, 0)]
            starts = np.arange(0, part.stop - part.start, _POINTS_A_BLOCK)
            return np.array(
                [
                    end(end.reduceat(points[part, axis], starts), before[:, axis])
                    for end in (np.fmin, np.fmax)
                    for axis in range(2)
                ]
            )

        parts = chunks(len(points), _POINTS_A_BLOCK * 10_000)
        return cls(_POINTS_A_BLOCK, len(points), np.hstack(parallel_map(edges, parts, "Indexing the map")))

    def touching(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """The starts and stops of the blocks that touch the box between two corners."""
        left, bottom, right, top = self.edges
        seen = (left <= high[0]) & (right >= low[0]) & (bottom <= high[1]) & (top >= low[1])
        starts = self.size * np.flatnonzero(seen)
        return starts, np.minimum(starts + self.size, self.rows)
