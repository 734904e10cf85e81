"""The window as a whole: starting, dragging, stalls of the event loop, and Cancel.

Qt paints offscreen here, with the same software rasteriser as on a screen.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from harness import Report, real_file
from PySide6.QtCore import Qt, QTimer

import trajviz_engine as tv
from trajviz.app import application, settle
from trajviz.state import Document, measure_section
from trajviz.views import VIEWS
from trajviz.window import Window

FRAME, STALL = 1 / 30, 0.1
PAIR_VIEWS = ("map", "normalize", "represent", "warp", "align", "triangles")
# Both programs run until their window has been painted.
UNTIL_PAINTED = """
import os
from PySide6.QtWidgets import QApplication
QApplication.exec = lambda *_: (QApplication.processEvents(), QApplication.processEvents(), os._exit(0))
"""
OURS = UNTIL_PAINTED + "from trajviz.cli import main; main([])"
BARE = UNTIL_PAINTED + "import pyqtgraph as pg; pg.plot([1, 3, 2]); pg.exec()"


def python(*words: str, **environment: str) -> Callable[[], object]:
    command = [sys.executable, *words]
    return partial(subprocess.run, command, env=os.environ | environment, capture_output=True, check=True)


def starting(report: Report) -> None:
    with tempfile.TemporaryDirectory() as empty:
        for name, environment in ("", {}), (", first run", {"TRAJVIZ_KERNEL_CACHE": empty}):
            ours = python("-c", OURS, **environment)
            report.race(f"the window appears{name}", ours, "bare pyqtgraph", python("-c", BARE), 0.5, None)
    report.time("trajviz --help", python("-m", "trajviz", "--help"), 0.1)
    for words in (
        "info sample:ships",
        "distance sample:ships 1 2",
        "nearest sample:ships 1",
        "patterns sample:city",
    ):
        report.time(f"trajviz {words}", python("-m", "trajviz", *words.split()))


def dragging(report: Report, window: Window) -> None:
    """The mean time from a change to its picture, over 30 changes in a row."""
    ships = tv.sample("ships")
    a, b = (ships[i].part(0, 600) for i in np.argsort(-ships.lengths * (ships.counts // 100 == 6))[:2])
    state = window.state
    state.open(Document.of(tv.Dataset.from_arrays([a, b])))

    def frames(name: str, change: Callable[[int], object]) -> None:
        if report.wants(name):
            times = []
            for step in range(35):
                start = time.perf_counter()
                change(step)
                settle(window)
                times.append(time.perf_counter() - start)
            report.figure(name, float(np.mean(times[5:])), FRAME)

    for name in PAIR_VIEWS:
        window.show_view(name)
        settle(window)
        for mode in window.view(name).modes or [""]:
            window.view(name).set_mode(mode)
            label = f"drag a point of 600, {name} {mode}".strip()
            frames(label, lambda k: state.move_point("a", 300, a.points[300] + k * 1e-4, "drag"))
    window.view("warp").set_mode(window.view("warp").modes[0])
    for name, key, parameter in (
        ("warp", "dtw", "radius"),
        ("align", "rst", "count"),
        ("triangles", "td", "gamma"),
    ):
        window.show_view(name)
        section = measure_section(key)
        frames(f"drag a slider, {name}", lambda k, s=section, p=parameter: state.set(s, **{p: 40 + k}))


def longest_stall(window: Window, action: Callable[[], object]) -> tuple[float, float]:
    """The longest time without a turn of the event loop, and the whole time, until all is done."""
    beats, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    action()
    settle(window)
    timer.stop()
    beats.append(time.perf_counter())
    return float(np.diff(beats).max()), beats[-1] - beats[0]


def stalls(report: Report, window: Window, label: str, opening: Callable[[], object]) -> None:
    if not report.wants(f"stall, {label}"):
        return
    window.show_view("map")
    actions = {"opening": opening} | {name: partial(window.show_view, name) for name in list(VIEWS)[1:]}
    for name, action in actions.items():
        stall, whole = longest_stall(window, action)
        report.figure(f"{label}, {name}: until drawn", whole)
        report.figure(f"stall, {label}, {name}", stall, STALL)


def cancelling(report: Report, window: Window) -> None:
    if report.wants(name := "Cancel, until a matrix of all ships stops computing"):
        ships, ended = tv.sample("ships"), []

        def work() -> None:
            try:
                tv.pairwise(ships, "dtw")
            finally:
                ended.append(time.perf_counter())

        window.jobs.slot("Matrix").submit(work, print)
        time.sleep(1)
        pressed = time.perf_counter()
        window.jobs.cancel_all()
        while not ended:
            time.sleep(0.001)
        report.figure(name, ended[0] - pressed, STALL)


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(QT_QPA_PLATFORM="offscreen", TRAJVIZ_HOME=home)
        starting(report)
        application()
        window = Window()
        window.resize(1366, 768)
        window.show()
        stalls(report, window, "ships", lambda: window.state.is_open or window.files.open_sample("ships"))
        if taxis := real_file("sf_taxi_trips.parquet"):
            stalls(report, window, "taxis", partial(window.files.open, taxis))
        dragging(report, window)
        cancelling(report, window)
        window.shut_down()
