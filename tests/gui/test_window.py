import threading
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

import trajviz_engine as tv
from driver import LEFT, RIGHT
from trajviz.widgets.form import parse_number
from trajviz_engine.core.progress import report

CLEAN = "id,x,y\np,0,0\np,1,1\nq,0,1\nq,2,2\nq,3,1\n"


def drop(app, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    app.window.dropEvent(
        QDropEvent(QPoint(9, 9), Qt.DropAction.CopyAction, mime, LEFT, Qt.KeyboardModifier(0))
    )
    app.settle()


def test_starts_on_a_sample_with_something_drawn(app):
    app.window.files.start(None, {})
    app.settle()
    assert app.state.data.source.sample == "ships"
    assert app.plot().figure.layers


def test_a_dropped_file_opens_and_a_bad_one_changes_nothing(app, tmp_path):
    app.show("triangles")
    (tmp_path / "good.csv").write_text(CLEAN)
    drop(app, tmp_path / "good.csv")
    assert app.state.data.ids == ["p", "q"]
    (tmp_path / "empty.csv").write_text("")
    drop(app, tmp_path / "empty.csv")
    assert "empty" in app.window.notice.text.text()
    assert app.state.data.ids == ["p", "q"]
    assert app.view.explanation is not None


def test_table_sorts_filters_and_picks(app):
    app.open("ships", "triangles")
    panel, data = app.window.data_panel, app.state.data
    table, header = panel.table, panel.table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(1) + 15, 8))
    QTest.keyClicks(panel.filter, "points >= 600")
    app.settle()
    assert data.counts[table.rows.order].tolist() == sorted(data.counts[data.counts >= 600])
    for row, button in (0, LEFT), (1, RIGHT):
        QTest.mouseClick(table.viewport(), button, pos=table.visualRect(table.rows.index(row, 0)).center())
    app.settle()
    assert [app.state.document.a.index, app.state.document.b.index] == table.rows.order[:2].tolist()
    table.setFocus()
    app.keys("X")
    assert app.state.document.b.index == table.rows.order[0]


def test_ids_stay_text(app):
    app.open(tv.Dataset.from_arrays([[(0, 0), (1, 1)]] * 2, ids=["<b>x</b>", "06"]), "triangles")
    rows = app.window.data_panel.table.rows
    assert rows.data(rows.index(1, 0)) == "B  06"
    assert "&lt;b&gt;" in rows.data(rows.index(0, 0), Qt.ItemDataRole.ToolTipRole)
    assert {each.textFormat() for each in app.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_a_bad_value_is_refused_in_place(app):
    view = app.open("ships", "triangles")
    before = view.explanation
    app.enter("from_a", 150)
    assert "at most 100" in view.settings.forms["triangles.deletion"].error.text()
    assert view.explanation is before


@pytest.mark.parametrize(("typed", "value"), [("1,5", 1.5), (" −2 ", -2), ("1 000", 1000), ("0,125", 0.125)])
def test_numbers_as_people_type_them(typed, value):
    assert parse_number(typed) == value


def test_an_ambiguous_number_is_not_guessed():
    with pytest.raises(tv.InputError, match="1500"):
        parse_number("1,500")


def test_a_replaced_job_is_cancelled_and_never_read(app):
    slot, results, release, stopped = app.window.jobs.slot("Test"), [], threading.Event(), threading.Event()

    def slow():
        release.wait()
        try:
            report()
        except tv.Cancelled:
            stopped.set()
        return "stale"

    slot.submit(slow, results.append)
    slot.submit(lambda: "fresh", results.append)
    app.settle()
    release.set()
    assert stopped.wait(10)
    QTest.qWait(20)
    assert results == ["fresh"]


def test_cancel_stops_a_job_while_the_window_runs(app, qtbot):
    errors = []

    def endless():
        while True:
            report(0.5, "Counting")
            threading.Event().wait(0.005)

    app.window.jobs.slot("Test").submit(endless, errors.append, errors.append)
    status = app.window.status
    qtbot.waitUntil(status.cancel.isVisible)
    assert (status.job.text(), status.progress.value()) == ("Counting", 50)
    app.keys("Esc")
    assert [type(error) for error in errors] == [tv.Cancelled]


def test_cancel_leaves_no_view_unloaded_and_no_map_undrawn(app):
    view = app.open("ships", "map")
    before = view.imagery.picture.window
    view.plot.zoomed = True
    view.plot.box.scaleBy((0.5, 0.5))
    app.window.jobs.cancel_all()
    app.settle()
    assert view.imagery.picture.window.pixel == pytest.approx(before.pixel / 2)
    app.window.show_view("triangles")
    app.window.jobs.cancel_all()
    app.settle()
    assert app.view.explanation is not None


def test_playback_runs_to_the_end(app, qtbot, monkeypatch):
    monkeypatch.setattr("trajviz.widgets.player.animation_seconds", lambda step: 0.05)
    monkeypatch.setattr("trajviz.widgets.player.PAUSE_SECONDS", 0.01)
    view, seen = app.open("handwriting", "triangles"), []
    view.player.moved.connect(lambda: seen.append(view.player.index))
    app.keys("Space")
    qtbot.waitUntil(lambda: not view.player.playing)
    assert np.unique(seen).tolist() == [0, 1, 2]


@pytest.mark.parametrize("view", ["map", "compare", "patterns"])
def test_closed_data_is_freed_with_all_that_it_remembers(app, qtbot, view):
    app.open("handwriting", view)
    closed = weakref.ref(app.state.data)
    app.open(tv.Dataset.from_arrays([[(0, 0), (1, 1)]] * 2), "map")
    qtbot.waitUntil(lambda: closed() is None)
