"""When a pause between two fixes is an outage, across which no position may be made up."""

import numpy as np

from trajviz_engine.core.dataset import Dataset

_SHORTEST_OUTAGE = 60.0  # seconds


def longest_gap(data: Dataset) -> float:
    """The longest pause that is no outage, in seconds: the larger of 60 s and three median steps."""
    return data.derived(_longest_gap)


def _longest_gap(data: Dataset) -> float:
    if data.times is None:
        return _SHORTEST_OUTAGE
    steps = np.diff(data.times)
    steps[data.offsets[1:-1] - 1] = np.nan
    steps = steps[steps > 0]
    return max(_SHORTEST_OUTAGE, 3 * float(np.median(steps))) if len(steps) else _SHORTEST_OUTAGE
