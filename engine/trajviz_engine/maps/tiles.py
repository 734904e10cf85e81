"""Web Mercator tiles, bent onto the map's own plane. Fetching them over a network is the app's job."""

import html
import io
import math
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageOps

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.maps.kernels import Bytes
from trajviz_engine.maps.projection import WorldFrame, is_on_map
from trajviz_engine.maps.raster import Window

Tile: TypeAlias = tuple[int, int, int]
"""Zoom, column, and row from the north."""

DEEPEST_ONLINE = 19
MOST_TILES = 200
MOST_TILE_BYTES = 4_000_000
_SIDE = 256
_LARGEST_SIDE = 2048
_CELL = 8  # pixels; within a cell the bend is taken as bilinear
_ANCESTORS = 6
_FORMATS = ("PNG", "JPEG", "WEBP")
_MOST_QUERY_STEPS = 200  # times 100,000 of SQLite's instructions


@dataclass(frozen=True, eq=False)
class TilePlan:
    """The tiles that a window shows, and where on them its cells lie."""

    frame: Frame
    window: Window
    zoom: int
    cell: int
    cells: Ints
    """The left and top pixel of each cell that shows the Earth."""
    quads: Floats
    """Each cell's corners in tiles: top left, bottom left, bottom right, top right. Columns do not wrap."""

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        found = np.unique(np.floor(self.quads.reshape(-1, 2)).astype(np.int64), axis=0).tolist()
        return [(column, row) for column, row in found if 0 <= row < 2**self.zoom]

    @property
    def tiles(self) -> list[Tile]:
        return list(dict.fromkeys((self.zoom, column % 2**self.zoom, row) for column, row in self.places))


def plan_tiles(frame: Frame, window: Window, ratio: float = 1.0, deepest: int = DEEPEST_ONLINE) -> TilePlan:
    """The zoom is that at which a tile's pixel is about `ratio` of the window's."""
    assert frame.centre is not None
    cell = max(round(_CELL * ratio), window.width // 160)
    x, y = np.meshgrid(*(np.arange(0, size + cell, cell) for size in (window.width, window.height)))
    flat = np.column_stack([x.ravel(), -y.ravel()]) * window.pixel + (window.box[0], window.box[3])
    on_map, world = is_on_map(frame, flat), isinstance(frame, WorldFrame)
    lon, lat = frame.from_plane(flat if world else flat * on_map[:, None]).T
    middle = frame.centre[0] if world or not on_map.any() else lon[on_map][on_map.sum() // 2]
    across = ((lon - middle + 180) % 360 + middle) / 360
    down = 0.5 - np.arcsinh(np.tan(np.radians(lat.clip(-88, 88)))) / (2 * np.pi)

    def corners(values: Any) -> Any:
        grid = values.reshape(*x.shape, -1)
        quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
        return quads.reshape(-1, 4, grid.shape[2])

    quads, shown = corners(np.column_stack([across, down])), corners(on_map)[..., 0]
    kept = shown.any(axis=1) if world else shown.all(axis=1)
    quads, cells = quads[kept], np.column_stack([x[:-1, :-1].ravel(), y[:-1, :-1].ravel()])[kept]
    quads[..., 0] -= np.round(
        quads[..., 0] - quads[:, :1, 0]
    )  # a cell on the far meridian stays in one piece
    if not len(quads):
        return TilePlan(frame, window, 0, cell, cells, quads)
    cell_size = float(np.median(np.linalg.norm(quads[:, 2] - quads[:, 0], axis=1))) / math.sqrt(2)
    zoom = min(max(round(-math.log2(max(cell_size, 1e-15) / cell * _SIDE * ratio)), 0), deepest)
    while zoom and np.prod(np.ptp(quads, axis=(0, 1)) * 2**zoom + 2) > MOST_TILES:
        zoom -= 1
    return TilePlan(frame, window, zoom, cell, cells, quads * 2**zoom)


def _decoded(content: bytes | None) -> Image.Image | None:
    """None for what is no tile, such as a server's page of apology."""
    try:
        image = Image.open(io.BytesIO(content or b""), formats=_FORMATS)
        return image.convert("RGBA") if max(image.size) <= _LARGEST_SIDE else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _picture(tile: Tile, fetch: Callable[[Tile], bytes | None]) -> Image.Image | None:
    """The tile, or its part of the nearest coarser one that is at hand."""
    zoom, column, row = tile
    for up in range(min(zoom, _ANCESTORS) + 1):
        if image := _decoded(fetch((zoom - up, column >> up, row >> up))):
            x, y = column % 2**up, row % 2**up
            part = np.array([x, y, x + 1, y + 1]) * np.tile(image.size, 2) / 2**up
            return image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, tuple(part.tolist()))
    return None


def basemap_image(
    plan: TilePlan, fetch: Callable[[Tile], bytes | None], paper: float | None = None
) -> Bytes | None:
    """RGBA for the plan's window with row 0 at the bottom, or None if there is no tile for it.

    Given the brightness of the `paper` from 0 to 1, the image is grey, and light or dark as that is.
    """
    if not (places := plan.places):
        return None
    first, size = np.min(places, axis=0), np.ptp(places, axis=0) + 1
    mosaic = Image.new("RGBA", (int(size[0]) * _SIDE, int(size[1]) * _SIDE))
    for column, row in places:
        stop_if_cancelled()
        if picture := _picture((plan.zoom, column % 2**plan.zoom, row), fetch):
            mosaic.paste(picture, (int(column - first[0]) * _SIDE, int(row - first[1]) * _SIDE))
    if mosaic.getbbox() is None:
        return None
    if paper is not None:
        grey, alpha = mosaic.convert("LA").split()
        light = np.asarray(grey)[np.asarray(alpha) > 0].mean() > 110
        mosaic = Image.merge(
            "RGBA", [grey if light == (paper > 0.5) else ImageOps.invert(grey)] * 3 + [alpha]
        )
    boxes = np.hstack([plan.cells, plan.cells + plan.cell]).tolist()
    mesh = list(zip(map(tuple, boxes), ((plan.quads - first) * _SIDE).reshape(-1, 8).tolist()))
    window = plan.window
    wide, high = (math.ceil(side / plan.cell) * plan.cell for side in (window.width, window.height))
    bent = mosaic.transform((wide, high), Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
    image = np.array(bent)[: window.height, : window.width][::-1]
    if isinstance(plan.frame, WorldFrame):
        x, y = (
            window.box[i] + (np.arange(n) + 0.5) * window.pixel[i] for i, n in enumerate(image.shape[1::-1])
        )
        image[np.abs(x) > plan.frame.half_width(y)[:, None]] = 0
    return image


@dataclass(frozen=True)
class TileFile:
    """An MBTiles file of PNG, JPEG or WebP tiles. It is only ever read."""

    path: Path
    credit: str = ""
    deepest: int = 0

    @classmethod
    def open(cls, path: str | Path) -> "TileFile":
        file = cls(Path(path).resolve())
        deepest = file._ask("SELECT max(zoom_level) FROM tiles")
        if not isinstance(deepest, int) or not 0 <= deepest <= 30:
            raise InputError(f"{file.path.name} holds no tiles.")
        if not _decoded(file._content("zoom_level = ?", deepest)):
            raise InputError(
                f"{file.path.name} does not hold PNG, JPEG or WebP tiles. Vector tiles cannot be drawn."
            )
        credit = file._ask("SELECT value FROM metadata WHERE name = 'attribution'") or ""
        return cls(
            file.path, " ".join(html.unescape(re.sub(r"<[^<>]*>", "", str(credit)[:2000])).split()), deepest
        )

    def fetch(self, tile: Tile) -> bytes | None:
        zoom, column, row = tile
        return self._content(
            "zoom_level = ? AND tile_column = ? AND tile_row = ?", zoom, column, 2**zoom - 1 - row
        )

    def _content(self, condition: str, *values: int) -> bytes | None:
        content = self._ask(f"SELECT tile_data FROM tiles WHERE {condition} LIMIT 1", *values)
        return content if isinstance(content, bytes) else None

    def _ask(self, query: str, *values: int) -> Any:
        steps = iter(range(_MOST_QUERY_STEPS, 0, -1))
        # SQLite takes no server in a URI, so a Windows share goes into the path.
        uri = re.sub(r"^file://(?!/)", "file:////", self.path.as_uri())
        try:
            with closing(sqlite3.connect(f"{uri}?mode=ro&immutable=1", uri=True)) as database:
                database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_TILE_BYTES)
                database.set_progress_handler(lambda: not next(steps, 0), 100_000)  # `tiles` may be any view
                row = database.execute(query, values).fetchone()
        except sqlite3.Error as error:
            raise InputError(f"Cannot read {self.path.name} as MBTiles: {error}.") from None
        return row and row[0]
