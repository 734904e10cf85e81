"""Keeping the tracks, or the parts of them, that lie in an area."""

from typing import Any, Literal

import numpy as np

from trajviz_engine.compiled import Flags, Floats
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.parameters import REQUIRED, parameter
from trajviz_engine.core.progress import chunks, report
from trajviz_engine.core.trajectory import checked_points
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.transforms.preparation.step import Change, Preparation, count_by_track, runs

_FARTHEST_CORNER = 10e6  # metres from the area's centre: a hemisphere
_POINTS_A_SIDE = 256
_POINTS_A_CHUNK = 50_000
_REASON = "filtered out by area"


class FilterByArea(Preparation):
    """Keep the tracks that meet a polygon or a box. Heights are ignored."""

    key = "filter_area"
    title = "Filter by area"

    polygon: tuple[float, ...] = parameter(
        REQUIRED, "x y x y … of the corners (lon lat if geographic), or west south east north of a box."
    )
    keep: Literal["touching", "inside", "starting", "ending", "avoiding", "clip"] = parameter(
        "touching",
        "The whole tracks that touch the area, lie inside it, start or end in it, or avoid it; "
        "or a piece for each run of points inside it.",
    )

    def check(self) -> None:
        if len(self.polygon) < 4 or len(self.polygon) % 2:
            raise InputError("An area needs x and y of three corners or more, or of two for a box.")

    def change(self, data: Dataset) -> Change:
        if data.dims == 1:
            raise UnsuitableData("An area needs paths in 2D or 3D, not plain series.", "ships")
        area = _Area(self.outline(data.geographic), data)
        if self.keep in ("starting", "ending"):
            ends = data.offsets[:-1] if self.keep == "starting" else data.offsets[1:] - 1
            return self.with_tracks(data, area.holds(data.points[ends]), _REASON)
        inside = area.holds(data.points)
        if self.keep == "clip":
            starts, stops = runs(data, inside[1:] != inside[:-1])
            pieces = self.in_pieces(data, starts[inside[starts]], stops[inside[starts]])
            return Change(pieces, {_REASON: len(data.points) - len(pieces.points)})
        counts = count_by_track(data, inside)
        if self.keep == "inside":
            whole = counts == data.counts
            return self.with_tracks(data, whole & ~area.crossed(whole, leaving=True), _REASON)
        touching = (counts > 0) | area.crossed(counts == 0, leaving=False)
        return self.with_tracks(data, touching if self.keep == "touching" else ~touching, _REASON)

    def outline(self, geographic: bool) -> Floats:
        """The corners of the polygon, or points round the box."""
        corners = checked_points(np.reshape(self.polygon, (-1, 2)), "the area", geographic)
        if len(corners) > 2:
            return corners
        (west, south), (east, north) = corners
        if geographic and east < west:  # across the antimeridian
            east += 360
        ring = np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])
        count = _POINTS_A_SIDE if geographic else 1  # parallels are curves on the plane
        return np.linspace(ring[:-1], ring[1:], count, endpoint=False, axis=1).reshape(-1, 2)

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        """A box in the middle of the data, of about a track's size but no larger than most of the data."""
        if data.dims == 1:
            return {"polygon": (0, 0, 1, 1)}
        some = data.flat[:: max(1, len(data.points) // 5000), :2]
        middle = some[np.linalg.norm(some - np.median(some, axis=0), axis=1).argmin()]
        bulk = np.ptp(np.quantile(some, [0.05, 0.95], axis=0), axis=0).max() or np.inf
        half = min(data.scale / 4, bulk / 4, 1e6 if data.geographic else np.inf)
        corners = data.frame.from_plane(middle + half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))
        return {"polygon": tuple(float(f"{value:.8g}") for value in corners.ravel())}


class _Area:
    """A polygon on a plane of its own, so that it may lie anywhere on Earth."""

    def __init__(self, outline: Floats, data: Dataset) -> None:
        import shapely

        self.data, self.frame = data, Frame.around(outline, data.geographic)
        corners = self.frame.to_plane(outline)
        self.centre = np.zeros(2) if data.geographic else corners.mean(axis=0)
        self.radius = self._radii(corners).max()
        if data.geographic and self.radius > _FARTHEST_CORNER:
            raise InputError("An area must fit into half of the globe.")
        # A lasso drawn by hand often crosses itself.
        self.shape = shapely.make_valid(shapely.Polygon(corners), method="structure", keep_collapsed=False)
        if self.shape.is_empty:
            raise InputError("The corners enclose no area.")
        shapely.prepare(self.shape)

    def _radii(self, flat: Floats) -> Floats:
        return np.asarray(np.hypot(*(flat - self.centre).T))

    def holds(self, points: Floats) -> Flags:
        import shapely

        inside = np.zeros(len(points), bool)
        low, high = np.reshape(self.shape.bounds, (2, 2))
        for rows in chunks(len(points), _POINTS_A_CHUNK):
            report(rows.start / len(points))
            x, y = self.frame.to_plane(points[rows, :2]).T
            near = (low[0] <= x) & (x <= high[0]) & (low[1] <= y) & (y <= high[1])
            inside[rows][near] = shapely.intersects_xy(self.shape, x[near], y[near])
        return inside

    def crossed(self, tracks: Flags, leaving: bool) -> Flags:
        """Which of the marked tracks enter the area, or leave it, between two of their points."""
        import shapely

        data, found = self.data, np.zeros(len(self.data.points), bool)
        if leaving and self.shape.area >= self.shape.convex_hull.area * (1 - 1e-12):
            return found[: len(data)]
        all_ends = np.flatnonzero(np.repeat(tracks, data.counts) & (data.steps > 0))
        for part in chunks(len(all_ends), _POINTS_A_CHUNK):
            report(part.start / len(all_ends))
            ends = all_ends[part]
            first, second = (self.frame.to_plane(data.points[rows, :2]) for rows in (ends - 1, ends))
            # Only these can come near. It also rules out steps on the far side of the globe, which the
            # plane tears apart. The margin covers the plane's error in distance.
            near = 0.99 * (self._radii(first) + self._radii(second)) - data.steps[ends] <= 2 * self.radius
            steps = shapely.linestrings(np.stack([first[near], second[near]], axis=1))
            crossing = (
                ~shapely.covers(self.shape, steps) if leaving else shapely.intersects(self.shape, steps)
            )
            found[ends[near]] = crossing
        return count_by_track(data, found) > 0
