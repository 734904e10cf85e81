"""`--measure KEY` and the flags of that measure."""

import argparse
from functools import partial
from typing import Any

import trajviz_engine as tv
from trajviz.cli import CommandParser
from trajviz.cli.flags import add_parameters, given_values, word_after
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.registry import MEASURES, measure_class


def named_measure(name: str) -> type[Measure]:
    """A built-in measure by its key, or the one that a `.py` file defines."""
    return tv.load_measure(name) if name.endswith(".py") else measure_class(name)


def add_measure(parser: CommandParser, default: str = "dtw") -> None:
    kind = named_measure(word_after("--measure", parser.words) or default)
    help = f"one of {', '.join(MEASURES)}, or a .py file of your own; default {default}"
    parser.add_argument("--measure", metavar="KEY", help=help.replace("%", "%%"))
    parser.set_defaults(measure_class=kind)
    title = f"parameters of {kind.title} (add --measure KEY to --help for another's)"
    parser.last = [*parser.last, partial(add_parameters, parser, kind, title, prefix="measure-")]


def chosen_measure(arguments: argparse.Namespace, data: Dataset) -> Measure:
    """The measure, with what the command line leaves open suggested from the data."""
    kind: type[Measure] = arguments.measure_class
    return kind.from_values(kind.suggest(data) | given_values(arguments, kind))


def described(measure: Measure) -> dict[str, Any]:
    """The measure's part of a command's JSON."""
    return {"measure": measure.key, "parameters": measure.values()}
