"""The Map view: it joins the engine's figure, the images of what is in view, and the pointer."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QToolButton, QWidget

from trajviz.jobs import Jobs
from trajviz.state import Section, State
from trajviz.views.base import View
from trajviz.views.map.basemap import Basemap
from trajviz.views.map.editing import DISTURBANCE, Editor
from trajviz.views.map.imagery import Imagery, Subject, draw, window_of
from trajviz.views.map.overlay import Overlay
from trajviz.views.map.toolbar import PROMPTS, TOOLS, ColourChooser
from trajviz.widgets import theme
from trajviz.widgets.canvas.gestures import Drag, Pointer, Stroke
from trajviz.widgets.canvas.plot import Plot
from trajviz.widgets.controls import Chips, column, holder, label, plain_tip
from trajviz.widgets.settings_panel import Sections
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.figures import Explanation, Layer, Links, Step
from trajviz_engine.maps.explanation import PLAYBACK, MapDetails, explain_map, hover_layers
from trajviz_engine.maps.panels import can_split
from trajviz_engine.maps.picking import Lasso, lines_inside, track_near
from trajviz_engine.maps.playback import Playback
from trajviz_engine.maps.projection import map_frame
from trajviz_engine.maps.raster import Window
from trajviz_engine.maps.scene import Look

LOOK = Section("map.look", Look, "Look", hidden=("colour", "attribute"))
TIMING = Section("map.playback", Playback, "Playback")
LASSO = Section("map.lasso", Lasso, "Lasso")
_EXPORT_RATIO = 2.0
_MOST_POINTS_EXPORTED_FINER = 6_000_000


def _tool_button(text: str, tip: str, clicked: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(plain_tip(tip))
    button.clicked.connect(lambda: clicked())
    return button


class MapView(View):
    name = "map"
    refits = False

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self.tool = "Pick"
        self.imagery, self.editor = Imagery(self, jobs), Editor(state, jobs)
        self.basemap, self.overlay = Basemap(jobs), Overlay(state, jobs)
        self.hovered: int | None = None
        self._hover_layers: list[Layer] = []
        self._playing = False
        self._hover_slot, self._pick_slot = jobs.slot("Looking"), jobs.slot("Picking")
        self._follow_soon = QTimer(self, singleShot=True)
        self._follow_soon.timeout.connect(self._follow)
        self._build_tools()
        self.board.draggable.update("AB")
        self.board.viewport_changed.connect(self._follow_soon.start)
        self.board.hovered.connect(self._hover)
        self.board.clicked.connect(self._click)
        self.board.drawn.connect(self._stroke)
        self.board.dragged.connect(self._drag)
        self.player.moved.connect(self._step_shown)
        self.imagery.changed.connect(self.redraw)
        self.basemap.changed.connect(self.redraw)
        self.overlay.changed.connect(self._renew_subject)
        state.selection_changed.connect(self._renew_subject)
        state.settings_changed.connect(self._disturb)
        state.opened.connect(self._opened)

    def _build_tools(self) -> None:
        self.tool_chips, self.colours = Chips(), ColourChooser()
        self.tool_chips.chosen.connect(lambda index: self.use_tool(list(TOOLS)[index]))
        self.colours.currentIndexChanged.connect(lambda: self.state.set(LOOK, **self.colours.choice))
        for key, tool in zip("VLAB", TOOLS):
            QShortcut(QKeySequence(key), self).activated.connect(partial(self.use_tool, tool))
        QShortcut(QKeySequence("Z"), self).activated.connect(self.zoom_to_pair)
        self.use_tool("Pick")
        self._zoom_selection = _tool_button(
            "Selection", "Zoom to the selected tracks", self.zoom_to_selection
        )
        self._layers_button = _tool_button("Layers", "A basemap and a GeoJSON overlay", self._show_controls)
        self._layers_button.setCheckable(True)
        self._disturbing = _tool_button(
            "Disturb", "Make B a disturbed copy of A, with sliders", self._toggle_copy
        )
        self._disturbing.setCheckable(True)
        bar = self.toolbar.layout()
        assert isinstance(bar, QBoxLayout)
        bar.insertWidget(0, self.tool_chips)
        bar.insertWidget(1, self._disturbing)
        for widget in (
            label("Zoom to", "muted"),
            _tool_button("All", "Show the whole dataset, without far outliers (F)", self.board.fit),
            _tool_button("Pair", "Zoom to A and B (Z)", self.zoom_to_pair),
            self._zoom_selection,
            label("  Colour", "muted"),
            self.colours,
            self._layers_button,
        ):
            self.tools.addWidget(widget)
        self.tools.setSpacing(3)
        self._layers_panel = holder(column(label("LAYERS", "heading"), self.basemap, self.overlay, spacing=4))
        self._layers_panel.hide()
        self.extras.addWidget(self._layers_panel)

    def sections(self) -> Sections:
        """The sidebar has room for the forms of what is going on, not for all."""
        if self._playing:
            return [TIMING]
        hidden = LOOK.hidden + ("layout",) * (not can_split(self.state.data))
        first = (
            DISTURBANCE
            if self.editor.b_is_copy and self._disturbing.isChecked()
            else dataclasses.replace(LOOK, hidden=hidden)
        )
        return [first, LASSO] if self.tool == "Lasso" else [first]

    def shown_sections(self) -> list[Section[Any]]:
        return [LOOK, TIMING]

    def watches(self, key: str) -> bool:
        return key != DISTURBANCE.key and super().watches(key)

    def request(self) -> partial[Explanation]:
        state = self.state
        return partial(explain_map, state.data, state.a, state.b, state.get(LOOK), state.get(TIMING))

    @property
    def details(self) -> MapDetails | None:
        return self.explanation.details if self.explanation else None

    @property
    def plot(self) -> Plot | None:
        return self.board.plots.get("map")

    @property
    def busy(self) -> bool:
        return super().busy or self._follow_soon.isActive() or self.imagery.busy or self.basemap.busy

    def present(self, explanation: Explanation | None) -> None:
        if explanation is None:
            self.imagery.clear()
            self.basemap.clear()
            self._pick_slot.cancel()
            self._hover(None)
            return
        scene, before = explanation.details.scene, self.imagery.subject
        self.colours.show_look(scene.data, scene.look)
        self.overlay.follow()
        if before is not None and before.scene.panels is not scene.panels:
            self.imagery.clear()
            self.board.forget_zoom()
        self._renew_subject()
        self._show_controls()

    def decorate(self, step: Step) -> Step:
        (figure,), picture = step.figures, self.imagery.picture
        playing, overlay = step.title == PLAYBACK, self.overlay.lines
        nothing = np.empty((0, 3 if self.state.data.dims == 3 else 2))
        drawing = self.tool.startswith("Draw") or (self.editor.has_stroke and not len(self._lit()))
        tracks = picture.faint if playing or drawing else picture.still
        layers = [*self.basemap.layers, *tracks, *figure.layers]
        if not playing and (count := len(self._lit())):
            layers.append(Links(nothing, nothing, 2.0, name=f"{count:,} selected", colour="accent"))
        if overlay is not None:
            layers.append(Links(nothing, nothing, name=self.overlay.name))
        figure = dataclasses.replace(
            figure, layers=[*layers, *self._hover_layers], credit=self.basemap.credit
        )
        self._follow_soon.start()
        caption = step.caption if playing else PROMPTS.get(self.tool, step.caption)
        return dataclasses.replace(step, figures=[figure], caption=caption)

    def _show_controls(self) -> None:
        data = self.state.data
        if not self.editor.busy and not self.editor.b_is_copy:
            self._disturbing.setChecked(False)
        self.settings.show_sections(self.sections())
        for form in self.settings.forms.values():
            form.show_chosen(self.explanation.chosen if self.explanation else {})
        self._layers_button.setVisible(data.dims == 2)
        self._layers_panel.setVisible(data.dims == 2 and self._layers_button.isChecked())
        self.basemap.setVisible(data.geographic)

    def _step_shown(self) -> None:
        playing = self.player.title == PLAYBACK
        if playing != self._playing and (details := self.details):
            self._playing, timeline = playing, details.timeline
            self._show_controls()
            if playing and self.player.frame == timeline.frames - 1:  # little moves at the very end
                self.player.go(self.player.index, timeline.frame_at(timeline.clock.busiest))

    def _opened(self) -> None:
        self.basemap.go_offline()
        self.use_tool("Pick")

    def _toggle_copy(self) -> None:
        if self._disturbing.isChecked():
            self.player.go(0)
            self.editor.start_copy()
        else:
            self._show_controls()

    def _disturb(self, key: str) -> None:
        if key == DISTURBANCE.key and self.editor.b_is_copy:
            self.editor.copy()

    # The images

    def _lit(self) -> Ints:
        """The selection, unless it is only the row that was clicked to pick A or B."""
        document = self.state.document
        picked = len(document.selection) == 1 and document.selection[0] in (
            document.a.index,
            document.b.index,
        )
        return document.selection[: 0 if picked else None]

    def _renew_subject(self) -> None:
        if (details := self.details) is None:
            return
        old, scene, lit = self.imagery.subject, details.scene, self._lit()
        self._zoom_selection.setEnabled(len(self.state.document.selection) > 0)
        new = Subject(scene, details.vectors, lit, self.overlay.lines, theme.current())
        if (
            old is None
            or (old.scene.look, old.overlay, old.colours) != (scene.look, new.overlay, new.colours)
            or not np.array_equal(old.selection, lit)
        ):
            self.imagery.subject = new
        self._follow_soon.start()

    def _window(self, ratio: float = 1.0) -> Window | None:
        return window_of(self.plot.viewport, ratio) if self.plot else None

    def _follow(self) -> None:
        ratio, data = self.devicePixelRatioF(), self.state.data
        if self.isVisible() and self.details and (window := self._window(ratio)):
            self.imagery.follow(window, ratio)
            if data.geographic and data.dims == 2:
                self.basemap.follow(map_frame(data), window, ratio)

    @contextmanager
    def exporting(self, captioned: bool = True) -> Iterator[QWidget]:
        """A file has finer pixels than most screens, so the tracks are drawn again for it."""
        self._hover(None)
        subject, picture, window = self.imagery.subject, self.imagery.picture, self._window(_EXPORT_RATIO)
        if (
            subject
            and window
            and picture.window
            and len(subject.scene.lines.points) <= _MOST_POINTS_EXPORTED_FINER
        ):
            self.imagery.picture = draw(subject, window, _EXPORT_RATIO)
            self.redraw()
        try:
            with super().exporting(captioned) as widget:
                yield widget
        finally:
            self.imagery.picture = picture
            self.redraw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange) and self.details:
            self._renew_subject()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_soon.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._follow_soon.stop()
        self.imagery.stop()
        self.basemap.stop()
        super().hideEvent(event)

    # The pointer

    def use_tool(self, tool: str) -> None:
        self.tool = tool
        self.tool_chips.show_choices(list(TOOLS), list(TOOLS).index(tool), list(TOOLS.values()))
        self.board.set_drawing(tool != "Pick")
        if details := self.details:
            self._show_controls()
            self.redraw()
            if tool.startswith("Draw"):
                self.player.go(0)
                if details.scene.panels is not None:  # a stroke has no label, and so no panel
                    self.state.set(LOOK, layout="together")

    def _find(self, pointer: Pointer) -> Callable[[], int | None]:
        details, window = self.details, self._window()
        if details is None or window is None:
            return lambda: None
        return partial(track_near, details.scene.indexed_lines, window, window.seen(pointer.position))

    def _hover(self, pointer: Pointer | None) -> None:
        details, window = self.details, self._window()
        idle = self.tool == "Pick" and not QApplication.mouseButtons()
        if pointer is None or pointer.hit or not idle or not details or not window:
            self._hover_slot.cancel()
            self._show_hover((None, []))
            return
        find, scene, position = self._find(pointer), details.scene, pointer.position

        def look() -> tuple[int | None, list[Layer]]:
            track = find()
            return track, [] if track is None else hover_layers(scene, track, window, position)

        self._hover_slot.submit(look, self._show_hover, live=True)

    def _show_hover(self, found: tuple[int | None, list[Layer]]) -> None:
        if found[0] != self.hovered:
            self.hovered, self._hover_layers = found
            self.redraw()

    def _click(self, pointer: Pointer) -> None:
        def done(track: int | None) -> None:
            if track is not None:
                self._hover(None)
                self.state.pick(**{"b" if pointer.other else "a": track})

        if self.tool == "Lasso":
            self.state.select([])
        elif self.tool == "Pick":
            self._pick_slot.submit(self._find(pointer), done)

    def _stroke(self, stroke: Stroke) -> None:
        if (details := self.details) is None or len(stroke.points) < 3:
            return
        if self.tool == "Lasso":
            wholly = self.state.get(LASSO).wholly
            work = partial(lines_inside, details.scene.lines, stroke.points, wholly, self._window())
            self._pick_slot.submit(work, self.state.select)
        else:
            self.editor.draw("a" if self.tool == "Draw A" else "b", details.scene, stroke)
            self.use_tool("Pick")

    def _drag(self, drag: Drag) -> None:
        if (details := self.details) and drag.hit.layer.key in ("A", "B"):
            self.editor.drag(details.scene, drag)

    def zoom_to_pair(self) -> None:
        if details := self.details:
            self._zoom(partial(np.vstack, details.pair))

    def zoom_to_selection(self) -> None:
        if (details := self.details) and len(selection := self.state.document.selection):
            self._zoom(partial(details.scene.reach_of, selection))

    def _zoom(self, points: Callable[[], Floats]) -> None:
        def done(box: tuple[float, ...]) -> None:
            if self.plot is not None:
                self.plot.zoom_to(np.array(box[:2]), np.array(box[2:]))

        def find() -> tuple[float, ...]:
            assert window is not None
            seen = window.seen(points())
            return Window.around(np.array([np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)]), 100, equal).box

        window, equal = self._window(), self.state.data.dims > 1
        if window is not None:
            self._pick_slot.submit(find, done)
