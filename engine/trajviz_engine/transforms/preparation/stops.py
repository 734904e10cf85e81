"""Places where a track stays: finding them, and cutting the journeys between them."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.parameters import LENGTH, REQUIRED, parameter
from trajviz_engine.core.text import round_number, unused
from trajviz_engine.transforms.preparation.scans import mark_stops
from trajviz_engine.transforms.preparation.step import Change, Preparation, covered, typical_steps


class AboutStops(Preparation):
    radius: float = parameter(REQUIRED, "A track that has stopped stays this near.", unit=LENGTH, low=0)
    duration: float = parameter(REQUIRED, "A stop lasts at least this long.", unit="s", positive=True)

    def find(self, data: Dataset) -> tuple[Ints, Ints, Ints]:
        """Each stop's first point, the point after its last, and the point nearest to its centre."""
        times, marks = self.times_of(data), np.zeros((len(data.points), 2), np.int64)
        self.scan(data, mark_stops, times, self.radius, self.duration, marks)
        starts = np.flatnonzero(marks[:, 0])
        return starts, marks[starts, 0], marks[starts, 1]

    def table(self, data: DatasetLike) -> pl.DataFrame:
        """A row for each stop: its track's `id`, `start`, `end`, `seconds`, `points`, and its place."""
        data = as_dataset(data)
        (starts, stops, centres), times = self.find(data), self.times_of(data)

        def moments(seconds: Floats) -> pl.Series:
            micros = pl.Series(np.rint(seconds * 1e6))
            return (
                micros.cast(pl.Int64).cast(pl.Datetime("us", "UTC")) if data.has_clock else pl.Series(seconds)
            )

        columns = {
            "id": data.table["id"][data.offsets.searchsorted(starts, "right") - 1],
            "start": moments(times[starts]),
            "end": moments(times[stops - 1]),
            "seconds": times[stops - 1] - times[starts],
            "points": stops - starts,
        }
        axes = ("lon", "lat", "z") if data.geographic else "xyz"
        return pl.DataFrame(columns | dict(zip(axes, data.points[centres].T)))

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        seconds = typical_steps(data)[1]
        duration = round_number(5 * np.median(seconds)) if len(seconds) else 1.0
        if data.geographic:  # GPS scatters by tens of metres, and a wait at the lights is no stop
            return {"radius": max(50.0, round_number(data.scale / 500)), "duration": max(300.0, duration)}
        return {"radius": round_number(data.scale / 50), "duration": duration}


class DetectStops(AboutStops):
    """Mark the points of stops in a column `stopped`, and give each track its `stops` and `stopped_seconds`."""

    key = "detect_stops"
    title = "Detect stops"

    def change(self, data: Dataset) -> Change:
        (starts, stops, _), times = self.find(data), self.times_of(data)
        tracks = data.offsets.searchsorted(starts, "right") - 1
        attributes = {
            "stops": np.bincount(tracks, minlength=len(data)),
            "stopped_seconds": np.bincount(tracks, times[stops - 1] - times[starts], len(data)) * 1.0,
        }
        table = data.table.hstack(
            [pl.Series(unused(n, data.table.columns), v) for n, v in attributes.items()]
        )
        others = [] if data.point_table is None else data.point_table.get_columns()
        marks = pl.Series(unused("stopped", [other.name for other in others]), covered(data, starts, stops))
        return Change(data.replace(table=table, point_table=pl.DataFrame([*others, marks])), {})


class SplitAtStops(AboutStops):
    """Keep the journeys between stops, each from the last point of one stop to the first of the next."""

    key = "split_stops"
    title = "Split at stops"

    def change(self, data: Dataset) -> Change:
        arrivals, departures, _ = self.find(data)
        starts = np.sort(np.concatenate([data.offsets[:-1], departures - 1]))
        stops = np.sort(np.concatenate([data.offsets[1:], arrivals + 1]))
        # A track that begins or ends in a stop has no journey on that side.
        journeys = (stops - starts > 1) | ~covered(data, arrivals, departures)[starts]
        starts, stops = starts[journeys], stops[journeys]
        return Change(
            self.in_pieces(data, starts, stops), {"in a stop": int((~covered(data, starts, stops)).sum())}
        )
