"""Evenly spaced points along a polyline."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, Ints, inlined, kernel
from trajviz_engine.geometry.earth import ECCENTRICITY_SQUARED

_STRAIGHT_SQUARED = 10e3**2  # below 10 km, shares of the chord and of the arc differ by under a millimetre


@kernel
def travelled(points: Floats) -> Floats:
    """The distance along the polyline to each of its points."""
    distances = np.zeros(len(points))
    for i in range(1, len(points)):
        squared = 0.0
        for axis in range(points.shape[1]):
            squared += (points[i, axis] - points[i - 1, axis]) ** 2
        distances[i] = distances[i - 1] + np.sqrt(squared)
    return distances


@kernel
def even_positions(keys: Floats, count: int) -> Floats:
    """The fractional indices at which never-falling `keys` take `count` evenly spaced values."""
    positions = np.zeros(count)
    last, segment = len(keys) - 1, 0
    step = (keys[last] - keys[0]) / max(count - 1, 1)
    for k in range(1, count if last else 0):
        key = keys[0] + step * k
        while segment < last - 1 and keys[segment + 1] < key:
            segment += 1
        span = keys[segment + 1] - keys[segment]
        positions[k] = segment + (min((key - keys[segment]) / span, 1.0) if span > 0 else 0.0)
    if count > 1:
        positions[count - 1] = last
    return positions


@kernel
def interpolate(points: Floats, positions: Floats) -> Floats:
    """The points at fractional indices."""
    result = np.empty((len(positions), points.shape[1]))
    for k in range(len(positions)):
        i = int(positions[k])
        following, share = min(i + 1, len(points) - 1), positions[k] - i
        for axis in range(points.shape[1]):
            result[k, axis] = points[i, axis] + (points[following, axis] - points[i, axis]) * share
    return result


@kernel
def evenly_spaced(points: Floats, count: int) -> Floats:
    """`count` points at equal arc length. A parked track gives its one position each time."""
    return interpolate(points, even_positions(travelled(points), count))


@kernel
def interpolate_on_globe(points: Floats, positions: Floats) -> Floats:
    """As `interpolate` for Earth-centred points: evenly along the arc, and on the ground."""
    on_chords = positions.copy()
    for k in range(len(positions)):
        i = int(positions[k])
        if positions[k] > i:
            on_chords[k] = i + _share_of_chord(points, i, positions[k] - i)
    result = interpolate(points, on_chords)
    for k in range(len(positions)):
        i = int(positions[k])
        share = positions[k] - i
        if share > 0:
            wanted = _level(points, i) * (1 - share) + _level(points, i + 1) * share
            lift = wanted / max(_level(result, k), 1e-300)
            for axis in range(3):
                result[k, axis] *= lift
    return result


@inlined
def _share_of_chord(points: Floats, i: int, share_of_arc: float) -> float:
    chord = across = 0.0
    for axis in range(3):
        chord += (points[i + 1, axis] - points[i, axis]) ** 2
        across += (points[i + 1, axis] + points[i, axis]) ** 2
    if chord < _STRAIGHT_SQUARED:
        return share_of_arc
    half_angle = math.atan2(math.sqrt(chord), math.sqrt(across))
    return 0.5 + math.tan((2 * share_of_arc - 1) * half_angle) / (2 * math.tan(half_angle))


@inlined
def _level(points: Floats, i: int) -> float:
    """The equatorial radius of the ellipsoid through a point, which is the same all over the ground."""
    return math.sqrt(points[i, 0] ** 2 + points[i, 1] ** 2 + points[i, 2] ** 2 / (1 - ECCENTRICITY_SQUARED))


@kernel
def following_the_ground(points: Floats, offsets: Ints, longest: float) -> tuple[Floats, Ints]:
    """Earth-centred tracks with points added, so that no segment cuts far below the surface."""
    pieces = np.ones(len(points), np.int64)
    new_offsets = np.zeros(len(offsets), np.int64)
    for track in range(len(offsets) - 1):
        start, stop = offsets[track], offsets[track + 1]
        distances = travelled(points[start:stop])
        total = 1
        for i in range(start, stop - 1):
            pieces[i] = int((distances[i - start + 1] - distances[i - start]) / longest) + 1
            total += pieces[i]
        new_offsets[track + 1] = new_offsets[track] + total
    lines = np.empty((new_offsets[-1], 3))
    for track in range(len(offsets) - 1):
        start, stop = offsets[track], offsets[track + 1]
        # Counted from the track's own start, or its line would round by where it lies in the dataset.
        positions = np.empty(new_offsets[track + 1] - new_offsets[track])
        k = 0
        for i in range(stop - start):
            for piece in range(pieces[start + i]):
                positions[k] = i + piece / pieces[start + i]
                k += 1
        line = interpolate_on_globe(points[start:stop], positions)
        for k in range(len(line)):
            for axis in range(3):
                lines[new_offsets[track] + k, axis] = line[k, axis]
    return lines, new_offsets
