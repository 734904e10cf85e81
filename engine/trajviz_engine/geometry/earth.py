"""Longitude and latitude as Earth-centred metres, and as metres on a local plane."""

import math
from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, inlined, kernel
from trajviz_engine.geometry.spaces import GLOBE, Globe, Point, dot, minus, point_at

MEAN_RADIUS = 6_371_008.8
_EQUATOR_RADIUS = 6_378_137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3
_CHORD_IS_GEODESIC = 10e3  # metres; they differ by a millimetre here


@inlined
def _centred(lon: float, lat: float, height: float) -> Point:
    lon, lat = math.radians(lon), math.radians(lat)
    sine = math.sin(lat)
    normal = _EQUATOR_RADIUS / math.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
    ring = (normal + height) * math.cos(lat)
    return ring * math.cos(lon), ring * math.sin(lon), (normal * (1 - ECCENTRICITY_SQUARED) + height) * sine


@kernel
def _all_centred(points: Floats) -> Floats:
    centred = np.empty((len(points), 3))
    for i in range(len(points)):
        height = points[i, 2] if points.shape[1] > 2 else 0.0
        centred[i, 0], centred[i, 1], centred[i, 2] = _centred(points[i, 0], points[i, 1], height)
    return centred


def earth_centred(points: Floats) -> Floats:
    """(lon, lat[, height]) in degrees and metres as Earth-centred x, y, z in metres."""
    return frozen(_all_centred(frozen(points)))


@inlined
def _lon_lat(p: Point) -> tuple[float, float]:
    ring = math.hypot(p[0], p[1]) * (1 - ECCENTRICITY_SQUARED)
    return math.degrees(math.atan2(p[1], p[0])), math.degrees(math.atan2(p[2], ring))


@kernel
def _project(globe: Globe, points: Floats, lon: float, lat: float, flat: Floats) -> None:
    centre = _centred(lon, lat, 0.0)
    lon, lat = math.radians(lon), math.radians(lat)
    east = (-math.sin(lon), math.cos(lon), 0.0)
    north = (-math.sin(lat) * math.cos(lon), -math.sin(lat) * math.sin(lon), math.cos(lat))
    for i in range(len(points)):
        p = _centred(points[i, 0], points[i, 1], 0.0)
        x, y = dot(globe, minus(p, centre), east), dot(globe, minus(p, centre), north)
        reach, distance = math.sqrt(x * x + y * y), globe.distance(p, centre)
        flat[i, 0] = x * distance / reach if reach else 0.0
        flat[i, 1] = y * distance / reach if reach else distance


@kernel
def _middle(points: Floats) -> tuple[float, float]:
    x = y = z = 0.0
    for i in range(len(points)):
        p = _centred(points[i, 0], points[i, 1], 0.0)
        x, y, z = x + p[0], y + p[1], z + p[2]
    return _lon_lat((x, y, z))


@kernel
def _own_planes(globe: Globe, points: Floats, offsets: Ints) -> Floats:
    flat = points.copy()
    for track in range(len(offsets) - 1):
        start, stop = offsets[track], offsets[track + 1]
        lon, lat = _middle(points[start:stop])
        _project(globe, points[start:stop], lon, lat, flat[start:stop])
    return flat


def own_planes(points: Floats, offsets: Ints) -> Floats:
    """Each track in metres on a plane of its own, for methods that see shape and not position."""
    return frozen(_own_planes(GLOBE, frozen(points), frozen(offsets, np.int64)))


@dataclass(frozen=True)
class Frame:
    """A plane to draw and grid on: metres east and north of `centre` (azimuthal equidistant).

    Distances from the centre are true; others stretch by 0.4 % at 1,000 km from it. With no centre
    the data is planar already and stays as it is. A third coordinate passes through.
    """

    centre: tuple[float, float] | None = None

    @classmethod
    def around(cls, points: Floats, geographic: bool) -> "Frame":
        if not geographic:
            return cls()
        return cls(_middle(frozen(points[:: max(1, len(points) // 20_000)])))

    def to_plane(self, points: Floats) -> Floats:
        if self.centre is None:
            return points
        flat = np.array(points, np.float64, order="C")
        _project(GLOBE, frozen(points), float(self.centre[0]), float(self.centre[1]), flat)
        return flat

    def from_plane(self, flat: Floats) -> Floats:
        if self.centre is None:
            return flat
        points = np.array(flat, np.float64, order="C")
        target = points[:, :2].copy()
        aim = target.copy()
        for _ in range(7):  # the sphere's inverse is off by under 1 %, so each round gains two digits
            points[:, :2] = _from_plane_on_sphere(aim, *self.centre)
            aim += target - self.to_plane(points)[:, :2]
        return points


def _from_plane_on_sphere(flat: Floats, lon: float, lat: float) -> Floats:
    angle = np.hypot(*flat.T) / MEAN_RADIUS
    east, north = flat.T * np.sinc(angle / np.pi) / MEAN_RADIUS
    sine, cosine = math.sin(math.radians(lat)), math.cos(math.radians(lat))
    up, out = sine * np.cos(angle) + cosine * north, cosine * np.cos(angle) - sine * north
    lons = (lon + np.degrees(np.arctan2(east, out)) + 180) % 360 - 180
    return np.column_stack([lons, np.degrees(np.arctan2(up, np.hypot(east, out)))])


@kernel
def _ground_steps(globe: Globe, centred: Floats) -> Floats:
    steps = np.zeros(len(centred))
    for i in range(1, len(centred)):
        steps[i] = globe.distance(point_at(globe, centred, i - 1), point_at(globe, centred, i))
    return steps


def step_lengths(points: Floats, starts: Ints, geographic: bool) -> Floats:
    """The length of the step that ends at each point, geodesic if geographic; 0 at the `starts` of tracks."""
    if geographic:
        steps = _ground_steps(GLOBE, earth_centred(points[:, :2]))
    else:
        moves = np.diff(points, axis=0, prepend=points[:1])
        steps = np.sqrt(np.einsum("ij,ij->i", moves, moves))
    steps[starts] = 0
    if geographic and len(far := np.flatnonzero(steps > _CHORD_IS_GEODESIC)):
        from pyproj import Geod

        steps[far] = Geod(ellps="WGS84").inv(*points[far - 1, :2].T, *points[far, :2].T)[2]
    if geographic and points.shape[1] > 2:
        steps = np.hypot(steps, np.diff(points[:, 2], prepend=points[:1, 2]))
        steps[starts] = 0
    return steps
