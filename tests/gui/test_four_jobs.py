"""Four jobs from start to finish, on the built-in samples."""

import numpy as np
import polars as pl
from PIL import Image

import trajviz_engine as tv
from trajviz.dialogs.preparing import PrepareDialog
from trajviz.widgets import theme


def prepare(app, key, **values):
    app.keys("Ctrl+P")
    dialog = next(each for each in app.window.findChildren(PrepareDialog) if each.isVisible())
    dialog.chooser.setCurrentIndex(dialog.chooser.findData(key))
    app.settle()
    for name, value in values.items():
        dialog.change(name, value)
    app.settle()
    app.press("Apply", dialog)


def write_cab_files(folder, trips):
    """As raw cab logs: a file a cab, no header, `lat lon occupied time`, newest first; one fix is wild."""
    folder.mkdir()
    for cab in range(3):
        rows, clock = [], 1_700_000_000
        for trip in map(trips.__getitem__, range(cab, len(trips), 3)):
            times = clock + (trip.times - trip.times[0]).astype(int)
            rows += [(lat, lon, 1, time) for (lon, lat), time in zip(trip.points, times)]
            rows.append((*rows[-1][:2], 0, times[-1] + 600))
            clock = times[-1] + 1800
        rows[3] = (rows[3][0] + 1, *rows[3][1:])
        frame = pl.DataFrame(rows[::-1], orient="row")
        frame.write_csv(folder / f"cab{cab}.txt", separator=" ", include_header=False, float_precision=5)


def test_from_raw_cab_files_to_a_reopened_workspace(app, tmp_path, monkeypatch):
    trips = tv.sample("city").subset(range(900))
    write_cab_files(tmp_path / "cabs", trips)
    app.window.files.open(tmp_path / "cabs", {"y": "1", "x": "2"})
    app.settle()
    assert len(app.state.data) == 3
    prepare(app, "split_column", keep="1")
    prepare(app, "drop_outliers", speed=60)
    assert len(app.state.data) == 900
    assert len(app.state.data.points) == len(trips.points) - 3

    desk = app.show("destination")
    doubt = desk.explanation.details.advice.entropy
    app.press("Hit")
    assert desk.explanation.details.advice.entropy < doubt
    verdict = desk.explanation.headline
    assert app.show("patterns").explanation.value > 0
    monkeypatch.setattr("trajviz.menus.exports.ask_save_path", lambda *_: tmp_path / "patterns.png")
    app.keys("Ctrl+E")
    assert len(Image.open(tmp_path / "patterns.png").getcolors(10**7)) > 500

    monkeypatch.setattr("trajviz.menus.workspaces.ask_save_path", lambda *_: tmp_path / "cabs.trajviz")
    app.keys("Ctrl+S")
    app.open("signs", "map")
    app.window.files.open(tmp_path / "cabs.trajviz")
    app.settle()
    assert (app.window.view_name, len(app.state.data)) == ("patterns", 900)
    assert app.show("destination").explanation.headline == verdict


def test_group_the_ships_and_find_a_sketched_manoeuvre(app):
    ships = tv.sample("ships")
    compare = app.open(ships.subset(ships.counts <= 300), "compare")
    app.press("Outliers")
    assert 0 < len(app.state.document.selection) < len(app.state.data) / 4
    assert len(compare.details.sizes) > 1
    app.press("Keep")
    assert app.state.data.table["cluster"].n_unique() > 2

    app.show("search").player.go(0)
    wanted, plot = app.state.a, app.plot("everywhere")
    outline = plot.figure.frame.to_plane(wanted.points[np.linspace(0, len(wanted) - 1, 14).astype(int)])
    app.press("Sketch")
    app.drag(plot, *outline)
    assert app.state.a.id == "sketch"
    assert app.state.data.position(wanted.id) in app.view.ranking.indices


def test_teach_rotation_invariance_with_strokes_drawn_by_hand(app):
    app.open(tv.Dataset.from_arrays([[(-60, -60), (60, -60)], [(-60, 60), (60, 60)]]), "map")
    app.keys("F5")
    assert theme.current().zoom > 1
    hook = np.array([(-10, 40), (-10, 15), (-10, -10), (-5, -25), (10, -30), (25, -20), (30, -5)])
    app.press("Draw A")
    app.drag(app.plot(), *hook)
    app.press("Draw B")
    app.drag(app.plot(), *(0.7 * hook @ [[0, 1], [-1, 0]]))
    app.keys("Ctrl+4")
    assert app.view.explanation.value > 100
    app.keys("Ctrl+5")
    assert app.view.explanation.value / 60 < 0.02  # a fiftieth of the radius for each point
    step = app.view.player.index
    app.keys("Left")
    assert app.view.player.index == step - 1
    assert not app.view.sidebar.isVisible()


def test_find_a_fault_mend_it_and_compare_on_labelled_data(app, qtbot, tmp_path, monkeypatch):
    letters = tv.sample("handwriting")
    lab, path = app.open(letters.subset(range(0, len(letters), 20)), "lab"), tmp_path / "mine.py"
    app.enter("cases", 40)
    monkeypatch.setattr("trajviz.views.lab.view.ask_save_path", lambda *_: path)
    app.press("Try an example…")
    assert app.facts["Symmetry"].startswith("fails")
    app.press("Open as A and B")
    assert app.facts["On A and B"] == "fails"

    with qtbot.waitSignal(app.state.measures_changed, timeout=30_000):
        path.write_text(path.read_text("utf-8").replace("[above[0], *leash[1:]]", "leash"), "utf-8")
    app.settle()
    assert app.facts["Symmetry"] == "passed 40 cases"
    assert lab.explanation.details.report.properties["lower_bound"]

    app.window.view("compare").set_mode("Accuracy")
    mine = app.show("compare").explanation.value
    app.state.choose_measure("discrete_frechet")
    app.settle()
    assert app.view.explanation.value == mine > 0.5
