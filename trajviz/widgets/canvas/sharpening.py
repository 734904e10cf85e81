"""Images that are made again for the part of a plot that the user has zoomed to."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from PySide6.QtCore import QObject, QTimer, Signal

from trajviz.jobs import Jobs
from trajviz.widgets.canvas.board import Board
from trajviz_engine.core.figures import Figure, Layer, Matrix, Sight, Step, Zoomable

_REST_MILLISECONDS = 60

Wanted: TypeAlias = tuple[Callable[[Sight], Matrix], Sight]


class Sharpener(QObject):
    changed = Signal()
    """`applied` would now give other images."""

    def __init__(self, board: Board, jobs: Jobs) -> None:
        super().__init__(board)
        self._board, self._slot = board, jobs.slot("Drawing closer", upkeep=True)
        self._sights: dict[str, Sight] = {}
        self._made: dict[Wanted, Matrix] = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._follow)
        board.viewport_changed.connect(lambda: self._rest.isActive() or self._rest.start())

    def applied(self, step: Step) -> Step:
        """A slow image is left as it is until a job has made it."""
        sights = self._sights = self._zoomed()
        slow: list[Wanted] = []

        def closer(layer: Layer, sight: Sight) -> Layer:
            if not isinstance(layer, Zoomable):
                return layer
            if not layer.slow:
                return layer.closer(sight)
            slow.append((layer.closer, sight))
            made = self._made.get(slow[-1], layer)
            return replace(layer, values=made.values, box=made.box)

        def sharpened(figure: Figure) -> Figure:
            sight = sights.get(figure.key or figure.title)
            return (
                replace(figure, layers=[closer(each, sight) for each in figure.layers]) if sight else figure
            )

        figures = [sharpened(figure) for figure in step.figures]
        if set(slow) <= self._made.keys():
            self._slot.cancel()
        else:
            self._slot.submit(
                lambda: {(make, sight): make(sight) for make, sight in slow}, self._arrive, live=True
            )
        return replace(step, figures=figures)

    def clear(self) -> None:
        self._slot.cancel()
        self._made = {}

    def _zoomed(self) -> dict[str, Sight]:
        density = self._board.devicePixelRatioF()
        return {
            key: Sight(view.x_range, view.y_range, round(view.width * density), round(view.height * density))
            for key, plot in self._board.plots.items()
            if plot.zoomed and any(isinstance(layer, Zoomable) for layer in plot.figure.layers)
            for view in [plot.viewport]
        }

    def _follow(self) -> None:
        if self._zoomed() != self._sights:
            self.changed.emit()

    def _arrive(self, made: dict[Wanted, Matrix]) -> None:
        self._made = made
        self.changed.emit()
