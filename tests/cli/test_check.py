import pytest

CHATTY = """
import numpy as np

def distance(a, b, seed=1.0):
    print("measuring")
    return seed * np.linalg.norm(a.mean(axis=0) - b.mean(axis=0))
"""


@pytest.fixture
def chatty(tmp_path):
    (tmp_path / "centres.py").write_text(CHATTY)
    return tmp_path / "centres.py"


def test_a_file_is_checked_and_its_prints_stay_out_of_the_json(command, chatty):
    found = command("check", chatty, "--cases", 30, "--json").json["properties"]
    assert [found[name] for name in ("identity", "symmetry", "triangle", "translation")] == [
        True,
        True,
        True,
        False,
    ]


def test_a_failed_property_is_an_error_only_if_required(command):
    words = "check", "--measure", "td", "--published", "--cases", 100
    assert command(*words).status == 0
    assert command(*words, "--require", "identity").status == 1
    assert "identity" in command(*words, "--require", "identiy").err


def test_other_commands_take_a_file_and_its_flags(command, chatty):
    words = "distance", "sample:ships", 1, 2, "--measure", chatty, "--json"
    assert command(*words, "--seed", 3).json["value"] == pytest.approx(3 * command(*words).json["value"])


@pytest.mark.parametrize("words", [[], ["nowhere.py"], ["notes.txt"]])
def test_bad_input(command, words):
    assert command("check", *words).status == 2
