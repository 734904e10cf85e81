"""The paper's generate-and-scan, kept for teaching and as the measure of the default miner.

Each pattern is extended by every interval and every neighbouring frequent cell, or in the paper's baseline by
every frequent cell. Then the data is scanned once for each such candidate.
"""

import numpy as np

from trajviz_engine.compiled import Flags, Ints, frozen
from trajviz_engine.core.dataset import offsets_of, rows_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.patterns.grid import packed, positions_in
from trajviz_engine.patterns.kernels import Numbers, scan
from trajviz_engine.patterns.sequences import Sequences
from trajviz_engine.patterns.tree import Level, Tree, require_few
from trajviz_engine.patterns.visits import Visits

MOST_CANDIDATES = 20_000_000
"""In one level."""
_VISITS_A_TASK = 30_000_000


def _neighbour_lists(visits: Visits, frequent: Flags) -> tuple[Ints, Ints]:
    """The frequent neighbours of each frequent cell, sorted, and the offsets that cut them by cell."""
    cells = np.flatnonzero(frequent)
    owners, around = visits.grid.neighbours(visits.table[cells])
    at = positions_in(packed(visits.table[cells]), packed(around))
    owners, others = cells[owners[at >= 0]], cells[at[at >= 0]]
    return others[np.lexsort((others, owners))], offsets_of(np.bincount(owners, minlength=len(frequent)))


def generate_and_scan(
    sequences: Sequences, frequent: Flags, threshold: int, longest: float, intervals: int, all_cells: bool
) -> tuple[list[Level], list[int]]:
    """The levels, and the candidates that were scanned for at each. Intervals run from 0 to `intervals` − 1."""
    cells = np.flatnonzero(frequent)
    others, offsets = _neighbour_lists(sequences.visits, frequent)
    periods = frozen(np.append(sequences.moves.intervals, -1).astype(np.int32)[sequences.onward], np.int32)
    routes, waits = cells[:, None].astype(np.int32), np.empty((len(cells), 0), np.int32)
    levels: list[Level] = []
    scanned: list[int] = []
    while len(routes) and routes.shape[1] < longest:
        lasts = routes[:, -1].astype(np.int64)
        each = np.full(len(routes), len(cells)) if all_cells else np.diff(offsets)[lasts]
        if each.sum() * intervals > MOST_CANDIDATES:
            raise InputError(
                f"Generate-and-scan would make over {MOST_CANDIDATES:,} candidates in one level. "
                "Raise the support, or use the default method."
            )
        parents = np.repeat(np.arange(len(routes)), each)
        added = np.tile(cells, len(routes)) if all_cells else others[rows_of(offsets, lasts)[0]]
        fresh = (routes[parents] != added[:, None]).all(axis=1)
        parents, added = np.repeat(parents[fresh], intervals), np.repeat(added[fresh], intervals)
        interval = np.arange(len(added)) % intervals
        routes = np.column_stack([routes[parents], added.astype(np.int32)])
        waits = np.column_stack([waits[parents], interval.astype(np.int32)])
        counts = _scanned(sequences, periods, routes, waits)
        scanned.append(len(counts))
        kept = counts >= threshold
        routes, waits = routes[kept], waits[kept]
        parents, added, interval = parents[kept], added[kept], interval[kept]
        prefix, suffix = cells[parents] if not levels else parents, added
        if levels:
            before = levels[-1]
            known = (before.prefix * len(frequent) + before.last) * intervals + before.interval
            suffix = positions_in(
                known, (before.suffix[parents] * len(frequent) + added) * intervals + interval
            )
        if len(routes):
            levels.append(Level(prefix, suffix, routes[:, 0].astype(np.int64), added, interval, counts[kept]))
            require_few(levels, threshold)
    return levels, scanned


def _scanned(sequences: Sequences, periods: Numbers, routes: Numbers, waits: Numbers) -> Ints:
    def count(some: slice) -> Ints:
        candidates = frozen(routes[some], np.int32), frozen(waits[some], np.int32)
        return scan(sequences.visits.cells, periods, sequences.holders, *candidates)

    tasks = chunks(len(routes), _VISITS_A_TASK // len(periods) + 1)
    text = f"Scanning for {len(routes):,} candidates of {routes.shape[1]} cells"
    return np.concatenate([np.empty(0, np.int64), *parallel_map(count, tasks, text)])


def count_candidates(
    visits: Visits, tree: Tree, frequent: Flags, longest: float, intervals: int
) -> tuple[list[int], list[int]]:
    """What neighbour growth and all-cell growth would scan for at each level, without making any of it."""
    parents = np.append(np.flatnonzero(frequent), np.arange(tree.bounds[1], len(tree.count)))
    parents = parents[tree.length[parents] < longest]
    lasts, lengths = tree.last[parents], tree.length[parents]
    fresh = np.diff(_neighbour_lists(visits, frequent)[1])[lasts]
    for left, beginnings in tree.beginnings(parents):
        fresh[left] -= visits.grid.adjacent(visits.table[lasts[left]], visits.table[tree.last[beginnings]])
    near, every = (
        [int(total) * intervals for total in np.bincount(lengths - 1, each)]
        for each in (fresh, frequent.sum() - lengths)
    )
    return near, every
