"""Many lines as one image: the length of line in each pixel first, and colour afterwards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, parallel_map, stop_if_cancelled, thread_count
from trajviz_engine.maps import kernels
from trajviz_engine.maps.blocks import Blocks
from trajviz_engine.maps.bundles import Bundles
from trajviz_engine.maps.drawing import BORDER, Counts, Inking, Inks, draw_bundles, draw_rows, workspace
from trajviz_engine.maps.kernels import Bytes, Sums
from trajviz_engine.maps.projection import map_joins, map_points

Box: TypeAlias = tuple[float, float, float, float]
"""Left, bottom, right, top."""
Runs: TypeAlias = tuple[Ints, Ints]

MOST_PIXELS = 36_000_000
# Plain counts take their colour from a table, by their leading 16 bits.
_EVERY_COUNT = (np.arange(0x5000, dtype=np.uint32) << 16).view(np.float32).reshape(1, -1, 1)
_ROWS_A_PIECE = 100_000
_SHARED_PIECES, _FEWEST_ROWS = 24, 25_000  # zoomed in, the rows in sight are few and their lines long
_CANVAS_BYTES = 400e6  # for all threads together


@dataclass(frozen=True)
class Window:
    """A box of the plane, and the pixels that it is drawn on.

    For 3D points, `view` holds the two rows of the matrix that takes (x, y, z, 1) to that plane.
    """

    box: Box
    width: int
    height: int
    view: tuple[tuple[float, ...], ...] = ((1, 0, 0, 0), (0, 1, 0, 0))

    def __post_init__(self) -> None:
        left, bottom, right, top = self.box
        if not (0 < right - left < np.inf and 0 < top - bottom < np.inf):
            raise InputError(f"The box {self.box} has no area; give left, bottom, right, top.")
        if min(self.width, self.height) < 1 or self.width * self.height > MOST_PIXELS:
            raise InputError(f"An image has 1 to {MOST_PIXELS:,} pixels, not {self.width} × {self.height}.")

    @classmethod
    def around(cls, corners: Floats, pixels: int, equal: bool = True) -> "Window":
        """A little more than the box between two corners, with `pixels` along its longer side."""
        low, high = corners[:, :2]
        span = high - low
        span = np.maximum(span, (span.max() if equal else span) / 8) * 1.12
        span = np.where(span > np.abs(high) * 1e-12, span, np.maximum(np.abs(high) * 1e-6, 1.0))
        width, height = np.ceil(span / span.max() * pixels) if equal else (pixels, pixels * 0.7)
        (left, bottom), (right, top) = (low + high - span) / 2, (low + high + span) / 2
        return cls((float(left), float(bottom), float(right), float(top)), int(width), int(height))

    @property
    def pixel(self) -> Floats:
        """The width and the height of a pixel."""
        return np.subtract(self.box[2:], self.box[:2]) / (self.width, self.height)

    def part(self, columns: slice, rows: slice) -> "Window":
        corners = self.box[:2] + self.pixel * [(columns.start, rows.start), (columns.stop, rows.stop)]
        left, bottom, right, top = corners.ravel().tolist()
        return Window(
            (left, bottom, right, top), columns.stop - columns.start, rows.stop - rows.start, self.view
        )

    def shift_from(self, other: "Window") -> tuple[int, int] | None:
        """The whole pixels by which `other` was panned to give this one, if it was."""
        moves = np.subtract(self.box, other.box).reshape(2, 2) / self.pixel
        alike = (self.width, self.height, self.view) == (other.width, other.height, other.view)
        right, up = whole = np.round(moves[0])
        return (int(right), int(up)) if alike and (abs(moves - whole) < 1e-3).all() else None

    def camera(self, origin: Floats | None = None) -> Floats:
        """From points to pixels, counted from a place on the plane: the first pixel's centre by default."""
        matrix = np.array(self.view, np.float64)
        matrix[:, 3] -= self.box[:2] + self.pixel / 2 if origin is None else origin
        return frozen(matrix / self.pixel[:, None])

    def seen(self, points: Floats) -> Floats:
        """Points on the window's plane."""
        matrix = np.array(self.view, np.float64)
        return points @ matrix[:, : points.shape[-1]].T + matrix[:, 3]


@dataclass(frozen=True, eq=False)
class Lines:
    """A dataset's points on a plane, and which of them have a line from the one before."""

    points: Floats
    offsets: Ints
    joined: Flags
    dots_only: bool = False
    blocks: Blocks | None = None

    @classmethod
    def of(cls, data: Dataset, dots_only: bool = False) -> "Lines":
        return cls(map_points(data), data.offsets, map_joins(data), dots_only)

    @property
    def arrays(self) -> tuple[Floats, Flags, bool]:
        return frozen(self.points), frozen(self.joined, np.bool_), self.dots_only

    def pieces(self, tracks: Ints) -> list[Runs]:
        """The rows of some tracks, in lots that each take a moment."""
        return _lots(self.offsets[tracks], self.offsets[tracks + 1])

    def pieces_in(self, low: Floats, high: Floats) -> list[Runs]:
        """Such lots with at least the rows that touch the box between two corners."""
        return _all_rows(len(self.points)) if self.blocks is None else _lots(*self.blocks.touching(low, high))


def _all_rows(count: int) -> list[Runs]:
    """A run to a lot."""
    return [
        (frozen(np.array([p.start]), np.int64), frozen(np.array([p.stop]), np.int64))
        for p in chunks(count, _ROWS_A_PIECE)
    ]


def _lots(starts: Ints, stops: Ints) -> list[Runs]:
    size = np.clip((stops - starts).sum() // _SHARED_PIECES, _FEWEST_ROWS, _ROWS_A_PIECE)
    cuts = np.flatnonzero(np.diff((np.cumsum(stops - starts) - 1) // size)) + 1
    return [
        (frozen(first, np.int64), frozen(last, np.int64))
        for first, last in zip(np.split(starts, cuts), np.split(stops, cuts))
    ]


def rasterise(
    lines: Lines,
    window: Window,
    tracks: Ints | None = None,
    shades: Bytes | None = None,
    inks: Sums | None = None,
    thickness: int = 1,
    bundles: Bundles | None = None,
) -> Sums:
    """(rows, columns, channels), row 0 at the bottom. Channel 0 is the length of line in each pixel.

    With a shade for each point and three numbers of ink for each of the 256 shades, three more channels
    hold the sums of length times ink. Lines are `thickness` pixels wide. The `bundles` of all the
    lines make it faster, and move a line that has close neighbours by about its width at most.
    """
    camera = window.camera()
    if thickness % 2 == 0:  # an even box filter is off centre by half a pixel
        camera = frozen(camera - [0, 0, 0, 0.5])
    corners = np.reshape(window.box, (2, 2)) + window.pixel * [[-BORDER], [BORDER]]
    draw: Callable[..., None] = draw_rows
    source: tuple[Any, ...] = lines.arrays
    if bundles is None or (level := bundles.level_for(window.pixel * thickness)) is None:
        pieces = lines.pieces_in(*corners) if tracks is None else lines.pieces(tracks)
    else:
        draw = draw_bundles
        source, pieces = (bundles.ends, bundles.levels, level), _lots(*bundles.blocks_in(*corners))
        shades = None if shades is None else bundles.in_order(shades)
        from_cells = np.diag([bundles.cell, bundles.cell, 1, 1.0])
        from_cells[:2, 3] = bundles.origin
        camera = frozen(camera @ from_cells)
    inking: Inking = Counts()
    if shades is not None:
        inking = Inks(
            frozen(shades, np.uint8), frozen(np.zeros((256, 3)) if inks is None else inks, np.float32)
        )
    shape = window.height + 2 * BORDER, window.width + 2 * BORDER, 1 if shades is None else 4
    queue = iter(pieces)

    def work(_: int) -> Sums:
        canvas, room = np.zeros(shape, np.float32), workspace()
        for runs in queue:
            stop_if_cancelled()
            draw(canvas, inking, room, source, runs, camera)
        return canvas

    affordable = int(_CANVAS_BYTES / (4 * np.prod(shape)))
    total, *others = parallel_map(work, range(max(1, min(thread_count(), len(pieces) // 2, affordable))))
    for other in others:
        total += other
    if thickness > 1:
        total = _widened(_widened(total, thickness).swapaxes(0, 1), thickness).swapaxes(0, 1)
        total /= 1 if lines.dots_only else thickness
    return frozen(total[BORDER:-BORDER, BORDER:-BORDER], np.float32)


def panned(old: Sums, was: Window, window: Window, thickness: int, draw: Callable[[Window], Sums]) -> Sums:
    """`draw(window)`, made of the `old` sums and the strips that a pan has brought into view, if it can be."""
    shift, sizes = window.shift_from(was), (window.width, window.height)
    if shift is None or any(abs(move) + 2 * thickness > size / 2 for move, size in zip(shift, sizes)):
        return draw(window)
    sums = np.roll(old, (-shift[1], -shift[0]), (0, 1))
    whole = [slice(0, size) for size in sizes]
    for axis, (move, size) in enumerate(zip(shift, sizes)):
        if not move:
            continue
        # A wide line is incomplete at an edge, so a strip overlaps the old sums, and its own edge is left out.
        drawn, taken = [*whole], [*whole]
        reach = abs(move) + thickness
        drawn[axis] = slice(size - reach - thickness, size) if move > 0 else slice(0, reach + thickness)
        taken[axis] = slice(-reach, None) if move > 0 else slice(0, reach)
        sums[taken[1], taken[0]] = draw(window.part(*drawn))[taken[1], taken[0]]
    return frozen(sums, np.float32)


def _widened(sums: Sums, thickness: int) -> Sums:
    """The sums over `thickness` neighbouring rows."""
    wide = sums.copy(order="K")
    for shift in range(1, thickness // 2 + 1):
        wide[shift:] += sums[:-shift]
        if 2 * shift < thickness:
            wide[:-shift] += sums[shift:]
    return wide


@dataclass(frozen=True)
class Exposure:
    """How counts turn into opacity."""

    busy: float
    """The count of a busy pixel. The few that have more look the same."""
    single: float
    """The opacity of a lone line."""

    @classmethod
    def of(cls, sums: Sums) -> "Exposure":
        """A lone line is the fainter, the more of the picture is covered several times."""
        some = sums[:: len(sums) // 300 + 1, :: sums.shape[1] // 300 + 1, 0]
        inked, crowded = some[some > 0.3], float((some > 2).mean())
        busy = max(float(np.quantile(inked, 0.995)), 4.0) if len(inked) else 4.0
        return cls(busy, min(max(0.55 * (0.03 / max(crowded, 1e-9)) ** 0.7, 0.06), 0.8))


def toned(sums: Sums, exposure: Exposure, ramp: Bytes | None) -> Bytes:
    """The RGBA image, as `kernels.tone` makes it. With no ramp, the inks are colours."""
    colours = frozen(np.zeros((256, 3)) if ramp is None else ramp[:, :3], np.uint8)

    def tone(counts: Sums) -> Bytes:
        image = np.zeros((*counts.shape[:2], 4), np.uint8)

        def work(rows: slice) -> None:
            kernels.tone(
                frozen(counts[rows], np.float32),
                colours,
                ramp is None,
                exposure.single,
                exposure.busy,
                image[rows],
            )

        parallel_map(work, chunks(len(counts), 200))
        return image

    if sums.shape[2] > 1:
        return tone(sums)
    table = frozen(tone(_EVERY_COUNT).view(np.uint32).ravel(), np.uint32)
    pixels = np.empty(sums.shape, np.uint32)
    kernels.look_up(frozen(sums, np.float32).view(np.uint32).ravel(), table, pixels.ravel())
    return pixels.view(np.uint8)
