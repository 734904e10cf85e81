"""Trajectories as small marks, and the parts that the figures of a matrix share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajviz_engine.clustering.distances import keeper
from trajviz_engine.clustering.grouping import Clustering
from trajviz_engine.clustering.partitions import OUTLIER
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Colour, Dots, Figure, Labels, Layer, Path, origins
from trajviz_engine.core.pair_figures import drawable
from trajviz_engine.maps.backdrop import MOST_VECTOR_POINTS, backdrop, broken_path, track_layers
from trajviz_engine.maps.colouring import MOST_CATEGORIES
from trajviz_engine.maps.projection import map_box, map_figure, map_points
from trajviz_engine.maps.raster import Lines
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.planar import shape_of
from trajviz_engine.search.explanations.scene import joined, thinned

MAP = "map"
_HOVER_POINTS = 6_000
_MOST_MAPPED = 20_000


def outline(data: Dataset, track: int, most: int = 150) -> Floats:
    """A track in two dimensions, within ±0.5. One in 3D is seen along the axis that it extends least on."""
    points = thinned(drawable(shape_of(data[track], "a track")), most)
    points = points[:, np.sort(np.argsort(-np.ptp(points, axis=0), kind="stable")[:2])]
    size = np.ptp(points, axis=0) if data.dims == 1 else np.ptp(points, axis=0).max()
    return np.asarray((points - (points.min(axis=0) + points.max(axis=0)) / 2) / np.where(size > 0, size, 1))


def glyphs(data: Dataset, tracks: Ints, centres: Floats, size: float) -> Floats:
    """The outlines of some tracks about these centres, as the points of one `Path`."""
    return joined([outline(data, track) * size + centre for track, centre in zip(tracks, centres)])[0]


def colour_of(label: int) -> Colour:
    return "muted" if label == OUTLIER else int(label) % MOST_CATEGORIES


@dataclass(frozen=True, eq=False)
class Scene:
    """A clustering with the user's marks on it.

    For linked hovering, side A of an origin is a track's position in the data, and side B that of a second.
    """

    result: Clustering
    measure: Measure
    selection: Ints
    pair: Sequence[int | None]

    @property
    def data(self) -> Dataset:
        return self.result.data

    @property
    def unit(self) -> str:
        return self.measure.unit(self.data.unit)

    def distance(self, value: float) -> str:
        return text.quantity(value, self.unit, 3)

    def describe(self, position: int) -> str:
        track, label = self.data[position], self.result.labels[position]
        place = "outlier" if label == OUTLIER else f"cluster {label + 1}"
        return ", ".join(filter(None, [track.id, track.label, place]))

    def targets(self, points: Floats, tracks: Ints) -> list[Layer]:
        """Unseen dots that answer to the pointer, and light up for either track of a matrix cell."""
        return [
            Dots(points, opacity=0.0, fit=False, colour="b", origins=origins(b=tracks)),
            Dots(
                points,
                opacity=0.0,
                fit=False,
                colour="a",
                origins=origins(a=tracks),
                tip=lambda index: self.describe(int(tracks[index])),
            ),
        ]

    def marks(self, points: Floats) -> list[Layer]:
        """The selection, A and B, given a point for each row of the matrix."""
        positions = self.result.matrix.positions
        layers: list[Layer] = []
        if (chosen := np.isin(positions, self.selection)).any():
            layers.append(Dots(points[chosen], 9, True, name="selected", colour="ink", fit=False))
        sides: tuple[Colour, ...] = "a", "b"
        for side, position, shift in zip(sides, self.pair, (-10, 10)):
            at = points[positions == position]
            layers.append(Labels(at, [str(side).upper()], (shift, 10), 9, True, colour=side, fit=False))
        return layers

    def tracks(self, tracks: Ints, colour: Colour, share: float = 1.0) -> list[Layer]:
        """Tracks on the map. In 3D they are lines, of which these may have a `share`."""
        data = keeper(self.data)
        if data.dims == 3 and len(tracks):
            tracks = tracks[:: math.ceil(data.counts[tracks].sum() / MOST_VECTOR_POINTS / share)]
        some = tracks[:: len(tracks) // _MOST_MAPPED + 1]
        return backdrop(data, box=map_box(data), tracks=some, colour=colour)

    def line(self, track: int) -> Floats:
        return thinned(broken_path(Lines.of(keeper(self.data)), np.array([track])), 1500)

    @cached_property
    def map_targets(self) -> list[Layer]:
        data = keeper(self.data)
        tracks = np.union1d(self.result.matrix.positions, self.result.outliers[:100])
        shares = np.linspace(0, 1, int(np.clip(_HOVER_POINTS // len(tracks), 3, 60)))
        rows = data.offsets[tracks, None] + ((data.counts[tracks, None] - 1) * shares).astype(int)
        return self.targets(map_points(data)[rows.ravel()], np.repeat(tracks, len(shares)))

    def badges(self, lines: Sequence[Floats], colours: Sequence[Colour]) -> list[Layer]:
        """Numbers from 1 on some lines, each as near its middle as the earlier ones allow."""
        box, layers = map_box(keeper(self.data)), list[Layer]()
        room, taken = float(np.ptp(box, axis=0).max()) / 16, np.empty((0, box.shape[1]))
        for number, (line, colour) in enumerate(zip(lines, colours), 1):
            places = line[np.argsort(np.abs(np.arange(len(line)) - len(line) // 2))]
            places = places[np.isfinite(places[:, 0])]
            clear = np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1, initial=room)
            if clear.max() >= room / 2:
                taken = np.vstack([taken, places[clear.argmax()]])
                layers.append(
                    Labels(taken[-1:], [str(number)], size=10, badge=True, colour=colour, fit=False)
                )
        return layers

    def map_of(self, title: str, layers: Sequence[Layer], cell: tuple[int, int, int, int]) -> Figure:
        chosen: list[Layer] = []
        if len(self.selection):
            if self.data.counts[self.selection].sum() <= 2 * MOST_VECTOR_POINTS:
                chosen = track_layers(Lines.of(keeper(self.data)), self.selection, "ink", 1.5)
            else:
                chosen = self.tracks(self.selection, "ink")
            chosen.append(legend(f"{len(self.selection):,} selected", "ink", self.data.dims))
        under_labels = sorted([*layers, *chosen], key=lambda layer: isinstance(layer, Labels))
        everything = [*under_labels, *self.map_targets]
        axes = {"axes": False} if self.data.geographic else {}
        return map_figure(keeper(self.data), title, everything, key=MAP, cell=cell, **axes)

    def cluster_map(self, cell: tuple[int, int, int, int]) -> Figure:
        labels, medoids = self.result.labels, self.result.medoids
        colours = min(len(medoids), MOST_CATEGORIES)
        layers = self.tracks(np.flatnonzero(labels == OUTLIER), "faint", 1 / (colours + 1))
        for colour in range(colours):
            members = np.flatnonzero((labels >= 0) & (labels % MOST_CATEGORIES == colour))
            layers += self.tracks(members, colour, 1 / colours)
        lines = [self.line(medoid) for medoid in medoids[: 2 * MOST_CATEGORIES]]
        for label, line in enumerate(lines):
            layers.append(Path(line, 2.2, colour=colour_of(label), fit=False))
        layers += self.badges(lines, [colour_of(label) for label in range(len(lines))])
        if len(self.result.outliers):
            layers.append(legend("outliers", "faint", self.data.dims))
        return self.map_of("Clusters, medoids in bold", layers, cell)


def legend(name: str, colour: Colour, dims: int = 2) -> Layer:
    """An entry in the legend, and nothing else."""
    return Path(np.empty((0, max(dims, 2))), name=name, colour=colour, fit=False)
