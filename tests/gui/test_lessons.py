import re

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz.widgets import theme
from trajviz.workspace.lessons import read_lesson
from trajviz_engine.core.resources import resource

BUILT_IN = sorted(resource("lessons").glob("*.toml"))


def test_the_lessons_cover_all_five_sources():
    views = {step.view for path in BUILT_IN for step in read_lesson(path).steps}
    assert len(BUILT_IN) >= 8
    assert views >= {"normalize", "represent", "warp", "align", "triangles", "destination", "patterns"}


@pytest.mark.parametrize("path", BUILT_IN, ids=lambda path: path.stem)
def test_a_lesson_plays_through(app, path):
    lapsed = []
    app.state.message.connect(lapsed.append)
    app.window.learn.start(path)
    app.settle()
    steps = read_lesson(path).steps
    assert any(step.task for step in steps)
    for step in steps:
        view = app.view
        assert not app.window.notice.isVisible(), app.window.notice.text.text()
        assert view.explanation is not None, view.notice.text.text()
        assert (view.name, view.mode) == (step.view, step.mode or view.mode)
        assert view.player.steps[view.player.index].title == step.step or not step.step
        assert view.player.slider.isVisible() or not re.search("slider|Press Space", step.task)
        assert all(view.watches(key) for key in step.settings)
        app.keys("PgDown")
    assert app.window.learn.index == len(steps) - 1
    assert not lapsed
    assert not app.window.isWindowModified()


def test_strokes_drawn_in_a_lesson_reach_its_next_steps_and_outlast_going_back(app):
    (path,) = [path for path in BUILT_IN if "angles" in path.stem]
    app.window.learn.start(path)
    app.window.learn.turn(4)
    app.settle()
    hook = np.array([(-8, 8), (0, 10), (8, 8), (0, 0), (-8, -8), (0, -8), (8, -8)])
    for tool, stroke in ("Draw A", hook), ("Draw B", hook @ [[0, 1.5], [-1.5, 0]]):
        app.press(tool)
        app.drag(app.plot(), *(stroke + app.plot().viewport.box.mean(axis=0)))
    app.keys("PgDown")
    assert (app.view.name, app.state.a.id, app.state.b.id) == ("represent", "drawn", "drawn")
    assert app.view.explanation.value < 3
    drawn = app.state.a, app.state.b
    app.keys("PgUp")
    assert (app.state.a, app.state.b) == drawn
    app.keys("PgUp")
    assert app.state.a.id == "g-1-1"
    app.keys("PgDown", "PgDown", "PgDown")
    assert (app.view.name, app.state.a, app.state.b) == ("align", *drawn)
    assert app.window.isWindowModified()


def test_captured_steps_play_back(app, tmp_path):
    (tmp_path / "tracks.csv").write_text("id,x,y\n06,0,0\n06,4,0\n6,0,1\n6,2,1\n6,4,3\n")
    lesson = tmp_path / "mine.toml"
    app.show("triangles")
    app.window.files.open(tmp_path / "tracks.csv")
    app.settle()
    app.enter("gamma", "")
    app.view.player.go(1, 1)
    assert app.window.learn.capture(lesson, 'Say "this"\n[steps]', "Drag it")
    lesson.write_text("# my own remark\n" + lesson.read_text())
    first = app.view.caption.text()
    app.state.move_point("b", 2, (4, 1), None)
    app.settle()
    assert app.window.learn.capture(lesson, "Then this")
    drawn = app.state.b.points
    assert lesson.read_text().startswith("# my own remark")
    assert str(tmp_path) not in lesson.read_text()

    app.open("signs", "map")
    app.window.learn.start(lesson)
    app.settle()
    assert (app.view.caption.text(), app.state.a.id) == (first, "06")
    assert app.window.learn.bar.text.text() == 'Say "this" [steps]'
    assert app.state.settings["measure.td"] == {"gamma": None}
    app.keys("PgDown")
    np.testing.assert_array_equal(app.state.b.points, drawn)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title = 3 4", "line 1"),
        ('title = "x"', "no \\[\\[steps"),
        ('[[steps]]\ntext = "t"\nview = "map"', "step 1: data is missing"),
        ('[[steps]]\ntxet = "t"', "Did you mean 'text'"),
        ('[[steps]]\ntext = "t"\nview = "map"\ndata = "sample:ships"\na = 7', "text in quotes"),
    ],
)
def test_a_faulty_lesson_says_where(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(tv.InputError, match=cause):
        read_lesson(tmp_path / "bad.toml")


def test_a_presented_lesson_says_how_to_reach_the_parameters(app):
    app.window.learn.start(BUILT_IN[0])
    app.settle()
    hint = app.window.learn.bar.hint
    assert not hint.isVisible()
    app.keys("F5")
    assert hint.isVisible()
    app.keys("P")
    assert app.view.sidebar.isVisible()
    app.keys("Esc")
    assert not hint.isVisible()


def test_presentation_hides_panels_and_steps_by_arrows(app):
    view = app.open("handwriting", "triangles")
    app.keys("F5")
    assert theme.current().zoom > 1
    assert not any(part.isVisible() for part in (view.sidebar, app.window.tabs, app.window.data_panel))
    app.keys("Left")
    assert view.player.index == 1
    app.keys("Esc")
    assert theme.current().zoom == 1
    assert view.sidebar.isVisible()


def test_going_back_restores_the_pair_and_a_lessons_own_stroke_is_no_unsaved_work(app, tmp_path):
    (tmp_path / "own.toml").write_text(
        '[[steps]]\ntext = "1"\nview = "triangles"\ndata = "sample:ships"\na = "3"\nb = "4"\n'
        '[[steps]]\ntext = "2"\n'
        '[[steps]]\ntext = "3"\nb = { points = [[-74, 40.6], [-74.1, 40.7]] }\n'
    )
    app.window.learn.start(tmp_path / "own.toml")
    app.settle()
    app.keys("PgDown", "PgDown")
    assert (app.state.b.id, app.window.isWindowModified()) == ("drawn", False)
    app.keys("PgUp")
    assert (app.state.a.id, app.state.b.id) == ("3", "4")
