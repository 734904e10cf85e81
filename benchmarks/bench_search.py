"""Exact search against the libraries' scans. Our index is built before the clock starts; other rows time that."""

from functools import partial

import numpy as np
from harness import Report, real_data  # isort: split

import traj_dist_rs as rs
from dtaidistance import dtw, dtw_ndim

import trajviz_engine as tv
from trajviz_engine.search.neighbours import nearest
from trajviz_engine.search.windows import range_query

QUERIES = 20


def ours(data: tv.Dataset, queries: list, measure: tv.Measure) -> list[tuple[int, float]]:
    found = [nearest(data, query, measure, 1) for query in queries]
    return [(each.indices[0], each.distances[0]) for each in found]


def abandoning_scan(sequences: np.ndarray, queries: list, radius: int) -> list[tuple[int, float]]:
    distance = dtw.distance_fast if sequences.ndim == 2 else dtw_ndim.distance_fast
    results = []
    for query in queries:
        best = (-1, np.inf)
        for index, sequence in enumerate(sequences):
            value = distance(
                query, sequence, window=radius + 1, max_dist=best[1] if index else None, use_pruning=False
            )
            if value < best[1]:
                best = index, value
        results.append(best)
    return results


def banded(report: Report) -> None:
    """Synthetic random walks. The queries are not among them."""
    measure = tv.measure("dtw", cost="squared", radius=6)
    for label, shape, scored in (
        ("2D walks", (2,), False),
        ("2D z-scored walks", (2,), True),
        ("series", (), False),
    ):
        name = f"{QUERIES} nearest queries, dtw radius 6, 50,000 {label} of 64"
        if not report.wants(name):
            continue
        walks = np.random.default_rng(0).normal(size=(50_000 + QUERIES, 64, *shape)).cumsum(axis=1)
        if scored:
            walks = (walks - walks.mean(axis=1, keepdims=True)) / walks.std(axis=1, keepdims=True)
        queries, stored = list(walks[:QUERIES]), walks[QUERIES:]
        mine = partial(ours, tv.Dataset.from_arrays(stored), queries, measure)
        report.race(name, mine, "dtaidistance, abandoning", partial(abandoning_scan, stored, queries, 6), 100)


def taxis(report: Report) -> None:
    """Each query is a trip that is taken out of the file. The peer gets metres on the file's plane."""
    name = f"{QUERIES} nearest queries, dtw, taxi trips"
    first = "first nearest query with its index, dtw, taxi trips"
    if not any(map(report.wants, (name + " on the plane in lon, lat", first))):
        return
    if (trips := real_data("sf_taxi_trips.parquet")) is None:
        return
    chosen = np.random.default_rng(0).choice(len(trips), QUERIES, replace=False)
    planar, others = (
        trips.replace(points=trips.flat, geographic=False),
        np.setdiff1d(np.arange(len(trips)), chosen),
    )
    stored, measure = planar.subset(others), tv.measure("dtw")
    arrays, queries = (
        np.split(stored.points.copy(), stored.offsets[1:-1]),
        [planar[i].points.copy() for i in chosen],
    )

    def scan() -> list[tuple[int, float]]:
        rows = [np.asarray(rs.cdist([query], arrays, rs.Metric.dtw())).ravel() for query in queries]
        return [(row.argmin(), row.min()) for row in rows]

    report.race(name + " on the plane", partial(ours, stored, queries, measure), "traj-dist-rs", scan, 50)
    on_globe = partial(ours, trips.subset(others), [trips[i] for i in chosen], measure)
    same = partial(np.allclose, rtol=1e-4, atol=0)  # the plane stretches a little
    report.race(name + " in lon, lat", on_globe, "traj-dist-rs", scan, 50, same)
    report.time(first, lambda: nearest(trips.replace(), trips[0], measure))


def same_windows(one, other) -> bool:
    return all(np.array_equal(getattr(one, x), getattr(other, x)) for x in ("indices", "starts", "distances"))


def windows(report: Report, label: str, data: tv.Dataset, query: tv.Trajectory, spacing: float) -> None:
    for shift in False, True:
        for share in 0.009, 0.0001:
            name = f"range query, {share:.2%} match, {label}" + ", ignoring position" * shift
            if report.wants(name):
                ask = partial(range_query, data, query, spacing=spacing, ignore_position=shift)
                theta = np.quantile(ask(1e50, indexed=False).distances, share)
                naive = partial(ask, theta, indexed=False)
                report.race(name, partial(ask, theta), "our naive scan", naive, 10, same_windows)


def run(report: Report) -> None:
    banded(report)
    taxis(report)
    walks = tv.Dataset.from_arrays(np.random.default_rng(1).normal(size=(1000, 1600, 2)).cumsum(axis=1))
    windows(report, "1,000 walks of 2,000", walks, walks[0].part(500, 552), 1.0)
    ships = tv.sample("ships")
    windows(report, "ships", ships, ships[248].part(20, 45), 25.0)
