"""Time zones as users give them: a name such as Europe/Berlin, or an offset such as +02:00 or UTC+2."""

import re

import polars as pl

from trajviz_engine.core.errors import InputError

OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?", re.IGNORECASE)


def fixed_offset(zone: str) -> int | None:
    """The seconds that an offset is ahead of UTC; None for a zone's name. Anything else is refused."""
    if offset := OFFSET.fullmatch(zone):
        return int(offset[1] + "1") * (3600 * int(offset[2]) + 60 * int(offset[3] or 0))
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(zone or "?")
    except pl.exceptions.PolarsError:
        raise InputError(
            f"There is no time zone {zone!r:.60}. Give one such as Europe/Berlin or +02:00."
        ) from None
    return None


def whole_seconds(seconds: pl.Series) -> pl.Series:
    """Unix time as dates and times without a zone; null for NaN."""
    return (seconds.floor() * 1000).cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
