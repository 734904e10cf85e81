"""Redraws docs/pictures from the built-in samples: `python scripts/pictures.py [NAME ...]`."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

import trajviz_engine as tv
from trajviz.app import application, settle
from trajviz.state import Document
from trajviz.widgets import theme
from trajviz.window import Window

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "pictures"


class Scene(NamedTuple):
    view: str
    sample: str
    settings: dict[str, dict[str, Any]] | None = None
    step: int | None = None
    frame: int | None = None
    theme: str = "light"


SCENES = {
    "window": Scene("map", "ships", {"map.look": {"colour": "speed"}}, theme="dark"),
    "map": Scene("map", "city"),
    "normalize": Scene("normalize", "handwriting", step=2),
    "represent": Scene("represent", "handwriting", {"modes": {"represent": "AAL"}}),
    "warp": Scene("warp", "handwriting"),
    "align": Scene("align", "signs"),
    "triangles": Scene("triangles", "ships", step=1, frame=45),
    "search": Scene("search", "ships"),
    "compare": Scene("compare", "handwriting"),
    "destination": Scene("destination", "city"),
    "patterns": Scene("patterns", "city"),
    "lab": Scene("lab", "handwriting", {"modes": {"lab": "Sensitivity"}}, step=0, frame=24),
}


def draw(name: str, scene: Scene) -> None:
    theme.apply(scene.theme)
    window = Window(scene.view)
    window.resize(1440, 850)
    window.show()
    window.state.open(Document.of(tv.sample(scene.sample)), scene.settings or {})
    window.view(scene.view).open_at(scene.step, scene.frame)
    settle(window)
    path = FOLDER / f"{name}.png"
    window.grab().save(str(path))
    window.shut_down()
    Image.open(path).convert("RGB").save(path, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(QT_QPA_PLATFORM="offscreen", TRAJVIZ_HOME=home)
        FOLDER.mkdir(exist_ok=True)
        application()
        for name in sys.argv[1:] or SCENES:
            draw(name, SCENES[name])
