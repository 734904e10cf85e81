"""The Euclidean distance, drawn: point i linked to point i."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Layer, Step, series
from trajviz_engine.core.pair_figures import pair_figure, side_origins
from trajviz_engine.core.trajectory import Pair
from trajviz_engine.measures.base import space_of
from trajviz_engine.measures.euclidean import Euclidean, common_positions, resampled
from trajviz_engine.measures.explanations.matches import (
    LOWER,
    MAIN,
    UPPER,
    Matches,
    animated,
    first_and_last,
    level,
)
from trajviz_engine.measures.explanations.tracing import distances_along


def explain(measure: Euclidean, pair: Pair) -> Explanation:
    links = _lock_step(pair)
    totals: Floats = np.sqrt(np.cumsum(links.distances**2))
    value, count = float(totals[-1]), len(links)
    headline = measure.headline(value, pair)

    def drawn(done: int, over: list[Layer], caption: str) -> Step:
        part = links[:done]
        terms = first_and_last(part.distances, lambda distance: text.number(distance, 3) + "²")
        total = part.curve(totals[:done], tip=lambda k: f"Up to link {k}: {links.text(float(totals[k]))}")
        marks = [Dots(series(links.distances[done - 1], [done - 1]), 10, colour="accent")] if over else []
        frame = [level(0, count, "", "faint"), level(value, count, "all links")]
        figures = [
            pair_figure(pair, "Lock step", [part.links("links", count)], over, cell=MAIN),
            links.chart("Each link", "link", UPPER, [links.curve(), *marks]),
            Figure("So far", [*frame, total], "chart", "link", "√Σ d²", y_unit=links.unit, cell=LOWER),
        ]
        return Step("Lock step", caption, figures, f"√Σ d² = √({terms})\n   = {links.text(totals[done - 1])}")

    def frame(k: int) -> Step:
        return drawn(k + 1, [links.strong(k, "this link")], f"Link {k} of {count:,} joins {links.tip(k)}.")

    caption = (
        f"Point i of A is linked to point i of B, {text.counted(count, 'time')}, for {headline.text}. "
        "Neither may wait for the other, so a track that only lags behind counts as far away."
    )
    steps, notes = [animated(drawn(count, [], caption), count, frame)], []
    if len(pair.a) != len(pair.b):
        spacing = "evenly by sample number" if pair.a.dims == 1 else "at equal arc length"
        notes.append(
            f"A has {text.counted(len(pair.a), 'point')} and B has {len(pair.b):,}, so both were first "
            f"resampled to {count:,}, {spacing}."
        )
        steps.insert(0, _resampling_step(links, notes[0]))
    facts = [Fact("Links", f"{count:,}"), Fact("Root mean square", links.text(value / math.sqrt(count)))]
    return Explanation(value, headline, steps, facts, notes, tables={"Links": links.table()}, details=links)


def _lock_step(pair: Pair) -> Matches:
    space, tracks = space_of(pair.a), [pair.a.embedded, pair.b.embedded]
    count = max(map(len, tracks))
    on_a = on_b = np.arange(count, dtype=np.float64)
    if len(pair.a) != len(pair.b):
        on_a, on_b = (common_positions(space, points, count) for points in tracks)
        tracks = [frozen(resampled(space, points, count)) for points in tracks]
    return Matches(pair, on_a, on_b, distances_along(space, *tracks), text.length_unit(pair.unit))


def _resampling_step(links: Matches, note: str) -> Step:
    shown, pair = links[:: links.stride()], links.pair
    rings = [
        Dots(shown.ends[0], 8, True, name="new on A", colour="a", origins=side_origins("a", shown.a)),
        Dots(shown.ends[1], 8, True, name="new on B", colour="b", origins=side_origins("b", shown.b)),
    ]
    formula = f"count = max({len(pair.a)}, {len(pair.b)}) = {len(links)}"
    return Step(
        "Resample", f"Lock step needs equal counts. {note}", [pair_figure(pair, "Resampled", rings)], formula
    )
