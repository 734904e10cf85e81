"""Large synthetic inputs, grown from a small set of trips."""

import numpy as np
import polars as pl

import trajviz_engine as tv
from trajviz_engine.core.dataset import Source

_WEEK = 7 * 86_400
_NOISE = 1e-4  # degrees, about 10 m


def grown(trips: tv.Dataset, points: int) -> tv.Dataset:
    """The trips over and over, up to so many points. Each round is a week later and has noise of its own."""
    order = np.tile(np.arange(len(trips)), points // len(trips.points) + 1)
    order = order[: np.searchsorted(np.cumsum(trips.counts[order]), points, "right")]
    data = trips.subset(order)
    return tv.Dataset(
        data.points + np.random.default_rng(0).normal(0, _NOISE, data.points.shape),
        data.offsets,
        pl.select(id=pl.int_range(len(data)).cast(pl.String)),
        data.times + np.repeat(np.arange(len(data)) // len(trips) * _WEEK, data.counts),
        geographic=True,
        source=Source("Synthetic trips", synthetic=True, clock=True),
    )
