"""The source's experiments on what a sighting is worth. Each gives a table."""

import numpy as np
import polars as pl

from trajviz_engine.compiled import Ints
from trajviz_engine.core.progress import parallel_map, report
from trajviz_engine.destination.evaluation import Protocol, evaluate
from trajviz_engine.destination.model import DestinationModel
from trajviz_engine.destination.trips import NOWHERE, Trips

ORDERS = 5


def under_way(trips: Trips) -> pl.DataFrame:
    """The `share` of trips that have not arrived at each `minute`."""
    return pl.DataFrame({"minute": np.arange(trips.minutes), "share": (trips.cells != NOWHERE).mean(axis=0)})


def by_order(model: DestinationModel, test: Trips, minute: int = 5) -> pl.DataFrame:
    """Markov orders 1 to 5, on the test `trips` that are under way at `minute`.

    Order k knows the origin and the cells of the last k − 1 minutes. `accuracy` falls back on the origin
    alone when that history is `unseen` in training; `backed_off` falls back on the next lower order.
    """
    model.require_alike(test)
    minute = Protocol(order_minute=minute).order_minute
    test = test[np.flatnonzero(test.cells[:, minute : minute + 1] != NOWHERE)]
    first = lower = _first_order(model, test)
    rows = []
    for order in range(1, min(ORDERS, minute + 1) + 1 if len(test) else 0):
        report(order / ORDERS, "Comparing Markov orders")
        guesses = _likeliest(model.trips, test, [0, *range(minute - order + 2, minute + 1)])
        lower = np.where(guesses < 0, lower, guesses)
        plain = np.where(guesses < 0, first, guesses)
        right = ((each == test.destinations).mean() for each in (plain, lower))
        rows.append((order, *right, (guesses < 0).mean(), len(test)))
    schema = {"order": int, "accuracy": float, "backed_off": float, "unseen": float, "trips": int}
    return pl.DataFrame(rows, schema, orient="row")


def by_sighting(model: DestinationModel, test: Trips) -> pl.DataFrame:
    """The second order's `accuracy` from one sighting at each `minute`, on the test `trips` then under way.

    `overall` is over all test trips, where not being seen is an answer too.
    """
    model.require_alike(test)
    first = _first_order(model, test)

    def row(minute: int) -> tuple[int, float, float, int]:
        guesses = _likeliest(model.trips, test, [0, minute])
        right = np.where(guesses < 0, first, guesses) == test.destinations
        seen = test.cells[:, minute] != NOWHERE
        return minute, right[seen].mean(), right.mean(), int(seen.sum())

    schema = {"minute": int, "accuracy": float, "overall": float, "trips": int}
    return pl.DataFrame(parallel_map(row, _minutes(test), "Trying each minute"), schema, orient="row")


def midquery_by_minute(model: DestinationModel, test: Trips, searches: int = 10) -> pl.DataFrame:
    """The `accuracy` of `midquery` for each `minute` that it might search."""

    def row(minute: int) -> tuple[int, float]:
        return minute, evaluate(model, test, [searches], ["midquery"], minute=minute).scores["accuracy"][0]

    rows = parallel_map(row, _minutes(test), "Trying midquery at each minute")
    return pl.DataFrame(rows, {"minute": int, "accuracy": float}, orient="row")


def _minutes(test: Trips) -> range:
    return range(1, int((test.cells != NOWHERE).any(axis=0).sum()))


def _first_order(model: DestinationModel, test: Trips) -> Ints:
    guesses = _likeliest(model.trips, test, [0])
    return np.where(guesses < 0, np.bincount(model.trips.destinations).argmax(), guesses)


def _likeliest(training: Trips, test: Trips, minutes: list[int]) -> Ints:
    """The commonest destination of the training trips with the same cells at these minutes, or −1."""
    count = training.grid.count
    digits = (count + 1) ** np.arange(len(minutes), dtype=np.int64)
    known, wanted = ((trips.cells[:, minutes] + 1) @ digits for trips in (training, test))
    pairs, counts = np.unique(known * count + training.destinations, return_counts=True)
    contexts, ends = np.divmod(pairs[np.lexsort((-counts, pairs // count))], count)
    at = np.minimum(np.searchsorted(contexts, wanted), len(contexts) - 1)
    return np.where(contexts[at] == wanted, ends[at], -1)
