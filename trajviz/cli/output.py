"""What commands print: text for people or JSON for programs, and progress on a terminal."""

import argparse
import json
import math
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
    print(json.dumps(_plain(result)) if arguments.json else _printable(text))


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

    def show(share: float | None, text: str) -> None:
        print(f"\r\x1b[K{text} {'' if share is None else f'{share:.0%}'}", end="", file=sys.stderr)

    try:
        with Progress(show):
            yield
    finally:
        print("\r\x1b[K", end="", file=sys.stderr)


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
    """Ids come from files: they must neither steer the terminal nor fail in its encoding."""
    text = "".join(sign if sign.isprintable() or sign == "\n" else repr(sign)[1:-1] for sign in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
