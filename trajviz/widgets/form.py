"""A live form, built from declared parameters."""

import dataclasses
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QSlider, QWidget

from trajviz.widgets import theme
from trajviz.widgets.controls import holder, label, plain_tip, row
from trajviz_engine import Dataset, InputError
from trajviz_engine.core.parameters import LENGTH, SPEED, Parameters, Spec

Change = Callable[[Any], object]

_NOTCHES = 200


def parse_number(text: str) -> float:
    """A number as people type it, with a decimal point or comma."""
    text = "".join(text.split()).replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"{text} could be two numbers. Type {text.replace(',', '')} or {text.replace(',', '.')}."
        )
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{text!r} is not a number.") from None


def choice_box() -> QComboBox:
    box = QComboBox(minimumContentsLength=6, maxVisibleItems=20)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return box


class _KeepsItsKeys(QObject):
    """A focused slider gets ← and →, and a check box Space, which are otherwise the player's."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        keys = (Qt.Key.Key_Left, Qt.Key.Key_Right) if isinstance(watched, QSlider) else (Qt.Key.Key_Space,)
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.key() in keys
        ):
            event.accept()
        return False


class Editor:
    """The controls of one parameter. They call `change` with a value, or with a function that may raise."""

    def __init__(self, spec: Spec, data: Dataset | None, change: Change) -> None:
        self.spec = spec
        self.slider: QSlider | None = None
        self._notches = _slider_values(spec, data)
        self.control: QCheckBox | QComboBox | QLineEdit
        if spec.kind is bool:
            self.control = QCheckBox(spec.label)
            self.control.toggled.connect(change)
        elif spec.choices:
            box = self.control = choice_box()
            for choice in (None,) * spec.optional + spec.choices:
                box.addItem(spec.unset if choice is None else choice.replace("_", " "), choice)
            box.currentIndexChanged.connect(lambda: change(box.currentData()))
        else:
            line = self.control = QLineEdit()
            line.editingFinished.connect(
                lambda: change(lambda: self._typed(line)) if line.isModified() else None
            )
        self.control.setAccessibleName(spec.label)
        self.widget: QWidget = self.control
        if self._notches:
            self.slider = QSlider(Qt.Orientation.Horizontal)
            self.slider.setMaximum(len(self._notches) - 1)
            self.slider.valueChanged.connect(lambda notch: change(self._notches[notch]))
            self.control.setFixedWidth(round(62 * theme.current().zoom))
            self.widget = holder(row(self.slider, self.control))
        for keyed in self.slider, self.control:
            if isinstance(keyed, QSlider | QCheckBox):
                keyed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                keyed.installEventFilter(_KeepsItsKeys(keyed))

    def _typed(self, line: QLineEdit) -> Any:
        line.setModified(False)
        text = line.text().strip()
        if self.spec.optional and text in ("", self.spec.unset):
            return None
        if self.spec.kind is tuple:
            parts = re.split(r"[;\s]+|,\s+" if re.search(r"[;\s]", text) else ",", text.strip("()[]"))
            return tuple(parse_number(part) for part in parts if part)
        return text if self.spec.kind is str else parse_number(text)

    def show_value(self, value: Any, chosen: Any = None) -> None:
        """`chosen` is what the engine took in place of None."""
        with QSignalBlocker(self.control):
            if isinstance(self.control, QCheckBox):
                self.control.setChecked(value)
            elif isinstance(self.control, QComboBox):
                if self.spec.optional:
                    self.control.setItemText(0, self.spec.unset if chosen is None else f"auto: {chosen}")
                self.control.setCurrentIndex(max(0, self.control.findData(value)))
            elif not self.control.isModified():
                self.control.setText(_as_text(value, 10))
                self.control.setPlaceholderText(_as_text(chosen, 6) or self.spec.unset * self.spec.optional)
                self.control.setCursorPosition(0)
        if self.slider is not None and not self.slider.isSliderDown():
            value = chosen if value is None else value
            gaps = [0 if value is None else math.inf if n is None else abs(n - value) for n in self._notches]
            with QSignalBlocker(self.slider):
                self.slider.setValue(gaps.index(min(gaps)))


def _as_text(value: Any, digits: int) -> str:
    parts = () if value is None else value if isinstance(value, tuple) else (value,)
    return ", ".join(part if isinstance(part, str) else f"{part:.{digits}g}" for part in parts)


def _slider_values(spec: Spec, data: Dataset | None) -> list[float | None]:
    """The round values that a slider steps through, after None if the parameter may be unset."""
    if spec.kind not in (int, float):
        return []
    low, high = spec.slider or (spec.low, spec.high)
    if spec.unit == LENGTH and spec.slider is None and data is not None:
        low, high = data.scale / 500, data.scale * 2
    if low is None or high is None:
        return []
    if low > 0 and high / low >= 200:
        values = [float(f"{low * (high / low) ** (k / _NOTCHES):.2g}") for k in range(_NOTCHES + 1)]
    else:
        step = 10.0 ** math.ceil(math.log10((high - low) / 500))
        values = [
            round(k * step, 12) for k in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
        ]
    unset: list[float | None] = [None] * spec.optional
    return [*unset, *sorted({round(value) if spec.kind is int else value for value in values})]


class Form(QWidget):
    """`apply(name, value)` takes each change, and may refuse it with an `InputError`.

    `offered` lists the choices of text parameters that depend on the data, such as column names.
    Without `data`, lengths are in metres.
    """

    def __init__(
        self,
        values: Parameters,
        data: Dataset | None,
        apply: Callable[[str, Any], object],
        hidden: Collection[str] = (),
        offered: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self.error = label(role="bad", wrap=True)
        self._apply = apply
        self._chosen: Mapping[str, Any] = {}
        self._rows: dict[str, list[QWidget]] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(5)
        grid.setColumnMinimumWidth(0, 96)
        grid.setColumnStretch(1, 1)
        specs = [
            s for s in values.specs() if s.name not in hidden and (not s.only_3d or (data and data.dims == 3))
        ]
        for line, spec in enumerate(specs):
            spec = dataclasses.replace(spec, choices=tuple((offered or {}).get(spec.name, spec.choices)))
            editor = self.editors[spec.name] = Editor(spec, data, self._changer(spec.name))
            self._rows[spec.name] = [editor.widget]
            if spec.kind is bool:
                grid.addWidget(editor.widget, line, 0, 1, 2)
            else:
                length = data.unit if data else "m"
                unit = {LENGTH: length, SPEED: length and f"{length}/s"}.get(spec.unit, spec.unit)
                name = label(f"{spec.label} ({unit})" if unit else spec.label, "small", wrap=True)
                self._rows[spec.name].append(name)
                grid.addWidget(name, line, 0)
                grid.addWidget(editor.widget, line, 1)
            for widget in self._rows[spec.name]:
                widget.setToolTip(plain_tip(spec.help))
        grid.addWidget(self.error, len(specs), 0, 1, 2)
        self.show_values(values)

    def _changer(self, name: str) -> Change:
        def change(value: Any) -> None:
            self._edited = True
            try:
                self._apply(name, value() if callable(value) else value)
                self.error.hide()
            except InputError as error:
                self.show_values(self._values)
                self.error.setText(str(error))
                self.error.show()

        return change

    def show_chosen(self, chosen: Mapping[str, Any]) -> None:
        if chosen != self._chosen:
            self._chosen = chosen
            self.show_values(self._values)

    def follow(self, values: Parameters) -> None:
        """Show these values, unless the controls hold them already."""
        if self._edited or values != self._values or self.error.isVisible():
            self.show_values(values)

    def show_values(self, values: Parameters) -> None:
        self._values, self._edited = values, False
        self.error.hide()
        for name, editor in self.editors.items():
            editor.show_value(getattr(values, name), self._chosen.get(name))
            for widget in self._rows[name]:
                widget.setVisible(editor.spec.when is None or bool(editor.spec.when(values)))
