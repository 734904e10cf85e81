"""What only a whole column can settle: the date order, the unit of time, and degrees or not."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import counted, unused
from trajviz_engine.core.trajectory import LARGEST_COORDINATE
from trajviz_engine.io import ground, names, times
from trajviz_engine.io.fixes import STEP, TRACK, Fixes, M, X, Y, Z
from trajviz_engine.io.options import NONE, ReadOptions
from trajviz_engine.io.problems import AmbiguousInput, NoTrajectories, quoted, spelled
from trajviz_engine.io.roles import BY_FILE
from trajviz_engine.io.table import LINE, OWN, Batch, Log, as_array

SECONDS = OWN + "seconds"
LABEL = OWN + "label"
JOINS = OWN + "joins"
"""In `tracks`: whether the same id in another file may be the same trajectory."""

_ROWS_FOR_MOTION = 100_000


@dataclass
class Settled:
    """Like `Fixes`, with `SECONDS` if timed, and degrees if geographic."""

    points: pl.DataFrame
    tracks: pl.DataFrame
    geographic: bool
    clock: bool | None
    """Whether times are Unix time; None without times."""


def settle(fixes: Fixes, batch: Batch, options: ReadOptions, apart: bool, log: Log) -> Settled:
    """`apart` says that the format itself tells the trajectories apart."""
    roles = fixes.roles
    seconds, clock = _seconds(fixes, options, log)
    points = fixes.points.drop(
        name for name in fixes.points.columns if name.startswith((times.TIME, times.ZONED, STEP))
    )
    fixes.points = pl.DataFrame()  # frees the columns as they are replaced
    if seconds is not None:
        points = points.with_columns(pl.Series(SECONDS, seconds))
    if M in points:
        points = points.rename({M: unused("m", points.columns)})
    geographic = False
    if Y in points:
        points, geographic = _on_the_ground(points, fixes, batch, options, bool(clock), log)
    unjoined = not apart and options.id is None and (not roles.id or len(fixes.tracks) == len(points))
    if batch.places and seconds is None and unjoined and len(points) > 1:
        raise NoTrajectories(
            f"It holds {counted(len(points), 'separate point')} with no times and no id in common: places, "
            f"not trajectories. To join them in the order of the file, set {spelled('id')} to none."
        )
    points = _with_z(points, fixes, options, geographic, log)
    tracks = fixes.tracks.with_columns(
        pl.lit(bool(clock) and not apart and BY_FILE not in roles.id).alias(JOINS)
    )
    if roles.label and roles.label in tracks:
        tracks = tracks.rename({roles.label: LABEL})
    elif roles.label:
        labels = points.group_by(TRACK).agg(pl.col(roles.label).drop_nulls().unique(maintain_order=True))
        mixed = (labels[roles.label].list.len() > 1).any()
        if not mixed or options.label:
            first = pl.repeat(None, len(tracks), dtype=pl.String, eager=True)
            tracks = tracks.with_columns(
                first.scatter(labels[TRACK], labels[roles.label].list.first()).alias(LABEL)
            )
        if not mixed:
            points = points.drop(roles.label)
        elif options.label:
            log.note(
                f"The column {quoted(roles.label)} changes along a trajectory; its first value is the label."
            )
        else:
            log.note(f"The column {quoted(roles.label)} changes along a trajectory, so it is not the label.")
            log.guess(label=NONE)
    log.guess(**roles.as_options())
    return Settled(points, tracks, geographic, clock)


def _motion(points: pl.DataFrame, seconds: Floats | None) -> ground.Motion:
    x, y, tracks = (points[name].head(_ROWS_FOR_MOTION).to_numpy() for name in (X, Y, TRACK))
    return ground.Motion.of(x, y, None if seconds is None else seconds[:_ROWS_FOR_MOTION], tracks)


def _seconds(fixes: Fixes, options: ReadOptions, log: Log) -> tuple[Floats | None, bool | None]:
    points, reader = fixes.points, fixes.clock
    elapsed = points[STEP].to_numpy() * (options.interval or 0) if STEP in points else None
    if reader is None:
        if options.interval and elapsed is None:
            elapsed = (
                points.select(pl.int_range(pl.len()).over(TRACK)).to_series().to_numpy() * options.interval
            )
        if elapsed is not None:
            return elapsed, False
        # M may be any measure, such as the distance along a road; only Unix time is sure to be a time.
        if M not in points or options.time or not (points[M] > 1e8).all():
            return None, None
        log.note("The M values of the geometries are read as times.")
        reader = times.TimeReader("M", "numbers", options, "point", ("",))
        points = fixes.points = points.rename({M: times.TIME})
    order = reader.order(points, fixes.first_time, log)
    seconds = as_array(points[times.TIME + order])
    if not np.isfinite(seconds).any():
        return None, None
    clock, zone = reader.kind == "dates", options.zone or names.offset_named(reader.name)
    if reader.kind == "numbers":
        degrees = names.in_degrees(fixes.roles.x or "", fixes.roles.y or "") or options.crs == ground.DEGREES
        unit, clock = reader.unit(seconds, degrees and _motion(points, seconds).speed > ground.FASTEST)
        seconds = times.in_seconds(seconds, unit)
        log.guess(time_unit=unit)
        if unit == "excel" and zone:
            seconds = times.from_zone(seconds, pl.repeat(False, len(points), eager=True), points[TRACK], zone)
        if names.key(reader.name).startswith("frame") and options.interval:
            seconds = seconds * options.interval
    elif reader.kind == "clock":
        seconds = times.past_midnight(seconds, points[TRACK])
    else:
        log.guess(date_order=order or None, zone=None if points[times.ZONED].all() else zone or "UTC")
        if zone:
            seconds = times.from_zone(seconds, points[times.ZONED], points[TRACK], zone)
    return seconds if elapsed is None else seconds + elapsed, clock


def _on_the_ground(
    points: pl.DataFrame, fixes: Fixes, batch: Batch, options: ReadOptions, clock: bool, log: Log
) -> tuple[pl.DataFrame, bool]:
    roles = fixes.roles
    crs = options.crs or _guessed_crs(points, fixes, batch, options, clock, log)
    x, y = as_array(points[X]), as_array(points[Y])
    if crs == ground.DEGREES and fixes.latitude_first:
        x, y, points = y, x, points.rename({X: Y, Y: X})
    if crs == ground.DEGREES and not options.x and not options.y and ground.looks_swapped(x, y):
        log.note(
            "The latitudes run past 90° and the longitudes do not, so the two are read the other way round."
        )
        log.guess(x=roles.y, y=roles.x)
        x, y, points = y, x, points.rename({X: Y, Y: X})
    degrees = ground.in_degrees(x, y, crs)
    log.guess(crs=ground.PLANAR if degrees is None else crs)
    if degrees is None:
        return points, False
    lost = ground.off_the_earth(*degrees)
    if 2 * np.count_nonzero(lost & (x != 181)) > len(lost):
        row = int(np.argmax(lost))
        raise InputError(
            f"The position ({x[row]:.10g}, {y[row]:.10g}) in {log.where(points[LINE][row])} is not on the Earth in "
            f"{quoted(crs)}. Set {spelled('crs')} to the file's coordinate system, or to {ground.PLANAR}."
        )
    zeros = int(np.count_nonzero((x == 0) & (y == 0)))
    if zeros and 2 * zeros < len(x) and np.hypot(np.median(x[:100_000]), np.median(y[:100_000])) > 10:
        log.note(
            f"At exactly 0°, 0°, which receivers write when they have no fix: {counted(zeros, 'point')}."
        )
    if degrees[0] is not x:
        points = points.with_columns(pl.Series(X, degrees[0]), pl.Series(Y, degrees[1]))
    return log.without(points, pl.Series(lost), "position is not on the Earth"), True


def _guessed_crs(
    points: pl.DataFrame, fixes: Fixes, batch: Batch, options: ReadOptions, clock: bool, log: Log
) -> str:
    roles = fixes.roles
    if names.in_degrees(roles.x or "", roles.y or ""):
        return ground.DEGREES
    x, y = as_array(points[X]), as_array(points[Y])
    keys = set(map(names.key, batch.columns))
    if keys & {"planarx", "qw"} or names.key(roles.x or "") in ("tx", "easting"):
        return ground.PLANAR
    if not ground.could_be_degrees(x, y) and not (roles.geometry and ground.could_be_degrees(y, x)):
        return ground.PLANAR
    motion = _motion(points, points[SECONDS].to_numpy() if clock else None)
    # With no times, a geometry's short steps are the only sign: 0.1 is a long step in degrees.
    if not (motion.speed <= ground.FASTEST if clock else roles.geometry and 0 < motion.metres < 10_000):
        return ground.PLANAR
    if (
        not batch.named
        and roles.x
        and roles.y
        and not options.x
        and not options.y
        and ground.could_be_degrees(y, x)
    ):
        question = "The columns have no names, and either coordinate could be the longitude."
        raise AmbiguousInput(question, "x", (roles.x, roles.y))
    if batch.named:
        log.note(
            f"The coordinates look like degrees and are read so. If not, set {spelled('crs')} to planar.",
            True,
        )
    return ground.DEGREES


def _with_z(
    points: pl.DataFrame, fixes: Fixes, options: ReadOptions, geographic: bool, log: Log
) -> pl.DataFrame:
    z = fixes.roles.z
    own = [fixes.height] if fixes.height in points else []
    if z is None and own and options.z is None:
        z = own[0]
    if z and options.z and z not in points:
        raise InputError(f"There is no column {z!r} with a value for each point.")
    if (
        not z
        or z not in points
        or not points[z].count()
        or (geographic and not options.z and z != names.HEIGHT)
    ):
        log.guess(z=NONE)
        return points
    log.guess(z=z)
    points = points.rename({z: Z}).drop(own, strict=False)
    return log.without(points, ~(points[Z].abs() < LARGEST_COORDINATE).fill_null(False), "no z")
