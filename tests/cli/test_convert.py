import polars as pl
import pytest

import trajviz_engine as tv


@pytest.fixture
def cab(tmp_path):
    """A fix a minute, going east: a fare with one wild fix, a wait of five minutes, and a short fare."""
    steps = [0, 1, 2, 3, 4, 5, 5, 5, 5, 5, 5, 6, 7]
    table = {
        "id": "cab",
        "time": [1_700_000_000 + 60 * minute for minute in range(13)],
        "lon": [-122.4 + 0.003 * step for step in steps],
        "lat": [38.7 if step == 2 else 37.7 for step in steps],
        "occupied": [1] * 5 + [0] * 6 + [1] * 2,
    }
    pl.DataFrame(table).write_csv(tmp_path / "cab.csv")
    return tmp_path / "cab.csv"


def test_steps_run_in_the_order_given(command, cab, tmp_path):
    out = tmp_path / "trips.parquet"
    split, long = ["--split-column", "occupied", "keep=1"], ["--filter-attribute", "points", "at_least", 3]
    result = command("convert", cab, "-o", out, *split, "--drop-outliers", 50, *long, "--json").json
    assert [step["points"] for step in result["steps"]] == [7, 6, 4]
    assert result["dropped"] == {"occupied is not 1": 6, "speed outlier": 1, "filtered out by points": 2}
    assert (tv.read(out).ids, tv.read(out).counts.tolist()) == (["cab-1"], [4])
    assert command("convert", cab, *long, *split, "-o", out, "--json").json["trajectories"] == 2


def test_an_area_takes_negative_numbers_and_stops_go_to_a_table(command, cab, tmp_path):
    area, stops = ["--filter-area", -122.395, 37, -122, 38, "keep=clip"], tmp_path / "stops.csv"
    outcome = command("convert", cab, "-o", tmp_path / "o.gpx", *area, "--detect-stops", "--stops", stops)
    assert "radius=50.0 duration=300.0" in outcome.out and "10 points" in outcome.out
    assert pl.read_csv(stops).select("id", "points", "seconds").rows() == [("cab-1", 6, 300)]


def test_help_lists_the_values_of_each_step(command):
    assert "clip|touching|inside|starting" in command("convert", "--help").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--split-gap", "soon"], "gap must be a number"),
        (["--split-gap", 1, 2], "one value too many"),
        (["--split-day", "zoen=UTC"], "Did you mean 'zone'"),
        (["--filter-area"], "polygon is required"),
        (["--filter-time", "2030-01-01"], "would leave no trajectory"),
        (["--stops", "s.csv"], "needs the step"),
        (["-o", "cab.csv"], "never changed"),
        (["-o", "out.docx"], "Cannot tell a format"),
    ],
)
def test_bad_input_changes_nothing(command, cab, monkeypatch, words, message):
    monkeypatch.chdir(cab.parent)
    before = cab.read_bytes()
    outcome = command("convert", cab, "-o", "out.csv", *words)
    assert outcome.status == 2 and message in outcome.err
    assert list(cab.parent.iterdir()) == [cab] and cab.read_bytes() == before
