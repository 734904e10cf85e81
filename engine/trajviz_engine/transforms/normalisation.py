"""A track's normal form: resampled, filtered, centred and scaled."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core.parameters import LENGTH, Parameters, parameter
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, as_trajectory
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.transforms.filters import FilterName, filtered
from trajviz_engine.transforms.resampling import Resampling, Spacing, points_at, times_at
from trajviz_engine.transforms.scaling import centred, standardised

Scaling: TypeAlias = Literal["mean_radius", "z_score"]

_FLAT = 1e-6  # an axis with this share of the widest spread holds only rounding, which must not be blown up


def axis_spreads(points: Floats) -> Floats:
    """Each axis's standard deviation; 0 for one along which the track does not move."""
    spreads = centred(frozen(points)).std(axis=0)
    return np.where(spreads > _FLAT * spreads.max(), spreads, 0.0)


def scaled(points: Floats, scaling: Scaling) -> Floats:
    """Centred, and divided by the mean radius or axis by axis. What does not move stays at zero."""
    if scaling == "mean_radius":
        return standardised(frozen(points))
    spreads = axis_spreads(points)
    return centred(frozen(points)) / np.where(spreads > 0, spreads, np.inf)


class Stages(NamedTuple):
    """The points after each stage, in metres on the track's own plane if it is geographic."""

    positions: Floats
    resampled: Floats
    filtered: Floats
    centred: Floats
    scaled: Floats


class Normalisation(Parameters):
    """Removes sampling, noise, position and size, and leaves the shape."""

    count: int = parameter(
        30,
        "Each track is resampled to this many points, unless a step is given.",
        label="Points",
        low=2,
        high=100_000,
        slider=(2, 200),
        when=lambda self: self.time_step is None or self.distance_step is None,
    )
    time_step: float | None = parameter(
        None, "The interval of temporal resampling.", unit="s", positive=True, slider=(0.01, 3600)
    )
    distance_step: float | None = parameter(
        None,
        "The arc length between points in spatial resampling.",
        label="Arc step",
        unit=LENGTH,
        positive=True,
    )
    by: Spacing = parameter(
        "distance", "The resampling that the later stages go on from.", label="Resample by"
    )
    filter: FilterName = parameter("kalman", "Smooth the resampled points.")
    strength: int = parameter(
        1,
        "The filter reaches about this many samples to each side.",
        low=1,
        high=100,
        slider=(1, 15),
        when=lambda self: self.filter != "none",
    )
    scaling: Scaling = parameter(
        "mean_radius", "Divide by the mean distance to the centre, or each axis by its own deviation."
    )

    def resampling(self, by: Spacing) -> Resampling:
        return Resampling(
            by=by, count=self.count, step=self.time_step if by == "time" else self.distance_step
        )

    def stages(self, track: Trajectory) -> Stages:
        positions = self.resampling(self.by).positions(track)
        frame = Frame.around(track.points, track.geographic)
        resampled = frame.to_plane(points_at(track.points, positions, track.geographic))
        smooth = filtered(resampled, self.filter, self.strength)
        return Stages(positions, resampled, smooth, centred(frozen(smooth)), scaled(smooth, self.scaling))

    def apply(self, track: TrajectoryLike) -> Trajectory:
        """The normal form. It is planar, and has no unit."""
        track = as_trajectory(track)
        stages = self.stages(track)
        times = None if track.times is None else times_at(track.times, stages.positions)
        return track.replace(points=stages.scaled, times=times, geographic=False)
