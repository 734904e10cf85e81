"""The whole explanation, and what the view needs beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from trajviz_engine.compiled import Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Polygons, Step
from trajviz_engine.core.progress import report
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.measures.planar import ground_of, on_plane
from trajviz_engine.patterns.explanations.cell_map import CellMap, Flows, cell_name, share_text
from trajviz_engine.patterns.explanations.example import example_steps
from trajviz_engine.patterns.explanations.levels import frequent_step, growth_step
from trajviz_engine.patterns.explanations.occurrences import cube_step, holders_step
from trajviz_engine.patterns.grid import LARGEST_INDEX
from trajviz_engine.patterns.mining import list_patterns, mine
from trajviz_engine.patterns.results import Patterns
from trajviz_engine.patterns.settings import Listing, Mining

FIRST_RESULT_STEP = 5
_FEW_TRAJECTORIES = 10
_COMPASS = "→↗↑↖←↙↓↘"


@dataclass(frozen=True, eq=False)
class Details:
    found: Patterns
    rows: pl.DataFrame
    flows: Flows
    selected: int | None
    holders: Ints
    """Of the selected pattern."""
    wide: bool
    """Whether the flow map is much wider than high."""


def explain_patterns(
    data: Dataset,
    mining: Mining,
    listing: Listing,
    example: Trajectory | None = None,
    cells: Sequence[Sequence[int]] = (),
    intervals: Sequence[int] = (),
) -> Explanation:
    """Mining step by step, first on `example`. `cells` and `intervals` select a pattern, if it is listed."""
    found, rows, flows = data.derived(_listed, mining, listing, keep=1)
    report(None, "Drawing patterns")
    atlas = CellMap.of(ground_of(data, mining.plane), found.grid)
    if example is not None:
        example = example.replace(points=on_plane(example.points, "xy" if data.geographic else mining.plane))
    selected, box = found.find(cells, intervals), atlas.box(flows.focus)
    steps = [
        *example_steps(found, atlas, example),
        frequent_step(found, atlas),
        growth_step(found, atlas),
    ]
    if selected is None:
        steps.append(_flow_step(flows, listing, atlas))
    holders = np.empty(0, np.int64)
    if len(found):
        # Until one is selected, the cube shows a pattern that is both long and well supported.
        shown = int(np.argmax(found.counts * (found.lengths - 1) ** 1.5)) if selected is None else selected
        places = found.occurrences(shown)
        if selected is not None:
            holders = found.holders_at(places)
            steps.append(holders_step(found, selected, places, atlas))
        steps.append(cube_step(found, shown, places, atlas))
    width, height = np.ptp(box, axis=0)
    chosen = found.settings.values() | {"cell_support": found.mined.cell_threshold / found.total}
    return Explanation(
        len(found),
        Fact(
            "Patterns" if listing.kind == "all" else f"{listing.kind.capitalize()} patterns",
            f"{len(found):,}",
        ),
        steps,
        notes=_notes(data, found),
        opening=FIRST_RESULT_STEP,
        details=Details(found, rows, flows, selected, holders, bool(width > 1.9 * height)),
        chosen={
            name: float(f"{value:.{2 if name.endswith('support') else 6}g}")
            for name, value in chosen.items()
            if isinstance(value, float) and getattr(mining, name) is None
        },
    )


def _listed(data: Dataset, mining: Mining, listing: Listing) -> tuple[Patterns, pl.DataFrame, Flows]:
    found = list_patterns(data, data.derived(mine, mining, keep=1), mining, listing)
    return found, _rows(found), Flows.of(found)


def _rows(found: Patterns) -> pl.DataFrame:
    """A narrow table: each pattern as its first cell, and its moves as compass arrows with their intervals."""
    centres = found.grid.inside(found.table)[:, 0][found.cells]
    east, rows = np.diff(centres, prepend=centres[:1]), found.table[found.cells, 1]
    if found.grid.geographic:
        east -= 360 * np.round(east / 360)
    columns = np.round(east / found.grid.widths(found.table[:, 1])[found.cells])
    headings = (
        np.round(np.arctan2(np.diff(rows, prepend=rows[:1]), np.sign(columns)) / (np.pi / 4)).astype(int) % 8
    )
    moves = pl.Series(list(_COMPASS)).gather(headings)
    if not found.settings.ignore_time:
        moves += pl.Series(found.intervals).cast(pl.String)
    first = pl.DataFrame(found.table[found.cells[found.offsets[:-1]]], ["column", "row"], orient="row")
    return pl.DataFrame(
        {
            "count": found.counts,
            "%": 100 * found.counts / found.total,
            "cells": found.lengths,
            "pattern": first.select(pl.format("[{}, {}] ", "column", "row"))
            .to_series()
            .str.replace_all("-", "−")
            + found.joined(moves, first=False),
        }
    )


def _flow_step(flows: Flows, listing: Listing, atlas: CellMap) -> Step:
    found, mined, mining = flows.found, flows.found.mined, flows.found.settings
    layers = [*atlas.background(atlas.box(flows.focus)), atlas.lines(flows.cells)]
    if listing.through is not None and max(map(abs, listing.through)) < LARGEST_INDEX:
        cell = np.array([listing.through], np.int64)
        layers.append(
            Polygons(atlas.corners(cell), 0.12, 1.6, name=f"through {cell_name(cell[0])}", fit=False)
        )
    layers += flows.layers(atlas)
    if len(found):
        colour = "" if mining.ignore_time else f"; Δ counts periods of {text.duration(mining.period or 0)}"
        caption = (
            f"An arrow is as wide as the support of its best pattern, up to {share_text(found[0].support)}{colour}. "
            + (f"The strongest {len(flows.patterns):,} are drawn. " * (not flows.complete))
            + "Scroll to zoom, click a cell to filter, or select a row."
        )
    elif len(mined):
        caption = f"None of the {text.counted(len(mined), 'frequent pattern')} passes the filters. Reset the listing."
    elif len(counts := mined.sequences.moves.counts) and counts.max() < mined.threshold:
        caption = (
            f"No pattern is frequent. Lower the support: the best move has {counts.max() / found.total:.2g}."
        )
    elif len(counts):
        caption = "No pattern is frequent, as too few cells are. Lower the cell support."
    else:
        caption = (
            "Nothing moves on to a neighbouring cell in time. Try another cell size, or a longer period."
        )
    formula = (
        f"frequent if holders ≥ {mined.threshold:,}\n"
        f"  = {share_text(mined.threshold / found.total)} of {found.total:,} {mining.count}"
    )
    facts = [
        Fact("Frequent patterns", f"{len(mined):,}"),
        Fact("Longest", text.counted(int(found.lengths.max(initial=0)), "cell")),
    ]
    return Step("Patterns", caption, [atlas.figure("Flows", layers, "flows")], formula, facts)


def _notes(data: Dataset, found: Patterns) -> list[str]:
    mining, notes = found.settings, []
    if mining.count == "sequences":
        notes.append(
            "As in the paper, support counts split sequences, so one trajectory can count many times."
        )
    elif found.total < _FEW_TRAJECTORIES:
        notes.append(
            "Support counts each trajectory once, and these are few. If they are long logs, cut them into "
            "trips with Edit ▸ Prepare."
        )
    if mining.by_hour:
        notes.append(f"Only visits from {mining.from_hour:g} h to {mining.to_hour:g} h are used.")
    if (untimed := int((~data.timed).sum())) and (mining.by_hour or not mining.ignore_time):
        notes.append(f"Left out for having no times: {text.counted(untimed, 'trajectory', 'trajectories')}.")
    return notes
