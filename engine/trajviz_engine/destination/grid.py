"""The square grid that a city is cut into, and where to put it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.errors import InputError
from trajviz_engine.geometry.earth import Frame

Cell: TypeAlias = tuple[int, int]
"""Column and row, from 0 at the south-west corner."""

_PLACES_A_SIDE = 36  # the centres tried across the width of a grid


@dataclass(frozen=True)
class Grid:
    """`cells` × `cells` squares of side `size`. A geographic grid lies on a plane about its own centre.

    Arrays number the cells row by row.
    """

    center: tuple[float, float]
    cells: int
    size: float
    geographic: bool

    @property
    def count(self) -> int:
        return self.cells**2

    @property
    def frame(self) -> Frame:
        return Frame(self.center if self.geographic else None)

    @property
    def middle(self) -> Floats:
        """The centre, on `frame`'s plane."""
        return np.zeros(2) if self.geographic else np.array(self.center)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        (x, y), half = self.middle.tolist(), self.cells * self.size / 2
        return x - half, y - half, x + half, y + half

    @cached_property
    def centres(self) -> Floats:
        rows, columns = np.divmod(np.arange(self.count), self.cells)
        return np.asarray((np.column_stack([columns, rows]) + 0.5) * self.size + self.box[:2])

    @cached_property
    def apart(self) -> Floats:
        """The distance between each two cells, in cells."""
        rows, columns = np.divmod(np.arange(self.count), self.cells)
        return np.asarray(np.hypot(rows[:, None] - rows, columns[:, None] - columns))

    def nearest(self, among: Flags) -> Ints:
        """For each cell, the nearest of the marked ones."""
        return np.asarray(np.where(among, self.apart, np.inf).argmin(axis=1))

    def locate(self, flat: Floats) -> Ints:
        """The cell of each point on the plane, or −1 outside the grid."""
        column, row = (np.floor((flat[:, axis] - self.box[axis]) / self.size) for axis in (0, 1))
        inside = (column >= 0) & (column < self.cells) & (row >= 0) & (row < self.cells)
        return np.where(inside, row * self.cells + column, -1).astype(np.int64)

    def cell_at(self, x: float, y: float) -> Cell:
        """The cell of a position in the data's coordinates: longitude and latitude, if geographic."""
        number = (
            int(self.locate(self.frame.to_plane(np.array([[x, y]], float)))[0])
            if abs(x + y) < math.inf
            else -1
        )
        if number < 0:
            middle = "{:.7g}, {:.7g}".format(*self.center)
            raise InputError(
                f"The position {x:g}, {y:g} lies outside the grid, which is centred on {middle}."
            )
        return self.cell(number)

    def position(self, cell: Cell) -> tuple[float, float]:
        """The centre of a cell in the data's coordinates."""
        x, y = self.frame.from_plane(self.centres[[self.number(cell)]])[0].tolist()
        return x, y

    def cell(self, number: int | np.integer[Any]) -> Cell:
        row, column = divmod(int(number), self.cells)
        return column, row

    def number(self, cell: Cell) -> int:
        if not is_cell(cell, self.cells):
            raise InputError(
                f"There is no cell {cell!r:.60}. Give a column and a row, each from 0 to {self.cells - 1}."
            )
        return int(cell[1] * self.cells + cell[0])


def is_cell(value: Any, cells: int) -> bool:
    pair = isinstance(value, tuple | list | np.ndarray) and len(value) == 2
    return pair and all(isinstance(part, int | np.integer) and 0 <= part < cells for part in value)


def cell_name(cell: Cell) -> str:
    return f"({cell[0]}, {cell[1]})"


def densest(low: Floats, high: Floats, width: float) -> tuple[Floats, float]:
    """The centre of the square of this width that holds most boxes whole, and the share that it holds.

    Of centres that are nearly as good, it takes the middle one, so that the trips do not hug an edge.
    """
    middles = (low + high) / 2
    _, tiles, counts = np.unique(np.floor(middles / width), axis=0, return_inverse=True, return_counts=True)
    start = np.median(middles[tiles.ravel() == counts.argmax()], axis=0)
    places = start + np.linspace(-width, width, 2 * _PLACES_A_SIDE + 1)[:, None]
    fits = (high[:, None] < places + width / 2) & (low[:, None] >= places - width / 2)
    held = fits[..., 0].T.astype(np.float32) @ fits[..., 1].astype(np.float32)
    good = np.argwhere(held >= 0.98 * held.max())
    column, row = good[np.linalg.norm(good - good.mean(axis=0), axis=1).argmin()]
    return np.array([places[column, 0], places[row, 1]]), float(held[column, row]) / len(low)
