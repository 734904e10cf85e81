"""Computing tiles in other processes or on other machines.

A job carries the prepared tracks that it needs, so any worker can take it, also after another has died.
"""

import dataclasses
import hashlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset, rows_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import stop_if_cancelled, thread_count
from trajviz_engine.measures.base import Measure, Prepared

if TYPE_CHECKING:
    from trajviz_engine.measures.batch import Tile

_MOST_TILES_A_JOB = 128  # about a second of work


@cache
def code_digest() -> str:
    """Tells apart engines that might cut tiles or compute values differently."""
    engine = Path(__file__).parent.parent
    paths = [path for part in ("compiled", "geometry", "measures") for path in engine.glob(f"{part}/*.py")]
    paths += engine.glob("transforms/*.py")
    return hashlib.sha256("".join(sorted(path.read_text("utf-8") for path in paths)).encode()).hexdigest()


@dataclass(frozen=True, eq=False, repr=False)
class _Job:
    measure: Measure
    left: Prepared
    right: Prepared
    blocks: list[tuple[Ints, Ints]]
    code: str

    @classmethod
    def of(cls, measure: Measure, left: Prepared, right: Prepared, tiles: list["Tile"]) -> "_Job":
        rows = np.unique(np.concatenate([tile.rows for tile in tiles]))
        columns = np.unique(np.concatenate([tile.columns for tile in tiles]))
        blocks = [(rows.searchsorted(tile.rows), columns.searchsorted(tile.columns)) for tile in tiles]
        return cls(measure, _subset(left, rows), _subset(right, columns), blocks, code_digest())


def _run(job: _Job) -> list[Floats]:
    if job.code != code_digest():
        raise InputError("A worker has another version of trajviz. Install the same one on all machines.")
    return [job.measure.block(job.left, rows, job.right, columns) for rows, columns in job.blocks]


def _subset(side: Prepared, tracks: Ints) -> Prepared:
    rows, offsets = rows_of(side.offsets, tracks)
    changes: dict[str, Any] = {"points": frozen(side.points[rows]), "offsets": frozen(offsets, np.int64)}
    for field in dataclasses.fields(side):
        if isinstance(part := getattr(side, field.name), Prepared):
            changes[field.name] = _subset(part, tracks)
        elif isinstance(part, Dataset):
            changes[field.name] = part.subset(tracks)
    return dataclasses.replace(side, **changes)


def computed_on(
    executor: Any, measure: Measure, left: Prepared, right: Prepared, tiles: Iterator["Tile"]
) -> Iterator[tuple["Tile", Floats]]:
    """Each tile with its values, in order, from a Dask client or a `concurrent.futures.Executor`."""
    threads = thread_count()
    if hasattr(executor, "get_executor"):
        threads, executor = sum(executor.nthreads().values()), executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise InputError(f"executor must be a Dask client or a futures executor, not {executor!r:.60}.")
    pending: deque[tuple[list[Tile], Future[list[Floats]]]] = deque()
    sizes = (
        min(size, _MOST_TILES_A_JOB) for size in count(1)
    )  # small at first, so a small matrix spreads too
    try:
        while True:
            while len(pending) < max(16, 3 * threads) and (some := list(islice(tiles, next(sizes)))):
                pending.append((some, executor.submit(_run, _Job.of(measure, left, right, some))))
            if not pending:
                return
            while wait([pending[0][1]], timeout=0.05).not_done:
                stop_if_cancelled()
            some, future = pending.popleft()
            yield from zip(some, future.result())
    finally:
        for _, future in pending:
            future.cancel()
