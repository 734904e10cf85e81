"""What the Compare view computes on opening, and nearest-neighbour classification."""

from functools import partial

from harness import Report, real_data

import trajviz_engine as tv
from trajviz_engine.clustering.distances import Sampling
from trajviz_engine.clustering.explanations.clusters import explain_clusters
from trajviz_engine.clustering.partitions import Grouping

FILES = {
    "ships": "ny_harbor_ships.csv.gz",
    "gestures": "pen_gestures_2d.csv.gz",
    "taxis": "sf_taxi_trips.parquet",
}


def run(report: Report) -> None:
    for name, file in FILES.items():
        if (data := real_data(file)) is not None:
            report.time(f"compare: open on {len(data):,} {name}", partial(_open, data), 2.0)
    train, test = (real_data(f"uea/PenDigits_{part}.ts") for part in ("TRAIN", "TEST"))
    if train is not None and test is not None:
        work = partial(tv.classify, train, tv.measure("dtw", cost="squared"), test)
        report.time(f"compare: classify {len(test):,} PenDigits from {len(train):,}", work)


def _open(data: tv.Dataset) -> None:
    # Results are remembered for as long as the points are the same array.
    explain_clusters(data.replace(points=data.points.copy()), tv.measure("dtw"), Grouping(), Sampling())
