"""The slides' map of 40 handwritten samples, laid out by ISOMAP."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.clustering.embedding import embed
from trajviz_engine.clustering.explanations.shapes import glyphs
from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Layer, Path, Step, origins
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.text import shortened
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.recognition import (
    labelled,
    normal_forms,
    planar,
    recognised,
    stacked,
    turned,
)
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.batch import pairwise
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.euclidean import Euclidean
from trajviz_engine.measures.planar import PlaneName, on_plane, plane_parameter, suggest_plane

_TOGETHER = 0.9


class Isomap(Experiment):
    """Lay out 40 turned strokes on a plane by their distances, and see whether like ones lie together."""

    key = "isomap"
    title = "ISOMAP of 40 samples"
    source = "Slides"
    sample = "handwriting"

    labels: int = parameter(5, "The labels that are drawn.", low=2, high=8)
    each: int = parameter(8, "The strokes of each label.", low=2, high=100, slider=(2, 20))
    angle: float = parameter(90, "A stroke is turned by up to this much each way.", unit="°", low=0, high=180)
    neighbours: int = parameter(20, "ISOMAP joins each stroke to so many.", low=1, slider=(1, 39))
    published: bool = parameter(False, "Centre the angles by iterative modulo, as the slides do.")
    plane: PlaneName | None = plane_parameter()
    seed: int = seed_parameter("labels, strokes and turns")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return suggest_plane(data)

    def run(self, data: Dataset) -> Explanation:
        random = np.random.default_rng(self.seed)
        usable = random.permutation(labelled(data, self.sample))
        names = data.table["label"].gather(usable)
        kinds = sorted(names.unique(maintain_order=True).head(self.labels))
        some = planar(
            data.subset(np.concatenate([usable[(names == kind).to_numpy()][: self.each] for kind in kinds]))
        )
        some = some.replace(points=on_plane(some.points, self.plane))
        strokes = turned(some, random.uniform(-self.angle, self.angle, len(some)))
        matrices = {
            "AAL": pairwise(strokes, AAL(published=self.published)),
            "plain DTW": pairwise(stacked(normal_forms(strokes)), DTW(window=0.2)),
        }
        maps = {name: embed(matrix, "isomap", self.neighbours) for name, matrix in matrices.items()}
        ours, plain = shares = [
            float(recognised(stacked(each.points[:, None], strokes), Euclidean(), apart=False).mean())
            for each in maps.values()
        ]
        claim = Claim(
            "Like strokes lie together",
            "on the map of the angle distance, strokes of one kind lie together.",
            f"the nearest on the map has the same label for {text.percent(ours)} of {len(strokes)} turned "
            f"strokes, against {text.percent(plain)} under plain DTW.",
            ours >= _TOGETHER,
        )
        residuals = [each.residual for each in maps.values()]
        places = [
            strokes.table.select(
                "id", "label", measure=pl.lit(name), x=each.points[:, 0], y=each.points[:, 1]
            )
            for name, each in maps.items()
        ]
        tables = {
            "Maps": pl.DataFrame({"measure": list(maps), "together": shares, "residual_variance": residuals}),
            "Places": pl.concat(places),
        }
        figures = [
            _map(name, strokes, each.points, kinds, unit)
            for (name, each), unit in zip(maps.items(), ("rad", "radii"))
        ]
        formula = "residual variance = 1 − r²\n" + "\n".join(
            f"{name}: {text.number(residual, 2)}" for name, residual in zip(maps, residuals)
        )
        steps = [Step("Maps", claim.caption, figures, formula)]
        return concluded(ours, Fact("Nearest has the label", text.percent(ours)), steps, [claim], tables)


def _map(title: str, strokes: Dataset, places: Floats, kinds: list[str], unit: str) -> Figure:
    size = (float(np.ptp(places, axis=0).max()) or 1.0) / 13
    layers: list[Layer] = []
    for colour, kind in enumerate(kinds):
        own = np.flatnonzero((strokes.table["label"] == kind).to_numpy())
        tips = [f"{strokes.ids[track]}: {kind}" for track in own]
        layers += [
            Path(glyphs(strokes, own, places[own], size), 1.5, name=shortened(kind, 14), colour=colour),
            Dots(places[own], 3, colour=colour, origins=origins(a=own), tip=tips.__getitem__),
        ]
    return Figure(title, layers, x="first axis", y="second axis", x_unit=unit, y_unit=unit)
