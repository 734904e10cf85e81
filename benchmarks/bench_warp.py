"""The Warp view's engine work, and the lower bounds against the DTW that they spare."""

from functools import partial

import numpy as np
from harness import Report

import trajviz_engine as tv
from trajviz_engine.measures.bounds import BOUNDS, Bounds, Candidates
from trajviz_engine.measures.explanations.bounds import explain_bounds

_FRAME = 1 / 30


def run(report: Report) -> None:
    random = np.random.default_rng(0)
    for count, limit in (600, _FRAME / 2), (5000, None):
        a = random.normal(size=(count, 2)).cumsum(axis=0)
        b = a + random.normal(size=(count, 2))
        for key in "dtw", "lcss", "erp", "discrete_frechet", "frechet", "sspd", "euclidean", "aal":
            measure = tv.measure(key, **({"eps": 2} if key == "lcss" else {}))
            work = partial(measure.explain, a, b)
            report.time(f"explain {key}, {count} points", work, limit if key == "dtw" else None)
        report.time(f"explain the bounds, {count} points", partial(explain_bounds, a, b))
    series = random.normal(size=(8000, 64)).cumsum(axis=1)
    bounds, candidates = Bounds(radius=13, factor=4), Candidates(series)
    for key, bound in BOUNDS.items():
        report.race(
            f"{bound.title}, one query against 8,000 series of 64",
            partial(bounds.many, key, series[0], candidates),
            "our own DTW",
            partial(bounds.dtw_many, series[0], candidates),
            same=None,
        )
