"""The Export menu: pictures, animations, tables, trajectories and scripts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QMenu

import trajviz_engine as tv
from trajviz.menus import add_action
from trajviz.widgets.controls import plain_action_text
from trajviz.widgets.file_dialogs import ask_save_path

if TYPE_CHECKING:
    import polars as pl

    from trajviz.menus.workspaces import Workspaces
    from trajviz.views.base import View
    from trajviz.window import Window

_PICTURES = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document"}
_TRAJECTORIES = {
    ".csv": "CSV",
    ".parquet": "Parquet",
    ".geojson": "GeoJSON",
    ".gpx": "GPX",
    ".gpkg": "GeoPackage",
}


class Exports:
    def __init__(self, window: "Window", menu: QMenu, workspaces: "Workspaces") -> None:
        self._window, self._state, self._workspaces = window, window.state, workspaces
        export = menu.addMenu("&Export")
        self._actions = [
            add_action(export, "&Picture…", self._on_view(self.picture), "Ctrl+E"),
            add_action(export, "&Animation…", self._on_view(self.animation)),
            add_action(export, "&Trajectories…", partial(self.trajectories, "all")),
            add_action(export, "&Selected Trajectories…", partial(self.trajectories, "selection")),
            add_action(export, "A and &B…", partial(self.trajectories, "pair")),
            add_action(menu, "&Copy Picture", self._on_view(self.copy_picture), "Ctrl+Shift+E"),
            add_action(menu, "Copy as &Python", self._on_view(self.copy_script), "Ctrl+Shift+C"),
        ]
        self.tables = export.addMenu("Table as &CSV")
        self.tables.aboutToShow.connect(self._list_tables)
        export.addSeparator()
        self.captions = export.addAction("With Captions")
        self.captions.setCheckable(True)
        self.captions.setChecked(True)
        self._state.opened.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        for action in *self._actions, self.tables.menuAction():
            action.setEnabled(self._state.is_open)

    def _on_view(self, command: Callable[["View"], object]) -> Callable[[], None]:
        def run() -> None:
            view = self._window.current_view
            try:
                if view is None or view.explanation is None or view.busy:
                    raise tv.InputError("The view has no result to export yet.")
                view.player.pause()
                command(view)
            except tv.InputError as error:
                self._window.notice.say(str(error))

        return run

    def _ask(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        from trajviz_engine.io.writing import require_not_source

        try:
            if path := ask_save_path(self._window, title, name, kinds):
                require_not_source(path, self._state.data)
        except tv.InputError as error:
            self._window.notice.say(str(error))
            return None
        return path

    def _write(self, path: Path, work: Callable[[], object]) -> None:
        """Each export has a slot of its own, so that a later one does not cancel it."""
        self._window.jobs.slot(f"Writing {path.name}", writes=True).submit(work, lambda _: self._wrote(path))

    def _wrote(self, path: Path) -> None:
        self._state.message.emit(f"Wrote {path}")

    def picture(self, view: "View") -> None:
        if path := self._ask("Export picture", view.name, _PICTURES):
            view.save_picture(path, self.captions.isChecked())
            self._wrote(path)

    def copy_picture(self, view: "View") -> None:
        from trajviz.widgets.pictures import image_of

        with view.exporting(self.captions.isChecked()) as picture:
            QApplication.clipboard().setImage(image_of(picture, 2))
        self._state.message.emit("The picture is on the clipboard.")

    def animation(self, view: "View") -> None:
        from trajviz.widgets.animation import record, write_gif

        if path := self._ask("Export animation", view.name, {".gif": "GIF animation"}):
            frames = record(view.player, partial(view.exporting, self.captions.isChecked()), self._window)
            if frames:
                self._write(path, partial(write_gif, frames, path))

    def copy_script(self, view: "View") -> None:
        from trajviz.workspace.script import script_for

        assert view.shown_request is not None
        spaces = self._workspaces
        saved = (spaces.path, spaces.saved_history) if spaces.path else None
        place = view.player.index, view.player.frame
        write = partial(script_for, view.shown_request, self._state.document, place, saved)
        self._window.jobs.slot("Writing the script").submit(write, self._copied)

    def _copied(self, script: str) -> None:
        QApplication.clipboard().setText(script)
        self._state.message.emit("A script that gives these numbers is on the clipboard.")

    def trajectories(self, which: str) -> None:
        document = self._state.document
        if which == "selection" and not len(document.selection):
            self._window.notice.say(
                "Nothing is selected. Select rows in the table, or lasso tracks on the map."
            )
            return

        def chosen() -> "tv.Dataset":
            if which != "pair":
                return document.data if which == "all" else document.data.subset(document.selection)
            rows = [pick.index for pick in (document.a, document.b) if pick.index is not None]
            if len(set(rows)) == 2:
                return document.data.subset(rows)  # with their attributes
            a, b = document.a.track, document.b.track
            pair = tv.Dataset.from_arrays([a, b], ids=[a.id, b.id] if a.id != b.id else "AB")
            return pair.replace(source=document.data.source)

        name = f"{Path(document.data.source.name).stem} {which}"
        if path := self._ask("Export trajectories", name, _TRAJECTORIES):
            self._write(path, lambda: tv.write(chosen(), path))

    def _list_tables(self) -> None:
        import polars as pl

        from trajviz.widgets.table import Table

        self.tables.clear()
        view, panel = self._window.current_view, self._window.data_panel
        frames: dict[str, Callable[[], pl.DataFrame]] = {"Trajectories": panel.table.shown} if panel else {}
        if view is not None and view.explanation is not None:
            tables = [table for table in view.findChildren(Table) if table.isVisible()]
            for number, table in enumerate(tables, 1):
                frames[table.accessibleName() or f"{view.name.capitalize()} table {number}"] = table.shown
            frames |= {name: partial(pl.DataFrame, frame) for name, frame in view.explanation.tables.items()}
            facts = [(fact.name, fact.text) for fact in (view.explanation.headline, *view.readout.facts)]
            frames["Numbers in the sidebar"] = partial(pl.DataFrame, facts, ["name", "value"], orient="row")
        for name, frame in frames.items():
            self.tables.addAction(plain_action_text(name) + "…").triggered.connect(
                partial(self._table, name, frame)
            )

    def _table(self, name: str, frame: Callable[[], "pl.DataFrame"], *_: object) -> None:
        from trajviz_engine.io.writing import write_table

        if path := self._ask("Export table", name.lower(), {".csv": "CSV"}):
            self._write(path, partial(write_table, frame(), path))
