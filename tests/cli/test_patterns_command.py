import json

import pytest

GRID = ["--origin", 1000, -500, "--cell-size", 500, "--period", 60, "--max-interval", 3]


@pytest.fixture
def trips(tmp_path):
    """Synthetic: two trips east from cell [-1, -1] that skip cell [1, -1], and one that stands still."""
    rows = [f"{name},{60 * i},{x},-750" for name in "ab" for i, x in enumerate([750, 1250, 2250])]
    path = tmp_path / "trips.csv"
    path.write_text("\n".join(["id,time,x,y", *rows, "c,0,9000,9000", "c,60,9000,9000"]))
    return path


def test_json_with_and_without_filling(command, trips):
    published = command(
        "patterns", *GRID[3:], *GRID[:3], trips, "--min-support", 0.5, "--no-fill", "--json"
    ).json
    assert published["patterns"] == [
        {"cells": [[-1, -1], [0, -1]], "intervals": [1], "count": 2, "support": 2 / 3}
    ]
    filled = command("patterns", trips, *GRID, "--min-support", 0.5, "--json").json["patterns"]
    assert len(filled) == 6
    assert (filled[0]["cells"], filled[0]["intervals"]) == ([[-1, -1], [0, -1], [1, -1], [2, -1]], [0, 1, 0])


def test_text_and_filters(command, trips):
    out = command("patterns", trips, *GRID, "--kind", "maximal", "--through", 0, -1).out
    assert "1 pattern held by at least 2 of 3 trajectories" in out
    assert "[-1, -1] –0→ [0, -1] –1→ [1, -1] –0→ [2, -1]" in out


def test_nothing_frequent_is_a_result(command, trips):
    assert command("patterns", trips, *GRID, "--min-support", 1, "--json").json["patterns"] == []


def test_output_is_saved_but_never_over_the_data(command, trips, tmp_path):
    assert command("patterns", trips, *GRID, "-o", tmp_path / "out.geojson").status == 0
    assert len(json.loads((tmp_path / "out.geojson").read_text())["features"]) == 6
    before = trips.read_text()
    for source in trips, tmp_path:
        (tmp_path / "out.geojson").unlink(missing_ok=True)
        assert command("patterns", source, "-o", trips).status == 2
    assert trips.read_text() == before


@pytest.mark.parametrize(
    "flags", [["--cell-size", 0], ["--min-support", 2], ["--origin", "nan", 0], ["-o", "x.txt"]]
)
def test_bad_flags_give_one_message(command, trips, flags):
    outcome = command("patterns", trips, *flags)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
