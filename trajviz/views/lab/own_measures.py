"""The user's measure files: loaded into the registry, and again whenever they are saved."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from trajviz.jobs import Jobs, Slot, error_text
from trajviz.state import State
from trajviz_engine import MEASURES
from trajviz_engine.lab.loading import FileMeasure, failed_measure, load_measure

_SETTLING_MILLISECONDS = 150  # editors save in several writes


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _unregister(kinds: dict[Path, type[FileMeasure]], *_: object) -> None:
    for kind in kinds.values():
        MEASURES.pop(kind.key, None)


class OwnMeasures(QObject):
    def __init__(self, parent: QObject, state: State, jobs: Jobs) -> None:
        super().__init__(parent)
        self._state, self._jobs = state, jobs
        self._kinds: dict[Path, type[FileMeasure]] = {}
        self._stamps: dict[Path, object] = {}
        self._slots: dict[Path, Slot] = {}
        self._watcher = QFileSystemWatcher(self)
        self._settled = QTimer(self, singleShot=True, interval=_SETTLING_MILLISECONDS)
        self._settled.timeout.connect(self._reload_changed)
        for changed in self._watcher.fileChanged, self._watcher.directoryChanged:
            changed.connect(lambda _: self._settled.start())
        self.destroyed.connect(partial(_unregister, self._kinds))

    def load(self, path: Path, choose: bool = True) -> None:
        """Runs the file, so only the user's own choice of it may lead here."""
        path = path.resolve()
        self._stamps[path] = _stamp(path)
        # An editor that saves by renaming ends the watch on the file, but not that on its folder.
        self._watcher.addPaths([str(each) for each in (path, path.parent) if each.exists()])

        def failed(error: Exception) -> None:
            self._register(path, choose, failed_measure(path, error_text(error), self._kinds.get(path)))

        slot = self._slots.setdefault(path, self._jobs.slot(f"Loading {path.name}"))
        slot.submit(partial(load_measure, path), partial(self._register, path, choose), failed)

    def _reload_changed(self) -> None:
        for path, stamp in list(self._stamps.items()):
            if _stamp(path) != stamp:
                self.load(path, choose=path not in self._kinds)

    def _register(self, path: Path, choose: bool, kind: type[FileMeasure]) -> None:
        self._kinds[path] = MEASURES[kind.key] = kind
        self._state.measures_changed.emit()
        self._state.message.emit(kind.loading_fault or f"Loaded {path.name}")
        if choose:
            self._state.choose_measure(kind.key)
