"""The base of the measures that fill a table by a recurrence."""

import math
from functools import cached_property
from typing import Any

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.parameters import parameter
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.base import Measure, Prepared
from trajviz_engine.measures.recurrences import Recurrence
from trajviz_engine.measures.sweeps import NO_RADIUS, Corridor, sweep_block, sweep_pair


def radius_parameter() -> Any:
    help = "The band's half-width δ in samples."
    return parameter(None, help, label="Band radius", unit="samples", low=0, slider=(0, 100))


def window_parameter(default: float | None = None) -> Any:
    help = "The band's half-width as a share of the longer length."
    return parameter(default, help, label="Band window", low=0, high=1)


def corridor_of(radius: int | None, window: float | None) -> Corridor:
    """With both given, the narrower one holds."""
    return Corridor(NO_RADIUS if radius is None else radius, 1.0 if window is None else window)


class Elastic(Measure):
    def recurrence(self, space: Space) -> Recurrence:
        raise NotImplementedError

    @cached_property
    def corridor(self) -> Corridor:
        return corridor_of(getattr(self, "radius", None), getattr(self, "window", None))

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        return sweep_pair(self.recurrence(space), space, self.corridor, a, b)

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        rule, sides = self.recurrence(left.space), (left.chosen(rows), right.chosen(columns))
        return sweep_block(rule, left.space, self.corridor, *sides, float(cutoff))
