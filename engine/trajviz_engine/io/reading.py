"""Files, folders and frames as a dataset.

A format turns a file into batches of rows. From there on all share one path: which column is what
(`roles`), cells as numbers (`fixes`), units and the coordinate system (`settling`), and grouping
and order (`assembling`).
"""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import polars as pl

from trajviz_engine.core.dataset import Dataset, Source
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import counted
from trajviz_engine.io import formats, shapes
from trajviz_engine.io.assembling import assemble
from trajviz_engine.io.files import File, gather
from trajviz_engine.io.fixes import read_fixes, stacked
from trajviz_engine.io.formats.frames import frame_batches
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import Companion, NoTrajectories
from trajviz_engine.io.roles import SAMPLE_ROWS, guess_roles
from trajviz_engine.io.settling import Settled, settle
from trajviz_engine.io.table import FILE, PART, Batch, Log


def read(source: Any, **options: Any) -> Dataset:
    """Read a path, several paths or a folder; a polars, pandas or GeoPandas frame; or a MovingPandas collection.

    The keywords are those of `ReadOptions`, such as `id`, `time`, `x`, `y`, `z`, `label` and `crs`;
    whatever is left open is worked out from the data. The result's `source` tells what was guessed
    and which rows were left out. Raises `AmbiguousInput` where a guess could silently be wrong.
    """
    return source if isinstance(source, Dataset) else Reading(source, ReadOptions.of(options)).dataset()


def name_of(source: Any) -> str:
    """What a list of paths is called; any other source is "Data"."""
    if not isinstance(source, list) or not source or not isinstance(source[0], str | os.PathLike):
        return "Data"
    return Path(source[0]).absolute().name + (f" and {len(source) - 1:,} more" if len(source) > 1 else "")


class Reading:
    """One run of the reader. With `most_rows` it stops early, for a preview."""

    def __init__(self, source: Any, options: ReadOptions, most_rows: int | None = None) -> None:
        self.options, self.most_rows = options, most_rows
        self.log = Log()
        self.first: Batch | None = None
        self.complete = True
        listed = list(source) if isinstance(source, list | tuple | Iterator) else [source]
        if not listed:
            raise InputError("No file was given.")
        self._paths = [Path(each).expanduser() for each in listed if isinstance(each, str | os.PathLike)]
        self._frame = None if len(self._paths) == len(listed) else source
        self._files: list[File] = []
        self._skipped: list[InputError] = []
        self._named: InputError | None = None

    def dataset(self) -> Dataset:
        with ExitStack() as opened:
            if self._frame is None:
                self._files = gather(self._paths, opened)
                self.log.files = [file.name for file in self._files]
            batches = opened.enter_context(closing(self._batches()))  # type: ignore[type-var]
            alike = groupby(batches, lambda batch: (batch.rows.columns, batch.known, batch.named, batch.text))
            groups = [group for _, run in alike for group in self._settled(run)]
        if not groups:
            raise self._skipped[0]
        for error in self._skipped[:5]:
            self.log.note(str(error).replace("Cannot read", "Passed over", 1))
        if len(self._skipped) > 5:
            self.log.note(f"Passed over {counted(len(self._skipped) - 5, 'more file')} with no trajectories.")
        clocks = {group.clock for group in groups} - {None}
        if len(clocks) > 1:
            self.log.note(
                "Some files have clock times and others elapsed times; all are shown as plain seconds."
            )
        data = assemble(groups, [file.stem for file in self._files] or ["0"], self.log)
        # `replace` would check every point again.
        object.__setattr__(data, "source", self._source(all(clocks) if clocks else None))
        return data

    def _source(self, clock: bool | None) -> Source:
        given = self.options.given()
        return Source(
            name_of(self._paths),
            tuple(str(path.absolute()) for path in self._paths),
            given,
            clock=clock,
            guesses={option: str(value) for option, value in self.guesses().items()},
            dropped=dict(sorted(self.log.dropped.items(), key=lambda item: (-item[1], item[0]))),
            dropped_lines=self.log.examples(),
            notes=tuple(self.log.notes),
        )

    def guesses(self) -> dict[str, Any]:
        left_open = (name for name, value in self.options.values().items() if value is None)
        return {name: self.log.guesses[name] for name in left_open if name in self.log.guesses}

    def _batches(self) -> Iterator[Batch]:
        count = 0
        for batch in self._all_batches():
            self.first = self.first or batch
            if self.most_rows and count >= self.most_rows:
                self.complete = False
                return
            count += len(batch.rows)
            yield batch

    def _all_batches(self) -> Iterator[Batch]:
        if self._frame is not None:
            yield from (batch.of_file(0) for batch in frame_batches(self._frame))
        for index, file in enumerate(self._files):
            with self._blaming({index}):
                # A copy, so that the bytes it remembers are freed with it.
                batches = formats.batches(dataclasses.replace(file), self.options, self.log.of_file(index))
                yield from (batch.of_file(index) for batch in batches)

    def _settled(self, run: Iterator[Batch]) -> Iterator[Settled]:
        """Files with the same columns are read as one table, so that one guess serves them all."""
        first = next(run)
        numbers: set[int] = set()

        def frames() -> Iterator[pl.DataFrame]:
            waiting: list[pl.DataFrame] = []
            count = 0
            for batch in chain([first], run):
                numbers.add(batch.rows[FILE][0])
                waiting.append(batch.rows)
                count += len(batch.rows)
                if count >= SAMPLE_ROWS or batch.rows.estimated_size() > 1 << 20:
                    yield stacked(waiting).rechunk() if len(waiting) > 1 else waiting[0]
                    waiting, count = [], 0
            if waiting:
                yield stacked(waiting)

        with self._blaming(numbers):
            rest = frames()
            head = dataclasses.replace(first, rows=next(rest))
            options = self._with_known(head.known)
            roles = guess_roles(head, options, self.log)
            if roles.geometry and not options.crs:
                options = options.replace(crs=shapes.srid_of(head.rows[roles.geometry]))
            fixes = read_fixes(chain([head.rows], rest), head.text, roles, options, self.log)
            settled = settle(fixes, head, options, roles.lines or PART in head.rows, self.log)
            self.log.guess(**head.known)
            yield settled

    def _with_known(self, known: Mapping[str, Any]) -> ReadOptions:
        given = self.options.given()
        if "x" in given or "geometry" in given:  # the format's coordinate system is that of its own position
            own = {known.get(role) for role in ("x", "y", "geometry")}
            same = given.get("x", given.get("geometry")) in own
            known = {
                k: v for k, v in known.items() if k not in ("x", "y", "geometry") and (same or k != "crs")
            }
        return ReadOptions.from_values({**known, **given})

    @contextmanager
    def _blaming(self, numbers: set[int]) -> Iterator[None]:
        """Name the file in an error, or pass it over if it was only found in a folder."""
        try:
            yield
        except (InputError, OSError) as caught:
            files = [self._files[number] for number in sorted(numbers) if self._files]
            error = caught if isinstance(caught, InputError) else InputError(f"{caught.strerror or caught}.")
            if not files or error is self._named:
                raise error from None
            others = f" and {counted(len(files) - 1, 'file')} like it" if len(files) > 1 else ""
            error.args = (f"Cannot read {files[0].name}{others}: {error}",)
            self._named = error
            optional = not any(file.asked for file in files) or isinstance(error, Companion)
            if not isinstance(error, NoTrajectories) or not optional:
                raise error from None
            self._skipped.append(error)
