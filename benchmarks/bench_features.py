"""Every feature through the API and through its command, on a small and a large input.

The inputs are real files that no other suite uses. A command's time includes starting Python and reading the
file. An API call starts from data that is read, but of which nothing is remembered. `--only small` picks a size.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import Report, real_file
from synthetic import grown

import trajviz_engine as tv
from trajviz.app import application, settle
from trajviz.state import Document
from trajviz.views import VIEWS
from trajviz.window import Window
from trajviz_engine.destination.evaluation import evaluate
from trajviz_engine.destination.trips import prepare

FILES = {
    "Porto trips": "formats/porto_train_1k.csv",
    "more Porto trips": "formats/porto_subset.csv.xz",
    "storms": "formats/ibtracs_storms.csv.xz",
    "flights": "formats/SampleFlightsUS.csv",
    "cab logs": "formats/cabspotting",
    "3D gestures": "hand_gestures_3d.csv.gz",
    "3D signs": "auslan_signs_3d.csv.gz",
}
GROWN, GROWN_POINTS = "synthetic Porto trips", 1_000_000
WARM_UP_TRACKS = 500
SECONDS_A_ROW = 0.3


class Feature(NamedTuple):
    """In `words`, FILE stands for the input, OUT/ for a scratch folder, and A and B for the first two ids."""

    name: str
    words: str
    call: Callable[[tv.Dataset], object]
    small: str = "Porto trips"
    large: str = GROWN


def features(out: Path) -> Iterator[Feature]:
    yield Feature("read", "info FILE", lambda data: tv.read(data.source.paths))
    for name, large in ("out.csv", GROWN), ("out.gpkg", "storms"):
        write = partial(tv.write, path=out / name)
        yield Feature(f"convert to {name[4:]}", f"convert FILE -o OUT/{name}", write, large=large)
    yield Feature(
        "prepare",
        "convert FILE -o OUT/out.parquet --drop-outliers 50 --split-stops --simplify 10",
        lambda data: tv.write(prepared(data), out / "out.parquet"),
    )
    yield Feature(
        "distance",
        "distance FILE A B",
        lambda data: tv.measure("dtw")(data[0], data[1]),
        "flights",
        "cab logs",
    )
    matrix = partial(tv.write_matrix, measure="dtw", path=out / "out.npy")
    yield Feature("matrix", "matrix FILE -o OUT/out.npy", matrix, "flights", "storms")
    yield Feature("nearest", "nearest FILE A", lambda data: tv.nearest(data, data[0], exclude=[0]))
    yield Feature("cluster", "cluster FILE --sample 1000", partial(tv.cluster, sample=1000))
    classify = partial(tv.classify, measure=tv.measure("dtw", cost="squared", radius=5))
    yield Feature("classify", "classify FILE --cost squared --radius 5", classify, "3D gestures", "3D signs")
    yield Feature("destination", "destination FILE", recommended)
    yield Feature("destination, evaluate", "destination FILE --evaluate --searches 10", evaluated)
    yield Feature("patterns", "patterns FILE", tv.mine_patterns)
    for view in VIEWS:
        draw = partial(drawn, view=view, path=out / "out.png")
        yield Feature(f"render {view}", f"render FILE --view {view} -o OUT/out.png", draw)


def prepared(data: tv.Dataset) -> tv.Dataset:
    trips = tv.prepare(tv.prepare(data, "drop_outliers", speed=50), "split_stops")
    return tv.prepare(trips, "simplify", tolerance=10)


def recommended(data: tv.Dataset) -> object:
    model = tv.DestinationModel(data)
    return model.recommend(model.busiest_origin)


def evaluated(data: tv.Dataset) -> object:
    training, test = prepare(data).split()
    return evaluate(tv.DestinationModel(training), test, [10])


def drawn(data: tv.Dataset, view: str, path: Path) -> None:
    application()
    window = Window(view)
    window.resize(1366, 768)
    window.show()
    window.state.open(Document.of(data))
    settle(window)
    if window.view(view).explanation is None:
        raise RuntimeError(f"{view} drew nothing: {window.view(view).notice.text.text()}")
    window.view(view).save_picture(path, True)
    window.shut_down()


def call_time(call: Callable[[tv.Dataset], object], data: tv.Dataset) -> float:
    """The best of a few runs, after one on a part of the data that loads the kernels."""
    call(data.subset(np.arange(min(len(data), WARM_UP_TRACKS))))
    times: list[float] = []
    began = time.perf_counter()
    while not times or time.perf_counter() - began < SECONDS_A_ROW:
        fresh = data.replace(points=data.points.copy())  # results are remembered with the points
        start = time.perf_counter()
        call(fresh)
        times.append(time.perf_counter() - start)
    return min(times)


def command_time(words: list[str]) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "trajviz", *words], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"trajviz {' '.join(words)} failed: {done.stderr}")
    return time.perf_counter() - start


def on_files(report: Report, out: Path) -> None:
    @cache
    def data_of(label: str) -> tv.Dataset | None:
        if label != GROWN:
            return tv.read(path) if (path := real_file(FILES[label])) else None
        if (trips := data_of("more Porto trips")) is None:
            return None
        tv.write(grown(trips, GROWN_POINTS), out / "synthetic.csv")
        return tv.read(out / "synthetic.csv")

    for feature in features(out):
        for size, label in ("small", feature.small), ("large", feature.large):
            rows = api, command = [f"{feature.name}, {size}, {way}" for way in ("API", "command")]
            if not any(map(report.wants, rows)) or (data := data_of(label)) is None:
                continue
            about = f"({len(data):,} {label}, {len(data.points):,} points)"
            if report.wants(api):
                report.figure(f"{api} {about}", call_time(feature.call, data))
            if report.wants(command):
                meant = {"FILE": data.source.paths[0], "A": data.ids[0], "B": data.ids[1]}
                words = [meant.get(word, word.replace("OUT", str(out))) for word in feature.words.split()]
                report.figure(f"{command} {about}", command_time(words))


def checks(report: Report) -> None:
    for size, cases in ("small", 30), ("large", 1000):
        about = f"(dtw, {cases:,} synthetic cases)"
        report.time(f"check, {size}, API {about}", partial(tv.check, "dtw", cases=cases))
        if report.wants(name := f"check, {size}, command {about}"):
            report.figure(name, command_time(["check", "--measure", "dtw", "--cases", str(cases)]))


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as out:
        os.environ.update(QT_QPA_PLATFORM="offscreen", TRAJVIZ_HOME=home)
        checks(report)
        on_files(report, Path(out))
