"""What groups are there, how well does a measure tell labels apart, and where do measures disagree?"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from PySide6.QtWidgets import QFileDialog

from trajviz.jobs import Jobs, error_text
from trajviz.state import Document, Section, State, measure_section
from trajviz.views.base import View
from trajviz.widgets.canvas.gestures import Pointer, Stroke
from trajviz.widgets.controls import button, column, discard, label, plain_action_text, row
from trajviz.widgets.form import Form
from trajviz.widgets.settings_panel import MEASURE, Sections
from trajviz_engine import MEASURES, Dataset
from trajviz_engine.clustering.classifying import Trial, columns_of, values_of
from trajviz_engine.clustering.distances import Sampling
from trajviz_engine.clustering.explanations.accuracy import CONFUSION, MARGINS, explain_accuracy
from trajviz_engine.clustering.explanations.agreement import BARS, SCATTER, Rivalry, explain_measures
from trajviz_engine.clustering.explanations.cards import CARDS
from trajviz_engine.clustering.explanations.clusters import explain_clusters
from trajviz_engine.clustering.explanations.heatmap import HEATMAP
from trajviz_engine.clustering.explanations.layout import Picture, explain_embedding
from trajviz_engine.clustering.explanations.picking import lassoed
from trajviz_engine.clustering.grouping import Clustering, clustered
from trajviz_engine.clustering.partitions import Grouping
from trajviz_engine.core.figures import Explanation
from trajviz_engine.core.text import shortened, unused
from trajviz_engine.maps.colouring import in_natural_order

CLUSTERS, EMBEDDING, ACCURACY, SIDE_BY_SIDE = "Clusters", "Embedding", "Accuracy", "Measures"

GROUPING = Section("compare.grouping", Grouping, "Clustering")
SAMPLING = Section("compare.sampling", Sampling, "Sample")
PICTURE = Section("compare.picture", Picture, "Embedding")
TRIAL = Section("compare.trial", Trial, "Test")
RIVALRY = Section("compare.rivalry", Rivalry, "Two measures")
_TEST_FILE = "compare.test"
_MOST_OFFERED = 200
_ROUTE_MEASURE, _ROUTE_GLANCES = "hausdorff", 60


class CompareView(View):
    name = "compare"
    modes = CLUSTERS, EMBEDDING, ACCURACY, SIDE_BY_SIDE
    uses_selection = True
    refits = False

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self._selecting, self._keeping = jobs.slot("Selecting"), jobs.slot("Assigning clusters")
        self._sizing = jobs.slot("Routes")
        self.routes = button(
            "Routes", "Group by where tracks go: Hausdorff and density, on a large sample", self._find_routes
        )
        self.lasso = button("Lasso", "Draw round trajectories to select them", self._toggle_lasso)
        self.lasso.setCheckable(True)
        self.outliers = button("Outliers", "Select the outliers", self._select_outliers)
        self.keep = button("Keep", "Make the clusters an attribute, and colour the map by it", self._keep)
        for widget in self.routes, self.lasso, self.outliers, self.keep:
            self.tools.addWidget(widget)
        # These forms offer choices that come from the data, which the settings panel knows nothing of.
        self.form: Form | None = None
        self._built_for: object = None
        self._heading, self._form_place = label(role="heading"), column()
        self.choose_file = button("", "Train on the open data, and test on another file", self._ask_file)
        self.drop_file = button("Drop", "Test on the open data again", partial(state.reset, _TEST_FILE))
        files = row(self.choose_file, self.drop_file, None)
        self.extras.addLayout(column(self._heading, self._form_place, files, spacing=4))
        self.board.clicked.connect(self._clicked)
        self.board.drawn.connect(self._drawn)
        for slot in self._selecting, self._keeping, self._sizing:
            state.data_changed.connect(slot.cancel)

    @property
    def details(self) -> Any:
        return None if self.explanation is None else self.explanation.details

    @property
    def test_file(self) -> str | None:
        path = self.state.settings.get(_TEST_FILE, {}).get("path")
        return path if isinstance(path, str) else None

    def sections(self) -> Sections:
        if self.mode in (ACCURACY, SIDE_BY_SIDE):
            return (MEASURE,)
        return MEASURE, GROUPING if self.mode == CLUSTERS else PICTURE, SAMPLING

    def watches(self, key: str) -> bool:
        return super().watches(key) or (self.mode == SIDE_BY_SIDE and key.startswith("measure."))

    def request(self) -> partial[Explanation]:
        self._show_form()
        state, document = self.state, self.state.document
        data, measure, selection = state.data, state.measure, document.selection
        if self.mode == ACCURACY:
            return partial(explain_accuracy, data, measure, self._trial(), self.test_file, selection)
        if self.mode == SIDE_BY_SIDE:
            measures = [state.get(measure_section(key)) for key in MEASURES]
            return partial(
                explain_measures, data, state.a, state.b, measure, measures, state.get(RIVALRY), selection
            )
        rest = state.get(GROUPING), state.get(SAMPLING), selection, (document.a.index, document.b.index)
        if self.mode == EMBEDDING:
            return partial(explain_embedding, data, measure, state.get(PICTURE), *rest)
        return partial(explain_clusters, data, measure, *rest)

    def present(self, explanation: Explanation | None) -> None:
        found = self.details
        self.keep.setEnabled(isinstance(found, Clustering))
        self.outliers.setEnabled(isinstance(found, Clustering) and len(found.outliers) > 0)
        if self.form is not None:
            self.form.show_chosen(explanation.chosen if explanation else {})

    def _trial(self) -> Trial:
        """The stored values, without those that are stale or that the form hides."""
        trial, data = self.state.get(TRIAL), self.state.data
        target = trial.target if trial.target in columns_of(data) else "label"
        by = trial.by if trial.by in columns_of(data) else None
        held = trial.hold_out if trial.hold_out in self._values(by) else None
        share = None if by or self.test_file else trial.share
        return trial.replace(target=target, by=by, hold_out=held, share=share)

    def _values(self, attribute: str | None) -> list[str]:
        return [] if attribute is None else self.state.data.derived(_offered_values, attribute)

    def _show_form(self) -> None:
        state, mode, path = self.state, self.mode, self.test_file
        for widget in self.outliers, self.keep:
            widget.setVisible(mode in (CLUSTERS, EMBEDDING))
        self.routes.setVisible(mode == CLUSTERS and state.data.dims > 1)
        self.choose_file.setVisible(mode == ACCURACY)
        self.choose_file.setText(plain_action_text(shortened(Path(path).name, 24)) if path else "Test file…")
        self.drop_file.setVisible(mode == ACCURACY and path is not None)
        self._heading.setVisible(mode in (ACCURACY, SIDE_BY_SIDE))
        section: Section[Any] = TRIAL if mode == ACCURACY else RIVALRY
        values, offered = state.get(section), {}
        if mode == ACCURACY:
            values, names = self._trial(), columns_of(state.data)
            offered = {
                "target": list(dict.fromkeys(["label", *names])),
                "by": names,
                "hold_out": self._values(values.by),
            }
        elif mode == SIDE_BY_SIDE:
            offered = {"against": [key for key in MEASURES if key != state.measure_key]}
        hidden = ("share",) * (path is not None) + tuple(name for name in offered if not offered[name])
        if (offered, hidden) != self._built_for:
            self._built_for = offered, hidden
            if self.form is not None:
                discard(self.form)
            self.form = None
            if offered:
                self.form = Form(
                    values,
                    state.data,
                    lambda name, value: state.set(section, **{name: value}),
                    hidden,
                    offered,
                )
                self._form_place.addWidget(self.form)
                self.form.show()
                self._heading.setText(section.title.upper())
        if self.form is not None:
            self.form.show_values(values)

    def _ask_file(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Trajectories to test on")[0]:
            self.state.store(_TEST_FILE, path=path)

    def _find_routes(self) -> None:
        """A route is a few tracks among many, which a sample that is quick to measure would miss."""
        state = self.state
        data, measure = state.data, state.get(measure_section(_ROUTE_MEASURE))

        def done(sampling: Sampling) -> None:
            state.choose_measure(_ROUTE_MEASURE)
            state.set(GROUPING, method="density", min_size=None, reach=None)
            state.set(SAMPLING, sample=max(min(sampling.sample or 0, len(data)), 2))

        self._sizing.submit(
            partial(Sampling().at_a_glance, data, measure, _ROUTE_GLANCES), done, self._refuse
        )

    def _toggle_lasso(self) -> None:
        self.board.set_drawing(self.lasso.isChecked())

    def _refuse(self, error: Exception) -> None:
        self.state.message.emit(error_text(error))

    def _drawn(self, stroke: Stroke) -> None:
        work = partial(lassoed, self.state.data, stroke.figure, stroke.points, self.details)
        self._selecting.submit(work, self.state.select, self._refuse)

    def _select_outliers(self) -> None:
        if isinstance(self.details, Clustering):
            self.state.select(self.details.outliers)

    def _clicked(self, pointer: Pointer) -> None:
        state, hit, found = self.state, pointer.hit, self.details
        if hit is None or found is None:
            return
        key, origin = hit.layer.key, hit.origin
        if key == CONFUSION:
            self._open_case(found.case_in(*hit.cell))
        elif key == MARGINS:
            self._open_case(int(found.plotted[hit.index]))
        elif key == BARS:
            state.choose_measure(found.keys[hit.index])
        elif key == SCATTER:
            state.pick(a=found.pairs[hit.index, 0], b=found.pairs[hit.index, 1])
        elif key == HEATMAP and origin is not None:
            state.pick(a=int(origin[0]), b=int(origin[2]))
        elif isinstance(found, Clustering) and origin is not None:
            track = int(origin[0])
            if pointer.figure.key == CARDS and found.labels[track] >= 0:
                state.select(np.flatnonzero(found.labels == found.labels[track]))
            else:
                state.pick(**{"b" if pointer.other else "a": track})

    def _open_case(self, case: int | None) -> None:
        if case is None:
            return
        state, found = self.state, self.details.result
        if found.test is found.train:
            state.pick(a=found.tested[case], b=found.neighbours[case])
        else:
            tested, nearest = self.details.tracks(case)
            state.set_tracks("Open a tested pair", a=tested, b=nearest)
        state.view_requested.emit(state.measure.view)

    def _keep(self) -> None:
        state = self.state
        document, measure, grouping = state.document, state.measure, state.get(GROUPING)
        sampling, name = state.get(SAMPLING), _free_name(state.document)

        def work() -> Document:
            found = clustered(document.data, measure, grouping, sampling.at_a_glance(document.data, measure))
            return document.with_attribute(name, found.names)

        def done(kept: Document) -> None:
            state.edit("Keep the clusters", replace(state.document, data=kept.data))
            state.store("map.look", colour="attribute", attribute=name)
            state.message.emit(f"The clusters are now the attribute “{name}”, which colours the map.")

        self._keeping.submit(work, done, self._refuse)


def _offered_values(data: Dataset, attribute: str) -> list[str]:
    return in_natural_order(values_of(data, attribute).head(50_000))[:_MOST_OFFERED]


def _free_name(document: Document) -> str:
    """A column that was kept here before is replaced; one of the user's own never is."""
    data = document.data
    kept = {step.name for step in data.source.history if isinstance(step, pl.Series)}
    taken = {*data.table.columns, *(() if data.point_table is None else data.point_table.columns)} - kept
    return unused("cluster", taken)
