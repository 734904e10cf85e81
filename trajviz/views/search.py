"""Which tracks look like this one, and where else does this manoeuvre occur?"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from trajviz.jobs import Jobs, error_text
from trajviz.state import Section, State, measure_section
from trajviz.views.base import View
from trajviz.widgets.canvas.gestures import Pointer, Stroke
from trajviz.widgets.controls import Chips, button
from trajviz.widgets.settings_panel import MEASURE, Sections
from trajviz.widgets.table import Table
from trajviz_engine.core import text
from trajviz_engine.core.figures import Explanation, Layer, Step
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.search.cascade import Pruning
from trajviz_engine.search.explanations.neighbours import explain_neighbours
from trajviz_engine.search.explanations.scene import HIT_MAP, MAPS, Ranking, track_key
from trajviz_engine.search.explanations.thumbnails import THUMBNAILS
from trajviz_engine.search.explanations.windows import explain_range_query
from trajviz_engine.search.neighbours import Count, Reach
from trajviz_engine.search.open_ends import SubsequenceDTW
from trajviz_engine.search.queries import Manoeuvre, Part, brushed, is_manoeuvre, sketched
from trajviz_engine.search.windows import RangeQuery

NEAREST, WITHIN, RANGE, BEST_PART = "Nearest", "Within", "Range query", "Best part"

COUNT = Section("search.count", Count, "Search")
PART = Section("search.part", Part, "Part of A")
MANOEUVRE = Section("search.manoeuvre", Manoeuvre, "Part of A")
PRUNING = Section("search.pruning", Pruning, "Bounds")
WINDOWS = Section("search.range", RangeQuery, "Range query")
OPEN_ENDS = Section("search.subsequence", SubsequenceDTW, "Subsequence DTW")

_TABLE_WIDTH = 360
_PAN, _SKETCH, _BRUSH = range(3)
_TOOLS = {
    "Pan": "Drag to move the map",
    "Sketch": "Draw a query on the map. It becomes A",
    "Brush": "Drag along A to take that part as the query",
}


class SearchView(View):
    name = "search"
    modes = NEAREST, WITHIN, RANGE, BEST_PART
    uses_pair = False  # a new B needs no new search

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self._tool, self._a = _PAN, state.document.a
        self._strokes = jobs.slot("Sketch")
        self.tool_chips = Chips("chip")
        self.tool_chips.show_choices(list(_TOOLS), _PAN, list(_TOOLS.values()))
        self.tool_chips.chosen.connect(self._take_tool)
        self.table_button = button("Table", "List all hits", self._toggle_table)
        self.table_button.setCheckable(True)
        self.select_button = button("Select", "Make the hits the selection", self._select_hits)
        for widget in self.tool_chips, self.table_button, self.select_button:
            self.tools.addWidget(widget)
        self.table = Table(jobs)
        self.table.setAccessibleName("Hits")
        self.table.row_clicked.connect(lambda rank, _: self._pick(rank))
        self.split.addWidget(self.table)
        self.table.setMinimumWidth(_TABLE_WIDTH)
        self.table.hide()
        self.board.clicked.connect(self._clicked)
        self.board.drawn.connect(self._drawn)
        self.player.moved.connect(self._show_forms)
        state.pair_changed.connect(self._follow_pair)
        state.data_changed.connect(self._strokes.cancel)

    @property
    def ranking(self) -> Ranking | None:
        return None if self.explanation is None else self.explanation.details

    @property
    def _part(self) -> Section[Any]:
        return PART if self.mode in (NEAREST, WITHIN) else MANOEUVRE

    @property
    def _goal(self) -> Section[Any]:
        if self.mode == WITHIN:  # θ is in the measure's unit, so each measure has its own
            return Section(f"search.within.{self.state.measure_key}", Reach, "Search")
        return COUNT

    def sections(self) -> Sections:
        if self.mode == RANGE:
            return WINDOWS, self._part
        last = self._part
        # The sidebar has no room for both, so the switches of the bounds come with the funnel.
        if self.ranking and self.ranking.stages and self.player.steps[self.player.index].title == "Funnel":
            idle = (spec.name for spec in Pruning.specs() if spec.name not in self.ranking.stages)
            last = replace(PRUNING, hidden=tuple(idle))
        return OPEN_ENDS if self.mode == BEST_PART else MEASURE, self._goal, last

    def shown_sections(self) -> list[Section[Any]]:
        if self.mode == RANGE:
            return [WINDOWS, self._part]
        measure = OPEN_ENDS if self.mode == BEST_PART else measure_section(self.state.measure_key)
        return [measure, self._goal, self._part, PRUNING]

    def request(self) -> partial[Explanation]:
        state = self.state
        values = [state.get(section) for section in self.shown_sections()]
        if self.mode == RANGE:
            return partial(explain_range_query, state.data, state.a, *values)
        (measure, goal, part, pruning), own = values, state.document.a.index
        exclude = () if own is None else (own,)
        return partial(explain_neighbours, state.data, state.a, measure, goal, part, pruning, exclude=exclude)

    def present(self, explanation: Explanation | None) -> None:
        ranking, listed = self.ranking, self.state.settings.get("search.table", {}).get("shown") is True
        self.select_button.setEnabled(bool(ranking and len(ranking.indices)))
        self.table_button.setChecked(listed)
        self.table.setVisible(listed and ranking is not None)
        if ranking:
            self.table.show_frame(
                ranking.table, {"distance": lambda value: text.quantity(value, ranking.unit)}
            )
            self._mark_b()

    def decorate(self, step: Step) -> Step:
        index = self.state.document.b.index

        def marked(layer: Layer) -> Layer:
            if index is None or layer.key != track_key(index):
                return layer
            return replace(layer, colour="b", name="B" if layer.name else "")

        # The table takes the place of the thumbnails.
        figures = [each for each in step.figures if self.table.isHidden() or each.key != THUMBNAILS]
        return replace(step, figures=[replace(f, layers=list(map(marked, f.layers))) for f in figures])

    def _show_forms(self) -> None:
        self.settings.show_sections(self.sections())
        for form in self.settings.forms.values():
            form.show_chosen(self.explanation.chosen if self.explanation else {})

    def _follow_pair(self, live: bool) -> None:
        if self.state.document.a is self._a:
            self._mark_b()
            self.redraw()
            return
        self._a = self.state.document.a
        if self._tool == _PAN:
            self.board.forget_zoom()
        self.refresh(live)

    def _mark_b(self) -> None:
        if self.ranking:
            rows = np.flatnonzero(self.ranking.indices == self.state.document.b.index)
            self.table.mark(dict.fromkeys(rows.tolist(), ("B", "b")))

    def _clicked(self, pointer: Pointer) -> None:
        origin = pointer.hit.origin if pointer.hit else None
        if pointer.figure.key in (HIT_MAP, THUMBNAILS) and origin is not None and origin[2] >= 0:
            self._pick(int(origin[2]))

    def _pick(self, rank: int) -> None:
        if self.ranking:
            self.state.pick(b=int(self.ranking.indices[rank]))

    def _select_hits(self) -> None:
        if self.ranking:
            self.state.select(self.ranking.indices)

    def _toggle_table(self) -> None:
        self.state.store("search.table", shown=self.table_button.isChecked())

    def _take_tool(self, tool: int) -> None:
        self._tool = tool
        self.board.set_drawing(tool != _PAN)
        if tool != _PAN and not any(key in MAPS for key in self.board.plots):
            self.player.go(0)

    def _drawn(self, stroke: Stroke) -> None:
        state, part = self.state, self._part
        data, measure = state.data, state.measure

        def sketch() -> tuple[Trajectory, bool]:
            track = sketched(data, stroke.points)
            return track, is_manoeuvre(data, track, measure)

        def take_sketch(result: tuple[Trajectory, bool]) -> None:
            track, short = result
            state.set_tracks("Sketch a query", a=track)
            state.reset(PART.key)
            state.set(MANOEUVRE, start=0, end=100)
            if short and self.name not in state.settings.get("modes", {}):  # a chosen tab is never left
                self.set_mode(RANGE)
                state.message.emit("The sketch is short, so the range query looks for it within the tracks.")
            self.open_at("Hits")

        def refuse(error: Exception) -> None:
            state.message.emit(error_text(error))

        if stroke.figure.key not in MAPS:
            state.message.emit("Draw on the map.")
        elif self._tool == _SKETCH:
            self._strokes.submit(sketch, take_sketch, refuse)
        else:
            work = partial(brushed, data, state.a, stroke.points[[0, -1]])
            self._strokes.submit(work, lambda values: state.set(part, **values), refuse)
