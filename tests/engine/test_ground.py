"""Distances on the ground against pyproj's geodesics, wherever on Earth the tracks lie."""

import numpy as np
import pytest

import trajviz_engine as tv
from reference.measures import GEOD, geodesic
from trajviz_engine.geometry.earth import Frame

PLACES = [(0, 0), (179.999, 0), (-179.999, 65), (10, 89.999), (-70, -90), (267, 20), (-74, 40.7)]


def moved(place, azimuth, metres):
    return GEOD.fwd(*place, azimuth, metres)[:2]


def track(points):
    return tv.Trajectory(points, geographic=True)


def along_geodesic(start, end, count):
    return np.array(GEOD.npts(*start, *end, count, initial_idx=0, terminus_idx=0))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("metres", [50, 5e3, 99e3, 101e3, 2e6, 1e7, 1.9e7])
def test_side_by_side_tracks_are_their_distance_apart(place, metres):
    for azimuth in 0, 50, 90, 200:
        *far, back = GEOD.fwd(*place, azimuth, metres)
        a = track([moved(place, azimuth + 90, side) for side in (-5, 0, 5)])
        b = track([moved(far, back - 90, side) for side in (-5, 0, 5)])
        shares = {"dtw": 3, "euclidean": 3**0.5, "discrete_frechet": 1, "frechet": 1, "hausdorff": 1}
        for key, share in (shares | {"sspd": 1, "td": 1}).items():
            assert tv.measure(key)(a, b) == pytest.approx(share * metres, rel=0.01), key


def test_any_two_points_are_within_three_thousandths_of_their_geodesic():
    random = np.random.default_rng(0)
    points = np.column_stack(
        [random.uniform(-180, 180, 60), np.degrees(np.arcsin(random.uniform(-1, 1, 60)))]
    )
    points = np.vstack([points, (0, 90), (0, -90), (0, 0), (180, 0)])
    matrix = tv.pairwise(tv.Dataset.from_arrays(points[:, None], geographic=True), "dtw")
    np.testing.assert_allclose(matrix, [[geodesic(p, q) for q in points] for p in points], rtol=0.003)


@pytest.mark.parametrize(
    "ends", [((0, 60), (180, 60)), ((150, 0), (-120, 0)), ((20, -10), (20, 80)), ((-74, 40.7), (0, 51.5))]
)
def test_a_long_segment_follows_the_ground(ends):
    length = geodesic(*ends)
    coarse, fine = track(ends), track(along_geodesic(*ends, 41))
    assert coarse.length == pytest.approx(length) == fine.length
    for key in "hausdorff", "frechet", "td":
        assert tv.measure(key)(coarse, fine) < 5e-4 * length, key
    assert tv.measure("euclidean")(coarse, fine) / 41**0.5 < 1e-3 * length


def test_a_segment_between_antipodes_gives_finite_values():
    data = tv.Dataset.from_arrays([[(0, 0), (180, 0)], [(0, 90), (0, -90), (5, 5)]], geographic=True)
    for key in "euclidean", "frechet", "hausdorff", "td", "aal", "rst":
        assert np.isfinite(tv.pairwise(data, key)).all(), key


def test_the_antimeridian_is_no_edge():
    data = tv.Dataset.from_arrays([[(179.9, 0), (-179.9, 0)]], geographic=True)
    assert data[0].length == data.lengths[0] == pytest.approx(22_264, abs=1)
    assert np.abs(data.flat).max() == pytest.approx(11_132, abs=1)


@pytest.mark.parametrize("place", PLACES)
def test_a_plane_keeps_distances_from_its_centre_and_maps_back(place):
    points = np.array(
        [moved(place, azimuth, metres) for azimuth in (10, 130, 260) for metres in (20, 3e4, 4e6)]
    )
    frame = Frame(place)
    flat = frame.to_plane(points)
    np.testing.assert_allclose(np.hypot(*flat.T), [20, 3e4, 4e6] * 3, rtol=0.003)
    assert max(map(geodesic, points, frame.from_plane(flat))) < 0.01


@pytest.mark.parametrize("key", ["aal", "rst"])
def test_a_shape_is_the_same_all_over_the_earth(key):
    shape = tv.sample("handwriting")["g-1-1"].points * 100
    for place in PLACES:
        placed = track([moved(place, np.degrees(np.arctan2(x, y)), np.hypot(x, y)) for x, y in shape])
        assert tv.measure(key)(placed, shape) < 1e-3


def test_heights_count_once_they_are_a_coordinate():
    low, high = track([(7, 46, 0), (7.001, 46, 0)]), track([(7, 46, 300), (7.001, 46, 300)])
    assert tv.measure("hausdorff")(low, high) == pytest.approx(300, rel=1e-6)
    assert tv.measure("td", plane="xy")(low, high) == 0


@pytest.mark.parametrize("key", ["frechet", "hausdorff"])
def test_a_value_does_not_depend_on_where_a_track_lies_in_the_dataset(key):
    tracks = np.random.default_rng(1).uniform(-1, 1, (6, 5, 2))
    data, measure = tv.Dataset.from_arrays([*tracks, *tracks], geographic=True), tv.measure(key)
    assert (tv.pairwise(data, measure, data) == [[measure(a, b) for b in data] for a in data]).all()


@pytest.mark.parametrize("key", ["dtw", "discrete_frechet", "hausdorff", "sspd"])
def test_a_value_within_a_city_does_not_depend_on_tracks_far_away(key):
    city = np.random.default_rng(2).uniform(0, 0.3, (9, 30, 2))
    alone = tv.pairwise(tv.Dataset.from_arrays(city, geographic=True), key)
    among = tv.pairwise(tv.Dataset.from_arrays([*city, city[0] + 40], geographic=True), key)
    assert (alone == among[:9, :9]).all()


@pytest.mark.parametrize("apart", [0.5, 30, 120, 179])
def test_gaps_between_far_tracks_are_those_of_the_geodesics(apart):
    steps = np.random.default_rng(3).normal(0.01, 0.01, (2, 70, 2))
    a, b = np.add(steps.cumsum(axis=1), [[(0, 20)], [(apart, -20 if apart > 1 else 20)]])
    lengths = np.array([[geodesic(p, q) for q in b] for p in a])
    there, back = lengths.min(axis=1), lengths.min(axis=0)
    expected = {"hausdorff": max(*there, *back), "sspd": (there.mean() + back.mean()) / 2}
    for key, value in expected.items():
        assert tv.measure(key)(track(a), track(b)) == pytest.approx(value, rel=0.003)
