"""Progress, cancellation and the shared thread pool.

Long work calls `report`. Whoever wants to follow or stop it runs it inside `with Progress():`.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import cache
from typing import Self, TypeVar

from trajviz_engine.core.errors import Cancelled, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_watcher: ContextVar["Progress | None"] = ContextVar("watcher", default=None)
_worker = threading.local()


class Progress:
    """Follows the engine calls made inside its `with` block. Any thread may read or cancel it."""

    def __init__(self, on_report: Callable[[float | None, str], object] | None = None) -> None:
        self.share: float | None = None
        self.text = ""
        self.cancelled = False
        self._on_report = on_report

    def cancel(self) -> None:
        """Make the work raise `Cancelled` at its next report."""
        self.cancelled = True

    def __enter__(self) -> Self:
        self._token = _watcher.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watcher.reset(self._token)


def report(share: float | None = None, text: str = "") -> None:
    """Say how far the work is, from 0 to 1 or None if unknown. Raises `Cancelled` if it should stop."""
    watcher = _watcher.get()
    if watcher is None:
        return
    watcher.share, watcher.text = share, text or watcher.text
    if watcher._on_report is not None:
        watcher._on_report(share, watcher.text)
    stop_if_cancelled()


def stop_if_cancelled() -> None:
    """Raise `Cancelled` if the work should stop. Unlike `report`, it also serves on the pool's threads."""
    for watcher in (_watcher.get(), *getattr(_worker, "watchers", ())):
        if watcher is not None and watcher.cancelled:
            raise Cancelled


@cache
def thread_count() -> int:
    """The usable cores, or `TRAJVIZ_THREADS`."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    wanted = os.environ.get("TRAJVIZ_THREADS") or str(cores)
    if not wanted.isdecimal():
        raise InputError(f"TRAJVIZ_THREADS must be a whole number, not {wanted!r}.")
    return max(1, int(wanted))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "trajviz")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Yield `work(item)` in order, with only a few items ahead of the consumer."""
    if hasattr(_worker, "watchers"):  # waiting for the pool from inside it would deadlock
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    consumer = Progress()
    watchers = _watcher.get(), consumer

    def watched(item: Item) -> Result:
        _worker.watchers = watchers
        return work(item)

    try:
        for item in items:
            pending.append(_pool().submit(watched, item))
            if len(pending) > 4 * thread_count():
                yield pending[0].result()
                pending.popleft()
        while pending:
            yield pending[0].result()
            pending.popleft()
    finally:
        consumer.cancel()
        wait([future for future in pending if not future.cancel()])


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], text: str = "") -> list[Result]:
    """`work` on every item, on the pool, with progress. An item should take well under 100 ms."""
    results = []
    report(0.0, text)
    for result in in_parallel(work, items) if len(items) > 1 else map(work, items):
        results.append(result)
        report(len(results) / len(items), text)
    return results


def chunks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` items."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
