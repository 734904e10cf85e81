"""The trajviz app: the window and the commands. Importing it loads no Qt."""

from typing import Any

__version__ = "0.1.0"


def show(data: Any = None) -> None:
    """Open the window on a dataset, a data frame, a path, or anything else that `tv.read` takes."""
    from trajviz import system_libraries

    system_libraries.require()
    from trajviz.app import run

    run(data)
