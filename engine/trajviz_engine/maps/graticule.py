"""Meridians and parallels for the part of the Earth that a window shows."""

import math

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Labels, Layer, Path
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.maps.projection import WorldFrame, is_on_map
from trajviz_engine.maps.raster import Window


def _round_degrees(low: float, high: float) -> tuple[Floats, int]:
    """About five round values that reach a little past the range, and the decimals that tell them apart."""
    wanted = max(high - low, 1e-7) / 4
    step = (
        text.round_number(wanted) if wanted < 12 else 15.0 if wanted < 22 else 30.0 if wanted < 50 else 60.0
    )
    values: Floats = np.arange(math.floor(low / step), math.ceil(high / step) + 1, dtype=np.float64) * step
    return values, max(0, -math.floor(math.log10(step)))


def _name(degrees: float, decimals: int, sides: str) -> str:
    side = "" if round(abs(degrees), decimals) in (0, 180) else " " + sides[int(degrees < 0)]
    return f"{abs(degrees):.{decimals}f}°{side}"


def graticule(frame: Frame, window: Window) -> tuple[list[Layer], list[Layer]]:
    """The lines, and their names along the top and the left of what is in view."""
    assert frame.centre is not None
    (left, bottom, right, top), centre = window.box, frame.centre[0]
    mesh = np.stack(np.meshgrid(np.linspace(left, right, 25), np.linspace(bottom, top, 25)), axis=-1).reshape(
        -1, 2
    )
    world = isinstance(frame, WorldFrame)
    seen = frame.from_plane(mesh if world else mesh[is_on_map(frame, mesh)])
    if not len(seen):
        return [], []
    east = (seen[:, 0] - centre + 180) % 360 - 180
    lons, lon_decimals = _round_degrees(centre + east.min(), centre + east.max())
    lats, lat_decimals = _round_degrees(seen[:, 1].min(), seen[:, 1].max())
    west_edge, east_edge = max(lons[0], centre - 180), min(lons[-1], centre + 180 - 1e-6)
    samples = int(np.clip(east_edge - west_edge, 9, 73))
    along_lon = np.linspace(west_edge, east_edge, samples)
    along_lat = np.linspace(min(lats[-1], 90), max(lats[0], -90), samples)
    lines = [
        (np.full(samples, lon), along_lat, _name((lon + 180) % 360 - 180, lon_decimals, "EW"))
        for lon in np.unique(lons.clip(west_edge, east_edge))
    ]
    meridians = len(lines)
    lines += [
        (along_lon, np.full(samples, lat), _name(lat, lat_decimals, "NS")) for lat in lats[abs(lats) <= 90]
    ]
    inner = np.add(
        window.box, np.array([0.04, 0.1, -0.04, -0.018]) * np.tile([right - left, top - bottom], 2)
    )
    paths, places, names = [], [], []
    for number, (lon, lat, name) in enumerate(lines):
        flat = frame.to_plane(np.column_stack([lon, lat]))
        if not world:
            flat[~is_on_map(frame, flat)] = np.nan
        paths += [flat, np.full((1, 2), np.nan)]
        fine = np.column_stack(
            [np.interp(np.arange(0, samples - 1, samples / 1500), range(samples), axis) for axis in flat.T]
        )
        # The names of parallels keep clear of those of meridians along the top.
        high = inner[2:] - (0, 0.04 * (top - bottom) * (number >= meridians))
        inside = fine[((fine >= inner[:2]) & (fine <= high)).all(axis=1)]
        on_edge = number < meridians and lon[0] in (centre - 180, centre + 180 - 1e-6)
        if len(inside) and not on_edge and abs(lat).min() < 90:
            places.append(inside[0])
            names.append(name)
    return (
        [Path(np.vstack(paths), width=1.0, colour="faint", opacity=0.3, fit=False)],
        [Labels(np.reshape(places, (-1, 2)), names, colour="muted", fit=False)],
    )
