"""The strip above a plot: its title, legend and colour bar. It never covers the data."""

from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from trajviz.widgets import theme
from trajviz.widgets.canvas.strokes import faults_reported, pen
from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Band,
    Colour,
    Dots,
    Figure,
    Labels,
    Layer,
    Links,
    Path,
    Polygons,
    Scale,
)

_LINE, _SWATCH, _BAR, _GAP, _INDENT = 18, 22, 70, 13, 8
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _Swatch(NamedTuple):
    name: str
    shape: Literal["line", "dot", "area"]
    colour: Colour
    opacity: float
    outline: float
    fill: float = 0.0
    dashed: bool = False


class _Bar(NamedTuple):
    before: str
    after: str
    palette: str


_Entry: TypeAlias = str | _Swatch | _Bar


def _swatch(layer: Layer) -> _Swatch:
    name, colour, opacity = layer.name, layer.colour, max(layer.opacity, 0.5)
    if isinstance(layer, Path | Links):
        width = min(max(float(np.max(layer.width, initial=0)), 1.5), 3)
        return _Swatch(name, "line", colour, opacity, width, dashed=layer.dashed)
    if isinstance(layer, Dots | Labels):
        return _Swatch(name, "dot", colour, opacity, 1.5, opacity * (not getattr(layer, "hollow", False)))
    fill = 0.2 if isinstance(layer, Band) else getattr(layer, "fill", 1.0)
    outlined = isinstance(layer, Polygons) and layer.width > 0
    return _Swatch(name, "area", colour, opacity, float(outlined), layer.opacity * fill)


def _bar(scale: Scale) -> _Bar:
    low, high = (scale.text(end) if scale.text else text.number(end, 3) for end in (scale.low, scale.high))
    return _Bar(f"{scale.label}  {low} ", f" {high}", scale.palette)


@lru_cache(64)
def _places(entries: tuple[_Entry, ...], width: int, colours: theme.Theme) -> list[QRectF]:
    """A full line wraps."""
    zoom, room = colours.zoom, max(width - _INDENT, 1)
    width_of = QFontMetricsF(colours.font(11)).horizontalAdvance
    places, x, y = [], 0.0, 0.0
    for entry in entries:
        if isinstance(entry, _Swatch):
            wide = _SWATCH * zoom + min(width_of(entry.name) + 1, 220 * zoom)
        elif isinstance(entry, _Bar):
            wide = width_of(entry.before) + width_of(entry.after) + _BAR * zoom
        else:
            wide = QFontMetricsF(colours.font(13, True)).horizontalAdvance(entry) + 1
        if x and x + wide > room:
            x, y = 0.0, y + _LINE * zoom
        places.append(QRectF(_INDENT + x, y + 2, min(wide, room), _LINE * zoom))
        x += wide + _GAP
    return places


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: tuple[_Entry, ...] = ()

    def show_figure(self, figure: Figure) -> None:
        scales = {s.label: s for layer in figure.layers if (s := getattr(layer, "scale", None)) and s.label}
        named = {layer.name: layer for layer in figure.layers if layer.name}
        titles = [figure.title] if figure.title else []
        entries: tuple[_Entry, ...] = (*titles, *map(_swatch, named.values()), *map(_bar, scales.values()))
        if entries != self._entries:
            self._entries = entries
            self.update()

    def needed_height(self) -> int:
        places = _places(self._entries, self.width(), theme.current())
        return round(places[-1].bottom() if places else 0) + 2

    @faults_reported()
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, box in zip(self._entries, _places(self._entries, self.width(), colours)):
                painter.setFont(colours.font(13, True) if isinstance(entry, str) else colours.font(11))
                if isinstance(entry, _Bar):
                    _paint_bar(painter, entry, box)
                elif isinstance(entry, _Swatch):
                    _paint_swatch(painter, entry, box)
                    _paint_name(painter, entry.name, box.adjusted(_SWATCH * colours.zoom, 0, 0, 0))
                else:
                    _paint_name(painter, entry, box)


def _paint_name(painter: QPainter, name: str, box: QRectF) -> None:
    painter.setPen(theme.current().colour("ink"))
    shown = QFontMetricsF(painter.font()).elidedText(name, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box.adjusted(0, 0, 8, 0), _LEFT, shown)


def _paint_swatch(painter: QPainter, swatch: _Swatch, place: QRectF) -> None:
    colours = theme.current()
    box = QRectF(place.x(), place.y(), (_SWATCH - 6) * colours.zoom, place.height())
    stroke = pen(colours.colour(swatch.colour, swatch.opacity), swatch.outline, swatch.dashed)
    painter.setPen(stroke if swatch.outline else Qt.PenStyle.NoPen)
    painter.setBrush(colours.colour(swatch.colour, swatch.fill) if swatch.fill else Qt.BrushStyle.NoBrush)
    middle = box.center()
    if swatch.shape == "line":
        painter.drawLine(QLineF(box.left() + 1, middle.y(), box.right() - 1, middle.y()))
    elif swatch.shape == "dot":
        painter.drawEllipse(middle, box.height() / 5, box.height() / 5)
    else:
        painter.drawRect(box.adjusted(1, box.height() / 4, -1, -box.height() / 4))


def _paint_bar(painter: QPainter, bar: _Bar, box: QRectF) -> None:
    colours = theme.current()
    start = box.left() + QFontMetricsF(painter.font()).horizontalAdvance(bar.before)
    ramp = QRectF(
        QPointF(start, box.top() + box.height() / 4),
        QPointF(start + _BAR * colours.zoom, box.bottom() - box.height() / 4),
    )
    painter.drawImage(ramp, QImage(colours.ramp(bar.palette).data, 256, 1, QImage.Format.Format_RGBA8888))
    painter.setPen(colours.colour("ink"))
    painter.drawText(box, _LEFT, bar.before)
    painter.drawText(QRectF(ramp.right(), box.top(), 300, box.height()), _LEFT, bar.after)
