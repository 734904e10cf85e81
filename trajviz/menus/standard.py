"""The Edit, View and Help menus."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings
from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from trajviz.menus import add_action
from trajviz.version import __version__
from trajviz.views import VIEWS
from trajviz.widgets import theme

if TYPE_CHECKING:
    from trajviz.views.base import View
    from trajviz.window import Window

_CONTROLS = {
    "The pair": {
        "Click": "Pick A",
        "Right-click, Shift-click": "Pick B",
        "X": "Swap A and B",
        "Drag a point of A or B": "Move it",
    },
    "Plots": {
        "Drag": "Pan; in 3D orbit, and pan with Shift",
        "Wheel": "Zoom",
        "Double-click, F": "Show everything",
    },
    "The map": {"V, L": "Pick, lasso", "A, B": "Draw A, draw B", "Z": "Zoom to the pair"},
    "Steps": {
        "←, →": "Previous step, next step",
        "Comma, full stop": "Previous frame, next frame",
        "Space": "Play or pause",
        "Esc": "Cancel the running job",
    },
    "Teaching": {
        "F5": "Start or end a presentation",
        "P": "Show or hide the parameters",
        "Page Up, Page Down": "Turn a lesson; so do ← and → in a presentation",
    },
}


def fill_edit(window: "Window", menu: QMenu) -> None:
    state = window.state
    undo = add_action(menu, "&Undo", state.undo, QKeySequence.StandardKey.Undo)
    redo = add_action(menu, "&Redo", state.redo, QKeySequence.StandardKey.Redo)
    menu.addSeparator()
    on_data = [
        add_action(menu, "&Prepare…", partial(_prepare, window), "Ctrl+P"),
        add_action(menu, "&Swap A and B", state.swap, "X"),
        add_action(menu, "Clear S&election", lambda: state.select([]), "Ctrl+Shift+A"),
    ]

    def follow_history() -> None:
        for action, verb, step in (undo, "&Undo", state.undo_label), (redo, "&Redo", state.redo_label):
            action.setText(f"{verb} {step}".strip())
            action.setEnabled(bool(step))
        for action in on_data:
            action.setEnabled(state.is_open)

    state.history_changed.connect(follow_history)
    follow_history()


def _prepare(window: "Window") -> None:
    from trajviz.dialogs.preparing import PrepareDialog

    PrepareDialog(window, window.jobs, window.state).open()


def fill_view(window: "Window", menu: QMenu) -> None:
    for (name, title), key in zip(VIEWS.items(), "1234567890L"):
        add_action(menu, title, partial(window.show_view, name), f"Ctrl+{key}")
    menu.addSeparator()

    def on_view(command: Callable[["View"], object]) -> Callable[[], object]:
        return lambda: (view := window.current_view) and command(view)

    def stepper(steps: int) -> Callable[[], object]:
        method = on_view(lambda view: view.player.step_by(steps))
        return lambda: window.learn.turn(steps) if window.learn.leads else method()

    add_action(menu, "Next Step", stepper(1), "Right")
    add_action(menu, "Previous Step", stepper(-1), "Left")
    add_action(menu, "Next Frame", on_view(lambda view: view.player.frame_by(1)), ".")
    add_action(menu, "Previous Frame", on_view(lambda view: view.player.frame_by(-1)), ",")
    add_action(menu, "Play or Pause", on_view(lambda view: view.player.toggle()), "Space")
    add_action(menu, "Show Everything", on_view(lambda view: view.board.fit()), "F")
    add_action(menu, "Parameters", window.toggle_sidebars, "P")
    menu.addSeparator()
    themes = QActionGroup(menu)
    for name in theme.THEMES:
        action = themes.addAction(add_action(menu, f"{name.capitalize()} Theme", partial(_use_theme, name)))
        action.setCheckable(True)
        action.setChecked(name == theme.current().name)


def _use_theme(name: str) -> None:
    theme.apply(name, theme.current().zoom)
    QSettings().setValue("theme", name)


def fill_help(window: "Window", menu: QMenu) -> None:
    rows = "".join(
        f"<tr><th align=left colspan=2 style='padding-top: 8px'>{group}</th></tr>"
        + "".join(
            f"<tr><td style='padding-right: 16px'>{keys}</td><td>{does}</td></tr>"
            for keys, does in controls.items()
        )
        for group, controls in _CONTROLS.items()
    )
    table = f"<table style='white-space: nowrap'>{rows}</table>"
    add_action(menu, "&Mouse and Keys", lambda: QMessageBox.about(window, "Mouse and keys", table), "F1")
    about = f"trajviz {__version__}\nAn explorer for trajectories and the methods that compare them.\nMIT licence."
    add_action(menu, "&About", lambda: QMessageBox.about(window, "About trajviz", about))
