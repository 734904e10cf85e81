import os
import subprocess
import sys

import pytest
from PIL import Image

from trajviz import __version__, system_libraries


def run(*words, **environment):
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    return subprocess.run(
        [sys.executable, *map(str, words)], env=kept | environment, capture_output=True, encoding="utf-8"
    )


def test_help_loads_neither_qt_nor_the_engine():
    done = run("-X", "importtime", "-m", "trajviz", "--help")
    assert "destination" in done.stdout
    assert not any(heavy in done.stderr for heavy in ("PySide6", "numpy", "numba"))


@pytest.mark.parametrize(
    ("words", "unused"),
    [
        ("info --help", {"numba", "polars"}),
        ("info sample:handwriting", {"trajviz_engine.measures", "trajviz_engine.io.reading", "pyproj"}),
        ("distance sample:ships 1 2", {"trajviz_engine.search", "trajviz_engine.measures.explanations"}),
    ],
)
def test_a_command_imports_only_what_it_uses(words, unused):
    done = run("-X", "importtime", "-m", "trajviz", *words.split())
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "trajviz.cli.output" in imported
    assert not imported & (unused | {"PySide6", "sklearn", "shapely", "pyogrio", "pandas", "scipy.spatial"})


def test_the_window_shows_before_the_engine_loads():
    code = "import sys, trajviz.cli.open, trajviz.app; print({'numba', 'polars', 'scipy'} & set(sys.modules))"
    assert run("-c", code).stdout == "set()\n"


def test_version(command):
    assert command("--version").out == f"trajviz {__version__}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks Qt's libraries")
def test_a_missing_library_names_the_command_that_installs_it(command, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system_libraries, "_loads", lambda library: "cursor" not in library)
    monkeypatch.setattr("shutil.which", lambda _: None)
    outcome = command()
    assert outcome.status == 2
    assert outcome.err.endswith("sudo apt-get install libxcb-cursor0\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_no_display_is_a_message_and_no_abort():
    done = run("-m", "trajviz")
    assert done.returncode == 2
    assert done.stderr.startswith("trajviz: ")


def test_render_needs_no_display(tmp_path):
    words = ["-m", "trajviz", "render", "sample:ships", "--view", "triangles", "-o", tmp_path / "t.png"]
    done = run(*words, "--size", 600, 400, "--set", "from_b=50", "--step", 2, "--theme", "dark")
    assert (done.returncode, done.stderr) == (0, "")
    picture = Image.open(tmp_path / "t.png")
    assert picture.size == (1200, 800)
    assert len(picture.getcolors(10**6)) > 200


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["-o", "t.bmp"], ".svg"), (["--set", "gama=1"], "gamma"), (["--pair", "1", "nobody"], "nobody")],
)
def test_render_refuses_bad_input(command, tmp_path, words, cause):
    outcome = command("render", "sample:ships", "--view", "triangles", "-o", tmp_path / "t.png", *words)
    assert outcome.status == 2
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


def test_a_mistyped_command_opens_no_window(command):
    outcome = command("distnace")
    assert outcome.status == 2
    assert "the command distance" in outcome.err


SHOW = """
import gc
import polars as pl
import trajviz
from PySide6.QtWidgets import QApplication
from trajviz import app

def look_and_close(_):
    (window,) = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    app.settle(window)
    print(window.state.data.ids, window.current_view.explanation.value, window.close())

app._warm_up, QApplication.exec = lambda: None, look_and_close
trajviz.show(pl.DataFrame({"id": ["06", "06", "6"], "x": [0, 1, 2], "y": [0, 1, 5]}))
print(gc.isenabled())
"""


def test_show_opens_a_frame_and_hands_the_interpreter_back(tmp_path):
    done = run(
        "-c", SHOW, QT_QPA_PLATFORM="offscreen", TRAJVIZ_HOME=str(tmp_path), XDG_CONFIG_HOME=str(tmp_path)
    )
    assert done.stdout.startswith("['06', '6'] 2"), done.stderr
    assert (done.returncode, done.stdout.split()[-1]) == (0, "True")
