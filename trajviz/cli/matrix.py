"""Write the distances between all pairs. A .npy matrix may exceed memory; if it is interrupted, the same
command finishes it."""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from trajviz.cli import CommandParser
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.measure_flags import add_measure, chosen_measure, described
from trajviz.cli.output import add_json, emit, progress_line
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import settings
from trajviz_engine.matrices.resumable import drafts_of
from trajviz_engine.matrices.writing import MOST_IN_CSV, ids_path, write_matrix

_SECONDS_TO_CONNECT = 10


def add_arguments(parser: CommandParser) -> None:
    add_data(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=f"OUT.npy, with the ids in OUT.ids.json; or OUT.csv, for up to {MOST_IN_CSV:,} trajectories",
    )
    parser.add_argument("--against", nargs="+", metavar="FILE", help="other data for the columns")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="compute on the Dask cluster at this address")
    add_measure(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    data, other = loaded(arguments), loaded(arguments, "against") if arguments.against else None
    path, measure, shape = arguments.output, chosen_measure(arguments, data), (len(data), len(other or data))
    try:
        with _cluster(arguments.scheduler) as executor, progress_line():
            resumed = write_matrix(data, measure, path, other, executor=executor)
    finally:
        for draft in drafts_of(path):
            print(
                f"trajviz: {draft} is unfinished. Repeat its command to go on, or delete it.", file=sys.stderr
            )
    ids = str(ids_path(path)) if path.lower().endswith(".npy") else None
    result = {"path": path, "ids": ids, "shape": shape, "unit": measure.unit(data.unit), "resumed": resumed}
    lines = [
        f"{'Finished' if resumed else 'Wrote'} a {shape[0]:,} × {shape[1]:,} {measure.title} matrix: {path}",
        ids and f"Its ids: {ids}",
        settings(measure),
    ]
    emit(arguments, result | described(measure), "\n".join(filter(None, lines)))


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install trajviz with its extra [cluster].") from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print("trajviz: the cluster has no workers yet; waiting for one.", file=sys.stderr)
        try:
            yield client
        except (distributed.KilledWorker, ImportError, CancelledError) as error:
            raise InputError(f"The cluster failed ({error!r:.300}). Every worker needs trajviz.") from None
