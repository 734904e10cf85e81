"""The compiled loops of pattern mining."""

import math

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Flags, Floats, Ints, inlined, kernel

Numbers = NDArray[np.int32]

_GRAZE = 1e-9  # the share of a step below which it only touches a cell, as at a corner
_SCATTER = 0x5851F42D4C957F2D


@inlined
def _visit(cells: Ints, entered: Floats, count: int, column: int, row: int, ring: int, time: float) -> int:
    """Append a visit unless it prolongs the last. Row 0 of `cells` holds that last cell, so counting needs no room."""
    if ring:
        column = (column + ring // 2) % ring - ring // 2
    if cells[0, 0] == column and cells[0, 1] == row:
        return count
    cells[0, 0], cells[0, 1] = column, row
    if count < len(entered):
        cells[count + 1, 0], cells[count + 1, 1], entered[count] = column, row, time
    return count + 1


@kernel
def trace(
    x: Floats,
    y: Floats,
    times: Floats,
    joined: Flags,
    offsets: Ints,
    first_row: int,
    widths: Floats,
    rings: Ints,
    cells: Ints,
    entered: Floats,
) -> Ints:
    """Write the visits into `cells[1:]` and `entered` as far as there is room, and return their offsets.

    `x` and `y` are from `Grid.place`. The cells that the step to a `joined` point crosses are filled in.
    `widths` and `rings` describe the rows from `first_row` on; on a plane one entry serves all.
    """
    cuts, count, last = np.zeros(len(offsets), np.int64), 0, len(widths) - 1
    for track in range(len(offsets) - 1):
        cells[0, 0] = 2**62
        for i in range(offsets[track], offsets[track + 1]):
            last_row = math.floor(y[i])
            if joined[i]:
                left, right, up = x[i - 1], x[i] - x[i - 1], y[i] - y[i - 1]
                if rings[0] and abs(right) > 180:
                    right -= math.copysign(360.0, right)
                row, share = math.floor(y[i - 1]), 0.0
                while True:
                    leaves_row = 1.0 if row == last_row else (row + (up > 0) - y[i - 1]) / up
                    width, ring = widths[min(row - first_row, last)], rings[min(row - first_row, last)]
                    column = math.floor((left + share * right) / width)
                    while True:
                        leaves = leaves_row
                        if right:
                            leaves = min(((column + (right > 0)) * width - left) / right, leaves_row)
                        if leaves - share > _GRAZE:
                            # Rounding must not put a crossing on the stroke of a period before it.
                            late = (share + _GRAZE / 1000) * (times[i] - times[i - 1])
                            count = _visit(cells, entered, count, column, row, ring, times[i - 1] + late)
                        share = max(share, leaves)
                        if leaves >= leaves_row:
                            break
                        column += 1 if right > 0 else -1
                    if row == last_row:
                        break
                    row += 1 if up > 0 else -1
            line = min(last_row - first_row, last)
            count = _visit(
                cells, entered, count, math.floor(x[i] / widths[line]), last_row, rings[line], times[i]
            )
        cuts[track + 1] = count
    return cuts


@kernel
def number_keys(keys: Ints, holders: Numbers, slots: Numbers, numbers: Numbers, found: Ints) -> int:
    """Number the distinct keys through the hash table `slots`, and return how many there are.

    A row of `found` is a key, its distinct holders (which come in order) and the last of them.
    A negative key gets the number −1.
    """
    count, mask = 0, len(slots) - 1
    for i in range(len(keys)):
        key = keys[i]
        if key < 0:
            numbers[i] = -1
            continue
        slot = (((key ^ (key >> 31)) * _SCATTER) >> 32) & mask
        while slots[slot] and found[slots[slot] - 1, 0] != key:
            slot = (slot + 1) & mask
        if not slots[slot]:
            found[count, 0], found[count, 1], found[count, 2] = key, 0, -1
            count += 1
            slots[slot] = count
        number = numbers[i] = slots[slot] - 1
        found[number, 1] += found[number, 2] != holders[i]
        found[number, 2] = holders[i]
    return count


@kernel
def overlap(places: Numbers, numbers: Numbers, patterns: Ints, longer: Numbers, keys: Ints) -> int:
    """Where frequent patterns begin at two visits in a row, a pattern one cell longer begins at the first.

    Write those places and the pairs of patterns, and return how many there are. `patterns[number]` is −1
    for one that is not frequent, and ends in −1 for the number −1.
    """
    count, before = 0, -1
    for i in range(len(places)):
        pattern = patterns[numbers[i]]
        if pattern >= 0 and before >= 0 and places[i - 1] + 1 == places[i]:
            longer[count], keys[count] = places[i - 1], (before << 31) + pattern
            count += 1
        before = pattern
    return count


@kernel
def scan(cells: Numbers, intervals: Numbers, holders: Numbers, routes: Numbers, waits: Numbers) -> Ints:
    """The holders of each candidate, by one pass over all the visits a candidate."""
    counts, length = np.zeros(len(routes), np.int64), routes.shape[1]
    for candidate in range(len(routes)):
        first, counted = routes[candidate, 0], -1
        for i in range(len(cells) - length + 1):
            if cells[i] == first and holders[i] != counted:
                k = 1
                while (
                    k < length
                    and intervals[i + k - 1] == waits[candidate, k - 1]
                    and cells[i + k] == routes[candidate, k]
                ):
                    k += 1
                if k == length:
                    counts[candidate] += 1
                    counted = holders[i]
    return counts
