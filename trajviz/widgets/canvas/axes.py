"""An axis with round or named ticks and a plain-text title."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from trajviz.widgets import theme
from trajviz.widgets.canvas import strokes
from trajviz.widgets.canvas.scenery import axis_title, axis_unit, round_ticks, tick_texts
from trajviz_engine.compiled import Floats

_THICKNESS = {"left": 58, "bottom": 36}


def _fitted_title(painter: QPainter, name: str, unit: str, room: float) -> str:
    """Sets the largest font in which the title fits a short axis. Failing that, the name gives way."""
    title = axis_title(name, unit)
    for size in 11, 10, 9, 8:
        painter.setFont(theme.current().font(size))
        if painter.fontMetrics().horizontalAdvance(title) <= room:
            return title
    painter.setFont(theme.current().font(11))
    return unit or painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(room))


class Axis(pg.AxisItem):  # type: ignore[misc]
    """It paints itself: pyqtgraph's painting reads titles as HTML, and takes milliseconds a frame."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self._described: tuple[str, str, Mapping[float, str] | None] = "", "", None
        self._thickness = 0.0
        self._colours: theme.Theme | None = None
        self._ticks: tuple[object, tuple[Floats, list[str]]] | None = None
        self.partner: Axis | None = None
        """The other axis of a spatial plot, with which this one changes from m to km."""

    def describe(self, name: str, unit: str, ticks: Mapping[float, str] | None, shown: bool) -> None:
        """Axes are equally thick, so that plots line up, unless long names on the left need more."""
        changed, self._described = self._described != (name, unit, ticks), (name, unit, ticks)
        shown = shown and (bool(name) or ticks != {})
        longest = max(map(len, ticks.values())) if ticks and self.orientation == "left" else 0
        thickness = (
            max(_THICKNESS[self.orientation], min(26 + 6.4 * longest, 170)) * theme.current().zoom * shown
        )
        if thickness != self._thickness or self._colours is not theme.current():
            changed, self._thickness, self._colours = True, thickness, theme.current()
            (self.setWidth if self.orientation == "left" else self.setHeight)(thickness)
        if changed:
            self.repaint()
        else:
            strokes.set_cached(self, True)

    def repaint(self) -> None:
        self._ticks = None
        strokes.set_cached(self, False)
        self.update()

    def _unit(self) -> tuple[str, float]:
        span = max(axis.range[1] - axis.range[0] for axis in (self, self.partner or self))
        return axis_unit(self._described[1], span)

    def ticks(self) -> tuple[Floats, list[str]]:
        key = *self.range, self.size(), self._unit()
        if self._ticks is None or self._ticks[0] != key:
            self._ticks = key, self._chosen_ticks()
        return self._ticks[1]

    def _chosen_ticks(self) -> tuple[Floats, list[str]]:
        named, (low, high) = self._described[2], self.range
        if named is not None:
            values = [value for value in sorted(named) if low <= value <= high]
            return np.array(values), [named[value] for value in values]
        pixels, spacing = (self.height(), 48) if self.orientation == "left" else (self.width(), 80)
        round_values = round_ticks(low, high, pixels / (spacing * theme.current().zoom))
        shown = round_values / self._unit()[1]
        if self.orientation == "left" and len(shown) > 1:  # long numbers would run into the title
            for size, suffix in (1e6, " M"), (1e3, " k"):
                if size / 10 <= shown[1] - shown[0] < 1e8 and abs(shown).max() >= max(size, 1e5):
                    return round_values, [text + suffix * (text != "0") for text in tick_texts(shown / size)]
        return round_values, tick_texts(shown)

    def boundingRect(self) -> QRectF:
        return QRectF(QPointF(), self.size()).adjusted(-20, -10, 20, 10)

    @strokes.faults_reported()
    def paint(self, painter: QPainter, *_: Any) -> None:
        (low, high), colours = self.range, theme.current()
        if not self._thickness or not high > low:
            return
        width, height, upright = self.width(), self.height(), self.orientation == "left"
        painter.setPen(colours.colour("faint"))
        painter.drawLine(QLineF(width, 0, width, height) if upright else QLineF(0, 0, width, 0))
        painter.setFont(colours.font(11))
        painter.setPen(colours.colour("muted"))
        metrics, free_from = painter.fontMetrics(), -np.inf
        for value, label in zip(*self.ticks()):
            at = (value - low) / (high - low) * (height if upright else width)
            room = metrics.height() - 3 if upright else metrics.horizontalAdvance(label) + 6
            if at - room / 2 < free_from or (not upright and at + room / 2 > width + 14):
                continue
            free_from = at + room / 2
            if upright:
                label = metrics.elidedText(label, Qt.TextElideMode.ElideRight, int(width - 8))
                strokes.text_at(painter, width - 5 - metrics.horizontalAdvance(label) / 2, height - at, label)
            else:
                strokes.text_at(painter, at, 10 * colours.zoom, label)
        title = _fitted_title(painter, self._described[0], self._unit()[0], height if upright else width + 20)
        painter.setPen(colours.colour("ink"))
        if upright:
            painter.save()
            painter.rotate(-90)
            strokes.text_at(painter, -height / 2, 9 * colours.zoom, title)
            painter.restore()
        else:
            strokes.text_at(painter, width / 2, 26 * colours.zoom, title)
