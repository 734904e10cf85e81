"""Triangle division, drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Cell,
    Dots,
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Path,
    Polygons,
    Step,
    Steps,
    origins,
    series,
)
from trajviz_engine.core.pair_figures import pair_figure, space_figure
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.trajectory import Pair, TrajectoryLike, as_trajectory
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.planar import on_plane
from trajviz_engine.measures.triangles import TD, divide, path_length
from trajviz_engine.transforms.disturbances import Disturbance


class Deletion(Parameters):
    """Points deleted at random, to show how little the area depends on sampling. The ends stay."""

    from_a: float = parameter(
        0, "The share of A's points to delete.", label="From A", unit="%", low=0, high=100
    )
    from_b: float = parameter(
        0, "The share of B's points to delete.", label="From B", unit="%", low=0, high=100
    )
    seed: int = parameter(0, "Another seed deletes other points.", low=0, slider=(0, 50))


def explain_thinned(measure: TD, a: TrajectoryLike, b: TrajectoryLike, deletion: Deletion) -> Explanation:
    """TD's explanation after the deletion, with the value before it for comparison."""
    if not (deletion.from_a or deletion.from_b):
        return measure.explain(a, b)
    first, second = as_trajectory(a, "A"), as_trajectory(b, "B")
    pair = Pair.of(
        Disturbance(drop=deletion.from_a, seed=deletion.seed).apply(first),
        Disturbance(drop=deletion.from_b, seed=deletion.seed + 1).apply(second),
    )
    explanation = explain(measure, pair, editable=False)
    facts = [
        Fact("Points of A kept", f"{len(pair.a)} of {len(first)}"),
        Fact("Points of B kept", f"{len(pair.b)} of {len(second)}"),
        Fact("APL with all points", text.length(measure(a, b), pair.unit)),
    ]
    return replace(explanation, facts=[*explanation.facts, *facts])


@dataclass(frozen=True, eq=False)
class Division:
    """Triangle k starts at A's point `i[k]` and B's point `j[k]`; both have one more entry, for the end."""

    pair: Pair
    editable: bool
    i: Ints
    j: Ints
    b_moved: Flags
    areas: Floats
    corners: Floats

    def area_text(self, area: float) -> str:
        return text.length(area, self.pair.unit, 2)

    def triangles(self, count: int) -> list[Layer]:
        """The first `count`, coloured by the track whose segment is their base."""
        layers: list[Layer] = []
        for side, moved in ("a", ~self.b_moved[:count]), ("b", self.b_moved[:count]):
            k = np.flatnonzero(moved)

            def tip(index: int, k: Ints = k) -> str:
                return f"Triangle {k[index] + 1}: {self.area_text(self.areas[k[index]])}"

            layers.append(
                Polygons(
                    self.corners[k],
                    name=f"base on {side.upper()}",
                    colour="a" if side == "a" else "b",
                    opacity=0.5,
                    fill=0.5,
                    width=0.6 if len(self.areas) < 400 else 0,
                    origins=origins(self.i[k], self.j[k], self.i[k + 1], self.j[k + 1]),
                    tip=tip,
                    fit=False,
                )
            )
        return layers

    def overview(self, count: int, over: list[Layer], cell: Cell) -> Figure:
        figure = pair_figure(self.pair, "Area between A and B", self.triangles(count), over, cell=cell)
        return (
            figure if self.editable else replace(figure, layers=[replace(x, key="") for x in figure.layers])
        )

    def progress(self, count: int, cell: Cell) -> Figure:
        factor, unit = (1e6, "km²") if self.pair.unit and self.areas.sum() > 1e6 else (1, "")
        totals = series(np.r_[0, self.areas.cumsum()] / factor)
        done = Path(
            totals[: count + 1],
            colour="accent",
            origins=origins(self.i[: count + 1], self.j[: count + 1]),
            tip=lambda k: f"After {text.counted(k, 'triangle')}: {self.area_text(totals[k, 1] * factor)}",
        )
        layers = [
            Path(totals, colour="faint", width=1),
            done,
            Dots(totals[count : count + 1], colour="accent"),
        ]
        unit = unit or text.length_unit(self.pair.unit, 2)
        return Figure("Summed area", layers, "chart", "triangles", "SA", y_unit=unit, cell=cell)

    def pair_step(self) -> Step:
        first, second = (text.length(track.length, self.pair.unit) for track in (self.pair.a, self.pair.b))
        caption = (
            "A pointer starts at the first point of each track. One of the two advances at a time, and each "
            "move adds a triangle."
        )
        return Step(
            "The pair", caption, [self.overview(0, [], (0, 0, 1, 1))], f"Length = ({first} + {second}) / 2"
        )

    def divide_step(self) -> Step:
        return replace(self.frame(len(self.areas) - 1), frames=len(self.areas), frame=self.frame)

    def result_step(self, caption: str, formula: str) -> Step:
        count = len(self.areas)
        figures = [self.overview(count, [], (0, 0, 1, 3)), self.progress(count, (0, 3, 1, 2))]
        return Step("Area per length", caption, figures, formula)

    def frame(self, k: int) -> Step:
        pair, i, j = self.pair, int(self.i[k]), int(self.j[k])
        a, b, space = pair.flat_a, pair.flat_b, space_of(pair.a)
        edges: list[Layer] = []
        lengths = []
        for on_b, here, there in (True, i, j + 1), (False, i + 1, j):
            if here < len(a) and there < len(b):
                length = path_length(space, frozen(np.array([pair.a.embedded[here], pair.b.embedded[there]])))
                name = f"‖A[{i}] − B[{j + 1}]‖" if on_b else f"‖B[{j}] − A[{i + 1}]‖"
                lengths.append(f"{name} = {text.length(length, pair.unit)}")
                won = on_b == self.b_moved[k]
                edges.append(
                    Links(
                        a[here : here + 1],
                        b[there : there + 1],
                        name="taken" if won else "passed over",
                        colour="good" if won else "muted",
                        width=2.5 if won else 1.5,
                        dashed=not won,
                    )
                )
        current = Polygons(self.corners[k : k + 1], colour="good", fill=0.25, width=0)
        pointers: list[Layer] = [
            Labels(a[i : i + 1], ["a"], colour="a", badge=True),
            Labels(b[j : j + 1], ["b"], colour="b", badge=True),
        ]
        whole = self.overview(
            k, [current, *(replace(edge, name="") for edge in edges), *pointers], (0, 0, 5, 3)
        )
        context = [replace(layer, name="", fit=False) for layer in self.overview(k, [], (0, 0, 1, 1)).layers]
        close_up = space_figure(
            "At the pointers",
            [*context, current, *edges, *pointers],
            pair.unit,
            cell=(0, 3, 3, 2),
            frame=pair.frame,
        )
        mover = "b" if self.b_moved[k] else "a"
        reason = "The shorter of the two candidate edges is taken"
        if len(edges) == 1:
            reason = "One track has ended, and the rest of the other fans out from its last point"
        caption = f"Triangle {k + 1} of {len(self.areas)}. {reason}, so pointer {mover} advances."
        sums = [
            f"area = {self.area_text(self.areas[k])}",
            f"SA so far = {self.area_text(self.areas[: k + 1].sum())}",
        ]
        return Step(
            "Divide",
            caption,
            [whole, close_up, self.progress(k + 1, (3, 3, 2, 2))],
            "\n".join(lengths + sums),
        )


def _division(measure: TD, pair: Pair, editable: bool) -> Division:
    most = len(pair.a) + len(pair.b)
    b_moved, areas = np.zeros(most, bool), np.zeros(most)
    count = divide(space_of(pair.a), pair.a.embedded, pair.b.embedded, measure.published, b_moved, areas)[1]
    b_moved = b_moved[:count]
    i, j = np.r_[0, np.cumsum(~b_moved)], np.r_[0, np.cumsum(b_moved)]
    third = np.where(b_moved[:, None], pair.flat_b[j[1:]], pair.flat_a[i[1:]])
    corners = np.stack([pair.flat_a[i[:-1]], pair.flat_b[j[:-1]], third], axis=1)
    return Division(pair, editable, i, j, b_moved, areas[:count], corners)


def explain(measure: TD, pair: Pair, editable: bool = True) -> Explanation:
    value, notes = measure(pair.a, pair.b), []
    if pair.a.dims == 3:
        pair = Pair.of(
            *(track.replace(points=on_plane(track.points, measure.plane)) for track in (pair.a, pair.b))
        )
        editable = False
        notes.append(f"The 3D tracks are seen on the {measure.plane} plane.")
    division = _division(measure, pair, editable)
    count, area, length = (
        len(division.areas),
        float(division.areas.sum()),
        (pair.a.length + pair.b.length) / 2,
    )
    similarity = 1 - area / length**2 if length else math.nan
    area_text, length_text, apl = (
        division.area_text(area),
        text.length(length, pair.unit),
        text.length(value, pair.unit),
    )
    facts = [Fact("Triangles", f"{count:,}"), Fact("SA", area_text), Fact("Length", length_text)]
    facts.append(Fact("Similarity", text.percent(similarity, 2)))
    caption = f"The {count:,} triangles cover {area_text}. "
    caption += f"Over the mean length of {length_text}, the tracks lie {apl} apart."
    if measure.gamma is not None:
        similar, gamma = value <= measure.gamma, text.length(measure.gamma, pair.unit)
        verdict = "similar" if similar else "not similar"
        facts.append(Fact(f"At γ = {gamma}", verdict, "good" if similar else "bad"))
        caption += f" That is {'within' if similar else 'above'} γ = {gamma}, so they are {verdict}."
    if not length:
        caption = f"Both tracks are parked, so APL is the distance between them, {apl}, and Similarity is undefined."
    formula = (
        f"APL = SA / Length\n   = {area_text} / {length_text}\n   = {apl}\n"
        f"Similarity = 1 − SA / Length²\n   = {text.percent(similarity, 2)}"
    )
    steps: dict[str, Callable[[], Step]] = {"The pair": division.pair_step}
    if count:
        steps["Divide"] = division.divide_step
    steps["Area per length"] = partial(division.result_step, caption, formula)
    notes += _caveats(measure, division, value, similarity)
    return Explanation(value, measure.headline(value, pair), Steps(steps), facts, notes, details=division)


def _caveats(measure: TD, division: Division, value: float, similarity: float) -> list[str]:
    pair, notes = division.pair, []
    if left := len(pair.a) + len(pair.b) - 2 - len(division.areas):
        notes.append(
            f"The published form stops when one track ends, and ignores {text.counted(left, 'point')} here."
        )
    if measure.published and value and np.array_equal(pair.a.points, pair.b.points):
        notes.append("The tracks are the same, yet the published tie rule finds an area between them.")
    ends_apart = np.linalg.norm(pair.flat_a[[0, -1]] - pair.flat_b[[0, -1]], axis=1).max()
    if value < ends_apart * 1e-6 and not left:
        notes.append("The tracks differ, but only along one line, which area cannot see.")
    if similarity < 0:
        notes.append("Similarity is below 0, as the tracks lie farther apart than they are long.")
    return notes
