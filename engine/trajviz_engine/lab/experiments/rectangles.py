"""The RST paper's two rectangles, scaled axis by axis and by their mean radius."""

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Step
from trajviz_engine.core.pair_figures import space_figure, track_path
from trajviz_engine.core.parameters import parameter
from trajviz_engine.geometry.resampling import evenly_spaced
from trajviz_engine.geometry.rotations import best_rotation, rotated
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded
from trajviz_engine.lab.experiments.charts import line_chart
from trajviz_engine.transforms.disturbances import rotation_matrix
from trajviz_engine.transforms.normalisation import Scaling, scaled

_SCALINGS: dict[Scaling, str] = {"z_score": "z-score", "mean_radius": "mean radius"}
_POINTS = 481
_SAME = 1e-9


class Rectangles(Experiment):
    """Two rectangles of one shape, one of them larger and turned, under z-score and under mean radius."""

    key = "rectangles"
    title = "Two rectangles"
    source = "RST"
    sample = "handwriting"
    uses_data = False

    rotate: float = parameter(45, "The turn of the second rectangle.", unit="°", low=0, high=180)
    aspect: float = parameter(2, "The long side over the short one.", low=1, high=20, slider=(1, 5))
    scale: float = parameter(
        1.6, "The second rectangle is this much larger.", unit="×", low=0.01, high=100, slider=(0.5, 3)
    )

    def run(self, data: Dataset) -> Explanation:
        pair = self._pair(self.rotate)
        forms = {name: [scaled(points, scaling) for points in pair] for scaling, name in _SCALINGS.items()}
        z_score, radius = (_mismatch(*both) for both in forms.values())
        rows = [
            (name, angle, _mismatch(*(scaled(points, scaling) for points in self._pair(angle))))
            for scaling, name in _SCALINGS.items()
            for angle in range(0, 181, 3)
        ]
        table = pl.DataFrame(rows, ["scaling", "degrees", "mismatch"], orient="row")
        claim = Claim(
            "Only mean radius keeps shape",
            "z-score gives a turned copy another shape, and the mean radius does not.",
            f"after the best rotation the two differ by {text.percent(z_score)} of their size under z-score, "
            f"and by {text.percent(radius)} under mean radius.",
            z_score > _SAME > radius,
        )
        now = Dots(np.array([[self.rotate, 100 * z_score]]), 11, True, name="as drawn")
        figures = [
            _drawn("As given", pair, "", 0),
            *(
                _drawn(f"By {name}", forms[name], unit, k)
                for k, name, unit in zip((1, 2), forms, ("σ", "radii"))
            ),
            line_chart(
                "Mismatch after the best rotation",
                table,
                ("degrees", "mismatch"),
                "scaling",
                over=[now],
                x="turn of B",
                x_unit="°",
                y_unit="%",
                x_ticks={float(angle): str(angle) for angle in range(0, 181, 45)},
                y_range=None,
                cell=(1, 0, 1, 3),
            ),
        ]
        formula = "mismatch = ‖A′ − R·B′‖ / ‖A′‖\n"
        formula += f"z-score: {text.percent(z_score)}\nmean radius: {text.percent(radius)}"
        steps = [Step("Scalings", claim.caption, figures, formula)]
        return concluded(
            z_score,
            Fact("Mismatch under z-score", text.percent(z_score)),
            steps,
            [claim],
            {"Mismatch": table},
        )

    def _pair(self, degrees: float) -> list[Floats]:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * (self.aspect, 1.0)
        outline = evenly_spaced(frozen(corners), _POINTS)[:-1]
        return [outline, self.scale * outline @ rotation_matrix(degrees).T]


def _mismatch(a: Floats, b: Floats) -> float:
    a, b = frozen(a), frozen(b)
    return float(np.linalg.norm(a - rotated(b, best_rotation(a, b, False, False))) / np.linalg.norm(a))


def _drawn(title: str, pair: list[Floats], unit: str, column: int) -> Figure:
    a, b = (np.vstack([points, points[:1]]) for points in pair)
    layers = [track_path("a", a, arrows=False), track_path("b", b, arrows=False)]
    return space_figure(title, layers, unit, cell=(0, column, 1, 1))
