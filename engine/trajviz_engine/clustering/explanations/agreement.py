"""All measures on one pair, and two measures on many pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from trajviz_engine.clustering.distances import GLANCE, Sampling, keeper, pair_effort
from trajviz_engine.clustering.explanations.accuracy import pair_plot
from trajviz_engine.clustering.explanations.clusters import require_two
from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Labels, Layer, Polygons, Step, boxes
from trajviz_engine.core.pair_figures import pair_figure
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.progress import report
from trajviz_engine.core.trajectory import Pair, Trajectory
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.batch import pairwise

BARS, SCATTER = "bars", "scatter"
_FEWEST, _MOST = 8, 80
_DISPUTES = 10


class Rivalry(Parameters):
    against: str | None = parameter(
        None, "The measure to set against the chosen one, with its parameters as last set.", unset="auto"
    )
    ranks: bool = parameter(False, "Plot each pair's rank among the pairs, not its value.", label="Ranks")
    tracks: int | None = parameter(
        None,
        "The scatter has all pairs of this many trajectories, drawn at random.",
        label="Trajectories",
        low=2,
        high=200,
        unset="auto",
    )
    seed: int = parameter(0, "Another seed draws other trajectories.", low=0, slider=(0, 20))


@dataclass(frozen=True, eq=False)
class Agreement:
    """`pairs` holds two positions for each dot of the scatter, and `keys` a measure for each bar."""

    pairs: Ints
    points: Floats
    keys: list[str]


def explain_measures(
    data: Dataset,
    a: Trajectory,
    b: Trajectory,
    measure: Measure,
    measures: Sequence[Measure],
    rivalry: Rivalry,
    selection: ArrayLike = (),
) -> Explanation:
    """`measure` is set against the one of `measures` that `rivalry` names. `details` is an `Agreement`."""
    from scipy.stats import rankdata

    require_two(data)
    value, unit = measure(a, b), measure.unit(data.unit)
    table, notes = _side_by_side(data, a, b, measures, rivalry.seed)
    others = {each.key: each for each in measures if each.key in table["key"] and each.key != measure.key}
    rival = (
        others.get(rivalry.against or "") or others.get("hausdorff") or next(iter(others.values()), measure)
    )
    both = measure, rival
    sampling = Sampling(sample=rivalry.tracks or _affordable(data, both), seed=rivalry.seed)
    tracks = sampling.drawn(len(data))
    pairs = tracks[np.transpose(np.triu_indices(len(tracks), 1))]
    values = np.transpose([keeper(data).derived(_of_pairs, each, sampling, keep=48) for each in both])
    ranks = 100 * (rankdata(values, axis=0) - 0.5) / len(values)
    rho = float(np.corrcoef(ranks.T)[0, 1]) if np.ptp(ranks, axis=0).all() else math.nan
    disputed = np.argsort(-np.abs(ranks[:, 0] - ranks[:, 1]), kind="stable")
    points = ranks if rivalry.ranks else np.where(np.isfinite(values), values, np.nan)
    ids = data.table["id"]

    def tip(index: int) -> str:
        lines = (
            f"{each.title}: {text.quantity(own, each.unit(data.unit))}, rank {rank:.0f} %"
            for each, own, rank in zip(both, values[index], ranks[index])
        )
        return "\n".join([" and ".join(ids.gather(pairs[index])), *lines])

    layers: list[Layer] = [
        Dots(points, 4, name="pairs", colour="muted", opacity=0.4, tip=tip, key=SCATTER),
        Dots(points[disputed[:_DISPUTES]], 8, name="most disputed", colour="bad"),
    ]
    if (lit := np.isin(pairs, selection).all(axis=1)).any():
        layers.append(Dots(points[lit], 8, True, name="both selected"))
    own = np.array([value, rival(a, b)])
    own = 100 * (values < own).mean(axis=0) if rivalry.ranks else own
    if np.isfinite(own).all():
        layers.append(Labels(own[None], ["A, B"], size=9, badge=True, colour="accent"))
    x, y = (each.title + ", rank" * rivalry.ranks for each in both)
    units = ["%" if rivalry.ranks else each.unit(data.unit) for each in both]
    scatter = Figure("Pairs", layers, "chart", x, y, "", units[0], units[1], key=SCATTER, cell=(0, 0, 1, 3))
    first, second = (data[position] for position in pairs[disputed[0]])
    worst = pair_plot("Most disputed", first, second, (first.id, second.id), cell=(0, 3, 1, 2))
    caption = (
        f"Of {len(pairs):,} pairs, the one at the right has rank {ranks[disputed[0], 0]:.0f} % under "
        f"{measure.title} and {ranks[disputed[0], 1]:.0f} % under {rival.title}. Click a dot to make its pair A and B."
    )
    formula = f"ρ = correlation of the ranks\n  = {text.number(rho, 3)}"
    steps = [
        _all_measures(table, Pair.of(a, b), measure),
        Step("Two measures", caption, [scatter, worst], formula),
    ]
    columns = {"a": ids.gather(pairs[:, 0]), "b": ids.gather(pairs[:, 1])}
    numbers = {f"{each.key} ({axis})": values[:, i] for i, (axis, each) in enumerate(zip("xy", both))}
    gap = {"rank gap (%)": ranks[:, 0] - ranks[:, 1]}
    tables = {"Measures": table.drop("key"), "Pairs": pl.DataFrame({**columns, **numbers, **gap})[disputed]}
    chosen, details = (
        {"against": rival.key, "tracks": len(tracks)},
        Agreement(pairs, points, table["key"].to_list()),
    )
    headline = Fact(measure.title, text.quantity(value, unit, 5))
    return Explanation(value, headline, steps, (), notes, 0, chosen, tables, details)


def _affordable(data: Dataset, measures: Sequence[Measure]) -> int:
    effort = sum(pair_effort(data, measure) for measure in measures)
    return int(np.clip(math.sqrt(GLANCE / effort), _FEWEST, _MOST))


def _of_pairs(data: Dataset, measure: Measure, sampling: Sampling) -> Floats:
    some = data.subset(sampling.drawn(len(data)))
    return pairwise(some, measure)[np.triu_indices(len(some), 1)]


def _side_by_side(
    data: Dataset, a: Trajectory, b: Trajectory, measures: Sequence[Measure], seed: int
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each measure that takes this data, and why the others do not."""
    values, refusals = {}, {}
    for done, measure in enumerate(measures):
        report(done / len(measures), measure.title)
        try:
            pair_effort(data, measure)
            values[measure] = measure(a, b)
        except InputError as error:
            refusals[measure.title] = str(error)
    sampling, rows = Sampling(sample=_affordable(data, list(values)), seed=seed), []
    for measure, value in values.items():
        try:
            others = keeper(data).derived(_of_pairs, measure, sampling, keep=48)
        except InputError as error:
            refusals[measure.title] = str(error)
            continue
        rank = 100 * float((others < value).mean() + (others == value).mean() / 2)
        rows.append(
            (
                measure.key,
                measure.title,
                value,
                measure.unit(data.unit),
                rank,
                len(others),
                text.settings(measure),
            )
        )
    names = ["key", "measure", "value", "unit", "rank (%)", "pairs", "parameters"]
    notes = [
        f"{', '.join(title for title in refusals if refusals[title] == reason)}: {reason}"
        for reason in dict.fromkeys(refusals.values())
    ]
    if not rows:
        raise InputError(" ".join(notes))
    return pl.DataFrame(rows, names, orient="row"), notes


def _all_measures(table: pl.DataFrame, pair: Pair, measure: Measure) -> Step:
    ranks, y = table["rank (%)"].to_numpy(), -np.arange(len(table), dtype=np.float64)
    texts = [text.quantity(value, unit) for value, unit in zip(table["value"], table["unit"])]

    def tip(index: int) -> str:
        row = table.row(index, named=True)
        return f"{row['measure']}: {texts[index]}, rank {ranks[index]:.1f} %\n{row['parameters']}".strip()

    bars, own = boxes(0, y - 0.1, ranks, y + 0.1), (table["key"] == measure.key).to_numpy()
    layers = [
        Polygons(boxes(0, y - 0.36, 100, y + 0.36), 0.25, 0.0, colour="faint", tip=tip, key=BARS),
        Polygons(bars[~own], 0.7, 0.0, colour="muted"),
        Polygons(bars[own], 0.9, 0.0, name="chosen", colour="accent"),
        Dots(np.c_[ranks, y][~own], 9, colour="muted"),
        Dots(np.c_[ranks, y][own], 11, colour="accent"),
        Labels(np.c_[np.full(len(y), 119), y], texts),
    ]
    chart = Figure(
        "A and B under every measure",
        layers,
        "chart",
        "pairs that are nearer",
        "measure",
        x_unit="%",
        x_range=(-3, 138),
        x_ticks={float(share): str(share) for share in range(0, 101, 25)},
        y_ticks=dict(zip(y.tolist(), table["measure"])),
        key=BARS,
        cell=(0, 0, 1, 3),
    )
    low, high = (table["measure"][int(index)] for index in (ranks.argmin(), ranks.argmax()))
    verdict = f"They are most alike under {low} and least under {high}."
    if np.ptp(ranks) < 5:  # the order of such ranks is chance
        verdict = "All measures rank them much the same."
    caption = (
        f"The units differ, so a bar is the share of {table['pairs'][0]:,} random pairs that are nearer than A and B. "
        f"{verdict} Click a bar to choose its measure."
    )
    formula = f"rank = pairs nearer / pairs\n{low}: {ranks.min():.1f} %\n{high}: {ranks.max():.1f} %"
    return Step("All measures", caption, [chart, pair_figure(pair, "The pair", cell=(0, 3, 1, 2))], formula)
