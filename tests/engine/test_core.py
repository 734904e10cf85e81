"""The data layout, parameters, number formats, noise filters and samples."""

import pickle
from datetime import datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest

import trajviz_engine as tv
from trajviz_engine.core import text
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.samples.catalogue import SAMPLES, _built
from trajviz_engine.transforms.filters import filtered

PAIR = [(0, 0), (3, 4)]
build = tv.Dataset.from_arrays


def test_tracks_come_back_by_position_and_by_id():
    given = np.array(PAIR, float)
    data = build([given, [(1, 1)]], ids=["1", 0], times=[[5, 6], None], labels=[7, None])
    given[:] = 9
    assert (data.ids, data.labels) == (["1", "0"], ["7", None])
    assert data[0].length == data["1"].length == 5
    assert (data[0].times.tolist(), data[-1].times) == ([5, 6], None)
    assert data.subset([1, 0]).ids == ["0", "1"] and data.subset([True, False]).ids == ["1"]
    assert not data.points.flags.writeable and not data[0].points.flags.writeable
    assert (pickle.loads(pickle.dumps(data)).points == data.points).all()


@pytest.mark.parametrize(
    "stamp",
    [
        np.datetime64("2023-11-14T22:13:20", "ns"),
        datetime(2023, 11, 14, 22, 13, 20),
        datetime(2023, 11, 14, 23, 13, 20, tzinfo=timezone(timedelta(hours=1))),
    ],
)
def test_datetimes_become_unix_time(stamp):
    data = build([[(0, 0)]], times=[[stamp]])
    assert data.times.tolist() == [1_700_000_000] and data.has_clock


def test_times_beyond_any_calendar_are_plain_seconds():
    assert not build([[(0, 0)]], times=[[1.7e15]]).has_clock
    assert text.clock_time(1.7e15) == "1.7e+15 s"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: build([]), "no trajectories"),
        (lambda: build("trips.csv"), "tv.read opens files"),
        (lambda: build(tv.Trajectory(PAIR)), "list of arrays"),
        (lambda: build([PAIR, []]), "no points in trajectory 1"),
        (lambda: build([PAIR, [1, 2]]), "2D and the other 1D"),
        (lambda: build([PAIR, [(0, 0), (0, np.nan)]], ids="ab"), "Point 1 of trajectory 'b'"),
        (lambda: build([[(10**400, 0)]]), "Cannot read trajectory 0"),
        (lambda: build([[1j]]), "complex"),
        (lambda: build([np.ma.masked_equal([1, 2], 2)]), "masked"),
        (lambda: build([PAIR, PAIR], ids=["a", "a"]), "'a' is used more than once"),
        (lambda: build([PAIR], labels=[1, 2]), "2 values of label"),
        (lambda: build([PAIR], times=[[1]]), "but 1 times"),
        (lambda: build([PAIR], times=[[2, 1]]), "backwards at point 1"),
        (lambda: build([PAIR], times=[[1, np.nan]]), "no valid time"),
        (lambda: build([[(40, -120)]], geographic=True), "swapped"),
        (lambda: build([PAIR])["x"], "no trajectory 'x'"),
        (lambda: build([PAIR]).subset([3]), "Cannot take that subset"),
        (lambda: build([PAIR]).subset([]), "no trajectories"),
        (lambda: build([PAIR]).replace(offsets=[0, 3]), "offsets do not fit"),
        (lambda: build([PAIR]).replace(table=pl.DataFrame({"id": [1]})), "text column named id"),
        (lambda: tv.pairwise([PAIR], 3), "A measure is a key"),
        (lambda: tv.pairwise([PAIR], "dtw", [[1, 2]]), "2D and the other 1D"),
        (lambda: tv.pairwise([PAIR], "dtw", executor=4), "executor must be"),
        (lambda: tv.sample("ship"), "Did you mean 'ships'"),
    ],
)
def test_bad_data_is_refused_with_its_cause(call, message):
    with pytest.raises(tv.InputError, match=message):
        call()


@pytest.mark.parametrize(
    "parameters",
    [{"radius": value} for value in (-1, 1.5, True, "3", np.nan, 10**400)]
    + [{"window": 20}, {"cost": "cubed"}, {"cost": None}, {"mirror": 1}, {"count": None}],
    ids=lambda parameters: str(parameters)[:20],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(tv.InputError, match=f"{next(iter(parameters))} must be"):
        tv.measure("rst", **parameters)


def test_numpy_scalars_are_plain_parameters():
    measure = tv.measure("rst", radius=np.int32(3), window=np.float32(0.5), mirror=np.True_, count=20.0)
    assert repr(measure) == repr(tv.measure("rst", radius=3, window=0.5, mirror=True, count=20))


def test_the_pool_keeps_order_nests_and_passes_errors_on():
    assert parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(30)) == [
        sum(range(n)) for n in range(30)
    ]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 20), range(30))


def test_numbers_read_well():
    assert [text.number(value) for value in (-0.0, -1234.5678, 0.012345678, np.nan)] == [
        "0",
        "−1,235",
        "0.01235",
        "undefined",
    ]
    assert (text.quantity(1240, "m"), text.duration(5400), text.percent(-1e-9)) == (
        "1.24 km",
        "90 min",
        "0.0 %",
    )
    assert [text.round_number(value) for value in (0.013, 3.3, 80)] == [0.01, 5, 100]


@pytest.mark.parametrize("name", ["kalman", "median", "wavelet"])
def test_a_filter_lowers_noise_and_spares_clean_tracks(name):
    t = np.linspace(0, 6, 301)
    clean = np.column_stack([t, np.sin(t)])
    noisy = clean + np.random.default_rng(0).normal(0, 0.05, clean.shape)
    assert np.linalg.norm(filtered(noisy, name, 4) - clean) < 0.6 * np.linalg.norm(noisy - clean)
    for count in 1, 2, 3, 8, 15, 64:
        parked, north = np.full((count, 2), 10.1), np.outer(np.arange(count), [0, 1.0])
        assert (filtered(parked, name, 100) == parked).all()
        np.testing.assert_allclose(filtered(north, name, 100), north, atol=1e-4)


@pytest.mark.parametrize("name", ["kalman", "wavelet"])
def test_a_filter_turns_with_the_shape(name):
    track, turn = np.random.default_rng(1).normal(size=(80, 2)).cumsum(axis=0), [[0.6, 0.8], [-0.8, 0.6]]
    np.testing.assert_allclose(filtered(track @ turn, name), filtered(track, name) @ turn, atol=1e-9)


def test_the_kalman_smoother_is_the_cubic_smoothing_spline():
    from scipy.interpolate import make_smoothing_spline

    t, values = np.arange(50.0), np.random.default_rng(2).normal(size=(50, 1))
    np.testing.assert_allclose(
        filtered(values, "kalman", 3), make_smoothing_spline(t, values, lam=3**4)(t), atol=1e-5
    )


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_is_marked_timed_and_the_same_each_time(key):
    data, again = tv.sample(key), _built.__wrapped__(key)
    assert (data.source.sample, data.source.synthetic) == (key, key != "ships")
    assert (data.points == again.points).all() and data.table.equals(again.table)
    assert len(set(data.ids)) == len(data) and data.timed.all()
    assert (np.delete(np.diff(data.times), data.offsets[1:-1] - 1) >= 0).all()


def test_the_ships_are_whole():
    ships = tv.sample("ships")
    assert (len(ships), len(ships.points), (ships.counts >= 600).sum()) == (513, 172_679, 64)
    assert ships.points[0].tolist() == [-74.03917, 40.71079]


@pytest.mark.parametrize("key", ["handwriting", "signs"])
def test_a_gesture_is_nearest_to_its_kind_from_another_subject(key):
    data = tv.sample(key)
    first = (data.table["subject"] == data.table["subject"][0]).to_numpy()
    templates, queries = data.subset(first), data.subset(~first)
    guesses = np.array(templates.labels)[tv.pairwise(queries, "rst", templates).argmin(axis=1)]
    assert (guesses == queries.labels).mean() > 0.9


def test_the_city_fits_the_grid_and_has_rush_hours():
    city = tv.sample("city")
    assert 3500 < np.abs(city.flat).max() < 4.5 * 930
    hours = np.bincount((city.times[city.offsets[:-1]] // 3600 % 24).astype(int))
    assert min(hours[8], hours[17]) > 2 * hours[12] > 10 * hours[3]
