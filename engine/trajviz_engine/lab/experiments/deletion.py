"""The TD paper's two ship tracks with points deleted: similarity and time against LCSS and "Fréchet"."""

import timeit
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.figures import Explanation, Fact, Figure, Step
from trajviz_engine.core.pair_figures import space_figure, track_path
from trajviz_engine.core.parameters import LENGTH, parameter
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.geometry.resampling import evenly_spaced
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.experiments.charts import line_chart, listed
from trajviz_engine.lab.experiments.similarities import (
    AREA,
    NEAR_POINTS,
    NEAR_POINTS_NOTE,
    SUBSEQUENCE,
    similarities,
)
from trajviz_engine.lab.stages import in_stages
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.explanations.shapes import some
from trajviz_engine.measures.planar import PlaneName, ground_of, plane_parameter, suggest_plane
from trajviz_engine.measures.triangles import TD
from trajviz_engine.transforms.disturbances import extent, kept_points

_PAPERS_POINTS = 650
_DELETED = 0, 200, 300, 400
_ENOUGH = 500
_FEWEST, _MOST = 10, 10_000
_CANDIDATES = 120
_STEADY, _CLEARLY = 0.02, 0.05
_SAVING = 0.85


class Deletion(Experiment):
    """Delete points from two like tracks at random, and follow the similarity and time of three measures."""

    key = "deletion"
    title = "Missing points"
    source = "TD"
    sample = "ships"

    first: str | None = parameter(
        None,
        "The id of A. By default two like tracks of about 650 points are found.",
        label="A",
        unset="auto",
    )
    second: str | None = parameter(None, "The id of B.", label="B", unset="auto")
    gamma: float | None = parameter(
        None,
        "Points match if they are at most this far apart. By default a fiftieth of the pair's extent.",
        label="γ",
        unit=LENGTH,
        low=0,
        high=1e75,
        unset="auto",
    )
    repeats: int = parameter(20, "The random deletions of each size.", low=1, high=1000, slider=(1, 50))
    published: bool = parameter(False, "Use TD as published, which stops when either track ends.")
    plane: PlaneName | None = plane_parameter()
    seed: int = seed_parameter("points to delete")

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return suggest_plane(data)

    def run(self, data: Dataset) -> Explanation:
        pair, space = self._pair(ground := ground_of(data, self.plane)), space_of(ground)
        gamma = self.gamma
        if gamma is None:
            gamma = text.round_number(extent(np.vstack([pair.flat_a, pair.flat_b])) / 50)
        division, shorter = TD(published=self.published), min(len(pair.a), len(pair.b))
        methods = similarities(division, gamma, space)
        deleted = [count if shorter >= _ENOUGH else count * shorter // _PAPERS_POINTS for count in _DELETED]

        def draw(case: tuple[int, int]) -> list[tuple[str, int, float, float, float | None]]:
            a, b = (self._thinned(track.embedded, *case, side) for side, track in enumerate((pair.a, pair.b)))
            apl, rows = division.between(a, b, space), []
            for name, method in methods.items():
                similarity = method(a, b)
                seconds = min(timeit.repeat(partial(method, a, b), number=1, repeat=3))
                rows.append((name, case[0], similarity, seconds, apl if name == AREA else None))
            return rows

        cases = [(count, repeat) for count in deleted for repeat in range(self.repeats)]
        rows = [row for rows in in_stages(draw, cases, "Deleting points") for row in rows]
        draws = pl.DataFrame(rows, ["method", "deleted", "similarity", "seconds", "apl"], orient="row")
        share = pl.col("similarity")
        table = draws.group_by("method", "deleted", maintain_order=True).agg(
            share.mean(),
            pl.col("apl").mean(),
            pl.col("seconds").median(),
            lowest=share.min(),
            highest=share.max(),
        )
        steady, falls, faster = _claims(table, deleted[-1])
        last, areas = table.filter(deleted=deleted[-1]), table.filter(method=AREA)
        unit = text.length_unit(pair.unit)
        axis: dict[str, Any] = {"x": "points deleted", "x_ticks": {float(n): str(n) for n in deleted}}
        shares: dict[str, Any] = {"spread": ("lowest", "highest"), "y_unit": "%", "y_range": None, **axis}
        steps = [
            Step(
                "The pair",
                f"A has {len(pair.a):,} points and B {len(pair.b):,}. Up to {deleted[-1]} are deleted from each at "
                f"random, {text.counted(self.repeats, 'time')} over. The ends stay.",
                [self._drawn(pair, count) for count in (0, deleted[-1])],
            ),
            Step(
                "Similarity",
                "Claim: TD and “Fréchet” stay put, and LCSS falls. "
                f"Here: {_moves(table, AREA, NEAR_POINTS, SUBSEQUENCE)} "
                "Bands show the range of the draws.",
                [
                    line_chart(
                        "Similarity", table, ("deleted", "similarity"), "method", cell=(0, 0, 1, 3), **shares
                    ),
                    line_chart(
                        "TD's distance",
                        areas,
                        ("deleted", "apl"),
                        y="APL",
                        y_unit=unit,
                        cell=(0, 3, 1, 2),
                        **axis,
                    ),
                ],
                f"with {deleted[-1]} deleted:\n" + listed(last, "method", "similarity"),
            ),
            Step(
                "Time",
                faster.caption,
                [
                    line_chart(
                        "One pair", table, ("deleted", "seconds"), "method", y="time", y_unit="µs", **axis
                    )
                ],
                "TD: O(n + m)\nLCSS, “Fréchet”: O(n · m)",
            ),
        ]
        others = [track for track in some(len(ground), _CANDIDATES) if ground.ids[track] != pair.a.id]
        typical = float(
            np.median([methods[AREA](pair.a.embedded, ground[k].embedded) for k in others] or [1.0])
        )
        apl, last_apl = (text.length(value, pair.unit) for value in areas["apl"].gather([0, -1]))
        change = areas["similarity"][-1] - areas["similarity"][0]
        return concluded(
            change,
            Fact(f"Change in TD, {deleted[-1]} deleted", text.percent(change, 2)),
            steps,
            [steady, falls, faster],
            {"Similarity": table},
            [Fact("A", pair.a.id), Fact("B", pair.b.id), Fact("γ", text.length(gamma, pair.unit))],
            notes=[
                f"For scale, TD's similarity of A and a typical other track is {text.percent(typical)}. "
                f"APL, the sterner test, goes from {apl} to {last_apl}.",
                NEAR_POINTS_NOTE,
            ],
            opening=1,
            chosen={"first": pair.a.id, "second": pair.b.id, "gamma": gamma},
        )

    def _thinned(self, points: Floats, count: int, repeat: int, side: int) -> Floats:
        seed = 2 * (1000 * self.seed + repeat) + side
        return frozen(points[kept_points(len(points), 100 * count / (len(points) - 2), seed)])

    def _drawn(self, pair: Pair, count: int) -> Figure:
        a, b = (self._thinned(flat, count, 0, side) for side, flat in enumerate((pair.flat_a, pair.flat_b)))
        style: dict[str, Any] = {"dots": True, "width": 1.2, "origins": None}
        layers = [track_path("a", a, **style), track_path("b", b, **style)]
        return space_figure(
            f"{count} deleted" if count else "All points", layers, pair.unit, frame=pair.frame
        )

    def _pair(self, data: Dataset) -> Pair:
        """The given tracks; for one that is left open, the likest among those of about the paper's size."""
        usable = (data.counts >= _FEWEST) & (data.counts <= _MOST) & (data.lengths > 0)
        needs = f"move, and have {_FEWEST} to {_MOST:,} points"
        given = [None if name is None else data.position(name) for name in (self.first, self.second)]
        if not all(usable[track] for track in given if track is not None):
            raise InputError(f"A and B must {needs}.")
        if given[0] is not None and given[1] is not None:
            return Pair.of(data[given[0]], data[given[1]])
        tracks = np.flatnonzero(usable)
        if len(tracks) < 2:
            raise UnsuitableData(f"This experiment needs two trajectories that {needs}.", self.sample)
        misfit = abs(np.log(data.counts[tracks] / _PAPERS_POINTS))
        wanted = int(np.clip((misfit <= 0.1).sum(), _CANDIDATES // 4, _CANDIDATES))
        tracks = tracks[np.argsort(misfit, kind="stable")[:wanted]]
        sides = [tracks if track is None else np.array([track]) for track in given]
        a, b = (np.array([evenly_spaced(data[track].embedded, 32) for track in side]) for side in sides)
        extents = np.array([extent(outline) for outline in a])
        gaps = np.linalg.norm(a[:, None] - b, axis=3).mean(axis=2) / extents[:, None]
        # A moored ship's jitter is no route.
        gaps += (extents < data.scale / 2)[:, None] + np.where(sides[0][:, None] == sides[1], np.inf, 0)
        row, column = divmod(int(gaps.argmin()), gaps.shape[1])
        return Pair.of(data[int(sides[0][row])], data[int(sides[1][column])])


def _ends(table: pl.DataFrame, method: str) -> tuple[float, float]:
    shares = table.filter(method=method)["similarity"]
    return shares[0], shares[-1]


def _moves(table: pl.DataFrame, *methods: str) -> str:
    moves = (f"{name} {' to '.join(map(text.percent, _ends(table, name)))}" for name in methods)
    return ", ".join(moves) + "."


def _claims(table: pl.DataFrame, deleted: int) -> list[Claim]:
    area, near, common = (np.diff(_ends(table, name))[0] for name in (AREA, NEAR_POINTS, SUBSEQUENCE))
    seconds = dict(table.group_by("method").agg(pl.col("seconds").sum()).rows())
    savings = [1 - seconds[AREA] / seconds[name] for name in (SUBSEQUENCE, NEAR_POINTS)]
    return [
        Claim(
            "TD and “Fréchet” stay put",
            "TD and “Fréchet” hardly change when points are missing.",
            f"with {deleted} deleted, {_moves(table, AREA, NEAR_POINTS)}",
            max(abs(area), abs(near)) < _STEADY,
        ),
        Claim(
            "LCSS falls",
            "LCSS falls clearly when points are missing.",
            f"with {deleted} deleted, {_moves(table, SUBSEQUENCE)}",
            common < -_CLEARLY,
        ),
        Claim(
            "TD saves about 90 %",
            "TD takes nearly 90 % less time than either.",
            f"it saves {text.percent(savings[0], 0)} against LCSS and {text.percent(savings[1], 0)} against "
            "“Fréchet”, which both fill several cells at once with SIMD.",
            min(savings) >= _SAVING,
        ),
    ]
