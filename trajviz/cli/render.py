"""Draw a view to a PNG, SVG or PDF file. It needs no display."""

import argparse
import json
from typing import TYPE_CHECKING

from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.picture_flags import add_picture_flags, check_picture
from trajviz.views import VIEWS
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import unknown_name

if TYPE_CHECKING:
    from trajviz.views.base import View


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
    add_picture_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    check_picture(arguments.output, arguments)
    from trajviz import app
    from trajviz.state import Document
    from trajviz.window import Window

    data = loaded(arguments)
    window = Window(arguments.view)
    try:
        window.state.open(Document.of(data))
        if arguments.pair:
            window.state.pick(a=data.position(arguments.pair[0]), b=data.position(arguments.pair[1]))
        view = window.view(arguments.view)
        _configure(view, arguments)
        view.picture.part(not arguments.no_caption).setFixedSize(*arguments.size)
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
    from trajviz.cli import measure_flags
    from trajviz_engine.measures.registry import MEASURES

    if arguments.measure:
        kind = measure_flags.named_measure(arguments.measure)
        MEASURES[kind.key] = kind
        view.state.choose_measure(kind.key)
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
