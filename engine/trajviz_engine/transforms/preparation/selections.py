"""Steps that keep the tracks or the points with some attribute, or in a range of time."""

import math
import re
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import REQUIRED, parameter, unknown_name
from trajviz_engine.core.text import clock_time
from trajviz_engine.transforms.preparation.columns import (
    Test,
    as_text,
    matching,
    moment,
    plain_columns,
    point_columns,
)
from trajviz_engine.transforms.preparation.step import Change, Preparation


def _durations(data: Dataset) -> Floats:
    if data.times is None:
        return np.full(len(data), np.nan)
    return data.times[data.offsets[1:] - 1] - data.times[data.offsets[:-1]]


_COMPUTED: dict[str, Callable[[Dataset], Floats | Ints]] = {
    "points": lambda data: data.counts,
    "length": lambda data: data.lengths,
    "duration": _durations,
}


class FilterByAttribute(Preparation):
    """Keep the tracks whose attribute passes a test, or the points if the column has a value for each."""

    key = "filter_attribute"
    title = "Filter by attribute"

    attribute: str = parameter(
        REQUIRED, "A column; or points, length (in the data's unit) or duration (in seconds)."
    )
    test: Test = parameter("equals", "among takes values parted by commas; contains ignores case.")
    value: str = parameter(REQUIRED, "The value to compare with.")

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", as_text(self.value))
        super().__post_init__()

    def change(self, data: Dataset) -> Change:
        name, reason = self.attribute, f"filtered out by {self.attribute}"
        attributes, columns = plain_columns(data.table), point_columns(data)
        if name in attributes:
            return self.with_tracks(data, matching(attributes[name], self.test, self.value), reason)
        if name in columns:
            return self.with_points(data, matching(columns[name], self.test, self.value), reason)
        if name not in _COMPUTED:
            raise unknown_name("attribute", name, self.choices(data)["attribute"])
        computed = pl.Series(name, _COMPUTED[name](data))
        return self.with_tracks(data, matching(computed, self.test, self.value), reason)

    @classmethod
    def choices(cls, data: Dataset) -> dict[str, list[str]]:
        return {"attribute": list({**_COMPUTED, **plain_columns(data.table), **point_columns(data)})}

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"attribute": "points", "test": "at_least", "value": str(int(np.quantile(data.counts, 0.1)))}


class FilterByTime(Preparation):
    """Keep what happens from one time up to another. Tracks without times go."""

    key = "filter_time"
    title = "Filter by time range"

    start: str | None = parameter(
        None,
        "The first moment, such as 2020-12-01 08:00 (UTC unless an offset follows), or seconds.",
        unset="open",
    )
    end: str | None = parameter(None, "The first moment after the range.", unset="open")
    keep: Literal["clip", "touching", "inside", "starting"] = parameter(
        "clip", "The points in the range; or the whole tracks that touch it, lie inside it, or start in it."
    )

    def __post_init__(self) -> None:
        for name in "start", "end":
            object.__setattr__(self, name, as_text(getattr(self, name)))
        super().__post_init__()

    def check(self) -> None:
        start, end = self._range()
        if not start < end:
            raise InputError(f"The range must start before it ends, not run from {self.start} to {self.end}.")

    def _range(self) -> tuple[float, float]:
        return _seconds(self.start) if self.start else -math.inf, _seconds(self.end) if self.end else math.inf

    def change(self, data: Dataset) -> Change:
        times, (start, end), reason = self.times_of(data), self._range(), "outside the time range"
        # On clock times, 2020 and 20201202 would be moments in 1970.
        bare = [edge for edge in (self.start, self.end) if edge and re.fullmatch(r"\d{4,8}", edge)]
        if bare and data.has_clock and np.nanmin(times) >= 1e8:
            raise InputError(f"{bare[0]!r} is no whole date. Write it like 2020-12-01 08:00.")
        if self.keep == "clip":
            return self.with_points(data, (start <= times) & (times < end), reason)
        first, last = times[data.offsets[:-1]], times[data.offsets[1:] - 1]
        late, early = last if self.keep == "touching" else first, last if self.keep == "inside" else first
        return self.with_tracks(data, (start <= late) & (early < end), reason)

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        """The whole of the data, in the form to type."""
        if data.times is None:
            return {}
        first = math.floor(np.nanmin(data.times[data.offsets[:-1]]))
        last = math.floor(np.nanmax(data.times[data.offsets[1:] - 1])) + 1
        written = clock_time if data.has_clock else str
        return {"start": written(first), "end": written(last)}


def _seconds(text: str) -> float:
    try:
        return moment(text).timestamp() if "-" in text[1:] and "e-" not in text else float(text)
    except ValueError:
        raise InputError(f"{text!r} is no time. Write it like 2020-12-01 08:00, or as seconds.") from None
