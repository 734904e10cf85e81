"""Real ship tracks, stored as whole-number differences by scripts/extract_ships.py."""

import numpy as np
import polars as pl

from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.resources import resource

UNITS_A_DEGREE = 100_000


def build() -> Dataset:
    tracks = pl.read_parquet(resource("samples", "ships.parquet"))
    offsets = offsets_of(tracks["time"].list.len().to_numpy())
    time, lon, lat = (
        tracks[name].list.eval(pl.element().cum_sum()).explode().to_numpy() for name in ("time", "lon", "lat")
    )
    table = tracks.select(pl.int_range(1, pl.len() + 1).cast(pl.String).alias("id"), "mmsi")
    return Dataset(np.column_stack([lon, lat]) / UNITS_A_DEGREE, offsets, table, time, geographic=True)
