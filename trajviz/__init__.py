"""The trajviz app: the window and the commands. Importing it loads no Qt."""

from typing import Any

from trajviz.version import __version__

__all__ = ["__version__", "show"]


def show(data: Any = None) -> None:
    """Open the window on a dataset, a data frame, a path, or anything else that `tv.read` takes."""
    from trajviz import system_libraries

    system_libraries.require()
    from trajviz.app import run

    run(data)
