"""A dialog with choices on the left, and on the right what they would give."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QScrollArea, QWidget

from trajviz.jobs import Jobs, error_text
from trajviz.widgets.canvas.board import Board
from trajviz.widgets.controls import Notice, column, holder, label, row
from trajviz.widgets.form import Form
from trajviz_engine.core.figures import Figure
from trajviz_engine.io.options import ReadOptions

Result = TypeVar("Result")


class PreviewDialog(QDialog):
    def __init__(self, parent: QWidget, jobs: Jobs, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.slot = jobs.slot("Preview")
        self.board, self.notice, self.summary = Board(), Notice(), label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setEnabled(False)
        self.go.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # or on macOS a click would not end a field
        self._current = self._going = False
        self._refusals: list[str] = []
        buttons.accepted.connect(self._go)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.slot.cancel)
        self.choices, self.results, self.footer = column(spacing=8), column(self.notice), row(None, buttons)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFixedWidth(310)
        scroller.setWidget(holder(column(self.choices, None, margin=4)))
        self.stage = holder(column(self.board, margin=4), "stage")
        self.results.addWidget(self.stage, 3)
        self.results.addWidget(self.summary)
        self.setLayout(column(row(scroller, self.results, spacing=10), self.footer, margin=10))
        self.resize(1120, 660)

    def preview(self, work: Callable[[], Result], show: Callable[[Result], object]) -> None:
        """Run `work` as a job. `show` then calls `succeed` or `fail`."""
        self._current = self._going = False
        self._refusals = []
        self.slot.submit(work, show, self.fail)

    def _go(self) -> None:
        """The click that ends a field comes before the preview of what was typed, and waits for it."""
        refusals = [form.error.text() for form in self.findChildren(Form) if form.error.isVisible()]
        if (
            refusals and refusals != self._refusals
        ):  # the field is back at its old value; a second click takes that
            self._refusals = refusals
            return
        self._going = True
        if self._current:
            self.accept()

    def succeed(self, figures: Sequence[Figure], lines: Sequence[str]) -> None:
        self.board.show_figures(figures)
        self.summary.setText("\n".join(lines))
        self.go.setEnabled(True)
        self._current = True
        if self._going:
            self.accept()

    def fail(self, error: Exception) -> None:
        self.go.setEnabled(False)
        self.board.show_figures([])
        self.summary.clear()
        self.notice.say(ReadOptions.labelled(error_text(error)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Enter ends a field, not the dialog
            super().keyPressEvent(event)
