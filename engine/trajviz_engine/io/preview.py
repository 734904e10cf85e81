"""A quick look at the start of a file, for an import dialog."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import shortened
from trajviz_engine.io import shapes
from trajviz_engine.io.numbers import as_text
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import AmbiguousInput
from trajviz_engine.io.reading import Reading
from trajviz_engine.io.table import LINE

_ROWS_READ = 50_000
_CELL_LENGTH = 120


@dataclass(frozen=True, eq=False)
class Preview:
    """How the start of a source reads under some options."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """The first rows as text; long cells are cut."""
    lines: tuple[int, ...]
    """Where those rows are in the file."""
    guesses: Mapping[str, Any]
    """The values in effect for the options that were left open. They can be given back to `read`."""
    key: str
    """The same for all files with the same header; empty if the columns are unknown."""
    doubts: tuple[str, ...]
    """Why a guess could be wrong."""
    data: Dataset | None
    """The trajectories in the part that was read; None if there is a `problem`."""
    problem: InputError | None
    """An `AmbiguousInput` names the option to ask for, and its choices."""
    complete: bool
    """Whether `data` is the whole source."""

    @property
    def unsure(self) -> bool:
        """Whether to show the user this preview before reading."""
        return bool(self.doubts) or isinstance(self.problem, AmbiguousInput)


def preview(source: Any, options: ReadOptions | Mapping[str, Any] | None = None, rows: int = 50) -> Preview:
    """Read the start of what `read` takes. Trouble with the file is returned, not raised."""
    chosen = options if isinstance(options, ReadOptions) else ReadOptions.of(options or {})
    reading = Reading(source, chosen, _ROWS_READ)
    data, problem = None, None
    try:
        data = reading.dataset()
    except InputError as error:
        problem = error
    columns = tuple(reading.first.columns) if reading.first else ()
    head = reading.first.rows.head(rows) if reading.first else pl.DataFrame({LINE: []})
    return Preview(
        columns,
        tuple(zip(*(_shown(head[name]) for name in columns))),
        tuple(head[LINE]),
        reading.guesses(),
        hashlib.sha256(repr(columns).encode()).hexdigest()[:16] if columns else "",
        tuple(reading.log.doubts),
        data,
        problem,
        reading.complete,
    )


def _shown(cells: pl.Series) -> list[str]:
    if cells.dtype == pl.Binary:
        cells = shapes.as_wkt(cells)
    elif cells.dtype == pl.List:
        cells = cells.list.head(_CELL_LENGTH // 2)
    texts = as_text(cells).fill_null("")
    return [shortened(text, _CELL_LENGTH) for text in texts]
