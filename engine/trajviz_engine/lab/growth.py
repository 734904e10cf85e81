"""How a measure's time grows with the length of the tracks."""

import time
from dataclasses import dataclass

import numpy as np

from trajviz_engine.core.progress import report
from trajviz_engine.lab.cases import walk
from trajviz_engine.lab.judging import Judge
from trajviz_engine.lab.laws import Term

FITTED = 3
"""The exponent is fitted on this many of the longest lengths, where fixed costs matter least."""
_COUNTS = [2**power for power in range(3, 13)]
_SLOWEST_SECONDS, _BATCH_SECONDS, _ROUNDS = 0.03, 0.003, 3


@dataclass(frozen=True)
class Growth:
    """The seconds for one pair of tracks with each number of points."""

    counts: tuple[int, ...]
    seconds: tuple[float, ...]

    @property
    def exponent(self) -> float | None:
        if len(self.counts) < 2:
            return None
        return float(np.polyfit(np.log(self.counts[-FITTED:]), np.log(self.seconds[-FITTED:]), 1)[0])

    def __str__(self) -> str:
        if self.exponent is None:
            return "The time was not measured at enough lengths to tell how it grows."
        first, last = self.counts[-FITTED:][0], self.counts[-1]
        return f"From {first:,} to {last:,} points, the time grows like n^{self.exponent:z.1f}."


def growth_of(judge: Judge, dims: int) -> Growth:
    """Double the length until a call is slow. Each time is the best of a few, as other work only adds."""
    random = np.random.default_rng(0)
    seconds: list[float] = []
    for count in _COUNTS:
        report(None, "Timing")
        term = Term("", walk(random, count, dims) * judge.grid, walk(random, count, dims) * judge.grid)
        repeats, best = 1, np.inf
        for _ in range(_ROUNDS):
            start = time.perf_counter()
            if isinstance(judge.values([term] * repeats)[0], Exception):
                return Growth(tuple(_COUNTS[: len(seconds)]), tuple(seconds))
            best = min(best, (time.perf_counter() - start) / repeats)
            repeats = max(1, int(_BATCH_SECONDS / best))
        seconds.append(best)
        if best > _SLOWEST_SECONDS:
            break
    return Growth(tuple(_COUNTS[: len(seconds)]), tuple(seconds))
