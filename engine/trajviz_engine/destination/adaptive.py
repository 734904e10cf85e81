"""The adaptive strategy: one search at a time, from a pool of past trips that widens as they run short."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajviz_engine.compiled import Flags, Floats, Ints, frozen
from trajviz_engine.core.dataset import offsets_of
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.destination import greedy
from trajviz_engine.destination.advice import DAY, Belief, Search
from trajviz_engine.destination.trips import Trips

# Chosen on a slice of training trips. They are in cells, time steps and trips, so they suit any grid.
ENOUGH = 400
"""The pool takes in less like trips until it holds this many."""
MOST = 4000
"""Of trips that match exactly, the latest so many."""
ORIGIN_DECAY = 0.7
"""A trip's weight falls by e to this power for each cell between its origin and the vehicle's,"""
TIMING_DECAY = 0.35
"""and to this for each minute that it was earlier or later,"""
DISAGREEMENT = 0.6
"""and by this factor for each answer before the latest hit that it would not have given."""
DOUBT = 0.7
"""The estimate leans this many trips' worth on the pool as it was before later misses,"""
BLUR = 0.7
"""whose destinations spread with this decay length, in cells."""
PARTS_OF_DAY = 4
HOUR_SPREAD, OTHER_HOURS = 2.0, 0.3
"""Trips far in hours from the middle of the vehicle's part of the day keep this share of their weight."""
ANY_TIME = PARTS_OF_DAY


def part_of_day(seconds: ArrayLike) -> Ints:
    return (np.mod(seconds, DAY) // (DAY / PARTS_OF_DAY)).astype(np.int64)


def _hour_weights(part: int) -> Floats:
    if part == ANY_TIME:
        return np.ones(24)
    apart = (np.arange(24) + 0.5 - (part + 0.5) * 24 / PARTS_OF_DAY + 12) % 24 - 12
    return np.asarray(OTHER_HOURS + (1 - OTHER_HOURS) * np.exp(-0.5 * (apart / HOUR_SPREAD) ** 2))


def index(trips: Trips) -> greedy.History:
    grid, minutes = trips.grid, trips.minutes
    visitors, when = np.nonzero(trips.cells >= 0)
    pairs = trips.cells[visitors, when].astype(np.int64) * grid.count + trips.origins[visitors]
    used = np.bincount(pairs, minlength=grid.count**2) > 0
    slots = np.where(used, (used.cumsum() - 1) * minutes, -1)
    keys = slots[pairs] + when
    stop_if_cancelled()
    sideways, in_time = np.arange(1 - grid.cells, grid.cells), np.arange(1 - minutes, minutes)
    widenings = np.stack(np.meshgrid(sideways, sideways, in_time), axis=-1).reshape(-1, 3)
    costs = ORIGIN_DECAY * np.hypot(widenings[:, 0], widenings[:, 1]) + TIMING_DECAY * abs(widenings[:, 2])
    order = np.argsort(costs, kind="stable")
    blur = np.exp(-grid.apart / BLUR)
    return greedy.History(
        cells=frozen(trips.cells, np.int16),
        destinations=frozen(trips.destinations, np.int64),
        hours=(trips.departures // 3600 % 24).astype(np.int64),
        slots=slots.reshape(grid.count, -1),
        starts=offsets_of(np.bincount(keys, minlength=used.sum() * minutes)).astype(np.int32),
        visitors=(np.sort(keys << 32 | visitors) & 0xFFFFFFFF).astype(np.int32),
        nearest=grid.nearest(used.reshape(grid.count, -1).sum(axis=1) > 0),
        side=grid.cells,
        widenings=widenings[order],
        likeness=np.exp(-costs[order]),
        blur=blur / blur.sum(axis=1, keepdims=True),
        enough=ENOUGH,
        most=MOST,
        disagreement=DISAGREEMENT,
        doubt=DOUBT,
    )


def _pool(history: greedy.History) -> greedy.Pool:
    trips, shifts, ends = (np.zeros(history.most, np.int64) for _ in range(3))
    return greedy.Pool(trips, shifts, np.zeros(history.most), ends, np.zeros(history.side**2))


def _scores(history: greedy.History) -> greedy.Scores:
    count = history.cells.shape[1] * history.side**2 + 1
    chances, gains, worths, own = (np.zeros(count) for _ in range(4))
    return greedy.Scores(chances, gains, worths, own, np.zeros(count, np.int64), np.zeros(count, np.int64))


def advise(
    history: greedy.History,
    trips: Trips,
    origin: int,
    part: int,
    asked: Ints,
    hits: Flags,
    allowed: Flags,
    ahead: int,
    foresight: float,
) -> tuple[Belief, list[Search]]:
    """The belief after some answers, and the next searches for as long as each one misses."""
    pool, scores, probabilities = _pool(history), _scores(history), np.zeros(trips.grid.count)
    size, latest = greedy.gather(history, origin, _hour_weights(part), asked, hits, pool, _pool(history))
    greedy.estimate(pool, size, history.doubt, probabilities)
    belief = Belief(
        pool.trips[:size].copy(), pool.shifts[:size].copy(), pool.weights[:size].copy(), probabilities
    )
    searches: list[Search] = []
    while len(searches) < ahead:
        best = greedy.score(history, pool, size, latest, allowed, foresight, scores)
        if best < 0:
            break
        minute, cell = divmod(best, trips.grid.count)
        numbers = (float(column[best]) for column in (scores.chances, scores.gains, scores.worths))
        searches.append(Search(minute, trips.grid.cell(cell), *numbers))
        size = greedy.exclude(history.cells, pool, size, minute, cell)
    return belief, searches


def play(
    history: greedy.History,
    origin: int,
    part: int,
    allowed: Flags,
    truth: NDArray[np.int16],
    budgets: Ints,
    foresight: float,
) -> tuple[NDArray[np.int16], Floats]:
    """See `greedy.play`."""
    work = _pool(history), _pool(history), _scores(history)
    return greedy.play(history, origin, _hour_weights(part), allowed, foresight, truth, budgets, *work)
