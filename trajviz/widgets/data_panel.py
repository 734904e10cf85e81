"""The left panel: what is open, the table of trajectories, and the pair."""

import operator
import re
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from trajviz.jobs import Jobs
from trajviz.state import State
from trajviz.widgets.controls import ElidedLabel, IconButton, column, label, plain_tip, row
from trajviz.widgets.summaries import contents, left_out
from trajviz.widgets.table import Table
from trajviz_engine import Dataset
from trajviz_engine.core import text

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_CONDITION = re.compile(rf"(.+?)\s*({'|'.join(_COMPARISONS)})\s*(.+)")


def overview(data: Dataset) -> pl.DataFrame:
    """A row for each trajectory: id, label, size and time, then the file's own attributes."""
    derived: dict[str, Any] = {"points": data.counts}
    derived |= {"km": data.lengths / 1000} if data.geographic else {"length": data.lengths}
    if data.times is not None:
        starts = data.times[data.offsets[:-1]]
        derived["duration"] = data.times[data.offsets[1:] - 1] - starts
        derived |= {"start (UTC)": starts} if data.has_clock else {}
    leading = [name for name in ("id", "label") if name in data.table.columns]
    own = data.table.drop(leading).rename(lambda name: f"{name} (file)" if name in derived else name)
    return data.table.select(leading).hstack(pl.DataFrame(derived)).hstack(own.get_columns())


def condition(query: str, frame: pl.DataFrame) -> pl.Expr | None:
    """Parts between commas must all hold: `points > 100`, `label = a`, or text that any column holds."""
    names = {name.lower(): name for name in frame.columns}
    parts = []
    for part in filter(None, map(str.strip, query.lower().split(","))):
        if (match := _CONDITION.fullmatch(part)) and match[1] in names:
            values, wanted = pl.nth(frame.get_column_index(names[match[1]])), pl.lit(match[3])
            if frame.schema[names[match[1]]].is_numeric():
                wanted = wanted.cast(pl.Float64, strict=False)
            else:
                values = values.cast(pl.String).str.to_lowercase()
            parts.append(_COMPARISONS[match[2]](values, wanted))
        else:
            texts = (pl.selectors.string() | pl.selectors.integer() - pl.selectors.by_name("points")).cast(
                pl.String
            )
            parts.append(pl.any_horizontal(texts.str.to_lowercase().str.contains(part, literal=True)))
    return pl.all_horizontal(parts) if parts else None


class DataPanel(QWidget):
    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__()
        self._state = state
        self.name = label(role="title", wrap=True)
        self.summary = label(role="muted", wrap=True)
        self.filter = QLineEdit(placeholderText="Filter: text, or points > 100", clearButtonEnabled=True)
        self.filter.setToolTip(
            plain_tip("Text to find in any column, or comparisons such as: label = a, points > 50")
        )
        self.table = Table(jobs)
        self.hint = label(role="muted", wrap=True)
        self.picks = {side: ElidedLabel(side) for side in "ab"}
        pair = row(
            column(*self.picks.values(), spacing=2), IconButton("swap", "Swap A and B (X)", state.swap)
        )
        pair.setStretch(0, 1)
        heading = column(self.name, self.summary, spacing=1)
        self.setLayout(column(heading, self.filter, self.table, self.hint, pair, margin=8))
        self.filter.textChanged.connect(self._filter)
        self.table.row_clicked.connect(self._row_clicked)
        self.table.activated.connect(lambda index: state.pick(a=int(self.table.rows.order[index.row()])))
        self.table.rows_selected.connect(state.select)
        self.table.rows.modelReset.connect(self._show_hint)
        state.data_changed.connect(self._show_data)
        state.pair_changed.connect(self._show_pair)
        state.selection_changed.connect(self._show_selection)
        state.opened.connect(self.filter.clear)
        self._show_data()
        self._show_pair(False)

    def _show_data(self) -> None:
        data = self._state.data
        source = data.source
        self.name.setText(source.name)
        dropped = sum(source.dropped.values())
        self.summary.setText(contents(data) + f" · {text.counted(dropped, 'row')} left out" * bool(dropped))
        guesses = [f"{name}: {value}" for name, value in source.guesses.items()]
        details = [source.credit, *source.notes, *guesses, *left_out(data)]
        self.summary.setToolTip(plain_tip("\n".join(filter(None, details))))
        self.table.keep(None)
        self.table.show_frame(overview(data), {"duration": text.duration, "start (UTC)": text.clock_time})
        self._filter()
        self._show_selection()

    def _filter(self) -> None:
        self.table.keep(condition(self.filter.text(), self.table.rows.frame))

    def _show_hint(self) -> None:
        shown, document = len(self.table.rows.order), self._state.document
        counts = [f"{shown:,} shown"] * (shown < len(document.data))
        counts += [f"{len(document.selection):,} selected"] * (len(document.selection) > 1)
        self.hint.setText(" · ".join(counts) or "Click picks A, right-click picks B")

    def _show_pair(self, live: bool) -> None:
        marks: dict[int, tuple[str, str]] = {}
        for side in "ba":
            pick = getattr(self._state.document, side)
            name = " · ".join(filter(None, [pick.track.id, pick.track.label]))
            self.picks[side].setText(f"{side.upper()}  {name}")
            self.picks[side].setToolTip(plain_tip(f"{name}: {text.counted(len(pick.track), 'point')}"))
            if pick.index is not None:
                marks[pick.index] = side.upper() + marks.get(pick.index, ("",))[0], side
                if (
                    not live
                    and not self.table.underMouse()
                    and self.table.rows.marks.get(pick.index) != marks[pick.index]
                ):
                    self.table.reveal(pick.index)
        self.table.mark(marks)

    def _row_clicked(self, index: int, right: bool) -> None:
        if QApplication.keyboardModifiers() == Qt.KeyboardModifier.NoModifier:
            self._state.pick(**{"b" if right else "a": index})

    def _show_selection(self) -> None:
        selection = self._state.document.selection
        if not np.array_equal(selection, np.sort(self.table.selected)):
            self.table.select(selection)
        self._show_hint()
