"""Rerun an experiment of the sources, and set its claims beside the result. With no NAME, list them."""

import argparse
import sys
import textwrap
from pathlib import Path

import polars as pl

from trajviz.cli import CommandParser
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz.cli.picture_flags import add_picture_flags, check_picture, save_step
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Explanation
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.io.writing import require_not_source, write_table
from trajviz_engine.lab.experiments.base import Experiment
from trajviz_engine.lab.experiments.registry import EXPERIMENTS
from trajviz_engine.samples.catalogue import sample

_WIDTH = 100


def add_arguments(parser: CommandParser) -> None:
    name = next((word for word in parser.words if word not in ("--json", "-h", "--help")), None)
    help = "it comes first; add it to --help for its flags"
    parser.add_argument("name", nargs="?", metavar="NAME", help=f"one of {', '.join(EXPERIMENTS)}; {help}")
    add_json(parser)
    if name is None:
        return
    if name not in EXPERIMENTS:
        raise unknown_name("experiment", name, EXPERIMENTS)
    kind = EXPERIMENTS[name]
    parser.description = (
        f"{kind.__doc__} With no FILE it runs on sample:{kind.sample}." if kind.uses_data else kind.__doc__
    )
    add_parameters(parser, kind, f"parameters of {name}")
    if kind.uses_data:
        add_data(parser, nargs="*")
    parser.add_argument("-o", "--output", type=Path, help="save a table as a .csv file")
    parser.add_argument("--table", metavar="NAME", help="the table to print and save; by default the first")
    parser.add_argument("--plot", metavar="PATH", help="draw the result to a .png, .svg or .pdf file")
    parser.add_argument(
        "--figure", type=int, metavar="N", help="the step to draw, from 1; by default the main one"
    )
    add_picture_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.name is None:
        _list(arguments)
        return
    kind = EXPERIMENTS[arguments.name]
    given = given_values(arguments, kind)
    kind.from_values(given)  # refused before a large file is read
    if arguments.output and arguments.output.suffix.lower() != ".csv":
        raise InputError("The table is saved as CSV, so end --output in .csv. --plot saves a picture.")
    if arguments.plot:
        check_picture(arguments.plot, arguments)
    data = loaded(arguments) if kind.uses_data and arguments.files else sample(kind.sample)
    for path in filter(None, (arguments.output, arguments.plot)):
        require_not_source(Path(path).expanduser(), data)
    experiment = kind.from_values(kind.suggest(data) | given)
    with progress_line():
        result = experiment.run(data)
    names = {name.lower(): name for name in result.tables}
    shown = result.tables[names.get((arguments.table or "").lower(), next(iter(result.tables)))]
    # Printed before a table or a figure can be refused, so that a long run is not lost to a slip.
    emit(arguments, _record(experiment, data, result), _summary(experiment, data, result, shown))
    sys.stdout.flush()
    if arguments.table and arguments.table.lower() not in names:
        raise unknown_name("table", arguments.table, result.tables)
    if arguments.output:
        write_table(shown, arguments.output)
    if arguments.plot:
        index = result.opening if arguments.figure is None else arguments.figure - 1
        if not 0 <= index < len(result.steps):
            raise InputError(f"--figure must be from 1 to {len(result.steps)} for this experiment.")
        save_step(result, index, arguments.plot, arguments)


def _list(arguments: argparse.Namespace) -> None:
    records = [
        {"name": key, "source": kind.source, "title": kind.title, "description": kind.__doc__}
        | {"sample": kind.sample if kind.uses_data else None}
        for key, kind in EXPERIMENTS.items()
    ]
    rows = [(each["name"], each["source"], each["description"]) for each in records]
    emit(arguments, {"experiments": records}, table(["name", "source", "what it does"], rows))


def _record(experiment: Experiment, data: Dataset, result: Explanation) -> dict[str, object]:
    return {
        "experiment": experiment.key,
        "data": data.source.name if experiment.uses_data else None,
        "synthetic": data.source.synthetic or not experiment.uses_data,
        "parameters": experiment.values() | dict(result.chosen),
        "value": result.value,
        "claims": [claim._asdict() for claim in result.details],
        "tables": {name: frame.to_dicts() for name, frame in result.tables.items()},
        "notes": result.notes,
    }


def _summary(experiment: Experiment, data: Dataset, result: Explanation, shown: pl.DataFrame) -> str:
    def cell(value: object) -> object:
        return "" if value is None else text.number(value) if isinstance(value, float) else value

    on = f", on {data.source.name}{' (synthetic)' * data.source.synthetic}" * experiment.uses_data
    claims = [f"{claim.topic}: {claim.verdict}. {claim.caption}" for claim in result.details]
    paragraphs = [
        f"{experiment.title}{on}\n{text.settings(experiment.replace(**result.chosen))}",
        table(shown.columns, [[cell(value) for value in row] for row in shown.rows()]),
        *(textwrap.fill(words, _WIDTH) for words in (*claims, *result.notes)),
        f"Tables: {', '.join(result.tables)}. Figures: "
        + ", ".join(f"{number} {step.title}" for number, step in enumerate(result.steps, 1))
        + ".",
    ]
    return "\n\n".join(paragraphs)
