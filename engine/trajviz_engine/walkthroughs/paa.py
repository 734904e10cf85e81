"""PAA of a pair: coordinate by coordinate, as paths, and its bound beside the true distance."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Cell,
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
    boxes,
    origins,
    series,
)
from trajviz_engine.core.pair_figures import SIDES, pair_figure, side_origins
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.trajectory import Pair, Trajectory, TrajectoryLike
from trajviz_engine.measures.euclidean import Euclidean
from trajviz_engine.measures.explanations.shapes import (
    Shape,
    level,
    paths,
    room_for,
    shape_figure,
    some,
    vector_text,
)
from trajviz_engine.transforms.paa import box_ranges, paa, paa_bound, segment_sizes, segment_starts
from trajviz_engine.transforms.resampling import Resampling, track_at

_MOST_SEGMENTS = 500
_MOST_FACTORS = 64


class Approximation(Parameters):
    """Each run of `factor` samples is replaced by its mean."""

    factor: int = parameter(
        8, "The samples in a segment; the last may have fewer.", label="Factor k", low=1, slider=(1, 64)
    )
    count: int | None = parameter(
        64,
        "Both tracks are first resampled to this many points. With auto, they are taken as the Euclidean "
        "measure takes them.",
        label="Points",
        low=2,
        high=100_000,
        slider=(2, 256),
        unset="auto",
    )


@dataclass(frozen=True, eq=False)
class Segmented:
    """Two tracks of equal count, cut into segments."""

    pair: Pair
    tracks: list[Trajectory]
    shapes: list[Shape]
    factor: int

    @cached_property
    def count(self) -> int:
        return len(self.tracks[0])

    @cached_property
    def sizes(self) -> Ints:
        return segment_sizes(self.count, self.factor)

    @cached_property
    def shown(self) -> Ints:
        return some(len(self.sizes), _MOST_SEGMENTS)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The first and the last sample of each segment that is drawn."""
        starts = segment_starts(self.count, self.factor)
        return starts[self.shown], (starts + self.sizes - 1)[self.shown]

    @cached_property
    def distance(self) -> float:
        return Euclidean()(*self.tracks)

    def bound(self, factor: int) -> float:
        """On Earth-centred coordinates if geographic, whose chords never exceed the ground distance."""
        a, b = (track.embedded for track in self.tracks)
        return float(paa_bound(paa(a - b, factor), np.zeros(1), segment_sizes(self.count, factor)))

    @cached_property
    def squares(self) -> tuple[Floats, Floats]:
        """What each segment adds under the root: to the bound, and to the distance."""
        gaps = self.tracks[0].embedded - self.tracks[1].embedded
        kept = self.sizes * (paa(gaps, self.factor) ** 2).sum(axis=1)
        return kept, self.sizes * paa(gaps**2, self.factor).sum(axis=1)

    def means(self, shape: Shape) -> Floats:
        return paa(shape.drawn, self.factor)[self.shown]

    def origins_of(self, shape: Shape) -> Floats:
        return side_origins(shape.side, *(shape.positions[end] for end in self.ends))

    def length(self, value: float) -> str:
        return text.length(value, self.pair.unit)

    def mean_path(self, shape: Shape) -> list[Layer]:
        means = self.means(shape)

        def tip(k: int) -> str:
            mean = vector_text(means[k, -shape.dims :], self.pair.unit)
            return f"{shape.name}, segment {self.shown[k] + 1}: mean {mean}"

        return [
            shape.path(name="", opacity=0.45, width=1.1, arrows=False),
            Path(means, 2.4, name=f"PAA of {shape.name}", colour=shape.side),
            Dots(
                means, 9 if len(means) < 40 else 5, colour=shape.side, origins=self.origins_of(shape), tip=tip
            ),
        ]

    def space(self, title: str, layers: list[Layer], cell: Cell) -> Figure:
        return shape_figure(title, layers, self.pair.unit, self.pair.a.dims, cell=cell, key="Paths")

    def coordinate(self, axis: int, name: str) -> Figure:
        first, last = self.ends
        layers: list[Layer] = []
        for shape in self.shapes:
            values = shape.points[:, axis]
            means = paa(values, self.factor)[self.shown]

            def tip(k: int, means: Floats = means, name: str = shape.name) -> str:
                return f"{name}, samples {first[k]} to {last[k]}: mean {self.length(means[k])}"

            layers += [
                shape.chart(
                    np.arange(self.count), values, lambda _, y: self.length(y), opacity=0.5, width=1.1
                ),
                Links(
                    series(means, first - 0.5),
                    series(means, last + 0.5),
                    2.6,
                    name=f"PAA of {shape.name}" * (not axis),
                    colour=shape.side,
                    origins=self.origins_of(shape),
                    tip=tip,
                ),
            ]
        return Figure(name, layers, "chart", "sample", name, y_unit=self.pair.unit, cell=(axis, 0, 1, 3))

    def samples_step(self, caption: str) -> Step:
        figures = [
            pair_figure(self.pair, "As given", cell=(0, 0, 1, 1)),
            self.space(f"{self.count:,} points each", paths(self.shapes), (0, 1, 1, 1)),
        ]
        return Step(
            "Samples", caption, figures, f"Euclidean = √Σ‖aᵢ − bᵢ‖²\n   = {self.length(self.distance)}"
        )

    def means_step(self) -> Step:
        dims, segments = self.pair.a.dims, len(self.sizes)
        whole = self.space("As a path", [x for s in self.shapes for x in self.mean_path(s)], (0, 3, dims, 2))
        figures = [
            self.coordinate(axis, name) for axis, name in enumerate((whole.x, whole.y, whole.z)[:dims])
        ]
        figures = [replace(self.coordinate(0, "value"), cell=None)] if dims == 1 else [*figures, whole]
        caption = (
            f"Each run of {text.counted(int(self.sizes[0]), 'sample')} is replaced by its mean, coordinate by "
            f"coordinate: {self.count:,} points become {segments:,}."
        )
        if self.sizes[-1] != self.sizes[0]:
            caption += f" The last segment has only {self.sizes[-1]}, and is weighted by that."
        return Step(
            "Means",
            caption,
            figures,
            f"āₛ = Σ aᵢ / kₛ over segment s\nceil({self.count} / {self.factor}) = {segments}",
        )

    def path_step(self) -> Step:
        layers: list[Layer] = []
        errors = []
        for shape in self.shapes:
            if shape.dims < 3:
                low, high = (side[self.shown] for side in box_ranges(shape.drawn, self.factor))
                corners = boxes(low[:, 0], low[:, 1], high[:, 0], high[:, 1])
                where = self.origins_of(shape)
                layers.append(
                    Polygons(
                        corners,
                        0.2,
                        colour=shape.side,
                        opacity=0.5,
                        origins=where,
                        name=f"boxes of {shape.name}",
                    )
                )
            layers += self.mean_path(shape)
            misses = shape.points - np.repeat(paa(shape.points, self.factor), self.sizes, axis=0)
            errors.append(self.length(float(np.sqrt((misses**2).sum() / self.count))))
        caption = f"Joined up, the means are a coarse path, which misses A's samples by {errors[0]} (RMS)."
        if self.pair.a.dims < 3:
            caption += " The box round each segment is what an R-tree would keep."
        formula = f"RMS error = √(Σ‖aᵢ − āₛ‖² / {self.count})\n   = {errors[0]} for A, {errors[1]} for B"
        return Step("Path", caption, [self.space("PAA paths", layers, (0, 0, 1, 1))], formula)

    def by_factor(self) -> Figure:
        factors = np.union1d(
            some(min(self.count, max(_MOST_FACTORS, self.factor)), _MOST_FACTORS) + 1, [self.sizes[0]]
        )
        bounds = np.array([self.bound(factor) for factor in factors])
        layers = [
            room_for(np.array([[1.0, 0.0]])),
            level(self.distance, 1, factors[-1], name="Euclidean"),
            Path(
                series(bounds, factors),
                name="bound",
                colour="accent",
                tip=lambda k: f"Factor {factors[k]}: {self.length(bounds[k])}",
            ),
            Dots(series([self.bound(self.factor)], [self.sizes[0]]), 9, colour="accent"),
        ]
        return Figure(
            "By factor", layers, "chart", "factor k", "distance", y_unit=self.pair.unit, cell=(1, 1, 1, 1)
        )

    def bound_step(self) -> Step:
        (a, b), (kept, whole), number = self.shapes, self.squares, self.shown + 1
        (first, last), scale = self.ends, 100 / max(whole.sum(), 1e-300)
        where = origins(a.positions[first], b.positions[first], a.positions[last], b.positions[last])
        under = [*self.mean_path(a), *self.mean_path(b)]
        means, by_factor = (self.means(a), self.means(b)), self.by_factor()
        true_bars, bars = (
            boxes(number - 0.4, 0, number + 0.4, part[self.shown] * scale) for part in (whole, kept)
        )
        so_far, bound = np.sqrt(kept.cumsum()), self.bound(self.factor)
        caption = (
            f"Means can hide a difference but never add one, so the bound of {self.length(bound)} cannot exceed "
            f"the true {self.length(self.distance)}. A search may discard any track whose bound is too large."
        )

        def tip(k: int) -> str:
            s = self.shown[k]
            return f"Segment {s + 1}: {self.sizes[s]} × ({self.length(np.sqrt(kept[s] / self.sizes[s]))})²"

        def frame(k: int) -> Step:
            done = slice(k + 1)
            gaps = Links(
                means[0][done],
                means[1][done],
                2,
                name="āₛ − b̄ₛ",
                colour="accent",
                origins=where[done],
                tip=tip,
            )
            layers = [
                Polygons(true_bars, 0.6, 0, name="Euclidean", colour="faint", origins=where, tip=tip),
                Polygons(bars[done], 0.8, 0, name="bound", colour="accent"),
            ]
            shares = Figure(
                "By segment", layers, "chart", "segment", "share of distance²", y_unit="%", cell=(0, 1, 1, 1)
            )
            formula = f"bound = √Σₛ kₛ‖āₛ − b̄ₛ‖²\n   = {self.length(so_far[self.shown[k]])}"
            formula += f" after {number[k]} of {len(kept)}" if number[k] < len(kept) else ""
            formula += f"\n≤ √Σ‖aᵢ − bᵢ‖² = {self.length(self.distance)}"
            return Step(
                "Bound",
                caption,
                [self.space("Means", [*under, gaps], (0, 0, 2, 1)), shares, by_factor],
                formula,
            )

        return replace(frame(len(number) - 1), frames=len(number), frame=frame)


def explain_paa(a: TrajectoryLike, b: TrajectoryLike, how: Approximation) -> Explanation:
    """The value is the PAA bound; `details.distance` is the Euclidean distance that it bounds."""
    pair = Pair.of(a, b)
    count = how.count or max(len(pair.a), len(pair.b))
    as_given = how.count is None and len(pair.a) == len(pair.b)
    positions = [
        np.arange(float(count)) if as_given else Resampling(count=count).positions(t)
        for t in (pair.a, pair.b)
    ]
    tracks = [track_at(track, at) for track, at in zip((pair.a, pair.b), positions)]
    shapes = [Shape(side, pair.frame.to_plane(t.points), at) for side, t, at in zip(SIDES, tracks, positions)]
    cut = Segmented(pair, tracks, shapes, how.factor)
    caption = "The Euclidean distance compares point i with point i, so it needs equal counts. "
    caption += (
        f"Both tracks have {count:,}."
        if as_given
        else f"Both are resampled to {count:,} evenly spaced points."
    )
    first = partial(cut.samples_step, caption)
    steps = Steps({"Samples": first, "Means": cut.means_step, "Path": cut.path_step, "Bound": cut.bound_step})
    value = cut.bound(how.factor)
    facts = [
        Fact("Euclidean distance", text.quantity(cut.distance, text.length_unit(pair.unit), 5)),
        Fact(
            "Tightness",
            text.percent(value / cut.distance if cut.distance else 1),
            help="Bound over distance.",
        ),
        Fact("Segments", f"{len(cut.sizes):,}"),
    ]
    notes = [f"{len(cut.shown)} of the segments are drawn; the numbers use them all."] * (
        len(cut.shown) < len(cut.sizes)
    )
    columns = {
        f"{shape.side}_{axis}": means
        for shape in shapes
        for axis, means in zip("xyz", paa(shape.points, how.factor).T)
    }
    headline = Fact("PAA bound", text.quantity(value, text.length_unit(pair.unit), 5))
    tables = {"Segment means": pl.DataFrame({"samples": cut.sizes} | columns)}
    return Explanation(
        value, headline, steps, facts, notes, 1, details=cut, tables=tables, chosen={"count": count}
    )
