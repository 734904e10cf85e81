"""The layers that depend on what is in view, drawn in a job of their own. The last ones move with a pan."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from trajviz.jobs import Jobs
from trajviz.widgets import theme
from trajviz.widgets.canvas.viewport import Viewport
from trajviz_engine.compiled import Ints
from trajviz_engine.core.figures import Colour, Layer
from trajviz_engine.maps.colouring import MOST_CATEGORIES
from trajviz_engine.maps.graticule import graticule
from trajviz_engine.maps.projection import map_frame
from trajviz_engine.maps.raster import MOST_PIXELS, Lines, Window
from trajviz_engine.maps.scene import Palette, Scene, in_one_colour

# More points than this are drawn only once the view rests, which leaves the cores to the pan.
_LIVE_POINTS = 600_000
_REST_MILLISECONDS = 70


def window_of(view: Viewport, ratio: float) -> Window | None:
    """What a plot shows, on whole device pixels from its top left corner; None before it has a size."""
    if min(view.width, view.height) < 2 or not 0 < min(view.pixel) <= max(view.pixel) < math.inf:
        return None
    ratio = min(ratio, math.sqrt(MOST_PIXELS / (view.width + 2) / (view.height + 2)))
    width, height = math.ceil(view.width * ratio), math.ceil(view.height * ratio)
    left, top = float(view.x_range[0]), float(view.y_range[1])
    wide, high = (float(side) / ratio for side in view.pixel)
    box = left, top - height * high, left + width * wide, top
    if not (box[0] < box[2] and box[1] < box[3]):  # zoomed in past the precision of the coordinates
        return None
    if view.orbit is None:
        return Window(box, width, height)
    linear = view.orbit.basis[:2] * view.stretch
    matrix = np.column_stack([linear, -linear @ view.box.mean(axis=0)])
    return Window(box, width, height, tuple(map(tuple, matrix.tolist())))


def palette_of(colours: theme.Theme, ratio: float) -> Palette:
    roles: list[Colour] = ["accent", "ink", "faint", *range(MOST_CATEGORIES)]
    return Palette(
        {role: (c.red(), c.green(), c.blue()) for role in roles if (c := colours.colour(role))},
        {name: colours.ramp(name) for name in ("sequential", "density")},
        ratio * colours.zoom,
    )


def dimmed(layers: Sequence[Layer], share: float) -> list[Layer]:
    return [dataclasses.replace(layer, opacity=layer.opacity * share) for layer in layers]


@dataclass(frozen=True, eq=False)
class Subject:
    """What is to be drawn."""

    scene: Scene
    vectors: Sequence[Layer]
    selection: Ints
    overlay: Lines | None
    colours: theme.Theme


@dataclass(frozen=True, eq=False)
class Picture:
    window: Window | None = None
    still: Sequence[Layer] = ()
    """The tracks with the selection lit, between the graticule and the overlay."""
    faint: Sequence[Layer] = ()
    """The same, faint enough for trails and strokes to stand out."""


def draw(subject: Subject, window: Window, ratio: float, every: int = 1) -> Picture:
    scene, palette = subject.scene, palette_of(subject.colours, ratio)
    tracks = subject.vectors if scene.is_vector else scene.image(window, palette, every)
    lit = in_one_colour(scene.lines, subject.selection, window, palette, "accent", 1.6)
    under: list[Layer] = []
    over: list[Layer] = []
    if scene.data.geographic and scene.data.dims == 2:
        under, over = graticule(map_frame(scene.data), window)
    if (overlay := subject.overlay) is not None:
        over = in_one_colour(overlay, np.arange(len(overlay.offsets) - 1), window, palette, "ink", 1.2) + over
    rest = dimmed(tracks, 0.3) if len(subject.selection) > 1 else tracks
    return Picture(window, [*under, *rest, *lit, *over], [*under, *dimmed(tracks, 0.35), *over])


class Imagery(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, jobs: Jobs) -> None:
        super().__init__(parent)
        self.picture = Picture()
        self.subject: Subject | None = None
        self._wanted: tuple[Subject, Window, float] | None = None
        self._slot = jobs.slot("Drawing the map", upkeep=True)
        self._preparer = jobs.slot("Indexing the map")
        self._prepared: Scene | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._draw)

    @property
    def busy(self) -> bool:
        return self._rest.isActive() or self._slot.busy

    def stop(self) -> None:
        self._rest.stop()
        self._slot.cancel()
        self._preparer.cancel()
        self._wanted = self._prepared = None

    def clear(self) -> None:
        self.stop()
        self.subject, self.picture = None, Picture()

    def follow(self, window: Window, ratio: float) -> None:
        """Bring the picture up to date with this window and the subject."""
        before, subject = self._wanted, self.subject
        if subject is None or before == (subject, window, ratio):
            return
        self._wanted = subject, window, ratio
        points = len(subject.scene.lines.points)
        if before is None or before[0] is not subject or points <= _LIVE_POINTS:
            self._draw()
            return
        self._rest.start()
        if (
            window.view != before[1].view
        ):  # an image cannot be turned, so a draft of fewer tracks follows the orbit
            self._draw(math.ceil(points / _LIVE_POINTS))
        else:
            self._slot.cancel()

    def _draw(self, every: int = 1) -> None:
        if self._wanted is not None:
            self._slot.submit(partial(draw, *self._wanted, every), self._arrive, live=True)

    def _arrive(self, picture: Picture) -> None:
        self.picture = picture
        self.changed.emit()
        if self.subject and self.subject.scene is not self._prepared and not self._preparer.busy:
            self._prepared = self.subject.scene
            self._preparer.submit(self._prepared.prepare, lambda _: None)
