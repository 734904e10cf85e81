"""A dataset in a line or two."""

from typing import TYPE_CHECKING

from trajviz_engine.core.text import counted

if TYPE_CHECKING:
    from trajviz_engine import Dataset


def contents(data: "Dataset") -> str:
    kind = "lon, lat" if data.geographic else {1: "series"}.get(data.dims, f"{data.dims}D")
    parts = [counted(len(data), "trajectory", "trajectories"), counted(len(data.points), "point"), kind]
    parts += ["no times"] * (data.times is None) + ["synthetic"] * data.source.synthetic
    return "\N{NO-BREAK SPACE}· ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)


def left_out(data: "Dataset") -> list[str]:
    """A sentence for each reason, with example lines."""
    sentences = []
    for reason, count in data.source.dropped.items():
        lines = data.source.dropped_lines.get(reason, ())
        where = f" (line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}{', …' * (count > len(lines))})"
        sentences.append(f"{counted(count, 'row')} left out: {reason}{where if lines else ''}.")
    return sentences
