import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.core.figures import Links, Polygons

LOWER, UPPER = [(0, 0), (5, 0), (10, 0)], [(0, 1), (2, 1), (7, 1), (10, 1)]


@pytest.fixture
def view(app):
    return app.open(tv.Dataset.from_arrays([LOWER, UPPER]), "triangles")


def test_shows_area_apl_similarity_and_verdict(app, view):
    app.enter("gamma", "1,5")
    assert (app.facts["SA"], app.facts["Similarity"]) == ("10 units²", "90.00 %")
    assert view.readout.value.text() == "1 unit"
    assert app.facts["At γ = 1.5 units"] == "similar"
    app.enter("gamma", 0.5)
    assert app.facts["At γ = 0.5 units"] == "not similar"
    app.enter("published", True)
    assert app.facts["SA"] == "8.5 units²"
    assert "ignores 1 point" in view.readout.notes.text()


def test_keys_step_triangle_by_triangle(app, view):
    app.keys("Left", ",", ",")
    assert view.caption.text().startswith("Triangle 3 of 5")
    edges = [layer.name for layer in app.plot("At the pointers").figure.layers if isinstance(layer, Links)]
    assert sorted(edges) == ["passed over", "taken"]


def test_drawn_triangles_add_up_to_the_area(app):
    view = app.open("ships", "triangles")
    corners = np.vstack([x.corners for x in app.plot().figure.layers if isinstance(x, Polygons)])
    area = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2
    mean_length = (app.state.a.length + app.state.b.length) / 2
    assert area / mean_length == pytest.approx(view.explanation.value, rel=1e-4)


def test_hovering_a_triangle_lights_its_points(app, view):
    from trajviz.widgets.canvas.hovering import related

    hits = []
    view.board.hovered.connect(lambda pointer: hits.append(pointer and pointer.hit))
    app.hover(app.plot(), (0.6, 0.7))
    assert hits[-1].tip == "Triangle 1: 1 unit²"
    path_b = next(layer for layer in app.plot().figure.layers if layer.key == "b")
    assert related(path_b.origins, hits[-1].origin, True).tolist() == [0, 1]


def test_dragging_a_point_is_one_undo_step(app, view):
    app.drag(app.plot(), (5, 0), (5, -0.5), (5, -1), (5, -2))
    assert app.state.a.points[1] == pytest.approx((5, -2), abs=0.05)
    assert view.explanation.value == tv.measure("td")(app.state.a, app.state.b) > 1.5
    assert app.state.data[0].points[1].tolist() == [5, 0]
    app.keys("Ctrl+Z")
    assert view.explanation.value == 1


def test_slider_deletes_points(app):
    view = app.open("ships", "triangles")
    view.settings.forms["triangles.deletion"].editors["from_b"].slider.setValue(100)
    app.settle()
    assert app.facts["Points of B kept"] == f"2 of {len(app.state.b)}"


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ([(0, 0), (1, 0), (2, 0)], [(2, 0), (1, 0), (0, 0)], "along one line"),
        ([(0, 0), (1, 0)], [(0, 9), (1, 9)], "below 0"),
        ([(0, 0)], [(3, 4)], "parked"),
    ],
)
def test_says_when_the_measure_is_blind(app, a, b, words):
    view = app.open(tv.Dataset.from_arrays([a, b]), "triangles")
    assert words in view.readout.notes.text() + view.caption.text()


def test_unsuitable_data_offers_a_sample(app):
    view = app.open(tv.Dataset.from_arrays([[1, 2, 3], [2, 2, 1]]), "triangles")
    assert "not plain series" in view.notice.text.text()
    app.press("Open the sample “Handwriting”")
    assert view.explanation is not None
    assert not view.notice.isVisible()
