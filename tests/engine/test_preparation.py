import itertools
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
import shapely

import trajviz_engine as tv
from reference.measures import GEOD, gaps
from trajviz_engine.transforms.preparation.registry import PREPARATIONS, find_stops, prepare

MIDNIGHT = datetime(2024, 3, 31, tzinfo=UTC).timestamp()


def one(points, times=None, geographic=False, **columns):
    data = tv.Dataset.from_arrays([points], ["a"], [times], ["walk"], geographic)
    return data.replace(point_table=pl.DataFrame(columns) if columns else None)


def line(*xs):
    return [(x, 0) for x in xs]


def xs(data):
    return [track.points[:, 0].tolist() for track in data]


def two_stays():
    return one(line(*[0] * 5, *[1000] * 5), 60 * np.arange(10))


def test_two_stays_are_two_stops_of_five_fixes():
    stops = find_stops(two_stays(), radius=50, duration=180)
    assert stops.rows() == [("a", 0, 240, 240, 5, 0, 0), ("a", 300, 540, 240, 5, 1000, 0)]
    marked = prepare(two_stays(), "detect_stops", radius=50, duration=180)
    assert marked.table.select("stops", "stopped_seconds").row(0) == (2, 480)
    assert marked.point_table["stopped"].all()
    assert find_stops(two_stays(), radius=50, duration=241).is_empty()


def test_journeys_run_from_stop_to_stop():
    data = one(line(-500, 0, 1, 2, 1, 300, 600, 601, 600, 601), 60 * np.arange(10))
    journeys = prepare(data, "split_stops", radius=50, duration=180)
    assert xs(journeys) == [[-500, 0], [1, 300, 600]]
    assert journeys.source.dropped == {"in a stop": 5}


def test_a_scattered_stay_on_the_antimeridian_is_one_stop():
    random = np.random.default_rng(0)
    east = np.r_[np.arange(-2045, 0, 100), random.uniform(-20, 20, 500), np.arange(100, 2000, 100)]
    points = [GEOD.fwd(180, 70, 90, metres)[:2] for metres in east]
    stops = find_stops(one(points, MIDNIGHT + 10 * np.arange(len(east)), True), radius=50, duration=120)
    assert stops["points"].to_list() == [500]
    assert stops["start"][0] == datetime(2024, 3, 31, 0, 3, 30, tzinfo=UTC)
    assert abs(stops["lon"][0]) == pytest.approx(180, abs=1e-4)


def test_days_lose_no_length():
    data = one(line(0, 100, 200, 300), MIDNIGHT + np.array([-90, -30, 30, 90]))
    days = prepare(data, "split_day")
    assert days.lengths.sum() == 300
    assert days.table.rows() == [("a-1", "walk", "a", "2024-03-30"), ("a-2", "walk", "a", "2024-03-31")]
    assert xs(prepare(data, "split_day", connect=False)) == [[0, 100], [200, 300]]


@pytest.mark.parametrize(
    ("parameters", "counts"),
    [
        ({}, [24, 24]),
        ({"zone": "Europe/Berlin"}, [23, 23, 2]),
        ({"zone": "-05:00"}, [5, 24, 19]),
        ({"hour": 4}, [4, 24, 20]),
    ],
)
def test_days_follow_the_zone_and_its_short_day(parameters, counts):
    data = one(line(*range(48)), MIDNIGHT + 3600 * np.arange(-24, 24))
    assert prepare(data, "split_day", connect=False, **parameters).counts.tolist() == counts


def test_gaps_cut_timed_tracks_and_spare_untimed_ones():
    data = tv.Dataset.from_arrays([line(0, 1, 2, 3), line(4, 5)], ["a", "a-1"], [[0, 60, 121, 130], None])
    pieces = prepare(data, "split_gap", gap=60)
    assert (pieces.ids, xs(pieces)) == (["a-1", "a-2", "a-1-1"], [[0, 1], [2, 3], [4, 5]])
    assert prepare(pieces, "split_gap", gap=10).table["split_from"].to_list() == ["a", "a", "a", "a-1"]


def test_a_column_cuts_trips():
    data = one(line(*range(7)), occupied=[0, 1, 1, 0, None, 1, 1], height=range(7))
    everything = prepare(data, "split_column", column="occupied")
    assert everything.table["occupied"].to_list() == [0, 1, 0, None, 1]
    assert everything.lengths.sum() == 6
    trips = prepare(data, "split_column", keep=1)
    assert xs(trips) == [[1, 2], [5, 6]]
    assert trips.point_table.to_dict(as_series=False) == {"height": [1, 2, 5, 6]}
    assert trips.source.dropped == {"occupied is not 1": 3}


@pytest.mark.parametrize("wild", [[0], [1], [4], [9], [0, 1, 2], [3, 4, 5], [2, 7]])
def test_only_the_wild_points_are_outliers(wild):
    points = np.array(line(*range(10)), float)
    points[wild, 1] = 500
    cleaned = prepare(one(points, np.arange(10)), "drop_outliers", speed=2)
    assert xs(cleaned) == [[x for x in range(10) if x not in wild]]
    assert cleaned.source.dropped == {"speed outlier": len(wild)}


def test_a_spike_after_a_silence_goes_and_so_does_a_long_burst():
    spike = one([(0, 0), (1, 0), (2, 50), (3, 0), (4, 0)], [0, 1, 100, 101, 200])
    assert xs(prepare(spike, "drop_outliers", speed=2)) == [[0, 1, 3, 4]]
    points = np.array(line(*range(2000)), float)
    points[500:900, 1] = 1e6
    assert len(prepare(one(points, np.arange(2000)), "drop_outliers", speed=2).points) == 1600


def test_no_smaller_set_of_outliers_would_do():
    random = np.random.default_rng(1)
    tracks = random.normal(0, 2, (40, 8))
    cleaned = prepare(tv.Dataset.from_arrays(tracks, times=[np.arange(8)] * 40), "drop_outliers", speed=1)
    for values, kept in zip(tracks, cleaned):
        sets = (np.array(rows) for size in range(8, 0, -1) for rows in itertools.combinations(range(8), size))
        assert len(kept) == len(next(s for s in sets if (abs(np.diff(values[s])) <= np.diff(s)).all()))
        assert (kept.steps[1:] <= np.diff(kept.times)).all()


def test_simplifying_equals_geos_and_keeps_its_promise_in_3d():
    strokes = tv.sample("handwriting").subset(range(0, 560, 20))
    for stroke, simple in zip(strokes, prepare(strokes, "simplify", tolerance=0.2)):
        expected = shapely.LineString(stroke.points).simplify(0.2, preserve_topology=False)
        assert (simple.points == shapely.get_coordinates(expected)).all()
    sign = tv.sample("signs").subset([0])
    assert 0.5 < max(gaps(sign.points, prepare(sign, "simplify", tolerance=1).points)) <= 1


def test_simplifying_is_on_the_ground():
    flight = one(GEOD.npts(170, 0, -170, 0, 200), geographic=True)
    assert len(prepare(flight, "simplify", tolerance=1).points) == 2
    ships = tv.sample("ships").subset(range(30))
    simple = prepare(ships, "simplify", tolerance=25)
    assert 20 < max(map(tv.measure("hausdorff"), ships, simple)) <= 25.5


def test_simplifying_against_time_keeps_a_wait():
    data = one(line(0, 1, 2, 2, 2, 3, 4), np.arange(7))
    assert xs(prepare(data, "simplify", tolerance=0.1)) == [[0, 4]]
    assert prepare(data, "simplify", tolerance=0.1, timed=True).times.tolist() == [0, 2, 4, 6]


def test_a_long_zigzag_keeps_every_corner():
    zigzag = one(np.column_stack([np.arange(30_000), np.arange(30_000) % 2]))
    assert len(prepare(zigzag, "simplify", tolerance=0.1).points) == 30_000


@pytest.mark.parametrize(
    ("attribute", "test", "value", "ids"),
    [
        ("id", "equals", "06", ["06"]),
        ("id", "at_least", 7, ["10"]),
        ("label", "differs", "Tug", ["6", "10"]),
        ("label", "contains", "t", ["06"]),
        ("label", "among", ["Tug", "Ferry"], ["06", "6"]),
        ("big", "equals", 2**53 + 1, ["6"]),
        ("draught", "at_least", 1, ["06"]),
        ("moored", "equals", True, ["10"]),
        ("built", "at_most", "2001-01-01", ["06", "6"]),
        ("points", "at_least", 2.5, ["10"]),
        ("length", "at_most", 1, ["06", "6"]),
        ("duration", "at_most", 100, ["6"]),
    ],
)
def test_filter_by_attribute(attribute, test, value, ids):
    tracks = [line(0), line(0, 1), line(0, 1, 2)]
    data = tv.Dataset.from_arrays(tracks, ["06", "6", "10"], [None, [0, 5], None], ["Tug", "Ferry", None])
    columns = {"big": [2**53, 2**53 + 1, 0], "draught": [3.5, np.nan, None], "moored": [False, None, True]}
    columns["built"] = [datetime(year, 1, 1) for year in (2000, 2001, 2002)]
    data = data.replace(table=data.table.hstack(pl.DataFrame(columns)))
    assert prepare(data, "filter_attribute", attribute=attribute, test=test, value=value).ids == ids


def test_a_point_column_filters_points():
    data = one(line(0, 1, 2), hdop=[1, 9, 2])
    assert xs(prepare(data, "filter_attribute", attribute="hdop", test="at_most", value=5)) == [[0, 2]]


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        ("clip", [[1], [2, 3], [4]]),
        ("touching", [[0, 1], [2, 3], [4, 5], [6, 7]]),
        ("inside", [[2, 3]]),
        ("starting", [[2, 3], [4, 5]]),
    ],
)
def test_filter_by_time(keep, expected):
    times = [MIDNIGHT + np.array(span) for span in ((-5, 0), (1, 2), (59, 60), (-9, 99))]
    data = tv.Dataset.from_arrays([line(2 * i, 2 * i + 1) for i in range(5)], times=[*times, None])
    assert (
        xs(prepare(data, "filter_time", start="2024-03-31", end="2024-03-31 02:01+02:00", keep=keep))
        == expected
    )


@pytest.mark.parametrize(
    ("keep", "ids"),
    [
        ("touching", ["in", "through", "over the notch", "entering"]),
        ("inside", ["in"]),
        ("starting", ["in", "over the notch"]),
        ("ending", ["in", "over the notch", "entering"]),
        ("avoiding", ["away"]),
        ("clip", ["in-1", "over the notch-1", "entering-1", "entering-2"]),
    ],
)
@pytest.mark.parametrize("place", [None, (180, 0), (0, 90)])
def test_filter_by_area(keep, ids, place):
    def placed(points):
        if place is None:
            return np.array(points)
        return np.array(
            [GEOD.fwd(*place, np.degrees(np.arctan2(*p)), 1000 * np.hypot(*p))[:2] for p in points]
        )

    tracks = {
        "in": [(0, -1), (1, -1)],
        "through": [(-5, -1), (5, -1)],
        "over the notch": [(-1.8, 1), (1.8, 1)],
        "entering": [(-5, -1), (0, -1), (0, -5), (1, -1)],
        "away": [(19_900, 10), (-19_900, 10)] if place else [(5, 5), (6, 6)],
    }
    data = tv.Dataset.from_arrays(map(placed, tracks.values()), tracks, geographic=bool(place))
    polygon = placed([(-2, -2), (2, -2), (2, 2), (0, 0), (-2, 2)]).ravel()
    assert prepare(data, "filter_area", polygon=polygon, keep=keep).ids == ids


def test_a_box_follows_the_parallels_across_the_antimeridian():
    points = [(180, 40.01), (180, 39.99), (-151, 59.9), (-149, 50), (180, 60.01), (0, 50)]
    data = tv.Dataset.from_arrays([[point] for point in points], geographic=True)
    assert prepare(data, "filter_area", polygon=(150, 40, -150, 60)).ids == ["0", "2"]


@pytest.mark.parametrize("key", PREPARATIONS)
@pytest.mark.parametrize("sample", ["ships", "signs"])
def test_every_step_runs_as_suggested_and_keeps_the_books(key, sample):
    data = tv.sample(sample).subset(range(60))
    data = data.replace(
        point_table=pl.DataFrame({"row": np.arange(len(data.points)), "state": data.steps > 1})
    )
    step = PREPARATIONS[key](**PREPARATIONS[key].suggest(data))
    result = step.apply(data)
    rows = result.point_table["row"].to_numpy()
    assert (result.points == data.points[rows]).all() and (result.times == data.times[rows]).all()
    assert len(np.unique(rows)) + sum(result.source.dropped.values()) == len(data.points)
    assert len(set(result.ids)) == len(result)
    assert (result.source.history, data.source.history) == ((step,), ())


@pytest.mark.parametrize("key", PREPARATIONS)
def test_odd_data_gives_a_result_or_a_reason(key):
    parked, untimed = one(line(3, 3, 3), [0, 0, 0]), one(line(0, 1))
    for data in one(line(1), [5]), parked, untimed, one([1, 2, 3], [0, 1, 2]):
        try:
            assert np.isfinite(PREPARATIONS[key](**PREPARATIONS[key].suggest(data)).apply(data).lengths).all()
        except tv.InputError as error:
            assert any(words in str(error) for words in ("needs times", "no column", "plain series"))


@pytest.mark.parametrize(
    ("key", "parameters", "message"),
    [
        ("split_gaps", {}, "Did you mean 'split_gap'"),
        ("split_day", {"zone": "Mars/Olympus"}, "no time zone"),
        ("split_day", {"zone": "+2h"}, "no time zone"),
        ("split_column", {"column": "ocupied"}, "Did you mean 'occupied'"),
        ("split_column", {"keep": "yes"}, "no value for 'occupied'"),
        ("split_column", {"keep": 7}, "would leave no trajectory"),
        ("filter_attribute", {"attribute": "lenght", "value": 1}, "Did you mean 'length'"),
        ("filter_attribute", {}, "attribute is required"),
        ("filter_time", {"start": "03/02/2024"}, "no time"),
        ("filter_time", {"start": 5, "end": 2}, "start before it ends"),
        ("filter_area", {"polygon": (0, 0, 1)}, "three corners"),
        ("filter_area", {"polygon": (0, 0, 0, 0, 0, 0)}, "no area"),
        ("filter_area", {"polygon": (0, 0, 1, 100)}, "latitude 100"),
        ("filter_area", {"polygon": (-170, -80, 170, 80)}, "half of the globe"),
    ],
)
def test_refusal(key, parameters, message):
    with pytest.raises(tv.InputError, match=message):
        prepare(one(line(0, 1), [MIDNIGHT] * 2, True, occupied=[0, 1]), key, **parameters)


def test_times_of_a_filter_as_people_type_them():
    data = tv.Dataset.from_arrays(
        [[(0, 0), (1, 1)]], times=[[1_606_885_200, 1_606_892_400]]
    )  # 5 and 7 o'clock
    assert tv.prepare(data, "filter_time", start="2020-12-02 6:00 UTC").points.tolist() == [[1, 1]]
    with pytest.raises(tv.InputError, match="no whole date"):
        tv.prepare(data, "filter_time", start="20201202")
