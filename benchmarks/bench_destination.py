"""Destination inference on the San Francisco taxi trips. No library offers it, so the rows have no peer."""

from functools import partial

from harness import Report, real_data

from trajviz_engine.destination.advice import STRATEGIES
from trajviz_engine.destination.evaluation import evaluate
from trajviz_engine.destination.model import DestinationModel
from trajviz_engine.destination.trips import Preparation, prepare

PROTOCOL = Preparation(center=(-122.430, 37.773), cells=9, cell_size=930, max_gap=180)


def run(report: Report) -> None:
    if (data := real_data("sf_taxi_trips.parquet")) is None:
        return
    trips = prepare(data, PROTOCOL)
    model, (training, test) = DestinationModel(trips), trips.split()
    origin, size = model.busiest_origin, f"{len(trips):,} trips"
    # A copy of the dataset remembers nothing.
    report.time(f"destination: prepare {len(data):,} trajectories", lambda: prepare(data.replace(), PROTOCOL))
    report.time(f"destination: index {size}", lambda: DestinationModel(trips).history())
    for strategy in STRATEGIES:
        report.time(
            f"destination: recommend by {strategy}, {size}",
            partial(model.recommend, origin, strategy=strategy),
            0.1,
        )
    hit = [(*model.recommend(origin).searches[0][:2], "hit")]
    report.time(f"destination: recommend after a hit, {size}", partial(model.recommend, origin, hit), 0.1)
    for searches in (10, 20), (0, 3, 5, 10, 20, 32):
        report.time(
            f"destination: train and evaluate four strategies up to {searches[-1]} searches, {len(test):,} test trips",
            lambda searches=searches: evaluate(DestinationModel(training), test, searches),
        )
