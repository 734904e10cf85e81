"""Fixes as a dataset: one id a trajectory, points in time order, and no two at the same moment."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, report
from trajviz_engine.core.text import unused
from trajviz_engine.io import names
from trajviz_engine.io.fixes import ID, TRACK, X, Y, Z, stacked
from trajviz_engine.io.problems import NoTrajectories, quoted, spelled
from trajviz_engine.io.settling import JOINS, LABEL, SECONDS, Settled
from trajviz_engine.io.table import FILE, LINE, ROWS_A_BATCH, Log, as_array, file_columns


def assemble(groups: list[Settled], stems: Sequence[str], log: Log) -> Dataset:
    """Empties `groups`, so that each column is freed once it has been used. `stems` name the files."""
    report(None, "Sorting into trajectories")
    geographic = groups[0].geographic
    points, tracks = _together(groups, stems)
    if not len(points):
        raise NoTrajectories("None of its rows has a whole position.")
    if len(stems) > 1:
        points, tracks = _joined_across_files(points, tracks, log)
    tracks = tracks.with_columns(_unique_ids(tracks, stems, log))
    columns = points.to_dict()
    del points
    track = as_array(columns.pop(TRACK))
    axes = [columns.pop(axis) for axis in (X, Y, Z) if axis in columns]
    times = as_array(columns.pop(SECONDS)) if SECONDS in columns else None
    lines = columns.pop(LINE)
    rows: Ints | None
    if times is None:
        rows = _order(track, None)
    else:
        rows, cleaned = _in_time_order(track, times, axes, lines, tracks[ID], log)
        if cleaned is not times:  # what was set aside stays at hand
            columns[unused("recorded_seconds", columns)] = pl.Series(
                np.where(np.isnan(cleaned), times, np.nan)
            ).fill_nan(None)
        times = _taken(cleaned, rows)
        del cleaned
    counts = np.diff(np.searchsorted(_taken(track, rows), np.arange(len(tracks) + 1, dtype=track.dtype)))
    del track, lines
    offsets = offsets_of(counts[counts > 0])
    coordinates = np.empty((offsets[-1], len(axes)))
    for axis in range(len(axes)):
        coordinates[:, axis] = _taken(as_array(axes.pop(0)), rows)
    table, point_table = _tables(tracks.filter(pl.Series(counts > 0)), columns, rows, offsets)
    return Dataset(coordinates, offsets, table, times, geographic, point_table)


def _together(groups: list[Settled], stems: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    def kind(group: Settled) -> str:
        dims = sum(axis in group.points for axis in (X, Y, Z))
        return f"{'geographic' if group.geographic else 'planar'} {dims}D"

    for other in groups[1:]:
        if kind(other) != kind(groups[0]):
            one, two = (
                f"{quoted(stems[each.tracks[FILE][0]])} is {kind(each)}" for each in (groups[0], other)
            )
            raise InputError(f"These files cannot be one dataset: {one} and {two}. Open them separately.")
    firsts = offsets_of([len(group.tracks) for group in groups])
    points = [
        g.points.with_columns(pl.col(TRACK) + int(first)) if first else g.points
        for g, first in zip(groups, firsts)
    ]
    tracks = [group.tracks for group in groups]
    groups.clear()
    return stacked(points), stacked(tracks)


def _joined_across_files(
    points: pl.DataFrame, tracks: pl.DataFrame, log: Log
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A ship in two daily files is one trajectory; truth and estimate of the same drive are two."""
    shared = (
        tracks.with_row_index(TRACK)
        .filter(JOINS, pl.col(ID).is_not_null())
        .filter(pl.col(ID).is_duplicated())
    )
    if not len(shared):
        return points, tracks
    spans = points.group_by(TRACK).agg(start=pl.col(SECONDS).min(), end=pl.col(SECONDS).max())
    spans = shared.select(TRACK, ID).join(spans, TRACK).sort("start")
    spans = spans.with_columns(overlaps=(pl.col("start") < pl.col("end").cum_max().shift()).over(ID))
    if 2 * spans["overlaps"].sum() > spans["overlaps"].count():
        fixes = points.select(name for name in (TRACK, SECONDS, X, Y) if name in points).unique()
        fixes = fixes.join(shared.select(TRACK, ID), TRACK).drop(TRACK)
        if 20 * (len(fixes) - fixes.n_unique()) < len(fixes):  # unless the exports merely overlap
            return points, tracks
    log.note(
        f"Ids that occur in several files are joined. To keep them apart, set {spelled('id')} to file+COLUMN."
    )
    target = np.arange(len(tracks), dtype=np.uint32)
    target[shared[TRACK].to_numpy()] = shared.select(pl.col(TRACK).min().over(ID)).to_series().to_numpy()
    kept = target == np.arange(len(tracks))
    renumbered = (np.cumsum(kept, dtype=np.uint32) - 1)[target]
    return points.with_columns(pl.Series(TRACK, renumbered[points[TRACK].to_numpy()])), tracks.filter(
        pl.Series(kept)
    )


def _unique_ids(tracks: pl.DataFrame, stems: Sequence[str], log: Log) -> pl.Series:
    """A track with no id takes its file's name, or its position if the file has several."""
    ids = tracks[ID]
    if len(rounded := ids.filter(ids.str.contains(r"^\d(?:[.,]\d+)?E\+\d\d$"))):
        log.note(
            f"A spreadsheet has rounded ids such as {quoted(rounded[0])}, so several may have become one.",
            True,
        )
    if not ids.null_count() and ids.n_unique() == len(ids):
        return ids
    frame = tracks.select(ID, FILE, stem=pl.Series(stems).gather(tracks[FILE]))
    alone, name, stem = pl.len().over(FILE) == 1, pl.col(ID), pl.col("stem")
    position = pl.int_range(pl.len()).over(FILE).cast(pl.String)
    frame = frame.with_columns(name.fill_null(pl.when(alone).then(stem).otherwise(position)))
    if frame.n_unique([FILE, ID]) > frame[ID].n_unique():
        frame = frame.with_columns(pl.when(alone).then(stem).otherwise(stem + "/" + name).alias(ID))
    if repeats := len(frame) - frame[ID].n_unique():
        log.note(f"Repeated ids got a number after them, such as (2): {repeats:,} in all.")
    while frame[ID].n_unique() < len(frame):
        turn = pl.int_range(1, pl.len() + 1).over(ID)
        frame = frame.with_columns(
            pl.when(turn > 1).then(pl.format("{} ({})", name, turn)).otherwise(name).alias(ID)
        )
    return frame[ID]


def _taken(values: np.ndarray, rows: Ints | None) -> np.ndarray:
    return values if rows is None else values[rows]


def _order(track: Ints, times: Floats | None) -> Ints | None:
    """The stable order by track and time; None if the rows are in it already."""
    rows = _by_track(track, None) if (track[1:] < track[:-1]).any() else None
    if times is None or not _neighbours(np.less, track, times, rows).size:
        return rows
    del rows
    # Files that are newest first, or in sorted pieces, take linear time in this sort too.
    return _by_track(track, np.argsort(times, kind="stable").astype(np.uint32))


def _by_track(track: Ints, rows: Ints | None) -> Ints:
    """NumPy sorts 16-bit keys by radix, in linear time."""
    for shift in (0, 16) if track.max() >> 16 else (0,):
        keys = _taken((track >> shift).astype(np.uint16), rows)
        order = np.argsort(keys, kind="stable")
        rows = order.astype(np.uint32) if rows is None else rows[order]
        del order
    return cast(Ints, rows)


def _neighbours(relation: np.ufunc, track: Ints, times: Floats, rows: Ints | None) -> Ints:
    """The positions in the order whose time is in this relation to that of the track's point before."""
    found = [np.empty(0, np.uint32)]
    for part in chunks(len(track if rows is None else rows) - 1, ROWS_A_BATCH):
        both = slice(part.start, part.stop + 1)
        by_track, by_time = (each[both] if rows is None else each[rows[both]] for each in (track, times))
        related = relation(by_time[1:], by_time[:-1]) & (by_track[1:] == by_track[:-1])
        found.append((np.flatnonzero(related) + part.start + 1).astype(np.uint32))
    return np.concatenate(found)


def _in_time_order(
    track: Ints, times: Floats, axes: list[pl.Series], lines: pl.Series, ids: pl.Series, log: Log
) -> tuple[Ints | None, Floats]:
    """The rows to keep, in order, and the times, which are NaN throughout a track where they are of no use."""

    def mostly(rows: Ints | Flags) -> Flags:
        return np.asarray(
            2 * np.bincount(track[rows], minlength=len(ids)) > np.bincount(track, minlength=len(ids))
        )

    def set_aside(tracks: Flags, why: str, doubt: bool) -> Floats:
        which = quoted(ids[int(np.argmax(tracks))]) + (
            f" and {tracks.sum() - 1:,} more" if tracks.sum() > 1 else ""
        )
        log.note(f"The times of {which} are set aside and the points kept in the file's order: {why}", doubt)
        return np.where(tracks[track], np.nan, times)

    kept = None
    if (missing := np.isnan(times)).any():
        untimed = mostly(missing)
        if (partly := untimed & (np.bincount(track[~missing], minlength=len(ids)) > 0)).any():
            times = set_aside(partly, "most points have none.", False)
        missing &= ~untimed[track]
        log.drop("no valid time", lines.filter(pl.Series(missing)))
        kept = np.flatnonzero(~missing)
    rows = _sorted_rows(track, times, kept)
    repeated, clashing = _same_moments(track, times, axes, rows)
    if len(clashing) and (coarse := mostly(clashing)).any():
        times = set_aside(coarse, f"most points share theirs. Is {spelled('id')} the right column?", True)
        rows = _sorted_rows(track, times, kept)
        repeated, clashing = _same_moments(track, times, axes, rows)
    if len(repeated) or len(clashing):
        log.drop("repeated row", lines.gather(repeated))
        log.drop("second position at the same time", lines.gather(clashing))
        keep = np.ones(len(track), bool)
        keep[repeated] = keep[clashing] = False
        rows = np.flatnonzero(keep) if rows is None else rows[keep[rows]]
    return rows, times


def _sorted_rows(track: Ints, times: Floats, kept: Ints | None) -> Ints | None:
    order = _order(_taken(track, kept), _taken(times, kept))
    return order if kept is None else _taken(kept, order)


def _same_moments(track: Ints, times: Floats, axes: list[pl.Series], rows: Ints | None) -> tuple[Ints, Ints]:
    """The rows with the time of an earlier one: those at a position seen then, and those at another."""
    later = _neighbours(np.equal, track, times, rows)
    if not len(later):
        return later, later
    involved = np.union1d(later - 1, later)
    original = involved if rows is None else rows[involved]
    fixes = pl.DataFrame(
        [
            pl.Series(TRACK, track[original]),
            pl.Series(SECONDS, times[original]),
            *(axis.gather(original) for axis in axes),
        ]
    )
    new = fixes.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    return original[~new], original[new & np.isin(involved, later)]


def _changes(values: pl.Series, inside: Flags) -> bool:
    for rows in chunks(len(values) - 1, ROWS_A_BATCH):
        later = slice(rows.start + 1, rows.stop + 1)
        if (values[later].ne_missing(values[rows]) & pl.Series(inside[later])).any():
            return True
    return False


def _tables(
    tracks: pl.DataFrame, columns: dict[str, pl.Series], rows: Ints | None, offsets: Ints
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """A column that never changes along a trajectory is an attribute of it."""
    table = {"id": tracks[ID]} | (
        {"label": tracks[LABEL]} if LABEL in tracks and tracks[LABEL].count() else {}
    )
    varying: dict[str, pl.Series] = {}

    def free(name: str) -> str:
        return unused(name.removeprefix(names.ATTRIBUTE) or name, {"label", *table, *varying})

    for name in file_columns(tracks):
        if tracks[name].count():
            table[free(name)] = tracks[name]
    inside = np.ones(offsets[-1], bool)
    inside[offsets[:-1]] = False
    for name in list(columns):
        report(None)
        values = columns.pop(name)
        values = values if rows is None else values.gather(rows)
        if not values.count():
            continue
        if names.called("elevation", [name]) or _changes(values, inside):
            varying[free(name)] = values
        else:
            table[free(name)] = values.gather(offsets[:-1])
    return pl.DataFrame(table), pl.DataFrame(varying) if varying else None
