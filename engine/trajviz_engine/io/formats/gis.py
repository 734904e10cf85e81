"""GeoPackage, Shapefile and FlatGeobuf, through GDAL."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.core.text import unused
from trajviz_engine.io import limits
from trajviz_engine.io.files import File
from trajviz_engine.io.formats.frames import plain_columns
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import AmbiguousInput, NoTrajectories, parsing
from trajviz_engine.io.table import Batch, Log, in_batches, numbered

POINTS_LAYER = "trajectory_points"
"""The layer that holds everything in a GeoPackage that trajviz wrote."""


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    import pyogrio

    if file.suffix == ".shp" and not (file.beside(".shx") and file.beside(".dbf")):
        raise InputError("A Shapefile needs its .shx and .dbf files beside it.")
    if file.suffix == ".shp" and file.size < 2 * int.from_bytes(file.start[24:28], "big"):
        raise InputError("It is cut off: its header promises more.")  # GDAL would give empty shapes
    if file.suffix == ".shx":
        raise NoTrajectories("It is the index of a Shapefile. Open the .shp file.")
    failures = RuntimeError, ValueError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException
    with file.on_disk() as path, parsing("a GIS file", *failures), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # GDAL's remarks on conformance
        layer = _layer(path, options.layer)
        count = pyogrio.read_info(path, layer=layer)["features"]
        limits.require_at_most(count, limits.ROWS, "features")
        details = {"layer": layer, "encoding": options.encoding, "datetime_as_string": True}
        with pyogrio.raw.open_arrow(path, **details) as (about, stream):
            rows = plain_columns(pl.DataFrame(stream))
    if len(rows) < count:
        raise InputError(f"It is cut off or damaged: {len(rows):,} of its {count:,} features can be read.")
    log.guess(layer=layer if file.suffix == ".gpkg" else None)
    known = {}
    if about["geometry_type"]:
        stored = about["geometry_name"] or "wkb_geometry"
        known["geometry"] = unused("geometry", set(rows.columns) - {stored})
        rows = rows.rename({stored: known["geometry"]})
    if crs := about["crs"]:
        known["crs"] = crs
    rows = rows.with_columns(pl.col(pl.String).replace("", None))
    yield from in_batches(
        numbered(rows), known=known, places=bool(about["geometry_type"]) and layer != POINTS_LAYER
    )


def _layer(path: Path, given: str | None) -> str:
    import pyogrio

    layers: dict[str, str | None] = dict(pyogrio.list_layers(path).tolist())
    if given is not None:
        if given not in layers:
            raise unknown_name("layer", given, layers)
        return given
    likely = [name for name, kind in layers.items() if kind and "Polygon" not in kind] or list(layers)
    if not likely:
        raise NoTrajectories("It has no layers.")
    if POINTS_LAYER in likely:
        return POINTS_LAYER
    if len(likely) > 1:
        raise AmbiguousInput("It has several layers.", "layer", likely)
    return likely[0]
