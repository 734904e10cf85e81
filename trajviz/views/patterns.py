"""Relative-time patterns: the method step by step, a flow map, and a table of what was mined."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView

from trajviz.jobs import Jobs
from trajviz.state import Section, State
from trajviz.views.base import View
from trajviz.widgets import theme
from trajviz.widgets.canvas.gestures import Pointer
from trajviz.widgets.controls import button, column, holder, plain_tip, row
from trajviz.widgets.file_dialogs import ask_save_path
from trajviz.widgets.settings_panel import Sections
from trajviz.widgets.table import Index, Table
from trajviz_engine.compiled import Ints
from trajviz_engine.core import text
from trajviz_engine.core.figures import Explanation
from trajviz_engine.patterns.explanations.overview import FIRST_RESULT_STEP, Details, explain_patterns
from trajviz_engine.patterns.settings import Listing, Mining

MINING = Section("patterns.mining", Mining, "Mining")
LISTING = Section("patterns.listing", Listing, "Listing")
_SELECTED, _PANEL = "patterns.selected", "patterns.panel"
_SELDOM = ("fill", "count", "cell_support", "max_length", "max_gap", "max_speed", "origin")
_HOURS = ("from_hour", "to_hour", "utc_offset")
_FORMATS = {".csv": "CSV", ".geojson": "GeoJSON"}
_TABLE_WIDTH, _TABLE_HEIGHT = 310, 170


class _PatternTable(Table):
    """Narrow columns of numbers, and one as wide as the longest pattern."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._widest: list[str] = []
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.horizontalHeader().setToolTip(
            plain_tip(
                "A pattern is its first cell and its moves: each a direction and the periods that it takes."
            )
        )

    def show_patterns(self, details: Details) -> None:
        found = details.found
        decimals = 1 + int((found.counts < found.total / 100).any())
        self.show_frame(details.rows, {"count": "{:,}".format, "%": f"{{:.{decimals}f}}".format})
        rows = 0, 0, 0, int(found.lengths.argmax()) if len(found) else 0
        self._widest = [self.rows.cell_text(at, place)[:300] for place, at in enumerate(rows) if len(found)]
        self._fit_columns()
        self.scrollToTop()

    def _fit_columns(self) -> None:
        for place, texts in enumerate(zip(self.rows.frame.columns, self._widest)):
            self.setColumnWidth(place, max(map(self.fontMetrics().horizontalAdvance, texts)) + 20)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def scrollTo(
        self, index: Index, hint: QAbstractItemView.ScrollHint = QAbstractItemView.ScrollHint.EnsureVisible
    ) -> None:
        """A click on a pattern must not push its count out of sight."""
        left = self.horizontalScrollBar().value()
        super().scrollTo(index, hint)
        self.horizontalScrollBar().setValue(left)


class PatternsView(View):
    name = "patterns"

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self.details: Details | None = None
        self._saving = jobs.slot("Saving patterns")
        self._share_holders = False
        self.table = _PatternTable(jobs)
        self.table.rows_selected.connect(lambda rows: self.select(int(rows[0]) if len(rows) else None))
        self.show_all = button(
            "Show all", "Drop the selected pattern, then the cell filter", self._back, "Backspace"
        )
        self.export = button("Export…", "Save the listed patterns as CSV or GeoJSON", self._save)
        self.side = holder(column(self.table, row(self.show_all, None, self.export), margin=4, spacing=4))
        self.side.hide()
        self.split.addWidget(self.side)
        self._size_table()
        self.more = button("More settings", "The origin, filling, counting and limits", self._toggle_settings)
        self.extras.addLayout(row(self.more, None))
        self.player.moved.connect(self._place_table)
        self.board.clicked.connect(self._clicked)

    @property
    def _all_settings(self) -> bool:
        return self.state.settings.get(_PANEL, {}).get("more") is True

    def sections(self) -> Sections:
        """A parameter that was changed is never hidden."""
        hidden: tuple[str, ...] = () if self.state.data.has_clock else _HOURS
        if not self._all_settings:
            hidden += _SELDOM
        changed = self.state.settings.get(MINING.key, {})
        return Section(
            MINING.key, Mining, MINING.title, tuple(n for n in hidden if n not in changed)
        ), LISTING

    def request(self) -> partial[Explanation]:
        state, selected = self.state, self.state.settings.get(_SELECTED, {})
        self.more.setText("Fewer settings" if self._all_settings else "More settings")
        cells, intervals = selected.get("cells"), selected.get("intervals")
        valid = (
            isinstance(cells, list)
            and all(_whole(cell) and len(cell) == 2 for cell in cells)
            and _whole(intervals)
        )
        selection = (cells, intervals) if valid and cells else ()
        return partial(
            explain_patterns, state.data, state.get(MINING), state.get(LISTING), state.a, *selection
        )

    def present(self, explanation: Explanation | None) -> None:
        old, details = self.details, explanation.details if explanation else None
        self.details = details
        if details is None:
            self.side.hide()
            return
        if old is None or old.rows is not details.rows:
            self.table.show_patterns(details)
        self.show_all.setEnabled(details.selected is not None or self.state.get(LISTING).through is not None)
        self.export.setEnabled(len(details.found) > 0)
        if self.busy:  # a later selection is on its way
            return
        rows: Ints = np.array([] if details.selected is None else [details.selected], np.int64)
        if not np.array_equal(rows, self.table.selected):
            self.table.select(rows)
            if details.selected is not None:
                self.table.reveal(details.selected)
        if self._share_holders and details.selected is not None:
            self.state.select(details.holders)
        self._share_holders = False

    def _place_table(self) -> None:
        """Beside the results, or under a wide map; the steps of the method need the whole stage."""
        self.side.setVisible(self.player.index >= FIRST_RESULT_STEP)
        under = self.details is not None and self.details.wide and self.player.index == FIRST_RESULT_STEP
        if under != (self.split.orientation() == Qt.Orientation.Vertical):
            self.split.setOrientation(Qt.Orientation.Vertical if under else Qt.Orientation.Horizontal)
            self._size_table()

    def _size_table(self) -> None:
        under = self.split.orientation() == Qt.Orientation.Vertical
        part = round((_TABLE_HEIGHT if under else _TABLE_WIDTH) * theme.current().zoom)
        self.split.setSizes([1, part])  # the figures stretch into the rest

    def rescale(self) -> None:
        super().rescale()
        self._size_table()

    def select(self, index: int | None) -> None:
        """Show a listed pattern, and make its holders the selection that all views share."""
        if index is None or self.details is None:
            self.state.reset(_SELECTED)
            return
        pattern, self._share_holders = self.details.found[index], True
        self.state.store(_SELECTED, cells=pattern.cells, intervals=pattern.intervals)

    def _save(self) -> None:
        details = self.details
        if details is not None and (path := ask_save_path(self, "Export patterns", "patterns", _FORMATS)):
            said = f"Saved {text.counted(len(details.found), 'pattern')} to {path}"
            self._saving.submit(partial(details.found.write, path), lambda _: self.state.message.emit(said))

    def _toggle_settings(self) -> None:
        self.state.store(_PANEL, more=not self._all_settings)

    def _back(self) -> None:
        if self.details is not None and self.details.selected is not None:
            self.select(None)
        elif self.state.get(LISTING).through is not None:
            self.state.set(LISTING, through=None)

    def _clicked(self, pointer: Pointer) -> None:
        """A click filters by the cell, or lifts that filter; a right click on an arrow selects its pattern."""
        details, frame, hit = self.details, pointer.figure.frame, pointer.hit
        if details is None or frame is None or self.player.index != FIRST_RESULT_STEP:
            return
        if not pointer.other:
            cell = tuple(details.found.grid.cells_at(frame.from_plane(pointer.position[None]))[0].tolist())
            self.select(None)
            self.state.set(LISTING, through=None if cell == self.state.get(LISTING).through else cell)
        elif hit is not None and (arrows := details.flows.groups.get(hit.layer.key)) is not None:
            self.select(int(details.flows.patterns[arrows[hit.index]]))


def _whole(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, int) and abs(value) < 2**40 for value in values)
