"""The pieces that most explanations of a pair begin with."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.figures import Figure, Layer, Path, origins, series
from trajviz_engine.core.trajectory import Pair, Trajectory

Side: TypeAlias = Literal["a", "b"]
SIDES: tuple[Side, Side] = ("a", "b")


def side_origins(side: Side, first: Any, last: Any = None) -> Floats:
    """`origins` for elements that come from one track."""
    return origins(a=first, a_last=last) if side == "a" else origins(b=first, b_last=last)


def drawable(points: Floats) -> Floats:
    """Points as they are, and a plain series against its sample number."""
    return series(points) if points.shape[1] == 1 else points


def track_path(side: Side, points: Floats, positions: Floats | None = None, **style: Any) -> Path:
    """A or B in some form. `positions` are the fractional indices of the points in the original."""
    where = np.arange(len(points)) if positions is None else positions

    def tip(index: int) -> str:
        return f"{side.upper()}, point {index}: ({', '.join(map(text.number, points[index]))})"

    defaults = {"name": side.upper(), "colour": side, "arrows": points.shape[1] > 1, "tip": tip}
    return Path(drawable(points), **{"origins": side_origins(side, where), **defaults, **style})


def space_figure(title: str, layers: Sequence[Layer], unit: str, **options: Any) -> Figure:
    """A spatial figure whose axes are named for data in `unit`: east and north if that is metres."""
    x, y, z = ("east", "north", "height") if unit == "m" else "xyz"
    axes = {"x": x, "y": y, "z": z, "x_unit": unit, "y_unit": unit}
    return Figure(title, layers, **{**axes, **options})


def pair_figure(
    pair: Pair, title: str, under: Sequence[Layer] = (), over: Sequence[Layer] = (), **options: Any
) -> Figure:
    """A and B as they are, with points that can be dragged, between two sets of further layers."""
    sides: list[tuple[Side, Floats, Trajectory]] = [("a", pair.flat_a, pair.a), ("b", pair.flat_b, pair.b)]
    tracks = [
        track_path(side, flat, name=f"{side.upper()}  {track.id}".strip(), key=side, dots=len(flat) <= 150)
        for side, flat, track in sides
    ]
    layers = [*under, *tracks, *over]
    if pair.a.dims == 1:
        return Figure(title, layers, **{"kind": "chart", "x": "sample", "y": "value", **options})
    return space_figure(title, layers, pair.unit, frame=pair.frame, **options)
