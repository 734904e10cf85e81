"""The desk, the replay, the evaluation and the preparation, as four tabs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QSpinBox, QWidget

from trajviz.jobs import Jobs
from trajviz.state import Section, State
from trajviz.views.base import View
from trajviz.views.destination.layout import cells_of, fitted
from trajviz.views.destination.panel import DeskPanel
from trajviz.widgets import theme
from trajviz.widgets.canvas.gestures import Drag, Pointer
from trajviz.widgets.controls import Chips, button, holder, label, plain_tip, row
from trajviz.widgets.settings_panel import Sections
from trajviz_engine.compiled import Floats
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Dots, Explanation, Layer, Polygons, Step, boxes
from trajviz_engine.destination.advice import OUTCOMES, Answer, Contest, Plan
from trajviz_engine.destination.evaluation import Protocol
from trajviz_engine.destination.explanations.accuracy import explain_accuracy
from trajviz_engine.destination.explanations.city import FEW_TRIPS, MAP, City
from trajviz_engine.destination.explanations.desk import Desk, Vehicle, explain_desk
from trajviz_engine.destination.explanations.replay import Replay, Replayed, explain_replay
from trajviz_engine.destination.explanations.trips import explain_trips
from trajviz_engine.destination.grid import Cell, is_cell
from trajviz_engine.destination.trips import Preparation

PLAN = Section("destination.plan", Plan, "Searches")
VEHICLE = Section("destination.vehicle", Vehicle, "Vehicle")
REPLAYED = Section("destination.replayed", Replayed, "Replay")
PROTOCOL = Section("destination.protocol", Protocol, "Evaluation")
PREPARATION = Section("destination.preparation", Preparation, "Grid and trips")
ANSWERS, CAMERAS = "destination.answers", "destination.cameras"

_KNOB = "grid knob"
_GRID = replace(
    PREPARATION, title="Grid", hidden=("center", "max_gap", "step", "shortest", "longest", "plane")
)
_EVERY_STRATEGY = Section(PLAN.key, Contest, PLAN.title, hidden=("strategy",))
_TOOLS = {
    "Origin": "A click sets where the vehicle set out",
    "Sighting": "A click enters a sighting from another source, at the minute beside",
    "Camera": "A click gives a cell a camera, or takes it away. Only those cells are then searched",
}


class DestinationView(View):
    name = "destination"
    modes = ("Desk", "Replay", "Accuracy", "Trips")
    uses_pair = False

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self._tool = "Origin"
        self._ghost: Floats | None = None
        """The grid's box while it is dragged."""
        self._exporting = False
        self.panel = DeskPanel(jobs)
        self.panel.answered.connect(self._answer)
        self.panel.undone.connect(lambda: self._keep_answers(self._answers()[:-1]))
        self.panel.cleared.connect(lambda: self._keep_answers([]))
        self.panel.pointed.connect(self.redraw)
        self.split.addWidget(self.panel)
        self.split.setSizes([1000, 1])
        tools = Chips("chip")
        tools.show_choices(list(_TOOLS), 0, list(_TOOLS.values()))
        tools.chosen.connect(self._choose_tool)
        self.minute = QSpinBox(minimum=1, value=5)
        self.minute.setToolTip(plain_tip("When the vehicle was seen, since its departure"))
        self._everywhere = button("Cameras everywhere", "Search any cell again", lambda: state.reset(CAMERAS))
        self._desk_tools = holder(row(self._everywhere, self.minute, label("Click sets", "muted"), tools))
        self._replay_tools = holder(
            row(
                button("Previous trip", "The test trip before this one", partial(self._replay_by, -1)),
                button("Next trip", "The next test trip", partial(self._replay_by, 1)),
                button("Replay A", "Let trajectory A answer", lambda: state.set(REPLAYED, trip=state.a.id)),
            )
        )
        self.tools.addWidget(self._desk_tools)
        self.tools.addWidget(self._replay_tools)
        self.board.draggable.add(_KNOB)
        self.board.dragged.connect(self._drag_grid)
        self.board.clicked.connect(self._click)
        self.board.installEventFilter(self)
        self._show_controls()

    def sections(self) -> Sections:
        sections: dict[str, Sections] = {
            "Desk": (PLAN, VEHICLE, _GRID),
            "Replay": (REPLAYED, _EVERY_STRATEGY),
            "Accuracy": (_EVERY_STRATEGY, PROTOCOL),
            "Trips": (PREPARATION,),
        }
        return sections[self.mode]

    def request(self) -> partial[Explanation]:
        self._show_controls()
        get, data, cameras = self.state.get, self.state.data, self._cameras()
        if self.mode == "Trips":
            return partial(explain_trips, data, get(PREPARATION))
        if self.mode == "Replay":
            return partial(explain_replay, data, get(PREPARATION), get(PLAN), get(REPLAYED), cameras)
        if self.mode == "Accuracy":
            return partial(explain_accuracy, data, get(PREPARATION), get(PLAN), get(PROTOCOL), cameras)
        return partial(
            explain_desk, data, get(PREPARATION), get(PLAN), get(VEHICLE), self._answers(), cameras
        )

    def present(self, explanation: Explanation | None) -> None:
        self._ghost = None
        if not self.state.is_open:
            return
        desk = explanation.details if explanation and isinstance(explanation.details, Desk) else None
        get = self.state.get
        self.panel.show_desk(desk, get(PLAN), get(VEHICLE).departure, bool(self._answers()))
        self.panel.setVisible(desk is not None)
        if desk is not None:
            self.minute.setMaximum(desk.trips.minutes - 1)
            self.minute.setPrefix(f"at {desk.trips.step_name} ")
            if len(desk.trips) < FEW_TRIPS:
                self.notice.say(
                    f"Only {len(desk.trips):,} of {len(self.state.data):,} trajectories serve as trips, which is "
                    "little to learn from. The Trips tab says why.",
                    "Open the sample “Taxi city”",
                    partial(self.state.sample_requested.emit, "city"),
                )

    def decorate(self, step: Step) -> Step:
        figures = [
            replace(figure, layers=[*figure.layers, *self._marks(*heat.box[2:])])
            if figure.key == MAP and (heat := cells_of(figure)) and not self._exporting
            else figure
            for figure in step.figures
        ]
        zoom = theme.current().zoom
        return fitted(replace(step, figures=figures), self.board.width() / zoom, self.board.height() / zoom)

    def _marks(self, right: float, top: float) -> list[Layer]:
        """What serves the mouse, and so is left out of exports."""
        knob = Dots(
            np.array([[right, top]]), 13, colour="muted", key=_KNOB, tip=lambda _: "Drag to move the grid"
        )
        if self._ghost is not None:
            return [knob, Polygons(boxes(*self._ghost), fill=0.12, width=2, colour="a", fit=False)]
        if (desk := self._desk) and len(self.panel.searches.selected) and (search := self.panel.search):
            return [knob, *City(desk.trips, "", ()).outlines([search.cell], "selected", "b", 3.0)]
        return [knob]

    @contextmanager
    def exporting(self, captioned: bool = True) -> Iterator[QWidget]:
        self._exporting = True
        self.redraw()
        try:
            with super().exporting(captioned) as picture:
                yield picture
        finally:
            self._exporting = False
            self.redraw()

    def rescale(self) -> None:
        super().rescale()
        self.panel.rescale()
        self.split.setSizes([self.split.width(), 1])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.board.plots:
            self.redraw()
        return False

    @property
    def _desk(self) -> Desk | None:
        details = self.explanation and self.explanation.details
        return details if isinstance(details, Desk) else None

    def _show_controls(self) -> None:
        self._desk_tools.setVisible(self.mode == "Desk")
        self._replay_tools.setVisible(self.mode == "Replay")
        self.minute.setVisible(self._tool == "Sighting")
        self._everywhere.setVisible(self.state.is_open and self._cameras() is not None)
        if self.mode != "Desk":
            self.panel.hide()

    def _choose_tool(self, index: int) -> None:
        self._tool = list(_TOOLS)[index]
        self._show_controls()

    # Cells mean something only on the grid that they were picked on, and answers only for their vehicle.

    def _grid_mark(self) -> str:
        data, preparation = self.state.data, self.state.get(PREPARATION)
        return repr((len(data), len(data.points), *preparation.values().values()))

    def _vehicle_mark(self) -> str:
        return f"{self._grid_mark()} {self.state.get(VEHICLE).origin}"

    def _stored(self, key: str, mark: str) -> list[Any]:
        stored = self.state.settings.get(key, {})
        items = stored.get("items")
        return items if isinstance(items, list) and stored.get("for", mark) == mark else []

    def _cameras(self) -> list[Cell] | None:
        cells = self.state.get(PREPARATION).cells
        return [
            (cell[0], cell[1]) for cell in self._stored(CAMERAS, self._grid_mark()) if is_cell(cell, cells)
        ] or None

    def _answers(self) -> list[tuple[int, Cell, str]]:
        preparation, answers = self.state.get(PREPARATION), []
        for item in self._stored(ANSWERS, self._vehicle_mark()):
            match item:
                case [int(minute), cell, outcome] if is_cell(cell, preparation.cells) and outcome in OUTCOMES:
                    if 1 <= minute < preparation.longest:
                        answers.append((minute, (cell[0], cell[1]), outcome))
        return answers

    def _keep_answers(self, answers: Sequence[tuple[int, Cell, str]]) -> None:
        items = [[minute, list(cell), outcome] for minute, cell, outcome in answers]
        self.state.store(ANSWERS, **{"items": items, "for": self._vehicle_mark()})

    def _answer(self, answer: Answer) -> None:
        answers, desk = self._answers(), self._desk
        # A second press may come before the next search is on screen, and must not answer the old one twice.
        if desk is not None and list(desk.advice.answers) == answers and answer not in answers:
            self._keep_answers([*answers, answer])

    def _click(self, pointer: Pointer) -> None:
        if (desk := self._desk) is None or pointer.figure.frame is None:
            return
        grid = desk.trips.grid
        if (number := grid.locate(pointer.position[None])[0]) < 0:
            return
        cell = grid.cell(number)
        if self._tool == "Sighting":
            self._answer(Answer(self.minute.value(), cell, "sighting"))
        elif self._tool == "Camera":
            cameras = sorted(set(self._cameras() or ()) ^ {cell})
            self.state.store(CAMERAS, **{"items": [list(each) for each in cameras], "for": self._grid_mark()})
        elif cell != desk.advice.origin:
            self.state.set(VEHICLE, origin=_rounded(grid.position(cell), grid.geographic))

    def _drag_grid(self, drag: Drag) -> None:
        frame, heat = drag.figure.frame, cells_of(drag.figure)
        if drag.hit.layer.key != _KNOB or frame is None or heat is None:
            return
        self._ghost = np.array(heat.box) + np.tile(drag.position - drag.start, 2)
        if drag.finished:
            center = frame.from_plane(self._ghost.reshape(2, 2).mean(axis=0, keepdims=True))[0]
            try:
                self.state.set(PREPARATION, center=_rounded(center.tolist(), frame.centre is not None))
            except InputError as error:
                self.state.message.emit(str(error))
        self.redraw()

    def _replay_by(self, trips: int) -> None:
        replay = self.explanation and self.explanation.details
        if isinstance(replay, Replay):
            track = replay.test.tracks[(replay.trip + trips) % len(replay.test)]
            self.state.set(REPLAYED, trip=self.state.data.table["id"][int(track)])
        else:
            self.state.reset(REPLAYED.key)


def _rounded(position: Sequence[float], geographic: bool) -> tuple[float, ...]:
    """Degrees to about a decimetre, so that the form stays readable."""
    return tuple(round(part, 6) if geographic else part for part in position)
