"""The kernels that draw lines into counts, with cameras and runs as in `kernels`.

Segments are gathered in batches. A batch is clipped and measured in lanes, with no branch, and then drawn in
order of length, so that the processor can foresee where each line ends.
"""

from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types

from trajviz_engine.compiled import Floats, Ints, inlined, kernel, rule
from trajviz_engine.compiled.lanes import LANES, ceiling, least, load, magnitude, most, root, store, where
from trajviz_engine.maps.kernels import Bytes, Sums, pixel_of

BORDER = 2
"""Spare pixels on each side of a canvas, so that the inner loop needs no bounds."""
_ONE = float(1 << 32)
_BATCH: Final = 1024
_LENGTHS: Final = 64  # longer lines are not told apart in the order
# Where each column of a batch starts. They are not a power of two apart, which would crowd the cache.
_X0, _Y0, _X1, _Y1, _WEIGHT, _RED, _GREEN, _BLUE, _STEPS, _SIZE = range(
    0, 10 * (_BATCH + LANES), _BATCH + LANES
)
# Measuring overwrites the ends.
_FIRST, _START, _SLOPE, _ALONG = _X0, _Y0, _X1, _Y1


@rule
class Counts(NamedTuple):
    """One channel: the length of line."""

    placeholder: bool = False

    def ink_of(self, first: int, stop: int) -> Any:
        """What these rows add together for each pixel of their length."""
        return (np.float32(stop - first),)

    def ink_in(self, batch: Any, line: int) -> Any:
        return (np.float32(batch[_WEIGHT + line]),)


@rule
class Inks(NamedTuple):
    """Three more channels: the length times the ink of the row's shade."""

    shades: Bytes
    inks: Sums

    def ink_of(self, first: int, stop: int) -> Any:
        shades, inks = _bare(self.shades), _bare(self.inks)
        red = green = blue = np.float32(0)
        for row in range(first, stop):
            at = 3 * np.int64(shades[row])
            red, green, blue = red + inks[at], green + inks[at + 1], blue + inks[at + 2]
        return np.float32(stop - first), red, green, blue

    def ink_in(self, batch: Any, line: int) -> Any:
        weight, red = np.float32(batch[_WEIGHT + line]), np.float32(batch[_RED + line])
        return weight, red, np.float32(batch[_GREEN + line]), np.float32(batch[_BLUE + line])


Inking: TypeAlias = Counts | Inks


@extending.intrinsic  # type: ignore[untyped-decorator]
def _bare(typing: Any, array: Any) -> Any:
    """A pointer to the numbers. Numba would count references to an array for every segment."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


@extending.intrinsic  # type: ignore[untyped-decorator]
def _add(typing: Any, sums: Any, pixel: Any, weight: Any, ink: Any) -> Any:
    """Add `weight` times the tuple `ink` to a pixel of as many channels, in one operation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers, index, factor, parts = arguments
        vector = ir.VectorType(ir.FloatType(), len(ink))
        factors = amounts = vector(ir.Undefined)
        for channel in range(len(ink)):
            place = ir.IntType(32)(channel)
            factors = builder.insert_element(factors, factor, place)
            amounts = builder.insert_element(amounts, builder.extract_value(parts, channel), place)
        at = builder.gep(numbers, [builder.mul(index, index.type(len(ink)))])
        at = builder.bitcast(at, vector.as_pointer())
        old = builder.load(at, align=4, typ=vector)
        builder.store(builder.fadd(old, builder.fmul(factors, amounts)), at, align=4)

    return types.void(sums, types.int64, types.float32, ink), generate


@inlined
def _dot(sums: Any, ink: Any, x: float, y: float, stride: int) -> None:
    column, row = int(x + BORDER), int(y + BORDER)
    right, up = np.float32(x + BORDER - column), np.float32(y + BORDER - row)
    pixel, one = row * stride + column, np.float32(1)
    _add(sums, pixel, (one - right) * (one - up), ink)
    _add(sums, pixel + 1, right * (one - up), ink)
    _add(sums, pixel + stride, (one - right) * up, ink)
    _add(sums, pixel + stride + 1, right * up, ink)


@inlined
def _gather(sums: Any, shape: Any, batch: Any, used: int, ends: Any, dot: bool, ink: Any) -> Any:
    """Draw a dot on the second end now, or put a line into the batch if it may be seen. Gives its new size.

    `ink` is the number of lines, and then perhaps their summed red, green and blue.
    """
    (x0, y0, x1, y1), width, height = ends, float(shape[1] - 2 * BORDER), float(shape[0] - 2 * BORDER)
    if dot:
        if -1 < x1 < width and -1 < y1 < height:
            _dot(sums, ink, x1, y1, shape[1])
        return used
    batch[_X0 + used], batch[_Y0 + used], batch[_X1 + used], batch[_Y1 + used] = ends
    for channel in range(len(ink)):
        batch[_WEIGHT + channel * (_RED - _WEIGHT) + used] = ink[channel]
    return used + (
        (most(x0, x1) > -1) & (least(x0, x1) < width) & (most(y0, y1) > -1) & (least(y0, y1) < height)
    )


@inlined
def _measure(batch: Floats, at: int, width: float, height: float, stride: float) -> None:
    """Wu's lines along their longer axis u: the first pixel centre that each passes, v there, and how many."""
    x0, y0, x1, y1 = (
        load(batch, _X0 + at),
        load(batch, _Y0 + at),
        load(batch, _X1 + at),
        load(batch, _Y1 + at),
    )
    flat = magnitude(y1 - y0) <= magnitude(x1 - x0)
    u0, u1, v0, v1 = where(flat, x0, y0), where(flat, x1, y1), where(flat, y0, x0), where(flat, y1, x1)
    u_size, v_size = where(flat, width, height), where(flat, height, width)
    slope, inverse = (v1 - v0) / (u1 - u0), (u1 - u0) / (v1 - v0)
    enters, leaves = u0 + (-1.0 - v0) * inverse, u0 + (v_size - v0) * inverse
    # Given a NaN first, `most` and `least` take the second value.
    first = ceiling(most(least(enters, leaves), most(least(u0, u1), 0.0)))
    steps = ceiling(least(most(enters, leaves), least(most(u0, u1), u_size))) - first
    start = v0 + (first - u0) * slope
    end = start + (steps - 1.0) * slope
    # Rounding at far ends must not lead off the canvas.
    steps = where(least(start, end) <= -1.5, 0.0, most(steps, 0.0))
    steps = where(most(start, end) < v_size + 0.5, steps, 0.0)
    along = where(flat, 1.0, stride)
    store(batch, _STEPS + at, steps)
    store(batch, _FIRST + at, (first + BORDER) * along)
    store(batch, _START + at, (start + BORDER) * _ONE)
    store(batch, _SLOPE + at, slope)
    store(batch, _ALONG + at, along)


@inlined
def _by_length(batch: Any, used: int, order: Any, starts: Any) -> int:
    """A counting sort into `order`. Gives how many lines at its front pass no pixel centre."""
    for length in range(_LENGTHS + 2):
        starts[length] = 0
    for line in range(used):
        starts[min(int(batch[_STEPS + line]), _LENGTHS) + 1] += 1
    for length in range(_LENGTHS):
        starts[length + 1] += starts[length]
    for line in range(used):
        length = min(int(batch[_STEPS + line]), _LENGTHS)
        order[starts[length]] = line
        starts[length] += 1
    return int(starts[0])


@kernel
def _flush(canvas: Sums, inking: Inking, work: tuple[Floats, Ints], used: int) -> None:
    """Draw the batch. At each pixel centre that a line passes, two pixels share its length."""
    sums, batch, order, stride = _bare(canvas), _bare(work[0]), _bare(work[1]), canvas.shape[1]
    for at in range(0, used, LANES):
        _measure(work[0], at, float(stride - 2 * BORDER), float(len(canvas) - 2 * BORDER), float(stride))
    for place in range(_by_length(batch, used, order, _bare(work[1][_BATCH:])), used):
        line = order[place]
        slope, ink = batch[_SLOPE + line], inking.ink_in(batch, line)
        pixel, along = np.int64(batch[_FIRST + line]), np.int64(batch[_ALONG + line])
        v, step, across = np.int64(batch[_START + line]), np.int64(slope * _ONE), stride + 1 - along
        length = np.float32(root(1 + slope * slope))
        share = length * np.float32(1 / 0x10000)
        for _ in range(int(batch[_STEPS + line])):
            lower, upper = pixel + (v >> 32) * across, np.float32(np.int32(v >> 16 & 0xFFFF)) * share
            _add(sums, lower, length - upper, ink)
            _add(sums, lower + across, upper, ink)
            v += step
            pixel += along


@inlined
def _workspace() -> tuple[Floats, Ints]:
    return np.zeros(_SIZE), np.empty(_BATCH + _LENGTHS + 2, np.int64)


@kernel
def draw_rows(canvas: Sums, inking: Inking, lines: Any, runs: Any, camera: Floats) -> None:
    """Add to each pixel the length of line in it. A point that no line leads to adds 1."""
    (points, joined, dots_only), (starts, stops), work = lines, runs, _workspace()
    sums, batch, used = _bare(canvas), _bare(work[0]), 0
    for run in range(len(starts)):
        x1, y1 = pixel_of(points, max(starts[run] - 1, 0), camera)
        for row in range(starts[run], stops[run]):
            x0, y0 = x1, y1
            x1, y1 = pixel_of(points, row, camera)
            dot, ink = dots_only or not joined[row], inking.ink_of(row, row + 1)
            used = _gather(sums, canvas.shape, batch, used, (x0, y0, x1, y1), dot, ink)
            if used == _BATCH:
                _flush(canvas, inking, work, used)
                used = 0
    _flush(canvas, inking, work, used)


@kernel
def draw_bundles(canvas: Sums, inking: Inking, bundles: Any, runs: Any, camera: Floats) -> None:
    """As `draw_rows`, but the segments of a run that are one bundle at this level are drawn as one."""
    (all_ends, all_levels, level), work, stops = bundles, _workspace(), np.empty(_BATCH + 1, np.int64)
    sums, batch, ends, levels, used = _bare(canvas), _bare(work[0]), _bare(all_ends), _bare(all_levels), 0
    x_scale, x_shift, y_scale, y_shift = camera[0, 0], camera[0, 3], camera[1, 1], camera[1, 3]
    first, last, found = runs[0][0], runs[1][0], _bare(stops)
    for start in range(first, last, _BATCH):
        count = 0
        for row in range(start, min(start + _BATCH, last)):
            found[count] = row + 1
            count += (levels[2 * row] > level) | (levels[2 * row + 1] <= level) | (row + 1 == last)
        for bundle in range(count):
            middle = (first + found[bundle] >> 1) * 4  # the first of a bundle lies in the corner of its cells
            x0, y0 = ends[middle] * x_scale + x_shift, ends[middle + 1] * y_scale + y_shift
            x1, y1 = ends[middle + 2] * x_scale + x_shift, ends[middle + 3] * y_scale + y_shift
            dot, ink = (x0 == x1) & (y0 == y1), inking.ink_of(first, found[bundle])
            used, first = _gather(sums, canvas.shape, batch, used, (x0, y0, x1, y1), dot, ink), found[bundle]
            if used == _BATCH:
                _flush(canvas, inking, work, used)
                used = 0
    _flush(canvas, inking, work, used)
