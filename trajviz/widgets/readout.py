"""The result in the sidebar: the headline, the formula with its numbers, facts and notes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from trajviz.widgets import theme
from trajviz.widgets.controls import column, label, plain_tip, set_role
from trajviz_engine.core.figures import Explanation, Fact, Step


class Readout(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name = label(role="heading", wrap=True)
        self.value = label(role="headline", wrap=True)
        self.formula = label(role="formula", wrap=True)
        self.notes = label(role="note", wrap=True)
        self.facts: list[Fact] = []
        self._rows: list[tuple[QLabel, QLabel]] = []
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(0, 1)
        for selectable in self.value, self.formula:
            selectable.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(
            column(column(self.name, self.value, spacing=0), self.formula, self._grid, self.notes, spacing=8)
        )

    def show_result(self, explanation: Explanation, step: Step) -> None:
        headline = step.headline or explanation.headline
        self.name.setText(headline.name)
        self.value.setText(headline.text)
        self.value.setToolTip(plain_tip(headline.help))
        for widget, text in (self.formula, step.formula), (self.notes, "\n\n".join(explanation.notes)):
            widget.setText(text)
            widget.setVisible(bool(text))
        self._show_facts([*step.facts, *explanation.facts])
        self.show()

    def _show_facts(self, facts: Sequence[Fact]) -> None:
        self.facts, widest = list(facts), round(170 * theme.current().zoom)
        while len(self._rows) < len(facts):
            name, value = label(wrap=True), label()
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(name, len(self._rows), 0)
            self._grid.addWidget(value, len(self._rows), 1)
            self._rows.append((name, value))
        for index, (name, value) in enumerate(self._rows):
            if index < len(facts):
                fact = facts[index]
                heading = fact.tone == "heading"
                name.setText(fact.name)
                name.setContentsMargins(0, 6 * heading, 0, 0)
                name.setToolTip(plain_tip(fact.help))
                value.setText(value.fontMetrics().elidedText(fact.text, Qt.TextElideMode.ElideRight, widest))
                value.setToolTip(plain_tip(fact.help or fact.text))
                set_role(name, "heading" if heading else "muted")
                set_role(value, "small" if heading else fact.tone or "small")
            name.setVisible(index < len(facts))
            value.setVisible(index < len(facts))
