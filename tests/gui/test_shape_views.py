"""Normalize, Represent and Align, by clicks and keys."""

import numpy as np
import pytest

import trajviz_engine as tv

PARTS = [
    ("normalize", "Steps"),
    ("normalize", "Similar"),
    ("normalize", "Affine"),
    ("represent", "PAA"),
    ("represent", "AAL"),
    ("align", ""),
]


@pytest.mark.parametrize("data", ["signs", "parked"])
def test_every_step_paints(app, data):
    parked = tv.Dataset.from_arrays([[(1, 2)] * 4, [(1, 2)]])
    app.open(parked if data == "parked" else data, "align")
    for name, mode in PARTS:
        view = app.show(name)
        if mode:
            app.press(mode)
        view.player.go(0, 0)
        for step in view.explanation.steps:
            assert view.title.text() == step.title and len(view.board.plots) == len(step.figures)
            app.keys("Right")


def test_align_undoes_the_turn_of_the_slider(app):
    view = app.open("handwriting", "align")
    app.state.pick(a=0, b=0)
    app.enter("rotate", -35)
    assert (view.title.text(), app.facts["Angle"], app.facts["Residual"]) == ("Rotate", "35°", "0 radii")
    app.enter("flip", True)
    assert view.explanation.value > 1
    app.enter("mirror", True)
    assert view.readout.value.text() == "0 radii" and "mirror" in app.facts["det R"]
    assert app.state.settings["measure.rst"] == {"mirror": True}


def test_align_offers_a_sample_for_plain_series(app):
    view = app.open(tv.Dataset.from_arrays([[1, 2, 4], [2, 1, 0]]), "align")
    assert view.explanation is None and "not plain series" in view.notice.text.text()


def test_represent_follows_the_factor_and_links_a_segment_to_its_points(app):
    view = app.open("ships", "represent")
    app.enter("factor", 1)
    assert app.facts["Tightness"] == "100.0 %"
    app.enter("factor", 10)
    assert app.facts["Segments"] == "7" and "last segment has only 4" in view.caption.text()
    hits = []
    view.board.hovered.connect(lambda pointer: hits.append(pointer and pointer.hit))
    means = app.plot("Paths").figure.layers[-1]
    app.hover(app.plot("Paths"), means.points[3])
    assert "segment 4" in hits[-1].tip and hits[-1].origin[2] < hits[-1].origin[3]


def test_represent_shows_the_shared_aal_measure(app):
    view = app.open("handwriting", "represent")
    app.press("AAL")
    app.enter("rotate", 160)
    assert view.explanation.value == pytest.approx(tv.measure("aal")(app.state.a, app.state.b))
    app.enter("reference", "centroid")
    assert view.explanation.value == pytest.approx(
        tv.measure("aal", reference="centroid")(app.state.a, app.state.b)
    )
    assert app.state.settings["measure.aal"] == {"reference": "centroid"}


def test_normalize_makes_the_copy_b_and_undo_takes_it_back(app):
    view = app.open("handwriting", "normalize")
    assert not view.keep.isVisible()
    before = app.state.b
    app.press("Affine")
    app.enter("shear", 0)
    app.enter("rotate", 0)
    app.press("Use the copy as B")
    assert app.state.b.length == pytest.approx(0.7 * app.state.a.length)
    app.press("Steps")
    assert view.explanation.value == pytest.approx(0, abs=1e-9)
    app.keys("Ctrl+Z")
    assert np.array_equal(app.state.b.points, before.points) and view.explanation.value > 0.01
