"""The File menu: opening files and samples, and exporting."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu

import trajviz_engine as tv
from trajviz.menus import add_action
from trajviz.state import Document
from trajviz_engine.samples.catalogue import SAMPLES

if TYPE_CHECKING:
    from trajviz.window import Window

FIRST_SAMPLE = "ships"


class FileMenu:
    def __init__(self, window: "Window", menu: QMenu) -> None:
        self._window = window
        self._slot = window.jobs.slot("Reading")
        add_action(menu, "&Open…", self._ask, QKeySequence.StandardKey.Open)
        samples = menu.addMenu("Open &Sample")
        for key, sample in SAMPLES.items():
            add_action(samples, sample.title, partial(self.open_sample, key))
        menu.addSeparator()
        add_action(menu, "&Quit", window.close, "Ctrl+Q")
        window.state.sample_requested.connect(self.open_sample)

    def start(self, source: Any, options: Mapping[str, Any]) -> None:
        """The first data of a new window."""
        if source is None:
            self.open_sample(FIRST_SAMPLE)
        else:
            self.open(source, options)

    def open(self, source: Any, options: Mapping[str, Any] | None = None) -> None:
        """Paths, or anything else that `tv.read` takes. If it fails, what is open stays."""
        if isinstance(source, list) and len(source) == 1 and str(source[0]).startswith("sample:"):
            self.open_sample(source[0].removeprefix("sample:"))
        else:
            self._load(lambda: tv.read(source, **(options or {})))

    def open_sample(self, key: str) -> None:
        self._load(lambda: tv.sample(key))

    def may_discard(self) -> bool:
        """Whether what is open may be closed."""
        return True

    def _ask(self) -> None:
        if paths := QFileDialog.getOpenFileNames(self._window, "Open trajectories")[0]:
            self.open(paths)

    def _load(self, read: Callable[[], "tv.Dataset"]) -> None:
        self._window.notice.hide()
        self._slot.submit(lambda: Document.of(read()), self._window.state.open)
