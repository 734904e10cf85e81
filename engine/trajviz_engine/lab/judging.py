"""Trying a law on cases: the values in batches, the tolerance for rounding, and shrinking a failure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from trajviz_engine.core import text
from trajviz_engine.core.errors import Cancelled, InputError
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.lab.cases import Case, nudged, simpler
from trajviz_engine.lab.laws import Law, Term
from trajviz_engine.lab.loading import FileMeasure
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.function import Call

RELATIVE_TOLERANCE = 1e-5
"""Of the larger side; enough for single precision."""
TYPICAL_TOLERANCE = 1e-6
"""Of the measure's typical value; enough for the root of a rounding error."""
GROSS = 1000
"""A failure this many times the usual size comes from something like a division by nearly 0."""
_CANDIDATES_A_BATCH, _MOST_CANDIDATES = 8, 1500


@dataclass(frozen=True, eq=False)
class Trial:
    """A law on one case."""

    law: Law
    case: Case
    left: Sequence[tuple[str, float]]
    right: Sequence[tuple[str, float]]
    error: Exception | None
    excess: float
    """By how much the claim is off, or 0 if that is within rounding."""

    @property
    def usable(self) -> bool:
        """A case that gives no number counts against that law alone."""
        return self.error is None or self.law.relation == "is a number"

    @property
    def sums(self) -> tuple[float, float]:
        return sum(value for _, value in self.left), sum(value for _, value in self.right)

    def __str__(self) -> str:
        if self.error is not None:
            return str(self.error)
        left, right = self.sums
        digits = next((d for d in range(4, 9) if text.number(left, d) != text.number(right, d)), 4)
        return ", ".join(
            f"{name} = {text.number(value, digits if self.excess else 4)}"
            for name, value in (*self.left, *self.right)
        )


class Judge:
    def __init__(self, measure: Measure, grid: float, typical: float = 0.0) -> None:
        self.measure, self.grid, self.typical = measure, grid, typical

    def values(self, terms: Sequence[Term]) -> list[float | Exception]:
        """An error takes its value's place; a crash or an endless loop is raised."""
        found: dict[int, float | Exception] = {}
        if isinstance(self.measure, FileMeasure):
            for name in "distance", "lower_bound":
                if rows := [row for row, term in enumerate(terms) if term.function == name]:
                    calls = [Call(terms[row].a, terms[row].b) for row in rows]
                    found.update(zip(rows, self.measure.ask_file(name, calls, keep_going=True)))
        return [found[row] if row in found else self._here(term) for row, term in enumerate(terms)]

    def _here(self, term: Term) -> float | Exception:
        stop_if_cancelled()
        try:
            value = (self.measure if isinstance(term.function, str) else term.function)(term.a, term.b)
        except Cancelled:
            raise
        except InputError as error:
            return error
        except Exception as error:  # a user's own function may raise anything
            return InputError(f"{self.measure.title}: {type(error).__name__}: {error}")
        return InputError(f"{self.measure.title} gave NaN.") if math.isnan(value) else value

    def trials(self, law: Law, cases: Sequence[Case]) -> list[Trial]:
        sides = [law.sides(case) for case in cases]
        values = iter(self.values([term for left, right in sides for term in (*left, *right)]))
        trials = []
        for case, (left, right) in zip(cases, sides):
            answers = [(term.text, next(values)) for term in (*left, *right)]
            error = next((value for _, value in answers if isinstance(value, Exception)), None)
            named = [(name, math.nan if isinstance(value, Exception) else value) for name, value in answers]
            parts = named[: len(left)], named[len(left) :]
            if law.relation == "is a number":
                excess = math.inf if error else 0.0
            else:
                excess = self._excess(law, *(sum(value for _, value in part) for part in parts))
            trials.append(Trial(law, case, *parts, error, excess))
        return trials

    def _excess(self, law: Law, left: float, right: float) -> float:
        gap = abs(left - right) if law.relation == "=" else left - right
        slack = RELATIVE_TOLERANCE * max(abs(left), abs(right)) + TYPICAL_TOLERANCE * self.typical
        return gap if gap > slack or gap == math.inf else 0.0

    def confirmed(self, failures: Sequence[Trial]) -> list[Trial]:
        """Moving B rounds its coordinates, which can tip a tie. A true failure outlasts a nudge."""
        for seed in range(2):
            if failures and (law := failures[0].law).move:
                again = self.trials(law, [nudged(trial.case, seed, self.grid) for trial in failures])
                failures = [
                    trial
                    for trial, other in zip(failures, again)
                    if other.excess > trial.excess / 2 or other.excess == math.inf
                ]
        return list(failures)

    def shrunk(self, failure: Trial) -> list[Trial]:
        """Ever simpler failures, from this one on.

        None is so slight that it would be hard to see, or so gross that it must have another cause.
        """
        law, trail, budget = failure.law, [failure], _MOST_CANDIDATES
        least = min(failure.excess / 2, 0.01 * self.typical)
        most = GROSS * max(failure.excess, self.typical)
        candidates = simpler(failure.case, law.amounts, self.grid)
        while budget > 0 and (batch := list(islice(candidates, _CANDIDATES_A_BATCH))):
            batch = [case for case in batch if not law.equal_lengths or len(set(map(len, case.tracks))) == 1]
            budget -= len(batch)
            failing = (trial for trial in self.trials(law, batch) if least < trial.excess <= most)
            if better := next((trial for trial in failing if self.confirmed([trial])), None):
                trail.append(better)
                candidates = simpler(better.case, law.amounts, self.grid)
        return trail
