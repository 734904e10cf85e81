"""The step player: buttons between the steps, and a slider and playback through a step's frames."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from trajviz.widgets.controls import Chips, IconButton, label, plain_tip, row
from trajviz_engine.core.figures import Step, Steps, titles_of

PAUSE_SECONDS = 1.6
"""How long playback rests on a finished step."""


def animation_seconds(step: Step) -> float:
    """A few frames go slowly enough to read; many fit a few seconds."""
    return step.seconds or min(step.frames * 0.6, 4.0 if step.frames <= 120 else 10.0)


class Player(QWidget):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.steps: Sequence[Step] = ()
        self.index = 0
        self.frame = 0
        self.previous_button = IconButton("previous", "Previous step (←)", lambda: self.step_by(-1))
        self.play_button = IconButton("play", "Play or pause (Space)", self.toggle)
        self.next_button = IconButton("next", "Next step (→)", lambda: self.step_by(1))
        self.chips = Chips("chip")
        self.chips.chosen.connect(self.go)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMinimumWidth(70)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.setToolTip(plain_tip("Scrub through this step; , and . move one frame"))
        self.slider.valueChanged.connect(lambda frame: self.go(self.index, frame))
        self.counter = label(role="muted")
        self._timer = QTimer(self, interval=16)
        self._timer.timeout.connect(self._tick)
        self._began = 0.0
        layout = row(self.previous_button, self.play_button, self.next_button, self.chips, spacing=2)
        layout.addSpacing(8)
        layout.addWidget(self.slider, 100)
        layout.addWidget(self.counter)
        layout.addStretch(1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def step(self) -> Step:
        """What is on screen."""
        return self.steps[self.index].at(self.frame)

    @property
    def title(self) -> str:
        return titles_of(self.steps)[self.index] if self.steps else ""

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def load(self, steps: Sequence[Step], opening: int | None) -> None:
        """Show new steps: at `opening`, or else at the same place as in the old ones."""
        old, self.steps, titles = self.steps[self.index] if self.steps else None, steps, titles_of(steps)
        if opening is not None or old is None:
            self._move(range(len(steps))[opening or 0], None)
        elif old.title in titles:
            self._move(titles.index(old.title), self.frame if self.frame < old.frames - 1 else None)
        else:
            self._move(min(self.index, len(steps) - 1), None)

    def clear(self) -> None:
        self.pause()
        self.steps = ()

    def go(self, index: int, frame: int | None = None) -> None:
        """To a step, at its last frame unless another is given."""
        self.pause()
        if self.steps:
            self._move(min(max(index, 0), len(self.steps) - 1), frame)

    def step_by(self, steps: int) -> None:
        self.go(self.index + steps)

    def frame_by(self, frames: int) -> None:
        self.go(self.index, self.frame + frames)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        elif self.steps:
            frames = self.steps[self.index].frames
            if self.frame == frames - 1:
                self._move(0 if frames == 1 and self.index == len(self.steps) - 1 else self.index, 0)
            frames = self.steps[self.index].frames
            self._began = time.monotonic() - animation_seconds(self.steps[self.index]) * self.frame / frames
            self._timer.start()
            self.play_button.show_icon("pause")

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            self.play_button.show_icon("play")

    def _tick(self) -> None:
        frames, elapsed = self.steps[self.index].frames, time.monotonic() - self._began
        frame = min(frames - 1, int(elapsed / animation_seconds(self.steps[self.index]) * frames))
        if frame != self.frame:
            self._move(self.index, frame)
        elif frame == frames - 1 and self.index == len(self.steps) - 1:
            self.pause()
        elif elapsed > animation_seconds(self.steps[self.index]) + PAUSE_SECONDS:
            self._began = time.monotonic()
            self._move(self.index + 1, 0)

    def _move(self, index: int, frame: int | None) -> None:
        frames = self.steps[index].frames
        self.index, self.frame = index, frames - 1 if frame is None else min(max(frame, 0), frames - 1)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(frames - 1)
            self.slider.setValue(self.frame)
        self.slider.setVisible(frames > 1)
        self.counter.setText(f" {self.frame + 1} / {frames}" if frames > 1 else "")
        self.counter.setMinimumWidth(self.counter.fontMetrics().horizontalAdvance(f" {frames}0 / {frames}"))
        self.previous_button.setEnabled(index > 0)
        self.next_button.setEnabled(index < len(self.steps) - 1)
        self._name_chips()
        self.setVisible(len(self.steps) > 1 or frames > 1)
        self.moved.emit()

    def _name_chips(self) -> None:
        titles = titles_of(self.steps)
        texts = [f"{number} {title}" for number, title in enumerate(titles, 1)]
        needed = sum(self.counter.fontMetrics().horizontalAdvance(text) + 21 for text in texts)
        may_slide = isinstance(self.steps, Steps) or any(step.frames > 1 for step in self.steps)
        if needed > self.width() - (215 if may_slide else 100):
            texts = [text if i == self.index else str(i + 1) for i, text in enumerate(texts)]
        self.chips.show_choices(texts, self.index, titles)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_chips()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()
