import numpy as np

import trajviz_engine as tv
from trajviz_engine.clustering.explanations.heatmap import HEATMAP


def bundles(labels="aaaaaabbbbbbcccccb"):
    """Synthetic: three bundles of six level lines. The last line has the label of another bundle."""
    heights = np.repeat([0, 30, 70], 6) + np.tile([0, 1, 2.1, 3.3, 4.6, 6], 3)
    data = tv.Dataset.from_arrays([np.c_[np.arange(60.0), np.full(60, y)] for y in heights], labels=labels)
    return data.with_attribute("subject", ["p", "q"] * 9)


def ring(points, margin):
    (left, bottom), (right, top) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return (left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)


def test_clusters_follow_the_form_and_become_an_attribute_beside_the_users_own(app):
    view, state = app.open(bundles().with_attribute("cluster", ["mine"] * 18), "compare"), app.state
    assert view.details.sizes.tolist() == [6, 6, 6]
    matrix = view.details.matrix
    app.press("Keep")
    app.enter("clusters", 2)
    app.press("Keep")
    assert view.details.matrix is matrix
    assert state.data.table["cluster"].to_list() == ["mine"] * 18
    assert state.data.table["cluster_2"].to_list() == ["1"] * 12 + ["2"] * 6
    assert state.settings["map.look"] == {"colour": "attribute", "attribute": "cluster_2"}
    state.undo()
    assert state.data.table["cluster_2"].n_unique() == 3


def test_routes_groups_tracks_by_where_they_go_however_often(app):
    random = np.random.default_rng(0)
    crossing = np.r_[0:20, 20:0:-1].astype(float)
    tracks = [
        np.c_[np.tile(crossing, trips), np.full(40 * trips, y)] + random.normal(0, 0.01, (40 * trips, 2))
        for y in (0, 1, 2)
        for trips in (1, 1, 2, 4, 8, 8)
    ]
    view = app.open(tv.Dataset.from_arrays(tracks), "compare")
    assert "Routes" in view.explanation.notes[0]
    app.enter("sample", 5)
    app.press("Routes")
    assert sorted(view.details.labels.reshape(3, 6).tolist()) == [[0] * 6, [1] * 6, [2] * 6]
    assert not view.explanation.notes


def test_a_cell_picks_its_pair_and_a_card_selects_its_cluster(app):
    view, state = app.open(bundles(), "compare"), app.state
    view.player.go(0)
    app.click(app.plot(HEATMAP), (13.5, -4.5))
    assert (state.document.a.index, state.document.b.index) == (4, 13)
    view.player.go(2)
    app.click(app.plot("cards"), (1.5, -0.3))
    assert state.document.selection.tolist() == list(range(6, 12))


def test_the_lasso_makes_the_one_selection_and_it_is_lit(app):
    view, state = app.open(bundles(), "compare"), app.state
    app.press("Lasso")
    app.drag(app.plot("map"), *ring(np.array([[20, 30], [30, 36]]), 5))
    assert state.document.selection.tolist() == list(range(6, 12))
    app.press("Embedding")
    points = view.explanation.tables["Embedding"].select("x", "y").to_numpy()
    app.drag(app.plot("plane"), *ring(points[12:], 60))
    assert state.document.selection.tolist() == list(range(12, 18))
    (lit,) = (layer for layer in app.plot("plane").figure.layers if layer.name == "selected")
    assert np.array_equal(lit.points, points[12:])


def test_a_confusion_cell_opens_the_misjudged_pair(app):
    view, state = app.open(bundles(), "compare"), app.state
    app.press("Accuracy")
    assert view.explanation.value == 17 / 18
    view.form.editors["by"].control.setCurrentText("subject")
    app.settle()
    assert app.facts["Protocol"] == "leave one subject out"
    app.click(app.plot("confusion"), (3, -2))
    assert (state.document.a.index, state.document.b.index) == (17, 16)
    assert app.view.name == "warp"


def test_a_second_file_is_tested_and_stale_settings_lapse(app, tmp_path):
    view, state = app.open(bundles(), "compare"), app.state
    tv.write(bundles("aaaaaabbbbbbaaaaaa"), tmp_path / "test.csv")
    state.store("compare.trial", by="gone", hold_out="x", share=0.5, target="lost")
    state.store("compare.test", path=str(tmp_path / "missing.csv"))
    app.press("Accuracy")
    assert "not there" in view.notice.text.text()
    state.store("compare.test", path=str(tmp_path / "test.csv"))
    app.settle()
    assert view.explanation.value == 12 / 18
    app.press("Drop")
    assert app.facts["Protocol"] == "test on 50 %"


def test_measures_side_by_side_and_a_disputed_pair(app):
    view, state = app.open(tv.sample("handwriting").subset(range(0, 560, 50)), "compare"), app.state
    app.press("Measures")
    expected = [tv.measure_for(state.data, key)(state.a, state.b) for key in view.details.keys]
    assert view.explanation.tables["Measures"]["value"].to_list() == expected
    assert len(expected) >= 12
    app.click(app.plot("bars"), (50, -view.details.keys.index("erp")))
    assert state.measure_key == "erp"
    view.player.go(1)
    index = view.details.points[:, 0].argmax()
    pair = view.details.pairs[index].tolist()
    app.click(app.plot("scatter"), view.details.points[index])
    assert [state.document.a.index, state.document.b.index] == pair
