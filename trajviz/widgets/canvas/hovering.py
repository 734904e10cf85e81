"""What is under the pointer, and lighting everything that came from the same points."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from trajviz.widgets import theme
from trajviz.widgets.canvas import strokes
from trajviz.widgets.canvas.painters import matrix_pixels
from trajviz.widgets.canvas.strokes import pen
from trajviz.widgets.canvas.viewport import Viewport
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.figures import Dots, Figure, Labels, Layer, Links, Matrix, Path, Polygons

_REACH = 9.0  # pixels
_MOST_LIT = 600


@dataclass(frozen=True, eq=False)
class Hit:
    """One element of a layer."""

    layer: Layer
    index: int

    @property
    def cell(self) -> tuple[int, int]:
        """The row and column, in a matrix."""
        assert isinstance(self.layer, Matrix)
        return divmod(self.index, int(self.layer.values.shape[1]))

    @property
    def origin(self) -> Floats | None:
        layer = self.layer
        if isinstance(layer, Matrix) and layer.row_origins is not None and layer.column_origins is not None:
            return np.asarray(np.fmin(layer.row_origins[self.cell[0]], layer.column_origins[self.cell[1]]))
        return None if layer.origins is None else layer.origins[self.index]

    @property
    def tip(self) -> str:
        return self.layer.tip(self.index) if self.layer.tip else ""


def hit_at(
    figure: Figure, view: Viewport, x: float, y: float, keys: Collection[str] | None = None
) -> Hit | None:
    """The nearest point or link within reach, or else the topmost area under the pixel."""
    best, best_distance = None, _REACH * theme.current().zoom + 1e-9
    area = None
    for layer in figure.layers:
        linked = layer.origins is not None or getattr(layer, "row_origins", None) is not None
        if not (layer.key in keys if keys is not None else layer.key or layer.tip or linked):
            continue
        if isinstance(layer, Matrix | Polygons):
            index = _area_at(layer, view, x, y)
            area = area if index is None else Hit(layer, index)
            continue
        distances = np.nan_to_num(_distances(layer, view, np.array([x, y])), nan=np.inf)
        if len(distances) and distances.min() <= best_distance:
            best, best_distance = Hit(layer, int(distances.argmin())), distances.min()
    return best or area


def _distances(layer: Layer, view: Viewport, pointer: Floats) -> Floats:
    if isinstance(layer, Path | Dots | Labels):
        offsets = view.pixels(layer.points) - pointer
        return np.hypot(offsets[:, 0], offsets[:, 1])
    if not isinstance(layer, Links):
        return np.empty(0)
    starts = view.pixels(layer.starts)
    steps, offsets = view.pixels(layer.ends) - starts, pointer - starts
    shares = np.clip((steps * offsets).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-9), 0, 1)
    misses = offsets - steps * shares[:, None]
    return np.asarray(np.hypot(*misses.T) + 4)  # a point at a link's end wins over the link


def _area_at(layer: Matrix | Polygons, view: Viewport, x: float, y: float) -> int | None:
    if isinstance(layer, Matrix):
        (left, top, wide, high), (rows, columns) = matrix_pixels(layer, view), layer.values.shape[:2]
        column, row = int((x - left) // wide), rows - 1 - int((y - top) // high)
        return row * columns + column if 0 <= row < rows and 0 <= column < columns else None
    here = view.pixels(layer.corners) - (x, y)
    after = np.roll(here, 1, axis=1)
    turns = here[..., 0] * after[..., 1] - here[..., 1] * after[..., 0]
    inside = np.flatnonzero((turns > 0).all(axis=1) | (turns < 0).all(axis=1))
    return int(inside[-1]) if len(inside) else None


def related(origins: Floats, focus: Floats, nearest: bool) -> Ints:
    """The elements that overlap `focus` on every side that both have; if none does, perhaps the nearest."""
    gaps = np.maximum(origins[:, ::2] - focus[1::2], focus[::2] - origins[:, 1::2])
    gap = np.nan_to_num(np.fmax(gaps[:, 0], gaps[:, 1]), nan=np.inf)
    lit = np.flatnonzero(gap <= 1e-9)
    if not len(lit) and nearest and len(gap) and gap.min() < np.inf:
        return np.array([gap.argmin()])
    return lit[:: len(lit) // _MOST_LIT + 1]


def paint_focus(painter: QPainter, view: Viewport, figure: Figure, hit: Hit) -> None:
    focus = hit.origin
    for layer in figure.layers:
        if isinstance(layer, Matrix):
            _light_matrix(painter, view, layer, hit)
        elif layer is hit.layer:
            _light(painter, view, layer, np.array([hit.index]))
        elif focus is not None and layer.origins is not None:
            one_sided = bool(np.isnan(layer.origins[:1]).any() or np.isnan(focus).any())
            if not one_sided and type(layer) is type(hit.layer) and hit.layer in figure.layers:
                continue  # the element's neighbours share its ends, but are not what it came from
            nearest = one_sided and not isinstance(layer, Polygons) and _covers(layer.origins, focus)
            _light(painter, view, layer, related(layer.origins, focus, nearest))


def _covers(origins: Floats, focus: Floats) -> bool:
    """Whether the focus lies among the layer's elements, rather than past a partly drawn layer's end."""
    return bool(len(origins) and (np.fmax.reduce(origins[:, 1::2]) + 1 >= focus[::2]).any())


def _light(painter: QPainter, view: Viewport, layer: Layer, lit: Ints) -> None:
    colours = theme.current()
    if not len(lit):
        return
    if isinstance(layer, Path | Dots):
        pixels = view.pixels(layer.points[lit])
        sizes = (13, 10, 7) if len(lit) < 4 else (8, 0, 5.5)
        for colour, size in zip(("ink", "paper", layer.colour), sizes):
            if size:
                strokes.discs(painter, view, pixels, colours.colour(colour), size)
    elif isinstance(layer, Links):
        stroke = pen(colours.colour("ink"), 2.2 if len(lit) < 20 else 1)
        strokes.segments(painter, view, view.pixels(layer.starts[lit]), view.pixels(layer.ends[lit]), stroke)
    elif isinstance(layer, Polygons):
        painter.setPen(pen(colours.colour("ink"), 1.6))
        painter.setBrush(colours.colour(layer.colour, 0.3))
        for corners in view.pixels(layer.corners[lit]):
            painter.drawPolygon(strokes.polygon(corners))


def _light_matrix(painter: QPainter, view: Viewport, layer: Matrix, hit: Hit) -> None:
    colours, focus = theme.current(), hit.origin
    (left, top, wide, high), shape = matrix_pixels(layer, view), layer.values.shape[:2]
    spans = [(0, shape[0]), (0, shape[1])]
    if layer is hit.layer:
        spans = [(at, at + 1) for at in hit.cell]
    elif focus is not None:
        for side, origins in enumerate((layer.row_origins, layer.column_origins)):
            if origins is not None and len(lit := related(origins, focus, True)):
                spans[side] = int(lit[0]), int(lit[-1]) + 1
    if spans != [(0, shape[0]), (0, shape[1])]:
        (first_row, stop_row), (first_column, stop_column) = spans
        corner = QPointF(left + first_column * wide, top + (shape[0] - stop_row) * high)
        box = QRectF(0, 0, (stop_column - first_column) * wide, (stop_row - first_row) * high).translated(
            corner
        )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in ("paper", 3.5), ("ink", 1.4):
            painter.setPen(pen(colours.colour(colour), width))
            painter.drawRect(box.adjusted(-1, -1, 1, 1))


def paint_tip(painter: QPainter, view: Viewport, x: float, y: float, tip: str) -> None:
    colours = theme.current()
    painter.setFont(colours.font(12))
    flags = Qt.TextFlag.TextWordWrap
    box = painter.boundingRect(QRectF(0, 0, max(view.width - 20, 60), 400), flags, tip).adjusted(-6, -4, 6, 4)
    left = x + 14 if x + 16 + box.width() < view.width else max(1.0, x - 14 - box.width())
    box.moveTo(left, y + 16 if y + 18 + box.height() < view.height else max(1.0, y - 12 - box.height()))
    painter.setPen(pen(colours.colour("faint")))
    painter.setBrush(colours.colour("paper", 0.95))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(colours.colour("ink"))
    painter.drawText(box.adjusted(6, 4, 0, 0), flags, tip)
