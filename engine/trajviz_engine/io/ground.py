"""Whether coordinates lie on the Earth, and if so their longitude and latitude."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.geometry.earth import MEAN_RADIUS
from trajviz_engine.io.problems import quoted

DEGREES = "EPSG:4326"
PLANAR = "planar"
PLANAR_WKT = 'LOCAL_CS["planar",UNIT["unknown",1]]'
"""How GIS files say that they are not on the Earth."""
FASTEST = 400.0
"""Metres a second: an airliner with the wind behind it."""


@dataclass(frozen=True)
class Motion:
    """The median of the steps in which a track moves, were its coordinates degrees."""

    metres: float
    speed: float
    """Metres in a unit of the times; 0 without times."""

    @classmethod
    def of(cls, x: Floats, y: Floats, times: Floats | None, tracks: Ints) -> "Motion":
        order = np.lexsort((tracks,) if times is None else (times, tracks))
        x, y, within = x[order], y[order], np.diff(tracks[order]) == 0
        with np.errstate(all="ignore"):
            east = ((np.diff(x) + 180) % 360 - 180) * np.cos(np.radians(y[1:]))
            steps = np.radians(np.hypot(east, np.diff(y))) * MEAN_RADIUS
            speeds = steps * 0 if times is None else steps / np.diff(times[order])
        moving = within & (steps > 0) & np.isfinite(speeds)
        return cls(*(float(np.median(each[moving])) if moving.any() else 0.0 for each in (steps, speeds)))


def off_the_earth(lon: Floats, lat: Floats) -> np.ndarray:
    return np.asarray(~((lon >= -360) & (lon <= 360) & (lat >= -90) & (lat <= 90)))


def could_be_degrees(x: Floats, y: Floats) -> bool:
    """A stray point does not decide it."""
    return bool(off_the_earth(x, y).mean() <= 0.001)


def looks_swapped(lon: Floats, lat: Floats) -> bool:
    """Whether the latitudes run past the poles as longitudes would, and not just by a stray value."""
    beyond = lat[((lat > 90) | (lat < -90)) & (lon != 181)]  # AIS sends 181, 91 for "unknown"
    many = 2 * len(beyond) > len(lat) or (
        100 * len(beyond) > len(lat) and len(np.unique(beyond[:10_000])) >= 10
    )
    return many and 100 * int(np.count_nonzero(np.abs(lon) > 90)) < len(beyond)


def in_degrees(x: Floats, y: Floats, crs: str) -> tuple[Floats, Floats] | None:
    """WGS 84 longitude and latitude, or None for a system that is not tied to the Earth."""
    if crs.lower() in (PLANAR, "none"):
        return None
    if crs.upper() in (DEGREES, "4326", "WGS84"):
        return x, y
    import pyproj

    try:
        system = pyproj.CRS.from_user_input(crs)
        if system.is_engineering:
            return None
        if not system.is_geographic and not system.is_projected:
            raise InputError(f"The coordinate system {quoted(crs)} is neither geographic nor projected.")
        transformer = pyproj.Transformer.from_crs(system.to_2d(), DEGREES, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(
            f"The coordinate system {quoted(crs)} is unknown. Give one such as EPSG:32633, or {PLANAR}."
        ) from None
    parts = parallel_map(
        lambda rows: transformer.transform(x[rows], y[rows]), chunks(len(x), 100_000), "Projecting"
    )
    return np.hstack([part[0] for part in parts]), np.hstack([part[1] for part in parts])
