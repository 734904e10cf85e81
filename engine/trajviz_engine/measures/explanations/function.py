"""A user's own function, seen from outside: its value, and two quick probes."""

import math

from trajviz_engine.core import text
from trajviz_engine.core.figures import Explanation, Fact, Step
from trajviz_engine.core.pair_figures import pair_figure
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.core.trajectory import Pair, Trajectory
from trajviz_engine.measures.function import FunctionMeasure


def explain(measure: FunctionMeasure, pair: Pair) -> Explanation:
    value = measure(pair.a, pair.b)
    headline = measure.headline(value, pair)

    def probe(name: str, a: Trajectory, b: Trajectory, expected: float, meaning: str) -> Fact:
        stop_if_cancelled()
        try:
            found = measure(a, b)
        except Exception as error:  # a probe that fails must not cost the value
            return Fact(name, "fails", "bad", str(error))
        holds = math.isclose(found, expected, rel_tol=1e-9, abs_tol=1e-9 * min(abs(value), 1))
        return Fact(name, text.number(found, 5), "good" if holds else "bad", meaning)

    facts = [
        probe("B against A", pair.b, pair.a, value, "A symmetric measure gives the same value."),
        probe("A against itself", pair.a, pair.a, 0, "A distance gives 0."),
    ]
    caption = (
        f"{measure.title} gives {headline.text} for this pair. Its inner steps are its own; "
        "drag a point to see how it responds."
    )
    shapes = ", ".join(
        f"{name}: {len(track)} × {track.dims}" for name, track in (("a", pair.a), ("b", pair.b))
    )
    formula = f"{measure.title}({shapes})\n   = {headline.text}"
    notes = ["The function gets metres east and north of the pair's middle."] * pair.a.geographic
    return Explanation(
        value, headline, [Step("The pair", caption, [pair_figure(pair, "A and B")], formula)], facts, notes
    )
