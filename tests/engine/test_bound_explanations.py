import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.measures.bounds import BOUNDS
from trajviz_engine.measures.explanations.bounds import BoundSettings, explain_bounds, find_overshoot


def walks(dims, *counts):
    random = np.random.default_rng(0)
    return [random.normal(size=(count, dims)).cumsum(axis=0) for count in counts]


def test_equal_lengths_are_not_resampled():
    a, b = walks(2, 30, 30)
    explanation = explain_bounds(a, b, BoundSettings(radius=3, cost="squared"))
    assert explanation.value == tv.measure("dtw", radius=3, cost="squared")(a, b)
    assert explanation.chosen == {"count": 30, "radius": 3}
    assert not any("resampled" in note for note in explanation.notes)
    assert any("resampled to 64" in note for note in explain_bounds(a, b[:20]).notes)


def test_on_circular_angles_the_true_value_is_aal():
    a, b = walks(2, 30, 45)
    explanation = explain_bounds(a, b, BoundSettings(on="angles", circular=True, radius=13))
    assert explanation.value == pytest.approx(tv.measure("aal")(a, b))
    assert any("LB-Zhu" in note for note in explanation.notes)


@pytest.mark.parametrize("settings", [{}, {"on": "angles"}, {"on": "angles", "circular": True}], ids=str)
def test_the_gaps_on_screen_add_up_to_each_bound(settings):
    a, b = (walk.cumsum(axis=0) for walk in walks(2 if settings else 1, 40, 50))
    explanation = explain_bounds(a, b, BoundSettings(radius=2, **settings))
    for step, key in zip(explanation.steps, BOUNDS):
        gaps = next(layer for layer in step.figures[0].layers if layer.name == "gap")
        drawn = np.abs(gaps.starts[:, 1] - gaps.ends[:, 1]).sum() * (1 if key == "keogh" else 4)
        assert drawn == pytest.approx(explanation.details.workings[key].value)
        assert drawn > 0


@pytest.mark.parametrize("counts", [(1, 1), (1, 5), (2, 9)])
@pytest.mark.parametrize(
    "settings", [{}, {"on": "angles", "plane": "xz", "count": 2}, {"factor": 999, "radius": 999}]
)
def test_tiny_tracks_and_absurd_settings_give_finite_values(counts, settings):
    table = explain_bounds(*walks(3, *counts), BoundSettings(**settings)).tables["Bounds"]
    assert np.isfinite(table[:, 1].to_numpy()).all()


def test_the_counter_example_is_flagged_and_a_track_against_itself_is_not():
    explanation = explain_bounds([0], [0], BoundSettings(example=True))
    assert explanation.value == 0
    assert [(fact.name, fact.text) for fact in explanation.facts if fact.tone == "bad"] == [
        ("LB-Warp", "2 units")
    ]
    same = np.full(9, 0.1)
    assert not any(fact.tone for fact in explain_bounds(same, same, BoundSettings(factor=3)).facts)


def test_an_overshoot_that_is_found_is_one():
    data, settings = tv.sample("handwriting").subset(range(60)), BoundSettings(on="angles")
    a, b = find_overshoot(data, settings)
    comparison = explain_bounds(data[a], data[b], settings).details
    assert comparison.workings["warp"].value > comparison.true >= comparison.workings["box"].value
    assert find_overshoot(data, settings.replace(factor=1)) is None
