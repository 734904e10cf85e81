import numpy as np
import pytest

import trajviz_engine as tv


@pytest.fixture
def lines(tmp_path):
    """Four level lines, at heights 0, 3, 1 and −1."""
    rows = [
        f"{name},{x},{y}" for name, y in (("007", 0), ("far", 3), ("up", 1), ("down", -1)) for x in range(5)
    ]
    path = tmp_path / "lines.csv"
    path.write_text("\n".join(["id,x,y", *rows]))
    return path


def test_nearest_leaves_the_query_out_and_breaks_ties_by_position(command, lines):
    found = command("nearest", lines, "007", "-k", 2, "--json").json
    assert (found["ids"], found["indices"], found["distances"]) == (["up", "down"], [2, 3], [5, 5])
    assert command("nearest", lines, "007", "-k", 1, "--include-self", "--json").json["ids"] == ["007"]
    assert command("nearest", lines, "007").out.splitlines()[3].split() == ["3", "far", "15", "units"]


def test_within_and_a_query_from_another_file(command, lines, tmp_path):
    other = tmp_path / "query.csv"
    other.write_text("id,x,y\nq,0,2.5\nq,4,2.5\n")
    flags = "--query-file", other, "--measure", "hausdorff", "--within"
    assert command("nearest", lines, "q", *flags, 1.5, "--json").json["ids"] == ["far", "up"]
    assert command("nearest", lines, "q", *flags, 0).out == "No trajectory is near enough.\n"


def test_the_best_part_for_a_part(command, lines):
    found = command(
        "nearest", lines, "007", "--best-part", "--start", 50, "--end", 75, "-k", 1, "--json"
    ).json
    assert [found[key] for key in ("ids", "distances", "starts", "stops")] == [["up"], [2], [2], [4]]


def test_the_command_agrees_with_the_matrix(command):
    ships = tv.sample("ships")
    row = tv.pairwise([ships[0]], tv.measure("dtw", cost="squared", radius=10), ships)[0]
    found = command(
        "nearest", "sample:ships", ships.ids[0], "--cost", "squared", "--radius", 10, "--json"
    ).json
    assert (found["distances"], found["unit"]) == (np.sort(row)[1:6].tolist(), "m")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["7"], "no trajectory '7'"),
        (["007", "-k", "0"], "at least 1"),
        (["007", "--within", "nan"], "finite"),
        (["007", "--start", "120"], "at most 100"),
        (["007", "--best-part", "--radius", "3"], "--best-part"),
    ],
)
def test_bad_input(command, lines, words, message):
    status, out, err = command("nearest", lines, *words)
    assert (status, out) == (2, "")
    assert message in err
