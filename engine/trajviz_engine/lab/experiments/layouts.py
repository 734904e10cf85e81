"""The TD paper's four awkward layouts of two tracks. Its coordinates are not given, so these are ours."""

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Figure, Step
from trajviz_engine.core.pair_figures import space_figure, track_path
from trajviz_engine.core.parameters import parameter
from trajviz_engine.geometry.spaces import FLAT
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded, seed_parameter
from trajviz_engine.lab.experiments.charts import bar_chart, listed, value_at
from trajviz_engine.lab.experiments.similarities import (
    AREA,
    NEAR_POINTS,
    NEAR_POINTS_NOTE,
    SUBSEQUENCE,
    similarities,
)
from trajviz_engine.lab.stages import in_stages
from trajviz_engine.measures.triangles import TD

_ALIKE = "loop", "turning back", "intersecting"
_UNEVEN, _EVEN = "crossing, uneven", "crossing, even"
_LAYOUTS = *_ALIKE, _UNEVEN, _EVEN
_JITTER = 0.15
_NEARLY_ALL = 0.95
_LITTLE = 0.05


class Layouts(Experiment):
    """Compare three similarities on synthetic pairs that loop, turn back, intersect, or cross."""

    key = "layouts"
    title = "Four layouts"
    source = "TD"
    sample = "ships"
    uses_data = False

    gamma: float = parameter(
        2,
        "Points match if they are at most this far apart.",
        label="γ",
        unit="units",
        low=0,
        high=100,
        slider=(0, 6),
    )
    points: int = parameter(50, "The points of each track.", low=5, high=2000, slider=(10, 200))
    draws: int = parameter(30, "The random pairs of each layout.", low=1, high=1000, slider=(1, 100))
    published: bool = parameter(False, "Use TD as published, which stops when either track ends.")
    seed: int = seed_parameter("pairs")

    def run(self, data: Dataset) -> Explanation:
        division = TD(published=self.published)
        methods = similarities(division, self.gamma, FLAT[2])

        def measured(case: tuple[str, int]) -> list[tuple[str, str, float, float | None]]:
            a, b = self._pair(*case)
            return [
                (case[0], name, method(a, b), division(a, b) if name == AREA else None)
                for name, method in methods.items()
            ]

        cases = [(layout, draw) for layout in _LAYOUTS for draw in range(self.draws)]
        rows = [row for rows in in_stages(measured, cases, "Drawing pairs") for row in rows]
        draws = pl.DataFrame(rows, ["layout", "method", "similarity", "apl"], orient="row")
        table = draws.group_by("layout", "method", maintain_order=True).mean()
        claims, areas = _claims(table), table.filter(method=AREA)
        steps = [
            Step(
                "Layouts",
                f"One of {text.counted(self.draws, 'synthetic draw')} of each. The first three pairs are alike. "
                "The last only cross, but most of their points crowd round the crossing.",
                [self._drawn(layout, place) for place, layout in enumerate(_LAYOUTS[:4])],
            ),
            Step(
                "Similarity",
                claims[-1].caption,
                [bar_chart("Mean similarity", table, ("layout", "similarity"), "method")],
                "TD = 1 − SA / Length²\n" + listed(areas, "layout", "similarity"),
            ),
        ]
        crossing = value_at(areas, "similarity", layout=_UNEVEN)
        facts = [
            Fact(f"APL, {layout}", text.length(apl, ""), help="TD calls a pair similar if APL is at most γ.")
            for layout, apl in areas.select("layout", "apl").rows()
        ]
        return concluded(
            crossing,
            Fact("TD of the uneven crossing", text.percent(crossing)),
            steps,
            claims,
            {"Similarity": table},
            facts,
            notes=[
                "The even crossing is our control: the same lines, with evenly spread points.",
                NEAR_POINTS_NOTE,
            ],
            opening=1,
        )

    def _pair(self, layout: str, draw: int) -> list[Floats]:
        random = np.random.default_rng([self.seed, draw])
        gap, tracks = random.uniform(0.6, 1.6), []
        for side in -1, 1:
            along = np.r_[-1, np.sort(random.uniform(-1, 1, self.points - 2)), 1]
            tracks.append(
                frozen(_course(layout, along, side, gap) + random.normal(0, _JITTER, (self.points, 2)))
            )
        return tracks

    def _drawn(self, layout: str, place: int) -> Figure:
        a, b = self._pair(layout, 0)
        layers = [track_path("a", a, dots=True, width=1.5), track_path("b", b, dots=True, width=1.5)]
        return space_figure(layout.capitalize(), layers, "", cell=(*divmod(place, 2), 1, 1))


def _course(layout: str, along: Floats, side: int, gap: float) -> Floats:
    """One of two tracks, which `side` tells apart, at places from −1 to 1. Like ones are `gap` apart."""
    offset = side * gap / 2
    if layout == "loop":
        turn, radius = 1.25 * np.pi * along, 7 + offset
        return np.column_stack([12 * along - radius * np.sin(turn), radius * np.cos(turn)])
    if layout == "turning back":
        return np.column_stack([15 - 30 * abs(along), 2 * along + offset])
    if layout == "intersecting":
        return np.column_stack([20 * along, 4 * np.sin(np.pi * along) + offset * np.cos(2 * np.pi * along)])
    along = along**5 if layout == _UNEVEN else along
    return np.column_stack([16 * along, side * 10 * along])


def _claims(table: pl.DataFrame) -> list[Claim]:
    def shares(method: str, *layouts: str) -> list[float]:
        return [value_at(table, "similarity", method=method, layout=layout) for layout in layouts]

    def span(method: str) -> str:
        return " to ".join(text.percent(end(shares(method, *_ALIKE))) for end in (min, max))

    alike, crossing = shares(AREA, *_ALIKE), {name: shares(name, _EVEN, _UNEVEN) for name in table["method"]}
    moves = {name: abs(uneven - even) for name, (even, uneven) in crossing.items()}
    moved = ", ".join(
        f"{name} from {' to '.join(map(text.percent, ends))}" for name, ends in crossing.items()
    )
    return [
        Claim(
            "TD: nearly 100 % if alike",
            "TD gives the three like pairs nearly, but not quite, 100 %, and the crossing less.",
            f"{span(AREA)}, and {text.percent(crossing[AREA][1])} for the crossing.",
            max(_NEARLY_ALL, crossing[AREA][1]) < min(alike) and max(alike) < 1,
        ),
        Claim(
            "LCSS misjudges like pairs",
            "LCSS errs on the three like pairs.",
            f"it gives them {span(SUBSEQUENCE)}.",
            max(shares(SUBSEQUENCE, *_ALIKE)) < _NEARLY_ALL,
        ),
        Claim(
            "“Fréchet” saturates",
            "“Fréchet” gives 100 % to like tracks that do not coincide.",
            f"it gives the like pairs {span(NEAR_POINTS)}.",
            max(shares(NEAR_POINTS, *_ALIKE)) > 0.995,
        ),
        Claim(
            "TD ignores density",
            "uneven density misleads the measures that count points, but hardly TD.",
            f"crowding the points round the crossing moves {moved}.",
            moves[AREA] < _LITTLE < min(moves[SUBSEQUENCE], moves[NEAR_POINTS]),
        ),
    ]
