"""Steps that cut tracks into pieces."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.parameters import REQUIRED, parameter, unknown_name
from trajviz_engine.core.text import round_number, unused
from trajviz_engine.transforms.preparation.columns import as_text, matching, plain_columns, point_columns
from trajviz_engine.transforms.preparation.step import Change, Preparation, runs, typical_steps
from trajviz_engine.transforms.zones import fixed_offset, whole_seconds

_DAY = 86_400
_CONNECT = "End each piece at the first point of the next, so that no step of the track is lost."


def _pieces(data: Dataset, cut: Flags, connect: bool) -> tuple[Ints, Ints]:
    starts, stops = runs(data, cut)
    return starts, np.minimum(stops + connect, data.offsets[data.offsets.searchsorted(starts, "right")])


class SplitByGap(Preparation):
    """Start a new track after each long silence."""

    key = "split_gap"
    title = "Split by time gap"

    gap: float = parameter(REQUIRED, "Cut where two points are more than this apart.", unit="s", low=0)

    def change(self, data: Dataset) -> Change:
        return Change(self.in_pieces(data, *runs(data, np.diff(self.times_of(data)) > self.gap)), {})

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        seconds = typical_steps(data)[1]
        gap = round_number(10 * np.median(seconds)) if len(seconds) else 1.0
        return {"gap": max(300.0, gap) if data.geographic else gap}


class SplitByDay(Preparation):
    """A track for each day, with the day as an attribute."""

    key = "split_day"
    title = "Split by day"

    zone: str = parameter("UTC", "The time zone of the days, such as America/New_York or +02:00.")
    hour: float = parameter(
        0, "The hour at which a day begins; 4 keeps a night in one piece.", low=0, high=24
    )
    connect: bool = parameter(True, _CONNECT)

    def change(self, data: Dataset) -> Change:
        times = self.times_of(data)
        days = np.floor(((self._local(times) if data.has_clock else times) - 3600 * self.hour) / _DAY)
        starts, stops = _pieces(data, np.abs(np.diff(days)) > 0, self.connect)
        day = pl.Series(days[starts]).cast(pl.Int64, strict=False)
        day = day.cast(pl.Date).cast(pl.String) if data.has_clock else day
        return Change(
            self.in_pieces(data, starts, stops).with_attribute(unused("day", data.table.columns), day), {}
        )

    def _local(self, times: Floats) -> Floats:
        """The times as a wall clock in the zone shows them."""
        if (shift := fixed_offset(self.zone)) is not None:
            return times + shift
        local = whole_seconds(pl.Series(times)).dt.convert_time_zone(self.zone).dt.replace_time_zone(None)
        return np.asarray(local.dt.epoch("s").to_numpy(), np.float64)

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"zone": data.source.options.get("zone") or data.source.guesses.get("zone") or "UTC"}


class SplitByColumn(Preparation):
    """Cut where a column such as a taxi's occupancy changes. It becomes an attribute of the pieces."""

    key = "split_column"
    title = "Split by column"

    column: str = parameter(REQUIRED, "A column with a value at each point.")
    keep: str | None = parameter(None, "Keep only the points with this value, such as 1.", unset="all")
    connect: bool = parameter(True, _CONNECT, when=lambda self: self.keep is None)

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", as_text(self.keep))
        super().__post_init__()

    def change(self, data: Dataset) -> Change:
        cells = self._cells(data)
        changed = cells[1:].ne_missing(cells[:-1]).to_numpy()
        starts, stops = _pieces(data, changed, self.connect and self.keep is None)
        wanted = (
            np.ones(len(starts), bool) if self.keep is None else matching(cells[starts], "equals", self.keep)
        )
        pieces = self.in_pieces(data, starts[wanted], stops[wanted])
        if pieces.point_table is not None and self.column in pieces.point_table.columns:
            others = pieces.point_table.drop(self.column)
            pieces = pieces.replace(point_table=others if others.width else None)
            values = cells[starts[wanted]]
            name = unused(self.column, pieces.table.columns)
            pieces = pieces.with_attribute(name, values.cast(pl.String) if name == "label" else values)
        return Change(pieces, {f"{self.column} is not {self.keep}": int((stops - starts)[~wanted].sum())})

    def _cells(self, data: Dataset) -> pl.Series:
        columns, attributes = point_columns(data), plain_columns(data.table)
        if self.column in columns:
            return columns[self.column]
        if self.column in attributes:  # a column that never changes within a track is read as an attribute
            return attributes[self.column][np.repeat(np.arange(len(data)), data.counts)]
        if not columns:
            raise UnsuitableData("This data has no column that changes along a track.")
        raise unknown_name("column", self.column, columns)

    @classmethod
    def choices(cls, data: Dataset) -> dict[str, list[str]]:
        return {"column": list(point_columns(data))}

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        """The column with the fewest values, which is most likely a state."""
        variety = {name: cells.head(50_000).n_unique() for name, cells in point_columns(data).items()}
        return {"column": min(variety, key=lambda name: (variety[name] < 2, variety[name]), default="")}
