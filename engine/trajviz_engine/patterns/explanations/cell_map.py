"""Cells, and arrows between them, on the map's plane."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Dots, Figure, Layer, Links, Polygons, Scale
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.maps.backdrop import backdrop
from trajviz_engine.maps.projection import WorldFrame, ground_scale, map_box, map_figure, map_frame
from trajviz_engine.patterns.grid import Grid, packed, unpacked
from trajviz_engine.patterns.mining import READABLE_ARROWS
from trajviz_engine.patterns.results import Patterns

LEFT, RIGHT = (0, 0, 1, 3), (0, 3, 1, 2)
"""The places of a map and of the chart beside it."""

_MOST_ARROWS = 1200
_READABLE_CELLS = 45  # across the map
_STRAY = 0.01  # of all support, on each side
_MOVES_READ = 200_000
_MOST_COLOURS = 6
_WIDEST = 5.0  # pixels


def cell_name(cell: Ints) -> str:
    """Its space does not break, so a caption never wraps inside the brackets."""
    return f"[{cell[0]},\N{NO-BREAK SPACE}{cell[1]}]".replace("-", "−")


def support_text(found: Patterns, count: int) -> str:
    return f"{count:,} of {found.total:,} {found.settings.count} ({share_text(count / found.total)})"


def share_text(share: float) -> str:
    return text.quantity(100 * share, "%", 3)


@dataclass(frozen=True, eq=False)
class CellMap:
    ground: Dataset
    grid: Grid
    frame: Frame

    @classmethod
    def of(cls, ground: Dataset, grid: Grid) -> "CellMap":
        return cls(ground, grid, map_frame(ground))

    def local(self, cells: Ints) -> "CellMap":
        """The map on which these cells look square: a world map would shear them."""
        if not isinstance(self.frame, WorldFrame):
            return self
        return dataclasses.replace(self, frame=Frame.around(self.grid.inside(cells), True))

    def centres(self, cells: Ints) -> Floats:
        return self.frame.to_plane(self.grid.inside(cells))

    def corners(self, cells: Ints) -> Floats:
        """A cell on a world map's seam is cut down to the side that has its centre."""
        corners = self.grid.corners(cells)
        if isinstance(self.frame, WorldFrame):
            centres = self.grid.inside(cells)
            east = self.frame.east_of_centre(centres)[:, None] + corners[..., 0] - centres[:, :1]
            corners[..., 0] = self.frame.centre[0] + np.clip(east, -179.9999, 179.9999)
        return self.frame.to_plane(corners.reshape(-1, 2)).reshape(-1, 4, 2)

    def around(self, cells: Ints, rings: int = 1) -> Ints:
        """These cells and those within so many moves of them."""
        for _ in range(rings):
            cells = unpacked(np.unique(packed(np.vstack([cells, self.grid.neighbours(cells)[1]]))))
        return cells

    def lines(self, cells: Ints) -> Polygons:
        return Polygons(self.corners(cells), colour="faint", fill=0.0, width=1.0, opacity=0.4, fit=False)

    def arrows(self, starts: Ints, ends: Ints, aside: float) -> tuple[Floats, Floats]:
        """From centre to centre, shortened, and moved to the right so that the way back has room."""
        tails, tips = self.centres(starts), self.centres(ends)
        if isinstance(self.frame, WorldFrame):
            across = abs(tips - tails)[:, 0] > self.frame.half_width(tails[:, 1])
            tips[across, 0] = np.sign(tails[across, 0]) * self.frame.half_width(tips[across, 1])
        moves = tips - tails
        right = (
            moves[:, ::-1]
            * (1, -1)
            / np.maximum(np.hypot(*moves.T), 1e-300)[:, None]
            * aside
            * self.grid.size
        )
        return tails + 0.1 * moves + right, tips - 0.1 * moves + right

    def box(self, cells: Ints, margin: float = 1.0) -> Floats:
        """The low and the high corner of the cells with a margin of so many cells; of all the data if none."""
        if not len(cells):
            return map_box(self.ground)
        centres, reach = self.centres(cells), (margin + 0.5) * self.grid.size
        return np.array([centres.min(axis=0) - reach, centres.max(axis=0) + reach])

    def background(self, box: Floats, tracks: Ints | None = None) -> list[Layer]:
        """The data behind a box that the figure then fits. The image moves in steps, so that it is reused."""
        side = 2 ** (math.ceil(2 * math.log2(1.45 * (np.ptp(box, axis=0).max() or 1))) / 2)
        middle = np.round(box.mean(axis=0) / side * 16) * side / 16
        everything = map_box(self.ground)
        span = np.ptp(everything, axis=0)
        whole = side > 1.3 * span.max() and (abs(box - everything.mean(axis=0)) <= 0.6 * span).all()
        covered = None if whole else [middle - side / 2, middle + side / 2]
        layers = backdrop(self.ground, box=covered, tracks=tracks)
        quiet = (dataclasses.replace(layer, fit=False, opacity=0.55 * layer.opacity) for layer in layers)
        return [*quiet, Dots(box, opacity=0.0)]

    def figure(
        self, title: str, layers: Sequence[Layer], key: str, cell: tuple[int, int, int, int] | None = None
    ) -> Figure:
        """It has a scale bar and no axes, whose lines would be taken for those of the cells."""
        options = {"frame": self.frame, "axes": False, "scale_bar": partial(ground_scale, self.frame)}
        return map_figure(self.ground, title, layers, key=key, cell=cell, **options)


@dataclass(frozen=True, eq=False)
class Flows:
    """An arrow for each move between two cells, standing for the best supported pattern that makes it."""

    found: Patterns
    starts: Ints
    ends: Ints
    intervals: Ints
    patterns: Ints
    complete: bool

    @classmethod
    def of(cls, found: Patterns) -> "Flows":
        read = int(np.searchsorted(found.offsets[:-1], _MOVES_READ))
        patterns = np.repeat(np.arange(read), found.lengths[:read])
        moves = np.flatnonzero(patterns[1:] == patterns[:-1]) + 1
        pairs = found.cells[moves - 1] * len(found.table) + found.cells[moves]
        moves = moves[np.sort(np.unique(pairs, return_index=True)[1])]
        complete, moves = read == len(found) and len(moves) <= _MOST_ARROWS, moves[:_MOST_ARROWS]
        starts, ends = found.table[found.cells[moves - 1]], found.table[found.cells[moves]]
        return cls(found, starts, ends, found.intervals[moves], patterns[moves], complete)

    @property
    def cells(self) -> Ints:
        return unpacked(np.unique(packed(np.vstack([self.starts, self.ends]))))

    @property
    def focus(self) -> Ints:
        """The cells to zoom to: those of the strongest arrows, so that a lower support leaves the map in place.

        On a map too large to read, a few weak arrows far from the rest do not count.
        """
        cells = np.vstack([self.starts[:READABLE_ARROWS], self.ends[:READABLE_ARROWS]])
        if not len(cells) or np.ptp(cells, axis=0).max() <= _READABLE_CELLS:
            return cells
        weights = np.tile(self.found.counts[self.patterns[:READABLE_ARROWS]], 2)
        low, high = np.quantile(cells, (_STRAY, 1 - _STRAY), axis=0, weights=weights, method="inverted_cdf")
        near: Ints = cells[((cells >= low - 3) & (cells <= high + 3)).all(axis=1)]
        return near

    @property
    def groups(self) -> dict[str, Ints]:
        """The key of each layer, and its arrows."""
        mining = self.found.settings
        if mining.ignore_time or mining.intervals > _MOST_COLOURS:
            return {"flows": np.arange(len(self.patterns))} if len(self.patterns) else {}
        return {f"flows {each}": np.flatnonzero(self.intervals == each) for each in np.unique(self.intervals)}

    def layers(self, atlas: CellMap) -> list[Layer]:
        found, mining = self.found, self.found.settings
        tails, tips = atlas.arrows(self.starts, self.ends, aside=0.14)
        counts = found.counts[self.patterns]
        across = np.ptp(atlas.box(self.focus), axis=0).max() / atlas.grid.size
        widths = 0.8 + counts / counts.max(initial=1) * np.clip(_WIDEST * 20 / (across + 1), 2.2, _WIDEST)
        layers: list[Layer] = []
        for key, some in self.groups.items():
            tip = partial(self._tip, some)
            links = Links(tails[some], tips[some], widths[some], arrows=True, key=key, tip=tip, fit=False)
            if key != "flows":
                interval = int(self.intervals[some[0]])
                layers.append(dataclasses.replace(links, name=f"Δ = {interval}", colour=interval))
            elif mining.ignore_time:
                scale = Scale("support", 0, counts[0] / found.total, text=share_text)
                layers.append(dataclasses.replace(links, values=counts / found.total, scale=scale))
            else:
                scale = Scale("Δ (periods)", 0, max(1, int(self.intervals.max())))
                layers.append(dataclasses.replace(links, values=self.intervals.astype(float), scale=scale))
        return layers

    def _tip(self, arrows: Ints, index: int) -> str:
        pattern = self.found[int(self.patterns[arrows[index]])]
        return f"{pattern!s:.200}\n{support_text(self.found, pattern.count)}"
