"""Visits split into sequences. Nothing here depends on a threshold, so it is kept while one moves."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.patterns.grid import Grid
from trajviz_engine.patterns.kernels import Numbers
from trajviz_engine.patterns.settings import LONGEST_INTERVAL, Mining
from trajviz_engine.patterns.tally import Tally, merged, renumbered
from trajviz_engine.patterns.visits import Visits, find_visits

_INTERVALS = LONGEST_INTERVAL + 1


@dataclass(frozen=True, eq=False)
class Moves:
    """The distinct moves from a cell to a neighbour in so many periods, sorted by these three."""

    starts: Ints
    ends: Ints
    intervals: Ints
    counts: Ints


@dataclass(frozen=True, eq=False)
class Sequences:
    visits: Visits
    moves: Moves
    onward: Numbers
    """For each visit, the move to the next, or −1 where a sequence ends."""
    holders: Numbers
    """For each visit, what support counts: its trajectory or its sequence. −1 if it is not used."""
    cell_counts: Ints
    total: int
    """The holders that a share of support is taken of."""
    used: int
    """The visits that are used: those within the hours, and with a time unless time is ignored."""
    far_splits: int
    late_splits: int

    @property
    def count(self) -> int:
        return int(np.count_nonzero((self.onward < 0) & (self.holders >= 0)))


def sequences_of(ground: Dataset, mining: Mining) -> Sequences:
    """The sequences under settled values, remembered with the data."""
    return ground.derived(split, mining.replace(min_support=None, cell_support=None, max_length=None), keep=1)


def visits_of(ground: Dataset, mining: Mining) -> Visits:
    assert mining.origin and mining.cell_size
    filling = (mining.max_gap, mining.max_speed) if mining.fill else None
    return ground.derived(
        find_visits, Grid(mining.origin, mining.cell_size, ground.geographic), filling, keep=1
    )


def periods_of(entered: Floats, mining: Mining) -> Floats:
    assert mining.period
    return np.zeros(len(entered)) if mining.ignore_time else np.floor(entered / mining.period)


def hours_of(entered: Floats, mining: Mining) -> Floats:
    return (entered + 3600 * mining.utc_offset) % 86_400 / 3600


def _used(timed: Flags, visits: Visits, mining: Mining, block: slice) -> Flags:
    used = timed[visits.tracks[block]] | (mining.ignore_time and not mining.by_hour)
    if mining.by_hour:
        hours = hours_of(visits.entered[block], mining)
        begun, unended = hours >= mining.from_hour, hours < mining.to_hour
        used &= begun & unended if mining.from_hour < mining.to_hour else begun | unended
    return used


def split(ground: Dataset, mining: Mining) -> Sequences:
    visits = visits_of(ground, mining)
    table, timed = visits.table, ground.timed

    def link(block: slice) -> tuple[Tally, Flags, int]:
        cells, tracks = visits.cells[block].astype(np.int64), visits.tracks[block]
        used, waits = _used(timed, visits, mining, block), np.diff(periods_of(visits.entered[block], mining))
        follows, late = (tracks[1:] == tracks[:-1]) & used[1:] & used[:-1], waits > mining.max_interval
        keys = (cells[:-1] * len(table) + cells[1:]) * _INTERVALS + np.clip(
            waits, 0, LONGEST_INTERVAL
        ).astype(np.int64)
        return (
            Tally.of(np.append(np.where(follows & ~late, keys, -1), -1), tracks),
            used,
            int((follows & late).sum()),
        )

    tallies, masks, late = zip(*parallel_map(link, visits.blocks, "Splitting"))
    keys, counts, places = merged(tallies)
    pairs, intervals = np.divmod(keys, _INTERVALS)
    starts, ends = np.divmod(pairs, len(table))
    near = visits.grid.adjacent(table[starts], table[ends])
    numbers = np.where(near, np.cumsum(near) - 1, -1)
    onward, used = renumbered(tallies, [numbers[place] for place in places]), np.concatenate(masks)
    far = sum(np.count_nonzero(tally.numbers >= 0) for tally in tallies) - np.count_nonzero(onward >= 0)
    if not used.any():
        raise InputError("No visit begins within these hours. Widen them, or check the UTC offset.")
    holders, counts, cell_counts = visits.tracks, counts[near], visits.visitors
    if mining.count == "sequences":
        holders = np.cumsum(np.append(True, onward[:-1] < 0), dtype=np.int32)
        counts = _counted(onward, holders, visits, len(counts))
    if mining.count == "sequences" or not used.all():
        cell_counts = _counted(np.where(used, visits.cells, -1), holders, visits, len(table))
    total = int(np.count_nonzero(np.diff(holders[used]))) + 1
    moves, holders = Moves(starts[near], ends[near], intervals[near], counts), np.where(used, holders, -1)
    return Sequences(
        visits,
        moves,
        onward,
        frozen(holders, np.int32),
        cell_counts,
        total,
        int(used.sum()),
        int(far),
        sum(late),
    )


def _counted(numbers: Numbers, holders: Numbers, visits: Visits, size: int) -> Ints:
    tallies = parallel_map(
        lambda block: Tally.of(numbers[block].astype(np.int64), holders[block]), visits.blocks
    )
    keys, counts, _ = merged(tallies)
    return np.bincount(keys, counts, size).astype(np.int64)
