"""The street plan of the synthetic city, in metres from its centre, and the quickest routes on it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_array

from trajviz_engine.compiled import Floats, Ints

_REACH = 18  # blocks from the centre to the edge
_BLOCK = 215.0
_AVENUES = (-13, -7, 0, 6, 12)  # the columns, and the rows, that are main roads
_RIVER_ROW = -4  # the river runs between this row and the one below
_BRIDGES = (-13, 0, 6, 12)
_PARKS = ((-4, 9, 2.5, 2.5), (9, -10, 2.5, 1.5), (15, 3, 1.5, 2.5))  # column, row, half width, half height
_STREET_SPEED, _AVENUE_SPEED = 5.8, 9.0  # m/s


@dataclass(frozen=True)
class Streets:
    crossings: Floats
    seconds: Floats
    """The usual time from each crossing to each neighbour; 0 where no street joins them."""

    @classmethod
    def plan(cls, random: np.random.Generator) -> "Streets":
        """A bent grid with avenues and two boulevards, cut by a river and parks."""
        column, row = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1)
        edge = _REACH * (0.99 + 0.05 * np.sin(5 * np.arctan2(row, column) + 1))
        built = np.abs(column) ** 3 + np.abs(row) ** 3 <= edge**3
        for x, y, width, height in _PARKS:
            built &= (np.abs(column - x) > width) | (np.abs(row - y) > height)
        column, row = column[built], row[built]

        a, b = np.nonzero(np.triu((abs(column - column[:, None]) < 2) & (abs(row - row[:, None]) < 2), 1))
        upright, level = column[a] == column[b], row[a] == row[b]
        avenue = upright & np.isin(column[a], _AVENUES) | level & np.isin(row[a], (*_AVENUES, _RIVER_ROW))
        boulevard = (abs(column[a]) == row[a]) & (abs(column[b]) == row[b])
        boulevard |= (column[a] - row[a] == 7) & (column[b] - row[b] == 7) & (row[a] < -7)
        wet = (row[a] >= _RIVER_ROW) != (row[b] >= _RIVER_ROW)
        street = (upright | level) & (random.random(len(a)) > 0.06)
        kept = np.where(wet, upright & np.isin(column[a], _BRIDGES), street | avenue | boulevard)
        a, b, main = a[kept], b[kept], (avenue | boulevard)[kept]

        x, y = column * _BLOCK, row * _BLOCK - 130 * (row < _RIVER_ROW) + 65
        meander = 420 * np.sin(x / 1150 + 0.6) * np.exp(-(((y - _RIVER_ROW * _BLOCK) / 2100) ** 2))
        crossings = np.column_stack([x + 190 * np.sin(y / 1500) * np.cos(x / 2600), y + meander])
        speeds = np.where(main, _AVENUE_SPEED, _STREET_SPEED) * random.uniform(0.9, 1.1, len(a))
        seconds = np.zeros((len(crossings), len(crossings)))
        seconds[a, b] = seconds[b, a] = np.linalg.norm(crossings[a] - crossings[b], axis=1) / speeds
        _, part = csgraph.connected_components(csr_array(seconds))
        joined = part == np.bincount(part).argmax()
        return cls(crossings[joined], seconds[np.ix_(joined, joined)])

    def routes(self, origins: Ints, destinations: Ints) -> tuple[Ints, Ints]:
        """The crossings of all routes in one array, and how many each route has."""
        goals, goal = np.unique(destinations, return_inverse=True)
        _, towards = csgraph.dijkstra(csr_array(self.seconds), indices=goals, return_predecessors=True)
        visited = [origins]
        while (visited[-1] >= 0).any():
            visited.append(np.where(visited[-1] >= 0, towards[goal, np.maximum(visited[-1], 0)], -1))
        padded = np.column_stack(visited)
        return padded[padded >= 0], (padded >= 0).sum(axis=1)
