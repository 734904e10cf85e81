"""Sensitivity curves beside the disturbed pair; a step's frames scrub along them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Colour, Dots, Explanation, Fact, Figure, Layer, Path, Step, series
from trajviz_engine.core.pair_figures import drawable, pair_figure
from trajviz_engine.core.trajectory import Pair, Trajectory
from trajviz_engine.lab.sensitivity import Curves, Sensitivity, sensitivity, sensitivity_table
from trajviz_engine.measures.base import Measure

_COLOURS: tuple[Colour, ...] = ("ink", 2, 3, 4, 7)  # none of them A's or B's
_FLAT = 1e-4
"""A curve that moves by less than this share of its measure's largest value has not moved."""


def explain_sensitivity(
    measures: Sequence[Measure], a: Trajectory, b: Trajectory, settings: Sensitivity
) -> Explanation:
    """The first measure is the one under study. Another that does not take this pair is left out."""
    refusals = {measure: why for measure in measures[1:] if (why := _refusal(measure, a))}
    measures = [measure for measure in measures if measure not in refusals]
    found = sensitivity(measures, a, b if settings.disturb == "B" else None, settings.seed)
    values = np.vstack([curves.values for curves in found])
    largest = np.abs(values).max(axis=0, where=np.isfinite(values), initial=1e-9)
    blind = [c.sweep.title.lower() for c in found if _is_flat(c.values[:, 0], largest[0])]
    return Explanation(
        len(blind),
        Fact(f"{measures[0].title} ignores", ", ".join(blind) or "none of these"),
        [_step(curves, measures, a, largest) for curves in found],
        notes=[
            "The measures have different units, so each curve is a share of its own measure's largest value.",
            *(f"{measure.title} is left out: {why}" for measure, why in refusals.items()),
        ],
        opening=0,
        tables={"Sensitivity": sensitivity_table(found, measures)},
    )


def _refusal(measure: Measure, track: Trajectory) -> str:
    try:
        measure(track, track)
    except InputError as error:
        return str(error)
    return ""


def _is_flat(values: Floats, largest: float) -> bool:
    return bool(np.isfinite(values).all() and np.ptp(values) <= _FLAT * largest)


def _step(curves: Curves, measures: Sequence[Measure], a: Trajectory, largest: Floats) -> Step:
    sweep, shares = curves.sweep, 100 * np.where(np.isfinite(curves.values), curves.values, np.nan) / largest
    pairs = [Pair.of(a, track.replace(id="disturbed")) for track in curves.disturbed]
    everywhere = np.vstack([drawable(pair.flat_b) for pair in pairs])
    # Unseen corners keep the view still while B moves.
    room = Dots(np.array([everywhere.min(axis=0), everywhere.max(axis=0)]), opacity=0)
    flat = [measure.title for k, measure in enumerate(measures) if _is_flat(curves.values[:, k], largest[k])]

    def reading(row: int, k: int) -> str:
        value = curves.values[row, k]
        return text.quantity(
            0.0 if abs(value) < max(1e-9 * largest[k], 1e-12) else value, measures[k].unit(a.unit)
        )

    def curve(k: int) -> Path:
        def tip(row: int) -> str:
            return (
                f"{measures[k].title} at {text.quantity(sweep.amounts[row], sweep.unit)}: {reading(row, k)}"
            )

        points, colour = series(shares[:, k], sweep.amounts), _COLOURS[k % len(_COLOURS)]
        return Path(points, 2.5 if k else 4, dashed=k == 2, name=measures[k].title, colour=colour, tip=tip)

    lines = [curve(k) for k in range(len(measures))]

    def frame(row: int) -> Step:
        amount = text.quantity(sweep.amounts[row], sweep.unit)
        here: list[Layer] = [Dots(line.points[row : row + 1], 10, colour=line.colour) for line in lines]
        chart = Figure(
            "Distance",
            [*lines, *here],
            "chart",
            sweep.title.lower(),
            "share of its largest value",
            x_unit=sweep.unit,
            y_unit="%",
            y_range=(min(-4, float(np.nanmin(shares, initial=0)) - 4), 104),
        )
        tracks = pair_figure(pairs[row], "The pair", [room])
        tracks = replace(tracks, layers=[replace(x, key="") if x.key == "b" else x for x in tracks.layers])
        unmoved = f"It does not move {', '.join(flat)}." if flat else "It moves every one of these measures."
        caption = f"{sweep.title}: {amount}. {unmoved} Scrub or play to change it."
        formula = "\n".join(f"{measure.title} = {reading(row, k)}" for k, measure in enumerate(measures))
        return Step(sweep.title, caption, [tracks, chart], formula, counter=amount)

    return replace(frame(len(pairs) - 1), frames=len(pairs), frame=frame)
