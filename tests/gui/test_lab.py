import numpy as np
import pytest
from PySide6.QtTest import QTest

import trajviz_engine as tv
from driver import LEFT


def choose(app, title):
    table = app.view.table
    row = table.rows.frame["property"].to_list().index(title)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.rows.index(row, 0)).center())
    app.settle()


def test_a_counter_example_opens_with_points_to_drag_whatever_the_data(app):
    view = app.open("ships", "lab")
    choose(app, "Translation")
    assert view.player.step.title == "Counter-example"
    choose(app, "Rotation")
    app.press("Open as A and B")
    assert (app.state.a.id, app.facts["On A and B"]) == ("example A", "fails")
    start = app.state.b.points[np.argmax(np.linalg.norm(app.state.b.points - app.state.a.points[0], axis=1))]
    before = view.caption.text()
    app.drag(app.plot(), start, start - 0.1, start - 0.2, start - 0.3)
    assert view.caption.text() != before
    app.keys("Ctrl+Z", "Ctrl+Z")
    assert app.state.data.source.sample == "ships"


def test_scrubbing_a_sensitivity_curve(app):
    view = app.open("handwriting", "lab")
    app.press("Sensitivity")
    view.player.slider.setValue(27)
    assert view.caption.text().startswith("Rotation: 90°. It does not move RST.")
    turned = tv.Disturbance(rotate=90).apply(app.state.a)
    assert f"DTW = {tv.measure('dtw')(app.state.a, turned):,.0f}" in view.readout.formula.text()


def test_an_experiment_runs_on_its_sample_or_says_why_not_on_the_data(app):
    view = app.open("ships", "lab")
    app.state.store("lab.choice", experiment="rectangles")
    app.press("Experiments")
    assert "Claims" in view.explanation.tables
    app.enter("experiment", "isomap")
    assert "Handwriting" in view.about.text()
    assert "synthetic" in view.explanation.notes[0]
    app.enter("data", "the_open_data")
    assert "label" in view.notice.text.text()


@pytest.mark.parametrize("by_rename", [False, True])
def test_a_saved_file_reloads_and_a_broken_one_shows_its_line(app, qtbot, tmp_path, by_rename):
    path = tmp_path / "mine.py"

    def save(body):
        with qtbot.waitSignal(app.state.measures_changed, timeout=30_000):
            (tmp_path / "draft" if by_rename else path).write_text(
                f"def distance(a, b):\n    return {body}\n"
            )
            if by_rename:
                (tmp_path / "draft").replace(path)
        app.settle()

    path.write_text("def distance(a, b):\n    return 1\n")
    warp = app.open("handwriting", "warp")
    app.window.view("lab").own.load(path)
    app.settle()
    assert warp.explanation.value == 1
    save("(")
    assert warp.explanation is None
    assert "line 2" in warp.notice.text.text()
    save("22")
    assert warp.explanation.value == 22


def test_no_verdict_stands_under_another_measure_or_other_parameters(app):
    view = app.open("handwriting", "lab")
    app.enter("cases", 20)
    app.state.store("measure.dtw", radius=3)
    view.request()
    assert not view.open_pair.isEnabled()
    app.settle()
    assert view.open_pair.isEnabled()
    app.state.choose_measure("sspd")
    view.request()
    assert view.explanation is None
    assert not view.table.isVisible()


def test_a_property_that_passes_is_tried_on_the_pair_in_its_dimensions(app):
    view = app.open("signs", "lab")
    app.enter("cases", 20)
    choose(app, "Symmetry")
    view.player.go(1)
    assert app.facts["On A and B"] == "holds"


def test_a_bar_of_the_ranking_chooses_its_measure(app):
    app.open("handwriting", "warp")
    app.state.store("lab.contest", tracks=20)
    app.state.store("modes", lab="Ranking")
    view = app.show("lab")
    last = view.explanation.details.scores[-1]
    app.click(app.plot(), (50, 1 - len(tv.MEASURES)))
    assert app.state.measure_key == last.measure.key != "dtw"
    assert view.explanation.value == last.accuracy
