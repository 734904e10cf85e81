"""Rows with known roles as fixes: a track, a time and a position each, in the order of the file."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, in_parallel
from trajviz_engine.core.text import unused
from trajviz_engine.core.trajectory import LARGEST_COORDINATE
from trajviz_engine.io import limits, names, shapes, times
from trajviz_engine.io.numbers import as_numbers, as_text, blank, decimal_mark, typed
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import NoTrajectories, quoted, spelled
from trajviz_engine.io.roles import BY_FILE, Roles
from trajviz_engine.io.table import FILE, LINE, OWN, PART, ROWS_A_BATCH, Log, as_array, file_columns

TRACK, ID, X, Y, Z, M = (OWN + name for name in ("track", "id", "x", "y", "z", "m"))
STEP = OWN + "step"
"""Counts the points of a line whose times follow from an interval."""
_SIZE = OWN + "size"


@dataclass
class Fixes:
    """`points` has `TRACK`, a row number in `tracks`. `tracks` has `FILE` and `ID`, which may be null."""

    points: pl.DataFrame
    tracks: pl.DataFrame
    roles: Roles
    clock: times.TimeReader | None
    first_time: str
    """The first time as the file writes it, for messages."""
    height: str
    """The column that holds the third coordinate of the geometries, if they have one."""
    latitude_first: bool
    """Whether X is the latitude, should the coordinates be degrees."""


def read_fixes(
    batches: Iterable[pl.DataFrame], text: bool, roles: Roles, options: ReadOptions, log: Log
) -> Fixes:
    rest = iter(batches)
    first = next(rest)
    reader = _FixReader(first, text, roles, options, log)
    parts, count = [], 0
    for part in in_parallel(reader.read, chain([first], rest)):
        parts.append(part)
        count += len(part[0])
        limits.require_at_most(count, limits.ROWS, "points")
    points, lines = (stacked([part[side] for part in parts]) for side in (0, 1))
    del parts
    reader.require_readable(len(points))
    if roles.lines:
        # Each batch numbers its own lines.
        sizes = lines[_SIZE].to_numpy()
        points = points.with_columns(
            pl.Series(TRACK, np.repeat(np.arange(len(lines), dtype=np.uint32), sizes))
        )
        tracks, roles = lines.drop(_SIZE), reader.roles
    else:
        points, roles = _with_mover(points, reader.roles, options, log)
        points, tracks = _grouped(points, roles)
    return Fixes(points, tracks, roles, reader.clock, reader.first_time, reader.height, reader.latitude_first)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under the other. A column that is numbers here and something else there becomes text."""
    kinds: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, kind in frame.schema.items():
            kinds.setdefault(name, set()).update({kind} - {pl.Null()})
    mixed = {name for name, seen in kinds.items() if len(seen) > 1 and not all(k.is_numeric() for k in seen)}
    alike = [
        frame.with_columns(as_text(frame[name]) for name in mixed & {*frame.columns}) for frame in frames
    ]
    return pl.concat(alike, how="diagonal_relaxed", rechunk=False)


class _FixReader:
    """Turns one batch into numbers; several may be at work at once."""

    def __init__(self, first: pl.DataFrame, text: bool, roles: Roles, options: ReadOptions, log: Log) -> None:
        self.text, self.options, self.log = text, options, log
        self.ids = pl.Categorical(pl.Categories.random())
        self.faults: dict[str, list[tuple[int, str, int]]] = {}
        self.spelling = shapes.spelling_of(first[roles.geometry]) if roles.geometry else None
        self.latitude_first = self.spelling == "pair" and names.key(roles.geometry or "") != "lonlat"
        sample = first.head(5000)
        numeric = [name for name in (roles.x, roles.y, roles.z) if name and name in sample]
        if len(roles.time) == 1 and times.kind_of(sample[roles.time[0]]) == "numbers":
            numeric += roles.time
        european = options.separator in (";", "semicolon") or names.in_degrees(roles.x or "", roles.y or "")
        self.decimal = options.decimal or decimal_mark([sample[name] for name in numeric], european)
        log.guess(decimal="comma" if self.decimal == "comma" else None)
        self.height = unused(names.ELEVATION, first.columns) if roles.geometry else ""
        if roles.z == names.ELEVATION and roles.z not in first and not roles.geometry:
            raise InputError(f"There is no column {roles.z!r}. Choose from {', '.join(file_columns(first))}.")
        self.roles = roles
        self.clock, self.first_time = None, ""
        self.starts = roles.lines and bool(roles.time) and shapes.as_lists(first[roles.time[0]]) is None
        if self.starts and not options.interval:
            raise InputError(f"Each row has one time for a whole trajectory. Set {spelled('interval')} too.")
        if roles.time:
            cells = times.joined([first[name] for name in roles.time])
            if roles.lines and not self.starts:
                cells = shapes.flattened(shapes.as_lists(cells))  # type: ignore[arg-type]
            cells = cells.drop_nulls()
            self.clock = times.TimeReader.of("+".join(roles.time), cells, options, self.decimal)
            written = as_text(cells.head(20))
            self.first_time = next(iter(written.filter(written.str.contains(r"\d"))), "")

    def read(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The points, and for rows that are lines also the tracks."""
        roles, lines = self.roles, pl.DataFrame()
        if roles.geometry:
            rows, lines = self._unfolded(rows)
        else:
            axes = {axis: name for axis, name in ((X, roles.x), (Y, roles.y)) if name}
            values = [as_numbers(rows[name], self.decimal).alias(axis) for axis, name in axes.items()]
            rows = self._placed(rows.with_columns(values), axes)
        if roles.id and not roles.lines:
            rows = rows.with_columns(self._id(rows).cast(self.ids))
            if PART not in rows and roles.id != (BY_FILE,):
                rows = self.log.without(rows, rows[ID].is_null(), "no id")
        if self.clock:
            cells = times.joined([rows[name] for name in roles.time])
            stamps = self.clock.columns(cells)
            unread = pl.DataFrame(stamps[: len(self.clock.orders)]).select(
                pl.all_horizontal(pl.all().is_nan())
            )
            self._fault("time", rows[LINE], cells, unread.to_series())
            rows = rows.with_columns(stamps)
        if roles.z in rows.columns:
            rows = rows.with_columns(as_numbers(rows[roles.z], self.decimal))
        used = {roles.x, roles.y, *roles.time, *(roles.id if len(roles.id) == 1 else ())} - {
            roles.z,
            roles.label,
        }
        return self._attributes(rows.drop(name for name in rows.columns if name in used)), self._attributes(
            lines
        )

    def _attributes(self, rows: pl.DataFrame) -> pl.DataFrame:
        def attribute(name: str) -> pl.Series:
            exact = name == self.roles.label or name in self.roles.id
            return (
                as_text(rows[name]) if exact else typed(rows[name], self.decimal) if self.text else rows[name]
            )

        return rows.with_columns(attribute(name) for name in file_columns(rows))

    def _id(self, rows: pl.DataFrame) -> pl.Series:
        parts = [as_text(rows[name]) for name in self.roles.id if name in rows]
        if not parts:
            return pl.repeat(None, len(rows), dtype=pl.String, eager=True).alias(ID)
        return (
            parts[0] if len(parts) == 1 else pl.select(pl.concat_str(parts, separator="/")).to_series()
        ).alias(ID)

    def _placed(self, rows: pl.DataFrame, axes: dict[str, str]) -> pl.DataFrame:
        """The rows that have a position."""
        sound = pl.all_horizontal(pl.col(axis).abs() < LARGEST_COORDINATE for axis in axes).fill_null(False)
        bad = ~rows.select(sound).to_series()
        if not bad.any():
            return rows
        lost, garbled = rows.filter(bad), pl.repeat(False, int(bad.sum()), eager=True)
        for axis, name in axes.items():
            if name:
                garbled |= self._fault(
                    name, lost[LINE], lost[name], ~(lost[axis].abs() < LARGEST_COORDINATE).fill_null(False)
                )
        self.log.drop("position is not a number", lost[LINE].filter(garbled))
        self.log.drop("no position", lost[LINE].filter(~garbled))
        return rows.filter(~bad)

    def _unfolded(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A row for each point of the geometries."""
        roles = self.roles
        assert roles.geometry and self.spelling
        found = shapes.shapes_of(rows[roles.geometry], self.spelling)
        coordinates, counts = found.coordinates, found.counts
        cells, empty = rows[roles.geometry], pl.Series(counts == 0)
        if cells.dtype == pl.String:
            cells = cells.set(cells.str.contains(r"(?i)^(\[\s*\]|.{0,30}EMPTY)$"), None)
        other = self._fault("geometry", rows[LINE], cells, empty)
        self.log.drop("not a point or a line", rows[LINE].filter(other))
        self.log.drop("no position", rows[LINE].filter(empty & ~other))
        rows = rows.drop(roles.geometry)
        owner = np.repeat(np.arange(len(rows), dtype=np.uint32), counts)
        axes = [pl.Series(name, coordinates[:, axis]) for axis, name in enumerate((X, Y, self.height, M))]
        axes = axes[:2] + [axis.fill_nan(None) for axis in axes[2:] if axis.is_not_nan().any()]
        if not roles.lines:
            return self._placed(rows[owner].with_columns(axes), {X: "", Y: ""}), pl.DataFrame()
        points = rows.select(LINE)[owner].with_columns(*axes, pl.Series(TRACK, owner))
        for name in file_columns(rows):
            listed = (
                name in roles.time
                or rows[name].dtype != pl.String
                or (self.text and name not in (*roles.id, roles.label))
            )
            lists = shapes.as_lists(rows[name]) if listed else None
            values = None if lists is None else shapes.along(lists, counts)
            if name in roles.time and values is None:
                values = (
                    rows[name].gather(owner)
                    if self.starts
                    else pl.Series(name, [None] * len(owner), pl.String)
                )
            if values is not None:
                points, rows = points.with_columns(values), rows.drop(name)
        if self.options.interval and (self.starts or not roles.time):
            steps = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
            points = points.with_columns(pl.Series(STEP, steps.astype(np.uint32)))
        points = self._placed(points, {X: "", Y: ""})
        sizes = pl.Series(_SIZE, np.bincount(points[TRACK].to_numpy(), minlength=len(rows)))
        lines = rows.with_columns(sizes, self._id(rows)).filter(sizes > 0)
        return points.drop(TRACK), lines.drop(
            LINE, PART, *(roles.id if len(roles.id) == 1 else ()), strict=False
        )

    def _fault(self, what: str, lines: pl.Series, cells: pl.Series, failed: pl.Series) -> pl.Series:
        """Which of the failed cells are not simply blank. The first is kept for a message."""
        if not failed.any():
            return failed
        rows = failed.arg_true()
        rows = rows.filter(~blank(cells.gather(rows)))
        if len(rows):
            shown = "" if cells.dtype == pl.Binary else as_text(cells.gather(rows[0]))[0]
            self.faults.setdefault(what, []).append((lines[rows[0]], shown, len(rows)))
        return pl.repeat(False, len(failed), eager=True).scatter(rows, True)

    def require_readable(self, count: int) -> None:
        """A few bad cells are left out and counted. If most are bad, the column is misunderstood."""
        for what, faults in self.faults.items():
            line, cell, _ = min(faults)
            bad = sum(fault[2] for fault in faults)
            if what == "time" and 2 * bad > count:
                raise InputError(
                    f"{quoted(cell)} in {self.log.where(line)} is not a time in a known spelling. "
                    f"Set {spelled('time_format')} to its pattern, {spelled('zone')} if it ends in "
                    f"a zone's name, or {spelled('time')} to none."
                )
            if what == "geometry" and not count:
                raise NoTrajectories("It holds no points or lines, only areas or broken shapes.")
            if what not in ("time", "geometry") and bad > count:
                raise InputError(
                    f"{quoted(cell)} in {self.log.where(line)}, column {quoted(what)}, is not a number."
                )
        if not count:
            raise NoTrajectories(
                "None of its rows has a position" + (" and an id." if self.roles.id else ".")
            )


def _with_mover(
    points: pl.DataFrame, roles: Roles, options: ReadOptions, log: Log
) -> tuple[pl.DataFrame, Roles]:
    """Trips are often numbered anew for each vehicle; then the id needs both."""
    movers = [name for name in names.called("mover", file_columns(points)) if not points[name].null_count()]
    if options.id is not None or PART in points or not movers or not names.called("trip", roles.id):
        return points, roles
    mover = points[movers[0]]
    trips = as_array(points[ID].to_physical())
    values = as_array(mover if mover.dtype.is_integer() else mover.hash())
    last_seen = np.empty(trips.max() + 1, values.dtype)
    last_seen[trips] = values
    if all((last_seen[trips[rows]] == values[rows]).all() for rows in chunks(len(trips), ROWS_A_BATCH)):
        return points, roles
    log.note(f"The same {roles.id[0]} occurs with more than one {mover.name}, so the id is both.")
    ids = (as_text(mover) + "/" + points[ID].cast(pl.String)).cast(pl.Categorical(pl.Categories.random()))
    return points.with_columns(ids.alias(ID)), dataclasses.replace(roles, id=(mover.name, *roles.id))


def _grouped(points: pl.DataFrame, roles: Roles) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Number the tracks, file by file, in the order in which they first appear."""
    if PART in points or roles.id:
        keys = as_array(points[PART] if PART in points else points[ID].to_physical().fill_null(0))
    else:
        keys = np.zeros(len(points), np.uint32)
    track, scratch = np.empty(len(points), np.uint32), np.empty(keys.max() + 1, np.uint32)
    files = as_array(points[FILE])
    firsts, count = [], 0
    for start, stop in pairwise([0, *np.flatnonzero(files[1:] != files[:-1]) + 1, len(files)]):
        own, rows = keys[start:stop], np.arange(start, stop, dtype=np.uint32)
        scratch[own[::-1]] = rows[::-1]  # the first row with a key is written last
        firsts.append(rows[scratch[own] == rows])
        scratch[keys[firsts[-1]]] = np.arange(count, count := count + len(firsts[-1]))
        track[start:stop] = scratch[own]
    first = np.concatenate(firsts)
    ids = points[ID].gather(first) if roles.id else pl.repeat(None, count, eager=True)
    tracks = pl.DataFrame({FILE: files[first], ID: ids.cast(pl.String)})
    return points.drop(FILE, ID, PART, strict=False).with_columns(pl.Series(TRACK, track)), tracks
