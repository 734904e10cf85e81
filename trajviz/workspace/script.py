"""Copy as Python: a view's request, written as a script that prints the same numbers."""

import dataclasses
import inspect
import math
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from trajviz.state import Document
from trajviz.workspace import SUFFIX
from trajviz_engine import Dataset, InputError, Measure, Trajectory
from trajviz_engine.core.parameters import Parameters

_MOST_POINTS_WRITTEN_OUT = 20_000
_REPORT = """\
step = result.steps[{index}].at({frame})
print(result.headline.name, result.headline.text, sep=": ")
print(step.formula)
for fact in [*step.facts, *result.facts]:
    print(fact.name, fact.text, sep=": ")
"""

Saved = tuple[Path, tuple[Any, ...]]
"""A workspace file, and the history of the data when it was saved there."""


def script_for(
    request: "partial[Any]", document: Document, place: tuple[int, int], saved: Saved | None
) -> str:
    """`place` is the step and the frame on screen. Users' text only ever appears through `repr`."""
    writer = _Writer(document, saved)
    arguments = [writer.code(value) for value in request.args]
    arguments += [f"{name}={writer.code(value)}" for name, value in request.keywords.items()]
    call = f"result = {writer.code(request.func)}(\n" + "".join(f"    {each},\n" for each in arguments) + ")"
    imports = sorted(writer.imports, key=lambda line: (line.startswith("from"), line))
    parts = [
        "\n".join(imports),
        "\n".join(writer.loading),
        call,
        _REPORT.format(index=place[0], frame=place[1]),
    ]
    return "\n\n".join(filter(None, parts))


class _Writer:
    def __init__(self, document: Document, saved: Saved | None) -> None:
        self.imports = {"import trajviz_engine as tv"}
        self.loading: list[str] = []
        self._document, self._saved = document, saved

    def code(self, value: Any) -> str:
        match value:
            case np.generic():
                return self.code(value.item())
            case float() if not math.isfinite(value):
                return f"float({str(value)!r})"
            case None | bool() | int() | float() | str():
                return repr(value)
            case Path():
                return f"{self._imported(Path)}({str(value)!r})"
            case np.ndarray():
                self.imports.add("import numpy as np")
                shape = "" if value.size else f".reshape({value.shape})"
                return f"np.array({self.code(value.tolist())}, {str(value.dtype)!r}){shape}"
            case Dataset():
                return self._dataset(value)
            case Trajectory():
                return self._trajectory(value)
            case Parameters():
                return self._parameters(value)
            case tuple() if hasattr(value, "_fields"):
                return f"{self._imported(type(value))}({self._listed(value)})"
            case tuple():
                return f"({self._listed(value)}{',' * (len(value) == 1)})"
            case list():
                return f"[{self._listed(value)}]"
            case set() | frozenset():
                return f"frozenset([{self._listed(value)}])"
            case Mapping():
                return (
                    "{"
                    + ", ".join(f"{self.code(key)}: {self.code(item)}" for key, item in value.items())
                    + "}"
                )
            case _ if inspect.ismethod(value):
                return f"{self.code(value.__self__)}.{value.__name__}"
            case _ if inspect.isfunction(value) or inspect.isclass(value):
                return self._imported(value)
            case _ if dataclasses.is_dataclass(value):
                return f"{self._imported(type(value))}({self._fields(value)})"
        raise InputError(f"This view cannot be written as a script: it depends on a {type(value).__name__}.")

    def _listed(self, values: Any) -> str:
        return ", ".join(map(self.code, values))

    def _fields(self, value: Any) -> str:
        """The fields that differ from their defaults, as keywords."""
        given = {f.name: (getattr(value, f.name), f.default) for f in dataclasses.fields(value) if f.init}
        return ", ".join(
            f"{name}={self.code(item)}"
            for name, (item, default) in given.items()
            if isinstance(item, np.ndarray) or item != default
        )

    def _imported(self, thing: Any) -> str:
        module, name = "pathlib" if thing is Path else thing.__module__, str(thing.__name__)
        if getattr(sys.modules.get(module), name, None) is not thing:
            raise InputError(f"This view cannot be written as a script: {name} cannot be imported.")
        self.imports.add(f"from {module} import {name}")
        return name

    def _parameters(self, value: Parameters) -> str:
        fields = self._fields(value)
        if not isinstance(value, Measure):
            return f"{self._imported(type(value))}({fields})"
        if path := getattr(value, "path", None):
            return f"tv.load_measure({str(path)!r})({fields})"
        return f"tv.measure({', '.join(filter(None, [repr(value.key), fields]))})"

    def _trajectory(self, track: Trajectory) -> str:
        for pick in self._document.a, self._document.b:
            if track is pick.track and pick.index is not None:
                return f"{self._dataset(self._document.data)}[{track.id!r}]"
        return f"tv.Trajectory({self._fields(track)})"

    def _written_out(self, data: Dataset) -> str:
        if len(data.points) > _MOST_POINTS_WRITTEN_OUT:
            raise InputError("This data is in no file that a script could read. Save the workspace first.")
        return f"tv.Dataset.from_arrays([{', '.join(f'tv.Trajectory({self._fields(t)})' for t in data)}])"

    def _dataset(self, data: Dataset) -> str:
        if data is not self._document.data:
            return self._origin(data) if not data.source.history else self._written_out(data)
        if not self.loading:
            self.loading = self._loading(data)
        return "data"

    def _origin(self, data: Dataset) -> str:
        source = data.source
        if source.sample:
            return f"tv.sample({source.sample!r})"
        if not source.paths or source.paths[0].endswith(SUFFIX):
            return self._written_out(data)
        paths = [str(Path(path).resolve()) for path in source.paths]
        options = "".join(f", {name}={self.code(value)}" for name, value in source.options.items())
        return f"tv.read({paths if len(paths) > 1 else paths[0]!r}{options})"

    def _loading(self, data: Dataset) -> list[str]:
        source, steps = data.source, data.source.history
        if source.sample or (source.paths and not source.paths[0].endswith(SUFFIX)):
            start = self._origin(data)
        elif self._saved and _begins_with(steps, self._saved[1]):
            self.imports.add("from trajviz.workspace.file import load_workspace")
            start, steps = f"load_workspace({str(self._saved[0])!r}).data", steps[len(self._saved[1]) :]
        else:
            start, steps = self._written_out(data), ()
        return [f"data = {start}", *(f"data = {self._step(step)}" for step in steps)]

    def _step(self, step: Any) -> str:
        if isinstance(step, pl.Series):
            return f"data.with_attribute({step.name!r}, {self.code(step.to_list())})"
        return f"{self.code(step)}.apply(data)"


def _begins_with(steps: tuple[Any, ...], first: tuple[Any, ...]) -> bool:
    return len(first) <= len(steps) and all(own is other for own, other in zip(steps, first))
