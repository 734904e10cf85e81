"""Background work. Each result on screen has one slot, in which the latest request wins.

Workers hold no Qt object: they fill in a plain `_Job`, and a timer on the GUI thread picks it up.
"""

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from trajviz_engine.core.errors import Cancelled, InputError
from trajviz_engine.core.progress import Progress

Result = TypeVar("Result")

_POLL_MILLISECONDS, _EAGER_POLLS = 5, 25
# While a slider moves, a job this young may finish and be shown; else no frame would ever be.
_LIVE_SECONDS = 0.12
_MOST_THREADS_A_SLOT = 3


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    progress: Progress = field(default_factory=Progress)
    started: float | None = None
    finished: bool = False
    result: Any = None
    error: Exception | None = None

    def run(self) -> None:
        try:
            with self.progress:
                self.result = self.work()
        except Exception as error:
            if not isinstance(error, InputError | Cancelled):
                traceback.print_exc()
            self.error = error.with_traceback(None)
        finally:
            self.finished = True


@dataclass(eq=False)
class _Request:
    job: _Job
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]


def error_text(error: Exception) -> str:
    if isinstance(error, Cancelled):
        return "Cancelled."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try fewer trajectories or coarser parameters."
    if isinstance(error, InputError | OSError):
        return str(error)
    return f"trajviz ran into a fault of its own: {type(error).__name__}: {error}"


class Slot:
    """Runs one request at a time. A replaced request is cancelled, and its result is never read."""

    def __init__(self, jobs: "Jobs", title: str, writes: bool, upkeep: bool) -> None:
        self.title, self.writes, self.upkeep = title, writes, upkeep
        self._jobs = jobs
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        self._abandoned: list[_Job] = []

    @property
    def busy(self) -> bool:
        return self._running is not None or self._waiting is not None

    def submit(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
        live: bool = False,
    ) -> None:
        """Run `work` on a thread, then `done` or `failed` here. `work` must touch no Qt object.

        A `live` request, one of a stream from a drag, gives the one before it a moment to finish.
        """
        if not live:
            self.cancel()
        self._waiting = _Request(_Job(work), done, failed or self._jobs.report_failure)
        self._jobs._watch(self)
        self._start_waiting()

    def cancel(self) -> None:
        """Drop the request in silence."""
        self._waiting = None
        self._abandon()

    def _abandon(self) -> None:
        if self._running is not None:
            self._running.job.progress.cancel()
            self._abandoned.append(self._running.job)
            self._running = None

    def _start_waiting(self) -> None:
        if self._waiting is None:
            return
        if self._running is not None and self._age() > _LIVE_SECONDS:
            self._abandon()
        if self._running is None and len(self._abandoned) < _MOST_THREADS_A_SLOT:
            self._running, self._waiting = self._waiting, None
            self._running.job.started = time.monotonic()
            threading.Thread(target=self._running.job.run, name=self.title).start()

    def _age(self) -> float:
        started = self._running and self._running.job.started
        return time.monotonic() - started if started else 0.0

    def _poll(self) -> None:
        self._abandoned = [job for job in self._abandoned if not job.finished]
        finished = self._running if self._running and self._running.job.finished else None
        if finished:
            self._running = None
        self._start_waiting()
        if finished and finished.job.error is not None:
            finished.failed(finished.job.error)
        elif finished:
            finished.done(finished.job.result)


class Jobs(QObject):
    """All the slots of a window."""

    polled = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._active: list[Slot] = []
        self._polls = 0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)

    def slot(self, title: str, writes: bool = False, upkeep: bool = False) -> Slot:
        """A new slot; `title` shows in the status bar. One that `writes` a user's file outlives the window.

        Cancel spares `upkeep`: short work without which the window would stay blank or out of date.
        """
        return Slot(self, title, writes, upkeep)

    @property
    def can_cancel(self) -> bool:
        return any(slot.busy and not slot.upkeep for slot in self._active)

    @property
    def busy(self) -> bool:
        return any(slot.busy for slot in self._active)

    def longest_running(self) -> tuple[str, float | None, float] | None:
        """The text, the share done and the age in seconds of the oldest job."""
        slot = max((slot for slot in self._active if slot._running), key=Slot._age, default=None)
        if slot is None or slot._running is None:
            return None
        progress = slot._running.job.progress
        return progress.text or slot.title, progress.share, slot._age()

    def cancel_all(self) -> None:
        """The user's Cancel: stop what they asked for, and tell whoever was waiting."""
        for slot in [slot for slot in self._active if not slot.upkeep]:
            request = slot._waiting or slot._running
            slot.cancel()
            if request is not None:
                request.failed(Cancelled())

    def close(self) -> None:
        for slot in self._active:
            if not slot.writes:
                slot.cancel()
        self._timer.stop()

    def report_failure(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            self.failed.emit(error_text(error))

    def _watch(self, slot: Slot) -> None:
        if slot not in self._active:
            self._active.append(slot)
        # Most jobs end within a frame, so the first polls come every millisecond.
        self._polls = 0
        if not self._timer.isActive() or self._timer.interval() != 1:
            self._timer.start(1)

    def _poll(self) -> None:
        self._polls += 1
        if self._polls == _EAGER_POLLS:
            self._timer.setInterval(_POLL_MILLISECONDS)
        for slot in list(self._active):
            slot._poll()
        self._active = [slot for slot in self._active if slot.busy or slot._abandoned]
        if not self._active:
            self._timer.stop()
        self.polled.emit()
