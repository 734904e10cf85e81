"""The slides' pruning power and total time of the lower bounds, and the neighbours that LB-Warp loses."""

import math
import time
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Layer, Path, Step
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.progress import report
from trajviz_engine.geometry.spaces import FLAT
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.experiments.charts import line_chart, listed, value_at
from trajviz_engine.lab.experiments.sequential_scan import scan
from trajviz_engine.lab.recognition import normal_forms, planar, stacked
from trajviz_engine.lab.stages import in_stages
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.bounds import BOUNDS, Bounds, Candidates
from trajviz_engine.measures.dtw import COSTS
from trajviz_engine.measures.planar import PlaneName, on_plane, plane_parameter, suggest_plane
from trajviz_engine.measures.sweeps import Corridor

_ANGLES = 64
_UNPRUNED = "no bound"
_KEYS = {bound.title: key for key, bound in BOUNDS.items()} | {_UNPRUNED: ""}
_RANKED = _WARP, _, _ = "LB-Warp", "LB-Zhu", "LB-PAA"
_BOX = "LB-Box"
_ROUNDING = 1e-9
_BEND = 0.08
_DOTS = 6000


class Pruning(Experiment):
    """Search growing sets of angle sequences for nearest neighbours, skipping by each lower bound in turn."""

    key = "pruning"
    title = "Pruning power"
    source = "Slides"
    sample = "handwriting"

    sequences: int = parameter(
        8000,
        "The largest set; the others hold a half, a quarter and an eighth. Bent copies make up what the data lacks.",
        low=8,
        high=32_000,
        slider=(400, 16_000),
    )
    queries: int = parameter(50, "The queries, which are kept out of the sets.", low=1, high=200)
    window: float = parameter(0.2, "The band's half-width δ as a share of the length.", low=0, high=1)
    factor: int = parameter(4, "The samples in a segment, k.", low=1, high=_ANGLES, slider=(1, 16))
    plane: PlaneName | None = plane_parameter()
    seed: int = seed_parameter("queries and copies")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return suggest_plane(data)

    def run(self, data: Dataset) -> Explanation:
        queries, series, real = self._sequences(data)
        bounds = Bounds(radius=math.ceil(self.window * _ANGLES), factor=self.factor)
        sizes = [self.sequences // share for share in (8, 4, 2, 1)]
        parts = [Candidates(series[start:stop]) for start, stop in pairwise([0, *sizes])]

        def every(key: str) -> Floats:
            def row(query: Floats) -> Floats:
                report()
                values = (
                    bounds.many(key, query, part) if key else bounds.dtw_many(query, part) for part in parts
                )
                return np.concatenate(list(values))

            return np.array([row(query) for query in queries])

        truth, warp, box = in_stages(every, ["", "warp", "box"], "Measuring every pair")
        nearest = np.minimum.accumulate(truth, axis=1)[:, np.array(sizes) - 1]

        def search(name: str) -> pl.DataFrame:
            # This compiles, and makes the summaries, off the clock.
            _search(bounds, _KEYS[name], queries[:1], parts)
            found, computed, seconds = _search(bounds, _KEYS[name], queries, parts)
            return pl.DataFrame({"bound": name, "sequences": sizes}).with_columns(
                pruned=pl.Series(1 - computed.mean(axis=0) / sizes),
                seconds=pl.Series(seconds.sum(axis=0)),
                lost=pl.Series(_exceeds(found, nearest).sum(axis=0)),
            )

        table = pl.concat(in_stages(search, list(_KEYS), "Searching"))
        largest, above = table.filter(sequences=self.sequences), _exceeds(warp, truth)
        lost = int(value_at(largest, "lost", bound=_WARP))
        ranking, timing = _ranking(table, largest), _timing(largest)
        lemma = Claim(
            "LB-Warp is a lower bound",
            "LB-Warp never exceeds DTW.",
            f"it does on {above.sum():,} of {above.size:,} pairs, and among {self.sequences:,} sequences the "
            f"search loses {lost} of {len(queries)} nearest neighbours.",
            not above.any(),
        )
        axis: dict[str, Any] = {"x_ticks": {float(size): f"{size:,}" for size in sizes}}
        bounded = table.filter(pl.col("bound") != _UNPRUNED)
        steps = [
            Step(
                "Pruning",
                ranking.caption,
                [
                    line_chart(
                        "DTWs skipped",
                        bounded,
                        ("sequences", "pruned"),
                        "bound",
                        y_unit="%",
                        y_range=None,
                        **axis,
                    )
                ],
                f"pruned = 1 − DTWs / {self.sequences:,}\n" + listed(largest[:-1], "bound", "pruned"),
            ),
            Step(
                "Time",
                timing.caption,
                [
                    line_chart(
                        "All queries", table, ("sequences", "seconds"), "bound", y="time", y_unit="ms", **axis
                    )
                ],
                "\n".join(
                    f"{name}: {text.duration(s)}" for name, s in largest.select("bound", "seconds").rows()
                ),
            ),
            Step(
                "Lost neighbours",
                lemma.caption,
                [_against_dtw(_WARP, warp, truth), _against_dtw(_BOX, box, truth)],
                "neighbours lost:\n"
                + "\n".join(f"{a}: {b}" for a, b in largest[:-1].select("bound", "lost").rows()),
            ),
        ]
        share = value_at(largest, "pruned", bound=_WARP)
        facts = [
            Fact("Queries", f"{len(queries)}"),
            Fact("Tracks of the data", f"{real:,}"),
            Fact("Synthetic copies", f"{self.sequences - real:,}"),
            Fact("δ", text.counted(bounds.radius, "sample")),
        ]
        return concluded(
            share,
            Fact("Pruned by LB-Warp", f"{text.percent(share)}, {lost} lost"),
            steps,
            [ranking, timing, lemma],
            {"Pruning": table},
            facts,
            notes=["The slides count LB-Keogh and LB-PAA as one method, in the form of LB-PAA."],
        )

    def _sequences(self, data: Dataset) -> tuple[Floats, Floats, int]:
        """The queries' and the stored angles, and how many of the stored ones are no copies."""
        random = np.random.default_rng(self.seed)
        moving = random.permutation(np.flatnonzero(data.lengths > 0))
        if len(moving) < 2:
            raise UnsuitableData("This experiment needs at least two moving trajectories.", self.sample)
        asked = min(self.queries, len(moving) // 2)
        some = planar(data.subset(moving[: asked + self.sequences]))
        forms = normal_forms(some.replace(points=on_plane(some.points, self.plane)), _ANGLES + 1)
        real = forms[asked:]
        copies = real[np.arange(self.sequences - len(real)) % len(real)]
        waves = np.sin(np.outer(np.linspace(0, np.pi, _ANGLES + 1), (1, 2, 3)))
        copies = copies @ (np.eye(2) + random.normal(0, _BEND, (len(copies), 2, 2)))
        copies += waves @ random.normal(0, _BEND, (len(copies), 3, 2))
        stored = random.permutation(np.concatenate([real, copies]))
        angles = AAL(count=_ANGLES + 1, cost="absolute").prepare(
            stacked(np.concatenate([forms[:asked], stored]))
        )
        # A step of no length has no angle, and the bounds need one length.
        rows = angles.offsets[:-1, None] + np.arange(_ANGLES) * angles.counts[:, None] // _ANGLES
        series = frozen(angles.points[rows])
        return series[:asked], series[asked:], len(real)


def _search(bounds: Bounds, key: str, queries: Floats, parts: list[Candidates]) -> Floats:
    """The best distance, the DTWs and the seconds so far: each (queries, parts), as a set is a prefix of the next."""
    how = COSTS["euclidean"], FLAT[1], Corridor(bounds.radius)
    results = np.empty((3, len(queries), len(parts)))
    for row, query in enumerate(queries):
        report(row / len(queries))
        best, computed, began = math.inf, 0, time.perf_counter()
        for column, part in enumerate(parts):
            floors = bounds.many(key, query, part) if key else np.full(len(part), -np.inf)
            best, more = scan(*how, query, frozen(part.series), frozen(floors), best)
            computed += more
            results[:, row, column] = best, computed, time.perf_counter() - began
    return results


def _exceeds(values: Floats, truth: Floats) -> Flags:
    return values > truth * (1 + _ROUNDING) + _ROUNDING


def _ranking(table: pl.DataFrame, largest: pl.DataFrame) -> Claim:
    warp, zhu, paa = (table.filter(bound=name)["pruned"].to_numpy() for name in _RANKED)
    shares = ", ".join(f"{name} {text.percent(value_at(largest, 'pruned', bound=name))}" for name in _RANKED)
    box = text.percent(value_at(largest, "pruned", bound=_BOX))
    return Claim(
        "LB-Warp prunes most",
        "on every set LB-Warp prunes most, then LB-Zhu, then LB-PAA.",
        f"on the largest, {shares}. LB-Box, which unlike LB-Warp is a true bound, prunes {box}.",
        ((warp > zhu) & (zhu > paa)).all(),
    )


def _timing(largest: pl.DataFrame) -> Claim:
    warp, zhu, paa, none = (value_at(largest, "seconds", bound=name) for name in (*_RANKED, _UNPRUNED))
    times = ", ".join(f"{name} {text.duration(seconds)}" for name, seconds in zip(_RANKED, (warp, zhu, paa)))
    return Claim(
        "LB-Warp is fastest",
        "LB-Warp takes the least time, then LB-Zhu, then LB-PAA.",
        f"on the largest set, {times}, against {text.duration(none)} with no bound.",
        warp < zhu < paa,
    )


def _against_dtw(name: str, values: Floats, truth: Floats) -> Figure:
    points, above = np.column_stack([truth.ravel(), values.ravel()]), _exceeds(values, truth).ravel()
    top = float(truth.max()) or 1.0
    points, above = points[:: len(points) // _DOTS + 1], above[:: len(points) // _DOTS + 1]

    def dots(rows: Floats, **style: Any) -> list[Layer]:
        def tip(k: int) -> str:
            return f"DTW {text.number(rows[k, 0])}, {name} {text.number(rows[k, 1])}"

        return [Dots(rows, 3.5, tip=tip, **style)] if len(rows) else []

    layers = [
        *dots(points[~above], name="a sample of pairs", colour="muted", opacity=0.35),
        *dots(points[above], name="above DTW", colour="bad"),
        Path(np.array([[0, 0], [top, top]]), 1.0, dashed=True, name="equal"),
    ]
    return Figure(name, layers, "chart", "DTW", name, x_unit="rad", y_unit="rad")
