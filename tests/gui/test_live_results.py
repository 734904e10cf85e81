"""What is on screen while the user drags, zooms or waits."""

import base64
import re
import threading
from functools import partial

import numpy as np
from PySide6.QtGui import QImage

import trajviz_engine as tv
from trajviz.views.triangles import TrianglesView
from trajviz_engine.core.figures import Explanation, Fact, Step, Steps, Zoomable


def test_a_drag_builds_the_step_on_screen_and_the_others_follow_in_a_job(app, qtbot, monkeypatch):
    built = []

    def step(title):
        built.append((title, threading.current_thread() is threading.main_thread()))
        return Step(title, "", [])

    def explain():
        return Explanation(
            0, Fact("", ""), Steps({title: partial(step, title) for title in "pqr"}), opening=1
        )

    monkeypatch.setattr(TrianglesView, "request", lambda _: partial(explain))
    monkeypatch.setattr("trajviz.views.base._STREAM_MILLISECONDS", 60_000)
    view = app.open(tv.Dataset.from_arrays([[(0, 0), (1, 1)]]), "triangles")
    assert built == [(title, False) for title in "pqr"]
    built.clear()
    app.state.move_point("a", 0, (2, 2), "drag")
    app.settle()
    assert built == [("q", False)]
    view._stream.start(0)
    qtbot.waitUntil(lambda: len(built) == 3)
    assert built[1:] == [("p", False), ("r", False)]


def test_a_result_fades_while_a_long_job_outdates_it(app, qtbot, monkeypatch):
    view, release = app.open("handwriting", "triangles"), threading.Event()
    old = view.explanation
    monkeypatch.setattr(view, "request", lambda: partial(lambda: release.wait(20) and old))
    view.refresh()
    qtbot.waitUntil(lambda: bool(view.picture.graphicsEffect()) and view.picture.graphicsEffect().isEnabled())
    release.set()
    app.settle()
    assert not view.picture.graphicsEffect().isEnabled()


def test_a_backdrop_is_drawn_again_for_the_zoomed_part(app, qtbot):
    view = app.open("city", "search")
    view.player.go(0)
    plot = app.plot()

    def backdrop():
        return next(layer for layer in plot.figure.layers if isinstance(layer, Zoomable))

    low, high = np.reshape(backdrop().box, (2, 2))
    plot.zoom_to(low * 0.55 + high * 0.45, low * 0.45 + high * 0.55)
    qtbot.waitUntil(lambda: backdrop().box[::2] == plot.viewport.x_range)
    assert backdrop().values.shape == (round(plot.box.height()), round(plot.box.width()))
    assert backdrop().values.any()


def test_both_axes_of_a_map_take_one_unit(app):
    wide = [tv.Trajectory([(10, 50), (10.05, 50 + k / 1e3)], id=str(k), geographic=True) for k in (1, 2)]
    app.open(tv.Dataset.from_arrays(wide), "triangles").player.go(0)
    app.settle()
    axes = app.plot().axes
    assert np.ptp(axes["left"].range) < 3000 < np.ptp(axes["bottom"].range)
    assert all(abs(float(text.replace("−", "-"))) < 2 for text in axes["left"].ticks()[1])


def test_the_parameters_stay_hidden_from_view_to_view(app):
    app.open("handwriting", "triangles")
    app.keys("P")
    assert not app.show("align").sidebar.isVisible()
    app.keys("P")
    assert app.show("triangles").sidebar.isVisible()


def test_the_result_beside_a_step_is_that_steps_own(app):
    view = app.open("handwriting", "normalize")
    app.press("Similar")
    for index, title in enumerate(("Spatial", "Spatio-temporal", "Temporal")):
        view.player.go(index)
        assert view.readout.name.text() == f"{title} RMS gap"
        assert view.readout.value.text() in view.player.step.caption


def test_an_svg_holds_large_cells_as_many_pixels(app, tmp_path):
    view = app.open(tv.Dataset.from_arrays([[0, 1, 3], [0, 2, 2, 3]]), "warp")
    view.save_picture(tmp_path / "warp.svg")
    images = re.findall(r"base64,([^\"]+)", (tmp_path / "warp.svg").read_text("utf-8"))
    heights = [QImage.fromData(base64.b64decode(image)).height() for image in images]
    assert max(heights) > 300
