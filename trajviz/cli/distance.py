"""The distance between two trajectories of a file."""

import argparse

from trajviz.cli import CommandParser
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.measure_flags import add_measure, chosen_measure, described
from trajviz.cli.output import add_json, emit
from trajviz_engine.core.text import quantity, settings


def add_arguments(parser: CommandParser) -> None:
    add_data(parser)
    parser.add_argument("a", metavar="ID", help="the id of one trajectory")
    parser.add_argument("b", metavar="ID", help="the id of the other")
    add_measure(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    data = loaded(arguments)
    measure, a, b = chosen_measure(arguments, data), data[arguments.a], data[arguments.b]
    value, unit = measure(a, b), measure.unit(data.unit)
    notes = []
    if measure.key == "euclidean" and len(a) != len(b):
        notes.append(f"The lengths differ, so both were resampled to {max(len(a), len(b)):,} points.")
    lines = [
        f"{measure.title} of {a.id} and {b.id}: {quantity(value, unit, 7)}",
        settings(measure),
        *notes,
    ]
    result = {"value": value, "unit": unit, "ids": [a.id, b.id], **described(measure), "notes": notes}
    emit(arguments, result, "\n".join(filter(None, lines)))
