"""Find the trajectories nearest to one. The search is exact, and ties go by position in the file."""

import argparse

from trajviz.cli import CommandParser
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.measure_flags import add_measure, chosen_measure, described
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz_engine.core import text
from trajviz_engine.core.errors import InputError
from trajviz_engine.search.neighbours import nearest, within
from trajviz_engine.search.open_ends import SubsequenceDTW
from trajviz_engine.search.queries import Part
from trajviz_engine.search.stretches import with_stretches


def add_arguments(parser: CommandParser) -> None:
    add_data(parser)
    parser.add_argument("id", metavar="ID", help="the query")
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument("-k", "--k", type=int, default=5, help="how many to find (default 5)")
    goal.add_argument("--within", type=float, metavar="THETA", help="find all that are at most this far")
    parser.add_argument("--query-file", metavar="FILE", help="take the query from this file")
    parser.add_argument("--include-self", action="store_true", help="count the query among the candidates")
    parser.add_argument(
        "--best-part",
        action="store_true",
        help="rank each trajectory by its best stretch, under dtw with no band",
    )
    add_json(parser)
    add_parameters(parser, Part, "a part of the query, by length")
    add_measure(parser)


def run(arguments: argparse.Namespace) -> None:
    data = loaded(arguments)
    source = loaded(arguments, "query_file") if arguments.query_file else data
    query = Part.from_values(given_values(arguments, Part)).of(source[arguments.id])
    own = [data.position(arguments.id)] if source is data and not arguments.include_self else []
    measure = chosen_measure(arguments, data)
    if arguments.best_part:
        values = {name: value for name, value in measure.values().items() if value is not None}
        if measure.key != "dtw" or len(values) > 1:
            raise InputError("--best-part works with dtw, and takes --cost as its only parameter.")
        measure = SubsequenceDTW(**values)
    with progress_line():
        if arguments.within is None:
            found = nearest(data, query, measure, arguments.k, exclude=own)
        else:
            found = within(data, query, measure, arguments.within, exclude=own)
        columns = {"ids": found.ids, "indices": found.indices, "distances": found.distances}
        if isinstance(measure, SubsequenceDTW):
            stretches = with_stretches(found, query, measure.cost)
            columns |= {"starts": stretches.starts, "stops": stretches.stops}
    unit = measure.unit(data.unit)
    shown: dict[str, list[object]] = {"rank": list(range(1, len(found) + 1)), "id": list(found.ids)}
    shown[measure.title] = [text.quantity(value, unit, 6) for value in found.distances]
    if "label" in data.table.columns:
        shown["label"] = data.table["label"].gather(found.indices).fill_null("").to_list()
    if isinstance(measure, SubsequenceDTW):
        shown["points"] = [f"{start} to {stop - 1}" for start, stop in zip(stretches.starts, stretches.stops)]
    result = {"query": arguments.id, **described(measure), "unit": unit, **columns, "removed": found.removed}
    lines = table(list(shown), list(zip(*shown.values()))) if len(found) else "No trajectory is near enough."
    emit(arguments, result, lines)
