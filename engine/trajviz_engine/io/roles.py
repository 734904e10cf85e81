"""Which column is what: as the user says, else by name, else by the values in the first rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.io import names, shapes, times
from trajviz_engine.io.numbers import as_numbers, as_text, blank
from trajviz_engine.io.options import NONE, ReadOptions
from trajviz_engine.io.problems import NoCoordinates, quoted
from trajviz_engine.io.table import FILE, PART, Batch, Log, file_columns

BY_FILE = "file"
"""As an id column: the name of the file that a row is in."""

SAMPLE_ROWS = 20_000
_MOST_UNNAMED = 24
_CALENDAR = ("year", "month", "day", "hour", "minute", "second")


@dataclass(frozen=True)
class Roles:
    id: tuple[str, ...]
    time: tuple[str, ...]
    x: str | None
    y: str | None
    z: str | None
    geometry: str | None
    label: str | None
    lines: bool
    """Whether a row holds a whole trajectory."""

    def as_options(self) -> dict[str, Any]:
        position = {"geometry": self.geometry} if self.geometry else {"x": self.x, "y": self.y or NONE}
        chosen = {"id": "+".join(self.id), "time": "+".join(self.time), "label": self.label}
        return {role: name or NONE for role, name in chosen.items()} | position


def guess_roles(batch: Batch, options: ReadOptions, log: Log) -> Roles:
    return _Guess(batch, options, log).roles()


class _Guess:
    def __init__(self, batch: Batch, options: ReadOptions, log: Log) -> None:
        self.rows, self.named, self.options, self.log = (
            batch.rows.head(SAMPLE_ROWS),
            batch.named,
            options,
            log,
        )
        self.columns = file_columns(self.rows)
        self.given = {role: self._given(role) for role in ("id", "time", "x", "y", "z", "geometry", "label")}
        taken = {name for chosen in self.given.values() for name in chosen or ()}
        self.free = [
            name for name in self.columns if name not in taken and not name.startswith(names.ATTRIBUTE)
        ]

    def roles(self) -> Roles:
        label = self._take("label", lambda: names.called("label", self.free)[:1])
        geometry = self._take("geometry", self._geometry)
        lines = False
        if geometry:
            spelling = shapes.spelling_of(self.rows[geometry[0]])
            if spelling is None:
                raise InputError(
                    f"The column {quoted(geometry[0])} holds no WKT, WKB or lists of coordinates."
                )
            lines = bool(
                shapes.shapes_of(self.rows[geometry[0]].drop_nulls().head(200), spelling).lines.any()
            )
        x = self._take("x", lambda: [] if geometry else self._x())
        y = self._take("y", lambda: self._y(x[0]) if x else [])
        time = self._take("time", lambda: self._time(lines))
        if not geometry and not x:
            x, y = self._unnamed_coordinates(y)
        elif not geometry and not y and self.given["y"] is None and (others := self._numeric(self.free)):
            if not self.named:
                y = self._take(
                    "y", lambda: sorted(others, key=lambda name: abs(self._distance(name, x[0]) - 0.1))[:1]
                )
            elif self.given["x"]:
                raise NoCoordinates("Cannot tell which column holds y.", "y", [*others, NONE])
        z = self._take(
            "z", lambda: [names.HEIGHT] if names.HEIGHT in self.free else self._z(x[0]) if x and y else []
        )
        track = self._take("id", lambda: self._line_id() if lines or PART in self.rows else self._id(time, x))
        one = (chosen[0] if chosen else None for chosen in (x, y, z, geometry, label))
        roles = Roles(tuple(track), tuple(time), *one, lines=lines)  # type: ignore[arg-type, misc]
        if not self.named and not self.given["x"]:
            told = ", ".join(f"{role} is {name}" for role, name in roles.as_options().items() if name != NONE)
            self.log.note(f"The columns have no names. By their values, {told}.", doubt=True)
        return roles

    def _given(self, role: str) -> list[str] | None:
        value: str | None = getattr(self.options, role)
        if value is None:
            return None
        if value in self.columns:
            return [value]
        if value.lower() in (NONE, ""):
            return []
        return [
            self._column(part, role) for part in (value.split("+") if role in ("id", "time") else [value])
        ]

    def _column(self, word: str, role: str) -> str:
        alike = [name for name in self.columns if name.casefold() == word.strip().casefold()]
        if alike:
            return word if word in alike else alike[0]
        if word.isdecimal() and 1 <= int(word) <= len(self.columns):
            return self.columns[int(word) - 1]
        if (role, word) in (("id", BY_FILE), ("z", names.ELEVATION)):
            return word
        raise unknown_name("column", word, self.columns[:40])

    def _take(self, role: str, guess: Callable[[], list[str]]) -> list[str]:
        chosen = self.given[role]
        chosen = guess() if chosen is None else chosen
        self.free = [name for name in self.free if name not in chosen]
        return chosen

    def _geometry(self) -> list[str]:
        if self.given["x"] or self.given["y"] or names.coordinate_pairs(self.free):
            return []
        called = names.called("geometry", self.free)
        spellings = {name: shapes.spelling_of(self.rows[name]) for name in [*called, *self.free]}
        plain = ("wkt", "lists", "brackets")
        return [name for name, how in spellings.items() if how in plain or (how and name in called)][:1]

    def _x(self) -> list[str]:
        pairs = names.coordinate_pairs([*self.free, *(self.given["y"] or ())])
        pairs = [pair for pair in pairs if not self.given["y"] or self.given["y"][0] in pair]
        pairs = [pair for pair in pairs if self._numeric(pair)] or pairs
        if not pairs:
            lone = not names.mentioning("y", self.free) and not names.mentioning("lat", self.free)
            called = [name for name in self.free if names.key(name) == "x"] + names.called(
                "series", self.free
            )
            return called[:1] if lone or self.given["y"] == [] else []
        if len(pairs) > 1 and not names.called("lon", pairs[0]) and not names.called("x", pairs[0]):
            self.log.note(
                f"Several pairs of columns could be the position; took {' and '.join(pairs[0])}.", True
            )
        return [name for name in pairs[0] if name in self.free][:1]

    def _y(self, x: str) -> list[str]:
        for role, other in ("lon", "lat"), ("x", "y"), ("lat", "lon"), ("y", "x"):
            if names.mentioning(role, [x]) and (y := names.partner(x, role, other, self.free)):
                return [y]
        return []

    def _z(self, x: str) -> list[str]:
        if not self.named:
            likely = self._numeric(self.free) if len(self.columns) == 3 else self._fractional()
            return [name for name in likely if self._distance(name, x) == 2]
        z = names.partner(x, "x", "z", self.free)
        return [z] if z and self._numeric([z]) else []

    def _unnamed_coordinates(self, y: list[str]) -> tuple[list[str], list[str]]:
        numeric = self._numeric(self.free)
        if not numeric or len(self.columns) > (1 if self.named else _MOST_UNNAMED):
            question = "Cannot tell which columns hold the coordinates."
            raise NoCoordinates(question, "x", numeric or self.columns)
        found = self._fractional()[:2]
        if len(found) < 2:
            found = numeric[-2:]
        if len(self.columns) == len(numeric) == 3:
            found = numeric[1:] if self._runs(numeric[0]) else numeric[:2]
        if y or self.given["y"] == []:
            found = [found[0], *y]
        elif len(found) == 2 and self._reach(found[0]) <= 90 < self._reach(found[1]) <= 180 and self.timed:
            found.reverse()
        self.free = [name for name in self.free if name not in found]
        return found[:1], found[1:]

    @property
    def timed(self) -> bool:
        """Whether a column of clock times has been taken."""
        taken = [name for name in self.columns if name not in self.free]
        return any(times.kind_of(self.rows[name]) == "dates" or self._reach(name) > 1e8 for name in taken)

    def _time(self, lines: bool) -> list[str]:
        called = names.mentioning("time", self.free)
        if lines:
            listed = [name for name in called if shapes.as_lists(self.rows[name]) is not None]
            return listed[:1] or (called[:1] if self.options.interval else [])
        kinds = {name: times.kind_of(self.rows[name]) for name in self.free}
        parts = [next((name for name in self.free if names.key(name) == part), "") for part in _CALENDAR]
        if all(parts[:3]) and not any(kinds[name] == "dates" for name in called):
            return parts[: [*parts, ""].index("")]
        dates = [name for name in [*called, *self.free] if kinds[name] == "dates"]
        clocks = [name for name in [*called, *self.free] if kinds[name] == "clock"]
        full = [name for name in dates if self._has_time_of_day(name)]
        days = [name for name in dates if name not in full]
        best = next((name for name in called if kinds[name]), None)
        if days and clocks and (best is None or best in days or best in clocks):
            return [days[0], clocks[0]]
        if full and (best in days or best in clocks) and full[0] in called:
            return full[:1]
        if best:
            if days and kinds[best] == "numbers" and self._reach(best) < 1e8:
                self.log.note(f"The times are {quoted(best)} alone, without {quoted(days[0])}.", doubt=True)
            return [best]
        if unreadable := [
            name for name in names.called("time", self.free) if not blank(self.rows[name]).all()
        ]:
            return unreadable[:1]
        varying = [
            name for name in full + days + clocks if self.rows[name].n_unique() > self.rows.height**0.5
        ]
        # A column that is blank so far may have times further down.
        return varying[:1] or (names.called("time", self.free)[:1] if self.named else self._unnamed_time())

    def _unnamed_time(self) -> list[str]:
        numeric = self._numeric(self.free)
        for name in numeric:
            values = as_numbers(self.rows[name]).drop_nulls()
            steps = values.diff().drop_nulls()
            steady = len(steps) and max((steps > 0).sum(), (steps < 0).sum()) > 0.6 * len(steps)
            if steady and values.min() > 6e8:  # type: ignore[operator]
                return [name]
        for name in numeric[:-2][:2]:
            gaps = as_numbers(self.rows[name]).diff().drop_nulls().to_numpy()
            # Among three columns, a rising first one may as well be x; only an even beat makes it time.
            if len(gaps) > 3 and np.mean(gaps > 0) > (0.7 if len(numeric) > 3 else 0.999):
                usual = np.median(gaps)
                if len(numeric) > 3 or np.mean(np.abs(gaps - usual) <= 0.2 * usual) > 0.8:
                    return [name]
        return []

    def _line_id(self) -> list[str]:
        called = [name for name in names.mentioning("id", self.free) if self._plain(name)]
        distinct = [name for name in called if self.rows[name].n_unique() > 0.9 * self.rows.height]
        return (called if PART in self.rows else distinct or called)[:1]

    def _id(self, time: list[str], x: list[str]) -> list[str]:
        called = names.mentioning("id", [*self.free, *(self.given["label"] or ())])
        called = [name for name in called if self._plain(name) and not self._is_heading(name)]
        repeating = [name for name in called if self.rows[name].drop_nulls().is_duplicated().any()]
        known = names.called("id", repeating)
        if len(known) > 1 and names.key(known[0]) == "id" and self._numbers_points(known[0], known[1], time):
            known.pop(0)
        if known and (names.key(known[0]) != "name" or 2 * self.rows[known[0]].count() > self.rows.height):
            return known[:1]
        for name in called:  # a row for each: single fixes of many ships, unless it only counts rows
            if name not in repeating and names.called("id", [name]) and not self._counts_rows(name, time):
                return [name]
        others = [name for name in self.free if name not in known and self._plain(name)]
        others = [name for name in others if self.rows[name].n_unique() * 2 <= self.rows.height]
        others = [name for name in others if not self.rows[name].null_count()]
        leading = [
            name for name in others if x and self._distance(name, x[0]) < 0 and name in self.columns[:2]
        ]
        found = [name for name in repeating if name in others] or ([] if self.named else leading)
        found = found or [name for name in others if time and self._sorts_out(name, time)]
        if found and self.named:
            self.log.note(f"Took the column {quoted(found[0])} for the trajectory's id.", doubt=True)
        elif not found and leading and self.rows[leading[0]].n_unique() > 1:
            self.log.note(f"All rows are one trajectory, unless {quoted(leading[0])} is the id.", doubt=True)
        elif (
            not found
            and not time
            and (
                own := [
                    name for name in called if name not in repeating and name not in self._numeric([name])
                ]
            )
        ):
            self.log.note(
                f"Each row has its own {own[0]}. If the rows are places, they are no trajectory.", doubt=True
            )
        return found[:1]

    def _is_heading(self, name: str) -> bool:
        """Flight exports call the course over ground `track`."""
        values = as_numbers(self.rows[name]).drop_nulls()
        if names.key(name) != "track" or not len(values):
            return False
        aircraft = {"icao24", "icao", "hex", "callsign", "flight", "groundspeed"} & set(
            map(names.key, self.columns)
        )
        return bool(aircraft) or bool((values != values.floor()).any())

    def _numbers_points(self, name: str, track: str, time: list[str]) -> bool:
        """Whether a column counts the points of each track, and starts anew with the next."""
        values = pl.col(name).cast(pl.String).cast(pl.Int64, strict=False)
        counting = self.rows.select((values.diff().over(track) == 1).mean()).item() or 0
        return counting > 0.95 and (not time or self.rows.n_unique([track, *time]) > 0.95 * len(self.rows))

    def _counts_rows(self, name: str, time: list[str]) -> bool:
        """Whether a column in which no value repeats names the rows rather than what moves."""
        if names.key(name) not in ("id", "objectid", "uid", "name", "title"):
            return False
        if time and len(self.rows) == SAMPLE_ROWS and self.rows.n_unique(time) < 20:
            return False  # the first snapshots of a crowd
        if len(self.rows) > 20 or names.key(name) != "id":
            return True
        values = as_text(self.rows[name]).cast(pl.Int64, strict=False)
        return len(values) > 1 and not values.null_count() and bool((values.diff() == 1).all())

    def _sorts_out(self, name: str, time: list[str]) -> bool:
        """Whether times that repeat in a file stop repeating once its rows are grouped by this column."""
        rows = self.rows.select(*time, name, *([FILE] if FILE in self.rows else []))
        before, after = len(rows) - rows.drop(name).n_unique(), len(rows) - rows.n_unique()
        return before > 0.2 * len(rows) and after < 0.05 * before and name not in self._fractional()

    def _runs(self, name: str) -> bool:
        """Whether a column has several whole numbers, each in one long stretch of rows, as ids are."""
        stretches = len(self.rows[name].rle())
        return (
            name not in self._fractional()
            and 1 < stretches == self.rows[name].n_unique() <= len(self.rows) / 3
        )

    def _has_time_of_day(self, name: str) -> bool:
        text = as_text(self.rows[name].head(2000))
        return bool(
            text.str.contains(r":|\d{12}|T\d{4}").any() and not text.str.contains("[ T]00:00:00").all()
        )

    def _plain(self, name: str) -> bool:
        cells = self.rows[name]
        return not cells.dtype.is_nested() and cells.dtype != pl.Binary and cells.count() > 0

    def _numeric(self, columns: Iterable[str]) -> list[str]:
        some = {name: self.rows[name].drop_nulls().head(200) for name in columns if self._plain(name)}
        return [name for name, cells in some.items() if 2 * as_numbers(cells).count() > (~blank(cells)).sum()]

    def _fractional(self) -> list[str]:
        numeric = self._numeric(self.free)
        return [
            name
            for name in numeric
            if as_text(self.rows[name].head(2000)).str.contains(r"[.,]\d*[1-9]").any()
        ]

    def _reach(self, name: str) -> float:
        return float(as_numbers(self.rows[name].head(2000)).abs().median() or 0)  # type: ignore[arg-type]

    def _distance(self, name: str, other: str) -> int:
        return self.columns.index(name) - self.columns.index(other)
