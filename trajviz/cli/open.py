"""Open the window on files, or on a built-in sample if none is given."""

import argparse

from trajviz import system_libraries
from trajviz.cli.data_flags import add_data, read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser, nargs="*")


def run(arguments: argparse.Namespace) -> int:
    system_libraries.require()
    from trajviz import app

    return app.run(arguments.files or None, **read_options(arguments))
