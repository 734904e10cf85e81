"""Lessons: TOML files of steps, each of which sets the view, the data and the parameters."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

import trajviz_engine as tv
from trajviz.state import Document, Pick, ready
from trajviz.workspace import SUFFIX, home
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.files import replacing
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.core.resources import resource
from trajviz_engine.samples.catalogue import SAMPLE

_NONE = "(none)"  # TOML has no null
_LARGEST_FILE = 20_000_000


@dataclass(frozen=True)
class LessonStep:
    """`data` and `view` carry over from the step before, as does the pair while the data is the same."""

    text: str
    data: str
    view: str
    task: str = ""
    """Something to try."""
    reading: dict[str, Any] = field(default_factory=dict)
    a: str | dict[str, Any] = ""
    b: str | dict[str, Any] = ""
    """An id, or a table with `points` and perhaps `times` and `id`."""
    mode: str = ""
    measure: str = ""
    step: str = ""
    frame: int = -1
    settings: dict[str, Any] = field(default_factory=dict)

    def all_settings(self) -> dict[str, dict[str, Any]]:
        settings: dict[str, dict[str, Any]] = _swapped(self.settings, _NONE, None)
        settings |= {"modes": {self.view: self.mode}} if self.mode else {}
        return settings | ({"measure": {"key": self.measure}} if self.measure else {})


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[LessonStep, ...]
    path: Path

    def with_pair(self, index: int) -> LessonStep:
        """A step with the pair that the steps before it left, for going back to it."""
        a, b = (self.steps[self.set_at(index, side)] for side in "ab")
        return dataclasses.replace(self.steps[index], a=a.a, b=b.b)

    def set_at(self, index: int, side: str) -> int:
        """The last step up to this one that names this side of the pair, or brings other data."""
        steps = self.steps
        while index and not getattr(steps[index], side) and steps[index - 1].data == steps[index].data:
            index -= 1
        return index


_KINDS: dict[str, Any] = {"reading": dict, "settings": dict, "frame": int, "a": (str, dict), "b": (str, dict)}


def lesson_files() -> list[Path]:
    """The built-in lessons, then the user's own."""
    return [
        path for folder in (resource("lessons"), home() / "lessons") for path in sorted(folder.glob("*.toml"))
    ]


def read_lesson(path: Path) -> Lesson:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"it is larger than {_LARGEST_FILE // 10**6} MB")
        contents = tomllib.loads(path.read_text("utf-8-sig"))
        steps: list[LessonStep] = []
        if not isinstance(contents.get("steps"), list) or not contents["steps"]:
            raise InputError("it has no [[steps]]")
        for number, given in enumerate(contents["steps"], 1):
            try:
                steps.append(_step(given, steps[-1] if steps else None))
            except InputError as error:
                raise InputError(f"in step {number}: {error}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the lesson {path.name}: {str(error).rstrip('.')}.") from None
    return Lesson(str(contents.get("title", path.stem)), tuple(steps), path)


def _step(given: Any, before: LessonStep | None) -> LessonStep:
    if not isinstance(given, dict):
        raise InputError("A step is a table under [[steps]].")
    names = [each.name for each in dataclasses.fields(LessonStep)]
    for name, value in given.items():
        if name not in names:
            raise unknown_name("key", name, names)
        if not isinstance(value, kind := _KINDS.get(name, str)):
            wanted = {dict: "a table", int: "a whole number"}.get(kind, "text in quotes")
            raise InputError(f"{name} must be {wanted}, not {value!r:.40}.")
    if not all(isinstance(values, dict) for values in given.get("settings", {}).values()):
        raise InputError('Each entry of settings is a table, such as "measure.dtw" = { radius = 5 }.')
    if before is not None:
        given = (
            {"view": before.view}
            | ({} if "data" in given else {"data": before.data, "reading": before.reading})
            | given
        )
    for name in {"text", "data", "view"} - given.keys():
        raise InputError(f"{name} is missing.")
    return LessonStep(**given | {"view": given["view"].strip().lower()})


def step_document(step: LessonStep, folder: Path, current: Document | None) -> Document:
    """The data and the pair of a step; `current` is kept if it is on the same data. For a job."""
    document = current
    if document is None or _data_of(document, folder) != (step.data, step.reading):
        if step.data.startswith(SAMPLE):
            document = Document.of(tv.sample(step.data.removeprefix(SAMPLE)))
        elif step.data.endswith(SUFFIX):
            from trajviz.workspace.file import load_workspace

            document = load_workspace(folder / step.data).document
            ready(document.data)
        else:
            document = Document.of(tv.read(folder / step.data, **step.reading))
    picks: dict[str, Any] = {
        side: _pick(given, document.data) for side, given in (("a", step.a), ("b", step.b)) if given
    }
    return dataclasses.replace(document, **picks)


def _pick(given: str | Mapping[str, Any], data: "tv.Dataset") -> Pick:
    if isinstance(given, str):
        return Pick(data[given], data.position(given))
    name = str(given.get("id", "drawn"))
    return Pick(tv.Trajectory(given.get("points", []), given.get("times"), name, None, data.geographic))


def _data_of(document: Document, folder: Path) -> tuple[str, dict[str, Any]] | None:
    """How a lesson in this folder names the data, if it is just a sample or a file."""
    source = document.data.source
    if source.history or not (source.sample or len(source.paths) == 1):
        return None
    if source.sample:
        return SAMPLE + source.sample, {}
    path = Path(source.paths[0]).resolve()
    near = Path(os.path.relpath(path, folder.resolve())) if path.drive == folder.resolve().drive else path
    return near.as_posix(), {name: value for name, value in source.options.items() if value is not None}


def append_step(
    path: Path,
    document: Document,
    settings: Mapping[str, Mapping[str, Any]],
    saved: Path | None,
    **parts: Any,
) -> None:
    """Add the current state to a lesson, which is begun if need be. What the file holds stays as typed.

    `saved` is a workspace that holds the data as it is now.
    """
    if saved is not None and _data_of(document, path.parent) is None:
        source = dataclasses.replace(
            document.data.source, sample="", paths=(str(saved),), options={}, history=()
        )
        document = dataclasses.replace(document, data=document.data.replace(source=source))
    if (data := _data_of(document, path.parent)) is None:
        raise InputError(
            "A lesson needs its data in one file. Save the workspace first, then capture the step."
        )
    step = {**parts, "data": data[0], "reading": data[1]}
    for side, pick in ("a", document.a), ("b", document.b):
        track = pick.track
        drawn = {"id": track.id, "points": track.points.tolist()}
        drawn |= {} if track.times is None else {"times": track.times.tolist()}
        step[side] = drawn if pick.index is None else track.id
    step["measure"] = settings.get("measure", {}).get("key", "")
    step["settings"] = _swapped(
        {k: v for k, v in settings.items() if k not in ("modes", "measure")}, None, _NONE
    )
    if path.exists():
        read_lesson(path)
    text = path.read_text("utf-8-sig") if path.exists() else tomli_w.dumps({"title": path.stem})
    body = tomli_w.dumps({"steps": {name: value for name, value in step.items() if value not in ("", {})}})
    with replacing(path) as draft:
        draft.write_text(f"{text}\n{body.replace('[steps]', '[[steps]]', 1)}", "utf-8")


def _swapped(value: Any, old: object, new: object) -> Any:
    if isinstance(value, Mapping):
        return {key: _swapped(item, old, new) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_swapped(item, old, new) for item in value]
    return new if value == old else value
