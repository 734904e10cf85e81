"""The forms of a view's sections, kept in step with the shared state."""

from collections.abc import Sequence
from typing import Any, Final, Literal, TypeAlias

from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from trajviz.state import Section, State, measure_section
from trajviz.widgets import theme
from trajviz.widgets.controls import column, discard, holder, label, plain_tip, row
from trajviz.widgets.form import Form, choice_box
from trajviz_engine import MEASURES

MEASURE: Final = "measure"
"""Among sections: the chooser of the shared measure, followed by that measure's form."""

Sections: TypeAlias = Sequence[Section[Any] | Literal["measure"]]


class SettingsPanel(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.forms: dict[str, Form] = {}
        self.chooser: QComboBox | None = None
        self._state = state
        self._built_for: object = None
        self._blocks: list[QWidget] = []
        self._resets: dict[str, QToolButton] = {}
        self._column = column(spacing=12)
        self.setLayout(self._column)

    def show_sections(self, wanted: Sections) -> None:
        state = self._state
        sections = [measure_section(state.measure_key) if each == MEASURE else each for each in wanted]
        layout = (
            sections,
            list(wanted),
            list(MEASURES.values()),
            state.data.scale,
            state.data.dims,
            state.data.unit,
            theme.current().zoom,
        )
        if layout != self._built_for:
            self._built_for = layout
            refocus = self.chooser is not None and self.chooser.hasFocus()
            for block in self._blocks:
                discard(block)
            self.forms, self.chooser, self._resets = {}, None, {}
            self._blocks = [self._block(section, each == MEASURE) for section, each in zip(sections, wanted)]
            for block in self._blocks:
                self._column.addWidget(block)
                block.show()
            if refocus and self.chooser is not None:
                self.chooser.setFocus()
        for section in sections:
            self.forms[section.key].follow(state.get(section))
            self._resets[section.key].setVisible(section.key in state.settings)

    def _block(self, section: Section[Any], with_chooser: bool) -> QWidget:
        state = self._state
        form = self.forms[section.key] = Form(
            state.get(section),
            state.data if section.on_open_data else None,
            lambda name, value: state.set(section, **{name: value}),
            section.hidden,
        )
        reset = self._resets[section.key] = QToolButton()
        reset.setText("Reset")
        reset.setProperty("role", "link")
        reset.clicked.connect(lambda: state.reset(section.key))
        heading = label("MEASURE" if with_chooser else section.title.upper(), "heading")
        heading.setMinimumHeight(reset.sizeHint().height())
        layout = column(row(heading, None, reset), form, spacing=4)
        if with_chooser:
            box = self.chooser = choice_box()
            for key, kind in MEASURES.items():
                box.addItem(kind.title, key)
            box.setCurrentIndex(box.findData(state.measure_key))
            box.setToolTip(plain_tip(section.kind.__doc__ or ""))
            box.currentIndexChanged.connect(lambda: state.choose_measure(box.currentData()))
            layout.insertWidget(1, box)
        return holder(layout)
