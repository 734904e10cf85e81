"""Outlines from a GeoJSON file, such as districts or a coast, drawn with the tracks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.trajectory import checked_points
from trajviz_engine.maps.projection import WorldFrame, is_on_map, map_frame
from trajviz_engine.maps.raster import Lines

MOST_BYTES = 50_000_000
MOST_POINTS = 500_000


def read_overlay(path: str | Path, geographic: bool) -> dict[str, Any]:
    """The points, lines and rings of a file as plain values, which a workspace can hold."""
    import shapely

    path = Path(path)
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is larger than {MOST_BYTES // 1_000_000} MB. Simplify it first.")
    try:
        document = json.loads(path.read_bytes())
        shapes = [each.get("geometry", each) for each in document.get("features", [document])]
        parts = np.array([shapely.geometry.shape(shape) for shape in shapes if shape], object)
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        shapely.errors.ShapelyError,
    ) as error:
        raise InputError(f"Cannot read {path.name} as GeoJSON: {error!s:.120}") from None
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts = shapely.get_parts(parts)
    areas = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    parts = np.concatenate([parts[~areas], shapely.get_rings(parts[areas])])
    parts = parts[~shapely.is_empty(parts)]
    points = checked_points(shapely.get_coordinates(parts), path.name)
    if geographic and (np.abs(points) > (360, 90)).any():
        raise InputError(f"{path.name} is not in degrees of longitude and latitude, as GeoJSON must be.")
    if geographic and len(points) + shapely.length(parts).sum() <= MOST_POINTS:
        parts = shapely.segmentize(parts, 1.0)  # a straight line in degrees bends on the map
        points = shapely.get_coordinates(parts)
    if len(points) > MOST_POINTS:
        raise InputError(f"{path.name} has more than {MOST_POINTS:,} points. Simplify it first.")
    return {
        "name": path.name,
        "points": points.ravel().tolist(),
        "counts": shapely.get_num_coordinates(parts).tolist(),
    }


def overlay_lines(data: Dataset, overlay: Mapping[str, Any]) -> Lines:
    """What `read_overlay` gave, on the dataset's map."""
    try:
        points, counts = (
            np.array(overlay["points"], np.float64).reshape(-1, 2),
            np.array(overlay["counts"], np.int64),
        )
        if (
            counts.ndim != 1
            or not 1 <= counts.min() <= counts.max() <= counts.sum() == len(points) <= MOST_POINTS
        ):
            raise ValueError
    except (ValueError, TypeError, KeyError, OverflowError):
        raise InputError("The saved overlay is damaged. Open its GeoJSON file again.") from None
    frame, offsets = map_frame(data), offsets_of(counts)
    flat = frame.to_plane(checked_points(points, "the overlay", data.geographic))
    joined = np.ones(len(flat), bool)
    if isinstance(frame, WorldFrame):
        joined = ~frame.crosses_seam(points)
    elif data.geographic:
        near = is_on_map(frame, flat)
        joined = near & np.roll(near, 1)
    joined[offsets[:-1]] = False
    return Lines(flat, offsets, joined)
