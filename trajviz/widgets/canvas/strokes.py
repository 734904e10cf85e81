"""Drawing arrays of pixels with a QPainter, in few calls."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem

from trajviz.widgets import theme
from trajviz.widgets.canvas.viewport import Viewport
from trajviz_engine.compiled import Floats
from trajviz_engine.core.figures import Scale

# Qt strokes a wide polyline as one shape, which looks best but takes quadratic time on a tangle.
_SHORT_POLYLINE = 130
_MOST_SMOOTHED = 12_000


@contextmanager
def faults_reported() -> Iterator[None]:
    """An exception that leaves a paint method kills the process inside PySide, with the user's work."""
    try:
        yield
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)


def set_cached(item: QGraphicsItem, cached: bool) -> None:
    """Keep an item as pixels, which pays while only the items around it change."""
    modes = QGraphicsItem.CacheMode
    if item.cacheMode() != (mode := modes.DeviceCoordinateCache if cached else modes.NoCache):
        item.setCacheMode(mode)


def pen(colour: QColor, width: float = 1.0, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    cap = Qt.PenCapStyle.FlatCap if dashed else Qt.PenCapStyle.RoundCap
    return QPen(colour, width * theme.current().zoom, style, cap, Qt.PenJoinStyle.RoundJoin)


def polygon(pixels: Floats) -> QPolygonF:
    shape: QPolygonF = pg.functions.create_qpolygonf(len(pixels))
    pg.functions.ndarray_from_qpolygonf(shape)[:] = np.clip(pixels, -1e6, 1e6)
    return shape


def in_view(view: Viewport, low: Floats, high: Floats) -> NDArray[np.bool_]:
    """Which boxes of pixels touch the plot. One with a NaN does not."""
    inside_x = (high[:, 0] > -20) & (low[:, 0] < view.width + 20)
    return inside_x & (high[:, 1] > -20) & (low[:, 1] < view.height + 20)


def segments(painter: QPainter, view: Viewport, starts: Floats, ends: Floats, stroke: QPen) -> None:
    seen = in_view(view, np.minimum(starts, ends), np.maximum(starts, ends))
    if not (count := int(seen.sum())):
        return
    lines = pg.Qt.internals.PrimitiveArray(QLineF, 4)
    lines.resize(count)
    lines.ndarray()[:, :2], lines.ndarray()[:, 2:] = starts[seen], ends[seen]
    painter.save()
    if count > _MOST_SMOOTHED:
        stroke = QPen(stroke.color(), 1)
    elif count > _SHORT_POLYLINE and stroke.capStyle() == Qt.PenCapStyle.RoundCap:
        stroke = QPen(stroke)
        stroke.setCapStyle(
            Qt.PenCapStyle.SquareCap if stroke.color().alpha() == 255 else Qt.PenCapStyle.FlatCap
        )
    painter.setPen(stroke)
    painter.drawLines(*lines.drawargs())
    painter.restore()


def polyline(painter: QPainter, view: Viewport, pixels: Floats, stroke: QPen) -> None:
    if len(pixels) > _SHORT_POLYLINE:
        pixels = _thinned(pixels)
        if stroke.style() != Qt.PenStyle.SolidLine and (abs(pixels) < 5e3).all():
            solid = QPen(stroke.color(), stroke.widthF(), Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
            segments(painter, view, *_dashes(pixels, max(stroke.widthF(), 1)), solid)
            return
    # Separate segments look the same as one shape, unless they are dashed or show through each other.
    shows_joints = stroke.style() != Qt.PenStyle.SolidLine or (
        stroke.color().alpha() < 255 and len(pixels) <= _SHORT_POLYLINE
    )
    if shows_joints and (abs(pixels) < 2e4).all():
        painter.setPen(stroke)
        painter.drawPolyline(polygon(pixels))
    else:
        segments(painter, view, pixels[:-1], pixels[1:], stroke)


def _dashes(pixels: Floats, width: float) -> tuple[Floats, Floats]:
    """The starts and ends of Qt's dashes, four widths long and two apart, as straight pieces."""
    along = np.r_[0, np.hypot(*np.diff(pixels, axis=0).T).cumsum()]
    period = max(6 * width, along[-1] / _MOST_SMOOTHED * 4)
    starts = np.arange(0, along[-1], period)
    cuts = np.sort(np.concatenate([along, starts, starts + period * 2 / 3]))
    points = np.column_stack([np.interp(cuts, along, axis) for axis in pixels.T])
    inked = (cuts[:-1] + cuts[1:]) / 2 % period < period * 2 / 3
    return points[:-1][inked], points[1:][inked]


def _thinned(pixels: Floats) -> Floats:
    """Without the points that stay on the pixel of the one before, as a moored ship's do."""
    cells = np.floor(pixels)
    keep = np.r_[True, (cells[1:, 0] != cells[:-1, 0]) | (cells[1:, 1] != cells[:-1, 1])]
    keep[-1] = True
    return pixels[keep]


def discs(painter: QPainter, view: Viewport, pixels: Floats, colour: QColor, size: float) -> None:
    seen = pixels[in_view(view, pixels, pixels)]
    if len(seen):
        stroke = pen(colour, size)
        if len(seen) > 4000:
            stroke.setCapStyle(Qt.PenCapStyle.SquareCap)
        painter.setPen(stroke)
        painter.drawPoints(polygon(seen))


def rings(painter: QPainter, view: Viewport, pixels: Floats, colour: QColor, size: float) -> None:
    radius = size * theme.current().zoom / 2
    painter.setPen(pen(colour, 1.6))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for x, y in pixels[in_view(view, pixels, pixels)].tolist():
        painter.drawEllipse(QPointF(x, y), radius, radius)


def arrowheads(
    painter: QPainter, view: Viewport, tips: Floats, steps: Floats, colour: QColor, size: float
) -> None:
    """Filled heads that end at `tips` and point along `steps`."""
    lengths = np.hypot(*steps.T)
    seen = in_view(view, tips, tips) & (lengths > 0)
    tips, ahead = tips[seen], steps[seen] / lengths[seen, None] * size * theme.current().zoom
    aside = ahead[:, ::-1] * (0.42, -0.42)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    for head in np.stack(
        [tips, tips - ahead + aside, tips - 0.8 * ahead, tips - ahead - aside], axis=1
    ).tolist():
        painter.drawPolygon([QPointF(*corner) for corner in head])


def text_at(painter: QPainter, x: float, y: float, text: str) -> None:
    """Text centred on a pixel."""
    painter.drawText(QRectF(x - 400, y - 100, 800, 200), Qt.AlignmentFlag.AlignCenter, text)


def shades(values: Floats, scale: Scale) -> NDArray[np.uint8]:
    """Each value's place on a colour ramp; 0 for one that is not finite."""
    span = scale.high - scale.low
    places = (values - scale.low) * (255 / span if 0 < span < np.inf else 1e-300)
    return np.clip(np.nan_to_num(places, copy=False), 0, 255).astype(np.uint8)


def ramp_colours(values: Floats, scale: Scale, opacity: float) -> Sequence[QColor]:
    rgba = theme.current().ramp(scale.palette)[shades(values, scale)].tolist()
    return [QColor(red, green, blue, round(alpha * opacity)) for red, green, blue, alpha in rgba]
