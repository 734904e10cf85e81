import json

import numpy as np
import polars as pl
import pytest
import shapely
from pyproj import Geod

import trajviz_engine as tv
from reference import patterns as naive
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.patterns import visits
from trajviz_engine.patterns.explanations.overview import explain_patterns
from trajviz_engine.patterns.grid import Grid
from trajviz_engine.patterns.mining import METHODS, mine_patterns
from trajviz_engine.patterns.settings import Listing, Mining

UNIT = {"origin": (0, 0), "cell_size": 1, "period": 1, "min_support": 0}
EARTH = Geod(ellps="WGS84")
MIDNIGHT = 1_700_006_400


def walks(seed, count=40):
    """Synthetic. On a lattice of quarters, so that many steps run along borders and through corners."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 14, count)
    points = [(rng.integers(-4, 7, (size, 2)).cumsum(axis=0) - 8) / 4 for size in sizes]
    times = [rng.choice([1, 2, 3, 4, 30], size).cumsum() - 20.0 for size in sizes]
    return tv.Dataset.from_arrays(points, times=times)


def dataset(*tracks, step=1.0, start=0.0, geographic=False):
    times = [start + step * np.arange(len(track)) for track in tracks]
    return tv.Dataset.from_arrays(
        [np.array(track, float) for track in tracks], times=times, geographic=geographic
    )


def along(*columns):
    return [(column + 0.5, 0.5) for column in columns]


def as_dict(found):
    return {(tuple(map(tuple, each.cells)), tuple(each.intervals)): each.count for each in found}


def route(found):
    return max(found, key=lambda each: len(each.cells))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("fill", [True, False])
@pytest.mark.parametrize(("count", "cell_support"), [("trajectories", None), ("sequences", 0.06)])
def test_every_method_equals_the_naive_twin(seed, fill, count, cell_support, monkeypatch):
    monkeypatch.setattr(visits, "_WORK_A_BLOCK", 60)
    data, support = walks(seed), 0.01 if count == "sequences" else (0, 0.05)[seed % 2]
    tracks = [naive.visits(track.points, track.times, (0.5, -1), 1, 4, fill, 10) for track in data]
    expected = naive.mine(tracks, 2, support, cell_support or 0, count)
    assert len(expected) > 5
    settings = Mining(origin=(0.5, -1), cell_size=1, period=4, max_interval=2, max_gap=10, max_speed=100)
    settings = settings.replace(fill=fill, count=count, cell_support=cell_support, min_support=support)
    default = mine_patterns(data, settings)
    assert as_dict(default) == expected
    for method in METHODS[1:]:
        scanned = mine_patterns(data, settings, method=method)
        assert scanned.records() == default.records()
        assert scanned.mined.scanned[method] == default.candidates[method]
        assert np.array_equal(scanned.mined.tree.suffix, default.mined.tree.suffix)


def test_the_methods_agree_round_the_globe():
    rng = np.random.default_rng(0)
    tracks = [np.c_[rng.normal(170, 25, 6), rng.uniform(55, 90, 6)] for _ in range(60)]
    data = dataset(*tracks, geographic=True)
    settings = Mining(cell_size=900e3, ignore_time=True, min_support=0.03, max_speed=1e9, origin=(0, 0))
    default, scanned = (mine_patterns(data, settings, method=method) for method in METHODS[:2])
    assert default.lengths.max() > 3
    assert scanned.records() == default.records()
    assert scanned.mined.scanned["neighbours"] == default.candidates["neighbours"]
    assert default.mined.sequences.far_splits == 0


def test_listings_equal_their_definitions():
    data, settings = walks(1, 150), Mining(**UNIT | {"period": 8, "min_support": 0.02})
    every = as_dict(mine_patterns(data, settings))

    def listed(**listing):
        return as_dict(mine_patterns(data, settings, **listing))

    closed = {
        p: n for p, n in every.items() if not any(naive.contains(q, p) and every[q] == n for q in every)
    }
    maximal = {p: n for p, n in every.items() if not any(naive.contains(q, p) for q in every)}
    assert len(maximal) < len(closed) < len(every)
    assert listed(kind="closed") == closed
    assert listed(kind="maximal") == maximal
    assert listed(min_length=3) == {p: n for p, n in every.items() if len(p[0]) >= 3}
    assert listed(max_length=2) == {p: n for p, n in every.items() if len(p[0]) == 2}
    assert listed(through=(-1, -2)) == {p: n for p, n in every.items() if (-1, -2) in p[0]} != {}
    assert listed(through=(99, 99)) == {}
    assert list(listed(top=7).values()) == sorted(every.values(), reverse=True)[:7]


def test_top_k_needs_no_threshold():
    data, settings = walks(2, 200), Mining(**UNIT | {"period": 8})
    best = mine_patterns(data, settings, min_length=4).counts[:300]
    top = mine_patterns(data, settings, min_support=None, min_length=4, top=300)
    assert len(top) == 300
    assert np.array_equal(top.counts, best)


def test_a_pattern_held_twice_counts_once():
    data = dataset(along(0, 1, 7, 0, 1), along(5))
    found = mine_patterns(data, fill=False, **UNIT)
    assert found.records() == [{"cells": [[0, 0], [1, 0]], "intervals": [1], "count": 1, "support": 0.5}]
    assert len(found.occurrences(0)) == 2
    assert found.holders(0).tolist() == [0]
    assert mine_patterns(data, published=True, **UNIT)[0].count == 2


def test_a_share_on_the_threshold_is_frequent():
    data = dataset(*[along(0, 1)] * 7, *[along(9)] * 93)
    assert len(mine_patterns(data, **UNIT | {"min_support": 0.07})) == 1
    assert len(mine_patterns(data, **UNIT | {"min_support": 0.0701})) == 0


def test_periods_count_from_time_zero():
    settings = UNIT | {"period": 60, "fill": False}
    assert mine_patterns(dataset(along(0, 1), step=2, start=59), **settings)[0].intervals == [1]
    assert mine_patterns(dataset(along(0, 1), step=58, start=60), **settings)[0].intervals == [0]


def test_holders_are_those_that_hold_it_alone():
    data, settings = walks(3, 60), Mining(**UNIT | {"period": 8, "max_gap": 10, "max_speed": 100})
    found = mine_patterns(data, settings, min_support=0.03)
    own = [as_dict(mine_patterns(data.subset([track]), settings)) for track in range(len(data))]
    for index, pattern in enumerate(as_dict(found)):
        assert found.holders(index).tolist() == [track for track, held in enumerate(own) if pattern in held]
        assert found.find(*pattern) == index


def test_outages_and_jumps_are_not_filled_in():
    def cells(columns, times):
        data = tv.Dataset.from_arrays([along(*columns)], times=[times])
        return set(mine_patterns(data, ignore_time=True, **UNIT).table[:, 0].tolist())

    assert cells([0, 2, 4, 6, 8], [0, 10, 20, 30, 40]) == set(range(9))
    assert cells([0, 2, 4, 8, 10], [0, 10, 20, 500, 510]) == {0, 1, 2, 3, 4, 8, 9, 10}
    assert cells([0, 1, 2, 90, 3, 4, 5], np.arange(7) * 10) == {0, 1, 2, 3, 4, 5, 90}


def test_a_car_among_walkers_makes_no_jumps():
    walkers, car = [along(*np.arange(50) / 10)] * 20, along(0, 5, 10, 15, 20)
    flickering = along(0, 40, 0, 40, 0, 40)
    found = mine_patterns(dataset(*walkers, car, flickering), **UNIT)
    assert found.mined.sequences.visits.jumps == 5
    assert set(found.table[:, 0].tolist()) == {*range(21), 40}


def test_ignoring_time_joins_slow_and_fast_and_needs_no_times():
    timed = tv.Dataset.from_arrays([along(0, 1, 2)] * 2, times=[[0, 1, 2], [0, 50, 100]])
    untimed = tv.Dataset.from_arrays([along(0, 1, 2)] * 2)
    assert route(mine_patterns(timed, **UNIT)).count == 1
    for data in timed, untimed:
        assert as_dict(mine_patterns(data, ignore_time=True, min_length=3, **UNIT)) == {
            (((0, 0), (1, 0), (2, 0)), ()): 2
        }
    with pytest.raises(UnsuitableData, match="no times"):
        mine_patterns(untimed)


def test_untimed_tracks_are_left_out_of_timed_patterns():
    found = mine_patterns(tv.Dataset.from_arrays([along(0, 1)] * 2, times=[[0, 2], None]), **UNIT)
    assert (found[0].count, found.total) == (1, 1)


def test_time_of_day():
    hours = [1, 8, 8.5, 23]
    tracks = [along(0, 1), along(2, 3), along(2, 3), along(4, 5)]
    data = tv.Dataset.from_arrays(tracks, times=[MIDNIGHT + 3600 * hour + np.arange(2) for hour in hours])

    def starts(**window):
        return [(each.cells[0][0], each.support) for each in mine_patterns(data, **UNIT, **window)]

    assert starts(from_hour=7, to_hour=9) == [(2, 1.0)]
    assert starts(from_hour=22, to_hour=2) == [(0, 0.5), (4, 0.5)]
    assert starts(from_hour=0, to_hour=1, utc_offset=-8) == [(2, 1.0)]
    with pytest.raises(tv.InputError, match="within these hours"):
        starts(from_hour=12, to_hour=13)


@pytest.mark.parametrize("place", [(0, 0), (20, 60), (-179.999, -45), (135, 80)])
def test_cells_are_true_size_anywhere_on_earth(place):
    grid = Grid((-122.5, 37.7), 500.0, True)
    cell = grid.cells_at(np.array([place], float))
    for first, second in ((0, 0.5), (1, 0.5)), ((0.5, 0), (0.5, 1)):
        ends = *grid.inside(cell, *first)[0], *grid.inside(cell, *second)[0]
        assert EARTH.inv(*ends)[2] == pytest.approx(500, rel=1e-4)
    assert np.array_equal(grid.cells_at(grid.inside(cell)), cell)
    around = grid.neighbours(cell)[1]
    assert len(around) == 8
    assert grid.adjacent(around, np.repeat(cell, 8, axis=0)).all()


def test_the_origin_is_the_corner_of_cell_zero():
    lons, lats, _ = EARTH.fwd([10] * 4, [60] * 4, [45, 135, 225, 80], [10, 10, 10, 1100])
    cells = Grid((10, 60), 500.0, True).cells_at(np.c_[lons, lats])
    assert cells.tolist() == [[0, 0], [0, -1], [-1, -1], [2, 0]]


@pytest.mark.parametrize("origin", [(179.95, 0), (0, 0), None])
def test_a_route_crosses_the_antimeridian(origin):
    data = dataset([(179.9, 0.01), (-179.9, 0.01)], step=600, geographic=True)
    found = mine_patterns(data, cell_size=5000, origin=origin, min_support=0, kind="maximal")
    assert len(found) == 1
    assert len(found[0].cells) in (5, 6)  # 22.2 km
    parts = found.geojson()["features"][0]["geometry"]["coordinates"]
    assert (parts[0][-1][0], parts[1][0][0]) == (180, -180)
    assert shapely.from_wkt(found.frame()["wkt"][0]).length < 0.3


def test_a_long_step_follows_its_geodesic():
    data = dataset([(0, 70), (179, 70)], step=20_000, geographic=True)
    found = mine_patterns(data, cell_size=200e3, min_support=0)
    assert found.grid.inside(found.table)[:, 1].max() > 88


def test_explosions_stop_at_a_limit():
    line = dataset(along(*range(1200)))
    with pytest.raises(tv.InputError, match=r"500,000 patterns.*Raise the support"):
        mine_patterns(line, **UNIT)
    assert len(mine_patterns(line, max_length=2, **UNIT)) == 1199
    shorter = dataset(along(*range(500)))
    with pytest.raises(tv.InputError, match="closed"):
        mine_patterns(shorter, **UNIT)
    assert len(mine_patterns(shorter, kind="closed", **UNIT)) == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"cell_size": 1e-9}, "larger cell"),
        ({"cell_size": 1e-320, "fill": False}, "larger cells"),
        ({"origin": (1e300, 0)}, "nearer origin"),
        ({"origin": (1, 2, 3)}, "two numbers"),
        ({"min_support": 3}, "at most 1"),
        ({"through": (0.5, 1)}, "whole numbers"),
        ({"from_hour": 3}, "no clock times"),
        ({"support": 0.1}, "min_support"),
        ({"method": "fast"}, "neighbours"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(tv.InputError, match=message):
        mine_patterns(walks(0), **parameters)


def test_3d_needs_a_plane_and_series_are_refused():
    data = dataset([(0.5, 9, 0.5), (0.5, 9, 1.5)])
    assert mine_patterns(data, plane="xz", **UNIT)[0].cells == [[0, 0], [0, 1]]
    with pytest.raises(UnsuitableData, match="plane"):
        mine_patterns(data)
    with pytest.raises(UnsuitableData, match="series"):
        mine_patterns([np.arange(5.0)], ignore_time=True)


def test_a_new_threshold_reuses_the_visits():
    data = walks(0)
    first, second = (mine_patterns(data, min_support=share) for share in (0.02, 0.1))
    assert first.mined.sequences is second.mined.sequences


def test_exports_hold_the_patterns(tmp_path):
    found = mine_patterns(tv.sample("ships"), top=40, min_length=3)
    found.write(tmp_path / "p.csv")
    found.write(tmp_path / "p.geojson")
    rows = pl.read_csv(tmp_path / "p.csv").to_dicts()
    features = json.loads((tmp_path / "p.geojson").read_text())["features"]
    for pattern, row, feature in zip(found, rows, features, strict=True):
        assert (json.loads(row["cells"]), json.loads(row["intervals"])) == (pattern.cells, pattern.intervals)
        assert row["count"] == feature["properties"]["count"] == pattern.count
        for line in feature["geometry"]["coordinates"], shapely.from_wkt(row["wkt"]).coords:
            assert found.grid.cells_at(np.array(line)).tolist() == pattern.cells


ODD = {
    "one point": dataset([(1, 1)]),
    "parked": dataset([(4, 50)] * 9, [(4, 50)], geographic=True),
    "one instant": dataset(along(0, 1, 2), step=0),
    "untimed": tv.Dataset.from_arrays([along(0, 3, 5)]),
    "mixed": tv.Dataset.from_arrays([along(0, 3, 5)] * 2, times=[None, [0, 1, 2]]),
    "with height": dataset([(4, 50, 9), (4.01, 50, 20)], step=60, geographic=True),
    "pole": dataset([(0, 89.9), (180, 89.9), (90, 90)], step=600, geographic=True),
    "globe": dataset(
        *([(lon, -60), (lon + 70, 60)] for lon in range(-180, 180, 40)), step=9e4, geographic=True
    ),
}


@pytest.mark.parametrize("name", ODD)
@pytest.mark.parametrize("listing", [Listing(), Listing(through=(1e12, 0))])
def test_odd_data_is_explained(name, listing, tmp_path):
    data = ODD[name]
    explanation = explain_patterns(data, Mining(**Mining.suggest(data)), listing, data[0])
    found = explanation.details.found
    assert explanation.value == len(found) == len(found.frame()) == len(found.geojson()["features"])
    for step in explanation.steps:
        for frame in {0, step.frames - 1}:
            assert step.at(frame).figures
            assert "undefined" not in step.at(frame).caption + step.at(frame).formula


def require_readable(data):
    found = mine_patterns(data)
    assert 100 < len(found) < 5000
    assert found.lengths.max() >= 3
    assert found.mined.threshold > 2


@pytest.mark.parametrize("key", ["ships", "city"])
def test_defaults_suit_the_samples(key):
    require_readable(tv.sample(key))


@pytest.mark.parametrize("name", ["formats/ibtracs_storms.csv.xz", "sf_taxi_trips.parquet"])
def test_defaults_suit_real_data(name, real_data):
    require_readable(real_data(name))


def test_the_paper_s_miner_agrees_on_taxi_trips(real_data):
    data = real_data("sf_taxi_trips.parquet").subset(np.arange(0, 440_000, 300))
    settings = Mining(origin=(-122.52, 37.7), cell_size=500, period=60, min_support=0.005)
    default = mine_patterns(data, settings)
    assert len(default) > 1000
    assert mine_patterns(data, settings, method="neighbours").records() == default.records()
