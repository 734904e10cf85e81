"""The properties that a measure may have, each as a claim about a few of its values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.geometry.spaces import FLAT
from trajviz_engine.lab.cases import Case
from trajviz_engine.lab.loading import FileMeasure
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.bounds import BOUNDS, Bounds
from trajviz_engine.measures.dtw import COSTS, DTW
from trajviz_engine.search.cascade import theory_of
from trajviz_engine.search.neighbours import within
from trajviz_engine.transforms.disturbances import homogeneous, rotation_matrix, transformed
from trajviz_engine.transforms.resampling import points_at

Bound: TypeAlias = Callable[[Floats, Floats], float]


class Term(NamedTuple):
    """One value in a claim: of the distance, of the file's `lower_bound`, or of a built-in bound."""

    text: str
    a: Floats
    b: Floats
    function: str | Bound = "distance"


Sides: TypeAlias = tuple[Sequence[Term], Sequence[Term]]


@dataclass(frozen=True, eq=False)
class Law:
    """The sum of the left terms equals that of the right ones, or is at most that. An empty sum is 0."""

    name: str
    title: str
    claim: str
    sides: Callable[[Case], Sides]
    relation: Literal["=", "≤", "is a number"] = "="
    tracks: int = 2
    amounts: tuple[float, ...] = (0.0,)
    """The plainest first."""
    move: Callable[[Floats, float], Floats] | None = None
    """For an invariance: B′, from B and the amount."""
    detail: Callable[[float], str] = lambda amount: ""
    equal_lengths: bool = False
    share: float = 1.0
    """Of the cases, for a law that is costly to try."""
    remark: str = ""
    unseen: bool = False
    """Whether the left side is known only by its effect, so that there is no number to show."""


def laws_of(measure: Measure, dims: int, grid: float) -> list[Law]:
    return [*_AXIOMS, *_invariances(dims, grid), *_bounds(measure, dims)]


def _term(case: Case, names: str) -> Term:
    first, second = (case.tracks["ABC".index(name)] for name in names)
    return Term(f"d({names[0]}, {names[1]})", first, second)


def _sides(left: str, right: str) -> Callable[[Case], Sides]:
    return lambda case: ([_term(case, x) for x in left.split()], [_term(case, x) for x in right.split()])


_AXIOMS = (
    Law("defined", "Gives a number", "d(A, B) is a number", _sides("AB", ""), "is a number"),
    Law("nonnegative", "Not negative", "0 ≤ d(A, B)", _sides("", "AB"), "≤"),
    Law("identity", "Identity", "d(A, A) = 0", _sides("AA", ""), tracks=1),
    Law("symmetry", "Symmetry", "d(A, B) = d(B, A)", _sides("AB", "BA")),
    Law("triangle", "Triangle", "d(A, B) ≤ d(A, C) + d(C, B)", _sides("AB", "AC CB"), "≤", tracks=3),
)


def _invariance(
    name: str, move: Callable[[Floats, float], Floats], words: Callable[[float], str], *amounts: float
) -> Law:
    def sides(case: Case) -> Sides:
        a, b = case.tracks
        return [_term(case, "AB")], [Term("d(A, B′)", a, move(b, case.amount))]

    def detail(amount: float) -> str:
        return f"B′ is B {words(amount)}."

    claim = "d(A, B) = d(A, B′)"
    return Law(name, name.capitalize(), claim, sides, amounts=amounts or (0.0,), move=move, detail=detail)


def _about_centre(points: Floats, linear: Floats) -> Floats:
    centre = points.mean(axis=0)
    return transformed(points, homogeneous(linear, centre - linear @ centre))


def _cut(points: Floats, pieces: float) -> Floats:
    """The same line, with more points on its first half."""
    half = len(points) // 2
    positions = np.concatenate([np.arange(half * pieces) / pieces, np.arange(half, len(points))])
    return points_at(points, positions, False)


def _invariances(dims: int, grid: float) -> list[Law]:
    """Shifts and turns take their axis from their amount, so that all axes are tried."""

    def shift(steps: float) -> Floats:
        return np.asarray(np.eye(dims)[int(abs(steps) - 1) % dims] * steps * grid)

    def axis(degrees: float) -> str:
        return "z" if dims == 2 or degrees % 45 == 0 else "x" if degrees > 0 else "y"

    laws = [
        _invariance(
            "translation",
            lambda points, steps: points + shift(steps),
            lambda steps: f"shifted by ({', '.join(map(text.number, shift(steps)))})",
            *(1, 2, 3, -1, -5, 10, 30, -100),
        ),
        _invariance(
            "rotation",
            lambda points, degrees: _about_centre(points, rotation_matrix(degrees, dims, axis(degrees))),
            lambda degrees: (
                f"turned by {text.quantity(degrees, '°')} about "
                + ("its centre" if dims == 2 else f"the {axis(degrees)} axis through its centre")
            ),
            *(90, 180, -90, 45, 30, -60, 120, -150, 10, -17, 101),
        ),
        _invariance(
            "scale",
            lambda points, factor: _about_centre(points, np.eye(dims) * factor),
            lambda factor: f"scaled by {factor:g} about its centre",
            *(2, 3, 0.5, 10, 0.1, 1.3),
        ),
        _invariance(
            "mirroring",
            lambda points, _: _about_centre(points, np.diag([-1.0, 1, 1][:dims])),
            lambda _: "with x flipped about its centre",
        ),
        _invariance("reversal", lambda points, _: points[::-1].copy(), lambda _: "travelled backwards"),
        _invariance(
            "resampling", _cut, lambda pieces: f"with each step of its first half cut in {pieces:g}", 2, 3, 5
        ),
    ]
    return [law for law in laws if dims > 1 or law.name != "rotation"]


def _bound_sides(function: str | Bound, case: Case) -> Sides:
    return [Term("bound(A, B)", case.tracks[0], case.tracks[1], function)], [_term(case, "AB")]


def _bounds(measure: Measure, dims: int) -> list[Law]:
    claim, laws = "bound(A, B) ≤ d(A, B)", []
    if isinstance(measure, FileMeasure) and "lower_bound" in measure.loaded_as.functions:
        laws.append(Law("lower_bound", "Lower bound", claim, partial(_bound_sides, "lower_bound"), "≤"))
    elif theory_of(measure, FLAT[dims]).stages:
        sides = partial(_bound_sides, partial(_pruned, measure))
        remark = "These are the bounds that Search uses."
        laws.append(
            Law("lower_bound", "Search's bounds", claim, sides, "≤", share=0.2, remark=remark, unseen=True)
        )
    if type(measure) is DTW and measure.convention is None and measure.cost in COSTS:
        laws += [
            Law(
                f"lb_{key}",
                BOUNDS[key].title,
                claim,
                partial(_dtw_bound_sides, measure, key),
                "≤",
                amounts=(1,) if key == "keogh" else (2, 3, 4),
                detail=lambda factor: f"A segment has {text.counted(int(factor), 'point')}.",
                equal_lengths=True,
                remark="" if BOUNDS[key].costs else "This published bound is not used by Search.",
            )
            for key in sorted(BOUNDS, key=lambda key: not BOUNDS[key].costs)
        ]
    return laws


def _pruned(measure: Measure, a: Floats, b: Floats) -> float:
    """Search shows its bounds only by what it finds: infinity if it loses B at B's own distance."""
    distance = measure(a, b)
    return distance if len(within([b], a, measure, distance * (1 + 1e-9) + 1e-12)) else math.inf


def _dtw_bound_sides(measure: DTW, key: str, case: Case) -> Sides:
    count, band = len(case.tracks[0]), measure.corridor
    radius = min(band.radius, math.ceil(band.window * count))
    bounds = Bounds(radius=radius, factor=int(case.amount), cost=measure.cost)
    return _bound_sides(partial(bounds.one, key), case)
