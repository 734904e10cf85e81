"""From raw fixes to normal forms, step by step."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import (
    Dots,
    Explanation,
    Fact,
    Figure,
    Layer,
    Links,
    Path,
    Step,
    Steps,
    series,
)
from trajviz_engine.core.pair_figures import SIDES, pair_figure, space_figure
from trajviz_engine.core.trajectory import Pair, TrajectoryLike
from trajviz_engine.measures.euclidean import Euclidean
from trajviz_engine.measures.explanations.normal_form import (
    SCALED_UNITS,
    centre_step,
    changed_in_place,
    filter_step,
    scale_step,
)
from trajviz_engine.measures.explanations.shapes import (
    MOST_DRAWN,
    Shape,
    animated,
    degrees_text,
    room_for,
    shape_figure,
)
from trajviz_engine.transforms.disturbances import rotation_matrix
from trajviz_engine.transforms.normalisation import Normalisation, Scaling, scaled
from trajviz_engine.transforms.resampling import Spacing, points_at
from trajviz_engine.walkthroughs.clocks import Clock

_MOST_POINTS = 100_000
_TURN = 50.0  # degrees; at 90 the axes only swap, and the z-score is right again
_SCALINGS: dict[Scaling, str] = {"mean_radius": "Mean radius", "z_score": "Z-score"}


@dataclass(frozen=True, eq=False)
class _Sampling:
    pair: Pair
    clock: Clock
    how: Normalisation

    @cached_property
    def raw(self) -> list[Shape]:
        return [Shape.whole("a", self.pair.flat_a), Shape.whole("b", self.pair.flat_b)]

    def totals(self, by: Spacing) -> list[float]:
        if by == "time":
            return [float(times[-1]) for times in self.clock.times]
        return [len(track) - 1.0 if track.dims == 1 else track.length for track in self.clock.tracks]

    def words(self, by: Spacing, amount: float) -> str:
        if by == "time":
            return self.clock.words(amount)
        return (
            text.quantity(amount, "samples") if self.pair.a.dims == 1 else text.length(amount, self.pair.unit)
        )

    def raw_step(self) -> Step:
        pair, clock = self.pair, self.clock
        strides, waits = [], []
        for shape, track, times in zip(self.raw, clock.tracks, clock.times):
            later = Shape(shape.side, shape.points[1:], shape.positions[1:])
            strides.append(
                later.chart(later.positions, track.steps[1:], lambda _, y: text.length(y, pair.unit))
            )
            waits.append(later.chart(later.positions, np.diff(times), lambda _, y: clock.words(y)))
        dots = [shape.dots() for shape in self.raw]
        rows = 1 if clock.timed else 2
        figures = [
            shape_figure("Samples", dots, pair.unit, pair.a.dims, cell=(0, 0, 2, 3), key="Pair"),
            Figure(
                "Step lengths", strides, "chart", "sample", "step", y_unit=pair.unit, cell=(0, 3, rows, 2)
            ),
        ]
        if clock.timed:
            # From zero, or a steady clock would have no scale.
            span = 0.0, 1.1 * max(float(np.diff(times).max(initial=0)) for times in clock.times) or 1.0
            figures.append(
                Figure(
                    "Intervals",
                    waits,
                    "chart",
                    "sample",
                    "interval",
                    y_unit="s",
                    y_range=span,
                    cell=(1, 3, 1, 2),
                )
            )
        caption = (
            f"A has {text.counted(len(pair.a), 'sample')} and B has {len(pair.b):,}. Where they fall depends on "
            "the sensor and the speed, so sample i of one says little about sample i of the other."
        )
        return Step(
            "Raw", caption, figures, f"A = p₁ … pₙ,  n = {len(pair.a):,}\nB = q₁ … qₘ,  m = {len(pair.b):,}"
        )

    def linear_step(self) -> Step:
        pair, (size, unit) = self.pair, self.clock.axis
        dims = pair.a.dims
        whole = pair_figure(pair, "Polylines", cell=(0, 0, dims, 3), key="Pair")
        names = ("value",) if dims == 1 else (whole.x, whole.y, whole.z)[:dims]
        figures = [whole]
        for axis, name in enumerate(names):
            lines = [
                shape.chart(times / size, shape.points[:, axis], lambda _, y: text.length(y, pair.unit))
                for shape, times in zip(self.raw, self.clock.times)
            ]
            title, cell = f"{name} against time", (axis, 3, 1, 2)
            figures.append(
                Figure(title, lines, "chart", "time", name, x_unit=unit, y_unit=pair.unit, cell=cell)
            )
        lengths = [text.length(track.length, pair.unit) for track in (pair.a, pair.b)]
        caption = (
            "Between two samples the object is taken to move straight and steadily, which gives it a position "
            f"at every moment. A is {lengths[0]} long and B {lengths[1]}."
        )
        formula = "p(t) = pᵢ + u · (pᵢ₊₁ − pᵢ)\nu = (t − tᵢ) / (tᵢ₊₁ − tᵢ)\nlength = Σ‖pᵢ₊₁ − pᵢ‖"
        return Step("Linear", caption, figures, f"{formula}\n   = {lengths[0]}, {lengths[1]}")

    def require_few_points(self, by: Spacing) -> None:
        if (step := self.how.resampling(by).step) and max(self.totals(by)) > _MOST_POINTS * step:
            raise InputError(
                f"A step of {self.words(by, step)} would make over {_MOST_POINTS:,} points, which "
                "is more than this view takes. Take a longer step."
            )

    def resampling_step(self, by: Spacing) -> Step:
        pair, clock, resampling, totals = self.pair, self.clock, self.how.resampling(by), self.totals(by)
        size, unit = clock.axis
        after: list[Shape] = []
        progress: list[Layer] = []
        for raw, track, times in zip(self.raw, clock.tracks, clock.times):
            positions = resampling.positions(track)
            flat = pair.frame.to_plane(points_at(track.points, positions, track.geographic))
            after.append(Shape(raw.side, flat, positions))
            course = times / size, track.steps.cumsum()
            line = raw.chart(*course, self._progress_text, opacity=0.6, width=1.2)
            x, y = (np.interp(positions, raw.positions, values) for values in course)
            marks = after[-1].chart(x, y, self._progress_text)
            if len(positions) <= 100:
                feet = marks.points * ((1, 0) if by == "time" else (0, 1))
                progress.append(Links(feet, marks.points, colour=raw.side, opacity=0.3))
            progress += [line, Dots(marks.points, 5, colour=raw.side, origins=marks.origins, tip=marks.tip)]
        title = "The new points lie evenly " + (
            "from left to right" if by == "time" else "from bottom to top"
        )
        chart = Figure(title, progress, "chart", "time", "travelled", x_unit=unit, y_unit=pair.unit)
        gaps = [self.words(by, resampling.step or total / (resampling.count - 1)) for total in totals]
        caption = f"A gets a point every {gaps[0]}, and B every {gaps[1]}. "
        if by == "time":
            caption += "They crowd where the object is slow, so temporal normalisation keeps the speed."
        else:
            caption += (
                "Spatial normalisation forgets speed and stops; chords across corners come out shorter."
            )
        symbol, whole = ("Δt", "duration") if by == "time" else ("Δs", "length")
        formula = f"{symbol} = {whole} / {resampling.count - 1}\n   = {gaps[0]}, {gaps[1]}"
        if resampling.step:
            formula = f"{symbol} = {gaps[0]}\nn = floor({whole} / {symbol}) + 1\n   = "
            formula += " and ".join(f"{len(shape.points):,}" for shape in after)
        figures = [*changed_in_place(self.raw, after, pair.unit, 3), replace(chart, cell=(3, 0, 2, 2))]
        return Step("Time" if by == "time" else "Space", caption, figures, formula)

    def _progress_text(self, time: float, distance: float) -> str:
        return f"{text.length(distance, self.pair.unit)} after {self.clock.words(time * self.clock.axis[0])}"


def _z_score_step(shape: Shape) -> Step:
    """Turn A, scale it, and turn it back: an invariant scaling gives what it gave before."""
    shape, angles = shape.few, np.arange(0.0, 181, 5)
    # The frames run while the window paints, so all their shapes are made here.
    shown = np.linspace(0, _TURN, 26)

    def there_and_back(degrees: float, scaling: Scaling) -> Floats:
        rotation = rotation_matrix(degrees, shape.dims)
        return scaled(shape.points @ rotation.T, scaling) @ rotation

    def change(points: Floats, scaling: Scaling) -> float:
        return round(float(np.sqrt(((points - forms[scaling][0]) ** 2).sum(axis=1).mean())), 6)

    forms = {scaling: [there_and_back(degrees, scaling) for degrees in shown] for scaling in _SCALINGS}
    rooms = {scaling: room_for(*forms[scaling]) for scaling in _SCALINGS}
    curves: list[Layer] = [
        Path(
            series([change(there_and_back(degrees, scaling), scaling) for degrees in angles], angles),
            name=f"{name.lower()} ({SCALED_UNITS[scaling]})",
            colour="good" if scaling == "mean_radius" else "accent",
        )
        for scaling, name in _SCALINGS.items()
    ]

    def build(share: float) -> Step:
        index = round(share * (len(shown) - 1))
        angle, figures, changes = degrees_text(shown[index]), [], []
        for column, (scaling, name) in enumerate(_SCALINGS.items()):
            copy = shape.at(forms[scaling][index]).path(
                name="turned copy", colour="accent", dots=False, width=1.4
            )
            layers = [
                rooms[scaling],
                shape.at(forms[scaling][0]).path(dots=False, width=5, opacity=0.45, arrows=False),
                copy,
            ]
            figures.append(space_figure(name, layers, SCALED_UNITS[scaling], cell=(0, column, 2, 1)))
            changes.append(change(forms[scaling][index], scaling))
        marks = Dots(series(changes, [shown[index]] * 2), 8)
        chart = Figure("Change of shape", [*curves, marks], "chart", "turn", "RMS gap", x_unit="°")
        texts = [text.quantity(value, unit, 3) for value, unit in zip(changes, SCALED_UNITS.values())]
        caption = (
            f"A copy of A is turned by {angle}, scaled, and turned back. Under the mean radius it is {texts[0]} "
            f"off A. Under the z-score it is {texts[1]} off: scaling axis by axis is not rotation invariant."
        )
        formula = f"RMS ‖R⁻¹·scale(R·A) − scale(A)‖\n   mean radius: {texts[0]}\n   z-score: {texts[1]}"
        return Step("Z-score", caption, [*figures, replace(chart, cell=(2, 0, 1, 2))], formula)

    return animated(build)


def explain_normalisation(a: TrajectoryLike, b: TrajectoryLike, how: Normalisation) -> Explanation:
    """The value is the Euclidean distance between the two normal forms, which are its `details`."""
    pair = Pair.of(a, b)
    clock, unit = Clock.of(pair), pair.unit
    sampling = _Sampling(pair, clock, how)
    sampling.require_few_points("time")
    sampling.require_few_points("distance")
    stages = [how.stages(track) for track in clock.tracks]
    # A geographic track is normalised on a plane of its own, and is drawn moved to its place on the pair's.
    places = [
        pair.frame.to_plane(points_at(track.points, own.positions, track.geographic)).mean(0)
        - own.resampled.mean(0)
        for track, own in zip(clock.tracks, stages)
    ]

    def shapes(stage: str, placed: bool = False) -> list[Shape]:
        return [
            Shape(side, getattr(own, stage) + place * placed, own.positions)
            for side, own, place in zip(SIDES, stages, places)
        ]

    resampled, smooth = shapes("resampled", True), shapes("filtered", True)
    middle, final = shapes("centred"), shapes("scaled")
    steps = Steps(
        {
            "Raw": sampling.raw_step,
            "Linear": sampling.linear_step,
            "Time": partial(sampling.resampling_step, "time"),
            "Space": partial(sampling.resampling_step, "distance"),
            "Filter": partial(filter_step, resampled, smooth, unit, how.filter, how.strength),
            "Centre": partial(centre_step, smooth, unit),
            "Scale": partial(scale_step, middle, final, unit, how.scaling),
            **({"Z-score": partial(_z_score_step, middle[0])} if pair.a.dims > 1 else {}),
        }
    )
    distance = Euclidean()
    facts = [Fact("Euclidean distance", "", "heading")]
    for name, (first, second) in ("Resampled", resampled), ("Filtered", smooth), ("Centred", middle):
        facts.append(Fact(name, text.length(distance(first.points, second.points), unit)))
    value, notes = distance(final[0].points, final[1].points), clock.notes
    if len(final[0].points) != len(final[1].points):
        notes.append("The step gives A and B unequal counts, so the distances are taken at the larger count.")
    if max(len(shape.points) for shape in (*sampling.raw, *final)) > MOST_DRAWN:
        notes.append(f"At most {MOST_DRAWN:,} points of a track are drawn; the numbers use them all.")
    value_text = text.quantity(round(value, 9), SCALED_UNITS[how.scaling], 5)
    facts.append(Fact("Scaled", text.quantity(round(value, 9), SCALED_UNITS[how.scaling])))
    headline = Fact("Distance of the normal forms", value_text, help="The Euclidean distance √Σ‖aᵢ − bᵢ‖².")
    return Explanation(value, headline, steps, facts, notes, 3, details=tuple(s.points for s in final))
