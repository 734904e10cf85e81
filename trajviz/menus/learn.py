"""The Learn menu: lessons, capturing steps, and the presentation mode."""

import dataclasses
import importlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QMenu, QPlainTextEdit

import trajviz_engine as tv
from trajviz.menus import add_action
from trajviz.state import Document, Pick
from trajviz.views import VIEWS
from trajviz.widgets import theme
from trajviz.widgets.controls import column, label, plain_action_text
from trajviz.widgets.lesson_bar import LessonBar
from trajviz.workspace import home
from trajviz.workspace.lessons import (
    Lesson,
    LessonStep,
    append_step,
    lesson_files,
    read_lesson,
    step_document,
)
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import unknown_name

if TYPE_CHECKING:
    from trajviz.window import Window

_PRESENTATION_ZOOM = 1.4
_LESSONS = "Lessons (*.toml)"


class LearnMenu:
    def __init__(self, window: "Window", menu: QMenu) -> None:
        self.lesson: Lesson | None = None
        self.index = 0
        self.bar = LessonBar(self.turn, self.leave)
        self._window, self._state = window, window.state
        self._slot = window.jobs.slot("Loading the lesson")
        self._on_screen: tuple[int, tv.Dataset] | None = None
        self._strokes: dict[tuple[int, str], Pick] = {}
        """What the user drew where the lesson leaves a side open, by `Lesson.set_at` and side."""
        self._captured_to: Path | None = None
        self._state_before = Qt.WindowState.WindowNoState
        window.centre.insertWidget(1, self.bar)
        self.lessons = menu.addMenu("&Lessons")
        self.lessons.aboutToShow.connect(self._list_lessons)
        add_action(menu, "&Open a Lesson…", self._ask_lesson)
        add_action(menu, "&Capture as a Step…", self._ask_capture, "Ctrl+K")
        menu.addSeparator()
        add_action(menu, "&Next Lesson Step", partial(self.turn, 1), "PgDown")
        add_action(menu, "P&revious Lesson Step", partial(self.turn, -1), "PgUp")
        menu.addSeparator()
        self.presentation = add_action(menu, "&Presentation Mode", self._present, "F5")
        self.presentation.setCheckable(True)

    def _list_lessons(self) -> None:
        self.lessons.clear()
        for path in lesson_files():
            try:
                title = read_lesson(path).title
            except InputError:
                title = path.name  # choosing it shows what is wrong
            self.lessons.addAction(plain_action_text(title)).triggered.connect(
                lambda _=False, p=path: self.start(p)
            )

    def _ask_lesson(self) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Open a lesson", "", _LESSONS)[0]:
            self.start(Path(path))

    def start(self, path: Path) -> None:
        try:
            lesson = read_lesson(path)
        except InputError as error:
            self._window.notice.say(str(error))
        else:
            self._window.files.workspaces.guard(partial(self._go, lesson, 0))

    def turn(self, steps: int) -> None:
        if self.lesson is not None and 0 <= self.index + steps < len(self.lesson.steps):
            self._go(self.lesson, self.index + steps)

    def leave(self) -> None:
        self._slot.cancel()
        self.lesson = self._on_screen = None
        self.bar.hide()

    def _keep_strokes(self, lesson: Lesson, index: int) -> dict[str, Pick]:
        """Remember those on screen, and give the ones that belong to this step."""
        if lesson is not self.lesson:
            self._on_screen, self._strokes = None, {}

        def open_sides(step: int) -> list[tuple[int, str]]:
            return [
                (lesson.set_at(step, side), side) for side in "ab" if not getattr(lesson.steps[step], side)
            ]

        if self._on_screen is not None and self._on_screen[1] is self._state.data:
            for key in open_sides(self._on_screen[0]):
                self._strokes[key] = getattr(self._state.document, key[1])
        picks = {key[1]: self._strokes[key] for key in open_sides(index) if key in self._strokes}
        return {side: pick for side, pick in picks.items() if pick.index is None}

    def _go(self, lesson: Lesson, index: int) -> None:
        current = self._state.document if self._state.is_open else None
        step = (
            lesson.with_pair(index) if lesson is self.lesson and index < self.index else lesson.steps[index]
        )
        strokes = self._keep_strokes(lesson, index)
        given = [side for side in "ab" if side not in strokes and (getattr(step, side) or not index)]
        self.lesson, self.index = lesson, index
        self._window.notice.hide()
        self.bar.show_step(lesson.title, index, len(lesson.steps), step.text, step.task)

        def prepared() -> Document:
            if step.view not in VIEWS:
                raise unknown_name("view", step.view, VIEWS)
            if step.measure and step.measure not in tv.MEASURES:
                raise unknown_name("measure", step.measure, tv.MEASURES)
            importlib.import_module(f"trajviz.views.{step.view}")
            picks: dict[str, Any] = strokes
            return dataclasses.replace(step_document(step, lesson.path.parent, current), **picks)

        self._slot.submit(prepared, partial(self._arrive, step, index, given))

    def _arrive(self, step: LessonStep, index: int, given: list[str], document: Document) -> None:
        """`given` are the sides of the pair that came from the lesson."""
        state = self._state

        def show(same_data: bool) -> None:
            if same_data:
                state.edit("Lesson Step", document)
                state.restore(step.all_settings())
            else:
                state.open(document, step.all_settings())
            view = self._window.view(step.view)
            self._window.show_view(step.view)
            view.open_at(step.step or None, None if step.frame < 0 else step.frame)
            self._on_screen = index, document.data
            self._window.files.workspaces.nothing_to_lose(given)

        if state.is_open and document.data is state.data:
            show(True)
        elif index:
            self._window.files.workspaces.guard(partial(show, False))
        else:  # `start` has asked
            show(False)

    def _ask_capture(self) -> None:
        if not self._state.is_open:
            return
        (folder := home() / "lessons").mkdir(parents=True, exist_ok=True)
        dialog, text, task = QDialog(self._window), QPlainTextEdit(), QLineEdit()
        dialog.setWindowTitle("Capture as a lesson step")
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        parts = label("What does this step show?"), text, label("Something to try (optional)"), task, buttons
        dialog.setLayout(column(*parts, margin=12))
        dialog.resize(480, 240)
        while dialog.exec():  # the words stay in the dialog until they are in a file
            start, adding = (
                str(self._captured_to or folder / "My lesson.toml"),
                QFileDialog.Option.DontConfirmOverwrite,
            )
            chosen = QFileDialog.getSaveFileName(
                self._window, "Add to a lesson, or begin one", start, _LESSONS, "", adding
            )[0]
            if chosen and self.capture(Path(chosen).with_suffix(".toml"), text.toPlainText(), task.text()):
                break
        dialog.deleteLater()

    def capture(self, path: Path, text: str, task: str = "") -> bool:
        window, view = self._window, self._window.current_view
        place: dict[str, object] = {"view": window.view_name}
        if view is not None and view.explanation is not None:
            place |= {
                "mode": view.mode,
                "step": view.player.steps[view.player.index].title,
                "frame": view.player.frame,
            }
        spaces = window.files.workspaces
        saved = None if spaces.edited else spaces.path
        try:
            append_step(
                path, self._state.document, self._state.settings, saved, text=text or " ", task=task, **place
            )
        except InputError as error:
            window.notice.say(str(error))
            return False
        self._captured_to = path
        self._state.message.emit(f"Added a step to {path.name}")
        return True

    @property
    def leads(self) -> bool:
        """Whether ← and → turn the lesson's steps, and not the method's."""
        return self.lesson is not None and self.presentation.isChecked()

    def _present(self) -> None:
        window, presenting = self._window, self.presentation.isChecked()
        if presenting:
            self._state_before = window.windowState()
        theme.apply(theme.current().name, _PRESENTATION_ZOOM if presenting else 1.0)
        window.hide_panels(presenting)
        window.setWindowState(Qt.WindowState.WindowFullScreen if presenting else self._state_before)
