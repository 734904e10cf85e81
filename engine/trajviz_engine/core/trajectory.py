"""One trajectory, and the checks on points that come from outside."""

import dataclasses
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core.errors import InputError
from trajviz_engine.geometry.earth import Frame, earth_centred, step_lengths

LARGEST_COORDINATE = 1e75  # fourth powers, as in a squared area, stay finite


def as_points(values: Any, name: str = "the trajectory") -> Floats:
    """Read-only float64 points of shape (n, 1 to 3). A plain series becomes one column."""
    try:
        if np.iscomplexobj(values) or np.ma.is_masked(values):
            raise ValueError("it holds complex or masked values")
        points = np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot read {name} as an array of numbers: {error}") from None
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2 or not 1 <= points.shape[1] <= 3:
        raise InputError(f"The shape of {name} is {points.shape}; give a series, or (n, 2) or (n, 3) points.")
    if not len(points):
        raise InputError(f"There are no points in {name}.")
    return frozen(points)


def first_bad_point(points: Floats, geographic: bool) -> tuple[int, str] | None:
    """The first point that cannot be measured, and what is wrong with it."""
    # On more numbers BLAS starts threads, which go on spinning while ours need the cores.
    if not geographic and points.size < 4000 and np.vdot(points, points) < LARGEST_COORDINATE**2:
        return None
    if not -LARGEST_COORDINATE < points.min() <= points.max() < LARGEST_COORDINATE:
        index = int(np.argmin((np.abs(points) < LARGEST_COORDINATE).all(axis=1)))
        return index, f"is {tuple(points[index].tolist())}; coordinates must be finite and below 1e75"
    if geographic and points.shape[1] < 2:
        return 0, "has one coordinate; geographic points need longitude and latitude"
    if geographic and (beyond := np.abs(points[:, 1]) > 90).any():
        index = int(np.argmax(beyond))
        return index, f"has latitude {points[index, 1]:g}; are longitude and latitude swapped?"
    return None


def checked_points(values: Any, name: str = "the trajectory", geographic: bool = False) -> Floats:
    points = as_points(values, name)
    if fault := first_bad_point(points, geographic):
        raise InputError(f"Point {fault[0]} of {name} {fault[1]}.")
    return points


def checked_times(values: Any, count: int, name: str) -> Floats:
    """Seconds, one for each point and never falling. Datetimes become Unix time; no zone means UTC."""
    try:
        given = np.asarray(values)
        if given.ndim == 1 and given.size and all(isinstance(stamp, datetime) for stamp in given):
            given = np.array([stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp() for stamp in given])
        elif given.dtype.kind == "M":
            given = given - np.datetime64(0, "s")
        times = np.array(given / np.timedelta64(1, "s") if given.dtype.kind == "m" else given, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot read the times of {name} as seconds: {error}") from None
    if times.shape != (count,):
        raise InputError(f"There are {count} points in {name}, but {times.size} times.")
    if not (finite := np.isfinite(times)).all():
        raise InputError(f"Point {np.argmin(finite)} of {name} has no valid time.")
    if (falling := times[1:] < times[:-1]).any():
        raise InputError(f"Time runs backwards at point {np.argmax(falling) + 1} of {name}; sort by time.")
    return frozen(times)


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """Points as in the file (lon, lat in degrees if `geographic`), with times in seconds or None."""

    points: Floats
    times: Floats | None = None
    id: str = ""
    label: str | None = None
    geographic: bool = False

    def __post_init__(self) -> None:
        name = f"trajectory {self.id!r}" if self.id else "the trajectory"
        points = frozen(checked_points(self.points, name, self.geographic).copy())
        object.__setattr__(self, "points", points)
        if self.times is not None:
            object.__setattr__(self, "times", checked_times(self.times, len(points), name))

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"<Trajectory {self.id!r}: {len(self)} points, {self.dims}D>"

    @property
    def dims(self) -> int:
        return int(self.points.shape[1])

    @property
    def unit(self) -> str:
        """The unit of lengths: "m", or "" for planar data."""
        return "m" if self.geographic else ""

    @cached_property
    def steps(self) -> Floats:
        """The length of the step that ends at each point; the first is 0."""
        return frozen(step_lengths(self.points, np.zeros(1, np.int64), self.geographic))

    @property
    def length(self) -> float:
        """The sum of the segments; geodesic metres for geographic data."""
        return float(self.steps.sum())

    @cached_property
    def embedded(self) -> Floats:
        """The coordinates that distances are taken on: Earth-centred metres if geographic."""
        return earth_centred(self.points) if self.geographic else self.points

    def replace(self, **changes: Any) -> "Trajectory":
        return dataclasses.replace(self, **changes)

    def part(self, start: int, stop: int) -> "Trajectory":
        times = None if self.times is None else self.times[start:stop]
        return self.replace(points=self.points[start:stop], times=times)


TrajectoryLike: TypeAlias = Trajectory | ArrayLike


def as_trajectory(track: TrajectoryLike, name: str = "the trajectory") -> Trajectory:
    return track if isinstance(track, Trajectory) else Trajectory(checked_points(track, name))


def require_comparable(dims: tuple[int, int], geographic: tuple[bool, bool]) -> None:
    if geographic[0] != geographic[1]:
        raise InputError(
            "One side is geographic and the other planar (a bare array is planar). "
            "Wrap degrees as tv.Trajectory(points, geographic=True)."
        )
    if dims[0] != dims[1]:
        raise InputError(f"One side is {dims[0]}D and the other {dims[1]}D; both need the same coordinates.")


@dataclass(frozen=True, eq=False)
class Pair:
    """Two comparable trajectories, and both on one plane for drawing."""

    a: Trajectory
    b: Trajectory
    frame: Frame
    flat_a: Floats
    flat_b: Floats

    @classmethod
    def of(cls, first: TrajectoryLike, second: TrajectoryLike) -> "Pair":
        a, b = as_trajectory(first, "A"), as_trajectory(second, "B")
        require_comparable((a.dims, b.dims), (a.geographic, b.geographic))
        frame = Frame.around(np.vstack([a.points, b.points]), a.geographic)
        return cls(a, b, frame, frame.to_plane(a.points), frame.to_plane(b.points))

    @property
    def unit(self) -> str:
        return self.a.unit
