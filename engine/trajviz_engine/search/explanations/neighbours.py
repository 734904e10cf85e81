"""The steps of a search by a measure: the query, the funnel of bounds, and the hits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Colour, Dots, Explanation, Fact, Figure, Layer, Links, Path, Step
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.batch import prepared
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.rst import RST
from trajviz_engine.search.cascade import EVERY_STAGE, Cascade, Pruning, theory_of
from trajviz_engine.search.explanations.funnel import Funnel, Stage, timed
from trajviz_engine.search.explanations.scene import MOST_DRAWN, MOST_THUMBNAILS, Ranking, Scene
from trajviz_engine.search.explanations.thumbnails import Placing, thumbnails
from trajviz_engine.search.neighbours import (
    Count,
    Neighbours,
    Reach,
    nearest,
    prepared_query,
    rounded_up,
    within,
)
from trajviz_engine.search.open_ends import SubsequenceDTW
from trajviz_engine.search.queries import WHOLE, Part, is_manoeuvre
from trajviz_engine.search.sieve import GROUP
from trajviz_engine.search.stretches import Stretches, profile, with_stretches

_SAMPLE_NANOSECONDS = 1e7


def explain_neighbours(
    data: Dataset,
    track: Trajectory,
    measure: Measure,
    goal: Count | Reach,
    part: Part = WHOLE,
    pruning: Pruning = EVERY_STAGE,
    exclude: tuple[int, ...] = (),
) -> Explanation:
    """Search with a part of `track`. The value is the nearest distance, or NaN with no hit."""
    scene, unit = Scene(data, track, part), measure.unit(data.unit)
    query, chosen, theta = scene.query, {}, goal.theta if isinstance(goal, Reach) else None
    cascade = _warmed(data, query, measure, pruning)
    if isinstance(goal, Count):
        search: Callable[..., Neighbours] = partial(nearest, k=goal.k)
        formula = f"the {goal.k:,} least of {measure.title}(query, T)"
    else:
        if theta is None:
            near = nearest(data, query, measure, Count().k, exclude=exclude).distances
            theta = chosen["theta"] = rounded_up(near[np.isfinite(near)].max(initial=0))
        search = partial(within, theta=theta)
        formula = f"{measure.title}(query, T) ≤ θ = {text.quantity(theta, unit)}"
    found, seconds = timed(lambda: search(data, query, measure, exclude=exclude, pruning=pruning))
    cutoff = float(found.distances.max(initial=0)) if theta is None else theta
    stages = [
        Stage(spec.label, spec.help, found.removed[spec.name], getattr(pruning, spec.name))
        for spec in Pruning.specs()
        if spec.name in found.removed
    ]
    funnel = Funnel("track", len(data), stages, len(found), seconds)
    steps = [scene.query_step("", formula), _funnel_step(funnel, cascade, found, query, measure, cutoff)]
    if isinstance(measure, SubsequenceDTW):
        ranking, last = _stretch_steps(scene, with_stretches(found, query, measure.cost), measure, formula)
    else:
        ranking = Ranking.of(data, found.indices, found.distances, unit)
        hits = [data[index] for index in found.indices[:MOST_DRAWN]]
        placing: Placing = "centred and scaled" if isinstance(measure, AAL | RST) else "as they lie"
        figures = [scene.hit_map(ranking, hits), thumbnails(ranking, scene.query, hits, placing)]
        caption = _hits_caption(ranking, measure, "track")
        if not (exclude and len(query) == len(track)) and is_manoeuvre(data, query, measure):
            caption += " These are whole tracks; Range query and Best part find so short a query within them."
        last = [Step("Hits", caption, figures, formula)]
    headline = Fact(f"Nearest by {measure.title}", ranking.distance(0) if len(found) else "none")
    facts = [*_label_facts(track, ranking), *funnel.facts]
    return Explanation(
        float(found.distances[0]) if len(found) else np.nan,
        headline if isinstance(goal, Count) else Fact("Within θ", text.counted(len(found), "track")),
        [*steps, *last],
        facts,
        details=replace(ranking, stages=tuple(found.removed)),
        chosen=chosen,
        tables={"Funnel": funnel.table, "Hits": ranking.table},
    )


def _warmed(data: Dataset, query: Trajectory, measure: Measure, pruning: Pruning) -> Cascade | None:
    """Build the index and load the kernels, so that the time shown is the search's own."""
    own = prepared_query(data, query, measure)
    prepared(data, measure)
    if not (theory := theory_of(measure, own.space)).stages:
        return None
    within([query.part(0, 2)], query.part(0, 2), measure, 1e100)
    return Cascade(data, measure, own, theory, pruning)


def _label_facts(track: Trajectory, ranking: Ranking) -> list[Fact]:
    if track.label is None or "label" not in ranking.table.columns:
        return []
    same = int((ranking.table["label"] == track.label).sum())
    return [Fact("With A's label", f"{same:,} of {len(ranking.indices):,}", help=track.label)]


def _hits_caption(ranking: Ranking, measure: Measure, noun: str, plural: str = "") -> str:
    count = len(ranking.indices)
    if not count:
        return f"No other {noun} is near enough. Raise θ, or take another query."
    spread = f"{ranking.distance(0)} to {ranking.distance(count - 1)}" if count > 1 else ranking.distance(0)
    drawn = f" The map shows the first {MOST_DRAWN}." if count > MOST_DRAWN else ""
    found = text.counted(count, noun, plural)
    return f"{found} at {spread} from the query by {measure.title}.{drawn} Click one to make it B."


def _funnel_step(
    funnel: Funnel,
    cascade: Cascade | None,
    found: Neighbours,
    query: Trajectory,
    measure: Measure,
    cutoff: float,
) -> Step:
    unit = measure.unit(found.data.unit)
    cost = f"{funnel.measured:,} of {text.counted(funnel.total, 'track')} had to be measured in full"
    cost += f", and the search took {text.duration(funnel.seconds)}."
    if cascade is None:
        return funnel.step(f"No lower bound is known for {measure.title}, so {cost}", "", [])
    caption = f"{cost} Only true bounds are used, so no hit is lost."
    if isinstance(measure, DTW):
        caption += " LB-Warp is left out, as it can exceed DTW."
    formula = f"bound ≤ {measure.title}, so drop T if\nbound > cutoff = {text.quantity(cutoff, unit)}"
    return funnel.step(caption, formula, [_tightness(cascade, found, query, measure, cutoff)])


def _tightness(
    cascade: Cascade, found: Neighbours, query: Trajectory, measure: Measure, cutoff: float
) -> Figure:
    """The best bound against the true distance, for the first hits and the most promising other tracks."""
    data, hits = found.data, found.indices[:MOST_THUMBNAILS]
    holding = np.flatnonzero(np.isin(cascade.index.order, hits)) // GROUP
    groups = np.union1d(np.argsort(cascade.group_bounds(), kind="stable")[:12], holding)
    tracks, bounds, _ = cascade.sift(groups, np.inf)
    best = np.maximum(bounds[:, -1], cascade.keogh(tracks) if "keogh" in cascade.active else 0)
    own, stored = prepared_query(data, query, measure), prepared(data, measure)
    effort = measure.effort(len(own.points), float(stored.counts[tracks].mean()))
    sample = np.argsort(best, kind="stable")[:: int(len(best) * effort / _SAMPLE_NANOSECONDS / 3) + 1]
    sample = np.union1d(sample, np.flatnonzero(np.isin(tracks, hits)))
    sample = sample[np.argsort(stored.counts[tracks[sample]])]
    tracks, best = tracks[sample], best[sample]
    true, unit = measure.block(own, np.zeros(1, np.int64), stored, tracks)[0], measure.unit(data.unit)
    top = 1.05 * (min(max(3 * cutoff, np.sort(true)[:40][-1]), max(true.max(), cutoff)) or 1)

    def dots(name: str, chosen: np.ndarray, colour: Colour) -> Dots:
        def tip(at: int) -> str:
            values = (text.quantity(column[chosen][at], unit) for column in (best, true))
            return "{}: bound {}, distance {}".format(data.table["id"][int(tracks[chosen][at])], *values)

        return Dots(np.column_stack([true, best])[chosen], 5, name=name, colour=colour, opacity=0.75, tip=tip)

    layers: list[Layer] = [
        Path(np.array([[0, 0], [top, top]]), 1, name="exact", colour="muted"),
        Links(
            np.array([[0, cutoff], [cutoff, 0]]),
            np.array([[top, cutoff], [cutoff, cutoff]]),
            1,
            True,
            name="cutoff",
        ),
        dots("dropped", best > cutoff, "muted"),
        dots("let through", (best <= cutoff) & (true > cutoff), "accent"),
        dots("near enough", true <= cutoff, "good"),
    ]
    axes: dict[str, Any] = {
        "x_unit": unit,
        "y_unit": unit,
        "x_range": (-top / 40, top),
        "y_range": (-top / 40, top),
    }
    title = f"Bounds of {len(tracks):,} {'likely ' * (len(tracks) < len(data))}tracks"
    return Figure(title, layers, "chart", measure.title, "best lower bound", key="bounds", **axes)


def _stretch_steps(
    scene: Scene, found: Stretches, measure: SubsequenceDTW, formula: str
) -> tuple[Ranking, list[Step]]:
    data, unit = scene.data, measure.unit(scene.data.unit)
    columns = {"first point": found.starts, "last point": found.stops - 1}
    ranking = Ranking.of(data, found.indices, found.distances, unit, **columns)
    hits = [found.part(rank) for rank in range(min(len(found), MOST_DRAWN))]
    samples = [range(*span) for span in zip(found.starts[:MOST_DRAWN], found.stops)]
    figures = [
        scene.hit_map(ranking, hits, True, samples),
        thumbnails(ranking, scene.query, hits, "as they lie"),
    ]
    steps = [Step("Hits", _hits_caption(ranking, measure, "stretch", "stretches"), figures, formula)]
    if hits:
        best, (start, stop) = data[found.indices[0]], (int(found.starts[0]), int(found.stops[0]))
        values = profile(scene.query, best, measure.cost)[0]
        caption = (
            f"The warping path may start and end at any point of a track. In {best.id} the cheapest runs from "
            f"point {start:,} to {stop - 1:,} of {len(best):,}, at {ranking.distance(0)}."
        )
        recurrence = f"D(0, j) = 0 for every j\nDTW = min over j of D(n, j)\n   = {ranking.distance(0)}"
        figures = scene.along_best(best, (start, stop), values, unit)
        steps.insert(0, Step("Open ends", caption, figures, recurrence))
    return ranking, steps
