"""Cells as seconds: dates in their many spellings, epoch numbers, and zones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats
from trajviz_engine.io import names
from trajviz_engine.io.numbers import as_numbers, as_text, blank
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import AmbiguousInput, parsing, quoted
from trajviz_engine.io.table import LINE, OWN, Log
from trajviz_engine.transforms.zones import fixed_offset, whole_seconds

Kind = Literal["dates", "clock", "numbers"]
"""`clock` is a time of day, or a duration written like one."""

TIME = OWN + "time "
"""Followed by a date order: the times as read in that order, until the whole column settles it."""
ZONED = OWN + "zoned"

DAY = 86_400.0
_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_SECONDS_IN = {"min": 60.0, "h": 3600.0, "d": DAY}
_UNIT_WORDS = {
    "ns": "ns nsec nanos nanoseconds",
    "us": "us usec μs micros microseconds",
    "ms": "ms msec millis milliseconds",
    "s": "s sec secs seconds",
    "min": "min minutes",
    "h": "h hours",
    "d": "days",
}
_EXCEL_1970 = 25_569
_YEARS = (-62_135_596_800, 253_402_300_800)  # 1 to 9999
_YEAR_1000 = -30_610_224_000
_MOST_SPELLINGS = 24

_CLOCK = (
    r"^(?:(?<d>\d+) days?,? )?(?<h>\d+):(?<m>\d\d)(?::(?<s>\d\d))?(?<f>[.,]\d+)? ?(?<half>[AaPp][Mm])?Z?$"
)
_TIME_OF_DAY = re.compile(
    r"(?<!\d)\d{1,2}:\d\d(?P<seconds>:\d\d(\.\d+)?)?(?P<half> ?[AP]M)?"
    r"(?P<zone> ?(?:UTC|GMT)?(?:[+-]\d\d(?::?\d\d)?|Z)(?!\w))?",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(?:18|19|20)\d\d[01]\d[0-3]\d(?:([T _-]?)(\d{4})(\d\d(?:\.\d+)?)?(Z|[+-]\d{4})?)?")
_MONTH = re.compile(r"(?i)(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
_WEEKDAY = re.compile(r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_UNIVERSAL = re.compile(r"UTC|GMT|%#?:?z|%\+|%s")


def joined(columns: Sequence[pl.Series]) -> pl.Series:
    """One column from a date and a time of day, or from year, month, day and so on."""
    if len(columns) == 1:
        return columns[0]
    parts = [as_text(cells) for cells in columns]
    if len(parts) == 2:
        day = parts[0].str.replace(r"[ T]00:00:00(\.0+)?$", "")
        return day + " " + parts[1].str.replace(r"^1899-12-3\d ", "")  # a spreadsheet's day zero
    text = parts[0] + "-" + parts[1] + "-" + parts[2]
    if len(parts) > 3:
        text = text + " " + parts[3] + ":" + (parts[4].str.zfill(2) if len(parts) > 4 else "00")
    return text + ":" + parts[5].str.replace(r"^(\d(\.|$))", "0$1") if len(parts) > 5 else text


def kind_of(cells: pl.Series) -> Kind | None:
    """What most of the first cells are, or None if they are no times."""
    if cells.dtype.is_nested():
        return None
    if cells.dtype in (pl.Time, pl.Duration):
        return "clock"
    if cells.dtype == pl.Datetime and (cells.dt.year() == 1899).all():
        return "clock"
    if cells.dtype.is_temporal():
        return "dates"
    text = as_text(cells.drop_nulls().head(200))
    text = text.filter(~blank(text)).str.strip_chars()
    if not len(text):
        return None
    if (
        text.str.contains(rf"^{_COMPACT.pattern}$").all()
        and np.isfinite(_dates(text, [""], "", True)[0]).all()
    ):
        return "dates"
    if 2 * text.str.contains(_CLOCK).sum() >= len(text):
        return "clock"
    if 2 * as_numbers(text).count() >= len(text):
        return "numbers"
    some = text.head(10)
    return "dates" if 2 * sum(bool(_patterns(cell, True)) for cell in some) >= len(some) else None


@dataclass(frozen=True)
class TimeReader:
    """Reads a column batch by batch, and then settles what only the whole column can."""

    name: str
    kind: Kind
    options: ReadOptions
    decimal: str
    orders: tuple[str, ...]
    """The date orders to try; one empty name if the order does not matter."""

    @classmethod
    def of(cls, name: str, sample: pl.Series, options: ReadOptions, decimal: str) -> "TimeReader":
        kind = (
            "dates"
            if options.time_format
            else kind_of(sample) or ("numbers" if name == names.ELAPSED else "dates")
        )
        if options.time_unit and not sample.dtype.is_temporal() and as_numbers(sample.head(200)).count():
            kind = "numbers"
        orders: set[str] = set()
        if kind == "dates" and sample.dtype == pl.String and not options.time_format:
            for cell in sample.drop_nulls().gather_every(max(1, len(sample) // 20)):
                orders.update(_patterns(cell.strip(), True))
        orders.discard("")
        if orders and options.date_order:
            orders.add(options.date_order)
        return cls(name, kind, options, decimal, tuple(sorted(orders)) or (options.date_order or "",))

    def columns(self, cells: pl.Series) -> list[pl.Series]:
        """A `TIME` column for each order, NaN where a cell cannot be read; for dates also `ZONED`."""
        if self.kind == "numbers":
            return [as_numbers(cells, self.decimal).fill_null(np.nan).alias(TIME + self.orders[0])]
        if self.kind == "clock":
            return [_clock_seconds(cells).fill_null(np.nan).alias(TIME + self.orders[0])]
        if cells.dtype in (pl.Datetime, pl.Date):
            seconds = [_unix(cells)] * len(self.orders)
            zoned = np.full(len(cells), bool(getattr(cells.dtype, "time_zone", None)))
        else:
            pattern, any_zone = self.options.time_format or "", bool(self.options.zone)
            with parsing("written as time_format says", pl.exceptions.PolarsError):
                seconds, zoned = _dates(as_text(cells), self.orders, pattern, any_zone)
        return [
            *(pl.Series(TIME + order, each) for order, each in zip(self.orders, seconds)),
            pl.Series(ZONED, zoned),
        ]

    def order(self, rows: pl.DataFrame, example: str, log: Log) -> str:
        """The one date order in which the whole column can be read."""
        read = {order: rows[TIME + order].is_not_nan() for order in self.orders}
        best = max(self.orders, key=lambda order: read[order].sum())
        if (given := self.options.date_order) in read:
            # An order that was right for another file would lose some rows, and misread the rest.
            if (lost := read[best] & ~read[given]).any() and not (read[given] & ~read[best]).any():
                where = log.where(rows[LINE].filter(lost)[0])
                question = f"The date in {where} does not fit the order {given}, but all fit {best}."
                raise AmbiguousInput(question, "date_order", [best])
            return given
        for other in self.orders:
            if other == best or rows[TIME + other].equals(rows[TIME + best]):
                continue
            if (only := read[other] & ~read[best]).any():
                lines = rows[LINE].filter(read[best] & ~read[other])[0], rows[LINE].filter(only)[0]
                one, two = map(log.where, sorted(lines))
                question = f"The dates in {one} and {two} put day and month in different orders."
            elif read[other].sum() < read[best].sum() or re.match(r"\d+\.\d+\.", example):
                continue  # with points, the day comes first wherever both would do
            else:
                question = f"Dates such as {quoted(example)} do not show the order of day, month and year."
            raise AmbiguousInput(question, "date_order", [each for each in self.orders if read[each].any()])
        return best

    def unit(self, values: Floats, too_fast_for_seconds: bool) -> tuple[str, bool]:
        """The unit of plain numbers, and whether they are clock times."""
        some = values[:: max(1, len(values) // 10_000)]
        some = some[np.isfinite(some)]
        size = float(np.median(some if len(some) else values[np.isfinite(values)]))
        said = {*re.findall(r"[^\W_]+", self.name.casefold()), *names.words(self.name)}
        unit: str | None = self.options.time_unit
        unit = unit or next((each for each, words in _UNIT_WORDS.items() if said & set(words.split())), None)
        if not unit and 15_000 < size < 80_000 and (too_fast_for_seconds or "date" in said):
            unit = "excel"
        unit = unit or next((each for each, count in _PER_SECOND.items() if size >= 1e8 * count), "s")
        clock = unit == "excel" or in_seconds(np.array([size]), unit)[0] >= 1e8
        return unit, bool(clock) and "elapsed" not in said


def in_seconds(values: Floats, unit: str) -> Floats:
    """NaN for what lies outside the calendar. NumPy divides exactly; polars multiplies by the inverse."""
    with np.errstate(over="ignore"):
        if unit == "excel":
            seconds = np.round((values - _EXCEL_1970) * DAY, 3)
        else:
            seconds = values / _PER_SECOND[unit] if unit in _PER_SECOND else values * _SECONDS_IN[unit]
    seconds[(seconds < _YEARS[0]) | (seconds >= _YEARS[1])] = np.nan
    return seconds


def past_midnight(seconds: Floats, tracks: pl.Series) -> Floats:
    """Times of day, running on where a track passes midnight."""
    time = pl.col("time")
    days = (time.forward_fill().diff() < -DAY / 2).fill_null(False).cum_sum().over("track")
    frame = pl.DataFrame({"time": pl.Series(seconds).fill_nan(None), "track": tracks})
    return seconds if np.nanmax(seconds) > DAY else frame.select(time + days * DAY).to_series().to_numpy()


def from_zone(seconds: Floats, zoned: pl.Series, tracks: pl.Series, zone: str) -> Floats:
    """Wall-clock times as Unix time, but for those that named their own zone."""
    if (shift := fixed_offset(zone)) is not None:
        return np.where(zoned.to_numpy(), seconds, seconds - shift)
    wall = whole_seconds(pl.Series(seconds)).dt
    early, late = (
        wall.epoch("s") - wall.replace_time_zone(zone, ambiguous=which, non_existent="null").dt.epoch("s")
        for which in ("earliest", "latest")
    )
    if len(twice := (early != late).arg_true()):
        # In the hour that comes twice, the order of the rows shows when the clocks went back.
        frame = pl.DataFrame({"time": seconds, "track": tracks})
        step, night = pl.col("time").diff(), ["track", pl.col("time") // (30 * DAY)]
        frame = frame.with_columns(falling=(step.sign().sum() < 0).over("track"))[twice]
        turned = pl.when("falling").then(step >= 0).otherwise(step <= 0).fill_null(False).cum_sum() > 0
        second = frame.select(turned.over(night) ^ pl.col("falling")).to_series()
        early = early.scatter(twice.filter(second), late.gather(twice.filter(second)))
    return np.where(zoned.to_numpy(), seconds, seconds - early.to_numpy())


def _clock_seconds(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return pl.Series(cells.dt.total_microseconds().to_numpy() / 1e6)
    if cells.dtype in (pl.Time, pl.Datetime):
        return pl.Series(cells.cast(pl.Time).cast(pl.Int64).to_numpy() / 1e9)
    parts = as_text(cells).str.strip_chars().str.extract_groups(_CLOCK).struct.unnest()
    d, h, m, s, f = (pl.col(name).str.replace(",", ".").cast(float, strict=False) for name in "dhmsf")
    noon = pl.col("half").str.to_lowercase() == "pm"
    hours = pl.when(noon.is_null()).then(h).otherwise(h % 12 + 12 * noon) + 24 * d.fill_null(0)
    whole = pl.when(s.is_null() & f.is_not_null()).then(60 * h + m)  # 12:34.5 is minutes and seconds
    return parts.select(whole.otherwise(3600 * hours + 60 * m + s.fill_null(0)) + f.fill_null(0)).to_series()


def _dates(cells: pl.Series, orders: Sequence[str], given: str, any_zone: bool) -> tuple[list[Floats], Flags]:
    """Seconds in each date order, and which cells named their zone.

    Each round reads the cells that are spelled like the first one still left over.
    """
    seconds, zoned = [np.full(len(cells), np.nan) for _ in orders], np.zeros(len(cells), bool)
    left, text = cells.alias("text").to_frame().with_row_index("row").drop_nulls(), pl.col("text")
    for attempt in range(2 if given else _MOST_SPELLINGS):
        if attempt == 1:
            tidy = text.str.strip_chars().str.replace_all(r"\s+", " ").str.replace(r"(:\d\d),(\d)", "$1.$2")
            left = left.with_columns(tidy).filter(text.str.contains(r"\d"))
        if not len(left):
            break
        example, rows, read = left["text"][0], left["row"].to_numpy(), np.zeros(len(left), bool)
        patterns = _patterns(example, any_zone)
        for order, found in zip(orders, seconds):
            if pattern := given or patterns.get("") or patterns.get(order):
                used = pattern if attempt or given else _fixed_width(pattern, example)
                values = _unix(left["text"].str.to_datetime(used, time_unit="us", strict=False, cache=False))
                fits = values > _YEAR_1000  # %Y would take 24 for the year 24
                found[rows[fits]] = values[fits]
                zoned[rows[fits]] = bool(_UNIVERSAL.search(pattern))
                read |= fits
        if read.all():
            break
        left = left.filter(~read)
        if attempt and not read[0]:
            left = left.filter(_shape(text) != _shape(pl.lit(example)))
    return seconds, zoned


def _unix(stamps: pl.Series) -> Floats:
    return in_seconds(stamps.dt.epoch("us").to_numpy(), "us")


def _fixed_width(pattern: str, example: str) -> str:
    """A narrower pattern that fits the example, and that polars reads several times faster."""
    fraction = re.search(r":\d\d\.(\d+)", example)
    if not fraction or len(fraction[1]) in (3, 6, 9):
        pattern = pattern.replace(":%S%.f", f":%S.%{len(fraction[1])}f" if fraction else ":%S")
    universal = re.search(r"(Z|\+00(:?00)?)$", example)
    return pattern.replace("%#z", universal[0]) if universal else pattern


def _shape(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\d", "0")


def _patterns(example: str, any_zone: bool) -> dict[str, str]:
    """Date order → the pattern of this spelling; the order is empty if the spelling shows it.

    Zone names such as CST stand for several zones, so they pass only with `any_zone`.
    """
    example = " ".join(example.split())  # newer systems put a narrow space before AM
    if len(example) > 60 or "%" in example or not example.isascii():
        return {}
    if compact := _COMPACT.fullmatch(example):
        gap, minutes, seconds, zone = compact.groups()
        return {
            "": "%Y%m%d" + (f"{gap}%H%M" if minutes else "") + "%S%.f" * bool(seconds) + "%#z" * bool(zone)
        }
    rest, clock = example, ""
    if found := _TIME_OF_DAY.search(example):
        clock = ("%I:%M" if found["half"] else "%H:%M") + ":%S%.f" * bool(found["seconds"])
        clock += re.sub(r"\w+", "%p", found["half"] or "") + re.sub(r"[-+Zz].*", "%#z", found["zone"] or "")
        rest = f"{example[: found.start()]}@{example[found.end() :]}"
    rest = _WEEKDAY.sub("%A", _MONTH.sub("%B", rest))
    if set(re.findall(r"[A-Za-z]{2,}", rest)) - {"UTC", "GMT", "at"} and not any_zone:
        return {}
    sizes = [len(digits) for digits in re.findall(r"\d+", rest)]
    if "%B" in rest and len(sizes) == 2:
        fields = {"": "Yd" if sizes[0] == 4 else "dY" if sizes[1] == 4 else "dy"}
    elif len(sizes) != 3 or max(sizes) > 4:
        return {}
    elif sizes[0] == 4:
        fields = {"": "Ymd"}
    elif sizes[2] == 4:
        fields = {"dmy": "dmY", "mdy": "mdY"}
    else:
        fields = {order: order for order in ("dmy", "mdy", "ymd") if order != "ymd" or sizes == [2, 2, 2]}
    template = re.sub(r"\d+", "%{}", rest.replace("{", "{{").replace("}", "}}"))
    return {order: template.format(*letters).replace("@", clock) for order, letters in fields.items()}
