"""From trajectories to visits: the cells that each passes, and when it enters them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.geometry.earth import earth_centred
from trajviz_engine.patterns.grid import LARGEST_INDEX, Grid, packed, unpacked
from trajviz_engine.patterns.kernels import Numbers, trace
from trajviz_engine.patterns.tally import Tally, merged, renumbered

MOST_VISITS = 200_000_000
MOST_CELLS = 5_000_000
_WORK_A_BLOCK = 250_000
_STRAIGHT_DEGREES = 1.0  # of longitude; a longer step follows its geodesic in pieces
_LARGER_CELLS = "Choose a larger cell size."


@dataclass(frozen=True, eq=False)
class Visits:
    """The visits of all tracks, one track after the other."""

    grid: Grid
    table: Ints
    """The (column, row) of every visited cell, sorted."""
    visitors: Ints
    """How many tracks visit each of them."""
    cells: Numbers
    """The row of `table` of each visit."""
    entered: Floats
    """When it begins, on the track's `clock`."""
    tracks: Numbers
    blocks: list[slice]
    """Runs of whole tracks, each a moment's work."""
    outages: int
    jumps: int


def clock(ground: Dataset, rows: slice) -> Floats:
    """The times of some points; those of an untimed track are their positions in the dataset."""
    positions = np.arange(rows.start, rows.stop, dtype=np.float64)
    return (
        positions
        if ground.times is None
        else np.where(np.isnan(ground.times[rows]), positions, ground.times[rows])
    )


def breaks(ground: Dataset, max_gap: float, max_speed: float) -> tuple[Flags, Flags]:
    """The points that end an outage, and those that end a jump."""
    if ground.times is None:
        return np.zeros(len(ground.points), bool), np.zeros(len(ground.points), bool)
    seconds = np.diff(ground.times, prepend=np.nan)
    seconds[ground.offsets[:-1]] = np.nan
    with np.errstate(over="ignore"):
        jumps = ground.steps > seconds * max_speed
    fast = np.flatnonzero(jumps & (seconds > 0))
    for before in range(3) if len(fast) else ():
        # A car among walkers is fast for steps on end, and gets somewhere. A glitch does neither.
        window = np.clip(fast[:, None] - before + np.arange(3), 0, len(seconds) - 1)
        pace = ground.steps[fast] / seconds[fast]
        steady = (4 * ground.steps[window] >= seconds[window] * pace[:, None]).all(axis=1)
        ends = ground.points[window[:, 0] - 1], ground.points[window[:, 2]]
        start, stop = map(earth_centred, ends) if ground.geographic else ends
        onward = 2 * np.linalg.norm(stop - start, axis=1) >= ground.steps[window].sum(axis=1)
        jumps[fast[steady & onward & (window[:, 2] - window[:, 0] == 2)]] = False
    return seconds > max_gap, jumps


def find_visits(ground: Dataset, grid: Grid, filling: tuple[float, float] | None) -> Visits:
    """`filling` is the longest gap and the highest speed that are filled in, or None to fill in nothing."""
    joined, outages, jumps = np.zeros(len(ground.points), bool), 0, 0
    if filling is not None:
        paused, jumped = breaks(ground, *filling)
        joined, outages, jumps = ~(paused | jumped), int(paused.sum()), int((jumped & ~paused).sum())
        joined[ground.offsets[:-1]] = False
    with np.errstate(over="ignore"):
        crossings = 1.3 * np.add.reduceat(ground.steps * joined, ground.offsets[:-1]) / grid.size
    if crossings.sum() > MOST_VISITS:
        raise InputError(f"Cells this small would make over {MOST_VISITS:,} visits. {_LARGER_CELLS}")
    work = np.cumsum(crossings + ground.counts) // _WORK_A_BLOCK
    cuts = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(ground)]

    def block(span: tuple[int, int]) -> tuple[Tally, Floats, Numbers]:
        offsets = ground.offsets[span[0] : span[1] + 1]
        rows = slice(offsets[0], offsets[-1])
        keys, entered, ends = _traced(
            grid, ground.points[rows], clock(ground, rows), joined[rows], offsets - offsets[0]
        )
        tracks = np.repeat(np.arange(*span, dtype=np.int32), np.diff(ends))
        tally = Tally.of(keys, tracks)
        distinct.append(len(tally.keys))
        if sum(distinct) > 10 * MOST_CELLS:
            raise _too_many_cells()
        return tally, entered, tracks

    distinct: list[int] = []
    tallies, entered, tracks = zip(*parallel_map(block, list(pairwise(cuts)), "Finding visits"))
    keys, visitors, places = merged(tallies)
    if len(keys) > MOST_CELLS:
        raise _too_many_cells()
    ends = offsets_of([len(part) for part in tracks]).tolist()
    cells, blocks = renumbered(tallies, places), list(map(slice, ends, ends[1:]))
    return Visits(
        grid,
        unpacked(keys),
        visitors,
        cells,
        np.concatenate(entered),
        np.concatenate(tracks),
        blocks,
        outages,
        jumps,
    )


def _too_many_cells() -> InputError:
    return InputError(f"The data spreads over more than {MOST_CELLS:,} cells. {_LARGER_CELLS}")


def _traced(
    grid: Grid, points: Floats, times: Floats, joined: Flags, offsets: Ints
) -> tuple[Ints, Floats, Ints]:
    if grid.geographic:
        points, times, joined, offsets = _along_geodesics(points, times, joined, offsets)
    with np.errstate(over="ignore"):
        x, y = grid.place(points)
        widest = np.abs(x).max() / grid.size if not grid.geographic else 2.1e7 / grid.size
    if max(widest, np.abs(y).max()) >= LARGEST_INDEX - 2:
        raise InputError(
            f"The data lies over {LARGEST_INDEX:,} cells from the origin. Choose larger cells or a nearer origin."
        )
    first_row = int(np.floor(y.min()))
    last_row = int(np.floor(y.max())) if grid.geographic else first_row
    if last_row - first_row > MOST_CELLS:
        raise _too_many_cells()
    rows = np.arange(first_row, last_row + 1)
    steps = frozen(x), frozen(y), frozen(times), frozen(joined, bool), frozen(offsets, np.int64)
    lines = first_row, frozen(grid.widths(rows)), frozen(grid.columns_round(rows), np.int64)
    room = len(x) + _WORK_A_BLOCK
    while True:
        cells, entered = np.empty((room + 1, 2), np.int64), np.empty(room)
        ends = trace(*steps, *lines, cells, entered)
        if ends[-1] <= room:
            return packed(cells[1 : ends[-1] + 1]), entered[: ends[-1]].copy(), ends
        room = int(ends[-1])


def _along_geodesics(
    points: Floats, times: Floats, joined: Flags, offsets: Ints
) -> tuple[Floats, Floats, Flags, Ints]:
    """The same tracks with points put into the steps that bend on a map of longitude and latitude."""
    east = np.diff(points[:, 0], prepend=points[0, 0])
    degrees = abs(east - 360 * np.round(east / 360)) * joined
    if not len(long := np.flatnonzero(degrees > _STRAIGHT_DEGREES)):
        return points, times, joined, offsets
    from pyproj import Geod

    extra = (degrees[long] // _STRAIGHT_DEGREES).astype(np.int64)
    ends = np.repeat(long, extra)
    shares = (np.arange(len(ends)) - np.repeat(offsets_of(extra)[:-1], extra) + 1) / np.repeat(
        extra + 1, extra
    )
    earth = Geod(ellps="WGS84")
    lon, lat = points[ends - 1].T.tolist()
    heading, _, metres = earth.inv(lon, lat, *points[ends].T.tolist())
    lons, lats, _ = earth.fwd(lon, lat, heading, (shares * metres).tolist())
    return (
        np.insert(points, ends, np.column_stack([lons, lats]), axis=0),
        np.insert(times, ends, times[ends - 1] + shares * (times[ends] - times[ends - 1])),
        np.insert(joined, ends, True),
        offsets + np.searchsorted(ends, offsets),
    )
