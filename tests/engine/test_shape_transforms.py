"""Resampling, PAA, disturbances and normal forms."""

from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Geod

import trajviz_engine as tv
from reference import resampling_twin as twin
from trajviz_engine.transforms import resampling
from trajviz_engine.transforms.disturbances import Disturbance, transformed
from trajviz_engine.transforms.normalisation import Normalisation
from trajviz_engine.transforms.paa import box_ranges, paa, paa_bound, segment_sizes
from trajviz_engine.transforms.resampling import Resampling

WGS84 = Geod(ellps="WGS84")


def walk(count=40, dims=2, seed=0):
    rng = np.random.default_rng(seed)
    return tv.Trajectory(rng.normal(size=(count, dims)).cumsum(axis=0), rng.uniform(0.1, 2, count).cumsum())


@pytest.mark.parametrize("spacing", [{"count": 17}, {"step": 0.7}])
@pytest.mark.parametrize(("by", "dims"), list(product(["distance", "time"], [2, 3])))
def test_resampling_agrees_with_its_twin(by, dims, spacing, monkeypatch):
    monkeypatch.setattr(resampling, "_POINTS_A_CHUNK", 150)
    tracks, how = [walk(2 + 7 * seed, dims, seed) for seed in range(9)], Resampling(by=by, **spacing)
    for track, batched in zip(tracks, how.apply_all(tracks), strict=True):
        keys = track.times if by == "time" else track.steps.cumsum()
        expected = twin.resample(np.column_stack([track.points, track.times]), keys, **spacing)
        for result in batched, how.apply(track):
            assert_allclose(np.column_stack([result.points, result.times]), expected, atol=1e-9)


def test_a_step_keeps_the_end_only_if_it_is_met_or_asked_for():
    line = [[0, 0], [0.3, 0]]
    assert_allclose(Resampling(step=0.1).apply(line).points[:, 0], [0, 0.1, 0.2, 0.3])
    assert_allclose(Resampling(step=0.1, keep_end=True).apply(line).points[:, 0], [0, 0.1, 0.2, 0.3])
    assert_allclose(Resampling(step=0.2).apply(line).points[:, 0], [0, 0.2])
    assert_allclose(Resampling(step=0.2, keep_end=True).apply(line).points[:, 0], [0, 0.2, 0.3])


@pytest.mark.parametrize(
    "ends", [[(179.9, 0), (-179.9, 0)], [(-74, 40.7), (2.3, 48.9)], [(0, 89), (180, 89)]]
)
def test_geographic_points_lie_evenly_on_the_shortest_way(ends):
    track = tv.Trajectory(np.array(ends), geographic=True)
    result = Resampling(count=11).apply(track)
    assert_allclose(result.steps[1:], track.length / 10, rtol=3e-3)
    assert result.length == pytest.approx(track.length, rel=1e-5)
    assert_array_equal(result.points[[0, -1]], track.points)
    assert abs(result.points[:, 0]).max() <= 180


def test_resampling_a_dataset_keeps_its_columns_and_its_untimed_tracks():
    line = np.array([[0.0, 0], [2, 0], [4, 0]])
    data = tv.Dataset.from_arrays([line, line, line[:1]], "abc", [[0, 1, 5], None, [7]], "xyz")
    result = Resampling(step=1).apply_all(data.replace(point_table=pl.DataFrame({"row": range(7)})))
    assert (result.ids, result.labels) == (data.ids, data.labels)
    assert_array_equal(result.times, [0, 0.5, 1, 3, 5, *[np.nan] * 5, 7])
    assert result.point_table["row"].to_list() == [0, 0, 1, 1, 2, 3, 3, 4, 4, 5, 6]
    with pytest.raises(tv.InputError, match="times on every track"):
        Resampling(by="time").apply_all(data)


@pytest.mark.parametrize("step", [1e-7, 5e-324])
def test_too_many_points_are_refused(step):
    with pytest.raises(tv.InputError, match="50,000,000"):
        Resampling(step=step).apply(walk())


def test_real_ships_are_resampled_along_the_geodesic(real_data):
    data = real_data("ny_harbor_ships.csv.gz")
    result = Resampling(step=200).apply_all(data)
    assert_array_equal(result.counts, data.lengths // 200 + 1)
    assert result.steps.max() == pytest.approx(200, rel=1e-4)


def test_paa_and_its_bound_agree_with_their_twins_and_never_overshoot():
    rng = np.random.default_rng(1)
    for count, factor, dims in rng.integers(1, (40, 12, 4), (200, 3)):
        stack, query = rng.normal(size=(4, count, dims)), rng.normal(size=(count, dims))
        parts = twin.segments(query, factor)
        assert_allclose(paa(query, factor), [part.mean(axis=0) for part in parts])
        assert_array_equal(
            box_ranges(query, factor), [[f(part, axis=0) for part in parts] for f in (np.min, np.max)]
        )
        bounds = paa_bound(paa(stack, factor, axis=1), paa(query, factor), segment_sizes(count, factor))
        assert_allclose(bounds, [twin.paa_bound(each, query, factor) for each in stack])
        assert (bounds <= np.sqrt(((stack - query) ** 2).sum(axis=(1, 2))) + 1e-12).all()


def test_a_short_last_segment_has_its_own_weight():
    assert paa_bound(paa(np.zeros((7, 1)), 2), paa(np.eye(7)[:, 6:], 2), segment_sizes(7, 2)) == 1


@pytest.mark.parametrize("factor", [0, -1, 1.5])
def test_a_bad_factor_is_refused(factor):
    with pytest.raises(tv.InputError, match="factor"):
        paa([1, 2, 3], factor)


@pytest.mark.parametrize(
    ("change", "point", "expected"),
    [
        ({"rotate": 90}, (3, 4), (-4, 3)),
        ({"scale": 2}, (3, 4), (6, 8)),
        ({"shear": 0.5}, (3, 4), (5, 4)),
        ({"mirror": True, "rotate": 90}, (3, 4), (-4, -3)),
        ({"shift_x": 50, "shift_y": -10, "scale": 2}, (3, 4), (11, 7)),
        ({"rotate_x": 90}, (1, 2, 3), (1, -3, 2)),
        ({"rotate_y": 90}, (1, 2, 3), (3, 2, -1)),
        ({"rotate": 90, "shear": 1, "mirror": True, "shift_x": 50}, (3,), (0,)),
    ],
)
def test_affine_parts_act_about_the_centre(change, point, expected):
    points, disturbance = np.array([point, np.negative(point)]) + 100.0, Disturbance(**change)
    result = disturbance.apply(points).points
    assert_allclose(result[0] - 100, expected, atol=1e-12)
    homogeneous = np.column_stack([points, np.ones(2)]) @ disturbance.matrix(points).T
    assert_allclose(homogeneous, np.column_stack([result, np.ones(2)]))
    assert_allclose(transformed(points, disturbance.matrix(points)), result)


@pytest.mark.parametrize("lon", [10, 179.99])
def test_geographic_tracks_turn_on_the_ground(lon):
    track = tv.Trajectory(np.array([(lon, 59.99), (lon, 60.01)]), geographic=True)
    assert_array_equal(Disturbance().apply(track).points, track.points)
    azimuth, _, length = WGS84.inv(*Disturbance(rotate=90, scale=2).apply(track).points.ravel())
    assert (azimuth, length) == pytest.approx((-90, 2 * track.length), rel=1e-3)
    with pytest.raises(tv.InputError, match="round the globe"):
        Disturbance(scale=1e5).apply(track)


def test_warp_drop_and_reversal_keep_the_path_and_the_span_of_time():
    line = tv.Trajectory(np.outer(np.arange(101.0), (1, 2)), np.arange(101.0) ** 2)
    warped = Disturbance(warp=60).apply(line)
    assert_allclose(warped.points[:, 1], 2 * warped.points[:, 0])
    assert abs(np.diff(warped.points[:, 0]) - 1).max() == pytest.approx(0.6, abs=0.01)
    result = Disturbance(drop=50, reverse=True).apply(line)
    assert len(result) == 51
    assert_array_equal(result.points[[0, -1]], line.points[[-1, 0]])
    assert_allclose(result.times, 100**2 - result.points[:, 0] ** 2)
    kept = [set(Disturbance(drop=share).positions(101)) for share in (10, 40, 100)]
    assert all(fewer < more for more, fewer in pairwise(kept))


def test_noise_is_seeded_and_relative_to_the_extent():
    line = np.outer(np.linspace(0, 1, 4000), (300, 400))
    first, again, other = (Disturbance(noise=2, seed=seed).apply(line).points for seed in (1, 1, 2))
    assert (first - line).std() == pytest.approx(10, rel=0.03)
    assert np.array_equal(first, again) and not np.allclose(first, other)


def test_only_the_mean_radius_commutes_with_rotation():
    track, turn = walk(), Disturbance(rotate=40, scale=3, shift_x=200)
    for scaling, commutes in ("mean_radius", True), ("z_score", False):
        how = Normalisation(scaling=scaling)
        turned_first = how.apply(turn.apply(track)).points
        assert np.allclose(turned_first, Disturbance(rotate=40).apply(how.apply(track)).points) == commutes
    assert_allclose(Normalisation(scaling="z_score").apply(track).points.std(axis=0), 1)
    assert np.linalg.norm(Normalisation().apply(track).points, axis=1).mean() == pytest.approx(1)


@pytest.mark.parametrize("geographic", [False, True])
@pytest.mark.parametrize("filter", ["none", "kalman", "median", "wavelet"])
def test_due_north_and_parked_tracks_survive_every_normalisation(filter, geographic):
    north = tv.Trajectory(np.linspace((10.1, 50), (10.1, 50.3), 25), np.arange(25.0), geographic=geographic)
    parked = north.replace(points=np.full((25, 2), 10.1))
    for scaling, by in product(["mean_radius", "z_score"], ["distance", "time"]):
        how = Normalisation(filter=filter, scaling=scaling, by=by)
        x, y = how.apply(north).points.T
        assert_allclose(x, 0, atol=1e-9)
        assert (np.diff(y) > 0).all()
        for still in parked, parked.part(0, 1), Disturbance(rotate=33, shear=0.3).apply(parked):
            assert not how.apply(still).points.any()
