"""Nearest-neighbour accuracy: the confusion matrix, each label's share, and how close each call was."""

from dataclasses import dataclass
from pathlib import Path as FilePath
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from trajviz_engine.clustering.classifying import Classification, Trial, classified
from trajviz_engine.clustering.distances import GLANCE, pair_effort
from trajviz_engine.compiled import Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import (
    Dots,
    Explanation,
    Fact,
    Figure,
    Labels,
    Layer,
    Matrix,
    Path,
    Polygons,
    Scale,
    Step,
    boxes,
)
from trajviz_engine.core.pair_figures import drawable, space_figure
from trajviz_engine.core.text import shortened
from trajviz_engine.core.trajectory import Pair, Trajectory
from trajviz_engine.io.reading import read
from trajviz_engine.measures.base import Measure

CONFUSION, MARGINS = "confusion", "margins"
_FEWEST_TESTS, _MOST_TESTS = 20, 5_000
_MOST_NAMED = 32


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A classification, and the way from its figures to its pairs. A case is an index into its arrays."""

    result: Classification
    plotted: Ints
    """The case of each dot among the margins."""

    def case_in(self, row: int, column: int) -> int | None:
        """The case of a cell of the drawn matrix, whose first row is the last label, with the least distance."""
        found = self.result
        cases = np.flatnonzero((found.truth == len(found.classes) - 1 - row) & (found.predicted == column))
        return int(cases[np.minimum(found.to_own, found.to_other)[cases].argmin()]) if len(cases) else None

    def tracks(self, case: int) -> tuple[Trajectory, Trajectory]:
        return self.result.test[self.result.tested[case]], self.result.train[self.result.neighbours[case]]

    def describe(self, case: int) -> str:
        found, (tested, nearest) = self.result, self.tracks(case)
        truth, predicted = found.classes[found.truth[case]], found.classes[found.predicted[case]]
        return f"{tested.id} ({truth}) is nearest to {nearest.id} ({predicted})"


def pair_plot(title: str, a: Trajectory, b: Trajectory, names: tuple[str, str], **options: Any) -> Figure:
    """Two tracks as they lie, in the colours that they get on becoming A and B."""
    pair = Pair.of(a, b)
    layers = [
        Path(drawable(pair.flat_a), name=names[0], colour="a", arrows=a.dims > 1),
        Path(drawable(pair.flat_b), name=names[1], colour="b", arrows=a.dims > 1),
    ]
    if a.dims == 1:
        return Figure(title, layers, "chart", "sample", "value", **options)
    return space_figure(title, layers, pair.unit, **options)


def explain_accuracy(
    data: Dataset, measure: Measure, trial: Trial, test_file: str | None = None, selection: ArrayLike = ()
) -> Explanation:
    """`data` is the training set if there is a `test_file`. `details` is a `Verdicts`."""
    affordable = 3 * GLANCE / pair_effort(data, measure) / len(data)
    trial = trial.replace(tests=trial.tests or int(np.clip(affordable, _FEWEST_TESTS, _MOST_TESTS)))
    other = None
    if test_file is not None:
        if not FilePath(test_file).is_file():
            raise InputError(f"The test file {test_file!r} is not there. Choose another, or drop it.")
        other = data.derived(_read, test_file, FilePath(test_file).stat().st_mtime_ns, keep=1)
    found = data.derived(classified, measure, trial, other, keep=4)
    verdicts = Verdicts(found, np.flatnonzero(np.isfinite(found.to_own) & np.isfinite(found.to_other)))
    chosen = np.isin(found.tested, selection if other is None else ())
    share = text.percent(found.accuracy)
    formula = f"accuracy = right / tested\n  = {found.correct:,} / {len(found.tested):,} = {share}"
    steps = [_confusion(verdicts, measure, formula), _by_label(found, formula)]
    if len(verdicts.plotted):
        steps.append(_margins(verdicts, measure, np.flatnonzero(chosen), formula))
    help = "Wilson's interval, which takes the tests as independent."
    facts = [
        Fact("Protocol", found.protocol),
        Fact("95 % interval", " to ".join(map(text.percent, found.interval)), help=help),
    ]
    notes = list(found.notes)
    if other is not None and (dropped := sum(other.source.dropped.values())):
        notes.append(f"Reading the test file left out {text.counted(dropped, 'row')}.")
    table = found.table()
    tables = {"Predictions": table, "Mistakes": table.filter(pl.Series(~found.right))}
    taken = {"tests": len(found.tested)}
    return Explanation(
        found.accuracy, Fact("Accuracy", share), steps, facts, notes, 0, taken, tables, verdicts
    )


def _read(data: Dataset, path: str, changed: int) -> Dataset:
    """`data` and `changed` only decide where and for how long the file is remembered."""
    return read(path)


def _ticks(classes: list[str], numbered: bool) -> dict[float, str]:
    """For rows that run downwards."""
    some = range(0, len(classes), (len(classes) - 1) // _MOST_NAMED + 1)
    return {-1.0 - i: shortened(classes[i], 20) + f"  {i + 1}" * numbered for i in some}


def _confusion(verdicts: Verdicts, measure: Measure, formula: str) -> Step:
    found = verdicts.result
    counts, classes, size = found.confusion, found.classes, len(found.classes)
    numbered = max(map(len, classes)) > 2  # longer names do not fit under a column

    def tip(index: int) -> str:
        row, column = divmod(index, size)
        count, case = counts[size - 1 - row, column], verdicts.case_in(row, column)
        words = f"{classes[size - 1 - row]} taken for {classes[column]}: {count:,}"
        return words if case is None else f"{words}\n{verdicts.describe(case)}"

    box, wrong = (0.5, -size - 0.5, size + 0.5, -0.5), counts * ~np.eye(size, dtype=bool)

    def cells(values: Ints, scale: Scale, **options: Any) -> Matrix:
        shown = np.where(values > 0, values, np.nan)[::-1]
        return Matrix(shown, box, scale, cell_text="{:.0f}".format, **options)

    layers = [
        cells(
            counts - wrong,
            Scale("right", 0, max(counts.diagonal().max(), 1), "density"),
            tip=tip,
            key=CONFUSION,
        )
    ]
    if wrong.any():  # the scale's end stays unused, being as dark as the diagonal
        layers.append(cells(wrong, Scale("wrong", 0, 1.5 * wrong.max() // 1 + 1, "heat")))
    every = (size - 1) // 20 + 1
    columns = {i + 1.0: str(i + 1) if numbered else classes[i] for i in range(0, size, every)}
    figures = [
        Figure(
            "Tests",
            layers,
            "chart",
            "predicted label" + ", by number" * numbered,
            "true label",
            x_range=box[::2],
            y_range=box[1::2],
            x_ticks=columns,
            y_ticks=_ticks(classes, numbered),
            key=CONFUSION,
            cell=(0, 0, 1, 7),
        )
    ]
    row, column = divmod(int(wrong.argmax()), size)
    caption = f"Each test gets the label of its nearest trajectory under {measure.title}. "
    if wrong.any() and (case := verdicts.case_in(size - 1 - row, column)) is not None:
        names = f"tested: {classes[row]}", f"nearest: {classes[column]}"
        figures.append(pair_plot("Commonest mistake", *verdicts.tracks(case), names, cell=(0, 7, 1, 3)))
        caption += f"Most often {shortened(classes[row], 30)} is taken for {shortened(classes[column], 30)}. "
    return Step("Confusion", caption + "Click a cell to see the measure work on its pair.", figures, formula)


def _by_label(found: Classification, formula: str) -> Step:
    totals, right = found.confusion.sum(axis=1), found.confusion.diagonal()
    labels = np.flatnonzero(totals)
    labels = labels[np.argsort(right[labels] / totals[labels], kind="stable")][:_MOST_NAMED]
    shares, y = 100 * right[labels] / totals[labels], -1.0 - np.arange(len(labels))
    layers = [
        Polygons(boxes(0, y - 0.38, shares, y + 0.38), 0.8, 0.0, colour=0),
        Path(np.c_[[100 * found.accuracy] * 2, [-0.4, y[-1] - 0.6]], 1.2, True, name="all labels"),
        Labels(np.c_[np.full(len(y), 107), y], [f"{right[i]:,} / {totals[i]:,}" for i in labels], size=10),
    ]
    title = "Each label" if len(labels) == np.count_nonzero(totals) else f"The {len(labels)} hardest labels"
    figure = Figure(
        title,
        layers,
        "chart",
        "right",
        "label",
        x_unit="%",
        x_range=(0, 114),
        x_ticks={float(share): str(share) for share in range(0, 101, 20)},
        y_ticks=_ticks([found.classes[label] for label in labels], False),
    )
    hardest = shortened(found.classes[labels[0]], 30)
    caption = f"The hardest label is {hardest}, with {text.percent(shares[0] / 100)} right."
    return Step(
        "Labels", caption if shares[0] < 100 else "Every test of every label is right.", [figure], formula
    )


def _margins(verdicts: Verdicts, measure: Measure, selected: Ints, formula: str) -> Step:
    found, cases = verdicts.result, verdicts.plotted
    points, right = np.c_[found.to_own, found.to_other][cases], found.right[cases]
    layers: list[Layer] = [
        Path(
            np.outer([points.min(), points.max(axis=0).min()], [1, 1]),
            1.2,
            True,
            name="a tie",
            colour="muted",
        ),
        Dots(points[right], 5, name="right", colour="good", opacity=0.55),
        Dots(points[~right], 6, name="wrong", colour="bad", opacity=0.8),
        Dots(points, opacity=0.0, key=MARGINS, tip=lambda index: verdicts.describe(cases[index])),
    ]
    if (lit := np.isin(cases, selected)).any():
        layers.append(Dots(points[lit], 10, True, name="selected"))
    unit = measure.unit(found.train.unit)
    axes = "to the nearest of its own label", "to the nearest of another label", "", unit, unit
    caption = (
        "Tests above the diagonal are right, and the farther from it the safer. Click one to open its pair."
    )
    return Step("Margins", caption, [Figure("Each test", layers, "chart", *axes, key=MARGINS)], formula)
