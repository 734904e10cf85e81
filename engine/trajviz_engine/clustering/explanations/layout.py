"""The matrix as a picture: near on the plane is near under the measure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from trajviz_engine.clustering.classifying import codes_of
from trajviz_engine.clustering.distances import Sampling, distances, keeper
from trajviz_engine.clustering.embedding import Embedding, Layout, embed
from trajviz_engine.clustering.explanations.clusters import scene_of
from trajviz_engine.clustering.explanations.shapes import Scene, colour_of, glyphs
from trajviz_engine.clustering.partitions import Grouping
from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Colour, Dots, Explanation, Fact, Figure, Layer, Links, Path, Step
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.text import shortened
from trajviz_engine.maps.colouring import MOST_CATEGORIES, in_natural_order
from trajviz_engine.measures.base import Measure

PLANE = "plane"
_MOST_EDGES, _MOST_PAIRS = 4_000, 3_000


class Picture(Layout):
    colour: Literal["label", "cluster"] | None = parameter(
        None, "What the colours mean. Left open, it is the label if there is one.", unset="auto"
    )
    marker: float = parameter(
        6.0,
        "The size of a shape, as a share of the picture. Smaller ones leave room for more; 0 gives dots only.",
        label="Shape size",
        unit="%",
        low=0,
        high=20,
    )


def explain_embedding(
    data: Dataset,
    measure: Measure,
    picture: Picture,
    grouping: Grouping,
    sampling: Sampling,
    selection: ArrayLike = (),
    pair: Sequence[int | None] = (None, None),
) -> Explanation:
    """`selection` and `pair` are positions to mark. `details` is the `Clustering` that gives the colours."""
    sampling = sampling.at_a_glance(data, measure)
    scene = scene_of(data, measure, grouping, sampling, selection, pair)
    layout = Layout(method=picture.method, neighbours=picture.neighbours)
    found = keeper(data).derived(_embedding, measure, sampling, layout, keep=3)
    positions, name = scene.result.matrix.positions, picture.method.upper()
    colour = "label" if "label" in data.table.columns and picture.colour != "cluster" else "cluster"
    groups, points, bulk = _groups(scene, colour), found.points, _bulk(found.points)
    extent = np.array([points[bulk].min(axis=0), points[bulk].max(axis=0)])
    size = picture.marker / 100 * (float((np.ptp(extent, axis=0) / (1.5, 1)).max()) or 1.0)
    dots = [Dots(points[rows], 5, name=title, colour=tint, opacity=0.75) for title, tint, rows in groups]

    def plane(layers: Sequence[Layer], columns: int = 1) -> Figure:
        layers = [*layers, *scene.marks(points), *scene.targets(points, positions)]
        frame = Dots(extent + np.array([[-size / 2], [size / 2]]), opacity=0.0)
        layers = [frame, *(replace(layer, fit=False) for layer in layers)]
        title, cell = f"{name} by {colour}", (0, 0, 1, columns)
        return Figure(
            title, layers, "space", "axis 1", "axis 2", "", scene.unit, scene.unit, key=PLANE, cell=cell
        )

    kept = text.percent(1 - found.residual)
    formula = f"B = −½ J D² J\nx, y: its two leading axes\nr²(D, plane) = {kept}"
    caption = f"Trajectories that are alike under {measure.title} lie together. The lasso selects them."
    if not bulk.all():
        caption += f" Zoom out to see {np.count_nonzero(~bulk):,} more that lie far away."
    shapes = _shapes(scene, points, groups, size)
    beside = scene.cluster_map((0, 3, 1, 2)) if colour == "cluster" else _label_map(scene, groups)
    steps = [
        Step("Shapes", caption, [plane([*dots, *shapes])], formula),
        Step("With map", caption, [plane(dots, 3), beside], formula),
        Step(
            "Fit",
            f"On the diagonal a distance is kept exactly. The plane holds {kept} of their variance.",
            [plane(dots), _fit(scene, found, picture)],
            formula,
        ),
    ]
    notes = list(scene.result.matrix.notes)
    if len(positions) < len(data):
        notes.insert(0, f"A random {len(positions):,} of {len(data):,} trajectories are shown.")
    if picture.method == "isomap":
        edges = found.edges[:: len(found.edges) // _MOST_EDGES + 1]
        links = Links(
            points[edges[:, 0]], points[edges[:, 1]], name="neighbours", colour="faint", opacity=0.55
        )
        caption = (
            f"Each trajectory is joined to its {min(picture.neighbours, len(points) - 1)} nearest. The distance "
            "between two is then the length of the shortest path along these links."
        )
        steps.insert(
            0,
            Step(
                "Graph",
                caption,
                [plane([links, *dots])],
                f"D = shortest paths over\n{len(found.edges):,} links",
            ),
        )
    if found.parts > 1:
        notes.append(f"The graph fell into {found.parts} parts, which the shortest bridges now join.")
    table = pl.DataFrame({"id": data.table["id"].gather(positions), "x": points[:, 0], "y": points[:, 1]})
    headline = Fact("Residual variance", text.percent(found.residual), help="What the plane fails to show.")
    chosen = {"sample": len(positions), "colour": colour}
    return Explanation(
        found.residual, headline, steps, (), notes, -3, chosen, {"Embedding": table}, scene.result
    )


def _embedding(data: Dataset, measure: Measure, sampling: Sampling, layout: Layout) -> Embedding:
    return embed(distances(data, measure, sampling).values, layout.method, layout.neighbours)


def _groups(scene: Scene, colour: str) -> list[tuple[str, Colour, Flags]]:
    """The legend's name, the colour and the rows of each group. Past the last colour, they share them."""
    if colour == "cluster":
        codes, rest = scene.result.partition.labels, "outlier"
        names = [str(label + 1) for label in range(len(scene.result.medoids))]
    else:
        column, rest = scene.data.table["label"], "no label"
        names = in_natural_order(column)
        codes = codes_of(column.gather(scene.result.matrix.positions), names)
    groups: list[tuple[str, Colour, Flags]] = [(rest, "muted", codes < 0)]
    for code in range(min(len(names), MOST_CATEGORIES)):
        name = shortened(names[code], 18) + ", …" * (code + MOST_CATEGORIES < len(names))
        groups.append((name, colour_of(code), (codes >= 0) & (codes % MOST_CATEGORIES == code)))
    return [group for group in (*groups[1:], groups[0]) if group[2].any()]


def _label_map(scene: Scene, groups: list[tuple[str, Colour, Flags]]) -> Figure:
    positions = scene.result.matrix.positions
    layers = [x for _, colour, rows in groups for x in scene.tracks(positions[rows], colour, 1 / len(groups))]
    return scene.map_of("As they lie", layers, (0, 3, 1, 2))


def _bulk(points: Floats) -> Flags:
    """All but the few points that would squeeze the rest into a corner."""
    low, high = np.quantile(points, [0.03, 0.97], axis=0)
    reach = 0.6 * (high - low).max() if len(points) > 30 and (high > low).any() else np.inf
    return np.asarray(((points >= low - reach) & (points <= high + reach)).all(axis=1))


def _apart(points: Floats, gap: float) -> Ints:
    """Rows whose markers do not overlap, those of crowded places first."""
    from scipy.spatial import KDTree

    crowds = KDTree(points).query_ball_point(points, gap / 2, p=np.inf, return_length=True)
    free, kept = np.ones(len(points), bool), []
    for row in np.argsort(-crowds, kind="stable"):
        if free[row]:
            kept.append(row)
            free &= np.abs(points - points[row]).max(axis=1) > gap
    return np.array(kept[:400])


def _shapes(
    scene: Scene, points: Floats, groups: list[tuple[str, Colour, Flags]], size: float
) -> list[Layer]:
    if not size:
        return []
    shown, positions = _apart(points, 1.05 * size), scene.result.matrix.positions
    layers: list[Layer] = []
    for _, colour, rows in groups:
        if len(own := shown[rows[shown]]):
            lines = glyphs(scene.data, positions[own], points[own], size)
            layers += [Path(lines, 4.5, colour="paper", opacity=0.85), Path(lines, 1.7, colour=colour)]
    return layers


def _fit(scene: Scene, found: Embedding, layout: Layout) -> Figure:
    """Shepard's diagram."""
    first, second = np.random.default_rng(0).integers(len(found.points), size=(2, _MOST_PAIRS))
    wanted = found.targets[first, second]
    points = np.c_[wanted, np.hypot(*(found.points[first] - found.points[second]).T)]
    diagonal = Path(np.outer([0, wanted.max()], [1, 1]), 1.2, True, name="kept exactly")
    layers = [Dots(points, 3, name="random pairs", colour="accent", opacity=0.35), diagonal]
    x = "shortest path" if layout.method == "isomap" else scene.measure.title
    return Figure("Distances", layers, "chart", x, "on the plane", x_unit=scene.unit, y_unit=scene.unit)
