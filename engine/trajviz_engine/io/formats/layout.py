"""Where the table is among the first rows of a text file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.io import limits, names
from trajviz_engine.io.problems import NoTrajectories, spelled
from trajviz_engine.io.table import LINE, Log, column_names, file_columns

HEAD_ROWS = 300
COMMENTS = ("#", "%", "//")

_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean")
_VALUE = re.compile(
    r"""[-+−(]?[.,]?\d(?:[\d.\s]*,)?[\d.\s]*(?:(?<=[\d.])[eE][-+]?\d+)?(?<!,)[-)°NSEW]?
    | \d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}(?:[ T]\d[\d:.+\-Z\s]*(?:[AP]M|UTC)?)? | \d+:\d\d[\d:.]*[NSEW]?
    | (?:[NSEW]\s?)?\d+[°º][\d\s.'"′″’”]*[NSEW]? | [NSEW]\s?\d+[.\s][\d\s.]+""",
    re.VERBOSE,
)
_GEOMETRY = re.compile(
    r"\[\s*[\[(]|(?:SRID=\d+;)?(?:MULTI)?(?:POINT|LINESTRING)[ ZM]*\(|0[01][0-9A-F]{40}", re.IGNORECASE
)


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    header: int
    """The row of the names, from 1; 0 if there is none."""
    skip: int
    """The rows above the data."""


def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date or a geometry, as opposed to a word."""
    if _GEOMETRY.match(cell):
        return cell.endswith((")", "]")) or cell.isalnum()
    return len(cell) < 50 and bool(_VALUE.fullmatch(cell))


def find_layout(rows: Sequence[Sequence[str]], header: int | None) -> Layout:
    """`rows` are stripped cells; `header` is the user's choice."""
    rows = [_trimmed(row) for row in rows]
    limits.require_at_most(max(map(len, rows), default=0), limits.COLUMNS, "columns")
    values = [0 if _is_comment(row) and not row[0][1:].isalnum() else sum(map(is_value, row)) for row in rows]
    if header and header > len(rows):
        raise InputError(f"There is no line {header} among its first {len(rows)}, where the header must be.")
    data = [index for index, count in enumerate(values) if count and index >= (header or 0)]
    sizes = Counter(len(rows[index]) for index in data)
    width = max(sizes, key=lambda size: (sizes[size], size), default=0)
    usual = sorted(values[index] for index in data)[len(data) // 2] if data else 0
    start = next((i for i in data if values[i] >= min(usual, 2) and 2 * len(rows[i]) > width), len(rows))
    if header is None:
        header = _header(rows[:start], values, width)
    if not header:
        if not data:
            raise NoTrajectories("It holds no table of numbers.")
        return Layout(column_names([""] * max(sizes)), 0, start)
    cells = _names(rows[header - 1], width)
    if len(cells) == width - 1 and all(rows[index][0] == str(n) for n, index in enumerate(data, 1)):
        cells = ["", *cells]  # R gives its row names no heading
    elif len(cells) < width and not _is_comment(rows[header - 1]):
        raise InputError(
            f"Line {header} names {len(cells)} columns, but the rows have {width}. If commas mark decimals too, "
            f"export it again with semicolons; otherwise set {spelled('separator')} or {spelled('header')}."
        )
    return Layout(column_names(cells + [""] * (width - len(cells))), header, header)


def without_blank_rows(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows[file_columns(rows)[0]].null_count():
        return rows
    return rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))


def without_total(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """A last row of sums would be a point far away."""
    for name in file_columns(rows)[:2] if len(rows) > 1 else ():
        last = rows[name][-1]
        if isinstance(last, str) and last.lower().rstrip(":") in _TOTALS and last != rows[name][-2]:
            log.drop("row of totals", rows[LINE].tail(1))
            return rows.head(-1)
    return rows


def _header(above: Sequence[list[str]], values: Sequence[int], width: int) -> int:
    """The row that names the most roles, or else the last full row of words."""
    best, most = 0, 0
    for index, row in enumerate(above):
        cells = _names(row, width)
        roles = names.roles_named(cells)
        if _is_comment(row):
            fits = roles >= (2 if len(cells) == width else 3) and len(cells) >= width - 2
        else:
            fits = bool(cells) and (roles >= 2 or (not values[index] and len(cells) >= width))
        if fits and roles >= most:
            best, most = index + 1, roles
    return best


def _names(row: list[str], width: int) -> list[str]:
    if not _is_comment(row):
        return row
    first = row[0].lstrip("#%/ ")
    if len(row) == 1 and width > 1:
        return first.split()
    return [first, *row[1:]] if first or len(row) <= width else row[1:]


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith(COMMENTS)


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = list(row)
    while cells and not cells[-1]:
        cells.pop()
    return cells
