"""Finding a column by name, and comparing it with a value that was typed as text."""

import re
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

import polars as pl

from trajviz_engine.compiled import Flags
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError

Test: TypeAlias = Literal["equals", "differs", "among", "contains", "at_least", "at_most"]

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def plain_columns(table: pl.DataFrame | None) -> dict[str, pl.Series]:
    return {} if table is None else {cells.name: cells for cells in table if not cells.dtype.is_nested()}


def point_columns(data: Dataset) -> dict[str, pl.Series]:
    return plain_columns(data.point_table)


def as_text(value: Any) -> Any:
    """What Python callers pass for a parameter that is text: a number, a date or a list."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return None if value is None else str(value)


def moment(text: str) -> datetime:
    """An ISO date and time, which is UTC unless it says otherwise."""
    stamp = datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", text.strip().removesuffix(" UTC")))
    return stamp.replace(tzinfo=stamp.tzinfo or UTC)


def matching(cells: pl.Series, test: Test, value: str) -> Flags:
    """Which cells pass the test. An empty cell only `differs`."""
    if test == "differs":
        return ~matching(cells, "equals", value)
    if test == "contains":
        passed = cells.cast(pl.String).str.to_lowercase().str.contains(value.lower(), literal=True)
    elif test == "among":
        passed = pl.repeat(False, len(cells), eager=True)
        for word in value.split(","):
            passed |= pl.Series(matching(cells, "equals", word.strip()))
    else:
        cells, typed = _comparable(cells, value, ordered=test != "equals")
        passed = (
            cells == typed if test == "equals" else cells >= typed if test == "at_least" else cells <= typed
        )
    return passed.fill_null(False).to_numpy()


def _comparable(cells: pl.Series, value: str, ordered: bool) -> tuple[pl.Series, Any]:
    whole = pl.Series([value.strip()]).cast(pl.Int64, strict=False)[0]
    number = pl.Series([value.strip()]).cast(pl.Float64, strict=False)[0]
    try:
        if cells.dtype == pl.Boolean:
            return cells, _TRUTH[value.strip().lower()]
        if cells.dtype in (pl.Date, pl.Datetime):
            return cells.dt.epoch("us"), round(moment(value).timestamp() * 1e6)
        if cells.dtype.is_integer() and whole is not None:  # floats would round long ones
            return cells.cast(pl.Int128), whole
        if cells.dtype.is_numeric():
            return (cells if cells.dtype.is_float() else cells.cast(pl.Float64)).fill_nan(None), float(value)
    except (KeyError, ValueError):
        kind = "dates such as 2020-12-01 08:00" if cells.dtype.is_temporal() else "numbers such as 1.5"
        kind = "true or false" if cells.dtype == pl.Boolean else kind
        raise InputError(f"{value!r} is no value for {cells.name!r}, which holds {kind}.") from None
    if ordered and number is not None:  # as text, 10 would come before 9
        return cells.cast(pl.String).cast(pl.Float64, strict=False).fill_nan(None), number
    return cells.cast(pl.String), value
