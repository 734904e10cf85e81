"""The distance matrix as a heatmap, under its dendrogram."""

from dataclasses import replace

import numpy as np

from trajviz_engine.clustering.explanations.shapes import Scene, colour_of
from trajviz_engine.clustering.partitions import OUTLIER
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.figures import Figure, Labels, Layer, Links, Matrix, Polygons, Scale, boxes, origins
from trajviz_engine.maps.colouring import MOST_CATEGORIES

HEATMAP = "heatmap"
_MOST_ROWS = 1_250
_TREE_HEIGHT, _STRIP = 0.42, 0.03  # as shares of the matrix's side


def leaf_order(tree: Floats) -> Ints:
    from scipy.cluster.hierarchy import leaves_list

    return np.asarray(leaves_list(tree), np.int64)


def by_cluster(labels: Ints, order: Ints) -> Ints:
    """The same order within each cluster, with the outliers last."""
    return order[np.argsort(np.where(labels == OUTLIER, len(labels), labels)[order], kind="stable")]


def heatmap(scene: Scene, title: str, order: Ints, cell: tuple[int, int, int, int]) -> Figure:
    """Rows run downwards from y = 0, so that the diagonal falls as in print."""
    matrix, count = scene.result.matrix, len(order)
    shown = order[:: (count - 1) // _MOST_ROWS + 1]
    values, tracks = matrix.values[np.ix_(shown[::-1], shown)], matrix.positions[shown]

    def tip(index: int) -> str:
        row, column = divmod(index, len(shown))
        value = text.quantity(matrix.raw[shown[-1 - row], shown[column]], scene.unit)
        return f"{scene.describe(tracks[-1 - row])}\n{scene.describe(tracks[column])}\n{value}"

    # The far pairs of a few outliers would take all the colours.
    some = matrix.values[:: count // 100 + 1]
    high = float(np.quantile(some, 0.9)) or float(matrix.values.max()) or 1.0
    image = Matrix(
        values,
        (0, -count, count, 0),
        Scale(scene.measure.title, 0, high, text=lambda value: scene.distance(value) + "+" * (value > 0)),
        row_origins=origins(a=tracks[::-1]),
        column_origins=origins(b=tracks),
        tip=tip,
        key=HEATMAP,
    )
    places = np.argsort(order) + 0.5
    strip = np.isin(matrix.positions[order], scene.selection)
    layers = [image, *scene.marks(np.c_[places, -places])[-2:]]
    if strip.any():
        starts, stops = np.flatnonzero(np.diff(strip, prepend=False, append=False)).reshape(-1, 2).T
        bars = boxes(starts, -count * (1.01 + _STRIP), stops, -count * 1.01)
        layers.append(Polygons(bars, 1.0, 0.0, name="selected"))
    return Figure(title, layers, axes=False, key=HEATMAP, cell=cell)


def with_clusters(figure: Figure, labels: Ints) -> Figure:
    """A strip of the clusters' colours and numbers along the left. `labels` are in the order of the rows."""
    count, layers = len(labels), list(figure.layers)
    starts = np.flatnonzero(np.diff(labels, prepend=-9))
    stops, runs = np.r_[starts[1:], count], labels[starts]
    colours = np.where(runs == OUTLIER, OUTLIER, runs % MOST_CATEGORIES)
    for colour in np.unique(colours):
        bars = boxes(
            -count * (_STRIP + 0.01), -stops[colours == colour], -count * 0.01, -starts[colours == colour]
        )
        layers.append(Polygons(bars, 1.0, 0.0, colour="faint" if colour == OUTLIER else int(colour)))
    taken: list[float] = []
    for label in np.argsort(-np.bincount(labels[labels >= 0]), kind="stable"):
        middle = float(np.median(np.flatnonzero(labels == label)) + 0.5)
        if all(abs(middle - other) > count * 0.045 for other in taken):
            taken.append(middle)
            at = np.array([[-count * (_STRIP + 0.045), -middle]])
            layers.append(Labels(at, [str(label + 1)], colour=colour_of(label)))
    return replace(figure, layers=layers)


def with_tree(figure: Figure, scene: Scene, tree: Floats, order: Ints) -> Figure:
    """The dendrogram above the matrix, on a square-root scale, which opens up the many low merges."""
    count, parts, top = len(order), scene.result.partition, float(tree[-1, 2]) or 1.0
    children = tree[:, :2].astype(np.int64)
    x, labels = np.r_[np.argsort(order) + 0.5, tree[:, 2]], np.r_[parts.labels, children[:, 0]]
    cut = top if parts.height is None else parts.height
    for merge, (left, right) in enumerate(children.tolist()):
        x[count + merge] = (x[left] + x[right]) / 2
        labels[count + merge] = max(labels[left], labels[right]) if tree[merge, 2] <= cut else OUTLIER

    def level(heights: Floats) -> Floats:
        return count * (0.01 + _TREE_HEIGHT * np.sqrt(heights / top))

    y = level(np.r_[np.zeros(count), tree[:, 2]])
    (left_x, right_x), (left_y, right_y) = x[children].T, y[children].T
    corners = np.stack([left_x, left_y, left_x, y[count:], right_x, y[count:], right_x, right_y], axis=1)
    corners = corners.reshape(-1, 4, 2)
    colours = np.where(labels[count:] == OUTLIER, OUTLIER, labels[count:] % MOST_CATEGORIES)

    def branches(which: Ints) -> Layer:
        def tip(index: int) -> str:
            height, size = tree[which[index // 3], 2:]
            return f"{size:,.0f} trajectories, joined at {scene.distance(height)}"

        starts, ends = corners[which, :-1].reshape(-1, 2), corners[which, 1:].reshape(-1, 2)
        return Links(starts, ends, colour=colour_of(colours[which[0]]), tip=tip)

    layers = [*figure.layers, *(branches(np.flatnonzero(colours == each)) for each in np.unique(colours))]
    height = float(level(np.array([cut]))[0])
    ends = np.array([[0, height], [count, height]])
    layers.append(Links(ends[:1], ends[1:], 1.4, True, name=f"cut at {scene.distance(cut)}"))
    return replace(figure, layers=layers)
