"""Measures side by side on labelled data: how often the nearest neighbour under each has the right label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from trajviz_engine.clustering.classifying import classify
from trajviz_engine.compiled import Flags, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.lab.recognition import GROUP, apart_parameter, drawn
from trajviz_engine.lab.stages import in_stages
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.registry import MEASURES, MeasureLike, as_measure

_POINTS, _FEWEST, _MOST = 12_000, 40, 200
"""Unless told, as many tracks are drawn as hold so many points, within these bounds."""


class Contest(Parameters):
    tracks: int | None = parameter(
        None,
        "At most this many labelled tracks are drawn. Every measure gets the same ones.",
        low=4,
        high=5000,
        slider=(20, 1000),
        unset="auto",
    )
    apart: str | None = apart_parameter()
    seed: int = parameter(0, "Another seed draws other tracks.", low=0, slider=(0, 50))


class Score(NamedTuple):
    measure: Measure
    right: Flags
    neighbours: Ints
    interval: tuple[float, float]

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    def against(self, other: "Score") -> tuple[int, int, float]:
        """The tracks that only this one gets right, those that only the other does, and McNemar's exact p."""
        won, lost = int((self.right & ~other.right).sum()), int((other.right & ~self.right).sum())
        tail = sum(math.comb(won + lost, count) for count in range(min(won, lost) + 1))
        return won, lost, min(1.0, 2 * tail / 2 ** (won + lost))


@dataclass(frozen=True, eq=False)
class Ranking:
    scores: Sequence[Score] = field(repr=False)
    """The best first."""
    tracks: Dataset = field(repr=False)
    apart: str
    refusals: dict[Measure, InputError]
    """The measures that gave no result on these tracks."""

    def table(self) -> pl.DataFrame:
        rows = [
            (s.measure.title, s.accuracy, *s.interval, len(s.right), text.settings(s.measure))
            for s in self.scores
        ]
        return pl.DataFrame(
            rows, ["measure", "accuracy", "low", "high", "tested", "parameters"], orient="row"
        )


def rank_measures(
    data: DatasetLike, measures: Sequence[MeasureLike] | None = None, **options: Any
) -> Ranking:
    """Judge some measures, or all, on one sample. The keywords are those of `Contest`: tracks, apart and seed.

    A measure given by its key takes the parameters that suit the data.
    """
    whole = as_dataset(data)
    tracks, apart = whole.derived(_sample, Contest.from_values(options))
    scores, refusals = [], {}

    def judge(given: MeasureLike) -> None:
        suited = MEASURES[given].suggest(whole) if isinstance(given, str) and given in MEASURES else {}
        measure = MEASURES[str(given)].from_values(suited) if suited else as_measure(given)
        try:
            scores.append(tracks.derived(_score, measure, keep=40))
        except InputError as error:
            refusals[measure] = error

    in_stages(judge, list(MEASURES) if measures is None else measures, "Ranking the measures")
    if not scores:
        raise next(iter(refusals.values()), InputError("Give at least one measure."))
    return Ranking(sorted(scores, key=lambda score: -score.accuracy), tracks, apart, refusals)


def _sample(data: Dataset, contest: Contest) -> tuple[Dataset, str]:
    count = contest.tracks or int(np.clip(_POINTS / data.counts.mean(), _FEWEST, _MOST))
    return drawn(data, count, contest.apart, contest.seed, "handwriting")


def _score(tracks: Dataset, measure: Measure) -> Score:
    result = classify(tracks, measure, by=GROUP)
    return Score(measure, result.right, result.neighbours, result.interval)
