"""The `trajviz` command. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`.

Only the chosen one is imported, so `--help` is instant.
"""

import argparse
import importlib
import io
import sys
from collections.abc import Callable, Sequence

from trajviz.version import __version__

COMMANDS = {
    "open": "open the window on files (the default)",
    "info": "say what a file holds, and what reading it left out",
    "convert": "prepare trajectories and write them in another format",
    "distance": "the distance between two trajectories",
    "matrix": "the distances between all pairs",
    "nearest": "the trajectories nearest to one",
    "classify": "nearest-neighbour accuracy on labelled data",
    "cluster": "group the trajectories",
    "destination": "recommend camera searches, or evaluate the strategies",
    "patterns": "mine relative-time patterns",
    "render": "draw a view to a PNG, SVG or PDF file, with no display",
    "check": "test a measure's properties",
    "experiment": "rerun an experiment of the sources",
}


class CommandParser(argparse.ArgumentParser):
    """Knows the words it will parse, so that a command can add the flags of the measure they name."""

    words: Sequence[str] = ()
    last: Sequence[Callable[[], None]] = ()
    """Add flags once the command has added its own, and so can step aside for them."""


def main(argv: Sequence[str] | None = None) -> int:
    _use_unicode()
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] in (["-h"], ["--help"], ["--version"]):
        print(f"trajviz {__version__}" if words[0] == "--version" else _overview())
        return 0
    name = words.pop(0) if words and words[0] in COMMANDS else "open"
    from trajviz_engine.core.errors import InputError

    try:
        command = importlib.import_module(f"{__name__}.{name}")
        parser = CommandParser(f"trajviz {name}", description=command.__doc__, allow_abbrev=False)
        parser.words = words
        command.add_arguments(parser)
        for add in parser.last:
            add()
        return int(command.run(parser.parse_intermixed_args(words)) or 0)
    except (InputError, OSError) as error:
        print(f"trajviz: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _use_unicode() -> None:
    """On Windows a pipe or file would get a code page that lacks even the minus sign."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _overview() -> str:
    commands = "\n".join(f"  {name:<12} {summary}" for name, summary in COMMANDS.items())
    return (
        "usage: trajviz [FILE ...]\n       trajviz COMMAND [--help] ...\n\n"
        f"Explore trajectories, and see methods work on them.\n\ncommands:\n{commands}\n\n"
        "A FILE may be a built-in sample: sample:ships, sample:handwriting, sample:signs or sample:city."
    )
