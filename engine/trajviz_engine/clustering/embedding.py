"""A distance matrix as points on a plane: classical MDS, and ISOMAP, which is MDS of shortest paths."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trajviz_engine.clustering.distances import dissimilarities
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import chunks, report

_MOST_FOR_A_DENSE_SOLVER = 300


class Layout(Parameters):
    method: Literal["isomap", "mds"] = parameter(
        "isomap", "MDS keeps the distances; ISOMAP keeps the lengths of paths through near neighbours."
    )
    neighbours: int = parameter(
        8,
        "How many of its nearest each trajectory is joined to.",
        low=1,
        slider=(1, 40),
        when=lambda self: self.method == "isomap",
    )


@dataclass(frozen=True, eq=False)
class Embedding:
    """`points` is (N, 2), in the unit of the matrix."""

    points: Floats
    targets: Floats
    """The distances that it tries to keep."""
    residual: float
    """1 − r² between those and the distances on the plane."""
    edges: Ints
    """ISOMAP's graph, as pairs of rows."""
    parts: int
    """Into how many pieces that graph fell before the shortest bridges joined them."""


def embed(
    matrix: Floats, method: Literal["isomap", "mds"] = "isomap", neighbours: int = Layout.neighbours
) -> Embedding:
    """Lay out any square matrix of a measure. The same matrix always gives the same points."""
    from scipy.spatial.distance import pdist, squareform

    layout, targets = Layout(method=method, neighbours=neighbours), dissimilarities(matrix)[0]
    edges, parts, size = np.empty((0, 2), np.int64), 1, float(targets.max())
    if not size:
        return Embedding(np.zeros((len(targets), 2)), targets, 0.0, edges, parts)
    targets = targets / size  # or their squares could overflow
    if layout.method == "isomap":
        targets, edges, parts = _shortest_paths(targets, layout.neighbours)
    points = _classical_scaling(targets)
    wanted, got = squareform(targets, checks=False), pdist(points)
    if np.ptp(wanted) > 1e-9 < np.ptp(got):
        residual = 1 - float(np.corrcoef(wanted, got)[0, 1]) ** 2
    else:
        residual = float(not np.allclose(wanted, got))
    return Embedding(points * size, targets * size, residual, edges, parts)


def _shortest_paths(values: Floats, neighbours: int) -> tuple[Floats, Ints, int]:
    from scipy.sparse import csgraph, csr_array

    count = len(values)
    others = values + np.diag(np.full(count, np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, : min(neighbours, count - 1)]
    joined = np.zeros((count, count), bool)
    np.put_along_axis(joined, nearest, True, axis=1)
    parts, part = csgraph.connected_components(csr_array(joined), directed=False)
    if parts > 1:
        # To SciPy a weight of 0 is no edge, and adding 1 to all leaves the tree as it is.
        tree = csgraph.minimum_spanning_tree(np.triu(values + 1, 1)).nonzero()
        joined[tree] |= part[tree[0]] != part[tree[1]]
    edges = np.argwhere(np.triu(joined | joined.T))
    graph = csr_array((np.maximum(values[tuple(edges.T)], 1e-300), tuple(edges.T)), (count, count))
    paths = np.empty((count, count))
    for rows in chunks(count, 50):
        report(rows.start / count, "Shortest paths")
        paths[rows] = csgraph.dijkstra(graph, directed=False, indices=np.arange(count)[rows])
    return paths, edges, int(parts)


def _classical_scaling(values: Floats) -> Floats:
    from scipy.sparse.linalg import eigsh

    report(None, "Scaling")
    gram = -0.5 * values**2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    if len(gram) <= _MOST_FOR_A_DENSE_SOLVER:
        weights, axes = np.linalg.eigh(gram)
    else:
        weights, axes = eigsh(gram, 2, which="LA", v0=np.random.default_rng(0).random(len(gram)))
    points: Floats = (axes * np.sqrt(np.maximum(weights, 0)))[:, np.argsort(-weights)[:2]]
    # An axis has no direction of its own. Fixing one keeps the picture from flipping as parameters move.
    return points * np.where((points**3).sum(axis=0) < 0, -1.0, 1.0)
