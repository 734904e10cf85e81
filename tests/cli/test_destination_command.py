import pytest

CITY = ("destination", "sample:city")


def test_evaluate_reports_each_strategy_by_searches(command):
    grid = ("--center", -9, 46, "--cells", 9, "--cell-size", 930, "--max-gap", 50)
    result = command(*CITY, "--evaluate", *grid, "--searches", 10, 20, "--history", 3000, "--json").json
    assert list(result["accuracy"]) == ["adaptive", "midquery", "gini", "info"]
    assert (
        result["accuracy"]["adaptive"]["20"]
        > result["accuracy"]["adaptive"]["10"]
        > result["accuracy"]["gini"]["10"]
    )
    assert result["top3"]["info"]["10"] > result["accuracy"]["info"]["10"]
    assert result["mean_error"]["adaptive"]["20"] < result["mean_error"]["midquery"]["20"]
    assert [row["order"] for row in result["orders"]] == [1, 2, 3, 4, 5]
    assert result["training_trips"] == 3000
    assert result["discarded"]["with a gap over 50 s"] > 0
    assert result["trips"] + sum(result["discarded"].values()) == 20_000


def test_evaluate_prints_tables(command):
    out = command(*CITY, "--evaluate", "--strategy", "gini", "--searches", 3).out
    assert all(words in out for words in ("Discarded: 1 shorter", "Mean error (m)", "Markov orders", "gini"))
    assert "adaptive" not in out


def test_answers_steer_the_recommendation(command):
    vehicle = (*CITY, "--origin", -9, 46, "--departure", "08:30", "--json")
    before = command(*vehicle).json
    assert before["origin"] == [4, 4] and len(before["searches"]) == 10
    first = before["searches"][0]
    after = command(*vehicle, "--hit", first["minute"], *first["cell"]).json
    assert after["entropy"] < before["entropy"]
    assert all(search["minute"] > first["minute"] for search in after["searches"])
    assert (
        command(*vehicle, "--miss", first["minute"], *first["cell"]).json["searches"]
        == before["searches"][1:]
    )
    assert {tuple(search["cell"]) for search in command(*vehicle, "--camera", 3, 4).json["searches"]} == {
        (3, 4)
    }


def test_contradictory_answers_are_told(command):
    outcome = command(*CITY, "--origin-cell", 4, 4, "--hit", 3, 4, 5, "--miss", 3, 4, 5)
    assert outcome.status == 0 and "contradict" in outcome.out and "backed off" in outcome.out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--origin", 10, 10), "outside the grid"),
        (("--origin", 10, 100), "outside the grid"),
        (("--origin", "nan", 10), "outside the grid"),
        (("--hit", 99, 1, 1), "from 1 to 39"),
        (("--center", 37.7, -122.4), "longitude first"),
        (("--center", 0, 0), "not wholly inside"),
        (("--cells", 1000), "at most 30"),
        (("--searches", 3, 5), "--evaluate"),
        (("--evaluate", "--miss", 1, 1, 1), "takes no"),
        (("--evaluate", "--searches", -1), "at least 0"),
    ],
)
def test_bad_input_exits_with_a_message(command, words, said):
    outcome = command(*CITY, *words)
    assert outcome.status == 2 and said in outcome.err
