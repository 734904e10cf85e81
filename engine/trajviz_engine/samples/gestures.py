"""Turns ideal shapes into recordings of people who draw them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core.dataset import Dataset, offsets_of

DETAIL = 240
"""The points of an ideal shape, which is about one unit across."""

_BENDS = 5


@dataclass(frozen=True)
class Study:
    """Who performs the shapes, how often, and what records them."""

    role: str
    subjects: int
    repeats: int
    size: float
    seconds: float
    """The usual time for a shape three units long."""
    rate: float
    """Samples a second."""
    turn: float
    """The spread of the angle about the upright or viewing axis, in radians."""
    wobble: float
    noise: float


def performed(shapes: Mapping[str, Floats], study: Study, seed: int) -> Dataset:
    """Every shape by every subject. A subject keeps a slant, size, pace and way of bending each shape."""
    random = np.random.default_rng(seed)
    ideal = np.stack(list(shapes.values()))
    dims = ideal.shape[2]
    shape, subject, repeat = np.indices((len(ideal), study.subjects, study.repeats)).reshape(3, -1)

    def varied(spread: float, *size: int) -> Floats:
        """For each recording: the subject's habit, and half as much of chance."""
        habits = random.normal(0, spread, (study.subjects, *size))
        return np.asarray(habits[subject] + random.normal(0, spread / 2, (len(subject), *size)))

    orders = np.arange(1, _BENDS + 1)
    waves = np.cos(np.pi * np.outer(np.linspace(0, 1, DETAIL), orders)) / np.sqrt(orders)
    curves = (
        ideal[shape] + waves @ varied(study.wobble, len(ideal), _BENDS, dims)[np.arange(len(shape)), shape]
    )
    curves *= np.exp(varied(0.07, 1, dims) + varied(0.1, 1, 1))
    curves[..., 0] += (0.08 + varied(0.1, 1)) * curves[..., -1]
    turned = (curves[..., 0] + 1j * curves[..., 1]) * np.exp(1j * varied(study.turn, 1))
    curves[..., 0], curves[..., 1] = turned.real, turned.imag
    curves += varied(0.05, 1, dims)

    lengths = np.linalg.norm(np.diff(ideal, axis=1), axis=2).sum(axis=1)
    seconds = study.seconds * np.sqrt(lengths[shape] / 3) * np.exp(varied(0.15))
    counts = np.rint(seconds * study.rate).astype(np.int64) + 1
    offsets = offsets_of(counts)
    owner = np.repeat(np.arange(len(counts)), counts)
    ticks = np.arange(offsets[-1]) - offsets[owner]
    # One interpolation serves all recordings: recording k takes the time from 2k to 2k + 1.
    known = _timing(curves, np.exp(varied(0.2, _BENDS) @ waves[1:].T)) + 2 * np.arange(len(counts))[:, None]
    wanted = ticks / (counts[owner] - 1) + 2 * owner
    points = np.column_stack([np.interp(wanted, known.ravel(), axis) for axis in curves.reshape(-1, dims).T])
    points = np.round(study.size * (points + random.normal(0, study.noise, points.shape)), 3)

    table = pl.DataFrame({"label": np.array(list(shapes))[shape], "who": subject + 1, "take": repeat + 1})
    table = table.select(
        id=pl.format("{}-{}-{}", "label", "who", "take"),
        label="label",
        subject=pl.format(f"{study.role} {{}}", "who"),
    )
    return Dataset(points, offsets, table, ticks / study.rate)


def _timing(curves: Floats, hesitation: Floats) -> Floats:
    """The share of its time that each curve has taken at each point.

    A hand's speed goes with the cube root of the radius of its path, and starts and ends at rest.
    """
    moves = np.diff(curves, axis=1)
    steps = np.linalg.norm(moves, axis=2) + 1e-9
    bends = np.linalg.norm(np.gradient(moves / steps[..., None], axis=1), axis=2) / steps
    along = (np.cumsum(steps, axis=1) - steps / 2) / steps.sum(axis=1, keepdims=True)
    ease = np.sqrt(np.minimum(1, 8 * np.minimum(along, 1 - along)))
    elapsed = np.cumsum(steps * np.cbrt(bends + 1) * hesitation / ease, axis=1)
    return np.pad(elapsed / elapsed[:, -1:], ((0, 0), (1, 0)))
