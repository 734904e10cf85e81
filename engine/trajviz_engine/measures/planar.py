"""How the 2D-only and the shape measures see 3D and geographic data."""

from typing import Any, Literal, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, checked_points, require_comparable
from trajviz_engine.geometry.earth import own_planes

PlaneName: TypeAlias = Literal["xy", "xz", "yz"]


def plane_parameter() -> Any:
    return parameter(None, "The plane that 3D data is seen on; this method is 2D.", only_3d=True)


def suggest_plane(data: Dataset) -> dict[str, Any]:
    return {"plane": "xy"} if data.dims == 3 else {}


def require_path(dims: int) -> None:
    if dims == 1:
        raise UnsuitableData("This method needs paths in 2D or 3D, not plain series.", "handwriting")


def on_plane(points: Floats, plane: PlaneName | None) -> Floats:
    """2D points as they are, and 3D points on the chosen plane."""
    if points.shape[1] == 2:
        return points
    require_path(points.shape[1])
    if plane is None:
        raise UnsuitableData(
            "This method is 2D and the data is 3D. Set plane to xy, xz or yz.", "handwriting"
        )
    return frozen(points[:, ["xyz".index(axis) for axis in plane]])


def shape_of(track: TrajectoryLike, name: str) -> Floats:
    """A track's points for a measure that ignores position: if geographic, metres on its own plane."""
    if not isinstance(track, Trajectory):
        return checked_points(track, name)
    return own_planes(track.points, np.array([0, len(track)])) if track.geographic else track.points


def shapes_of_pair(a: TrajectoryLike, b: TrajectoryLike) -> tuple[Floats, Floats]:
    """Both shapes. A geographic track may meet a planar one here, as neither has a unit any more."""
    first, second = shape_of(a, "A"), shape_of(b, "B")
    require_comparable((first.shape[1], second.shape[1]), (False, False))
    return first, second


def shapes_of(data: Dataset) -> Floats:
    return own_planes(data.points, data.offsets) if data.geographic else data.points


def ground_of(data: Dataset, plane: PlaneName | None) -> Dataset:
    """The data in two dimensions: geographic data without its height, and other 3D data on `plane`."""
    require_path(data.dims)
    return data if data.dims == 2 else data.derived(_on_plane, "xy" if data.geographic else plane, keep=1)


def _on_plane(data: Dataset, plane: PlaneName | None) -> Dataset:
    return data.replace(points=on_plane(data.points, plane))
