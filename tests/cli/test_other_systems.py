"""What Windows and macOS do differently, brought about on any system."""

import errno
import io
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz.cli import main
from trajviz.cli.output import progress_line
from trajviz_engine.core.progress import report
from trajviz_engine.matrices import resumable

TRACKS = [[(0, 0), (1, 1)], [(2, 0), (5, 1), (4, 4)], [(1, 1)]]


@pytest.mark.parametrize(
    ("words", "expected"), [(["info", "sample:ships"], "lon −74.3"), (["info", "Δ.csv"], "Δ.csv")]
)
def test_a_pipe_gets_utf_8_whatever_the_code_page(monkeypatch, words, expected):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "stderr", pipe)
    main(words)
    assert expected in pipe.buffer.getvalue().decode()


def test_a_reader_that_has_left_is_no_error():
    command = [sys.executable, "-m", "trajviz", "info", "sample:handwriting"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_progress_takes_one_line_and_no_escape_code(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "25")
    with progress_line():
        report(0.5, "Reading \x1b[2J\nand a long name.csv")
    assert capsys.readouterr().err == " 50% Reading \\x1b[2J and\r" + " " * 24 + "\r"


def test_wildcards_are_filled_in(command, tmp_path):
    folder = tmp_path / "cabs [2024]"
    folder.mkdir()
    for name in "b.csv", "a.csv", "c.txt":
        (folder / name).write_text("x,y\n0,0\n1,1\n")
    assert command("info", folder / "*.csv", "--json").json["first_ids"] == ["a", "b"]
    missing = command("info", folder / "*.gpx")
    assert missing.status == 2 and "*.gpx" in missing.err


def test_two_outputs_may_not_differ_in_case_alone(command, tmp_path):
    outputs = "-o", tmp_path / "out.csv", "--stops", tmp_path / "Out.csv"
    outcome = command("convert", "sample:ships", *outputs, "--detect-stops")
    assert outcome.status == 2 and "the same file" in outcome.err
    assert not list(tmp_path.iterdir())


def test_a_matrix_that_cannot_replace_an_open_one_is_not_computed_again(tmp_path, monkeypatch):
    path, replace = tmp_path / "m.npy", Path.replace
    np.save(path, [1.0])

    def refuse(draft, target):
        if target.suffix == ".npy":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    with monkeypatch.context() as windows, pytest.raises(tv.InputError, match=r"m\.npy: Access is denied"):
        windows.setattr(Path, "replace", refuse)
        windows.setattr(resumable, "_SECONDS_TO_LET_GO", 0)
        tv.write_matrix(TRACKS, "dtw", path)
    assert np.load(path) == [1.0] and not (tmp_path / "m.ids.json").exists()
    shares = []
    with tv.Progress(lambda share, text: shares.append(share)):
        assert tv.write_matrix(TRACKS, "dtw", path)
    assert shares == [1.0]
    assert (np.load(path) == tv.pairwise(TRACKS, "dtw")).all()


def test_the_link_to_a_checkout_holds_no_letter_of_its_path(tmp_path):
    checkout = tmp_path / "Zoë"
    link = checkout / ".venv/Lib/site-packages/_trajviz.pth"
    link.parent.mkdir(parents=True)
    link.write_text(f"{checkout}\n{checkout / 'engine'}", "utf-8")
    script = shutil.copy(Path(__file__).parents[2] / "bootstrap.py", checkout)
    runpy.run_path(str(script))["_link_by_relative_paths"]()
    folders = [(link.parent / line).resolve() for line in link.read_text("ascii").splitlines()]
    assert folders == [checkout, checkout / "engine"]


DRAW = """
import sys
from PySide6.QtWidgets import QLabel
from trajviz.app import application
from trajviz.widgets.pictures import save_picture

print(application().primaryScreen().logicalDotsPerInch())
save_picture(QLabel("A caption"), sys.argv[1])
"""


def test_a_vector_picture_is_not_magnified_at_the_72_dpi_of_a_mac(tmp_path):
    screen = {
        "name": "Mac",
        "x": 0,
        "y": 0,
        "width": 1440,
        "height": 900,
        "logicalDpi": 72,
        "logicalBaseDpi": 72,
    }
    (tmp_path / "mac.json").write_text(json.dumps({"screens": [screen]}))
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen:configfile=mac.json"}
    dpi = subprocess.check_output([sys.executable, "-c", DRAW, "p.svg"], cwd=tmp_path, env=environment)
    drawing = (tmp_path / "p.svg").read_text("utf-8")
    assert float(dpi) == 72 and "A caption" in drawing
    assert drawing.count("matrix(") == drawing.count("matrix(1,0,0,1,")
