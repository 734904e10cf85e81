"""The steps that a user's `explain` and `lower_bound` add to the view from outside."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import (
    Explanation,
    Fact,
    Figure,
    Links,
    Matrix,
    Path,
    Scale,
    Step,
    origins,
    series,
)
from trajviz_engine.core.pair_figures import drawable, pair_figure
from trajviz_engine.core.trajectory import Pair

_MOST_LINKS, _MOST_CELLS_A_SIDE, _MOST_CHARTS, _MOST_STEPS = 1000, 600, 3, 12


def with_own_steps(
    outside: Explanation, pair: Pair, steps: Sequence[Mapping[str, Any]], bound: float | None
) -> Explanation:
    facts = list(outside.facts)
    if bound is not None:
        holds = bound <= outside.value + 1e-9 * abs(outside.value)
        meaning = "It must never exceed the distance."
        facts.append(Fact("Lower bound", text.number(bound, 5), "good" if holds else "bad", meaning))
    own = [_step(pair, dict(parts), outside.steps[0].formula) for parts in steps[:_MOST_STEPS]]
    return replace(outside, steps=own or outside.steps, facts=facts)


def _step(pair: Pair, parts: dict[str, Any], formula: str) -> Step:
    title, caption = str(parts.pop("title", "Explanation")), str(parts.pop("text", ""))
    links = [_links(pair, parts.pop("links"))] if "links" in parts else []
    facts, charts = [], []
    for name, item in parts.items():
        if isinstance(item, str) or not item.ndim:
            facts.append(Fact(name, item if isinstance(item, str) else text.number(float(item), 5)))
        elif item.ndim > 2 or not item.size:
            raise InputError(
                f"explain gave {name!r} the shape {item.shape}; give a number, series or matrix."
            )
        else:
            charts.append(_series(pair, name, item) if item.ndim == 1 else _matrix(pair, name, item))
    figures = [pair_figure(pair, "A and B", links), *charts[:_MOST_CHARTS]]
    return Step(title[:40], caption[:400], figures, formula, facts[:20])


def _links(pair: Pair, given: Any) -> Links:
    indices = np.empty((0, 2)) if not np.size(given) else np.asarray(given)
    counts = len(pair.a), len(pair.b)
    if indices.shape[1:] != (2,) or not ((indices >= 0) & (indices < counts)).all():
        raise InputError(
            f"The links of explain must be pairs (i, j) with i < {counts[0]} and j < {counts[1]}."
        )
    i, j = indices[:: 1 + len(indices) // _MOST_LINKS].astype(np.int64).T
    ends = drawable(pair.flat_a)[i], drawable(pair.flat_b)[j]
    return Links(*ends, name="links", colour="muted", origins=origins(i, j))


def _series(pair: Pair, name: str, values: Floats) -> Figure:
    along_a = len(values) == len(pair.a)
    where = origins(np.arange(len(values))) if along_a else None
    line = Path(series(np.where(np.isfinite(values), values, np.nan)), colour="accent", origins=where)
    return Figure(name, [line], "chart", "index", name)


def _matrix(pair: Pair, name: str, values: Floats) -> Figure:
    rows, columns = (np.arange(0, size, 1 + size // _MOST_CELLS_A_SIDE) for size in values.shape)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    of_points = values.shape == (len(pair.a), len(pair.b))
    cells = Matrix(
        values[np.ix_(rows, columns)],
        (-0.5, -0.5, values.shape[1] - 0.5, values.shape[0] - 0.5),
        Scale(name, low, high if high > low else low + 1),
        origins(a=rows) if of_points else None,
        origins(b=columns) if of_points else None,
    )
    return Figure(name, [cells], "chart", *(("point of B", "point of A") if of_points else ("column", "row")))
