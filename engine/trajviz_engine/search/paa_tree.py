"""The index of the range query: the PAA of all tracks in a packed R-tree."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.core.dataset import offsets_of
from trajviz_engine.measures.base import Prepared
from trajviz_engine.search.packing import packed_order
from trajviz_engine.search.window_kernels import Entries, Phases
from trajviz_engine.transforms.paa import paa

FAN_OUT = 32


def runs(firsts: Ints, counts: Ints, stride: int = 1) -> Ints:
    """From each of `firsts`, so many numbers `stride` apart."""
    ends = offsets_of(counts)
    return np.repeat(firsts - ends[:-1] * stride, counts) + np.arange(0, ends[-1] * stride, stride)


def keys_of(means: Floats, shift: bool) -> Floats:
    """What the tree holds of a segment: its mean, or without position the step to the next mean."""
    return np.diff(means, axis=0, append=means[-1:]) if shift else means


@dataclass(frozen=True, eq=False)
class PaaTree:
    """Node i of a level holds nodes `FAN_OUT` × i onwards of the next, and a leaf as many of `order`."""

    entries: Entries
    order: Ints
    levels: list[tuple[Floats, Floats]]
    """The low and the high corners of the boxes, from the root's children down to the leaves."""
    magnitude: float

    @classmethod
    def of(cls, tracks: Prepared, factor: int, shift: bool) -> "PaaTree":
        """Some track must have a whole segment."""
        firsts, segments = tracks.offsets[:-1], tracks.counts // factor
        means = paa(tracks.points.take(runs(firsts, segments * factor), axis=0), factor)
        limits = np.repeat(np.column_stack([firsts, tracks.offsets[1:]]), segments, axis=0)
        rows = np.column_stack([runs(firsts, segments, factor), limits])
        keys = keys_of(means, shift)
        usable = np.flatnonzero(rows[:, 0] + (1 + shift) * factor <= rows[:, 2])
        order = usable[packed_order(keys[usable], FAN_OUT)]
        low = high = keys[order]
        levels: list[tuple[Floats, Floats]] = []
        while not levels or len(low) > FAN_OUT**2:
            starts = np.arange(0, len(low), FAN_OUT)
            low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
            levels.insert(0, (low, high))
        magnitude = max(-tracks.points.min(), tracks.points.max())
        return cls(Entries(frozen(means), frozen(rows, np.int64)), order, levels, float(magnitude))

    def leaves_near(self, probes: Floats, radius: float) -> Ints:
        """The leaves whose boxes come within `radius` of the box round the probes."""
        first, last = probes.min(axis=0), probes.max(axis=0)
        nodes = np.arange(len(self.levels[0][0]))
        for depth, (low, high) in enumerate(self.levels):
            nodes = _children(nodes, len(low)) if depth else nodes
            gaps = np.maximum(np.maximum(low.take(nodes, 0) - last, first - high.take(nodes, 0)), 0)
            nodes = nodes[np.einsum("ij,ij->i", gaps, gaps) <= radius * radius]
        return nodes

    def entries_in(self, leaves: Ints) -> Ints:
        return np.sort(self.order[_children(leaves, len(self.order))])


def _children(nodes: Ints, count: int) -> Ints:
    children = (nodes[:, None] * FAN_OUT + np.arange(FAN_OUT)).ravel()
    return children[children < count]


def phases_of(query: Floats, factor: int) -> Phases:
    (count, dims), segments = query.shape, len(query) // factor
    phase = np.minimum(np.arange(-(-factor // LANES) * LANES), factor - 1)
    starts = np.arange(segments)[:, None] * factor + phase
    sliding = np.lib.stride_tricks.sliding_window_view(query, factor, axis=0).mean(axis=-1)
    means = np.zeros((segments, 3, len(phase)))
    means[:, :dims] = sliding[np.minimum(starts, count - factor)].transpose(0, 2, 1)
    return Phases(frozen(means), frozen(starts <= count - factor), factor, count)
