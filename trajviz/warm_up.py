"""Compiles the views' kernels into the disk cache, once, in a process of low priority behind the window.

In the window's own process numba's lock would make the user's first requests queue behind it.
"""

import psutil

import trajviz_engine as tv
from trajviz.app import application, settle
from trajviz.state import Document
from trajviz.views import VIEWS
from trajviz.window import Window
from trajviz_engine.compiled import cache_folder

_TOURS = {"ships": VIEWS, "handwriting": ("warp", "align", "represent", "triangles", "search", "compare")}


def _tour() -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    application()
    window = Window()
    window.show()
    for sample, names in _TOURS.items():
        window.state.open(Document.of(tv.sample(sample)))
        for name in names:
            window.show_view(name)
            settle(window)
    window.shut_down()
    cache_folder().mkdir(parents=True, exist_ok=True)
    (cache_folder() / "warmed").touch()


if __name__ == "__main__":
    _tour()
