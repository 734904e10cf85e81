"""What stands for a cluster: its medoid on a card, and the labels of its members."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from trajviz_engine.clustering.classifying import codes_of
from trajviz_engine.clustering.explanations.shapes import Scene, colour_of, outline
from trajviz_engine.clustering.partitions import OUTLIER
from trajviz_engine.compiled import Ints
from trajviz_engine.core.figures import Figure, Labels, Layer, Matrix, Path, Polygons, Scale, boxes, origins
from trajviz_engine.core.text import shortened

CARDS = "cards"
_MOST_CARDS = 30


def _card_tip(scene: Scene, track: int, _: int) -> str:
    return scene.describe(track)


def cards(scene: Scene, title: str, tracks: Ints, heads: Sequence[str]) -> Figure:
    """Each track's shape on a card of its own."""
    columns = max(2, round(math.sqrt(len(tracks) / 1.2) + 0.3))
    layers: list[Layer] = []
    for place, (track, head) in enumerate(zip(tracks.tolist(), heads)):
        x, y, label = place % columns, -1.15 * (place // columns), scene.result.labels[track]
        own = scene.data[track]
        name = shortened(own.label or own.id, 50 // columns)
        card = boxes(x + 0.02, y - 1.13, x + 0.98, y - 0.02)
        tip = partial(_card_tip, scene, track)
        lit = track in scene.selection
        layers += [
            Polygons(
                card, 0.0, 1.0 + lit, colour="ink" if lit else "faint", origins=origins(a=track), tip=tip
            ),
            Path(
                outline(scene.data, track, 600) * 0.6 + (x + 0.5, y - 0.58),
                1.6,
                arrows=scene.data.dims > 1 and columns < 5,
                colour="bad" if label == OUTLIER else colour_of(label),
            ),
            Labels(np.array([[x + 0.5, y - 0.02]]), [head], (0, -10), 11 if columns < 5 else 9),
            Labels(np.array([[x + 0.5, y - 1.13]]), [name], (0, 9), 10 if columns < 5 else 9, colour="muted"),
        ]
    return Figure(title, layers, axes=False, key=CARDS, cell=(0, 0, 1, 1))


def medoid_cards(scene: Scene) -> Figure:
    result = scene.result
    tracks = result.medoids[:_MOST_CARDS]
    heads = [f"{label + 1}  ({size:,})" for label, size in enumerate(result.sizes)]
    title = (
        "Medoids (size), each at its own scale"
        if len(tracks) == len(heads)
        else f"First {len(tracks)} (size)"
    )
    return cards(scene, title, tracks, heads)


def label_counts(scene: Scene, cell: tuple[int, int, int, int]) -> Figure:
    """The commonest labels against the clusters that have a card, sorted so that good ones make a diagonal."""
    column, clusters = scene.data.table["label"], scene.result.labels
    tally = column.drop_nulls().value_counts().sort("count", "label", descending=[True, False])
    names, width = tally["label"].head(_MOST_CARDS).to_list(), min(len(scene.result.medoids), _MOST_CARDS)
    codes = codes_of(column, names)
    shown = (codes >= 0) & (clusters >= 0) & (clusters < width)
    counts = np.bincount(codes[shown] * width + clusters[shown], minlength=len(names) * width)
    counts = counts.reshape(-1, width)
    order = np.argsort(counts.argmax(axis=1), kind="stable")[::-1]

    def tip(index: int) -> str:
        row, cluster = divmod(index, width)
        return f"{names[order[row]]} in cluster {cluster + 1}: {counts[order[row], cluster]:,}"

    box = 0.5, -0.5, width + 0.5, len(names) - 0.5
    scale = Scale("members", 0, max(counts.max(), 1), "density")
    image = Matrix(np.where(counts, counts, np.nan)[order], box, scale, cell_text="{:.0f}".format, tip=tip)
    return Figure(
        "Labels" if len(names) == len(tally) else f"{len(names)} commonest labels",
        [image],
        "chart",
        "cluster",
        "label",
        x_range=box[::2],
        y_range=box[1::2],
        x_ticks={float(number): str(number) for number in range(1, width + 1, (width - 1) // 12 + 1)},
        y_ticks={float(row): shortened(names[code], 18) for row, code in enumerate(order)},
        cell=cell,
    )
