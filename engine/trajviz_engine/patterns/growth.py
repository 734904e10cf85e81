"""The default miner: it grows patterns from the places where they occur, and so makes no candidates."""

from functools import partial

import numpy as np

from trajviz_engine.compiled import Flags, Ints, frozen
from trajviz_engine.core.progress import parallel_map
from trajviz_engine.patterns.kernels import Numbers, overlap
from trajviz_engine.patterns.sequences import Sequences
from trajviz_engine.patterns.tally import Tally, merged
from trajviz_engine.patterns.tree import Level, require_few

Occurrences = tuple[Numbers | slice, Numbers, Ints]
"""In one block: the visits at which patterns begin, a number for each, and the pattern of each number."""


def grow(sequences: Sequences, frequent: Flags, threshold: int, longest: float) -> list[Level]:
    """Each level is one pass over the occurrences of the level before, which get fewer as it goes."""
    moves = sequences.moves
    kept = (moves.counts >= threshold) & frequent[moves.starts] & frequent[moves.ends]
    starts, ends = moves.starts[kept], moves.ends[kept]
    level = Level(starts, ends, starts, ends, moves.intervals[kept], moves.counts[kept])
    patterns = _numbers(kept)
    blocks: list[Occurrences] = [
        (block, sequences.onward[block], patterns) for block in sequences.visits.blocks
    ]
    levels: list[Level] = []
    while len(level.count):
        levels.append(level)
        require_few(levels, threshold)
        if len(levels) + 1 >= longest:
            break
        text = f"Growing patterns of {len(levels) + 2} cells"
        places, tallies = zip(*parallel_map(partial(_extended, sequences.holders), blocks, text))
        keys, counts, went = merged(tallies)
        prefix, suffix = np.divmod(keys, 2**31)
        # Neither part repeats a cell, so only the two ends can.
        kept = (counts >= threshold) & (level.first[prefix] != level.last[suffix])
        prefix, suffix, patterns = prefix[kept], suffix[kept], _numbers(kept)
        level = Level(
            prefix, suffix, level.first[prefix], level.last[suffix], level.interval[suffix], counts[kept]
        )
        blocks = [(at, tally.numbers, patterns[to]) for at, tally, to in zip(places, tallies, went)]
    return levels


def _numbers(kept: Flags) -> Ints:
    """The position of each among those kept, or −1; and a last −1."""
    return np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)


def _extended(holders: Numbers, block: Occurrences) -> tuple[Numbers, Tally]:
    places, numbers, patterns = block
    if isinstance(places, slice):
        places = np.arange(places.start, places.stop, dtype=np.int32)
    longer, keys = np.empty(len(places), np.int32), np.empty(len(places), np.int64)
    count = overlap(
        frozen(places, np.int32), frozen(numbers, np.int32), frozen(patterns, np.int64), longer, keys
    )
    return longer[:count].copy(), Tally.of(keys[:count], holders[longer[:count]])
