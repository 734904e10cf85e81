"""A user's Python file as a measure. Its code only ever runs in worker processes."""

import hashlib
import math
import re
import secrets
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Explanation
from trajviz_engine.core.parameters import parameter
from trajviz_engine.core.progress import chunks, parallel_map
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.lab import processes
from trajviz_engine.lab.explanations.own import with_own_steps
from trajviz_engine.lab.processes import MeasureError, Script
from trajviz_engine.measures.base import Prepared
from trajviz_engine.measures.function import Call, FunctionMeasure, calls_of

TIME_LIMIT = 10.0
"""The seconds that loading a file, or one call, may take unless the file sets its own `TIME_LIMIT`."""
_LARGEST_FILE = 2_000_000
_BOUNDS_A_BATCH = 256
# It is read before the file runs, as it also limits the loading.
_OWN_LIMIT = re.compile(rb"^TIME_LIMIT\b[^=\n]*=([^#\n]*)", re.MULTILINE)
_OPT_IN = "use_lower_bound"


class Description(NamedTuple):
    functions: tuple[str, ...]
    parameters: tuple[tuple[str, Any, type, tuple[str, ...]], ...]
    symmetric: bool
    about: str


class FileMeasure(FunctionMeasure):
    """The base of what `load_measure` returns. Its own names leave the everyday ones to parameters."""

    path: ClassVar[Path]
    loaded_script: ClassVar[Script]
    loaded_as: ClassVar[Description] = Description((), (), False, "")
    loading_fault: ClassVar[str] = ""

    def ask_file(self, name: str, calls: Sequence[Call], keep_going: bool = False) -> list[Any]:
        """One batch of calls of a function. If `keep_going`, an error takes its answer's place."""
        if self.loading_fault:
            raise MeasureError(self.loading_fault)
        values = {name: getattr(self, name) for name, *_ in self.loaded_as.parameters}
        answers = processes.ask(self.loaded_script, name, values, [call[:2] for call in calls], keep_going)
        for index, answer in enumerate(answers):
            if isinstance(answer, tuple):
                context = "" if keep_going else f" (for {calls[index].names})"
                answers[index] = self.loaded_script.fault(answer[0], answer[1], context)
                if not keep_going:
                    raise answers[index]
        return answers

    def answers(self, calls: Sequence[Call]) -> list[float]:
        return self.ask_file("distance", calls)

    def trusted_bounds(self, query: Prepared, tracks: Prepared) -> Floats | None:
        if not getattr(self, _OPT_IN, False):
            return None
        columns = np.arange(len(tracks.counts))

        def some(part: slice) -> list[float]:
            return self.ask_file("lower_bound", calls_of(query, columns[:1], tracks, columns[part]))

        bounds = np.concatenate(parallel_map(some, chunks(len(columns), _BOUNDS_A_BATCH), "Lower bounds"))
        return np.where(bounds > 0, bounds * (1 - 1e-9), bounds)  # rounding must not lose a tie

    def effort(self, n: float, m: float) -> float:
        return 30_000 + 100 * (n + m) + n * m  # low, so that a batch is worth its round trip

    @property
    def symmetric(self) -> bool:
        return self.loaded_as.symmetric

    def explain_pair(self, pair: Pair) -> Explanation:
        outside, call, defined = super().explain_pair(pair), [Call.of(pair)], self.loaded_as.functions
        steps = self.ask_file("explain", call)[0] if "explain" in defined else []
        bound = self.ask_file("lower_bound", call)[0] if "lower_bound" in defined else None
        return with_own_steps(outside, pair, steps, bound)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.loaded_script, self.loaded_as, self.values())


def load_measure(path: str | Path) -> type[FileMeasure]:
    """The measure class of a Python file that defines `distance(a, b, …)`. This runs the file."""
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file.name} is larger than 2 MB. A measure is a Python file with distance(a, b).")
    source = file.read_bytes()
    script = Script(file, source, _time_limit(file, source), secrets.token_hex(8))
    return _measure_class(script, Description(**processes.describe(script)))


def failed_measure(path: Path, message: str, before: type[FileMeasure] | None) -> type[FileMeasure]:
    """Stands in for a file that does not load, so that no view shows the numbers of an older version."""
    return type("FailedMeasure", (before or FileMeasure,), _names(path) | {"loading_fault": message})


def _time_limit(file: Path, source: bytes) -> float:
    given = _OWN_LIMIT.search(source)
    try:
        limit = float(given[1]) if given else TIME_LIMIT
    except ValueError:
        limit = math.nan
    if not 0 < limit <= 1e6:
        raise MeasureError(f"{file.name}: TIME_LIMIT must be a plain number of seconds, up to a million.")
    return limit


def _names(path: Path) -> dict[str, Any]:
    """No built-in key has a dash, and the digest tells apart files of the same name."""
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:6]
    return {"path": path, "key": f"{path.stem}-{digest}", "title": path.name, "__module__": __name__}


@lru_cache(32)
def _measure_class(script: Script, found: Description) -> type[FileMeasure]:
    hints: dict[str, Any] = {}
    members = _names(script.path) | {"loaded_script": script, "loaded_as": found}
    for name, default, kind, choices in found.parameters:
        if name in (*members, _OPT_IN, "self") or name.startswith("_") or hasattr(FileMeasure, name):
            raise script.fault(f"trajviz uses the name {name!r} itself; rename that parameter", None)
        hint: Any = Literal[choices] if choices else kind
        hints[name] = hint | None if default is None else hint
        slider = _slider(default) if kind in (int, float) else None
        members[name] = parameter(default, _help(name, found.about), slider=slider, unset="default")
    if "lower_bound" in found.functions:
        hints[_OPT_IN] = bool
        help = "Let searches skip tracks by lower_bound. They stay exact only if it holds: check it first."
        members[_OPT_IN] = parameter(False, help)
    about = found.about or f"The function distance of {script.path.name}."
    return type("OwnMeasure", (FileMeasure,), members | {"__annotations__": hints, "__doc__": about})


def _slider(default: Any) -> tuple[float, float] | None:
    if not isinstance(default, int | float) or not 1e-9 < abs(default) < 1e12:
        return None
    return min(0, 4 * default), max(0, 4 * default)


def _help(name: str, about: str) -> str:
    """The docstring's line `name: …`."""
    line = re.search(rf"^\s*{name}\s*:\s*(.+)", about, re.MULTILINE)
    return line[1] if line else f"The parameter {name} of distance."


def _rebuilt(script: Script, found: Description, values: dict[str, Any]) -> FileMeasure:
    return _measure_class(script, found)(**values)
