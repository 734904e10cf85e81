"""Sensitivity curves: how several measures answer a growing disturbance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, as_trajectory
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.registry import MeasureLike, as_measure
from trajviz_engine.transforms.disturbances import Disturbance


class Sweep(NamedTuple):
    title: str
    parameter: str
    """Of `Disturbance`."""
    unit: str
    amounts: Floats


SWEEPS = (
    Sweep("Rotation", "rotate", "°", np.linspace(-180, 180, 37)),
    Sweep("Scale", "scale", "×", np.linspace(0.2, 3, 15)),
    Sweep("Noise", "noise", "%", np.linspace(0, 10, 11)),
    Sweep("Dropped points", "drop", "%", np.linspace(0, 90, 10)),
    Sweep("Time warp", "warp", "%", np.linspace(0, 100, 11)),
    Sweep("Shift", "shift_x", "%", np.linspace(0, 100, 11)),
)


class Sensitivity(Parameters):
    disturb: Literal["a_copy_of_A", "B"] = parameter(
        "a_copy_of_A", "What is disturbed and then compared with A. A copy starts every curve at 0."
    )
    seed: int = parameter(0, "Another seed draws other noise, drops and warps.", low=0, slider=(0, 50))


@dataclass(frozen=True, eq=False)
class Curves:
    sweep: Sweep
    disturbed: Sequence[Trajectory]
    values: Floats
    """(amounts, measures)."""


def sensitivity(
    measures: Sequence[MeasureLike], a: TrajectoryLike, b: TrajectoryLike | None = None, seed: int = 0
) -> list[Curves]:
    """Each measure from A to B, or to a copy of A, under each disturbance. A series is not rotated."""
    chosen, first = [as_measure(each) for each in measures], as_trajectory(a, "A")
    second = first if b is None else as_trajectory(b, "B")
    found = []
    for sweep in SWEEPS[first.dims == 1 :]:
        moved = [
            Disturbance.from_values({sweep.parameter: x, "seed": seed}).apply(second) for x in sweep.amounts
        ]
        calls = [(measure, track) for track in moved for measure in chosen]
        values = parallel_map(lambda call: call[0](first, call[1]), calls, sweep.title)
        found.append(Curves(sweep, moved, np.reshape(values, (len(moved), len(chosen)))))
    return found


def sensitivity_table(found: Sequence[Curves], measures: Sequence[Measure]) -> pl.DataFrame:
    rows = [
        (curves.sweep.title, amount, curves.sweep.unit, measure.title, value)
        for curves in found
        for amount, values in zip(curves.sweep.amounts.tolist(), curves.values.tolist())
        for measure, value in zip(measures, values)
    ]
    return pl.DataFrame(rows, ["disturbance", "amount", "unit", "measure", "distance"], orient="row")
