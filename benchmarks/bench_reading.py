"""Reading five million CSV rows: against a bare polars read, against MovingPandas, and the peak memory."""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import Report, real_file

import trajviz_engine as tv

TAXIS = "sf_taxi_trips.parquet"
PEER_ROWS = 200_000
CLOCK = "%Y-%m-%d %H:%M:%S"
# VmHWM starts anew with the program, where getrusage would report the peak of the process that started it.
PEAK = """import re, sys, trajviz_engine as tv
tv.read(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""


def bare(path: Path) -> pl.DataFrame:
    rows = pl.read_csv(path, infer_schema=False)
    return rows.with_columns(pl.col("lon", "lat").cast(pl.Float64), pl.col("time").str.to_datetime(CLOCK))


def same_points(data: tv.Dataset, rows: pl.DataFrame) -> bool:
    ours = data.points[:, 0], data.points[:, 1], data.times
    theirs = rows["lon"], rows["lat"], rows["time"].dt.epoch("s")
    return all(np.array_equal(np.sort(a), np.sort(b.to_numpy())) for a, b in zip(ours, theirs))


def collection(path: Path) -> object:
    import movingpandas
    import pandas

    rows = pandas.read_csv(path, parse_dates=["time"])
    return movingpandas.TrajectoryCollection(rows, "trip_id", t="time", x="lon", y="lat", crs="EPSG:4326")


def same_trips(data: tv.Dataset, peer: object) -> bool:
    """MovingPandas leaves out single points."""
    ours = {name: count for name, count in zip(data.ids, data.counts) if count > 1}
    return ours == {str(trip.id): trip.size() for trip in peer.trajectories}


def run(report: Report) -> None:
    source = real_file(TAXIS)
    if source is None:
        return
    report.time("read 5 M rows of Parquet", lambda: tv.read(source))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "taxis.csv")
        for name, order in ("read 5 M CSV rows", None), ("read 5 M CSV rows, interleaved", "time"):
            if report.wants(name):
                rows = pl.read_parquet(source)
                (rows.sort(order) if order else rows).write_csv(path, datetime_format=CLOCK)
                del rows
                report.race(
                    name, lambda: tv.read(path), "polars, bare", lambda: bare(path), 0.25, same_points
                )
                peak_memory(report, name, path)
        name = f"read {PEER_ROWS:,} CSV rows"
        if report.wants(name) and importlib.util.find_spec("movingpandas"):
            pl.read_parquet(source, n_rows=PEER_ROWS).write_csv(path, datetime_format=CLOCK)
            report.race(
                name, lambda: tv.read(path), "MovingPandas", lambda: collection(path), 100, same_trips
            )


def peak_memory(report: Report, name: str, path: Path) -> None:
    """Of a whole new process, libraries included; Linux only."""
    if sys.platform != "linux":
        return
    peak = 1024 * int(
        subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, check=True).stdout
    )
    size = path.stat().st_size
    if peak >= 4 * size:
        report.missed.append(f"{name}, memory")
    verdict = "under 4×" + " MISSED" * (peak >= 4 * size)
    print(
        f"| {name}, peak memory | {peak / 1e6:.0f} MB | the file | {size / 1e6:.0f} MB "
        f"| {peak / size:.2g}× | {verdict} | |"
    )
