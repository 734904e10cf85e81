"""The steps from a distance matrix to clusters, medoids and outliers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from trajviz_engine.clustering.distances import GLANCE, Sampling, distances, keeper, pair_effort
from trajviz_engine.clustering.explanations.cards import cards, label_counts, medoid_cards
from trajviz_engine.clustering.explanations.heatmap import (
    by_cluster,
    heatmap,
    leaf_order,
    with_clusters,
    with_tree,
)
from trajviz_engine.clustering.explanations.shapes import Scene, colour_of, legend
from trajviz_engine.clustering.grouping import clustered, summary, tree_of
from trajviz_engine.clustering.partitions import OUTLIER, Grouping, mean_silhouette, partition, silhouettes
from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.figures import (
    Band,
    Dots,
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Path,
    Step,
    series,
)
from trajviz_engine.core.progress import report
from trajviz_engine.maps.colouring import MOST_CATEGORIES
from trajviz_engine.measures.base import Measure

_LEFT, _RIGHT = (0, 0, 1, 1), (0, 1, 1, 1)
_OUTLIER_CARDS = 12
_MOST_SWEPT_ROWS = 1_000
_FETCH = 600  # nanoseconds to line a track up, which a single medoid shares with no other row
_SUMMING = "dtw", "erp", "edr", "euclidean"


def require_two(data: Dataset) -> None:
    if len(data) < 2:
        raise UnsuitableData("Comparing needs at least two trajectories.", "ships")


def scene_of(
    data: Dataset,
    measure: Measure,
    grouping: Grouping,
    sampling: Sampling,
    selection: ArrayLike,
    pair: Sequence[int | None],
) -> Scene:
    """The tracks outside the sample are assigned only if that is quick."""
    require_two(data)
    result = clustered(data, measure, grouping, sampling, assign=False)
    if len(data) * len(result.medoids) * (pair_effort(data, measure) + _FETCH) <= GLANCE:
        result = clustered(data, measure, grouping, sampling)
    return Scene(result, measure, np.asarray(selection, np.int64), pair)


def explain_clusters(
    data: Dataset,
    measure: Measure,
    grouping: Grouping,
    sampling: Sampling,
    selection: ArrayLike = (),
    pair: Sequence[int | None] = (None, None),
) -> Explanation:
    """`selection` and `pair` are positions to mark. `details` is the `Clustering`."""
    sampling = sampling.at_a_glance(data, measure)
    scene = scene_of(data, measure, grouping, sampling, selection, pair)
    result, tree = scene.result, tree_of(data, measure, sampling, grouping.linkage)
    steps = [_matrix(scene), _clusters(scene, tree)]
    if len(result.medoids):
        steps.append(_medoids(scene))
    if len(result.medoids) and len(result.outliers):
        steps.append(_outliers(scene))
    if len(result.medoids) > 1:
        steps.append(_quality(scene, grouping, sampling))
    help = "From −1 to 1: how much nearer a track is to its own cluster than to the next."
    facts = [Fact("Silhouette", text.number(result.silhouette, 2), help=help)]
    if result.purity is not None:
        help = "The share of members that have their cluster's commonest label."
        facts.append(Fact("Purity", text.percent(result.purity), help=help))
    notes = []
    if measure.key in _SUMMING and data.dims > 1 and np.divide(*np.quantile(data.counts, [0.9, 0.1])) > 4:
        notes.append(
            f"{measure.title} grows with the number of points. To group by where tracks go, press Routes."
        )
    notes += result.notes
    chosen = {"sample": len(result.matrix), **result.grouping.values()}
    headline, tables = Fact("Found", summary(result)), {"Clusters": result.table()}
    return Explanation(len(result.medoids), headline, steps, facts, notes, 1, chosen, tables, result)


def _matrix(scene: Scene) -> Step:
    matrix, count = scene.result.matrix, len(scene.result.matrix)
    figures = [
        heatmap(scene, "In file order", np.arange(count), _LEFT),
        scene.map_of("The trajectories in the matrix", scene.tracks(matrix.positions, "muted"), _RIGHT),
    ]
    caption = (
        f"Each cell is the {scene.measure.title} distance between two of {count:,} trajectories. Hover over a "
        "cell to see its pair, and click to make them A and B."
    )
    formula = f"pairs = n (n − 1) / 2\n  = {count:,} × {count - 1:,} / 2 = {math.comb(count, 2):,}"
    return Step("Matrix", caption, figures, formula)


def _clusters(scene: Scene, tree: Floats) -> Step:
    result, order = scene.result, leaf_order(tree)
    grouping, parts, found = result.grouping, result.partition, text.counted(len(result.medoids), "cluster")
    if grouping.method == "hierarchical":
        figure = with_tree(heatmap(scene, "In tree order", order, _LEFT), scene, tree, order)
        caption = f"The nearest groups merge first, and a cut through the tree, drawn on a root scale, leaves {found}."
        formula = f"{grouping.linkage} linkage\ncut at {scene.distance(parts.height or 0)}"
    else:
        order = by_cluster(parts.labels, order)
        figure = heatmap(scene, "By cluster", order, _LEFT)
        if grouping.method == "medoids":
            caption = (
                f"Each trajectory goes to the nearest medoid, and no swap of a medoid improves these {found}."
            )
            formula = f"Σ d(member, medoid)\n  = {scene.distance(parts.gaps[parts.labels >= 0].sum())}"
        else:
            caption = f"Clusters are crowded regions, and all between them are outliers. That gives {found}."
            formula = f"HDBSCAN, clusters of {grouping.min_size} or more"
            if grouping.reach is not None:
                formula = (
                    f"DBSCAN: a core has {grouping.min_size} within\nε = {scene.distance(grouping.reach)}"
                )
    if len(result.medoids):
        caption += " A dark block on the diagonal is a tight cluster."
    else:
        caption += " Lower the smallest cluster." if grouping.reach is None else " Raise the reach."
    piled = len(result.medoids) and keeper(scene.data).derived(_lie_on_each_other)
    beside = replace(medoid_cards(scene), cell=_RIGHT) if piled else scene.cluster_map(_RIGHT)
    return Step("Clusters", caption, [with_clusters(figure, parts.labels[order]), beside], formula)


def _lie_on_each_other(data: Dataset) -> bool:
    """As gestures do, whose map is a tangle."""
    centres = np.add.reduceat(data.points, data.offsets[:-1]) / data.counts[:, None]
    return not data.geographic and bool(np.linalg.norm(centres.std(axis=0)) < 0.4 * data.scale)


def _medoids(scene: Scene) -> Step:
    result = scene.result
    caption = (
        "A medoid is the member with the least summed distance to the others: a real trajectory that stands "
        "for its cluster. Click a card to select the cluster."
    )
    mean = scene.distance(float(result.distances[result.labels >= 0].mean()))
    formula = f"medoid = argmin Σ d(m, x)\nmean d(member, medoid) = {mean}"
    tangled = result.purity is not None and keeper(scene.data).derived(_lie_on_each_other)
    beside = label_counts(scene, _RIGHT) if tangled else scene.cluster_map(_RIGHT)
    return Step("Medoids", caption, [medoid_cards(scene), beside], formula)


def _outliers(scene: Scene) -> Step:
    result, grouping = scene.result, scene.result.grouping
    worst = result.outliers[:_OUTLIER_CARDS]
    title, written = "Distance from the nearest medoid", scene.distance
    if len(scene.unit) > 2:  # a card has no room for it
        title, written = f"{title} ({scene.unit})", lambda value: text.number(value, 3)
    heads = [f"{rank}.  {written(gap)}" for rank, gap in enumerate(result.distances[worst], 1)]
    layers = [
        *scene.tracks(np.flatnonzero(result.labels >= 0), "faint"),
        *scene.tracks(result.outliers, "bad"),
    ]
    layers += [legend("in clusters", "faint", scene.data.dims), legend("outliers", "bad", scene.data.dims)]
    layers += scene.badges([scene.line(track) for track in worst], ["bad"] * len(worst))
    reasons = []
    if grouping.method == "density":
        reasons.append("outside every crowded region")
    if grouping.method == "hierarchical" and (grouping.min_size or 1) > 1:
        reasons.append(f"in a group of under {grouping.min_size}")
    if grouping.method != "density" and grouping.fence is not None:
        reasons.append(f"d(x, medoid) > Q₃ + {grouping.fence:g} IQR")
    count = len(result.outliers)
    caption = (
        f"{count:,} of {count + result.sizes.sum():,} trajectories fit no cluster. The cards show those farthest "
        "from any medoid; click one to make it A."
    )
    figures = [
        cards(scene, title, worst, heads),
        scene.map_of("Outliers", layers, _RIGHT),
    ]
    return Step("Outliers", caption, figures, "outlier: " + ",\nor ".join(reasons))


def _sweep(data: Dataset, measure: Measure, sampling: Sampling, grouping: Grouping, most: int) -> Floats:
    """Rows of a number of clusters and its mean silhouette."""
    values, tree = (
        distances(data, measure, sampling).values,
        tree_of(data, measure, sampling, grouping.linkage),
    )
    scores = {}
    for count in np.unique(np.linspace(2, most, 15).round()):
        report(count / most, "Silhouettes")
        parts = partition(values, grouping.replace(clusters=count).settled(len(values), 0), tree)
        scores[len(parts.medoids)] = mean_silhouette(values, parts.labels)
    return np.array(sorted(scores.items()))


def _quality(scene: Scene, grouping: Grouping, sampling: Sampling) -> Step:
    result = scene.result
    labels, count, mean = result.partition.labels, len(result.medoids), result.silhouette
    scores = silhouettes(result.matrix.values, labels)
    order = np.lexsort((-scores, labels))[np.count_nonzero(labels == OUTLIER) :]
    layers: list[Layer] = []
    for label in range(count):
        places = np.flatnonzero(labels[order] == label)
        x, heights = np.c_[places, places + 1.0].ravel(), np.repeat(scores[order[places]], 2)
        layers += [
            Band(x, 0 * x, heights, colour=colour_of(label)),
            Path(series(heights, x), colour=colour_of(label)),
        ]
        if len(places) > len(order) / 22:
            layers.append(
                Labels(np.array([[x.mean(), 0]]), [str(label + 1)], (0, 10), colour=colour_of(label))
            )
    layers.append(Path(series([mean, mean], [0, len(order)]), 1.2, True, name=f"mean {text.number(mean, 2)}"))
    layers += scene.targets(
        series(scores[order], np.arange(len(order)) + 0.5), result.matrix.positions[order]
    )
    figures = [Figure("Each member", layers, "chart", "trajectories, by cluster", "silhouette")]
    caption = "Near 1 a trajectory is well inside its cluster, and below 0 it is nearer to another."
    if result.grouping.method != "density" and len(labels) <= _MOST_SWEPT_ROWS:
        most = min(MOST_CATEGORIES * math.ceil(count / MOST_CATEGORIES), len(labels), 500)
        grouping = grouping.replace(clusters=None)
        curve = keeper(scene.data).derived(_sweep, scene.measure, sampling, grouping, most, keep=4)
        curve = np.array(sorted((dict(curve[np.isfinite(curve[:, 1])].tolist()) | {count: mean}).items()))

        def tip(index: int) -> str:
            return f"{curve[index, 0]:.0f} clusters: {text.number(curve[index, 1], 2)}"

        lines = [
            Path(curve, dots=True, tip=tip, colour="muted"),
            Dots(series([mean], [count]), 11, name="now", colour="accent"),
        ]
        figures.append(Figure("By number of clusters", lines, "chart", "clusters", "mean silhouette"))
        caption += f" Of the numbers tried, {curve[curve[:, 1].argmax(), 0]:.0f} clusters score best."
    formula = "s = (b − a) / max(a, b)\na: mean distance in its cluster\nb: to the next cluster"
    return Step("Quality", caption, figures, f"{formula}\nmean s = {text.number(mean, 2)}")
