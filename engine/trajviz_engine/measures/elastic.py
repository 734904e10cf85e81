"""The base of the measures that fill a table by a recurrence."""

import math
from functools import cached_property
from typing import Any, ClassVar

from trajviz_engine.compiled import Floats, Ints, kernel
from trajviz_engine.core.parameters import parameter
from trajviz_engine.geometry.spaces import FLAT, NEAR_SQUARED, Space
from trajviz_engine.measures.base import Measure, Prepared
from trajviz_engine.measures.recurrences import Recurrence
from trajviz_engine.measures.sweeps import NO_RADIUS, Chosen, Corridor, sweep_block, sweep_pair


def radius_parameter() -> Any:
    help = "The band's half-width δ in samples."
    return parameter(None, help, label="Band radius", unit="samples", low=0, slider=(0, 100))


def window_parameter(default: float | None = None) -> Any:
    help = "The band's half-width as a share of the longer length."
    return parameter(default, help, label="Band window", low=0, high=1)


def corridor_of(radius: int | None, window: float | None) -> Corridor:
    """With both given, the narrower one holds."""
    return Corridor(NO_RADIUS if radius is None else radius, 1.0 if window is None else window)


@kernel
def _all_near(left: Chosen, right: Chosen) -> bool:
    """Whether these Earth-centred points fit a box whose diagonal is short of `NEAR_SQUARED`."""
    diagonal = 0.0
    for axis in range(3):
        low, high = math.inf, -math.inf
        for points, offsets, tracks in left, right:
            for track in tracks:
                for row in range(offsets[track], offsets[track + 1]):
                    low, high = min(low, points[row, axis]), max(high, points[row, axis])
        diagonal += (high - low) ** 2
    return diagonal < 0.999 * NEAR_SQUARED


class Elastic(Measure):
    compares_points_only: ClassVar[bool] = True
    """False if the recurrence also measures to a point of its own."""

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
        # Within a city the ground is the chord, and kernels that know so are several times faster.
        level = left.space.curved and self.compares_points_only and _all_near(*sides)
        return sweep_block(rule, FLAT[3] if level else left.space, self.corridor, *sides, float(cutoff))
