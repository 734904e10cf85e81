"""Segments sorted so that those that coincide on screen are neighbours, and can be drawn as one.

The order is Morton's, on the four coordinates of the two ends. At any zoom, the segments whose ends share
two cells then form a run, and runs near in the order touch the same pixels, which suits the cache.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Flags, Floats, Ints, frozen, inlined, kernel
from trajviz_engine.core.progress import chunks, report
from trajviz_engine.maps.blocks import Blocks
from trajviz_engine.maps.drawing import BLOCK
from trajviz_engine.maps.kernels import Bytes
from trajviz_engine.maps.projection import robust_box, some_of

_BITS = 16
_APART = 255
_FEWEST_POINTS, _MOST_POINTS = 600_000, 25_000_000
_LARGEST_CELL = 1.3  # pixels
_FINEST_PIXEL = 1 / 32  # cells; an end is rounded by up to 1/512


@kernel
def _ends_and_keys(points: Floats, joined: Flags, first: int, grid: Any, ends: Any, keys: Any) -> None:
    """The ends in cells, the left one first, and their key: 0 if one lies off the grid."""
    left, bottom, cell = grid
    for i in range(len(keys)):
        row = first + i
        other = row - 1 if joined[row] else row
        if points[other, 0] > points[row, 0]:
            row, other = other, row
        key, on_grid = np.uint64(0), True
        for part in range(4):
            place = (points[other if part < 2 else row, part % 2] - (bottom if part % 2 else left)) / cell
            ends[i, part] = min(max(place, -1e30), 1e30)
            on_grid &= 0 <= place < 1 << _BITS
            bits = np.int64(place) if on_grid else 0
            bits = (bits | bits << 24) & 0x000000FF000000FF
            bits = (bits | bits << 12) & 0x000F000F000F000F
            bits = (bits | bits << 6) & 0x0303030303030303
            key |= np.uint64((bits | bits << 3) & 0x1111111111111111) << np.uint64(part)
        keys[i] = key if on_grid else np.uint64(0)


@kernel
def _levels(keys: Any, ends: Any) -> Bytes:
    """For each segment, the first level at which it is one bundle with the next, and the first past those.

    At each level the cells double. A bundle shares the cells of both ends, and is longer than a cell: a
    shorter line may pass no pixel centre, and one cannot stand for many.
    """
    levels = np.full((len(keys), 2), _APART, np.uint8)
    for i in range(len(keys) - 1):
        own, next_one = _extent(ends, i), _extent(ends, i + 1)
        if not keys[i] or (own == 0) != (next_one == 0):
            continue
        difference, level = keys[i] ^ keys[i + 1], 0
        while difference:
            difference, level = difference >> np.uint64(4), level + 1
        levels[i, 0] = level
        if own:
            levels[i, 1] = max(math.frexp(min(own, next_one))[1], 0)
    return levels


@inlined
def _extent(ends: Any, i: int) -> float:
    return float(max(ends[i, 2] - ends[i, 0], abs(ends[i, 3] - ends[i, 1])))


@dataclass(frozen=True, eq=False)
class Bundles:
    origin: Floats
    cell: float
    ends: NDArray[np.float32]
    """x0, y0, x1, y1 in cells from the origin. A point that no line leads to has both ends alike."""
    levels: Bytes
    rows: NDArray[np.int32]
    blocks: Blocks
    """In cells."""
    _sorted: dict[str, tuple[Bytes, Bytes]] = field(default_factory=dict)

    def level_for(self, pixel: Floats) -> int | None:
        """The coarsest level whose cells fit a pixel, −1 if none does, and None if the ends are too rough."""
        cells = _LARGEST_CELL * float(pixel.min()) / self.cell
        return (
            min(max(math.floor(math.log2(cells)), -1), _BITS) if _FINEST_PIXEL <= cells < math.inf else None
        )

    def blocks_in(self, low: Floats, high: Floats) -> tuple[Ints, Ints]:
        """The starts and stops of the blocks that touch the box between two corners on the map."""
        return self.blocks.touching((low - self.origin) / self.cell, (high - self.origin) / self.cell)

    def in_order(self, shades: Bytes) -> Bytes:
        known = self._sorted.get("shades")
        if known is None or known[0] is not shades:
            known = self._sorted["shades"] = shades, frozen(shades[self.rows], np.uint8)
        return known[1]


def bundle(points: Floats, joined: Flags) -> Bundles | None:
    """None where it would not pay: for 3D data, too few or too many points, or steps finer than a pixel."""
    if points.shape[1] != 2 or not _FEWEST_POINTS < len(points) <= _MOST_POINTS:
        return None
    low, high = robust_box(points)
    side, steps = (
        4 * float((high - low).max()),
        np.abs(some_of(points[1:]) - some_of(points[:-1])).max(axis=1),
    )
    if not np.median(steps) > side / 4000 > 0:
        return None
    return sorted_segments(points, joined, (low + high - side) / 2, side / 2**_BITS)


def sorted_segments(points: Floats, joined: Flags, origin: Floats, cell: float) -> Bundles:
    ends, keys = np.empty((len(points), 4), np.float32), np.empty(len(points), np.uint64)
    grid = float(origin[0]), float(origin[1]), cell
    for part in chunks(len(points), 1_000_000):
        report(None, "Indexing the map")
        _ends_and_keys(frozen(points), frozen(joined, np.bool_), part.start, grid, ends[part], keys[part])
    # A step that stays where it is draws nothing, and would be taken for a point.
    rows = np.flatnonzero(~joined | (ends[:, 0] != ends[:, 2]) | (ends[:, 1] != ends[:, 3]))
    rows = rows[np.argsort(keys[rows])]
    report(None)
    ends = frozen(ends.take(rows, axis=0), np.float32)
    levels = frozen(_levels(keys[rows], ends), np.uint8)
    return Bundles(origin, cell, ends, levels, rows.astype(np.int32), Blocks.of_segments(ends, BLOCK))
