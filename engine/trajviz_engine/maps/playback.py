"""Where the tracks are at a moment, with trails behind them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Colour, Dots, Layer, Links
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.maps.projection import map_box, point_numbers, some_of
from trajviz_engine.maps.scene import Scene

MOST_MOVING = 400
_MOST_SEGMENTS = 2400
_FRAMES_A_SECOND = 30
_MOST_FRAMES = 100_000_000
_FADES = (1.0, 0.6, 0.32, 0.14)


def _moment_parameter(which: str) -> Any:
    help = (
        f"When playback {which}s: a date and time such as 2020-06-30 14:00, in UTC, or a number of seconds."
    )
    return parameter(None, help, unset="auto")


class Playback(Parameters):
    """Data without times plays one point a second, so seconds count its points."""

    clock: Literal["shared", "own_start"] = parameter(
        "shared", "Shared plays the times as they are. Own start lets all tracks set out together."
    )
    start: str | None = _moment_parameter("start")
    end: str | None = _moment_parameter("end")
    speed: float | None = parameter(
        None,
        "Seconds of the data in a second of playback.",
        unit="×",
        low=1e-9,
        high=1e12,
        slider=(0.1, 1e5),
        unset="auto",
    )
    trail: float | None = parameter(
        None, "How far back a trail reaches.", unit="s", low=0, high=1e12, slider=(0.05, 1e6), unset="auto"
    )

    def check(self) -> None:
        start, end = (None if moment is None else parse_moment(moment) for moment in (self.start, self.end))
        if start is not None and end is not None and end <= start:
            raise InputError("The end must come after the start.")


def parse_moment(moment: str) -> float:
    """Seconds, or an ISO date and time as Unix time."""
    try:
        seconds = float(moment)
    except ValueError:
        try:
            stamp = datetime.fromisoformat(moment.strip())
            seconds = stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp()
        except ValueError:
            seconds = math.nan
    if not abs(seconds) < 1e18:
        raise InputError(f"{moment!r:.40} is not a time. Type one such as 2020-06-30 14:00, or seconds.")
    return seconds


@dataclass(frozen=True, eq=False)
class Clock:
    """The time of every point, and the first and last of every track; NaN for an untimed one."""

    times: Floats
    firsts: Floats
    lasts: Floats
    dates: bool
    typical: float
    """How long a track lasts."""
    crossing: float
    """How long a brisk one would take to cross the map."""
    busiest: float
    """A moment when many tracks are under way."""
    order: Ints
    """The tracks in a fixed shuffle. When too many move, the first of these are drawn."""


def clock_of(data: Dataset, own_start: bool) -> Clock:
    times = point_numbers(data) if data.times is None else data.times
    if own_start:
        times = times - np.repeat(times[data.offsets[:-1]], data.counts)
    firsts, lasts = times[data.offsets[:-1]], times[data.offsets[1:] - 1]
    starts, ends = np.sort(firsts[~np.isnan(firsts)]), np.sort(lasts[~np.isnan(lasts)])
    spans = (lasts - firsts)[lasts > firsts]
    typical = float(np.median(spans)) if len(spans) else float(ends[-1] - starts[0]) / 10 or 1.0
    moments = np.minimum(starts[:: len(starts) // 2000 + 1] + typical * 0.6, ends[-1])
    moving = np.searchsorted(starts, moments, "right") - np.searchsorted(ends, moments)
    order = np.random.default_rng(0).permutation(len(data))
    moves, pauses = some_of(data.steps[1:]), some_of(times[1:]) - some_of(times[:-1])
    speeds = moves[pauses > 0] / pauses[pauses > 0]
    brisk = float(np.quantile(speeds[speeds > 0], 0.8)) if (speeds > 0).any() else 0.0
    crossing = float(np.linalg.norm(np.ptp(map_box(data), axis=0))) / brisk if brisk else math.inf
    dates = data.has_clock and not own_start
    return Clock(times, firsts, lasts, dates, typical, crossing, float(moments[moving.argmax()]), order)


class Timeline:
    """A scene's playback, with the automatic values filled in."""

    def __init__(self, scene: Scene, playback: Playback) -> None:
        self.scene, self.own_start = scene, playback.clock == "own_start"
        clock = self.clock = scene.data.derived(clock_of, self.own_start)
        first, last = float(np.nanmin(clock.firsts)), float(np.nanmax(clock.lasts))
        self.start = first if playback.start is None else parse_moment(playback.start)
        self.end = last if playback.end is None else parse_moment(playback.end)
        self.note = ""
        if self.start > last or self.end < first or self.end < self.start:
            self.note = (
                f"The data runs from {self.describe(first)} to {self.describe(last)}, "
                "outside the playback's start and end, so all of it plays."
            )
            self.start, self.end = first, last
        span = self.end - self.start
        self.speed = playback.speed or text.round_number(
            (min(span, clock.typical * 2, clock.crossing) or 1.0) / 12
        )
        self.trail = (
            playback.trail
            if playback.trail is not None
            else text.round_number(min(clock.typical / 2, self.speed * 2))
        )
        self.seconds = max(span / self.speed, 1e-3)
        self.frames = int(min(math.ceil(self.seconds * _FRAMES_A_SECOND), _MOST_FRAMES)) + 1
        self._breaks = np.flatnonzero(~scene.lines.joined)
        self._shuffled = clock.firsts[clock.order], clock.lasts[clock.order]

    def moment(self, frame: int) -> float:
        return self.start + (self.end - self.start) * frame / (self.frames - 1)

    def frame_at(self, moment: float) -> int:
        share = (moment - self.start) / (self.end - self.start or 1.0)
        return round(min(max(share, 0.0), 1.0) * (self.frames - 1))

    def describe(self, moment: float) -> str:
        return text.clock_time(moment) if self.clock.dates else self.lapse(moment)

    def lapse(self, seconds: float) -> str:
        if self.scene.data.times is None:
            return f"{text.number(seconds, 3)} points"
        return text.duration(seconds)

    def positions(self, tracks: Ints, moment: float) -> Floats:
        """The fractional row that each track has reached; its first or last outside its time."""
        times, offsets = self.clock.times, self.scene.lines.offsets
        low, high = offsets[tracks], offsets[tracks + 1] - 1
        last = high
        while (low < high).any():
            middle = (low + high + 1) // 2
            reached = times[middle] <= moment
            low, high = np.where(reached, middle, low), np.where(reached, high, np.maximum(middle - 1, low))
        after = np.minimum(low + 1, last)
        pause = times[after] - times[low]
        share = np.divide(moment - times[low], pause, out=np.zeros(len(low)), where=pause > 0)
        positions: Floats = low + np.clip(share, 0, 1) * self.scene.lines.joined[after]
        return positions

    def points(self, positions: Floats) -> Floats:
        points, rows = self.scene.lines.points, positions.astype(np.int64)
        before, after = points[rows], points[np.minimum(rows + 1, len(points) - 1)]
        between: Floats = before + (after - before) * (positions - rows)[..., None]
        return between

    def layers(self, moment: float) -> tuple[list[Layer], int]:
        """The heads and trails, and how many tracks are under way."""
        firsts, lasts = self._shuffled
        showing = self.clock.order[(firsts <= moment) & (lasts >= moment - self.trail)]
        moving = int((self.clock.lasts[showing] >= moment).sum())
        tracks = showing[:MOST_MOVING]
        marks = [
            self.positions(tracks, moment - self.trail * age) for age in np.linspace(0, 1, len(_FADES) + 1)
        ]
        colouring, offsets = self.scene.colouring, self.scene.lines.offsets
        groups: list[tuple[Colour, Any]] = [("accent", np.ones(len(tracks), bool))]
        if colouring.is_categorical and colouring.shades is not None:
            shades = colouring.shades[offsets[tracks]]
            groups = [(colouring.colour(shade), shades == shade) for shade in np.unique(shades)]
        layers: list[Layer] = []
        for fade, newer, older in reversed(list(zip(_FADES, marks, marks[1:]))):
            starts, ends, drawn = self._stretches(older, newer)
            for colour, members in groups:
                kept = drawn & members[:, None]
                layers.append(Links(starts[kept], ends[kept], 1.8, colour=colour, opacity=fade, fit=False))
        heads, under_way = self.points(marks[0]), self.clock.lasts[tracks] >= moment
        layers += [
            Dots(heads[members & under_way], 5.5, colour=colour, fit=False) for colour, members in groups
        ]
        return layers, moving

    def _stretches(self, older: Floats, newer: Floats) -> tuple[Floats, Floats, Any]:
        """Each track's segments between two positions, through fewer of its points if there are too many."""
        sizes = np.ceil(newer) - np.floor(older)
        most = int(max(1, min(sizes.max(initial=1), _MOST_SEGMENTS // len(_FADES) // max(len(older), 1) + 2)))
        strides = np.maximum(np.ceil(sizes / most), 1)[:, None]
        along = np.clip(
            np.floor(older)[:, None] + strides * np.arange(most + 1), older[:, None], newer[:, None]
        )
        points, piece = self.points(along), np.searchsorted(self._breaks, along, "right")
        return points[:, :-1], points[:, 1:], (np.diff(along) > 0) & (np.diff(piece) == 0)
