"""Two shorter descriptions of a track: segment means (PAA), and angles against arc length (AAL)."""

from functools import partial

from trajviz.state import Section, measure_section
from trajviz.views.base import View
from trajviz.widgets.settings_panel import Sections
from trajviz_engine.core.figures import Explanation
from trajviz_engine.measures.explanations.shapes import Turn
from trajviz_engine.walkthroughs.angles import explain_angles
from trajviz_engine.walkthroughs.paa import Approximation, explain_paa

APPROXIMATION = Section("represent.paa", Approximation, "PAA")
TURN = Section("represent.turn", Turn, "Turn B first", hidden=("rotate_x", "rotate_y"))


class RepresentView(View):
    name = "represent"
    modes = ("PAA", "AAL")

    def sections(self) -> Sections:
        return (APPROXIMATION,) if self.mode == "PAA" else (TURN, measure_section("aal"))

    def request(self) -> partial[Explanation]:
        state = self.state
        if self.mode == "PAA":
            return partial(explain_paa, state.a, state.b, state.get(APPROXIMATION))
        return partial(explain_angles, state.get(measure_section("aal")), state.a, state.b, state.get(TURN))
