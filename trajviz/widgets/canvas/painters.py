"""One painter for each kind of layer."""

import math
from functools import singledispatch
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter, QPainterPath, QTransform

from trajviz.widgets import theme
from trajviz.widgets.canvas import strokes
from trajviz.widgets.canvas.strokes import pen
from trajviz.widgets.canvas.viewport import Viewport, layer_points
from trajviz_engine.compiled import Floats
from trajviz_engine.core.figures import Band, Dots, Labels, Layer, Links, Matrix, Path, Polygons

_PIXELS_BETWEEN_ARROWS = 170
_DEPTH_SLICES = 6

_images: WeakKeyDictionary[Matrix, tuple[str, QImage]] = WeakKeyDictionary()


def colour_of(layer: Layer, opacity: float = 1.0) -> QColor:
    return theme.current().colour(layer.colour, layer.opacity * opacity)


@singledispatch
def paint(layer: Layer, painter: QPainter, view: Viewport) -> None:
    raise TypeError(f"{type(layer).__name__} is not a kind of layer")


@paint.register
def _path(layer: Path, painter: QPainter, view: Viewport) -> None:
    if not len(layer.points):
        return
    pixels, colour = view.pixels(layer.points), colour_of(layer)
    if view.orbit is None or layer.dashed or len(pixels) < 3:
        strokes.polyline(painter, view, pixels, pen(colour, layer.width, layer.dashed))
    else:
        _with_depth(layer, painter, view, pixels)
    if layer.dots or len(pixels) == 1:
        strokes.discs(painter, view, pixels, colour, layer.width + 2.6)
    if layer.arrows:
        _direction_marks(painter, view, pixels, colour, layer.width)


def _with_depth(layer: Path, painter: QPainter, view: Viewport, pixels: Floats) -> None:
    """Nearer stretches are wider."""
    reach = float(np.linalg.norm(np.ptp(view.box, axis=0) * view.stretch)) or 1.0
    nearness = np.nan_to_num(view.camera(layer.points)[1:, 2] / reach * 1.5 + 0.5)
    slices = np.clip(nearness * _DEPTH_SLICES, 0, _DEPTH_SLICES - 1).astype(int)
    for depth in np.unique(slices):
        stroke = pen(colour_of(layer), layer.width * (0.6 + 0.9 * depth / (_DEPTH_SLICES - 1)))
        strokes.segments(painter, view, pixels[:-1][slices == depth], pixels[1:][slices == depth], stroke)


def _direction_marks(painter: QPainter, view: Viewport, pixels: Floats, colour: QColor, width: float) -> None:
    """A ring at the start, and heads along the way and at the end."""
    pixels = pixels[np.isfinite(pixels[:, 0])]
    along = np.r_[0, np.hypot(*np.diff(pixels, axis=0).T).cumsum()]
    if along[-1] > 14:
        count = int(min(along[-1] / _PIXELS_BETWEEN_ARROWS + 1, 14))
        marks = np.linspace(0, along[-1], count + 1)[1:]
        tips, tails = (
            np.column_stack([np.interp(at, along, axis) for axis in pixels.T]) for at in (marks, marks - 8)
        )
        strokes.arrowheads(painter, view, tips + (tips - tails) * 0.3, tips - tails, colour, 7 + 2 * width)
    strokes.discs(painter, view, pixels[:1], colour, 6 + 2 * width)
    strokes.discs(painter, view, pixels[:1], theme.current().colour("paper"), 2 + 1.5 * width)


@paint.register
def _dots(layer: Dots, painter: QPainter, view: Viewport) -> None:
    draw = strokes.rings if layer.hollow else strokes.discs
    draw(painter, view, view.pixels(layer.points), colour_of(layer), layer.size)


@paint.register
def _links(layer: Links, painter: QPainter, view: Viewport) -> None:
    starts, ends = view.pixels(layer.starts), view.pixels(layer.ends)
    widths = np.broadcast_to(np.round(np.multiply(layer.width, 4)) / 4, len(starts))
    levels = np.zeros(len(starts), np.uint8)
    if layer.scale is not None and layer.values is not None:
        levels = strokes.shades(layer.values, layer.scale) // 8
    # Links that look alike go in one call.
    looks, groups = np.unique(levels * 1000.0 + widths, return_inverse=True)
    for look in range(len(looks)):
        members = np.flatnonzero(groups == look)
        colour, width = colour_of(layer), float(widths[members[0]])
        if layer.scale is not None and layer.values is not None:
            colour = strokes.ramp_colours(layer.values[members[:1]], layer.scale, layer.opacity)[0]
        tails, tips = starts[members], ends[members]
        stops = tips
        if layer.arrows:
            lengths = np.maximum(np.hypot(*(tips - tails).T), 1e-9)[:, None]
            head = min(6 + 1.9 * width, max(3.0, float(np.median(lengths)) * 0.6))
            strokes.arrowheads(painter, view, tips, tips - tails, colour, head)
            stops = tips - (tips - tails) * np.minimum(1, 0.75 * head * theme.current().zoom / lengths)
        strokes.segments(painter, view, tails, stops, pen(colour, width, layer.dashed))


@paint.register
def _band(layer: Band, painter: QPainter, view: Viewport) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour_of(layer, 0.2))
    painter.drawPolygon(strokes.polygon(view.pixels(layer_points(layer))))


@paint.register
def _polygons(layer: Polygons, painter: QPainter, view: Viewport) -> None:
    if not len(layer.corners):
        return
    corners = view.pixels(layer.corners)
    seen = strokes.in_view(view, corners.min(axis=1), corners.max(axis=1))
    corners = corners[seen]
    painter.setPen(Qt.PenStyle.NoPen)
    if layer.fill and len(corners):
        fills = [colour_of(layer, layer.fill)] * len(corners)
        if layer.scale is not None and layer.values is not None:
            fills = list(strokes.ramp_colours(layer.values[seen], layer.scale, layer.opacity * layer.fill))
        # Qt fills one polygon of many hundred pieces slowly, and Python makes many calls slowly.
        flat, size = strokes.polygon(corners.reshape(-1, 2)), corners.shape[1]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(corners) < 200)
        for index, fill in enumerate(fills):
            if not index or fill is not fills[index - 1]:
                painter.setBrush(fill)
            painter.drawPolygon(flat.mid(index * size, size))
        painter.restore()
    if layer.width:
        starts, ends = corners.reshape(-1, 2), np.roll(corners, 1, axis=1).reshape(-1, 2)
        strokes.segments(painter, view, starts, ends, pen(colour_of(layer), layer.width))


def _image(layer: Matrix) -> QImage:
    colours = theme.current()
    if layer not in _images or _images[layer][0] != colours.name:
        cells, tinted = layer.values[::-1], layer.scale is None and layer.values.ndim == 2
        if layer.scale is not None:
            rgba = colours.ramp(layer.scale.palette).view(np.uint32)[strokes.shades(cells, layer.scale), 0]
            rgba[~np.isfinite(cells)] = 0
            cells = rgba
        cells = np.ascontiguousarray(cells, np.uint8 if tinted else None)
        kind = QImage.Format.Format_Indexed8 if tinted else QImage.Format.Format_RGBA8888
        image = QImage(cells.data, cells.shape[1], len(cells), cells[0].nbytes, kind)
        if tinted:
            tint = colours.colour(layer.colour).rgb() & 0xFFFFFF
            image.setColorTable([alpha << 24 | tint for alpha in range(256)])
        _images[layer] = colours.name, image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    return _images[layer][1]


def matrix_pixels(layer: Matrix, view: Viewport) -> tuple[float, float, float, float]:
    """The left and top edge, and a cell's width and height. An image in a 3D plot lies on the screen."""
    left, bottom, right, top = layer.box
    (pixel_x, pixel_y), (rows, columns) = view.pixel, layer.values.shape[:2]
    x, y = (left - view.x_range[0]) / pixel_x, (view.y_range[1] - top) / pixel_y
    return x, y, (right - left) / pixel_x / columns, (top - bottom) / pixel_y / rows


@paint.register
def _matrix(layer: Matrix, painter: QPainter, view: Viewport) -> None:
    rows, columns = layer.values.shape[:2]
    x, y, wide, high = matrix_pixels(layer, view)
    if not wide > 0 < high:
        return
    first_column, stop_column = (
        int(np.clip(edge, 0, columns)) for edge in (-x / wide, (view.width - x) / wide + 1)
    )
    first_row, stop_row = (int(np.clip(edge, 0, rows)) for edge in (-y / high, (view.height - y) / high + 1))
    source = QRectF(first_column, first_row, stop_column - first_column, stop_row - first_row)
    if source.isEmpty():
        return
    target = QRectF(
        x + first_column * wide, y + first_row * high, source.width() * wide, source.height() * high
    )
    image = _image(layer)
    painter.save()
    painter.setOpacity(layer.opacity)
    painter.setRenderHint(
        QPainter.RenderHint.SmoothPixmapTransform, bool(layer.smooth or max(wide, high) < 0.9)
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    # Qt's SVG writer ignores a source rectangle.
    part = image if source.toRect() == image.rect() else image.copy(source.toRect())
    density = painter.device().devicePixelRatioF()
    on_pixels = painter.paintEngine().type() == QPaintEngine.Type.Raster
    if not on_pixels and not layer.smooth and min(wide, high) > 1.5:  # SVG viewers would blur large cells
        factors = (
            min(math.ceil(2 * side), 2000 // count + 1)
            for side, count in ((wide, part.width()), (high, part.height()))
        )
        part = part.transformed(QTransform.fromScale(*factors))
    elif on_pixels and max(wide, high) * density < 0.6:
        # A painter samples four pixels only, and so breaks thin lines when it shrinks an image this much.
        size = (target.size() * density).toSize().expandedTo(QSize(1, 1))
        part = part.scaled(
            size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
    painter.drawImage(target, part)
    painter.restore()
    zoom = theme.current().zoom
    if layer.cell_text is None or wide < 22 * zoom or high < 14 * zoom:
        return
    painter.setFont(theme.current().font(11 if wide > 36 * zoom else 9))
    for row in range(first_row, stop_row):
        for column in range(first_column, stop_column):
            if np.isfinite(value := layer.values[rows - 1 - row, column]):
                painter.setPen(readable_on(image.pixelColor(column, row)))
                text = layer.cell_text(float(value))
                if painter.fontMetrics().horizontalAdvance(text) < wide:
                    strokes.text_at(painter, x + (column + 0.5) * wide, y + (row + 0.5) * high, text)


def readable_on(background: QColor) -> QColor:
    if background.alphaF() < 0.5:
        return theme.current().colour("ink")
    brightness = 0.3 * background.redF() + 0.59 * background.greenF() + 0.11 * background.blueF()
    return QColor(theme.LIGHT.ink if brightness > 0.56 else theme.LIGHT.paper)


@paint.register
def _labels(layer: Labels, painter: QPainter, view: Viewport) -> None:
    colours = theme.current()
    pixels = view.pixels(layer.points) + np.multiply(layer.offset, (colours.zoom, -colours.zoom))
    painter.setFont(colours.font(layer.size, bold=layer.badge))
    metrics = painter.fontMetrics()
    for index in np.flatnonzero(strokes.in_view(view, pixels, pixels)).tolist():
        (x, y), text = pixels[index], layer.texts[index]
        size = metrics.size(0, text)
        height = size.height() + 3 * layer.badge
        width = max(size.width() + (10 if layer.badge else 4), height * layer.badge)
        x += width / 2 * (layer.anchor == "left")
        pill = QPainterPath()
        radius = min(height, metrics.height() + 3) / 2 if layer.badge else 3
        pill.addRoundedRect(
            QRectF(0, 0, width, height).translated(QPointF(x - width / 2, y - height / 2)), radius, radius
        )
        painter.fillPath(pill, colour_of(layer) if layer.badge else colours.colour("paper", 0.75))
        painter.setPen(readable_on(colour_of(layer)) if layer.badge else colour_of(layer))
        strokes.text_at(painter, x, y, text)
