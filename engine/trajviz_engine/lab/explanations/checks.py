"""A measure's check, drawn: one property's counter-example as it shrinks, and how the time grows."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Colour, Dots, Explanation, Fact, Figure, Labels, Layer, Path, Step
from trajviz_engine.core.pair_figures import drawable, space_figure, track_path
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.lab.cases import Case, draw_tracks
from trajviz_engine.lab.checking import NO_PROOF, Checking, Report, Verdict, check, tracks_of, written
from trajviz_engine.lab.growth import Growth
from trajviz_engine.lab.judging import Trial
from trajviz_engine.measures.base import Measure

OWN_PAIR = "A and B"
_MOST_NUMBERED, _MOST_LIVE_POINTS = 12, 300
_COLOURS: dict[str, Colour] = {"A": "a", "B": "b", "C": "good", "B′": "accent"}
_TELLING_FIRST = ("defined", "nonnegative", "identity", "symmetry", "lower_bound", "lb_warp", "triangle")


class Checked(NamedTuple):
    report: Report
    shown: Verdict


@lru_cache(4)
def _report(measure: Measure, checking: Checking) -> Report:
    return check(measure, **checking.values())


def explain_check(
    measure: Measure, checking: Checking, name: str, a: Trajectory, b: Trajectory
) -> Explanation:
    """The property `name`, or else the most telling failure. It is also tried on A and B, if they suit it."""
    report = _report(measure, checking)
    failing = [
        key
        for key in (*_TELLING_FIRST, *report.verdicts)
        if key in report.verdicts and report.verdicts[key].failed
    ]
    verdict = report.verdicts.get(name) or report.verdicts[next(iter(failing), "identity")]
    steps = [_counter_example(verdict) if verdict.trail else _passing_case(report, verdict, checking)]
    if own := _on_own_pair(report, verdict, checking, a, b):
        steps.append(own)
    steps.append(_time(report.growth))
    passed = sum(report.properties.values())
    return Explanation(
        passed,
        Fact("Properties passed", f"{passed} of {len(report.verdicts)}"),
        steps,
        [Fact(verdict.law.title, verdict.summary, "good" if verdict.holds else "bad")],
        [*report.warnings, NO_PROOF],
        opening=0,
        chosen={"grid": report.judge.grid},
        tables={"Properties": report.table()},
        details=Checked(report, verdict),
    )


def _figure(trial: Trial, editable: bool = False) -> Figure:
    layers: list[Layer] = []
    tracks = tracks_of(trial)
    for number, (name, points) in enumerate(tracks.items()):
        # Tracks of a small example often coincide, so each is thinner than the one under it.
        style: dict[str, Any] = {
            "name": name,
            "colour": _COLOURS[name],
            "dots": True,
            "width": 1.5 * (len(tracks) - number),
        }
        style |= {"dashed": name == "B′", "key": name.lower() if editable and name in "AB" else ""}
        style |= {"origins": None, "tip": None} if name not in "AB" else {}
        layers.append(track_path("a" if name == "A" else "b", points, None, **style))
        if len(points) <= _MOST_NUMBERED:
            layers.append(_numbers(name, drawable(points), (16 - 32 * (number % 2), 13 - 26 * (number // 2))))
    everything = np.vstack(list(tracks.values()))
    if everything.shape[1] == 3:  # a shrunk example is often flat, and would collapse the axes
        low, high = everything.min(axis=0), everything.max(axis=0)
        reach = np.maximum(high - low, (high - low).max() / 2) / 2
        layers.append(Dots((low + high) / 2 + np.array([-reach, reach]), opacity=0))
    if everything.shape[1] == 1:
        return Figure(trial.law.title, layers, "chart", "sample", "value", key="case")
    return space_figure(trial.law.title, layers, "", key="case", frame=Frame())


def _numbers(name: str, points: Floats, offset: tuple[float, float]) -> Labels:
    """One label for the points that coincide."""
    places, which = np.unique(points, axis=0, return_inverse=True)
    texts = [name + ",".join(map(str, np.flatnonzero(which.ravel() == k))) for k in range(len(places))]
    return Labels(places, texts, offset, colour=_COLOURS[name], size=12, fit=False)


def _counter_example(verdict: Verdict) -> Step:
    law, trail = verdict.law, verdict.trail

    def frame(index: int) -> Step:
        trial = trail[index]
        stage = "As found" if not index and len(trail) > 1 else "Shrunk"
        outcome, *code = str(trial).splitlines()  # an error ends in the line that raised it
        words = [
            f"{stage}, with {text.counted(trial.case.size, 'point')}: {outcome.rstrip('.')}.",
            law.detail(trial.case.amount),
            law.remark,
        ]
        listed = [
            f"{key} = {written(points)}" for key, points in tracks_of(trial).items() if len(points) <= 8
        ]
        return Step(
            "Counter-example",
            " ".join(filter(None, words)),
            [_figure(trial)],
            "\n".join([law.claim + " fails", *listed, *map(str.strip, code)]),
        )

    return replace(frame(len(trail) - 1), frames=len(trail), frame=frame)


def _passing_case(report: Report, verdict: Verdict, checking: Checking) -> Step:
    law, random = verdict.law, np.random.default_rng(checking.seed)
    drawn = (draw_tracks(random, checking.dims, law.equal_lengths) for _ in range(20))
    tracks = max(drawn, key=lambda tracks: min(len(np.unique(points, axis=0)) for points in tracks))
    case = Case(tuple(points * report.judge.grid for points in tracks[: law.tracks]), law.amounts[0])
    (trial,) = report.judge.trials(law, [case])
    caption = f"{law.claim}: {verdict.summary}."
    if law.unseen:
        return Step("A case", f"{caption} {law.remark}", [_figure(trial)], law.claim)
    caption += f" In this synthetic one, {trial}. {law.detail(case.amount)}"
    return Step("A case", caption.strip(), [_figure(trial)], f"{law.claim}\n{trial}")


def _on_own_pair(
    report: Report, verdict: Verdict, checking: Checking, a: Trajectory, b: Trajectory
) -> Step | None:
    law, example = verdict.law, verdict.example
    unsuited = a.geographic or a.dims != checking.dims or max(len(a), len(b)) > _MOST_LIVE_POINTS
    case = example.case if example else Case((), law.amounts[0])
    tracks = (a.points, b.points, *case.tracks[2:])[: law.tracks]
    if unsuited or law.unseen or len(tracks) < law.tracks or (law.equal_lengths and len(a) != len(b)):
        return None
    (trial,) = report.judge.trials(law, [Case(tracks, case.amount)])
    outcome = "fails" if trial.excess or trial.error else "holds"
    values = str(trial).splitlines()[0].rstrip(".")
    hint = "Drag a point to test it." * (a.dims == 2)
    caption = f"On A and B it {outcome}: {values}. {law.detail(case.amount)} {hint}"
    facts = [Fact("On A and B", outcome, "bad" if outcome == "fails" else "good")]
    return Step(OWN_PAIR, " ".join(caption.split()), [_figure(trial, True)], f"{law.claim}\n{trial}", facts)


def _time(growth: Growth) -> Step:
    counts, seconds = np.array(growth.counts), np.array(growth.seconds)
    curve = Path(
        np.column_stack([np.log2(counts), np.log10(seconds)]),
        colour="accent",
        dots=True,
        tip=lambda k: f"{counts[k]:,} points: {text.quantity(seconds[k] * 1e3, 'ms', 3)}",
    )
    # Whole powers of ten, so that a flat curve looks flat and has two ticks.
    powers = np.log10(seconds if len(seconds) else [1e-3])
    figure = Figure(
        "Time for one pair",
        [curve],
        "chart",
        "points in each track",
        "time",
        y_range=(float(np.floor(powers.min())) - 0.05, float(np.floor(powers.max())) + 1.05),
        x_ticks={float(np.log2(count)): f"{count:,}" for count in growth.counts},
        y_ticks={power: f"{10 ** (power % 3)} {('µs', 'ms', 's')[power // 3 + 2]}" for power in range(-6, 2)},
    )
    formula = "" if growth.exponent is None else f"time ≈ c · n^{growth.exponent:z.1f}"
    return Step("Time", f"{growth} Both axes are logarithmic.", [figure], formula)
