"""Prepare trajectories and write them as CSV, Parquet, GeoJSON, GPX or GeoPackage.

Steps follow the files and run in the order given. A step takes its values in the order shown, or as
name=value; thresholds that are left out are suggested from the data. For example:
--split-column occupied keep=1 --drop-outliers 50 --filter-attribute points at_least 5
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import trajviz_engine as tv
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import unit_of
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import Spec, unknown_name
from trajviz_engine.core.text import counted, settings
from trajviz_engine.io.writing import FORMATS, require_not_source, write_table
from trajviz_engine.transforms.preparation.registry import PREPARATIONS, preparation_for
from trajviz_engine.transforms.preparation.step import Preparation
from trajviz_engine.transforms.preparation.stops import AboutStops

_SWITCH = {"true": True, "yes": True, "false": False, "no": False}


class _Step(argparse.Action):
    def __call__(self, parser: Any, arguments: argparse.Namespace, words: Any, flag: Any = None) -> None:
        arguments.steps = [*arguments.steps, (self.const.key, _values(self.const, words))]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=f"ends in {', '.join(FORMATS)}")
    parser.add_argument(
        "--stops", metavar="OUT.csv", help="also write the stops that the last stop step finds"
    )
    add_json(parser)
    group = parser.add_argument_group("steps")
    for key, kind in PREPARATIONS.items():
        summary = f"{kind.__doc__} Values: {'; '.join(map(_described, kind.specs()))}.".replace("%", "%%")
        flag = "--" + key.replace("_", "-")
        group.add_argument(
            flag, action=_Step, const=kind, dest="steps", default=[], nargs="*", metavar="VALUE", help=summary
        )
    add_data(parser)


def _described(spec: Spec) -> str:
    choices = "true|false" if spec.kind is bool else "|".join(spec.choices)
    return f"{spec.name} ({choices or unit_of(spec) or spec.help.rstrip('.')})"


def _values(kind: type[Preparation], words: Sequence[str]) -> dict[str, Any]:
    specs = {spec.name: spec for spec in kind.specs()}
    values: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (equals and name.isidentifier()):
            waiting = [each for each, spec in specs.items() if each not in values or spec.kind is tuple]
            if not waiting:
                raise InputError(f"“{kind.title}” takes {', '.join(specs)}; {word!r} is one value too many.")
            name, text = waiting[0], word
        if name not in specs:
            raise unknown_name("parameter", name, specs)
        values[name] = _value(specs[name], text, values.get(name, ()))
    return values


def _value(spec: Spec, text: str, before: Any) -> Any:
    try:
        if spec.kind is tuple:
            return (*before, *map(float, text.replace(",", " ").split()))
        return _SWITCH[text.lower()] if spec.kind is bool else spec.kind(text)
    except (KeyError, ValueError):
        expected = "true or false" if spec.kind is bool else "a number"
        raise InputError(f"{spec.name} must be {expected}, not {text!r}.") from None


def run(arguments: argparse.Namespace) -> None:
    if arguments.stops and not any(issubclass(PREPARATIONS[key], AboutStops) for key, _ in arguments.steps):
        raise InputError("--stops needs the step --detect-stops or --split-stops.")
    targets = list(filter(None, (arguments.output, arguments.stops)))
    # Case does not tell files apart on Windows and macOS.
    if len({str(Path(path).expanduser().resolve()).casefold() for path in targets}) < len(targets):
        raise InputError("--stops and --output name the same file.")
    data = loaded(arguments)
    for path in targets:
        require_not_source(path, data)
    steps, rows = [], [("Read", f"{len(data):,}", f"{len(data.points):,}", "")]
    with progress_line():
        for key, values in arguments.steps:
            step = preparation_for(data, key, **values)
            if arguments.stops and isinstance(step, AboutStops):
                stops = step.table(data)
            data = step.apply(data)
            steps.append({"step": key, "parameters": step.values(), **_size(data)})
            rows.append((step.title, f"{len(data):,}", f"{len(data.points):,}", settings(step)))
        tv.write(data, arguments.output)
        if arguments.stops:
            write_table(stops, arguments.stops)
    size = f"{counted(len(data), 'trajectory', 'trajectories')}, {counted(len(data.points), 'point')}"
    lines = [table(("Step", "Trajectories", "Points", ""), rows)] if steps else []
    result = {"path": arguments.output, **_size(data), "steps": steps, "dropped": data.source.dropped}
    emit(arguments, result, "\n".join([*lines, f"Wrote {size} to {arguments.output}."]))


def _size(data: tv.Dataset) -> dict[str, int]:
    return {"trajectories": len(data), "points": len(data.points)}
