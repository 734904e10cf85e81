"""A sheet of an Excel workbook."""

import logging
import zipfile
from collections.abc import Iterator
from functools import reduce

import polars as pl

from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.core.progress import report
from trajviz_engine.io import limits, names
from trajviz_engine.io.files import ZIP_FAILURES, File, require_sound_archive
from trajviz_engine.io.formats.conventions import known_from_names
from trajviz_engine.io.formats.layout import HEAD_ROWS, Layout, find_layout, without_blank_rows, without_total
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import AmbiguousInput, NoTrajectories, parsing
from trajviz_engine.io.table import LINE, Batch, Log, in_batches

_FILLED_CELL = r' r="[A-Z]{1,3}[0-9]{1,9}"(?:[^<>]*[^<>/])?><'


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    import fastexcel

    logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it remarks on every empty column
    with (
        file.on_disk(limits.DOCUMENT_BYTES) as path,
        parsing("a workbook", fastexcel.FastExcelError, *ZIP_FAILURES),
    ):
        if file.start.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                require_sound_archive(archive, limits.DOCUMENT_BYTES)
                for name in archive.namelist():
                    if "worksheets/" in name and name.endswith(".xml"):
                        _require_compact(archive, name)
        book = fastexcel.read_excel(path.read_bytes())
        if options.layer and options.layer not in book.sheet_names:
            raise unknown_name("sheet", options.layer, book.sheet_names)
        layouts: dict[str, Layout] = {}
        for name in [options.layer] if options.layer else book.sheet_names:
            head = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
            cells = [[(cell or "").strip() for cell in row] for row in pl.DataFrame(head).rows()]
            try:
                layouts[name] = find_layout(cells, options.header)
            except NoTrajectories:
                continue
        likely = [name for name, layout in layouts.items() if names.roles_named(layout.columns) >= 2] or list(
            layouts
        )
        if not likely:
            raise NoTrajectories("No sheet holds a table of numbers.")
        if len(likely) > 1:
            raise AmbiguousInput("Several sheets hold tables.", "layer", likely)
        layout = layouts[likely[0]]
        log.guess(layer=likely[0], header=layout.header)
        # Read as text, numbers would be rounded to nine decimals.
        sheet = book.load_sheet(likely[0], header_row=None, skip_rows=layout.skip, schema_sample_rows=None)
        rows = pl.DataFrame(sheet)
    rows = pl.DataFrame([_tidy(cells).alias(name) for name, cells in zip(layout.columns, rows)])
    if not len(rows):
        return
    rows = without_total(without_blank_rows(rows.with_row_index(LINE, layout.skip + 1)), log)
    yield from in_batches(rows, known=known_from_names(layout.columns), named=bool(layout.header))


def _require_compact(archive: zipfile.ZipFile, sheet: str) -> None:
    """The parser allocates every cell up to the farthest one, and ends the process if it cannot."""
    rows = columns = 0
    with archive.open(sheet) as stream:
        while block := stream.read(4 * limits.MEGABYTE) + stream.readline(1000):
            report(None)
            filled = pl.Series([block.decode("latin-1")]).str.extract_all(_FILLED_CELL).explode().drop_nulls()
            for letters in filled.str.extract(r'"([A-Z]+)').unique():
                columns = max(
                    columns, reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0)
                )
            rows = max(rows, int(filled.str.extract(r"(\d+)").cast(pl.Int64).max() or 0))  # type: ignore[arg-type]
    limits.require_at_most(rows * columns, limits.SHEET_CELLS, "cells up to the farthest one of a sheet")


def _tidy(cells: pl.Series) -> pl.Series:
    """A sheet has no whole numbers, and its text is often padded."""
    if cells.dtype == pl.String:
        return cells.str.strip_chars().replace("", None)
    whole = cells.dtype.is_float() and ((cells == cells.floor()) & (cells.abs() < 2**53)).all()
    return cells.cast(pl.Int64) if whole else cells
