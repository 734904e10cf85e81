"""What a user can tell the reader. Whatever is left open is worked out from the file."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from trajviz_engine.core.parameters import Parameters, parameter

NONE = "none"
"""As a column: the file has no column in this role."""


def _guessed(help: str, **details: Any) -> Any:
    return parameter(None, help, unset="auto", **details)


class ReadOptions(Parameters):
    """A column is given by its name, or by its number from 1."""

    id: str | None = _guessed(
        "The column that says which trajectory a row belongs to; several joined by +; or none."
    )
    time: str | None = _guessed("The time column; a date and a time of day joined by +; or none.")
    x: str | None = _guessed("The column of x, longitude or easting.")
    y: str | None = _guessed("The column of y, latitude or northing; none for a plain series.")
    z: str | None = _guessed("The column of z or elevation, or none. Geographic data is 2D without it.")
    label: str | None = _guessed("The column of class labels, or none.")
    geometry: str | None = _guessed("The column of WKT, WKB or coordinate lists, in place of x and y.")
    crs: str | None = _guessed(
        "The coordinate system: EPSG:4326 for degrees, any other that PROJ knows, or planar.",
        label="CRS",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = _guessed(
        "The order of day, month and year in dates such as 03/02/2024."
    )
    time_format: str | None = _guessed("The strftime pattern of the times, such as %Y%m%d%H%M.")
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d", "excel"] | None = _guessed(
        "The unit of times that are plain numbers; excel is a spreadsheet's day count."
    )
    zone: str | None = _guessed(
        "The zone of times that name none, such as Europe/Berlin or +02:00; UTC if left open."
    )
    interval: float | None = _guessed(
        "The time between points that have no times of their own, or between frames.",
        unit="s",
        positive=True,
    )
    separator: str | None = _guessed("The character between columns, or tab or space.")
    decimal: Literal["point", "comma"] | None = _guessed("The decimal mark.")
    header: int | None = _guessed("The line that holds the column names, or 0 if none does.", low=0)
    encoding: str | None = _guessed("The text encoding, such as cp1252.")
    layer: str | None = _guessed("The sheet of a workbook, or the layer of a GIS file.")

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Also takes what Python callers have at hand: lists of columns, numbers, CRS and zone objects."""
        texts = {spec.name for spec in cls.specs() if spec.kind is str}

        def text(value: Any) -> str:
            return "+".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

        given = {name: value for name, value in keywords.items() if value is not None}
        return cls.from_values(
            {name: text(value) if name in texts else value for name, value in given.items()}
        )

    @classmethod
    def labelled(cls, message: str) -> str:
        """A message for the window, which knows options by their labels and not by their flags."""
        labels = {spec.name: f"“{spec.label}”" for spec in cls.specs()}
        return re.sub(r"(\w+) \(--[\w-]+\)", lambda found: labels.get(found[1], found[0]), message)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.values().items() if value is not None}
