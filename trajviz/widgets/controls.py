"""Small controls. All show their text as plain text, whatever a file put in it."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from trajviz.widgets import theme


def plain_tip(text: str) -> str:
    """A tooltip that wraps, and shows markup as the text it is."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def plain_action_text(text: str) -> str:
    """For menus and buttons, where & marks a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """`role` picks a style of `style.qss`: heading, title, headline, muted, small, good, bad, formula, note."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(1)
    return widget


class ElidedLabel(QLabel):
    """One line that gives way in the middle when it has no room."""

    def __init__(self, role: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setMinimumWidth(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, tip: str, clicked: Callable[[], object], shortcut: str = "") -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setToolTip(plain_tip(f"{tip} ({shortcut})" if shortcut else tip))
    widget.setShortcut(shortcut)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: clicked())
    return widget


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """Side by side; None is a stretch."""
    layout = QHBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    """One above the other; None is a stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def _fill(layout: QBoxLayout, parts: Sequence[QWidget | QLayout | None], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)


def holder(layout: QLayout, name: str = "") -> QWidget:
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


class IconButton(QToolButton):
    def __init__(self, icon: str, tip: str, clicked: Callable[[], object]) -> None:
        super().__init__()
        self.setToolTip(plain_tip(tip))
        self.setAccessibleName(tip)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(lambda: clicked())
        self.show_icon(icon)

    def show_icon(self, name: str) -> None:
        self._icon = name
        self.setIcon(theme.icon(name))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.show_icon(self._icon)
        super().changeEvent(event)


class Chips(QWidget):
    """A row of choices of which one is on."""

    chosen = Signal(int)

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.buttons: list[QToolButton] = []
        self._role = role
        self._group = QButtonGroup(self)
        self._group.idClicked.connect(self.chosen)
        self._row = row(spacing=2)
        self.setLayout(self._row)

    def show_choices(self, texts: Sequence[str], current: int, tips: Sequence[str] = ()) -> None:
        while len(self.buttons) < len(texts):
            chip = QToolButton(self)
            chip.setCheckable(True)
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            chip.setProperty("role", self._role)
            self._group.addButton(chip, len(self.buttons))
            self._row.addWidget(chip)
            self.buttons.append(chip)
        for index, chip in enumerate(self.buttons):
            chip.setVisible(index < len(texts))
            if index < len(texts):
                chip.setText(plain_action_text(texts[index]))
                chip.setToolTip(plain_tip(tips[index]) if tips else "")
        if texts:
            self.buttons[current].setChecked(True)


class Notice(QFrame):
    """A message in place, with its remedies as buttons."""

    def __init__(self, closable: bool = False) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.remedies: list[QPushButton] = []
        self._buttons = row()
        layout = row(self.text, self._buttons, margin=7)
        layout.setStretch(0, 1)
        if closable:
            layout.addWidget(IconButton("close", "Dismiss", self.hide))
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, remedy: str = "", action: Callable[[], object] | None = None) -> None:
        self.text.setText(text)
        while self.remedies:
            discard(self.remedies.pop())
        if action is not None:
            self.offer(remedy, action)
        self.show()

    def offer(self, remedy: str, action: Callable[[], object]) -> None:
        self.remedies.append(button(plain_action_text(remedy), "", action))
        self._buttons.addWidget(self.remedies[-1])
