"""DTW on step angles, after Vlachos, Gunopulos and Das: blind to shift, scale and rotation."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, kernel
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.core.trajectory import TrajectoryLike
from trajviz_engine.geometry.resampling import evenly_spaced
from trajviz_engine.geometry.spaces import CIRCLE, FLAT, Space
from trajviz_engine.measures.base import Prepared
from trajviz_engine.measures.elastic import Elastic, corridor_of, radius_parameter, window_parameter
from trajviz_engine.measures.planar import (
    PlaneName,
    on_plane,
    plane_parameter,
    shapes_of,
    shapes_of_pair,
    suggest_plane,
)
from trajviz_engine.measures.recurrences import Recurrence, SumOfDistances
from trajviz_engine.measures.sweeps import Corridor, sweep_pair
from trajviz_engine.transforms.angles import (
    CENTRINGS,
    REFERENCES,
    Centring,
    Reference,
    centre_angles,
    shifted,
    step_angles,
)


class AngleRecipe(NamedTuple):
    points: int
    reference: int
    centring: int
    rounds: int
    wrapped: bool


@kernel
def angle_series(points: Floats, recipe: AngleRecipe) -> Floats:
    """The centred angles, as a column. A parked track has none, and counts as a straight line."""
    angles = step_angles(evenly_spaced(points, recipe.points), recipe.reference)[0]
    if not len(angles):
        angles = np.zeros(recipe.points - 1)
    angles = shifted(centre_angles(angles, recipe.centring, recipe.rounds), 0.0, recipe.wrapped)
    return angles.reshape(len(angles), 1)


@kernel
def _all_series(points: Floats, offsets: Ints, recipe: AngleRecipe) -> tuple[Floats, Ints]:
    angles = np.empty(((len(offsets) - 1) * recipe.points, 1))
    ends = np.zeros(len(offsets), np.int64)
    for track in range(len(offsets) - 1):
        own = angle_series(points[offsets[track] : offsets[track + 1]], recipe)
        for i in range(len(own)):
            angles[ends[track] + i, 0] = own[i, 0]
        ends[track + 1] = ends[track] + len(own)
    return angles[: ends[-1]], ends


@kernel
def _compare(space: Space, corridor: Corridor, a: Floats, b: Floats, recipe: AngleRecipe) -> float:
    return sweep_pair(
        SumOfDistances(False), space, corridor, angle_series(a, recipe), angle_series(b, recipe)
    )


class AAL(Elastic):
    """Resample, take each step's angle, centre the angles, and warp them onto each other."""

    key = "aal"
    title = "AAL"

    count: int = parameter(
        65, "Each track is resampled to this many points.", label="Points", low=3, high=5000, slider=(5, 257)
    )
    reference: Reference = parameter(
        "exact", "Angles are taken from the x axis, the previous step, or the line from the centroid."
    )
    centring: Centring = parameter(
        "optimal",
        "How the constant that a rotation adds is removed. Only optimal always removes it.",
        when=lambda self: self.reference == "exact" and not self.published,
    )
    rounds: int = parameter(
        20,
        "Iterative modulo stops when it is stable, or after this many rounds.",
        low=1,
        high=100,
        when=lambda self: self.centring_used == "iterative",
    )
    cost: Literal["circular", "absolute"] = parameter(
        "circular",
        "The difference of two angles: the short way round the circle, or as plain numbers.",
        when=lambda self: not self.published,
    )
    radius: int | None = radius_parameter()
    window: float | None = window_parameter(0.2)
    plane: PlaneName | None = plane_parameter()
    published: bool = parameter(
        False, "Use iterative modulo and the absolute difference, which is not quite rotation invariant."
    )

    @property
    def centring_used(self) -> Centring:
        return "none" if self.reference != "exact" else "iterative" if self.published else self.centring

    @cached_property
    def angle_space(self) -> Space:
        return FLAT[1] if self.published or self.cost == "absolute" else CIRCLE

    @cached_property
    def corridor(self) -> Corridor:
        # The window has a default here, so a radius that was asked for replaces it.
        return corridor_of(self.radius, self.window if self.radius is None else None)

    @cached_property
    def recipe(self) -> AngleRecipe:
        choices = REFERENCES.index(self.reference), CENTRINGS.index(self.centring_used)
        return AngleRecipe(self.count, *choices, self.rounds, self.angle_space is CIRCLE)

    def recurrence(self, space: Space) -> Recurrence:
        return SumOfDistances()

    def __call__(self, a: TrajectoryLike, b: TrajectoryLike) -> float:
        first, second = shapes_of_pair(a, b)
        first, second = on_plane(first, self.plane), on_plane(second, self.plane)
        return _compare(self.angle_space, self.corridor, first, second, self.recipe)

    def prepare(self, data: Dataset) -> Prepared:
        points = on_plane(shapes_of(data), self.plane)

        def series(tracks: slice) -> tuple[Floats, Ints]:
            angles, ends = _all_series(points, data.offsets[tracks.start : tracks.stop + 1], self.recipe)
            return angles, np.diff(ends)

        angles, counts = map(np.concatenate, zip(*parallel_map(series, chunks(len(data), 5000))))
        return Prepared(frozen(angles), frozen(offsets_of(counts), np.int64), self.angle_space)

    def unit(self, data_unit: str) -> str:
        return "rad"

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return suggest_plane(data)
