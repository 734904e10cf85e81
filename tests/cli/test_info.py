import pytest


@pytest.fixture
def trips(tmp_path):
    path = tmp_path / "trips.csv"
    path.write_text("cab,time,lon,lat\n06,03/02/2024,8,47\n06,04/02/2024,9,47\n6,04/02/2024,,\n")
    return path


def test_json(command, trips):
    facts = command("info", trips, "--date-order", "dmy", "--json").json
    assert [facts[key] for key in ("trajectories", "points", "dims", "geographic")] == [1, 2, 2, True]
    assert facts["dropped"] == {"no position": 1} and facts["dropped_lines"] == {"no position": [4]}


def test_text(command, trips):
    out = command("info", trips, "--date-order", "dmy").out
    assert "trips.csv: 1 trajectory, 2 points, geographic 2D" in out
    assert (
        "2024-02-03 00:00:00 to 2024-02-04 00:00:00 UTC" in out and "id=cab" in out and "no position" in out
    )


def test_an_ambiguous_file_names_the_flag(command, trips):
    status, out, err = command("info", trips)
    assert (status, out) == (2, "") and "--date-order" in err and err.count("\n") == 1


def test_a_sample(command):
    assert command("info", "sample:handwriting", "--json").json["synthetic"] is True
