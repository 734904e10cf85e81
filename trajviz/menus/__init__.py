"""The menus, and what their commands do."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu


def add_action(
    menu: QMenu, text: str, run: Callable[[], object], keys: str | QKeySequence.StandardKey = ""
) -> QAction:
    action = menu.addAction(text)
    if isinstance(keys, str):
        action.setShortcut(QKeySequence(keys))
    else:
        action.setShortcuts(keys)
    action.triggered.connect(lambda: run())
    # Shortcuts keep working while a presentation hides the menu bar.
    window = menu.parentWidget()
    while window is not None and (parent := window.parentWidget()) is not None:
        window = parent
    if window is not None:
        window.addAction(action)
    return action
