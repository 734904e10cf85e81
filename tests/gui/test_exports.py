import xml.etree.ElementTree as ElementTree

import polars as pl
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

import trajviz_engine as tv
from trajviz.views import VIEWS
from trajviz.widgets import theme


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    """Answers the next save dialog with this name."""

    def answer(name):
        monkeypatch.setattr("trajviz.menus.exports.ask_save_path", lambda *_: tmp_path / name)
        return tmp_path / name

    return answer


def run_copied_script(app, capsys):
    QApplication.clipboard().clear()
    app.keys("Ctrl+Shift+C")
    assert not app.window.notice.isVisible(), app.window.notice.text.text()
    capsys.readouterr()
    exec(QApplication.clipboard().text(), {})
    return capsys.readouterr().out


@pytest.mark.parametrize("name", VIEWS)
def test_the_script_gives_the_numbers_on_screen(app, capsys, name):
    view = app.open("ships" if name in ("destination", "patterns") else "handwriting", name)
    printed = run_copied_script(app, capsys)
    assert f"{view.readout.name.text()}: {view.readout.value.text()}" in printed
    assert view.readout.formula.text() in printed


def test_the_script_rereads_the_file_and_keeps_ids_as_text(app, capsys, tmp_path):
    nasty = "');raise SystemExit#"
    (tmp_path / "it's.csv").write_text(f"id,u,v\n{nasty},0,0\n{nasty},4,0\n06,0,1\n06,4,3\n")
    app.show("triangles")
    app.window.files.open([tmp_path / "it's.csv"], {"x": "u", "y": "v"})
    app.settle()
    app.state.move_point("b", 1, (4, 1), None)
    app.settle()
    assert "SA: 4 units²" in run_copied_script(app, capsys)


def test_pictures(app, save_as):
    view = app.open("ships", "triangles")
    for name in "a.png", "a.pdf", "a.svg":
        path = save_as(name)
        app.keys("Ctrl+E")
    assert Image.open(path.with_suffix(".png")).size == (view.picture.size() * 2).toTuple()
    assert b"/Subtype /Image" not in path.with_suffix(".pdf").read_bytes()
    texts = [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]
    assert {"Summed area", "east (km)"} <= set(texts)


def test_the_steps_as_a_gif(app, save_as):
    view = app.open(tv.Dataset.from_arrays([[(0, 0), (5, 0), (10, 0)], [(0, 1), (10, 2)]]), "triangles")
    path = save_as("steps.gif")
    app.window.files.exports.animation(view)
    app.settle()
    assert Image.open(path).n_frames == 1 + 3 + 1
    assert view.player.index == 2


def test_a_table_as_shown_and_the_selection(app, save_as):
    app.open("ships", "triangles")
    exports, data = app.window.files.exports, app.state.data
    app.window.data_panel.filter.setText("points > 2000")
    app.state.select([3, 5])
    app.settle()
    table = save_as("table.csv")
    exports.tables.aboutToShow.emit()
    exports.tables.actions()[0].trigger()
    tracks = save_as("two.parquet")
    exports.trajectories("selection")
    app.settle()
    assert pl.read_csv(table)["points"].to_list() == data.counts[data.counts > 2000].tolist()
    assert tv.read(tracks).ids == [data.ids[3], data.ids[5]]


def test_the_source_file_is_never_overwritten(app, save_as):
    path = save_as("source.csv")
    path.write_text("id,x,y\np,0,0\np,1,1\n")
    app.show("triangles")
    app.window.files.open(path)
    app.settle()
    app.window.files.exports.trajectories("all")
    app.settle()
    assert path.read_text() == "id,x,y\np,0,0\np,1,1\n"
    assert "never changed" in app.window.notice.text.text()


def test_the_scale_bar_names_its_length_in_ink(app, save_as):
    app.open("ships", "map")
    path = save_as("map.svg")
    app.keys("Ctrl+E")
    (label,) = [each for each in ElementTree.parse(path).iterfind(".//{*}text") if each.text == "10 km"]
    assert label.get("fill") == theme.LIGHT.ink


def test_the_pair_is_exported_with_its_attributes(app, save_as):
    app.open("handwriting", "triangles")
    path = save_as("pair.csv")
    app.window.files.exports.trajectories("pair")
    app.settle()
    rows = [app.state.document.a.index, app.state.document.b.index]
    assert tv.read(path).table.equals(app.state.data.table[rows])
