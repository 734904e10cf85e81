"""The column names that tools and people use for each role, the likeliest first."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trajviz_engine.transforms.zones import OFFSET

ATTRIBUTE = "attribute_"
"""Written before the name of a column that would otherwise be read back in a role."""
HEIGHT = "z_coordinate"
"""The third coordinate of geographic data that was written as 3D."""
ELEVATION = "elevation"
ELAPSED = "elapsed_s"

_TRIPS = (
    "trajectoryid trajid trackid tripid tid trajectory traj track trip tracknumber tripnumber trackno "
    "trackfid flightid routeid strokeid stroke pathid sequenceid runid segmentid stormid sid particle"
)
_MOVERS = (
    "mmsi individuallocalidentifier individualid taglocalidentifier tagid icao24 icao hex objectid "
    "vehicleid taxiid cabid deviceid userid uid animalid agentid pedestrianid personid shipid vesselid "
    "callsign flight imo vehicle taxi cab device user animal individual bird agent person ship vessel "
    "subject participant player tag object"
)
_NAMES = {
    "id": f"id {_TRIPS} {_MOVERS} name vesselname title",
    "trip": _TRIPS,
    "mover": _MOVERS,
    "time": "time elapseds timestamp datetime basedatetime t ts trackedat isotime utc epoch unixtime "
    "times timestamps datetimes coordtimes when recordedat seconds secs millis ms elapsed stamp date "
    "zeit zeitstempel uhrzeit datum heure temps hora fecha tiempo frame frameid",
    "date": "date day datum fecha jour localdate utcdate gpsdate",
    "lon": "lon longitude lng long locationlong longitud länge längengrad laenge 经度",
    "lat": "lat latitude locationlat latitud breite breitengrad 纬度",
    "x": "x planarx easting east tx px xpos xcoord utmeasting rechtswert",
    "y": "y planary northing north ty py ypos ycoord utmnorthing hochwert",
    "z": "zcoordinate z planarz tz pz zpos zcoord",
    "series": "value series",
    "label": "label class classlabel gesture",
    "geometry": "geometry geom wkt thegeom wkb wkbgeometry polyline linestring coordinates coords path shape "
    "position location latlon latlng latlong lonlat",
    "elevation": "elevation ele altitude alt height heightaboveellipsoid",
}
_RANKS = {role: {name: rank for rank, name in enumerate(names.split())} for role, names in _NAMES.items()}
_WORDS = {
    "id": {"id", "identifier"},
    "time": {"time", "timestamp", "datetime", "t"},
    "lon": {"lon", "longitude", "lng", "long"},
    "lat": {"lat", "latitude"},
    "x": {"x", "easting"},
    "y": {"y", "northing"},
    "z": {"z"},
}
_NOT_POSITIONS = {
    "error",
    "err",
    "accuracy",
    "std",
    "acc",
    "accel",
    "acceleration",
    "gyro",
    "vel",
    "velocity",
}
_NOT_MOMENTS = {"zone", "used", "to", "delta", "diff", "step", "travel", "duration", "total", "gap", "eta"}


@lru_cache(4096)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in lower case, without a unit in brackets."""
    bare = re.sub(r"\([^()]*\)|\[[^][]*\]", " ", name[:200])
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold()))


def key(name: str) -> str:
    return "".join(words(name))


def called(role: str, columns: Iterable[str]) -> list[str]:
    """The columns that bear one of the role's own names."""
    ranks = _RANKS[role]
    return sorted((name for name in columns if key(name) in ranks), key=lambda name: ranks[key(name)])


def mentioning(role: str, columns: Iterable[str]) -> list[str]:
    """Those, and then the columns with a word of the role in their name, such as `gps_time`."""
    columns = list(columns)
    exact = called(role, columns)
    unlike = _NOT_MOMENTS if role == "time" else _NOT_POSITIONS
    return exact + [
        name
        for name in columns
        if name not in exact and not name.startswith(ATTRIBUTE)
        if _WORDS[role].intersection(words(name)) and not unlike.intersection(words(name))
    ]


def partner(name: str, role: str, other: str, columns: Iterable[str]) -> str | None:
    """The column that is to the `other` role what `name` is to its own: `pos_y` for `pos_x`."""

    def rest(column: str, its_role: str) -> tuple[str, ...]:
        return (
            () if called(its_role, [column]) else tuple(w for w in words(column) if w not in _WORDS[its_role])
        )

    return next((each for each in mentioning(other, columns) if rest(each, other) == rest(name, role)), None)


def coordinate_pairs(columns: Iterable[str]) -> list[tuple[str, str]]:
    """The pairs of columns that are named as x and y, degrees first."""
    columns = list(columns)
    pairs = [
        (x, y)
        for across, up in (("lon", "lat"), ("x", "y"))
        for x in mentioning(across, columns)
        if (y := partner(x, across, up, columns)) and y != x
    ]
    return sorted(pairs, key=lambda pair: not (called("lon", pair) or called("x", pair)))


def in_degrees(x: str, y: str) -> bool:
    return bool(mentioning("lon", [x, y]) and mentioning("lat", [x, y]))


def offset_named(name: str) -> str | None:
    """The zone in a name such as `Time (UTC+1)`."""
    found = re.search(rf"(?=UTC|GMT){OFFSET.pattern}(?![\d.])", name)
    return found[0] if found else None


def roles_named(cells: Iterable[str]) -> int:
    """How many roles a row of text names. A header has at least 2."""
    cells = list(cells)
    position = 2 if coordinate_pairs(cells) else len(called("geometry", cells) + called("x", cells)) > 0
    return position + sum(bool(called(role, cells)) for role in ("id", "time", "label"))
