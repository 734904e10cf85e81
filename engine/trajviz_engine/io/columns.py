"""A dataset as columns, under names that `read` takes back in the same roles."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.text import unused
from trajviz_engine.io import ground, names
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.roles import SAMPLE_ROWS, guess_roles
from trajviz_engine.io.table import Batch, Log, column_names


@dataclass(frozen=True, eq=False)
class Columns:
    tracks: pl.DataFrame
    """The id, the label if there is one, and the attributes."""
    points: pl.DataFrame
    """The time if there is one, the coordinates, and the point columns."""
    owners: pl.Series
    """The track of each point."""
    time: str | None
    axes: list[str]

    @classmethod
    def of(cls, data: Dataset) -> "Columns":
        axes = _axes(data)
        own = [pl.Series(axis, data.points[:, index]) for index, axis in enumerate(axes)]
        time = None
        if data.times is not None:
            seconds = pl.Series(names.ELAPSED, data.times, nan_to_null=True)
            stamps = (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us", "UTC"))
            own.insert(0, stamps.alias("time") if data.has_clock else seconds)
            time = own[0].name
        fixed = ["id", "label"] if "label" in data.table else ["id"]
        extras = [*data.table.drop(fixed), *(() if data.point_table is None else data.point_table)]
        taken = {name.casefold() for name in ("id", "label", "trajectory_id", *(cells.name for cells in own))}
        for index, name in enumerate(column_names(cells.name for cells in extras)):
            marked = name.casefold() in taken or name.startswith(names.ATTRIBUTE) or name == names.HEIGHT
            name = names.ATTRIBUTE + name if marked else name
            name += unused(name.casefold(), taken)[len(name.casefold()) :]
            taken.add(name.casefold())
            extras[index] = extras[index].alias(name)
        split = data.table.width - len(fixed)
        owners = pl.Series(np.repeat(np.arange(len(data), dtype=np.uint32), data.counts))
        tracks, points = data.table.select(fixed).hstack(extras[:split]), pl.DataFrame(own + extras[split:])
        return cls(tracks, points, owners, time, axes)._unmistakable()

    @property
    def id(self) -> str:
        return self.tracks.columns[0]

    def rows(self, part: slice = slice(None)) -> pl.DataFrame:
        """A row for each point."""
        tracks, points = self.tracks[self.owners[part]], self.points[part]
        leading = [*filter(None, [self.time]), *self.axes]
        return pl.DataFrame([tracks[self.id], *points[leading], *tracks.drop(self.id), *points.drop(leading)])

    def _unmistakable(self) -> "Columns":
        """Mark each attribute that the reader would take for the time, say, of data that has none."""
        roles = guess_roles(Batch(self.rows(slice(SAMPLE_ROWS))), ReadOptions(), Log())
        taken = {*roles.id, *roles.time, roles.x, roles.y, roles.z, roles.geometry, roles.label}
        wrong = taken - {None, self.id, self.time, "label", *self.axes}
        marks = {
            name: unused(names.ATTRIBUTE + name, [*self.tracks.columns, *self.points.columns])
            for name in wrong
            if name
        }
        if not marks and roles.id != ("id",) and self.id == "id":  # single points: it looks like a row number
            marks = {"id": "trajectory_id"}
        if not marks:
            return self
        tracks, points = (frame.rename(marks, strict=False) for frame in (self.tracks, self.points))
        return Columns(tracks, points, self.owners, self.time, self.axes)._unmistakable()


def _axes(data: Dataset) -> list[str]:
    if data.geographic:
        return ["lon", "lat", names.HEIGHT][: data.dims]
    if data.dims > 1 and data.has_clock and ground.could_be_degrees(data.points[:, 0], data.points[:, 1]):
        return ["planar_x", "planar_y", "planar_z"][: data.dims]
    return ["x", "y", "z"][: data.dims]
