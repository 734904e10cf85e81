"""JSON: GeoJSON, OGC Moving Features, and plain lists of records."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import report
from trajviz_engine.core.text import unused
from trajviz_engine.io import ground, limits, names
from trajviz_engine.io.files import File
from trajviz_engine.io.formats.arrays import track_batches
from trajviz_engine.io.formats.frames import series_of
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import NoTrajectories, parsing
from trajviz_engine.io.table import LINE, Batch, Log, column_names, in_batches

Record = dict[str, Any]

_LINES = ("LineString", "MultiPoint", "MovingPoint")
_VISIBLE = re.compile(r"\S")  # the record separator of GeoJSON sequences counts as a space
_SHAPE = "\0"  # a key that no property has


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    with file.text(options.encoding, limits.DOCUMENT_BYTES) as stream:
        text = stream.read()
    # Anything may stand anywhere in JSON; whatever does not fit fails in one of these ways.
    failures = ValueError, TypeError, LookupError, AttributeError, OverflowError, pl.exceptions.PolarsError
    try:
        with parsing("GeoJSON, Moving Features JSON or a list of records", *failures):
            found = list(_batches(_values(text), log))
    except RecursionError:
        raise InputError(f"It is nested more than {limits.NESTING} deep, which is the limit.") from None
    yield from found


def _values(text: str) -> list[Any]:
    """The one value of a document, or the many of a file that has one on each line."""
    seen = count(1)

    def passing(value: Record) -> Record:  # lets the window paint, and the user cancel
        if not next(seen) % 1000:
            report(None)
        return value

    decoder, values, end = json.JSONDecoder(object_hook=passing), [], 0
    while start := _VISIBLE.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    return values


def _batches(values: list[Any], log: Log) -> Iterator[Batch]:
    root = values[0] if len(values) == 1 else values
    items = root
    if isinstance(root, dict):
        lists = [
            each for each in root.values() if each and isinstance(each, list) and isinstance(each[0], dict)
        ]
        geometric = {"coordinates", "geometry", "temporalGeometry"} & root.keys()
        items = (
            root["features"]
            if "features" in root
            else [root]
            if geometric
            else max(lists, key=len, default=[])
        )
    if not isinstance(items, list) or not items:
        raise NoTrajectories("It holds no features and no list of records.")
    if isinstance(items[0], list):
        tracks = items if items[0] and isinstance(items[0][0], list) else [items]
        yield from track_batches([np.array(track, np.float64, ndmin=2) for track in tracks], {})
    elif not isinstance(items[0], dict):
        raise NoTrajectories("It holds no features and no list of records.")
    elif (
        items[0].get("type") == "Feature"
        or {"geometry", "temporalGeometry"} & items[0].keys()
        or {"type", "coordinates"} <= items[0].keys()
    ):
        yield from _features(
            items, _crs(root if isinstance(root, dict) else {}) or _crs(items[0]) or ground.DEGREES, log
        )
    else:
        yield from in_batches(_table([(number, _flat(item)) for number, item in enumerate(items, 1)]))


def _features(features: list[Record], crs: str, log: Log) -> Iterator[Batch]:
    lines, points, others = [], [], []
    for number, feature in enumerate(features, 1):
        if not number % 1000:
            report(None)
        record = _flat(feature.get("properties") or {})
        if feature.get("id") is not None and "id" not in record:
            record["feature_id"] = feature["id"]
        shape = feature.get("temporalGeometry") or feature.get("geometry") or feature
        if shape.get("type") == "Point":
            points.append((number, record | {_SHAPE: shape["coordinates"]}))
        elif parts := _parts(shape):
            lines.append((number, _line(record, parts, feature)))
        else:
            others.append(number)
    log.drop("not a point or a line", others)
    if lines:
        log.drop("a marker beside the lines", [number for number, _ in points])
        rows = _table(lines)
        name = unused("geometry", rows.columns)
        shapes = series_of([record[_SHAPE] for _, record in lines]).cast(pl.List(pl.List(pl.Float64)))
        yield from in_batches(
            rows.with_columns(shapes.alias(name)), 5000, known={"geometry": name, "crs": crs}
        )
    elif points:
        import shapely

        rows = _table(points)
        name = unused("geometry", rows.columns)
        positions = np.array(
            [[*record[_SHAPE], np.nan, np.nan, np.nan][:3] for _, record in points], np.float64
        )
        shapes = pl.Series(name, shapely.to_wkb(shapely.points(positions)).tolist(), pl.Binary)
        yield from in_batches(rows.with_columns(shapes), known={"geometry": name, "crs": crs}, places=True)
    else:
        raise NoTrajectories("It holds no points or lines.")


def _parts(shape: Record) -> list[Record]:
    """The lines in a geometry, which follow each other in one trajectory."""
    if shape.get("type") == "MultiLineString":
        return [{"coordinates": part} for part in shape["coordinates"]]
    members = shape.get("geometries") or shape.get("prisms") or ()
    return [shape] if shape.get("type") in _LINES else [part for member in members for part in _parts(member)]


def _line(record: Record, parts: list[Record], feature: Record) -> Record:
    for name, value in record.items():
        if (
            isinstance(value, list)
            and len(value) == len(parts)
            and all(isinstance(each, list) for each in value)
        ):
            record[name] = [item for each in value for item in each]  # a list for each part
    record[_SHAPE] = [position for part in parts for position in part["coordinates"]]
    if stamps := [stamp for part in parts for stamp in part.get("datetimes", ())]:
        if len(stamps) != len(record[_SHAPE]):
            raise InputError(f"A moving point has {len(record[_SHAPE])} positions but {len(stamps)} times.")
        record = {"datetimes": stamps} | record
        for group in feature.get("temporalProperties") or ():
            for name, series in group.items():
                if isinstance(series, dict) and "values" in series:
                    at = dict(zip(group["datetimes"], series["values"]))
                    record[name] = [at.get(stamp) for stamp in stamps]
    for name in names.called("time", record):
        if isinstance(record[name], list) and len(record[name]) != len(record[_SHAPE]):
            raise InputError(f"A line has {len(record[_SHAPE])} positions but {len(record[name])} times.")
    return record


def _flat(record: Record, prefix: str = "", depth: int = 0) -> Record:
    """Nested objects as columns of their own. togeojson's `coordinateProperties` keep their bare names."""
    limits.require_at_most(depth, limits.NESTING, "levels of nesting")
    flat: Record = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, "" if name == "coordinateProperties" else f"{prefix}{name}.", depth + 1)
        else:
            flat[prefix + name] = value
    return flat


def _table(records: list[tuple[int, Record]]) -> pl.DataFrame:
    keys = [key for key in {key: None for _, record in records for key in record} if key != _SHAPE]
    limits.require_at_most(len(keys), limits.COLUMNS, "columns")
    columns = {
        name: series_of([record.get(key) for _, record in records])
        for name, key in zip(column_names(keys), keys)
    }
    return pl.DataFrame({LINE: pl.Series([number for number, _ in records], dtype=pl.UInt32)} | columns)


def _crs(holder: Record) -> str | None:
    """The standard allows degrees only, but older files and GDAL name other systems."""
    crs = holder.get("crs") or (holder.get("temporalGeometry") or {}).get("crs")
    name = crs.get("properties", {}).get("name") if isinstance(crs, dict) else crs
    if not name:
        return None
    return ground.DEGREES if name.endswith("CRS84") else str(name)
