"""A user's own Python function as a measure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.core.trajectory import Pair, TrajectoryLike
from trajviz_engine.measures.base import Measure, Prepared, space_of

PairFunction: TypeAlias = Callable[[Floats, Floats], float]


@dataclass(frozen=True, eq=False)
class _Whole(Prepared):
    data: Dataset


class Call(NamedTuple):
    """The two arrays that a function gets, and the ids to name if it fails."""

    a: Floats
    b: Floats
    a_id: str = "A"
    b_id: str = "B"

    @classmethod
    def of(cls, pair: Pair) -> "Call":
        return cls(frozen(pair.flat_a), frozen(pair.flat_b), pair.a.id or "A", pair.b.id or "B")

    @property
    def names(self) -> str:
        return f"{self.a_id!r} and {self.b_id!r}"


def calls_of(left: Prepared, rows: Ints, right: Prepared, columns: Ints) -> list[Call]:
    assert isinstance(left, _Whole) and isinstance(right, _Whole)
    pairs = product([left.data[i] for i in rows], [right.data[j] for j in columns])
    return [
        Call.of(Pair.of(a, b)) if a.geographic else Call(a.points, b.points, a.id, b.id) for a, b in pairs
    ]


class FunctionMeasure(Measure):
    """Calls `function(a, b)` on two read-only arrays; geographic pairs come in metres on their own plane."""

    key = "function"
    title = "Function"

    def function(self, a: Floats, b: Floats) -> Any:
        raise NotImplementedError

    def answers(self, calls: Sequence[Call]) -> list[float]:
        """The value of each call. The first that gives no number raises an `InputError`."""
        values = []
        for call in calls:
            stop_if_cancelled()  # nothing says how long the function takes
            result = self.function(call.a, call.b)
            try:
                values.append(float(result))
            except (TypeError, ValueError):
                values.append(math.nan)
            if math.isnan(values[-1]):
                raise InputError(f"{self.title} gave {result!r:.80} for {call.names}, not a number.")
        return values

    def trusted_bounds(self, query: Prepared, tracks: Prepared) -> Floats | None:
        """A lower bound for each track, if the user has one and vouches for it."""
        return None

    def __call__(self, a: TrajectoryLike, b: TrajectoryLike) -> float:
        return self.answers([Call.of(Pair.of(a, b))])[0]

    def prepare(self, data: Dataset) -> Prepared:
        return _Whole(data.points, data.offsets, space_of(data), data)

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        return np.reshape(self.answers(calls_of(left, rows, right, columns)), (len(rows), len(columns)))

    def effort(self, n: float, m: float) -> float:
        return 20_000 + 100 * n * m

    @property
    def symmetric(self) -> bool:
        return False  # nothing says that it is, and a measure under test often is not

    def unit(self, data_unit: str) -> str:
        return ""


def from_function(distance: PairFunction) -> Measure:
    class Wrapped(FunctionMeasure):
        title = getattr(distance, "__name__", "The function")

        def function(self, a: Floats, b: Floats) -> Any:
            return distance(a, b)

        def __reduce__(self) -> tuple[Any, ...]:
            return from_function, (distance,)

    return Wrapped()
