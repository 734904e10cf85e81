"""The Learn menu."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

if TYPE_CHECKING:
    from trajviz.window import Window


class LearnMenu:
    def __init__(self, window: "Window", menu: QMenu) -> None:
        menu.menuAction().setVisible(False)
