"""The time axis of a pair: seconds if both tracks have times, and sample numbers if not."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.trajectory import Pair, Trajectory

_UNITS = (86_400.0, "days"), (3600.0, "h"), (60.0, "min")


@dataclass(frozen=True, eq=False)
class Clock:
    timed: bool
    tracks: tuple[Trajectory, Trajectory]
    """A and B with `times` as their times."""
    times: tuple[Floats, Floats]

    @classmethod
    def of(cls, pair: Pair, together: bool = False) -> "Clock":
        """Time runs from each track's own start, or if `together` from the earlier start."""
        first, second = pair.a.times, pair.b.times
        if first is None or second is None:
            timed, times = False, (np.arange(float(len(pair.a))), np.arange(float(len(pair.b))))
        else:
            starts = (min(first[0], second[0]),) * 2 if together else (first[0], second[0])
            timed, times = True, (first - starts[0], second - starts[1])
        return cls(timed, (pair.a.replace(times=times[0]), pair.b.replace(times=times[1])), times)

    @property
    def axis(self) -> tuple[float, str]:
        """What to divide times by for an axis, and its unit."""
        if not self.timed:
            return 1.0, "samples"
        span = max(self.times[0][-1], self.times[1][-1])
        return next(((size, unit) for size, unit in _UNITS if span >= 3 * size), (1.0, "s"))

    @property
    def notes(self) -> list[str]:
        return [] if self.timed else ["Times are missing, so the sample number stands in for time."]

    def words(self, span: float) -> str:
        return (
            text.duration(span)
            if self.timed
            else text.quantity(span, "sample" if span == 1 else "samples", 3)
        )
