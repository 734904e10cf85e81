"""Command-line flags, derived from declared parameters."""

import argparse
from collections.abc import Collection, Sequence
from typing import Any

from trajviz_engine.core.parameters import LENGTH, REQUIRED, SPEED, Parameters, Spec

_UNSET = "none"


def add_parameters(
    parser: argparse.ArgumentParser,
    kind: type[Parameters],
    title: str,
    skip: Collection[str] = (),
    prefix: str = "",
) -> None:
    """One flag for each parameter: `--name VALUE`, or `--name` and `--no-name` for a switch.

    `prefix` goes before a name that is taken.
    """
    group = parser.add_argument_group(title)
    for spec in kind.specs():
        if spec.name not in skip:
            flag = "--" + spec.name.replace("_", "-")
            flag = "--" + prefix + flag[2:] if flag in parser._option_string_actions else flag
            destination = f"{kind.__name__}.{spec.name}"
            group.add_argument(
                flag, dest=destination, default=argparse.SUPPRESS, help=_help(spec), **_how(spec)
            )


def given_values(arguments: argparse.Namespace, kind: type[Parameters]) -> dict[str, Any]:
    """The parameters of `kind` that the command line sets."""
    prefix = kind.__name__ + "."
    return {
        name.removeprefix(prefix): value for name, value in vars(arguments).items() if name.startswith(prefix)
    }


def word_after(flag: str, words: Sequence[str]) -> str | None:
    """A flag's value, read ahead of the full parse."""
    ahead = argparse.ArgumentParser("trajviz", add_help=False, allow_abbrev=False)
    ahead.add_argument(flag, dest="value")
    value: str | None = ahead.parse_known_args(words)[0].value
    return value


def unit_of(spec: Spec) -> str:
    own = {
        LENGTH: "the data's unit, metres if geographic",
        SPEED: "the data's unit a second, m/s if geographic",
    }
    return own.get(spec.unit, spec.unit)


def _how(spec: Spec) -> dict[str, Any]:
    if spec.kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if spec.kind is tuple:
        return {"nargs": "+", "type": float, "metavar": "X"}

    def convert(word: str) -> Any:
        return None if spec.optional and spec.kind is not str and word == _UNSET else spec.kind(word)

    convert.__name__ = {int: "whole number", float: "number"}.get(spec.kind, "text")
    return {"type": convert, "metavar": "|".join(spec.choices) or spec.name.upper()}


def _help(spec: Spec) -> str:
    details = [f"in {unit_of(spec)}"] if spec.unit else []
    if spec.default is not REQUIRED and spec.default not in (None, "") and spec.kind is not bool:
        details.append(f"default {spec.default}" + (f", or {_UNSET}" if spec.optional else ""))
    return (spec.help + (f" ({'; '.join(details)})" if details else "")).replace("%", "%%")
