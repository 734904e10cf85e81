"""Try a measure's properties on synthetic cases. A failed property is a result, not an error."""

import argparse
import sys

from trajviz.cli import CommandParser
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.measure_flags import add_measure, described
from trajviz.cli.output import add_json, emit, progress_line
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import REQUIRED, unknown_name
from trajviz_engine.lab.checking import Checking, check


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("file", nargs="?", metavar="MEASURE.py", help="a file that defines distance(a, b)")
    add_measure(parser, next((word for word in parser.words if word.endswith(".py")), "dtw"))
    add_parameters(parser, Checking, "the cases")
    parser.add_argument(
        "--require",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="exit with 1 unless these pass",
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.file) == bool(arguments.measure) or not (arguments.file or ".py").endswith(".py"):
        raise InputError("Name one measure: a file that ends in .py, or --measure KEY.")
    kind = arguments.measure_class
    # There is no data to suggest a threshold from; the cases lie on a grid of 1.
    thresholds = {spec.name: 1.0 for spec in kind.specs() if spec.default is REQUIRED}
    measure = kind.from_values(thresholds | given_values(arguments, kind))
    with progress_line():
        report = check(measure, **given_values(arguments, Checking))
    for name in set(arguments.require) - report.properties.keys():
        raise unknown_name("property", name, report.properties)
    details = {name: verdict.record() for name, verdict in report.verdicts.items()}
    result = {"properties": report.properties, "details": details, "time_exponent": report.growth.exponent}
    emit(arguments, result | described(measure), str(report))
    if failed := [name for name in arguments.require if not report.properties[name]]:
        print(f"trajviz: required, but failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))
