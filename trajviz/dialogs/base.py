"""A dialog with choices on the left, and on the right what they would give."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QScrollArea, QWidget

from trajviz.jobs import Jobs, error_text
from trajviz.widgets.canvas.board import Board
from trajviz.widgets.controls import Notice, column, holder, label, row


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
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.slot.cancel)
        self.choices, self.results, self.footer = column(spacing=8), column(self.notice), row(None, buttons)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFixedWidth(310)
        scroller.setWidget(holder(column(self.choices, None, margin=4)))
        self.results.addWidget(holder(column(self.board, margin=4), "stage"), 3)
        self.results.addWidget(self.summary)
        self.setLayout(column(row(scroller, self.results, spacing=10), self.footer, margin=10))
        self.resize(1040, 660)

    def fail(self, error: Exception) -> None:
        self.go.setEnabled(False)
        self.board.show_figures([])
        self.summary.clear()
        self.notice.say(error_text(error))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Enter ends a field, not the dialog
            super().keyPressEvent(event)
