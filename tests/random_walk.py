"""A seeded random walk of user actions through the real window. The benchmark takes a long one."""

import re
from functools import cache

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QLineEdit

import trajviz_engine as tv
from driver import LEFT, RIGHT
from trajviz.state import Document
from trajviz.views import VIEWS
from trajviz.widgets import theme

# These open dialogs, or lead to the switch that fetches tiles.
_SHUNNED = re.compile(r"…|Layers|[Bb]asemap|[Tt]iles")
_TYPED = ["", "0", "1", "-1", "2", "0.5", "7", "1e9", "1e-9", "abc", "1,5", "3 4"]


@cache
def datasets():
    def some(key, count):
        data = tv.sample(key)
        return data.subset(np.flatnonzero(data.counts <= 300)[:: len(data) // count][:count])

    ships, rng = some("ships", 25), np.random.default_rng(0)
    odd = [[(1, 1)], [(2, 2)] * 9, [(0, k) for k in range(6)], rng.normal(size=(12, 2))]
    return {
        "ships": ships,
        "handwriting": some("handwriting", 40),
        "city": some("city", 300),
        "untimed": ships.replace(times=None),
        "one point": tv.Dataset.from_arrays([[(3, 4)]], times=[[0]]),
        "parked": tv.Dataset.from_arrays([[(5, 5)] * 4] * 3, times=[range(4)] * 3),
        "odd": tv.Dataset.from_arrays(
            odd, times=[[0], None, range(6), range(12)], labels=["a", None, "a", "b"]
        ),
        "3D": some("signs", 25),
        "series": tv.Dataset.from_arrays(rng.normal(size=(6, 20)).cumsum(axis=1)),
    }


class Walk:
    def __init__(self, app, seed, measures=tuple(tv.MEASURES)):
        self.app, self.rng, self.measures = app, np.random.default_rng(seed), measures
        self.log, self.faults = [], []
        self.actions = [
            *[self.switch_view, self.step, self.pick, self.press_button, self.point] * 3,
            *[self.change_parameter] * 7,
            *[self.cancel, self.undo, self.open_data, self.choose_measure, self.select, self.drag, self.look],
        ]
        app.window.jobs.failed.connect(self._inspect)
        app.state.open(Document.of(datasets()["ships"]))

    def one_of(self, options):
        options = list(options)
        return options[self.rng.integers(len(options))] if options else None

    def take(self, count):
        for _ in range(count):
            action = self.one_of(self.actions)
            self.log.append((self.app.window.view_name, action.__name__, action(self.app.view)))
            # Mostly the next action comes while a job still runs.
            self.app.settle() if self.rng.random() < 0.25 else QTest.qWait(int(self.rng.integers(12)))
            if self.app.view is not None and self.app.view.notice.isVisible():
                self._inspect(self.app.view.notice.text.text())

    def _inspect(self, message):
        if "fault of its own" in message:
            self.faults.append((message, self.log[-6:]))

    def look(self, _):
        """What is on screen, once all is quiet, must be what the current inputs give."""
        self.app.settle()
        view = self.app.view
        if view.explanation is not None and view.mode != "Experiments":
            shown, fresh = view.explanation, view.request()()
            if shown.headline != fresh.headline or len(shown.steps) != len(fresh.steps):
                self.faults.append((f"stale: {shown.headline} for {fresh.headline}", self.log[-6:]))

    def switch_view(self, view):
        if view is not None and view.modes and self.rng.random() < 0.5:
            view.set_mode(mode := self.one_of(mode for mode in view.modes if mode != "Experiments"))
            return mode
        self.app.window.show_view(self.one_of(VIEWS))
        if self.rng.random() < 0.02:
            theme.apply(self.one_of(theme.THEMES))
        return None

    def open_data(self, _):
        data = datasets()[name := self.one_of(datasets())].replace()
        self.app.window.jobs.slot("Reading").submit(lambda: Document.of(data), self.app.state.open)
        return name

    def choose_measure(self, _):
        self.app.state.choose_measure(key := self.one_of(self.measures))
        return key

    def pick(self, _):
        self.app.state.pick(**{self.one_of("ab"): self.rng.integers(len(self.app.state.data))})

    def select(self, _):
        self.app.state.select(self.rng.integers(len(self.app.state.data), size=self.rng.integers(6)))

    def cancel(self, _):
        self.app.window.jobs.cancel_all()

    def undo(self, _):
        self.one_of([self.app.state.undo, self.app.state.redo, self.app.state.swap])()

    def step(self, view):
        if view is not None and view.player.steps:
            index = int(self.rng.integers(len(view.player.steps)))
            view.player.go(index, int(self.rng.integers(view.player.steps[index].frames + 1)))

    def change_parameter(self, view):
        forms = view.settings.forms.values() if view is not None else ()
        editor = self.one_of(e for form in forms for e in form.editors.values() if e.control.isVisible())
        if editor is None:
            return None
        control, value = editor.control, None
        if isinstance(control, QCheckBox):
            control.toggle()
        elif isinstance(control, QComboBox):
            control.setCurrentIndex(value := int(self.rng.integers(control.count())))
        elif editor.slider is not None and self.rng.random() < 0.8:
            editor.slider.setValue(value := int(self.rng.integers(editor.slider.maximum() + 1)))
        elif isinstance(control, QLineEdit):
            control.setText(value := self.one_of(_TYPED))
            control.setModified(True)
            control.editingFinished.emit()
        return editor.spec.name, value

    def press_button(self, view):
        buttons = view.findChildren(QAbstractButton) if view is not None else ()
        usable = [
            b for b in buttons if b.isVisible() and b.isEnabled() and b.text() and b.text() != "Experiments"
        ]
        if button := self.one_of(each for each in usable if not _SHUNNED.search(each.text())):
            button.click()
            return button.text()
        return None

    def _surface(self, view):
        plot = self.one_of(view.board.plots.values()) if view is not None else None
        return plot and plot.graphics.viewport()

    def _pixel(self, surface):
        return QPoint(*(int(self.rng.integers(1, max(2, side))) for side in surface.size().toTuple()))

    def point(self, view):
        if surface := self._surface(view):
            QTest.mouseMove(surface, pixel := self._pixel(surface))
            if self.rng.random() < 0.6:
                QTest.mouseClick(surface, self.one_of([LEFT, RIGHT]), pos=pixel)

    def drag(self, view):
        if surface := self._surface(view):
            QTest.mousePress(surface, LEFT, pos=self._pixel(surface))
            for _ in range(4):
                QTest.qWait(11)
                QTest.mouseMove(surface, pixel := self._pixel(surface))
            QTest.mouseRelease(surface, LEFT, pos=pixel)
