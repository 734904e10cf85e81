"""`pairwise` into a file."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from trajviz_engine.core.dataset import DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.files import replacing
from trajviz_engine.core.text import unused
from trajviz_engine.io.writing import require_not_source, write_table
from trajviz_engine.matrices.resumable import Draft, drafts_of, require_room
from trajviz_engine.measures.batch import Batch, pairwise
from trajviz_engine.measures.registry import MeasureLike, as_measure

MOST_IN_CSV = 5000


def ids_path(path: str | Path) -> Path:
    return Path(path).expanduser().with_suffix(".ids.json")


def write_matrix(
    data: DatasetLike,
    measure: MeasureLike,
    path: str | Path,
    other: DatasetLike | None = None,
    *,
    executor: Any = None,
) -> bool:
    """Write NAME.csv, or NAME.npy of any size with NAME.ids.json. Returns whether it finished an earlier run."""
    rows, given = as_dataset(data), None if other is None else as_dataset(other)
    columns, chosen, target = given or rows, as_measure(measure), Path(path).expanduser()
    ending = target.suffix.lower()
    if ending not in (".npy", ".csv") or target.is_dir():
        raise InputError(f"A matrix needs a file name that ends in .npy or .csv, not {path}.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    for side in rows, columns:
        require_not_source(target, side)
    if ending == ".csv":
        if len(rows) * len(columns) > MOST_IN_CSV**2:
            raise InputError(f"CSV holds up to {MOST_IN_CSV:,} × {MOST_IN_CSV:,} values. Write a .npy file.")
        values = pl.from_numpy(pairwise(rows, chosen, given, executor=executor), columns.ids, orient="row")
        write_table(values.insert_column(0, rows.table["id"].alias(unused("id", columns.ids))), target)
        return False
    about = {"measure": chosen.key, "parameters": chosen.values(), "unit": chosen.unit(rows.unit)}
    try:
        if not drafts_of(target):  # before the tracks are prepared, which can take a while
            require_room(target.resolve(), (len(rows), len(columns)))
        draft = Draft(target.resolve(), Batch.of(rows, chosen, given))
        resumed = draft.done > 0
        draft.fill(executor)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    with replacing(ids_path(target)) as ids:
        ids.write_text(json.dumps(about | {"rows": rows.ids, "columns": columns.ids}), "utf-8")
        draft.finish()
    return resumed
