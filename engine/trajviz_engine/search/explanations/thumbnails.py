"""The hits as a grid of ranked cards, in one figure."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core.figures import Figure, Labels, Layer, Path, Polygons, boxes
from trajviz_engine.core.text import shortened
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.geometry.resampling import evenly_spaced
from trajviz_engine.measures.planar import shape_of
from trajviz_engine.search.explanations.scene import MOST_THUMBNAILS, Ranking, hit_style, joined, thinned
from trajviz_engine.transforms.scaling import standardised

THUMBNAILS = "thumbnails"

Placing: TypeAlias = Literal["as they lie", "centred", "centred and scaled"]


def thumbnails(ranking: Ranking, query: Trajectory, hits: Sequence[Trajectory], placing: Placing) -> Figure:
    hits = hits[:MOST_THUMBNAILS]
    columns = 2 if len(hits) <= 4 else 3 if len(hits) <= 12 else 4
    high = min(1.42 * columns / math.ceil(max(len(hits), 1) / columns), 1.42)
    # A 3D track is seen along the axis that the query extends least on.
    axes = np.sort(np.argsort(-np.ptp(shape_of(query, "the query"), axis=0), kind="stable")[:2])
    layers: list[Layer] = []
    ghosts = []
    for rank, hit in enumerate(hits):
        x, y = rank % columns, -(rank // columns) * high
        own, ghost = (
            points * (0.8, high - 0.48) + (x + 0.5, y - high / 2)
            for points in _side_by_side(hit, query, placing, axes, (high - 0.48) / 0.8)
        )
        ghosts.append(ghost)
        row, style = ranking.table.row(rank, named=True), hit_style(ranking, rank, 1)
        name = shortened(row.get("label") or row["id"], 52 // columns)
        card = boxes(x + 0.02, y - high + 0.02, x + 0.98, y - 0.02)
        layers += [
            replace(Polygons(card, 0.0, 1.0, **style), colour="faint"),
            Labels(np.array([[x + 0.02, y - 0.02]]), [str(rank + 1)], (14, -12), badge=True, **style),
            Path(own, 1.7, arrows=hit.dims > 1, **hit_style(ranking, rank, len(own))),
            Labels(np.array([[x + 0.61, y - 0.02]]), [ranking.distance(rank)], (0, -12)),
            Labels(np.array([[x + 0.5, y - high + 0.02]]), [name], (0, 10), colour="muted"),
        ]
    if ghosts:
        layers.insert(0, Path(joined(ghosts)[0], 1.2, name="query", colour="a", opacity=0.6))
    else:
        layers.append(Labels(np.zeros((1, 2)), ["No hits"], colour="muted"))
    title = "Ranked" if len(hits) == len(ranking.indices) else f"First {len(hits)}"
    title += "" if placing == "as they lie" else f", {placing}"
    title += f" ({'xyz'[axes[0]]}{'xyz'[axes[1]]})" if query.dims == 3 else ""
    ranges: dict[str, Any] = {
        "x_range": (0, columns),
        "y_range": (-math.ceil(len(hits) / columns) * high, 0),
    }
    return Figure(title, layers, key=THUMBNAILS, axes=False, cell=(0, 6, 1, 5), **ranges if hits else {})


def _side_by_side(
    hit: Trajectory, query: Trajectory, placing: Placing, axes: Ints, shape: float
) -> list[Floats]:
    """The hit and the query within ±0.5, undistorted in a box `shape` times as high as wide."""
    tracks = [track.replace(points=thinned(track.points, 200), times=None) for track in (hit, query)]
    if placing == "as they lie":
        both = shape_of(tracks[0].replace(points=np.vstack([track.points for track in tracks])), "a hit")
        paths = np.split(both, [len(tracks[0])])
    else:
        paths = [shape_of(track, "a hit") for track in tracks]
        if placing == "centred":
            paths = [path - path.mean(axis=0) for path in paths]
        else:
            paths = [standardised(evenly_spaced(frozen(path), 120)) for path in paths]
    if hit.dims == 1:
        paths = [np.c_[np.linspace(0, len(t) - 1, len(p)), p] for p, t in zip(paths, (hit, query))]
    else:
        paths = [path[:, axes] for path in paths]
    low, high = np.vstack(paths).min(axis=0), np.vstack(paths).max(axis=0)
    size = high - low if hit.dims == 1 else ((high - low) / (1, shape)).max() * np.array([1, shape])
    return [(path - (low + high) / 2) / np.where(size > 0, size, 1) for path in paths]
