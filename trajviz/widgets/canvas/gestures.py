"""What the pointer does on a plot: pan, zoom, orbit, click, drag an element, or draw."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from trajviz.widgets.canvas.hovering import Hit, hit_at
from trajviz_engine.compiled import Floats
from trajviz_engine.core.figures import Dots, Figure, Path

if TYPE_CHECKING:
    from trajviz.widgets.canvas.plot import Plot


@dataclass(frozen=True, eq=False)
class Pointer:
    """Where the pointer is, in the figure's coordinates, and the element there."""

    figure: Figure
    position: Floats
    hit: Hit | None
    other: bool = False
    """The right button or Shift: by custom it picks B where a plain click picks A."""


@dataclass(frozen=True, eq=False)
class Drag:
    """An element on the move. `gesture` is the same object from press to release."""

    figure: Figure
    hit: Hit
    start: Floats
    position: Floats
    gesture: object
    finished: bool


@dataclass(frozen=True, eq=False)
class Stroke:
    """A line drawn by hand, with the seconds since its first point."""

    figure: Figure
    points: Floats
    times: Floats


class GestureBox(pg.ViewBox):  # type: ignore[misc]
    def __init__(self, plot: "Plot") -> None:
        super().__init__(enableMenu=False)
        self.disableAutoRange()
        self.ink: list[tuple[float, ...]] = []
        self.held: Hit | None = None
        self._plot = plot
        self._start = np.zeros(2)

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if event.double():
            self._plot.fit()
            return
        other = (
            event.button() == Qt.MouseButton.RightButton
            or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        )
        self._plot.clicked.emit(self._plot.pointer_at(event.pos().x(), event.pos().y(), bool(other)))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        plot, event_at = self._plot, event.pos()
        left = event.button() == Qt.MouseButton.LeftButton and axis is None
        event.accept()
        if event.isStart() and left and not plot.drawing:
            x, y = event.buttonDownPos()
            self.held = hit_at(plot.figure, plot.viewport, x, y, plot.draggable)
            self._start = plot.viewport.position(x, y)
        if left and plot.drawing:
            self._draw(event)
        elif left and self.held is not None:
            held, self.held = self.held, None if event.isFinish() else self.held
            near = held.layer.points[held.index] if isinstance(held.layer, Path | Dots) else None
            position = plot.viewport.position(event_at.x(), event_at.y(), near)
            plot.dragged.emit(Drag(plot.figure, held, self._start, position, held, event.isFinish()))
        elif left and plot.viewport.orbit is not None and not event.modifiers():
            plot.turn(*(event_at - event.lastPos()))
        else:
            super().mouseDragEvent(event, axis)

    def _draw(self, event: Any) -> None:
        if event.isStart():
            self.ink = [(*event.buttonDownPos(), time.monotonic() - 0.01)]
        if not self.ink:
            return
        if tuple(event.pos()) != self.ink[-1][:2]:
            self.ink.append((*event.pos(), max(time.monotonic(), self.ink[-1][2] + 0.001)))
        self._plot.repaint_overlay()
        if event.isFinish():
            ink, self.ink = np.array(self.ink), []
            points = np.array([self._plot.viewport.position(x, y) for x, y, _ in ink])
            self._plot.drawn.emit(Stroke(self._plot.figure, points, ink[:, 2] - ink[0, 2]))
