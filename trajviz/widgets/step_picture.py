"""A step as it is exported: its figures, over its title, the result and its caption."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from trajviz.widgets.canvas.board import Board
from trajviz.widgets.controls import ElidedLabel, column, label, row
from trajviz_engine.core.figures import Fact, Step

_BEFORE_UNIT = re.compile(r"(?<=\d) (?=%|(k?m²?|m?s|min|h|rad|radii|bits|units?²?)\b)|(?<=\d,) (?=\d+\))")


class StepPicture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("stage")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.board = Board()
        self.title, self.result, self.caption = ElidedLabel("title"), ElidedLabel("title"), label(wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        words = column(row(self.title, None, self.result), self.caption, spacing=1)
        words.setContentsMargins(8, 0, 8, 0)
        self.setLayout(column(self.board, words, margin=4, spacing=2))

    def show_step(self, step: Step, headline: Fact) -> None:
        headline = step.headline or headline
        self.title.setText(step.title)
        self.result.setText(f"{headline.name}: {headline.text}")
        self.caption.setText(_BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", step.caption))
        # Room for two lines, so that the figures do not jump when a caption wraps.
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing() + 2)
        self.board.show_figures(step.figures)

    def clear(self) -> None:
        self.board.show_figures([])
        for words in self.title, self.result, self.caption:
            words.clear()

    def part(self, captioned: bool) -> QWidget:
        return self if captioned else self.board

    @contextmanager
    def exporting(self, captioned: bool = True) -> Iterator[QWidget]:
        """The widget to render into a file."""
        self.board.pose()
        yield self.part(captioned)
