"""How RST finds its rotation, and the rotation itself in motion."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Dots, Fact, Figure, Labels, Layer, Links, Path, Step, series
from trajviz_engine.core.pair_figures import space_figure
from trajviz_engine.measures.explanations.shapes import (
    Shape,
    animated,
    degrees_text,
    entry_text,
    links,
    matrix_figure,
    paths,
    room_for,
    vector_text,
)
from trajviz_engine.measures.rst import Alignment

ANGLE_TICKS = {float(angle): text.number(angle) for angle in range(-180, 181, 90)}

_FLIP_SHARE = 0.35  # of the animation, when there is a mirror


@dataclass(frozen=True, eq=False)
class Motion:
    """An orthogonal matrix as a flip of x, if it is a mirror, and then a turn about one axis."""

    matrix: Floats

    @cached_property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)

    @cached_property
    def axis_and_degrees(self) -> tuple[Floats, float]:
        """The axis points up where it can, so that a turn about z reads as it does in 2D."""
        from scipy.spatial.transform import Rotation

        dims, proper = len(self.matrix), np.eye(3)
        proper[:dims, :dims] = self.matrix
        proper[:, 0] *= -1 if self.mirrored else 1
        vector = Rotation.from_matrix(proper).as_rotvec(degrees=True)
        degrees = math.copysign(float(np.linalg.norm(vector)), vector[2] + 0.0)
        return (vector / degrees, degrees) if abs(degrees) > 1e-9 else (np.array([0.0, 0, 1]), 0.0)

    @property
    def degrees(self) -> float:
        return self.axis_and_degrees[1]

    @property
    def words(self) -> str:
        return ("a mirror and " if self.mirrored else "") + f"a turn of {degrees_text(self.degrees)}"

    def turned(self, degrees: Floats | float, x_factor: float) -> Floats:
        """Matrices that scale x and then turn about the axis, by Rodrigues' formula."""
        cross, dims = np.cross(np.eye(3), self.axis_and_degrees[0]), len(self.matrix)
        angle = np.radians(degrees)[..., None, None]
        turn: Floats = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)
        return (turn * (x_factor, 1, 1))[..., :dims, :dims]

    def part(self, share: float) -> tuple[Floats, float]:
        """The matrix and the angle on the way there."""
        if not self.mirrored:
            return self.turned(self.degrees * share, 1), self.degrees * share
        degrees = self.degrees * max(0.0, share - _FLIP_SHARE) / (1 - _FLIP_SHARE)
        return self.turned(degrees, math.cos(math.pi * min(1.0, share / _FLIP_SHARE))), degrees


@dataclass(frozen=True, eq=False)
class Fit:
    """The least-squares rotation of B's normal form onto A's, point i onto point i."""

    a: Shape
    b: Shape
    how: Alignment
    motion: Motion

    @cached_property
    def cross(self) -> Floats:
        """H = Σ bᵢaᵢᵀ. An upright fit sees only x and y."""
        free = 2 if self.how.upright else self.a.dims
        return self.b.points[:, :free].T @ self.a.points[:, :free]

    @cached_property
    def singular_values(self) -> Floats:
        return np.linalg.svd(self.cross, compute_uv=False).astype(np.float64)

    @cached_property
    def prefers_mirror(self) -> bool:
        values = self.singular_values
        return bool(np.linalg.det(self.cross) < 0 and values[-1] > 1e-9 * values[0])

    def residual(self, matrix: Floats) -> float:
        """The root mean square gap between aᵢ and matrix · bᵢ."""
        return math.sqrt(((self.a.points - self.b.points @ matrix.T) ** 2).sum() / len(self.a.points))

    @property
    def facts(self) -> list[Fact]:
        axis, best = self.motion.axis_and_degrees[0], self.residual(self.motion.matrix)
        return [
            Fact("Angle", degrees_text(self.motion.degrees), help="Anticlockwise, seen from the axis's tip."),
            *([Fact("Axis", vector_text(axis.round(2)))] if self.a.dims == 3 else []),
            Fact("det R", "−1, a mirror" if self.motion.mirrored else "+1"),
            Fact("Singular values", ", ".join(map(entry_text, self.singular_values))),
            Fact("Residual", radii(best), help="The root mean square gap between aᵢ and R·bᵢ."),
        ]

    def paired(self, b: Shape) -> list[Layer]:
        every = np.arange(len(b.points))

        def tip(i: int, _: int) -> str:
            return f"Pair {i}: {radii(float(np.linalg.norm(self.a.points[i] - b.points[i])))} apart"

        return [links(self.a, b, every, every, tip, "pairs"), *paths([self.a, b])]

    def svd_step(self) -> Step:
        left, values, right = np.linalg.svd(self.cross)
        caption = "Point i of B is paired with point i of A. The SVD of H = Σ bᵢaᵢᵀ gives the best rotation. "
        formula = "H = Σ bᵢaᵢᵀ = UΣVᵀ\nR = VUᵀ"
        if self.how.upright and self.a.dims == 3:
            caption += "For a turn about z, only x and y enter. "
        if self.motion.mirrored:
            caption += "Here VUᵀ is a mirror, which the published form allows, and which makes b equal d."
        elif self.prefers_mirror:
            caption += "Here VUᵀ would be a mirror, which makes b equal d, so V's last column is negated."
            formula = f"H = Σ bᵢaᵢᵀ = UΣVᵀ\nR = V diag({'1, ' * (len(values) - 1)}−1) Uᵀ"
        figures = [
            space_figure("Normal forms", self.paired(self.b), "radii", cell=(0, 0, 3, 5), key="Shapes"),
            matrix_figure("H = Σ bᵢaᵢᵀ", self.cross, (0, 5, 1, 3)),
            matrix_figure("U", left, (0, 8, 1, 3)),
            matrix_figure("Σ", np.diag(values), (1, 5, 1, 3)),
            matrix_figure("V", right.T, (1, 8, 1, 3)),
            matrix_figure("R", self.motion.matrix, (2, 5, 1, 3), colour="accent"),
        ]
        sigmas = ", ".join(map(entry_text, values))
        return Step("SVD", caption.strip(), figures, f"{formula}\nσ = {sigmas}")

    def _error_curves(self) -> list[Layer]:
        """The residual at every angle about the best axis, and in 2D that of the other handedness."""
        a, b, angles = self.a.points, self.b.points, np.linspace(-180, 180, 181)
        curves: list[Layer] = []
        for mirrored in (False, True) if self.a.dims == 2 else (self.motion.mirrored,):
            fits = np.einsum("kij,ji->k", self.motion.turned(angles, -1 if mirrored else 1), b.T @ a)
            errors = np.sqrt(np.maximum((a**2).sum() + (b**2).sum() - 2 * fits, 0) / len(a))

            def tip(k: int, errors: Floats = errors) -> str:
                return f"At {degrees_text(angles[k])}: {radii(errors[k])}"

            taken = mirrored == self.motion.mirrored
            curves.append(
                Path(
                    series(errors, angles),
                    2 if taken else 1.2,
                    dashed=not taken,
                    name="B mirrored" if mirrored else "B",
                    colour="b" if taken else "muted",
                    tip=tip,
                )
            )
        return curves

    def rotate_step(self) -> Step:
        motion, a, b = self.motion, self.a, self.b
        room = room_for(a.points, *(b.points @ motion.part(share)[0].T for share in np.linspace(0, 1, 15)))
        fixed: list[Layer] = [room, b.ghost(name="B before", dashed=True, opacity=0.6)]
        if a.dims == 3:
            tip = motion.axis_and_degrees[0][None] * 1.2
            fixed.append(Links(-tip, tip, 1.5, arrows=True, colour="accent", name="axis"))
        curves, start = self._error_curves(), self.residual(np.eye(a.dims))
        caption = (
            f"B is laid onto A by {motion.words}{' about the drawn axis' if a.dims == 3 else ''}. The residual "
            f"goes from {text.number(start, 3)} to {radii(self.residual(motion.matrix))}, its minimum."
        )

        def build(share: float) -> Step:
            matrix, degrees = motion.part(share)
            residual = self.residual(matrix)
            here = np.array([[degrees, residual]])
            marks = [
                room_for(np.zeros((1, 2))),
                Dots(here, 9, colour="accent"),
                Labels(here, [degrees_text(degrees)], (0, -16), colour="accent", fit=False),
            ]
            layers = [*fixed, *self.paired(b.at(b.points @ matrix.T))]
            figures = [
                space_figure("B onto A", layers, "radii", cell=(0, 0, 5, 3), key="Shapes"),
                matrix_figure("R", matrix, (0, 3, 2, 2), colour="accent"),
                Figure(
                    "Error by angle",
                    [*curves, *marks],
                    "chart",
                    "angle",
                    "residual",
                    x_unit="°",
                    y_unit="radii",
                    x_ticks=ANGLE_TICKS,
                    cell=(2, 3, 3, 2),
                ),
            ]
            formula = f"residual = √(Σ‖aᵢ − R·bᵢ‖² / {len(a.points)})\n   = {radii(residual)}"
            return Step("Rotate", caption, figures, f"{formula} at {degrees_text(degrees)}")

        return animated(build, 3.0)


def radii(value: float) -> str:
    """Normal forms are about 1 in size, so anything far smaller is rounding."""
    return text.quantity(round(value, 6), "radii", 3)
