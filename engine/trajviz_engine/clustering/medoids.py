"""k-medoids by eager swaps (FasterPAM of Schubert and Rousseeuw), from several seeded starts."""

import numpy as np

from trajviz_engine.compiled import Floats, Ints, kernel
from trajviz_engine.core.progress import chunks, stop_if_cancelled

_STARTS = 4
_CELLS_A_CALL = 10_000_000


@kernel
def _two_nearest(values: Floats, medoids: Ints, owner: Ints, first: Floats, second: Floats) -> None:
    for i in range(len(values)):
        first[i] = second[i] = np.inf
    for m in range(len(medoids)):
        for i in range(len(values)):
            d = values[medoids[m], i]
            if d < first[i]:
                owner[i], first[i], second[i] = m, d, first[i]
            elif d < second[i]:
                second[i] = d


@kernel
def _swap(values: Floats, medoids: Ints, start: int, stop: int, least_gain: float) -> int:
    """Let each of these rows replace the medoid that it is best to lose, if that lowers the cost."""
    count, swaps = len(values), 0
    owner, first, second = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
    loss = np.zeros(len(medoids))
    _two_nearest(values, medoids, owner, first, second)
    for candidate in range(start, stop):
        gain = 0.0
        for m in range(len(medoids)):
            loss[m] = 0.0
        for i in range(count):
            d = values[candidate, i]
            if d < first[i]:
                gain += first[i] - d
            else:
                loss[owner[i]] += min(d, second[i]) - first[i]
        best = 0
        for m in range(len(medoids)):
            if loss[m] < loss[best]:
                best = m
        if gain - loss[best] > least_gain:
            medoids[best] = candidate
            swaps += 1
            _two_nearest(values, medoids, owner, first, second)
    return swaps


def k_medoids(values: Floats, count: int) -> Ints:
    """Rows that no single swap improves on. Fewer than `count` if those already leave no distance over."""
    found = [_from(values, _spread(values, count, seed)) for seed in range(_STARTS)]
    return np.sort(min(found, key=lambda medoids: values[medoids].min(axis=0).sum()))


def _spread(values: Floats, count: int, seed: int) -> Ints:
    random = np.random.default_rng(seed)
    medoids = [int(random.integers(len(values)))]
    gaps = values[medoids[0]]
    while len(medoids) < count and gaps.any():
        medoids.append(int(random.choice(len(values), p=gaps / gaps.sum())))
        gaps = np.minimum(gaps, values[medoids[-1]])
    return np.array(medoids, np.int64)


def _from(values: Floats, medoids: Ints) -> Ints:
    swaps = 1
    while swaps:
        swaps, least_gain = 0, 1e-12 * float(values[medoids].min(axis=0).sum())
        for rows in chunks(len(values), _CELLS_A_CALL // len(values)):
            stop_if_cancelled()
            swaps += _swap(values, medoids, rows.start, rows.stop, least_gain)
    return medoids
