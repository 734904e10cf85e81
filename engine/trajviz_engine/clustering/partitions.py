"""Clusters of a distance matrix: hierarchical, k-medoids or by density, with medoids and outliers."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from trajviz_engine.clustering.medoids import k_medoids
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.parameters import Parameters, parameter

Linkage: TypeAlias = Literal["ward", "average", "complete", "single"]

OUTLIER = -1
_USUAL_CLUSTERS = 8


class Grouping(Parameters):
    method: Literal["hierarchical", "medoids", "density"] = parameter(
        "hierarchical",
        "hierarchical cuts a tree of merges; medoids is k-medoids; density is HDBSCAN, or DBSCAN with a reach.",
    )
    clusters: int | None = parameter(
        None,
        f"How many to look for. Left open, it is the number of labels, or else {_USUAL_CLUSTERS}.",
        low=1,
        high=500,
        slider=(1, 40),
        unset="auto",
        when=lambda self: self.method != "density",
    )
    linkage: Linkage = parameter(
        "ward",
        "How far apart two groups are: by the spread they add, or by their mean, farthest or nearest pair.",
        when=lambda self: self.method == "hierarchical",
    )
    min_size: int | None = parameter(
        None,
        "The members of a smaller group are outliers. Left open, it follows the size of the matrix.",
        label="Smallest cluster",
        low=1,
        slider=(1, 50),
        unset="auto",
        when=lambda self: self.method != "medoids",
    )
    reach: float | None = parameter(
        None,
        "DBSCAN's ε, in the measure's unit. Without it HDBSCAN finds clusters of any density.",
        label="Reach ε",
        positive=True,
        slider=(1e-3, 1e7),
        when=lambda self: self.method == "density",
    )
    fence: float | None = parameter(
        3.0,
        "An outlier is farther from its medoid than the upper quartile plus this many interquartile ranges.",
        label="Outlier fence",
        low=0,
        slider=(0, 10),
        when=lambda self: self.method != "density",
    )

    def settled(self, count: int, labels: int) -> "Grouping":
        """With what is open chosen for a matrix of `count` rows, from data with so many labels."""
        usual = min(labels, 500) if 1 < labels <= count // 2 else min(_USUAL_CLUSTERS, (count + 1) // 2)
        clusters = self.clusters or usual
        mean = count // clusters
        size = max(count // 50, 3) if self.method == "density" else max(mean // 12, min(mean // 4, 3), 1)
        return self.replace(clusters=clusters, min_size=self.min_size or size)


@dataclass(frozen=True, eq=False)
class Partition:
    """Clusters are numbered from 0, the largest first. All indices are rows of the matrix."""

    labels: Ints
    medoids: Ints
    gaps: Floats
    """Each row's distance from its medoid; an outlier's from the nearest one."""
    limits: Floats
    """For each cluster, the distance from its medoid past which a track is an outlier."""
    height: float | None
    """Where the tree was cut."""


def merges(values: Floats, linkage: Linkage) -> Floats:
    """SciPy's linkage matrix."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(values) < 2:
        return np.empty((0, 4))
    size = float(values.max()) or 1.0  # Ward's method squares the values
    tree: Floats = hierarchy.linkage(squareform(values, checks=False) / size, linkage) * (1, 1, size, 1)
    return tree


def partition(values: Floats, grouping: Grouping, tree: Floats) -> Partition:
    """`values` are `dissimilarities`, `grouping` is settled, and `tree` is their `merges`."""
    assert grouping.clusters and grouping.min_size
    height = None
    if grouping.method == "hierarchical":
        groups, height = _cut(tree, grouping.clusters, grouping.min_size)
    elif grouping.method == "medoids":
        groups = values[k_medoids(values, grouping.clusters)].argmin(axis=0)
    else:
        groups = _dense(values, grouping.min_size, grouping.reach)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups[groups != OUTLIER])]
    labels, gaps = np.full(len(values), OUTLIER), np.full(len(values), np.inf)
    if not members:
        return Partition(labels, np.empty(0, np.int64), gaps, np.empty(0), height)
    medoids = np.array([rows[values[np.ix_(rows, rows)].sum(axis=1).argmin()] for rows in members])
    spreads = [values[medoid, rows] for medoid, rows in zip(medoids, members)]
    limits, gaps = _limits(spreads, grouping), values[medoids].min(axis=0)
    kept = [rows[spread <= limit] for rows, spread, limit in zip(members, spreads, limits)]
    order = sorted(range(len(kept)), key=lambda group: (-len(kept[group]), medoids[group]))
    for label, group in enumerate(order):
        labels[kept[group]], gaps[kept[group]] = label, values[medoids[group], kept[group]]
    return Partition(labels, medoids[order], gaps, limits[order], height)


def _cut(tree: Floats, clusters: int, min_size: int) -> tuple[Ints, float]:
    """The highest cut that leaves so many groups of `min_size` or more, or else as many as any cut does."""
    count = len(tree) + 1
    children = tree[:, :2].astype(np.int64)
    large = np.r_[np.ones(count), tree[:, 3]] >= min_size
    standing = np.cumsum(np.r_[large[:count].sum(), large[count:] - large[children].sum(axis=1)])
    done = int(np.flatnonzero(standing >= min(clusters, standing.max()))[-1])
    done = max(done, int((tree[:, 2] == 0).sum()))  # copies of one track are never parted
    roots = np.arange(count + done)
    for merge in reversed(range(done)):
        roots[children[merge]] = roots[count + merge]
    heights = np.r_[0, tree[:, 2], 1.1 * tree[:, 2].max(initial=0)]
    return np.where(large[roots[:count]], roots[:count], OUTLIER), float(heights[done : done + 2].mean())


def _dense(values: Floats, min_size: int, reach: float | None) -> Ints:
    from sklearn.cluster import DBSCAN, HDBSCAN

    if len(values) < max(min_size, 2):
        return np.full(len(values), OUTLIER)
    if reach is None:
        model = HDBSCAN(max(min_size, 2), min_samples=min(min_size, 5), metric="precomputed", copy=True)
    else:
        model = DBSCAN(reach, min_samples=min_size, metric="precomputed")
    return np.asarray(model.fit_predict(np.array(values)), np.int64)


def _limits(spreads: list[Floats], grouping: Grouping) -> Floats:
    if grouping.method == "density":
        return np.array([spread.max() for spread in spreads])
    if grouping.fence is None:
        return np.full(len(spreads), np.inf)
    low, high = np.transpose([np.quantile(spread, [0.25, 0.75]) for spread in spreads])
    # A small or very tight cluster says little about its own range, so that of all clusters is the least.
    pooled = np.ptp(np.quantile(np.concatenate(spreads), [0.25, 0.75]))
    return np.asarray(high + grouping.fence * np.maximum(high - low, pooled))


def silhouettes(values: Floats, labels: Ints) -> Floats:
    """(b − a) / max(a, b) of each row. Outliers take no part and get NaN, as all do below two clusters."""
    member = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float64)
    if member.shape[1] < 2:
        return np.full(len(labels), np.nan)
    sums, sizes, rows = values @ member, member.sum(axis=0), np.arange(len(labels))
    own = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    other = np.where(member > 0, np.inf, sums / sizes).min(axis=1)
    scores = (other - own) / np.maximum(np.maximum(own, other), 1e-300) * (sizes[labels] > 1)
    return np.where(labels == OUTLIER, np.nan, scores)


def mean_silhouette(values: Floats, labels: Ints) -> float:
    return float(silhouettes(values, labels)[labels != OUTLIER].mean()) if labels.max() > 0 else np.nan
