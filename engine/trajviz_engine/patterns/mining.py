"""Mining relative-time patterns: the one entry point."""

import math
from typing import Any, Literal, get_args

import numpy as np

from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.measures.planar import ground_of
from trajviz_engine.patterns.choices import settled
from trajviz_engine.patterns.growth import grow
from trajviz_engine.patterns.results import Mined, Patterns
from trajviz_engine.patterns.scanning import generate_and_scan
from trajviz_engine.patterns.sequences import Sequences, sequences_of
from trajviz_engine.patterns.settings import Listing, Mining
from trajviz_engine.patterns.tree import TooManyPatterns, Tree

Method = Literal["occurrences", "neighbours", "all_cells"]
METHODS: tuple[Method, ...] = get_args(Method)

READABLE_ARROWS = 350


def mine_patterns(
    data: DatasetLike,
    mining: Mining | None = None,
    listing: Listing | None = None,
    method: Method = "occurrences",
    **parameters: Any,
) -> Patterns:
    """The routes over a grid that many trajectories share, with the periods that each move takes.

    `parameters` are those of `Mining` and `Listing`, such as `cell_size=500, min_support=0.003, kind="closed"`.
    Every `method` returns the same patterns; "neighbours" and "all_cells" are the paper's slow ones.
    The visits are kept with the data, so another threshold costs only the growth.
    """
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    mining, listing = mining or Mining(), listing or Listing()
    for name in parameters.keys() - (known := mining.values() | listing.values()).keys():
        raise unknown_name("parameter", name, known)
    listing = listing.replace(
        **{name: parameters.pop(name) for name in listing.values() if name in parameters}
    )
    mining, data = mining.replace(**parameters), as_dataset(data)
    return list_patterns(data, mine(data, mining, method), mining, listing, method)


def mine(data: Dataset, mining: Mining, method: Method = "occurrences") -> Mined:
    ground = ground_of(data, mining.plane)
    mining = settled(ground, mining)
    sequences = sequences_of(ground, mining)
    threshold = (
        _readable(sequences) if mining.min_support is None else _holders(mining.min_support, sequences)
    )
    return _mined(sequences, mining, threshold, method)


def list_patterns(
    data: Dataset, mined: Mined, mining: Mining, listing: Listing, method: Method = "occurrences"
) -> Patterns:
    """For the top k with no support given, the threshold is halved until there are k or it would explode."""
    nodes = mined.listed(listing)
    while mining.min_support is None and len(nodes) < (listing.top or 0) and mined.threshold > 1:
        try:
            mined = _mined(mined.sequences, mined.settings, mined.threshold // 2, method)
        except TooManyPatterns:
            break
        nodes = mined.listed(listing)
    return Patterns(data, mined, nodes)


def _holders(share: float, sequences: Sequences) -> int:
    """The fewest holders that reach a share. Rounding comes first, as 0.07 × 100 is a shade over 7."""
    return max(1, math.ceil(round(share * sequences.total, 7)))


def _readable(sequences: Sequences) -> int:
    """A threshold that leaves as many arrows as a map can show, but none that only a stray few hold."""
    moves = sequences.moves
    if not len(moves.counts):
        return 1
    arrows = np.flatnonzero(np.diff(moves.starts, prepend=-1) | np.diff(moves.ends, prepend=-1))
    best = np.sort(np.maximum.reduceat(moves.counts, arrows))[-READABLE_ARROWS:]
    stray = min(math.sqrt(sequences.total) / 3, best[-1] / 4)
    return int(min(max(best[0], stray, 2), best[-1]))


def _mined(sequences: Sequences, mining: Mining, threshold: int, method: Method) -> Mined:
    cell_threshold = threshold if mining.cell_support is None else _holders(mining.cell_support, sequences)
    frequent, longest = sequences.cell_counts >= cell_threshold, mining.max_length or math.inf
    scanned: dict[str, list[int]] = {}
    if method == "occurrences":
        levels = grow(sequences, frequent, threshold, longest)
    else:
        levels, scanned[method] = generate_and_scan(
            sequences, frequent, threshold, longest, mining.intervals, all_cells=method == "all_cells"
        )
    if mining.min_support is None or _holders(mining.min_support, sequences) != threshold:
        mining = mining.replace(min_support=threshold / sequences.total)
    tree = Tree.of(sequences.cell_counts, levels)
    return Mined(mining, sequences, tree, frequent, threshold, cell_threshold, scanned)
