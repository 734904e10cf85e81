"""The workspace file: a zip of one JSON document and Parquet tables. Nothing in it is ever run."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from trajviz.state import Document, Pick
from trajviz_engine import Dataset, InputError, Trajectory
from trajviz_engine.core.dataset import Source, offsets_of
from trajviz_engine.core.files import replacing
from trajviz_engine.core.progress import report
from trajviz_engine.io.limits import ROWS

VERSION = 1
_CONTENTS = "workspace.json"
_LARGEST_CONTENTS = 256e6
_LARGEST_TABLE = 16e9
# Paths and reading options describe the machine that saved the file, so they stay out of it.
_SOURCE_FIELDS = {
    "name": str,
    "synthetic": bool,
    "credit": str,
    "guesses": dict,
    "dropped": dict,
    "notes": list,
}


@dataclass(frozen=True, eq=False)
class Workspace:
    document: Document
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    layout: Mapping[str, Any] = field(default_factory=dict)

    @property
    def data(self) -> Dataset:
        return self.document.data


def save_workspace(workspace: Workspace, path: str | Path) -> None:
    """The file at `path` is replaced in one step, or not at all."""
    document, data = workspace.document, workspace.data
    contents = {
        "format": "trajviz workspace",
        "version": VERSION,
        "geographic": data.geographic,
        "clock": data.has_clock,
        "source": {name: kind(getattr(data.source, name)) for name, kind in _SOURCE_FIELDS.items()},
        "a": _stored_pick(document.a),
        "b": _stored_pick(document.b),
        "selection": document.selection,
        "settings": workspace.settings,
        "layout": workspace.layout,
    }
    tables = data.derived(_packed_tables)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        text = json.dumps(contents, default=lambda value: value.tolist())
        archive.writestr(_CONTENTS, text, zipfile.ZIP_DEFLATED)
        for name, packed in tables.items():
            archive.writestr(name, packed)
            report()


def _stored_pick(pick: Pick) -> int | dict[str, Any]:
    if pick.index is not None:
        return pick.index
    return {each.name: getattr(pick.track, each.name) for each in dataclasses.fields(Trajectory)}


def _packed_tables(data: Dataset) -> dict[str, bytes]:
    points = dict(zip("xyz", data.points.T)) | ({} if data.times is None else {"time": data.times})
    tables = {
        "points": pl.DataFrame(points),
        "counts": pl.DataFrame({"count": data.counts}),
        "tracks": data.table,
    }
    if data.point_table is not None and data.point_table.width:
        tables["point_columns"] = data.point_table
    packed = {}
    for name, table in tables.items():
        report()
        table.write_parquet(buffer := io.BytesIO())
        packed[f"{name}.parquet"] = buffer.getvalue()
    return packed


def load_workspace(path: str | Path) -> Workspace:
    try:
        with zipfile.ZipFile(path) as archive:
            contents = json.loads(_member(archive, _CONTENTS, _LARGEST_CONTENTS))
            if contents["version"] > VERSION:
                raise InputError(f"it has format {contents['version']}, from a newer trajviz; please upgrade")
            return _unpacked(archive, contents, Path(path))
    except (InputError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error).rstrip(".")
        raise InputError(f"Cannot open {Path(path).name}: {cause}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        cause = "it is no whole zip archive"
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} of its {_CONTENTS} is not JSON"
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        cause = "one of its tables cannot be read"
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        cause = f"a table, or a value in its {_CONTENTS}, is missing or of the wrong kind"
    raise InputError(f"{Path(path).name} is damaged, or not a trajviz workspace: {cause}.")


def _member(archive: zipfile.ZipFile, name: str, limit: float) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise InputError(f"its {name} unpacks to more than {limit / 1e6:,.0f} MB")
    report()
    return archive.read(name)


def _table(archive: zipfile.ZipFile, name: str) -> pl.DataFrame:
    table = pl.scan_parquet(_member(archive, f"{name}.parquet", _LARGEST_TABLE))
    if table.select(pl.len()).collect().item() > ROWS:
        raise InputError(f"it holds more than {ROWS:,} points")
    return table.collect()


def _unpacked(archive: zipfile.ZipFile, contents: dict[str, Any], path: Path) -> Workspace:
    points = _table(archive, "points")
    about = {name: kind(contents["source"][name]) for name, kind in _SOURCE_FIELDS.items()}
    about["notes"] = tuple(about["notes"])
    data = Dataset(
        points.drop("time", strict=False).to_numpy(order="c"),
        offsets_of(_table(archive, "counts")["count"].to_numpy()),
        _table(archive, "tracks"),
        points["time"].to_numpy() if "time" in points.columns else None,
        bool(contents["geographic"]),
        _table(archive, "point_columns") if "point_columns.parquet" in archive.namelist() else None,
        Source(**about, paths=(str(path.resolve()),), clock=bool(contents["clock"])),
    )
    a, b = (
        Pick(data[stored], stored) if isinstance(stored, int) else Pick(Trajectory(**stored))
        for stored in (contents["a"], contents["b"])
    )
    selection = np.unique(np.arange(len(data))[np.array(contents["selection"], np.int64)])
    settings = {key: dict(values) for key, values in contents["settings"].items()}
    return Workspace(Document(data, a, b, selection), settings, dict(contents["layout"]))
