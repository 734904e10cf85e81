"""Brute force."""

import numpy as np


def ranking(data, query, measure):
    """All positions and distances, nearest first, ties by position."""
    values = np.array([measure(query, track) for track in data])
    order = np.argsort(values, kind="stable")
    return order, values[order]


def windows(tracks, query, theta, shift=False):
    """(track, start, distance) of every window within theta, on arrays that are normalised already."""

    def centred(points):
        return points - points.mean(axis=0) if shift else points

    return [
        (index, start, distance)
        for index, track in enumerate(tracks)
        for start in range(len(track) - len(query) + 1)
        if (distance := np.linalg.norm(centred(track[start : start + len(query)]) - centred(query))) <= theta
    ]


def best_stretch(query, track, dtw):
    return min(dtw(query, track[start:stop]) for stop in range(1, len(track) + 1) for start in range(stop))
