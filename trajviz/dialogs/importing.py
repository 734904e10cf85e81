"""The import dialog: a file's first rows, the roles of its columns, and a live map."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from trajviz.dialogs.base import PreviewDialog
from trajviz.dialogs.overview import overview
from trajviz.jobs import Jobs
from trajviz.widgets.controls import label, plain_tip
from trajviz.widgets.form import Form, choice_box
from trajviz.widgets.summaries import contents, left_out
from trajviz.widgets.table import Table
from trajviz_engine.core import text
from trajviz_engine.core.figures import Figure
from trajviz_engine.io.options import NONE, ReadOptions
from trajviz_engine.io.preview import Preview, preview
from trajviz_engine.io.problems import AmbiguousInput
from trajviz_engine.io.reading import name_of
from trajviz_engine.maps.projection import map_figure

_ROLES = ("id", "time", "x", "y", "z", "label", "geometry")
_MOST_BUTTONS = 4
_MOST_NOTES = 3
_IN_WORDS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_SEPARATORS = {",": "comma", ";": "semicolon"}  # a lone mark is hard to see in a field


def _previewed(source: Any, options: ReadOptions) -> tuple[Preview, list[Figure]]:
    seen = preview(source, options)
    if seen.data is None:
        return seen, []
    title = "All rows" if seen.complete else "The first rows"
    return seen, [map_figure(seen.data, title, overview(seen.data, seen.data, "a"))]


class ImportDialog(PreviewDialog):
    """`read(options, remember)` is called if the user goes ahead. `question` is one that a full read raised."""

    def __init__(
        self,
        parent: QWidget,
        jobs: Jobs,
        source: Any,
        options: Mapping[str, Any],
        read: Callable[[dict[str, Any], bool], object],
        question: AmbiguousInput | None = None,
    ) -> None:
        super().__init__(parent, jobs, f"Import {name_of(source)}", "Import")
        self.options = ReadOptions.of(options)
        self.roles: dict[str, QComboBox] = {}
        self._source, self._question, self._asked_under = source, question, self.options
        roles = QFormLayout()
        roles.setSpacing(5)
        for spec in ReadOptions.specs():
            if spec.name in _ROLES:
                box = self.roles[spec.name] = choice_box()
                box.setEditable(True)
                box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
                box.setToolTip(plain_tip(spec.help))
                box.activated.connect(partial(self._role_chosen, spec.name))
                if (line := box.lineEdit()) is not None:
                    line.editingFinished.connect(partial(self._role_chosen, spec.name))
                name = label(spec.label, "small")
                name.setMinimumWidth(96)
                roles.addRow(name, box)
        self.form = Form(self.options, None, self.choose, _ROLES)
        self.choices.addWidget(label("COLUMNS", "heading"))
        self.choices.addLayout(roles)
        self.choices.addWidget(label("READING", "heading"))
        self.choices.addWidget(self.form)
        self.table = Table(jobs)
        self.table.horizontalHeader().setSectionsClickable(False)
        self.results.insertWidget(1, self.table, 2)
        self.remember = QCheckBox("Remember these choices for files with the same header")
        self.remember.setChecked(True)
        self.footer.insertWidget(0, self.remember)
        self.accepted.connect(lambda: read(self.options.given(), self.remember.isChecked()))
        self._refresh()

    def choose(self, name: str, value: Any) -> None:
        if value != getattr(self.options, name):
            self.options = self.options.replace(**{name: value})
            self.form.show_values(self.options)
            self._refresh()

    def _role_chosen(self, name: str, *_: object) -> None:
        self.choose(name, self.roles[name].currentText() or None)

    def _refresh(self) -> None:
        self.preview(partial(_previewed, self._source, self.options), self._show)

    def _show(self, result: tuple[Preview, list[Figure]]) -> None:
        seen, figures = result
        self._show_columns(seen)
        separator = seen.guesses.get("separator", "")
        self.form.show_chosen({**seen.guesses, "separator": _SEPARATORS.get(separator, separator) or None})
        problem = seen.problem or self._open_question()
        self.stage.setVisible(problem is None)  # with no map, the rows take its room
        if problem:
            self.fail(problem)
            if isinstance(problem, AmbiguousInput) and 0 < len(problem.choices) <= _MOST_BUTTONS:
                self.notice.say(problem.question)
                for choice in problem.choices:
                    self.notice.offer(
                        _IN_WORDS.get(choice, choice), partial(self.choose, problem.option, choice)
                    )
            return
        assert seen.data is not None
        self.notice.say(ReadOptions.labelled(" ".join(seen.doubts)))
        self.notice.setVisible(bool(seen.doubts))
        self.board.forget_zoom()
        data, found = seen.data, contents(seen.data)
        if data.times is not None and data.has_clock:
            found += f" · from {text.clock_time(np.nanmin(data.times))} UTC"
        notes = [ReadOptions.labelled(note) for note in data.source.notes if note not in seen.doubts]
        self.succeed(figures, [found, *left_out(data), *notes[:_MOST_NOTES]])

    def _open_question(self) -> AmbiguousInput | None:
        """The question of the full read, until its option is changed."""
        name = self._question.option if self._question else ""
        same = name and getattr(self.options, name) == getattr(self._asked_under, name)
        return self._question if same else None

    def _show_columns(self, seen: Preview) -> None:
        headings = {name: f"{name} " for name in seen.columns}  # apart from the column of line numbers
        for role, box in self.roles.items():
            given = getattr(self.options, role)
            guess = str(seen.guesses.get(role) or ("auto" if seen.problem else NONE))
            with QSignalBlocker(box):
                box.clear()
                box.addItems(["", *seen.columns, NONE])
                box.setCurrentText(given or "")
            if (line := box.lineEdit()) is not None:
                line.setPlaceholderText(guess)
            for name in headings.keys() & {given or guess, *(given or guess).split("+")}:
                headings[name] += f"→ {role} "
        columns = dict(zip(headings.values(), map(list, zip(*seen.rows))))
        self.table.show_frame(pl.DataFrame({"line": list(seen.lines), **columns}))
