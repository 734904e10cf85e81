"""The published strategies, which choose all searches at once from plain counts over one origin's trips."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.destination.advice import Plan, Search, surprisal
from trajviz_engine.destination.trips import Trips


@dataclass(frozen=True, eq=False)
class Counts:
    """The trips from one origin. The last five arrays have an entry for each search that some would hit."""

    trips: Trips
    members: Ints
    """Their positions among all training trips."""
    searches: Ints
    chances: Floats
    purities: Floats
    """1 − Gini of the destination, given a hit."""
    drops: Floats
    """H(prior) − H(destination given a hit), in bits."""
    gains: Floats

    @classmethod
    def of(cls, history: Trips, origin: int) -> "Counts":
        members = np.flatnonzero(history.origins == origin)
        trips, count = history[members], history.grid.count
        trip, minute = np.nonzero(trips.cells[:, 1:] >= 0)
        keys = ((minute + 1) * count + trips.cells[trip, minute + 1]) * count + trips.destinations[trip]
        keys, joint = np.unique(keys, return_counts=True)
        searches, search = np.unique(keys // count, return_inverse=True)
        hits, prior = np.bincount(search, joint), np.bincount(trips.destinations, minlength=count)
        given_hit, given_end = joint / hits[search], joint / prior[keys % count]
        chances = hits / len(trips)
        noise = np.bincount(search, _binary_entropy(given_end) * prior[keys % count]) / len(trips)
        drops = surprisal(prior / len(trips)).sum() - np.bincount(search, surprisal(given_hit))
        gains = np.maximum(_binary_entropy(chances) - noise, 0)
        purities = np.asarray(np.bincount(search, given_hit**2), np.float64)
        return cls(trips, members, searches, chances, purities, drops, gains)

    def ranked(self, plan: Plan, allowed: Flags) -> tuple[Ints, Floats]:
        """Positions in `searches`, best first, and the worth of every search."""
        possible = allowed[self.searches]
        if plan.strategy == "midquery":
            worths = self.chances
            possible &= self.searches // self.trips.grid.count == plan.minute
        else:
            worths = self.chances * (self.purities if plan.strategy == "gini" else self.drops)
        order = np.argsort(-worths, kind="stable")
        return order[possible[order]], worths

    def best(self, plan: Plan, allowed: Flags, count: int) -> list[Search]:
        (order, worths), grid = self.ranked(plan, allowed), self.trips.grid
        return [
            Search(
                int(self.searches[at] // grid.count),
                grid.cell(self.searches[at] % grid.count),
                *(float(column[at]) for column in (self.chances, self.gains, worths)),
            )
            for at in order[:count]
        ]

    def answers(self, cells: NDArray[np.int16], searches: Ints) -> Flags:
        """[trip, search]: whether it is a hit."""
        minutes, places = np.divmod(searches, self.trips.grid.count)
        return np.asarray(cells[:, minutes] == places)

    def resting_on(self, asked: Ints, hits: Flags) -> Flags:
        """The trips that share the latest hit or, with no hit, would also have missed everywhere."""
        if hits.any():
            return self.answers(self.trips.cells, asked[hits].max(keepdims=True))[:, 0]
        return np.asarray(~self.answers(self.trips.cells, asked).any(axis=1))

    def play(
        self, plan: Plan, allowed: Flags, truth: NDArray[np.int16], budgets: Ints
    ) -> tuple[NDArray[np.int16], Floats]:
        """Each vehicle's three likeliest destinations after each budget, and the probability of the first."""
        searches = self.searches[self.ranked(plan, allowed)[0][: budgets[-1]]]
        past, found = self.answers(self.trips.cells, searches), self.answers(truth, searches)
        missing = ~np.logical_or.accumulate(past, axis=1)
        spent = np.minimum(budgets, len(searches))
        everyone = np.ones(len(past), bool)
        # One distribution for each search's hit, and then one for no hit under each budget.
        groups = [*past.T, *(missing[:, n - 1] if n and missing[:, n - 1].any() else everyone for n in spent)]
        ends, count = self.trips.destinations, self.trips.grid.count
        counts = np.array([np.bincount(ends[group], minlength=count) for group in groups])
        group_of = np.empty((len(truth), len(budgets)), np.int64)
        for column, n in enumerate(spent):
            latest = np.where(found[:, :n], searches[:n] * len(groups) + np.arange(n), -1).max(
                axis=1, initial=-1
            )
            group_of[:, column] = np.where(latest < 0, len(searches) + column, latest % len(groups))
        top = np.argsort(-counts, axis=1, kind="stable")[:, :3].astype(np.int16)
        return top[group_of], (counts.max(axis=1) / counts.sum(axis=1))[group_of]


def _binary_entropy(shares: Floats) -> Floats:
    return surprisal(shares) + surprisal(1 - shares)
