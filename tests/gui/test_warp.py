import numpy as np
import pytest

import trajviz_engine as tv

A = [(0, 0), (1, 0), (2, 1), (4, 1), (5, 3)]
B = [(3, 4), (0, 1), (1, 1), (2, 3), (4, 2), (6, 2), (5, 5)]


@pytest.fixture
def small(app):
    app.open(tv.Dataset.from_arrays([A, B]), "warp")
    return app


def choose(app, key):
    chooser = app.view.settings.chooser
    chooser.setCurrentIndex(chooser.findData(key))
    app.settle()


def test_it_opens_on_the_path_and_follows_the_form(small):
    assert (small.view.title.text(), small.view.readout.value.text()) == ("Path", "13.414 units")
    assert small.facts["dtw-python"] == "17.828 units"
    small.enter("cost", "squared")
    assert small.view.readout.value.text() == "6.1644 units"
    small.enter("radius", 0)
    assert small.facts["Band"] == "0 ≤ j − i ≤ 2"
    assert "band" in [layer.name for layer in small.plot("matrix").figure.layers]


def test_a_cell_shows_its_recurrence_and_names_its_points(small):
    seen = []
    small.view.board.hovered.connect(seen.append)
    small.hover(small.plot("matrix"), (2, 1))
    assert seen[-1].hit.tip == "D(1, 2) = d + min(D↓, D←, D↙)\n   = 1 + min(7.414, 6.414, 6)\n   = 7 units"
    assert list(seen[-1].hit.origin) == [1, 1, 2, 2]


def test_keys_step_through_the_fill(small):
    small.keys("Left")
    assert small.view.caption.text().startswith("All 35 cells")
    small.keys(",", ",")
    assert small.view.caption.text().startswith("Cell 33 of 35")
    assert small.view.readout.formula.text().startswith("D(4, 4) = ")


def test_dragging_a_point_changes_the_value(small):
    small.drag(small.plot("beside"), (3, 4), (2, 4), (0, 4))
    assert small.state.b.points[0] == pytest.approx([0, 4], abs=0.1)
    assert small.view.explanation.value == tv.measure("dtw")(A, small.state.b) < 13


def test_every_measure_is_drawn_at_every_step(small):
    for key in tv.MEASURES:
        choose(small, key)
        assert small.view.explanation.value == pytest.approx(small.state.measure(A, B))
        for index, step in enumerate(small.view.explanation.steps):
            small.view.player.go(index, step.frames // 2)
            small.settle()
            assert small.view.board.plots and small.view.caption.text()


def test_zooming_into_a_pooled_matrix_shows_its_cells_and_moves_the_inputs(app, qtbot):
    app.open(tv.Dataset.from_arrays(list(np.random.default_rng(0).normal(size=(2, 700, 2)))), "warp")
    matrix = app.plot("matrix")
    assert matrix.figure.layers[0].values.shape == (300, 300)
    matrix.zoom_to(np.array([100, 200]), np.array([110, 205]))
    qtbot.waitUntil(lambda: matrix.figure.layers[0].values.shape != (300, 300))
    assert matrix.figure.layers[0].values.shape == (6, 13)
    assert app.plot("B").viewport.x_range == pytest.approx(matrix.viewport.x_range)
    assert app.plot("A").viewport.y_range == pytest.approx(matrix.viewport.y_range)


def test_an_overshoot_is_one_click_away(app):
    app.open(tv.sample("handwriting").subset(range(60)), "warp")
    app.press("Bounds")
    assert list(app.facts) == ["LB-Keogh", "LB-PAA", "LB-Zhu", "LB-Warp", "LB-Box"]
    app.press("Find an overshoot")
    assert app.view.title.text() == "LB-Warp"
    assert [fact.name for fact in app.view.readout.facts if fact.tone == "bad"] == ["LB-Warp"]
    assert len(app.view.explanation.details.a) == 64


def test_without_an_overshoot_the_counter_example_is_shown(small):
    small.press("Bounds")
    small.enter("factor", 1)
    small.press("Find an overshoot")
    assert (small.view.explanation.value, small.facts["LB-Warp"]) == (0, "2 units")
    small.enter("example", False)
    assert small.view.explanation.value > 0
