"""Parquet and GeoParquet."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from trajviz_engine.io import ground, limits
from trajviz_engine.io.files import File
from trajviz_engine.io.formats.conventions import known_from_names
from trajviz_engine.io.formats.frames import plain_columns
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import parsing
from trajviz_engine.io.table import ROWS_A_BATCH, Batch, Log, numbered

_FAILURES = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    ValueError,
    LookupError,
    TypeError,
    OSError,
)


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    with file.on_disk() as path, parsing("a Parquet file", *_FAILURES):
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        count, columns = table.select(pl.len()).collect().item(), table.collect_schema().names()
        limits.require_at_most(count, limits.ROWS, "rows")
        limits.require_at_most(len(columns), limits.COLUMNS, "columns")
        with path.open("rb") as stored:
            known = known_from_names(columns) | _geometry(pl.read_parquet_metadata(stored).get("geo"))
        done = 0
        for rows in table.collect_batches(chunk_size=ROWS_A_BATCH):
            file.advance(done / max(1, count))
            yield Batch(numbered(plain_columns(rows), done + 1), known, places="geometry" in known)
            done += len(rows)


def _geometry(metadata: str | None) -> dict[str, Any]:
    if metadata is None:
        return {}
    described = json.loads(metadata)
    name = described["primary_column"]
    crs = described["columns"][name].get("crs", ground.DEGREES)
    if isinstance(crs, dict):
        crs = "{authority}:{code}".format(**crs["id"]) if "id" in crs else json.dumps(crs)
    return {"geometry": name} | ({"crs": crs} if crs else {})
