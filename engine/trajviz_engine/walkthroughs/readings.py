"""Three readings of "similar": the same route, the same route at the same time, the same course in time."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import (
    Cell,
    Dots,
    Explanation,
    Fact,
    Figure,
    Layer,
    Links,
    Path,
    Step,
    Steps,
    origins,
    series,
)
from trajviz_engine.core.pair_figures import SIDES, pair_figure
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.trajectory import Pair, TrajectoryLike
from trajviz_engine.geometry.earth import step_lengths
from trajviz_engine.measures.explanations.shapes import Shape, level, links, room_for
from trajviz_engine.transforms.resampling import Resampling, points_at
from trajviz_engine.walkthroughs.clocks import Clock


class Readings(Parameters):
    """Where the two tracks are compared."""

    count: int = parameter(
        40, "The tracks are compared at this many places.", label="Points", low=2, high=2000, slider=(2, 200)
    )
    time: Literal["elapsed", "clock"] = parameter(
        "elapsed",
        "Compare at the same time after setting out, or at the same time on the clock.",
        label="Same time",
    )
    series: Literal["travelled", "speed", "x", "y", "z"] = parameter(
        "travelled", "The quantity that the temporal reading follows."
    )


class Gaps(NamedTuple):
    """The root mean square gap in each reading; NaN where the tracks share no time."""

    spatial: float
    spatio_temporal: float
    temporal: float


def _rms(gaps: Floats) -> float:
    return math.sqrt((gaps**2).mean())


def _rms_formula(symbol: str, count: int, result: str) -> str:
    return f"RMS gap = √(Σ {symbol}² / {count})\n   = {result}"


@dataclass(frozen=True, eq=False)
class _Lockstep:
    """A and B at matching places, which lie at `x` on the axis of a chart."""

    pair: Pair
    a: Shape
    b: Shape
    gaps: Floats
    x: Floats
    axis: tuple[str, str]

    @classmethod
    def of(cls, pair: Pair, positions: list[Floats], x: Floats, axis: tuple[str, str]) -> "_Lockstep":
        points = [points_at(t.points, at, t.geographic) for t, at in zip((pair.a, pair.b), positions)]
        in_turn = np.stack(points, axis=1).reshape(-1, pair.a.dims)
        gaps = step_lengths(in_turn, np.arange(0, len(in_turn), 2), pair.a.geographic)[1::2]
        a, b = (Shape(side, pair.frame.to_plane(p), at) for side, p, at in zip(SIDES, points, positions))
        return cls(pair, a, b, gaps, x, axis)

    @property
    def rms_text(self) -> str:
        return text.length(_rms(self.gaps), self.pair.unit)

    def tip(self, i: int, _: int = 0) -> str:
        return f"At {text.quantity(self.x[i], self.axis[1], 3)}: {text.length(self.gaps[i], self.pair.unit)} apart"

    def joined(self, a: Shape, b: Shape, k: int) -> list[Layer]:
        """The pairs up to the kth, which stands out."""
        done, now = np.arange(k + 1), slice(k, k + 1)
        return [
            links(a, b, done, done, self.tip, "compared", "accent"),
            Links(a.drawn[now], b.drawn[now], 2.5, colour="accent"),
            *(Dots(shape.drawn[now], 9, colour=shape.side) for shape in (a, b)),
        ]

    def step(self, title: str, caption: str, symbol: str, times: Clock | None = None) -> Step:
        """With `times`, flat tracks are also drawn in a space-time cube."""
        base, count = pair_figure(self.pair, "A and B", cell=(0, 0, 2, 1)), len(self.gaps)
        cube = self._cube(times, base) if times is not None and self.pair.a.dims == 2 else None
        line = series(self.gaps, self.x)
        where = origins(self.a.positions, self.b.positions)
        fixed = [
            room_for(line, line * (1, 0)),
            level(_rms(self.gaps), self.x[0], self.x[-1], name="RMS", colour="muted"),
        ]
        risen = [shape.at(np.column_stack([shape.points, self.x])) for shape in (self.a, self.b)]
        formula, result = _rms_formula(symbol, count, self.rms_text), Fact(f"{title} RMS gap", self.rms_text)

        def frame(k: int) -> Step:
            done = Path(line[: k + 1], name="gap", colour="accent", origins=where[: k + 1], tip=self.tip)
            layers = [*fixed, done, Dots(line[k : k + 1], 8, colour="accent")]
            chart = Figure(
                "Gap", layers, "chart", self.axis[0], "gap", x_unit=self.axis[1], y_unit=self.pair.unit
            )
            figures = [replace(base, layers=[*base.layers, *self.joined(self.a, self.b, k)])]
            if cube is not None:
                figures.append(replace(cube, layers=[*cube.layers, *self.joined(risen[0], risen[1], k)]))
            return Step(
                title, caption, [*figures, replace(chart, cell=(2, 0, 1, 1))], formula, headline=result
            )

        return replace(frame(count - 1), frames=count, frame=frame)

    def _cube(self, clock: Clock, flat: Figure) -> Figure:
        size, unit = clock.axis
        tracks = zip(SIDES, (self.pair.flat_a, self.pair.flat_b), clock.times)
        layers = [Shape.whole(side, np.column_stack([p, t / size])).path(dots=False) for side, p, t in tracks]
        cell: Cell = (0, 1, 3, 1)
        return replace(
            flat,
            title="In space and time",
            layers=layers,
            kind="chart",
            z=f"time ({unit})",
            cell=cell,
            frame=None,
        )


def _followed(pair: Pair, clock: Clock, name: str) -> tuple[list[Floats], str]:
    """The quantity at each sample of A and of B, and its unit."""
    unit = text.length_unit(pair.unit)
    if name == "travelled":
        return [track.steps.cumsum() for track in clock.tracks], unit
    if name == "speed":
        speeds = []
        for track, times in zip(clock.tracks, clock.times):
            # Fixes that share a time count as one, so no speed is infinite.
            moments, first, which = np.unique(times, return_index=True, return_inverse=True)
            travelled = track.steps.cumsum()[first]
            speeds.append(
                np.gradient(travelled, moments)[which] if len(moments) > 1 else np.zeros(len(times))
            )
        return speeds, f"{unit}/{'s' if clock.timed else 'sample'}"
    if (axis := "xyz".index(name)) >= pair.a.dims:
        raise InputError(f"The data is {pair.a.dims}D and has no {name}. Choose another series.")
    return [pair.flat_a[:, axis], pair.flat_b[:, axis]], unit


def _temporal_step(pair: Pair, clock: Clock, name: str, moments: Floats) -> tuple[Step, float, str]:
    (values, unit), (size, time_unit) = _followed(pair, clock, name), clock.axis
    layers: list[Layer] = []
    met: list[Shape] = []
    for side, times, own in zip(SIDES, clock.times, values):
        raw = Shape.whole(side, own[:, None])
        layers.append(raw.chart(times / size, own, lambda _, y: text.quantity(y, unit), width=2))
        at = np.interp(moments, times, raw.positions)
        met.append(Shape(side, series(np.interp(at, raw.positions, own), moments / size), at))
    gaps, every = abs(met[0].points[:, 1] - met[1].points[:, 1]), np.arange(len(moments))
    value = _rms(gaps) if len(moments) else math.nan
    result = text.quantity(value, unit)
    joined = links(
        met[0],
        met[1],
        every,
        every,
        lambda i, _: f"{text.quantity(gaps[i], unit)} apart",
        "compared",
        "accent",
    )
    words = {"travelled": "distance travelled", "speed": "speed"}.get(name, f"coordinate {name}")
    chart = Figure(
        f"{words.capitalize()} against time",
        [joined, *layers],
        "chart",
        "time",
        name,
        x_unit=time_unit,
        y_unit=unit,
        cell=(0, 0, 1, 3),
    )
    caption = f"Do they do the same at the same time? Only the {words} counts, whatever the route. "
    caption += f"The RMS gap is {result}." if len(moments) else "The two series share no moment to compare."
    figures = [chart, pair_figure(pair, "A and B", cell=(0, 3, 1, 2))]
    formula = _rms_formula("(a(tᵢ) − b(tᵢ))", len(moments), result)
    return (
        Step("Temporal", caption, figures, formula, headline=Fact("Temporal RMS gap", result)),
        value,
        result,
    )


def _never_together(pair: Pair, clock: Clock) -> Step:
    size, unit = clock.axis
    spans = [
        Path(series([-row, -row], times[[0, -1]] / size), 6, dots=True, colour=side, name=side.upper())
        for row, (side, times) in enumerate(zip(SIDES, clock.times))
    ]
    ticks = {0.0: "A", -1.0: "B"}
    chart = Figure(
        "Under way", spans, "chart", "time", "track", x_unit=unit, y_ticks=ticks, y_range=(-1.6, 0.6)
    )
    wait = max(times[0] for times in clock.times) - min(times[-1] for times in clock.times)
    caption = (
        f"One track ends {clock.words(wait)} before the other starts, so on the clock they are never similar, "
        "however alike their routes. Compare at the same elapsed time instead."
    )
    figures = [pair_figure(pair, "A and B", cell=(0, 0, 2, 2)), replace(chart, cell=(2, 0, 1, 2))]
    return Step("Spatio-temporal", caption, figures, headline=Fact("Spatio-temporal RMS gap", "undefined"))


def explain_readings(a: TrajectoryLike, b: TrajectoryLike, how: Readings) -> Explanation:
    """The value is the spatial reading; `details` are the `Gaps` of all three."""
    pair = Pair.of(a, b)
    clock = Clock.of(pair, together=how.time == "clock")
    evenly = [Resampling(count=how.count).positions(track) for track in clock.tracks]
    along = _Lockstep.of(pair, evenly, np.linspace(0, 100, how.count), ("share of the path", "%"))
    caption = (
        "Do they take the same route? Points at the same share of each path are compared, so speed and stops do "
        f"not count. The RMS gap is {along.rms_text}."
    )
    spatial = partial(along.step, "Spatial", caption, "‖a(sᵢ) − b(sᵢ)‖")
    start, stop = max(times[0] for times in clock.times), min(times[-1] for times in clock.times)
    moments, together = np.linspace(start, stop, how.count if start <= stop else 0), math.nan
    if len(moments):
        positions = [np.interp(moments, times, np.arange(len(times))) for times in clock.times]
        timed = _Lockstep.of(pair, positions, moments / clock.axis[0], ("time", clock.axis[1]))
        together = _rms(timed.gaps)
        caption = (
            f"Are they at the same place at the same {how.time} time? Over the {clock.words(stop - start)} in "
            f"which both are under way, the RMS gap is {timed.rms_text}."
        )
        both = partial(timed.step, "Spatio-temporal", caption, "‖a(tᵢ) − b(tᵢ)‖", clock)
    else:
        both = partial(_never_together, pair, clock)
    last, temporal, temporal_text = _temporal_step(pair, clock, how.series, moments)
    steps = Steps({"Spatial": spatial, "Spatio-temporal": both, "Temporal": lambda: last})
    facts = [
        Fact("Spatial", along.rms_text),
        Fact("Spatio-temporal", text.length(together, pair.unit)),
        Fact(f"Temporal ({how.series})", temporal_text),
    ]
    gaps = Gaps(_rms(along.gaps), together, temporal)
    headline = Fact("Spatial RMS gap", along.rms_text)
    return Explanation(gaps.spatial, headline, steps, facts, clock.notes, 1, details=gaps)
