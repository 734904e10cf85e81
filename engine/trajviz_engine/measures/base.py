"""What every measure offers: a value for a pair, a block of values, and an explanation."""

import math
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import ClassVar

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact
from trajviz_engine.core.parameters import Parameters
from trajviz_engine.core.trajectory import (
    Pair,
    Trajectory,
    TrajectoryLike,
    as_trajectory,
    checked_points,
    require_comparable,
)
from trajviz_engine.geometry.spaces import FLAT, GLOBE, Space
from trajviz_engine.measures.sweeps import Chosen


@dataclass(frozen=True, eq=False)
class Prepared:
    """A dataset in the form that a measure compares, made once for all pairs."""

    points: Floats
    offsets: Ints
    space: Space

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    def track(self, index: int) -> Floats:
        return self.points[self.offsets[index] : self.offsets[index + 1]]

    def chosen(self, tracks: Ints) -> Chosen:
        """Some of the tracks, as kernels take them."""
        return self.points, self.offsets, frozen(tracks, np.int64)


def space_of(data: Dataset | Trajectory) -> Space:
    return GLOBE if data.geographic else FLAT[data.dims]


def embed(track: TrajectoryLike, name: str) -> tuple[Floats, Space]:
    if isinstance(track, Trajectory):
        return track.embedded, space_of(track)
    points = checked_points(track, name)
    return points, FLAT[points.shape[1]]


class Measure(Parameters):
    """A distance between trajectories. Call it on two arrays or two trajectories."""

    key: ClassVar[str]
    title: ClassVar[str]
    view: ClassVar[str] = "warp"
    """The view that explains it."""

    def __call__(self, a: TrajectoryLike, b: TrajectoryLike) -> float:
        (first, space), (second, other_space) = embed(a, "A"), embed(b, "B")
        if space is not other_space or space.curved:
            require_comparable(
                (as_trajectory(a).dims, as_trajectory(b).dims), (space.curved, other_space.curved)
            )
        return self.between(first, second, space)

    def between(self, a: Floats, b: Floats, space: Space) -> float:
        """The value on checked, embedded points."""
        raise NotImplementedError

    def prepare(self, data: Dataset) -> Prepared:
        """The work that is done once for each trajectory."""
        return Prepared(data.embedded, data.offsets, space_of(data))

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        """The (rows, columns) values, on this thread. One above `cutoff` may come back as infinity.

        It is quickest when neighbouring columns have like lengths.
        """
        raise NotImplementedError

    def effort(self, n: float, m: float) -> float:
        """Roughly the nanoseconds for one pair of prepared tracks, to size the tiles of a batch."""
        return 20 + 0.5 * n * m

    @property
    def symmetric(self) -> bool:
        return True

    def unit(self, data_unit: str) -> str:
        """The unit of the value, given the data's."""
        return text.length_unit(data_unit)

    def explain(self, a: TrajectoryLike, b: TrajectoryLike) -> Explanation:
        """The value, with the steps that lead to it."""
        return self.explain_pair(Pair.of(a, b))

    def explain_pair(self, pair: Pair) -> Explanation:
        """Unless overridden, `explain(measure, pair)` of the module in `explanations` named as the measure's."""
        modules = (kind.__module__.rpartition(".") for kind in type(self).__mro__)
        name = next(name for package, _, name in modules if package == __package__)
        explanation: Explanation = import_module(f"{__package__}.explanations.{name}").explain(self, pair)
        return explanation

    def headline(self, value: float, pair: Pair) -> Fact:
        return Fact(self.title, text.quantity(value, self.unit(pair.unit), 5))
