"""Times two sides in turn, checks that they agree, and prints the ratio."""

import os
import platform
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import trajviz_engine as tv
from trajviz_engine.core.progress import thread_count

# The peers read these when they start, so that both sides get the same threads.
for name in "OMP_NUM_THREADS", "RAYON_NUM_THREADS":
    os.environ[name] = str(thread_count())


def real_file(name: str) -> Path | None:
    """A file of the real data, or None (with a line that says so) without it."""
    path = Path(os.environ.get("TRAJVIZ_DATA", "")) / name
    if path.exists():
        return path
    print(f"(skipped: set TRAJVIZ_DATA to the folder that holds {name})")
    return None


@cache
def real_data(name: str) -> tv.Dataset | None:
    path = real_file(name)
    return tv.read(path) if path else None


def best_time(work: Callable[[], Any], budget: float = 0.3) -> tuple[float, Any]:
    """The shortest of as many runs as fit the budget in seconds, and the result."""
    best, began = float("inf"), time.perf_counter()
    while True:
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() - began > budget:
            return best, result


def seconds(value: float) -> str:
    factor, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * factor:.3g} {unit}"


def close(ours: Any, theirs: Any) -> bool:
    return bool(np.allclose(ours, theirs, rtol=1e-7, atol=1e-9))


class Report:
    def __init__(self, only: str = "") -> None:
        self.only = only
        self.missed: list[str] = []
        self.wrong: list[str] = []
        print(f"{platform.platform()}, Python {platform.python_version()}, {thread_count()} threads")

    def wants(self, name: str) -> bool:
        return self.only in name

    def race(
        self,
        name: str,
        ours: Callable[[], Any],
        peer: str,
        theirs: Callable[[], Any],
        target: float | None = None,
        same: Callable[[Any, Any], bool] | None = close,
    ) -> None:
        """One row. `same` is None where the peer computes something else."""
        if not self.wants(name):
            return
        ours()  # compiles
        mine = others = float("inf")
        for _ in range(3):
            (own, result), (other, expected) = best_time(ours), best_time(theirs)
            mine, others = min(mine, own), min(others, other)
            if others > 3:
                break
        values = (
            "not comparable" if same is None else "same values" if same(result, expected) else "DIFFERENT"
        )
        if values == "DIFFERENT":
            self.wrong.append(name)
        ratio = others / mine
        verdict = self._verdict(name, f"{target:g}×", ratio >= target) if target else ""
        print(
            f"| {name} | {seconds(mine)} | {peer} | {seconds(others)} | {ratio:.3g}× | {verdict} | {values} |",
            flush=True,
        )

    def time(self, name: str, work: Callable[[], Any], limit: float | None = None) -> None:
        """One row with no peer; `limit` is in seconds."""
        if self.wants(name):
            work()
            self.figure(name, best_time(work, 1.0)[0], limit)

    def figure(self, name: str, taken: float, limit: float | None = None) -> None:
        """One row for a time that the suite took itself."""
        verdict = self._verdict(name, seconds(limit), taken <= limit) if limit else ""
        print(f"| {name} | {seconds(taken)} | | | | {verdict} | |", flush=True)

    def _verdict(self, name: str, target: str, met: bool) -> str:
        if not met:
            self.missed.append(name)
        return target if met else f"{target} MISSED"

    def finish(self) -> int:
        print(f"\nTargets missed: {'; '.join(self.missed) or 'none'}")
        print(f"Values that differ: {'; '.join(self.wrong) or 'none'}")
        return int(bool(self.wrong))
