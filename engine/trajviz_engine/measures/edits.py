"""The measures that may leave points out: LCSS, EDR and ERP."""

from functools import cached_property
from typing import Any

import numpy as np

from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import LENGTH, REQUIRED, parameter
from trajviz_engine.core.trajectory import LARGEST_COORDINATE, Trajectory
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.elastic import Elastic, radius_parameter, window_parameter
from trajviz_engine.measures.recurrences import (
    CommonSubsequence,
    RealPenalty,
    Recurrence,
    UnitEdits,
    reach_of,
)


class Matching(Elastic):
    eps: float = parameter(
        REQUIRED, "Two points match if they are at most this far apart.", label="ε", unit=LENGTH, low=0
    )

    @cached_property
    def reach(self) -> float:
        return reach_of(self.eps)

    def unit(self, data_unit: str) -> str:
        return ""

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"eps": text.round_number(data.scale / 10)}


class LCSS(Matching):
    """1 − the longest common subsequence / the shorter length."""

    key = "lcss"
    title = "LCSS"

    radius: int | None = radius_parameter()
    window: float | None = window_parameter()

    def recurrence(self, space: Space) -> Recurrence:
        return CommonSubsequence(self.reach)


class EDR(Matching):
    """The fewest insertions, deletions and replacements / the longer length."""

    key = "edr"
    title = "EDR"

    def recurrence(self, space: Space) -> Recurrence:
        return UnitEdits(self.reach)


class ERP(Elastic):
    """An edit distance in which a match costs its distance, and a point left out its distance to `gap`."""

    key = "erp"
    title = "ERP"
    compares_points_only = False

    gap: tuple[float, ...] | None = parameter(
        None,
        "The reference point, in the data's coordinates (lon, lat if geographic). The origin if unset.",
        low=-LARGEST_COORDINATE,
        high=LARGEST_COORDINATE,
    )

    def recurrence(self, space: Space) -> Recurrence:
        if space.curved:
            return self._on_globe
        dims, gap = space.dims(), self.gap
        if gap is None or gap == (0,):
            return RealPenalty(0.0, 0.0, 0.0)
        if len(gap) != dims:
            raise InputError(f"gap has {text.counted(len(gap), 'coordinate')}, but the data has {dims}.")
        return RealPenalty(*gap, *[0.0] * (3 - dims))

    @cached_property
    def _on_globe(self) -> RealPenalty:
        return RealPenalty(
            *Trajectory(np.array([self.gap or (0, 0)]), id="gap", geographic=True).embedded[0].tolist()
        )

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        centre = data.frame.centre or data.points.mean(axis=0)
        decimals = 4 if data.geographic else 3 - int(np.floor(np.log10(data.scale)))
        return {"gap": tuple(round(float(value), decimals) for value in centre)}
