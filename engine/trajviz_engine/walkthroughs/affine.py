"""An affine transform, built up factor by factor, and which measures notice it."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Figure, Layer, Links, Step, Steps
from trajviz_engine.core.trajectory import Trajectory, TrajectoryLike, as_trajectory
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.euclidean import Euclidean
from trajviz_engine.measures.explanations.shapes import (
    Shape,
    animated,
    degrees_text,
    entry_text,
    matrix_figure,
    room_for,
    shape_figure,
    vector_text,
)
from trajviz_engine.measures.rst import RST
from trajviz_engine.transforms.disturbances import Disturbance, transformed

_GRID_LINES = 5
_FIELDS = {
    "scale": ("scale",),
    "shear": ("shear",),
    "rotate": ("rotate", "rotate_x", "rotate_y"),
    "shift": ("shift_x", "shift_y", "shift_z"),
}


class ExampleDisturbance(Disturbance):
    """A disturbance whose form opens with something to look at."""

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"rotate": 40, "scale": 0.7, "shear": 0.3, "shift_x": 70}


def _grid(points: Floats) -> tuple[Floats, Floats]:
    """The ends of lines over the track's box: a square grid in 2D, and the edges in 3D."""
    dims, low, high = points.shape[1], points.min(axis=0), points.max(axis=0)
    reach = np.maximum(high - low, (high - low).max() / 2) / 2
    marks = np.linspace(-1, 1, _GRID_LINES if dims == 2 else 2)
    nodes = np.stack(np.meshgrid(*[marks] * dims), axis=-1).reshape(-1, dims)
    starts = [nodes[nodes[:, axis] == -1] for axis in range(dims)]
    ends = [own + 2 * direction for own, direction in zip(starts, np.eye(dims))]
    return (low + high) / 2 + np.vstack(starts) * reach, (low + high) / 2 + np.vstack(ends) * reach


@dataclass(frozen=True, eq=False)
class _Scene:
    """The track with its centre on the origin, which is where the factors act."""

    shape: Shape
    unit: str
    change: Disturbance

    @cached_property
    def grid(self) -> tuple[Floats, Floats]:
        return _grid(self.shape.points)

    @cached_property
    def factors(self) -> dict[str, Floats]:
        return self.change.factors(self.shape.points)

    def moved(self, matrix: Floats) -> Shape:
        return self.shape.few.at(transformed(self.shape.few.points, matrix))

    def figure(self, matrix: Floats, copy: Shape, under: list[Layer]) -> Figure:
        layers = list(under)
        if self.shape.dims > 1:
            starts, ends = (transformed(part, matrix) for part in self.grid)
            layers += [
                Links(*self.grid, colour="a", opacity=0.25),
                Links(starts, ends, colour="accent", opacity=0.3),
            ]
        layers += [self.shape.path(dots=False), copy.path(name="copy", colour="accent", dots=False, tip=None)]
        return shape_figure("About A's centre", layers, self.unit, self.shape.dims, cell=(0, 0, 2, 5))

    def part(self, name: str, share: float) -> Floats:
        """A factor on the way from the identity to its whole effect."""
        if name != "rotate":
            return np.eye(self.shape.dims + 1) * (1 - share) + self.factors[name] * share
        angles = {field: getattr(self.change, field) * share for field in _FIELDS[name]}
        return self.change.replace(**angles).factors(self.shape.few.points)[name]

    def words(self, name: str) -> tuple[str, str]:
        """The caption and the formula of a factor."""
        change, dims = self.change, self.shape.dims
        angle = degrees_text(change.rotate)
        turn = (
            f"A rotation by {angle} keeps lengths and angles.",
            "x′ = x cos θ − y sin θ\ny′ = x sin θ + y cos θ",
        )
        if dims == 3:
            about = f"{degrees_text(change.rotate_x)} about x, {degrees_text(change.rotate_y)} about y"
            turn = f"Rotations by {about} and {angle} about z keep lengths and angles.", "R = Rz · Ry · Rx"
        shift = vector_text(self.factors["shift"][:-1, -1], self.unit)
        return {
            "mirror": (
                "A mirror negates x. Its determinant is −1, so no rotation undoes it."
                if change.mirror
                else "Mirror is off, so this factor is the identity. Switched on, it negates x.",
                "x′ = −x" if change.mirror else "x′ = x",
            ),
            "scale": (
                f"Scaling multiplies every length by {change.scale:g} and keeps angles.",
                f"p′ = {change.scale:g} · p",
            ),
            "shear": (
                "A shear slides each row of the grid along x. Lines stay parallel, but angles change, and the "
                "shape with them.",
                f"x′ = x + {text.number(change.shear)} · y",
            ),
            "rotate": (turn[0], f"{turn[1]}\nθ = {angle}" if dims == 2 else turn[1]),
            "shift": (
                f"A shift by {shift} is not linear. Homogeneous coordinates give each point a last entry of 1, so "
                "that the shift fits the matrix's last column.",
                f"p′ = p + {shift}",
            ),
        }[name]

    def factor_step(self, name: str, so_far: Floats) -> Step:
        caption, formula = self.words(name)
        reached = [self.part(name, share) @ so_far for share in np.linspace(0, 1, 9)]
        extents = [self.moved(matrix).drawn for matrix in reached]
        if self.shape.dims > 1:
            extents += [transformed(np.vstack(self.grid), matrix) for matrix in reached]
        under = [
            room_for(*extents),
            self.moved(so_far).ghost(colour="muted", dashed=True, opacity=0.8, name="before"),
        ]

        def build(share: float) -> Step:
            factor = self.part(name, share)
            figures = [
                self.figure(factor @ so_far, self.moved(factor @ so_far), under),
                matrix_figure(name.capitalize(), factor, (0, 5, 1, 3), "Factor"),
                matrix_figure("Product so far", factor @ so_far, (1, 5, 1, 3), "Product", "accent"),
            ]
            return Step(name.capitalize(), caption, figures, formula)

        return build(1) if np.array_equal(self.factors[name], np.eye(len(so_far))) else animated(build, 1.8)

    def together_step(self, product: Floats, result: Shape, other: tuple[str, Floats]) -> Step:
        """`other` is a second matrix to show, with its name."""
        change, dropped = self.change, len(self.shape.points) - len(result.points)
        caption = "One matrix M does it all. The factors act from right to left, and their order matters."
        under: list[Layer] = []
        if others := [
            words
            for words, amount in (
                (f"noise of {change.noise:g} %", change.noise),
                (f"a time warp of {change.warp:g} %", change.warp),
                (f"{text.counted(dropped, 'point')} dropped", change.drop),
                ("a reversal", change.reverse),
            )
            if amount
        ]:
            caption += f" No matrix gives the rest: {', '.join(others)}."
            under.append(self.moved(product).ghost(colour="muted", dashed=True, opacity=0.8, name="M alone"))
            under.append(result.path(name="", colour="accent", arrows=False, tip=None))
        figures = [
            self.figure(product, result, under),
            matrix_figure("M, about the centre", product, (0, 5, 1, 3), "Factor", "accent"),
            matrix_figure(*other, (1, 5, 1, 3), "Product"),
        ]
        formula = "M = Shift · Rotate · Shear · Scale · Mirror\n(p′, 1) = M · (p, 1)"
        return Step("Together", caption, figures, formula)


def _noticed(track: Trajectory, copy: Trajectory) -> list[Fact]:
    measures: list[Measure] = [Euclidean(), *([AAL()] * (track.dims == 2)), *([RST()] * (track.dims > 1))]
    facts = [Fact("From A to the copy", "", "heading")]
    for measure in measures:
        value = measure(track, copy)
        value = value if isinstance(measure, Euclidean) else round(value, 3)
        facts.append(
            Fact(measure.title, text.quantity(value, measure.unit(track.unit)), "" if value else "good")
        )
    return facts


def explain_affine(a: TrajectoryLike, change: Disturbance) -> Explanation:
    """The value is the determinant of the transform; `details` is the disturbed copy."""
    track = as_trajectory(a, "A")
    copy, frame = change.apply(track), Frame.around(track.points, track.geographic)
    flat = frame.to_plane(track.points)
    centre = flat.mean(axis=0)
    scene = _Scene(Shape.whole("a", flat - centre), track.unit, change)
    steps, product = {}, np.eye(track.dims + 1)
    for name, factor in scene.factors.items():
        if track.dims > 1 or name not in ("shear", "rotate"):
            steps[name.capitalize()] = partial(scene.factor_step, name, product)
        product = factor @ product
    determinant = float(np.linalg.det(product))
    result = Shape("a", frame.to_plane(copy.points) - centre, change.positions(len(track)))
    # The plane of a geographic track has the centre as its origin already.
    other = (
        ("M⁻¹", np.linalg.inv(product).astype(np.float64))
        if track.geographic
        else ("M, in the data's coordinates", change.matrix(flat))
    )
    steps["Together"] = partial(scene.together_step, product, result, other)
    help = "The factor by which areas, or volumes in 3D, grow. It is negative for a mirror image."
    headline = Fact("Determinant", entry_text(determinant), help=help)
    notes = ["A plain series has only x, so rotation and shear leave it as it is."] * (track.dims == 1)
    return Explanation(determinant, headline, Steps(steps), _noticed(track, copy), notes, details=copy)
