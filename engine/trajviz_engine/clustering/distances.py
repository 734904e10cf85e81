"""The distances within a dataset, or within a sample of it, in the form that clustering needs."""

import math
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.batch import pairwise, prepared
from trajviz_engine.measures.elastic import Elastic

MOST_IN_MATRIX = 5_000
GLANCE = 1e9
"""The nanoseconds of work, by a measure's own estimate, that a view spends unasked on one result."""
_MOST_AT_A_GLANCE, _FEWEST = 1_000, 20

_firsts: WeakValueDictionary[tuple[object, ...], Dataset] = WeakValueDictionary()


class Sampling(Parameters):
    sample: int | None = parameter(
        None,
        "Work on at most this many trajectories, drawn at random.",
        label="Trajectories",
        low=2,
        high=MOST_IN_MATRIX,
        slider=(20, MOST_IN_MATRIX),
        unset="auto",
    )
    seed: int = parameter(0, "Another seed draws another sample.", low=0, slider=(0, 20))

    def at_a_glance(self, data: Dataset, measure: Measure, glances: float = 1) -> "Sampling":
        """With an open size set to what takes about a second, or so many of them."""
        size = math.sqrt(glances * GLANCE / pair_effort(data, measure) * (1 + measure.symmetric))
        return self.replace(sample=self.sample or int(np.clip(size, _FEWEST, _MOST_AT_A_GLANCE)))

    def drawn(self, count: int) -> Ints:
        """Positions in rising order. A larger sample holds every smaller one of the same seed."""
        return np.sort(np.random.default_rng(self.seed).permutation(count)[: self.sample or MOST_IN_MATRIX])


def keeper(data: Dataset) -> Dataset:
    """The dataset to cache on: the first that had these very tracks, so that a new attribute costs nothing."""
    arrays = data.points, data.offsets, data.times
    places = (None if array is None else (array.ctypes.data, array.shape) for array in arrays)
    return _firsts.setdefault((*places, data.geographic), data)


def pair_effort(data: Dataset, measure: Measure) -> float:
    """Roughly the nanoseconds that a pair takes."""
    return keeper(data).derived(_pair_effort, measure, keep=64)


def _pair_effort(data: Dataset, measure: Measure) -> float:
    counts = prepared(data.derived(_some), measure).counts
    # Tracks that are swept side by side all take as long as the longest, so uneven lengths cost more.
    swept = np.average(counts, weights=counts if isinstance(measure, Elastic) else None)
    return measure.effort(float(counts.mean()), float(swept))


def _some(data: Dataset) -> Dataset:
    return data.subset(Sampling(sample=500).drawn(len(data)))


def dissimilarities(matrix: Floats) -> tuple[Floats, list[str]]:
    """A square matrix made symmetric, finite, not negative and 0 on the diagonal, and what that changed."""
    values, notes = np.array(matrix, np.float64), []
    if values.ndim != 2 or len(values) != values.shape[1] or not len(values) or np.isnan(values).any():
        raise InputError("A distance matrix is square, not empty, and holds no NaN.")
    np.fill_diagonal(values, 0)
    finite = np.isfinite(values)
    if (lowest := values[finite].min()) < 0:
        values -= lowest
        np.fill_diagonal(values, 0)
        notes.append(f"Some values are negative, so {text.number(-lowest)} was added to all.")
    if not finite.all():
        values = np.clip(values, 0, 2 * values[finite].max() or 1.0)
        notes.append("Infinite values count as twice the largest finite one, or as 0 if negative.")
    if not np.array_equal(values, values.T):
        if not np.allclose(values, values.T, rtol=1e-6, atol=0):
            notes.append("The measure is not symmetric, so each pair has the mean of its two directions.")
        values = values / 2 + values.T / 2
    return frozen(values), notes


@dataclass(frozen=True, eq=False)
class Distances:
    """`raw` is the measure's matrix over the tracks at `positions`, and `values` its `dissimilarities`."""

    positions: Ints
    raw: Floats
    values: Floats
    notes: list[str]

    def __len__(self) -> int:
        return len(self.positions)

    @classmethod
    def measured(cls, data: Dataset, measure: Measure, sampling: Sampling) -> "Distances":
        positions = sampling.drawn(len(data))
        raw = pairwise(data if len(positions) == len(data) else data.subset(positions), measure)
        values, notes = dissimilarities(raw)
        return cls(positions, values if np.array_equal(raw, values) else raw, values, notes)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        finite = self.raw[np.isfinite(self.raw) & ~np.eye(len(self), dtype=bool)]
        return float(finite.min(initial=0)), float(finite.max(initial=0))

    def likewise(self, raw: Floats) -> Floats:
        """Other values of the measure on the scale of `values`."""
        low, high = self._ends
        return np.maximum(np.where(raw == np.inf, 2 * (high - low) or 1.0, raw - low), 0)


def distances(data: Dataset, measure: Measure, sampling: Sampling) -> Distances:
    """Remembered with the data."""
    if (sampling.sample or MOST_IN_MATRIX) >= len(data):
        sampling = Sampling()
    return keeper(data).derived(Distances.measured, measure, sampling, keep=3)
