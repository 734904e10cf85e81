import polars as pl
import pytest

import trajviz_engine as tv
from trajviz_engine.lab.experiments.registry import EXPERIMENTS


def test_no_name_lists_them(command):
    assert [line.split()[0] for line in command("experiment").out.splitlines()[1:]] == list(EXPERIMENTS)
    assert [each["name"] for each in command("experiment", "--json").json["experiments"]] == list(EXPERIMENTS)


@pytest.mark.parametrize("key", EXPERIMENTS)
def test_help_has_the_experiments_own_flags(command, key):
    outcome = command("experiment", key, "--help")
    assert outcome.status == 0
    assert all("--" + name.replace("_", "-") in outcome.out for name in EXPERIMENTS[key]().values())


def test_the_claim_stands_beside_the_result(command):
    words = " ".join(command("experiment", "isomap").out.split())
    assert "on Handwriting (synthetic)" in words and "holds. Claim: on the map" in words and "Here:" in words


def test_json_and_csv_hold_the_same_numbers_for_a_file(command, tmp_path):
    tv.write(tv.sample("signs"), source := tmp_path / "signs.parquet")
    flags = "--sign", "wave", "--table", "pairs", "-o", tmp_path / "pairs.csv", "--json"
    result = command("experiment", "alignment", source, *flags).json
    assert result["parameters"]["sign"] == "wave" and result["claims"][0]["holds"] is True
    assert pl.read_csv(tmp_path / "pairs.csv")["after"].to_list() == [
        row["after"] for row in result["tables"]["Pairs"]
    ]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plots(command, tmp_path, suffix, start):
    path = tmp_path / f"plot.{suffix}"
    assert command("experiment", "layouts", "--draws", 2, "--figure", 1, "--plot", path).status == 0
    assert path.read_bytes().startswith(start)
    assert suffix != "svg" or "Turning back" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["prunning"], "Did you mean 'pruning'"),
        (["rotation", "sample:ships"], "needs labels"),
        (["rotation", "--apart", "writer"], "no column 'writer'"),
        (["pruning", "--queries", 0], "at least 1"),
        (["rectangles", "sample:ships"], "unrecognized arguments"),
        (["rectangles", "-o", "x.png"], "--plot saves a picture"),
        (["rectangles", "--plot", "x.gif"], ".png"),
        (["rectangles", "--plot", "x.png", "--figure", 0], "from 1 to 1"),
        (["rectangles", "-o", "x.csv", "--table", "claim"], "Choose from Mismatch, Claims"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(command, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    outcome = command("experiment", *words)
    assert outcome.status == 2 and message in outcome.err
    assert not list(tmp_path.iterdir())


def test_the_source_is_never_overwritten(command, tmp_path):
    tv.write(tv.sample("signs").subset(range(60)), source := tmp_path / "signs.csv")
    before = source.read_bytes()
    assert "is a source" in command("experiment", "alignment", source, "-o", source).err
    assert source.read_bytes() == before
