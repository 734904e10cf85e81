"""The strip above a plot: its title, legend and colour bar. It never covers the data."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from trajviz.widgets import theme
from trajviz.widgets.canvas.painters import colour_of
from trajviz.widgets.canvas.strokes import faults_reported, pen
from trajviz_engine.core import text
from trajviz_engine.core.figures import Band, Dots, Figure, Labels, Layer, Links, Path, Polygons, Scale

_LINE, _SWATCH, _BAR, _GAP, _INDENT = 18, 22, 70, 13, 8
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def _scale_texts(scale: Scale) -> tuple[str, str]:
    low, high = (scale.text(end) if scale.text else text.number(end, 3) for end in (scale.low, scale.high))
    return f"{scale.label}  {low} ", f" {high}"


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure("", ())

    def _entries(self) -> Iterator[tuple[str | Layer | Scale, QRectF]]:
        """Each entry with its place; a full line wraps."""
        colours, figure = theme.current(), self.figure
        zoom, room = colours.zoom, max(self.width() - _INDENT, 1)
        width_of = QFontMetricsF(colours.font(11)).horizontalAdvance
        scales = {s.label: s for layer in figure.layers if (s := getattr(layer, "scale", None)) and s.label}
        named = {layer.name: layer for layer in figure.layers if layer.name}
        entries: list[tuple[str | Layer | Scale, float]] = [
            (figure.title, QFontMetricsF(colours.font(13, True)).horizontalAdvance(figure.title) + 1),
            *((layer, _SWATCH * zoom + min(width_of(name) + 1, 220 * zoom)) for name, layer in named.items()),
            *((scale, sum(map(width_of, _scale_texts(scale))) + _BAR * zoom) for scale in scales.values()),
        ]
        x = y = 0.0
        for entry, width in entries[not figure.title :]:
            if x and x + width > room:
                x, y = 0.0, y + _LINE * zoom
            yield entry, QRectF(_INDENT + x, y + 2, min(width, room), _LINE * zoom)
            x += width + _GAP

    def needed_height(self) -> int:
        return round(max((box.bottom() for _, box in self._entries()), default=0)) + 2

    @faults_reported()
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, box in self._entries():
                painter.setFont(colours.font(13, True) if isinstance(entry, str) else colours.font(11))
                if isinstance(entry, Scale):
                    _paint_bar(painter, entry, box)
                    continue
                if isinstance(entry, Layer):
                    _paint_swatch(
                        painter, entry, QRectF(box.x(), box.y(), (_SWATCH - 6) * colours.zoom, box.height())
                    )
                    box.setLeft(box.left() + _SWATCH * colours.zoom)
                name = entry if isinstance(entry, str) else entry.name
                painter.setPen(colours.colour("ink"))
                shown = QFontMetricsF(painter.font()).elidedText(
                    name, Qt.TextElideMode.ElideRight, box.width()
                )
                painter.drawText(box.adjusted(0, 0, 8, 0), _LEFT, shown)


def _paint_swatch(painter: QPainter, layer: Layer, box: QRectF) -> None:
    colour, middle = theme.current().colour(layer.colour, max(layer.opacity, 0.5)), box.center()
    if isinstance(layer, Path | Links):
        painter.setPen(pen(colour, float(np.clip(np.max(layer.width, initial=0), 1.5, 3)), layer.dashed))
        painter.drawLine(QLineF(box.left() + 1, middle.y(), box.right() - 1, middle.y()))
    elif isinstance(layer, Dots | Labels):
        painter.setPen(pen(colour, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush if getattr(layer, "hollow", False) else colour)
        painter.drawEllipse(middle, box.height() / 5, box.height() / 5)
    else:
        outlined = isinstance(layer, Polygons) and layer.width
        painter.setPen(pen(colour) if outlined else Qt.PenStyle.NoPen)
        painter.setBrush(colour_of(layer, 0.2 if isinstance(layer, Band) else getattr(layer, "fill", 1.0)))
        painter.drawRect(box.adjusted(1, box.height() / 4, -1, -box.height() / 4))


def _paint_bar(painter: QPainter, scale: Scale, box: QRectF) -> None:
    colours, (before, after) = theme.current(), _scale_texts(scale)
    start = box.left() + QFontMetricsF(painter.font()).horizontalAdvance(before)
    bar = QRectF(
        QPointF(start, box.top() + box.height() / 4),
        QPointF(start + _BAR * colours.zoom, box.bottom() - box.height() / 4),
    )
    painter.drawImage(bar, QImage(colours.ramp(scale.palette).data, 256, 1, QImage.Format.Format_RGBA8888))
    painter.setPen(colours.colour("ink"))
    painter.drawText(box, _LEFT, before)
    painter.drawText(QRectF(bar.right(), box.top(), 300, box.height()), _LEFT, after)
