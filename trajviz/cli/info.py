"""Say what files hold, how they were read, and which rows were left out."""

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.output import add_json, emit, table
from trajviz_engine.core.text import clock_time, counted, duration, length, number

if TYPE_CHECKING:
    from trajviz_engine.core.dataset import Dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    data = loaded(arguments, quiet=True)
    facts = _facts(data)
    emit(arguments, facts, _text(data, facts))


def _facts(data: "Dataset") -> dict[str, Any]:
    source = data.source
    return {
        "trajectories": len(data),
        "points": len(data.points),
        "dims": data.dims,
        "geographic": data.geographic,
        "dropped": source.dropped,
        "dropped_lines": source.dropped_lines,
        "timed": data.timed.sum(),
        "clock": data.has_clock,
        "time_range": None if data.times is None else [np.nanmin(data.times), np.nanmax(data.times)],
        "bounds": [data.points.min(axis=0), data.points.max(axis=0)],
        "length": data.lengths.sum(),
        "first_ids": data.table["id"].head(5).to_list(),
        "labels": data.table["label"].drop_nulls().n_unique() if "label" in data.table else 0,
        "attributes": [name for name in data.table.columns if name not in ("id", "label")],
        "point_columns": [] if data.point_table is None else data.point_table.columns,
        "guesses": source.guesses,
        "notes": source.notes,
        "synthetic": source.synthetic,
    }


def _text(data: "Dataset", facts: dict[str, Any]) -> str:
    axes = ("lon", "lat", "z") if data.geographic else "xyz"
    counts = data.counts
    rows = {
        "Ids": ", ".join(facts["first_ids"]) + (", …" if len(data) > 5 else ""),
        "Points each": f"{counts.min():,} to {counts.max():,}, median {number(float(np.median(counts)))}",
        "Extent": ", ".join(
            f"{axis} {number(low, 7)} to {number(high, 7)}" for axis, low, high in zip(axes, *facts["bounds"])
        ),
        "Length": f"{length(facts['length'], data.unit)} in all",
        "Times": _times(data, facts),
        "Labels": facts["labels"] or "",
        "Attributes": ", ".join(facts["attributes"]),
        "Point columns": ", ".join(facts["point_columns"]),
        "Read with": "  ".join(f"{option}={value}" for option, value in facts["guesses"].items()),
    }
    kind = (
        f"{'geographic' if data.geographic else 'planar'} {data.dims}D" + ", synthetic" * facts["synthetic"]
    )
    size = f"{counted(len(data), 'trajectory', 'trajectories')}, {counted(facts['points'], 'point')}"
    parts = [f"{data.source.name}: {size}, {kind}", "\n".join(f"{k:<15}{v}" for k, v in rows.items() if v)]
    if facts["dropped"]:
        lines = {reason: ", ".join(map(str, found)) for reason, found in facts["dropped_lines"].items()}
        left_out = [
            (reason, f"{count:,}", lines.get(reason, "")) for reason, count in facts["dropped"].items()
        ]
        parts.append(table(("Left out", "Rows", "First lines"), left_out))
    return "\n\n".join(parts + ["\n".join(facts["notes"])] * bool(facts["notes"]))


def _times(data: "Dataset", facts: dict[str, Any]) -> str:
    if facts["time_range"] is None:
        return "none"
    first, last = facts["time_range"]
    span = (
        f"{clock_time(first)} to {clock_time(last)} UTC"
        if data.has_clock
        else f"{duration(first)} to {duration(last)}"
    )
    return span + (f", in {facts['timed']:,} of the trajectories" if facts["timed"] < len(data) else "")
