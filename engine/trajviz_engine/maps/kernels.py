"""The loops that tone counts, and that find lines.

A `camera` is a (2, 4) matrix from (x, y, z, 1) to pixels, in which pixel centres are whole numbers.
A run is the rows from a start up to a stop; each row stands for the segment that ends at it.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Floats, inlined, kernel

Sums: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]


@inlined
def pixel_of(points: Floats, row: int, camera: Floats) -> tuple[float, float]:
    x, y, z = points[row, 0], points[row, 1], points[row, 2] if points.shape[1] > 2 else 0.0
    return (
        camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z + camera[0, 3],
        camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z + camera[1, 3],
    )


@kernel
def nearest_row(lines: Any, runs: Any, camera: Floats, reach: float) -> tuple[int, float]:
    """The row whose segment passes nearest to pixel (0, 0) and within reach, or −1; and its distance."""
    (points, joined, dots_only), (starts, stops) = lines, runs
    best = -1
    for run in range(len(starts)):
        x1, y1 = pixel_of(points, max(starts[run] - 1, 0), camera)
        for row in range(starts[run], stops[run]):
            x0, y0 = x1, y1
            x1, y1 = pixel_of(points, row, camera)
            if max(min(x0, x1), -max(x0, x1), min(y0, y1), -max(y0, y1)) > reach:
                continue
            dx, dy = x0 - x1, y0 - y1
            squared = dx * dx + dy * dy if joined[row] and not dots_only else 0.0
            back = min(max(-(x1 * dx + y1 * dy) / squared, 0.0), 1.0) if squared else 0.0
            distance = math.sqrt((x1 + back * dx) ** 2 + (y1 + back * dy) ** 2)
            if distance < reach:
                best, reach = row, distance
    return best, reach


@kernel
def tone(sums: Sums, ramp: Bytes, mixed: bool, single: float, busy: float, image: Bytes) -> None:
    """Counts as RGBA. Opacity is `single` for one line, and grows with the logarithm up to `busy` lines.

    The colour is the ramp's at that logarithm if there is no ink, or else at the mean of the first ink;
    `mixed` inks are red, green and blue themselves.
    """
    per_log = 1 / math.log(busy)
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            count = sums[row, column, 0]
            if count < 0.01:
                continue
            level = min(math.log(count) * per_log, 1.0) if count > 1 else 0.0
            shade = sums[row, column, 1] / count if sums.shape[2] > 1 else level * 255
            for part in range(3):
                mean = (
                    sums[row, column, part + 1] / count if mixed else ramp[min(int(shade + 0.5), 255), part]
                )
                image[row, column, part] = min(int(mean + 0.5), 255)
            image[row, column, 3] = int(255 * (single * min(count, 1.0) + (1 - single) * level))


@kernel
def look_up(bits: Any, table: Any, pixels: Any) -> None:
    """The table's entry for the leading 16 bits of each float, rounded. One below 0 takes the first."""
    for i in range(len(bits)):
        pixels[i] = table[min(max(np.int32(bits[i]) + 0x8000 >> 16, 0), len(table) - 1)]


@inlined
def _is_inside(x: float, y: float, ring: Floats) -> bool:
    inside = False
    for i in range(1, len(ring)):
        ax, ay, bx, by = ring[i - 1, 0], ring[i - 1, 1], ring[i, 0], ring[i, 1]
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
    return inside


@inlined
def _crosses(x0: float, y0: float, x1: float, y1: float, ring: Floats) -> bool:
    left = (x1 - x0) * (ring[0, 1] - y0) > (y1 - y0) * (ring[0, 0] - x0)
    for i in range(1, len(ring)):
        ax, ay, bx, by = ring[i - 1, 0], ring[i - 1, 1], ring[i, 0], ring[i, 1]
        was_left, left = left, (x1 - x0) * (by - y0) > (y1 - y0) * (bx - x0)
        if left != was_left:
            starts_left = (bx - ax) * (y0 - ay) > (by - ay) * (x0 - ax)
            if starts_left != ((bx - ax) * (y1 - ay) > (by - ay) * (x1 - ax)):
                return True
    return False


@kernel
def runs_inside(lines: Any, runs: Any, camera: Floats, ring: Floats, box: Any, wholly: bool) -> Any:
    """Which runs lie partly or wholly in a closed ring of pixels, whose bounds are `box`."""
    (points, joined, dots_only), (starts, stops), (left, bottom, right, top) = lines, runs, box
    found = np.empty(len(starts), np.bool_)
    for run in range(len(starts)):
        x1 = y1 = 0.0
        inside = outside = False
        for row in range(starts[run], stops[run]):
            x0, y0 = x1, y1
            x1, y1 = pixel_of(points, row, camera)
            if dots_only or not joined[row]:
                here = left <= x1 <= right and bottom <= y1 <= top and _is_inside(x1, y1, ring)
                inside, outside = inside or here, outside or not here
            elif (
                max(x0, x1) >= left and min(x0, x1) <= right and max(y0, y1) >= bottom and min(y0, y1) <= top
            ):
                crosses = _crosses(x0, y0, x1, y1, ring)
                inside, outside = inside or crosses, outside or crosses
            if outside if wholly else inside:
                break
        found[run] = not outside if wholly else inside
    return found
