"""Synthetic cases to try a measure on, and simpler versions of one that fails."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats

SPAN = 10
"""Tracks reach about this many grid steps from the origin."""
_LONGEST = 24


class Case(NamedTuple):
    tracks: tuple[Floats, ...]
    amount: float = 0.0
    """How far B is moved, or a bound's segment size."""

    @property
    def size(self) -> int:
        return sum(map(len, self.tracks))


def walk(random: np.random.Generator, count: int, dims: int) -> Floats:
    return np.cumsum(random.normal(0, SPAN / 2 / count**0.5, (count, dims)), axis=0)


def _curve(random: np.random.Generator, count: int, dims: int) -> Floats:
    phases = np.linspace(0, random.uniform(2, 9), count)[:, None] * random.uniform(0.5, 1.5, dims)
    return np.sin(phases + random.uniform(0, 7, dims)) * random.uniform(1, SPAN / 2, dims)


def _lattice(random: np.random.Generator, count: int, dims: int) -> Floats:
    return np.cumsum(random.integers(-1, 2, (count, dims)), axis=0).astype(np.float64)


def _pausing(random: np.random.Generator, count: int, dims: int) -> Floats:
    return np.asarray(
        walk(random, count, dims)[np.sort(random.integers(0, count // 2 + 1, count).clip(0, count - 1))]
    )


def _loop(random: np.random.Generator, count: int, dims: int) -> Floats:
    points = walk(random, count, dims)
    points[-1] = points[0]
    return points


def _straight(random: np.random.Generator, count: int, dims: int) -> Floats:
    return np.outer(np.sort(random.uniform(0, SPAN / 2, count)), random.normal(size=dims))


def _parked(random: np.random.Generator, count: int, dims: int) -> Floats:
    return np.zeros((count, dims))


_SHAPES: list[Callable[[np.random.Generator, int, int], Floats]] = [
    *[walk, _curve, _lattice, _pausing] * 3,
    *[_loop, _straight, _parked],
]


def draw_tracks(random: np.random.Generator, dims: int, equal: bool) -> tuple[Floats, ...]:
    """A, B and C. Often they are alike, or on one path at other speeds, where measures are most delicate."""
    counts = 1 + (random.random(3) ** 1.3 * _LONGEST).astype(int)
    if equal or random.random() < 0.4:
        counts[:] = counts[0]
    tracks: list[Floats] = []
    for count in counts:
        if tracks and random.random() < 0.35:
            rows = np.sort(random.integers(0, len(tracks[0]), count))
            tracks.append(tracks[0][rows] + random.choice([0, 0.1, 1]) * random.normal(size=(count, dims)))
        else:
            shape = _SHAPES[random.integers(len(_SHAPES))]
            tracks.append(shape(random, count, dims) + random.integers(-3, 4, dims))
    return tuple(tracks)


def nudged(case: Case, seed: int, grid: float) -> Case:
    """The case moved by a hair, which breaks ties. Points that coincide still do."""
    dims = case.tracks[0].shape[1]
    waves = np.random.default_rng(seed).normal(size=(dims + 1, dims)) * 50

    def moved(points: Floats) -> Floats:
        phases = (points[:, :, None] / grid * waves[1:]).sum(axis=1) + waves[0]
        return np.asarray(points + 1e-4 * grid * np.sin(phases))

    return case._replace(tracks=tuple(map(moved, case.tracks)))


def simpler(case: Case, amounts: tuple[float, ...], grid: float) -> Iterator[Case]:
    """Cases with fewer points, a plainer amount, or rounder and smaller numbers; the boldest first."""
    least = _complexity(case, amounts, grid)
    return (each for each in _variants(case, amounts, grid) if _complexity(each, amounts, grid) < least)


def _complexity(case: Case, amounts: tuple[float, ...], grid: float) -> tuple[float, ...]:
    steps = np.concatenate(case.tracks).ravel() / grid
    unround = sum(int((abs(steps - steps.round(digits)) > 1e-9).sum()) for digits in range(4))
    return case.size, unround, amounts.index(case.amount), round(float(abs(steps).sum()), 6)


def _variants(case: Case, amounts: tuple[float, ...], grid: float) -> Iterator[Case]:
    tracks = case.tracks

    def each(change: Callable[[Floats], Floats]) -> Case:
        return case._replace(tracks=tuple(change(points) + 0.0 for points in tracks))

    def one(index: int, points: Floats) -> Case:
        return case._replace(tracks=(*tracks[:index], points + 0.0, *tracks[index + 1 :]))

    longest, shortest = max(map(len, tracks)), min(map(len, tracks))
    for run in (longest // 2**power for power in range(1, longest.bit_length())):
        for start in range(0, longest, run):
            cut = slice(start, start + run)
            if len(tracks) > 1 and start < shortest and (start or run < shortest):
                yield case._replace(tracks=tuple(np.delete(points, cut, 0) for points in tracks))
            for index, points in enumerate(tracks):
                if start < len(points) and (start or run < len(points)):
                    yield one(index, np.delete(points, cut, 0))
    for factor in 1, 2, 5, 10:
        yield each(lambda points: (points / grid * factor).round() * grid)  # noqa: B023
    for digits in 1, 2, 3:
        yield each(lambda points: (points / grid).round(digits) * grid)  # noqa: B023
    yield from (case._replace(amount=amount) for amount in amounts)
    yield each(lambda points: points - tracks[0][0])
    yield each(lambda points: (points / grid / 2).round() * grid)
    for index, points in enumerate(tracks):
        yield one(index, points - points[0])
        for axis in range(points.shape[1]):
            yield one(index, points * (np.arange(points.shape[1]) != axis))
    for index, points in enumerate(tracks):
        for place, value in np.ndenumerate(points / grid):
            for plainer in sorted(
                {0, round(value / 2), round(value), round(value) - np.sign(value)}, key=abs
            ):
                changed = points.copy()
                # A pause moves as one, or it would stop being a pause.
                changed[(points == points[place[0]]).all(axis=1), place[1]] = plainer * grid
                yield one(index, changed)
