"""`--measure KEY` and the flags of that measure."""

import argparse
from typing import Any

from trajviz.cli import CommandParser
from trajviz.cli.flags import add_parameters, given_values, word_after
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.registry import MEASURES, measure_class


def add_measure(parser: CommandParser, default: str = "dtw") -> None:
    kind = measure_class(word_after("--measure", parser.words) or default)
    keys = ", ".join(MEASURES)
    parser.add_argument("--measure", metavar="KEY", help=f"one of {keys}; default {default}")
    parser.set_defaults(measure_class=kind)
    add_parameters(parser, kind, f"parameters of {kind.key} (add --measure KEY to --help for another's)")


def chosen_measure(arguments: argparse.Namespace, data: Dataset) -> Measure:
    """The measure, with what the command line leaves open suggested from the data."""
    kind: type[Measure] = arguments.measure_class
    return kind.from_values(kind.suggest(data) | given_values(arguments, kind))


def described(measure: Measure) -> dict[str, Any]:
    """The measure's part of a command's JSON."""
    return {"measure": measure.key, "parameters": measure.values()}
