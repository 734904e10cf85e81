"""The five lower bounds beside the true DTW, for a pair brought to one length."""

import math
from typing import Any, Literal

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import report
from trajviz_engine.core.trajectory import Pair, Trajectory, TrajectoryLike
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.bounds import BoundCost, Bounds, Candidates
from trajviz_engine.measures.euclidean import common_positions
from trajviz_engine.measures.explanations.aal import angles_of
from trajviz_engine.measures.explanations.bound_figures import Comparison
from trajviz_engine.measures.explanations.grids import Samples, coordinate_names
from trajviz_engine.measures.explanations.matches import at_positions
from trajviz_engine.measures.planar import PlaneName, suggest_plane

MOST_SAMPLES = 1000
_USUAL_SAMPLES = 64
_SEARCHED_TRACKS = 400
_EXAMPLE = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1, 1, 1]


def _own_pair(self: "BoundSettings") -> bool:
    return not self.example


class BoundSettings(Parameters):
    """What the bounds are taken on, and their band, segments and cost."""

    on: Literal["coordinates", "angles"] = parameter(
        "coordinates", "Compare the points themselves, or the AAL angles of the steps.", when=_own_pair
    )
    count: int | None = parameter(
        None,
        "Both tracks are resampled to this many samples. Auto is 64, or for coordinates a length that they share.",
        label="Samples",
        low=2,
        high=MOST_SAMPLES,
        slider=(8, 256),
        unset="auto",
        when=_own_pair,
    )
    radius: int | None = parameter(
        None,
        "The half-width of the band and of the envelope, in samples. Auto is 5 % of the length.",
        label="Radius δ",
        low=0,
        slider=(0, 32),
        unset="auto",
        when=_own_pair,
    )
    factor: int = parameter(
        4, "The samples in a segment.", label="Segment k", low=1, slider=(1, 32), when=_own_pair
    )
    cost: Literal["euclidean", "squared"] = parameter(
        "euclidean",
        "euclidean sums the gaps; squared takes the root of the sum of their squares.",
        when=lambda self: _own_pair(self) and not (self.on == "angles" and self.circular),
    )
    circular: bool = parameter(
        False,
        "Compare angles the short way round the circle, as the AAL measure does. LB-Zhu then no longer holds.",
        label="Round the circle",
        when=lambda self: _own_pair(self) and self.on == "angles",
    )
    plane: PlaneName | None = parameter(
        None,
        "The plane that the angles of 3D data are taken on.",
        only_3d=True,
        when=lambda self: _own_pair(self) and self.on == "angles",
    )
    example: bool = parameter(
        False,
        "In place of A and B, show two short series on which LB-Warp exceeds DTW.",
        label="Counter-example",
    )

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"on": "angles" if data.dims == 2 else "coordinates"} | suggest_plane(data)

    def count_for(self, n: int, m: int) -> int:
        return self.count or (n if self.on == "coordinates" and n == m <= MOST_SAMPLES else _USUAL_SAMPLES)

    def bounds(self, count: int) -> Bounds:
        cost: BoundCost = "circular" if self.on == "angles" and self.circular else self.cost
        radius = math.ceil(count / 20) if self.radius is None else self.radius
        return Bounds(radius=radius, factor=self.factor, cost=cost)

    def samples(self, track: Trajectory, flat: Floats, count: int, keep: bool) -> Samples:
        """One track at `count` samples; with `keep` it has that many, and its points stay."""
        if self.on == "angles":
            angles = angles_of(AAL(count=count + 1, plane=self.plane), track)
            chosen = np.arange(count) * len(angles) // count  # a step of no length leaves one too few
            return Samples(frozen(angles.values[chosen]), angles.positions[chosen], angles.values[chosen])
        positions = np.arange(count, dtype=np.float64)
        if not keep:
            positions = common_positions(space_of(track), track.embedded, count)
        points = frozen(at_positions(flat, positions))
        return Samples(points, positions, points)


def _compared(pair: Pair, settings: BoundSettings) -> Comparison:
    count = settings.count_for(len(pair.a), len(pair.b))
    keep = len(pair.a) == len(pair.b) == count
    a, b = (
        settings.samples(pair.a, pair.flat_a, count, keep),
        settings.samples(pair.b, pair.flat_b, count, keep),
    )
    if settings.on == "angles":
        note = f"Each track gives the centred angles of {count:,} equal steps."
        return Comparison(pair, a, b, settings.bounds(count), "rad", ["angle"], [note])
    notes = (
        [] if keep else [f"The bounds need equal lengths, so both tracks were resampled to {count:,} points."]
    )
    return Comparison(
        pair, a, b, settings.bounds(count), text.length_unit(pair.unit), coordinate_names(pair), notes
    )


def explain_bounds(
    a: TrajectoryLike, b: TrajectoryLike, settings: BoundSettings | None = None
) -> Explanation:
    """The bounds with A as the query and B as the candidate. The value is their DTW."""
    settings = settings or BoundSettings()
    if settings.example:
        return _compared(Pair.of(*_EXAMPLE), BoundSettings(radius=2, factor=4)).explain("LB-Warp")
    return _compared(Pair.of(a, b), settings).explain()


def find_overshoot(data: Dataset, settings: BoundSettings) -> tuple[int, int] | None:
    """The positions of a pair on which LB-Warp clearly exceeds DTW, among up to 400 tracks, or None."""
    settings = settings.replace(example=False)
    tracks = np.unique(np.linspace(0, len(data) - 1, min(len(data), _SEARCHED_TRACKS)).astype(int))
    shortest, longest = int(data.counts[tracks].min()), int(data.counts[tracks].max())
    count, series = settings.count_for(shortest, longest), []
    for index in tracks:
        report(None, "Looking for an overshoot")
        track = data[int(index)]
        flat = data.frame.to_plane(track.points)
        series.append(settings.samples(track, flat, count, shortest == longest == count).values)
    bounds, candidates = settings.bounds(count), Candidates(series)
    shares = np.zeros((len(tracks), len(tracks)))
    for row, query in enumerate(series):
        report(row / len(series))
        bound, true = bounds.many("warp", query, candidates), bounds.dtw_many(query, candidates)
        np.divide(bound - true, bound, out=shares[row], where=bound > true)
    # A pair is shown on a plane of its own, and perhaps at a length of its own, so check it as it will be.
    for cell in np.argsort(-shares, axis=None)[: min(np.count_nonzero(shares), 50)]:
        a, b = (int(tracks[side]) for side in divmod(cell, len(tracks)))
        if _compared(Pair.of(data[a], data[b]), settings).exceeds("warp"):
            return a, b
    return None
