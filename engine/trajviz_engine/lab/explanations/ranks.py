"""A ranking of measures, drawn: the accuracies, the labels that each finds hard, and one measure's mistakes."""

from collections.abc import Sequence

import numpy as np

from trajviz_engine.clustering.explanations.shapes import outline
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import (
    Colour,
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Matrix,
    Path,
    Polygons,
    Scale,
    Step,
    boxes,
)
from trajviz_engine.core.text import shortened
from trajviz_engine.lab.ranking import Contest, Ranking, Score, rank_measures
from trajviz_engine.maps.colouring import in_natural_order
from trajviz_engine.measures.base import Measure

ROWS = "measures"
"""The key of the layer that has an element for each score."""
_CHANCE = 0.05
_MOST_LABELS, _MOST_MISTAKES, _COLUMNS = 20, 12, 3


def explain_ranking(data: Dataset, measures: Sequence[Measure], contest: Contest) -> Explanation:
    """The first measure is the one under study."""
    ranking, measure = rank_measures(data, measures, **contest.values()), measures[0]
    if measure in ranking.refusals:
        raise ranking.refusals[measure]
    own = next(score for score in ranking.scores if score.measure == measure)
    place = 1 + sum(score.accuracy > own.accuracy for score in ranking.scores)
    count, labels = len(ranking.tracks), ranking.tracks.table["label"].n_unique()
    refused: dict[str, list[str]] = {}
    for other, error in ranking.refusals.items():
        refused.setdefault(str(error), []).append(other.title)
    return Explanation(
        own.accuracy,
        Fact(measure.title, f"{text.percent(own.accuracy)}, rank {place} of {len(ranking.scores)}"),
        [_accuracies(ranking, own), _by_label(ranking), _mistakes(ranking, own)],
        [
            Fact("95 % interval", " to ".join(map(text.percent, own.interval))),
            Fact("Tracks", f"{count:,} of {len(data):,}"),
            Fact("Labels", f"{labels:,} of {data.table['label'].drop_nulls().n_unique():,}"),
        ],
        [
            "Each measure has its parameters as last set. Click a bar to choose its measure.",
            *(f"{', '.join(titles)}: {reason}" for reason, titles in refused.items()),
        ],
        opening=0,
        chosen={"tracks": count, "apart": ranking.apart},
        tables={"Ranking": ranking.table()},
        details=ranking,
    )


def _row_names(ranking: Ranking) -> dict[float, str]:
    return {-float(row): shortened(score.measure.title, 22) for row, score in enumerate(ranking.scores)}


def _accuracies(ranking: Ranking, own: Score) -> Step:
    scores = ranking.scores
    y, shares = -np.arange(len(scores), dtype=np.float64), 100 * np.array([s.accuracy for s in scores])
    low, high = 100 * np.array([score.interval for score in scores]).T
    bars, chosen = boxes(0, y - 0.32, shares, y + 0.32), np.array([score is own for score in scores])
    tips = [f"{score.measure.title} {text.settings(score.measure)}".strip() for score in scores]
    layers = [
        Polygons(boxes(0, y - 0.32, 100, y + 0.32), 0.25, 0, colour="faint", tip=tips.__getitem__, key=ROWS),
        Polygons(bars[~chosen], 0.55, 0, colour="muted"),
        Polygons(bars[chosen], 0.9, 0, name="chosen", colour="accent"),
        Links(np.c_[low, y], np.c_[high, y], 1.5, name="95 % interval"),
        Labels(np.c_[np.full(len(y), 107), y], [text.percent(score.accuracy) for score in scores]),
    ]
    figure = Figure(
        "Nearest neighbour has the label",
        layers,
        "chart",
        "accuracy",
        "measure",
        x_unit="%",
        x_range=(0, 114),
        x_ticks={float(share): str(share) for share in range(0, 101, 20)},
        y_ticks=_row_names(ranking),
    )
    count = len(own.right)
    nearest = "other one" if ranking.apart == "id" else f"one of another {ranking.apart}"
    caption = f"Each of {count:,} tracks takes the label of the nearest {nearest}."
    formula = f"accuracy = {own.right.sum():,} / {count:,}"
    if rival := next((score for score in scores if score is not own), None):
        won, lost, chance = own.against(rival)
        outcome = (
            f"wins {won} and loses {lost}, which {'may' if chance > _CHANCE else 'can hardly'} be chance"
        )
        caption += (
            f" Against {rival.measure.title}, the best of the others, {own.measure.title} "
            f"{outcome if won or lost else 'ties on every track'}."
        )
        formula += f"\nagainst {rival.measure.title}: +{won}, −{lost}\nMcNemar's p = {text.number(chance, 2)}"
    return Step("Accuracy", caption, [figure], formula)


def _by_label(ranking: Ranking) -> Step:
    labels = ranking.tracks.table["label"]
    names, right = in_natural_order(labels), np.array([score.right for score in ranking.scores])
    members = [(labels == name).to_numpy() for name in names]
    missed = 100 * np.array([1 - right[:, each].mean(axis=1) for each in members])
    hardest = np.argsort(-missed.mean(axis=1), kind="stable")[:_MOST_LABELS]
    columns = len(ranking.scores)

    def tip(cell: int) -> str:
        label, score = hardest[::-1][cell // columns], ranking.scores[cell % columns]
        wrong = (~score.right[members[label]]).sum()
        return f"{score.measure.title} misses {wrong} of {members[label].sum()} of “{names[label]}”"

    cells = Matrix(
        missed[hardest[::-1]],
        (-0.5, 0.5 - len(hardest), columns - 0.5, 0.5),
        Scale("missed", 0, 100, "heat", lambda value: f"{value:.0f} %"),
        cell_text=lambda value: f"{value:.0f}" if value else "",
        tip=tip,
    )
    # The names are too long for ticks, so they alternate between two lines.
    titles = [shortened(score.measure.title, 16) for score in ranking.scores]
    places = np.c_[np.arange(columns), np.full(columns, 0.5)]
    heads = [Labels(places[line::2], titles[line::2], (0, 10 + 15 * line)) for line in range(min(2, columns))]
    figure = Figure(
        "Tracks missed (%)",
        [cells, *heads],
        "chart",
        "measure, the best first",
        "label, the hardest first",
        x_ticks={float(column): str(column + 1) for column in range(columns)},
        y_range=(0.5 - len(hardest), 0.5 + 0.13 * len(hardest)),
        y_ticks={-float(row): shortened(names[label], 18) for row, label in enumerate(hardest)},
    )
    caption = "A label that one measure alone misses shows what that measure overlooks."
    left_out = f" These are the hardest {len(hardest)} of {len(names)}." * (len(names) > len(hardest))
    return Step("By label", caption + left_out, [figure])


def _mistakes(ranking: Ranking, own: Score) -> Step:
    tracks, title = ranking.tracks, own.measure.title
    wrong = np.flatnonzero(~own.right)
    if not len(wrong):
        shown = tracks.table["label"].arg_unique().to_numpy()[:_MOST_MISTAKES]
        caption = f"{title} makes no mistake. Here is a track of each label beside its nearest neighbour."
    else:
        solvers = np.sum([score.right for score in ranking.scores], axis=0)
        shown = wrong[np.argsort(-solvers[wrong], kind="stable")][:_MOST_MISTAKES]
        caption = (
            f"{title} makes {text.counted(len(wrong), 'mistake')}. First come those that most other measures "
            "avoid. Each track is drawn at its own scale."
        )
    layers: list[Layer] = []
    sides: tuple[tuple[str, Colour], ...] = ("track", "a"), ("its nearest neighbour", "b")
    for number, track in enumerate(shown):
        row, column = divmod(number, _COLUMNS)
        for side, (position, (name, colour)) in enumerate(zip((track, own.neighbours[track]), sides)):
            place, one = np.array([3.7 * column + 1.6 * side, -1.6 * row]), tracks[int(position)]
            points, tips = outline(tracks, int(position)) + place, [one.id] * len(one)
            layers += [
                Path(points, arrows=True, name="" if number else name, colour=colour, tip=tips.__getitem__),
                Labels(place[None] - (0, 0.7), [shortened(str(one.label), 15)], colour="muted"),
            ]
    return Step("Mistakes", caption, [Figure("Nearest neighbours", layers, axes=False)])
