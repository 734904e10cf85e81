"""The slides' nearest-neighbour search: candidates in storage order, each skipped if its bound allows."""

from trajviz_engine.compiled import Floats, kernel
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.recurrences import Recurrence
from trajviz_engine.measures.sweeps import Corridor, sweep_pair


@kernel
def scan(
    rule: Recurrence,
    space: Space,
    corridor: Corridor,
    query: Floats,
    series: Floats,
    bounds: Floats,
    best: float,
) -> tuple[float, int]:
    """The least distance, or `best` if none is less, and how many distances were computed."""
    computed = 0
    for k in range(len(series)):
        if bounds[k] < best:
            best = min(best, sweep_pair(rule, space, corridor, query, series[k]))
            computed += 1
    return best, computed
