"""The Prepare dialog: one step that cuts, cleans or filters the data, before and after."""

from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from trajviz.dialogs.base import PreviewDialog
from trajviz.dialogs.overview import overview
from trajviz.jobs import Jobs
from trajviz.state import Document, State
from trajviz.widgets.canvas.gestures import Stroke
from trajviz.widgets.controls import discard, label
from trajviz.widgets.form import Form, choice_box
from trajviz.widgets.summaries import contents
from trajviz_engine import Cancelled, Dataset, InputError
from trajviz_engine.compiled import Floats
from trajviz_engine.core.figures import Dots, Figure, Layer, Path
from trajviz_engine.core.text import counted, number
from trajviz_engine.maps.projection import map_box, map_figure, map_frame, map_path
from trajviz_engine.transforms.preparation.areas import FilterByArea
from trajviz_engine.transforms.preparation.cleaning import DropOutliers, Simplify
from trajviz_engine.transforms.preparation.registry import PREPARATIONS
from trajviz_engine.transforms.preparation.step import Preparation
from trajviz_engine.transforms.preparation.stops import AboutStops, DetectStops

_MOST_DOTS = 3000


class Outcome(NamedTuple):
    document: Document
    figures: list[Figure]
    lines: list[str]


def _suggested(kind: type[Preparation], data: Dataset) -> tuple[Preparation, dict[str, list[str]]]:
    return kind.from_values(kind.suggest(data)), kind.choices(data)


def _before(step: Preparation, data: Dataset) -> Figure:
    layers = overview(data, data, "muted")
    if isinstance(step, FilterByArea) and data.dims == 2:
        with suppress(InputError):  # the step itself says what is wrong with the corners
            corners = step.outline(data.geographic)
            ring = map_path(map_frame(data), np.vstack([corners, corners[0]]))
            layers.append(Path(ring, name="area", colour="accent", fit=False))
    elif isinstance(step, DropOutliers):
        layers += _marks("too fast", data.points[~step.kept(data)], data)
    return map_figure(data, "Before", layers, scale_bar=None, cell=(0, 0, 1, 1))


def _marks(name: str, points: Floats, data: Dataset) -> list[Layer]:
    if data.dims == 1 or not len(points):
        return []
    some = map_frame(data).to_plane(points[:: len(points) // _MOST_DOTS + 1])
    return [Dots(some, size=3 if len(some) > 300 else 5, opacity=0.7, name=name, colour="b", fit=False)]


def _outcome(step: Preparation, document: Document) -> Outcome:
    before = document.data
    after = step.apply(before)
    layers = overview(after, before, "a")
    lines = [f"Before: {contents(before)}", f"After: {contents(after)}"]
    if isinstance(step, DetectStops) and after.point_table is not None:
        layers += _marks("stopped", after.points[after.point_table[:, -1].to_numpy()], before)
    elif len(after) > len(before):
        layers += _marks("start of a piece", after.points[after.offsets[:-1]], before)
    if isinstance(step, AboutStops):
        lines.append(f"{counted(len(step.find(before)[0]), 'stop')} found.")
    if isinstance(step, DropOutliers):
        usual = f"m/s, or {number(3.6 * step.speed)} km/h" if before.geographic else "units a second"
        lines.append(f"The top speed is {number(step.speed)} {usual}.")
    for reason, count in after.source.dropped.items():
        if lost := count - before.source.dropped.get(reason, 0):
            lines.append(f"{counted(lost, 'point')} left out: {reason}.")
    width, height = np.ptp(map_box(before), axis=0)[:2]
    cell = (1, 0, 1, 1) if before.dims < 3 and width > 1.6 * height else (0, 1, 1, 1)  # wide maps are stacked
    shown = map_figure(before, "After", layers, scale_bar=None, cell=cell, share_x="Before", share_y="Before")
    return Outcome(document.with_data(after), [_before(step, before), shown], lines)


class PrepareDialog(PreviewDialog):
    def __init__(self, parent: QWidget, jobs: Jobs, state: State) -> None:
        super().__init__(parent, jobs, "Prepare", "Apply")
        self.step: Preparation | None = None
        self.form: Form | None = None
        self._state = state
        self._outcome: Outcome | None = None
        self.chooser, self.about = choice_box(), label(role="muted", wrap=True)
        for key, kind in PREPARATIONS.items():
            self.chooser.addItem(kind.title, key)
        if state.data.times is None:  # most steps before it need times
            self.chooser.setCurrentIndex(self.chooser.findData(Simplify.key))
        for widget in self.chooser, self.about:
            self.choices.addWidget(widget)
        self.footer.insertWidget(
            0, label("Undo takes a step back. The source file is never changed.", "muted")
        )
        self.chooser.currentIndexChanged.connect(self._choose_step)
        self.board.drawn.connect(self._area_drawn)
        self.accepted.connect(self._apply)
        self._choose_step()

    def _choose_step(self) -> None:
        kind = PREPARATIONS[self.chooser.currentData()]
        drawn = kind is FilterByArea and self._state.data.dims == 2
        self.about.setText(
            (kind.__doc__ or "").replace("`", "") + " Drag on the map to draw the area." * drawn
        )
        self.board.set_drawing(drawn)
        self.go.setEnabled(False)
        self.notice.hide()
        if self.form is not None:
            discard(self.form)
        self.step = self.form = None
        self.preview(partial(_suggested, kind, self._state.data), self._show_form)

    def _show_form(self, suggested: tuple[Preparation, dict[str, list[str]]]) -> None:
        self.step, offered = suggested
        self.form = Form(self.step, self._state.data, self.change, offered=offered)
        self.choices.addWidget(self.form)
        self._preview()

    def change(self, name: str, value: Any) -> None:
        assert self.step is not None and self.form is not None
        self.step = self.step.replace(**{name: value})
        self.form.show_values(self.step)
        self._preview()

    def _area_drawn(self, stroke: Stroke) -> None:
        if isinstance(self.step, FilterByArea) and len(stroke.points) > 2:
            corners = map_frame(self._state.data).from_plane(stroke.points)
            corners = corners[np.isfinite(corners).all(axis=1)]
            if len(corners) > 2:
                self.change("polygon", tuple(corners.ravel()))

    def _preview(self) -> None:
        assert self.step is not None
        self.preview(partial(_outcome, self.step, self._state.document), self._show)

    def fail(self, error: Exception) -> None:
        """The map stays, so that another area can be drawn on it."""
        super().fail(error)
        if isinstance(self.step, FilterByArea) and not isinstance(error, Cancelled):
            self.slot.submit(
                partial(_before, self.step, self._state.data), lambda f: self.board.show_figures([f])
            )

    def _show(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self.notice.hide()
        self.succeed(outcome.figures, outcome.lines)

    def _apply(self) -> None:
        assert self.step is not None and self._outcome is not None
        self._state.edit(self.step.title, self._outcome.document)
