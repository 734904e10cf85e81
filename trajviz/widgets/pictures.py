"""A widget as a PNG, SVG or PDF file."""

from pathlib import Path

from PySide6.QtCore import QMarginsF, QPoint, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPicture, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from trajviz.widgets import theme
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.files import replacing

SUFFIXES = (".png", ".svg", ".pdf")
_SCREEN_DPI = 96


def check_suffix(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path}. End the name in {', '.join(SUFFIXES)}.")
    return suffix


def image_of(widget: QWidget, scale: float = 1.0) -> QImage:
    image = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    _draw(widget, image)
    return image


def save_picture(widget: QWidget, path: str | Path) -> None:
    """PNG has twice the screen's pixels. SVG and PDF keep lines and text as vectors."""
    suffix = check_suffix(path)
    with replacing(path) as draft:
        if suffix == ".png" and not image_of(widget, 2).save(str(draft)):
            raise OSError("the image could not be saved")
        if suffix == ".svg":
            drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the older profile cannot clip
            drawing.setFileName(str(draft))
            drawing.setTitle("trajviz")
            drawing.setResolution(_SCREEN_DPI)
            drawing.setSize(widget.size())
            drawing.setViewBox(widget.rect())
            _replay(widget, drawing)
            del drawing  # closes the file
            families = b'font-family="Inter"', b'font-family="Inter, Helvetica, Arial, sans-serif"'
            draft.write_bytes(draft.read_bytes().replace(*families))
        if suffix == ".pdf":
            document = QPdfWriter(str(draft))
            document.setResolution(_SCREEN_DPI)
            document.setPageSize(
                QPageSize(
                    QSizeF(widget.size()) / _SCREEN_DPI,
                    QPageSize.Unit.Inch,
                    "",
                    QPageSize.SizeMatchPolicy.ExactMatch,
                )
            )
            document.setPageMargins(QMarginsF())
            _replay(widget, document)
            del document


def _replay(widget: QWidget, device: QPaintDevice) -> None:
    """Drawn directly, a PDF gets one bitmap and an SVG gets its clipping wrong; a recording avoids both."""
    recording = QPicture()
    _draw(widget, recording)
    with QPainter(device) as painter:
        painter.drawPicture(0, 0, recording)


def _draw(widget: QWidget, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.fillRect(widget.rect(), theme.current().colour("paper"))
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
