"""The worker processes that run users' files: started on demand, kept while idle, ended when in doubt.

They are plain subprocesses, so they need neither `fork` nor a `__main__` guard in the caller's script.
"""

import atexit
import os
import pickle
import re
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from trajviz_engine.core import text
from trajviz_engine.core.errors import Cancelled, InputError
from trajviz_engine.core.progress import stop_if_cancelled, thread_count

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5  # a drag cancels job after job, and a fresh process for each would stall it
_FRAME = re.compile(r'File "(.*)", line (\d+)')


class MeasureError(InputError):
    """A fault in a user's measure file. The message names the line."""


@dataclass(frozen=True)
class Script:
    """A file as it was when it was loaded. `token` tells loads apart, as what it imports may have changed."""

    path: Path
    source: bytes
    limit: float
    token: str

    def fault(self, what: str, line: int | None, context: str = "") -> MeasureError:
        lines = self.source.splitlines()
        where = f"{self.path.name}, line {line}" if line else self.path.name
        code = lines[line - 1].decode(errors="replace").strip() if line and line <= len(lines) else ""
        return MeasureError(f"{where}: {what}{context}" + (f"\n    {code:.120}" if code else ""))


@dataclass(frozen=True)
class _LastWords:
    text: str


class _Worker:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.description: Any = None
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if sys.__stderr__ else subprocess.DEVNULL,
            creationflags=0 if sys.__stderr__ else getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        _living.add(self)
        threading.Thread(target=self._listen, name="measure file", daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _listen(self) -> None:
        with self._process.stdout or BytesIO() as stream:
            with suppress(EOFError, pickle.UnpicklingError):  # it was ended in the middle of a reply
                while (first := stream.read(1)) == b"\0":
                    self._replies.put(pickle.load(stream))
            # Windows also reports a fault that is then caught. Such a worker lives on, until its input ends.
            self._close_input()
            self._replies.put(_LastWords((first + stream.read()).decode(errors="replace")))

    def exchange(self, request: Any) -> Any:
        """The reply. If this raises, the worker has been ended or put back."""
        assert self._process.stdin is not None
        try:
            with suppress(OSError, ValueError):  # it has died, and its last words will say why
                self._process.stdin.write(pickle.dumps(request))
                self._process.stdin.flush()
            while True:
                with suppress(Empty):
                    return self._taken(self._replies.get(timeout=_POLL_SECONDS))
                stop_if_cancelled()
        except Cancelled:
            try:
                self._taken(self._replies.get(timeout=_GRACE_SECONDS))
                self.rest()
            except (Empty, MeasureError):
                self.end()
            raise
        except BaseException:
            self.end()
            raise

    def _taken(self, reply: Any) -> Any:
        if isinstance(reply, _LastWords):
            raise self._death(reply.text)
        if isinstance(reply, tuple):
            raise self.script.fault(*reply)
        self.description = self.description or reply
        return reply

    def _death(self, words: str) -> MeasureError:
        script = self.script
        escaped = str(script.path).encode("ascii", "backslashreplace").decode()
        line = next((int(number) for path, number in _FRAME.findall(words) if path == escaped), None)
        if words.startswith("Timeout"):
            return script.fault(
                f"still running after {text.duration(script.limit)}, so it was stopped. If this is no endless "
                f"loop, allow more seconds with TIME_LIMIT = {script.limit * 10:g} in the file.",
                line,
            )
        if words:
            return script.fault(f"it crashed ({words.splitlines()[0].rpartition(': ')[2]})", line)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        return script.fault(f"its process ended with status {self._process.returncode}", None)

    def rest(self) -> None:
        with _lock:
            _idle.append(self)
            surplus = _idle.pop(0) if len(_idle) > thread_count() + 2 else None
        if surplus:
            surplus.end()

    def end(self) -> None:
        with suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children(recursive=True) if self.alive else ():
                with suppress(psutil.Error):
                    child.kill()
        self._process.kill()
        self._process.wait()
        self._close_input()
        _living.discard(self)

    def _close_input(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()


_lock = threading.Lock()
_idle: list[_Worker] = []
_living: set[_Worker] = set()


def _ready(script: Script) -> _Worker:
    stop_if_cancelled()
    with _lock:
        worker = next((each for each in reversed(_idle) if each.script == script and each.alive), None)
        if worker:
            _idle.remove(worker)
            return worker
    worker = _Worker(script)
    worker.exchange((str(script.path), script.source, script.limit, sys.path))
    return worker


def describe(script: Script) -> dict[str, Any]:
    """Run the file, and say what it defines."""
    worker = _ready(script)
    worker.rest()
    return dict(worker.description)


def ask(script: Script, name: str, values: dict[str, Any], pairs: list[Any], keep_going: bool) -> list[Any]:
    """A function's answers for the pairs. A failure is a tuple, and the last unless `keep_going`."""
    worker = _ready(script)
    answers: list[Any] = worker.exchange((name, values, pairs, keep_going))
    worker.rest()
    return answers


@atexit.register
def end_all() -> None:
    _idle.clear()
    for worker in list(_living):
        worker.end()


if hasattr(os, "register_at_fork"):  # a forked child must not share its parent's pipes
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_living.clear)
