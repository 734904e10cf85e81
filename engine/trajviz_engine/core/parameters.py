"""Parameters, declared once as the fields of a frozen dataclass.

Forms, command flags, validation, saved settings and cache keys all derive from `specs`.
"""

import dataclasses
import difflib
import numbers
import sys
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, dataclass_transform

import numpy as np

from trajviz_engine.core.errors import InputError

if TYPE_CHECKING:
    from trajviz_engine.core.dataset import Dataset

LENGTH = "length"
"""As a `unit`: the data's own unit of length, which is metres for geographic data."""
SPEED = "speed"
"""As a `unit`: that of length, a second."""
REQUIRED: Any = MISSING
_LARGEST: Any = sys.float_info.max


@dataclass(frozen=True)
class Spec:
    """One parameter. `kind` is bool, int, float, str, or tuple for a point."""

    name: str
    label: str
    help: str
    kind: type
    default: Any
    optional: bool
    choices: tuple[Any, ...]
    unit: str
    low: float | None
    high: float | None
    positive: bool
    slider: tuple[float, float] | None
    when: Callable[[Any], object] | None
    only_3d: bool
    unset: str

    def checked(self, value: Any) -> Any:
        """The value as this parameter's own type, or an `InputError`."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None and self.optional:
            return None
        if self.choices:
            if not isinstance(value, str) or value not in self.choices:
                raise self._refusal(f"one of {', '.join(self.choices)}", value)
            return value
        if self.kind is tuple:
            if isinstance(value, str) or not isinstance(value, Iterable):
                value = [value]
            return tuple(
                self._number(part.item() if isinstance(part, np.generic) else part) for part in value
            )
        if self.kind in (int, float):
            return self._number(value)
        if not isinstance(value, self.kind):
            raise self._refusal("true or false" if self.kind is bool else "text", value)
        return value

    def _number(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or not abs(value) <= _LARGEST:
            raise self._refusal("a finite number", value)
        number = float(value)
        if self.kind is int and (not number.is_integer() or abs(number) > 2**53):
            raise self._refusal("a whole number of at most 15 digits", value)
        if self.positive and number <= 0:
            raise self._refusal("above 0", value)
        if self.low is not None and number < self.low:
            raise self._refusal(f"at least {self.low:g}", value)
        if self.high is not None and number > self.high:
            raise self._refusal(f"at most {self.high:g}", value)
        return int(number) if self.kind is int else number

    def _refusal(self, expected: str, value: Any) -> InputError:
        return InputError(f"{self.name} must be {expected}, not {value!r:.60}.")


def parameter(
    default: Any,
    help: str,
    *,
    label: str = "",
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    positive: bool = False,
    slider: tuple[float, float] | None = None,
    when: Callable[[Any], object] | None = None,
    only_3d: bool = False,
    unset: str = "none",
) -> Any:
    """Declare a field. `low`, `high` and `positive` are enforced; `slider` is the useful range.

    `when` tells from the other values whether this one matters, and `only_3d` that it does not for 2D
    data, so that a form can hide it. `unset` is the form's word for None, such as "auto".
    """
    details: dict[str, Any] = {"help": help, "label": label, "unit": unit, "low": low, "high": high}
    details |= {"positive": positive, "slider": slider, "when": when, "only_3d": only_3d, "unset": unset}
    return dataclasses.field(default=default, metadata=details)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Parameters:
    """Base of everything with parameters. A subclass is a frozen, keyword-only dataclass."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _specs: ClassVar[tuple[Spec, ...]]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)
        hints = typing.get_type_hints(cls)
        cls._specs = tuple(_spec(field, hints[field.name]) for field in dataclasses.fields(cls))

    def __post_init__(self) -> None:
        for spec in self._specs:
            object.__setattr__(self, spec.name, spec.checked(getattr(self, spec.name)))
        self.check()

    def check(self) -> None:
        """Raise `InputError` if values that are each valid do not go together."""

    @classmethod
    def suggest(cls, data: "Dataset") -> dict[str, Any]:
        """Values for the parameters that depend on the data. It must be instant once the data is open."""
        return {}

    @classmethod
    def specs(cls) -> tuple[Spec, ...]:
        return cls._specs

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Build from untrusted names and values, such as those of a command line or a file."""
        names = [spec.name for spec in cls._specs]
        for name in values.keys() - set(names):
            raise unknown_name("parameter", name, names)
        for spec in cls._specs:
            if spec.default is REQUIRED and spec.name not in values:
                raise InputError(f"{spec.name} is required. {spec.help}")
        return cls(**values)

    def values(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in self._specs}

    def replace(self, **changes: Any) -> Self:
        return self.from_values(self.values() | changes)


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the closest as a hint."""
    names = list(known)
    close = difflib.get_close_matches(str(name), names, 1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    choices = f" Choose from {', '.join(names)}." if names else " There are none."
    return InputError(f"There is no {what} {name!r}.{hint}{choices}")


def _spec(field: "dataclasses.Field[Any]", hint: Any) -> Spec:
    optional = type(None) in typing.get_args(hint)
    if optional:
        hint = next(option for option in typing.get_args(hint) if option is not type(None))
    choices = typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
    kind = str if choices else typing.get_origin(hint) or hint
    details = dict(field.metadata)
    label = details.pop("label") or field.name.replace("_", " ").capitalize()
    return Spec(
        field.name, label, kind=kind, default=field.default, optional=optional, choices=choices, **details
    )
