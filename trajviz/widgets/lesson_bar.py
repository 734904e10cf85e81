"""The strip above a view that holds a lesson's words."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QFrame

from trajviz.widgets import theme
from trajviz.widgets.controls import IconButton, column, label, row


class LessonBar(QFrame):
    def __init__(self, turn: Callable[[int], object], leave: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.title, self.text, self.task = (
            label(role="title"),
            label(wrap=True),
            label(role="task", wrap=True),
        )
        self.title.setMinimumWidth(1)
        self.place = label(role="muted")
        self.hint = label("P shows the parameters · Esc ends  ", "muted")
        self.hint.hide()
        self.back = IconButton("previous", "Previous lesson step (Page Up)", lambda: turn(-1))
        self.onward = IconButton("next", "Next lesson step (Page Down)", lambda: turn(1))
        top = row(
            self.title,
            None,
            self.hint,
            self.back,
            self.place,
            self.onward,
            IconButton("close", "Leave the lesson", leave),
        )
        layout = column(top, self.text, self.task, spacing=1)
        layout.setContentsMargins(14, 3, 6, 7)
        self.setLayout(layout)
        self.hide()

    def show_step(self, title: str, index: int, count: int, text: str, task: str) -> None:
        self.title.setText(title)
        self.place.setText(f"{index + 1} of {count}")
        self.text.setText(" ".join(text.split()))
        self.task.setText(f"Try: {task}")
        self.task.setVisible(bool(task))
        self.back.setEnabled(index > 0)
        self.onward.setEnabled(index < count - 1)
        self.show()

    def event(self, event: QEvent) -> bool:
        """The presentation mode hides the sidebar, which most tasks need, and the menu that tells of it."""
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.Show) and self.layout() is not None:
            self.hint.setVisible(theme.current().zoom > 1)
        return super().event(event)
