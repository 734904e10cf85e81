"""The kernels that draw lines into counts, with cameras and runs as in `kernels`.

Segments are gathered in batches. A batch is clipped and measured in lanes, with no branch, and then drawn.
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
BLOCK = 1024
"""The most rows in a run of bundles."""
_ONE = float(1 << 32)
_BATCH: Final = 1024
# Where each column of a batch starts. They are not a power of two apart, which would crowd the cache.
_X0, _Y0, _X1, _Y1, _WEIGHT, _RED, _GREEN, _BLUE, _STOP, _SIZE = range(
    0, 10 * (_BATCH + LANES), _BATCH + LANES
)
# Measuring overwrites the ends.
_FIRST, _START, _SLOPE, _ALONG = _X0, _Y0, _X1, _Y1


@rule
class Counts(NamedTuple):
    """One channel: the length of line."""

    placeholder: bool = False

    def ink_of(self, first: int, stop: int) -> Any:
        """What one of these rows adds, on average, for each pixel of its length."""
        return (np.float32(1),)

    def ink_in(self, batch: Any, line: int) -> Any:
        return (np.float32(1),)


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
        share = np.float32(1) / np.float32(stop - first)
        return np.float32(1), red * share, green * share, blue * share

    def ink_in(self, batch: Any, line: int) -> Any:
        red, green = np.float32(batch[_RED + line]), np.float32(batch[_GREEN + line])
        return np.float32(1), red, green, np.float32(batch[_BLUE + line])


Inking: TypeAlias = Counts | Inks
Workspace: TypeAlias = tuple[Floats, Ints]
"""The batch, and where the bundles of a run end."""


@extending.intrinsic  # type: ignore[untyped-decorator]
def _bare(typing: Any, array: Any) -> Any:
    """A pointer to the numbers, as numba would count references to an array for every segment.

    It does not keep the array alive, so take it only of an argument.
    """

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


@extending.intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing: Any, numbers: Any, index: Any) -> Any:
    """Ask for a number that will be read soon. The index may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, at = ir.IntType(32), builder.gep(arguments[0], arguments[1:])
        at = builder.bitcast(at, ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [at.type, word, word, word])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", fnty=kind), [at, word(0), word(2), word(1)]
        )

    return types.void(numbers, types.int64), generate


@inlined
def _dots(sums: Any, ink: Any, count: int, x: float, y: float, stride: int) -> None:
    column, row = int(x + BORDER), int(y + BORDER)
    right, up = x + BORDER - column, y + BORDER - row
    for pixel, weight in (row * stride + column, count * (1 - up)), ((row + 1) * stride + column, count * up):
        _add(sums, pixel, np.float32(weight * (1 - right)), ink)
        _add(sums, pixel + 1, np.float32(weight * right), ink)


@inlined
def _gather(sums: Any, shape: Any, batch: Any, used: int, ends: Any, dot: bool, count: int, ink: Any) -> Any:
    """Draw `count` dots on the second end now, or put as many lines into the batch. Gives its new size."""
    (x0, y0, x1, y1), width, height = ends, float(shape[1] - 2 * BORDER), float(shape[0] - 2 * BORDER)
    if dot:
        if -1 < x1 < width and -1 < y1 < height:
            _dots(sums, ink, count, x1, y1, shape[1])
        return used
    batch[_X0 + used], batch[_Y0 + used], batch[_X1 + used], batch[_Y1 + used] = ends
    batch[_WEIGHT + used] = count
    for channel in range(1, len(ink)):
        batch[_WEIGHT + channel * (_RED - _WEIGHT) + used] = ink[channel]
    seen = (most(x0, x1) > -1) & (least(x0, x1) < width) & (most(y0, y1) > -1) & (least(y0, y1) < height)
    return used + seen


@inlined
def _measure(batch: Floats, at: int, width: float, height: float, stride: float) -> None:
    """Wu's lines along their longer axis u: the pixel centres that each passes, and v at the first."""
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
    store(batch, _STOP + at, where(steps <= 0.0, 0.0, (first + BORDER + steps) * along))
    store(batch, _WEIGHT + at, load(batch, _WEIGHT + at) * root(1.0 + slope * slope))
    store(batch, _FIRST + at, where(steps <= 0.0, 0.0, (first + BORDER) * along))
    store(batch, _START + at, (start + BORDER) * _ONE)
    store(batch, _SLOPE + at, slope)
    store(batch, _ALONG + at, along)


@kernel
def _flush(canvas: Sums, inking: Inking, work: Floats, used: int) -> None:
    """Draw the batch. At each pixel centre that a line passes, two pixels share its length."""
    sums, batch, stride = _bare(canvas), _bare(work), canvas.shape[1]
    for at in range(0, used, LANES):
        _measure(work, at, float(stride - 2 * BORDER), float(len(canvas) - 2 * BORDER), float(stride))
    for line in range(used):
        ink, slope = inking.ink_in(batch, line), batch[_SLOPE + line]
        pixel, along = np.int64(batch[_FIRST + line]), np.int64(batch[_ALONG + line])
        v, step, across = np.int64(batch[_START + line]), np.int64(slope * _ONE), stride + 1 - along
        weight = np.float32(batch[_WEIGHT + line])
        share, stop = weight * np.float32(1 / _ONE), np.int64(batch[_STOP + line])
        while pixel < stop:
            lower, upper = pixel + (v >> 32) * across, np.float32(v & 0xFFFFFFFF) * share
            _add(sums, lower, weight - upper, ink)
            _add(sums, lower + across, upper, ink)
            v += step
            pixel += along


def workspace() -> Workspace:
    """For one thread."""
    return np.zeros(_SIZE), np.empty(BLOCK + 1, np.int64)


@kernel
def draw_rows(canvas: Sums, inking: Inking, work: Workspace, lines: Any, runs: Any, camera: Floats) -> None:
    """Add to each pixel the length of line in it. A point that no line leads to adds 1."""
    (points, joined, dots_only), (starts, stops) = lines, runs
    sums, batch, used = _bare(canvas), _bare(work[0]), 0
    for run in range(len(starts)):
        x1, y1 = pixel_of(points, max(starts[run] - 1, 0), camera)
        for row in range(starts[run], stops[run]):
            x0, y0 = x1, y1
            x1, y1 = pixel_of(points, row, camera)
            dot, ink = dots_only or not joined[row], inking.ink_of(row, row + 1)
            used = _gather(sums, canvas.shape, batch, used, (x0, y0, x1, y1), dot, 1, ink)
            if used == _BATCH:
                _flush(canvas, inking, work[0], used)
                used = 0
    _flush(canvas, inking, work[0], used)


@kernel
def draw_bundles(
    canvas: Sums, inking: Inking, work: Workspace, bundles: Any, runs: Any, camera: Floats
) -> None:
    """As `draw_rows`, but the segments that are one bundle at this level are drawn as one."""
    ends, levels, level, used = _bare(bundles[0]), _bare(bundles[1]), bundles[2], 0
    sums, batch, found = _bare(canvas), _bare(work[0]), _bare(work[1])
    x_scale, x_shift, y_scale, y_shift = camera[0, 0], camera[0, 3], camera[1, 1], camera[1, 3]
    for run in range(len(runs[0])):
        first, stop, count = runs[0][run], runs[1][run], 0
        for row in range(first, stop):
            _prefetch(ends, 4 * (row + BLOCK))
            found[count] = row + 1
            count += (levels[2 * row] > level) | (levels[2 * row + 1] <= level) | (row + 1 == stop)
        for bundle in range(count):
            middle = (first + found[bundle] >> 1) * 4  # the first of a bundle lies in the corner of its cells
            x0, y0 = ends[middle] * x_scale + x_shift, ends[middle + 1] * y_scale + y_shift
            x1, y1 = ends[middle + 2] * x_scale + x_shift, ends[middle + 3] * y_scale + y_shift
            dot, ink = (x0 == x1) & (y0 == y1), inking.ink_of(first, found[bundle])
            used = _gather(sums, canvas.shape, batch, used, (x0, y0, x1, y1), dot, found[bundle] - first, ink)
            first = found[bundle]
            if used == _BATCH:
                _flush(canvas, inking, work[0], used)
                used = 0
    _flush(canvas, inking, work[0], used)
