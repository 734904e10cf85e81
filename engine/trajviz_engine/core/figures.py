"""Explanations as data: steps, each with figures made of a small closed set of layers.

All text is plain text. Coordinates are (k, 2), or (k, 3) throughout a 3D figure.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trajviz_engine.compiled import Floats
from trajviz_engine.geometry.earth import Frame

Colour: TypeAlias = Literal["a", "b", "accent", "good", "bad", "ink", "muted", "faint", "paper"] | int
"""A role that the theme turns into a colour, or the number of a category."""
Cell: TypeAlias = tuple[int, int, int, int]
"""Row, column, rows and columns on a step's grid."""


@dataclass(frozen=True)
class Scale:
    """Maps values to colours, and labels the colour bar."""

    label: str
    low: float
    high: float
    palette: Literal["sequential", "heat", "density", "diverging"] = "sequential"
    """`heat` fades into the background at its low end."""
    text: Callable[[float], str] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    name: str = ""
    """The legend entry; none if empty."""
    colour: Colour = "ink"
    opacity: float = 1.0
    origins: Floats | None = None
    """For linked hovering: the points of A and B that each element came from. See `origins`."""
    tip: Callable[[int], str] | None = None
    """The text shown while an element is hovered over."""
    key: str = ""
    """Names the layer in clicks. The points of a path or dots with the key "a" or "b" can be dragged."""
    fit: bool = True
    """Whether the view zooms to include this layer."""


@dataclass(frozen=True, eq=False)
class Path(Layer):
    """A polyline: a track, or a series in a chart. A row of NaN breaks it."""

    points: Floats
    width: float = 2.0
    dashed: bool = False
    dots: bool = False
    arrows: bool = False
    """Mark the start and the direction of travel."""


@dataclass(frozen=True, eq=False)
class Dots(Layer):
    points: Floats
    size: float = 7.0
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Links(Layer):
    """Separate segments, such as matches or arrows. `width` may differ from link to link."""

    starts: Floats
    ends: Floats
    width: float | Floats = 1.0
    dashed: bool = False
    arrows: bool = False
    values: Floats | None = None
    scale: Scale | None = None


@dataclass(frozen=True, eq=False)
class Band(Layer):
    """The area between two series."""

    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Polygons(Layer):
    """Shapes with the same number of corners, (count, corners, dims): triangles, boxes, bars, cells."""

    corners: Floats
    fill: float = 0.25
    """The opacity of the inside."""
    width: float = 1.0
    values: Floats | None = None
    scale: Scale | None = None


@dataclass(frozen=True, eq=False)
class Matrix(Layer):
    """An image. Row 0 lies at the bottom, and cells that are not finite are clear.

    Its elements are numbered row by row. Without a scale, `values` is bytes: (rows, columns, 4) RGBA, or
    (rows, columns) opacities of the layer's colour.
    """

    values: NDArray[Any]
    box: tuple[float, float, float, float]
    """Left, bottom, right, top."""
    scale: Scale | None = None
    row_origins: Floats | None = None
    column_origins: Floats | None = None
    cell_text: Callable[[float], str] | None = None
    """Writes each value in its cell when there is room."""
    smooth: bool = False


class Sight(NamedTuple):
    """What a plot shows, and on how many pixels."""

    x: tuple[float, float]
    y: tuple[float, float]
    width: int
    height: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Zoomable(Matrix):
    """An image of something that has more detail."""

    closer: Callable[[Sight], Matrix]
    slow: bool = False
    """Whether `closer` needs a job. Only the values and the box of its result are then taken."""


@dataclass(frozen=True, eq=False)
class Labels(Layer):
    points: Floats
    texts: Sequence[str]
    offset: tuple[float, float] = (0.0, 0.0)
    """Pixels right and up."""
    size: float = 11.0
    badge: bool = False
    """Set the text on a filled pill of the layer's colour."""
    anchor: Literal["centre", "left"] = "centre"
    """The part of the text that lies on its point."""


@dataclass(frozen=True, eq=False)
class Figure:
    """One plot. `space` has equal aspect, `polar` adds rings and spokes to that; 3D ones can be orbited.

    An axis whose unit is "m" switches to km by itself. Figures without a `cell` are laid out in order.
    """

    title: str
    layers: Sequence[Layer]
    kind: Literal["space", "chart", "polar"] = "space"
    x: str = "x"
    y: str = "y"
    z: str = "z"
    x_unit: str = ""
    y_unit: str = ""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_ticks: Mapping[float, str] | None = None
    y_ticks: Mapping[float, str] | None = None
    cell: Cell | None = None
    key: str = ""
    """Figures with the same key keep the user's zoom from step to step. The title, if empty."""
    share_x: str = ""
    share_y: str = ""
    """The key of a figure whose axis this one follows."""
    frame: Frame | None = None
    """The plane that the coordinates are on, to turn a click back into data coordinates."""
    axes: bool = True
    scale_bar: Callable[[Floats], float] | None = None
    """Draws a scale bar; gives the true length of one unit along x at a position."""
    credit: str = ""
    """Small print in a corner, such as a map's attribution."""


@dataclass(frozen=True)
class Fact:
    """A named number, already formatted with its unit."""

    name: str
    text: str
    tone: Literal["", "good", "bad", "heading"] = ""
    help: str = ""


@dataclass(frozen=True, eq=False)
class Step:
    """One stage of a method. An animated step has `frames`, and itself shows the last of them."""

    title: str
    caption: str
    figures: Sequence[Figure]
    formula: str = ""
    """The formula with the current numbers; it may have several lines."""
    facts: Sequence[Fact] = ()
    frames: int = 1
    frame: Callable[[int], "Step"] | None = None
    """Builds frame 0 to `frames` − 1. It runs while the window paints, so it must be quick."""

    seconds: float | None = None
    """How long the frames take to play; a few seconds if None."""
    counter: str = ""
    """What the player shows in place of the frame's number, such as a time."""
    headline: Fact | None = None
    """The result to show with this step, if that is not the explanation's."""

    def at(self, frame: int) -> "Step":
        return self if self.frame is None or frame >= self.frames - 1 else self.frame(frame)


StepBuilders: TypeAlias = Mapping[str, Callable[[], Step]]


class Steps(Sequence[Step]):
    """Steps by title, each built when first looked at, so that a drag pays for the one on screen alone."""

    def __init__(self, builders: StepBuilders) -> None:
        self.titles = list(builders)
        self._builders = [cache(build) for build in builders.values()]

    def __len__(self) -> int:
        return len(self.titles)

    def __iter__(self) -> Iterator[Step]:  # the inherited one would take a builder's IndexError for the end
        return (build() for build in self._builders)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._builders[index]
        return [build() for build in chosen] if isinstance(chosen, list) else chosen()


def titles_of(steps: Sequence[Step]) -> list[str]:
    """Without building any step."""
    return steps.titles if isinstance(steps, Steps) else [step.title for step in steps]


@dataclass(frozen=True, eq=False)
class Explanation:
    """A result and the steps that lead to it."""

    value: float
    headline: Fact
    steps: Sequence[Step]
    facts: Sequence[Fact] = ()
    notes: Sequence[str] = ()
    """What a reader must know about this result, such as a resampling or a known weakness."""
    opening: int = -1
    """The step to show first."""
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """By name, the values taken for parameters that were left to be worked out. The form shows them."""
    tables: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Polars frames by name: the numbers behind the figures, for export."""
    details: Any = field(default=None, repr=False)
    """The method's own result, for a view that adds tables or interaction."""


def origins(
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    a_last: ArrayLike | None = None,
    b_last: ArrayLike | None = None,
) -> Floats:
    """Rows of (first, last) point of A and (first, last) point of B, NaN for a side that has no part.

    Positions may be fractional, as those of resampled points are.
    """
    sides = [a, a if a_last is None else a_last, b, b if b_last is None else b_last]
    columns = np.broadcast_arrays(*(np.atleast_1d(np.nan if side is None else side) for side in sides))
    return np.column_stack(columns).astype(np.float64)


def boxes(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> Floats:
    """The corners of upright rectangles, for `Polygons`."""
    x0, y0, x1, y1 = np.broadcast_arrays(*(np.atleast_1d(side) for side in (left, bottom, right, top)))
    return np.stack([x0, y0, x1, y0, x1, y1, x0, y1], axis=1).reshape(-1, 4, 2).astype(np.float64)


def series(values: ArrayLike, x: ArrayLike | None = None) -> Floats:
    """The points of a series for a `Path`, against `x` or the sample number."""
    y = np.ravel(values).astype(np.float64)
    return np.column_stack([np.arange(len(y)) if x is None else x, y])
