"""Works the real window as a user does, by clicks and keys."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QComboBox

import trajviz_engine as tv
from trajviz.app import settle
from trajviz.state import Document
from trajviz.views import VIEWS

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window):
        self.window, self.state = window, window.state

    @property
    def view(self):
        return self.window.current_view

    @property
    def facts(self):
        return {fact.name: fact.text for fact in self.view.readout.facts}

    def settle(self):
        settle(self.window)
        self.window.repaint()

    def open(self, data, view):
        """`data` is a dataset or the key of a sample."""
        self.show(view)
        self.state.open(Document.of(tv.sample(data) if isinstance(data, str) else data))
        self.settle()
        return self.view

    def show(self, view):
        tabs = self.window.tabs
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(list(VIEWS).index(view)).center())
        self.settle()
        return self.view

    def keys(self, *sequences):
        if QApplication.activeWindow() is None:  # a window manager would do this when a dialog closes
            self.window.activateWindow()
            self.settle()
        for sequence in sequences:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(sequence))
            self.settle()

    def press(self, text, within=None):
        """Click the visible button or chip with this text."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        (found,) = [button for button in buttons if button.isVisible() and button.text() == text]
        assert found.isEnabled()
        QTest.mouseClick(found, LEFT, pos=QPoint(7, found.height() // 2))
        self.settle()

    def enter(self, name, value):
        """Set a parameter through its control in the sidebar."""
        control = next(
            f.editors[name].control for f in self.view.settings.forms.values() if name in f.editors
        )
        assert control.isVisible()
        if isinstance(control, QCheckBox):
            if control.isChecked() != value:
                QTest.mouseClick(control, LEFT, pos=QPoint(7, control.height() // 2))
        elif isinstance(control, QComboBox):
            assert control.findData(value) >= 0 or value is None
            control.setCurrentIndex(max(0, control.findData(value)))
        else:
            control.selectAll()
            QTest.keyClick(control, Qt.Key.Key_Backspace)
            QTest.keyClicks(control, str(value))
            QTest.keyClick(control, Qt.Key.Key_Return)
        self.settle()

    def plot(self, key=None):
        plots = self.view.board.plots
        return plots[key] if key else next(iter(plots.values()))

    def pixel(self, plot, point):
        at = QPointF(*plot.viewport.pixels(np.asarray(point, float)))
        return plot.graphics.mapFromScene(plot.box.mapToScene(at))

    def hover(self, plot, point):
        self._move(plot, self.pixel(plot, point) + QPoint(1, 0))
        self._move(plot, self.pixel(plot, point))
        self.settle()

    def click(self, plot, point, button=LEFT):
        self._move(plot, self.pixel(plot, point))
        QTest.mouseClick(plot.graphics.viewport(), button, PLAIN, self.pixel(plot, point))
        self.settle()

    def drag(self, plot, *points):
        """Press at the first point, move through the others, and release."""
        pixels, surface = [self.pixel(plot, point) for point in points], plot.graphics.viewport()
        self._move(plot, pixels[0])
        QTest.mousePress(surface, LEFT, PLAIN, pixels[0])
        for pixel in pixels[1:]:
            self._move(plot, pixel)
        QTest.mouseRelease(surface, LEFT, PLAIN, pixels[-1])
        self.settle()

    def _move(self, plot, pixel):
        QTest.qWait(12)  # pyqtgraph drops moves that come less than 10 ms apart
        QTest.mouseMove(plot.graphics.viewport(), pixel)
