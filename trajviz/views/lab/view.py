"""The Lab: a measure's properties, its sensitivity and its rank, and the sources' experiments."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import polars as pl
from PySide6.QtWidgets import QFileDialog

from trajviz.jobs import Jobs
from trajviz.state import Document, Pick, Section, State, measure_section, ready
from trajviz.views.base import View
from trajviz.views.lab.own_measures import OwnMeasures
from trajviz.widgets import theme
from trajviz.widgets.canvas.gestures import Pointer
from trajviz.widgets.controls import button, column, holder, label
from trajviz.widgets.file_dialogs import ask_save_path
from trajviz.widgets.settings_panel import MEASURE, Sections
from trajviz.widgets.table import Table
from trajviz_engine import MEASURES, Dataset, InputError, Trajectory
from trajviz_engine.core.dataset import Source
from trajviz_engine.core.figures import Explanation
from trajviz_engine.core.files import replacing
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.resources import resource
from trajviz_engine.lab.checking import Checking, tracks_of
from trajviz_engine.lab.experiments.base import Experiment
from trajviz_engine.lab.experiments.registry import EXPERIMENTS, run_on_sample
from trajviz_engine.lab.explanations.checks import OWN_PAIR, Checked, explain_check
from trajviz_engine.lab.explanations.curves import explain_sensitivity
from trajviz_engine.lab.explanations.ranks import ROWS, explain_ranking
from trajviz_engine.lab.ranking import Contest, Ranking
from trajviz_engine.lab.sensitivity import Sensitivity
from trajviz_engine.samples.catalogue import SAMPLES

CHECK, SENSITIVITY, RANKING, EXPERIMENT = "Check", "Sensitivity", "Ranking", "Experiments"

if TYPE_CHECKING:
    MeasureKey: TypeAlias = str
    ExperimentKey: TypeAlias = str
else:
    MeasureKey, ExperimentKey = Literal[tuple(MEASURES)], Literal[tuple(EXPERIMENTS)]


class Rivals(Parameters):
    second: MeasureKey | None = parameter(
        "rst", "Another measure to draw, with its parameters from other views."
    )
    third: MeasureKey | None = parameter("hausdorff", "Another measure to draw.")
    fourth: MeasureKey | None = parameter("lcss", "Another measure to draw.")


class Choice(Parameters):
    experiment: ExperimentKey = parameter(next(iter(EXPERIMENTS)), "The experiment to rerun.")
    data: Literal["its_sample", "the_open_data"] = parameter("its_sample", "What to run it on.")


CHECKING = Section("lab.checking", Checking, "Cases")
DISTURBING = Section("lab.sensitivity", Sensitivity, "Disturbance")
RIVALS = Section("lab.rivals", Rivals, "Compare with")
CONTEST = Section("lab.contest", Contest, "Sample")
CHOICE = Section("lab.choice", Choice, "Experiment")
_SHOWN = "lab.shown"
_TABLE_WIDTH = 280


class LabView(View):
    name = "lab"
    modes = CHECK, SENSITIVITY, RANKING, EXPERIMENT

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self.own = OwnMeasures(self, state, jobs)
        self._opening = jobs.slot("Opening the counter-example")
        self._subject: object = None
        self._file_buttons = [
            button("Load a measure…", "Run a Python file that defines distance(a, b)", self._ask_file),
            button("Try an example…", "Save and load a measure with a planted fault", self._copy_example),
        ]
        for widget in self._file_buttons:
            self.tools.addWidget(widget)
        self.table, self.about = Table(jobs), label(role="muted", wrap=True)
        self.open_pair = button(
            "Open as A and B", "Drag its points, or see it in other views", self._open_example
        )
        self.beside = holder(column(self.table, self.open_pair, margin=4))
        self.split.addWidget(self.beside)
        self._share_width(1000)
        self.extras.addWidget(self.about)
        self.table.rows_selected.connect(self._row_chosen)
        self.board.clicked.connect(self._bar_clicked)

    def _share_width(self, figures: int) -> None:
        self.beside.setMinimumWidth(width := round(_TABLE_WIDTH * theme.current().zoom))
        self.split.setSizes([figures, width])

    def rescale(self) -> None:
        super().rescale()
        self._share_width(self.width())
        self.table.show_frame(pl.DataFrame())  # the next result then fits the columns to the new type

    @property
    def uses_pair(self) -> bool:  # type: ignore[override]
        return self.mode in (CHECK, SENSITIVITY)

    def _experiment(self) -> Section[Experiment]:
        choice = self.state.get(CHOICE)
        kind, on_open_data = EXPERIMENTS[choice.experiment], choice.data == "the_open_data"
        return Section(f"lab.experiment.{choice.experiment}", kind, kind.title, on_open_data=on_open_data)

    def sections(self) -> Sections:
        if self.mode == EXPERIMENT:
            section = self._experiment()
            return replace(CHOICE, hidden=() if section.kind.uses_data else ("data",)), section
        if self.mode == RANKING:
            return MEASURE, CONTEST
        return (MEASURE, CHECKING) if self.mode == CHECK else (MEASURE, RIVALS, DISTURBING)

    def watches(self, key: str) -> bool:
        return super().watches(key) or (self.mode in (SENSITIVITY, RANKING) and key.startswith("measure."))

    def topic(self) -> object:
        if self.mode == EXPERIMENT:
            return self._experiment().key
        return self.mode, self.mode == CHECK and self._shown_property

    @property
    def _shown_property(self) -> str:
        return str(self.state.settings.get(_SHOWN, {}).get("property", ""))

    def request(self) -> partial[Explanation]:
        state = self.state
        for widget in self._file_buttons:
            widget.setVisible(self.mode != EXPERIMENT)
        self.about.setVisible(self.mode == EXPERIMENT)
        self._drop_other_subject()
        if self.mode == EXPERIMENT:
            return self._experiment_request()
        if self.mode == CHECK:
            asked = state.measure, state.get(CHECKING)
            if self.shown_request is not None and self.shown_request.args[:2] != asked:
                self.beside.setEnabled(False)  # verdicts from before an edit are grey until the new ones come
                self.table.mark({})
            return partial(explain_check, *asked, self._shown_property, state.a, state.b)
        others = MEASURES if self.mode == RANKING else filter(None, state.get(RIVALS).values().values())
        measures = [state.get(measure_section(key)) for key in dict.fromkeys([state.measure_key, *others])]
        if self.mode == RANKING:
            return partial(explain_ranking, state.data, measures, state.get(CONTEST))
        return partial(explain_sensitivity, measures, state.a, state.b, state.get(DISTURBING))

    def _drop_other_subject(self) -> None:
        """These jobs take seconds, during which one measure's verdicts must not stand under another's name."""
        subject = self.mode, self.mode == CHECK and self.state.measure_key, self.state.get(CHOICE)
        if subject != self._subject:
            self._subject = subject
            self._clear()

    def _experiment_request(self) -> partial[Explanation]:
        experiment = self.state.get(self._experiment())
        on_sample = self.state.get(CHOICE).data == "its_sample"
        where = f" It runs on the sample “{SAMPLES[experiment.sample].title}”."
        self.about.setText(f"{experiment.__doc__}{where * (on_sample and experiment.uses_data)}")
        return partial(run_on_sample, experiment) if on_sample else partial(experiment.run, self.state.data)

    def present(self, explanation: Explanation | None) -> None:
        checked = self._checked()
        self.beside.setVisible(checked is not None)
        self.beside.setEnabled(True)
        if checked is not None:
            verdicts = list(checked.report.verdicts.values())
            rows = [
                (v.law.title, f"{'✓' if v.holds else '✗'} {v.summary.removesuffix(' cases')}")
                for v in verdicts
            ]
            frame = pl.DataFrame(rows, ["property", "cases"], orient="row")
            self.table.setAccessibleName("Verdicts")
            if not frame.equals(self.table.rows.frame):
                self.table.show_frame(frame)
            self.table.mark({row: ("", "bad") for row, verdict in enumerate(verdicts) if not verdict.holds})
            self.table.select(np.array([verdicts.index(checked.shown)]))
            self.open_pair.setEnabled(checked.shown.example is not None)

    def _checked(self) -> Checked | None:
        details = self.explanation and self.explanation.details
        return details if isinstance(details, Checked) else None

    def _row_chosen(self, rows: list[int]) -> None:
        if len(rows) and (checked := self._checked()):
            self.state.store(_SHOWN, property=list(checked.report.verdicts)[rows[0]])

    def _bar_clicked(self, pointer: Pointer) -> None:
        ranking = self.explanation and self.explanation.details
        if isinstance(ranking, Ranking) and pointer.hit is not None and pointer.hit.layer.key == ROWS:
            self.state.choose_measure(ranking.scores[pointer.hit.index].measure.key)

    def _open_example(self) -> None:
        checked, state = self._checked(), self.state
        if checked is None or (example := checked.shown.example) is None:
            return
        tracks = [Trajectory(points, id=f"example {name}") for name, points in tracks_of(example).items()]
        a, b = tracks[0], tracks[min(1, len(tracks) - 1)]
        # Parameters that were suggested from the data must not change with it.
        state.set(measure_section(state.measure_key), **checked.report.measure.values())
        state.store(_SHOWN, property=checked.shown.law.name)

        def show(document: Document) -> None:
            state.edit("Open the Counter-example", document)
            self.open_at(OWN_PAIR)

        if not state.data.geographic and state.data.dims == a.dims:
            show(Document(state.data, Pick(a), Pick(b), state.document.selection))
        else:  # A and B must be comparable with the data, so the example becomes the data until it is undone
            data = Dataset.from_arrays(tracks).replace(source=Source("Counter-example", synthetic=True))
            self._opening.submit(lambda: Document(ready(data), Pick(a), Pick(b)), show)

    def _ask_file(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Run a measure file", "", "Python (*.py)")[0]:
            self.own.load(Path(path))

    def _copy_example(self) -> None:
        if path := ask_save_path(self, "Save a copy to edit", "faulty_frechet", {".py": "Python"}):
            try:
                with replacing(path) as draft:
                    shutil.copyfile(resource("measures", "faulty_frechet.py"), draft)
            except InputError as error:
                self.jobs.report_failure(error)
            else:
                self.own.load(path)
