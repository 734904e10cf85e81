import numpy as np
import pytest

import trajviz_engine as tv
from reference import destination as naive
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.destination import adaptive, experiments
from trajviz_engine.destination.advice import STRATEGIES, Plan, time_of_day
from trajviz_engine.destination.evaluation import Protocol, evaluate
from trajviz_engine.destination.explanations.accuracy import explain_accuracy
from trajviz_engine.destination.explanations.city import share_text
from trajviz_engine.destination.explanations.desk import Vehicle, explain_desk
from trajviz_engine.destination.explanations.replay import Replayed, explain_replay
from trajviz_engine.destination.explanations.trips import explain_trips
from trajviz_engine.destination.model import DestinationModel, held_out
from trajviz_engine.destination.trips import Preparation, prepare

UNIT_GRID = {"center": (2, 2), "cells": 5, "cell_size": 1}
NORTH = [(0, 0), (1, 0), (1, 1), (1, 2)]
EAST = [(0, 0), (1, 0), (2, 0), (3, 0)]
ELSEWHERE = [(4, 4), (3, 4), (3, 3), (3, 2)]


def routes(*paths, step=60):
    """Synthetic trips with a fix a step, at the centres of `UNIT_GRID`'s cells."""
    return tv.Dataset.from_arrays(paths, times=[step * np.arange(len(path)) for path in paths])


@pytest.fixture(scope="module")
def fork():
    return DestinationModel(routes(*[NORTH] * 60, *[EAST] * 40, *[ELSEWHERE] * 5), **UNIT_GRID)


@pytest.fixture(scope="module")
def city():
    return held_out(tv.sample("city"), Preparation())


def test_minutes_are_interpolated_as_the_naive_way_does():
    data = tv.sample("city").subset(np.arange(300))
    trips = prepare(data)
    assert len(trips) > 290
    for track, cells in zip(trips.tracks, trips.cells):
        assert cells.tolist() == naive.minute_cells(data[track], trips.grid, 60, 40)


def test_preparation_counts_each_reason_once():
    tracks = {
        "kept": ([(0, 0), (1, 0), (2, 1)], [0, 60, 120]),
        "repeated times": ([(0, 0), (1, 0), (1, 0), (3, 0), (4, 4)], [0, 0, 90, 90, 130]),
        "short": ([(0, 0), (1, 0)], [0, 119]),
        "one point": ([(0, 0)], [0]),
        "long": ([(0, 0), (1, 0)], [0, 2400]),
        "gap": ([(0, 0), (1, 0)], [0, 181]),
        "leaves": ([(0, 0), (9, 0), (1, 0)], [0, 10, 150]),
        "untimed": ([(0, 0), (1, 0)], None),
    }
    points, times = zip(*tracks.values())
    trips = prepare(
        tv.Dataset.from_arrays(points, times=times), Preparation(**UNIT_GRID, max_gap=180, step=60)
    )
    assert trips.cells[:, :4].tolist() == [[0, 1, 7, -1], [0, 1, 19, -1]]
    assert trips.destinations.tolist() == [7, 24]
    assert trips.discarded == {
        "without times": 1,
        "shorter than 2 min": 2,
        "of 40 min or more": 1,
        "with a gap over 180 s": 1,
        "not wholly inside the grid": 1,
    }


@pytest.mark.parametrize("busy", [(10.0, 60.0), (180.0, -17.0)])
def test_the_grid_goes_where_trips_are_densest_and_is_true_to_the_ground(busy):
    north = np.linspace(0, 0.02, 5)[:, None] * (0, 1) + np.linspace(-0.005, 0.005, 5)[:, None] * (1, 0)
    paths = [north + busy] * 7 + [north + np.array([-70, 40])] * 3 + [north + np.array([100, 0])] * 3
    paths = [np.column_stack([(path[:, 0] + 180) % 360 - 180, path[:, 1]]) for path in paths]
    trips = prepare(tv.Dataset.from_arrays(paths, times=[60 * np.arange(5)] * 13, geographic=True))
    assert trips.tracks.tolist() == list(range(7))
    for neighbour in (4, 5), (5, 4):
        step = tv.Trajectory([trips.grid.position((4, 4)), trips.grid.position(neighbour)], geographic=True)
        assert step.length == pytest.approx(930, rel=1e-4)


@pytest.mark.parametrize("strategy", ["midquery", "gini", "info"])
def test_published_strategies_rank_as_their_formulas_say(city, strategy):
    model = DestinationModel(city[0].trips[:3000])
    advice = model.recommend(model.busiest_origin, strategy=strategy, searches=12, minute=4)
    worths = naive.published_worths(model.trips, model.grid.number(advice.origin), strategy, 4)
    assert [each.worth for each in advice.searches] == pytest.approx(sorted(worths.values())[::-1][:12])
    for search in advice.searches:
        assert search.worth == pytest.approx(worths[search.minute, model.grid.number(search.cell)])


def test_adaptive_takes_the_search_of_least_expected_entropy(city):
    model, test = DestinationModel(city[0].trips[:200]), city[1]
    number, checked = model.grid.number, 0
    for cells in test.cells[:6]:
        answers = []
        for _ in range(6):
            advice = model.recommend(model.grid.cell(cells[0]), answers, foresight=0)
            given = [(minute, number(cell), outcome == "hit") for minute, cell, outcome in answers]
            members = naive.pool(model.trips, cells[0], given)
            if not advice.searches:
                break
            assert len(members) < adaptive.ENOUGH
            after = 1 + max((minute for minute, _, hit in given if hit), default=0)
            possible = {(minute, path[minute]) for path, *_ in members for minute in range(after, 40)}
            left = {search: naive.expected_entropy(members, *search) for search in possible if search[1] >= 0}
            minute, cell, chance, gain, _ = advice.searches[0]
            assert left[minute, number(cell)] == pytest.approx((min(left.values())[0], chance))
            assert gain == pytest.approx(naive.expected_entropy(members, 0, -2)[0] - min(left.values())[0])
            answers.append((minute, cell, "hit" if cells[minute] == number(cell) else "miss"))
            checked += 1
    assert checked > 20


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("history", "cameras"), [(16_000, None), (60, None), (4000, [(4, 4), (3, 4), (4, 3)])]
)
def test_the_evaluation_scores_what_the_desk_would_say(city, strategy, history, cameras):
    model, test, budgets = DestinationModel(city[0].trips[-history:]), city[1][:60], [0, 4, 12]
    games = [model.replay(test, k, cameras, strategy=strategy, searches=12) for k in range(len(test))]
    scores = evaluate(model, test, budgets, [strategy], cameras).scores
    for budget, row in zip(budgets, scores.to_dicts()):
        final = np.array([game[min(budget, len(game) - 1)].probabilities for game in games])
        named = np.argsort(-final, axis=1, kind="stable")[:, :3]
        assert row["accuracy"] == pytest.approx((named[:, 0] == test.destinations).mean())
        assert row["top3"] == pytest.approx((named == test.destinations[:, None]).any(axis=1).mean())
        assert row["confidence"] == pytest.approx(final.max(axis=1).mean())
        assert row["mean_error"] == pytest.approx(
            np.hypot(*(model.grid.centres[named[:, 0]] - test.ends).T).mean()
        )


def test_adaptive_beats_the_published_strategies_and_is_calibrated(city):
    found = evaluate(*city, [10])
    accuracy = {key: values[10] for key, values in found.by_strategy().items()}
    assert accuracy.pop("adaptive") > max(accuracy.values()) + 0.2
    assert found.by_strategy("calibration_error")["adaptive"][10] < 0.05


def test_plain_counts_follow_the_answers(fork):
    def top(*answers):
        return fork.recommend((0, 0), answers, strategy="gini").top()

    assert top() == [((1, 2), 0.6, 60), ((3, 0), 0.4, 40)]
    assert top((2, (1, 1), "miss")) == top((1, (1, 0), "hit"), (2, (2, 0), "hit")) == [((3, 0), 1, 40)]
    assert top((2, (1, 1), "no footage")) == top()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_only_hits_and_misses_spend_a_search_and_none_is_offered_twice(city, strategy):
    model = city[0]
    first = model.recommend(model.busiest_origin, strategy=strategy, searches=3).searches[0]
    for outcome, left in ("no footage", 3), ("miss", 2):
        advice = model.recommend(model.busiest_origin, [(*first[:2], outcome)], strategy=strategy, searches=3)
        assert len({search[:2] for search in advice.searches} - {first[:2]}) == left


def test_adaptive_keeps_to_cameras_and_to_minutes_after_a_sighting(city):
    model, cameras = city[0], [(4, 4), (4, 5), (5, 4)]
    advice = model.recommend(model.busiest_origin, [(3, (4, 4), "sighting")], cameras=cameras)
    assert advice.spent == 0 and advice.searches
    assert all(search.cell in cameras and search.minute > 3 for search in advice.searches)
    assert advice.whereabouts[3, model.grid.number((4, 4))] == 1
    minute, cell, chance, *_ = advice.searches[0]
    assert advice.whereabouts[minute, model.grid.number(cell)] == pytest.approx(chance)
    assert not model.recommend(model.busiest_origin, cameras=[]).searches


def test_the_departure_time_favours_trips_of_that_part_of_the_day():
    hours = [9] * 50 + [21] * 50
    times = [1.7e9 // 86_400 * 86_400 + 3600 * hour + 60 * np.arange(4) for hour in hours]
    model = DestinationModel(tv.Dataset.from_arrays([NORTH] * 50 + [EAST] * 50, times=times), **UNIT_GRID)
    assert [model.recommend((0, 0), departure=at).top()[0].cell for at in ("8:30", "20:00")] == [
        (1, 2),
        (3, 0),
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("origin", "answers", "said", "named"),
    [
        ((1, 1), [], "No past trip set out", (1, 2)),
        ((0, 4), [], "No past trip set out", None),
        ((0, 0), [(2, (3, 3), "sighting")], "any origin", (3, 2)),
        ((0, 0), [(2, (0, 4), "sighting")], "where none has been", None),
        ((0, 0), [(2, (1, 1), "hit"), (2, (2, 0), "hit")], "contradict", (3, 0)),
        ((0, 0), [(2, (2, 0), "hit"), (2, (2, 0), "miss")], "contradict", (3, 0)),
        ((0, 0), [(1, (1, 0), "miss")], "backed off", (1, 2)),
    ],
)
def test_what_no_trip_fits_is_backed_off_and_says_so(fork, strategy, origin, answers, said, named):
    advice = fork.recommend(origin, answers, strategy=strategy)
    assert advice.backed_off and said in " ".join(advice.notes) and "backed off" in " ".join(advice.notes)
    assert advice.probabilities.sum() == pytest.approx(1)
    assert named in (None, advice.top()[0].cell)
    assert not fork.recommend((0, 0), strategy=strategy).backed_off


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"origin": (5, 0)}, "no cell"),
        ({"origin": (0.5, 1)}, "no cell"),
        ({"answers": [(0, (0, 0), "hit")]}, "from 1 to 39"),
        ({"answers": [(40, (0, 0), "hit")]}, "from 1 to 39"),
        ({"answers": [(1, (0, -1), "hit")]}, "no cell"),
        ({"answers": [(1, (0, 0), "maybe")]}, "An answer is"),
        ({"cameras": [(9, 9)]}, "no cell"),
        ({"departure": "25:00"}, "08:30"),
        ({"strategy": "best"}, "one of"),
        ({"searches": 10**6}, "at most"),
    ],
)
def test_bad_questions_are_refused(fork, arguments, said):
    with pytest.raises(tv.InputError, match=said):
        fork.recommend(**{"origin": (0, 0)} | arguments)


def test_experiments_on_a_fork_in_the_road():
    model, test = held_out(routes(*[NORTH, NORTH, NORTH, EAST, EAST] * 10), Preparation(**UNIT_GRID))
    assert experiments.under_way(test)["share"].to_list()[:5] == [1, 1, 1, 1, 0]
    assert experiments.by_sighting(model, test)["accuracy"].to_list() == [0.6, 1, 1]
    assert experiments.midquery_by_minute(model, test, 1)["accuracy"].to_list() == [0.6, 1, 1]
    assert experiments.by_order(model, test, 2)["accuracy"].to_list() == [0.6, 1, 1]
    assert experiments.by_order(model, test, 50).is_empty()


def test_an_unseen_history_backs_off_an_order():
    detour = [(0, 0), (1, 1), (2, 0), (3, 0)]
    model, test = held_out(routes(NORTH, NORTH, NORTH, EAST, detour), Preparation(**UNIT_GRID))
    assert experiments.by_order(model, test, 2).rows() == [(1, 0, 0, 0, 1), (2, 1, 1, 0, 1), (3, 0, 1, 1, 1)]


def globe():
    random = np.random.default_rng(0)
    paths = [
        np.linspace(0, 1, 9)[:, None] * (20, 9) + random.uniform((-180, -60), (160, 60)) for _ in range(30)
    ]
    return tv.Dataset.from_arrays(paths, times=[21_600 * np.arange(9)] * 30, geographic=True)


@pytest.mark.parametrize(
    "build",
    [
        lambda: tv.sample("ships"),
        lambda: routes(*[[(3, 3)] * 4] * 5),
        lambda: routes(*[[(*point, 7) for point in NORTH]] * 5),
        lambda: routes(NORTH, EAST, step=0.01),
        globe,
    ],
    ids=["ships", "parked", "3D", "brief", "globe"],
)
def test_odd_data_is_explained_in_finite_numbers(build):
    data, preparation = build(), Preparation()
    for explanation in (
        explain_trips(data, preparation),
        explain_desk(data, preparation, Plan(), Vehicle(origin=(1e9, 0), departure="10:00")),
        explain_replay(data, preparation, Plan(), Replayed()),
        explain_accuracy(data, preparation, Plan(), Protocol()),
    ):
        assert np.isfinite(explanation.value)
        for step in explanation.steps:
            assert "undefined" not in step.caption + step.at(0).caption + step.formula


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (tv.Dataset.from_arrays([NORTH]), "no times"),
        (routes([1, 2, 3]), "plain series"),
        (routes([(0, 0)]), "1 shorter than 2 min"),
    ],
)
def test_unsuitable_data_says_why(data, said):
    with pytest.raises(UnsuitableData, match=said):
        DestinationModel(data)


def test_san_francisco_protocol(real_data):
    data = real_data("sf_taxi_trips.parquet")
    preparation = Preparation(center=(-122.430, 37.773), cell_size=930, max_gap=180)
    accuracy = evaluate(*held_out(data, preparation), [10, 20]).by_strategy()
    for key, expected in {"midquery": (0.234, 0.273), "gini": (0.182, 0.250), "info": (0.215, 0.265)}.items():
        assert (accuracy[key][10], accuracy[key][20]) == pytest.approx(expected, abs=0.02)
    assert accuracy["adaptive"][10] >= 0.50 and accuracy["adaptive"][20] >= 0.75
    small = evaluate(*held_out(data, preparation, 8000), [10, 20], ["adaptive"]).by_strategy()["adaptive"]
    assert small[10] >= 0.42 and small[20] >= 0.67


def test_a_gap_within_one_time_step_is_no_outage():
    data = tv.Dataset.from_arrays([[(0, 0)] * 6], times=[[0, 10, 20, 30, 1000, 2000]])
    assert len(prepare(data, Preparation(**UNIT_GRID, step=1000))) == 1
    with pytest.raises(tv.InputError, match="gap over 900 s"):
        prepare(data, Preparation(**UNIT_GRID, step=900))


def test_a_slim_chance_is_not_written_as_none():
    shares = 0, 0.003, 0.25, 0.997, 1
    assert [share_text(share) for share in shares] == ["0 %", "0.3 %", "25 %", "99.7 %", "100 %"]


def test_a_departure_may_be_a_numpy_time():
    assert time_of_day(np.int64(86_400 + 30)) == 30


def test_a_log_of_weeks_is_no_trip():
    shifts = (np.arange(20)[:, None] * 86_400 + np.arange(0, 36_000, 60)).ravel()
    with pytest.raises(tv.InputError, match="Cut long logs into trips"):
        prepare(
            tv.Dataset.from_arrays([np.zeros((len(shifts), 2))], times=[shifts]), Preparation(**UNIT_GRID)
        )
