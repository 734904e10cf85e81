"""What the commands that draw share. They need no display."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from trajviz import system_libraries
from trajviz_engine.core.errors import InputError

if TYPE_CHECKING:
    from trajviz_engine.core.figures import Explanation

_LARGEST_SIDE = 5000


def add_picture_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", nargs=2, type=int, default=[1100, 720], metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    parser.add_argument("--no-caption", action="store_true", help="draw the figures only")


def check_picture(path: str, arguments: argparse.Namespace) -> None:
    """Refuse before the work what could not be drawn after it, and start Qt."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.platform == "win32":  # there Qt finds no system font offscreen, for the letters that ours lacks
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["SYSTEMROOT"], "Fonts")))
    system_libraries.require()
    from trajviz.app import application
    from trajviz.widgets import pictures, theme

    pictures.check_suffix(path)
    if not 300 <= min(arguments.size) <= max(arguments.size) <= _LARGEST_SIDE:
        raise InputError(f"Each side of --size must be from 300 to {_LARGEST_SIDE} pixels.")
    application()
    theme.apply(arguments.theme)


def save_step(explanation: "Explanation", index: int, path: str, arguments: argparse.Namespace) -> None:
    from trajviz.app import application
    from trajviz.widgets.pictures import save_picture
    from trajviz.widgets.step_picture import StepPicture

    picture, captioned = StepPicture(), not arguments.no_caption
    picture.part(captioned).setFixedSize(*arguments.size)
    picture.show()
    picture.show_step(explanation.steps[index], explanation.headline)
    for _ in range(3):  # each round lays out one level of widgets
        application().processEvents()
    try:
        with picture.exporting(captioned) as widget:
            save_picture(widget, path)
    finally:
        picture.hide()
        picture.deleteLater()
