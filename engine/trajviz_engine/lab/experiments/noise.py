"""The RST paper's claim that alignment stands noise far better than curvature and torsion do."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Figure, Layer, Path, Step, series
from trajviz_engine.core.pair_figures import space_figure
from trajviz_engine.core.parameters import parameter
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.experiments.charts import line_chart, listed, value_at
from trajviz_engine.lab.experiments.signatures import signatures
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
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.rst import RST
from trajviz_engine.transforms.disturbances import extent
from trajviz_engine.transforms.filters import FilterName, filtered

_LEVELS = 6
_OURS, _CURVATURE, _BOTH = "M_DTW", "curvature", "curvature + torsion"


class Noise(Experiment):
    """Recognise turned, noisy tracks by RST's three measures, by plain DTW, and by curvature and torsion."""

    key = "noise"
    title = "Noise"
    source = "RST"
    sample = "signs"

    tracks: int = parameter(200, "At most this many tracks are drawn.", low=4, high=10_000, slider=(20, 1000))
    queries: int = parameter(
        80, "At most this many of them are recognised.", low=1, high=2000, slider=(10, 500)
    )
    noise: float = parameter(
        10,
        "The most noise: its deviation on each coordinate, as a share of the track's extent.",
        unit="%",
        low=0.01,
        high=100,
        slider=(0.5, 20),
    )
    angle: float = parameter(
        180, "Each track is turned about each axis by up to this much.", unit="°", low=0, high=180
    )
    filter: FilterName = parameter("kalman", "The paper's first step, which every method gets here.")
    published: bool = parameter(False, "Let RST centre before resampling, and allow mirrors.")
    apart: str | None = apart_parameter()
    seed: int = seed_parameter("tracks, turns and noise")

    def run(self, data: Dataset) -> Explanation:
        some, apart = drawn(data, self.tracks, self.apart, self.seed, self.sample)
        random, queries = np.random.default_rng([self.seed, 1]), np.arange(min(self.queries, len(some)))
        axes = 3 if data.dims == 3 else 1
        clean = turned(planar(some), random.uniform(-self.angle, self.angle, (len(some), axes)))
        extents = np.repeat([extent(track.points) for track in clean], clean.counts)
        shake = random.normal(size=clean.points.shape) * extents[:, None] / 100
        levels = np.linspace(0, self.noise, _LEVELS).tolist()

        def noisy(level: float) -> Dataset:
            tracks = np.split(clean.points + level * shake, clean.offsets[1:-1])
            return clean.replace(
                points=np.concatenate([filtered(frozen(each), self.filter) for each in tracks])
            )

        def recognise(level: float) -> list[tuple[str, float, float, float]]:
            methods = self._methods(noisy(level))

            def row(name: str) -> tuple[str, float, float, float]:
                known, measure = methods[name]
                share = recognised(known, measure, known.subset(queries)).mean()
                return name, level, share, standard_error(share, len(queries))

            return in_stages(row, list(methods), "")

        rows = [row for rows in in_stages(recognise, levels, "Recognising noisy tracks") for row in rows]
        table = pl.DataFrame(rows, ["method", "noise_percent", "accuracy", "standard_error"], orient="row")
        worst = table.filter(noise_percent=levels[-1])
        claim = _claim(table, levels[-1])
        chart: dict[str, Any] = {"x": "noise", "x_unit": "% of extent", "y_unit": "%"}
        calm, shaken = (normal_forms(noisy(level).subset([0]))[0] for level in (0, levels[2]))
        steps = [
            _example(calm, shaken, levels[2]),
            Step(
                "Accuracy",
                claim.caption,
                [line_chart("Recognised", table, ("noise_percent", "accuracy"), "method", **chart)],
                f"at {self.noise:g} % noise:\n" + listed(worst, "method", "accuracy"),
            ),
        ]
        share = value_at(worst, "accuracy", method=_OURS)
        return concluded(
            share,
            Fact(f"M_DTW at {self.noise:g} % noise", text.percent(share)),
            steps,
            [claim],
            {"Accuracy": table},
            [
                Fact("Tracks", f"{len(clean):,}"),
                Fact("Labels", f"{clean.table['label'].n_unique():,}"),
                Fact("Queries", f"{len(queries):,}"),
                Fact("Standard error", f"up to {100 * table['standard_error'].to_numpy().max():.1f} points"),
            ],
            notes=[
                f"The protocol is ours: a query takes the label of the nearest track {another(apart)}. "
                "Plain DTW gets resampled, centred and scaled tracks, and lacks only the rotation."
            ],
            opening=1,
            chosen={"apart": apart},
        )

    def _methods(self, tracks: Dataset) -> dict[str, tuple[Dataset, Measure]]:
        forms, aligned = normal_forms(tracks), RST(published=self.published)
        marks = signatures(forms)
        return {
            _OURS: (tracks, aligned),
            "M_LCSS": (tracks, aligned.replace(inner="lcss")),
            "M_ED": (tracks, aligned.replace(inner="euclidean")),
            "plain DTW": (stacked(forms, tracks), DTW()),
            _CURVATURE: (stacked(marks[..., :1], tracks), DTW()),
            **({_BOTH: (stacked(marks, tracks), DTW())} if tracks.dims == 3 else {}),
        }


def _claim(table: pl.DataFrame, level: float) -> Claim:
    """The rival is the better signature. Shares kept are compared, as one that starts low has little to lose."""
    rivals = table.filter(pl.col("method").is_in([_CURVATURE, _BOTH]))
    rival = rivals.group_by("method").agg(pl.col("accuracy").mean()).sort("accuracy", "method")["method"][-1]
    (start, end), (rival_start, rival_end) = (
        table.filter(method=name)["accuracy"].gather([0, -1]) for name in (_OURS, rival)
    )
    return Claim(
        "Stands noise better",
        "the aligned measure is far less sensitive to noise than curvature and torsion.",
        f"at {level:g} % noise M_DTW goes from {text.percent(start)} to {text.percent(end)}, and the best "
        f"signature, {rival}, from {text.percent(rival_start)} to {text.percent(rival_end)}.",
        end > rival_end and end * rival_start > rival_end * start,
    )


def _example(clean: Floats, noisy: Floats, noise: float) -> Step:
    def both(first: Floats, second: Floats, named: bool = False) -> list[Layer]:
        return [
            Path(first, name="clean" * named, colour="a"),
            Path(second, 1.6, name="noisy" * named, colour="b"),
        ]

    marks = signatures(np.array([clean, noisy]))
    names = ("Curvature", "Torsion")[: marks.shape[2]]
    charts = [
        Figure(
            name,
            both(series(marks[0, :, row]), series(marks[1, :, row])),
            "chart",
            "point",
            name.lower(),
            y_unit="1 / radii",
            cell=(row, 1, 1, 1),
        )
        for row, name in enumerate(names)
    ]
    moved, changed = (
        text.percent(float(np.linalg.norm(second - first) / (np.linalg.norm(first) or np.nan)), 0)
        for first, second in ((clean, noisy), marks)
    )
    return Step(
        "Signatures",
        f"One track, filtered, resampled and scaled. Noise of {noise:g} % changes its points by {moved}, "
        f"and its signature, which rests on their differences, by {changed}.",
        [space_figure("Track", both(clean, noisy, True), "radii", cell=(0, 0, len(names), 1)), *charts],
        "κ = angle between steps / Δs" + "\nτ = angle between planes / Δs" * (len(names) - 1),
    )
