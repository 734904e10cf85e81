"""Fits a step's square maps, and the text on them, to the board. Sizes are pixels at the theme's zoom of 1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajviz_engine.core.figures import Figure, Labels, Layer, Matrix, Step
from trajviz_engine.destination.explanations.city import CELLS, MAP, MINUTES, RANKS, SIGHTINGS

_LEGEND = 44  # two lines of it, and the plot's own margins
_RULERS, _KNOB, _EDGE = 34, 12, 4
_ROOMY_CELL, _TIGHT_CELL = 40, 26
_WIDE = 1.45


def cells_of(figure: Figure) -> Matrix | None:
    """The heat map, if the figure is a map."""
    return next((layer for layer in figure.layers if isinstance(layer, Matrix) and layer.key == CELLS), None)


def fitted(step: Step, width: float, height: float) -> Step:
    if not step.figures or cells_of(step.figures[0]) is None:
        return step
    cells = _arrangement(step.figures, width, height)
    rows, columns = max(cell[0] + cell[2] for cell in cells), max(cell[1] + cell[3] for cell in cells)
    figures = [
        _fitted(replace(figure, cell=cell), width * cell[3] / columns, height * cell[2] / rows)
        for figure, cell in zip(step.figures, cells)
    ]
    return replace(step, figures=figures)


def _arrangement(figures: Sequence[Figure], width: float, height: float) -> list[tuple[int, int, int, int]]:
    """Whichever makes the maps largest."""
    if cells_of(figures[-1]) is None:  # a map and its chart
        return [(0, 0, 1, 1), (0, 1, 1, 1)] if width > _WIDE * height else [(0, 0, 8, 1), (8, 0, 3, 1)]
    count = len(figures)
    across = count if count == 1 or width / count > height / 2 - _LEGEND else count // 2
    return [(*divmod(place, across), 1, 1) for place in range(count)]


def _fitted(figure: Figure, width: float, height: float) -> Figure:
    if (heat := cells_of(figure)) is None:
        return figure
    left, bottom, right, top = heat.box
    before, after = (_RULERS, _KNOB) if figure.key == MAP else (_EDGE, _EDGE)
    side = max(min(width, height - _LEGEND) - before - after, 40)
    pixel = (right - left) / side
    return replace(
        figure,
        layers=_legible(figure.layers, heat, side / len(heat.values)),
        x_range=(left - before * pixel, right + after * pixel),
        y_range=(bottom - before * pixel, top + after * pixel),
    )


def _legible(layers: Sequence[Layer], heat: Matrix, cell: float) -> Sequence[Layer]:
    """A small cell has room for a search's rank but not its minute. In a tiny one the rank replaces the value."""
    if cell >= _ROOMY_CELL:
        return layers
    tiny = cell < _TIGHT_CELL and any(layer.key == RANKS for layer in layers)
    corner, size = np.array(heat.box[:2]), (heat.box[2] - heat.box[0]) / len(heat.values)
    kept: list[Layer] = []
    for layer in layers:
        if isinstance(layer, Labels) and layer.key == RANKS:
            centres = corner + ((layer.points - corner) // size + 0.5) * size
            layer = replace(layer, points=centres if tiny else layer.points, size=8, name="rank")
        elif isinstance(layer, Labels) and layer.key == SIGHTINGS:
            layer = replace(layer, size=8)
        elif layer is heat and tiny:
            layer = replace(heat, cell_text=None)
        if layer.key != MINUTES:
            kept.append(layer)
    return kept
