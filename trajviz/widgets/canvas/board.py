"""The figures of a step, laid out on a grid, with hovering linked across them."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRect, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trajviz.widgets.canvas.gestures import Pointer
from trajviz.widgets.canvas.hovering import Hit
from trajviz.widgets.canvas.plot import Plot
from trajviz_engine.core.figures import Cell, Figure


class Board(QWidget):
    """Passes on its plots' signals. Plots are reused from step to step, so nothing piles up."""

    hovered = Signal(object)
    clicked = Signal(object)
    dragged = Signal(object)
    drawn = Signal(object)
    viewport_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.plots: dict[str, Plot] = {}
        """The plots on screen, by their figure's key or title."""
        self.draggable = {"a", "b"}
        """The keys of the layers whose elements can be dragged."""
        self._drawing = False
        self._spare: list[Plot] = []
        self._following = False
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 140)

    def show_figures(self, figures: Sequence[Figure]) -> None:
        keyed: dict[str, Figure] = {}
        for index, figure in enumerate(figures):
            key = figure.key or figure.title
            keyed[f"{key} {index}" if key in keyed else key] = figure
        self._spare += [plot for key, plot in self.plots.items() if key not in keyed]
        self.plots = {key: self.plots.get(key) or self._fresh_plot() for key in keyed}
        for plot in self._spare:
            plot.hide()
            plot.figure = Figure("", ())
        for plot, figure in zip(self.plots.values(), keyed.values()):
            plot.drawing = self._drawing
            plot.show_figure(figure)
        self._arrange()
        for plot in self.plots.values():
            plot.show()
            self._lead(plot)

    def set_drawing(self, drawing: bool) -> None:
        """While on, a drag draws a stroke and does not pan."""
        self._drawing = drawing
        for plot in self.plots.values():
            plot.drawing = drawing

    def forget_zoom(self) -> None:
        for plot in self.plots.values():
            plot.forget_zoom()

    def fit(self) -> None:
        for plot in self.plots.values():
            plot.fit()

    def light(self, hit: Hit | None) -> None:
        """Light an element, and all that came from the same points."""
        for plot in self.plots.values():
            plot.light(hit)

    def pose(self) -> None:
        """For rendering to a file: with nothing lit, and as vectors."""
        self.light(None)
        for plot in self.plots.values():
            plot.drop_caches()

    def _fresh_plot(self) -> Plot:
        if self._spare:
            plot = self._spare.pop(0)
            plot.forget_zoom()
            return plot
        plot = Plot()
        plot.setParent(self)
        plot.draggable = self.draggable
        plot.hovered.connect(self._hovered)
        plot.clicked.connect(self.clicked)
        plot.dragged.connect(self.dragged)
        plot.drawn.connect(self.drawn)
        plot.viewport_changed.connect(lambda: self._moved(plot))
        return plot

    def _hovered(self, pointer: Pointer | None) -> None:
        self.light(pointer.hit if pointer else None)
        self.hovered.emit(pointer)

    def _moved(self, plot: Plot) -> None:
        if plot in self.plots.values():
            self._lead(plot)
            self.viewport_changed.emit()

    def _lead(self, leader: Plot) -> None:
        """Bring along the plots that share an axis with this one; 3D plots orbit together."""
        if self._following:
            return
        self._following = True
        key, view = leader.figure.key or leader.figure.title, leader.viewport
        for plot in self.plots.values():
            if key and plot.figure.share_x == key:
                plot.box.setXRange(*view.x_range, padding=0)
            if key and plot.figure.share_y == key:
                plot.box.setYRange(*view.y_range, padding=0)
            if view.orbit is not None and plot.orbit != view.orbit:
                plot.orbit = view.orbit
                plot.turn(0, 0)
        self._following = False

    def _cells(self) -> list[Cell]:
        count = len(self.plots)
        columns = count if count <= 2 else math.ceil(count / 2)
        cells = [(index // columns, index % columns, 1, 1) for index in range(count)]
        if count > 2 and count % 2:
            cells[-1] = (*cells[-1][:3], 2)
        return [plot.figure.cell or cell for plot, cell in zip(self.plots.values(), cells)]

    def _arrange(self) -> None:
        placed = list(zip(self.plots.values(), self._cells()))
        if not placed:
            return
        high = self.height() / max(row + rows for _, (row, _, rows, _) in placed)
        wide = self.width() / max(column + columns for _, (_, column, _, columns) in placed)
        legends: dict[int, int] = {}
        for plot, (row, column, rows, columns) in placed:
            plot.setGeometry(
                QRect(*(round(v) for v in (column * wide, row * high, columns * wide, rows * high)))
            )
            plot.legend.resize(plot.width(), plot.legend.height())
            legends[row] = max(legends.get(row, 0), plot.legend.needed_height())
        for plot, (row, *_) in placed:  # plots side by side start at the same height
            plot.legend.setFixedHeight(legends[row])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.show_figures([plot.figure for plot in self.plots.values()])
