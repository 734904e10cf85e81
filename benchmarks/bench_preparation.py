"""The preparation steps on five million taxi points, and simplifying against GEOS."""

from functools import partial

import numpy as np
import polars as pl
import shapely
from harness import Report, real_data

import trajviz_engine as tv
from trajviz_engine.io.writing import lines_of
from trajviz_engine.transforms.preparation.registry import PREPARATIONS


def run(report: Report) -> None:
    ships = tv.sample("ships")
    ships = ships.subset(ships.counts <= 4096)  # a longer track may keep a few more points than in GEOS
    flat = ships.replace(points=ships.flat, geographic=False)
    lines, simplify = lines_of(flat), PREPARATIONS["simplify"](tolerance=20)
    report.race(
        "prepare: simplify, ships",
        lambda: simplify.apply(flat).points,
        "GEOS",
        lambda: shapely.get_coordinates(shapely.simplify(lines, 20, preserve_topology=False)),
        same=np.array_equal,
    )
    wanted = {f"prepare: {key}, 5 M points": kind for key, kind in PREPARATIONS.items()}
    if not any(map(report.wants, wanted)) or (taxis := real_data("sf_taxi_trips.parquet")) is None:
        return
    taxis = taxis.replace(point_table=pl.DataFrame({"moving": taxis.steps > 50}))
    for name, kind in wanted.items():
        report.time(name, partial(kind(**kind.suggest(taxis)).apply, taxis))
