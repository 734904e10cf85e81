"""Any measure's explanation, and the lower bounds of DTW."""

from functools import partial

from trajviz.jobs import Jobs
from trajviz.state import Section, State
from trajviz.views.base import View
from trajviz.widgets.controls import button
from trajviz.widgets.settings_panel import MEASURE, Sections
from trajviz_engine.core.figures import Explanation
from trajviz_engine.measures.explanations.bounds import BoundSettings, explain_bounds, find_overshoot

BOUNDS = Section("warp.bounds", BoundSettings, "Lower bounds")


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
