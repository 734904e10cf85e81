"""The one data layout: every point of every trajectory in one array, cut by offsets."""

import dataclasses
import operator
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from trajviz_engine.compiled import Flags, Floats, Ints, frozen
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.core.text import LAST_CLOCK_TIME
from trajviz_engine.core.trajectory import (
    Trajectory,
    TrajectoryLike,
    as_points,
    checked_times,
    first_bad_point,
    require_comparable,
)
from trajviz_engine.geometry.earth import Frame, earth_centred, step_lengths

Derived = TypeVar("Derived")

_POINTS_A_CHUNK = 500_000
_FIRST_CLOCK_TIME = 1e8  # 1973; smaller times are taken as elapsed seconds unless a reader knows better


@dataclass(frozen=True)
class Source:
    """Where a dataset came from, and what reading it decided or left out."""

    name: str = "Data"
    paths: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keywords that were given to `read`."""
    sample: str = ""
    """The key of a built-in sample."""
    synthetic: bool = False
    credit: str = ""
    clock: bool | None = None
    """Whether times are Unix time; None to tell from their size."""
    guesses: Mapping[str, str] = field(default_factory=dict)
    """Keyword of `read` → the value in effect, for what the reader worked out itself."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Reason → rows left out."""
    dropped_lines: Mapping[str, Sequence[int]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    history: tuple[Any, ...] = ()
    """The preparation steps applied since reading."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An immutable collection. Track i is `points[offsets[i]:offsets[i + 1]]`, and is never empty.

    `times` has a value for each point, NaN throughout an untimed track. `table` has a row for each
    track: a unique text `id`, perhaps a text `label`, and other attributes. `point_table` has a row
    for each point, for columns such as elevation or occupancy.
    """

    points: Floats
    offsets: Ints
    table: pl.DataFrame
    times: Floats | None = None
    geographic: bool = False
    point_table: pl.DataFrame | None = None
    source: Source = field(default_factory=Source)
    _derived: dict[Hashable, dict[Hashable, Any]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if len(self.offsets) < 2:
            raise InputError("There are no trajectories.")
        object.__setattr__(self, "points", as_points(self.points, "the data"))
        object.__setattr__(self, "offsets", frozen(self.offsets, np.int64))
        if self.times is not None:
            object.__setattr__(self, "times", None if np.isnan(self.times).all() else frozen(self.times))
        # Kernels do not check bounds, so a layout that is off must never reach one.
        sizes = {len(part) for part in (self.points, self.times, self.point_table) if part is not None}
        if sizes != {self.offsets[-1]} or self.offsets[0] or self.counts.min() < 1:
            raise InputError("The offsets do not fit the points, or a trajectory is empty.")
        if self.table.schema.get("id") != pl.String:
            raise InputError("The table of attributes needs a text column named id.")
        if len(self.table) != len(self):
            raise InputError(f"There are {len(self)} trajectories, but {len(self.table)} rows of attributes.")
        if fault := first_bad_point(self.points, self.geographic):
            track = int(np.searchsorted(self.offsets, fault[0], "right")) - 1
            name = self.table["id"][track]
            raise InputError(f"Point {fault[0] - self.offsets[track]} of trajectory {name!r} {fault[1]}.")

    @classmethod
    def from_arrays(
        cls,
        arrays: Iterable[TrajectoryLike],
        ids: Iterable[object] | None = None,
        times: Iterable[ArrayLike | None] | None = None,
        labels: Iterable[object] | None = None,
        geographic: bool = False,
    ) -> "Dataset":
        """Build from (n, 2) or (n, 3) arrays, plain series, or trajectories."""
        if isinstance(arrays, str) or not isinstance(arrays, Iterable):
            raise InputError(f"Give a dataset or a list of arrays, not {arrays!r:.60}. tv.read opens files.")
        items = list(arrays)
        if not items:
            raise InputError("There are no trajectories.")
        whole = {i: item for i, item in enumerate(items) if isinstance(item, Trajectory)}
        geographic = geographic or any(track.geographic for track in whole.values())
        tracks = [
            whole[i].points if i in whole else as_points(item, f"trajectory {i}")
            for i, item in enumerate(items)
        ]
        for i, track in enumerate(tracks):
            flags = geographic, whole[i].geographic if i in whole else geographic
            require_comparable((tracks[0].shape[1], track.shape[1]), flags)

        def column(name: str, given: Iterable[Any] | None) -> list[Any]:
            own = (getattr(whole.get(i), name, None) for i in range(len(items)))
            values = list(own if given is None else given)
            if len(values) != len(items):
                raise InputError(f"There are {len(items)} trajectories, but {len(values)} values of {name}.")
            return values

        names = [str(i if name is None or name == "" else name) for i, name in enumerate(column("id", ids))]
        table = pl.DataFrame({"id": names})
        if len(repeated := table["id"].filter(table["id"].is_duplicated())):
            raise InputError(f"The id {repeated[0]!r} is used more than once.")
        tags = [None if tag is None else str(tag) for tag in column("label", labels)]
        if any(tag is not None for tag in tags):
            table = table.with_columns(label=pl.Series(tags, dtype=pl.String))
        offsets = offsets_of([len(track) for track in tracks])
        clock = np.full(offsets[-1], np.nan)
        for i, stamps in enumerate(column("times", times)):
            if stamps is not None:
                name = f"trajectory {names[i]!r}"
                clock[offsets[i] : offsets[i + 1]] = checked_times(stamps, len(tracks[i]), name)
        return cls(np.concatenate(tracks), offsets, table, clock, geographic)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Trajectory]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Dataset {self.source.name!r}: {len(self)} trajectories, {len(self.points)} points>"

    def __getitem__(self, key: int | str | np.integer[Any]) -> Trajectory:
        """A trajectory by position, or by id if the key is text."""
        index = self.position(key) if isinstance(key, str) else range(len(self))[operator.index(key)]
        rows = slice(self.offsets[index], self.offsets[index + 1])
        times = None if self.times is None or np.isnan(self.times[rows.start]) else self.times[rows]
        label = self.table["label"][index] if "label" in self.table.columns else None
        return Trajectory(self.points[rows], times, self.table["id"][index], label, self.geographic)

    def position(self, track_id: str) -> int:
        index = self.table["id"].index_of(track_id)
        if index is None:
            known = ", ".join(map(repr, self.table["id"].head(4)))
            raise InputError(f"There is no trajectory {track_id!r}. The first ids are {known}.")
        return index

    @cached_property
    def ids(self) -> list[str]:
        return self.table["id"].to_list()

    @cached_property
    def labels(self) -> list[str] | None:
        return self.table["label"].to_list() if "label" in self.table.columns else None

    @property
    def dims(self) -> int:
        return int(self.points.shape[1])

    @property
    def unit(self) -> str:
        """The unit of lengths: "m", or "" for planar data."""
        return "m" if self.geographic else ""

    @cached_property
    def counts(self) -> Ints:
        """The points in each track."""
        return frozen(np.diff(self.offsets), np.int64)

    @cached_property
    def timed(self) -> Flags:
        """Which tracks have times."""
        return np.zeros(len(self), bool) if self.times is None else ~np.isnan(self.times[self.offsets[:-1]])

    @cached_property
    def has_clock(self) -> bool:
        """Whether the times are Unix time rather than elapsed seconds."""
        if self.times is None:
            return False
        known = self.source.clock
        return bool(_FIRST_CLOCK_TIME < np.nanmax(self.times) < LAST_CLOCK_TIME) if known is None else known

    @cached_property
    def steps(self) -> Floats:
        """The length of the step that ends at each point; 0 at a track's first."""
        return frozen(step_lengths(self.points, self.offsets[:-1], self.geographic))

    @cached_property
    def lengths(self) -> Floats:
        return frozen(np.add.reduceat(self.steps, self.offsets[:-1]))

    @cached_property
    def scale(self) -> float:
        """A typical track's extent (the median diagonal of the moving ones), for defaults and sliders."""
        some = self.subset(np.arange(0, len(self), max(1, len(self) // 2000)))
        low, high = (ends.reduceat(some.embedded, some.offsets[:-1]) for ends in (np.minimum, np.maximum))
        extents = np.linalg.norm(high - low, axis=1)
        return float(np.median(extents[extents > 0])) if extents.any() else 1.0

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(self.points, self.geographic)

    # These two use the pool, so they must not be cached properties: on Python 3.11 those share one lock among
    # all datasets, and a pool thread that waited for it would never get it.
    @property
    def flat(self) -> Floats:
        """The points on `frame`'s plane."""
        return self.derived(_flat) if self.geographic else self.points

    @property
    def embedded(self) -> Floats:
        """The coordinates that distances are taken on: Earth-centred metres if geographic."""
        return self.derived(_embedded) if self.geographic else self.points

    def derived(self, build: Callable[..., Derived], *arguments: Hashable, keep: int = 2) -> Derived:
        """`build(self, *arguments)`, remembered for the last `keep` arguments and freed with the data."""
        with _derived_lock:
            known = self._derived.setdefault(build, {})
            if arguments in known:
                known[arguments] = known.pop(arguments)
                return cast(Derived, known[arguments])
        value = build(self, *arguments)
        with _derived_lock:
            known[arguments] = value
            for stale in list(known)[:-keep]:
                del known[stale]
        return value

    def replace(self, **changes: Any) -> "Dataset":
        return dataclasses.replace(self, **changes)

    def subset(self, which: ArrayLike) -> "Dataset":
        """The tracks at these positions, in that order, or those that a mask marks."""
        chosen = np.asarray(which)
        try:
            tracks = np.arange(len(self))[chosen if chosen.size else []].ravel()
        except IndexError as error:
            raise InputError(f"Cannot take that subset of {len(self)} trajectories: {error}.") from None
        rows, offsets = rows_of(self.offsets, tracks)
        return self.replace(
            points=self.points.take(rows, axis=0),
            offsets=offsets,
            table=self.table[tracks],
            times=None if self.times is None else self.times[rows],
            point_table=None if self.point_table is None else self.point_table[rows],
        )

    def with_attribute(self, name: str, values: ArrayLike | pl.Series) -> "Dataset":
        """The same tracks with one more column in `table`."""
        return self.replace(table=self.table.with_columns(pl.Series(name, cast(Any, values))))

    def __getstate__(self) -> dict[str, Any]:
        stored = {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}
        return stored | {"_derived": {}}


_derived_lock = threading.Lock()

DatasetLike: TypeAlias = Dataset | Iterable[TrajectoryLike]


def _flat(data: Dataset) -> Floats:
    return _mapped(data.frame.to_plane, data.points)


def _embedded(data: Dataset) -> Floats:
    return _mapped(earth_centred, data.points)


def _mapped(project: Callable[[Floats], Floats], points: Floats) -> Floats:
    mapped = np.empty((len(points), project(points[:1]).shape[1]))
    parallel_map(
        lambda rows: np.copyto(mapped[rows], project(points[rows])), chunks(len(points), _POINTS_A_CHUNK)
    )
    return frozen(mapped)


def as_dataset(data: DatasetLike) -> Dataset:
    return data if isinstance(data, Dataset) else Dataset.from_arrays(data)


def offsets_of(counts: ArrayLike) -> Ints:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def rows_of(offsets: Ints, tracks: Ints) -> tuple[Ints, Ints]:
    """The positions of some tracks' points, and the offsets that cut those into the same tracks."""
    starts = offsets[tracks]
    own = offsets_of(offsets[tracks + 1] - starts)
    return rows_from(starts, own), own


def rows_from(starts: Ints, offsets: Ints) -> Ints:
    """The positions in ranges that begin at `starts` and are as long as the steps of `offsets`."""
    return np.repeat(starts - offsets[:-1], np.diff(offsets)) + np.arange(offsets[-1])
