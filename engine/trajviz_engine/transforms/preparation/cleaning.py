"""Steps that take points out of a track: impossible ones, and ones that add nothing."""

from typing import Any

import numpy as np

from trajviz_engine.compiled import Flags, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.parameters import LENGTH, REQUIRED, SPEED, parameter
from trajviz_engine.core.text import round_number
from trajviz_engine.transforms.preparation.scans import mark_needed, mark_reachable
from trajviz_engine.transforms.preparation.step import Change, Preparation, typical_steps


class DropOutliers(Preparation):
    """Drop the fewest points that leave no step faster than a limit."""

    key = "drop_outliers"
    title = "Drop speed outliers"

    speed: float = parameter(
        REQUIRED,
        "The highest believable speed.",
        unit=SPEED,
        label="Top speed",
        positive=True,
    )

    def kept(self, data: Dataset) -> Flags:
        kept = np.zeros(len(data.points), bool)
        self.scan(data, mark_reachable, self.times_of(data), self.speed, kept)
        return kept

    def change(self, data: Dataset) -> Change:
        return self.with_points(data, self.kept(data), "speed outlier")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        speeds = np.divide(*typical_steps(data))
        return {"speed": round_number(4 * np.quantile(speeds[speeds > 0], 0.95)) if speeds.any() else 1.0}


class Simplify(Preparation):
    """Keep only the points that are needed to stay near the track (Douglas–Peucker)."""

    key = "simplify"
    title = "Simplify"

    tolerance: float = parameter(
        REQUIRED, "No dropped point lies farther than this from the new line.", unit=LENGTH, low=0
    )
    timed: bool = parameter(
        False,
        "Compare each point with the new track at the same time, which keeps stops and changes of speed.",
        label="Keep timing",
    )

    def change(self, data: Dataset) -> Change:
        if data.dims == 1 and not (self.timed and data.timed.all()):
            raise UnsuitableData(
                "A plain series can be simplified only against its times: set timed.", "ships"
            )
        times = self.times_of(data) if self.timed else frozen(np.empty(0))
        kept, level = np.zeros(len(data.points), bool), data.geographic and data.dims == 2
        self.scan(data, mark_needed, times, self.tolerance, level, kept)
        return self.with_points(data, kept, "simplified away")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"tolerance": round_number(data.scale / 300), "timed": data.dims == 1}
