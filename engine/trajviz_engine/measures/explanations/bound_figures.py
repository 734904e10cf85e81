"""The lower bounds, drawn: envelope, boxes, gaps, and bars beside the true value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Band,
    Cell,
    Colour,
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Matrix,
    Path,
    Polygons,
    Scale,
    Step,
    Steps,
    boxes,
    series,
)
from trajviz_engine.core.pair_figures import Side, pair_figure, side_origins
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.bounds import BOUNDS, BoundKey, Bounds, Ranges, Working, envelope
from trajviz_engine.measures.explanations.grids import Samples
from trajviz_engine.measures.explanations.matches import first_and_last
from trajviz_engine.measures.explanations.tables import path_layer

_WORDING: dict[BoundKey, tuple[str, str, str, str]] = {
    # The legend's names for A's ranges and for B's, the term that is summed, and the idea.
    "keogh": (
        "",
        "",
        "gap(envelope, B)",
        "Within the band a sample of B can only meet values inside A's envelope, "
        "so whatever sticks out must be paid.",
    ),
    "paa": (
        "envelope's box",
        "B's box",
        "k · gap(envelope's box, B's box)",
        "Boxes round each k samples of the envelope and of B need k times less work, "
        "but only the gaps between boxes count.",
    ),
    "zhu": (
        "envelope's means",
        "B's mean",
        "k · gap(envelope's means, B's mean)",
        "Means in place of boxes are tighter for the same work. "
        "They need a convex cost, which the circular one is not.",
    ),
    "warp": (
        "A's box",
        "B's mean",
        "k · gap(A's box, B's mean)",
        "A coarse DTW between A's boxes and B's means, as published. It is often the tightest, "
        "but no true bound: a mean can lie far from A while each of its samples has a match.",
    ),
    "box": (
        "A's box",
        "B's box",
        "k · gap(A's box, B's box)",
        "The same coarse DTW with boxes on both sides. That mends LB-Warp: it never exceeds DTW.",
    ),
}
_CAVEATS: dict[BoundKey, str] = {
    "warp": "LB-Warp as published can exceed DTW, so a search that pruned by it could lose true neighbours.",
    "zhu": "LB-Zhu needs a convex cost, and can exceed DTW round the circle.",
}
_ALL = "All five"


@dataclass(frozen=True, eq=False)
class Comparison:
    """A is the query, and B the candidate."""

    pair: Pair
    a: Samples
    b: Samples
    bounds: Bounds
    unit: str
    names: Sequence[str]
    notes: Sequence[str]

    @cached_property
    def true(self) -> float:
        return self.bounds.dtw(self.a.values, self.b.values)

    @cached_property
    def workings(self) -> dict[BoundKey, Working]:
        return {key: self.bounds.working(key, self.a.values, self.b.values) for key in BOUNDS}

    def exceeds(self, key: BoundKey) -> bool:
        """By more than the rounding of the means."""
        rounding = 1e-13 * len(self.a) * float(np.abs(self.b.values).max())
        return self.workings[key].value > self.true * (1 + 1e-9) + rounding

    def text(self, value: float) -> str:
        return text.quantity(value, self.unit)

    def result(self, key: BoundKey) -> str:
        value = self.workings[key].value
        return f"{self.text(value)} · {text.percent(value / self.true, 0)}" if self.true else self.text(value)

    def explain(self, opening: str = _ALL) -> Explanation:
        each_bound = {bound.title: partial(self._bound_step, key) for key, bound in BOUNDS.items()}
        steps = Steps({**each_bound, _ALL: self._summary_step})
        facts = [
            Fact(bound.title, self.result(key), "bad" if self.exceeds(key) else "", _WORDING[key][3])
            for key, bound in BOUNDS.items()
        ]
        notes = [caveat for key, caveat in _CAVEATS.items() if not BOUNDS[key].holds(self.bounds.cost)]
        rows = [(each.bound.title, each.value, self.exceeds(key)) for key, each in self.workings.items()]
        table = pl.DataFrame(
            [*rows, ("DTW", self.true, False)], ["name", f"value ({self.unit})", "exceeds DTW"], orient="row"
        )
        return Explanation(
            self.true,
            Fact(f"DTW within δ = {self.bounds.radius}", text.quantity(self.true, self.unit, 5)),
            steps,
            facts,
            [*notes, *self.notes],
            steps.titles.index(opening),
            chosen={"count": len(self.a), "radius": self.bounds.radius},
            tables={"Bounds": table},
            details=self,
        )

    def _bound_step(self, key: BoundKey) -> Step:
        working = self.workings[key]
        title, (*_, term, idea) = working.bound.title, _WORDING[key]
        costs = self._costs(working)
        terms = first_and_last(costs[costs > 0], lambda cost: text.number(cost, 3))
        squared = self.bounds.cost == "squared"
        formula = f"{title} = {'√' * squared}Σ {term}{'²' * squared}{' along the coarse path' * working.bound.warps}"
        if np.count_nonzero(costs) > 1:
            formula += f"\n   = {f'√({terms})' if squared else terms}"
        formula += f"\n   = {self.text(working.value)}"
        beside = ", above" if self.exceeds(key) else " of"
        verdict = f"Here it gives {self.text(working.value)}{beside} DTW's {self.text(self.true)}."
        upper = self._coarse(working) if working.bound.warps else self._terms(working)
        figures = [*self._series(working), upper, self._bars(key, (3, 3, 3, 2))]
        return Step(title, f"{idea} {verdict}", figures, formula)

    def _summary_step(self) -> Step:
        sound = [each for each in self.workings.values() if each.bound.holds(self.bounds.cost)]
        best = max(sound, key=lambda each: each.value)
        caption = (
            "A search may skip B unseen if a lower bound already exceeds the best distance so far. "
            f"The tightest true bound here is {best.bound.title}, "
            f"with {self.text(best.value)} of {self.text(self.true)}."
        )
        if over := [BOUNDS[key].title for key in BOUNDS if self.exceeds(key)]:
            caption += f" DTW is exceeded by {' and '.join(over)}, which could prune a true neighbour."
        elif best.value < self.true / 4:
            caption += " Bounds are weak on tracks that are alike; they serve to rule out the unlike."
        tracks = pair_figure(self.pair, "", cell=(0, 3, 3, 2), key="tracks")
        figures = [*self._series(self.workings["keogh"]), tracks, self._bars(None, (3, 3, 3, 2))]
        return Step(
            _ALL,
            caption,
            figures,
            f"{best.bound.title} ≤ DTW\n{self.text(best.value)} ≤ {self.text(self.true)}",
        )

    def _costs(self, working: Working) -> Floats:
        s, t = np.array(working.path).T
        return np.asarray(working.costs[s, t - s + working.radius])

    def _spans(self, working: Working) -> tuple[Ints, Ints]:
        """The first and the last sample of each segment."""
        stops = working.sizes.cumsum().astype(np.int64)
        return stops - working.sizes.astype(np.int64), stops - 1

    def _origins(self, working: Working, side: Side) -> Floats:
        positions, (first, last) = (self.a if side == "a" else self.b).positions, self._spans(working)
        return side_origins(side, positions[first], positions[last])

    def _series(self, working: Working) -> list[Figure]:
        """A chart for each coordinate."""
        figures, dims, bound = [], len(self.names), working.bound
        low, high = envelope(self.a.values, self.bounds.radius)
        for axis, name in enumerate(self.names):
            layers: list[Layer] = []
            if not bound.warps:
                x, look = np.arange(len(self.a), dtype=np.float64), 1.0 if bound.key == "keogh" else 0.45
                layers.append(Band(x, low[:, axis], high[:, axis], name="envelope", colour="a", opacity=look))
            if bound.key != "keogh":
                layers += [self._ranges(working, "a", axis), self._ranges(working, "b", axis)]
            layers += [self._curve("a", axis), self._curve("b", axis), self._gaps(working, axis)]
            figures.append(
                Figure(
                    "" if axis else bound.title,
                    [replace(layer, name="") for layer in layers] if axis else layers,
                    "chart",
                    "sample",
                    name,
                    y_unit=self.unit,
                    cell=(axis * 6 // dims, 0, 6 // dims, 3),
                    key=f"series {axis}",
                    share_x="series 0" if axis else "",
                )
            )
        return figures

    def _curve(self, side: Side, axis: int) -> Path:
        samples = self.a if side == "a" else self.b
        values, where = samples.values[:, axis], side_origins(side, samples.positions)

        def tip(k: int) -> str:
            return f"{side.upper()}, sample {k}: {self.text(values[k])}"

        return Path(
            series(values),
            1.8,
            dots=len(values) <= 32,
            name=side.upper(),
            colour=side,
            origins=where,
            tip=tip,
        )

    def _ranges(self, working: Working, side: Side, axis: int) -> Layer:
        ranges: Ranges = working.query if side == "a" else working.candidate
        (first, last), low, high = self._spans(working), ranges.low[:, axis], ranges.high[:, axis]
        name = _WORDING[working.bound.key][side == "b"]

        def tip(s: int) -> str:
            span = self.text(low[s]) if low[s] == high[s] else f"{self.text(low[s])} to {self.text(high[s])}"
            return f"{name}, samples {first[s]} to {last[s]}: {span}"

        look: dict[str, Any] = {
            "name": name,
            "colour": side,
            "origins": self._origins(working, side),
            "tip": tip,
        }
        if side == "b" and working.bound.candidate == "means":
            return Links(np.c_[first - 0.5, low], np.c_[last + 0.5, low], 3.2, **look)
        return Polygons(boxes(first - 0.5, low, last + 0.5, high), 0.14, **look)

    def _gaps(self, working: Working, axis: int) -> Links:
        """From B's ranges to those of A that they are compared with."""
        (s, t), costs, middles = (
            np.array(working.path).T,
            self._costs(working),
            np.mean(self._spans(working), axis=0),
        )
        (a_low, a_high), (b_low, b_high) = (
            np.stack(working.query)[:, s, axis],
            np.stack(working.candidate)[:, t, axis],
        )
        above = b_low > a_high
        on_a, on_b = np.where(above, a_high, a_low), np.where(above, b_low, b_high)
        kept = np.flatnonzero((above | (b_high < a_low)) & (costs > 0))
        if self.bounds.cost == "circular":  # where the other way round is shorter, the gap points away from A
            far_a, far_b = (
                np.where(above, a_low + 2 * np.pi, a_high - 2 * np.pi),
                np.where(above, b_high, b_low),
            )
            other_way = abs(far_a - far_b) < abs(on_a - on_b)
            on_a, on_b = np.where(other_way, far_a, on_a), np.where(other_way, far_b, on_b)
        return Links(
            np.c_[middles[s], on_a][kept],
            np.c_[middles[t], on_b][kept],
            2.4 if len(s) <= 40 else 1.5,
            name="gap",
            colour="accent",
            origins=np.fmin(self._origins(working, "a")[s], self._origins(working, "b")[t])[kept],
            tip=lambda k: f"This gap adds {self._cost_text(costs[kept[k]])}",
        )

    def _cost_text(self, cost: float) -> str:
        return text.quantity(cost, self._cost_unit)

    @property
    def _cost_unit(self) -> str:
        return self.unit + "²" * (self.bounds.cost == "squared")

    def _terms(self, working: Working) -> Figure:
        (first, last), costs = self._spans(working), self._costs(working)
        bars = Polygons(
            boxes(first - 0.4, 0, last + 0.4, costs),
            0.8,
            0,
            colour="accent",
            origins=self._origins(working, "b"),
            tip=lambda s: f"This gap adds {self._cost_text(costs[s])}",
        )
        top = (0, 1.05 * float(costs.max()) or 1)
        empty = Labels(np.array([[last[-1] / 2, 0.5]]), ["no gaps"], colour="muted", size=13)
        return Figure(
            "What each gap adds",
            [bars if costs.any() else empty],
            "chart",
            "sample",
            "cost",
            x_range=(-1, len(self.a)),
            y_unit=self._cost_unit,
            y_range=top,
            cell=(0, 3, 3, 2),
        )

    def _coarse(self, working: Working) -> Figure:
        count, radius = len(working.sizes), working.radius
        offsets = np.arange(count) - np.arange(count)[:, None] + radius
        costs = np.take_along_axis(working.costs, offsets.clip(0, 2 * radius), axis=1)
        costs[(offsets < 0) | (offsets > 2 * radius)] = np.nan

        def tip(index: int) -> str:
            s, t = divmod(index, count)
            cost = "outside the band" if np.isnan(costs[s, t]) else self._cost_text(costs[s, t])
            return f"A's segment {s} and B's segment {t}: {cost}"

        matrix = Matrix(
            costs,
            (-0.5, -0.5, count - 0.5, count - 0.5),
            Scale("cost", 0, float(np.nanmax(costs)), text=self._cost_text),
            self._origins(working, "a"),
            self._origins(working, "b"),
            lambda cost: text.number(cost, 2),
            tip=tip,
        )
        path = path_layer(np.array(working.path), count)
        ticks, span = {float(s): str(s) for s in range(count)} if count <= 8 else None, (-0.5, count - 0.5)
        return Figure(
            "Coarse DTW",
            [matrix, path],
            "chart",
            "segment of B",
            "segment of A",
            x_range=span,
            y_range=span,
            x_ticks=ticks,
            y_ticks=ticks,
            cell=(0, 3, 3, 2),
        )

    def _bars(self, current: BoundKey | None, cell: Cell) -> Figure:
        rows: list[tuple[str, float, Colour, str]] = []
        for key, working in self.workings.items():
            colour: Colour = "accent" if current in (key, None) else "muted"
            over = self.exceeds(key)
            rows.append((working.bound.title, working.value, "bad" if over else colour, "exceeds DTW" * over))
        rows.append(("DTW", self.true, "ink", ""))
        reach = max(value for _, value, _, _ in rows) or 1.0
        layers: list[Layer] = [
            Links(np.array([[self.true, 0.5]]), np.array([[self.true, -5.5]]), dashed=True, colour="muted")
        ]
        for row, (_, value, colour, name) in enumerate(rows):
            written = text.quantity(value, self.unit if self.unit == "m" else "", 3)
            layers += [
                Polygons(boxes(0, -row - 0.33, value, -row + 0.33), 0.85, 0, name=name, colour=colour),
                Labels(np.array([[value, -row]]), [written], (4, 0), anchor="left"),
            ]
        return Figure(
            "Beside DTW",
            layers,
            "chart",
            "value",
            "",
            x_unit=self.unit,
            x_range=(0, 1.36 * reach),
            y_range=(-5.6, 0.6),
            y_ticks={-row: title for row, (title, *_) in enumerate(rows)},
            cell=cell,
        )
