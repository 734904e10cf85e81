"""The program that runs a user's measure file, in a process of its own.

It is started by its path and imports nothing of trajviz, so it is up as soon as NumPy is. Requests come
pickled on standard input. Replies go pickled to standard output, each after a zero byte. On a crash, or
when time is up, `faulthandler` writes the stack there instead, even while compiled code holds the GIL.
"""

import faulthandler
import inspect
import math
import os
import pickle
import signal
import sys
import time
import traceback
import typing
from collections.abc import Callable
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, BinaryIO

import numpy as np

_REWIND_SECONDS = 0.25  # winding the watchdog starts a thread, which costs more than a quick call
_KINDS = bool, int, float, str, tuple


class Refusal(Exception):
    """What the file got wrong, and the line."""


class Runner:
    def __init__(self, replies: BinaryIO, path: str, source: bytes, limit: float) -> None:
        self.replies, self.path, self.source, self.limit = replies, path, source, limit
        self.module = ModuleType("trajviz_measure")
        self.wound = -math.inf

    def wind(self) -> None:
        if time.monotonic() - self.wound > _REWIND_SECONDS:
            faulthandler.dump_traceback_later(self.limit + _REWIND_SECONDS, exit=True, file=self.replies)
            self.wound = time.monotonic()

    def reply(self, value: Any) -> None:
        faulthandler.cancel_dump_traceback_later()
        self.wound = -math.inf
        self.replies.write(b"\0" + pickle.dumps(value))
        self.replies.flush()

    def attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The result, or a tuple of what went wrong and the line."""
        self.wind()
        try:
            return work(*arguments)
        except Refusal as refusal:
            return refusal.args
        except BaseException as error:
            words = error.msg if isinstance(error, SyntaxError) else str(error)
            return f"{type(error).__name__}: {words:.300}".removesuffix(": "), self.line_of(error)

    def line_of(self, error: BaseException) -> int | None:
        if isinstance(error, SyntaxError) and error.filename == self.path:
            return error.lineno
        frames = traceback.walk_tb(error.__traceback__)
        return [None, *(line for frame, line in frames if frame.f_code.co_filename == self.path)][-1]

    def first_line(self, function: Any) -> int | None:
        code = getattr(inspect.unwrap(function), "__code__", None)
        return code.co_firstlineno if code and code.co_filename == self.path else None

    def load(self) -> dict[str, Any]:
        module = sys.modules[self.module.__name__] = self.module
        module.__file__ = self.path
        exec(compile(self.source, self.path, "exec"), vars(module))
        names = [name for name in ("distance", "lower_bound", "explain") if callable(vars(module).get(name))]
        if "distance" not in names:
            raise Refusal("it must define a function distance(a, b)", None)
        symmetric = vars(module).get("SYMMETRIC", False)
        if not isinstance(symmetric, bool):
            raise Refusal("SYMMETRIC must be True or False", None)
        return {
            "functions": tuple(names),
            "parameters": tuple(self.parameters(module.distance)),
            "symmetric": symmetric,
            "about": inspect.getdoc(module.distance) or inspect.getdoc(module) or "",
        }

    def parameters(self, distance: Callable[..., Any]) -> list[tuple[str, Any, type, tuple[str, ...]]]:
        """The name, default, type and choices of each keyword that a form can hold."""
        signature = inspect.signature(distance)
        try:
            bound = signature.bind(None, None).arguments
        except TypeError:
            words = "distance must take two arrays, and any further parameter needs a default"
            raise Refusal(words, self.first_line(distance)) from None
        found = []
        for name, given in signature.parameters.items():
            default = given.default.item() if isinstance(given.default, np.generic) else given.default
            if name in bound or given.kind is given.POSITIONAL_ONLY or not _suits_a_form(default):
                continue
            hint = self.hint(given.annotation)
            choices = typing.get_args(hint) if typing.get_origin(hint) is typing.Literal else ()
            if default in (math.inf, -math.inf):  # a form's numbers are finite; unset leaves the default
                default, hint = None, float
            kind = next((k for k in (*typing.get_args(hint), hint, type(default)) if k in _KINDS), float)
            found.append((name, default, kind, choices if all(type(c) is str for c in choices) else ()))
        return found

    def hint(self, annotation: Any) -> Any:
        try:
            return eval(annotation, vars(self.module)) if isinstance(annotation, str) else annotation
        except NameError:  # imported for type checkers only
            return None

    def bound_to(self, name: str, values: dict[str, Any]) -> Callable[[Any, Any], Any]:
        """The function with those of the parameters that it takes. It gets copies, which it may change."""
        function = getattr(self.module, name)
        taken = inspect.signature(function).parameters
        takes_all = any(given.kind is given.VAR_KEYWORD for given in taken.values())
        keywords = {
            key: value
            for key, value in values.items()
            if (takes_all or key in taken)
            and (value is not None or key not in taken or taken[key].default is inspect.Parameter.empty)
        }
        return lambda a, b: function(a.copy(), b.copy(), **keywords)

    def number(self, name: str, call: Callable[[Any, Any], Any], a: Any, b: Any) -> float:
        result = call(a, b)
        try:
            value = math.nan if isinstance(result, str | bytes) or np.iscomplexobj(result) else float(result)
        except (TypeError, ValueError):
            value = math.nan
        if math.isnan(value):
            shown = "NaN" if isinstance(result, float | np.floating) else f"{result!r:.60}"
            raise Refusal(f"{name} gave {shown}, not a number", self.culprit(name, call, a, b))
        return value

    def culprit(self, name: str, call: Callable[[Any, Any], Any], a: Any, b: Any) -> int | None:
        """Run it again, to find the line on which NumPy makes a NaN, or else the one that returns."""
        lines = [self.first_line(getattr(self.module, name))]

        def watch(frame: FrameType, event: str, _: Any) -> None:
            if event == "return" and frame.f_code.co_filename == self.path:
                lines.append(frame.f_lineno)

        self.wind()
        sys.setprofile(watch)
        try:
            with np.errstate(invalid="raise"):
                call(a, b)
        except FloatingPointError as error:
            return self.line_of(error)
        finally:
            sys.setprofile(None)
        return lines[-1]

    def answer(self, name: str, values: dict[str, Any], pairs: list[Any], keep_going: bool) -> list[Any]:
        call, answers = self.bound_to(name, values), []
        for a, b in pairs:
            if name == "explain":
                answers.append(self.attempt(_steps, call, a, b))
            else:
                answers.append(self.attempt(self.number, name, call, a, b))
            if isinstance(answers[-1], tuple) and not keep_going:
                break
        return answers


def _suits_a_form(default: Any) -> bool:
    if type(default) is tuple:
        return bool(default) and all(type(part) in (int, float) for part in default)
    return default is None or (type(default) in _KINDS and default == default)


def _steps(call: Callable[[Any, Any], Any], a: Any, b: Any) -> list[dict[str, Any]]:
    """What `explain` gives, as texts and arrays: the user's own classes cannot leave this process."""
    result = call(a, b)
    steps = [
        step if isinstance(step, dict) else {"text": str(step)}
        for step in (result if isinstance(result, list) else [result])
    ]
    return [
        {
            str(key): str(item) if isinstance(item, str) else np.array(item, float)
            for key, item in step.items()
        }
        for step in steps
    ]


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The file's prints go to standard error, and it has no input.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C the parent ends this process
    faulthandler.enable(replies, all_threads=False)
    try:
        path, source, limit, folders = pickle.load(requests)
        sys.argv, sys.path = [path], [str(Path(path).parent), *folders]
        runner = Runner(replies, path, source, limit)
        runner.reply(runner.attempt(runner.load))
        while True:
            runner.reply(runner.answer(*pickle.load(requests)))
    except (EOFError, BrokenPipeError):
        os._exit(0)  # the parent is gone; threads that the file started must not keep this one alive


if __name__ == "__main__":
    main()
