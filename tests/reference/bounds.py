"""Slow, obvious twins of the lower bounds. A range is a (low, high) pair of points."""

import math

import numpy as np

from reference.measures import coupling


def gap(first, second, cost):
    def apart(shift):
        return np.maximum(0, np.maximum(first[0] + shift - second[1], second[0] - first[1] - shift))

    if cost == "circular":
        return min(apart(shift)[0] for shift in (-2 * math.pi, 0, 2 * math.pi))
    return math.hypot(*apart(0)) ** (2 if cost == "squared" else 1)


def envelope(series, radius):
    windows = [series[max(0, i - radius) : i + radius + 1] for i in range(len(series))]
    return [(window.min(axis=0), window.max(axis=0)) for window in windows]


def runs(ranges, factor, how):
    """(range, size) for each run of `factor`."""
    result = []
    for start in range(0, len(ranges), factor):
        lows, highs = map(np.array, zip(*ranges[start : start + factor]))
        box = lows.min(axis=0), highs.max(axis=0)
        result.append((box if how == "box" else (lows.mean(axis=0), highs.mean(axis=0)), len(lows)))
    return result


def bound(key, query, candidate, radius, factor, cost):
    def price(first, second):
        return min(first[1], second[1]) * gap(first[0], second[0], cost)

    points = envelope(candidate, 0)
    if key in ("warp", "box"):
        sides = (
            runs(envelope(query, 0), factor, "box"),
            runs(points, factor, "mean" if key == "warp" else "box"),
        )
        total = coupling(*sides, price, lambda x, y: x + y, radius=math.ceil(radius / factor))
    else:
        size, how = {"keogh": (1, "box"), "paa": (factor, "box"), "zhu": (factor, "mean")}[key]
        total = sum(map(price, runs(envelope(query, radius), size, how), runs(points, size, how)))
    return math.sqrt(total) if cost == "squared" else total
