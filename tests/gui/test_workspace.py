import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PySide6.QtWidgets import QMessageBox

import trajviz_engine as tv
from trajviz.state import Document
from trajviz.workspace import home
from trajviz.workspace.file import VERSION, Workspace, load_workspace, save_workspace

FIXTURES = Path(__file__).parent.parent / "fixtures"


def work_a_little(app):
    app.open("handwriting", "triangles")
    app.state.move_point("b", 3, (1.25, 2.5), None)
    app.state.select([4, 9])
    app.enter("gamma", 0.75)
    app.view.player.go(1, 5)


def answer(app, button):
    (box,) = [box for box in app.window.findChildren(QMessageBox) if box.isVisible()]
    box.button(button).click()
    app.settle()


def test_a_saved_workspace_restores_everything(app, tmp_path):
    work_a_little(app)
    before, caption = app.state.document, app.view.caption.text()
    app.window.files.workspaces.save_to(tmp_path / "mine.trajviz")
    app.settle()
    assert not app.window.isWindowModified()
    app.open("signs", "map")
    app.window.files.recent.aboutToShow.emit()
    app.window.files.recent.actions()[0].trigger()
    app.settle()
    after = app.state.document
    assert (app.window.view_name, app.view.caption.text()) == ("triangles", caption)
    assert app.facts.keys() >= {"At γ = 0.75 units"}
    assert after.data.table.equals(before.data.table)
    assert after.data.source.synthetic
    assert after.selection.tolist() == [4, 9]
    for name in "points", "offsets", "times":
        np.testing.assert_array_equal(getattr(after.data, name), getattr(before.data, name))
    np.testing.assert_array_equal(after.b.track.points, before.b.track.points)


def test_mixed_times_and_point_columns_survive_and_no_path_does(tmp_path):
    data = tv.Dataset.from_arrays(
        [[(1, 2), (3, 4)], [(5, 6)]], ["06", "=1"], [[0, 0.5], None], geographic=True
    )
    source = type(data.source)(paths=("/home/someone/trips.csv",))
    data = data.replace(point_table=pl.DataFrame({"x": ["a", None, "c"]}), source=source)
    save_workspace(Workspace(Document.of(data)), tmp_path / "w.trajviz")
    back = load_workspace(tmp_path / "w.trajviz").data
    assert (back.ids, back[0].times.tolist(), back[1].times, back.geographic) == (
        data.ids,
        [0, 0.5],
        None,
        True,
    )
    assert back.point_table.equals(data.point_table)
    assert b"someone" not in zipfile.ZipFile(tmp_path / "w.trajviz").read("workspace.json")


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_format_version_opens(version):
    workspace = load_workspace(FIXTURES / f"workspace-{version}.trajviz")
    assert workspace.data.ids == ["06", "6"]
    assert workspace.data["6"].points.tolist() == [[10.0, 50.001], [10.002, 50.001], [10.004, 50.002]]
    assert workspace.data["06"].times.tolist() == [1700000000, 1700000060]
    assert workspace.data.labels == ["out", "back"]
    assert workspace.document.b.track.id == "drawn"
    assert workspace.settings == {"measure.td": {"gamma": 25.0}}
    assert workspace.layout["view"] == "triangles"


def test_damage_gives_a_message(tmp_path):
    whole, rng = (FIXTURES / "workspace-1.trajviz").read_bytes(), np.random.default_rng(0)
    for size in [0, *rng.integers(1, len(whole), 20)]:
        (tmp_path / "cut.trajviz").write_bytes(whole[:size])
        with pytest.raises(tv.InputError, match=r"cut\.trajviz"):
            load_workspace(tmp_path / "cut.trajviz")
    with zipfile.ZipFile(tmp_path / "new.trajviz", "w") as archive:
        archive.writestr("workspace.json", json.dumps({"version": VERSION + 1}))
    with pytest.raises(tv.InputError, match="newer trajviz"):
        load_workspace(tmp_path / "new.trajviz")


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "w.trajviz").write_bytes(b"old")
    workspace = load_workspace(FIXTURES / "workspace-1.trajviz")
    with pytest.raises(AttributeError):
        save_workspace(Workspace(workspace.document, {"x": {"y": object()}}), tmp_path / "w.trajviz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_closing_with_unsaved_work_asks(app, tmp_path, monkeypatch):
    work_a_little(app)
    app.window.close()
    answer(app, QMessageBox.StandardButton.Cancel)
    assert app.window.isVisible()
    monkeypatch.setattr("trajviz.menus.workspaces.ask_save_path", lambda *_: tmp_path / "kept.trajviz")
    app.window.close()
    answer(app, QMessageBox.StandardButton.Save)
    assert not app.window.isVisible()
    assert load_workspace(tmp_path / "kept.trajviz").document.b.track.points[3].tolist() == [1.25, 2.5]


def test_opening_other_data_over_an_edit_asks(app):
    work_a_little(app)
    app.window.files.open_sample("ships")
    app.settle()
    assert app.state.data.source.sample == "handwriting"
    answer(app, QMessageBox.StandardButton.Discard)
    assert app.state.data.source.sample == "ships"


CRASH = """
import os
import trajviz_engine as tv
from trajviz.app import application, settle
from trajviz.state import Document
from trajviz.window import Window

application()
window = Window("triangles")
window.state.open(Document.of(tv.Dataset.from_arrays([[(0, 0), (1, 1)], [(0, 1), (1, 2)]])))
window.state.move_point("a", 1, (7, 8), None)
window.files.workspaces.recovery_timer.timeout.emit()
settle(window)
os._exit(9)
"""


def test_work_is_recovered_after_a_crash(app, tmp_path):
    assert subprocess.run([sys.executable, "-c", CRASH]).returncode == 9
    (tmp_path / "gaps.csv").write_text("x,y\n1,2\n3,\n5,6\n")
    app.window.files.start(tmp_path / "gaps.csv", {})  # its remarks must not replace the offer
    app.settle()
    app.press("Recover it")
    assert app.state.a.points.tolist() == [[0, 0], [7, 8]]
    assert app.window.isWindowModified()
    assert not app.window.files.workspaces.recovery.orphans()
    app.window.files.workspaces.recovery.close()
    assert not list(home().glob("recovery/*"))


def test_a_workspace_never_takes_the_place_of_a_data_file(app, tmp_path, monkeypatch):
    (tmp_path / "trips.csv").write_text("kept")
    app.open("handwriting", "triangles")
    monkeypatch.setattr("trajviz.menus.workspaces.ask_save_path", lambda *_: tmp_path / "trips.csv")
    app.keys("Ctrl+S")
    assert (tmp_path / "trips.csv").read_text() == "kept"
    assert len(load_workspace(tmp_path / "trips.csv.trajviz").data) == len(app.state.data)
