"""The pattern miner against the paper's generate-and-scan, both compiled and on the same threads and visits."""

import tracemalloc
from functools import cache, partial

import numpy as np
import polars as pl
from harness import Report, real_data  # isort: split

import trajviz_engine as tv
from trajviz_engine.core.dataset import offsets_of
from trajviz_engine.patterns.explanations.overview import explain_patterns
from trajviz_engine.patterns.mining import mine_patterns
from trajviz_engine.patterns.results import Patterns
from trajviz_engine.patterns.settings import Listing, Mining

TAXIS = Mining(origin=(-122.52, 37.70), cell_size=500, period=60, max_interval=3, min_support=0.003)


def same(ours: Patterns, theirs: Patterns) -> bool:
    return ours.records() == theirs.records()


def repeated(data: tv.Dataset, copies: int) -> tv.Dataset:
    """Synthetic: the same trips again under new ids, so that the same patterns are frequent."""
    return tv.Dataset(
        np.tile(data.points, (copies, 1)),
        offsets_of(np.tile(data.counts, copies)),
        pl.DataFrame({"id": pl.int_range(len(data) * copies, eager=True).cast(pl.String)}),
        np.tile(data.times, copies),
        data.geographic,
    )


def afresh(data: tv.Dataset) -> Patterns:
    """A copy has none of what mining keeps with the data."""
    return mine_patterns(data.replace(), TAXIS)


def peak_memory(data: tv.Dataset) -> int:
    tracemalloc.start()
    afresh(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run(report: Report) -> None:
    if (taxis := real_data("sf_taxi_trips.parquet")) is None:
        return
    few = taxis.subset(np.arange(0, len(taxis), 100))
    # All-cell growth is run small and at a high support only: on all the trips it would take hours.
    races = (taxis, 0.003, "neighbours", 50), (few, 0.02, "neighbours", None), (few, 0.02, "all_cells", None)
    for data, support, method, target in races:
        ours = partial(mine_patterns, data, TAXIS, min_support=support)
        peer = f"generate-and-scan, {method.replace('_', ' ')}"
        name = f"patterns, {len(data):,} trips, support {support}, {method}"
        report.race(
            name,
            ours,
            peer,
            partial(ours, method=method),
            target,
            same,
        )

    def slide() -> None:
        """All that the view computes for a new support. It remembers the last result, so two alternate."""
        shares.reverse()
        explain_patterns(taxis, TAXIS.replace(min_support=shares[0]), Listing(), taxis[0])

    for share in 0.003, 0.0003:
        shares = [share, share * 1.01]
        report.time(f"patterns, the support slider at {share}, all trips, with the figures", slide, 1.0)
    for copies in 1, 3, 10:
        data_of, label = cache(partial(repeated, taxis, copies)), f"patterns, {copies} × the trips"
        report.time(
            f"{label}, a new support", lambda data_of=data_of: mine_patterns(data_of(), TAXIS), 1.0 * copies
        )
        report.time(f"{label}, from the points", lambda data_of=data_of: afresh(data_of()))
        if report.wants(name := f"{label}, peak memory beside the data"):
            print(f"| {name} | {peak_memory(data_of()) / 1e6:,.0f} MB | | | | | |", flush=True)
