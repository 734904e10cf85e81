"""The discrete Fréchet distance, with a planted fault. Check it, mend one line, and save.

The true distance is symmetric, obeys the triangle inequality, and is never below this lower bound.
"""

import numpy as np


def distance(a, b):
    """The shortest leash with which two walkers can step along A and B. One line is wrong."""
    gaps = np.linalg.norm(a[:, None] - b[None], axis=2).tolist()
    above = [0.0] + [np.inf] * len(b)
    for row in gaps:
        leash = [np.inf]
        for j, gap in enumerate(row):
            leash.append(max(gap, min(above[j], above[j + 1], leash[j])))
        above = [above[0], *leash[1:]]
    return above[-1]


def lower_bound(a, b):
    """Both walkers start at their first points, and end at their last."""
    return max(np.linalg.norm(a[0] - b[0]), np.linalg.norm(a[-1] - b[-1]))
