"""The controls above the map."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from trajviz.widgets.controls import plain_tip
from trajviz_engine import Dataset
from trajviz_engine.maps.colouring import attributes, colour_choices
from trajviz_engine.maps.scene import Look

TOOLS = {
    "Pick": "Click picks A, right-click or Shift-click picks B. Drag a point of A or B to move it (V)",
    "Lasso": "Draw round the tracks to select (L)",
    "Draw A": "Draw a stroke by hand as A (A)",
    "Draw B": "Draw a stroke by hand as B (B)",
}
PROMPTS = {
    "Lasso": "Drag round the tracks to select. A click clears the selection, and V goes back to picking.",
    "Draw A": "Drag to draw A. V goes back to picking.",
    "Draw B": "Drag to draw B. V goes back to picking.",
}


class ColourChooser(QComboBox):
    """One list for the ways of colouring and the data's own attributes."""

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=10, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName("Colour by")
        self.setToolTip(plain_tip("What the colours show"))
        self._choices: list[tuple[str, str]] = []

    @property
    def choice(self) -> dict[str, str]:
        return dict(zip(("colour", "attribute"), self._choices[self.currentIndex()]))

    def show_look(self, data: Dataset, look: Look) -> None:
        ways = colour_choices(data)
        choices = [(way, "") for way in ways] + [("attribute", name) for name in attributes(data)]
        with QSignalBlocker(self):
            if choices != self._choices:
                self._choices = choices
                self.clear()
                self.addItems(
                    ways + [f"{name} (column)" if name in ways else name for name in attributes(data)]
                )
            self.setCurrentIndex(choices.index((look.colour, look.attribute)))
