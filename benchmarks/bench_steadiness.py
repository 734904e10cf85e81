"""A long random walk of user actions: faults, stale results and memory."""

import gc
import os
import sys
import tempfile
from pathlib import Path

import psutil
from harness import Report

from trajviz.app import application
from trajviz.window import Window

MOST_GROWTH = 1.1
"""Over the second half of the walk. The first half loads the views and most of the kernels."""


def walking(report: Report, name: str, window: Window) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from driver import Driver
    from random_walk import Walk

    walk, sizes = Walk(Driver(window), seed=0), []
    sys.excepthook = lambda _, error, __: walk.faults.append((repr(error), walk.log[-6:]))
    for _ in range(10):
        walk.take(1000)
        walk.look(None)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(f"{name}: {len(walk.faults)} faults; MB after each 1,000: {', '.join(f'{s:.0f}' for s in sizes)}")
    for fault in walk.faults:
        print(fault)
    report.missed += [f"{name}: flat memory"] * (sizes[-1] > MOST_GROWTH * sizes[4])
    report.wrong += [name] * bool(walk.faults)


def run(report: Report) -> None:
    if report.wants(name := "a random walk of 10,000 actions"):
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(QT_QPA_PLATFORM="offscreen", TRAJVIZ_HOME=home)
            application()
            window = Window()
            window.resize(1366, 768)
            window.show()
            walking(report, name, window)
            window.shut_down()
