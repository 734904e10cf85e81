"""Time and peak memory at 5 and at 50 million synthetic points, each task in a process of its own.

A row gives the large size, the small size and their ratio. The peak is that of the whole process, with the
libraries and the data.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import Report, best_time, seconds
from synthetic import grown

import trajviz_engine as tv
from trajviz_engine.core.dataset import Source

SIZES = 5_000_000, 50_000_000
WARM_UP_POINTS = 300_000
SLACK = 1.3
"""How much more than the points a figure may grow and still be in proportion: sorting is n log n."""
QUERIES = 20
RUNS = 3
"""The fastest counts, at both sizes: the time that the system takes to hand out memory varies widely."""

Work = Callable[[], object]


def store(data: tv.Dataset, folder: Path) -> None:
    """As Parquet for the tasks that read, and as bare arrays for those that start from data in memory."""
    folder.mkdir()
    np.savez(folder / "trips.npz", points=data.points, offsets=data.offsets, times=data.times)
    pl.DataFrame(
        {
            "id": np.repeat(np.arange(len(data)), data.counts),
            "time": pl.Series(data.times.astype(np.int64) * 1000).cast(pl.Datetime("ms", "UTC")),
            "lon": data.points[:, 0],
            "lat": data.points[:, 1],
        }
    ).write_parquet(folder / "trips.parquet", compression="snappy")


def stored(folder: Path) -> tv.Dataset:
    with np.load(folder / "trips.npz") as arrays:
        points, offsets, times = (arrays[name] for name in ("points", "offsets", "times"))
    ids = pl.select(id=pl.int_range(len(offsets) - 1).cast(pl.String))
    occupied = pl.select(occupied=pl.int_range(len(points)) // 16 % 2 == 0)
    return tv.Dataset(points, offsets, ids, times, True, occupied, Source(synthetic=True, clock=True))


def reading(folder: Path) -> Work:
    return partial(tv.read, folder / "trips.parquet")


def preparing(key: str, folder: Path) -> Work:
    kind, data = tv.PREPARATIONS[key], stored(folder)
    return partial(kind(**kind.suggest(data.subset(np.arange(2000)))).apply, data)


def opening(folder: Path) -> Work:
    from trajviz.app import application, settle
    from trajviz.window import Window

    application()
    window = Window()
    window.resize(1366, 768)
    window.show()

    def work() -> None:
        window.files.open(folder / "trips.parquet")
        settle(window)
        if window.view("map").explanation is None:
            raise RuntimeError("The map was not drawn.")
        window.shut_down()

    return work


def indexing(folder: Path) -> Work:
    data = stored(folder)
    return partial(tv.nearest, data, data[0], exclude=[0])


def querying(folder: Path) -> Work:
    data = stored(folder)
    tv.nearest(data, data[0])
    return lambda: [tv.nearest(data, data[index], exclude=[index]) for index in range(1, QUERIES + 1)]


def modelling(folder: Path) -> Work:
    data = stored(folder)
    return lambda: (model := tv.DestinationModel(data)).recommend(model.busiest_origin)


TASKS: dict[str, Callable[[Path], Work]] = {
    "read Parquet": reading,
    **{f"prepare, {key}": partial(preparing, key) for key in tv.PREPARATIONS},
    "open in the window, until the map is drawn": opening,
    "build the search index, with a first query": indexing,
    f"{QUERIES} more nearest queries": querying,
    "train the destination model, and recommend": modelling,
}


def peak_memory() -> int:
    if sys.platform == "linux":  # getrusage would give the peak of the process that started this one
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text("utf-8"))[0])
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure_here(task: str, warm_up: Path, folder: Path) -> None:
    TASKS[task](warm_up)()  # loads the kernels
    work = TASKS[task](folder)
    print(json.dumps([best_time(work, 0)[0], peak_memory()]))


def measured(task: str, warm_up: Path, folder: Path) -> list[float]:
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "TRAJVIZ_HOME": str(warm_up)}
    command = [sys.executable, __file__, task, warm_up, folder]
    runs = (subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True) for _ in range(RUNS))
    return min(json.loads(run.stdout) for run in runs)


def compare(report: Report, name: str, small: float, large: float, shown: Callable[[float], str]) -> None:
    most = SLACK * SIZES[1] / SIZES[0]
    if missed := large > most * small:
        report.missed.append(name)
    print(
        f"| {name}, {SIZES[1] / 1e6:g} M points | {shown(large)} | {SIZES[0] / 1e6:g} M points | {shown(small)} "
        f"| {large / small:.3g}× | at most {most:g}×{' MISSED' * missed} | |",
        flush=True,
    )


def run(report: Report) -> None:
    if not (tasks := [task for task in TASKS if report.wants(f"scale: {task}")]):
        return
    with tempfile.TemporaryDirectory() as scratch:
        warm_up, *folders = (Path(scratch, str(size)) for size in (WARM_UP_POINTS, *SIZES))
        for folder in warm_up, *folders:
            store(grown(tv.sample("city"), int(folder.name)), folder)
        for task in tasks:
            times, peaks = zip(*(measured(task, warm_up, folder) for folder in folders))
            compare(report, f"scale: {task}", *times, seconds)
            compare(report, f"scale: {task}, peak memory", *peaks, lambda size: f"{size / 1e6:,.0f} MB")


if __name__ == "__main__":
    measure_here(sys.argv[1], *map(Path, sys.argv[2:]))
