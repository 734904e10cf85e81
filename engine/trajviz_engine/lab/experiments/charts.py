"""Lines and bars from a table with a row for each mark."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Band, Figure, Labels, Layer, Path, Polygons, boxes, origins

_FACTORS = {"%": 100.0, "ms": 1e3, "µs": 1e6, "MB": 1e-6}
"""Tables hold shares, seconds and bytes."""


def value_at(table: pl.DataFrame, column: str, **where: Any) -> float:
    """The one value in the row that has these others."""
    return float(table.filter(**where)[column].item())


def listed(table: pl.DataFrame, name: str, share: str) -> str:
    """A line a row, for a formula."""
    return "\n".join(f"{label}: {text.percent(value)}" for label, value in table.select(name, share).rows())


def _groups(table: pl.DataFrame, by: str) -> list[tuple[str, pl.DataFrame]]:
    if not by:
        return [("", table)]
    return [(str(rows[by][0]), rows) for rows in table.partition_by(by, maintain_order=True)]


def _values(table: pl.DataFrame, column: str, unit: str) -> Floats:
    return table[column].to_numpy().astype(np.float64) * _FACTORS.get(unit, 1.0)


def line_chart(
    title: str,
    table: pl.DataFrame,
    columns: tuple[str, str],
    by: str = "",
    *,
    logarithmic: bool = False,
    spread: tuple[str, str] | None = None,
    over: Sequence[Layer] = (),
    **axes: Any,
) -> Figure:
    """A line of the (x, y) `columns` for each value of `by`. `spread` names the columns of a band round it."""
    axes = {"x": columns[0], "y": columns[1], "x_unit": "", "y_unit": "", **axes}
    bands, lines = [], []
    for colour, (name, rows) in enumerate(_groups(table, by)):
        x, y = _values(rows, columns[0], axes["x_unit"]), _values(rows, columns[1], axes["y_unit"])
        tips = [
            f"{name or axes['y']}: {text.quantity(up, axes['y_unit'])}, {axes['x']} {text.number(along)}"
            for along, up in zip(x, y)
        ]
        if spread:
            low, high = (_values(rows, column, axes["y_unit"]) for column in spread)
            bands.append(Band(x, low, high, colour=colour, opacity=0.6))
        points = np.column_stack([x, np.log10(np.maximum(y, 1e-3)) if logarithmic else y])
        style: dict[str, Any] = {
            "name": name,
            "colour": colour,
            "origins": origins(a=x),
            "tip": tips.__getitem__,
        }
        lines.append(Path(points, dots=len(x) < 25, **style))
    heights = np.concatenate([line.points[:, 1] for line in lines])
    if logarithmic:
        powers = range(math.floor(heights.min()), math.ceil(heights.max()) + 1)
        ticks = {float(power): text.number(10.0**power) for power in powers}
        usual = {"y_ticks": ticks, "y_range": (powers[0] - 0.05, powers[-1] + 0.05)}
    else:
        top = max([heights.max(), *(band.high.max() for band in bands)])
        usual = {"y_range": (min(0.0, 1.06 * heights.min()), 1.06 * top or 1.0)}
    return Figure(
        title, [*bands, *_nested(lines, 0.02 * np.ptp(heights)), *over], "chart", **{**usual, **axes}
    )


def _nested(lines: list[Path], close: float) -> list[Path]:
    """A line that later ones would hide is drawn wider, and shows as their rim."""
    hiding = [
        sum(np.allclose(line.points, later.points, 0, close) for later in lines[k + 1 :])
        for k, line in enumerate(lines)
    ]
    return [replace(line, width=2.2 + 3.6 * n, dots=line.dots and not n) for line, n in zip(lines, hiding)]


def bar_chart(title: str, table: pl.DataFrame, columns: tuple[str, str], by: str, **axes: Any) -> Figure:
    """Shares as labelled bars: a cluster for each value of the first column, and in it a bar for each of `by`."""
    clusters = table[columns[0]].unique(maintain_order=True).to_list()
    groups = _groups(table, by)
    width = 0.86 / len(groups)
    layers: list[Layer] = []
    for colour, (name, rows) in enumerate(groups):
        places, heights = rows[columns[0]].to_list(), _values(rows, columns[1], "%")
        x = np.array([clusters.index(place) for place in places]) + (colour - (len(groups) - 1) / 2) * width
        tips = [f"{name}, {place}: {height:.1f} %" for place, height in zip(places, heights)]
        corners = boxes(x - 0.46 * width, 0, x + 0.46 * width, heights)
        texts = [text.number(round(height, 1)) for height in heights]
        layers += [
            Polygons(corners, 0.85, 0, name=name, colour=colour, tip=tips.__getitem__),
            Labels(np.column_stack([x, heights]), texts, (0, 9)),
        ]
    usual = {
        "x": columns[0],
        "y": columns[1],
        "y_unit": "%",
        "y_range": (min(0.0, 106 * float(table[columns[1]].to_numpy().min())), 108),
        "x_ticks": {float(place): name for place, name in enumerate(clusters)},
    }
    return Figure(title, layers, "chart", **{**usual, **axes})
