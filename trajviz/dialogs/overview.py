"""A dataset on a small map, for the dialogs' previews."""

import dataclasses

import numpy as np

from trajviz_engine import Dataset
from trajviz_engine.core.figures import Colour, Dots, Layer
from trajviz_engine.maps.backdrop import backdrop
from trajviz_engine.maps.graticule import graticule
from trajviz_engine.maps.projection import WorldFrame, map_box, map_frame, map_points
from trajviz_engine.maps.raster import Window

_PIXELS = 400


def overview(data: Dataset, whole: Dataset, colour: Colour) -> list[Layer]:
    """The tracks of `data` on the plane of `whole`, and zoomed as for that, so that two maps compare."""
    frame, shown, points = map_frame(whole), map_box(whole), map_points(whole)
    # A plot seldom has the shape of the box, so tracks are drawn some way beyond it.
    middle, reach = shown.mean(axis=0), 1.25 * np.ptp(shown, axis=0).max()
    drawn = np.clip([middle - reach, middle + reach], points.min(axis=0), points.max(axis=0))
    plane = None if data.dims == 1 or map_frame(data) == frame else frame.to_plane
    layers = backdrop(data, plane, (shown if data.dims == 1 else drawn)[:, :2].ravel(), colour=colour)
    if isinstance(frame, WorldFrame):  # it has no axes to go by
        lines, names = graticule(frame, Window.around(shown, _PIXELS, equal=True))
        layers = [*lines, *layers, *names]
    return [Dots(shown, opacity=0.0), *(dataclasses.replace(layer, fit=False) for layer in layers)]
