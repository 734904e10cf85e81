"""What commands print: text for people or JSON for programs, and progress on a terminal."""

import argparse
import errno
import json
import math
import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from trajviz_engine.core.progress import Progress


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def emit(arguments: argparse.Namespace, result: Mapping[str, Any], text: str) -> None:
    """Print `result` with `--json`, else `text`."""
    try:
        print(json.dumps(_plain(result)) if arguments.json else _printable(text), flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as the second
            raise
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@contextmanager
def progress_line() -> Iterator[None]:
    """Show the engine's progress on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    width = shutil.get_terminal_size().columns - 1

    def show(share: float | None, text: str) -> None:
        line = ("" if share is None else f"{share:4.0%} ") + _printable(text).replace("\n", " ")
        # Blanks wipe the line before: the classic Windows console prints an escape code as text.
        print(f"{line:{width}.{width}}", end="\r", file=sys.stderr)

    try:
        with Progress(show):
            yield
    finally:
        show(None, "")


def _plain(value: Any) -> Any:
    """JSON has no NumPy types, and no NaN or infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _printable(text: str) -> str:
    """Ids and names come from files: they must not steer the terminal."""
    return "".join(sign if sign.isprintable() or sign == "\n" else repr(sign)[1:-1] for sign in text)
