import math

import numpy as np
import pytest

import trajviz_engine as tv
from reference import bounds as naive
from trajviz_engine.measures.bounds import BOUNDS, Bounds, Candidates, envelope

SETTINGS = [(cost, dims) for cost in ("euclidean", "squared") for dims in (1, 2, 3)] + [("circular", 1)]


def cases(cost, dims, count, candidates):
    """Walks, noise and stairs, whose lengths are often no multiple of the factor."""
    rng = np.random.default_rng(dims)
    for case in range(count):
        n = int(rng.integers(1, 26))
        values = rng.normal(size=(candidates + 1, n, dims)) * 2
        values = [
            values.cumsum(axis=1),
            values,
            np.round(values * (rng.random(values.shape) < 0.2)).cumsum(1),
        ]
        chosen = (values[case % 3] + np.pi) % (2 * np.pi) - np.pi if cost == "circular" else values[case % 3]
        bounds = Bounds(radius=int(rng.integers(0, n + 2)), factor=int(rng.integers(1, 8)), cost=cost)
        yield bounds, chosen[0], chosen[1:]


@pytest.mark.parametrize(("cost", "dims"), SETTINGS)
def test_bounds_agree_with_their_twins(cost, dims):
    for bounds, query, others in cases(cost, dims, 12, 11):
        for key in BOUNDS:
            values = bounds.many(key, query, Candidates(others))
            for index in 0, 10:
                assert values[index] == pytest.approx(
                    naive.bound(key, query, others[index], **bounds.values())
                )
            working = bounds.working(key, query, others[10])
            total = sum(working.costs[s, t - s + working.radius] for s, t in working.path)
            assert working.value == values[10]
            assert total == pytest.approx(working.value ** (2 if cost == "squared" else 1))


@pytest.mark.parametrize(("cost", "dims"), SETTINGS)
def test_bounds_that_claim_to_hold_never_exceed_dtw(cost, dims):
    for bounds, query, others in cases(cost, dims, 120, 16):
        true = np.array([bounds.dtw(query, other) for other in others])
        values = {key: bounds.many(key, query, Candidates(others)) for key in BOUNDS}
        for key, bound in BOUNDS.items():
            assert not bound.holds(cost) or (values[key] <= true + 1e-9).all(), key
        assert (values["paa"] <= values["keogh"] + 1e-9).all()
        assert (values["box"] <= values["warp"] + 1e-9).all()


def test_the_true_value_is_that_of_the_measure():
    for bounds, query, others in cases("squared", 2, 10, 11):
        measure = tv.measure("dtw", cost="squared", radius=bounds.radius)
        assert bounds.dtw(query, others[0]) == measure(query, others[0])
        assert list(bounds.dtw_many(query, Candidates(others))) == [measure(query, other) for other in others]


def test_envelope_of_many_series():
    series = np.random.default_rng(0).normal(size=(3, 23, 2))
    for radius in range(26):
        expected = np.array([naive.envelope(one, radius) for one in series])
        assert np.array_equal(np.stack(envelope(series, radius), axis=2), expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_keogh_on_a_spike(sign):
    query, other = sign * np.array([[0, 0, 0, 5, 0, 0], [0, 5, 0, 0, 0, 0]])
    bounds = Bounds(radius=1, cost="squared")
    assert bounds.one("keogh", query, other) == 5
    assert bounds.dtw(query, other) == pytest.approx(7.0711, abs=1e-4)


def test_a_short_last_segment_counts_with_its_own_size():
    bounds = Bounds(radius=0, factor=2, cost="squared")
    assert [bounds.one(key, [0] * 7, [0] * 6 + [1]) for key in BOUNDS] == [1] * 5


def test_lb_warp_as_published_overshoots():
    query, other = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1, 1, 1]
    bounds = Bounds(radius=2, factor=4)
    assert (bounds.dtw(query, other), bounds.one("warp", query, other)) == (0, 2)
    assert bounds.one("box", query, other) == 0
    assert not BOUNDS["warp"].costs


def test_lb_zhu_overshoots_on_the_circle():
    bounds, query, other = Bounds(radius=0, factor=2, cost="circular"), [3, 3], [3, -3]
    assert bounds.dtw(query, other) == pytest.approx(2 * math.pi - 6)
    assert bounds.one("zhu", query, other) == 6
    assert not BOUNDS["zhu"].holds("circular")


def test_no_candidates_give_no_values():
    assert Bounds().many("box", [1, 2], Candidates(np.empty((0, 2)))).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Bounds().one("keogh", [1, 2], [1, 2, 3]), "Resample"),
        (lambda: Bounds().one("kim", [1], [1]), "no bound 'kim'"),
        (lambda: Bounds(cost="circular").one("box", [4], [0]), "angles"),
        (lambda: Bounds(factor=0), "at least 1"),
        (lambda: Candidates([[1, 2], [1]]), "one length"),
        (lambda: Candidates([[1, 2], [1, math.nan]]), "Point 1 of candidate 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(tv.InputError, match=message):
        call()
