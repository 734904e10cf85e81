"""Check any measure's properties on synthetic cases, and shrink each failure to a counter-example."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.parameters import LENGTH, Parameters, parameter
from trajviz_engine.core.progress import report
from trajviz_engine.lab.cases import Case, draw_tracks
from trajviz_engine.lab.growth import Growth, growth_of
from trajviz_engine.lab.judging import GROSS, Judge, Trial
from trajviz_engine.lab.laws import Law, laws_of
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.registry import MeasureLike, as_measure

NO_PROOF = "A pass is no proof: it says that none of the cases tried failed."
_SLIGHT = 1e-3
"""Of the measure's typical value."""
_SHRUNK = 2
"""Shrinking can get stuck, so it starts from this many failures."""


class Checking(Parameters):
    cases: int = parameter(
        300, "How many cases each property is tried on.", low=10, high=20_000, slider=(10, 2000)
    )
    seed: int = parameter(0, "Another seed draws other cases.", low=0, slider=(0, 50))
    dims: int = parameter(2, "The coordinates of a point; 1 for plain series.", low=1, high=3)
    grid: float | None = parameter(
        None,
        "Tracks span some ten steps of this length. Unless set, it is 1, or near the measure's own ε.",
        label="Grid step",
        low=1e-9,
        high=1e9,
        unset="auto",
    )

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"dims": data.dims}


@dataclass(frozen=True, eq=False)
class Verdict:
    """One property. `trail` leads from a failure as it was found to the counter-example."""

    law: Law
    tried: int
    failed: int
    trail: Sequence[Trial] = field(repr=False)

    @property
    def holds(self) -> bool:
        return self.tried > 0 and not self.failed

    @property
    def example(self) -> Trial | None:
        return self.trail[-1] if self.trail else None

    @property
    def summary(self) -> str:
        if not self.tried:
            return "no case gave numbers"
        cases = text.counted(self.tried, "case")
        return f"fails {self.failed:,} of {cases}" if self.failed else f"passed {cases}"

    def record(self) -> dict[str, Any]:
        """Plain values, as for JSON."""
        found: dict[str, Any] = {"claim": self.law.claim, "tried": self.tried, "failed": self.failed}
        if example := self.example:
            found["counter_example"] = {
                "tracks": {name: points.tolist() for name, points in tracks_of(example).items()},
                "detail": self.law.detail(example.case.amount),
                "values": dict([*example.left, *example.right]),
                "error": example.error and str(example.error),
            }
        return found


@dataclass(frozen=True, eq=False)
class Report:
    measure: Measure
    verdicts: Mapping[str, Verdict]
    growth: Growth
    judge: Judge = field(repr=False)

    @property
    def properties(self) -> dict[str, bool]:
        return {name: verdict.holds for name, verdict in self.verdicts.items()}

    @property
    def warnings(self) -> list[str]:
        """Failures that make other results wrong, or that may be none."""
        found = []
        if self.measure.symmetric and self.verdicts["symmetry"].failed:
            found.append(
                "The measure claims to be symmetric, so a matrix holds only one of each pair's values."
            )
        if getattr(self.measure, "use_lower_bound", False) and self.verdicts["lower_bound"].failed:
            found.append("With use_lower_bound, a search can miss neighbours.")
        for verdict in self.verdicts.values():
            if verdict.example and verdict.example.excess < _SLIGHT * self.judge.typical:
                found.append(
                    f"{verdict.law.title} fails by very little. That may be rounding which the measure "
                    "magnifies, as by dividing by nearly 0."
                )
        return found

    def table(self) -> pl.DataFrame:
        rows = [(name, v.law.claim, v.holds, v.tried, v.failed) for name, v in self.verdicts.items()]
        return pl.DataFrame(rows, ["property", "claim", "passed", "tried", "failed"], orient="row")

    def __str__(self) -> str:
        lines = [f"{self.measure.title} {text.settings(self.measure)}".strip(), ""]
        lines += [f"{name:<12} {verdict.summary}" for name, verdict in self.verdicts.items()]
        for name, verdict in self.verdicts.items():
            if example := verdict.example:
                law = verdict.law
                lines += [
                    "",
                    f"{name}: {law.claim} fails. {law.detail(example.case.amount)} {law.remark}".strip(),
                ]
                lines += [f"  {key:<2} = {written(points)}" for key, points in tracks_of(example).items()]
                lines.append(f"  {example}")
        return "\n".join([*lines, "", *self.warnings, str(self.growth), NO_PROOF])


def tracks_of(trial: Trial) -> dict[str, Floats]:
    tracks = dict(zip("ABC", trial.case.tracks))
    return tracks | ({"B′": trial.law.move(tracks["B"], trial.case.amount)} if trial.law.move else {})


def written(points: Floats) -> str:
    rounded = np.where(abs(points) < 1e-12 * abs(points).max(), 0, points)
    return " ".join(f"({', '.join(f'{value:.6g}' for value in point)})" for point in rounded)


def check(measure: MeasureLike | type[Measure], **options: Any) -> Report:
    """Try a measure's properties. The keywords are those of `Checking`: cases, seed, dims and grid."""
    is_class = isinstance(measure, type) and issubclass(measure, Measure)
    chosen = (
        cast(type[Measure], measure).from_values({}) if is_class else as_measure(cast(MeasureLike, measure))
    )
    settings = Checking.from_values(options)
    judge = Judge(chosen, settings.grid or _own_grid(chosen))
    laws = laws_of(chosen, settings.dims, judge.grid)
    random = np.random.default_rng(settings.seed)
    drawn = {
        equal: [
            tuple(points * judge.grid for points in draw_tracks(random, settings.dims, equal))
            for _ in range(settings.cases)
        ]
        for equal in sorted({law.equal_lengths for law in laws})
    }
    verdicts = {}
    for done, law in enumerate(laws):
        report(done / len(laws), f"Checking {law.title}")
        cases = [
            Case(tracks[: law.tracks], law.amounts[index % len(law.amounts)])
            for index, tracks in enumerate(drawn[law.equal_lengths][: math.ceil(settings.cases * law.share)])
        ]
        trials = judge.trials(law, cases)
        if all(trial.error for trial in trials) and law.name in ("defined", "lower_bound"):
            raise max(trials, key=lambda trial: trial.case.size).error or AssertionError
        if law.name == "defined":
            sizes = [size for trial in trials if 0 < (size := abs(trial.sums[0])) < math.inf]
            judge.typical = float(np.median(sizes or [1.0]))
        verdicts[law.name] = _verdict(judge, law, trials)
    return Report(chosen, verdicts, growth_of(judge, settings.dims), judge)


def _own_grid(measure: Measure) -> float:
    """A threshold far from the tracks' size would make all of them match, or none."""
    is_length = any(spec.name == "eps" and spec.unit == LENGTH for spec in measure.specs())
    eps = is_length and measure.values()["eps"]
    return float(10.0 ** round(math.log10(eps))) if eps else 1.0


def _verdict(judge: Judge, law: Law, trials: Sequence[Trial]) -> Verdict:
    usable = [trial for trial in trials if trial.usable]
    suspects = [trial for trial in usable if trial.excess]
    failures = judge.confirmed(suspects)
    # Plain failures of a middling size: the tiniest are mostly degenerate, and show little.
    starts = sorted(
        failures,
        key=lambda trial: (not 0.01 <= trial.excess / judge.typical <= GROSS, abs(trial.case.size - 16)),
    )
    trail = min(map(judge.shrunk, starts[:_SHRUNK]), key=lambda trail: trail[-1].case.size, default=[])
    return Verdict(law, len(usable) - len(suspects) + len(failures), len(failures), trail)
