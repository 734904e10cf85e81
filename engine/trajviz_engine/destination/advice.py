"""What goes into a recommendation, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, Spec, parameter
from trajviz_engine.destination.grid import Cell, Grid

Strategy: TypeAlias = Literal["adaptive", "midquery", "gini", "info"]
Outcome: TypeAlias = Literal["hit", "miss", "no footage", "sighting"]

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
MOST_SEARCHES = 100
DAY = 86_400


class Plan(Parameters):
    """How the searches are chosen."""

    strategy: Strategy = parameter(
        "adaptive",
        "adaptive chooses each search from the answers so far. "
        "The published midquery, gini and info choose all at once.",
    )
    searches: int = parameter(
        10, "How many searches may be spent.", low=0, high=MOST_SEARCHES, slider=(0, 40)
    )
    minute: int = parameter(
        5,
        "The one minute, or time step, that midquery searches.",
        label="Midquery minute",
        low=1,
        slider=(1, 39),
        when=lambda plan: plan.strategy == "midquery",
    )
    foresight: float = parameter(
        0.5,
        "How much adaptive values learning where the vehicle is, which makes later searches better, "
        "beside learning where it is going. 0 is plain greedy search.",
        low=0,
        high=100,
        slider=(0, 2),
        when=lambda plan: plan.strategy == "adaptive",
    )


class Contest(Plan):
    """A plan that every strategy plays, so that the parameters of each one matter."""

    @classmethod
    def specs(cls) -> tuple[Spec, ...]:
        return tuple(replace(spec, when=None) for spec in super().specs())


class Answer(NamedTuple):
    """A sighting is a hit from another source. Neither it nor "no footage" spends a search."""

    minute: int
    cell: Cell
    outcome: Outcome

    @property
    def seen(self) -> bool:
        return self.outcome in ("hit", "sighting")


class Search(NamedTuple):
    minute: int
    cell: Cell
    chance: float
    """Of a hit."""
    gain: float
    """The expected fall of the destination's entropy over both outcomes, in bits."""
    worth: float
    """What the strategy ranks by."""


class Destination(NamedTuple):
    cell: Cell
    probability: float
    trips: int
    """The past trips behind the estimate that ended there."""


@dataclass(frozen=True, eq=False)
class Belief:
    """The past trips that stand in for the vehicle, and the distribution of the destination."""

    trips: Ints
    shifts: Ints
    """How many minutes later than the vehicle each trip was."""
    weights: Floats
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Advice:
    """Where the vehicle is going, and where to look next. Arrays over cells go row by row."""

    grid: Grid
    origin: Cell
    answers: Sequence[Answer]
    searches: Sequence[Search]
    """Those still to spend, best first. Each of `adaptive`'s supposes that the ones before it miss."""
    probabilities: Floats
    support: Ints
    """For each destination, the past trips that the estimate rests on."""
    fitting: int
    """The past trips from this origin that agree with every answer."""
    backed_off: bool
    notes: Sequence[str]
    whereabouts: Floats
    """[minute, cell]: the chance of being there, from the latest sighting on. The rest has arrived."""

    @property
    def spent(self) -> int:
        return searches_spent(self.answers)

    @property
    def entropy(self) -> float:
        """Of the destination, in bits."""
        return float(surprisal(self.probabilities).sum())

    def top(self, count: int = 3) -> list[Destination]:
        """The likeliest destinations."""
        return [
            Destination(self.grid.cell(cell), float(self.probabilities[cell]), int(self.support[cell]))
            for cell in np.argsort(-self.probabilities, kind="stable")[:count]
            if self.probabilities[cell]
        ]


def searches_spent(answers: Sequence[Answer]) -> int:
    return sum(answer.outcome in ("hit", "miss") for answer in answers)


def surprisal(shares: Floats) -> Floats:
    """Each share's term of an entropy in bits."""
    return 0.0 - shares * np.log2(np.where(shares > 0, shares, 1))


def time_of_day(departure: str | float) -> float:
    """Seconds since midnight, from "HH:MM" or from a time of the data."""
    if isinstance(departure, int | float | np.number) and np.isfinite(departure):
        return float(departure) % DAY
    try:
        moment = datetime.strptime(str(departure).strip(), "%H:%M")
    except ValueError:
        raise InputError(
            f"Give the departure as a time of day such as 08:30, not {departure!r:.60}."
        ) from None
    return 3600 * moment.hour + 60 * moment.minute


def clock_text(seconds: float) -> str:
    hours, minutes = divmod(int(seconds % DAY // 60), 60)
    return f"{hours:02}:{minutes:02}"
