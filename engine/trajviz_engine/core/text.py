"""Numbers as people read them."""

import math
from collections.abc import Container
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trajviz_engine.core.parameters import Parameters

LAST_CLOCK_TIME = 5e10  # the year 3554
_LARGER_UNITS = {"m": (1e3, "km"), "m²": (1e6, "km²")}


def number(value: float, digits: int = 4) -> str:
    """About `digits` significant digits, with thousands marked and no exponent at everyday sizes."""
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        text = "∞" if value > 0 else "-∞"
    elif 10 ** (digits - 1) <= abs(value) < 1e12 or 1000 <= abs(value) < 1e12:
        text = f"{value:,.0f}"
    else:
        text = f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def quantity(value: float, unit: str = "", digits: int = 4) -> str:
    """A number with its unit; metres turn into kilometres when that reads better."""
    factor, larger = _LARGER_UNITS.get(unit, (math.inf, ""))
    if math.isfinite(value) and abs(value) >= factor:
        value, unit = value / factor, larger
    if not unit or math.isnan(value):
        return number(value, digits)
    unit = unit.replace("units", "unit") if number(value, digits) == "1" else unit
    return number(value, digits) + ("" if unit == "°" else " ") + unit


def length_unit(unit: str, power: int = 1) -> str:
    """The unit to print for a length or an area in the data's `unit`; planar data has "units"."""
    return (unit or "units") + ("²" if power == 2 else "")


def length(value: float, unit: str, power: int = 1) -> str:
    return quantity(value, length_unit(unit, power))


def percent(share: float, decimals: int = 1) -> str:
    return "undefined" if math.isnan(share) else f"{100 * share:z,.{decimals}f} %".replace("-", "−")


def duration(seconds: float) -> str:
    for size, unit in (86_400, "days"), (3600, "h"), (60, "min"):
        if abs(seconds) >= 2 * size:
            return quantity(seconds / size, unit, 3)
    return quantity(seconds * 1000, "ms", 3) if 0 < abs(seconds) < 1 else quantity(seconds, "s", 3)


def clock_time(seconds: float) -> str:
    """Unix time as a UTC date and time."""
    if not abs(seconds) < LAST_CLOCK_TIME:
        return quantity(seconds, "s")
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(name: str, most: int) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def unused(name: str, taken: Container[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`, … that is not among the taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def settings(chosen: "Parameters") -> str:
    """Parameters as `name=value`, without those that are unset, off as usual, or of no effect."""
    used = [
        (spec, getattr(chosen, spec.name)) for spec in chosen.specs() if not spec.when or spec.when(chosen)
    ]
    shown = [(spec.name, v) for spec, v in used if v is not None and (v is not False or spec.default)]
    return " ".join(f"{name}={value}" for name, value in shown)


def round_number(value: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten, for suggested parameters and scale bars."""
    power = math.floor(math.log10(value))
    return min((float(f"{digit}e{power}") for digit in (1, 2, 5, 10)), key=lambda x: abs(math.log(x / value)))
