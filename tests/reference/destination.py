"""Destination inference, trip by trip and search by search."""

import math
from collections import Counter

import numpy as np

from trajviz_engine.destination import adaptive


def minute_cells(track, grid, step, minutes):
    flat, elapsed = grid.frame.to_plane(track.points), track.times - track.times[0]
    cells = [-1] * minutes
    for minute in range(minutes):
        if minute * step <= elapsed[-1]:
            x, y = (np.interp(minute * step, elapsed, axis) for axis in flat.T)
            cells[minute] = int((y - grid.box[1]) // grid.size * grid.cells + (x - grid.box[0]) // grid.size)
    return cells


def entropy(weights):
    total = sum(weights.values())
    return -sum(weight / total * math.log2(weight / total) for weight in weights.values() if weight)


def published_worths(trips, origin, strategy, fixed_minute):
    """(minute, cell) → what the strategy ranks by."""
    own = [(cells, end) for cells, end in zip(trips.cells.tolist(), trips.destinations) if cells[0] == origin]
    worths = {}
    for minute in range(1, trips.minutes):
        for cell in range(trips.grid.count):
            ends = Counter(end for cells, end in own if cells[minute] == cell)
            if ends and (strategy != "midquery" or minute == fixed_minute):
                factor = {
                    "midquery": 1,
                    "gini": sum((count / ends.total()) ** 2 for count in ends.values()),
                    "info": entropy(Counter(end for _, end in own)) - entropy(ends),
                }
                worths[minute, cell] = ends.total() / len(own) * factor[strategy]
    return worths


def pool(trips, origin, answers):
    """(cell by minute, destination, weight) of each stand-in, for a history too small to fill the pool."""
    latest, seen = max([(0, origin), *((minute, cell) for minute, cell, hit in answers if hit)])
    members = []
    for cells, end in zip(trips.cells.tolist(), trips.destinations):
        for shift in [minute - latest for minute, cell in enumerate(cells) if cell == seen]:
            path = [(cells + [-1] * trips.minutes)[max(minute + shift, 0)] for minute in range(trips.minutes)]
            wrong = [minute for minute, cell, hit in answers if (path[minute] == cell) != hit]
            apart = math.dist(trips.grid.cell(origin), trips.grid.cell(cells[0]))
            weight = math.exp(-adaptive.ORIGIN_DECAY * apart - adaptive.TIMING_DECAY * abs(shift))
            if all(minute < latest for minute in wrong):
                members.append((path, end, weight * adaptive.DISAGREEMENT ** len(wrong)))
    return members


def expected_entropy(members, minute, cell):
    """Of the destination after a search, and the chance of a hit."""
    sides = Counter(), Counter()
    for path, end, weight in members:
        sides[path[minute] == cell][end] += weight
    total = sides[0].total() + sides[1].total()
    return sum(side.total() / total * entropy(side) for side in sides), sides[1].total() / total
