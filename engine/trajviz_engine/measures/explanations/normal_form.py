"""The steps that bring two tracks to their normal forms, each with before and after."""

from collections.abc import Sequence

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import Colour, Dots, Figure, Layer, Links, Path, Step
from trajviz_engine.measures.explanations.shapes import (
    Shape,
    Shapes,
    animated,
    paths,
    room_for,
    shape_figure,
    vector_text,
)
from trajviz_engine.transforms.filters import FilterName
from trajviz_engine.transforms.normalisation import Scaling, axis_spreads
from trajviz_engine.transforms.scaling import centred, mean_radius

SCALED_UNITS: dict[Scaling, str] = {"mean_radius": "radii", "z_score": "σ"}

_FILTERS: dict[FilterName, tuple[str, str]] = {
    "none": ("No filter is chosen, so", "p′ᵢ = pᵢ"),
    "kalman": (
        "The Kalman filter assumes a nearly constant velocity, and runs forwards and back;",
        "p′ᵢ = predictionᵢ + gain · (pᵢ − predictionᵢ)",
    ),
    "median": (
        "The median removes spikes and keeps corners, but works axis by axis, so a rotation changes it;",
        "p′ᵢ = median(pᵢ₋ₖ … pᵢ₊ₖ)",
    ),
    "wavelet": (
        "The wavelet filter shrinks the finest details, where noise lives;",
        "detail′ = detail · max(0, 1 − λ / ‖detail‖)",
    ),
}


def before_and_after(
    before: Sequence[Layer], after: Sequence[Layer], units: tuple[str, str], dims: int, rows: int = 1
) -> list[Figure]:
    """Side by side, over the first `rows` of a grid of two columns."""
    return [
        shape_figure(title, layers, unit, dims, cell=(0, column, rows, 1), key=f"{title} {unit}".strip())
        for column, (title, layers, unit) in enumerate(zip(("Before", "After"), (before, after), units))
    ]


def changed_in_place(before: Shapes, after: Shapes, unit: str, rows: int = 1) -> list[Figure]:
    """Before and after at the same scale, with the old course under the new one."""
    old = [shape.ghost(opacity=0.9, width=1.4) for shape in before]
    new = [shape.ghost(opacity=0.9, width=1.4) for shape in after]
    layers = [*(shape.ghost(dashed=True) for shape in before), *new, *(shape.dots() for shape in after)]
    room = room_for(*(shape.few.drawn for shape in (*before, *after)))
    return before_and_after(
        [room, *old, *(shape.dots() for shape in before)], [room, *layers], (unit, unit), before[0].dims, rows
    )


def filter_step(before: Shapes, after: Shapes, unit: str, name: FilterName, strength: int) -> Step:
    moves = [np.linalg.norm(new.points - old.points, axis=1) for old, new in zip(before, after)]
    lines = [
        shape.chart(np.arange(len(move)), move, lambda _, y: f"moved by {text.length(y, unit)}")
        for shape, move in zip(after, moves)
    ]
    chart = Figure(
        "How far each point moved", lines, "chart", "point", "move", y_unit=unit, cell=(2, 0, 1, 2)
    )
    means = [text.length(move.mean(), unit) for move in moves]
    words, formula = _FILTERS[name]
    if name != "none":
        formula += f"\nreach k = {text.counted(strength, 'sample')}"
    return Step(
        "Filter",
        f"{words} the points of A move by {means[0]} on average, and those of B by {means[1]}.",
        [*changed_in_place(before, after, unit, 2), chart],
        formula,
    )


def _middle(shape: Shape) -> Dots:
    centre = shape.drawn.mean(axis=0, keepdims=True)
    return Dots(centre, 11, True, colour=shape.side, name=f"centre of {shape.name}")


def centre_step(before: Shapes, unit: str) -> Step:
    means = [shape.points.mean(axis=0) for shape in before]
    few = [shape.few for shape in before]

    def moved(share: float) -> list[Shape]:
        return [shape.at(shape.points - share * mean) for shape, mean in zip(few, means)]

    first = [*paths(before), *map(_middle, before)]
    caption = (
        "Subtracting its mean puts each track's centre on the origin, which removes position. "
        f"The two centres were {text.length(float(np.linalg.norm(means[0] - means[1])), unit)} apart."
    )
    lines = [f"p̄ of {shape.name} = {vector_text(mean, unit)}" for shape, mean in zip(before, means)]

    def build(share: float) -> Step:
        now = moved(share)
        layers = [*paths(now), *(Dots(_middle(shape).points, 11, True, colour=shape.side) for shape in now)]
        figures = before_and_after(first, layers, (unit, unit), before[0].dims)
        return Step("Centre", caption, figures, "\n".join(["p′ᵢ = pᵢ − p̄", *lines]))

    return animated(build, 1.5)


def _ring(radii: Floats, shape: Shape, colour: Colour, name: str) -> Layer:
    """An ellipse about the origin, level in 3D; for a series, the two levels."""
    if shape.dims == 1:
        starts = np.array([(0, radii[0]), (0, -radii[0])])
        return Links(starts, np.add(starts, (shape.positions[-1], 0)), dashed=True, colour=colour, name=name)
    turn = np.linspace(0, 2 * np.pi, 73)
    circle = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])[:, : shape.dims]
    return Path(circle * radii, 1.1, dashed=True, colour=colour, name=name)


def scale_step(before: Shapes, after: Shapes, unit: str, scaling: Scaling = "mean_radius") -> Step:
    dims = before[0].dims
    if scaling == "mean_radius":
        sizes = [np.full(dims, mean_radius(centred(frozen(shape.points)))) for shape in before]
        texts = [text.length(size[0], unit) for size in sizes]
        symbol, formula = "r", "p′ᵢ = pᵢ / r,  r = Σ‖pᵢ‖ / n"
        caption = "Dividing by the mean distance to the centre removes size, and treats all directions alike."
    else:
        sizes = [axis_spreads(shape.points) for shape in before]
        texts = [vector_text(size, unit) for size in sizes]
        symbol, formula = "σ", "x′ᵢ = xᵢ / σₓ, and so for each axis"
        caption = "Dividing each axis by its own deviation removes size, but also stretches the shape."
    caption += f" For A, {symbol} = {texts[0]}; for B, {texts[1]}."
    if not all(size.all() for size in sizes):
        caption += " What does not move has no size to divide by, and stays at 0."
    rings = [_ring(size, s, colour=s.side, name=f"{symbol} of {s.name}") for s, size in zip(before, sizes)]
    one = _ring(np.ones(dims), after[0], colour="muted", name=f"{symbol} = 1")
    layers = [*paths(before), *rings], [*paths(after), one]
    lines = [f"{symbol} of {shape.name} = {size}" for shape, size in zip(before, texts)]
    figures = before_and_after(*layers, (unit, SCALED_UNITS[scaling]), dims)
    return Step("Scale", caption, figures, "\n".join([formula, *lines]))
