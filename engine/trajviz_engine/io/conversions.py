"""Datasets as the objects of other libraries, which are imported only here and only when asked for."""

import importlib
import warnings
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.text import counted
from trajviz_engine.io import ground, names
from trajviz_engine.io.columns import Columns
from trajviz_engine.io.writing import lines_of


def to_polars(data: Dataset) -> pl.DataFrame:
    """A row for each point: id, time, coordinates, label, attributes and point columns."""
    return Columns.of(data).rows()


def to_pandas(data: Dataset) -> Any:
    """The rows of `to_polars` as a pandas DataFrame."""
    return _as_pandas(to_polars(data))


def to_geopandas(data: Dataset, lines: bool = False) -> Any:
    """A GeoDataFrame of points, or with `lines` one of a line and the attributes of each trajectory."""
    import shapely

    geopandas = _library("geopandas")
    if data.dims < 2:
        raise UnsuitableData("Geometries need two coordinates, and these are plain series.")
    columns = Columns.of(data)
    rows = (
        columns.tracks
        if lines
        else columns.rows().drop(name for name in columns.axes if name != names.HEIGHT)
    )
    rows = rows.rename({"geometry": names.ATTRIBUTE + "geometry"}, strict=False)
    shapes = lines_of(data) if lines else shapely.points(data.points)
    crs = ground.DEGREES if data.geographic else ground.PLANAR_WKT
    return geopandas.GeoDataFrame(_as_pandas(rows), geometry=shapes, crs=crs)


def to_movingpandas(data: Dataset) -> Any:
    """A TrajectoryCollection. Elapsed times count from 1970, since MovingPandas needs dates."""
    movingpandas = _library("movingpandas")
    fit = data.timed & (data.counts > 1)
    if not fit.any():
        raise UnsuitableData("MovingPandas needs trajectories with times and at least two points.", "ships")
    if not fit.all():
        unfit = counted(int(np.count_nonzero(~fit)), "trajectory", "trajectories")
        warnings.warn(
            f"Left out {unfit} with no times or one point, which MovingPandas cannot hold.", stacklevel=2
        )
    frame = to_geopandas(data.subset(fit))
    stamps = (
        frame.pop("time").dt.tz_convert(None)
        if data.has_clock
        else _library("pandas").to_datetime(frame.pop(names.ELAPSED), unit="s")
    )
    return movingpandas.TrajectoryCollection(frame.set_index(stamps.rename("time")), frame.columns[0])


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(f"This needs {name}, which is not installed: pip install {name}") from None


def _as_pandas(rows: pl.DataFrame) -> Any:
    """Column by column, since polars' own conversion needs pyarrow."""
    pandas = _library("pandas")

    def column(cells: pl.Series) -> Any:
        values = pandas.Series(cells.to_list() if cells.dtype.is_nested() else cells.to_numpy(writable=True))
        return values.dt.tz_localize("UTC") if getattr(cells.dtype, "time_zone", None) else values

    return pandas.DataFrame({cells.name: column(cells) for cells in rows})
