"""What every experiment offers, and how its results meet the claims of its source."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Step
from trajviz_engine.core.parameters import Parameters, parameter

CLAIMS = "Claims"
"""The name of the last table of every experiment."""


class Experiment(Parameters):
    """One experiment of a source. The docstring of a subclass says in a sentence what it does."""

    key: ClassVar[str]
    title: ClassVar[str]
    source: ClassVar[str]
    """A word or two for the paper."""
    sample: ClassVar[str]
    """The built-in sample that suits it."""
    uses_data: ClassVar[bool] = True
    """False if it draws its own shapes, and ignores the data."""

    def run(self, data: Dataset) -> Explanation:
        """The figures, with the numbers in `tables` (the main one first) and the `Claim`s in `details`."""
        raise NotImplementedError


def seed_parameter(draws: str) -> Any:
    return parameter(0, f"Another seed draws other {draws}.", low=0, slider=(0, 50))


class Claim(NamedTuple):
    topic: str
    paper: str
    here: str
    holds: bool | np.bool_

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "does not hold"

    @property
    def caption(self) -> str:
        return f"Claim: {self.paper} Here: {self.here}"


def concluded(
    value: float,
    headline: Fact,
    steps: Sequence[Step],
    claims: Sequence[Claim],
    tables: Mapping[str, pl.DataFrame],
    facts: Sequence[Fact] = (),
    **more: Any,
) -> Explanation:
    """The explanation, with a verdict on each claim among its facts and its tables."""
    claims = [claim._replace(holds=bool(claim.holds)) for claim in claims]
    verdicts = [
        Fact(each.topic, each.verdict, "good" if each.holds else "bad", each.caption) for each in claims
    ]
    setting = [Fact("THIS RUN", "", "heading"), *facts] if facts else []
    return Explanation(
        float(value),
        headline,
        steps,
        [Fact("THE SOURCE'S CLAIMS", "", "heading"), *verdicts, *setting],
        tables={**tables, CLAIMS: pl.DataFrame(claims, Claim._fields, orient="row")},
        details=claims,
        **{"opening": 0, **more},
    )
