"""Nearest-neighbour accuracy: each test track gets the label of the nearest track that it may learn from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.parameters import Parameters, parameter, unknown_name
from trajviz_engine.core.progress import chunks
from trajviz_engine.maps.colouring import attributes, in_natural_order
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.batch import pairwise
from trajviz_engine.measures.registry import MeasureLike, as_measure

_CELLS_A_BLOCK = 25_000_000
MOST_LABELS = 2_000


class Trial(Parameters):
    """What is tested, and what it may learn from. With nothing set, each track is left out in turn."""

    target: str = parameter("label", "The attribute to predict.", label="Predict")
    by: str | None = parameter(
        None,
        "Never learn from a track with the same value of this attribute, such as the same subject.",
        label="Leave out by",
        unset="trajectory",
    )
    hold_out: str | None = parameter(
        None,
        "Test only the tracks with this value of that attribute, and train on the others.",
        label="Test only",
        unset="each in turn",
        when=lambda self: self.by is not None,
    )
    share: float | None = parameter(
        None,
        "Test this share of each label, drawn at random, and train on the rest.",
        label="Test share",
        low=0.01,
        high=0.99,
        when=lambda self: self.by is None,
    )
    tests: int | None = parameter(
        None,
        "Judge at most this many of the test tracks, drawn at random.",
        label="Most tests",
        low=1,
        slider=(20, 10_000),
        unset="auto",
    )
    seed: int = parameter(0, "Another seed draws other tracks.", low=0, slider=(0, 20))


@dataclass(frozen=True, eq=False)
class Classification:
    """Each array has an entry for each judged track. `truth` and `predicted` are places in `classes`."""

    accuracy: float
    protocol: str
    classes: list[str]
    tested: Ints = field(repr=False)
    """Positions in `test`."""
    neighbours: Ints = field(repr=False)
    """Positions in `train`."""
    truth: Ints = field(repr=False)
    predicted: Ints = field(repr=False)
    to_own: Floats = field(repr=False)
    """The distance to the nearest track of its own label; infinite if there is none."""
    to_other: Floats = field(repr=False)
    train: Dataset = field(repr=False)
    test: Dataset = field(repr=False)
    notes: list[str] = field(repr=False)

    @property
    def right(self) -> Flags:
        return np.asarray(self.truth == self.predicted)

    @property
    def correct(self) -> int:
        return int(self.right.sum())

    @cached_property
    def confusion(self) -> Ints:
        """Counts, with a row for each true label and a column for each predicted one."""
        size = len(self.classes)
        return np.bincount(self.truth * size + self.predicted, minlength=size * size).reshape(size, size)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95 % interval, which takes the tests as independent."""
        weight, share = 1.96**2 / len(self.tested), self.accuracy
        half = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
        middle = share + weight / 2
        return max((middle - half) / (1 + weight), 0), min((middle + half) / (1 + weight), 1)

    def table(self) -> pl.DataFrame:
        """A row for each judged track."""
        classes = pl.Series(self.classes, dtype=pl.String)
        return pl.DataFrame(
            {
                "id": self.test.table["id"].gather(self.tested),
                "label": classes.gather(self.truth),
                "predicted": classes.gather(self.predicted),
                "nearest": self.train.table["id"].gather(self.neighbours),
                "distance": np.minimum(self.to_own, self.to_other),
            }
        )


def classify(
    train: DatasetLike, measure: MeasureLike = "dtw", test: DatasetLike | None = None, **trial: Any
) -> Classification:
    """Label `test` from `train`, or `train` from itself. The other keywords are the parameters of `Trial`.

    The nearest has the least `measure(test track, training track)`; ties go by position.
    """
    other = None if test is None else as_dataset(test)
    return classified(as_dataset(train), as_measure(measure), Trial.from_values(trial), other)


def classified(train: Dataset, measure: Measure, trial: Trial, other: Dataset | None) -> Classification:
    test = other or train
    labels = [values_of(data, trial.target) for data in (train, test)]
    classes = in_natural_order(pl.concat(labels))
    if len(classes) > MOST_LABELS:
        raise InputError(
            f"{trial.target} has {len(classes):,} values, and the limit is {MOST_LABELS:,} labels."
        )
    known, truth = (codes_of(column, classes) for column in labels)
    asked, teaching, groups, protocol = _split(train, other, trial, known)
    asked, teaching = asked & (truth >= 0), teaching & (known >= 0)
    if not asked.any() or not teaching.any():
        raise InputError(f"With “{protocol}”, no labelled trajectory is left to test or to learn from.")
    tested = np.sort(np.random.default_rng(trial.seed).permutation(np.flatnonzero(asked))[: trial.tests])
    teachers = np.flatnonzero(teaching)
    nearest, to_own, to_other = found = _Nearest.none_yet(len(tested))
    for rows, columns, values in _blocks(test, tested, train, teachers, measure):
        some, others = tested[rows], teachers[columns]
        allowed = groups[0][some, None] != groups[1][others] if groups else np.ones(values.shape, bool)
        found.learn(rows, columns.start, values, allowed, truth[some, None] == known[others])
    if (nearest < 0).any():
        raise InputError(f"With “{protocol}”, a test trajectory has nothing to learn from.")
    neighbours, notes = teachers[nearest], []
    if len(tested) < asked.sum():
        notes.append(
            f"A random {len(tested):,} of {asked.sum():,} test trajectories were judged, each against all "
            "that it may learn from."
        )
    if unlabelled := int((known < 0).sum() + (0 if other is None else (truth < 0).sum())):
        notes.append(
            f"Left out for want of a label: {text.counted(unlabelled, 'trajectory', 'trajectories')}."
        )
    truth, predicted = truth[tested], known[neighbours]
    judged = tested, neighbours, truth, predicted, to_own, to_other
    accuracy = float(np.mean(truth == predicted))
    return Classification(accuracy, protocol, classes, *judged, train, test, notes)


def columns_of(data: Dataset) -> list[str]:
    """The attributes that can be predicted or split by."""
    return [*["label"] * ("label" in data.table.columns), *(n for n in attributes(data) if n != "id")]


def values_of(data: Dataset, attribute: str) -> pl.Series:
    if attribute in columns_of(data):
        return data.table[attribute].cast(pl.String)
    if attribute != "label":
        raise unknown_name("attribute", attribute, columns_of(data))
    others = f" Predict another attribute: {', '.join(columns_of(data)[:6])}." * bool(columns_of(data))
    raise UnsuitableData(f"Accuracy needs labels, and {data.source.name!r} has none.{others}", "handwriting")


def codes_of(column: pl.Series, names: list[str]) -> Ints:
    """Each value's place among the names, or −1."""
    return column.replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64).to_numpy()


def _split(
    train: Dataset, other: Dataset | None, trial: Trial, known: Ints
) -> tuple[Flags, Flags, tuple[Ints, Ints] | None, str]:
    """Which tracks are tested, which teach, the groups of both that must differ, and the protocol's name."""
    test = other or train
    asked, teaching = np.ones(len(test), bool), np.ones(len(train), bool)
    if trial.share is not None and (other or trial.by):
        raise InputError("A test share goes with neither a test file nor an attribute to leave out by.")
    if trial.by is not None:
        columns = [values_of(data, trial.by) for data in (test, train)]
        names = in_natural_order(pl.concat(columns))
        # Tracks with no value may all be of one subject, so they are one group.
        groups = codes_of(columns[0], names), codes_of(columns[1], names)
        if trial.hold_out is None:
            return asked, teaching, groups, f"leave one {trial.by} out"
        if trial.hold_out not in names:
            raise unknown_name(trial.by, trial.hold_out, names[:20])
        held = names.index(trial.hold_out)
        return groups[0] == held, groups[1] != held, None, f"test on {trial.by} {trial.hold_out}"
    if trial.hold_out is not None:
        raise InputError("hold_out is a value of the attribute that `by` names; give both.")
    if other is not None:
        return asked, teaching, None, "train and test"
    if trial.share is None:
        return asked, teaching, (np.arange(len(train)),) * 2, "leave one out"
    order = np.random.default_rng([trial.seed, 1]).permutation(len(train))
    for label in np.unique(known):
        members = order[known[order] == label]
        teaching[members[: min(max(round(trial.share * len(members)), 1), len(members) - 1)]] = False
    return ~teaching, teaching, None, f"test on {text.percent(trial.share, 0)}"


def _blocks(
    test: Dataset, tested: Ints, train: Dataset, teachers: Ints, measure: Measure
) -> Iterator[tuple[slice, slice, Floats]]:
    """The matrix from the tested tracks to the teachers, in parts. Each row's come from left to right."""
    if test is train and measure.symmetric and np.array_equal(tested, teachers):  # half of it will do
        spans = chunks(len(tested), math.isqrt(_CELLS_A_BLOCK))
        parts = [(span, _part(test, tested[span])) for span in spans]
        for (rows, left), (columns, right) in combinations_with_replacement(parts, 2):
            yield rows, columns, (values := pairwise(left, measure, None if right is left else right))
            if right is not left:
                yield columns, rows, values.T
        return
    pool = _part(train, teachers)
    for rows in chunks(len(tested), max(1, _CELLS_A_BLOCK // len(teachers))):
        yield rows, slice(0, len(teachers)), pairwise(_part(test, tested[rows]), measure, pool)


def _part(data: Dataset, tracks: Ints) -> Dataset:
    return data if len(tracks) == len(data) else data.subset(tracks)


class _Nearest(NamedTuple):
    """For each test track so far: the nearest teacher or −1, and the distances to its own label and to others."""

    teacher: Ints
    to_own: Floats
    to_other: Floats

    @classmethod
    def none_yet(cls, count: int) -> "_Nearest":
        return cls(np.full(count, -1), np.full(count, np.inf), np.full(count, np.inf))

    def learn(self, rows: slice, first_column: int, values: Floats, allowed: Flags, same: Flags) -> None:
        teacher, to_own, to_other = (part[rows] for part in self)
        own, other = (values.min(axis=1, where=allowed & side, initial=np.inf) for side in (same, ~same))
        least = np.minimum(own, other)
        won = allowed.any(axis=1) & ((teacher < 0) | (least < np.minimum(to_own, to_other)))
        teacher[won] = first_column + (allowed & (values == least[:, None])).argmax(axis=1)[won]
        np.minimum(to_own, own, out=to_own)
        np.minimum(to_other, other, out=to_other)
