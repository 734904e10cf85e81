"""Spatial and temporal normalisation: new points at equal arc length, or at equal intervals of time."""

from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, kernel
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset, offsets_of
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, as_trajectory
from trajviz_engine.geometry.earth import ECCENTRICITY_SQUARED, earth_centred
from trajviz_engine.geometry.resampling import even_positions, interpolate, interpolate_on_globe

MOST_POINTS = 50_000_000
_POINTS_A_CHUNK = 200_000
_ROUNDING = 1e-9

Spacing: TypeAlias = Literal["distance", "time"]


def points_at(points: Floats, positions: Floats, geographic: bool) -> Floats:
    """The points at fractional indices; geographic ones lie on the shortest way between their neighbours."""
    positions = frozen(positions)
    result = interpolate(frozen(points), positions)
    if geographic:
        x, y, z = interpolate_on_globe(earth_centred(points[:, :2]), positions).T
        lons = np.degrees(np.arctan2(y, x))
        lats = np.degrees(np.arctan2(z, np.sqrt(x * x + y * y) * (1 - ECCENTRICITY_SQUARED)))
        before = points.take(positions.astype(np.int64), axis=0)
        lons += 360 * ((before[:, 0] > 180) & (lons < 0))  # some files count longitude from 0 to 360
        # A fix that is met, or a stay, keeps its exact coordinates.
        moved = (result[:, 0] != before[:, 0]) | (result[:, 1] != before[:, 1])
        np.copyto(result[:, 0], lons, where=moved)
        np.copyto(result[:, 1], lats, where=moved)
    return result


def times_at(times: Floats, positions: Floats) -> Floats:
    between = interpolate(frozen(times[:, None]), frozen(positions))[:, 0]
    return np.minimum(between, times[np.ceil(positions).astype(np.int64)])  # rounding must not pass a fix


def track_at(track: Trajectory, positions: Floats) -> Trajectory:
    """The track at never-falling fractional indices."""
    times = None if track.times is None else times_at(track.times, positions)
    return track.replace(points=points_at(track.points, positions, track.geographic), times=times)


@kernel
def _positions(gaps: Floats, offsets: Ints, new_offsets: Ints, step: float) -> Floats:
    """Indices, counted from the first of these tracks, that lie `step` apart, or span a track if it is 0."""
    positions = np.empty(new_offsets[-1] - new_offsets[0])
    for track in range(len(offsets) - 1):
        start, size = offsets[track], offsets[track + 1] - offsets[track]
        count = new_offsets[track + 1] - new_offsets[track]
        keys = np.zeros(size + 1)
        for i in range(1, size):
            keys[i] = keys[i - 1] + gaps[start + i]
        keys[size] = step * count  # a point past the end turns a step into a count
        own = even_positions(keys, count + 1) if step else even_positions(keys[:size], count)
        for k in range(count):
            positions[new_offsets[track] - new_offsets[0] + k] = start - offsets[0] + min(own[k], size - 1)
    return positions


class _Plan(NamedTuple):
    gaps: Floats
    offsets: Ints
    new_offsets: Ints
    step: float

    def positions(self, first: int, stop: int) -> Floats:
        return _positions(
            self.gaps, self.offsets[first : stop + 1], self.new_offsets[first : stop + 1], self.step
        )


class Resampling(Parameters):
    """Points at equal arc length or equal time, by count or by step. A plain series has no arc length,
    and its distance is counted in samples."""

    by: Spacing = parameter("distance", "Space the points evenly along the path, or in time.")
    count: int = parameter(
        60,
        "The points of each track, from its first to its last.",
        label="Points",
        low=2,
        high=MOST_POINTS,
        slider=(2, 200),
        when=lambda self: self.step is None,
    )
    step: float | None = parameter(
        None, "The spacing, in the data's unit or in seconds. It takes the place of the count.", positive=True
    )
    keep_end: bool = parameter(
        False,
        "Add the last point, though less than a step is left to it.",
        when=lambda self: self.step is not None,
    )

    def positions(self, track: TrajectoryLike) -> Floats:
        """Where the new points lie, as fractional indices of the old ones."""
        track = as_trajectory(track)
        return self._plan(track, np.array([0, len(track)])).positions(0, 1)

    def apply(self, track: TrajectoryLike) -> Trajectory:
        track = as_trajectory(track)
        return track_at(track, self.positions(track))

    def apply_all(self, data: DatasetLike) -> Dataset:
        """Every track, in the same order. A new point takes its other columns from the fix before it."""
        data = as_dataset(data)
        plan = self._plan(data, data.offsets)
        total = int(plan.new_offsets[-1])
        points = np.empty((total, data.dims))
        times = None if data.times is None else np.empty(total)
        rows = None if data.point_table is None else np.empty(total, np.int64)

        def fill(tracks: tuple[int, int]) -> None:
            old, new = (slice(*offsets[list(tracks)]) for offsets in (data.offsets, plan.new_offsets))
            positions = plan.positions(*tracks)
            points[new] = points_at(data.points[old], positions, data.geographic)
            if times is not None and data.times is not None:
                # An untimed neighbour's NaN must not leak into a track's last point.
                known = np.nan_to_num(data.times[old])
                times[new] = times_at(known, positions) + 0 * data.times[old][positions.astype(np.int64)]
            if rows is not None:
                rows[new] = old.start + positions.astype(np.int64)

        work = data.offsets + plan.new_offsets
        cuts = np.unique(np.r_[work.searchsorted(np.arange(0, work[-1], _POINTS_A_CHUNK)), len(data)])
        parallel_map(fill, list(pairwise(cuts.tolist())), "Resampling")
        columns = None if data.point_table is None or rows is None else data.point_table[rows]
        return data.replace(points=points, offsets=plan.new_offsets, times=times, point_table=columns)

    def _plan(self, data: Dataset | Trajectory, offsets: Ints) -> _Plan:
        if self.by == "distance":
            gaps = np.ones(len(data.points)) if data.dims == 1 else data.steps
        elif data.times is None or np.isnan(data.times[offsets[:-1]]).any():
            raise UnsuitableData("Resampling by time needs times on every track.", "ships")
        else:
            gaps = np.diff(data.times, prepend=data.times[0])
        if gaps.flags.writeable:
            gaps[offsets[:-1]] = 0
        counts = np.full(len(offsets) - 1, float(self.count))
        if self.step is not None:
            with np.errstate(over="ignore"):
                steps = np.add.reduceat(gaps, offsets[:-1]) / self.step
            counts = 1 + (np.ceil(steps - _ROUNDING) if self.keep_end else np.floor(steps + _ROUNDING))
        if counts.sum() > MOST_POINTS:
            remedy = "fewer points" if self.step is None else "a longer step"
            raise InputError(
                f"That would make {counts.sum():.3g} points, and the limit is {MOST_POINTS:,}. Take {remedy}."
            )
        new_offsets = frozen(offsets_of(counts.astype(np.int64)), np.int64)
        return _Plan(frozen(gaps), frozen(offsets, np.int64), new_offsets, self.step or 0.0)
