import numpy as np
import pytest

import trajviz_engine as tv
from reference import search as brute
from trajviz_engine.search.packing import packed_order
from trajviz_engine.search.windows import range_query
from trajviz_engine.transforms.resampling import Resampling


def timed_walks(rng, count, dims, offset=0.0, scale=1.0, geographic=False):
    tracks = [rng.normal(size=(n, dims)).cumsum(axis=0) * scale + offset for n in rng.integers(1, 70, count)]
    return tv.Dataset.from_arrays(tracks, times=[np.arange(len(t)) for t in tracks], geographic=geographic)


def rows(found):
    return list(zip(found.indices.tolist(), found.starts.tolist(), found.distances.tolist()))


@pytest.mark.parametrize("shift", [False, True])
@pytest.mark.parametrize(
    ("dims", "offset", "scale", "geographic"),
    [
        (1, 0, 1, False),
        (2, 0, 1, False),
        (2, 1e9, 0.1, False),
        (3, 0, 1, False),
        (2, 40, 1e-3, True),
        (2, 0, 2, True),
    ],
)
def test_the_index_finds_what_the_scan_finds(dims, offset, scale, geographic, shift):
    rng = np.random.default_rng(dims)
    data = timed_walks(rng, 120, dims, offset, scale, geographic)
    for trial in range(14):
        count = int(rng.integers(2, 45))
        source = data[int(rng.choice(np.flatnonzero(data.counts > 55)))]
        query = source.part(trial % 9, trial % 9 + count)
        spacing = 1.0 if dims == 1 else query.length / count
        how = {"spacing": spacing} if trial % 2 else {"reading": "spatio-temporal", "interval": 1.0}
        how |= {"ignore_position": shift, "factor": int(rng.choice([1, 2, 3, 5, 8, 13, 20]))}
        everything = range_query(data, query, 1e50, indexed=False, **how)
        assert len(everything) == everything.search.total
        for theta in np.sort(everything.distances)[[0, 1, 20, len(everything) // 3]]:
            found = range_query(data, query, theta, **how)
            assert rows(found) == [row for row in rows(everything) if row[2] <= theta]
            assert len(found) <= found.verified <= found.probed <= len(everything)
        assert range_query(data, query, 1e50, **how).probed == len(everything)


@pytest.mark.parametrize("shift", [False, True])
def test_the_scan_equals_the_definition(shift):
    data = timed_walks(np.random.default_rng(0), 30, 2)
    query, resampling = data[int(data.counts.argmax())].part(5, 15), Resampling(step=0.7)
    tracks = [resampling.apply(track).points for track in data]
    expected = brute.windows(tracks, resampling.apply(query).points, 9, shift)
    found = range_query(data, query, 9, spacing=0.7, ignore_position=shift, indexed=False)
    assert len(expected) > 5
    assert np.array(rows(found)) == pytest.approx(np.array(expected))


def test_a_tree_of_several_levels_prunes_and_loses_nothing():
    rng = np.random.default_rng(1)
    series = tv.Dataset.from_arrays(rng.normal(size=(200, 1500)).cumsum(axis=1))
    found, naive = (
        range_query(series, series[9].points[100:132], 12, factor=2, indexed=x) for x in (True, False)
    )
    assert len(found.search.tree.levels) > 1
    assert rows(found) == rows(naive)
    assert 0 < found.verified < naive.verified / 20
    assert found.probed < naive.probed / 2


def test_packing_keeps_every_row_and_sorts_one_axis_into_runs():
    keys = np.random.default_rng(2).integers(0, 5000, (230_001, 1)).astype(float)
    order = packed_order(keys, 32)
    assert np.array_equal(np.sort(order), np.arange(len(keys)))
    starts = np.arange(0, len(keys), 32)
    assert (
        np.maximum.reduceat(keys[order], starts)[:-1] <= np.minimum.reduceat(keys[order], starts)[1:]
    ).all()


def test_overlapping_hits_merge_into_places():
    found = range_query([[9, 9, 9], [0, 0, 1, 0, 0, 9, 9, 0, 0, 0], [1, 0, 0]], [0, 0, 0], 1)
    places = found.merged()
    assert found.starts.tolist() == [0, 1, 2, 7, 0]
    assert list(zip(places.indices, places.starts, places.stops, places.distances)) == [
        (1, 7, 10, 0),
        (1, 0, 5, 1),
        (2, 0, 3, 1),
    ]
    assert found.part(1, 2).points.ravel().tolist() == [1, 0, 0]
    assert len(range_query([[9, 9, 9]], [0, 0, 0], 1).merged()) == 0


def test_the_readings_differ_on_speed_and_untimed_tracks_sit_out():
    line = np.column_stack([np.arange(11.0), np.zeros(11)])
    times = [None, np.arange(11) * 2.0, np.arange(11) + 500.0]
    data = tv.Dataset.from_arrays([line] * 3, times=times)
    assert range_query(data, data[2], 1e-9, spacing=1).indices.tolist() == [0, 1, 2]
    found = range_query(data, data[2], 1e-9, reading="spatio-temporal", interval=1)
    assert found.indices.tolist() == [2]
    assert found.part(2, 0).id == "2"


def test_without_position_a_manoeuvre_is_found_across_the_globe():
    from trajviz_engine.geometry.earth import Frame

    turn = np.array([[0.0, 0], [1000, 0], [1000, 1010]])
    data = tv.Dataset.from_arrays(
        [Frame(centre).from_plane(turn) for centre in ((10, 60), (179.999, -20))], geographic=True
    )
    assert range_query(data, data[0], 5, spacing=100).indices.tolist() == [0]
    assert range_query(data, data[0], 5, spacing=100, ignore_position=True).indices.tolist() == [0, 1]


def test_theta_and_step_are_worked_out():
    ships = tv.sample("ships")
    found = range_query(ships, ships[248].part(20, 50))
    assert len(set(found.indices)) >= 9
    assert len(set(range_query(ships, ships[248].part(20, 50), found.theta * 0.98).indices)) < 9
    assert len(range_query([[0, 1]], np.arange(9))) == 0


@pytest.mark.parametrize(
    ("query", "settings", "message"),
    [
        ([[1, 1], [1, 1]], {}, "does not move"),
        ([[0, 0], [1, 1]], {"spacing": 5}, "shorter spacing"),
        ([[0, 0], [1, 1]], {"spacing": 1e-9}, "longer spacing"),
        ([[0, 0], [1, 1]], {"reading": "spatio-temporal"}, "needs times"),
        ([[0, 0], [1, 1]], {"theta": -1}, "at least 0"),
        ([[0, 0], [1, 1]], {"factr": 2}, "Did you mean 'factor'"),
    ],
)
def test_bad_input(query, settings, message):
    with pytest.raises(tv.InputError, match=message):
        range_query([[[0, 0], [9, 9]]], query, **settings)
