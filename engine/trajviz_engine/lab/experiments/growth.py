"""The pattern paper's time and peak memory of neighbour growth against all-cell growth, on ten batches."""

import threading
import time
import tracemalloc
from typing import Any, ClassVar

import numpy as np
import polars as pl

from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.figures import Explanation, Fact, Step
from trajviz_engine.core.parameters import LENGTH, parameter
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.experiments.charts import line_chart
from trajviz_engine.lab.stages import in_stages
from trajviz_engine.measures.planar import PlaneName, ground_of, plane_parameter, suggest_plane
from trajviz_engine.patterns.choices import settled
from trajviz_engine.patterns.mining import Method, mine
from trajviz_engine.patterns.settings import Mining

_BATCHES = 10
_NEAR, _ALL, _OURS = "neighbours", "all cells", "occurrences (ours)"
_METHODS: dict[str, Method] = {_NEAR: "neighbours", _ALL: "all_cells", _OURS: "occurrences"}
_MOST_VISITS_SCANNED = 1e12
_tracing = threading.Lock()


class OnBatches(Experiment):
    source = "Patterns"
    sample = "city"
    growing: ClassVar[bool]

    batch: int = parameter(50, "The trajectories in a batch, or a tenth of all.", low=1, slider=(20, 2000))
    min_support: float = parameter(
        0.05,
        "The share that must hold a pattern. The paper takes 0.0003, which needs batches of many thousands.",
        label="Support",
        unit="share",
        low=0,
        high=1,
        slider=(0.0003, 0.2),
    )
    cell_support: float = parameter(
        0.03,
        "The share that must visit a cell for it to be used.",
        unit="share",
        low=0,
        high=1,
        slider=(0.001, 0.2),
    )
    max_interval: int = parameter(
        3,
        "The most periods from one cell to the next.",
        label="τ",
        unit="periods",
        low=0,
        high=100,
        slider=(0, 12),
    )
    cell_size: float | None = parameter(
        None, "The side of a cell.", unit=LENGTH, positive=True, high=1e75, unset="auto"
    )
    period: float | None = parameter(
        None, "The length of a period.", unit="s", low=1e-6, high=1e15, slider=(0.01, 200_000), unset="auto"
    )
    published: bool = parameter(False, "Fill in no cells, and count split sequences, as the paper does.")
    plane: PlaneName | None = plane_parameter()
    seed: int = seed_parameter("batches")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return suggest_plane(data)

    def run(self, data: Dataset) -> Explanation:
        timed = np.random.default_rng(self.seed).permutation(np.flatnonzero(data.timed))
        if not (size := min(self.batch, len(timed) // _BATCHES)):
            raise UnsuitableData(
                f"This experiment needs at least {_BATCHES} trajectories with times.", self.sample
            )
        ground = ground_of(data.subset(timed[: size * _BATCHES]), self.plane)
        shared = {name: value for name, value in self.values().items() if name in Mining().values()}
        mining = settled(ground, Mining(**shared))

        def batch_of(number: int) -> Dataset:
            return ground.subset(np.arange(0 if self.growing else (number - 1) * size, number * size))

        def measured(number: int) -> list[dict[str, Any]]:
            batch = batch_of(number)
            counts = _counts(batch, mining)
            about = {"batch": number, "trajectories": len(batch)}
            costs = in_stages(lambda name: _cost(batch, mining, _METHODS[name]), list(_METHODS), "")
            return [
                {"method": name, **about, "candidates": counts.get(method), **cost}
                for (name, method), cost in zip(_METHODS.items(), costs)
            ]

        _counts(batch_of(_BATCHES), mining)  # refuses at once what would be refused last
        for method in _METHODS.values():  # compiles off the clock
            mine(ground.subset([0]), mining.replace(max_length=3), method)
        batches = in_stages(measured, range(1, _BATCHES + 1), "Mining batches")
        table = pl.DataFrame([row for rows in batches for row in rows])
        near, every = table.filter(method=_NEAR), table.filter(method=_ALL)
        if not every["candidates"].sum():
            raise UnsuitableData("No batch has two frequent cells. Lower the cell support.", self.sample)
        claims = self._claims(near, every)
        ratio = float(every["candidates"].sum()) / max(float(near["candidates"].sum()), 1)
        x = "trajectories" if self.growing else "batch"
        ticks: dict[str, Any] = {"x_ticks": {float(value): f"{value:,}" for value in near[x]}}
        scanning = table.drop_nulls("candidates")
        steps = [
            Step(
                "Time",
                f"{claims[0].caption} {claims[1].here.capitalize()}",
                [
                    line_chart(
                        "Growth",
                        table,
                        (x, "seconds"),
                        "method",
                        y="time, log scale",
                        y_unit="ms",
                        logarithmic=True,
                        **ticks,
                    )
                ],
                "all ten batches:\n"
                + "\n".join(f"{name}: {text.duration(_total(table, name))}" for name in _METHODS),
            ),
            Step(
                "Memory",
                claims[2].caption,
                [
                    line_chart(
                        "Peak while growing",
                        table,
                        (x, "peak_bytes"),
                        "method",
                        y="memory",
                        y_unit="MB",
                        **ticks,
                    )
                ],
            ),
            Step(
                "Candidates",
                f"Each candidate costs a scan of the batch. All-cell growth makes {text.number(ratio, 3)} times as "
                "many, for the same patterns. Growth from occurrences makes none.",
                [
                    line_chart(
                        "Scanned for",
                        scanning,
                        (x, "candidates"),
                        "method",
                        y="candidates, log scale",
                        logarithmic=True,
                        **ticks,
                    ),
                    line_chart("Found", near, (x, "patterns"), **ticks),
                ],
                "a pattern gives (τ + 1) candidates\nfor each cell that may follow",
            ),
        ]
        speed_up = _total(table, _ALL) / _total(table, _NEAR)
        return concluded(
            speed_up,
            Fact("Neighbour growth", f"{text.number(speed_up, 3)} × as fast"),
            steps,
            claims,
            {"Batches": table},
            [
                Fact("Batch", text.counted(size, "trajectory", "trajectories")),
                Fact("Cell", text.length(mining.cell_size or 0, data.unit)),
                Fact("Period", text.duration(mining.period or 0)),
            ],
            notes=[
                "Time and memory are those of the growth alone. All methods share the visits, which are made first."
            ],
            chosen={"cell_size": mining.cell_size, "period": mining.period},
        )

    def _claims(self, near: pl.DataFrame, every: pl.DataFrame) -> list[Claim]:
        (quick, slow), (small, large) = (
            [rows[column].to_numpy() for rows in (near, every)] for column in ("seconds", "peak_bytes")
        )
        lead = slow - quick
        trend = (
            Claim(
                "The lead grows",
                "the lead of neighbour growth widens with the data.",
                f"its lead goes from {text.duration(lead[0])} to {text.duration(lead[-1])}.",
                lead[_BATCHES // 2 :].mean() > max(lead[: _BATCHES // 2].mean(), 0),
            )
            if self.growing
            else Claim(
                "Steadier time",
                "the time of neighbour growth deviates less (689 against 3,020).",
                f"its time deviates by {text.duration(quick.std())}, against {text.duration(slow.std())}.",
                quick.std() < slow.std(),
            )
        )
        return [
            Claim(
                "Always faster",
                f"neighbour growth is faster on every batch, and {'ever more so' if self.growing else 'steadier'}.",
                f"it is faster on {(quick < slow).sum()} of {_BATCHES}.",
                (quick < slow).all(),
            ),
            trend,
            Claim(
                "No more memory",
                "neighbour growth needs about as much memory, or somewhat less.",
                f"it peaks at {text.quantity(small.max() / 1e6, 'MB', 3)}, and all-cell growth at "
                f"{text.quantity(large.max() / 1e6, 'MB', 3)}. The paper does not say what its figure includes.",
                small.max() <= 1.1 * large.max(),
            ),
        ]


class Stability(OnBatches):
    """Mine ten equal batches by neighbour growth and by all-cell growth, and compare time and memory."""

    key = "stability"
    title = "Ten equal batches"
    growing = False


class Scalability(OnBatches):
    """Mine ten growing batches by neighbour growth and by all-cell growth, and compare time and memory."""

    key = "scalability"
    title = "Ten growing batches"
    growing = True


def _total(table: pl.DataFrame, method: str) -> float:
    return float(table.filter(method=method)["seconds"].sum())


def _counts(batch: Dataset, mining: Mining) -> dict[str, int]:
    """The candidates by method, known at once from the quick miner, which also makes the visits."""
    mined = mine(batch, mining)
    counts = {method: sum(levels) for method, levels in mined.candidates.items()}
    if counts["all_cells"] * mined.sequences.used > _MOST_VISITS_SCANNED:
        raise InputError(
            f"All-cell growth would scan {mined.sequences.used:,} visits {counts['all_cells']:,} times, which "
            "takes too long. Raise the support, or take smaller batches."
        )
    return counts


def _cost(batch: Dataset, mining: Mining, method: Method) -> dict[str, float]:
    """Tracing slows every allocation, so time is taken in a run of its own."""
    with _tracing:
        began = time.perf_counter()
        patterns = len(mine(batch, mining, method))
        seconds = time.perf_counter() - began
        was_tracing = tracemalloc.is_tracing()
        tracemalloc.start()
        try:
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            mine(batch, mining, method)
            peak = tracemalloc.get_traced_memory()[1] - before
        finally:
            if not was_tracing:
                tracemalloc.stop()
    return {"patterns": patterns, "seconds": seconds, "peak_bytes": peak}
