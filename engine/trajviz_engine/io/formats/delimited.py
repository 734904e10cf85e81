"""Delimited text, read in blocks so that the whole file is never in memory as text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.io import limits, names
from trajviz_engine.io.files import File
from trajviz_engine.io.formats import conventions
from trajviz_engine.io.formats.layout import (
    COMMENTS,
    HEAD_ROWS,
    Layout,
    find_layout,
    is_value,
    without_blank_rows,
    without_total,
)
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import quoted, spelled
from trajviz_engine.io.spreadsheets import unshielded
from trajviz_engine.io.table import LINE, OWN, Batch, Log, column_names

_BLOCK = 4 * limits.MEGABYTE
_LONGEST_CELL = 100_000  # the csv module's own limit is not far above
_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_BEFORE_UNIT = re.compile(r"(?<=\w) +(?=[(\[][^\s\d()\[\]]{1,12}[)\]])")  # as in "x (m)"
_SURPLUS = [OWN + "surplus", OWN + "more surplus"]


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    with file.text(options.encoding) as stream:
        head = _whole_lines(stream)
        lines = [line.rstrip("\n") for line in islice(io.StringIO(head), HEAD_ROWS)]
        if conventions.is_geolife(file, lines):
            separator, layout = ",", conventions.GEOLIFE
        else:
            separator = _separator(lines, options.separator)
            rows = [_cells(line, separator) for line in lines]
            layout = find_layout(rows, options.header)
            if separator == " ":
                layout = _with_whole_names(layout, rows)
        log.guess(separator={"\t": "tab", " ": "space"}.get(separator, separator), header=layout.header)
        # Where even the names are in quotes, spaces inside quotes are meant.
        exact = (
            bool(layout.header)
            and lines[layout.header - 1].startswith('"')
            and ' "' not in lines[layout.header - 1].replace('" "', "")
        )
        body = "".join(head.split("\n", layout.skip)[layout.skip :])
        blocks = chain([body], iter(lambda: _whole_lines(stream), ""))
        yield from conventions.recognised(
            _tables(blocks, separator, layout, exact, log), file, layout, separator
        )


def _whole_lines(stream: IO[str]) -> str:
    """The next block, which ends at the end of a line."""
    block, rest = stream.read(_BLOCK), stream.readline(limits.LINE_BYTES + 1)
    limits.require_at_most(len(rest), limits.LINE_BYTES, "characters in one line")
    return block + rest


def _separator(lines: list[str], given: str | None) -> str:
    """The one that splits a header into known names, or else leaves the most characters in values."""
    if given is not None:
        separator = _WORDS.get(given.lower(), given)
        if len(separator.encode()) != 1 or separator in '"\n\r\0':
            raise InputError(f"The separator must be one plain character, tab or space, not {quoted(given)}.")
        return separator
    filled = [line for line in lines if line.strip() and not line.startswith(COMMENTS)]
    some = filled[-20:]
    if some and all(
        line.upper().startswith(("LINESTRING", "MULTILINESTRING")) and line.endswith(")")
        for line in some[1:] or some
    ):
        return "\t"  # one column, whose commas are its own

    def score(separator: str) -> tuple[bool, float]:
        rows = [_cells(line, separator) for line in some if separator in line]
        found = sum(len(cell) for row in rows if len(row) > 1 for cell in row if is_value(cell))
        if separator == " ":  # it also splits titles and dates
            return False, found / 2
        widths, above = set(map(len, rows[1:])), (_cells(line, separator) for line in filled[:20])
        named = any(len(row) in widths and names.roles_named(row) >= 2 for row in above)
        return named, found * (0.95 if separator == "," else 1) + 0.01 * len(rows)

    return max(",\t;| ", key=score)


def _cells(line: str, separator: str) -> list[str]:
    if len(line) > _LONGEST_CELL:  # a long geometry; its two ends show the layout
        line = line[: _LONGEST_CELL // 2] + line[-_LONGEST_CELL // 2 :]
    if separator == " ":
        line = _BEFORE_UNIT.sub("", line.replace("\t", " ").strip())
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _with_whole_names(layout: Layout, rows: list[list[str]]) -> Layout:
    """A space inside a name would move all later names to the wrong columns. A comment may just be one."""
    width = max((len(row) for row in rows[layout.skip :] if any(map(is_value, row))), default=0)
    if not 0 < width < len(layout.columns):
        return layout
    if rows[layout.header - 1][0].startswith(COMMENTS):
        return find_layout(rows, 0)
    raise InputError(
        f"Line {layout.header} names {len(layout.columns)} columns, but the rows have {width}. "
        f"Put names that hold spaces in quotes, or set {spelled('header')} to 0."
    )


def _tables(
    blocks: Iterator[str], separator: str, layout: Layout, exact: bool, log: Log
) -> Iterator[pl.DataFrame]:
    """Rows with more cells than the rest are left out: their cells may be in the wrong columns."""
    line = layout.skip + 1
    columns = column_names(unshielded(pl.Series(layout.columns)))
    for text in blocks:
        # A quote that opens no cell, as in 40°42'38"N, is a character like any other.
        quoting = '"' in text and _holds(text, f'{separator}"', f'{separator} "', '\n"')
        while (
            quoting and text.count('"') % 2 and len(text) < limits.LINE_BYTES and (more := next(blocks, ""))
        ):
            text += more
        padded = not exact and " " in text and _holds(text, f"{separator} ", f" {separator}", "\n ", " \n")
        if separator == " " and (padded or "\t" in text):
            text = pl.Series([text]).str.replace_all(r"[ \t]+", " ").str.replace_all(r"(?m)^ ", "").item()
        elif padded and quoting:
            text = text.replace(f'{separator} "', f'{separator}"')
        breaks = text.count("\n")
        rows = _parsed(text, separator, columns, quoting, line)
        if quoting and len(rows) < breaks:
            inner = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
            rows = rows.with_columns(pl.col(LINE) + inner.cum_sum() - inner)
        line += breaks
        if padded:
            rows = rows.with_columns(pl.col(pl.String).str.strip_chars())
        if padded or quoting:
            rows = rows.with_columns(pl.when(pl.col(pl.String) != "").then(pl.col(pl.String)))
        if "'" in text:
            rows = rows.with_columns(unshielded(rows[name]) for name in columns)
        if not exact and "#" in text:
            rows = _without_comments(rows, columns, log)
        rows = without_blank_rows(rows)
        surplus = rows[_SURPLUS[0]].is_not_null() | rows[_SURPLUS[1]].is_not_null()
        rows = log.without(rows, surplus, "more cells than the other rows").drop(_SURPLUS)
        if not text.endswith(("\n", separator)) and len(rows) and _is_cut(rows[columns[-1]]):
            log.drop("cut off at the end of the file", rows[LINE].tail(1))
            rows = rows.head(-1)
        yield rows if exact else without_total(rows, log)


def _holds(text: str, *pieces: str) -> bool:
    """Whether a block, which follows a line end, has any of them. polars is faster at this than `in`."""
    return bool(pl.Series([text, "\n" + text[0]]).str.contains_any(list(pieces)).any())


def _parsed(text: str, separator: str, columns: list[str], quoting: bool, line: int) -> pl.DataFrame:
    schema = dict.fromkeys([*columns, *_SURPLUS], pl.String)
    try:
        rows = pl.read_csv(
            # polars would unpack a block that happens to start like a compressed file.
            ("\n" + text).encode(errors="replace"),
            skip_lines=1,
            has_header=False,
            separator=separator,
            quote_char='"' if quoting else None,
            schema=schema,
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        cell = rf'(?:"(?:[^"]|"")*+"|[^"{re.escape(separator)}]*+)'
        sound = re.compile(rf"{cell}(?:{re.escape(separator)}{cell})*+")
        at = line + next((i for i, each in enumerate(text.split("\n")) if not sound.fullmatch(each)), 0)
        raise InputError(
            f"A quotation mark in line {at} is stray or never closed; is the file cut off there? "
            f"If the columns are split wrongly, set {spelled('separator')}."
        ) from None
    return rows.with_row_index(LINE, line)


def _without_comments(rows: pl.DataFrame, columns: list[str], log: Log) -> pl.DataFrame:
    """A # with a space after it starts a comment; an id such as #7 does not."""
    first = rows[columns[0]]
    alone = rows.select(pl.sum_horizontal(pl.col(pl.String).is_not_null()) == 1).to_series()
    return log.without(rows, first.str.contains(r"^#( |$)") | (first.str.starts_with("#") & alone), "comment")


def _is_cut(last_cells: pl.Series) -> bool:
    """Whether the last cell is missing where no other is, or has fewer decimals than all of many others."""
    others, last = last_cells.head(-1), last_cells[-1]
    if not len(others) or others.null_count() or last is None:
        return bool(len(others)) and not others.null_count()
    decimals = others.tail(1000).str.extract(r"^-?\d+[.,](\d+)$").str.len_bytes().unique()
    return (
        len(others) >= 50
        and len(decimals) == 1
        and len(re.sub(r"^-?\d*[.,]?", "", last)) < (decimals[0] or 0)
    )
