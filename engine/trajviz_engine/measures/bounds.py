"""Lower bounds of banded DTW between a query Q and candidates T of the same length.

Each sums gaps between ranges that stand for Q and ranges that stand for T. A bound holds only with
the DTW's own cost and a band no wider than its `radius`, and up to rounding: prune with a little slack.
Earth-centred points serve for geographic data, as a chord is never longer than its arc.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Parameters, parameter, unknown_name
from trajviz_engine.core.progress import chunks, stop_if_cancelled
from trajviz_engine.core.trajectory import LARGEST_COORDINATE, checked_points
from trajviz_engine.geometry.spaces import CIRCLE, FLAT, Space
from trajviz_engine.measures.dtw import COSTS
from trajviz_engine.measures.range_sweep import interleaved, sweep_ranges
from trajviz_engine.measures.recurrences import Recurrence
from trajviz_engine.measures.sweeps import Chosen, Corridor, sweep_block, sweep_pair
from trajviz_engine.transforms.paa import box_ranges, paa, segment_sizes

BoundCost: TypeAlias = Literal["euclidean", "squared", "circular"]
BoundKey: TypeAlias = Literal["keogh", "paa", "zhu", "warp", "box"]
Summary: TypeAlias = Literal["points", "means", "boxes"]

BOUND_COSTS: tuple[BoundCost, ...] = get_args(BoundCost)
_CELLS_A_CALL = 10_000_000


class Ranges(NamedTuple):
    """A lowest and a highest value for each sample or segment, and each coordinate."""

    low: Floats
    high: Floats


def envelope(series: Floats, radius: int) -> Ranges:
    """The running minimum and maximum over ±`radius` samples of (..., n, dims) series."""
    low = high = series
    reach = 0
    while reach < min(radius, series.shape[-2] - 1):
        step = min(reach + 1, radius - reach, series.shape[-2] - 1)
        low, high, reach = _widened(low, step, np.minimum), _widened(high, step, np.maximum), reach + step
    return Ranges(low, high)


def _widened(values: Floats, step: int, extreme: np.ufunc) -> Floats:
    wider = values.copy()
    extreme(wider[..., step:, :], values[..., :-step, :], out=wider[..., step:, :])
    extreme(wider[..., :-step, :], values[..., step:, :], out=wider[..., :-step, :])
    return wider


def summarised(ranges: Ranges, summary: Summary, factor: int) -> Ranges:
    """(..., n, dims) ranges as they are, as their PAA, or as the box round each run of `factor`."""
    if summary == "points":
        return ranges
    if summary == "boxes":
        return Ranges(box_ranges(ranges.low, factor, -2)[0], box_ranges(ranges.high, factor, -2)[1])
    return Ranges(paa(ranges.low, factor, -2), paa(ranges.high, factor, -2))


@dataclass(frozen=True)
class Bound:
    """How a bound sees Q and T. One that `warps` runs a coarse DTW on Q; the others use Q's envelope."""

    key: BoundKey
    title: str
    query: Summary
    candidate: Summary
    warps: bool
    costs: tuple[BoundCost, ...]
    """The costs for which it never exceeds DTW."""

    def holds(self, cost: BoundCost) -> bool:
        return cost in self.costs


BOUNDS: dict[BoundKey, Bound] = {
    bound.key: bound
    for bound in (
        Bound("keogh", "LB-Keogh", "points", "points", False, BOUND_COSTS),
        Bound("paa", "LB-PAA", "boxes", "boxes", False, BOUND_COSTS),
        Bound("zhu", "LB-Zhu", "means", "means", False, ("euclidean", "squared")),  # needs a convex cost
        Bound("warp", "LB-Warp", "boxes", "means", True, ()),  # as published; it can overshoot
        Bound("box", "LB-Box", "boxes", "boxes", True, BOUND_COSTS),
    )
}


def bound_named(key: str) -> Bound:
    if key not in BOUNDS:
        raise unknown_name("bound", key, BOUNDS)
    return BOUNDS[key]


class Candidates:
    """Series of one length, (count, n) or (count, n, dims). Each summary is made once, for all queries."""

    def __init__(self, series: ArrayLike) -> None:
        try:
            values = np.array(series, np.float64)
        except (TypeError, ValueError):
            raise InputError("The candidates must be numbers of one length; resample them first.") from None
        self.series = values[:, :, None] if values.ndim == 2 else values
        if self.series.ndim != 3 or not self.series.shape[1] or not 1 <= self.series.shape[2] <= 3:
            raise InputError(
                f"The candidates' shape is {values.shape}; give (count, n) or (count, n, 1 to 3)."
            )
        self.largest = float(np.abs(values).max(initial=0))
        if not self.largest < LARGEST_COORDINATE:
            for index, points in enumerate(self.series):
                checked_points(points, f"candidate {index}")
        self._lanes: dict[tuple[Summary, int], Ranges] = {}

    def __len__(self) -> int:
        return len(self.series)

    def lanes(self, summary: Summary, factor: int) -> Ranges:
        key = summary, 1 if summary == "points" else factor
        if key not in self._lanes:
            low, high = summarised(Ranges(self.series, self.series), summary, factor)
            lows = frozen(interleaved(low))
            self._lanes[key] = Ranges(lows, frozen(interleaved(high)) if summary == "boxes" else lows)
        return self._lanes[key]


@dataclass(frozen=True, eq=False)
class Working:
    """One bound of one pair, with all that went into it."""

    bound: Bound
    value: float
    query: Ranges
    candidate: Ranges
    sizes: Floats
    radius: int
    """Of the coarse DTW; 0 for a bound that does not warp."""
    costs: Floats
    """Size × gap, (segments, 2 radius + 1): cell (s, t) lies at [s, t − s + radius]."""
    totals: Floats

    @cached_property
    def path(self) -> list[tuple[int, int]]:
        """The (segment of Q, segment of T) whose costs add up to the bound."""
        s = t = len(self.sizes) - 1
        path = [(s, t)]
        while s or t:
            moves = (s - 1, t - 1), (s - 1, t), (s, t - 1)
            open_moves = [(i, j) for i, j in moves if min(i, j) >= 0 and abs(j - i) <= self.radius]
            s, t = min(open_moves, key=lambda cell: self.totals[cell[0], cell[1] - cell[0] + self.radius])
            path.append((s, t))
        return path[::-1]


class Bounds(Parameters):
    """The five bounds, and the DTW that they bound, for one band, segment size and cost."""

    radius: int = parameter(10, "The band's half-width δ.", unit="samples", low=0)
    factor: int = parameter(4, "The samples in a segment, k. The last segment may be shorter.", low=1)
    cost: BoundCost = parameter("euclidean", "The DTW's cost; circular is for angles in [−π, π].")

    def many(self, key: str, query: ArrayLike, candidates: Candidates) -> Floats:
        """One bound from the query to each candidate, on this thread."""
        bound = bound_named(key)
        ranges = self._query(bound, self._checked(query, candidates))
        return self._sweep(bound, ranges, candidates, np.empty((0, 0, 2)))

    def one(self, key: str, query: ArrayLike, candidate: ArrayLike) -> float:
        return float(self.many(key, query, Candidates([checked_points(candidate, "T")]))[0])

    def working(self, key: str, query: ArrayLike, candidate: ArrayLike) -> Working:
        bound, other = bound_named(key), checked_points(candidate, "T")
        candidates = Candidates([other])
        points = self._checked(query, candidates)
        sizes, radius = self._grid(bound, len(points))
        record = np.full((len(sizes), 2 * radius + 1, 2), np.inf)
        sides = self._query(bound, points), summarised(Ranges(other, other), bound.candidate, self.factor)
        value = float(self._sweep(bound, sides[0], candidates, record)[0])
        return Working(bound, value, *sides, sizes, radius, record[..., 0], record[..., 1])

    def dtw(self, query: ArrayLike, candidate: ArrayLike) -> float:
        """The true value."""
        other = checked_points(candidate, "T")
        points = self._checked(query, Candidates([other]))
        return sweep_pair(*self._recurrence(points), points, other)

    def dtw_many(self, query: ArrayLike, candidates: Candidates) -> Floats:
        """The true value for each candidate, on this thread."""
        points = self._checked(query, candidates)

        def every(series: Floats) -> Chosen:
            tracks = np.arange(len(series) + 1)
            offsets = frozen(tracks * len(points), np.int64)
            return frozen(series.reshape(-1, points.shape[1])), offsets, frozen(tracks[:-1], np.int64)

        sides = every(points[None]), every(candidates.series)
        return sweep_block(*self._recurrence(points), *sides, np.inf).ravel()

    def _recurrence(self, points: Floats) -> tuple[Recurrence, Space, Corridor]:
        if self.cost == "circular":
            return COSTS["euclidean"], CIRCLE, Corridor(self.radius)
        return COSTS[self.cost], FLAT[points.shape[1]], Corridor(self.radius)

    def _checked(self, query: ArrayLike, candidates: Candidates) -> Floats:
        points = checked_points(query, "Q")
        if points.shape != candidates.series.shape[1:]:
            raise InputError(
                f"The bounds need one length and dimension, but Q is {points.shape} and T is "
                f"{candidates.series.shape[1:]}. Resample them to a common count."
            )
        if self.cost == "circular" and (
            points.shape[1] > 1 or max(np.abs(points).max(), candidates.largest) > np.pi + 1e-9
        ):
            raise InputError("The circular cost needs plain series of angles in [−π, π].")
        return points

    def _grid(self, bound: Bound, count: int) -> tuple[Floats, int]:
        sizes = segment_sizes(count, 1 if bound.query == "points" else self.factor).astype(np.float64)
        return sizes, min(-(-self.radius // self.factor), len(sizes) - 1) if bound.warps else 0

    def _query(self, bound: Bound, points: Floats) -> Ranges:
        return summarised(envelope(points, 0 if bound.warps else self.radius), bound.query, self.factor)

    def _sweep(self, bound: Bound, query: Ranges, candidates: Candidates, record: Floats) -> Floats:
        sizes, radius = self._grid(bound, candidates.series.shape[1])
        lows, highs = candidates.lanes(bound.candidate, self.factor)
        own, settings = (frozen(query.low), frozen(query.high)), (radius, BOUND_COSTS.index(self.cost))
        values = np.empty(len(lows) * LANES)
        for part in chunks(len(lows), 1 + _CELLS_A_CALL // (len(sizes) * (2 * radius + 1))):
            stop_if_cancelled()
            found = sweep_ranges(own, (lows[part], highs[part]), sizes, *settings, record)
            values[part.start * LANES : part.stop * LANES] = found
        return values[: len(candidates)]
