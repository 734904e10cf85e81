import time

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.io.problems import AmbiguousInput

MOMENT = 1_700_000_000  # 2023-11-14 22:13:20 UTC


@pytest.fixture
def timed(opened):
    """`timed(cell, ...)` is a track of those times, whose x counts the rows."""

    def read(*cells, column="time", **options):
        rows = "".join(f'"{cell}",{index / 1000},0\n' for index, cell in enumerate(cells))
        return opened(f"{column},lon,lat\n{rows}", **options)

    return read


@pytest.mark.parametrize(("unit", "zeros"), [("s", 0), ("ms", 3), ("us", 6), ("ns", 9)])
def test_epoch_units_are_guessed_and_shown(timed, unit, zeros):
    data = timed(MOMENT * 10**zeros)
    assert data.times.tolist() == [MOMENT] and data.has_clock and data.source.guesses["time_unit"] == unit


def test_the_unit_can_be_given_or_named(timed):
    assert timed(MOMENT, time_unit="ms").times.tolist() == [MOMENT / 1000]
    elapsed = timed(0, 1500, column="time (ms)")
    assert elapsed.times.tolist() == [0, 1.5] and not elapsed.has_clock
    assert timed(0, 5, column="frame", interval=0.04).times.tolist() == [0, 0.2]


@pytest.mark.parametrize(
    "cell",
    [
        "2023-11-14T22:13:20Z",
        "2023-11-14 22:13:20.000",
        "2023-11-14 22:13:20,0",
        "2023-11-14 22:13:20 UTC",
        "2023-11-14T23:13:20+01:00",
        "2023-11-14 17:13:20-05",
        "2023-11-15 03:43:20 +0530",
        "2023/11/14 22:13:20",
        "14/11/2023 22:13:20",
        "11/14/2023 10:13:20 PM",
        "11/14/23 22:13:20",
        "14.11.2023 22:13:20",
        "14.11.23 22:13:20",
        "14 Nov 2023 22:13:20",
        "14-NOV-23 22:13:20",
        "November 14, 2023 22:13:20",
        "Tue, 14 Nov 2023 22:13:20 GMT",
        "Tue Nov 14 22:13:20 2023",
        "Tue Nov 14 22:13:20 +0000 2023",
        "20231114T221320Z",
        "20231114221320",
    ],
)
def test_spellings(timed, cell):
    assert timed(cell).times.tolist() == [MOMENT]


def test_spellings_may_change_within_a_column(timed):
    cells = "2023-11-14 22:13", "2023-11-14T22:13:20.25Z", "2023-11-14T23:13:21+01:00", "15 Nov 2023"
    assert (timed(*cells).times - MOMENT).tolist() == [-20, 0.25, 1, 6400]


def test_spreadsheet_days(timed):
    days = 25_569 + MOMENT / 86_400
    assert timed(days, days + 60 / 86_400).times.tolist() == [MOMENT, MOMENT + 60]
    assert timed(45_000, 45_060).times.tolist() == [45_000, 45_060]


def test_day_and_month_are_never_guessed(timed):
    with pytest.raises(AmbiguousInput, match=r"03/02/2024.*--date-order") as caught:
        timed("03/02/2024", "04/02/2024")
    assert caught.value.choices == ("dmy", "mdy")
    february_3 = 1_706_918_400
    assert timed("03/02/2024", date_order="dmy").times[0] == february_3
    assert timed("02/03/2024", date_order="mdy").times[0] == february_3
    assert timed("03.02.2024").times[0] == february_3
    with pytest.raises(AmbiguousInput, match="line 2 and line 3"):
        timed("13/02/2024", "02/14/2024")
    with pytest.raises(AmbiguousInput):
        timed("24-02-13")


def test_one_late_date_settles_the_order(opened):
    rows = "".join(f"{i},03/02/2024,0,0\n" for i in range(30_000))
    data = opened(f"mmsi,time,lon,lat\n{rows}last,13/02/2024,0,0\n")
    assert data.times[-1] - data.times[0] == 10 * 86_400 and data.source.guesses["date_order"] == "dmy"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs tzset")
def test_the_computers_zone_does_not_matter(timed, monkeypatch):
    cells = [f"2025-03-30 0{hour}:30" for hour in (1, 2, 3)]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        data = timed(*cells)
    time.tzset()
    assert data.times.tolist() == [1_743_298_200 + 3600 * hour for hour in range(3)]


def test_zones(timed):
    for zone in "Europe/Berlin", "+01:00":
        assert timed("2023-11-14 23:13:20", "2023-11-14 22:13:21Z", zone=zone).times.tolist() == [
            MOMENT,
            MOMENT + 1,
        ]
    assert timed("2023-11-14 23:13:20 CET", zone="Europe/Berlin").times[0] == MOMENT
    with pytest.raises(tv.InputError, match=r"line 2.*--zone"):
        timed("2023-11-14 23:13:20 CET")
    with pytest.raises(tv.InputError, match="no time zone 'Mars'"):
        timed("2023-11-14", zone="Mars")


@pytest.mark.parametrize("direction", [1, -1])
def test_the_hour_that_comes_twice(timed, direction):
    cells = [f"2025-10-26 {clock}" for clock in ("01:45", "02:15", "02:45", "02:15", "02:45", "03:15")]
    data = timed(*cells[::direction], zone="Europe/Berlin")
    assert np.diff(data.times).tolist() == [1800] * 5 and (direction * np.diff(data.points[:, 0]) > 0).all()


def test_times_of_day_run_past_midnight(timed):
    data = timed("23:59:30", "00:00:15.5")
    assert data.times.tolist() == [86_370, 86_415.5] and not data.has_clock


def test_a_pattern_can_be_given(timed):
    assert timed("2023.318 22h13", time_format="%Y.%j %Hh%M").times[0] == MOMENT - 20


def test_useless_times_cost_no_points(timed):
    for cells in ["2020-01-01"] * 5, ["2020-01-01", "", "", "", "2020-01-02"]:
        data = timed(*cells)
        assert data.times is None and data.points[:, 0].tolist() == [0, 0.001, 0.002, 0.003, 0.004]
        assert "set aside" in data.source.notes[0] and data.source.dropped == {}
