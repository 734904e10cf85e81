"""What is mined, and which of the patterns are listed."""

from typing import Any, Literal

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import LENGTH, Parameters, parameter
from trajviz_engine.measures.planar import PlaneName, plane_parameter, suggest_plane

LONGEST_INTERVAL = 10_000


def _timed(mining: "Mining") -> bool:
    return not mining.ignore_time


def _filled(mining: "Mining") -> bool:
    return mining.fill and not mining.published


class Mining(Parameters):
    """The grid, the periods and the thresholds. Whatever is None is chosen from the data."""

    cell_size: float | None = parameter(
        None, "The side of a cell, on the ground.", unit=LENGTH, positive=True, high=1e75, unset="auto"
    )
    period: float | None = parameter(
        None,
        "Time is cut into periods of this length, counted from time 0.",
        unit="s",
        low=1e-6,
        high=1e15,
        slider=(0.01, 200_000),
        when=_timed,
        unset="auto",
    )
    max_interval: int = parameter(
        3,
        "The most periods that may pass from entering one cell to entering the next.",
        label="τ",
        unit="periods",
        low=0,
        high=LONGEST_INTERVAL,
        slider=(0, 12),
        when=_timed,
    )
    min_support: float | None = parameter(
        None,
        "The share of the trajectories that must hold a pattern: 0.003 is 0.3 per cent.",
        label="Support",
        unit="share",
        low=0,
        high=1,
        slider=(0.0002, 0.5),
        unset="auto",
    )
    from_hour: float = parameter(
        0, "Use only the visits that begin at this time of day or later.", low=0, high=24
    )
    to_hour: float = parameter(
        24, "Use only the visits that begin before this time of day; it may be past midnight.", low=0, high=24
    )
    utc_offset: float = parameter(
        0,
        "The hours by which the local time of day is ahead of UTC.",
        label="UTC offset",
        unit="h",
        low=-14,
        high=14,
        when=lambda mining: mining.by_hour,
    )
    ignore_time: bool = parameter(False, "Mine routes, however long each move takes. It needs no times.")
    published: bool = parameter(
        False,
        "As in the paper: fill in no cells, count split sequences, and unless the cell support is given, "
        "use only the cells that 3 per cent of them visit.",
    )
    fill: bool = parameter(
        True,
        "Fill in the cells that are crossed between two fixes.",
        label="Fill in crossed cells",
        when=lambda mining: not mining.published,
    )
    count: Literal["trajectories", "sequences"] = parameter(
        "trajectories",
        "What support counts, each once: whole trajectories, or the sequences that they are split into.",
        when=lambda mining: not mining.published,
    )
    cell_support: float | None = parameter(
        None,
        "The share that must visit a cell for it to be used. If not given it is the patterns' own threshold, "
        "which loses nothing.",
        unit="share",
        low=0,
        high=1,
        slider=(0.0002, 0.5),
        unset="auto",
    )
    max_length: int | None = parameter(
        None, "Grow no pattern past this many cells.", label="Longest", unit="cells", low=2, slider=(2, 30)
    )
    max_gap: float | None = parameter(
        None,
        "A longer pause between two fixes is an outage, and is not filled in. If not given it is the larger "
        "of 60 s and three median steps.",
        label="Outage",
        unit="s",
        positive=True,
        when=_filled,
        unset="auto",
    )
    max_speed: float | None = parameter(
        None,
        "A faster step is a jump, and is not filled in, unless the track keeps up such a pace for three steps. "
        "If not given it is ten times the typical speed.",
        label="Jump speed",
        unit="m or units a second",
        positive=True,
        when=_filled,
        unset="auto",
    )
    origin: tuple[float, ...] | None = parameter(
        None,
        "The lower left corner of cell [0, 0], as x y, or as longitude latitude for geographic data.",
        unset="auto",
    )
    plane: PlaneName | None = plane_parameter()

    def check(self) -> None:
        if self.origin is not None and len(self.origin) != 2:
            raise InputError(f"origin takes two numbers, x and y, not {len(self.origin)}.")
        if self.by_hour and self.from_hour % 24 == self.to_hour % 24:
            raise InputError(
                "from_hour and to_hour are the same time of day. For the whole day give 0 and 24."
            )

    @classmethod
    def suggest(cls, data: Dataset) -> dict[str, Any]:
        return {"ignore_time": data.times is None, **suggest_plane(data)}

    @property
    def by_hour(self) -> bool:
        return (self.from_hour, self.to_hour) != (0, 24)

    @property
    def intervals(self) -> int:
        """How many different intervals a move can have."""
        return 1 if self.ignore_time else self.max_interval + 1


class Listing(Parameters):
    """Which of the frequent patterns are listed."""

    kind: Literal["all", "closed", "maximal"] = parameter(
        "all",
        "A closed pattern is part of no longer one with the same support; a maximal pattern is part of no "
        "longer frequent one.",
    )
    top: int | None = parameter(
        None, "List only this many, those with most support.", low=1, slider=(1, 1000), unset="all"
    )
    min_length: int = parameter(
        2,
        "List only patterns of at least this many cells.",
        label="Shortest",
        unit="cells",
        low=2,
        slider=(2, 20),
    )
    through: tuple[float, ...] | None = parameter(
        None,
        "List only patterns that pass this cell, given as column and row.",
        label="Through cell",
        unset="any",
    )

    def check(self) -> None:
        if self.through is not None and (len(self.through) != 2 or any(part % 1 for part in self.through)):
            raise InputError("through takes two whole numbers, a cell's column and row.")
