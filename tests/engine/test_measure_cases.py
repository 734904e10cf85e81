"""Small inputs with known answers, and inputs that a measure must refuse."""

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.geometry.rotations import best_rotation
from trajviz_engine.measures.batch import Batch

A = [(0, 0), (1, 0), (2, 1), (4, 1), (5, 3)]
B = [(3, 4), (0, 1), (1, 1), (2, 3), (4, 2), (6, 2), (5, 5)]
STRAIGHT, BENT = [(0, 0), (100, 0)], [(0, 0), (50, 1), (100, 0)]
LOW, HIGH = [(0, 0), (5, 0), (10, 0)], [(0, 1), (2, 1), (7, 1), (10, 1)]
SHORT = [(0, 0), (1, 0), (2, 0)]
LEAVING = [*SHORT, (2, 5), (7, 5)]
LEAVING_LENGTH = (2 + 12) / 2


@pytest.mark.parametrize(
    ("key", "parameters", "a", "b", "expected"),
    [
        ("dtw", {}, A, B, 13.414214),
        ("dtw", {"cost": "squared"}, A, B, 6.164414),
        ("dtw", {"convention": "aeon"}, A, B, 38),
        ("dtw", {"convention": "dtw-python"}, A, B, 17.828427),
        ("dtw", {"cost": "squared", "radius": 1}, [0, 0, 0, 5, 0, 0], [0, 5, 0, 0, 0, 0], 7.071068),
        ("lcss", {"eps": 1.5}, A, B, 0.2),
        ("lcss", {"eps": 1}, A, B, 0.4),
        ("lcss", {"eps": 0}, [2, 0, 2, 0], [0, 0, 1, 1], 0.5),
        ("lcss", {"eps": 0, "radius": 1}, [2, 0, 2, 0], [0, 0, 1, 1], 0.75),
        ("edr", {"eps": 0.5}, [(9, 9), (8, 8), (7, 7), (0, 0), (1, 0)], [(0, 0), (1, 0)], 0.6),
        ("erp", {}, A, B, 16.964037),
        ("erp", {"gap": (0, 0)}, B, A, 16.964037),
        ("sspd", {}, A, B, 1.147833),
        ("hausdorff", {}, A, B, 2.236068),
        ("discrete_frechet", {}, A, B, 5),
        ("discrete_frechet", {}, STRAIGHT, BENT, 50.009999),
        ("frechet", {}, STRAIGHT, BENT, 1),
        ("hausdorff", {}, STRAIGHT, BENT, 1),
        ("td", {}, LOW, HIGH, 1),
        ("td", {"published": True}, LOW, HIGH, 0.85),
        ("td", {}, SHORT, LEAVING, 12.5 / LEAVING_LENGTH),
        ("td", {"published": True}, SHORT, LEAVING, 0),
        ("td", {}, [(0, 0)] * 3, [(3, 4)] * 2, 5),
    ],
)
def test_known_value(key, parameters, a, b, expected):
    assert tv.measure(key, **parameters)(a, b) == pytest.approx(expected, abs=1e-6)


def test_abandoning_compares_the_root_with_the_cutoff():
    batch = Batch.of(tv.Dataset.from_arrays([A] + [B] * 8), tv.measure("dtw", cost="squared"))
    sides = batch.left, np.array([0]), batch.left, np.arange(1, 9)
    assert batch.measure.block(*sides, 6.2) == pytest.approx(6.164414)
    assert np.isinf(batch.measure.block(*sides, 1.0)).all()


@pytest.mark.parametrize(("mirror", "determinant", "rmsd"), [(False, 1, 0.787245), (True, -1, 0)])
def test_the_best_rotation_mirrors_only_on_request(mirror, determinant, rmsd):
    moving = np.array([(0, 0), (2, 0), (2, 1.0)])
    moving -= moving.mean(axis=0)
    target = moving * [1, -1]
    rotation = best_rotation(target, moving, mirror, False)
    assert np.linalg.det(rotation) == pytest.approx(determinant)
    assert np.sqrt(((moving @ rotation.T - target) ** 2).sum() / 3) == pytest.approx(rmsd, abs=1e-6)


@pytest.mark.parametrize("key", tv.MEASURES)
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([(0, 0), (1, 1), (np.nan, 2)], "Point 2 of B"),
        ([(0, 0), (np.inf, 1)], "Point 1 of B"),
        ([(1e200, 0)], "Point 0 of B"),
        ([], "no points"),
        ([(0, 0, 0)], "2D and the other 3D"),
        ([(0, 0), (1,)], "Cannot read B"),
        (np.zeros((2, 4)), "shape"),
    ],
)
def test_bad_points_are_named(key, bad, message):
    with pytest.raises(tv.InputError, match=message):
        tv.measure_for(tv.Dataset.from_arrays([A]), key)(A, bad)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tv.measure("dwt"), "Did you mean 'dtw'"),
        (lambda: tv.measure("dtw", radios=1), "Did you mean 'radius'"),
        (lambda: tv.measure("lcss"), "eps is required"),
        (lambda: tv.measure("erp", gap=(1, 2, 3))(A, B), "gap has 3 coordinates"),
        (lambda: tv.measure("erp", gap=(1e200, 0)), "at most"),
        (lambda: tv.measure("td")(np.eye(3), np.eye(3)), "Set plane"),
        (lambda: tv.measure("aal")([1, 2], [1, 2]), "not plain series"),
        (lambda: tv.measure("rst")([1, 2], [1, 2]), "not plain series"),
        (lambda: tv.measure("dtw")(tv.Trajectory(A, geographic=True), B), "One side is geographic"),
    ],
)
def test_refusal(call, message):
    with pytest.raises(tv.InputError, match=message):
        call()


def test_moored_ships_are_at_no_distance_from_themselves_unless_td_is_as_published():
    ships = tv.sample("ships")
    long = list(ships.subset(ships.counts >= 600))
    assert not any(tv.measure("td")(track, track) for track in long)
    assert any(tv.measure("td", published=True)(track, track) for track in long)
