import json

import numpy as np
import polars as pl
import pytest

import trajviz_engine as tv

IDS = ["06", "6", "=id", "id"]
TRACKS = [[(0, 0), (1, 0), (2, 1), (4, 1), (5, 3)], [(3, 4), (0, 1), (1, 1), (2, 3), (4, 2), (6, 2), (5, 5)]]
TRACKS += [[(1, 1)], [(0, 0), (9, 9)]]


@pytest.fixture
def file(tmp_path):
    rows = [f"{name},{x},{y}" for name, track in zip(IDS, TRACKS) for x, y in track]
    (tmp_path / "tracks.csv").write_text("\n".join(["id,x,y", *rows]))
    return tmp_path / "tracks.csv"


@pytest.mark.parametrize(
    ("flags", "value"),
    [
        ([], 13.414214),
        (["--measure", "dtw", "--cost", "squared"], 6.164414),
        (["--measure", "lcss", "--eps", "1.5"], 0.2),
        (["--measure", "erp", "--gap", "0", "0"], 16.964037),
    ],
)
def test_distance(command, file, flags, value):
    assert command("distance", file, "06", "6", *flags, "--json").json["value"] == pytest.approx(value)


def test_distance_says_what_it_chose(command):
    assert "eps=" in command("distance", "sample:ships", 1, 2, "--measure", "edr").out
    assert "resampled to 45 points" in command("distance", "sample:ships", 1, 2, "--measure", "euclidean").out


def test_matrix_as_npy(command, file, tmp_path):
    result = command("matrix", file, "-o", tmp_path / "m.npy", "--measure", "sspd", "--json").json
    assert (np.load(result["path"]) == tv.pairwise(TRACKS, "sspd")).all()
    about = json.loads((tmp_path / "m.ids.json").read_text())
    assert (about["rows"], about["columns"], about["measure"]) == (IDS, IDS, "sspd")


def test_matrix_as_csv_against_other_data(command, file, tmp_path):
    assert command("matrix", "sample:handwriting", "-o", tmp_path / "m.csv", "--against", file).status == 0
    table = pl.read_csv(tmp_path / "m.csv")
    assert table.columns == ["id_2", "06", "6", "'=id", "id"]
    assert (table[:, 1:].to_numpy() == tv.pairwise(tv.sample("handwriting"), "dtw", TRACKS)).all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["distance", "06", "7"], "no trajectory '7'"),
        (["distance", "06", "6", "--measure", "dwt"], "Did you mean 'dtw'"),
        (["distance", "06", "6", "--radius", "-1"], "at least 0"),
        (["matrix", "-o", "m.txt"], "ends in .npy or .csv"),
        (["matrix", "-o", "missing/m.npy"], "no folder"),
        (["matrix", "-o", "tracks.csv"], "never changed"),
    ],
)
def test_bad_input_changes_nothing(command, file, monkeypatch, words, message):
    monkeypatch.chdir(file.parent)
    before = file.read_bytes()
    outcome = command(words[0], file, *words[1:])
    assert outcome.status == 2 and message in outcome.err
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == before
