"""The Lab: a measure's properties, its sensitivity curves, and the sources' experiments."""

import shutil
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import polars as pl
from PySide6.QtWidgets import QFileDialog

from trajviz.jobs import Jobs
from trajviz.state import Document, Pick, Section, State, measure_section, ready
from trajviz.views.base import View
from trajviz.views.lab.own_measures import OwnMeasures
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
from trajviz_engine.lab.sensitivity import Sensitivity

CHECK, SENSITIVITY, EXPERIMENT = "Check", "Sensitivity", "Experiments"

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
CHOICE = Section("lab.choice", Choice, "Experiment")
_SHOWN = "lab.shown"


class LabView(View):
    name = "lab"
    modes = CHECK, SENSITIVITY, EXPERIMENT

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self.own = OwnMeasures(self, state, jobs)
        self._opening = jobs.slot("Opening the counter-example")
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
        self.split.setSizes([1000, 280])
        self.extras.addWidget(self.about)
        self.table.rows_selected.connect(self._row_chosen)

    @property
    def uses_pair(self) -> bool:  # type: ignore[override]
        return self.mode != EXPERIMENT

    def _experiment(self) -> Section[Experiment]:
        key = self.state.get(CHOICE).experiment
        return Section(f"lab.experiment.{key}", EXPERIMENTS[key], EXPERIMENTS[key].title)

    def sections(self) -> Sections:
        if self.mode == EXPERIMENT:
            return CHOICE, self._experiment()
        return (MEASURE, CHECKING) if self.mode == CHECK else (MEASURE, RIVALS, DISTURBING)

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
        if self.mode == EXPERIMENT:
            experiment = state.get(self._experiment())
            self.about.setText(experiment.__doc__ or "")
            on_sample = state.get(CHOICE).data == "its_sample"
            return partial(run_on_sample, experiment) if on_sample else partial(experiment.run, state.data)
        if self.mode == CHECK:
            return partial(
                explain_check, state.measure, state.get(CHECKING), self._shown_property, state.a, state.b
            )
        keys = dict.fromkeys([state.measure_key, *filter(None, state.get(RIVALS).values().values())])
        measures = [state.get(measure_section(key)) for key in keys]
        return partial(explain_sensitivity, measures, state.a, state.b, state.get(DISTURBING))

    def present(self, explanation: Explanation | None) -> None:
        checked = self._checked()
        self.beside.setVisible(checked is not None)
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
            self.table.select(pl.Series([verdicts.index(checked.shown)]).to_numpy())
            self.open_pair.setEnabled(checked.shown.example is not None)

    def _checked(self) -> Checked | None:
        details = self.explanation and self.explanation.details
        return details if isinstance(details, Checked) else None

    def _row_chosen(self, rows: list[int]) -> None:
        if len(rows) and (checked := self._checked()):
            self.state.store(_SHOWN, property=list(checked.report.verdicts)[rows[0]])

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
