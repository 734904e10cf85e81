"""Any measure's explanation, and the lower bounds of DTW."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer

from trajviz.jobs import Jobs
from trajviz.state import Section, State
from trajviz.views.base import View
from trajviz.widgets.controls import button
from trajviz.widgets.settings_panel import MEASURE, Sections
from trajviz_engine.core.figures import Explanation, Figure, Step
from trajviz_engine.measures.explanations.bounds import BoundSettings, explain_bounds, find_overshoot
from trajviz_engine.measures.explanations.grids import Pooled

BOUNDS = Section("warp.bounds", BoundSettings, "Lower bounds")
_REST_MILLISECONDS = 60


class WarpView(View):
    name = "warp"
    modes = "Measure", "Bounds"

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self._search = jobs.slot("Looking for an overshoot")
        self._finder = button(
            "Find an overshoot", "Pick a pair of this data on which LB-Warp exceeds DTW", self._find_overshoot
        )
        self.tools.addWidget(self._finder)
        self._finder.hide()
        self._windows: object = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._sharpen)
        self.board.viewport_changed.connect(self._sharpen_soon)
        state.data_changed.connect(self._search.cancel)

    def sections(self) -> Sections:
        return (BOUNDS,) if self.mode == "Bounds" else (MEASURE,)

    def request(self) -> partial[Explanation]:
        state = self.state
        if self.mode == "Bounds":
            return partial(explain_bounds, state.a, state.b, state.get(BOUNDS))
        return partial(state.measure.explain, state.a, state.b)

    def topic(self) -> object:
        return self.state.get(BOUNDS).example if self.mode == "Bounds" else self.state.measure_key

    def present(self, explanation: Explanation | None) -> None:
        self._finder.setVisible(self.mode == "Bounds")

    def decorate(self, step: Step) -> Step:
        """A pooled matrix that is zoomed into shows the cells of that part."""
        windows = self._windows = self._zoomed_windows()

        def sharpened(figure: Figure) -> Figure:
            if figure.key not in windows:
                return figure
            layers = [x.closer(*windows[figure.key]) if isinstance(x, Pooled) else x for x in figure.layers]
            return replace(figure, layers=layers)

        return replace(step, figures=[sharpened(figure) for figure in step.figures]) if windows else step

    def _zoomed_windows(self) -> dict[str, tuple[tuple[float, float], tuple[float, float]]]:
        return {
            key: (plot.viewport.x_range, plot.viewport.y_range)
            for key, plot in self.board.plots.items()
            if plot.zoomed and any(isinstance(layer, Pooled) for layer in plot.figure.layers)
        }

    def _sharpen_soon(self) -> None:
        if not self._rest.isActive():
            self._rest.start()

    def _sharpen(self) -> None:
        if self._zoomed_windows() != self._windows:
            self.redraw()

    def _find_overshoot(self) -> None:
        self._search.submit(
            partial(find_overshoot, self.state.data, self.state.get(BOUNDS)), self._show_overshoot
        )

    def _show_overshoot(self, found: tuple[int, int] | None) -> None:
        self.state.set(BOUNDS, example=found is None)
        if found is None:
            self.state.message.emit(
                "No overshoot was found with these settings, so this is the counter-example."
            )
        else:
            self.state.pick(a=found[0], b=found[1])
        if self.mode == "Bounds":
            self.open_at("LB-Warp")
