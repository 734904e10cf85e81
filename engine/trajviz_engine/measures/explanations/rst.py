"""RST, drawn: the normal forms, the rotation, the inner measures, and what each switch does."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Polygons,
    Step,
    StepBuilders,
    Steps,
    boxes,
)
from trajviz_engine.core.pair_figures import SIDES, pair_figure, space_figure
from trajviz_engine.core.progress import report
from trajviz_engine.core.trajectory import Pair, TrajectoryLike
from trajviz_engine.geometry.resampling import even_positions, interpolate, travelled
from trajviz_engine.geometry.rotations import best_rotation, rotated
from trajviz_engine.geometry.spaces import FLAT
from trajviz_engine.measures.explanations.normal_form import (
    before_and_after,
    centre_step,
    changed_in_place,
    filter_step,
    scale_step,
)
from trajviz_engine.measures.explanations.rst_rotation import Fit, Motion, radii
from trajviz_engine.measures.explanations.shapes import (
    Shape,
    Shapes,
    Turn,
    degrees_text,
    links,
    paths,
    room_for,
)
from trajviz_engine.measures.paths import DIAGONAL, best_path
from trajviz_engine.measures.planar import require_path, shapes_of_pair
from trajviz_engine.measures.rst import RST, normal_form
from trajviz_engine.measures.sweeps import table
from trajviz_engine.transforms.scaling import centred, standardised

_INNER = {"dtw": "M_DTW", "lcss": "M_LCSS", "euclidean": "M_ED"}
_SWITCHES = {
    "mirror": "Mirror lets B flip where that fits better, so b equals d",
    "upright": "upright turns about z only",
    "refine": "refine refits the turn on the warping path",
    "published": "published allows mirrors, and centres before resampling, so dense stretches pull the centre",
}


@dataclass(frozen=True, eq=False)
class Outcome:
    """One setting of the measure on two shapes, by the measure's own kernels."""

    measure: RST
    shapes: Shapes

    @cached_property
    def smooth(self) -> list[Shape]:
        return [shape.at(self.measure.smoothed(frozen(shape.points))) for shape in self.shapes]

    @cached_property
    def forms(self) -> list[Shape]:
        how, count = self.measure.alignment, self.measure.count
        return [
            Shape(s.side, frozen(normal_form(s.points, how)), even_positions(travelled(s.points), count))
            for s in self.smooth
        ]

    @cached_property
    def fit(self) -> Fit:
        (a, b), how = self.forms, self.measure.alignment
        return Fit(a, b, how, Motion(best_rotation(a.points, b.points, how.mirror, how.upright)))

    @cached_property
    def refinement(self) -> tuple[float, Floats, int]:
        return self.measure.refinement(self.forms[0].points, self.forms[1].points)

    @cached_property
    def motion(self) -> Motion:
        return Motion(self.refinement[1]) if self.measure.refine else self.fit.motion

    @cached_property
    def aligned(self) -> Shape:
        return self.forms[1].at(frozen(rotated(self.forms[1].points, self.motion.matrix)))

    @cached_property
    def value(self) -> float:
        return self.inner(self.aligned)

    def inner(self, b: Shape) -> float:
        count = self.measure.count
        return self.measure.inner_rule[0].finish(float(self.cells(b)[-1, -1]), count, count)

    def cells(self, b: Shape) -> Floats:
        rule, corridor = self.measure.inner_rule
        return table(rule, FLAT[b.dims], corridor, self.forms[0].points, b.points)

    def value_text(self, value: float) -> str:
        return text.quantity(round(value, 6), self.measure.unit(""), 3)

    def matched(self, b: Shape) -> list[Layer]:
        """A and this B, with the matches that the inner measure makes."""
        a, rule = self.forms[0], self.measure.inner_rule[0]
        path = best_path(rule, FLAT[b.dims], a.points, b.points, self.cells(b))
        gaps = np.linalg.norm(a.points[path[:, 0]] - b.points[path[:, 1]], axis=1)
        if self.measure.inner == "lcss":
            path = path[(path[:, 2] == DIAGONAL) & (gaps <= self.measure.eps)]

        def tip(i: int, j: int) -> str:
            return f"A[{i}] with B[{j}]: {radii(float(np.linalg.norm(a.points[i] - b.points[j])))}"

        return [links(a, b, path[:, 0], path[:, 1], tip, "matches"), *paths([a, b])]

    def but(self, **changes: Any) -> "Outcome":
        report()
        return Outcome(self.measure.replace(**changes), self.shapes)


def explain_turned(measure: RST, a: TrajectoryLike, b: TrajectoryLike, turn: Turn) -> Explanation:
    """RST's explanation after B was turned, with the value before that for comparison."""
    return explain(measure, Pair.of(a, b), turn)


def explain(measure: RST, pair: Pair, turn: Turn | None = None) -> Explanation:
    require_path(pair.a.dims)
    first, second = shapes_of_pair(pair.a, pair.b)
    turned = second if turn is None else turn.applied(second)
    outcome = Outcome(measure, [Shape.whole(side, points) for side, points in zip(SIDES, (first, turned))])
    value, fit = measure(first, turned), outcome.fit
    facts = [
        *fit.facts,
        *([Fact("Refined angle", degrees_text(outcome.motion.degrees))] if measure.refine else []),
    ]
    figure = pair_figure(pair, "A and B")
    caption = "RST removes translation, scale and rotation in turn, and then measures what is left."
    if turn is not None and not np.array_equal(turned, second):
        moved = Shape.whole("b", turn.applied(pair.flat_b)).path(name="B turned", dots=len(second) <= 150)
        given = Shape.whole("b", pair.flat_b).ghost(name="B as given", dashed=True, opacity=0.6)
        figure = replace(figure, layers=[given, figure.layers[0], moved])
        caption += " B is turned first, so that there is something to undo."
        facts.append(Fact("With B as given", text.quantity(measure(first, second), measure.unit(""), 5)))
    steps = Steps(
        {
            "Pair": lambda: Step("Pair", caption, [figure], f"RST = {_INNER[measure.inner]}(A′, R·B′)"),
            **_normal_form_steps(outcome, pair),
            "SVD": fit.svd_step,
            "Rotate": fit.rotate_step,
            **({"Refine": partial(_refine_step, outcome)} if measure.refine else {}),
            "Result": partial(_measure_step, outcome),
            "Options": partial(_switches, outcome),
        }
    )
    notes = [
        f"{form.name} does not move, so it has no shape, and every rotation fits alike."
        for form in outcome.forms
        if not form.points.any()
    ]
    headline = replace(measure.headline(round(value, 9), pair), name=f"RST ({_INNER[measure.inner]})")
    return Explanation(value, headline, steps, facts, notes, steps.titles.index("Rotate"), details=outcome)


def _normal_form_steps(outcome: Outcome, pair: Pair) -> StepBuilders:
    measure, unit = outcome.measure, pair.unit
    # A geographic track is measured on a plane of its own, and is drawn moved to its place on the pair's.
    places = [flat.mean(0) - s.points.mean(0) for flat, s in zip((pair.flat_a, pair.flat_b), outcome.shapes)]
    raw, smooth = (
        [shape.at(frozen(shape.points + place)) for shape, place in zip(shapes, places)]
        for shapes in (outcome.shapes, outcome.smooth)
    )
    filtering = partial(filter_step, raw, smooth, unit, measure.filter, measure.strength)
    steps = {} if measure.filter == "none" else {"Filter": filtering}
    sizes = " and ".join(f"{len(shape.points):,}" for shape in raw)
    caption = f"The {sizes} points become {measure.count} each, evenly spaced along the path. "
    spacings = [text.length(travelled(s.points)[-1] / (measure.count - 1), unit) for s in smooth]
    formula = f"Δs = length / {measure.count - 1}\n   = {spacings[0]} for A, {spacings[1]} for B"
    if measure.published:
        before, scaled = smooth, [shape.at(standardised(shape.points)) for shape in smooth]
    else:
        before = [f.at(frozen(interpolate(s.points, f.positions))) for f, s in zip(outcome.forms, smooth)]
        scaled = outcome.forms
    middle = [shape.at(centred(shape.points)) for shape in before]
    sized = {"Centre": partial(centre_step, before, unit), "Scale": partial(scale_step, middle, scaled, unit)}

    def resample_step(remark: str, old: Shapes, new: Shapes, unit: str) -> Step:
        return Step("Resample", caption + remark, changed_in_place(old, new, unit), formula)

    if measure.published:
        remark = "As published this comes last, so centre and size lean towards densely sampled stretches."
        return {**steps, **sized, "Resample": partial(resample_step, remark, scaled, outcome.forms, "radii")}
    remark = "The paper centres first, which lets densely sampled stretches pull the centre; see Published."
    return {**steps, "Resample": partial(resample_step, remark, smooth, before, unit), **sized}


def _side_by_side(outcome: Outcome, first: Shape, titles: tuple[str, str], rows: int = 1) -> list[Figure]:
    room = room_for(outcome.forms[0].points, first.points, outcome.aligned.points)
    layers = [room, *outcome.matched(first)], [room, *outcome.matched(outcome.aligned)]
    figures = before_and_after(*layers, ("radii", "radii"), first.dims, rows)
    return [replace(figure, title=title) for figure, title in zip(figures, titles)]


def _refine_step(outcome: Outcome) -> Step:
    plain, name = outcome.but(refine=False), _INNER[outcome.measure.inner]
    angles = degrees_text(plain.motion.degrees), degrees_text(outcome.motion.degrees)
    values = outcome.value_text(plain.value), outcome.value_text(outcome.value)
    caption = "Point i need not belong with point i, so the rotation is fitted again on the warping path. "
    if rounds := outcome.refinement[2]:
        caption += f"In {text.counted(rounds, 'round')}, {name} falls from {values[0]} to {values[1]}."
    else:
        caption += f"Here that does not lower {name}, so the first rotation stays."
    figures = _side_by_side(outcome, plain.aligned, (f"First fit, {angles[0]}", f"Refined, {angles[1]}"))
    return Step(
        "Refine",
        caption,
        figures,
        "repeat while the cost falls:\n   path ← warp(A′, R·B′)\n   R ← fit on path",
    )


def _measure_step(outcome: Outcome) -> Step:
    measure, count = outcome.measure, outcome.measure.count
    each = [outcome.but(inner=inner) for inner in _INNER]
    values = np.array([(one.inner(one.forms[1]), one.value) for one in each]).round(6)
    widths = 100 * values / np.maximum(values.max(axis=1, keepdims=True), 1e-300)
    bars: list[Layer] = []
    for column, name in enumerate(("before", "after")):
        middles = -np.arange(3) + (0.2, -0.2)[column]
        texts = [one.value_text(value) for one, value in zip(each, values[:, column])]
        corners = boxes(0, middles - 0.17, widths[:, column], middles + 0.17)
        bars += [
            Polygons(
                corners, 0.8, 0, name=name, colour="accent" if column else "faint", tip=texts.__getitem__
            ),
            Labels(np.column_stack([widths[:, column], middles]), texts, (6, 0), anchor="left"),
        ]
    chart = Figure(
        "The three inner measures",
        bars,
        "chart",
        "share of the larger value",
        "",
        x_unit="%",
        x_range=(0, 112),
        y_ticks={-float(row): name for row, name in enumerate(_INNER.values())},
        cell=(3, 0, 2, 2),
    )
    formula = {
        "dtw": "min Σ‖aᵢ − R·bⱼ‖" if measure.cost == "euclidean" else "min √Σ‖aᵢ − R·bⱼ‖²",
        "lcss": f"1 − {round((1 - outcome.value) * count)} matches / {count}",
        "euclidean": "√Σ‖aᵢ − R·bᵢ‖²",
    }[measure.inner]
    name, after = _INNER[measure.inner], outcome.value_text(outcome.value)
    caption = (
        f"What is left is measured. The rotation takes {name} from "
        f"{outcome.value_text(outcome.inner(outcome.forms[1]))} to {after}; the lines show its matches."
    )
    facts = [
        Fact(
            label,
            f"{text.number(before, 3)} → {one.value_text(after)}",
            help="Before and after the rotation.",
        )
        for label, one, (before, after) in zip(_INNER.values(), each, values)
    ]
    figures = [*_side_by_side(outcome, outcome.forms[1], ("Before", "After"), 3), chart]
    return Step("Result", caption, figures, f"{name} = {formula}\n   = {after}", facts)


def _switches(outcome: Outcome) -> Step:
    """Each switch by itself, against none of them."""
    none = dict.fromkeys(_SWITCHES, False)
    plain = outcome.but(**none)
    names = [name for name in _SWITCHES if name != "upright" or plain.aligned.dims == 3]
    tried = {name.capitalize(): outcome.but(**none | {name: True}) for name in names}
    every = {"Default": plain} | tried
    room = room_for(*(shape.points for one in every.values() for shape in (one.forms[0], one.aligned)))
    figures = []
    for title, one in list(every.items())[-4:]:
        report()
        layers = [room, *paths([one.forms[0], one.aligned], dots=False)]
        if one is not plain:
            layers.insert(
                0, plain.aligned.ghost(name="B by default", colour="muted", dashed=True, opacity=0.8)
            )
        figures.append(space_figure(f"{title}: {one.value_text(one.value)}", layers, "radii", key=title))
    facts = [Fact("With no option", plain.value_text(plain.value))]
    formula = "\n".join(f"{title}: {one.motion.words}" for title, one in every.items())
    return Step("Options", "; ".join(_SWITCHES[name] for name in names) + ".", figures, formula, facts)
