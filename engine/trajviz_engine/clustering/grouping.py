"""Clusters of a dataset: those of its matrix, with the tracks outside it sent to the nearest medoid."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.clustering.distances import Distances, Sampling, distances, keeper
from trajviz_engine.clustering.partitions import (
    OUTLIER,
    Grouping,
    Linkage,
    Partition,
    mean_silhouette,
    merges,
    partition,
)
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.batch import pairwise
from trajviz_engine.measures.registry import MeasureLike, as_measure

UNASSIGNED = -2
_KEPT_DISTANCES = 16_000_000


@dataclass(frozen=True, eq=False)
class Clustering:
    """`labels` holds each track's cluster, from 0, or −1 for an outlier. `medoids` are positions in the data."""

    labels: Ints
    medoids: Ints
    distances: Floats = field(repr=False)
    """Each track's distance from its medoid; an outlier's from the nearest one."""
    data: Dataset = field(repr=False)
    grouping: Grouping
    matrix: Distances = field(repr=False)
    partition: Partition = field(repr=False)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.medoids))

    @cached_property
    def outliers(self) -> Ints:
        """Their positions, the farthest from any medoid first."""
        found = np.flatnonzero(self.labels == OUTLIER)
        return found[np.argsort(-self.distances[found], kind="stable")]

    @cached_property
    def names(self) -> pl.Series:
        """The clusters as an attribute: "1", "2", … and "outlier"."""
        names = [None, "outlier", *(str(label + 1) for label in range(len(self.medoids)))]
        return pl.Series("cluster", names, pl.String).gather(self.labels - UNASSIGNED)

    @cached_property
    def silhouette(self) -> float:
        """The mean over the matrix, without outliers."""
        return mean_silhouette(self.matrix.values, self.partition.labels)

    @cached_property
    def purity(self) -> float | None:
        """The share of the labelled members of clusters that have their cluster's commonest label."""
        if "label" not in self.data.table.columns:
            return None
        both = self.data.table.select("label", cluster=self.labels).filter(self.labels >= 0).drop_nulls()
        most = both.group_by("cluster", "label").len().group_by("cluster").agg(pl.max("len"))
        return float(most["len"].sum()) / len(both) if len(both) else None

    @property
    def notes(self) -> list[str]:
        notes, asked = list(self.matrix.notes), self.grouping.clusters or 0
        if self.grouping.method != "density" and len(self.medoids) < asked:
            notes.append(f"There are not {asked} groups that are distinct and large enough.")
        if len(self.matrix) == len(self.data):
            return notes
        rest = "wait for Keep" if UNASSIGNED in self.labels else "went to the nearest medoid"
        sample = f"The clusters are those of a random {len(self.matrix):,} of {len(self.data):,} trajectories"
        return [f"{sample}; the others {rest}.", *notes]

    def table(self) -> pl.DataFrame:
        """A row for each track."""
        medoid = np.isin(np.arange(len(self.data)), self.medoids)
        distance = pl.Series(self.distances, nan_to_null=True)
        return self.data.table.select("id", cluster=self.names, medoid=medoid, distance=distance)


def cluster(
    data: DatasetLike,
    measure: MeasureLike = "dtw",
    *,
    sample: int | None = None,
    seed: int = 0,
    **grouping: Any,
) -> Clustering:
    """Group the trajectories. The other keywords are the parameters of `Grouping`.

    Of more than `sample` trajectories, 5,000 at most, that many are clustered, and the others go to the
    nearest medoid.
    """
    sampling = Sampling(sample=sample, seed=seed)
    return clustered(as_dataset(data), as_measure(measure), Grouping.from_values(grouping), sampling)


def clustered(
    data: Dataset, measure: Measure, grouping: Grouping, sampling: Sampling, assign: bool = True
) -> Clustering:
    """Without `assign`, the tracks outside the sample are left `UNASSIGNED`."""
    matrix, store = distances(data, measure, sampling), keeper(data)
    kinds = data.table["label"].drop_nulls().n_unique() if "label" in data.table.columns else 0
    grouping = grouping.settled(len(matrix), kinds)
    parts = store.derived(_partition, measure, sampling, grouping, keep=8)
    medoids = matrix.positions[parts.medoids]
    labels, gaps = np.full(len(data), UNASSIGNED), np.full(len(data), np.nan)
    if assign and len(matrix) < len(data):
        labels[:], gaps[:] = OUTLIER, np.inf
        for label, medoid in enumerate(medoids.tolist()):
            both = store.derived(
                _from_track, measure, medoid, keep=min(200, _KEPT_DISTANCES // len(data) + 1)
            )
            own = matrix.likewise(both).mean(axis=0)
            labels[own < gaps], gaps = label, np.minimum(own, gaps)
        if len(medoids):
            labels[gaps > parts.limits[labels]] = OUTLIER
    labels[matrix.positions], gaps[matrix.positions] = parts.labels, parts.gaps
    return Clustering(labels, medoids, gaps, data, grouping, matrix, parts)


def tree_of(data: Dataset, measure: Measure, sampling: Sampling, linkage: Linkage) -> Floats:
    return keeper(data).derived(_tree, measure, sampling, linkage, keep=8)


def _tree(data: Dataset, measure: Measure, sampling: Sampling, linkage: Linkage) -> Floats:
    return merges(distances(data, measure, sampling).values, linkage)


def _partition(data: Dataset, measure: Measure, sampling: Sampling, grouping: Grouping) -> Partition:
    tree = tree_of(data, measure, sampling, grouping.linkage)
    return partition(distances(data, measure, sampling).values, grouping, tree)


def _from_track(data: Dataset, measure: Measure, position: int) -> Floats:
    """A row of distances from one track to all, and one back unless that is the same."""
    track = data.subset([position])
    there = pairwise(track, measure, data)
    return there if measure.symmetric else np.vstack([there, pairwise(data, measure, track).T])


def summary(result: Clustering) -> str:
    return f"{text.counted(len(result.medoids), 'cluster')}, {text.counted(len(result.outliers), 'outlier')}"
