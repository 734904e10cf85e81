"""A query and its hits on the map.

For linked hovering, a hit's `origins` hold its rank on both sides, so that only that hit is lit with it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import (
    Dots,
    Figure,
    Labels,
    Layer,
    Path,
    Step,
    origins,
    series,
)
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.maps.backdrop import backdrop
from trajviz_engine.maps.projection import map_figure, map_frame, map_path
from trajviz_engine.search.queries import Part

MOST_THUMBNAILS = 20
MOST_DRAWN = 150
HIT_MAP = "hits"
MAPS = "everywhere", "query", "best", HIT_MAP
"""The keys of the figures that lie on the map's plane."""

_DRAWN_POINTS = 6000
_GOLDEN = 0.618034


def track_key(index: int) -> str:
    """The key of the layers that show a hit on the trajectory at this position."""
    return f"track {index}"


@dataclass(frozen=True, eq=False)
class Ranking:
    """An explanation's details: for each hit its position in the dataset and its row of the table."""

    indices: Ints
    table: pl.DataFrame
    unit: str
    stages: tuple[str, ...] = ()
    """The stages of `Pruning` that hold."""

    @classmethod
    def of(cls, data: Dataset, indices: Ints, distances: Floats, unit: str, **columns: Any) -> "Ranking":
        named = data.table.select(pl.selectors.by_name("id", "label", require_all=False))[indices]
        table = pl.DataFrame(
            {"rank": np.arange(1, len(indices) + 1), "id": named["id"], "distance": distances}
        )
        return cls(indices, table.with_columns(*named.drop("id"), **columns), unit)

    def distance(self, rank: int) -> str:
        return text.quantity(self.table["distance"][rank], self.unit, 3)

    def tip(self, rank: int) -> str:
        row = self.table.row(rank, named=True)
        label = f" ({row['label']})" if row.get("label") else ""
        return f"Hit {rank + 1}: {row['id']}{label} at {self.distance(rank)}\nClick to make it B"


def thinned(points: Floats, most: int) -> Floats:
    return points if len(points) <= most else points[np.linspace(0, len(points) - 1, most).astype(int)]


def joined(paths: Sequence[Floats]) -> tuple[Floats, Ints]:
    """Several paths as one, and which of them each row is from."""
    rows = [np.vstack([path, np.full(path.shape[1], np.nan)]) for path in paths]
    return np.vstack(rows), np.repeat(np.arange(len(rows)), [len(each) for each in rows])


@dataclass(frozen=True, eq=False)
class Scene:
    data: Dataset
    track: Trajectory
    part: Part

    @cached_property
    def span(self) -> tuple[int, int]:
        return self.part.span(self.track)

    @cached_property
    def query(self) -> Trajectory:
        return self.track.part(*self.span)

    def drawn(self, track: Trajectory, most: int = _DRAWN_POINTS, samples: ArrayLike | None = None) -> Floats:
        """On the map's plane. For a part of a plain series, `samples` begins with where its points lie."""
        if track.dims == 1:
            return thinned(
                series(track.points, None if samples is None else np.asarray(samples)[: len(track)]), most
            )
        return map_path(map_frame(self.data), thinned(track.points, most))

    def _query_layers(self, fit_all: bool, dots: bool = False) -> list[Layer]:
        (first, stop), points = self.span, self.drawn(self.query, samples=range(*self.span))
        numbers = origins(a=np.linspace(first, stop - 1, len(points)))
        style: dict[str, Any] = {"arrows": self.track.dims > 1, "dots": dots and len(points) <= 150}
        query = Path(points, 2.6, name="query", colour="a", origins=numbers, **style)
        if len(self.query) == len(self.track):
            return [query]
        return [
            Path(self.drawn(self.track), 1.4, name="rest of A", colour="a", opacity=0.4, fit=fit_all),
            query,
        ]

    def query_step(self, remark: str, formula: str, over: Sequence[Layer] = ()) -> Step:
        everywhere = [*backdrop(self.data), *self._query_layers(True)]
        close = [replace(layer, name="") for layer in self._query_layers(True, dots=not over)]
        figures = [
            map_figure(self.data, text.counted(len(self.data), "track"), everywhere, key=MAPS[0]),
            map_figure(self.data, f"A  {self.track.id}".strip(), [*close, *over], key=MAPS[1]),
        ]
        size = text.counted(len(self.query), "point")
        if self.track.dims > 1:
            size += f", {text.length(self.query.length, self.data.unit)}"
        what = "all of A" if len(self.query) == len(self.track) else "a part of A"
        caption = f"The query is {what}: {size}. {remark or 'Pick another A, brush a part, or sketch one.'}"
        return Step("Query", caption, figures, formula)

    def surroundings(self, paths: Sequence[Floats]) -> list[Layer]:
        """The dataset round some paths, in a box that stays the same, and cached, while they move a little."""
        box, quiet = None, 0.35 if self.data.dims == 3 else 0.7
        corners = np.vstack(paths)
        low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
        if self.data.dims == 2 and (extent := float((high - low).max())) > 1e-9 * np.abs(corners[0]).max():
            tick = 2.0 ** math.ceil(math.log2(extent / 4))
            middle = np.round((low + high) / 2 / tick) * tick
            box = np.array([middle - 4 * tick, middle + 4 * tick])
        return [
            replace(layer, fit=False, opacity=layer.opacity * quiet) for layer in backdrop(self.data, box=box)
        ]

    def hit_map(
        self,
        ranking: Ranking,
        hits: Sequence[Trajectory],
        parts: bool = False,
        samples: Sequence[ArrayLike] | None = None,
    ) -> Figure:
        """`hits` are the first few of the ranking. If they are `parts`, they are lit on their tracks."""
        shown, most = min(len(hits), MOST_THUMBNAILS), _DRAWN_POINTS // max(min(len(hits), 30), 1)
        paths = [self.drawn(hit, most, samples[r] if samples else None) for r, hit in enumerate(hits)]
        query = [replace(layer, origins=None) for layer in self._query_layers(False)]
        layers = self.surroundings([self.drawn(self.query), *paths[:shown]])
        if parts and shown:
            wholes = joined([self.drawn(self.data[i], most) for i in np.unique(ranking.indices[:shown])])[0]
            layers.append(Path(wholes, 0.8, name="their tracks", colour="accent", opacity=0.3, fit=False))
        if len(hits) > shown:
            points, ranks = joined([thinned(path, 60) for path in paths[shown:]])
            style: dict[str, Any] = {
                "origins": origins(ranks + shown, ranks + shown),
                "colour": "accent",
                "opacity": 0.45,
            }
            layers.append(Path(points, 1, tip=lambda at: ranking.tip(int(ranks[at]) + shown), **style))
        badges: list[Layer] = []
        for rank in reversed(range(shown)):
            path = paths[rank]
            layers.append(Path(path, 1.6, name="hits", **hit_style(ranking, rank, len(path))))
            spot = _point_along(path, 0.1 + 0.8 * ((rank + 1) * _GOLDEN % 1))
            badges.append(Labels(spot, [str(rank + 1)], badge=True, **hit_style(ranking, rank, 1)))
        layers += [*query, *badges[-9:]]
        return map_figure(self.data, "Where they lie", layers, key=HIT_MAP, cell=(0, 0, 1, 6))

    def along_best(self, track: Trajectory, span: tuple[int, int], values: Floats, unit: str) -> list[Figure]:
        """The track that holds the best hit, linked to the DTW of the best stretch to each of its points."""
        points, part = self.drawn(track), self.drawn(track.part(*span), samples=range(*span))
        numbers = origins(b=np.linspace(0, len(track) - 1, len(points)))
        layers = [
            Path(points, 1.2, name=track.id, colour="muted", origins=numbers, arrows=track.dims > 1),
            self._query_layers(False)[-1],
            Path(part, 2.2, name="best", colour="accent"),
        ]
        curve, lowest = series(values), int(values.argmin())
        chart = [
            Path(
                curve,
                1.6,
                colour="muted",
                origins=origins(b=np.arange(len(curve))),
                tip=lambda at: f"Point {at:,}: {text.quantity(values[at], unit)}",
            ),
            Dots(curve[lowest : lowest + 1], 9, name="best", colour="accent"),
        ]
        return [
            map_figure(self.data, "The nearest track", layers, key=MAPS[2]),
            Figure("Along it", chart, "chart", "last point of the stretch", "DTW", y_unit=unit),
        ]


def hit_style(ranking: Ranking, rank: int, count: int) -> dict[str, Any]:
    linked = {"origins": origins(np.full(count, rank), rank), "tip": lambda _: ranking.tip(rank)}
    return {"colour": "accent", "key": track_key(ranking.indices[rank]), **linked}


def _point_along(path: Floats, share: float) -> Floats:
    path = path[np.isfinite(path[:, 0])]
    along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    return np.array([[np.interp(share * along[-1], along, axis) for axis in path.T]])
