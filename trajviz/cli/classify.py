"""Give each test trajectory the label of its nearest training one, and say how often that is right.

Without TEST, each trajectory of TRAIN is left out in turn, or each subject with --by subject.
"""

import argparse

import numpy as np

from trajviz.cli import CommandParser
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.measure_flags import add_measure, chosen_measure, described
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz_engine.clustering.classifying import Trial, classify
from trajviz_engine.core import text
from trajviz_engine.io.writing import require_not_source, write_table


def add_arguments(parser: CommandParser) -> None:
    add_data(parser, "train", None)
    add_data(parser, "test", "?")
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="write each test's prediction here")
    add_json(parser)
    add_parameters(parser, Trial, "what is tested")
    add_measure(parser)


def run(arguments: argparse.Namespace) -> None:
    train, test = loaded(arguments, "train"), loaded(arguments, "test") if arguments.test else None
    measure = chosen_measure(arguments, train)
    for data in (train, test or train) if arguments.output else ():
        require_not_source(arguments.output, data)
    with progress_line():
        found = classify(train, measure, test, **given_values(arguments, Trial))
    if arguments.output:
        write_table(found.table(), arguments.output)
    rows = []
    for label, (name, counts) in enumerate(zip(found.classes, found.confusion)):
        wrong = counts * (np.arange(len(counts)) != label)
        mistake = f"{found.classes[wrong.argmax()]} ({wrong.max()})" if wrong.any() else ""
        if counts.any():
            rows.append([name, counts.sum(), text.percent(counts[label] / counts.sum()), mistake])
    lines = [
        f"Accuracy {text.percent(found.accuracy)}: {found.correct:,} of {len(found.tested):,} right",
        f"{measure.title} {text.settings(measure)}".strip() + f", {found.protocol}",
        *found.notes,
        "",
        table(["label", "tests", "right", "most often taken for"], rows),
    ]
    result = {"accuracy": found.accuracy, "correct": found.correct, "tested": len(found.tested)}
    details = {"protocol": found.protocol, "labels": found.classes, "confusion": found.confusion}
    emit(arguments, {**result, **details, **described(measure), "notes": found.notes}, "\n".join(lines))
