"""The values that mining chooses from the data when they are not given."""

import math

import numpy as np

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.outages import longest_gap
from trajviz_engine.core.text import round_number
from trajviz_engine.patterns.settings import Mining

_CELLS_A_TRACK = 6
_PUBLISHED_CELL_SUPPORT = 0.03
_JUMP_FACTOR = 10
_FASTEST_ON_EARTH = 400.0  # metres a second, an airliner in a jet stream
_SPEEDS_SAMPLED = 200_000
_CLOCK_PERIODS = (
    *(10, 15, 20, 30),
    *(60 * minutes for minutes in (1, 2, 3, 5, 10, 15, 20, 30)),
    *(3600 * hours for hours in (1, 2, 3, 6, 12, 24)),
)


def settled(ground: Dataset, mining: Mining) -> Mining:
    """`mining` with the grid, the period and the rules for filling all given. Thresholds stay as they are."""
    if ground.times is None and not mining.ignore_time:
        raise UnsuitableData(
            "This data has no times. Ignore time (--ignore-time) to mine routes alone.", "city"
        )
    if mining.by_hour and not ground.has_clock:
        raise UnsuitableData("This data has no clock times, so it cannot be filtered by time of day.", "city")
    if (
        ground.geographic
        and mining.origin is not None
        and not (abs(np.array(mining.origin)) <= (360, 90)).all()
    ):
        raise InputError(f"The origin {mining.origin} is not a longitude and a latitude; are they swapped?")
    if mining.published:
        cell_support = _PUBLISHED_CELL_SUPPORT if mining.cell_support is None else mining.cell_support
        mining = mining.replace(fill=False, count="sequences", cell_support=cell_support)
    size = mining.cell_size or round_number(ground.scale / _CELLS_A_TRACK)
    usual, cruising = ground.derived(_speeds)
    jump = min(_JUMP_FACTOR * usual, _FASTEST_ON_EARTH if ground.geographic else math.inf)
    return mining.replace(
        cell_size=size,
        origin=mining.origin or tuple(round(part, 2) for part in ground.frame.centre or (0, 0)),
        period=mining.period or _round_period(size / cruising),
        max_gap=mining.max_gap or longest_gap(ground),
        max_speed=mining.max_speed or float(f"{jump:.2g}"),
    )


def _speeds(ground: Dataset) -> tuple[float, float]:
    """Two medians of speed, weighted by distance so that standing still counts for little.

    The weights are capped, lest jumps decide: hard for the speed that tells jumps, lightly for the period's.
    """
    if ground.times is not None:
        ends = np.flatnonzero(ground.steps > 0)
        ends = ends[:: len(ends) // _SPEEDS_SAMPLED + 1]
        seconds = ground.times[ends] - ground.times[ends - 1]
        lengths, seconds = ground.steps[ends][seconds > 1e-9], seconds[seconds > 1e-9]
        if len(lengths):
            usual, cruising = (
                np.quantile(lengths / seconds, 0.5, weights=np.minimum(lengths, cap), method="inverted_cdf")
                for cap in np.quantile(lengths, (0.6, 0.95), method="lower")
            )
            return float(usual), float(cruising)
    return 1.0, 1.0


def _round_period(seconds: float) -> float:
    if _CLOCK_PERIODS[0] <= seconds <= _CLOCK_PERIODS[-1]:
        return min(_CLOCK_PERIODS, key=lambda period: abs(math.log(period / seconds)))
    unit = 1 if seconds < _CLOCK_PERIODS[0] else _CLOCK_PERIODS[-1]
    return unit * round_number(min(max(seconds / unit, 1e-6), 1e9))
