"""Counting the holders of each distinct key, block by block on the pool."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Ints, frozen
from trajviz_engine.patterns.kernels import Numbers, number_keys


@dataclass(frozen=True, eq=False)
class Tally:
    """One block's distinct keys with their counts of holders, and for each item the number of its key."""

    keys: Ints
    counts: Ints
    numbers: Numbers

    @classmethod
    def of(cls, keys: Ints, holders: Numbers) -> "Tally":
        """`holders` never falls. Negative keys are left out, and get the number −1."""
        slots = np.zeros(2 << len(keys).bit_length(), np.int32)
        numbers, found = np.empty(len(keys), np.int32), np.empty((len(keys), 3), np.int64)
        count = number_keys(frozen(keys, np.int64), frozen(holders, np.int32), slots, numbers, found)
        return cls(found[:count, 0].copy(), found[:count, 1].copy(), numbers)


def merged(tallies: Sequence[Tally]) -> tuple[Ints, Ints, list[Ints]]:
    """The sorted keys of blocks that share no holder, their counts, and where each block's keys went."""
    keys, places = np.unique(np.concatenate([tally.keys for tally in tallies]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([tally.counts for tally in tallies]), len(keys))
    cuts = np.cumsum([len(tally.keys) for tally in tallies[:-1]], dtype=np.int64)
    return keys, counts.astype(np.int64), np.split(places, cuts)


def renumbered(tallies: Sequence[Tally], places: Sequence[Ints]) -> Numbers:
    """The items of all blocks, with the numbers that `places` gives to their keys; −1 stays −1."""
    parts = [np.append(new, -1).astype(np.int32)[tally.numbers] for tally, new in zip(tallies, places)]
    return frozen(np.concatenate(parts), np.int32)
