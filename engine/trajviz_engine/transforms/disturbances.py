"""Changes that show what a measure is blind to: affine transforms, noise, time warp, lost points."""

import math
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, as_trajectory
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.transforms.resampling import points_at

_FARTHEST = 19e6  # metres from a track's middle; the antipode is at 20e6
_WARP_WAVES = np.arange(1, 5) * np.pi


def rotation_matrix(degrees: float, dims: int = 2, axis: str = "z") -> Floats:
    """Anticlockwise, seen from the tip of the axis. 2D points turn about z only, and a series not at all."""
    matrix = np.eye(dims)
    i, j = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    if max(i, j) < dims:
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        if not degrees % 90:
            cosine, sine = round(cosine), round(sine)
        matrix[[i, i, j, j], [i, j, i, j]] = cosine, -sine, sine, cosine
    return matrix


def homogeneous(linear: Floats, shift: Floats | float = 0.0) -> Floats:
    matrix = np.eye(len(linear) + 1)
    matrix[:-1, :-1], matrix[:-1, -1] = linear, shift
    return matrix


def transformed(points: Floats, matrix: Floats) -> Floats:
    """The points under a matrix in homogeneous coordinates."""
    linear, first = matrix[:-1, :-1], points[0]
    # Offsets from the first point keep a parked track exactly parked, however the product rounds.
    moved: Floats = (points - first) @ linear.T + (linear @ first + matrix[:-1, -1])
    return moved


def extent(points: Floats) -> float:
    """The diagonal of the bounding box, or 1 for a parked track."""
    return float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0


def kept_points(count: int, percent: float, seed: int) -> Ints:
    """Those left after some are dropped at random. The ends stay; a larger share drops the same and more."""
    inner = np.random.default_rng(seed).permutation(np.arange(1, count - 1))
    return np.delete(np.arange(count), inner[: round(len(inner) * percent / 100)])


def _shift_parameter(axis: str) -> Any:
    help = f"Move along {axis}, by a share of the track's extent."
    return parameter(0, help, unit="%", low=-1e6, high=1e6, slider=(-100, 100), only_3d=axis == "z")


def angle_parameter(axis: str, default: float = 0) -> Any:
    help = f"Turn anticlockwise about the {axis} axis through the track's centre."
    label = "Rotate" if axis == "z" else f"Rotate {axis}"
    return parameter(
        default, help, label=label, unit="°", low=-360, high=360, slider=(-180, 180), only_3d=axis != "z"
    )


class Disturbance(Parameters):
    """Sizes are shares of the track's extent, and the affine part acts about the track's centre.

    Geographic tracks are changed in metres on the ground. The values of a plain series are its x.
    """

    rotate: float = angle_parameter("z")
    rotate_x: float = angle_parameter("x")
    rotate_y: float = angle_parameter("y")
    scale: float = parameter(1, "Enlarge by this factor.", unit="×", low=1e-6, high=1e6, slider=(0.2, 3))
    shift_x: float = _shift_parameter("x")
    shift_y: float = _shift_parameter("y")
    shift_z: float = _shift_parameter("z")
    shear: float = parameter(0, "Add this multiple of y to x.", low=-100, high=100, slider=(-1, 1))
    mirror: bool = parameter(False, "Flip x about the track's centre.")
    noise: float = parameter(
        0,
        "Gaussian noise on each coordinate; its deviation is this share of the track's extent.",
        unit="%",
        low=0,
        high=100,
        slider=(0, 5),
    )
    warp: float = parameter(
        0,
        "Run faster and slower along the same path, by up to this share.",
        label="Time warp",
        unit="%",
        low=0,
        high=100,
    )
    drop: float = parameter(
        0, "Drop this share of the points at random. The ends stay.", unit="%", low=0, high=100
    )
    reverse: bool = parameter(False, "Travel from the end to the start.")
    seed: int = parameter(
        0,
        "Another seed draws other noise, warps and dropped points.",
        low=0,
        slider=(0, 50),
        when=lambda self: self.noise or self.warp or self.drop,
    )

    def factors(self, points: Floats) -> dict[str, Floats]:
        """The affine parts, about the origin and in the order that they act, in homogeneous coordinates."""
        dims = points.shape[1]
        shear = np.eye(dims)
        shear[0, 1:2] = self.shear
        turn_x, turn_y = rotation_matrix(self.rotate_x, dims, "x"), rotation_matrix(self.rotate_y, dims, "y")
        shift = np.array([self.shift_x, self.shift_y, self.shift_z])[:dims] / 100 * extent(points)
        return {
            "mirror": homogeneous(np.diag([-1.0 if self.mirror else 1.0, 1, 1][:dims])),
            "scale": homogeneous(np.eye(dims) * self.scale),
            "shear": homogeneous(shear),
            "rotate": homogeneous(rotation_matrix(self.rotate, dims) @ turn_y @ turn_x),
            "shift": homogeneous(np.eye(dims), shift),
        }

    def matrix(self, points: Floats) -> Floats:
        """The whole affine part for these planar (n, dims) points, in homogeneous coordinates."""
        centre = points.mean(axis=0)
        product = np.linalg.multi_dot(list(self.factors(points).values())[::-1])
        return homogeneous(product[:-1, :-1], product[:-1, -1] + (centre - product[:-1, :-1] @ centre))

    def positions(self, count: int) -> Floats:
        """Where the result's points come from, as fractional indices of a track of `count` points."""
        positions = np.arange(count, dtype=np.float64)
        if self.warp and count > 2:
            weights = np.random.default_rng([self.seed, 1]).normal(size=len(_WARP_WAVES))
            phases = np.outer(positions / (count - 1), _WARP_WAVES)
            steepest = max(float(abs(np.cos(phases) @ weights).max()), 1e-300)
            lead = np.sin(phases) @ (weights / _WARP_WAVES) / steepest * self.warp / 100 * (count - 1)
            positions[1:-1] += lead[1:-1]
            positions = np.maximum.accumulate(positions.clip(0, count - 1))
        return positions[kept_points(count, self.drop, self.seed)][:: -1 if self.reverse else 1]

    def apply(self, track: TrajectoryLike) -> Trajectory:
        """The disturbed copy. It keeps the id, the label, and the times of setting out and arriving."""
        track = as_trajectory(track)
        points, times = points_at(track.points, self.positions(len(track)), track.geographic), track.times
        kept = kept_points(len(track), self.drop, self.seed)
        if times is not None:
            times = times[0] + (times[-1] - times[kept][::-1]) if self.reverse else times[kept]
        frame = Frame.around(track.points, track.geographic)
        flat = frame.to_plane(track.points)
        matrix = self.matrix(flat)
        if self.noise or not np.array_equal(matrix, np.eye(len(matrix))):
            moved = transformed(frame.to_plane(points), matrix)
            if self.noise:
                noise = np.random.default_rng([self.seed, 2]).normal(size=flat.shape)[kept]
                moved += noise * (self.noise / 100 * extent(flat) * self.scale)
            if track.geographic and np.hypot(moved[:, 0], moved[:, 1]).max() > _FARTHEST:
                raise InputError("The track would reach round the globe. Take a smaller scale or shift.")
            points = frame.from_plane(moved)
        return track.replace(points=points, times=times)
