"""Draw a view to a PNG, SVG or PDF file. It needs no display."""

import argparse
import json
import os
from typing import TYPE_CHECKING

from trajviz import system_libraries
from trajviz.cli.data_flags import add_data, loaded
from trajviz.views import VIEWS
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import unknown_name

if TYPE_CHECKING:
    from trajviz.views.base import View

_LARGEST_SIDE = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--view", choices=VIEWS, default="map")
    parser.add_argument("-o", "--output", required=True, help="a .png, .svg or .pdf file")
    parser.add_argument("--pair", nargs=2, metavar="ID", help="A and B; a like pair if not given")
    parser.add_argument("--mode", help="the view's tab, by its name")
    parser.add_argument("--step", type=int, help="the step to draw, from 1")
    parser.add_argument("--measure", metavar="KEY", help="for the views that take a measure")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a parameter of the view"
    )
    parser.add_argument("--size", nargs=2, type=int, default=[1100, 720], metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    parser.add_argument("--no-caption", action="store_true", help="draw the figures only")


def run(arguments: argparse.Namespace) -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    system_libraries.require()
    from trajviz import app
    from trajviz.state import Document
    from trajviz.widgets import pictures, theme
    from trajviz.window import Window

    pictures.check_suffix(arguments.output)
    if not 300 <= min(arguments.size) <= max(arguments.size) <= _LARGEST_SIDE:
        raise InputError(f"Each side of --size must be from 300 to {_LARGEST_SIDE} pixels.")
    data = loaded(arguments)
    app.application()
    theme.apply(arguments.theme)
    window = Window(arguments.view)
    try:
        window.state.open(Document.of(data))
        if arguments.pair:
            window.state.pick(a=data.position(arguments.pair[0]), b=data.position(arguments.pair[1]))
        view = window.view(arguments.view)
        _configure(view, arguments)
        (view.board if arguments.no_caption else view.picture).setFixedSize(*arguments.size)
        window.show()
        app.settle(window)
        if view.explanation is None:
            raise InputError(view.notice.text.text())
        if arguments.step is not None:
            if not 1 <= arguments.step <= len(view.player.steps):
                raise InputError(f"--step must be from 1 to {len(view.player.steps)} for this view.")
            view.player.go(arguments.step - 1)
            app.settle(window)
        view.save_picture(arguments.output, not arguments.no_caption)
    finally:
        window.shut_down()


def _configure(view: "View", arguments: argparse.Namespace) -> None:
    from trajviz_engine.measures.registry import measure_class

    if arguments.measure:
        view.state.choose_measure(measure_class(arguments.measure).key)
    if arguments.mode:
        modes = {mode.lower(): mode for mode in view.modes}
        if arguments.mode.lower() not in modes:
            raise unknown_name("mode", arguments.mode, modes)
        view.set_mode(modes[arguments.mode.lower()])
    for assignment in arguments.set:
        name, _, word = assignment.partition("=")
        sections = {
            key: section
            for section in reversed(view.shown_sections())
            for spec in section.kind.specs()
            for key in (spec.name, f"{section.key}.{spec.name}")
        }
        if name not in sections:
            raise unknown_name("parameter", name, [key for key in sections if "." not in key])
        try:
            value = json.loads(word)
        except ValueError:
            value = word
        view.state.set(sections[name], **{name.rpartition(".")[2]: value})
