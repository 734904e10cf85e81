"""NumPy arrays, and .npy and .npz files. Pickled objects are never loaded."""

import tokenize
import zipfile
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.io import ground, limits, names
from trajviz_engine.io.files import ZIP_FAILURES, File, require_sound_archive
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import NoTrajectories, parsing
from trajviz_engine.io.table import LINE, PART, Batch, Log, column_names, in_batches, numbered

_WIDEST_TABLE = 8


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    failures = *ZIP_FAILURES, MemoryError, SyntaxError, TypeError, tokenize.TokenError
    with file.on_disk() as path, parsing("a NumPy file of plain numbers", *failures):
        if file.start.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                require_sound_archive(archive, limits.FILE_BYTES)
            with np.load(path, allow_pickle=False) as stored:
                arrays = {name: np.asarray(stored[name]) for name in stored.files}
        else:
            # Mapped first, so that a header that promises more than the file holds allocates nothing.
            arrays = {"": np.array(np.load(path, mmap_mode="r", allow_pickle=False))}
    yield from array_batches(*arrays.values()) if len(arrays) == 1 else _several(arrays)


def array_batches(array: np.ndarray) -> Iterator[Batch]:
    """One trajectory, a stack of them, or a table."""
    if array.dtype.names:
        yield from _table({name: array[name] for name in array.dtype.names})
    elif array.ndim == 2 and 3 < array.shape[1] <= _WIDEST_TABLE:
        columns = {f"column {number}": cells for number, cells in enumerate(_numbers(array).T, 1)}
        yield from in_batches(numbered(pl.DataFrame(columns)), named=False)
    else:
        yield from track_batches(_tracks(array), {})


def track_batches(
    tracks: Sequence[np.ndarray], columns: Mapping[str, pl.Series], lines: Sequence[int] | None = None
) -> Iterator[Batch]:
    """Tracks of shape (points, dims); `columns` have a value for each track, or for each point."""
    if not sum(track.size for track in tracks):
        raise NoTrajectories("It holds no points.")
    dims = {track.shape[1] for track in tracks}
    if len(dims) > 1:
        raise InputError(f"Its trajectories have different dimensions: {', '.join(map(str, sorted(dims)))}.")
    width = dims.pop()
    limits.require_at_most(width, limits.COLUMNS, "dimensions")
    axes = list("xyz"[:width]) if width <= 3 else [f"dimension {number + 1}" for number in range(width)]
    owner = np.repeat(np.arange(len(tracks), dtype=np.uint32), [len(track) for track in tracks])
    rows = pl.DataFrame(np.concatenate(tracks), axes, orient="row").with_columns(
        *(
            (cells if len(cells) == len(owner) else cells.gather(owner)).alias(name)
            for name, cells in columns.items()
        ),
        pl.Series(PART, owner),
        pl.Series(LINE, np.arange(1, len(owner) + 1) if lines is None else np.array(lines)[owner], pl.UInt32),
    )
    yield from in_batches(rows, known={"crs": ground.PLANAR})


def _several(arrays: dict[str, np.ndarray]) -> Iterator[Batch]:
    stacks = [name for name, array in arrays.items() if array.ndim == 3]
    if len(stacks) == 1:
        count = len(arrays[stacks[0]])
        lists = {name: array for name, array in arrays.items() if array.shape == (count,)}
        roles = {"y": "label", "labels": "label", "ids": "id"}
        titles = column_names(["x", "y", "z", *(roles.get(name, name) for name in lists)])[3:]
        yield from track_batches(_tracks(arrays[stacks[0]]), dict(zip(titles, map(_column, lists.values()))))
    elif names.coordinate_pairs(arrays) and all(array.ndim == 1 for array in arrays.values()):
        yield from _table(arrays)
    else:
        each = {name: _tracks(array) for name, array in arrays.items()}
        ids = [
            name if len(some) == 1 else f"{name}/{i}" for name, some in each.items() for i in range(len(some))
        ]
        yield from track_batches([track for some in each.values() for track in some], {"id": pl.Series(ids)})


def _table(columns: dict[str, np.ndarray]) -> Iterator[Batch]:
    if len({cells.shape for cells in columns.values()}) > 1 or any(
        cells.ndim != 1 for cells in columns.values()
    ):
        raise InputError("Its columns are not all flat and of the same length.")
    yield from in_batches(numbered(pl.DataFrame({name: _column(cells) for name, cells in columns.items()})))


def _column(cells: np.ndarray) -> pl.Series:
    if cells.dtype.kind in "Mm":
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    if cells.dtype.kind in "biuf":
        return pl.Series(
            cells.astype(np.float64 if cells.dtype.kind == "f" else cells.dtype.newbyteorder("="))
        )
    return pl.Series(
        [cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in cells]
    )


def _numbers(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "biuf":
        raise NoTrajectories(f"It holds an array of {array.dtype.name}, not of real numbers.")
    with np.errstate(invalid="ignore", over="ignore"):
        return array.astype(np.float64)


def _tracks(array: np.ndarray) -> list[np.ndarray]:
    values = _numbers(array)
    if not 1 <= values.ndim <= 3 or not values.size:
        raise NoTrajectories(
            f"It holds an array of shape {values.shape}; give (n, dims) or (count, n, dims)."
        )
    if values.ndim == 1:
        return [values[:, None]]
    if values.ndim == 2 and min(values.shape) > 3:
        return list(values[:, :, None])
    if values.shape[-1] > 3 and values.shape[-2] < values.shape[-1]:  # dimensions first, as aeon has them
        values = values.swapaxes(-1, -2)
    return [values] if values.ndim == 2 else list(values)
