"""Queries other than a whole trajectory: a part of one, and a sketch."""

from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.pair_figures import drawable
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.maps.projection import map_frame, some_of
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.rst import RST

_SKETCH_POINTS = 8, 300


def _percent_along(track: Trajectory) -> Floats:
    """By length; by sample for a plain series or a parked track."""
    along = np.cumsum(track.steps) if track.dims > 1 and track.length else np.arange(float(len(track)))
    return along / (along[-1] or 1) * 100


class Part(Parameters):
    """A run of a track's own points."""

    start: float = parameter(
        0, "Where the query starts along the track.", label="From", unit="%", low=0, high=100
    )
    end: float = parameter(
        100, "Where the query ends along the track.", label="To", unit="%", low=0, high=100
    )

    def span(self, track: Trajectory) -> tuple[int, int]:
        """The first point, and the one after the last: the fewest that cover the part."""
        along, (start, end) = _percent_along(track), sorted((self.start, self.end))
        first = int(along.searchsorted(start, "right")) - 1 if start else 0
        stop = int(along.searchsorted(end)) + 1 if end < 100 else len(track)
        return first, min(max(stop, first + 1), len(track))

    def of(self, track: Trajectory) -> Trajectory:
        return track.part(*self.span(track))


WHOLE = Part()


class Manoeuvre(Part):
    """A part to look for within other tracks. It starts as a middle third, unless tracks are short."""

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"start": 30, "end": 65} if _has_long_tracks(data) else {}


def _has_long_tracks(data: Dataset) -> bool:
    return len(data.points) > 30 * len(data)


def is_manoeuvre(data: Dataset, query: Trajectory, measure: Measure) -> bool:
    """Whether a query is so much shorter than most tracks that it can only be like a part of one."""
    if data.dims == 1 or isinstance(measure, AAL | RST) or not _has_long_tracks(data):
        return False
    return bool(query.length < np.median(data.lengths) / 3)


def brushed(data: Dataset, track: Trajectory, ends: Floats) -> dict[str, float]:
    """The values of the `Part` between the track's points nearest to two positions on the map's plane."""
    points = drawable(map_frame(data).to_plane(track.points))
    gaps = (points[:, None] - ends)[..., : 1 if track.dims == 1 else None]
    start, end = np.sort(_percent_along(track)[np.linalg.norm(gaps, axis=2).argmin(axis=0)])
    return {"start": float(np.ceil(start * 100) / 100), "end": float(np.floor(end * 100) / 100)}


def sketched(data: Dataset, stroke: Floats) -> Trajectory:
    """A stroke on the map's plane as a track like the data's: at their usual spacing and speed.

    Most measures add up over points, so the density of the hand's own would decide the ranking.
    """
    if data.dims == 1:
        x, y = stroke[np.argsort(stroke[:, 0], kind="stable")].T
        count = int(np.clip(np.ptp(x) + 1, 2, data.counts.max() + 1))
        return Trajectory(np.interp(np.linspace(x[0], x[-1], count), x, y), id="sketch")
    along = np.r_[0, np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum()]
    if not along[-1]:
        raise InputError("A sketch needs some length.")
    # Weighted by length, so that the many tiny steps of a moored ship do not set the pace.
    steps = some_of(data.steps)
    moving = np.flatnonzero(steps > 0)
    usual = _weighted_median(steps[moving], steps[moving]) if len(moving) else along[-1]
    count = int(np.clip(along[-1] / usual + 1, *_SKETCH_POINTS))
    if 1 < data.counts.min() == data.counts.max():
        count = int(data.counts[0])
    marks = np.linspace(0, along[-1], count)
    points = map_frame(data).from_plane(np.column_stack([np.interp(marks, along, axis) for axis in stroke.T]))
    return Trajectory(points, _paced(data, marks), "sketch", geographic=data.geographic)


def _paced(data: Dataset, distances: Floats) -> Floats | None:
    if data.times is None:
        return None
    rows = np.arange(1, len(data.times), len(data.times) // 50_000 + 1)
    steps, seconds = data.steps[rows], data.times[rows] - data.times[rows - 1]
    moving = (steps > 0) & (seconds > 0)
    return (
        distances / _weighted_median(steps[moving] / seconds[moving], steps[moving]) if moving.any() else None
    )


def _weighted_median(values: Floats, weights: Floats) -> float:
    capped = np.minimum(weights, np.quantile(weights, 0.95))  # a few wild jumps must not outweigh the rest
    return float(np.quantile(values, 0.5, weights=capped, method="inverted_cdf"))
