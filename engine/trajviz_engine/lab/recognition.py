"""Labelled tracks drawn from the data, and how well they are recognised."""

import math
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.clustering.classifying import classify
from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.parameters import parameter, unknown_name
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.planar import require_path, shapes_of
from trajviz_engine.measures.rst import RST
from trajviz_engine.transforms.disturbances import rotation_matrix

GROUP = "group"
"""The column by which drawn tracks are kept apart."""
_SUBJECT = "subject"
_TRACKS_A_LABEL = 10


def apart_parameter() -> Any:
    help = (
        "Tracks with the same value in this column are never each other's neighbour. By default "
        f"{_SUBJECT}, if there is such a column; with id, only the track itself is left out."
    )
    return parameter(None, help, label="Keep apart by", unset="auto")


def labelled(data: Dataset, sample: str) -> Ints:
    """The positions of the tracks that move and share their label with another that does."""
    if "label" not in data.table.columns:
        raise UnsuitableData(f"Recognition needs labels, and {data.source.name!r} has none.", sample)
    rows = data.table.select("label").with_row_index().filter(data.lengths > 0).drop_nulls()
    rows = rows.filter(pl.col("label").is_duplicated())
    if rows["label"].n_unique() < 2:
        raise UnsuitableData("Recognition needs two labels with two moving trajectories each.", sample)
    return rows["index"].to_numpy().astype(np.int64)


def planar(data: Dataset) -> Dataset:
    """The tracks as bare shapes; a geographic one lies on its own plane."""
    require_path(data.dims)
    return data.replace(points=shapes_of(data), geographic=False, times=None)


def normal_forms(data: Dataset, count: int = 60) -> Floats:
    """(tracks, count, dims): resampled, centred and scaled, but not turned."""
    return RST(count=count).prepare(data).points.reshape(len(data), count, data.dims)


def stacked(tracks: Floats, like: Dataset | None = None) -> Dataset:
    """A dataset from (tracks, points, dims), with the attributes of `like`."""
    count, points, dims = tracks.shape
    table = pl.DataFrame({"id": np.arange(count).astype(str)}) if like is None else like.table
    return Dataset(tracks.reshape(-1, dims), offsets_of(np.full(count, points)), table)


def turned(data: Dataset, degrees: Floats) -> Dataset:
    """Each track turned by its row of angles: about z, and in 3D perhaps then about y and x."""
    parts = np.split(data.points, data.offsets[1:-1])
    for track, angles in enumerate(degrees.reshape(len(data), -1)):
        for angle, axis in zip(angles, "zyx"):
            parts[track] = parts[track] @ rotation_matrix(angle, data.dims, axis).T
    return data.replace(points=np.concatenate(parts))


def drawn(data: Dataset, count: int, apart: str | None, seed: int, sample: str) -> tuple[Dataset, str]:
    """Labelled tracks in random order, grouped for `recognised`, and the column that groups them.

    A small sample keeps to some of the labels, as most tracks would else have no neighbour of their own kind.
    """
    order = np.random.default_rng(seed).permutation(labelled(data, sample))
    if len(order) > count:
        labels = data.table["label"].gather(order)
        kinds = labels.unique(maintain_order=True)
        ranks = labels.replace_strict(kinds, range(len(kinds))).to_numpy()
        filling = np.searchsorted(np.cumsum(np.bincount(ranks)), count) + 1
        order = order[ranks < max(2, filling, count // _TRACKS_A_LABEL)]
    some = data.subset(order[:count])
    table = some.table
    if apart is None:
        apart = _SUBJECT if _SUBJECT in table.columns and table[_SUBJECT].n_unique() > 1 else "id"
    if apart not in table.columns:
        raise unknown_name("column", apart, table.columns)
    if table[apart].n_unique() < 2:
        raise UnsuitableData(f"All drawn tracks have the same {apart}, so none has a neighbour.", sample)
    return some.replace(table=table.select("id", "label", pl.col(apart).alias(GROUP))), apart


def recognised(known: Dataset, measure: Measure, asked: Dataset | None = None, apart: bool = True) -> Flags:
    """Whether each asked track's nearest known one, if `apart` from another group, has its label."""
    return classify(known, measure, asked, by=GROUP if apart else None).right


def another(apart: str) -> str:
    return "other than its original" if apart == "id" else f"of another {apart}"


def standard_error(share: float, count: int) -> float:
    return math.sqrt(share * (1 - share) / count)
