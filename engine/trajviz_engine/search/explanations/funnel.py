"""How many candidates each stage of a search let through, and what the search cost."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from trajviz_engine.core import text
from trajviz_engine.core.figures import Fact, Figure, Labels, Layer, Polygons, Step, boxes

Result = TypeVar("Result")


def timed(search: Callable[[], Result]) -> tuple[Result, float]:
    began = time.perf_counter()
    return search(), time.perf_counter() - began


class Stage(NamedTuple):
    name: str
    help: str
    removed: int
    on: bool = True


@dataclass(frozen=True, eq=False)
class Funnel:
    noun: str
    total: int
    stages: Sequence[Stage]
    hits: int
    seconds: float

    @property
    def measured(self) -> int:
        return self.total - sum(stage.removed for stage in self.stages)

    @property
    def facts(self) -> list[Fact]:
        share = text.percent(self.measured / max(self.total, 1), 2)
        return [
            Fact(
                "Measured in full",
                f"{self.measured:,} of {self.total:,}",
                help=f"{share} of the {self.noun}s",
            ),
            Fact(
                "Search time", text.duration(self.seconds), help="Without building the index, which is kept."
            ),
        ]

    @property
    def table(self) -> pl.DataFrame:
        removed = np.array([stage.removed for stage in self.stages], np.int64)
        names = pl.Series([stage.name for stage in self.stages], dtype=pl.String)
        return pl.DataFrame({"stage": names, "removed": removed, "left": self.total - removed.cumsum()})

    def step(self, summary: str, formula: str, beside: Sequence[Figure]) -> Step:
        """Its frames add the stages one by one."""

        def frame(index: int) -> Step:
            stage = self.stages[index]
            effect = f"That removes {text.counted(stage.removed, self.noun)}." if stage.on else "It is off."
            return Step(
                "Funnel", f"{stage.name}. {stage.help} {effect}", [self._bars(index + 1), *beside], formula
            )

        count = len(self.stages) + 1
        return Step("Funnel", summary, [self._bars(count), *beside], formula, (), count, frame, 2.0 * count)

    def _bars(self, reached: int) -> Figure:
        stages = [Stage("All", "", 0), *self.stages]
        stages.append(Stage("Hits", "The exact distance decides.", self.measured - self.hits))
        left = (self.total - np.cumsum([stage.removed for stage in stages]))[: reached + 1]
        rows, ends = -np.arange(len(left)), np.log10(np.maximum(left, 0.55))
        right, floor = math.log10(max(self.total, 10)), -0.3

        def tip(row: int) -> str:
            return f"{stages[row].help} {stages[row].removed:,} removed, {left[row]:,} left.".strip()

        texts = [
            f"{count:,}" + ("  (off)" if not stage.on else f"  (−{stage.removed:,})" if stage.removed else "")
            for stage, count in zip(stages, left)
        ]
        lost = boxes(ends, rows - 0.3, np.r_[ends[0], ends[:-1]], rows + 0.14)
        layers: list[Layer] = [
            Polygons(
                boxes(floor, rows - 0.3, ends, rows + 0.14), 0.8, 0, name="left", colour="accent", tip=tip
            ),
            Polygons(lost, 0.3, 0, name="removed", colour="muted", tip=tip),
            *(
                Labels(np.array([[floor, row + 0.14]]), [words], (5 + 3.1 * len(words), 9))
                for row, words in zip(rows, texts)
            ),
        ]
        every = 1 + int(right) // 5
        return Figure(
            "Candidates",
            layers,
            "chart",
            f"{self.noun}s (log scale)",
            "",
            x_range=(floor, right * 1.04),
            y_range=(0.45 - len(stages), 0.65),
            x_ticks={power: f"{10**power:,}" for power in range(0, int(right) + 1, every)},
            y_ticks={-row - 0.08: stage.name for row, stage in enumerate(stages)},
        )
