"""Meridians and parallels for the part of the Earth that a window shows."""

import math

import numpy as np

from trajviz_engine.compiled import Flags, Floats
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
    mesh = np.mgrid[left:right:15j, bottom:top:15j].reshape(2, -1).T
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
    lons, lats = np.unique(lons.clip(west_edge, east_edge)), lats[abs(lats) <= 90]
    meridians = np.stack(np.broadcast_arrays(lons[:, None], along_lat), axis=-1)
    parallels = np.stack(np.broadcast_arrays(along_lon, lats[:, None]), axis=-1)
    flat = frame.to_plane(np.vstack([meridians, parallels]).reshape(-1, 2))
    if not world:
        flat[~is_on_map(frame, flat)] = np.nan
    lines = flat.reshape(-1, samples, 2)
    names = [_name((lon + 180) % 360 - 180, lon_decimals, "EW") for lon in lons.tolist()]
    names += [_name(lat, lat_decimals, "NS") for lat in lats.tolist()]
    places = _entries(lines, window, np.arange(len(lines)) >= len(lons))
    on_edge = np.concatenate([(lons == centre - 180) | (lons == centre + 180 - 1e-6), abs(lats) == 90])
    named = np.flatnonzero(~np.isnan(places[:, 0]) & ~on_edge)
    paths = np.hstack([lines, np.full((len(lines), 1, 2), np.nan)]).reshape(-1, 2)
    return (
        [Path(paths, width=1.0, colour="faint", opacity=0.3, fit=False)],
        [Labels(places[named], [names[line] for line in named], colour="muted", fit=False)],
    )


def _entries(lines: Floats, window: Window, parallel: Flags) -> Floats:
    """Where each of the (lines, points, 2) first lies well inside the window; NaN if it never does."""
    corner, size = np.array(window.box[:2]), np.subtract(window.box[2:], window.box[:2])
    shares = (lines - corner) / size
    starts, steps = shares[:, :-1], np.diff(shares, axis=1)
    # The names of parallels keep clear of those of meridians along the top.
    low, high = (0.04, 0.1), np.where(parallel[:, None, None], (0.96, 0.942), (0.96, 0.982))
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (low - starts) / steps, (high - starts) / steps
        enters = np.minimum(*crossings).max(axis=2, initial=0)
        inside = enters <= np.maximum(*crossings).min(axis=2, initial=1)
        first = np.arange(len(lines)), inside.argmax(axis=1)
        places = corner + size * (starts[first] + enters[first][:, None] * steps[first])
    return np.where(inside.any(axis=1)[:, None], places, np.nan)
