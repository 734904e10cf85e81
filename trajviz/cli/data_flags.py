"""The files that a command reads, and the flags that say how."""

import argparse
import glob
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import trajviz_engine as tv
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.output import progress_line
from trajviz_engine.core.text import counted
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.samples.catalogue import SAMPLE

if TYPE_CHECKING:  # the window imports this before it shows
    from trajviz_engine.core.dataset import Dataset


def add_data(parser: argparse.ArgumentParser, name: str = "files", nargs: int | str | None = "+") -> None:
    """A positional for data. The reading flags come with the first, and apply to all."""
    parser.add_argument(
        name,
        metavar="FILE" if name == "files" else name.upper(),
        help=f"a file, a folder, or {SAMPLE}KEY for a built-in sample",
        **({} if nargs is None else {"nargs": nargs}),  # type: ignore[arg-type]
    )
    if not parser.get_default("reads_data"):
        parser.set_defaults(reads_data=True)
        add_parameters(parser, ReadOptions, "reading (whatever is left open is worked out from the file)")


def read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `tv.read` that the command line sets."""
    return given_values(arguments, ReadOptions)


def named_files(given: str | list[str]) -> list[str]:
    """With wildcards filled in, which the shells of Windows leave to the program."""
    words = [given] if isinstance(given, str) else given
    return [file for word in words for file in _matches(word) or [word]]


def _matches(word: str) -> list[str]:
    if os.path.lexists(word) or not {"*", "?"} & set(word):
        return []
    # Brackets are ordinary in names on Windows.
    return sorted(glob.glob(str(Path(word).expanduser()).replace("[", "[[]")))  # noqa: PTH207


def loaded(arguments: argparse.Namespace, name: str = "files", quiet: bool = False) -> "Dataset":
    """The data that a positional names. Unless `quiet`, the reader's notes and losses go to standard error."""
    words = named_files(getattr(arguments, name))
    with progress_line():
        if any(word.startswith(SAMPLE) for word in words):
            if len(words) > 1:
                raise tv.InputError("A built-in sample cannot be read together with other files.")
            return tv.sample(words[0].removeprefix(SAMPLE))
        data = tv.read(words, **read_options(arguments))
    for note in () if quiet else data.source.notes:
        print(f"trajviz: {note}", file=sys.stderr)
    if data.source.dropped and not quiet:
        reasons = ", ".join(f"{reason} ({rows:,})" for reason, rows in data.source.dropped.items())
        total = counted(sum(data.source.dropped.values()), "row")
        print(f"trajviz: left out {total} of {data.source.name!r}: {reasons}", file=sys.stderr)
    return data
