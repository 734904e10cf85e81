"""Synthetic tiles whose colours tell where they are: red and green are the column and row of the pixel."""

import io
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
from PIL import Image


@cache
def tile_png(zoom):
    column, row = np.meshgrid(np.arange(256), np.arange(256))
    return png(np.dstack([column, row, np.full_like(row, zoom)]))


def png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(buffer, "PNG")
    return buffer.getvalue()


def write_mbtiles(path, tiles, attribution=""):
    """`tiles` maps (zoom, column, row from the south) to bytes."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE metadata (name, value)")
        database.execute("INSERT INTO metadata VALUES ('attribution', ?)", [attribution])
        database.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        database.executemany(
            "INSERT INTO tiles VALUES (?, ?, ?, ?)", [(*key, data) for key, data in tiles.items()]
        )
    return path
