"""A user's own Python function as a measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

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


class FunctionMeasure(Measure):
    """Calls `function(a, b)` on two read-only arrays; geographic pairs come in metres on their own plane."""

    key = "function"
    title = "Function"

    def function(self, a: Floats, b: Floats) -> Any:
        raise NotImplementedError

    def __call__(self, a: TrajectoryLike, b: TrajectoryLike) -> float:
        pair = Pair.of(a, b)
        return self._checked(frozen(pair.flat_a), frozen(pair.flat_b), pair.a.id or "A", pair.b.id or "B")

    def _checked(self, a: Floats, b: Floats, a_id: str, b_id: str) -> float:
        result = self.function(a, b)
        try:
            value = float(result)
        except (TypeError, ValueError):
            value = math.nan
        if math.isnan(value):
            raise InputError(f"{self.title} gave {result!r:.80} for {a_id!r} and {b_id!r}, not a number.")
        return value

    def prepare(self, data: Dataset) -> Prepared:
        return _Whole(data.points, data.offsets, space_of(data), data)

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        assert isinstance(left, _Whole) and isinstance(right, _Whole)
        firsts, seconds = [left.data[i] for i in rows], [right.data[j] for j in columns]
        values = []
        for a, b in product(firsts, seconds):
            stop_if_cancelled()  # nothing says how long the function takes
            values.append(self(a, b) if a.geographic else self._checked(a.points, b.points, a.id, b.id))
        return np.reshape(values, (len(rows), len(columns)))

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
