"""Starts Qt and the window."""

import atexit
import gc
import importlib
import inspect
import os
import signal
import subprocess
import sys
from typing import Any

from PySide6 import QtNetwork, QtSvg
from PySide6.QtCore import QEvent, QEventLoop, QSettings, Qt, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from trajviz.memory import GuiThreadCollector
from trajviz.widgets import theme
from trajviz.window import Window


def application() -> QApplication:
    """The one application object, set up on first use."""
    # At a Mac's 72 dpi, Qt would enlarge and crop exported vectors.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_Use96Dpi)
    app = QApplication.instance() or QApplication(["trajviz"])
    assert isinstance(app, QApplication)
    if app.findChild(GuiThreadCollector) is None:
        GuiThreadCollector(app)
        _create_qt_classes()
        qInstallMessageHandler(_print_qt_message)
        app.setOrganizationName("trajviz")
        app.setApplicationName("trajviz")
        theme.apply("light")
        app.setWindowIcon(theme.icon("trajviz"))
        gc.freeze()  # spares every full collection the libraries' objects
    gc.disable()
    # A compiling worker holds the GIL, and the window needs it back hundreds of times a frame.
    sys.setswitchinterval(0.0002)
    return app


def _create_qt_classes() -> None:
    """PySide creates a class on first use, and crashes if that is on the worker that imports a view."""
    importlib.import_module("pyqtgraph")  # touches all of QtCore, QtGui and QtWidgets
    for module in QtNetwork, QtSvg:
        inspect.getmembers(module)


def _print_qt_message(_kind: object, _context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):  # the offscreen platform, on every resize
        print(message, file=sys.stderr)


def run(source: Any = None, **options: Any) -> int:
    """Open the window on anything that `tv.read` takes, or on a sample, until it is closed."""
    collecting, switching = gc.isenabled(), sys.getswitchinterval()
    app = application()
    if (saved := QSettings().value("theme")) in theme.THEMES.keys() - {theme.current().name}:
        theme.apply(str(saved))
    window = Window()
    window.show_on_screen()
    window.state.opened.connect(_warm_up, Qt.ConnectionType.SingleShotConnection)
    window.files.start(source, options)
    interrupt = signal.signal(signal.SIGINT, lambda *_: window.close())
    try:
        return app.exec()
    finally:
        signal.signal(signal.SIGINT, interrupt)
        window.shut_down()
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        # A program that called `trajviz.show` goes on, with the interpreter as it had it.
        sys.setswitchinterval(switching)
        gc.unfreeze()
        if collecting:
            gc.collect()
            gc.enable()


def _warm_up() -> None:
    """Compile the other views' kernels in a process that ends with this one at the latest."""
    from trajviz_engine.compiled import cache_folder

    if (cache_folder() / "warmed").exists():
        return
    quiet = subprocess.DEVNULL
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "TRAJVIZ_THREADS": "1"}
    command = [sys.executable, "-P", "-m", "trajviz.warm_up"]
    no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    process = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, creationflags=no_console
    )
    atexit.register(process.kill)


def settle(window: Window) -> None:
    """Run the event loop until the window has nothing left to do."""
    calm = 0
    while calm < 3:
        flags = QEventLoop.ProcessEventsFlag
        application().processEvents(flags.WaitForMoreEvents if window.jobs.busy else flags.AllEvents)
        calm = 0 if window.busy else calm + 1
