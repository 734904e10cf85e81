"""A pair in angle/arc-length space: the references, the centrings, and iterative modulo round by round."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Cell,
    Colour,
    Dots,
    Explanation,
    Fact,
    Figure,
    Layer,
    Links,
    Path,
    Polygons,
    Step,
    Steps,
    series,
)
from trajviz_engine.core.pair_figures import SIDES, space_figure
from trajviz_engine.core.progress import report
from trajviz_engine.core.trajectory import Pair, TrajectoryLike
from trajviz_engine.geometry.resampling import even_positions, interpolate, travelled
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.explanations.rst_rotation import ANGLE_TICKS
from trajviz_engine.measures.explanations.shapes import Shape, Turn, degrees_text, level, paths, room_for
from trajviz_engine.measures.planar import on_plane, shapes_of_pair
from trajviz_engine.transforms.angles import REFERENCES, Centring, Reference
from trajviz_engine.transforms.disturbances import homogeneous, rotation_matrix, transformed
from trajviz_engine.transforms.scaling import standardised
from trajviz_engine.walkthroughs.angle_plots import Angles, linear_plot, on_circle, polar_plot, wrapped

_FROM: dict[Reference, str] = {
    "exact": "the x axis",
    "relative": "the step before",
    "centroid": "the line from the centre",
}
_CENTRINGS: dict[Centring, str] = {"mean": "Mean", "iterative": "Iterative modulo", "optimal": "Optimal"}
_CURVES: tuple[tuple[float, Colour], ...] = ((1.4, "muted"), (3.6, "accent"), (1.8, "good"))
_SWEEP_WORK = 2e8  # table cells, or points, for one curve of the distance against the turn


def _radians(value: float) -> str:
    return text.quantity(round(value, 6), "rad", 3)


@dataclass(frozen=True, eq=False)
class AnglePair:
    """`first` and `second` are the planar shapes that are measured, and `given` is B before it was turned."""

    measure: AAL
    first: Floats
    second: Floats
    given: Floats
    turn: Turn

    @cached_property
    def shapes(self) -> list[Shape]:
        shapes = []
        for side, points in zip(SIDES, (self.first, self.second)):
            positions = even_positions(travelled(points), self.measure.count)
            shapes.append(Shape(side, interpolate(points, positions), positions))
        return shapes

    @cached_property
    def drawn(self) -> list[Shape]:
        return [shape.at(standardised(shape.points)) for shape in self.shapes]

    def angles(self, measure: AAL) -> list[Angles]:
        """As that measure warps them."""
        raw = [Angles.of(shape, measure.reference) for shape in self.shapes]
        return [each.centred(measure.centring_used, measure.rounds) for each in raw]

    def but(self, **changes: str) -> AAL:
        """The measure with another reference or centring, and the same cost."""
        cost = "absolute" if self.measure.published else self.measure.cost
        return self.measure.replace(
            **{"published": False, "cost": cost, "centring": self.measure.centring_used} | changes
        )

    def shape_figure(self, cell: Cell, over: list[Layer] | None = None) -> Figure:
        reach = max(np.linalg.norm(shape.points, axis=1).max() for shape in self.drawn)
        layers = [room_for(np.array([[-reach] * 2, [reach] * 2])), *paths(self.drawn), *(over or [])]
        title = f"B turned by {degrees_text(self.turn.rotate)}" if self.turn.rotate else "Shapes"
        return space_figure(title, layers, "radii", cell=cell, key="Shapes")

    def three_plots(self, both: list[Angles], over: list[Layer], count: int | None = None) -> list[Figure]:
        counts = [count and min(count, len(each.values)) for each in both]
        linear = [layer for each, n in zip(both, counts) for layer in each.linear(n)]
        polar = [layer for each, n in zip(both, counts) for layer in each.polar(n)]
        reach = np.degrees(max(abs(each.values).max() for each in both)) - 1e-6
        return [
            self.shape_figure((0, 0, 3, 1), over),
            polar_plot(polar, (0, 1, 3, 1)),
            linear_plot("Linear", linear, (3, 0, 2, 2), reach),
        ]

    def angles_step(self) -> Step:
        reference = self.measure.reference
        both = [Angles.of(shape, reference) for shape in self.shapes]
        count = max(len(each.values) for each in both)
        caption = (
            f"Each step becomes its angle to {_FROM[reference]}, and its share of the length. That removes "
            "position and size."
        )

        def frame(k: int) -> Step:
            marks: list[Layer] = []
            lines = ["angle = atan2(ref × V, ref · V)"]
            for each, shape in zip(both, self.drawn):
                at = min(k, len(each.values) - 1)
                i, angle = each.starts[at], each.values[at]
                start, (x, y) = shape.points[i : i + 1], shape.points[i + 1] - shape.points[i]
                fan = start + on_circle(np.arctan2(y, x) - np.linspace(angle, 0, 16), 0.3)
                marks += [
                    Polygons(np.vstack([start, fan])[None], 0.3, 0, colour=shape.side, fit=False),
                    Links(start, start + 2 * (fan[:1] - start), 1.2, True, name="reference", fit=False),
                    Links(
                        start,
                        start + 2 * (fan[-1:] - start),
                        2,
                        arrows=True,
                        name="step",
                        colour="accent",
                        fit=False,
                    ),
                ]
                lines.append(f"   = {degrees_text(np.degrees(angle))} at step {i} of {shape.name}")
            return Step("Angles", caption, self.three_plots(both, marks, k + 1), "\n".join(lines))

        return replace(frame(count - 1), frames=count, frame=frame)

    def _rows(self, measures: dict[str, AAL]) -> tuple[list[Figure], list[Fact]]:
        """A linear plot for each measure, one under the other, and their values."""
        figures, facts = [], []
        for row, (name, measure) in enumerate(measures.items()):
            both = self.angles(measure)
            reach = np.degrees(max(abs(each.values).max() for each in both)) - 1e-6
            layers = [layer for each in both for layer in each.linear()]
            figures.append(linear_plot(name, layers, (row, 0, 1, 3), reach))
            facts.append(Fact(name, _radians(measure(self.first, self.second))))
        return figures, facts

    def references_step(self) -> Step:
        measures = {
            f"{name.capitalize()}: to {_FROM[name]}": self.but(reference=name, centring="none")
            for name in REFERENCES
        }
        figures, facts = self._rows(measures)
        facts = [
            replace(fact, name=name)
            for fact, name in zip(facts, ("Exact, not centred", "Relative", "Centroid"))
        ]
        caption = (
            "Turning B adds a constant to its exact angles, which must be centred away. The other two references "
            "turn with the shape, but relative angles magnify noise, and centroid angles jump near the centre."
        )
        formula = "exact: ref = (1, 0)\nrelative: ref = Vₜ₋₁\ncentroid: ref = pₜ − p̄"
        return Step("References", caption, [*figures, self.shape_figure((0, 3, 3, 2))], formula, facts)

    def by_turn(self, measures: dict[str, AAL], values: list[float]) -> Figure:
        """The distance at every turn of B. A flat line is an invariant centring."""
        work = self.measure.count**2 + 20 * (len(self.first) + len(self.second))
        turns = np.linspace(-180, 180, int(np.clip(_SWEEP_WORK / work, 9, 121)))
        distances = np.empty((len(turns), len(measures)))
        for row, degrees in enumerate(turns):
            report(row / len(turns), "Turning B")
            second = transformed(self.second, homogeneous(rotation_matrix(degrees - self.turn.rotate)))
            distances[row] = [measure(self.first, second) for measure in measures.values()]
        layers: list[Layer] = [room_for(np.zeros((1, 2)))]
        for column, name in enumerate(measures):

            def tip(k: int, name: str = name, column: int = column) -> str:
                return f"{name} at {degrees_text(turns[k])}: {_radians(distances[k, column])}"

            curve = series(distances[:, column].round(6), turns)
            (width, colour), label = _CURVES[column], name.split()[0].lower()
            layers.append(Path(curve, width, name=label, colour=colour, tip=tip))
        now = (self.turn.rotate + 180) % 360 - 180
        layers.append(Dots(series(np.round(values, 6), [now] * len(values)), 8))
        units: dict[str, Any] = {"x_unit": "°", "y_unit": "rad"}
        return Figure(
            "As B turns", layers, "chart", "turn", "AAL", x_ticks=ANGLE_TICKS, cell=(0, 3, 3, 2), **units
        )

    def centrings_step(self) -> Step:
        measures = {title: self.but(reference="exact", centring=name) for name, title in _CENTRINGS.items()}
        figures, facts = self._rows(measures)
        values = [measure(self.first, self.second) for measure in measures.values()]
        caption = (
            "The mean depends on where the circle is cut. Iterative modulo, the published cure, can stop in a "
            "local optimum that depends on the turn. The optimal offset tries every cut, so its line is flat."
        )
        formula = "mean: α − ᾱ\niterative: α ← wrap(α − ᾱ), repeated\n"
        formula += "optimal: wrap(α − c), with the c\n   that minimises Σ wrap(α − c)²"
        return Step("Centrings", caption, [*figures, self.by_turn(measures, values)], formula, facts)

    def rounds_step(self) -> Step:
        raw = [Angles.of(shape, "exact") for shape in self.shapes]
        history = [raw]
        while len(history) <= self.measure.rounds:
            following = [each.centred("iterative", 1) for each in history[-1]]
            if all(np.array_equal(old.values, new.values) for old, new in zip(history[-1], following)):
                break
            history.append(following)
        best = [each.centred("optimal", 1).spread for each in raw]
        last = len(history) - 1
        stuck = [each for each, least in zip(history[-1], best) if each.spread > least + 1e-6]
        offsets = np.linspace(-180, 180, 181)
        landscape: list[Layer] = []
        for each, least in zip(raw, best):
            spreads = np.degrees(
                np.sqrt((wrapped(each.values - np.radians(offsets)[:, None]) ** 2).mean(axis=1))
            )
            side, name = each.shape.side, each.shape.name
            landscape += [
                Path(series(spreads, offsets), 1.6, name=name, colour=side),
                level(least, -180, 180, colour=side, name=f"best of {name}", opacity=0.7),
            ]
        verdict = "Both reach their best offset here; other shapes get stuck at some turns."
        if stuck:
            verdict = f"{' and '.join(each.shape.name for each in stuck)} stopped short of the best offset."
        taken = np.array(
            [[wrapped(r.values[:1] - e.values[:1])[0] for r, e in zip(raw, both)] for both in history]
        )

        def frame(k: int) -> Step:
            linear = [layer for each in history[k] for layer in each.linear()]
            polar = [layer for each in history[k] for layer in each.polar()]
            trail: list[Layer] = []
            lines = ["α ← wrap(α − ᾱ)"]
            for column, each in enumerate(history[k]):
                side, mean = each.shape.side, float(np.degrees(each.values.mean()))
                visited = series(
                    [both[column].spread for both in history[: k + 1]], np.degrees(taken[: k + 1, column])
                )
                trail += [Dots(visited[:-1], 7, True, colour=side), Dots(visited[-1:], 10, colour=side)]
                linear.append(level(mean, 0, 100, colour=side, name=f"mean of {each.shape.name}"))
                lines.append(f"{each.shape.name}: ᾱ = {degrees_text(mean)}, RMS {degrees_text(each.spread)}")
            chart = Figure(
                "Spread",
                [*landscape, *trail],
                "chart",
                "offset taken away",
                "RMS angle",
                x_unit="°",
                y_unit="°",
            )
            figures = [
                replace(chart, x_ticks=ANGLE_TICKS, cell=(0, 0, 3, 1)),
                polar_plot(polar, (0, 1, 3, 1)),
                linear_plot("Linear", linear, (3, 0, 2, 2)),
            ]
            caption = (
                f"Round {k} of {last}. Iterative modulo subtracts the mean of the exact angles and wraps "
            )
            caption += f"what leaves ±180°, so it only goes downhill. {verdict if k == last else ''}"
            counter = f"round {k} of {last}"
            return Step(
                "Rounds", caption.strip(), figures, "\n".join(lines), counter=counter, headline=result
            )

        iterative = self.but(reference="exact", centring="iterative")
        result = Fact("AAL by iterative modulo", _radians(iterative(self.first, self.second)))
        return replace(frame(last), frames=last + 1, frame=frame)

    def result_step(self, value: float) -> Step:
        measure = self.measure
        centring = {
            "none": "not centred",
            "mean": "less their mean",
            "iterative": "centred by iterative modulo",
            "optimal": "centred by the optimal offset",
        }[measure.centring_used]
        circular = not measure.published and measure.cost == "circular"
        caption = (
            f"These are the angles that AAL compares: to {_FROM[measure.reference]}, {centring}. DTW between the "
            f"two series gives {_radians(value)}."
        )
        cost = "|wrap(αᵢ − βⱼ)|" if circular else "|αᵢ − βⱼ|"
        formula = f"AAL = min Σ {cost}\n   = {_radians(value)}"
        return Step("Result", caption, self.three_plots(self.angles(measure), []), formula)


def explain_angles(measure: AAL, a: TrajectoryLike, b: TrajectoryLike, turn: Turn) -> Explanation:
    """The value is the measure's, between A and the turned B."""
    pair = Pair.of(a, b)
    first, given = (on_plane(points, measure.plane) for points in shapes_of_pair(pair.a, pair.b))
    both = AnglePair(measure, first, frozen(turn.applied(given)), given, turn)
    value = measure(first, both.second)
    steps = Steps(
        {
            "Angles": both.angles_step,
            "References": both.references_step,
            "Centrings": both.centrings_step,
            "Rounds": both.rounds_step,
            "Result": partial(both.result_step, value),
        }
    )
    facts = []
    if not np.array_equal(given, both.second):
        facts.append(Fact("With B as given", text.quantity(round(measure(first, given), 9), "rad", 5)))
    notes = [
        f"{shape.name} does not move, so it has no angles, and counts as a straight line."
        for shape in both.drawn
        if not shape.points.any()
    ]
    if pair.a.dims == 3:
        notes.append(f"The 3D tracks are seen on the {measure.plane} plane.")
    table = pl.concat(
        pl.DataFrame(
            {"track": each.shape.name, "step": each.starts, "arc_percent": each.along, "radians": each.values}
        )
        for each in both.angles(measure)
    )
    headline = measure.headline(round(value, 9), pair)
    return Explanation(value, headline, steps, facts, notes, details=both, tables={"Angles": table})
