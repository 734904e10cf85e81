"""How well the strategies name the destinations of trips that they were not trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.destination import adaptive
from trajviz_engine.destination.advice import STRATEGIES, Plan
from trajviz_engine.destination.grid import Cell
from trajviz_engine.destination.model import DestinationModel
from trajviz_engine.destination.trips import Trips

SEARCHES = (0, 3, 5, 10, 20, 32)
_BINS = 10
_VEHICLES_A_TREE = 2000


class Protocol(Parameters):
    """The model is trained on the earliest 80 % of trips, and tested on the rest."""

    history: int | None = parameter(
        None,
        "Train on only the last so many training trips.",
        unit="trips",
        low=1,
        slider=(100, 300_000),
        unset="all",
    )
    order_minute: int = parameter(
        5,
        "The minute, or time step, of the last sighting when Markov orders are compared.",
        low=1,
        slider=(1, 39),
    )


@dataclass(frozen=True, eq=False)
class Evaluation:
    scores: pl.DataFrame
    """A row for each `strategy` and number of `searches`: `accuracy`, `top3`, `mean_error` from the named
    cell's centre to the last fix, mean stated `confidence`, and the expected `calibration_error`."""
    calibration: pl.DataFrame
    """The same rows cut into tenths of stated probability, with `trips`, `confidence` and `accuracy`."""

    def by_strategy(self, column: str = "accuracy") -> dict[str, dict[int, float]]:
        """Strategy → searches → a column of `scores`."""
        groups = self.scores.partition_by("strategy")
        return {group["strategy"][0]: dict(zip(group["searches"], group[column])) for group in groups}


def evaluate(
    model: DestinationModel,
    test: Trips,
    searches: Iterable[int] = SEARCHES,
    strategies: Sequence[str] = STRATEGIES,
    cameras: Iterable[Cell] | None = None,
    **plan: Any,
) -> Evaluation:
    """Let every test trip answer every strategy. Further keywords are `Plan`'s `minute` and `foresight`."""
    budgets = np.unique([Plan(searches=count).searches for count in searches])
    plans = [Plan.from_values(plan | {"strategy": strategy}) for strategy in dict.fromkeys(strategies)]
    if not (len(budgets) and plans and len(test)):
        raise InputError("An evaluation needs a test trip, a strategy and a number of searches.")
    model.require_alike(test)
    allowed, scores, calibration = model.allowed(cameras), [], []
    for each in plans:
        guesses, confidence = _played(model, test, each, allowed, budgets)
        for column, budget in enumerate(budgets.tolist()):
            row = {"strategy": each.strategy, "searches": budget}
            right = guesses[:, column] == test.destinations[:, None]
            bins = _calibration(confidence[:, column], right[:, 0])
            errors = np.linalg.norm(model.grid.centres[guesses[:, column, 0]] - test.ends, axis=1)
            stray = sum(part["trips"] * abs(part["confidence"] - part["accuracy"]) for part in bins)
            calibration += [row | part for part in bins]
            scores.append(
                row
                | {
                    "accuracy": right[:, 0].mean(),
                    "top3": right.any(axis=1).mean(),
                    "mean_error": errors.mean(),
                    "confidence": confidence[:, column].mean(),
                    "calibration_error": stray / len(test),
                }
            )
    return Evaluation(pl.DataFrame(scores), pl.DataFrame(calibration))


def _played(
    model: DestinationModel, test: Trips, plan: Plan, allowed: Flags, budgets: Ints
) -> tuple[NDArray[np.int16], Floats]:
    adapts = plan.strategy == "adaptive"
    history = model.history() if adapts else None
    parts = (
        adaptive.part_of_day(test.departures)
        if adapts and test.clock
        else np.full(len(test), adaptive.ANY_TIME)
    )
    keys = test.origins.astype(np.int64) * (adaptive.ANY_TIME + 1) + parts
    order = np.argsort(keys, kind="stable")
    alike = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    groups = [group[part] for group in alike for part in chunks(len(group), _VEHICLES_A_TREE)]

    def play(group: Ints) -> tuple[NDArray[np.int16], Floats]:
        origin, truth = int(test.origins[group[0]]), test.cells[group]
        if history is None:
            return model.counts(origin).play(plan, allowed, truth, budgets)
        return adaptive.play(history, origin, int(parts[group[0]]), allowed, truth, budgets, plan.foresight)

    guesses, confidence = map(np.concatenate, zip(*parallel_map(play, groups, f"Evaluating {plan.strategy}")))
    back = np.argsort(order)
    return guesses[back], confidence[back]


def _calibration(confidence: Floats, right: Flags) -> list[dict[str, Any]]:
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
    return [
        {"trips": int(trips), "confidence": stated / trips, "accuracy": named / trips}
        for trips, stated, named in zip(*(np.bincount(bins, each) for each in (None, confidence, right)))
        if trips
    ]
