"""Keeps the memory of a long run flat."""

import ctypes
import gc
import os
import sys

from PySide6.QtCore import QObject, QTimer

_TICKS_TO_FULL = 240
_M_ARENA_MAX = -8


def _ask_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


class GuiThreadCollector(QObject):
    """Stands in for automatic cycle collection, which on a worker would destroy Qt objects there, and crash."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Or each job's thread may get an arena of its own, which keeps tens of freed megabytes for good.
        _ask_glibc("mallopt", _M_ARENA_MAX, max(1, (os.cpu_count() or 1) // 2))
        self._ticks = 0
        timer = QTimer(self, interval=250)
        timer.timeout.connect(self._collect)
        timer.start()

    def collect_all_soon(self) -> None:
        """Closed data is freed only by this, as the results that it remembers refer back to it."""
        self._ticks = _TICKS_TO_FULL - 2

    def _collect(self) -> None:
        self._ticks = (self._ticks + 1) % _TICKS_TO_FULL
        if gc.get_count()[0] > 2000 or self._ticks % 8 == 0:
            gc.collect(1 if self._ticks else 2)
        if self._ticks == 1:
            _ask_glibc("malloc_trim", 0)
