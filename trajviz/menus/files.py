"""The File menu: opening files, samples and workspaces."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu

import trajviz_engine as tv
from trajviz.menus import add_action
from trajviz.menus.exports import Exports
from trajviz.menus.importing import Importer
from trajviz.menus.workspaces import Workspaces, read_workspace
from trajviz.state import Document
from trajviz.widgets.controls import Notice, plain_action_text
from trajviz.workspace import SUFFIX
from trajviz_engine.samples.catalogue import SAMPLE, SAMPLES

if TYPE_CHECKING:
    from trajviz.window import Window

FIRST_SAMPLE = "ships"
_MOST_RECENT = 10
_Key = QKeySequence.StandardKey


class FileMenu:
    def __init__(self, window: "Window", menu: QMenu) -> None:
        self._window, self._state = window, window.state
        self._slot = window.jobs.slot("Reading")
        self._importer = Importer(window, self._slot, self._loaded)
        self.workspaces = Workspaces(window)
        # Not the window's own notice, which the next file's remarks would replace.
        self._offer = Notice(closable=True)
        window.centre.insertWidget(window.centre.indexOf(window.notice), self._offer)
        add_action(menu, "&Open…", partial(self._ask, self.open), _Key.Open)
        add_action(menu, "Open &Folder…", self._ask_folder)
        with_options = partial(self._ask, lambda paths: self._importer.read(paths, {}, ask=True))
        add_action(menu, "Open &with Options…", with_options, "Ctrl+Shift+O")
        self._again = add_action(menu, "Change &Import Options…", self._read_again, "Ctrl+I")
        self._again.setEnabled(False)
        samples = menu.addMenu("Open Sa&mple")
        for key, sample in SAMPLES.items():
            add_action(samples, sample.title, partial(self.open_sample, key)).setStatusTip(sample.description)
        self.recent = menu.addMenu("Open &Recent")
        self.recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        for action in (
            add_action(menu, "&Save Workspace", self.workspaces.save, _Key.Save),
            add_action(menu, "Save Workspace &As…", self.workspaces.save_as, "Ctrl+Shift+S"),
        ):
            action.setEnabled(False)
            self._state.opened.connect(partial(action.setEnabled, True))
        menu.addSeparator()
        self.exports = Exports(window, menu, self.workspaces)
        menu.addSeparator()
        add_action(menu, "&Quit", window.close, "Ctrl+Q")
        self._state.opened.connect(self._opened)
        self._state.sample_requested.connect(self.open_sample)
        self.workspaces.used.connect(self._remember)

    def start(self, source: Any, options: Mapping[str, Any]) -> None:
        """The first data of a new window."""
        if source is None:
            self.open_sample(FIRST_SAMPLE)
        else:
            self.open(source, options)
        self._offer_recovery()

    def _offer_recovery(self) -> None:
        if orphans := self.workspaces.recovery.orphans():
            path = orphans[0]
            recover = partial(self.workspaces.guard, partial(self._open_workspace, path, True))
            self._offer.say("trajviz stopped with unsaved work.", "Recover it", recover)
            self._offer.offer("Discard it", partial(self._discard, path))

    def _discard(self, orphan: Path) -> None:
        orphan.unlink(missing_ok=True)
        self._offer.hide()
        self._offer_recovery()

    def open(self, source: Any, options: Mapping[str, Any] | None = None) -> None:
        """Paths, a workspace, or anything else that `tv.read` takes. If it fails, what is open stays."""
        source = [source] if isinstance(source, str | PathLike) else source
        only = str(source[0]) if isinstance(source, list) and len(source) == 1 else ""
        if only.startswith(SAMPLE):
            self.open_sample(only.removeprefix(SAMPLE))
        elif only.lower().endswith(SUFFIX):
            self.workspaces.guard(partial(self._open_workspace, Path(only), False))
        else:
            self._importer.read(source, options or {})

    def open_sample(self, key: str) -> None:
        self._window.notice.hide()
        self.workspaces.guard(
            partial(self._slot.submit, lambda: Document.of(tv.sample(key)), self._state.open)
        )

    def _open_workspace(self, path: Path, recovered: bool) -> None:
        self._window.notice.hide()
        if recovered:
            self._offer.hide()
        restore = partial(self.workspaces.restore, path=path, recovered=recovered)
        self._slot.submit(partial(read_workspace, path), restore)

    def _read_again(self) -> None:
        source = self._state.data.source
        self._importer.read(list(source.paths), source.options, ask=True)

    def _opened(self) -> None:
        paths = self._state.data.source.paths
        self._again.setEnabled(bool(paths) and not paths[0].endswith(SUFFIX))

    def _loaded(self, document: Document) -> None:
        self._state.open(document)
        if len(paths := document.data.source.paths) == 1:
            self._remember(str(Path(paths[0]).resolve()))

    def _ask(self, then: Callable[[list[str]], object]) -> None:
        if paths := QFileDialog.getOpenFileNames(self._window, "Open trajectories or a workspace")[0]:
            then(paths)

    def _ask_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Open a folder as one dataset"):
            self.open([folder])

    def _remember(self, path: str) -> None:
        QSettings().setValue(
            "recent", [path, *(other for other in _recent() if other != path)][:_MOST_RECENT]
        )

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in _recent():
            self.recent.addAction(plain_action_text(path)).triggered.connect(
                lambda _=False, p=path: self.open(p)
            )
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)


def _recent() -> list[str]:
    paths: Any = QSettings().value("recent", [], list)
    return list(paths)
