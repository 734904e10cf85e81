"""Tables that are in memory already. Their libraries are never imported here."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import unused
from trajviz_engine.io.formats.arrays import array_batches
from trajviz_engine.io.formats.conventions import known_from_names
from trajviz_engine.io.table import Batch, column_names, in_batches, numbered

_OWN_TYPES = ("str", "int", "float", "bool", "bytes", "datetime", "date", "time", "timedelta")


def frame_batches(source: Any) -> Iterator[Batch]:
    known: dict[str, Any] = {}
    if hasattr(source, "trajectories") or hasattr(source, "to_point_gdf"):
        rows, known = _from_movingpandas(getattr(source, "trajectories", [source]))
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        rows, known = _from_pandas(source)
    elif isinstance(source, np.ndarray):
        yield from array_batches(source)
        return
    elif isinstance(source, pl.LazyFrame):
        rows = source.collect()
    elif isinstance(source, pl.DataFrame) or hasattr(source, "__arrow_c_stream__"):
        rows = pl.DataFrame(source)
    else:
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give paths or a frame; for arrays, use Dataset.from_arrays."
        )
    if not len(rows):
        raise InputError("The frame has no rows.")
    rows = numbered(plain_columns(rows))
    yield from in_batches(rows, known=known_from_names(rows.columns) | known, places="geometry" in known)


def plain_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Extension types as what they store, and categories and objects as text."""

    def plain(cells: pl.Series) -> pl.Series:
        if isinstance(cells.dtype, pl.BaseExtension):
            return cells.ext.storage()
        if cells.dtype == pl.Object:
            return _from_objects(cells.to_list()).alias(cells.name)
        return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells

    return pl.DataFrame([plain(cells) for cells in rows])


def _from_movingpandas(trajectories: list[Any]) -> tuple[pl.DataFrame, dict[str, Any]]:
    import pandas as pd

    if not trajectories:
        raise InputError("The collection has no trajectories.")
    frames = [each.to_point_gdf(return_orig_tz=True) for each in trajectories]
    whole = pd.concat(frames)
    time = unused("time", whole.columns)
    whole = whole.drop(columns=[whole.index.name, trajectories[0].get_traj_id_col()], errors="ignore")
    rows, known = _from_pandas(whole.rename_axis(time))
    ids = pl.Series(unused("id", rows.columns), [str(each.id) for each in trajectories])
    owners = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    return rows.with_columns(ids.gather(owners)), known | {"id": ids.name, "time": time}


def _from_pandas(frame: Any) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Column by column, since polars' own conversion needs pyarrow."""
    index = frame.index
    pairs = list(frame.items())
    for level, name in enumerate(index.names):
        values = index.get_level_values(level)
        if (name is not None or values.dtype.kind in "MmO") and name not in frame.columns:
            pairs.append(
                (name or ("timestamp" if values.dtype.kind in "Mm" else "index"), values.to_series())
            )
    columns = column_names(name for name, _ in pairs)
    rows = pl.DataFrame([_from_series(values).alias(name) for name, (_, values) in zip(columns, pairs)])
    active = getattr(frame, "active_geometry_name", None) if hasattr(type(frame), "geometry") else None
    if active is None:
        return rows, {}
    known = {"geometry": str(active)}
    if frame.crs is not None:
        known["crs"] = frame.crs.to_string()
    return rows, known


def _from_series(values: Any) -> pl.Series:
    if values.dtype.kind in "Mm":
        zone = getattr(values.dtype, "tz", None)
        stamps = pl.Series((values.dt.tz_convert(None) if zone else values).dt.as_unit("us").to_numpy())
        return stamps.dt.replace_time_zone("UTC") if zone else stamps
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        return pl.Series(values.to_numpy(), nan_to_null=True)
    return _from_objects(values.astype(object).where(values.notna(), None).tolist())


def _from_objects(cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and all(hasattr(kind, "wkb") for kind in kinds):
        import shapely

        return pl.Series(shapely.to_wkb(cells).tolist(), dtype=pl.Binary)
    if kinds & {np.ndarray}:
        cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]
    return series_of(cells)


def series_of(cells: list[Any]) -> pl.Series:
    """Python values as a column: of their own type if they share one, else as text."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float}:
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    if kinds and kinds <= {list, tuple}:
        sizes = pl.Series([None if cell is None else len(cell) for cell in cells], dtype=pl.Int64)
        items = series_of([item for cell in cells for item in cell or ()])
        owners = pl.DataFrame({"owner": np.repeat(np.arange(len(cells)), sizes.fill_null(0)), "item": items})
        lists = owners.group_by("owner", maintain_order=True).agg("item")["item"]
        return lists.gather(
            pl.select(pl.when(sizes > 0).then((sizes > 0).cum_sum().cast(pl.Int64) - 1)).to_series()
        )
    plain = not kinds or (len(kinds) == 1 and kinds.pop().__name__ in _OWN_TYPES)
    if plain and not any(type(cell) is int and abs(cell) >= 2**63 for cell in cells):
        return pl.Series(cells, strict=False)
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
