"""The first three steps, on a stretch of one trajectory: cells and periods, visits, and splits."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import (
    Colour,
    Dots,
    Fact,
    Figure,
    Labels,
    Layer,
    Links,
    Path,
    Polygons,
    Step,
    boxes,
    origins,
    series,
)
from trajviz_engine.core.pair_figures import track_path
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.patterns.explanations.cell_map import LEFT, RIGHT, CellMap, cell_name
from trajviz_engine.patterns.results import Patterns
from trajviz_engine.patterns.sequences import periods_of, split
from trajviz_engine.patterns.visits import clock

_VISITS_SHOWN = 14
_NAMED_APART = 4  # visits; a name is wider than a cell
_MOST_FIXES = 2000
_MOST_BANDS = 150


def time_unit(seconds: float) -> tuple[str, float]:
    """The unit for an axis that spans so long, and the seconds in it."""
    units = ("days", 86_400.0), ("h", 3600.0), ("min", 60.0)
    return next((unit for unit in units if seconds >= 3 * unit[1]), ("s", 1.0))


@dataclass(frozen=True, eq=False)
class Stretch:
    """Some consecutive visits of a track, around its first split if it has one."""

    name: str
    track: Trajectory
    fixes: Ints
    times: Floats
    """Of every point of the track."""
    cells: Ints
    entered: Floats
    periods: Ints
    """Counted from that of the first of these visits."""
    linked: Flags
    """Whether each visit's sequence goes on to the next."""
    filled: Flags
    origins: Floats
    visit_count: int

    @classmethod
    def of(cls, name: str, track: Trajectory, found: Patterns) -> "Stretch":
        alone, mining = Dataset.from_arrays([track]), found.settings
        sequences = split(alone, mining.replace(from_hour=0, to_hour=24))
        visits, times = sequences.visits, clock(alone, slice(0, len(track)))
        count, ends = len(visits.cells), np.flatnonzero(sequences.onward < 0)
        splits = ends[(ends >= 3) & (ends < count - 1)]
        first = max(0, min(splits[0] - _VISITS_SHOWN // 2, count - _VISITS_SHOWN)) if len(splits) else 0
        shown = slice(first, first + _VISITS_SHOWN)
        cells, entered = visits.table[visits.cells[shown]], visits.entered[shown]
        begins = np.interp(np.append(visits.entered, times[-1]), times, np.arange(len(times)))
        begins, stops = begins[:-1][shown], begins[1:][shown]
        filled = (visits.grid.cells_at(track.points[np.ceil(begins - 1e-6).astype(int)]) != cells).any(axis=1)
        fixes = np.arange(int(begins[0]), int(np.ceil(stops[-1])) + 1)
        periods = periods_of(entered, mining)
        return cls(
            name,
            track,
            fixes[:: len(fixes) // _MOST_FIXES + 1],
            times,
            cells,
            entered,
            (periods - periods[0]).astype(np.int64),
            sequences.onward[shown][:-1] >= 0,
            filled & mining.fill,
            origins(a=begins, a_last=np.maximum(begins, stops - 1e-6)),
            count,
        )


def example_steps(found: Patterns, world: CellMap, example: Trajectory | None) -> list[Step]:
    """On the 2D track `example`, called A; a step that it cannot show takes another track."""
    ground, sequences = world.ground, found.mined.sequences
    tracks, linked = sequences.visits.tracks, sequences.onward >= 0
    usable = example is not None and (found.settings.ignore_time or example.times is not None)
    if example is None or not usable or (stretch := Stretch.of("A", example, found)).visit_count <= 2:
        track = ground[int(np.bincount(tracks[sequences.holders >= 0]).argmax())]
        stretch = Stretch.of(f"track {track.id}", track, found)
    with_split = stretch
    if stretch.linked.all():
        telling = (
            linked[:-4]
            & linked[1:-3]
            & linked[2:-2]
            & ~linked[3:-1]
            & linked[4:]
            & (tracks[:-4] == tracks[4:])
        )
        if telling.any():
            track = ground[int(tracks[telling.argmax()])]
            with_split = Stretch.of(f"track {track.id}", track, found)
    scene = _scene(stretch, world)
    return [
        _cells(stretch, found, *scene),
        _visits(stretch, found, *scene),
        _splits(with_split, found, *_scene(with_split, world)),
    ]


def _scene(stretch: Stretch, world: CellMap) -> tuple[CellMap, list[Layer], Path]:
    atlas = world.local(stretch.cells)
    flat = atlas.frame.to_plane(stretch.track.points[stretch.fixes])
    path = track_path(
        "a", flat, stretch.fixes.astype(float), name=stretch.name, dots=True, width=1.6, fit=False
    )
    under = [atlas.lines(atlas.around(stretch.cells, 6)), Dots(atlas.box(stretch.cells, 0.3), opacity=0.0)]
    return atlas, under, path


def _cells(stretch: Stretch, found: Patterns, atlas: CellMap, under: list[Layer], path: Path) -> Step:
    mining, size = found.settings, text.length(found.grid.size, atlas.ground.unit)
    assert mining.period and mining.origin
    times, timed = stretch.times[stretch.fixes], stretch.track.times is not None
    unit, seconds = time_unit(times[-1] - times[0]) if timed else ("", 1.0)
    travelled = stretch.track.steps.cumsum()[stretch.fixes]
    travelled -= travelled[0]
    curve = series(travelled, (times - times[0]) / seconds)
    layers: list[Layer] = [Path(curve, colour="a", dots=True, width=1.6, origins=path.origins)]
    formula = f"cell = floor((position − origin) / {size})"
    caption = f"Space is cut into cells of {size}. Time is ignored, so there are no periods."
    if not mining.ignore_time:
        period = text.duration(mining.period)
        first, last = np.floor(times[[0, -1]] / mining.period)
        if last - first < _MOST_BANDS:
            starts = (np.arange(first, last + 1, 2) * mining.period - times[0]) / seconds
            bands = boxes(starts, 0, starts + mining.period / seconds, travelled[-1] or 1)
            layers.insert(0, Polygons(bands, name="every other period", colour="faint", width=0))
        formula += f"\nperiod = floor(time / {period})"
        caption = (
            f"Space is cut into cells of {size}, and time into periods of {period}. "
            f"This stretch of {stretch.name} spans {text.counted(int(last - first) + 1, 'period')}."
        )
    cells, named = np.unique(stretch.cells, axis=0), np.unique(stretch.cells[::_NAMED_APART], axis=0)
    on_map = [
        *under,
        Polygons(atlas.corners(cells), 0.08, 0, colour="a", tip=lambda k: f"Cell {cell_name(cells[k])}"),
        Polygons(atlas.corners(named), 0.0, 1.2),
        path,
        Labels(atlas.centres(named), list(map(cell_name, named))),
    ]
    figures = [
        atlas.figure("Cells, as [column, row]", on_map, "example", LEFT),
        Figure(
            "Progress" if mining.ignore_time else "Periods",
            layers,
            "chart",
            "elapsed time" if timed else "sample",
            "distance travelled",
            x_unit=unit,
            y_unit=atlas.ground.unit,
            cell=RIGHT,
        ),
    ]
    facts = [
        Fact("Origin", ", ".join(text.number(part, 7) for part in mining.origin)),
        Fact("Cells visited", f"{len(found.table):,}"),
    ]
    return Step("Cells", caption + " Pick another A to follow it.", figures, formula, facts)


def _visits(stretch: Stretch, found: Patterns, atlas: CellMap, under: list[Layer], path: Path) -> Step:
    mining, visits, count = found.settings, found.mined.sequences.visits, len(stretch.cells)
    numbers, corners = np.arange(1, count + 1), atlas.corners(stretch.cells)
    places = numbers if mining.ignore_time else stretch.periods
    bars = boxes(places, numbers - 0.4, places + 1, numbers + 0.4)

    def layers(shapes: Floats, fill: float, named: bool) -> list[Layer]:
        return [
            Polygons(
                shapes[some],
                name=name * named,
                colour="accent" if filled else "a",
                fill=fill,
                origins=stretch.origins[some],
                tip=[f"Visit {i + 1}: cell {cell_name(stretch.cells[i])}" for i in some].__getitem__,
            )
            for name, filled in (("has a fix", False), ("filled in", True))
            if len(some := np.flatnonzero(stretch.filled == filled))
        ]

    cells, which = np.unique(stretch.cells, axis=0, return_inverse=True)
    names = [_few(numbers[which.ravel() == cell]) for cell in range(len(cells))]
    on_map = [*under, *layers(corners, 0.14, True), path, Labels(atlas.centres(cells), names)]
    figures = [atlas.figure("Visits", on_map, "example", None if mining.ignore_time else LEFT)]
    if not mining.ignore_time:
        ticks = {float(number): cell_name(cell) for number, cell in zip(numbers, stretch.cells)}
        chart = layers(bars, 0.5, False)
        figures.append(
            Figure("Entries", chart, "chart", "period, from the first", "cell", y_ticks=ticks, cell=RIGHT)
        )
    filling = (
        f"Cells crossed between two fixes are filled in, here {stretch.filled.sum()} of {count}; the paper leaves "
        "them out, which breaks the routes of sparse data."
        if mining.fill
        else "As in the paper, cells crossed between two fixes are left out, which breaks the routes of sparse data."
    )
    facts = [
        Fact("Visits", f"{len(visits.cells):,}"),
        Fact(f"Visits of {stretch.name}", f"{stretch.visit_count:,}"),
    ]
    if mining.fill and atlas.ground.times is not None:
        speed = text.length(mining.max_speed or 0, atlas.ground.unit) + "/s"
        facts += [
            Fact(
                "Outages, not filled",
                f"{visits.outages:,}",
                help=f"Over {text.duration(mining.max_gap or 0)}",
            ),
            Fact("Jumps, not filled", f"{visits.jumps:,}", help=f"Faster than {speed}"),
        ]
    formula = (
        f"visit = (cell, period of entry)\n{len(atlas.ground.points):,} fixes → {len(visits.cells):,} visits"
    )
    return Step("Visits", f"Consecutive fixes in one cell are one visit. {filling}", figures, formula, facts)


def _few(numbers: Ints) -> str:
    return ", ".join(map(str, numbers[:2])) + "…" * (len(numbers) > 2)


def _splits(stretch: Stretch, found: Patterns, atlas: CellMap, under: list[Layer], path: Path) -> Step:
    mining, sequences = found.settings, found.mined.sequences
    tails, tips = atlas.arrows(stretch.cells[:-1], stretch.cells[1:], aside=0.14)
    waits, moves = np.diff(stretch.periods), np.arange(1, len(stretch.cells))
    near, tallest = atlas.grid.adjacent(stretch.cells[:-1], stretch.cells[1:]), 2 * mining.max_interval + 2
    heights = np.clip(waits, tallest / 80, tallest)
    on_map = [
        *under,
        Path(
            path.points,
            name=stretch.name,
            colour="a",
            width=1.0,
            opacity=0.5,
            origins=path.origins,
            fit=False,
        ),
    ]
    chart: list[Layer] = []
    kinds: list[tuple[str, Colour, Flags]] = [
        ("kept", "good", stretch.linked),
        ("too slow", "bad", near & ~stretch.linked),
        ("no neighbour", "accent", ~near),
    ]
    for name, colour, mask in kinds:
        if mask.any():
            came_from, bars = stretch.origins[:-1][mask], boxes(moves - 0.35, 0, moves + 0.35, heights)[mask]
            arrows = Links(
                tails[mask],
                tips[mask],
                2.5,
                colour != "good",
                True,
                name=name,
                colour=colour,
                origins=came_from,
            )
            on_map.append(arrows)
            chart.append(Polygons(bars, 0.5, colour=colour, origins=came_from))
    rule, formula = "", "split if not among the 8 neighbours"
    figures = [atlas.figure("Sequences", on_map, "example")]
    if not mining.ignore_time:
        rule = f", or more than τ = {mining.max_interval} periods pass"
        formula += f",\nor if Δ > τ = {mining.max_interval}"
        apart = tallest // 10 + 1
        limit = series([mining.max_interval] * 2, [0.4, len(moves) + 0.6])
        chart += [
            Path(limit, name="τ", dashed=True, width=1.2),
            Labels(series(heights, moves), [f"{wait:,}" for wait in waits], (0, 10)),
        ]
        figures = [
            atlas.figure("Sequences", on_map, "example", LEFT),
            Figure(
                "Intervals",
                chart,
                "chart",
                "move",
                "Δ",
                y_unit="periods",
                y_ticks={tick: str(tick) for tick in range(0, tallest + 1 - apart, apart)}
                | {tallest: f"{tallest}+"},
                cell=RIGHT,
            ),
        ]
    caption = (
        f"The visits are split where the next cell is no neighbour{rule}. This stretch has "
        f"{text.counted(int((~stretch.linked).sum()), 'split')}, and all the data gives "
        f"{text.counted(sequences.count, 'sequence')}."
    )
    facts = [
        Fact("Sequences", f"{sequences.count:,}"),
        Fact("Splits: too slow", f"{sequences.late_splits:,}"),
        Fact("Splits: no neighbour", f"{sequences.far_splits:,}"),
    ]
    return Step("Splits", caption, figures, formula, facts)
