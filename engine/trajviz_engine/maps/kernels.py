"""The loops over every point: drawing lines into counts, toning counts, and finding lines.

A `camera` is a (2, 4) matrix from (x, y, z, 1) to pixels, in which pixel centres are whole numbers.
A run is the rows from a start up to a stop; each row stands for the segment that ends at it.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numba import extending, types
from numpy.typing import NDArray

from trajviz_engine.compiled import Floats, inlined, kernel

Sums: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]

BORDER = 2
"""Spare pixels on each side of a canvas, so that the inner loop needs no bounds."""
_ONE = float(1 << 32)


@inlined
def _pixel(points: Floats, row: int, camera: Floats) -> tuple[float, float]:
    x, y, z = points[row, 0], points[row, 1], points[row, 2] if points.shape[1] > 2 else 0.0
    return (
        camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z + camera[0, 3],
        camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z + camera[1, 3],
    )


@extending.intrinsic  # type: ignore[untyped-decorator]
def _flat(typing: Any, canvas: Any) -> Any:
    """A bare pointer to the numbers. Numba would count references to an array for every segment."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(canvas)(context, builder, arguments[0]).data

    return types.CPointer(canvas.dtype)(canvas), generate


@inlined
def _add(sums: Sums, channels: int, pixel: Any, weight: Any, ink: Any) -> None:
    at = np.uint64(pixel) * np.uint64(channels)
    sums[at] += weight
    for channel in range(1, channels):
        sums[at + np.uint64(channel)] += weight * ink[channel - 1]


@inlined
def _line(sums: Sums, channels: int, ink: Any, count: int, ends: Any, sizes: Any, strides: Any) -> None:
    """Wu's line along its longer axis u: at each pixel centre that it passes, two pixels share its length."""
    u0, v0, u1, v1 = ends
    slope = (v1 - v0) / (u1 - u0)
    low, high = max(min(u0, u1), 0.0), min(max(u0, u1), sizes[0])
    if min(v0, v1) < -1 or max(v0, v1) > sizes[1]:
        enters, leaves = u0 + (-1 - v0) / slope, u0 + (sizes[1] - v0) / slope
        low, high = max(low, min(enters, leaves)), min(high, max(enters, leaves))
    if not low < high:
        return
    first, stop = math.ceil(low), math.ceil(high)
    start = v0 + (first - u0) * slope
    # Rounding at far ends must not lead off the canvas.
    if not (-1.5 < start < sizes[1] + 0.5 and -1.5 < start + (stop - first - 1) * slope < sizes[1] + 0.5):
        return
    weight = np.float32(count * math.sqrt(1 + slope * slope))
    share = weight * np.float32(1 / 0x10000)
    v, step, along = np.int64((start + BORDER) * _ONE), np.int64(slope * _ONE), (first + BORDER) * strides[0]
    for _ in range(stop - first):
        pixel, upper = along + (v >> 32) * strides[1], np.float32(np.int32(v >> 16 & 0xFFFF)) * share
        _add(sums, channels, pixel, weight - upper, ink)
        _add(sums, channels, pixel + strides[1], upper, ink)
        v += step
        along += strides[0]


@inlined
def _dot(sums: Sums, channels: int, ink: Any, x: float, y: float, stride: int) -> None:
    column, row = int(x + BORDER), int(y + BORDER)
    right, up = np.float32(x + BORDER - column), np.float32(y + BORDER - row)
    pixel, one = row * stride + column, np.float32(1)
    _add(sums, channels, pixel, (one - right) * (one - up), ink)
    _add(sums, channels, pixel + 1, right * (one - up), ink)
    _add(sums, channels, pixel + stride, (one - right) * up, ink)
    _add(sums, channels, pixel + stride + 1, right * up, ink)


@inlined
def _mark(sums: Sums, channels: int, ink: Any, count: Any, ends: Any, dot: bool, shape: Any) -> None:
    """`count` lines between two pixels, or a dot on the second."""
    (x0, y0, x1, y1), stride = ends, shape[1]
    width, height = float(stride - 2 * BORDER), float(shape[0] - 2 * BORDER)
    if dot:
        if -1 < x1 < width and -1 < y1 < height:
            _dot(sums, channels, ink, x1, y1, stride)
    elif (max(x0, x1) > -1) & (min(x0, x1) < width) & (max(y0, y1) > -1) & (min(y0, y1) < height):
        flat = abs(x1 - x0) >= abs(y1 - y0)
        sizes, strides = ((width, height), (1, stride)) if flat else ((height, width), (stride, 1))
        _line(sums, channels, ink, count, ends if flat else (y0, x0, y1, x1), sizes, strides)


@inlined
def _draw(canvas: Sums, channels: int, lines: Any, runs: Any, camera: Floats, colours: Any) -> None:
    (points, joined, dots_only), (starts, stops), (shades, inks) = lines, runs, colours
    sums = _flat(canvas)
    for run in range(len(starts)):
        x1, y1 = _pixel(points, max(starts[run] - 1, 0), camera)
        for row in range(starts[run], stops[run]):
            x0, y0 = x1, y1
            x1, y1 = _pixel(points, row, camera)
            shade = shades[row] if channels > 1 else 0
            ink = inks[shade, 0], inks[shade, 1], inks[shade, 2]
            _mark(sums, channels, ink, 1, (x0, y0, x1, y1), dots_only or not joined[row], canvas.shape)


@inlined
def _draw_bundles(canvas: Sums, channels: int, bundles: Any, runs: Any, camera: Floats, colours: Any) -> None:
    """Segments that share their cells at this level are drawn as one, unless they are only a pixel long."""
    (ends, levels, level), (shades, inks), sums = bundles, colours, _flat(canvas)
    x_scale, x_shift, y_scale, y_shift = camera[0, 0], camera[0, 3], camera[1, 1], camera[1, 3]
    row, stop = np.uint64(runs[0][0]), np.uint64(runs[1][0])
    one = np.uint64(1)
    while row < stop:
        first = row
        merges = max((ends[row, 2] - ends[row, 0]) * x_scale, abs(ends[row, 3] - ends[row, 1]) * y_scale) > 1
        red = green = blue = np.float32(0)
        while True:
            if channels > 1:
                shade = shades[row]
                red, green, blue = red + inks[shade, 0], green + inks[shade, 1], blue + inks[shade, 2]
            row += one
            if not merges or levels[row - one] > level or row == stop:
                break
        count = np.int64(row - first)
        middle = (first + row) >> one  # the first of a run lies in the corner of its cells
        x0, y0 = ends[middle, 0] * x_scale + x_shift, ends[middle, 1] * y_scale + y_shift
        x1, y1 = ends[middle, 2] * x_scale + x_shift, ends[middle, 3] * y_scale + y_shift
        share = np.float32(1) / np.float32(count)
        ink, dot = (red * share, green * share, blue * share), (x0 == x1) & (y0 == y1)
        _mark(sums, channels, ink, count, (x0, y0, x1, y1), dot, canvas.shape)


@kernel
def draw_bundled_counts(canvas: Sums, bundles: Any, runs: Any, camera: Floats, colours: Any) -> None:
    _draw_bundles(canvas, 1, bundles, runs, camera, colours)


@kernel
def draw_bundled_inks(canvas: Sums, bundles: Any, runs: Any, camera: Floats, colours: Any) -> None:
    _draw_bundles(canvas, 4, bundles, runs, camera, colours)


@kernel
def draw_counts(canvas: Sums, lines: Any, runs: Any, camera: Floats, colours: Any) -> None:
    """Add to each pixel the length of line in it. A point that no line leads to adds 1."""
    _draw(canvas, 1, lines, runs, camera, colours)


@kernel
def draw_inks(canvas: Sums, lines: Any, runs: Any, camera: Floats, colours: Any) -> None:
    """As `draw_counts`, with three more channels for each row's ink times that length."""
    _draw(canvas, 4, lines, runs, camera, colours)


@kernel
def nearest_row(lines: Any, runs: Any, camera: Floats, reach: float) -> tuple[int, float]:
    """The row whose segment passes nearest to pixel (0, 0) and within reach, or −1; and its distance."""
    (points, joined, dots_only), (starts, stops) = lines, runs
    best = -1
    for run in range(len(starts)):
        x1, y1 = _pixel(points, max(starts[run] - 1, 0), camera)
        for row in range(starts[run], stops[run]):
            x0, y0 = x1, y1
            x1, y1 = _pixel(points, row, camera)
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
            x1, y1 = _pixel(points, row, camera)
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
