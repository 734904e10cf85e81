"""Saving and restoring the window as a workspace, and guarding unsaved work."""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMessageBox

from trajviz.jobs import error_text
from trajviz.state import Document, ready
from trajviz.views import VIEWS
from trajviz.widgets.file_dialogs import ask_save_path
from trajviz.workspace import SUFFIX
from trajviz.workspace.recovery import Recovery

if TYPE_CHECKING:
    from trajviz.window import Window
    from trajviz.workspace.file import Workspace

_RECOVERY_MILLISECONDS = 5000
_Button = QMessageBox.StandardButton


class Workspaces(QObject):
    used = Signal(str)
    """The path of a workspace that was opened or saved."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.path: Path | None = None
        self.saved_history: tuple[Any, ...] = ()
        self.recovery = Recovery()
        self._window, self._state = window, window.state
        self._saved: tuple[Document, dict[str, Any]] | None = None
        self._closing = False
        self._saving, self._copying = (
            window.jobs.slot("Saving", writes=True),
            window.jobs.slot("Keeping a recovery copy", upkeep=True),
        )
        self.recovery_timer = QTimer(self, singleShot=True, interval=_RECOVERY_MILLISECONDS)
        self.recovery_timer.timeout.connect(self._keep_copy)
        self._state.opened.connect(self._opened)
        self._state.history_changed.connect(self._changed)
        self._state.settings_changed.connect(self._changed)

    def _marks(self) -> tuple[Document, dict[str, Any]]:
        settings = {key: values for key, values in self._state.settings.items() if key != "modes"}
        return self._state.document, copy.deepcopy(settings)

    @property
    def edited(self) -> bool:
        """Whether there is unsaved work beyond looking: prepared data, or tracks drawn or changed."""
        if self._saved is None:
            return self._state.is_open
        now, then = self._state.document, self._saved[0]
        drawn = [pick for pick in (now.a, now.b) if pick.index is None and pick not in (then.a, then.b)]
        return now.data is not then.data or bool(drawn)

    @property
    def modified(self) -> bool:
        """As `edited`, or with other settings; in a workspace that has a file, also another pair or selection."""
        if self._saved is None or self.edited:
            return self.edited
        now, settings = self._marks()
        return settings != self._saved[1] or (self.path is not None and now is not self._saved[0])

    def _opened(self) -> None:
        self.path, self._saved = None, self._marks()
        self._changed()

    def nothing_to_lose(self, sides: Iterable[str]) -> None:
        """The settings, and these of A and B, came from a lesson and need no saving."""
        if self.path is None and self._saved is not None:
            document, settings = self._marks()
            picks = {side: getattr(document, side) for side in sides}
            self._saved = dataclasses.replace(self._saved[0], **picks), settings
            self._changed()

    def _changed(self, *_: object) -> None:
        self._window.setWindowModified(self.modified)
        if not self.recovery_timer.isActive():
            self.recovery_timer.start()

    def _keep_copy(self) -> None:
        if not self.modified:
            self._copying.cancel()
            self.recovery.forget()
            return
        try:
            self._copying.submit(self._writer(self.recovery.claim()), lambda _: None, self._no_copy)
        except OSError as error:
            self._no_copy(error)

    def _no_copy(self, error: Exception) -> None:
        self._state.message.emit(f"No recovery copy was kept. {error_text(error)}")

    def _writer(self, path: Path) -> Callable[[], None]:
        from trajviz.workspace.file import Workspace, save_workspace

        window, view = self._window, self._window.current_view
        layout: dict[str, Any] = {"view": window.view_name, "panel": window.split.sizes()[0]}
        layout["size"] = window.width(), window.height()
        if view is not None and view.explanation is not None:
            layout |= {"step": view.player.index, "frame": view.player.frame}
        workspace = Workspace(self._state.document, copy.deepcopy(self._state.settings), layout)
        return partial(save_workspace, workspace, path)

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self.save_to(self.path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        name = (self.path or Path(self._state.data.source.name)).stem
        if path := ask_save_path(self._window, "Save workspace", name, {SUFFIX: "trajviz workspace"}):
            # Under any other ending it would not open as a workspace, and might replace a data file.
            named = path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)
            if named != path and named.exists():
                self._window.notice.say(f"{named.name} exists. Choose it by that name to replace it.")
            else:
                self.save_to(named, then)

    def save_to(self, path: Path, then: Callable[[], object] = lambda: None) -> None:
        marks, opened_as = self._marks(), self._saved

        def saved(_: None) -> None:
            if self._saved is opened_as:  # else other data was opened meanwhile
                self._belongs_to(path, marks)
            self._state.message.emit(f"Saved {path.name}")
            then()

        self._saving.submit(self._writer(path), saved)

    def _belongs_to(self, path: Path, marks: tuple[Document, dict[str, Any]]) -> None:
        self.path, self._saved, self.saved_history = path.resolve(), marks, marks[0].data.source.history
        self._window.setWindowTitle(f"{path.stem.replace('[*]', '[*][*]')}[*] – trajviz")
        self._changed()
        self.used.emit(str(self.path))

    def restore(self, workspace: "Workspace", path: Path, recovered: bool = False) -> None:
        self._state.open(workspace.document, workspace.settings)
        self._lay_out(workspace.layout)
        if recovered:
            self.recovery.adopt(path)
            self._saved = None
            self._changed()
        else:
            self._belongs_to(path, self._marks())

    def _lay_out(self, layout: Mapping[str, Any]) -> None:
        window = self._window
        match layout.get("size"):
            case [int(width), int(height)] if window.windowState() == Qt.WindowState.WindowNoState:
                room = window.screen().availableSize()
                window.resize(min(max(width, 0), room.width()), min(max(height, 0), room.height()))
        if isinstance(panel := layout.get("panel"), int) and 0 <= panel < window.width():
            window.split.setSizes([panel, window.width() - panel])
        if isinstance(name := layout.get("view"), str) and name in VIEWS:
            window.show_view(name)
            if isinstance(step := layout.get("step"), int) and isinstance(frame := layout.get("frame"), int):
                window.view(name).open_at(step, frame)

    def guard(self, proceed: Callable[[], object], ask: bool | None = None) -> None:
        """Go on to something that replaces what is open, once unsaved work is saved or given up."""
        if not (self.edited or (self.path and self.modified) if ask is None else ask):
            proceed()
            return
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        question = "Save your work as a workspace first?"
        box = QMessageBox(QMessageBox.Icon.Question, "Unsaved work", question, buttons, self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.button(_Button.Save).clicked.connect(lambda: self.save(proceed))
        box.button(_Button.Discard).clicked.connect(lambda: proceed())
        box.open()

    def may_close(self) -> bool:
        """If not, the user is asked, and the window closes later as they choose."""
        if self._closing or not self.modified:
            return True
        self.guard(self._close, ask=True)
        return False

    def _close(self) -> None:
        self._closing = True
        QTimer.singleShot(0, self._window.close)


def read_workspace(path: Path) -> "Workspace":
    """For a job."""
    from trajviz.workspace.file import load_workspace

    workspace = load_workspace(path)
    ready(workspace.data)
    return workspace
