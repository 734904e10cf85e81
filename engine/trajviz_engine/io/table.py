"""What every format hands on: batches of rows, and a log of what was decided or left out."""

import dataclasses
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.progress import report
from trajviz_engine.core.text import unused

# The reader's own columns. No file's column is given a name that starts with this sign.
OWN = "\x1f"
FILE = OWN + "file"
LINE = OWN + "line"
"""The line or row in the file; in JSON and GIS files, the number of the feature.

Past the first file, the file's number is in the upper 32 bits.
"""
PART = OWN + "part"
"""Numbers the trajectories of a format that keeps them apart itself."""

ROWS_A_BATCH = 250_000
_EXAMPLES = 10


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive rows of a file, under the file's own column names, with `LINE`."""

    rows: pl.DataFrame
    known: Mapping[str, Any] = field(default_factory=dict)
    """The options that the format itself settles."""
    named: bool = True
    """Whether the file names its columns."""
    text: bool = False
    """Whether the format has no types, so that numbers come as text."""
    places: bool = False
    """Whether the rows are places unless times or ids string them together."""

    @property
    def columns(self) -> list[str]:
        return file_columns(self.rows)

    def of_file(self, number: int) -> "Batch":
        lines = pl.col(LINE).cast(pl.Int64) + (number << 32) if number else pl.col(LINE)
        return dataclasses.replace(
            self, rows=self.rows.with_columns(lines, pl.lit(number, pl.UInt32).alias(FILE))
        )


@dataclass
class Log:
    """Any thread may write to it."""

    guesses: dict[str, Any] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    lines: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """The notes that are about a guess which could well be wrong."""
    files: list[str] = field(default_factory=list)
    _first_line: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def guess(self, **options: Any) -> None:
        """The first word on an option stands."""
        for name, value in options.items():
            if value is not None:
                self.guesses.setdefault(name, value)

    def of_file(self, number: int) -> "Log":
        """The same log, for a format that counts the lines of one file."""
        return dataclasses.replace(self, _first_line=number << 32)

    def where(self, line: int) -> str:
        file, line = divmod(line, 1 << 32)
        return f"line {line}" + (f" of {self.files[file]}" if len(self.files) > 1 else "")

    def examples(self) -> dict[str, list[int]]:
        """For each reason, lines of the first file that had it; a note says which file that is."""
        found = {}
        for reason, lines in sorted(self.lines.items()):
            file = lines[0] >> 32
            found[reason] = [line - (file << 32) for line in lines if line >> 32 == file]
            if len(self.files) > 1:
                self.note(f"The example lines for {reason!r} are in {self.files[file]}.")
        return found

    def note(self, text: str, doubt: bool = False) -> None:
        if text not in self.notes:
            self.notes.append(text)
            if doubt:
                self.doubts.append(text)

    def drop(self, reason: str, lines: Sequence[int] | pl.Series) -> None:
        if len(lines):
            first = [self._first_line + line for line in pl.Series(lines).unique().bottom_k(_EXAMPLES)]
            with self._lock:
                self.dropped[reason] = self.dropped.get(reason, 0) + len(lines)
                self.lines[reason] = sorted({*self.lines.get(reason, ()), *first})[:_EXAMPLES]

    def without(self, rows: pl.DataFrame, bad: pl.Series, reason: str) -> pl.DataFrame:
        """The rows that are not `bad`; the others are counted under the reason."""
        if not bad.any():
            return rows
        self.drop(reason, rows[LINE].filter(bad))
        return rows.filter(~bad.fill_null(False))


def file_columns(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows.columns if not name.startswith(OWN)]


def as_array(cells: pl.Series) -> np.ndarray:
    """A long column for NumPy. polars' own copy would stay in memory for a second after its last use."""
    parts = [part.to_numpy() for part in cells.get_chunks()]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def column_names(names: Iterable[object]) -> list[str]:
    """Names that are neither empty nor repeated, and that polars does not take for a pattern."""
    result: dict[str, None] = {}
    for number, given in enumerate(names, 1):
        name = "" if given is None else str(given).replace(OWN, "").strip()
        if not name or name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"column {number}"
        result[unused(name, result)] = None
    return list(result)


def numbered(rows: pl.DataFrame, first: int = 1) -> pl.DataFrame:
    """A frame from a library, with usable names and `LINE`."""
    return rows.rename(dict(zip(rows.columns, column_names(rows.columns)))).with_row_index(LINE, first)


def in_batches(rows: pl.DataFrame, size: int = ROWS_A_BATCH, **details: Any) -> Iterator[Batch]:
    for start in range(0, len(rows), size):
        report(None)
        yield Batch(rows.slice(start, size), **details)
