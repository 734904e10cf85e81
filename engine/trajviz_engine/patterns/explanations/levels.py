"""The steps on all the data: frequent cells, and growth level by level."""

import dataclasses
import math

import numpy as np

from trajviz_engine.core import text
from trajviz_engine.core.figures import (
    Colour,
    Fact,
    Figure,
    Layer,
    Path,
    Polygons,
    Scale,
    Step,
    boxes,
    origins,
    series,
)
from trajviz_engine.patterns.explanations.cell_map import (
    LEFT,
    RIGHT,
    CellMap,
    Flows,
    cell_name,
    share_text,
    support_text,
)
from trajviz_engine.patterns.results import Patterns

_MOST_CELLS, _CELLS_FITTED = 1500, 400
_PATTERNS_A_FRAME = 3000


def _decades(top: float) -> dict[float, str]:
    """Ticks for an axis of log₁₀."""
    names = [
        f"{10 ** (power % 3)}{suffix}" for power, suffix in enumerate(np.repeat(["", " k", " M", " G"], 3))
    ]
    return dict(enumerate(names[: math.ceil(top) + 1]))


def frequent_step(found: Patterns, atlas: CellMap) -> Step:
    mined, counts = found.mined, found.mined.sequences.cell_counts
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    frequent = int(mined.frequent.sum())
    shown = ranked[: min(_MOST_CELLS, max(3 * frequent, 50))]
    corners, ranks = atlas.corners(found.table[shown]), origins(a=np.arange(len(shown)))
    tips = [
        f"Cell {cell_name(found.table[cell])}: {support_text(found, int(counts[cell]))}" for cell in shown
    ]
    shares, curve = counts[shown] / found.total, series(np.log10(counts[shown]), np.arange(1, len(shown) + 1))
    scale = Scale("support", 0, shares[0], text=share_text)
    layers = [
        *atlas.background(atlas.box(found.table[shown[: min(frequent, _CELLS_FITTED) or None]])),
        Polygons(
            corners[frequent:],
            0.0,
            name="too rare" * (frequent < len(shown)),
            colour="faint",
            origins=ranks[frequent:],
            tip=tips[frequent:].__getitem__,
            fit=False,
        ),
        Polygons(
            corners[:frequent],
            0.8,
            0,
            shares[:frequent],
            scale,
            origins=ranks[:frequent],
            tip=tips.__getitem__,
            fit=False,
        ),
    ]
    limit = series([math.log10(mined.cell_threshold)] * 2, [1, len(shown)])
    chart = Figure(
        "Cells by support",
        [
            Path(curve, colour="a", origins=ranks, tip=tips.__getitem__),
            Path(limit, 1.2, True, name="threshold"),
        ],
        "chart",
        "rank",
        f"{found.settings.count} (log scale)",
        y_ticks=_decades(curve[0, 1]),
        y_range=(
            math.floor(min(curve[-1, 1], limit[0, 1])) - 0.05,
            math.ceil(max(curve[0, 1], limit[0, 1])) + 0.05,
        ),
        cell=RIGHT,
    )
    lossless = (
        "That loses no pattern."
        if mined.cell_threshold <= mined.threshold
        else f"Patterns need only {mined.threshold:,}, so those through rarer cells are lost, as in the paper."
    )
    caption = (
        f"{frequent:,} of {text.counted(len(ranked), 'cell')} are frequent: at least "
        f"{support_text(found, mined.cell_threshold)} visit them. {lossless}"
    ) + f" The busiest {_MOST_CELLS:,} are drawn." * (frequent > _MOST_CELLS)
    share = share_text(mined.cell_threshold / found.total)
    formula = f"frequent if visitors ≥ {mined.cell_threshold:,}\n  = {share} of {found.total:,}"
    figures = [atlas.figure("Frequent cells", layers, "cells", LEFT), chart]
    return Step("Frequent cells", caption, figures, formula, [Fact("Frequent cells", f"{frequent:,}")])


def growth_step(found: Patterns, atlas: CellMap) -> Step:
    mined, tree = found.mined, found.mined.tree
    near, every = (found.candidates[method] or [0] for method in ("neighbours", "all_cells"))
    sizes = [*np.diff(tree.bounds)[1:].tolist(), 0][: len(near)]
    top = math.log10(max(*every, 10))
    frequent, intervals = int(mined.frequent.sum()), mined.settings.intervals

    def flows_of(level: int) -> Flows:
        nodes = np.arange(sizes[level]) + tree.bounds[level + 1]
        nodes = nodes[np.argsort(-tree.count[nodes], kind="stable")[: _PATTERNS_A_FRAME // (level + 1) + 1]]
        return Flows.of(Patterns(found.data, mined, nodes))

    moves = flows_of(0)
    under = [*atlas.background(atlas.box(moves.focus)), atlas.lines(moves.cells)]

    def bars(name: str, colour: Colour, counts: list[int], shift: float) -> Layer:
        middles = np.arange(len(counts)) + 2 + shift
        heights = np.log10(np.maximum(counts, 0.5))
        tips = [f"{level} cells, {name}: {count:,}" for level, count in enumerate(counts, 2)]
        corners = boxes(middles - 0.14, math.log10(0.5), middles + 0.14, heights)
        return Polygons(corners, 0.9, 0, name=name, colour=colour, tip=tips.__getitem__)

    def frame(level: int) -> Step:
        drawn, parents = (
            min(level, max(0, sum(map(bool, sizes)) - 1)),
            sizes[level - 1] if level else frequent,
        )
        chart = Figure(
            "Candidates",
            [
                bars("all cells", "faint", every[: level + 1], -0.28),
                bars("neighbours", "muted", near[: level + 1], 0),
                bars("frequent", "accent", sizes[: level + 1], 0.28),
            ],
            "chart",
            "cells in the pattern",
            "patterns (log scale)",
            x_range=(1.4, len(near) + 1.6),
            y_range=(math.log10(0.5), top + 0.15),
            x_ticks={length: str(length) for length in range(2, len(near) + 2, len(near) // 12 + 1)},
            y_ticks=_decades(top),
            cell=RIGHT,
        )
        layers = [*under, *flows_of(drawn).layers(atlas)]
        caption = (
            f"For {level + 2} cells the paper scans the data for {text.counted(near[level], 'candidate')} that go "
            f"on to a neighbour, and its baseline for {every[level]:,} that go to any frequent cell. "
            + (f"Frequent: {sizes[level]:,}." if sizes[level] else "None is frequent, so growth ends.")
            + " trajviz needs no candidates."
        )
        formula = (
            f"all cells = patterns × cells left × Δs\n  = {parents:,} × {max(0, frequent - level - 1):,} × {intervals}"
            f" = {every[level]:,}\nneighbours only = {near[level]:,}"
        )
        facts = [
            Fact("Candidates so far", "", "heading"),
            Fact("All-cell growth", f"{sum(every[: level + 1]):,}"),
            Fact("Neighbour growth", f"{sum(near[: level + 1]):,}"),
            Fact("Frequent", f"{sum(sizes[: level + 1]):,}"),
        ]
        figures = [atlas.figure(f"Patterns of {drawn + 2} cells", layers, "growth", LEFT), chart]
        return Step("Growth", caption, figures, formula, facts, counter=f"{level + 2} cells")

    return dataclasses.replace(frame(len(near) - 1), frames=len(near), frame=frame)
