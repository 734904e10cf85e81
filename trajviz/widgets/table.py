"""A sortable table over a polars frame. Rows cost nothing until they are on screen."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QTableView

from trajviz.jobs import Jobs
from trajviz.widgets import theme
from trajviz.widgets.controls import plain_tip
from trajviz_engine.compiled import Ints
from trajviz_engine.core import text

Index = QModelIndex | QPersistentModelIndex
Formats = Mapping[str, Callable[[Any], str]]

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_MOST_RANGES = 2000
_WORTH_SHOWING = 70  # pixels of a column that does not fit


class FrameModel(QAbstractTableModel):
    """`order` holds the frame's rows that are shown, top to bottom."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = pl.DataFrame()
        self.order: Ints = np.empty(0, np.int64)
        self.formats: Formats = {}
        self.marks: Mapping[int, tuple[str, str]] = {}
        self._columns: list[pl.Series] = []

    def show_rows(self, frame: pl.DataFrame, order: Ints) -> None:
        self.beginResetModel()
        self.frame, self.order, self._columns = frame, order, frame.get_columns()
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._columns)

    def cell_text(self, row: int, column: int) -> str:
        series = self._columns[column]
        if (value := series[row]) is None or value != value:
            return ""
        return self.formats.get(series.name, text.number if isinstance(value, float) else str)(value)

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = (
            Qt.AlignmentFlag.AlignRight
            if self._columns[column].dtype.is_numeric()
            else Qt.AlignmentFlag.AlignLeft
        )
        return side | Qt.AlignmentFlag.AlignVCenter

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role in (_Role.DisplayRole, _Role.ToolTipRole):
            row = int(self.order[index.row()])
            shown = self.cell_text(row, index.column())
            if role == _Role.ToolTipRole:
                return plain_tip(shown)
            return (
                f"{self.marks[row][0]}  {shown}".lstrip()
                if not index.column() and row in self.marks
                else shown
            )
        if role == _Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role in (_Role.ForegroundRole, _Role.FontRole) and (
            mark := self.marks.get(int(self.order[index.row()]))
        ):
            return (
                theme.current().font(12, True) if role == _Role.FontRole else theme.current().colour(mark[1])
            )
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self._columns):
            return None
        if role == _Role.TextAlignmentRole:
            return self._alignment(section)
        return self._columns[section].name if role == _Role.DisplayRole else None


class Table(QTableView):
    """Its signals and methods speak of rows of the frame, whatever the sorting."""

    rows_selected = Signal(object)
    row_clicked = Signal(int, bool)
    """The row, and whether it was the right button."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.rows = FrameModel()
        self.rows.setParent(self)
        self.setModel(self.rows)
        self._slot = jobs.slot("Sorting", upkeep=True)
        self._kept: pl.Expr | None = None
        self.selected: Ints = np.empty(0, np.int64)
        self._selecting = False
        self._widths: list[int] = []
        self._fitted_to = 0
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self._fit_rows()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._arrange)
        header.sectionPressed.disconnect()  # or a click would also select the whole column
        self.selectionModel().selectionChanged.connect(self._selection_changed)
        self.pressed.connect(self._pressed)

    def show_frame(self, frame: pl.DataFrame, formats: Formats | None = None) -> None:
        """`formats` turn the values of some columns into text."""
        same_columns = frame.columns == self.rows.frame.columns
        self._slot.cancel()
        self.selected = np.empty(0, np.int64)
        self.rows.formats = formats or {}
        self.rows.show_rows(frame, np.arange(len(frame)))
        if not same_columns:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._widths = []
        some = range(0, len(frame), len(frame) // 12 + 1)
        for column, name in enumerate(frame.columns[:40]):
            texts = [name, *(self.rows.cell_text(row, column) for row in some)]
            width = max(map(self.fontMetrics().horizontalAdvance, texts)) + (16 if column else 32)
            self._widths.append(min(width, 180))
        self._end_on_a_whole_column()
        self._arrange()

    def _end_on_a_whole_column(self) -> None:
        """Share out the room that would hold only a sliver of the next column."""
        room = self.width() - 2 * self.frameWidth() - self.verticalScrollBar().sizeHint().width()
        fitting = int(np.searchsorted(np.cumsum(self._widths), room, "right"))
        sliver = room - sum(self._widths[:fitting])
        spare = sliver // fitting if 1 < fitting < len(self._widths) and sliver < _WORTH_SHOWING else 0
        for column, width in enumerate(self._widths):
            self.setColumnWidth(column, width + spare * (column < fitting))

    def _fit_rows(self) -> None:
        self.verticalHeader().setDefaultSectionSize(round(22 * theme.current().zoom))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._fit_rows()
        super().changeEvent(event)

    def scrollTo(
        self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        """Up and down only: whole rows are chosen, so a click must not move the columns."""
        across = self.horizontalScrollBar().value()
        super().scrollTo(index, hint)
        self.horizontalScrollBar().setValue(across)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.width() != self._fitted_to:
            self._fitted_to = self.width()
            self._end_on_a_whole_column()

    def shown(self) -> pl.DataFrame:
        """The rows as they are sorted and filtered."""
        return self.rows.frame[self.rows.order]

    def keep(self, condition: pl.Expr | None) -> None:
        """Show only the rows that meet the condition."""
        self._kept = condition
        self._arrange()

    def mark(self, marks: Mapping[int, tuple[str, str]]) -> None:
        """Row → a prefix and a colour role."""
        if marks != self.rows.marks:
            self.rows.marks = marks
            self.viewport().update()

    def reveal(self, row: int) -> None:
        if len(at := np.flatnonzero(self.rows.order == row)):
            self.scrollTo(self.rows.index(int(at[0]), 0))

    def select(self, rows: Ints) -> None:
        """Highlight rows without signalling. Of a very scattered selection, only the top ones."""
        self.selected = rows
        chosen = np.isin(self.rows.order, rows)
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
        selection, last = QItemSelection(), self.rows.columnCount() - 1
        for start, stop in edges[:_MOST_RANGES].tolist():
            selection.select(self.rows.index(start, 0), self.rows.index(stop - 1, last))
        self._selecting = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._selecting = False

    def _selection_changed(self) -> None:
        if not self._selecting:
            ranges = self.selectionModel().selection()
            parts = [
                self.rows.order[ranges.at(i).top() : ranges.at(i).bottom() + 1] for i in range(ranges.count())
            ]
            self.selected = np.concatenate([np.empty(0, np.int64), *parts])
            self.rows_selected.emit(self.selected)

    def _pressed(self, index: QModelIndex) -> None:
        right = bool(QApplication.mouseButtons() & Qt.MouseButton.RightButton)
        self.row_clicked.emit(int(self.rows.order[index.row()]), right)

    def _arrange(self) -> None:
        frame, kept, header = self.rows.frame, self._kept, self.horizontalHeader()
        column, falling = (
            header.sortIndicatorSection(),
            header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )

        def arranged(order: Ints) -> None:
            self.rows.show_rows(frame, order)
            self.select(self.selected)

        if kept is None and not 0 <= column < frame.width:
            self._slot.cancel()
            arranged(np.arange(len(frame)))
        else:
            self._slot.submit(lambda: _order(frame, kept, column, falling), arranged)


def _order(frame: pl.DataFrame, kept: pl.Expr | None, column: int, falling: bool) -> Ints:
    order = np.arange(len(frame))
    if 0 <= column < frame.width:
        keys = frame.to_series(column)
        if (
            keys.dtype == pl.String
            and (numbers := keys.cast(pl.Float64, strict=False)).null_count() == keys.null_count()
        ):
            keys = numbers  # ids such as 9 and 10
        keys = keys.fill_nan(None) if keys.dtype.is_float() else keys
        order = keys.arg_sort(descending=falling, nulls_last=True).to_numpy().astype(np.int64)
    return order if kept is None else order[frame.select(kept.fill_null(False)).to_series().to_numpy()[order]]
