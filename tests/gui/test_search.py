import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.core.figures import Polygons
from trajviz_engine.search.explanations.neighbours import explain_neighbours
from trajviz_engine.search.explanations.scene import track_key
from trajviz_engine.search.neighbours import Count, nearest
from trajviz_engine.search.open_ends import SubsequenceDTW
from trajviz_engine.search.queries import Part, sketched


def lanes():
    """Synthetic: twelve level lines, one above the other, a point every unit and second."""
    tracks = [np.column_stack([np.arange(41.0), np.full(41, 3.0 * lane)]) for lane in range(12)]
    return tv.Dataset.from_arrays(tracks, times=[np.arange(41)] * 12)


def test_hits_follow_the_parameters_and_a_click_makes_one_b(app):
    view, state = app.open("ships", "search"), app.state
    app.enter("k", 4)
    app.enter("radius", 5)
    expected = nearest(state.data, state.a, tv.measure("dtw", radius=5), 4, exclude=[state.document.a.index])
    assert view.ranking.indices.tolist() == expected.indices.tolist()
    wanted = next(index for index in expected.indices if index != state.document.b.index)
    plot, shown = app.plot("thumbnails"), view.explanation
    card = next(x for x in plot.figure.layers if isinstance(x, Polygons) and x.key == track_key(wanted))
    app.click(plot, card.corners[0].mean(axis=0))
    assert state.document.b.index == wanted
    assert view.explanation is shown
    assert {x.colour for x in app.plot("hits").figure.layers if x.key == track_key(wanted)} == {"b"}
    app.press("Select")
    assert state.document.selection.tolist() == sorted(expected.indices)
    app.press("Table")
    assert view.table.isVisible()
    assert view.table.rows.frame["id"].to_list() == expected.ids


def test_switching_bounds_changes_the_funnel_and_not_the_hits(app):
    view = app.open("ships", "search")
    hits = view.ranking.indices.tolist()
    assert view.explanation.tables["Funnel"]["left"][-1] < 100
    view.player.go(1)
    app.settle()
    for stage in view.ranking.stages:
        app.enter(stage, False)
    assert app.facts["Measured in full"] == "513 of 513"
    assert view.ranking.indices.tolist() == hits


def test_sketch_brush_and_undo(app):
    view, state = app.open(lanes(), "search"), app.state
    state.pick(a=0)
    view.player.go(0)
    app.press("Sketch")
    app.drag(app.plot("everywhere"), (0, 21.4), (15, 21.4), (30, 21.4), (40, 21.4))
    assert (state.a.id, len(state.a)) == ("sketch", 41)
    assert view.ranking.indices[:3].tolist() == [7, 8, 6]
    state.undo()
    app.press("Best part")
    view.player.go(0)
    app.press("Brush")
    app.drag(app.plot("query"), (30, 1), (20, 1), (10, 1))
    assert view.ranking.table.row(0) == (1, "1", 21 * 3, 10, 30)


def test_a_short_sketch_is_sought_within_tracks_unless_a_tab_was_chosen(app):
    view = app.open(lanes(), "search")
    stroke = (10, 21), (14, 21), (18, 21)
    app.press("Sketch")
    view.player.go(0)
    app.drag(app.plot("everywhere"), *stroke)
    assert (view.mode, view.player.step.title) == ("Range query", "Hits")
    assert view.ranking.indices[0] == 7
    app.press("Nearest")
    view.player.go(0)
    app.drag(app.plot("everywhere"), *stroke)
    assert (view.mode, view.player.step.title) == ("Nearest", "Hits")
    assert "whole tracks" in view.player.step.caption


def test_the_plot_of_bounds_holds_the_hits():
    city = tv.sample("city")
    found = explain_neighbours(city, city[0], SubsequenceDTW(), Count(k=20))
    (dots,) = (layer for layer in found.steps[1].figures[1].layers if layer.name == "near enough")
    assert set(found.details.table["distance"]) <= set(dots.points[:, 0])
    assert (dots.points[:, 1] <= dots.points[:, 0]).all()


def test_within_and_the_range_query(app):
    view = app.open(lanes(), "search")
    app.state.pick(a=5)
    app.press("Within")
    assert len(view.ranking.indices) == 10  # the ninth has a tie
    app.enter("theta", 123)
    assert view.ranking.indices.tolist() == [4, 6]
    app.press("Range query")
    app.enter("spacing", 1)
    app.enter("theta", 12)
    indexed = view.ranking.table
    assert indexed["id"].to_list() == ["5", "4", "6"]
    app.enter("indexed", False)
    assert view.ranking.table.equals(indexed)
    assert [step.title for step in view.player.steps] == ["Query", "Funnel", "Hits"]
    app.enter("ignore_position", True)
    assert len(view.ranking.indices) == 12


ODD = {
    "series": lambda rng: tv.Dataset.from_arrays(rng.normal(size=(20, 50)).cumsum(axis=1)),
    "3d": lambda rng: tv.Dataset.from_arrays(rng.normal(size=(20, 50, 3)).cumsum(axis=1)),
    "alone": lambda rng: tv.Dataset.from_arrays(rng.normal(size=(1, 5, 2))),
    "dots": lambda rng: tv.Dataset.from_arrays(rng.normal(size=(4, 1, 2))),
    "parked": lambda rng: tv.Dataset.from_arrays(np.zeros((3, 4, 2))),
    "globe": lambda rng: tv.Dataset.from_arrays(rng.uniform(-1, 1, (9, 4, 2)) * (180, 80), geographic=True),
}


@pytest.mark.parametrize("kind", ODD)
def test_every_step_draws_on_odd_data(app, kind):
    view = app.open(ODD[kind](np.random.default_rng(0)), "search")
    for mode in view.modes:
        app.press(mode)
        if mode == "Range query" and kind in ("dots", "parked"):
            assert "does not move" in view.notice.text.text()
            continue
        assert view.explanation is not None, view.notice.text.text()
        for index in range(len(view.player.steps)):
            view.player.go(index, 0)
            app.settle()
            assert view.board.plots


def test_untimed_data_is_told_why_it_has_no_spatio_temporal_search(app):
    view = app.open(ODD["3d"](np.random.default_rng(0)), "search")
    app.press("Range query")
    app.enter("reading", "spatio-temporal")
    assert "needs times" in view.notice.text.text()


def test_a_sketch_takes_the_spacing_and_pace_of_the_data():
    tracks = [np.column_stack([np.arange(n) * 2.0, np.zeros(n)]) for n in (30, 40)]
    data = tv.Dataset.from_arrays(tracks, times=[np.arange(30) * 4, np.arange(40) * 4])
    sketch = sketched(data, np.array([[0.0, 5], [0.1, 5], [40, 5]]))
    assert sketch.points[:, 0] == pytest.approx(np.arange(0, 41, 2))
    assert sketch.times == pytest.approx(np.arange(21) * 4)


def test_a_part_is_never_empty():
    track = lanes()[0]
    spans = [Part(start=start, end=end).span(track) for start, end in ((0, 0), (100, 100), (75, 25), (1, 2))]
    assert spans == [(0, 1), (40, 41), (10, 31), (0, 2)]
