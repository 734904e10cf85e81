"""What the bounds need to know of a dataset, made once and laid out for SIMD."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.measures.base import Prepared
from trajviz_engine.search.packing import packed_order
from trajviz_engine.search.sieve import GROUP, Level, landmarks

_POINTS_A_RUN = 4
_MOST_MEANS = 16  # over all coordinates


class Outline(NamedTuple):
    """The points that a measure adds up, and the lines that it measures them against."""

    vertices: Prepared
    lines: Prepared


def rounding_margin(magnitude: float, terms: int) -> float:
    """More than rounding can move a mean of so many coordinates of this size, or underflow their square."""
    return magnitude * (2.0**-36 + terms * 2.0**-52) + 1e-150


@dataclass(frozen=True, eq=False)
class Index:
    """Like tracks share a pack of lanes, and like packs a group. Slot s holds track `order[s]`."""

    outline: Outline
    order: Ints
    tracks: Level
    groups: Level
    usual: int
    """The commonest number of points."""
    uniform: bool
    longest: int
    magnitude: float

    @classmethod
    def of(cls, outline: Outline) -> "Index":
        vertices, lines = outline
        counts, dims = vertices.counts, vertices.points.shape[1]
        runs = int(np.clip(np.median(counts) // _POINTS_A_RUN, 1, _MOST_MEANS // dims))
        marks, weights = landmarks(vertices.points, vertices.offsets, runs)
        order = packed_order(marks.reshape(len(marks), -1), LANES)
        boxes = np.stack(
            [end.reduceat(lines.points, lines.offsets[:-1]) for end in (np.minimum, np.maximum)], 1
        )
        usual = int(np.bincount(counts).argmax())
        marks, weights, boxes = (part.take(order, axis=0) for part in (marks, weights, boxes))
        counts = counts[order]
        starts = np.arange(0, len(order), GROUP)
        lowest, highest = (
            [end.reduceat(part, starts) for part in (marks, weights, boxes, counts)]
            for end in (np.minimum, np.maximum)
        )
        around = np.stack([lowest[2][:, 0], highest[2][:, 1]], 1)
        all_usual = (lowest[3] == usual) & (highest[3] == usual)
        groups = Level(*map(_in_lanes, (lowest[0], highest[0], lowest[1], around, highest[3], all_usual)))
        in_lanes = _in_lanes(marks)
        tracks = Level(in_lanes, in_lanes, *map(_in_lanes, (weights, boxes, counts, counts == usual)))
        sizes = usual, bool(all_usual.all()), int(counts.max()), float(np.abs(around).max())
        return cls(outline, order, tracks, groups, *sizes)


def _in_lanes(rows: np.ndarray) -> Floats:
    """(rows, ...) as (packs, ..., lanes), filled up to whole groups with zeros."""
    padded = np.zeros((-(-len(rows) // GROUP) * GROUP, *rows.shape[1:]))
    padded[: len(rows)] = rows
    return frozen(np.moveaxis(padded.reshape(-1, LANES, *rows.shape[1:]), 1, -1))
