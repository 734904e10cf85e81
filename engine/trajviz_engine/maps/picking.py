"""Which tracks lie under the pointer, or inside a drawn area."""

import numpy as np
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.core.trajectory import checked_points
from trajviz_engine.maps import kernels
from trajviz_engine.maps.raster import Lines, Window


class Lasso(Parameters):
    wholly: bool = parameter(
        False, "Leave out the tracks that only pass through.", label="Only tracks wholly inside"
    )


def track_near(lines: Lines, window: Window, position: Floats, reach: float = 7.0) -> int | None:
    """The track that passes nearest to a position on the window's plane, within `reach` pixels."""
    camera = window.camera(position)
    pieces = lines.pieces_in(position[:2] - window.pixel * reach, position[:2] + window.pixel * reach)
    found = parallel_map(lambda runs: kernels.nearest_row(lines.arrays, runs, camera, reach), pieces)
    row = min(found, key=lambda each: each[1])[0]
    return None if row < 0 else int(np.searchsorted(lines.offsets, row, "right")) - 1


def tracks_inside(data: Dataset, polygon: ArrayLike, wholly: bool = False) -> Ints:
    """The positions of the tracks that enter a polygon on the map's plane, or that never leave it."""
    return lines_inside(Lines.of(data), checked_points(polygon, "the polygon"), wholly)


def lines_inside(lines: Lines, polygon: Floats, wholly: bool, window: Window | None = None) -> Ints:
    """As `tracks_inside`. With a window, the lines and the polygon are taken as seen through it."""
    if len(polygon) < 3 or polygon.shape[1] < 2:
        raise InputError("A polygon needs at least three corners with x and y.")
    window = window or Window((0, 0, 1, 1), 1, 1)
    corners = window.seen(polygon)
    camera = window.camera(corners[0])
    ring = frozen((np.vstack([corners, corners[:1]]) - corners[0]) / window.pixel)
    box = (*ring.min(axis=0), *ring.max(axis=0))
    found = parallel_map(
        lambda runs: kernels.runs_inside(lines.arrays, runs, camera, ring, box, bool(wholly)),
        lines.pieces(np.arange(len(lines.offsets) - 1)),
        "Selecting",
    )
    return np.flatnonzero(np.concatenate(found))
