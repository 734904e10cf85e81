"""What the views share: the data, the pair, the selection and the settings, with undo."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QObject, Signal

import trajviz_engine as tv  # loads on first use, which is after the window shows
from trajviz_engine.core.parameters import Parameters

if TYPE_CHECKING:
    from trajviz_engine import Dataset, Measure, Trajectory

Kind = TypeVar("Kind", bound=Parameters)
Side = Literal["a", "b"]

_UNDO_STEPS = 100
_DEFAULT_MEASURE = "dtw"


def ready(data: Dataset) -> Dataset:
    """Compute, in a job, what the window then takes as instant."""
    _ = data.flat, data.lengths, data.scale, data.has_clock
    return data


@dataclass(frozen=True, eq=False)
class Pick:
    """A or B. `index` is its position in the dataset, or None if it was drawn or edited."""

    track: Trajectory
    index: int | None = None


@dataclass(frozen=True, eq=False)
class Document:
    """One step of the undo history."""

    data: Dataset
    a: Pick
    b: Pick
    selection: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def of(cls, data: Dataset) -> Document:
        """A sensible start on this data. Call it in a job."""
        from trajviz_engine.core.first_pair import first_pair

        a, b = first_pair(ready(data))
        return cls(data, Pick(data[a], a), Pick(data[b], b))

    def with_data(self, data: Dataset) -> Document:
        """After a preparation step: A and B stay if they were drawn, or if their ids are still there."""
        fresh = Document.of(data)

        def carried(old: Pick, new: Pick) -> Pick:
            index = data.table["id"].index_of(old.track.id)
            return old if old.index is None else new if index is None else Pick(data[index], index)

        return Document(data, carried(self.a, fresh.a), carried(self.b, fresh.b))

    def with_attribute(self, name: str, values: Any) -> Document:
        """The same tracks and picks with one more attribute. Call it in a job."""
        data = self.data.with_attribute(name, values)
        history = (*data.source.history, data.table[name])
        data = data.replace(source=dataclasses.replace(data.source, history=history))
        return dataclasses.replace(self, data=ready(data))


@dataclass(frozen=True)
class Section(Generic[Kind]):
    """A group of settings. Views that name the same key share its values."""

    key: str
    kind: type[Kind]
    title: str
    hidden: tuple[str, ...] = ()
    """Parameters that this view's form leaves out."""
    on_open_data: bool = True
    """Whether the open data gives lengths their unit and range."""


def measure_section(key: str) -> Section[Any]:
    kind = tv.MEASURES[key]
    return Section(f"measure.{key}", kind, kind.title)


class State(QObject):
    """`settings` holds only what the user changed, as plain values; the rest is default or suggested."""

    opened = Signal()
    """Other data was opened, as opposed to edited."""
    data_changed = Signal()
    pair_changed = Signal(bool)
    """True while a point is being dragged."""
    selection_changed = Signal()
    settings_changed = Signal(str)
    """The key of the section, or "" for all."""
    history_changed = Signal()
    measures_changed = Signal()
    """A user's measure joined `tv.MEASURES`, or was reloaded."""
    view_requested = Signal(str)
    sample_requested = Signal(str)
    message = Signal(str)
    """A passing line for the status bar."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings: dict[str, dict[str, Any]] = {}
        self._document: Document | None = None
        self._undo: list[tuple[str, Document]] = []
        self._redo: list[tuple[str, Document]] = []
        self._gesture: object = None

    @property
    def is_open(self) -> bool:
        return self._document is not None

    @property
    def document(self) -> Document:
        assert self._document is not None, "views exist only once data is open"
        return self._document

    @property
    def data(self) -> Dataset:
        return self.document.data

    @property
    def a(self) -> Trajectory:
        return self.document.a.track

    @property
    def b(self) -> Trajectory:
        return self.document.b.track

    def open(self, document: Document, settings: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        """Start afresh on other data. Of the settings, the choice of measure and the views' modes stay."""
        kept = {key: values for key, values in self.settings.items() if key in ("measure", "modes")}
        self.settings = {
            key: dict(values) for key, values in (kept if settings is None else settings).items()
        }
        self._undo.clear()
        self._redo.clear()
        self._gesture = None
        self._show(document)
        self.settings_changed.emit("")
        self.opened.emit()

    def edit(self, label: str, document: Document, gesture: object = None) -> None:
        """An undoable change. Consecutive ones with the same `gesture` are undone as one."""
        if gesture is None or gesture != self._gesture:
            self._undo = [*self._undo[1 - _UNDO_STEPS :], (label, self.document)]
        self._redo.clear()
        self._gesture = gesture
        self._show(document, live=gesture is not None)

    def pick(self, **sides: int) -> None:
        """`pick(a=3)`, `pick(b=7)` or both, by position in the dataset."""
        picks: dict[str, Any] = {side: Pick(self.data[int(i)], int(i)) for side, i in sides.items()}
        if any(getattr(self.document, side).index != index for side, index in sides.items()):
            label = "Pick " + " and ".join(sides).upper()
            self.edit(label, dataclasses.replace(self.document, **picks))

    def set_tracks(self, label: str, gesture: object = None, **sides: Trajectory) -> None:
        """Make A or B a trajectory that is not in the dataset."""
        picks: dict[str, Any] = {side: Pick(track) for side, track in sides.items()}
        self.edit(label, dataclasses.replace(self.document, **picks), gesture)

    def move_point(self, side: Side, index: int, position: ArrayLike, gesture: object) -> None:
        pick: Pick = getattr(self.document, side)
        points = pick.track.points.copy()
        points[index] = position
        name = pick.track.id if pick.index is None else f"{pick.track.id} (edited)"
        moved = pick.track.replace(points=points, id=name)
        self.set_tracks(f"Move a point of {side.upper()}", gesture, **{side: moved})

    def swap(self) -> None:
        self.edit("Swap A and B", dataclasses.replace(self.document, a=self.document.b, b=self.document.a))

    def select(self, tracks: ArrayLike) -> None:
        """The one selection, by position in the dataset. It is not an undo step."""
        selection = np.unique(np.asarray(tracks, np.int64))
        if not np.array_equal(selection, self.document.selection):
            self._show(dataclasses.replace(self.document, selection=selection))

    @property
    def undo_label(self) -> str:
        return self._undo[-1][0] if self._undo else ""

    @property
    def redo_label(self) -> str:
        return self._redo[-1][0] if self._redo else ""

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def _travel(self, source: list[tuple[str, Document]], target: list[tuple[str, Document]]) -> None:
        if source:
            label, document = source.pop()
            target.append((label, self.document))
            self._gesture = None
            self._show(document)

    def _show(self, new: Document, live: bool = False) -> None:
        old, self._document = self._document, new
        if old is None or new.data is not old.data:
            self.data_changed.emit()
        if old is None or new.a is not old.a or new.b is not old.b:
            self.pair_changed.emit(live)
        if old is None or new.selection is not old.selection:
            self.selection_changed.emit()
        self.history_changed.emit()

    def get(self, section: Section[Kind]) -> Kind:
        """The section's values. Stored ones that no longer fit, as after a measure was edited, lapse."""
        kind, suggested = section.kind, section.kind.suggest(self.data)
        try:
            return kind.from_values(suggested | self.settings.get(section.key, {}))
        except tv.InputError as error:
            if self.settings.pop(section.key, None) is None:
                raise
            self.message.emit(f"{section.title} is back at its defaults: {error}")
            return kind.from_values(suggested)

    def set(self, section: Section[Any], /, **changes: Any) -> None:
        """Raises `InputError`, and changes nothing, if the values are not valid."""
        checked = self.get(section).replace(**changes).values()
        self.store(section.key, **{name: checked[name] for name in changes})

    def store(self, key: str, /, **values: Any) -> None:
        """Keep plain values that belong to no form, such as a view's answers. They must suit JSON."""
        merged = self.settings.get(key, {}) | values
        if merged != self.settings.get(key):
            self.settings[key] = merged
            self.settings_changed.emit(key)

    def restore(self, settings: Mapping[str, Mapping[str, Any]]) -> None:
        """Replace all settings."""
        self.settings = {key: dict(values) for key, values in settings.items()}
        self.settings_changed.emit("")

    def reset(self, key: str) -> None:
        if self.settings.pop(key, None) is not None:
            self.settings_changed.emit(key)

    @property
    def measure_key(self) -> str:
        key: str = self.settings.get("measure", {}).get("key", _DEFAULT_MEASURE)
        return key if key in tv.MEASURES else _DEFAULT_MEASURE

    @property
    def measure(self) -> Measure:
        """The measure that Warp, Search, Compare and the Lab share."""
        section: Section[Measure] = measure_section(self.measure_key)
        return self.get(section)

    def choose_measure(self, key: str) -> None:
        self.store("measure", key=key)
