"""Frequent patterns as a tree: each is a shorter pattern and one more move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from trajviz_engine.compiled import Flags, Ints
from trajviz_engine.core.dataset import offsets_of
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import stop_if_cancelled

MOST_PATTERNS = 500_000


class TooManyPatterns(InputError):
    """The output would pass a stated limit."""


@dataclass(frozen=True, eq=False)
class Level:
    """Patterns, sorted by `prefix`, `last` and `interval`. Cells are rows of the table of visited cells."""

    prefix: Ints
    """The pattern without its last cell."""
    suffix: Ints
    """The pattern without its first cell."""
    first: Ints
    last: Ints
    interval: Ints
    """The periods that the last move takes."""
    count: Ints


def require_few(levels: Sequence[Level], threshold: int) -> None:
    if sum(len(level.count) for level in levels) > MOST_PATTERNS:
        raise TooManyPatterns(
            f"Mining stopped at the limit of {MOST_PATTERNS:,} patterns, at {len(levels) + 1} cells, with a support "
            f"of {threshold:,} needed. Raise the support (--min-support), or set larger cells (--cell-size) or a "
            "longest pattern (--max-length)."
        )


@dataclass(frozen=True, eq=False)
class Tree(Level):
    """All levels in one. It begins with every visited cell, as patterns of one cell that are their own prefix."""

    bounds: Ints
    """Patterns of k cells are those from `bounds[k - 1]` up to `bounds[k]`."""

    @classmethod
    def of(cls, cell_counts: Ints, levels: Sequence[Level]) -> "Tree":
        """From the levels of two cells and more, whose prefixes and suffixes count within the level before."""
        cells = np.arange(len(cell_counts))
        levels = [Level(cells, cells, cells, cells, np.zeros_like(cells), cell_counts), *levels]
        sizes = [len(level.count) for level in levels]
        bounds = offsets_of(sizes)
        prefix, suffix, first, last, interval, count = (
            np.concatenate([getattr(level, field.name) for level in levels]) for field in fields(Level)
        )
        shift = np.repeat(np.append(0, bounds[:-2]), sizes)
        return cls(prefix + shift, suffix + shift, first, last, interval, count, bounds)

    @cached_property
    def length(self) -> Ints:
        return np.repeat(np.arange(1, len(self.bounds)), np.diff(self.bounds))

    def beginnings(self, patterns: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Take cell after cell off the patterns' ends. Yields which are left, by position, and what is left."""
        left = np.arange(len(patterns))
        while len(left):
            stop_if_cancelled()
            yield left, patterns
            longer = patterns >= self.bounds[1]
            left, patterns = left[longer], self.prefix[patterns[longer]]

    def unextended(self, same_support: bool) -> Flags:
        """The maximal patterns, or with `same_support` the closed ones.

        If any longer pattern holds one, then so does a pattern that is just one cell longer.
        """
        kept, longer = np.ones(len(self.count), bool), slice(self.bounds[1], None)
        for parts in self.prefix[longer], self.suffix[longer]:
            kept[parts[self.count[parts] == self.count[longer]] if same_support else parts] = False
        return kept

    def passing(self, cell: int) -> Flags:
        passes: Flags = self.last == cell
        for level in map(slice, self.bounds[1:], self.bounds[2:]):
            passes[level] |= passes[self.prefix[level]]
        return passes
