"""A dataset as the quiet background of another figure."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.dataset import Dataset, rows_of
from trajviz_engine.core.figures import Colour, Dots, Layer, Matrix, Path, Sight, Zoomable
from trajviz_engine.maps.projection import robust_box
from trajviz_engine.maps.raster import MOST_PIXELS, Box, Exposure, Lines, Window, rasterise, toned

MOST_VECTOR_POINTS = 6_000
_PIXELS = 1100


def backdrop(
    data: Dataset,
    to_plane: Callable[[Floats], Floats] | None = None,
    box: ArrayLike | None = None,
    tracks: ArrayLike | None = None,
    colour: Colour = "faint",
) -> list[Layer]:
    """All tracks, or those at some positions: as lines if they are few, or else as a density image.

    They lie on the map's plane, or on that of `to_plane`, which takes points as the file has them. The
    figure fits `box` (left, bottom, right, top), by default all but far outliers. An image cannot be orbited,
    so 3D data gives an even sample of its tracks. Results are cached while `to_plane` compares equal, as the
    same method of equal frozen objects does.
    """
    chosen = None if tracks is None else np.asarray(tracks, np.int64).tobytes()
    edges = None if box is None else tuple(np.ravel(box).tolist())
    plane = None if to_plane is None else _Plane(to_plane)
    return list(data.derived(_layers, plane, edges, chosen, colour, keep=24))


class _Plane:
    """A projection as a cache key. Python's own bound methods are equal only for the very same object."""

    def __init__(self, to_plane: Callable[[Floats], Floats]) -> None:
        self.to_plane = to_plane
        self._key = getattr(to_plane, "__func__", to_plane), getattr(to_plane, "__self__", None)

    def __hash__(self) -> int:
        return hash(self._key[0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Plane) and self._key == other._key


def _lines(data: Dataset, plane: _Plane) -> Lines:
    joined = np.ones(len(data.points), bool)
    joined[data.offsets[:-1]] = False
    return Lines(plane.to_plane(data.points), data.offsets, joined)


def _layers(
    data: Dataset, plane: _Plane | None, box: Box | None, chosen: bytes | None, colour: Colour
) -> list[Layer]:
    lines = Lines.of(data) if plane is None else data.derived(_lines, plane, keep=1)
    tracks = np.arange(len(data)) if chosen is None else np.frombuffer(chosen, np.int64)
    if not len(tracks):
        return []
    solid, count = lines.points.shape[1] == 3, int(data.counts[tracks].sum())
    if box is None or solid:
        corners = robust_box(
            lines.points if chosen is None else lines.points[rows_of(data.offsets, tracks)[0]]
        )
    else:
        corners = np.reshape(box, (2, 2))
    extent = Dots(corners, opacity=0.0)
    if solid or count <= MOST_VECTOR_POINTS:
        some = tracks[:: math.ceil(count / MOST_VECTOR_POINTS)]
        return [extent, *track_layers(lines, some, colour, width=1.0, opacity=0.8)]
    drawn = None if chosen is None else tracks
    whole = _image(lines, drawn, Window.around(corners, _PIXELS, equal=data.dims > 1))

    def closer(sight: Sight) -> Matrix:
        (left, right), (bottom, top) = sight.x, sight.y
        if not (left < right and bottom < top and 0 < sight.width * sight.height <= MOST_PIXELS):
            return whole
        return _image(lines, drawn, Window((left, bottom, right, top), sight.width, sight.height))

    return [
        extent,
        Zoomable(whole.values, whole.box, colour=colour, smooth=True, fit=False, closer=closer, slow=True),
    ]


def _image(lines: Lines, tracks: Ints | None, window: Window) -> Matrix:
    sums = rasterise(lines, window, tracks)
    return Matrix(toned(sums, Exposure.of(sums), np.zeros((256, 3), np.uint8))[..., 3].copy(), window.box)


def broken_path(lines: Lines, tracks: Ints) -> Floats:
    """The points of some tracks for one `Path`, with a row of NaN wherever no line joins two."""
    rows = rows_of(lines.offsets, tracks)[0]
    return np.insert(lines.points[rows], np.flatnonzero(~lines.joined[rows])[1:], np.nan, axis=0)


def track_layers(
    lines: Lines, tracks: Ints, colour: Colour, width: float, opacity: float = 1.0
) -> list[Layer]:
    """Some tracks as vectors: one path, and dots for those that never move."""
    rows, offsets = rows_of(lines.offsets, tracks)
    points = lines.points[rows]
    if lines.dots_only:
        return [Dots(points, size=width + 2, colour=colour, opacity=opacity, fit=False)]
    still = (np.minimum.reduceat(points, offsets[:-1]) == np.maximum.reduceat(points, offsets[:-1])).all(
        axis=1
    )
    return [
        Path(broken_path(lines, tracks), width=width, colour=colour, opacity=opacity, fit=False),
        Dots(points[offsets[:-1][still]], size=width + 3, colour=colour, opacity=opacity, fit=False),
    ]
