"""RST step by step: the normal forms, the best rotation, and the inner measures."""

from functools import partial

from trajviz.state import Section, measure_section
from trajviz.views.base import View
from trajviz.widgets.settings_panel import Sections
from trajviz_engine.core.figures import Explanation
from trajviz_engine.measures.explanations.rst import explain_turned
from trajviz_engine.measures.explanations.shapes import Turn

TURN = Section("align.turn", Turn, "Turn B first")


class AlignView(View):
    name = "align"

    def sections(self) -> Sections:
        return TURN, measure_section("rst")

    def request(self) -> partial[Explanation]:
        state = self.state
        return partial(explain_turned, state.get(measure_section("rst")), state.a, state.b, state.get(TURN))
