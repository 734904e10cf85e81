"""The RST paper's two samples of one sign, before and after the best rotation."""

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Layer, Path, Step
from trajviz_engine.core.parameters import parameter, unknown_name
from trajviz_engine.geometry.rotations import best_rotation, rotated
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.recognition import labelled, normal_forms, planar, stacked, turned
from trajviz_engine.measures.batch import pairwise
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.explanations.normal_form import before_and_after
from trajviz_engine.measures.explanations.shapes import Shape, paths, room_for
from trajviz_engine.measures.rst import RST

_PAPERS_SIGN = "innocent"
_SAME, _OTHERS = 70, 200
_DOTS = 1500


class Alignment(Experiment):
    """Align samples of one sign, and see whether that sets them further apart from other signs."""

    key = "alignment"
    title = "Before and after alignment"
    source = "RST"
    sample = "signs"

    sign: str | None = parameter(
        None, f"The label to look at. By default {_PAPERS_SIGN}, or else the first.", unset="auto"
    )
    angle: float = parameter(
        0, "First turn each track about each axis by up to this much.", unit="°", low=0, high=180
    )
    mirror: bool = parameter(False, "Allow a mirror image, as the paper's formula does.")
    seed: int = seed_parameter("samples and turns")

    def run(self, data: Dataset) -> Explanation:
        random, usable = np.random.default_rng(self.seed), labelled(data, self.sample)
        labels = data.table["label"].gather(usable)
        sign = self.sign or (_PAPERS_SIGN if _PAPERS_SIGN in labels else labels[0])
        if sign not in labels:
            raise unknown_name("label with two moving tracks", sign, labels.unique(maintain_order=True))
        own = (labels == sign).to_numpy()
        alike, others = random.permutation(usable[own])[:_SAME], random.permutation(usable[~own])[:_OTHERS]
        some = planar(data.subset(np.concatenate([alike, others])))
        some = turned(some, random.uniform(-self.angle, self.angle, (len(some), 3 if data.dims == 3 else 1)))
        forms, first = normal_forms(some), np.arange(len(alike))
        i, j = np.triu_indices(len(alike), 1, len(some))
        before = pairwise(stacked(forms[first]), DTW(), stacked(forms))[i, j]
        after = pairwise(some.subset(first), RST(mirror=self.mirror), some)[i, j]
        same, ids = j < len(alike), some.table["id"]
        pairs = pl.DataFrame({"a": ids[i], "b": ids[j], "same_label": same, "before": before, "after": after})
        rows = [
            (
                stage,
                np.median(values[same]),
                np.median(values[~same]),
                _separation(values[same], values[~same]),
            )
            for stage, values in (("before", before), ("after", after))
        ]
        table = pl.DataFrame(rows, ["alignment", "median_same", "median_other", "separation"], orient="row")
        was, now = table["separation"]
        # The median gain, so that the pair on show flatters nothing.
        shown = np.flatnonzero(same)[np.argsort((before - after)[same], kind="stable")[same.sum() // 2]]
        closer = float((after < before)[same].mean())
        claims = [
            Claim(
                "Samples come closer",
                "the best rotation brings two samples of a sign together.",
                f"it does for {text.percent(closer)} of {text.counted(int(same.sum()), 'pair')} of “{sign}”. This "
                f"one has the median gain: DTW goes from {text.number(before[shown], 3)} to "
                f"{text.number(after[shown], 3)} radii.",
                closer > 0.5,
            ),
            Claim(
                "Tells signs apart better",
                "the distance after alignment describes similarity better.",
                f"other signs are turned closer too. A pair of “{sign}” is nearer than a mixed pair "
                f"{text.percent(was)} of the time before, and {text.percent(now)} after.",
                now > was,
            ),
        ]
        steps = [
            Step(
                "One pair",
                claims[0].caption,
                self._pair(frozen(forms[i[shown]]), frozen(forms[j[shown]])),
                "R = V·Uᵀ, where B·Aᵀ = U·Σ·Vᵀ",
                [Fact("A", some.ids[i[shown]]), Fact("B", some.ids[j[shown]])],
            ),
            Step(
                "All pairs",
                claims[1].caption,
                [_scatter(pairs)],
                f"separation = P(same < mixed)\nbefore: {text.percent(was)}\nafter: {text.percent(now)}",
            ),
        ]
        return concluded(
            now,
            Fact("Separation", f"{text.percent(was)} → {text.percent(now)}"),
            steps,
            claims,
            {"Separation": table, "Pairs": pairs},
            [Fact("Samples of the sign", f"{len(alike)}"), Fact("Of other signs", f"{len(others)}")],
            chosen={"sign": sign},
        )

    def _pair(self, a: Floats, b: Floats) -> list[Figure]:
        aligned = rotated(b, best_rotation(a, b, self.mirror, False))
        before, after = (
            [room_for(a, b, aligned), *paths([Shape.whole("a", a), Shape.whole("b", second)])]
            for second in (b, aligned)
        )
        return before_and_after(before, after, ("radii", "radii"), a.shape[1])


def _separation(same: Floats, mixed: Floats) -> float:
    """The area under the ROC curve; a tie counts half."""
    ordered = np.sort(same)
    below = np.searchsorted(ordered, mixed, "left") + np.searchsorted(ordered, mixed, "right")
    return float(below.mean() / (2 * len(same)))


def _scatter(pairs: pl.DataFrame) -> Figure:
    def dots(same: bool) -> Layer:
        rows = pairs.filter(same_label=same)
        rows = rows.gather_every(len(rows) // _DOTS + 1)

        def tip(k: int) -> str:
            a, b, _, before, after = rows.row(k)
            return f"{a} and {b}: {text.number(before)} → {text.number(after)}"

        points, name = rows.select("before", "after").to_numpy(), "same sign" if same else "mixed"
        return Dots(points, 4.5, name=name, colour="accent" if same else "muted", opacity=0.55, tip=tip)

    top = float(pairs["after"].to_numpy().max())
    unchanged = Path(np.array([[0, 0], [top, top]]), 1.0, dashed=True, name="unchanged")
    layers = [dots(False), dots(True), unchanged]
    return Figure("DTW of each pair", layers, "chart", "before", "after", x_unit="radii", y_unit="radii")
