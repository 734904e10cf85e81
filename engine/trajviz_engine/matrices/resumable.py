"""A matrix of any size, written tile by tile into a .npy file that an interrupted run can finish.

The draft lies beside the file and is named after a digest of the data and the measure. Until it is
whole, the place of its .npy header holds the number of finished tiles, so NumPy refuses to load it.
"""

import hashlib
import io
import math
import os
import secrets
import shutil
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from trajviz_engine.core.errors import InputError
from trajviz_engine.measures.batch import Batch
from trajviz_engine.measures.elsewhere import code_digest
from trajviz_engine.measures.function import FunctionMeasure
from trajviz_engine.measures.registry import MEASURES

_UNFINISHED = b"Unfinished trajviz matrix. Tiles done: "
_DIGITS = 16
_SECONDS_BETWEEN_SAVES = 5.0
_SECONDS_TO_LET_GO = 1.0


def drafts_of(path: str | Path) -> list[Path]:
    """The unfinished matrices that were meant for this path."""
    target = Path(path).expanduser().resolve()
    return sorted(draft for draft in target.parent.glob("*.partial") if Path(draft.stem).stem == target.name)


def require_room(target: Path, shape: tuple[int, int]) -> None:
    needed, free = 8 * math.prod(shape), shutil.disk_usage(target.parent).free
    if needed > free:
        raise InputError(
            f"A matrix of {shape[0]:,} × {shape[1]:,} takes {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB "
            f"are free in {target.parent}. Choose another disk, or take a subset."
        )


def _once_unmapped(change: Callable[[], object]) -> None:
    """Windows moves or deletes no mapped file, and a pool thread may hold the mapping for a moment more."""
    deadline = time.monotonic() + _SECONDS_TO_LET_GO
    while True:
        try:
            change()
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class Draft:
    def __init__(self, target: Path, batch: Batch) -> None:
        self.target, self.batch = target, batch
        # Nothing tells whether a user's own code is still the same.
        self.resumable = type(batch.measure) in MEASURES.values() and not isinstance(
            batch.measure, FunctionMeasure
        )
        name = self._digest() if self.resumable else secrets.token_hex(8)
        self.path = target.with_name(f"{target.name}.{name}.partial")
        header = io.BytesIO()
        layout = {"descr": np.dtype(float).str, "fortran_order": False, "shape": batch.shape}
        np.lib.format.write_array_header_1_0(header, layout)
        self.header = header.getvalue()
        self.size = len(self.header) + 8 * math.prod(batch.shape)
        self.done = self._tiles_saved()

    def _digest(self) -> str:
        batch = self.batch
        digest = hashlib.sha256(f"{code_digest()} {batch.measure!r} {batch.mirrored}".encode())
        for side in batch.left, batch.right:
            digest.update(f"{side.space!r} {side.points.shape} {side.offsets.shape}".encode())
            digest.update(side.points.data)
            digest.update(side.offsets.data)
        return digest.hexdigest()[:16]

    def _tiles_saved(self) -> int:
        if not self.path.is_file() or self.path.stat().st_size != self.size:
            return 0
        with self.path.open("rb") as stream:
            mark, count = stream.read(len(_UNFINISHED)), stream.read(_DIGITS)
        return int(count) if mark == _UNFINISHED and count.isdigit() else 0

    def _mark(self) -> bytes:
        return _UNFINISHED + b"%0*d" % (_DIGITS, self.done)

    def fill(self, executor: Any) -> None:
        try:
            if not self.done:
                self._allocate()
            with self.path.open("r+b", buffering=0) as stream:
                self._compute(stream, executor)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # they hold the mapping
            if not (self.done and self.resumable):
                with suppress(OSError):
                    _once_unmapped(self.path.unlink)
            raise

    def _allocate(self) -> None:
        self.path.unlink(missing_ok=True)
        require_room(self.target, self.batch.shape)
        with self.path.open("wb") as stream:
            stream.truncate(self.size)
            if hasattr(os, "posix_fallocate"):  # a disk that fills up under a mapped file kills the process
                os.posix_fallocate(stream.fileno(), 0, self.size)

    def _compute(self, stream: BinaryIO, executor: Any) -> None:
        matrix = np.memmap(stream, np.float64, "r+", len(self.header), self.batch.shape)
        saved = time.monotonic()

        def save() -> None:
            nonlocal saved
            matrix.flush()  # first, so that the count never runs ahead of the values
            stream.seek(0)
            stream.write(self._mark())
            saved = time.monotonic()

        def count(tiles: int) -> None:
            self.done = tiles
            if time.monotonic() - saved >= _SECONDS_BETWEEN_SAVES:
                save()

        try:
            self.batch.fill(np.asarray(matrix), executor, self.done, count)
        finally:
            save()

    def finish(self) -> None:
        self._begin_with(self.header)
        mode = self.path.stat().st_mode
        try:
            if self.target.is_file():
                shutil.copymode(self.target, self.path)
            _once_unmapped(lambda: self.path.replace(self.target))
        except OSError as error:  # on Windows, while a program has the old matrix open
            self.path.chmod(mode)
            self._begin_with(self._mark())  # so the same call again has nothing left to compute
            raise InputError(f"Cannot replace {self.target}: {error.strerror or error}.") from error

    def _begin_with(self, start: bytes) -> None:
        with self.path.open("r+b") as stream:
            stream.write(start)
