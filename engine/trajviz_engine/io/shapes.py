"""A column of geometries as points: WKT, WKB, lists of coordinates, or "lat, lon" in one cell."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.io.numbers import blank

Spelling = Literal["lists", "wkb", "hex", "wkt", "brackets", "pair"]

_NUMBER = r"\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*"
_TEXTS: dict[Spelling, str] = {
    "wkt": r"(?i)^\s*(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON)\s*(Z|M|ZM)?\s*(\(|EMPTY)",
    "brackets": r"^\s*\[\s*[\[(\]]",
    "hex": r"^0[01][0-9A-Fa-f]{40,}$",
    "pair": rf"^\s*[(\[]?{_NUMBER},{_NUMBER}[)\]]?\s*$",
}
_POINT, _LINE, _MULTIPOINT, _MULTILINE = 0, 1, 4, 5


@dataclass(frozen=True, eq=False)
class Shapes:
    coordinates: Floats
    """x, y, z and M of every point of every row; NaN where there is none."""
    counts: Ints
    lines: Flags
    """Which rows hold a whole trajectory rather than one position."""


def spelling_of(cells: pl.Series) -> Spelling | None:
    if cells.dtype.is_nested():
        inner = getattr(getattr(cells.dtype, "inner", None), "inner", None)
        return "lists" if inner is not None and (inner.is_numeric() or inner == pl.Null) else None
    if cells.dtype == pl.Binary:
        return "wkb"
    if cells.dtype != pl.String:
        return None
    some = cells.drop_nulls().head(50).str.head(200)
    some = some.filter(~blank(some))
    return next(
        (name for name, text in _TEXTS.items() if 2 * some.str.contains(text).sum() >= len(some) > 0), None
    )


def srid_of(cells: pl.Series) -> str | None:
    """The CRS that PostGIS writes into its geometries."""
    import shapely

    spelling, first = spelling_of(cells), cells.drop_nulls().head(1)
    if spelling == "wkt":
        code = first.str.extract(r"(?i)^\s*SRID=(\d+);")[0]
    else:
        code = (
            shapely.get_srid(_geometries(first, spelling))[0]
            if spelling in ("wkb", "hex") and len(first)
            else 0
        )
    return f"EPSG:{code}" if code and int(code) > 0 else None


def shapes_of(cells: pl.Series, spelling: Spelling) -> Shapes:
    """A row that is empty, broken or an area has no points."""
    if spelling in ("wkb", "hex", "wkt"):
        import shapely

        geometries = _geometries(cells, spelling)
        kinds = shapely.get_type_id(geometries)
        geometries[~np.isin(kinds, (_POINT, _LINE, _MULTIPOINT, _MULTILINE))] = None
        coordinates = shapely.get_coordinates(geometries, include_z=True, include_m=True)
        counts = shapely.get_num_coordinates(geometries).astype(np.int64)
        return Shapes(
            coordinates, counts, (kinds != _POINT) & (counts > 0) & ((kinds != _MULTIPOINT) | (counts > 1))
        )
    if spelling == "lists":
        cells = cells.cast(pl.List(pl.List(pl.Float64)))
    else:
        pattern = _TEXTS["pair"] if spelling == "pair" else r"^\s*\[\s*[\[(].*[\])]\s*\]\s*$"
        text = cells.set(~cells.str.contains(pattern), None).str.replace_many([" ", "(", ")"], ["", "[", "]"])
        cells = text.str.strip_chars("[]").str.split("],[")
    counts = cells.list.len().fill_null(0).to_numpy().astype(np.int64)
    points = flattened(cells)
    if spelling != "lists":
        points = points.str.split(",")
    axes = [points.list.get(axis, null_on_oob=True).cast(pl.Float64, strict=False) for axis in range(4)]
    return Shapes(
        np.column_stack([axis.to_numpy() for axis in axes]), counts, (counts > 0) & (spelling != "pair")
    )


def flattened(lists: pl.Series) -> pl.Series:
    return lists.explode(empty_as_null=False, keep_nulls=False)


def as_lists(cells: pl.Series) -> pl.Series | None:
    """A column that has several values in each cell, as lists; None for any other."""
    if cells.dtype in (pl.List, pl.Array):
        return cells.arr.to_list() if cells.dtype == pl.Array else cells
    if (
        cells.dtype != pl.String
        or not cells.count()
        or not cells.head(50).str.contains(r"^\[.*\]$").all(ignore_nulls=True)
    ):
        return None
    if not cells.head(50).count():
        return None
    return (
        cells.str.replace_all(r"""^\[\s*|\s*\]$|["']""", "").str.replace_all(r"\s*,\s*", ",").str.split(",")
    )


def along(lists: pl.Series, counts: Ints) -> pl.Series | None:
    """A value for each point, from lists that have one for each point or for each step."""
    sizes = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    fitting = (sizes == counts) | (sizes == counts - 1)
    if not (fitting & (sizes > 0)).any():
        return None
    position = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    index = pl.Series(position + np.repeat(np.cumsum(sizes) - sizes, counts))
    return flattened(lists).gather(index.set(pl.Series(position >= np.repeat(sizes * fitting, counts)), None))


def _geometries(cells: pl.Series, spelling: Spelling) -> np.ndarray:
    import shapely

    with np.errstate(invalid="ignore", over="ignore"):
        if spelling == "wkt":
            # Collections can nest without end, and hold no trajectory anyway.
            text = cells.set(~cells.str.contains(_TEXTS["wkt"]), None).str.replace(r"(?i)^\s*SRID=\d+;", "")
            return np.asarray(shapely.from_wkt(text.to_numpy(), on_invalid="fix"))
        if spelling == "hex":
            cells = cells.str.decode("hex", strict=False)
        return np.asarray(shapely.from_wkb(cells.to_numpy(), on_invalid="fix"))


def as_wkt(cells: pl.Series) -> pl.Series:
    import shapely

    return pl.Series(shapely.to_wkt(_geometries(cells, "wkb")).tolist(), dtype=pl.String)
