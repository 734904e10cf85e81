"""Colours, type and icons, light and dark. The palette is Okabe and Ito's, which is colour-blind safe."""

from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from string import Template

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from trajviz_engine.core.resources import resource


@dataclass(frozen=True)
class Theme:
    name: str
    paper: str
    panel: str
    line: str
    grid: str
    ink: str
    muted: str
    faint: str
    chosen: str
    a: str
    b: str
    accent: str
    good: str
    bad: str
    categories: tuple[str, ...]
    sequential: tuple[str, ...]
    heat: tuple[str, ...]
    density: tuple[str, ...]
    diverging: tuple[str, ...]
    zoom: float = 1.0
    """Scales type and lines, for presentations."""

    def colour(self, role: str | int, opacity: float = 1.0) -> QColor:
        """A role such as "a" or "muted", or the number of a category."""
        name = getattr(self, role) if isinstance(role, str) else self.categories[role % len(self.categories)]
        return _colour(name, opacity)

    def font(self, pixels: float = 13, bold: bool = False) -> QFont:
        return _font(round(pixels * self.zoom), bold)

    def ramp(self, palette: str) -> NDArray[np.uint8]:
        """256 RGBA colours from low to high."""
        return _ramp(getattr(self, palette))


@lru_cache(1000)
def _colour(name: str, opacity: float) -> QColor:
    """Shared, as the fonts are: change only a copy."""
    colour = QColor(name)
    colour.setAlphaF(min(max(opacity, 0.0), 1.0))
    return colour


@cache
def _font(pixels: int, bold: bool) -> QFont:
    font = QFont("Inter", -1, QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    font.setPixelSize(pixels)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font


@cache
def _ramp(stops: tuple[str, ...]) -> NDArray[np.uint8]:
    colours = np.array([QColor(stop).getRgb() for stop in stops])
    at = np.linspace(0, len(stops) - 1, 256)
    return (
        np.column_stack([np.interp(at, range(len(stops)), part) for part in colours.T])
        .round()
        .astype(np.uint8)
    )


_VIRIDIS = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
# fmt: off
LIGHT = Theme(
    "light", paper="#ffffff", panel="#f5f6f8", line="#dcdfe5", grid="#eef0f3", ink="#1c2330", muted="#667085",
    faint="#b9c0cc", chosen="#dfebf7", a="#0072b2", b="#e06c00", accent="#a23b8c", good="#008a65", bad="#c8321e",
    categories=("#3d8fd1", "#e69f00", "#009e73", "#cc79a7", "#6f5bc7", "#d55e00", "#56c4d9", "#8c9a1c",
                "#882255", "#7a5c3e", "#332288", "#ee8080", "#117733", "#aa4499", "#5f7d8c", "#c7b42e"),
    sequential=_VIRIDIS,
    heat=("#00fff3c4", "#c0fee49a", "#e6fdb863", "#f0f2784b", "#f5d1405a", "#fa8f2370", "#ff4a1466"),
    density=("#6b7f9c", "#4f9d98", "#2b8687", "#1c5f78", "#1d3260", "#150d2e"),
    diverging=("#2166ac", "#92c5de", "#f2f2f2", "#f4a582", "#b2182b"),
)
DARK = Theme(
    "dark", paper="#14181f", panel="#1c212b", line="#323a48", grid="#212733", ink="#e6e9ef", muted="#98a2b3",
    faint="#515b6c", chosen="#263b52", a="#56b4e9", b="#ffa53d", accent="#e58fd0", good="#35cf9f", bad="#ff7a66",
    categories=("#6aaef0", "#f0b429", "#2fc79a", "#e293be", "#a293f5", "#ff8547", "#7fdeed", "#bccb45",
                "#d9608f", "#c09a74", "#7f8cff", "#ffa8a8", "#63c174", "#d77ac7", "#94b3c2", "#f0e442"),
    sequential=("#5b3a9e", *_VIRIDIS[2:]),
    heat=("#002a1352", "#c0501a78", "#e68c2981", "#f0c93e73", "#f5f4695c", "#fafea772", "#fffcf3b5"),
    density=("#5479b3", "#2f8fa6", "#2fb59a", "#7fdc9b", "#d6f5b8", "#ffffff"),
    diverging=("#6fb7f0", "#35638c", "#262c37", "#97503f", "#ff8f70"),
)
# fmt: on
THEMES = {theme.name: theme for theme in (LIGHT, DARK)}

_current = LIGHT


def current() -> Theme:
    return _current


def apply(name: str, zoom: float = 1.0) -> None:
    """Restyle the whole application. Widgets that paint themselves see a `StyleChange` event."""
    global _current
    _current = theme = replace(THEMES[name], zoom=zoom)
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    _set_up(app)
    roles = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel))
    for colour, targets in {
        theme.paper: (roles.Base, roles.ToolTipBase),
        theme.panel: (roles.Window, roles.Button, roles.AlternateBase),
        theme.ink: (roles.Text, roles.WindowText, roles.ButtonText, roles.ToolTipText, roles.HighlightedText),
        theme.muted: (roles.PlaceholderText,),
        theme.chosen: (roles.Highlight,),
        theme.a: (roles.Link, roles.Accent),
    }.items():
        for role in targets:
            palette.setColor(role, QColor(colour))
    for role in roles.Text, roles.WindowText, roles.ButtonText:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.faint))
    app.setPalette(palette)
    app.setFont(theme.font())
    sizes = {f"px{size}": f"{round(size * zoom)}px" for size in (11, 12, 13, 14, 22)}
    sheet = Template(resource("style.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(theme), **sizes, icons=resource("icons").as_posix()))


@cache
def _set_up(app: QApplication) -> None:
    app.setStyle("Fusion")
    for file in resource("fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(file))


def icon(name: str) -> QIcon:
    """`resources/icons/NAME.svg` in the theme's ink."""
    drawing = resource("icons", f"{name}.svg").read_text("utf-8").replace("currentColor", _current.ink)
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
    return QIcon(pixmap)
