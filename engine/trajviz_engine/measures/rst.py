"""Cao's distance that ignores rotation, scale and translation, in 2D and 3D."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen, kernel
from trajviz_engine.compiled.lanes import LANES
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.core.trajectory import TrajectoryLike
from trajviz_engine.geometry.resampling import evenly_spaced
from trajviz_engine.geometry.rotations import best_rotation, rotated
from trajviz_engine.geometry.spaces import FLAT, Space
from trajviz_engine.measures.base import Measure, Prepared
from trajviz_engine.measures.dtw import COSTS, Cost
from trajviz_engine.measures.elastic import corridor_of, radius_parameter, window_parameter
from trajviz_engine.measures.paths import best_path
from trajviz_engine.measures.planar import require_path, shapes_of, shapes_of_pair
from trajviz_engine.measures.recurrences import CommonSubsequence, Recurrence, SumOfSquares, reach_of
from trajviz_engine.measures.sweeps import (
    Chosen,
    Corridor,
    lane_value,
    lanes_for,
    put_lane,
    sweep_lanes,
    sweep_pair,
    table,
    track_of,
)
from trajviz_engine.transforms.filters import FilterName, filtered
from trajviz_engine.transforms.scaling import standardised

_MOST_REFINEMENTS = 50


class Alignment(NamedTuple):
    points: int
    published: bool
    mirror: bool
    upright: bool


@kernel
def normal_form(points: Floats, how: Alignment) -> Floats:
    if how.published:
        return evenly_spaced(standardised(points), how.points)
    return standardised(evenly_spaced(points, how.points))


@kernel
def _normal_forms(points: Floats, offsets: Ints, how: Alignment) -> Floats:
    forms = np.empty((len(offsets) - 1, how.points, points.shape[1]))
    for track in range(len(forms)):
        form = normal_form(points[offsets[track] : offsets[track + 1]], how)
        for i in range(how.points):
            for axis in range(points.shape[1]):
                forms[track, i, axis] = form[i, axis]
    return forms


@kernel
def _aligned(a: Floats, b: Floats, how: Alignment) -> Floats:
    return rotated(b, best_rotation(a, b, how.mirror, how.upright))


@kernel
def _compare(
    rule: Recurrence, space: Space, corridor: Corridor, a: Floats, b: Floats, how: Alignment
) -> float:
    a, b = normal_form(a, how), normal_form(b, how)
    return sweep_pair(rule, space, corridor, a, _aligned(a, b, how))


@kernel
def refined(
    rule: Recurrence, space: Space, corridor: Corridor, a: Floats, b: Floats, how: Alignment
) -> tuple[float, Floats, int]:
    """Alternate the path and the rotation fitted on it. Gives the value, the rotation and the rounds."""
    rotation = best = best_rotation(a, b, how.mirror, how.upright)
    value, rounds = math.inf, -1
    for _ in range(_MOST_REFINEMENTS):
        turned = rotated(b, rotation)
        cells = table(rule, space, corridor, a, turned)
        candidate = rule.finish(cells[-1, -1], len(a), len(b))
        if not candidate < value * (1 - 1e-9):
            break
        value, best, rounds = candidate, rotation, rounds + 1
        path = best_path(rule, space, a, turned, cells)
        rotation = best_rotation(_along(a, path, 0), _along(b, path, 1), how.mirror, how.upright)
    return value, best, rounds


@kernel
def _along(points: Floats, path: Ints, side: int) -> Floats:
    picked = np.empty((len(path), points.shape[1]))
    for k in range(len(path)):
        for axis in range(points.shape[1]):
            picked[k, axis] = points[path[k, side], axis]
    return picked


@kernel
def _block(
    rule: Recurrence,
    space: Space,
    corridor: Corridor,
    left: Chosen,
    right: Chosen,
    how: Alignment,
    cutoff: float,
) -> Floats:
    rows, columns = left[2], right[2]
    values = np.empty((len(rows), len(columns)))
    work = lanes_for(how.points)
    for row in range(len(rows)):
        a = track_of(left, row)
        for start in range(0, len(columns), LANES):
            used = min(LANES, len(columns) - start)
            for lane in range(used):
                b = track_of(right, start + lane)
                put_lane(rule, space, work, lane, _aligned(a, b, how))
            sweep_lanes(rule, space, corridor, a, work, used, cutoff)
            for lane in range(used):
                values[row, start + lane] = lane_value(work, lane)
    return values


class RST(Measure):
    """Filter, resample, centre and scale both tracks, turn B onto A, then apply an inner measure."""

    key = "rst"
    title = "RST"
    view = "align"

    inner: Literal["dtw", "lcss", "euclidean"] = parameter(
        "dtw", "The measure on the aligned shapes: M_DTW, M_LCSS or M_ED.", label="Inner measure"
    )
    count: int = parameter(
        60, "Each track is resampled to this many points.", label="Points", low=2, high=3000, slider=(5, 240)
    )
    filter: FilterName = parameter("none", "Smooth the tracks first.")
    strength: int = parameter(
        2,
        "The filter reaches about this far to each side.",
        unit="samples",
        low=1,
        high=100,
        slider=(1, 15),
        when=lambda self: self.filter != "none",
    )
    cost: Cost = parameter("euclidean", "DTW's cost.", when=lambda self: self.inner == "dtw")
    eps: float = parameter(
        0.25,
        "For LCSS, two points match if they are at most this far apart.",
        label="ε",
        unit="radii",
        low=0,
        slider=(0, 1),
        when=lambda self: self.inner == "lcss",
    )
    radius: int | None = radius_parameter()
    window: float | None = window_parameter()
    mirror: bool = parameter(
        False, "Allow a mirror image, which makes b equal d.", when=lambda self: not self.published
    )
    upright: bool = parameter(False, "In 3D, turn about the vertical (z) axis only.", only_3d=True)
    refine: bool = parameter(False, "Refit the rotation on the warping path until the cost stops falling.")
    published: bool = parameter(
        False, "Centre before resampling, which depends on sampling density, and allow mirrors."
    )

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.count, self.published, self.mirror or self.published, self.upright)

    @cached_property
    def inner_rule(self) -> tuple[Recurrence, Corridor]:
        if self.inner == "euclidean":  # warping with no room to warp
            return SumOfSquares(), corridor_of(0, None)
        rule = COSTS[self.cost] if self.inner == "dtw" else CommonSubsequence(reach_of(self.eps))
        return rule, corridor_of(self.radius, self.window)

    def smoothed(self, points: Floats) -> Floats:
        require_path(points.shape[1])
        return points if self.filter == "none" else frozen(filtered(points, self.filter, self.strength))

    def __call__(self, a: TrajectoryLike, b: TrajectoryLike) -> float:
        first, second = map(self.smoothed, shapes_of_pair(a, b))
        (rule, corridor), how = self.inner_rule, self.alignment
        if self.refine:
            return self.refinement(normal_form(first, how), normal_form(second, how))[0]
        return _compare(rule, FLAT[first.shape[1]], corridor, first, second, how)

    def refinement(self, a: Floats, b: Floats) -> tuple[float, Floats, int]:
        """The value, the rotation and the rounds that `refine` comes to, on normal forms."""
        rule, corridor = self.inner_rule
        return refined(rule, FLAT[a.shape[1]], corridor, frozen(a), frozen(b), self.alignment)

    def prepare(self, data: Dataset) -> Prepared:
        require_path(data.dims)
        points = shapes_of(data)

        def forms(tracks: slice) -> Floats:
            offsets = data.offsets[tracks.start : tracks.stop + 1]
            if self.filter == "none":
                return _normal_forms(points, offsets, self.alignment)
            own = [self.smoothed(points[start:stop]) for start, stop in pairwise(offsets)]
            return np.array([normal_form(track, self.alignment) for track in own])

        parts = parallel_map(forms, chunks(len(data), 5000 if self.filter == "none" else 200))
        offsets = frozen(offsets_of(np.full(len(data), self.count)), np.int64)
        return Prepared(frozen(np.concatenate(parts).reshape(-1, data.dims)), offsets, FLAT[data.dims])

    def block(
        self, left: Prepared, rows: Ints, right: Prepared, columns: Ints, cutoff: float = math.inf
    ) -> Floats:
        if self.refine:
            values = [self.refinement(left.track(i), right.track(j))[0] for i in rows for j in columns]
            return np.reshape(values, (len(rows), len(columns)))
        (rule, corridor), sides = self.inner_rule, (left.chosen(rows), right.chosen(columns))
        return _block(rule, left.space, corridor, *sides, self.alignment, float(cutoff))

    def effort(self, n: float, m: float) -> float:
        return (1500 + n * m) * (20 if self.refine else 1)

    @property
    def symmetric(self) -> bool:
        return not self.refine  # ties on the path fall differently in the two orders

    def unit(self, data_unit: str) -> str:
        return "" if self.inner == "lcss" else "radii"
