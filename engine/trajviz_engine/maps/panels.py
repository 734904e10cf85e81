"""Tracks that lie on top of each other, such as gestures, moved apart into a panel for each label."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Labels, Layer, Polygons, boxes
from trajviz_engine.maps.colouring import in_natural_order
from trajviz_engine.maps.projection import map_box

MOST_PANELS = 100
_STAGE_SHAPE = 1.5
_LONGEST_NAME = 22


def can_split(data: Dataset) -> bool:
    return data.derived(_can_split)


def _can_split(data: Dataset) -> bool:
    labelled = "label" in data.table.columns and 1 < data.table["label"].n_unique() <= MOST_PANELS
    return labelled and data.dims == 2 and not data.geographic


def is_heap(data: Dataset) -> bool:
    """Whether there are many tracks, and a typical one covers much of the place where all are."""
    return len(data) >= 100 and data.scale > 0.25 * float(np.linalg.norm(np.ptp(map_box(data), axis=0)))


@dataclass(frozen=True, eq=False)
class Panels:
    """Each panel shows the same box of the plane. Tracks without a label have the one after the named."""

    names: list[str]
    shifts: Floats
    box: Floats
    points: Floats
    shown: int

    def shift(self, label: str | None) -> Floats:
        shift: Floats = self.shifts[self.names.index(label) if label in self.names else -1]
        return shift

    def layers(self) -> list[Layer]:
        low, high = (corner + self.shifts[: self.shown] for corner in self.box)
        names = [text.shortened(name, _LONGEST_NAME) for name in self.names]
        tops = np.column_stack([(low[:, 0] + high[:, 0]) / 2, high[:, 1]])
        return [
            Polygons(boxes(*low.T, *high.T), fill=0, colour="faint", opacity=0.5),
            Labels(tops, [*names, "no label"][: self.shown], (0, 9), colour="ink"),
        ]


def panels_of(data: Dataset) -> Panels:
    labels = data.table["label"]
    names, (low, high) = in_natural_order(labels), map_box(data)
    size = np.maximum(high - low, (high - low).max() / 3 or 1.0)
    shown = len(names) + bool(labels.null_count())
    columns = min(
        range(1, shown + 1), key=lambda n: max(n * size[0] / _STAGE_SHAPE, math.ceil(shown / n) * size[1])
    )
    rows, across = np.divmod(np.arange(len(names) + 1), columns)
    shifts = np.column_stack([across, -rows]) * size * (1.04, 1.2)
    panel = labels.replace_strict(
        names, range(len(names)), default=len(names), return_dtype=pl.Int64
    ).to_numpy()
    points = data.points + np.repeat(shifts[panel], data.counts, axis=0)
    return Panels(names, shifts, (low + high) / 2 + np.outer([-0.5, 0.5], size), frozen(points), shown)
