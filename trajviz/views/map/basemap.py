"""The basemap and its controls. They stay out of the shared settings, so that no file can turn them on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from trajviz.jobs import Jobs, error_text
from trajviz.views.map.fetching import TileServer
from trajviz.widgets import theme
from trajviz.widgets.controls import button, column, label, plain_tip, row
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Layer, Matrix
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.maps.raster import Window
from trajviz_engine.maps.tiles import DEEPEST_ONLINE, Tile, TileFile, TilePlan, basemap_image, plan_tiles

_DEFAULTS = {
    "address": "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    "credit": "© OpenStreetMap contributors",
}
_REST_MILLISECONDS = 150


def _layers(plan: TilePlan, fetch: Callable[[Tile], bytes | None], paper: float | None) -> list[Layer]:
    image = basemap_image(plan, fetch, paper)
    return [] if image is None else [Matrix(image, plan.window.box, opacity=0.75, fit=False)]


class Basemap(QWidget):
    changed = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.layers: list[Layer] = []
        self._source: TileServer | TileFile | None = None
        self._wanted: tuple[Frame, Window, float, theme.Theme] | None = None
        self._plan: TilePlan | None = None
        self._opener, self._planner, self._painter = (jobs.slot("Drawing the basemap") for _ in range(3))
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._make_plan)
        self._gather = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._gather.timeout.connect(self._paint)
        self.online, self.grey = QCheckBox("Online tiles"), QCheckBox("In grey")
        self.grey.setChecked(True)
        self.online.clicked.connect(self._switch)
        self.grey.toggled.connect(self._paint)
        self.address, self.attribution = self._field("address"), self._field("credit")
        self.address.setToolTip(
            plain_tip("Where XYZ tiles come from, with {z}, {x} and {y} for their numbers")
        )
        self.attribution.setToolTip(plain_tip("The attribution that the tiles' maker asks for"))
        self.file_button = button(
            "Open MBTiles…", "A basemap from a file, with no network", self._toggle_file
        )
        self.status = label(role="bad", wrap=True)
        self.status.hide()
        warning = label("Requests for tiles tell their server which area you look at.", "muted", wrap=True)
        switches = row(self.online, None, self.grey)
        self.setLayout(
            column(
                switches, warning, self.address, self.attribution, self.file_button, self.status, spacing=4
            )
        )

    def _field(self, name: str) -> QLineEdit:
        field = QLineEdit(str(QSettings().value(f"tiles/{name}", _DEFAULTS[name])), cursorPosition=0)
        field.setAccessibleName(f"Tile {name}")
        field.editingFinished.connect(partial(self._edited, name, field))
        return field

    def _edited(self, name: str, field: QLineEdit) -> None:
        if field.isModified():
            field.setModified(False)
            QSettings().setValue(f"tiles/{name}", field.text())
            if self.online.isChecked():
                self._switch()

    @property
    def busy(self) -> bool:
        """Tiles on their way do not count: a slow server must hold nothing up."""
        return self._rest.isActive() or self._gather.isActive()

    @property
    def credit(self) -> str:
        if not self.layers:
            return ""
        return self._source.credit if isinstance(self._source, TileFile) else self.attribution.text()

    def follow(self, frame: Frame, window: Window, ratio: float) -> None:
        wanted = frame, window, ratio, theme.current()
        if wanted != self._wanted:
            self._wanted = wanted
            if self._source is not None:
                self._rest.start()

    def stop(self) -> None:
        """Drop all that is under way."""
        self._wanted = self._plan = None
        for timer in self._rest, self._gather:
            timer.stop()
        for slot in self._planner, self._painter:
            slot.cancel()
        if isinstance(self._source, TileServer):
            self._source.want([])

    def clear(self) -> None:
        self.stop()
        self.layers = []

    def go_offline(self) -> None:
        """Consent was for the area of the data that was open."""
        if isinstance(self._source, TileServer):
            self._use(None)

    def open_file(self, path: str | Path) -> None:
        self._opener.submit(partial(TileFile.open, path), self._use, self._fail)

    def _toggle_file(self) -> None:
        if isinstance(self._source, TileFile):
            self._use(None)
        elif path := QFileDialog.getOpenFileName(self, "Open a basemap", "", "MBTiles (*.mbtiles)")[0]:
            self.open_file(path)

    def _switch(self) -> None:
        try:
            self._use(TileServer(self, self.address.text().strip()) if self.online.isChecked() else None)
        except InputError as error:
            self._use(None)
            self._fail(error)

    def _use(self, source: TileServer | TileFile | None) -> None:
        self.clear()
        if isinstance(self._source, TileServer):
            self._source.deleteLater()
        self._source = source
        if isinstance(source, TileServer):
            source.changed.connect(self._tile_came)
        self.online.setChecked(isinstance(source, TileServer))
        self.file_button.setText("Close MBTiles" if isinstance(source, TileFile) else "Open MBTiles…")
        self._say("")
        self.changed.emit()

    def _make_plan(self) -> None:
        if self._wanted is not None:
            deepest = self._source.deepest if isinstance(self._source, TileFile) else DEEPEST_ONLINE
            self._planner.submit(partial(plan_tiles, *self._wanted[:3], deepest), self._planned, self._fail)

    def _planned(self, plan: TilePlan) -> None:
        self._plan = plan
        if isinstance(self._source, TileServer):
            self._source.want(plan.tiles)
        self._paint()

    def _tile_came(self) -> None:
        if not self._gather.isActive():
            self._gather.start()

    def _paint(self) -> None:
        source = self._source
        if self._plan is not None and source is not None:
            fetch = source.fetch if isinstance(source, TileFile) else dict(source.tiles).get
            paper = theme.current().colour("paper").lightnessF() if self.grey.isChecked() else None
            self._painter.submit(partial(_layers, self._plan, fetch, paper), self._arrive, self._fail)

    def _arrive(self, layers: list[Layer]) -> None:
        source = self._source
        waiting = isinstance(source, TileServer) and source.busy
        if layers or not waiting:
            self.layers = layers
        if isinstance(source, TileServer) and source.failure:
            self._say(f"Tiles are missing: {source.failure}.")
        else:
            self._say("" if layers or waiting else "There are no tiles for this area at this zoom.")
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._say(error_text(error))

    def _say(self, message: str) -> None:
        self.status.setText(message)
        self.status.setVisible(bool(message))
