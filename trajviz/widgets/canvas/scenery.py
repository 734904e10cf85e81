"""What lies behind and around the layers: grids, the floor of a 3D plot, and the scale bar."""

import itertools
import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from trajviz.widgets import theme
from trajviz.widgets.canvas import painters, strokes
from trajviz.widgets.canvas.strokes import pen
from trajviz.widgets.canvas.viewport import Viewport
from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Figure, Labels, Path


def round_ticks(low: float, high: float, count: float) -> Floats:
    """About `count` round values in the range."""
    if not 0 < high - low < math.inf:
        return np.array([low])
    step = text.round_number((high - low) / max(count, 1.5))
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1.0) * step


def axis_unit(unit: str, span: float) -> tuple[str, float]:
    """The unit that an axis shows, and the data units in it."""
    return ("km", 1000.0) if unit == "m" and span > 3000 else (unit, 1.0)


def axis_title(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def tick_texts(values: Floats) -> list[str]:
    """With as many decimals as tell neighbours apart."""
    step = float(abs(values[1] - values[0])) if len(values) > 1 else 0.0
    if not 1e-6 < step < 1e8:
        return [text.number(value) for value in values]
    decimals = max(0, -math.floor(math.log10(step) + 1e-6))
    return [f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−") for value in values]


def paint_grid(painter: QPainter, view: Viewport, xs: Floats, ys: Floats) -> None:
    (left, right), (bottom, top) = view.x_range, view.y_range
    lines = np.array([(x, bottom, x, top) for x in xs] + [(left, y, right, y) for y in ys]).reshape(-1, 2, 2)
    pixels = np.floor(view.pixels(lines)) + 0.5
    strokes.segments(painter, view, pixels[:, 0], pixels[:, 1], pen(theme.current().colour("grid")))


def polar_reach(box: Floats) -> float:
    return float(abs(box).max()) or 1.0


def paint_polar(painter: QPainter, view: Viewport) -> None:
    colours, reach = theme.current(), polar_reach(view.box)
    turn = np.linspace(0, 2 * np.pi, 97)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    radii = round_ticks(0, reach, 3)[1:]
    for radius in (*radii, reach):
        strokes.polyline(painter, view, view.pixels(circle * radius), pen(colours.colour("line")))
    spokes = view.pixels(circle[:-1:12] * reach)
    strokes.segments(painter, view, spokes[:4], spokes[4:], pen(colours.colour("line")))
    painter.setFont(colours.font(11))
    painter.setPen(colours.colour("muted"))
    for spoke, (x, y) in enumerate(spokes + circle[:-1:12] * (20, -11) * colours.zoom):
        strokes.text_at(painter, x, y, text.quantity(45 * spoke - 360 * (spoke > 4), "°"))


def ring_labels(view: Viewport) -> Labels:
    """Drawn over the data."""
    radii = round_ticks(0, polar_reach(view.box), 3)[1:]
    return Labels(np.outer(radii, (0.38, -0.92)), tick_texts(radii), colour="muted", size=10)


def box_corners(box: Floats) -> Floats:
    return np.array(list(itertools.product(*box.T)))


def paint_floor(painter: QPainter, view: Viewport, figure: Figure) -> None:
    """A floor grid with the tracks' shadows, and three axes on the edges that face the viewer."""
    assert view.orbit is not None
    colours, (low, high) = theme.current(), view.box
    near = np.where(view.orbit.basis[2] > 0, high, low)
    floor = box_corners(view.box)[::2]
    leftmost = floor[view.pixels(floor)[:, 0].argmin()]
    middle, spans = view.pixels(view.box.mean(axis=0)), high - low
    units = figure.x_unit, figure.y_unit, figure.x_unit if figure.kind == "space" else ""
    painter.setFont(colours.font(11))
    taken: list[QRectF] = []
    for axis, name in enumerate((figure.x, figure.y, figure.z)):
        edge = np.array([leftmost if axis == 2 else [near[0], near[1], low[2]]] * 2)
        edge[:, axis] = low[axis], high[axis]
        ends = view.pixels(edge)
        size = float(np.hypot(*(ends[1] - ends[0])))
        ticks = round_ticks(low[axis], high[axis], max(3, size / (55 * colours.zoom)))
        marks = np.repeat(edge[:1], len(ticks), axis=0)
        marks[:, axis] = ticks
        if axis < 2:
            across = np.vstack([marks, edge])
            opposite = across.copy()
            opposite[:, 1 - axis] = (low + high - near)[1 - axis]
            strokes.segments(
                painter, view, view.pixels(across), view.pixels(opposite), pen(colours.colour("line"))
            )
        strokes.segments(painter, view, ends[:1], ends[1:], pen(colours.colour("faint"), 1.3))
        if size < 30:
            continue
        outward = (ends[1] - ends[0])[::-1] * (1, -1) / size * colours.zoom
        outward *= 1 if outward @ (ends.mean(axis=0) - middle) > 0 else -1
        unit, factor = axis_unit(units[axis], float(spans.max() if figure.kind == "space" else spans[axis]))
        painter.setPen(colours.colour("muted"))
        for (x, y), label in zip(view.pixels(marks) + outward * (19, 12), tick_texts(ticks / factor)):
            place = QRectF(painter.fontMetrics().boundingRect(label)).adjusted(-2, 1, 2, -1)
            place.moveCenter(QPointF(x, y))
            if not any(place.intersects(other) for other in taken):
                taken.append(place)
                strokes.text_at(painter, x, y, label)
        painter.setPen(colours.colour("ink"))
        x, y = ends[1] - (0, 13 * colours.zoom) if axis == 2 else ends.mean(axis=0) + outward * (54, 32)
        title = axis_title(name, unit)
        half = np.array(painter.fontMetrics().size(0, title).toTuple()) / 2
        x, y = np.clip((x, y), half, (view.width, view.height) - half)
        strokes.text_at(painter, x, y, title)
    for layer in figure.layers:
        if isinstance(layer, Path) and layer.arrows and len(layer.points) > 1:
            shadow = view.pixels(layer.points * (1, 1, 0) + (0, 0, low[2]))
            strokes.polyline(
                painter, view, shadow, pen(colours.colour(layer.colour, 0.2 * layer.opacity), 1.5)
            )


def paint_scale_bar(painter: QPainter, view: Viewport, unit: str, per_unit: float) -> None:
    """`per_unit` is the true length of one unit of the plot."""
    colours = theme.current()
    length = text.round_number(view.pixel[0] * per_unit * 100)
    left, bottom, size = 14.5, math.floor(view.height) - 13.5, length / per_unit / view.pixel[0]
    corners = np.array([(left, bottom - 5), (left, bottom), (left + size, bottom), (left + size, bottom - 5)])
    strokes.polyline(painter, view, corners, pen(colours.colour("paper", 0.8), 4))
    strokes.polyline(painter, view, corners, pen(colours.colour("ink"), 1.3))
    middle = view.position(left + size / 2, bottom - 12 * colours.zoom)
    painters.paint(Labels(middle[None], [text.length(length, unit)], colour="ink", size=11), painter, view)


def paint_credit(painter: QPainter, view: Viewport, credit: str) -> None:
    colours = theme.current()
    painter.setFont(colours.font(10))
    size = painter.fontMetrics().size(0, credit)
    box = QRectF(
        view.width - size.width() - 8, view.height - size.height() - 2, size.width() + 8, size.height() + 2
    )
    painter.fillRect(box, colours.colour("paper", 0.8))
    painter.setPen(colours.colour("muted"))
    strokes.text_at(painter, box.center().x(), box.center().y(), credit)
