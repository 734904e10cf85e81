"""Triangle division, triangle by triangle."""

from functools import partial

from trajviz.state import Section, measure_section
from trajviz.views.base import View
from trajviz.widgets.settings_panel import Sections
from trajviz_engine.core.figures import Explanation
from trajviz_engine.measures.explanations.triangles import Deletion, explain_thinned

DELETION = Section("triangles.deletion", Deletion, "Delete points")


class TrianglesView(View):
    name = "triangles"

    def sections(self) -> Sections:
        return measure_section("td"), DELETION

    def request(self) -> partial[Explanation]:
        state = self.state
        return partial(
            explain_thinned, state.get(measure_section("td")), state.a, state.b, state.get(DELETION)
        )
