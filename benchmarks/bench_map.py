"""The Map view in a real, offscreen window, against pyqtgraph drawing all tracks as one curve."""

import itertools
import os
import tempfile
from collections.abc import Callable
from functools import partial

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("TRAJVIZ_HOME", tempfile.mkdtemp())

import numpy as np
import polars as pl
import pyqtgraph as pg
from harness import Report, real_data

import trajviz_engine as tv
from trajviz import app
from trajviz.state import Document
from trajviz.views.map import MapView
from trajviz.views.map.imagery import draw, window_of
from trajviz.window import Window
from trajviz_engine.maps.picking import track_near, tracks_inside
from trajviz_engine.maps.projection import map_box
from trajviz_engine.maps.raster import Lines

FRAME = 1 / 60
PLOT_SIZE = 1400, 900
ZOOMS = 1, 2.2, 5, 12, 40


def walks(count: int, length: int) -> tv.Dataset:
    """Synthetic random walks from scattered starts."""
    rng = np.random.default_rng(0)
    steps = rng.standard_normal((count, length, 2))
    steps[:, 0] *= 150
    points = np.cumsum(steps, axis=1, out=steps).reshape(-1, 2)
    ids = pl.DataFrame({"id": pl.int_range(count, eager=True).cast(pl.String)})
    return tv.Dataset(points, np.arange(count + 1) * length, ids)


def panner(view: MapView, pixels: int) -> Callable[[], None]:
    """Moves the map to and fro: so many pixels across, and half as many up."""
    moves = itertools.cycle([pixels, -pixels])
    view.plot.zoomed = True  # as after a drag
    return lambda: view.plot.box.translateBy(np.multiply(view.plot.viewport.pixel, (1, 0.5)) * next(moves))


def zoomer(view: MapView) -> Callable[[], None]:
    """Zooms in and out a little, so that nothing of the last image serves."""
    factors = itertools.cycle([1.01, 1 / 1.01])
    return lambda: view.plot.box.scaleBy((next(factors),) * 2)


def zoom(view: MapView, times: float) -> None:
    """In on the middle of the whole map."""
    view.plot.fit()
    view.plot.zoomed = True
    view.plot.box.scaleBy((1 / times, 1 / times))


def one_curve(view: MapView, lines: Lines) -> Callable[[], object]:
    """One pixel wide and not antialiased, with the path already built. The map's own lines are always antialiased."""
    canvas, box = pg.GraphicsView(), pg.ViewBox()
    canvas.setCentralItem(box)
    canvas.resize(*PLOT_SIZE)
    box.addItem(pg.PlotCurveItem(*lines.points.T, connect=np.roll(lines.joined, -1), skipFiniteCheck=True))
    box.setRange(xRange=view.plot.viewport.x_range, yRange=view.plot.viewport.y_range, padding=0)
    canvas.grab()
    return canvas.grab


def rows(report: Report, name: str, data: tv.Dataset, with_peer: bool) -> None:
    app.application()
    window = Window()
    window.state.open(Document.of(data))
    view = window.view("map")
    view.board.setFixedSize(*PLOT_SIZE)
    window.show()
    app.settle(window)
    lines, nudge = view.details.scene.indexed_lines, panner(view, 6)

    def frame() -> None:
        nudge()
        view.plot.graphics.viewport().repaint()

    def sharp(move: Callable[[], None]) -> None:
        move()
        view.imagery.picture = draw(view.imagery.subject, window_of(view.plot.viewport, 1.0), 1.0)
        view.redraw()
        view.plot.graphics.viewport().repaint()

    report.time(f"map: a frame of a pan, {name}", frame, FRAME)
    for times in ZOOMS:
        for gesture, move in ("pan", panner(view, PLOT_SIZE[0] // 5)), ("zoom", zoomer(view)):
            zoom(view, times)
            row, ours = f"map: sharp redraw after a {gesture}, at {times:g}×, {name}", partial(sharp, move)
            if not with_peer:
                report.time(row, ours)
            elif report.wants(row):
                report.race(row, ours, "pyqtgraph, one curve", one_curve(view, lines), 10, same=None)
    zoom(view, 1)
    box, turn = map_box(data), np.linspace(0, 2 * np.pi, 100)
    middle, seen = box.mean(axis=0), window_of(view.plot.viewport, 1.0)
    report.time(f"map: the track under the pointer, {name}", partial(track_near, lines, seen, middle))
    ring = middle + np.column_stack([np.cos(turn), np.sin(turn)]) * np.ptp(box, axis=0) / 4
    report.time(f"map: lasso of 100 corners, {name}", partial(tracks_inside, data, ring))
    view.player.go(1)

    def play() -> None:
        view.player.frame_by(1)
        view.plot.graphics.viewport().repaint()

    report.time(f"map: a frame of playback, {name}", play, 2 * FRAME)
    view.player.go(0)
    window.state.store("map.look", colour="time")
    app.settle(window)
    report.time(f"map: sharp redraw coloured by time, {name}", partial(sharp, zoomer(view)))
    window.shut_down()


def run(report: Report) -> None:
    if (taxis := real_data("sf_taxi_trips.parquet")) is not None:
        rows(report, "5 M taxi points", taxis, with_peer=True)
    if "taxi" not in report.only:
        rows(report, "50 M synthetic points", walks(100_000, 500), with_peer=False)
