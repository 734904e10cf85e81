"""The plane that a whole dataset is drawn on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from trajviz_engine.compiled import Flags, Floats, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Figure, Layer
from trajviz_engine.core.pair_figures import drawable, space_figure
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.geometry.earth import MEAN_RADIUS, Frame, earth_centred

_REGIONAL_REACH = 4_500e3  # metres from the centre; the local plane stretches by 9 % there
_SAMPLED_POINTS = 200_000
_FEW_TRACKS = 30  # of so few, none is an outlier


@cache
def _equal_earth() -> Any:
    from pyproj import Proj

    return Proj(proj="eqearth", R=MEAN_RADIUS)


@dataclass(frozen=True)
class WorldFrame(Frame):
    """The Equal Earth projection about the meridian of `centre`. Its seam is the opposite meridian."""

    centre: tuple[float, float] = (0.0, 0.0)

    def east_of_centre(self, points: Floats) -> Floats:
        return (points[:, 0] - self.centre[0] + 180) % 360 - 180

    def crosses_seam(self, points: Floats) -> Flags:
        """Which points are reached from the one before by way of the seam."""
        east = self.east_of_centre(points)
        return np.abs(np.diff(east, prepend=east[:1])) > 180

    def to_plane(self, points: Floats) -> Floats:
        x, y = _equal_earth()(self.east_of_centre(points), points[:, 1])
        return np.column_stack([x, y, points[:, 2:]])

    def half_width(self, y: Floats) -> Floats:
        """How far the Earth reaches east and west at these heights of the plane; 0 past the poles."""
        edge_x, edge_y = _equal_earth()(np.full(181, 180.0), np.linspace(0, 90, 181))
        return np.asarray(np.interp(np.abs(y), edge_y, edge_x, right=0))

    def from_plane(self, flat: Floats) -> Floats:
        """A position off the Earth gives the nearest one on its edge."""
        pole = _equal_earth()(0, 90)[1]
        y = np.clip(flat[:, 1], -pole, pole)
        lat = _equal_earth()(np.zeros(len(y)), y, inverse=True)[1]
        east = np.clip(flat[:, 0] / _equal_earth()(np.ones(len(y)), lat)[0], -180, 180 - 1e-9)
        return np.column_stack([(east + self.centre[0] + 180) % 360 - 180, lat, flat[:, 2:]])


def some_of(rows: Any) -> Any:
    """Evenly spread rows, few enough for quantiles to be instant."""
    return rows[:: len(rows) // _SAMPLED_POINTS + 1]


def map_frame(data: Dataset) -> Frame:
    """`data.frame` for a region, or a `WorldFrame`. Both have `to_plane` and `from_plane`."""
    return data.derived(_frame) if data.geographic else data.frame


def _frame(data: Dataset) -> Frame:
    if np.quantile(np.hypot(*some_of(data.flat)[:, :2].T), 0.97) < _REGIONAL_REACH:
        return data.frame
    # The seam goes where it cuts the fewest points off their neighbours, and at ±180° in a tie.
    lons = some_of(data.points)[:, 0]
    meridians = sorted(range(-150, 181, 30), key=abs)
    near_seam = [np.count_nonzero(np.abs((lons - meridian) % 360 - 180) < 10) for meridian in meridians]
    return WorldFrame((float(meridians[np.argmin(near_seam)]), 0.0))


def map_points(data: Dataset) -> Floats:
    """Every point on the map's plane. Plain series lie against their sample numbers."""
    return data.derived(_points) if data.dims == 1 or map_frame(data) is not data.frame else data.flat


def _points(data: Dataset) -> Floats:
    if data.dims == 1:
        return frozen(np.column_stack([point_numbers(data), data.points]))
    frame, parts = map_frame(data), chunks(len(data.points), 200_000)
    return frozen(np.concatenate(parallel_map(lambda rows: frame.to_plane(data.points[rows]), parts)))


def point_numbers(data: Dataset) -> Floats:
    """Each point's place in its track."""
    return np.arange(len(data.points), dtype=np.float64) - np.repeat(data.offsets[:-1], data.counts)


def map_joins(data: Dataset) -> Flags:
    """Which points have a line from the one before: not a track's first, nor one across the seam."""
    return data.derived(_joins)


def _joins(data: Dataset) -> Flags:
    frame = map_frame(data)
    joined = (
        ~frame.crosses_seam(data.points) if isinstance(frame, WorldFrame) else np.ones(len(data.points), bool)
    )
    joined[data.offsets[:-1]] = False
    return frozen(joined, np.bool_)


def map_path(frame: Frame, points: Floats) -> Floats:
    """One track's points on a frame's plane for a `Path`, with a row of NaN at each crossing of the seam."""
    flat = drawable(frame.to_plane(points))
    if isinstance(frame, WorldFrame):
        return np.insert(flat, np.flatnonzero(frame.crosses_seam(points)), np.nan, axis=0)
    return flat


def robust_box(points: Floats) -> Floats:
    """The low and the high corner of the points, without a few that lie far from the rest."""
    some = some_of(points)
    low, high = np.quantile(some, [0.02, 0.98], axis=0)
    reach = (high - low).max() * 0.35
    near = some[((some >= low - reach) & (some <= high + reach)).all(axis=1)]
    kept = near if reach > 0 and len(points) > 500 else some
    return np.array([kept.min(axis=0), kept.max(axis=0)])


def map_box(data: Dataset) -> Floats:
    """What the map shows at first, as a low and a high corner."""
    return data.derived(_box)


def _box(data: Dataset) -> Floats:
    points = map_points(data)
    if data.dims == 1:
        return np.array([points.min(axis=0), points.max(axis=0)])
    if len(data) > _FEW_TRACKS:
        return robust_box(points)
    corners = np.vstack([robust_box(track) for track in np.split(points, data.offsets[1:-1])])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def ground_scale(frame: Frame, position: Floats) -> float:
    """The length on the ground of one unit along the plane's x axis."""
    if frame.centre is None:
        return 1.0
    ends = earth_centred(frame.from_plane(position[:2] + np.array([[-50.0, 0], [50, 0]])))
    scale = float(np.linalg.norm(ends[1] - ends[0])) / 100
    return scale if 0.01 < scale < 100 else 1.0


def map_figure(data: Dataset, title: str, layers: Sequence[Layer], **options: Any) -> Figure:
    """A labelled figure for layers on the map's plane."""
    frame = map_frame(data)
    if data.dims == 1:
        return Figure(title, layers, **{"kind": "chart", "x": "sample", "y": "value", **options})
    defaults: dict[str, Any] = {"frame": frame, "axes": not isinstance(frame, WorldFrame)}
    if data.geographic and data.dims == 2:
        defaults["scale_bar"] = partial(ground_scale, frame)
    return space_figure(title, layers, data.unit, **defaults | options)


def is_on_map(frame: Frame, flat: Floats) -> Flags:
    """Which positions show the Earth. A local plane ends before the antipode, which it smears into a ring."""
    if isinstance(frame, WorldFrame):
        return np.abs(flat[:, 0]) < frame.half_width(flat[:, 1])
    return np.hypot(flat[:, 0], flat[:, 1]) < 16e6
