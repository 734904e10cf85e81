"""What the colours of a map mean."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Colour, Scale
from trajviz_engine.maps.kernels import Bytes
from trajviz_engine.maps.projection import point_numbers, some_of

MOST_CATEGORIES = 16
_UNKNOWN = 255


@dataclass(frozen=True, eq=False)
class Colouring:
    """A shade for each point: a place on `scale`, or the number of a category. None for density."""

    name: str
    shades: Bytes | None = None
    scale: Scale | None = None
    categories: Mapping[int, str] = field(default_factory=dict)
    """Shade → its name in the legend."""
    unknown: bool = False
    """Whether some points have no value. Their shade is 255, and they are grey."""

    @property
    def is_categorical(self) -> bool:
        return self.shades is not None and self.scale is None

    def colour(self, shade: int) -> Colour:
        return "faint" if shade == _UNKNOWN else int(shade)

    def values(self, shades: Bytes) -> Floats:
        assert self.scale is not None
        return self.scale.low + shades / 254 * (self.scale.high - self.scale.low)


def attributes(data: Dataset) -> list[str]:
    """The columns of `data.table` that can colour the map, besides the label."""
    return [
        name
        for name, kind in data.table.schema.items()
        if name != "label" and not (kind.is_nested() or kind in (pl.Binary, pl.Object, pl.Null))
    ]


def colour_choices(data: Dataset) -> list[str]:
    """What this data can be coloured by, besides its attributes."""
    return [
        "density",
        *["label"] * ("label" in data.table.columns),
        "time",
        *["speed"] * (data.times is not None),
    ]


def colouring_of(data: Dataset, colour: str, attribute: str, cycle: bool) -> Colouring:
    """With `cycle`, categories past the last colour start again at the first, and do not turn grey."""
    if colour == "time":
        return _by_time(data)
    if colour == "speed":
        return _by_speed(data)
    if colour == "density":
        return Colouring("density")
    if attribute == "id" and len(data) > MOST_CATEGORIES:  # too many to name, but neighbours still differ
        shades = np.repeat((np.arange(len(data)) % MOST_CATEGORIES).astype(np.uint8), data.counts)
        return Colouring("id", frozen(shades, np.uint8))
    column = data.table["label" if colour == "label" else attribute]
    if column.dtype.is_temporal() and column.dtype.base_type() in (pl.Date, pl.Datetime):
        seconds = column.dt.epoch("ms").cast(pl.Float64).to_numpy() / 1000
        return _graded(column.name, np.repeat(seconds, data.counts), text.clock_time)
    if column.dtype == pl.Duration:
        seconds = column.dt.total_microseconds().cast(pl.Float64).to_numpy() / 1e6
        return _graded(column.name, np.repeat(seconds, data.counts), text.duration)
    if column.dtype.is_numeric() and (not column.dtype.is_integer() or column.n_unique() > MOST_CATEGORIES):
        return _graded(column.name, np.repeat(column.cast(pl.Float64).to_numpy(), data.counts), None)
    return _by_category(data, column.cast(pl.String), cycle)


def in_natural_order(names: pl.Series) -> list[str]:
    """The distinct names, with 2 before 10."""
    name = pl.col("name")
    stem, number = name.str.replace(r"\d+$", ""), name.str.extract(r"(\d+)$").cast(pl.Float64, strict=False)
    return names.drop_nulls().unique().to_frame("name").sort(stem, number, name)["name"].to_list()


def _by_category(data: Dataset, column: pl.Series, cycle: bool) -> Colouring:
    ranked = (
        column.drop_nulls()
        .to_frame("name")
        .group_by("name")
        .len()
        .sort("len", "name", descending=[True, False])
    )
    many = len(ranked) > MOST_CATEGORIES and not cycle
    names = in_natural_order(ranked["name"].head(MOST_CATEGORIES - 1) if many else ranked["name"])
    shades = column.replace_strict(names, range(len(names)), default=_UNKNOWN, return_dtype=pl.UInt8)
    categories = {shade: name or "(empty)" for shade, name in enumerate(names)}
    if many or column.null_count():
        categories[_UNKNOWN] = f"{len(ranked) - len(names):,} others" if many else "none"
    return Colouring(
        column.name, frozen(np.repeat(shades.to_numpy(), data.counts), np.uint8), None, categories
    )


def _by_time(data: Dataset) -> Colouring:
    if data.times is None:
        shares = point_numbers(data) / np.repeat(np.maximum(data.counts - 1, 1), data.counts)
        return _graded("way along the track", shares, partial(text.percent, decimals=0), (0, 1))
    if data.has_clock:
        return _graded("time (UTC)", data.times, lambda seconds: text.clock_time(seconds)[:16], (0, 1))
    return _graded("time", data.times, text.duration, (0, 0.98))


def _by_speed(data: Dataset) -> Colouring:
    assert data.times is not None
    pauses = np.diff(data.times, prepend=np.nan)
    pauses[data.offsets[:-1]] = np.nan
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        speeds = data.steps / pauses
    # A step that takes no time has no speed of its own, and keeps that of the one before it.
    speeds[data.offsets[:-1]] = 0
    speeds = (
        pl.Series(np.where(np.isfinite(speeds), speeds, np.nan), nan_to_null=True)
        .forward_fill()
        .to_numpy()
        .copy()
    )
    starts = data.offsets[:-1]
    speeds[starts] = np.where(data.counts > 1, speeds[np.minimum(starts + 1, len(speeds) - 1)], np.nan)
    speeds[np.repeat(~data.timed, data.counts)] = np.nan
    unit, factor = ("km/h", 3.6) if data.geographic else ("units/s", 1.0)
    # Parked tracks hold most of the points and little of the ink, so the range is that of the steps' lengths.
    some, weights = some_of(speeds), some_of(data.steps)
    moving = np.isfinite(some) & (weights > 0)
    high = 1.0
    if moving.any():
        weights = np.minimum(weights[moving], np.quantile(weights[moving], 0.9))
        high = float(np.quantile(some[moving], 0.95, weights=weights, method="inverted_cdf"))
    scale = Scale("speed", 0.0, high, text=lambda speed: text.quantity(speed * factor, unit * (speed > 0), 2))
    return _on_scale(speeds, scale)


def _graded(
    name: str,
    values: Floats,
    describe: Callable[[float], str] | None,
    shares: tuple[float, float] = (0.01, 0.99),
) -> Colouring:
    known = some_of(values[np.isfinite(values)])
    low, high = np.quantile(known, shares) if len(known) else (0.0, 1.0)
    if low == high:
        low, high = known.min(), known.max()
    return _on_scale(values, Scale(name, float(low), float(high), text=describe))


def _on_scale(values: Floats, scale: Scale) -> Colouring:
    places = np.clip(values, scale.low, scale.high) - scale.low
    places *= 254 / (scale.high - scale.low or 1.0)
    unknown = np.isnan(places)
    places[unknown] = _UNKNOWN
    shades = frozen(places.round(out=places), np.uint8)
    return Colouring(scale.label, shades, scale, unknown=bool(unknown.any()))
