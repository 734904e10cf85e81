"""What every view shares: settings in, a background job, and an explanation on screen."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGraphicsOpacityEffect, QScrollArea, QSplitter, QWidget

from trajviz.jobs import Jobs, error_text
from trajviz.state import Section, State, measure_section
from trajviz.widgets import pictures, theme
from trajviz.widgets.canvas.gestures import Drag, Pointer
from trajviz.widgets.canvas.sharpening import Sharpener
from trajviz.widgets.controls import Chips, Notice, column, holder, row
from trajviz.widgets.player import Player
from trajviz.widgets.readout import Readout
from trajviz.widgets.settings_panel import MEASURE, Sections, SettingsPanel
from trajviz.widgets.step_picture import StepPicture
from trajviz_engine.core import text
from trajviz_engine.core.errors import Cancelled, UnsuitableData
from trajviz_engine.core.figures import Explanation, Step, titles_of
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.samples.catalogue import SAMPLES

_SIDEBAR_WIDTH = 292
_OUTDATED_MILLISECONDS = 500
_STREAM_MILLISECONDS = 150  # changes that follow closer than this come from a drag


def _built(explanation: Explanation, only: str = "") -> Explanation:
    """With the step of this title built, or else with all."""
    titles = titles_of(explanation.steps)
    for index in [titles.index(only)] if only in titles else range(len(titles)):
        stop_if_cancelled()
        _ = explanation.steps[index]
    return explanation


class View(QWidget):
    """A subclass names its `sections` and builds a `request`; the rest is optional.

    Its own widgets go into `tools` (above the figures), `split` (beside them), `below` (under the
    player) or `extras` (in the sidebar). All that it remembers belongs in `state.settings`, so that
    workspaces and lessons can restore it.
    """

    name: ClassVar[str]
    modes: ClassVar[tuple[str, ...]] = ()
    """Tabs within the view."""
    uses_pair: ClassVar[bool] = True
    refits: ClassVar[bool] = True
    """Whether another pair resets the zoom."""
    uses_selection: ClassVar[bool] = False

    pointer_moved = Signal(str)
    presented = Signal()

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__()
        self.state, self.jobs = state, jobs
        self.explanation: Explanation | None = None
        self.shown_request: partial[Explanation] | None = None
        self._wanted_place: tuple[int | str | None, int | None] | None = None
        self._slot = jobs.slot(self.name.capitalize())
        self._stale, self._live, self._refit = True, True, True
        self._shown_topic: object = None
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._run)
        self._stream = QTimer(self, singleShot=True, interval=_STREAM_MILLISECONDS)
        self._stream.timeout.connect(self._build_other_steps)
        self._outdated = QTimer(self, singleShot=True, interval=_OUTDATED_MILLISECONDS)
        self._outdated.timeout.connect(partial(self._fade, True))
        self._build()
        self._sharpener = Sharpener(self.board, jobs)
        self._sharpener.changed.connect(self.redraw)
        self.player.moved.connect(self._show_step)
        self.board.hovered.connect(self._report_pointer)
        self.board.dragged.connect(self._drag_point)
        self.mode_chips.chosen.connect(lambda index: self.set_mode(self.modes[index]))
        state.data_changed.connect(self._data_changed)
        state.pair_changed.connect(self._pair_changed)
        state.selection_changed.connect(self._selection_changed)
        state.settings_changed.connect(self._settings_changed)
        state.measures_changed.connect(self.refresh)

    def _build(self) -> None:
        self.picture, self.player, self.readout = StepPicture(), Player(), Readout()
        self.settings, self.notice, self.mode_chips = SettingsPanel(self.state), Notice(), Chips()
        self.board, self.title, self.caption = self.picture.board, self.picture.title, self.picture.caption
        self.tools, self.below, self.extras = row(), column(), column()
        self.split = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.split.addWidget(self.picture)
        self.split.setStretchFactor(0, 1)
        self.toolbar = holder(row(self.mode_chips, None, self.tools))
        self.toolbar.setContentsMargins(4, 2, 4, 0)
        stage = column(self.toolbar, self.notice, self.split, self.player, self.below, margin=4, spacing=2)
        stage.setStretch(2, 1)
        self.sidebar = QScrollArea(widgetResizable=True)
        self.sidebar.setObjectName("sidebar")
        self.sidebar.setMinimumWidth(round(_SIDEBAR_WIDTH * theme.current().zoom))
        self.sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sidebar.setWidget(
            holder(column(self.settings, self.extras, self.readout, None, margin=10, spacing=14))
        )
        halves = self._halves = QSplitter(handleWidth=1)
        halves.addWidget(holder(stage, "stage"))
        halves.addWidget(self.sidebar)
        halves.setStretchFactor(0, 1)
        halves.setSizes([1000, _SIDEBAR_WIDTH])
        self.setLayout(row(halves))
        self.player.hide()
        self.readout.hide()

    # What a subclass defines

    def sections(self) -> Sections:
        """The forms to show now."""
        return ()

    def request(self) -> "partial[Explanation]":
        """An engine call with the current inputs bound to it. It runs in a job, and is what scripts repeat."""
        raise NotImplementedError

    def present(self, explanation: Explanation | None) -> None:
        """Update the view's own widgets for a new result, or clear them."""

    def decorate(self, step: Step) -> Step:
        """Add what needs no job, such as a highlight, to a step about to be drawn. See `redraw`."""
        return step

    def watches(self, key: str) -> bool:
        """Whether a change of these settings calls for a new request."""
        own = key in ("", "modes", "measure", self.name) or key.startswith(self.name + ".")
        return own or any(section.key == key for section in self.shown_sections())

    def topic(self) -> object:
        """When this changes, the player starts at the explanation's opening step."""
        return self.mode

    # What it can use

    @property
    def mode(self) -> str:
        chosen = self.state.settings.get("modes", {}).get(self.name)
        return chosen if chosen in self.modes else next(iter(self.modes), "")

    def set_mode(self, mode: str) -> None:
        self.state.store("modes", **{self.name: mode})

    @property
    def busy(self) -> bool:
        return self._soon.isActive() or self._slot.busy

    def shown_sections(self) -> list[Section[Any]]:
        return [
            measure_section(self.state.measure_key) if each == MEASURE else each for each in self.sections()
        ]

    def refresh(self, live: bool = False) -> None:
        """Ask again, now if the view is on screen or else when it comes there."""
        self._stale = True
        if not live:
            self._live = False
            self._slot.cancel()
        if self.isVisible():
            self._soon.start()

    def open_at(self, step: int | str | None, frame: int | None = None) -> None:
        """Ask again, and show the result at this step, given by position or title, or else at its opening."""
        self._wanted_place = step, frame
        self.refresh()

    def rescale(self) -> None:
        """Follow a change of the theme's zoom."""
        width = round(_SIDEBAR_WIDTH * theme.current().zoom)
        self.sidebar.setMinimumWidth(width)
        self._halves.setSizes([self.width() - width, width])
        self.refresh()

    def redraw(self) -> None:
        """Draw the current step again, through `decorate`."""
        if self.explanation is not None:
            self._show_step()

    def exporting(self, captioned: bool = True) -> AbstractContextManager[QWidget]:
        """The widget to render into a file."""
        self._fade(False)
        return self.picture.exporting(captioned)

    def save_picture(self, path: str | Path, captioned: bool = True) -> None:
        with self.exporting(captioned) as picture:
            pictures.save_picture(picture, path)

    def _run(self) -> None:
        live, self._stale, self._live = self._live, False, True
        self.mode_chips.show_choices(self.modes, self.modes.index(self.mode) if self.modes else 0)
        self.toolbar.setVisible(bool(self.modes or self.tools.count()))
        try:
            self.settings.show_sections(self.sections())
            request = self.request()
        except Exception as error:
            self._slot.cancel()
            self._fail(error)
            return
        if self.explanation is None:
            self.notice.hide()
            self.title.setText("Working…")
        elif not self._outdated.isActive():
            self._outdated.start()
        topic = self.topic()
        streaming = live and self._stream.isActive() and topic == self._shown_topic
        only = self.player.title if streaming else ""
        self._stream.start()
        self._slot.submit(
            lambda: _built(request(), only), partial(self._arrive, topic, request), self._fail, live
        )

    def _build_other_steps(self) -> None:
        """Those that a drag left out, so that going to one takes no work here."""
        if self.explanation is not None and not self.busy and not self._stale:
            self._slot.submit(partial(_built, self.explanation), lambda _: None, self._fail)

    def _arrive(self, topic: object, request: "partial[Explanation]", explanation: Explanation) -> None:
        opening = explanation.opening if topic != self._shown_topic or self.explanation is None else None
        self.explanation, self._shown_topic, self.shown_request = explanation, topic, request
        self._stream.start()
        self._fade(False)
        self.notice.hide()
        if self._refit or opening is not None:
            self._refit = False
            self.board.forget_zoom()
        for form in self.settings.forms.values():
            form.show_chosen(explanation.chosen)
        self.present(explanation)
        self.player.load(explanation.steps, opening)
        if self._wanted_place is not None and not self.busy:
            (step, frame), self._wanted_place = self._wanted_place, None
            places = {title: index for index, title in enumerate(titles_of(explanation.steps))}
            opening = explanation.opening % len(explanation.steps)
            self.player.go(step if isinstance(step, int) else places.get(step or "", opening), frame)
        self.presented.emit()

    def _fade(self, faded: bool) -> None:
        """While a long job runs, the result on screen is not that of the form."""
        self._outdated.stop()
        for part in self.picture, self.readout:
            if faded and not part.graphicsEffect():
                part.setGraphicsEffect(QGraphicsOpacityEffect(part, opacity=0.35))
            if effect := part.graphicsEffect():
                effect.setEnabled(faded)

    def _show_step(self) -> None:
        assert self.explanation is not None
        step = self._sharpener.applied(self.decorate(self.player.step))
        if step.counter:
            self.player.counter.setText(f" {step.counter}")
        self.picture.show_step(step, self.explanation.headline)
        self.readout.show_result(self.explanation, step)

    def _clear(self) -> None:
        self.explanation = self.shown_request = None
        self._fade(False)
        self._sharpener.clear()
        self.player.clear()
        self.player.hide()
        self.readout.hide()
        self.picture.clear()
        self.present(None)

    def _fail(self, error: Exception) -> None:
        self._clear()
        self._wanted_place = None
        if isinstance(error, UnsuitableData) and (key := error.sample) in SAMPLES:
            remedy = f"Open the sample “{SAMPLES[key].title}”"
            self.notice.say(str(error), remedy, partial(self.state.sample_requested.emit, key))
        elif isinstance(error, Cancelled):
            self.notice.say(error_text(error), "Run again", self.refresh)
        else:
            self.notice.say(error_text(error))

    def _data_changed(self) -> None:
        self._clear()
        self.refresh()

    def _pair_changed(self, live: bool) -> None:
        if self.uses_pair:
            self._refit |= self.refits and not live
            self.refresh(live)

    def _selection_changed(self) -> None:
        if self.uses_selection:
            self.refresh(live=True)

    def _settings_changed(self, key: str) -> None:
        if not self.isVisible() or self.watches(key):
            self.refresh(live=key not in ("", "modes", "measure"))

    def _drag_point(self, drag: Drag) -> None:
        key, frame = drag.hit.layer.key, drag.figure.frame
        if key in ("a", "b") and frame is not None:
            position = frame.from_plane(drag.position[None])[0]
            self.state.move_point("a" if key == "a" else "b", drag.hit.index, position, drag.gesture)

    def _report_pointer(self, pointer: Pointer | None) -> None:
        if pointer is None or len(pointer.position) == 3:
            self.pointer_moved.emit("")
        elif (frame := pointer.figure.frame) is not None and frame.centre is not None:
            lon, lat = frame.from_plane(pointer.position[None])[0]
            self.pointer_moved.emit(f"lon {lon:.5f}°, lat {lat:.5f}°".replace("-", "−"))
        else:
            figure, (x, y) = pointer.figure, pointer.position
            self.pointer_moved.emit(
                f"{figure.x} {text.quantity(x, figure.x_unit)}, {figure.y} {text.quantity(y, figure.y_unit)}"
            )

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._soon.start()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.busy:  # nobody is looking: leave the cores to the view that is on screen
            self._soon.stop()
            self._slot.cancel()
            self._stale = True
