"""The desk's side panel: the searches to make, the buttons that answer them, and the answers so far."""

from collections.abc import Callable
from functools import partial

import polars as pl
from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QPushButton, QWidget

from trajviz.jobs import Jobs
from trajviz.widgets import theme
from trajviz.widgets.controls import button, column, label, row
from trajviz.widgets.table import Table
from trajviz_engine.destination.advice import Answer, Outcome, Plan, Search, clock_text, time_of_day
from trajviz_engine.destination.explanations.city import share_text
from trajviz_engine.destination.explanations.desk import Desk
from trajviz_engine.destination.grid import cell_name
from trajviz_engine.destination.trips import MINUTE

_WIDTH = 262
_BUTTONS: dict[Outcome, tuple[str, str]] = {
    "hit": ("The vehicle is in the footage", "H"),
    "miss": ("It is not", "M"),
    "no footage": ("This search cannot be made, and costs nothing", "N"),
}


class DeskPanel(QWidget):
    answered = Signal(object)
    undone = Signal()
    cleared = Signal()
    pointed = Signal()
    """Another search was selected."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._desk: Desk | None = None
        self._departure: str | None = None
        self.question, self.odds = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.ranking = label(role="heading")
        self.searches, self.answers = Table(jobs), Table(jobs)
        self.searches.setAccessibleName("Searches")
        self.answers.setAccessibleName("Answers")
        self.searches.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.answers.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.searches.rows_selected.connect(self._select)
        self._buttons = [
            self._keyed(outcome.capitalize(), tip, partial(self._answer, outcome), key)
            for outcome, (tip, key) in _BUTTONS.items()
        ]
        self._undo = self._keyed("Undo", "Take back the last answer", self.undone.emit, "U")
        self._clear = button("Clear", "Take back all answers", self.cleared.emit)
        layout = column(
            column(self.question, self.odds, spacing=1),
            row(*self._buttons, spacing=4),
            self.ranking,
            self.searches,
            row(label("ANSWERS", "heading"), None, self._undo, self._clear, spacing=4),
            self.answers,
            margin=6,
        )
        layout.setStretchFactor(self.searches, 7)
        layout.setStretchFactor(self.answers, 4)
        self.setLayout(layout)
        self.rescale()

    def rescale(self) -> None:
        self.setMinimumWidth(round(_WIDTH * theme.current().zoom))

    def _keyed(self, text: str, tip: str, action: Callable[[], object], key: str) -> QPushButton:
        """A button's own shortcut waits for an animation, and would drop quick presses."""
        control = button(text, f"{tip} ({key})", action)
        QShortcut(QKeySequence(key), control, autoRepeat=False).activated.connect(control.click)
        return control

    @property
    def search(self) -> Search | None:
        """The one that the buttons answer: the selected one, or else the best."""
        if self._desk is None or not self._desk.advice.searches:
            return None
        return self._desk.advice.searches[next(iter(self.searches.selected), 0)]

    def show_desk(self, desk: Desk | None, plan: Plan, departure: str | None, answered: bool) -> None:
        self._desk, self._departure = desk, departure
        searches, answers = (desk.advice.searches, desk.advice.answers) if desk else ((), ())
        time = "min" if desk is None or desk.trips.step == MINUTE else "step"
        self.ranking.setText(
            "SEARCHES, WHILE EACH MISSES" if plan.strategy == "adaptive" else "SEARCHES, RANKED"
        )
        ranked = [
            (k, each.minute, cell_name(each.cell), each.chance, each.gain)
            for k, each in enumerate(searches, 1)
        ]
        self.searches.show_frame(
            pl.DataFrame(ranked, ["#", time, "cell", "hit", "bits"], orient="row"),
            {"hit": share_text, "bits": "{:.2f}".format},
        )
        given = [(k, each.minute, cell_name(each.cell), each.outcome) for k, each in enumerate(answers, 1)]
        self.answers.show_frame(pl.DataFrame(given, ["#", time, "cell", "answer"], orient="row"))
        self.answers.mark({k: ("✓", "good") for k, each in enumerate(answers) if each.seen})
        self.answers.scrollToBottom()
        for control in self._undo, self._clear:
            control.setEnabled(answered)
        self._ask()

    def _select(self) -> None:
        self._ask()
        self.pointed.emit()

    def _ask(self) -> None:
        search, desk = self.search, self._desk
        for control in self._buttons:
            control.setEnabled(search is not None)
        if search is None or desk is None:
            self.question.setText("No search is left" if desk else "")
            self.odds.setText(" ")
            return
        when = f"{desk.trips.step_name} {search.minute}"
        if self._departure is not None:
            when += f", {clock_text(time_of_day(self._departure) + search.minute * desk.trips.step)}"
        self.question.setText(f"In {cell_name(search.cell)} at {when}?")
        self.odds.setText(f"{share_text(search.chance)} chance, {search.gain:.2f} bits expected")

    def _answer(self, outcome: Outcome) -> None:
        if (search := self.search) is not None:
            self.answered.emit(Answer(search.minute, search.cell, outcome))
