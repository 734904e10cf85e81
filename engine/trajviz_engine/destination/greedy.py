"""The kernels of the adaptive strategy.

Its belief is a pool of past trips that passed the cell where the vehicle was last seen, each shifted in time
to pass it at that minute, and weighted by how like the vehicle it is. A search is `minute * cells + cell`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Flags, Floats, Ints, inlined, kernel

_LEAST_GAIN = 1e-3  # bits; no footage is worth going through for less


class History(NamedTuple):
    """The training trips, indexed by cell, origin and minute."""

    cells: NDArray[np.int16]
    destinations: Ints
    hours: Ints
    slots: Ints
    """[cell, origin] → where that pair's minutes begin in `starts`, or −1."""
    starts: NDArray[np.int32]
    visitors: NDArray[np.int32]
    nearest: Ints
    """For each cell the nearest that some trip passed."""
    side: int
    widenings: Ints
    """Rows of (columns, rows, minutes) by which a trip's origin and timing may differ, the likest first."""
    likeness: Floats
    """The weight of a trip of each widening."""
    blur: Floats
    """[from, to]: how a destination spreads over its surroundings."""
    enough: int
    most: int
    disagreement: float
    doubt: float


class Pool(NamedTuple):
    """Sorted by destination. Only the first `size` entries count."""

    trips: Ints
    shifts: Ints
    weights: Floats
    ends: Ints
    prior: Floats
    """The destinations before any later miss was applied, blurred."""


class Scores(NamedTuple):
    """Work space with an entry for each search."""

    chances: Floats
    gains: Floats
    worths: Floats
    own: Floats
    listed: Ints
    """How many searches some trip would hit, and then those searches."""
    own_listed: Ints


@inlined
def _cell_at(cells: NDArray[np.int16], trip: int, minute: int) -> int:
    return int(cells[trip, max(minute, 0)]) if minute < cells.shape[1] else -1


@kernel
def gather(
    history: History, origin: int, by_hour: Floats, asked: Ints, hits: Flags, pool: Pool, spare: Pool
) -> tuple[int, int]:
    """Fill the pool for these answers. Returns its size and the minute of the latest hit."""
    cells, side, count = history.cells, history.side, history.side**2
    slots, starts, visitors, widenings = history.slots, history.starts, history.visitors, history.widenings
    latest, seen = 0, origin
    minutes, places = np.empty(len(asked), np.int64), np.empty(len(asked), np.int64)
    for k in range(len(asked)):
        minutes[k], places[k] = asked[k] // count, asked[k] % count
        if hits[k] and minutes[k] >= latest:
            latest, seen = minutes[k], places[k]
    seen, size = history.nearest[seen], 0
    origin_row, origin_column = origin // side, origin % side
    for k in range(len(widenings)):
        column, row = origin_column + widenings[k, 0], origin_row + widenings[k, 1]
        minute = latest + widenings[k, 2]
        if not (0 <= column < side and 0 <= row < side and 0 <= minute < cells.shape[1]):
            continue
        slot = slots[seen, row * side + column]
        if slot < 0:
            continue
        first, stop = starts[slot + minute], starts[slot + minute + 1]
        room = (history.enough if k else history.most) - size
        for visit in range(max(first, stop - room), stop):
            spare.trips[size], spare.shifts[size] = visitors[visit], widenings[k, 2]
            spare.weights[size] = history.likeness[k]
            size += 1
        if size >= history.enough:
            break

    places_of = np.zeros(count + 1, np.int64)
    for i in range(size):
        spare.ends[i] = history.destinations[spare.trips[i]]
        places_of[spare.ends[i] + 1] += 1
    for cell in range(count):
        places_of[cell + 1] += places_of[cell]
    masses, total = np.zeros(count), 0.0
    for i in range(size):
        trip, shift, end = spare.trips[i], spare.shifts[i], spare.ends[i]
        weight = spare.weights[i] * by_hour[history.hours[trip]]
        for k in range(len(asked)):
            if minutes[k] < latest and (_cell_at(cells, trip, minutes[k] + shift) == places[k]) != hits[k]:
                weight = max(weight * history.disagreement, 1e-100)
        at = places_of[end]
        places_of[end] += 1
        pool.trips[at], pool.shifts[at], pool.weights[at], pool.ends[at] = trip, shift, weight, end
        masses[end] += weight
        total += weight
    prior, blur = pool.prior, history.blur
    for cell in range(count):
        prior[cell] = 0.0
    for end in range(count):
        if masses[end]:
            share = masses[end] / total
            for cell in range(count):
                prior[cell] += share * blur[end, cell]
    for k in range(len(asked)):
        if minutes[k] > latest:
            size = exclude(cells, pool, size, minutes[k], places[k])
    return size, latest


@kernel
def exclude(cells: NDArray[np.int16], pool: Pool, size: int, minute: int, cell: int) -> int:
    """Drop the trips that a miss rules out, unless that is all of them. Returns the new size."""
    trips, shifts, weights, ends, _ = pool
    kept = 0
    for i in range(size):
        if _cell_at(cells, trips[i], minute + shifts[i]) != cell:
            trips[kept], shifts[kept], weights[kept], ends[kept] = trips[i], shifts[i], weights[i], ends[i]
            kept += 1
    return kept if kept else size


@kernel
def estimate(pool: Pool, size: int, doubt: float, shares: Floats) -> None:
    """The destination's distribution: the pool's, mixed with `doubt` trips' worth of its prior."""
    total = squares = 0.0
    for i in range(size):
        total += pool.weights[i]
        squares += pool.weights[i] ** 2
    trust = total**2 / (total**2 + doubt * squares)
    for cell in range(len(shares)):
        shares[cell] = (1 - trust) * pool.prior[cell]
    for i in range(size):
        shares[pool.ends[i]] += trust * pool.weights[i] / total


@inlined
def _split(part: float, whole: float) -> float:
    """`whole` times the entropy, in nats, of dividing it into `part` and the rest."""
    share = part / whole
    return -part * math.log(share) - (whole - part) * math.log(1 - share) if 0 < share < 1 - 1e-9 else 0.0


@kernel
def score(
    history: History, pool: Pool, size: int, latest: int, allowed: Flags, foresight: float, scores: Scores
) -> int:
    """The best search after the latest hit, or −1 if none would tell anything.

    A search is worth what it tells of the destination, plus `foresight` times the entropy of its answer.
    """
    chances, gains, worths, own, listed, own_listed = scores
    trips, shifts, weights, ends, _ = pool
    cells, count, minutes = history.cells, history.side**2, history.cells.shape[1]
    for k in range(1, listed[0] + 1):
        chances[listed[k]] = gains[listed[k]] = 0.0
    touched = own_touched = 0
    total = mass = 0.0
    for i in range(size):
        trip, shift, weight = trips[i], shifts[i], weights[i]
        mass += weight
        for minute in range(latest + 1, min(minutes, minutes - shift)):
            cell = cells[trip, minute + shift]
            if cell < 0:
                break
            search = np.uint64(minute * count + cell)
            own_listed[own_touched] = search
            own_touched += int(own[search] == 0)
            own[search] += weight
        if i + 1 == size or ends[i + 1] != ends[i]:
            part = noise = 0.0
            for k in range(own_touched):
                at = own_listed[k]
                if chances[at] == 0:
                    touched += 1
                    listed[touched] = at
                chances[at] += own[at]
                if own[at] != part:  # a lone trip gives a run of equal parts, and logarithms are slow
                    part, noise = own[at], _split(own[at], mass)
                gains[at] -= noise
                own[at] = 0.0
            total += mass
            mass, own_touched = 0.0, 0
    listed[0] = touched
    best, best_worth, part, surprise = -1, 0.0, 0.0, 0.0
    for k in range(1, touched + 1):
        at = listed[k]
        if chances[at] != part:
            part, surprise = chances[at], _split(chances[at], total)
        gains[at] = (gains[at] + surprise) / (total * math.log(2))
        worth = worths[at] = gains[at] + foresight * surprise / (total * math.log(2))
        chances[at] /= total
        if allowed[at] and gains[at] > _LEAST_GAIN and worth > best_worth:
            best, best_worth = at, worth
    return best


@kernel
def play(
    history: History,
    origin: int,
    by_hour: Floats,
    allowed: Flags,
    foresight: float,
    truth: NDArray[np.int16],
    budgets: Ints,
    pool: Pool,
    spare: Pool,
    scores: Scores,
) -> tuple[NDArray[np.int16], Floats]:
    """Search for vehicles from one origin, whose true cells answer. `budgets` rise.

    Those that have given the same answers share a node of one decision tree. Returns each vehicle's three
    likeliest destinations after each budget, and the probability of the first.
    """
    vehicles, most, count = len(truth), budgets[-1], history.side**2
    guesses, confidence = np.zeros((vehicles, len(budgets), 3), np.int16), np.zeros((vehicles, len(budgets)))
    asked, hits = np.zeros((vehicles, most), np.int64), np.zeros((vehicles, most), np.bool_)
    order, shares, top = np.arange(vehicles), np.zeros(count), np.zeros(3, np.int64)
    waiting, height = np.zeros((vehicles + 1, 3), np.int64), 1  # ranges of `order` just after a hit
    waiting[0, 1] = vehicles
    while height:
        height -= 1
        first, stop, spent = waiting[height, 0], waiting[height, 1], waiting[height, 2]
        one = order[first]
        size, latest = gather(history, origin, by_hour, asked[one, :spent], hits[one, :spent], pool, spare)
        while first < stop:
            search = score(history, pool, size, latest, allowed, foresight, scores) if spent < most else -1
            sure = -1.0
            for column in range(len(budgets)):
                if budgets[column] == spent or (search < 0 and budgets[column] > spent):
                    if sure < 0:
                        estimate(pool, size, history.doubt, shares)
                        sure = _top_three(shares, top)
                    for k in range(first, stop):
                        confidence[order[k], column] = sure
                        for rank in range(3):
                            guesses[order[k], column, rank] = top[rank]
            if search < 0:
                break
            minute, cell, found = search // count, search % count, first
            for k in range(first, stop):
                vehicle = order[k]
                asked[vehicle, spent] = search
                if truth[vehicle, minute] == cell:
                    hits[vehicle, spent] = True
                    order[k], order[found] = order[found], vehicle
                    found += 1
            spent += 1
            if found > first:
                waiting[height, 0], waiting[height, 1], waiting[height, 2] = first, found, spent
                height += 1
            first, size = found, exclude(history.cells, pool, size, minute, cell)
    return guesses, confidence


@inlined
def _top_three(shares: Floats, top: Ints) -> float:
    """Returns the largest share, and spoils `shares`."""
    largest = 0.0
    for rank in range(3):
        best = 0
        for cell in range(len(shares)):
            if shares[cell] > shares[best]:
                best = cell
        top[rank], largest, shares[best] = best, max(largest, shares[best]), -1.0
    return largest
