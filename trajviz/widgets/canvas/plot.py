"""One figure on screen."""

from collections.abc import Callable, Collection
from itertools import permutations
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSizePolicy, QWidget

from trajviz.widgets import theme
from trajviz.widgets.canvas import hovering, painters, scenery, strokes
from trajviz.widgets.canvas.axes import Axis
from trajviz.widgets.canvas.gestures import GestureBox, Pointer
from trajviz.widgets.canvas.legend import Legend
from trajviz.widgets.canvas.viewport import Orbit, Viewport, bounds_of
from trajviz.widgets.controls import column
from trajviz_engine.compiled import Floats
from trajviz_engine.core.figures import Figure

_MARGIN = 0.06
# Left and right, then bottom and top.
_ORBIT_LABELS, _POLAR_LABELS = ((40, 34), (28, 2)), ((38, 32), (20, 20))
# An animation would jitter if the view followed every frame, so it stays while it is this well used.
_WELL_USED = 0.72


class _Sheet(pg.GraphicsObject):  # type: ignore[misc]
    """An item that covers the view box and is painted in its pixels."""

    def __init__(self, box: GestureBox, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self.setParentItem(box)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._paint, self._rect = paint, QRectF()

    def cover(self, rect: QRectF) -> None:
        self.prepareGeometryChange()
        self._rect = rect

    def boundingRect(self) -> QRectF:
        return self._rect

    @strokes.faults_reported()
    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint(painter)


class Plot(QWidget):
    """The signals carry a `Pointer` (None when it leaves), a `Drag` and a `Stroke`."""

    hovered = Signal(object)
    clicked = Signal(object)
    dragged = Signal(object)
    drawn = Signal(object)
    viewport_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure("", ())
        self.orbit = Orbit()
        self.drawing = False
        self.draggable: Collection[str] = ()
        self.zoomed = False
        self._bounds: Floats = np.array([[0.0, 0.0], [1.0, 1.0]])
        self._fitted: Floats | None = None
        self._focus: hovering.Hit | None = None
        self._tip: tuple[float, float, str] | None = None
        self.box = GestureBox(self)
        self.axes = {side: Axis(side) for side in ("left", "bottom")}
        self.legend = Legend()
        self.graphics = pg.GraphicsView(background=None)
        self.graphics.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.graphics.setCacheMode(self.graphics.CacheModeFlag.CacheNone)
        self.graphics.setStyleSheet("background: transparent")
        item = pg.PlotItem(viewBox=self.box, axisItems=self.axes, enableMenu=False)
        item.hideButtons()
        item.layout.setContentsMargins(1, 5, 10, 1)
        self.graphics.setCentralItem(item)
        self._layers, self.overlay = (
            _Sheet(self.box, self._paint_figure),
            _Sheet(self.box, self._paint_overlay),
        )
        self.box.sigResized.connect(self._resized)
        self.box.sigRangeChanged.connect(self._view_moved)
        self.box.sigRangeChangedManually.connect(lambda: setattr(self, "zoomed", True))
        self.graphics.scene().sigMouseMoved.connect(self._pointer_moved)
        self.setLayout(column(self.legend, self.graphics, spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def viewport(self) -> Viewport:
        x_range, y_range = (tuple(span) for span in self.box.viewRange())
        orbit = self.orbit if self._bounds.shape[1] == 3 else None
        return Viewport(
            x_range, y_range, self.box.width(), self.box.height(), self._bounds, orbit, self._stretch()
        )

    def _stretch(self) -> Floats | float:
        if self._bounds.shape[1] == 3 and self.figure.kind == "chart":
            spans: Floats = np.ptp(self._bounds, axis=0)
            return 1 / np.where(spans > 0, spans, 1.0)
        return 1.0

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        self._focus = self._tip = None
        bounds = bounds_of(figure)
        if bounds.shape != self._bounds.shape:
            self.forget_zoom()
        if self._fitted is None or not (self.box.held or _still_serves(self._bounds, bounds, figure)):
            self._bounds = bounds
        flat = bounds.shape[1] == 2 and figure.kind != "polar" and figure.axes
        for axis, other in permutations(self.axes.values()):
            axis.partner = other if figure.kind == "space" else None
        self.axes["bottom"].describe(figure.x, figure.x_unit, figure.x_ticks, flat)
        self.axes["left"].describe(figure.y, figure.y_unit, figure.y_ticks, flat)
        self.box.setAspectLocked(figure.kind != "chart" or bounds.shape[1] == 3)
        if not self.zoomed and self.box.held is None:
            self._fit_range()
        self.legend.show_figure(figure)
        self._repaint_layers()
        self.overlay.update()

    def forget_zoom(self) -> None:
        self.zoomed, self._fitted = False, None

    def fit(self) -> None:
        """Show the whole figure again."""
        self.forget_zoom()
        self.show_figure(self.figure)

    def zoom_to(self, low: Floats, high: Floats) -> None:
        """Show this box of the plot's plane, as if the user had zoomed to it."""
        self.zoomed = True
        self.box.setRange(xRange=(low[0], high[0]), yRange=(low[1], high[1]), padding=_MARGIN)

    def _fit_range(self) -> None:
        figure, (low, high) = self.figure, self._bounds
        if len(low) == 3:
            seen = self.viewport.camera(scenery.box_corners(self._bounds))[:, :2]
            low, high = seen.min(axis=0), seen.max(axis=0)
        elif figure.kind == "polar":
            high = np.full(2, scenery.polar_reach(self._bounds))
            low = -high
        span = high - low
        span = np.where(
            span > abs(high) * 1e-12, span, span.max() if figure.kind != "chart" and span.max() else 10.0
        )
        margins = np.full((2, 2), _MARGIN)
        if len(self._bounds[0]) == 3 or figure.kind == "polar":  # their labels need pixels, at any size
            pixels = (
                np.array(_POLAR_LABELS if figure.kind == "polar" else _ORBIT_LABELS) * theme.current().zoom
            )
            room = np.maximum([self.box.width(), self.box.height()] - pixels.sum(axis=1), 60)
            margins = pixels / room[:, None]
        ranges = ((low + high) / 2)[:, None] + span[:, None] * (0.5 + margins) * (-1, 1)
        for axis, given in enumerate((figure.x_range, figure.y_range)):
            if given is not None and given[1] > given[0]:
                ranges[axis] = given
        self._fitted = ranges
        if ranges.tolist() != self.box.targetRange():
            self.box.setRange(xRange=tuple(ranges[0]), yRange=tuple(ranges[1]), padding=0)

    def turn(self, right: float, down: float) -> None:
        self.orbit = self.orbit.turned(right, down)
        self._view_moved()

    def drop_caches(self) -> None:
        """They no longer serve once the view has moved, and an export wants vectors."""
        self._repaint_layers()
        for axis in self.axes.values():
            axis.repaint()

    def _repaint_layers(self) -> None:
        strokes.set_cached(self._layers, False)
        self._layers.update()

    def repaint_overlay(self) -> None:
        strokes.set_cached(self._layers, True)
        self.overlay.update()

    def pointer_at(self, x: float, y: float, other: bool = False) -> Pointer:
        view = self.viewport
        return Pointer(self.figure, view.position(x, y), hovering.hit_at(self.figure, view, x, y), other)

    def light(self, hit: hovering.Hit | None) -> None:
        if hit is not None or self._focus is not None:
            self._focus, self._tip = hit, self._tip if hit else None
            self.repaint_overlay()

    def _pointer_moved(self, scene_position: QPointF) -> None:
        at = self.box.mapFromScene(scene_position)
        inside = self.box.rect().contains(at) and not self.box.ink and self.box.held is None
        pointer = self.pointer_at(at.x(), at.y()) if inside else None
        hit = pointer.hit if pointer else None
        self._tip = (at.x(), at.y(), hit.tip) if hit and hit.tip else None
        shapes = Qt.CursorShape
        grabs = hit is not None and hit.layer.key in self.draggable
        self.graphics.viewport().setCursor(
            shapes.CrossCursor if self.drawing else shapes.OpenHandCursor if grabs else shapes.ArrowCursor
        )
        self.hovered.emit(pointer)

    def leaveEvent(self, event: QEvent) -> None:
        self._tip = None
        self.hovered.emit(None)

    def _resized(self) -> None:
        for sheet in self._layers, self.overlay:
            sheet.cover(self.box.rect())
        if not self.zoomed and self._fitted is not None:
            self._fit_range()
        self._view_moved()

    def _view_moved(self, *_: object) -> None:
        self.drop_caches()
        self.viewport_changed.emit()

    def _paint_figure(self, painter: QPainter) -> None:
        figure, view = self.figure, self.viewport
        if view.orbit is not None:
            scenery.paint_floor(painter, view, figure)
        elif figure.kind == "polar":
            scenery.paint_polar(painter, view)
        elif figure.axes:
            scenery.paint_grid(painter, view, self.axes["bottom"].ticks()[0], self.axes["left"].ticks()[0])
        for layer in figure.layers:
            if layer.opacity:
                painters.paint(layer, painter, view)
        if figure.kind == "polar":
            painters.paint(scenery.ring_labels(view), painter, view)
        if figure.scale_bar is not None:
            middle = view.position(view.width / 2, view.height / 2)
            scenery.paint_scale_bar(painter, view, figure.x_unit, figure.scale_bar(middle))
        if figure.credit:
            scenery.paint_credit(painter, view, figure.credit)

    def _paint_overlay(self, painter: QPainter) -> None:
        view = self.viewport
        if self._focus is not None:
            hovering.paint_focus(painter, view, self.figure, self._focus)
        if self._tip is not None:
            hovering.paint_tip(painter, view, *self._tip)
        if len(self.box.ink) > 1:
            stroke = strokes.pen(theme.current().colour("accent"), 2.5)
            strokes.polyline(painter, view, np.array(self.box.ink)[:, :2], stroke)


def _still_serves(old: Floats, new: Floats, figure: Figure) -> bool:
    span, new_span = old[1] - old[0], new[1] - new[0]
    inside = (new[0] >= old[0] - span * _MARGIN / 2).all() and (new[1] <= old[1] + span * _MARGIN / 2).all()
    used = new_span >= span * _WELL_USED
    return bool(inside and (used.all() if figure.kind == "chart" else used[span.argmax()]))
