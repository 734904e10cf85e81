"""Mine relative-time patterns: routes over a grid that many trajectories share, with the time each move takes."""

import argparse
from pathlib import Path

from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz_engine.core import text
from trajviz_engine.patterns.mining import METHODS, mine_patterns
from trajviz_engine.patterns.results import Patterns, check_target
from trajviz_engine.patterns.settings import Listing, Mining

_ROWS_PRINTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_parameters(parser, Mining, "mining (whatever is left open is chosen from the data)", skip=["origin"])
    add_parameters(parser, Listing, "listing", skip=["through"])
    # These take exactly two values, so that the file may follow them.
    helps = {spec.name: spec.help for spec in (*Mining.specs(), *Listing.specs())}
    parser.add_argument("--origin", nargs=2, type=float, metavar=("X", "Y"), help=helps["origin"])
    parser.add_argument("--through", nargs=2, type=int, metavar=("COLUMN", "ROW"), help=helps["through"])
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=METHODS[0],
        help="all give the same patterns; neighbours and all_cells are the paper's slow generate-and-scan",
    )
    parser.add_argument("-o", "--output", type=Path, help="also save the patterns as a .csv or .geojson file")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    mining = Mining.from_values(given_values(arguments, Mining) | {"origin": arguments.origin})
    listing = Listing.from_values(given_values(arguments, Listing) | {"through": arguments.through})
    data = loaded(arguments)
    if arguments.output:
        check_target(arguments.output, data)
    with progress_line():
        found = mine_patterns(data, mining, listing, arguments.method)
        if arguments.output:
            found.write(arguments.output)
    result = {
        "patterns": found.records() if arguments.json else [],
        "total": found.total,
        "min_count": found.mined.threshold,
        "settings": found.settings.values(),
    }
    emit(arguments, result, _summary(found, listing.top or _ROWS_PRINTED))


def _summary(found: Patterns, rows: int) -> str:
    used = found.settings
    periods = "time ignored" if used.ignore_time else f"periods of {text.duration(used.period or 0)}"
    lines = [
        f"{text.counted(len(found), 'pattern')} held by at least {found.mined.threshold:,} of {found.total:,} "
        f"{used.count}; cells of {text.length(found.grid.size, found.data.unit)} from {found.grid.origin}, {periods}"
    ]
    if len(found):
        cells = [(f"{each.count:,}", text.percent(each.support, 2), each) for each in found[:rows]]
        lines.append(table(["count", "support", "pattern"], cells))
    if len(found) > rows:
        lines.append(f"and {len(found) - rows:,} more; --top, --json and --output give them")
    return "\n".join(lines)
