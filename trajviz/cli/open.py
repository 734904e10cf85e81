"""Open the window on files, or on a built-in sample if none is given."""

import argparse
from difflib import get_close_matches
from pathlib import Path

from trajviz import system_libraries
from trajviz.cli import COMMANDS
from trajviz.cli.data_flags import add_data, named_files, read_options
from trajviz_engine.core.errors import InputError
from trajviz_engine.samples.catalogue import SAMPLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser, nargs="*")


def run(arguments: argparse.Namespace) -> int:
    files = named_files(arguments.files)
    for word in files:
        if not word.startswith(SAMPLE) and not Path(word).expanduser().exists():
            hint = "".join(
                f" Did you mean the command {name}?" for name in get_close_matches(word, COMMANDS, 1)
            )
            raise InputError(f"There is no file {word}.{hint}")
    system_libraries.require()
    from trajviz import app

    return app.run(files or None, **read_options(arguments))
