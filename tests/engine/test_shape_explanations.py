"""What Normalize, Represent and Align show is what the measures compute."""

import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import trajviz_engine as tv
from trajviz_engine.core.figures import Path, titles_of
from trajviz_engine.measures.aal import angle_series
from trajviz_engine.measures.explanations.rst import explain_turned
from trajviz_engine.measures.explanations.rst_rotation import Motion
from trajviz_engine.measures.explanations.shapes import Turn
from trajviz_engine.transforms.disturbances import Disturbance
from trajviz_engine.transforms.normalisation import Normalisation
from trajviz_engine.walkthroughs.affine import explain_affine
from trajviz_engine.walkthroughs.angle_plots import wrapped
from trajviz_engine.walkthroughs.angles import explain_angles
from trajviz_engine.walkthroughs.normalisation import explain_normalisation
from trajviz_engine.walkthroughs.paa import Approximation, explain_paa
from trajviz_engine.walkthroughs.readings import Readings, explain_readings


def walk(count=40, dims=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dims)).cumsum(axis=0)


def on_earth(points, times=None):
    return tv.Trajectory(np.array(points, float), times, geographic=True)


def step(explanation, title):
    return next(each for each in explanation.steps if each.title == title)


def facts(holder):
    return {fact.name: fact.text for fact in holder.facts}


AWKWARD = {
    "due north": (
        on_earth([(10, 50), (10, 50.1), (10, 50.3)], [0, 9, 20]),
        on_earth([(10, 50), (10, 51)], [0, 5]),
    ),
    "parked": (on_earth([(3.3, 7.7)] * 30, range(30)), on_earth([(3.3, 7.7), (3.4, 7.8)], [0, 0])),
    "one point": ([[1.0, 2.0]], [[1.0, 2.0]]),
    "antimeridian": (on_earth([(179.9, 0), (-179.9, 0.1)]), on_earth([(179.8, 0), (180, 0.2), (-179.7, 0)])),
    "globe": (
        on_earth([(lon, lon / 9) for lon in range(-170, 180, 40)]),
        on_earth([(0, -80), (5, 0), (170, 85)]),
    ),
    "heights": (on_earth([(1, 1, 0), (1.1, 1, 900), (1.1, 1.1, 0)]), on_earth([(1, 1, 5), (1, 1, 50)])),
    "3D": (walk(dims=3), walk(25, 3, 1)),
    "series": (walk(dims=1), walk(25, 1, 1)),
    "long": (walk(6000), walk(5000, seed=1)),
}
EXPLAIN = {
    "steps": lambda a, b: explain_normalisation(a, b, Normalisation()),
    "by step": lambda a, b: explain_normalisation(
        a, b, Normalisation(by="time", time_step=3, scaling="z_score")
    ),
    "readings": lambda a, b: explain_readings(a, b, Readings(series="speed")),
    "affine": lambda a, _: explain_affine(
        a, Disturbance(rotate=30, scale=0.5, mirror=True, drop=30, warp=20)
    ),
    "paa": lambda a, b: explain_paa(a, b, Approximation(factor=3, count=None)),
    "angles": lambda a, b: explain_angles(tv.measure("aal", plane="xy", reference="relative"), a, b, Turn()),
    "rst": lambda a, b: explain_turned(
        tv.measure("rst", filter="kalman", refine=True), a, b, Turn(flip=True)
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", EXPLAIN)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tracks_give_finite_pictures_or_a_message(case, method):
    if case == "series" and method in ("angles", "rst"):
        with pytest.raises(tv.InputError, match="not plain series"):
            EXPLAIN[method](*AWKWARD[case])
        return
    explanation = EXPLAIN[method](*AWKWARD[case])
    assert math.isfinite(explanation.value)
    assert titles_of(explanation.steps) == [each.title for each in explanation.steps]
    for shown in (
        each.at(frame) for each in explanation.steps for frame in {0, each.frames // 3, each.frames}
    ):
        words = [shown.caption, shown.formula, *facts(shown).values(), *facts(explanation).values()]
        for figure in shown.figures:
            widths = set()
            for layer in figure.layers:
                points = next(
                    getattr(layer, name) for name in ("points", "ends", "corners") if hasattr(layer, name)
                )
                broken = isinstance(layer, Path) and figure.x == "arc length"  # at the wraps
                assert np.isfinite(points[~np.isnan(points[:, 0])] if broken else points).all()
                assert layer.origins is None or len(layer.origins) == len(points)
                words += [layer.tip(len(points) - 1)] if layer.tip and len(points) else []
                widths.add(points.shape[-1])
            assert len(widths) == 1
        assert not re.search(r"\bnan\b|undefined|∞", " ".join(words))


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"inner": "lcss"},
        {"inner": "euclidean"},
        {"refine": True, "window": 0.1},
        {"published": True},
        {"upright": True, "mirror": True, "filter": "median"},
    ],
)
def test_the_drawn_alignment_has_the_value_of_the_measure(dims, options):
    a, b, measure = walk(dims=dims), walk(70, dims, 3), tv.measure("rst", **options)
    explanation = measure.explain(a, b)
    outcome = explanation.details
    assert explanation.value == measure(a, b) == pytest.approx(outcome.value)
    after = step(explanation, "Result").figures[1].layers
    inner = tv.measure(
        measure.inner, **{"lcss": {"eps": 0.25}, "dtw": {"window": measure.window}}.get(measure.inner, {})
    )
    assert inner(after[-2].points, after[-1].points) == pytest.approx(explanation.value)
    matches = np.linalg.norm(after[-3].starts - after[-3].ends, axis=1)
    from_matches = {"dtw": matches.sum(), "lcss": 1 - len(matches) / 60, "euclidean": np.linalg.norm(matches)}
    assert from_matches[measure.inner] == pytest.approx(explanation.value)
    assert_allclose(outcome.fit.motion.part(1)[0], outcome.fit.motion.matrix, atol=1e-9)
    assert_allclose(outcome.fit.motion.part(0)[0], np.eye(dims), atol=1e-12)


@pytest.mark.parametrize("dims", [2, 3])
def test_a_turn_is_undone_and_a_flip_only_with_mirror(dims):
    a = walk(dims=dims)
    undone = explain_turned(tv.measure("rst"), a, a, Turn(rotate=70))
    assert (facts(undone)["Angle"], facts(undone)["Residual"], undone.headline.text) == (
        "−70°",
        "0 radii",
        "0 radii",
    )
    flipped = explain_turned(tv.measure("rst"), a, a, Turn(flip=True))
    assert flipped.value > 1 and facts(flipped)["det R"] == "+1"
    assert "would be a mirror" in step(flipped, "SVD").caption
    assert "Mirror: 0 radii" in [figure.title for figure in step(flipped, "Options").figures]


@pytest.mark.parametrize(("dims", "seed"), [(2, 1), (2, 2), (2, 5), (3, 1), (3, 2), (3, 5)])
def test_the_residual_follows_from_the_singular_values_and_is_the_curves_minimum(dims, seed):
    explanation = tv.measure("rst").explain(walk(dims=dims), walk(dims=dims, seed=seed))
    fit = explanation.details.fit
    gain = fit.singular_values.sum() - 2 * fit.singular_values[-1] * fit.prefers_mirror
    residual = math.sqrt(((fit.a.points**2).sum() + (fit.b.points**2).sum() - 2 * gain) / 60)
    assert fit.residual(fit.motion.matrix) == pytest.approx(residual)
    curve = step(explanation, "Rotate").figures[2].layers[0].points
    angle, least = curve[curve[:, 1].argmin()]
    assert least == pytest.approx(residual, rel=1e-3) and abs(angle - fit.motion.degrees) <= 1


@pytest.mark.parametrize("diagonal", [(-1, -1), (1, -1), (1, -1, -1), (-1, -1, -1), (1, 1, 1)])
def test_half_turns_and_pure_mirrors_are_reached(diagonal):
    matrix = np.diag(diagonal).astype(float)
    assert_allclose(Motion(matrix).part(1)[0], matrix, atol=1e-12)


@pytest.mark.parametrize("filter", ["kalman", "median", "wavelet"])
def test_a_filter_gives_a_parked_track_no_shape(filter):
    explanation = tv.measure("rst", filter=filter).explain(walk(), np.full((64, 2), 10.1))
    assert explanation.notes == ["B does not move, so it has no shape, and every rotation fits alike."]


@pytest.mark.parametrize(
    "options",
    [{}, {"published": True}, {"centring": "mean"}, {"reference": "relative"}, {"reference": "centroid"}],
)
def test_the_plotted_angles_are_the_measures_own(options):
    a, b, measure = walk(), walk(seed=4), tv.measure("aal", **options)
    explanation = explain_angles(measure, a, b, Turn(rotate=123))
    turned = Disturbance(rotate=123).apply(b).points
    assert explanation.value == measure(a, turned)
    layers = step(explanation, "Result").figures[2].layers
    for dots, points in (layers[1], tv.Trajectory(a).points), (layers[3], turned):
        gaps = np.radians(dots.points[:, 1]) - angle_series(points, measure.recipe)[:, 0]
        assert_allclose(wrapped(gaps), 0, atol=1e-9)


def test_iterative_modulo_is_shown_to_get_stuck_where_the_optimal_offset_does_not():
    there_and_back = np.array([(0, 0), (5, 0.2), (10, 0), (10, 1), (0, 2.0)])
    measure = tv.measure("aal", centring="iterative")
    explanation = explain_angles(measure, there_and_back, there_and_back, Turn(rotate=90))
    rounds = step(explanation, "Rounds")
    assert "B stopped short" in rounds.caption and explanation.value > 50
    assert_allclose(
        rounds.figures[2].layers[3].points, step(explanation, "Result").figures[2].layers[3].points
    )
    curves = {layer.name: layer.points[:, 1] for layer in step(explanation, "Centrings").figures[3].layers}
    assert curves["optimal"].max() == 0 and curves["iterative"].min() == 0 and curves["iterative"].max() > 50


@pytest.mark.parametrize("case", AWKWARD)
def test_the_paa_bound_stays_under_the_euclidean_measure(case):
    explanation = explain_paa(*AWKWARD[case], Approximation(factor=2, count=None))
    assert explanation.details.distance == pytest.approx(tv.measure("euclidean")(*AWKWARD[case]), rel=3e-3)
    assert explanation.value <= explanation.details.distance * (1 + 1e-12)


def test_factor_one_loses_nothing():
    explanation = explain_paa(walk(), walk(seed=1), Approximation(factor=1, count=None))
    assert explanation.value == pytest.approx(np.linalg.norm(walk() - walk(seed=1)))


def test_the_three_readings_tell_route_from_timing():
    east = tv.Trajectory(np.array([(0.0, 0), (10, 0)]), [0, 10])
    slower, later = east.replace(times=[0, 20]), east.replace(times=[4, 14])
    north = east.replace(points=east.points[:, ::-1])
    three, clock = Readings(count=3), Readings(count=3, time="clock")
    lag = math.sqrt((0 + 2.5**2 + 5**2) / 3)
    assert explain_readings(east, slower, three).details == pytest.approx((0, lag, lag))
    assert explain_readings(east, slower, Readings(series="speed")).details.temporal == pytest.approx(0.5)
    assert explain_readings(east, north, three).details == pytest.approx((lag * 8**0.5, lag * 8**0.5, 0))
    assert explain_readings(east, later, three).details == pytest.approx((0, 0, 0))
    assert explain_readings(east, later, clock).details == pytest.approx((0, 4, 4))
    apart = explain_readings(east, east.replace(times=[70, 80]), clock)
    assert "ends 60 s before" in apart.steps[1].caption and facts(apart)["Spatio-temporal"] == "undefined"
    with pytest.raises(tv.InputError, match="has no z"):
        explain_readings(east, east, Readings(series="z"))


def test_normal_forms_forget_position_and_size():
    a, how = walk(), Normalisation()
    explanation = explain_normalisation(a, 3 * a + 50, how)
    assert explanation.value == pytest.approx(0, abs=1e-9)
    assert_allclose(step(explanation, "Scale").figures[1].layers[0].points, how.apply(a).points)
    assert "mean radius: 0 radii" in step(explanation, "Z-score").formula
    assert "z-score: 0 σ" not in step(explanation, "Z-score").formula
    with pytest.raises(tv.InputError, match="longer step"):
        explain_normalisation(a, a, Normalisation(distance_step=1e-5))


def test_the_affine_factors_add_up_to_the_copy():
    a, change = walk(), Disturbance(rotate=25, scale=2, shear=0.4, mirror=True, shift_y=30)
    explanation = explain_affine(a, change)
    assert explanation.value == pytest.approx(-4)
    assert_allclose(
        step(explanation, "Shift").figures[0].layers[-1].points + a.mean(axis=0), change.apply(a).points
    )
    blind = facts(explain_affine(a, Disturbance(rotate=25, scale=2, shift_y=30)))
    assert (blind["AAL"], blind["RST"]) == ("0 rad", "0 radii")
