"""The slides' recognition of handwriting and of its rotated copies, for the three reference vectors."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Figure, Labels, Layer, Path, Step
from trajviz_engine.core.parameters import parameter
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.experiments.charts import bar_chart, line_chart, listed, value_at
from trajviz_engine.lab.recognition import (
    another,
    apart_parameter,
    drawn,
    normal_forms,
    planar,
    recognised,
    stacked,
    standard_error,
    turned,
)
from trajviz_engine.lab.stages import in_stages
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.planar import PlaneName, on_plane, plane_parameter, suggest_plane

_PUBLISHED, _OPTIMAL, _PLAIN = "exact, modulo", "exact, optimal", "plain DTW"
_METHODS: dict[str, Measure] = {
    _OPTIMAL: AAL(),
    _PUBLISHED: AAL(published=True),
    "exact, mean": AAL(centring="mean", cost="absolute"),
    "centroid": AAL(reference="centroid"),
    "relative": AAL(reference="relative"),
    _PLAIN: DTW(window=0.2),
}
_TESTS = _WRITTEN, _COPIES, _BOTH = "as written", "rotated, original known", "rotated, original unknown"
_WELL = 0.9
_BINS = 6
_SHOWN = 6


class Rotation(Experiment):
    """Recognise strokes, and rotated copies of them, by the nearest neighbour under each reference vector."""

    key = "rotation"
    title = "Rotated handwriting"
    source = "Slides"
    sample = "handwriting"

    tracks: int = parameter(200, "At most this many strokes are drawn.", low=4, high=3000, slider=(20, 600))
    copies: int = parameter(3, "The rotated copies of each stroke.", low=1, high=5)
    angle: float = parameter(90, "A copy is turned by up to this much each way.", unit="°", low=1, high=180)
    apart: str | None = apart_parameter()
    plane: PlaneName | None = plane_parameter()
    seed: int = seed_parameter("strokes and turns")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return suggest_plane(data)

    def run(self, data: Dataset) -> Explanation:
        some, apart = drawn(data, self.tracks, self.apart, self.seed, self.sample)
        some = planar(some)
        strokes = some.replace(points=on_plane(some.points, self.plane))
        count = len(strokes)
        made_from = np.tile(np.arange(count), self.copies)
        degrees = np.random.default_rng([self.seed, 1]).uniform(-self.angle, self.angle, len(made_from))
        copies = turned(strokes.subset(made_from), degrees)
        forms = [normal_forms(each) for each in (strokes, copies)]

        def recognise(name: str) -> tuple[Flags, Flags, Flags]:
            known, asked = map(stacked, forms, (strokes, copies)) if name == _PLAIN else (strokes, copies)
            return (
                recognised(known, _METHODS[name]),
                recognised(known, _METHODS[name], asked, apart=False),
                recognised(known, _METHODS[name], asked),
            )

        outcomes = dict(zip(_METHODS, in_stages(recognise, list(_METHODS), "Recognising strokes")))
        rows = [
            (name, test, right.mean(), standard_error(right.mean(), count))
            for name, tests in outcomes.items()
            for test, right in zip(_TESTS, tests)
        ]
        table = pl.DataFrame(rows, ["method", "test", "accuracy", "standard_error"], orient="row")
        by_angle = self._by_angle({name: tests[2] for name, tests in outcomes.items()}, degrees)
        claims = _claims(table)
        best, modulo = (
            value_at(table, "accuracy", method=name, test=_BOTH) for name in (_OPTIMAL, _PUBLISHED)
        )
        steps = [
            Step(
                "Copies",
                f"Each of {count:,} strokes gets {text.counted(self.copies, 'copy', 'copies')}, turned by up to "
                f"±{self.angle:g}°. A query takes the label of the nearest stroke {another(apart)}; only in the "
                "slides' synthetic test is a copy's own original known too.",
                [_gallery(strokes.table["label"], forms[0], forms[1], degrees)],
            ),
            Step(
                "Accuracy",
                f"Claim: exact and centroid angles do well in both tests, relative ones only on copies. Here, as "
                f"written: exact {_share(table, _PUBLISHED, _WRITTEN)}, centroid "
                f"{_share(table, 'centroid', _WRITTEN)}, relative {_share(table, 'relative', _WRITTEN)}.",
                [bar_chart("Recognised", table, ("test", "accuracy"), "method")],
                f"{_BOTH}:\n" + listed(table.filter(test=_BOTH), "method", "accuracy"),
            ),
            Step(
                "By angle",
                "Iterative modulo can stop in a local optimum that depends on the turn. With the original unknown "
                f"it recognises {text.percent(modulo)} of the copies, and optimal centring {text.percent(best)}.",
                [line_chart(_BOTH.capitalize(), by_angle, ("degrees", "accuracy"), "method", **_ANGLE_AXES)],
            ),
        ]
        facts = [Fact("Strokes", f"{count:,}"), Fact("Labels", f"{strokes.table['label'].n_unique():,}")]
        return concluded(
            best,
            Fact("Rotated copies recognised", text.percent(best), help="Exact angles, optimal centring."),
            steps,
            claims,
            {"Accuracy": table, "By angle": by_angle},
            facts,
            notes=[
                f"The slides give no threshold; “does well” is read as at least {text.percent(_WELL, 0)}."
            ],
            opening=1,
            chosen={"apart": apart},
        )

    def _by_angle(self, outcomes: dict[str, Flags], degrees: Floats) -> pl.DataFrame:
        width = self.angle / _BINS
        middles = (abs(degrees) // width + 0.5) * width
        rows = [
            (name, middle, right[middles == middle].mean(), int((middles == middle).sum()))
            for name, right in outcomes.items()
            for middle in np.unique(middles)
        ]
        return pl.DataFrame(rows, ["method", "degrees", "accuracy", "copies"], orient="row")


_ANGLE_AXES: dict[str, Any] = {"x": "turn, either way", "x_unit": "°", "y_unit": "%"}


def _share(table: pl.DataFrame, method: str, test: str) -> str:
    return text.percent(value_at(table, "accuracy", method=method, test=test))


def _claims(table: pl.DataFrame) -> list[Claim]:
    def claim(method: str, topic: str, paper: str, well: tuple[bool, bool]) -> Claim:
        found = tuple(value_at(table, "accuracy", method=method, test=test) >= _WELL for test in _TESTS[:2])
        here = f"{_share(table, method, _WRITTEN)} as written, and {_share(table, method, _COPIES)} of the copies."
        return Claim(topic, paper, here, found == well)

    both = "does well on real strokes and on rotated copies."
    return [
        claim(
            _PUBLISHED, "Exact angles do well", f"the exact angle with iterative modulo {both}", (True, True)
        ),
        claim("centroid", "Centroid angles do well", f"the centroid angle {both}", (True, True)),
        claim(
            "relative",
            "Relative: only on copies",
            "the relative angle does well only on copies.",
            (False, True),
        ),
    ]


def _gallery(labels: pl.Series, strokes: Floats, copies: Floats, degrees: Floats) -> Figure:
    """A column a label: a stroke, and under it its copies."""
    shown = labels.arg_unique().head(_SHOWN)
    layers: list[Layer] = []
    for column, track in enumerate(shown):
        own = np.arange(track, len(copies), len(strokes))
        size = 0.4 / (np.linalg.norm(strokes[track], axis=1).max() or 1.0)
        texts = [f"{labels[track]:.16}", *(f"{text.number(round(degrees[k]))}°" for k in own)]
        for row, (points, words) in enumerate(zip([strokes[track], *copies[own]], texts)):
            place = np.array([1.1 * column, -1.05 * row])
            name = ("as written", "rotated copy")[row] if not column and row < 2 else ""
            layers += [
                Path(points * size + place, arrows=True, name=name, colour="b" if row else "a"),
                Labels(place[None] - (0, 0.5), [words], colour="muted"),
            ]
    return Figure("Strokes and copies", layers, axes=False)
