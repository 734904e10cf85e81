"""Reading files for the window: remembered choices first, and the import dialog when a guess is unsure."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings

import trajviz_engine as tv
from trajviz.jobs import Slot, error_text
from trajviz.state import Document
from trajviz.widgets.summaries import left_out
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import AmbiguousInput

if TYPE_CHECKING:
    from trajviz.window import Window

_REMEMBERED = "import-choices"
_MOST_NOTES = 2


@dataclass(frozen=True)
class Attempt:
    """With neither a document nor an error, the user should look at the preview."""

    key: str
    """Under which choices for this header are remembered; empty if they cannot be."""
    options: dict[str, Any]
    document: Document | None = None
    error: "tv.InputError | None" = None


def attempt(
    source: Any, options: Mapping[str, Any], remembered: Mapping[str, Any], ask: bool | None
) -> Attempt:
    """For a job. `ask` is True to go to the dialog, False if the user has seen it, None to ask if unsure."""
    from trajviz_engine.io.preview import preview

    if isinstance(source, tv.Dataset):
        return Attempt("", {}, Document.of(source))
    seen = preview(source)
    key = "" if seen.guesses.get("header") == 0 else seen.key  # files without a header only look alike
    chosen = dict(options or (remembered.get(key, {}) if ask is not False else {}))
    if ask or (ask is None and seen.doubts and not chosen and key not in remembered):
        return Attempt(key, chosen)
    try:
        return Attempt(key, chosen, Document.of(tv.read(source, **chosen)))
    except tv.InputError as error:
        return Attempt(key, chosen, error=error)


class Importer:
    def __init__(self, window: "Window", slot: Slot, loaded: Callable[[Document], object]) -> None:
        self._window, self._slot, self._loaded = window, slot, loaded

    def read(self, source: Any, options: Mapping[str, Any], ask: bool | None = None) -> None:
        self._window.notice.hide()
        work = partial(attempt, source, options, _remembered(), ask)
        self._slot.submit(work, partial(self._arrive, source, bool(options), ask is False))

    def _arrive(self, source: Any, explicit: bool, previewed: bool, result: Attempt) -> None:
        dialog = partial(self._show_dialog, source, result)
        if result.document is not None:
            remarks = left_out(result.document.data)
            if not previewed:
                remarks += result.document.data.source.notes[:_MOST_NOTES]
            if result.options and not explicit:
                choices = ", ".join(f"{name} = {value}" for name, value in result.options.items())
                remarks.append(f"Read as remembered for this header: {choices}.")
            self._window.files.workspaces.guard(partial(self._open, result.document, remarks, dialog))
        elif result.error is None or isinstance(result.error, AmbiguousInput):
            dialog()
        else:
            self._say(error_text(result.error), dialog)

    def _open(self, document: Document, remarks: list[str], dialog: Callable[[], object]) -> None:
        self._loaded(document)
        if remarks:
            self._say(" ".join(remarks), dialog)

    def _say(self, message: str, dialog: Callable[[], object]) -> None:
        self._window.notice.say(ReadOptions.labelled(message), "Import Options…", dialog)

    def _show_dialog(self, source: Any, result: Attempt) -> None:
        from trajviz.dialogs.importing import ImportDialog

        def read(options: dict[str, Any], remember: bool) -> None:
            others = {key: values for key, values in _remembered().items() if key != result.key}
            if result.key:
                QSettings().setValue(
                    _REMEMBERED, json.dumps(others | ({result.key: options} if remember else {}))
                )
            self.read(source, options, False)

        question = result.error if isinstance(result.error, AmbiguousInput) else None
        dialog = ImportDialog(self._window, self._window.jobs, source, result.options, read, question)
        dialog.remember.setVisible(bool(result.key))
        dialog.open()


def _remembered() -> dict[str, Any]:
    return dict(json.loads(str(QSettings().value(_REMEMBERED, "{}"))))
