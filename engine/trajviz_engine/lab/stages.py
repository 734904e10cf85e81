"""One progress bar over the stages of a long job, each of which reports from 0 to 1."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

from trajviz_engine.core.progress import Progress, report

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_stages(work: Callable[[Item], Result], items: Sequence[Item], text: str) -> list[Result]:
    """`work` on each item in turn, on this thread."""
    outside = copy_context()
    results: list[Result] = []

    def pass_on(share: float | None, _: str) -> None:
        outside.run(report, (len(results) + (share or 0)) / len(items), text)

    with Progress(pass_on):
        for item in items:
            report(0.0)
            results.append(work(item))
    return results
