"""One pattern: the trajectories that hold it, and its occurrences in a space-time cube."""

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import (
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
)
from trajviz_engine.core.pair_figures import space_figure
from trajviz_engine.maps.backdrop import track_layers
from trajviz_engine.maps.raster import Lines
from trajviz_engine.patterns.explanations.cell_map import CellMap, cell_name, share_text
from trajviz_engine.patterns.explanations.example import time_unit
from trajviz_engine.patterns.results import Patterns
from trajviz_engine.patterns.sequences import hours_of, periods_of
from trajviz_engine.patterns.visits import clock

_MOST_TRACKS, _MOST_TRACK_POINTS = 250, 30_000
_MOST_OCCURRENCES, _MOST_POINTS_EACH = 300, 40


def _spread(items: Ints, most: int) -> Ints:
    return items.take(np.linspace(0, len(items) - 1, min(most, len(items))).astype(np.int64))


def _name(cells: Ints) -> str:
    return f"the pattern from {cell_name(cells[0])} to {cell_name(cells[-1])}"


def _numbers(found: Patterns, index: int, places: Ints) -> tuple[str, list[Fact]]:
    """The formula and the facts of a pattern."""
    pattern, entered = found[index], found.mined.sequences.visits.entered
    formula = (
        f"support = holders / {found.settings.count}\n"
        f"  = {pattern.count:,} / {found.total:,} = {share_text(pattern.support)}"
    )
    facts = [Fact("Cells", str(len(pattern.cells))), Fact("Occurrences", f"{len(places):,}")]
    if pattern.intervals:
        taken = np.median(entered[places + len(pattern.intervals)] - entered[places])
        facts.append(
            Fact("Median time", text.duration(float(taken)), help="From the first cell into the last")
        )
    return formula, facts


def holders_step(found: Patterns, index: int, places: Ints, atlas: CellMap) -> Step:
    ground, pattern = atlas.ground, found[index]
    cells, holders = np.array(pattern.cells), found.holders_at(places)
    some = _spread(holders, min(_MOST_TRACKS, int(_MOST_TRACK_POINTS / ground.counts[holders].mean()) + 1))
    tracks = track_layers(
        Lines.of(ground), some, "accent", 1.0, float(np.clip(3 / len(some) ** 0.6, 0.1, 0.9))
    )
    tails, tips = atlas.arrows(cells[:-1], cells[1:], aside=0.0)
    names = [f"Cell {cell_name(cell)}" for cell in cells]
    layers = [
        *atlas.background(
            atlas.box(cells, 4 if len(cells) < 8 else 2), holders if len(some) < len(holders) else None
        ),
        atlas.lines(atlas.around(cells, 2)),
        *tracks,
        Path(np.empty((0, 2)), name="holders", colour="accent"),
        Polygons(atlas.corners(cells), 0.08, 1.2, tip=names.__getitem__),
        Links(tails, tails + 0.8 * (tips - tails), 2.5, arrows=True, name="pattern"),
    ]
    if pattern.intervals:
        waits = list(map(str, pattern.intervals))
        layers.append(
            Labels(
                atlas.centres(cells[:-1]),
                waits,
                badge=True,
                name="Δ to the next cell",
                colour="a",
            )
        )
    caption = (
        f"{text.counted(len(holders), 'trajectory holds', 'trajectories hold')} {_name(cells)}"
        + (f"; {len(some):,} are drawn as lines, the rest in grey." if len(some) < len(holders) else ".")
        + " Backspace shows all patterns."
    )
    figure = atlas.figure("Selected pattern", layers, f"pattern {pattern}")
    return Step("Patterns", caption, [figure], *_numbers(found, index, places))


def cube_step(found: Patterns, index: int, places: Ints, world: CellMap) -> Step:
    """Time runs from the start of the period in which each occurrence begins, so that they all coincide."""
    ground, pattern, mining = world.ground, found[index], found.settings
    visits, cells = found.mined.sequences.visits, np.array(pattern.cells)
    timed = places[ground.timed[visits.tracks[places]]]
    drawn, atlas = _spread(timed if len(timed) else places, _MOST_OCCURRENCES), world.local(cells)
    starts, arrivals = visits.entered[drawn], visits.entered[drawn + len(cells) - 1]
    assert mining.period
    if mining.ignore_time:
        zeros, stops = starts, arrivals + np.median(arrivals - starts) / (len(cells) - 1)
    else:
        zeros = periods_of(starts, mining) * mining.period
        stops = (periods_of(arrivals, mining) + 1) * mining.period
    unit, seconds = time_unit(float((stops - zeros).max())) if len(timed) else ("samples", 1.0)
    paths = [_occurrence(found, atlas, int(place), len(cells), stop) for place, stop in zip(drawn, stops)]
    corners = atlas.corners(cells)
    middle, reach = corners.mean(axis=(0, 1)), np.ptp(corners, axis=(0, 1)).max() / 2
    paths = [(path - (*middle, zero)) / (1, 1, seconds) for path, zero in zip(paths, zeros)]
    points = np.vstack([part for path in paths for part in (path, np.full((1, 3), np.nan))])
    owners = np.repeat(np.arange(len(paths)), [len(path) + 1 for path in paths])
    tips = [_who(ground, int(track), start) for track, start in zip(visits.tracks[drawn], starts)]
    floor = np.dstack([corners - middle, np.zeros(corners.shape[:2])])
    layers: list[Layer] = [
        # A chart stretches each axis to the same size, so a square floor keeps the cells square.
        Dots(np.array([[-reach, -reach, 0], [reach, reach, 0]]), opacity=0.0),
        Polygons(floor, 0.3, name="cells", colour="faint"),
        Path(
            points,
            1.3,
            name="occurrences",
            colour="accent",
            opacity=float(np.clip(3 / len(paths) ** 0.5, 0.18, 1)),
            origins=origins(a=owners),
            tip=lambda point: tips[owners[point]],
        ),
    ]
    caption = f"Each line is an occurrence of {_name(cells)}, timed from its entry into the first cell."
    if pattern.intervals:
        height = mining.period / seconds
        low = floor + np.cumsum([0, *pattern.intervals])[:, None, None] * (0, 0, height)
        high = low + np.array([0, 0, height])
        tails, heads = np.vstack([low, high, low]), np.vstack([np.roll(low, 1, 1), np.roll(high, 1, 1), high])
        layers.append(
            Links(tails.reshape(-1, 3), heads.reshape(-1, 3), 1.2, name="cell × period", colour="a")
        )
        caption = (
            f"Each box is a cell in its period of entry. Every occurrence of {_name(cells)} passes them all."
        )
    caption += (
        f" {len(drawn):,} of {len(places):,} are drawn." * (len(drawn) < len(places)) + " Drag to orbit."
    )
    cube = space_figure(
        "Space-time cube", layers, ground.unit, kind="chart", z=f"time ({unit})", cell=(0, 0, 8, 1)
    )
    figures = [cube]
    if ground.has_clock and len(timed):
        figures.append(_by_hour(hours_of(visits.entered[timed], mining), mining.utc_offset))
    return Step("Cube", caption, figures, *_numbers(found, index, places))


def _occurrence(found: Patterns, atlas: CellMap, place: int, length: int, stop: float) -> Floats:
    """x, y and time from the entry into the first cell until `stop`, or until the last cell is left."""
    ground, visits = atlas.ground, found.mined.sequences.visits
    track, after = visits.tracks[place], place + length
    rows = slice(ground.offsets[track], ground.offsets[track + 1])
    times, start = clock(ground, rows), visits.entered[place]
    goes_on = after < len(visits.tracks) and visits.tracks[after] == track
    stop = min(stop, visits.entered[after] if goes_on else times[-1])
    first, last = (
        max(0, int(np.searchsorted(times, start, "right")) - 1),
        int(np.searchsorted(times, stop)) + 1,
    )
    times, flat = times[first : max(last, first + 1)], ground.points[rows][first : max(last, first + 1)]
    flat = atlas.frame.to_plane(flat)
    moments = np.r_[start, times[1 : -1 : len(times) // _MOST_POINTS_EACH + 1], stop]
    return np.column_stack([*(np.interp(moments, times, axis) for axis in flat.T), moments])


def _who(ground: Dataset, track: int, start: float) -> str:
    when = f", {text.clock_time(start)} UTC" if ground.has_clock and ground.timed[track] else ""
    return f"{ground.table['id'][track]}{when}"


def _by_hour(hours: Floats, offset: float) -> Figure:
    counts, hour = np.bincount(np.minimum(hours.astype(int), 23), minlength=24), np.arange(24)
    tips = [
        f"{each:02}:00 to {each + 1:02}:00: {text.counted(count, 'occurrence')}"
        for each, count in enumerate(counts)
    ]
    bars = Polygons(boxes(hour + 0.08, 0, hour + 0.92, counts), 0.7, 0, colour="accent", tip=tips.__getitem__)
    zone = f"UTC{offset:+g}".replace("-", "−") if offset else "UTC"
    ticks = {float(each): str(each) for each in range(0, 25, 3)}
    return Figure(
        "Occurrences by time of day",
        [bars],
        "chart",
        f"hour ({zone})",
        "count",
        x_ticks=ticks,
        cell=(8, 0, 3, 1),
    )
