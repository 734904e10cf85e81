"""The GeoJSON overlay. Its outlines live in the settings, so that a workspace takes them along."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from trajviz.jobs import Jobs, error_text
from trajviz.state import State
from trajviz.widgets.controls import button, column, label
from trajviz_engine.maps.overlays import overlay_lines, read_overlay
from trajviz_engine.maps.raster import Lines

KEY = "map.overlay"


class Overlay(QWidget):
    changed = Signal()

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__()
        self.lines: Lines | None = None
        self._state = state
        self._reader = jobs.slot("Reading the overlay")
        self._projector = jobs.slot("Placing the overlay", upkeep=True)
        self._shown: tuple[Any, Any] = None, None
        self.button = button("Open GeoJSON…", "Draw the outlines of a GeoJSON file on the map", self._toggle)
        self.status = label(role="bad", wrap=True)
        self.status.hide()
        self.setLayout(column(self.button, self.status, spacing=4))

    @property
    def name(self) -> str:
        return str(self._state.settings.get(KEY, {}).get("name", "overlay"))

    def open_file(self, path: str | Path) -> None:
        work = partial(read_overlay, path, self._state.data.geographic)
        self._reader.submit(work, lambda overlay: self._state.store(KEY, **overlay), self._fail)

    def follow(self) -> None:
        """Catch up with the data and the settings."""
        data, stored = self._state.data, self._state.settings.get(KEY)
        if data is self._shown[0] and stored is self._shown[1]:
            return
        if data is not self._shown[0]:
            self._reader.cancel()
        self._shown, self.lines = (data, stored), None
        self.button.setText("Remove the overlay" if stored else "Open GeoJSON…")
        self.status.hide()
        self._projector.cancel()
        if stored and data.dims == 2:
            self._projector.submit(partial(overlay_lines, data, stored), self._arrive, self._fail)

    def _toggle(self) -> None:
        if KEY in self._state.settings:
            self._state.reset(KEY)
        elif path := QFileDialog.getOpenFileName(self, "Open an overlay", "", "GeoJSON (*.geojson *.json)")[
            0
        ]:
            self.open_file(path)

    def _arrive(self, lines: Lines) -> None:
        self.lines = lines
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.status.setText(error_text(error))
        self.status.show()
