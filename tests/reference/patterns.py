"""Pattern mining on a plane, the slow and obvious way, in exact fractions."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise
from math import floor


def visits(points, times, origin, size, period, fill, max_gap):
    """[(cell, period of entry)]"""
    fixes = [
        (
            *((Fraction(part) - Fraction(zero)) / Fraction(size) for part, zero in zip(point, origin)),
            Fraction(time),
        )
        for point, time in zip(points.tolist(), times.tolist())
    ]
    seen = [fixes[0]]
    for before, after in pairwise(fixes):
        if fill and after[2] - before[2] <= max_gap:
            shares = {Fraction(0), Fraction(1)}
            for a, b in zip(before[:2], after[:2]):
                shares |= {(line - a) / (b - a) for line in range(floor(min(a, b)) + 1, floor(max(a, b)) + 1)}
            for low, high in pairwise(sorted(shares)):
                x, y = (a + (b - a) * (low + high) / 2 for a, b in zip(before[:2], after[:2]))
                seen.append((x, y, before[2] + (after[2] - before[2]) * low))
        seen.append(after)
    result = []
    for x, y, time in seen:
        if not result or result[-1][0] != (floor(x), floor(y)):
            result.append(((floor(x), floor(y)), floor(time / Fraction(period))))
    return result


def sequences(track, max_interval):
    parts = [[track[0]]]
    for (cell, period), (following, later) in pairwise(track):
        if max(abs(cell[0] - following[0]), abs(cell[1] - following[1])) > 1 or later - period > max_interval:
            parts.append([])
        parts[-1].append((following, later))
    return parts


def mine(tracks, max_interval, min_support, cell_support=0, count="trajectories"):
    """{(cells, intervals): count} from each track's visits."""
    holders = [sequences(track, max_interval) for track in tracks]
    if count == "sequences":
        holders = [[part] for parts in holders for part in parts]
    held = defaultdict(set)
    for holder, parts in enumerate(holders):
        for part in parts:
            for start in range(len(part)):
                for stop in range(start + 1, len(part) + 1):
                    cells, periods = zip(*part[start:stop])
                    if len(set(cells)) < len(cells):
                        break
                    held[cells, tuple(b - a for a, b in pairwise(periods))].add(holder)

    def reaches(pattern, share):
        return Fraction(len(held[pattern]), len(holders)) >= Fraction(str(share))

    return {
        pattern: len(who)
        for pattern, who in held.items()
        if len(pattern[0]) > 1
        and reaches(pattern, min_support)
        and all(reaches(((cell,), ()), cell_support) for cell in pattern[0])
    }


def contains(longer, shorter):
    size = len(shorter[0])
    return longer != shorter and any(
        (longer[0][at : at + size], longer[1][at : at + size - 1]) == shorter for at in range(len(longer[0]))
    )
