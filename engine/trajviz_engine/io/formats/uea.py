"""The .ts format of the UEA archive, sktime and aeon: a case a line, its dimensions between colons."""

import dataclasses
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.io import limits
from trajviz_engine.io.files import File
from trajviz_engine.io.formats.arrays import track_batches
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import NoTrajectories
from trajviz_engine.io.table import Batch, Log

_STAMPED = re.compile(r"\(([^(),]*),([^(),]*)\)")


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    tags: dict[str, list[str]] = {}
    tracks: list[np.ndarray] = []
    labels, lines, stamps = [], [], []
    with file.text(options.encoding, limits.DOCUMENT_BYTES) as stream:
        for number, line in enumerate(map(str.strip, stream), 1):
            if not line or line[0] in "#%":
                continue
            if "data" not in tags:
                if line[0] != "@":
                    break
                name, *words = line[1:].split() or [""]
                tags[name.lower()] = words
                continue
            if _says(tags, "classlabel") or _says(tags, "targetlabel"):
                line, _, label = line.rpartition(":")
                labels.append(label.strip())
            if _says(tags, "timestamps"):
                stamps += [stamp.strip() for stamp, _ in _STAMPED.findall(re.split(r"\)\s*:", line)[0] + ")")]
                line = _STAMPED.sub(r"\2", line)
            tracks.append(_case(line, number, tracks[0].shape[1] if tracks else None))
            lines.append(number)
    if "data" not in tags:
        raise NoTrajectories("It is not a .ts file of time series: no @data line follows a header of @ tags.")
    columns = {"label" if _says(tags, "classlabel") else "target": labels, "time": stamps}
    if stamps and len(stamps) != sum(map(len, tracks)):
        raise InputError("Some of its values have no time.")
    for batch in track_batches(
        tracks, {name: pl.Series(cells) for name, cells in columns.items() if cells}, lines
    ):
        yield dataclasses.replace(batch, text=True)


def _says(tags: dict[str, list[str]], name: str) -> bool:
    return [word.lower() for word in tags.get(name, ())[:1]] == ["true"]


def _case(line: str, number: int, dims: int | None) -> np.ndarray:
    parts = [part.split(",") for part in line.replace("?", "nan").split(":")]
    if len({len(part) for part in parts}) > 1 or dims not in (None, len(parts)):
        raise InputError(f"The dimensions in line {number} differ in length or number; is the file cut off?")
    try:
        return np.array(parts, np.float64).T
    except ValueError:
        raise InputError(f"Line {number} holds a value that is no number, or lacks its label.") from None
