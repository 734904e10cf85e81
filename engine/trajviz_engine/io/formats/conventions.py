"""Tables whose meaning is a convention of their source: GeoLife, TUM, KITTI, Porto and Danish AIS."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.io import ground, names
from trajviz_engine.io.files import File
from trajviz_engine.io.formats.layout import Layout
from trajviz_engine.io.problems import Companion
from trajviz_engine.io.table import LINE, Batch, file_columns

GEOLIFE = Layout(["lat", "lon", "unused", "feet", "days", "date", "time"], 0, 6)

_FOOT = 0.3048
_NO_ALTITUDE = -777
_PORTO_INTERVAL = 15
_TUM = ["timestamp", "x", "y", "z", "qx", "qy", "qz", "qw"]
_KITTI = ["r11", "r12", "r13", "x", "r21", "r22", "r23", "y", "r31", "r32", "r33", "z"]


def is_geolife(file: File, lines: list[str]) -> bool:
    return file.suffix == ".plt" and len(lines) > 2 and lines[2].lower().startswith("altitude is in")


def known_from_names(columns: list[str]) -> dict[str, Any]:
    keys = set(map(names.key, columns))
    if {"polyline", "timestamp"} <= keys and keys & {"tripid", "calltype", "taxiid"}:
        return {"interval": _PORTO_INTERVAL, "crs": ground.DEGREES}
    return {"date_order": "dmy"} if {"typeofmobile", "mmsi"} <= keys else {}


def recognised(tables: Iterator[pl.DataFrame], file: File, layout: Layout, separator: str) -> Iterator[Batch]:
    first = next(tables)
    tables = chain([first], tables)
    if layout is GEOLIFE:
        feet = pl.col("feet").cast(float, strict=False).replace(_NO_ALTITUDE, None)
        # OziExplorer, whose format this is, may give the day count alone.
        dated = first["date"].str.contains(r"^\d{4}-").any()
        known = {"time": "date+time"} if dated else {"time": "days", "time_unit": "excel"}
        for rows in tables:
            rows = rows.select(LINE, "lat", "lon", *known["time"].split("+"), elevation=feet * _FOOT)
            yield Batch(rows, known | {"id": "none"})
        return
    columns = file_columns(first)
    if len(columns) == 1 and file.stem.lower().endswith(("times", "timestamps")):
        raise Companion("It holds times alone. They are read with the poses of the same name; open those.")
    pose = None if layout.header else _pose_columns(first.drop(LINE).head(50))
    if pose is None:
        known = known_from_names(columns) | ({"separator": ";"} if separator == ";" else {})
        yield from (Batch(rows, known, named=bool(layout.header), text=True) for rows in tables)
        return
    poses = pl.concat(tables).rename(dict(zip(columns, pose)))
    if pose is _KITTI and (times := file.beside("_times.txt")):
        with times.text(None) as stream:
            stamps = stream.read().split()
        if len(stamps) != len(poses):
            raise InputError(f"It has {len(poses):,} poses, but {times.name} has {len(stamps):,} times.")
        poses = poses.with_columns(time=pl.Series(stamps))
    yield Batch(poses, {"id": "none", "crs": ground.PLANAR}, text=True)


def _pose_columns(rows: pl.DataFrame) -> list[str] | None:
    """Poses give themselves away by their rotations: a unit quaternion, or an orthonormal matrix."""
    if rows.width not in (len(_TUM), len(_KITTI)):
        return None
    values = rows.cast(pl.Float64, strict=False).drop_nulls().to_numpy().clip(-10, 10)
    if rows.width == len(_TUM):
        sizes = np.linalg.norm(values[:, 4:], axis=1)
    else:
        sizes = np.linalg.norm(values.reshape(-1, 3, 4)[:, :, :3], axis=2)
    return (
        (_TUM if rows.width == len(_TUM) else _KITTI)
        if len(values) and np.allclose(sizes, 1, atol=0.02)
        else None
    )
