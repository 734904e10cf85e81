"""From raw fixes to a normal form, the three readings of "similar", and affine transforms."""

from functools import partial

from trajviz.jobs import Jobs
from trajviz.state import Section, State
from trajviz.views.base import View
from trajviz.widgets.controls import button
from trajviz.widgets.settings_panel import Sections
from trajviz_engine.core.figures import Explanation
from trajviz_engine.transforms.normalisation import Normalisation
from trajviz_engine.walkthroughs.affine import ExampleDisturbance, explain_affine
from trajviz_engine.walkthroughs.normalisation import explain_normalisation
from trajviz_engine.walkthroughs.readings import Readings, explain_readings

NORMALISATION = Section("normalize.steps", Normalisation, "Normal form")
READINGS = Section("normalize.similar", Readings, "Readings")
DISTURBANCE = Section("normalize.affine", ExampleDisturbance, "Transform A")


class NormalizeView(View):
    name = "normalize"
    modes = ("Steps", "Similar", "Affine")

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__(state, jobs)
        self.keep = button(
            "Use the copy as B", "Every view then compares A with its transformed copy.", self._keep_copy
        )
        self.tools.addWidget(self.keep)
        self.keep.hide()

    def sections(self) -> Sections:
        return (
            NORMALISATION if self.mode == "Steps" else READINGS if self.mode == "Similar" else DISTURBANCE,
        )

    def request(self) -> partial[Explanation]:
        state = self.state
        if self.mode == "Steps":
            return partial(explain_normalisation, state.a, state.b, state.get(NORMALISATION))
        if self.mode == "Similar":
            return partial(explain_readings, state.a, state.b, state.get(READINGS))
        return partial(explain_affine, state.a, state.get(DISTURBANCE))

    def present(self, explanation: Explanation | None) -> None:
        self.keep.setVisible(explanation is not None and self.mode == "Affine")

    def _keep_copy(self) -> None:
        if self.explanation is not None and self.mode == "Affine" and not self.busy:
            copy = self.explanation.details
            self.state.set_tracks("Make B a transformed copy", b=copy.replace(id=f"{copy.id} (transformed)"))
