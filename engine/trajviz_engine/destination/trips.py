"""Trajectories prepared as trips: a cell for each minute, and a destination."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset, offsets_of, rows_of
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.outages import longest_gap
from trajviz_engine.core.parameters import LENGTH, Parameters, parameter
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.destination.grid import Grid, densest
from trajviz_engine.measures.planar import PlaneName, ground_of

MINUTE = 60.0
NOWHERE = -1
"""The cell of a vehicle that has arrived."""

_PUBLISHED_CELL = 930.0  # metres
_WIDEST_GRID = 2e7  # metres; half the way round the Earth
_ROUND_STEPS = (1, 2, 5, 10, 15, 30, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_LONGEST_BRIDGED = 3600.0  # seconds; or a log of weeks would pass for one trip in steps of a day
_MOST_ENTRIES = 400_000_000
_POINTS_A_CHUNK = 200_000
_TRAINING_SHARE = 0.8
_SHORTEST, _LONGEST = 2, 40


class Preparation(Parameters):
    """How trajectories become trips on a grid. What is left unset is worked out from the data."""

    center: tuple[float, ...] | None = parameter(
        None,
        "The grid's centre: longitude and latitude, or x and y. By default where it holds most trips.",
        label="Centre",
        unset="densest",
    )
    cells: int = parameter(9, "The cells along each side of the grid.", low=2, high=30)
    cell_size: float | None = parameter(
        None,
        "The side of a cell. By default 930 m for trips of a city's size, or else enough to hold most trips.",
        unit=LENGTH,
        low=1e-12,
        high=1e75,
        unset="auto",
    )
    max_gap: float | None = parameter(
        None,
        "A trip with a longer pause between two fixes is discarded. "
        "By default the largest of 60 s, three median pauses, and one time step up to an hour.",
        unit="s",
        positive=True,
        unset="auto",
    )
    step: float | None = parameter(
        None,
        "The time between two moments that can be searched. By default a minute, "
        "unless most trips are too short or too long for that.",
        label="Time step",
        unit="s",
        low=1e-9,
        high=1e12,
        unset="auto",
    )
    shortest: int = parameter(
        _SHORTEST, "A trip lasts at least this many time steps.", unit="steps", low=0, high=239
    )
    longest: int = parameter(
        _LONGEST, "A trip lasts less than this many time steps.", unit="steps", low=2, high=240
    )
    plane: PlaneName = parameter("xy", "The plane that 3D data is seen on.", only_3d=True)

    def check(self) -> None:
        if self.center is not None and len(self.center) != 2:
            raise InputError("center must be two numbers: longitude and latitude, or x and y.")
        if self.shortest >= self.longest:
            raise InputError(f"shortest ({self.shortest}) must be below longest ({self.longest}).")


@dataclass(frozen=True, eq=False)
class Trips:
    """Trips in order of departure. `cells[trip, minute]` is `NOWHERE` after the last fix.

    A "minute" is one time step of `step` seconds.
    """

    grid: Grid
    step: float
    max_gap: float
    clock: bool
    kept: int
    """How many trips the dataset gave. These may be only some of them."""
    discarded: Mapping[str, int]
    """Reason → trajectories of the dataset that are no trips."""
    tracks: Ints
    """The position of each trip in the dataset."""
    departures: Floats
    cells: NDArray[np.int16]
    destinations: Ints
    ends: Floats
    """The last fixes, on the grid's plane."""

    def __len__(self) -> int:
        return len(self.tracks)

    def __getitem__(self, which: slice | Ints) -> "Trips":
        columns = ("tracks", "departures", "cells", "destinations", "ends")
        return dataclasses.replace(self, **{name: getattr(self, name)[which] for name in columns})

    @property
    def origins(self) -> NDArray[np.int16]:
        return self.cells[:, 0]

    @property
    def minutes(self) -> int:
        """One more than the last minute that can be searched."""
        return int(self.cells.shape[1])

    @property
    def step_name(self) -> str:
        return "minute" if self.step == MINUTE else "step"

    def split(self, history: int | None = None) -> tuple["Trips", "Trips"]:
        """The earliest 80 % to train on, or only the last `history` of those, and the rest to test on."""
        cut = int(len(self) * _TRAINING_SHARE)
        if not cut:
            raise UnsuitableData("One trip cannot be split into trips to train on and to test on.", "city")
        return self[max(0, cut - (history or cut)) : cut], self[cut:]

    def summary(self) -> str:
        total = self.kept + sum(self.discarded.values())
        return f"Kept {self.kept:,} of {text.counted(total, 'trip')}.{_reasons(self.discarded)}"


def _reasons(discarded: Mapping[str, int]) -> str:
    parts = [f"{count:,} {reason}" for reason, count in discarded.items()]
    return f" Discarded: {'; '.join(parts)}." if parts else ""


def prepare(data: Dataset, preparation: Preparation | None = None) -> Trips:
    """The trips of a dataset. They are remembered with it."""
    return data.derived(_prepare, preparation or Preparation())


def _prepare(data: Dataset, preparation: Preparation) -> Trips:
    if data.dims == 1:
        raise UnsuitableData("Destinations need positions on a map, and these are plain series.", "city")
    if data.times is None:
        raise UnsuitableData(
            "Destinations are inferred from timed trips, and this data has no times.", "city"
        )
    times = data.times
    data = ground_of(data, preparation.plane)
    durations, gaps = data.derived(_durations_and_gaps)
    step = preparation.step or _step_for(durations)
    max_gap = preparation.max_gap or max(longest_gap(data), min(step, _LONGEST_BRIDGED))
    shortest, longest = preparation.shortest * step, preparation.longest * step
    kept, discarded = np.ones(len(data), bool), {}
    for reason, faulty in {
        "without times": ~data.timed,
        f"shorter than {text.duration(shortest)}": durations < shortest,
        f"of {text.duration(longest)} or more": durations >= longest,
        f"with a gap over {text.quantity(max_gap, 's')}": gaps > max_gap,
    }.items():
        discarded[reason] = int((kept & faulty).sum())
        kept &= ~faulty
    tracks = np.flatnonzero(kept)
    if len(tracks) * preparation.longest > _MOST_ENTRIES:
        raise InputError(
            f"Trips × time steps may be at most {_MOST_ENTRIES:,}. Lower longest, or take fewer trips."
        )
    if len(tracks):
        tracks = tracks[np.argsort(times[data.offsets[tracks]], kind="stable")]
        grid = _grid_for(data, tracks, preparation)
        size = max(1, _POINTS_A_CHUNK // max(int(data.counts[tracks].mean()), preparation.longest // 2))
        parts = parallel_map(
            lambda part: _on_grid(data, times, tracks[part], grid, step, preparation.longest),
            chunks(len(tracks), size),
            "Preparing trips",
        )
        staying, cells, ends = map(np.concatenate, zip(*parts))
        discarded["not wholly inside the grid"], tracks = len(tracks) - len(staying), staying
    discarded = {reason: count for reason, count in discarded.items() if count}
    if not len(tracks):
        raise UnsuitableData(
            f"No trip is left to learn from.{_reasons(discarded)} Cut long logs into trips first (Edit ▸ Prepare, "
            "or trajviz convert), or change the grid and these limits (the Trips tab).",
            "city",
        )
    departures, cells = times[data.offsets[tracks]], frozen(cells, np.int16)
    return Trips(
        grid,
        step,
        max_gap,
        data.has_clock,
        len(tracks),
        discarded,
        tracks,
        departures,
        cells,
        grid.locate(ends),
        ends,
    )


def _durations_and_gaps(data: Dataset) -> tuple[Floats, Floats]:
    assert data.times is not None
    firsts, pauses = data.offsets[:-1], np.diff(data.times, prepend=0)
    pauses[firsts] = 0
    return data.times[data.offsets[1:] - 1] - data.times[firsts], np.maximum.reduceat(pauses, firsts)


def _step_for(durations: Floats) -> float:
    """A minute if that keeps half the trips, or else a round time that makes most of them fit."""
    lasting = durations[durations > 0]
    fitting = (lasting >= _SHORTEST * MINUTE) & (lasting < _LONGEST * MINUTE)
    if not len(lasting) or fitting.mean() >= 0.5:
        return MINUTE
    wanted = float(np.quantile(lasting, 0.9)) / _LONGEST
    if not _ROUND_STEPS[0] <= wanted <= _ROUND_STEPS[-1]:
        return text.round_number(1.5 * wanted)
    return float(next(step for step in _ROUND_STEPS if step >= wanted))


def _grid_for(data: Dataset, tracks: Ints, preparation: Preparation) -> Grid:
    cells, size, center = preparation.cells, preparation.cell_size, preparation.center
    if size is None and data.geographic and 1 <= data.scale / _PUBLISHED_CELL <= 6:
        size = _PUBLISHED_CELL
    if size is None or center is None:
        rows, offsets = rows_of(data.offsets, tracks[:: len(tracks) // 5000 + 1])
        flat = data.frame.to_plane(data.points[rows])
        low, high = (ends.reduceat(flat, offsets[:-1]) for ends in (np.minimum, np.maximum))
        if size is None:
            widest = _WIDEST_GRID if data.geographic else np.inf
            size = float(f"{min(data.scale, widest / 2) / cells:.2g}")
            while densest(low, high, size * cells)[1] < 0.75 and 1.4 * size * cells < widest:
                size = float(f"{1.3 * size:.2g}")
        if center is None:
            center = tuple(data.frame.from_plane(densest(low, high, size * cells)[0][None])[0].tolist())
    if data.geographic and abs(center[1]) > 90:
        raise InputError(f"The centre has latitude {center[1]:g}. Give the longitude first.")
    if data.geographic and size * cells > _WIDEST_GRID:
        raise InputError(
            f"The grid may be at most {text.quantity(_WIDEST_GRID, 'm')} wide. Take smaller cells."
        )
    return Grid((center[0], center[1]), cells, size, data.geographic)


def _on_grid(
    data: Dataset, times: Floats, tracks: Ints, grid: Grid, step: float, minutes: int
) -> tuple[Ints, NDArray[np.int16], Floats]:
    """The tracks that stay in the grid, their cells minute by minute, and their last fixes."""
    rows, offsets = rows_of(data.offsets, tracks)
    flat, firsts, lasts = grid.frame.to_plane(data.points.take(rows, axis=0)), offsets[:-1], offsets[1:] - 1
    elapsed = (times[rows] - np.repeat(times[rows[firsts]], np.diff(offsets))) / step
    # Each fix serves the whole minutes from its own time until the next fix's.
    due = np.ceil(elapsed).astype(np.int64)
    until = np.roll(due, -1)
    until[lasts] = np.minimum(np.floor(elapsed[lasts]) + 1, minutes)
    served = np.maximum(np.minimum(until, minutes) - due, 0)
    before = np.repeat(np.arange(len(rows)), served)
    minute = np.arange(len(before)) + np.repeat(due - offsets_of(served)[:-1], served)
    trip = np.repeat(np.arange(len(tracks)), np.add.reduceat(served, firsts))
    after = np.minimum(before + 1, lasts[trip])
    share = (minute - elapsed[before]) / np.where(after > before, elapsed[after] - elapsed[before], 1)
    start = flat.take(before, axis=0)
    cells = np.full((len(tracks), minutes), NOWHERE, np.int16)
    cells[trip, minute] = grid.locate(start + (flat.take(after, axis=0) - start) * share[:, None])
    fixes = grid.locate(flat)
    cells[:, 0] = fixes[firsts]
    staying = np.minimum.reduceat(fixes, firsts) >= 0
    return tracks[staying], cells[staying], flat[lasts[staying]]
