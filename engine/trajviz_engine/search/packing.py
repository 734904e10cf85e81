"""An order in which neighbours lie together, so that a box round each run of them is small."""

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, inlined, kernel
from trajviz_engine.core.progress import parallel_map

_SAMPLED = 24
_ROWS_A_TASK = 100_000


def packed_order(keys: Floats, run: int) -> Ints:
    """The rows of `keys` as a k-d tree's leaves hold them. Every cut falls at `run` times a power of two."""
    order, keys = np.arange(len(keys)), frozen(keys)

    def cut(part: Ints) -> list[Ints]:
        if len(part) <= _ROWS_A_TASK:
            _order_fully(keys, part, run)
            return []
        middle = _halve(keys, part, run, np.empty(len(part)))
        return [part[:middle], part[middle:]]

    parts = [order]
    while parts:
        parts = [half for halves in parallel_map(cut, parts, "Indexing") for half in halves]
    return frozen(order, np.int64)


@kernel
def _order_fully(keys: Floats, order: Ints, run: int) -> None:
    values = np.empty(len(order))
    width = run
    while width < len(order):
        width *= 2
    while width > run:
        for start in range(0, len(order) - width // 2, width):
            _halve(keys, order[start : start + width], run, values)
        width //= 2


@kernel
def _halve(keys: Floats, order: Ints, run: int, values: Floats) -> int:
    """Hoare's selection along the widest axis: the lower rows come before the place returned."""
    middle = run
    while 2 * middle < len(order):
        middle *= 2
    axis = _widest_axis(keys, order)
    for i in range(len(order)):
        values[i] = keys[order[i], axis]
    low, high = 0, len(order) - 1
    while low < high:
        pivot, i, j = values[(low + high) // 2], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j], order[i], order[j] = values[j], values[i], order[j], order[i]
                i, j = i + 1, j - 1
        low, high = i if j < middle else low, j if middle < i else high
    return middle


@inlined
def _widest_axis(keys: Floats, order: Ints) -> int:
    stride = len(order) // _SAMPLED + 1
    best, widest = 0, -1.0
    for axis in range(keys.shape[1]):
        width = 0.0
        for i in range(stride, len(order), stride):
            width += abs(keys[order[i], axis] - keys[order[i - stride], axis])
        if width > widest:
            best, widest = axis, width
    return best
