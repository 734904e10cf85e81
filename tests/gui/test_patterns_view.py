import json
import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import trajviz_engine as tv
from driver import LEFT, RIGHT
from trajviz_engine.patterns.mining import mine_patterns


@pytest.fixture
def view(app):
    return app.open("ships", "patterns")


def click_row(app, row):
    table = app.view.table
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.rows.index(row, 0)).center())
    app.settle()


def test_it_opens_on_the_flows_and_steps_through_the_method(app, view):
    assert view.title.text() == "Patterns"
    assert view.table.isVisible()
    assert view.table.rows.rowCount() == len(mine_patterns(app.state.data)) > 100
    titles = []
    for _ in range(5):
        app.keys("Left")
        titles.append(view.title.text())
    assert titles == ["Growth", "Frequent cells", "Splits", "Visits", "Cells"]
    assert not view.table.isVisible()
    app.press("5 Growth")
    candidates = view.details.found.candidates
    assert app.facts["Neighbour growth"] == f"{sum(candidates['neighbours']):,}"
    app.keys(*[","] * 20)
    assert app.facts["All-cell growth"] == f"{candidates['all_cells'][0]:,}"


def test_a_sorted_row_selects_its_holders_and_its_cube(app, view, qtbot):
    header = view.table.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(2) + 15, 10))
        app.settle()
    click_row(app, 0)
    found, selected = view.details.found, view.details.selected
    assert found.lengths[selected] == found.lengths.max()
    assert app.plot().figure.title == "Selected pattern"
    assert np.array_equal(app.state.document.selection, found.holders(selected))
    assert len(app.state.document.selection) == found[selected].count
    app.press("7 Cube")
    assert app.plot().viewport.orbit is not None
    assert app.facts["Occurrences"] == str(len(found.occurrences(selected)))
    app.keys("Backspace")
    qtbot.waitUntil(lambda: view.details.selected is None)


def test_a_click_filters_by_cell_and_a_right_click_selects(app, view):
    everything, cell = len(view.details.found), view.details.found[0].cells[0]
    centre = app.plot().figure.frame.to_plane(view.details.found.grid.inside(np.array([cell])))[0]
    app.click(app.plot(), centre)
    assert 0 < len(view.details.found) < everything
    assert all(cell in pattern.cells for pattern in view.details.found)
    arrows = next(layer for layer in app.plot().figure.layers if layer.key.startswith("flows"))
    app.click(app.plot(), (arrows.starts[0] + arrows.ends[0]) / 2, RIGHT)
    assert view.details.selected is not None
    app.press("Show all")
    app.press("Show all")
    assert len(view.details.found) == everything


def test_the_form_mines_again(app, view):
    app.press("More settings")
    values = {"min_support": 0.05, "kind": "closed", "from_hour": 12, "fill": False, "ignore_time": True}
    for name, value in values.items():
        app.enter(name, value)
    assert view.details.found.records() == mine_patterns(app.state.data, **values).records() != []
    app.enter("min_support", 1)
    assert "Lower the support" in view.caption.text()
    app.enter("cell_size", 0.0001)
    assert "larger cell" in view.notice.text.text()


def test_export(app, view, tmp_path, monkeypatch):
    app.enter("top", 5)
    monkeypatch.setattr("trajviz.views.patterns.ask_save_path", lambda *_: tmp_path / "top.geojson")
    app.press("Export…")
    assert len(json.loads((tmp_path / "top.geojson").read_text())["features"]) == 5


@pytest.mark.parametrize("cells", [[[10**30, 0], [1, 1]], "x", [[0], None], [[99, 99], [99, 98]]])
def test_a_stale_selection_is_ignored(app, view, cells):
    app.state.store("patterns.selected", cells=cells, intervals=[1])
    app.settle()
    assert view.details.selected is None


def test_untimed_3d_data_opens_and_series_say_why_not(app):
    rng = np.random.default_rng(0)
    view = app.open(tv.Dataset.from_arrays(rng.normal(size=(50, 30, 3)).cumsum(axis=1)), "patterns")
    assert view.details.found[0].intervals == []
    app.open(tv.Dataset.from_arrays(rng.normal(size=(5, 30))), "patterns")
    assert "not plain series" in view.notice.text.text()


def test_a_click_on_a_pattern_keeps_its_count_in_sight_and_its_cells_whole(app, view):
    table = view.table
    assert table.horizontalScrollBar().maximum() > 0
    QTest.mouseClick(table.viewport(), LEFT, pos=QPoint(table.columnViewportPosition(3) + 9, 9))
    QTest.qWait(QApplication.doubleClickInterval() + 100)  # Qt scrolls once no second click can come
    app.settle()
    assert view.details.selected == 0 and table.horizontalScrollBar().value() == 0
    names = re.findall(r"\[.*?]", view.caption.text())
    assert len(names) == 2 and " " not in "".join(names)


def test_a_stray_arrow_does_not_shrink_the_map(app):
    near = [[(x + 0.5, 0.5) for x in range(20)]] * 50
    view = app.open(tv.Dataset.from_arrays(near + [[(200.5, 0.5), (201.5, 0.5)]] * 2), "patterns")
    app.enter("cell_size", 1)
    app.enter("min_support", 0.03)
    assert view.details.flows.cells[:, 0].max() == 201
    assert 20 < app.plot().viewport.x_range[1] < 100
