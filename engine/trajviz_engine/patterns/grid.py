"""Square cells on a plane, or cells of true size on the Earth.

No square grid fits a globe. So rows are bands of latitude of true height, and each holds the whole number of
cells that makes them nearest to true width, like courses of bricks. Near the origin that is a square grid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.geometry.earth import ECCENTRICITY_SQUARED

LARGEST_INDEX = 2**30
_EQUATOR = 2 * np.pi * 6_378_137.0
_QUARTER_MERIDIAN = 10_001_965.729313
_FLATTENING = 0.0016792203863837  # the third flattening of WGS 84, in which the meridian's series run
_WIDEST_REACH = 5  # columns to a neighbour; more than 2 only beside a pole


def _northing(latitudes: Floats) -> Floats:
    """Metres from the equator along a meridian."""
    angle, n = np.radians(latitudes), _FLATTENING
    even = angle - (1.5 * n - 9 / 16 * n**3) * np.sin(2 * angle) + 15 / 16 * n**2 * np.sin(4 * angle)
    metres: Floats = (even - 35 / 48 * n**3 * np.sin(6 * angle)) * (_QUARTER_MERIDIAN / (np.pi / 2))
    return metres


def _latitude(northing: Floats) -> Floats:
    even, n = np.clip(northing / _QUARTER_MERIDIAN, -1, 1) * (np.pi / 2), _FLATTENING
    angle = even + (1.5 * n - 27 / 32 * n**3) * np.sin(2 * even) + 21 / 16 * n**2 * np.sin(4 * even)
    degrees: Floats = np.degrees(angle + 151 / 96 * n**3 * np.sin(6 * even))
    return degrees


@dataclass(frozen=True)
class Grid:
    """Cells are (column, row), and `origin` is the lower left corner of (0, 0), in the data's coordinates."""

    origin: tuple[float, ...]
    size: float
    geographic: bool

    @cached_property
    def _base(self) -> float:
        return float(_northing(np.array(self.origin[1])))

    def place(self, points: Floats) -> tuple[Floats, Floats]:
        """How far right of the origin points are, in the data's coordinates, and how far up, in rows."""
        right = points[:, 0] - self.origin[0]
        if not self.geographic:
            return right, (points[:, 1] - self.origin[1]) / self.size
        return right - 360 * np.round(right / 360), (_northing(points[:, 1]) - self._base) / self.size

    def heights(self, rows: Floats | Ints) -> Floats:
        """The y or the latitude at which rows begin."""
        up = rows * float(self.size)
        return _latitude(self._base + up) if self.geographic else self.origin[1] + up

    def columns_round(self, rows: Ints) -> Ints:
        """The cells that each row has round the Earth; 0 on a plane."""
        if not self.geographic:
            return np.zeros_like(rows)
        middle = np.radians(self.heights(rows) + self.heights(rows + 1)) / 2
        ring = _EQUATOR * np.cos(middle) / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(middle) ** 2)
        columns: Ints = np.clip(np.round(ring / self.size), 1, 2**60).astype(np.int64)
        return columns

    def widths(self, rows: Ints) -> Floats:
        """The width of each row's cells, in the data's coordinates."""
        return 360 / self.columns_round(rows) if self.geographic else np.full(rows.shape, self.size)

    def cells_at(self, points: Floats) -> Ints:
        right, up = self.place(points)
        rows = np.floor(np.clip(up, -LARGEST_INDEX, LARGEST_INDEX)).astype(np.int64)
        columns = np.floor(np.clip(right / self.widths(rows), -LARGEST_INDEX, LARGEST_INDEX))
        return np.column_stack([_wrapped(columns.astype(np.int64), self.columns_round(rows)), rows])

    def inside(self, cells: Ints, right: float = 0.5, up: float = 0.5) -> Floats:
        """The point at these shares of each cell's sides, by default its centre. Longitudes may pass ±180."""
        x = self.origin[0] + (cells[:, 0] + right) * self.widths(cells[:, 1])
        return np.column_stack([x, (1 - up) * self.heights(cells[:, 1]) + up * self.heights(cells[:, 1] + 1)])

    def corners(self, cells: Ints) -> Floats:
        """(cells, 4, 2), anticlockwise from the lower left."""
        return np.stack([self.inside(cells, *shares) for shares in ((0, 0), (1, 0), (1, 1), (0, 1))], axis=1)

    def adjacent(self, first: Ints, second: Ints) -> Flags:
        """Whether cells are neighbours: at most a row apart, with centres within one and a half widths."""
        near: Flags = (abs(first[:, 1] - second[:, 1]) <= 1) & (first != second).any(axis=1)
        if not self.geographic:
            near &= abs(first[:, 0] - second[:, 0]) <= 1
            return near
        first, second = first[near], second[near]
        one, other = self.widths(first[:, 1]), self.widths(second[:, 1])
        apart = (first[:, 0] + 0.5) * one - (second[:, 0] + 0.5) * other
        near[near] = abs(apart - 360 * np.round(apart / 360)) <= 0.75 * (one + other)
        return near

    def neighbours(self, cells: Ints) -> tuple[Ints, Ints]:
        """Every neighbour of every cell: whose it is, by position in `cells`, and the neighbour."""
        rows = cells[:, 1:] + np.arange(-1, 2)
        beside = np.floor((cells[:, :1] + 0.5) * self.widths(cells[:, 1:]) / self.widths(rows))
        shifts, round_earth = np.arange(2 * _WIDEST_REACH + 1), self.columns_round(rows)[..., None]
        columns = _wrapped(beside.astype(np.int64)[..., None] + shifts - _WIDEST_REACH, round_earth)
        owners, lines, _ = places = np.nonzero((round_earth == 0) | (shifts < round_earth))
        around = np.column_stack([columns[places], rows[owners, lines]])
        near = self.adjacent(cells[owners], around)
        return owners[near], around[near]


def _wrapped(columns: Ints, round_earth: Ints) -> Ints:
    half = round_earth // 2
    return np.where(round_earth > 0, (columns + half) % np.maximum(round_earth, 1) - half, columns)


def packed(cells: Ints) -> Ints:
    """One number for each cell, which sorts by column and then row."""
    return ((cells[..., 0] + LARGEST_INDEX) << 31) + cells[..., 1] + LARGEST_INDEX


def unpacked(keys: Ints) -> Ints:
    return np.column_stack([(keys >> 31) - LARGEST_INDEX, (keys % 2**31) - LARGEST_INDEX])


def positions_in(ordered: Ints, keys: Ints) -> Ints:
    """Where each key is in a sorted array, or −1."""
    if not len(ordered):
        return np.full(keys.shape, -1)
    at = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[at] == keys, at, -1)
