import json

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz.widgets import theme
from trajviz_engine.core.resources import resource


@pytest.fixture
def view(app):
    return app.open("city", "destination")


def advice(view):
    return view.explanation.details.advice


def click_cell(app, cell):
    grid = advice(app.view).grid
    app.click(app.plot("map"), grid.centres[grid.number(cell)])


def test_answers_sharpen_the_heatmap_and_can_be_undone(app, view):
    start = advice(view)
    assert view.panel.searches.rows.rowCount() == 10
    app.keys("M")
    assert advice(view).searches[0] == start.searches[1]
    app.press("No footage")
    app.press("Hit")
    assert [answer.outcome for answer in advice(view).answers] == ["miss", "no footage", "hit"]
    assert advice(view).entropy < start.entropy and app.facts["Searches spent"] == "2 of 10"
    app.press("Undo")
    assert len(advice(view).answers) == 2
    app.press("Clear")
    assert np.array_equal(advice(view).probabilities, start.probabilities)


def test_any_published_search_can_be_marked(app, view):
    app.enter("strategy", "gini")
    third = advice(view).searches[2]
    view.panel.searches.selectRow(2)
    app.press("Hit")
    assert advice(view).answers == [(third.minute, third.cell, "hit")]


def test_clicks_set_the_origin_a_sighting_and_cameras(app, view):
    click_cell(app, (2, 6))
    assert advice(view).origin == (2, 6)
    app.press("Sighting")
    click_cell(app, (3, 5))
    assert advice(view).answers == [(5, (3, 5), "sighting")]
    app.press("Camera")
    click_cell(app, (4, 4))
    assert {search.cell for search in advice(view).searches} == {(4, 4)}
    app.press("Cameras everywhere")
    assert len({search.cell for search in advice(view).searches}) > 1
    app.enter("departure", "08:58")
    assert f"09:{advice(view).searches[0].minute - 2:02}" in view.panel.question.text()

    app.state.open(app.state.document, json.loads(json.dumps(app.state.settings)))
    app.settle()
    assert advice(view).origin == (2, 6) and len(advice(view).answers) == 1
    app.press("Origin")
    click_cell(app, (4, 4))
    assert not advice(view).answers


def test_dragging_moves_the_grid_and_its_answers_lapse(app, view):
    app.press("Miss")
    grid = advice(view).grid
    corner = np.array(grid.box[2:])
    app.drag(app.plot("map"), corner, corner - (300, 200), corner - (900, 600))
    assert grid.frame.to_plane(np.array([advice(view).grid.center]))[0] == pytest.approx((-900, -600), abs=40)
    assert not advice(view).answers


def test_absurd_stored_values_are_ignored(app, view):
    junk = [[99, [1, 1], "hit"], [2, [50, 1], "hit"], "x", [2, None, []], [3, [4, 4], "miss"]]
    app.state.store("destination.answers", items=junk)
    app.state.store("destination.cameras", items=7)
    app.settle()
    assert advice(view).answers == [(3, (4, 4), "miss")]


def test_minutes_can_be_scrubbed(app, view):
    app.keys("Left")
    view.player.slider.setValue(3)
    assert view.caption.text().startswith("At minute 3 ")


def test_replay_plays_unseen_trips_side_by_side(app, view):
    app.press("Replay")
    assert list(view.board.plots) == ["adaptive", "midquery", "gini", "info"]
    assert view.player.steps[0].frames == 11
    first = view.explanation.details.trip
    app.press("Next trip")
    assert view.explanation.details.trip == first + 1
    app.state.pick(a=0)
    app.press("Replay A")
    assert "trained on" in view.notice.text.text()
    app.press("Next trip")
    assert view.explanation.details.trip == first


def test_accuracy_and_trips(app):
    view = app.open(tv.sample("city").subset(np.arange(2000)), "destination")
    app.press("Accuracy")
    assert app.facts["Tested on"] == "400"
    app.keys("Right", "Right")
    assert view.title.text() == "Markov order"
    app.press("Trips")
    app.enter("longest", 10)
    assert int(app.facts["Of 10 min or more"].replace(",", "")) > 500


def test_untimed_data_says_why_not(app):
    view = app.open(tv.Dataset.from_arrays([[(0, 0), (1, 1)]]), "destination")
    assert "no times" in view.notice.text.text() and "Taxi city" in view.notice.remedies[0].text()


def layer_keys(app):
    return {layer.key for layer in app.plot("map").figure.layers}


def test_the_rulers_and_the_badges_fit_when_presenting_a_lesson(app, view):
    assert {"ranks", "minutes"} <= layer_keys(app)
    app.window.learn.start(resource("lessons") / "09-destination.toml")
    app.settle()
    app.keys("F5")
    app.window.showNormal()
    app.window.resize(1366, 768)
    for _ in range(4):
        app.settle()
        plot, zoom = app.plot("map"), theme.current().zoom
        corners = plot.viewport.pixels(np.reshape(advice(view).grid.box, (2, 2)))
        assert plot.viewport.height - corners[0, 1] >= 31 * zoom and corners[0, 0] >= 28 * zoom
        assert corners[0, 1] - corners[1, 1] > 330
        assert not view.panel.searches.horizontalScrollBar().maximum()
        keys = layer_keys(app)
        app.keys("PgDown")
    assert "ranks" in keys and "minutes" not in keys
    assert len({plot.y() for plot in view.board.plots.values()}) == 1
    app.keys("F5")


def test_the_knob_is_left_out_of_exports(app, view):
    with view.exporting():
        assert "grid knob" not in layer_keys(app)
    assert "grid knob" in layer_keys(app)


def test_the_destination_has_a_position(app, view):
    lon, lat = advice(view).grid.position(advice(view).top(1)[0].cell)
    assert app.facts["Its centre"] == f"{lat:.4f}° N, {-lon:.4f}° W"
    assert view.explanation.tables["Destinations"].select("lon", "lat").row(0) == (lon, lat)


def test_uncut_logs_and_round_trips_are_sent_to_prepare(app):
    log = tv.Dataset.from_arrays([[(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)]], times=[[0, 60, 120, 180, 9e4]])
    assert "Edit ▸ Prepare" in app.open(log, "destination").notice.text.text()
    view = app.open("ships", "destination")
    assert any("end in the cell where they began" in note for note in view.explanation.notes)


def test_a_badge_sits_in_the_middle_of_a_tiny_cell(app, view):
    app.enter("cells", 24)
    grid, best = advice(view).grid, advice(view).searches[0]
    (ranks,) = [layer for layer in app.plot("map").figure.layers if layer.key == "ranks"]
    assert ranks.points[0] == pytest.approx(grid.centres[grid.number(best.cell)])
