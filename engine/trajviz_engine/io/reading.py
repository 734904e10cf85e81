"""Files as a dataset."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core.dataset import Dataset, Source, offsets_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.io.options import ReadOptions


def read(source: Any, **options: Any) -> Dataset:
    if isinstance(source, Dataset):
        return source
    given = ReadOptions.from_values(options)
    path = Path(source[0] if isinstance(source, list | tuple) else source)
    try:
        if path.suffix == ".parquet":
            frame = pl.read_parquet(path)
        elif path.suffix == ".ts":
            lines = path.read_text("latin-1").split("@data")[-1].split()
            rows = [line.split(":") for line in lines]
            arrays = [np.array([part.split(",") for part in row[:-1]], float).T for row in rows]
            return Dataset.from_arrays(arrays, labels=[row[-1] for row in rows])
        else:
            frame = pl.read_csv(path, infer_schema=False, separator="\t" if ".tsv" in path.suffixes else ",")
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None

    def column(role: str, *names: str) -> str | None:
        return getattr(given, role) or next((name for name in names if name in frame.columns), None)

    track, time = column("id", "id", "track_id", "trip_id"), column("time", "time", "t")
    axes = [name for name in (column("x", "lon", "x"), column("y", "lat", "y"), column("z", "z")) if name]
    if len(axes) < 2:
        raise InputError(f"Cannot tell which columns of {path} hold the coordinates.")
    frame = frame.with_columns(id=pl.col(track).cast(pl.String) if track else pl.lit(path.stem))
    offsets = offsets_of(frame["id"].rle().struct["len"].to_numpy())
    times = None
    if time:
        stamps = frame[time]
        if stamps.dtype == pl.String and ":" in stamps[0]:
            stamps = stamps.str.to_datetime(time_zone="UTC")
        times = (stamps.dt.epoch("us") / 1e6 if stamps.dtype.is_temporal() else stamps.cast(float)).to_numpy()
    rest = frame.drop(name for name in (*axes, time, track) if name and name != "id")
    points = frame.select(pl.col(axes).cast(float)).to_numpy()
    origin = Source(path.name, (str(path),), options)
    return Dataset(points, offsets, rest[offsets[:-1]], times, axes[0] == "lon", source=origin)
