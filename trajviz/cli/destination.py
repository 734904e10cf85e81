"""Recommend camera searches for a vehicle, or evaluate the strategies on the latest 20 % of trips."""

import argparse
from typing import Any

from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz_engine.core import text
from trajviz_engine.core.errors import InputError
from trajviz_engine.destination.advice import STRATEGIES, Plan
from trajviz_engine.destination.evaluation import SEARCHES, Protocol, evaluate
from trajviz_engine.destination.experiments import by_order
from trajviz_engine.destination.grid import cell_name
from trajviz_engine.destination.model import DestinationModel
from trajviz_engine.destination.trips import Preparation, Trips, prepare

_ANSWERS = {
    "hit": "a search that found the vehicle",
    "miss": "a search that did not",
    "no footage": "a search that could not be made",
    "sighting": "a sighting from another source, which spends no search",
}


class _Answer(argparse.Action):
    """Keeps answers of all kinds in the order given."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        minute, column, row = values
        namespace.answers = [*namespace.answers, (minute, (column, row), self.const)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_json(parser)
    parser.add_argument(
        "--searches",
        nargs="+",
        type=int,
        metavar="N",
        help=f"how many may be spent (default 10); with --evaluate several (default {' '.join(map(str, SEARCHES))})",
    )
    cell = ("COLUMN", "ROW")
    parser.add_argument(
        "--camera",
        nargs=2,
        type=int,
        action="append",
        metavar=cell,
        help="search only such cells; repeat it for each",
    )
    vehicle = parser.add_argument_group("the vehicle (cells count from 0 at the south-west corner)")
    origin = vehicle.add_mutually_exclusive_group()
    origin.add_argument(
        "--origin",
        nargs=2,
        type=float,
        metavar=("X", "Y"),
        help="where it set out; by default the busiest cell",
    )
    origin.add_argument("--origin-cell", nargs=2, type=int, metavar=cell, help="the same, as a cell")
    vehicle.add_argument("--departure", metavar="HH:MM", help="when it set out, on the data's clock (UTC)")
    for outcome, meaning in _ANSWERS.items():
        vehicle.add_argument(
            "--" + outcome.replace(" ", "-"),
            action=_Answer,
            const=outcome,
            dest="answers",
            default=[],
            nargs=3,
            type=int,
            metavar=("MINUTE", *cell),
            help=meaning,
        )
    add_parameters(parser, Plan, "the strategy", skip=["searches"])
    add_parameters(parser, Preparation, "the grid and the trips")
    parser.add_argument(
        "--evaluate", action="store_true", help="train on the earliest 80 %% and test on the rest"
    )
    add_parameters(parser, Protocol, "with --evaluate")


def run(arguments: argparse.Namespace) -> None:
    plan, protocol = given_values(arguments, Plan), given_values(arguments, Protocol)
    preparation = Preparation.from_values(given_values(arguments, Preparation))
    for count in arguments.searches or [0]:
        Plan.from_values(plan | {"searches": count})
    if arguments.evaluate:
        if arguments.origin or arguments.origin_cell or arguments.departure or arguments.answers:
            raise InputError(
                "--evaluate takes no origin, departure or answers: the test trips give their own."
            )
    elif protocol or len(arguments.searches or ()) > 1:
        raise InputError("--history, --order-minute and several numbers of --searches need --evaluate.")
    checked, data = Protocol.from_values(protocol), loaded(arguments)
    with progress_line():
        trips = prepare(data, preparation)
        result, words = (
            _evaluate(arguments, trips, plan, checked)
            if arguments.evaluate
            else _recommend(arguments, trips, plan)
        )
    grid = trips.grid
    about = {
        "trips": len(trips),
        "discarded": trips.discarded,
        "grid": {"center": grid.center, "cells": grid.cells, "cell_size": grid.size},
        "step": trips.step,
        "max_gap": trips.max_gap,
    }
    heading = (
        f"{grid.cells} × {grid.cells} cells of {text.length(grid.size, data.unit)} around "
        f"{grid.center[0]:.8g} {grid.center[1]:.8g}, in time steps of {text.duration(trips.step)}.\n{trips.summary()}"
    )
    emit(arguments, result | about, f"{heading}\n\n{words}")


def _recommend(
    arguments: argparse.Namespace, trips: Trips, plan: dict[str, Any]
) -> tuple[dict[str, Any], str]:
    model, grid = DestinationModel(trips), trips.grid
    origin = (
        grid.cell_at(*arguments.origin) if arguments.origin else arguments.origin_cell or model.busiest_origin
    )
    budget = {"searches": arguments.searches[0]} if arguments.searches else {}
    advice = model.recommend(
        origin, arguments.answers, arguments.departure, arguments.camera, **plan, **budget
    )
    top = advice.top(5)
    result = {
        "origin": advice.origin,
        "searches": [each._asdict() | {"position": grid.position(each.cell)} for each in advice.searches],
        "destinations": [each._asdict() | {"position": grid.position(each.cell)} for each in top],
        "entropy": advice.entropy,
        "rests_on": advice.support.sum(),
        "fitting": advice.fitting,
        "backed_off": advice.backed_off,
        "notes": advice.notes,
    }
    searches = table(
        ["search", trips.step_name, "cell", "chance of a hit", "expected gain"],
        [
            (rank, each.minute, cell_name(each.cell), text.percent(each.chance), f"{each.gain:.2f} bits")
            for rank, each in enumerate(advice.searches, 1)
        ],
    )
    if len(advice.searches) > 1 and Plan.from_values(plan).strategy == "adaptive":
        searches += "\nEach supposes that those before it miss. After a hit, ask again with --hit."
    destinations = table(
        ["destination", "probability", "trips"],
        [(cell_name(each.cell), text.percent(each.probability), f"{each.trips:,}") for each in top],
    )
    situation = (
        f"From {cell_name(advice.origin)}, after {text.counted(advice.spent, 'search', 'searches')}. The estimate "
        f"rests on {text.counted(int(advice.support.sum()), 'trip')} and leaves {advice.entropy:.2f} bits."
    )
    parts = [
        "\n".join([situation, *advice.notes]),
        destinations,
        searches if advice.searches else "No search is left.",
    ]
    return result, "\n\n".join(parts)


def _evaluate(
    arguments: argparse.Namespace, trips: Trips, plan: dict[str, Any], protocol: Protocol
) -> tuple[dict[str, Any], str]:
    training, test = trips.split(protocol.history)
    model, strategies = DestinationModel(training), [plan["strategy"]] if "strategy" in plan else STRATEGIES
    orders = by_order(model, test, protocol.order_minute)
    found = evaluate(model, test, arguments.searches or SEARCHES, strategies, arguments.camera, **plan)
    titles = {
        "accuracy": "Named exactly",
        "top3": "Among the top three",
        "mean_error": f"Mean error ({'m' if trips.grid.geographic else 'units'})",
        "calibration_error": "Calibration error",
    }
    result: dict[str, Any] = {column: found.by_strategy(column) for column in titles}
    parts = [f"Trained on {text.counted(len(training), 'trip')}, tested on the latest {len(test):,}."]
    for column, title in titles.items():
        show = text.number if column == "mean_error" else "{:.3f}".format
        header = ["searches", *map(str, result[column][strategies[0]])]
        rows = [[key, *map(show, values.values())] for key, values in result[column].items()]
        parts.append(f"{title}\n{table(header, rows)}")
    if len(orders):
        rows = [[order, *(f"{share:.3f}" for share in shares)] for order, *shares, _ in orders.rows()]
        parts.append(
            f"Markov orders, on the {orders['trips'][0]:,} trips under way "
            f"at {trips.step_name} {protocol.order_minute}\n"
            + table(["order", "plain counts", "backing off", "never seen"], rows)
        )
    result |= {"calibration": found.calibration.to_dicts(), "orders": orders.to_dicts()}
    return result | {"training_trips": len(training), "test_trips": len(test)}, "\n\n".join(parts)
