"""Resampling whole datasets, and the explanations that follow a slider in Normalize, Represent and Align."""

from functools import partial
from itertools import pairwise

import numpy as np
from harness import Report, real_data  # isort: split

import shapely

import trajviz_engine as tv
from trajviz_engine.measures.explanations.rst import explain_turned
from trajviz_engine.measures.explanations.shapes import Turn
from trajviz_engine.transforms.normalisation import Normalisation
from trajviz_engine.transforms.resampling import Resampling
from trajviz_engine.walkthroughs.angles import explain_angles
from trajviz_engine.walkthroughs.normalisation import explain_normalisation
from trajviz_engine.walkthroughs.paa import Approximation, explain_paa

COUNT = 32


def resampled(data: tv.Dataset) -> np.ndarray:
    return Resampling(count=COUNT).apply_all(data.replace()).points  # a fresh copy has no lengths cached


def by_shapely(lines: np.ndarray) -> np.ndarray:
    shares = np.linspace(0, 1, COUNT)
    return shapely.get_coordinates(shapely.line_interpolate_point(lines[:, None], shares, normalized=True))


def run(report: Report) -> None:
    ships = tv.sample("ships")
    planar = ships.replace(points=ships.flat, geographic=False, times=None, point_table=None)
    planar = planar.subset(planar.lengths > 0)
    lines = np.array(
        [shapely.LineString(planar.points[start:stop]) for start, stop in pairwise(planar.offsets)]
    )
    report.race(
        f"resample the ships to {COUNT} points",
        partial(resampled, planar),
        "shapely",
        partial(by_shapely, lines),
    )
    a, b = ships[0], ships[1]
    for name, work in {
        "normalize": partial(explain_normalisation, a, b, Normalisation()),
        "paa": partial(explain_paa, a, b, Approximation()),
        "angles": partial(explain_angles, tv.measure("aal"), a, b, Turn()),
        "align": partial(explain_turned, tv.measure("rst"), a, b, Turn()),
    }.items():
        report.time(f"explain two ships, {name}", work, 0.05)
    if report.wants("resample all taxi trips") and (taxis := real_data("sf_taxi_trips.parquet")):
        report.time("resample all taxi trips", partial(resampled, taxis))
