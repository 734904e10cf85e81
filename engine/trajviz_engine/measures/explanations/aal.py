"""DTW on step angles, drawn."""

from dataclasses import replace
from functools import partial

import numpy as np

from trajviz_engine.compiled import Floats, frozen
from trajviz_engine.core import text
from trajviz_engine.core.figures import Cell, Dots, Explanation, Figure, Layer, Links, Step, StepBuilders
from trajviz_engine.core.pair_figures import Side, pair_figure, side_origins
from trajviz_engine.core.trajectory import Pair, Trajectory
from trajviz_engine.geometry.resampling import even_positions, interpolate, travelled
from trajviz_engine.geometry.spaces import CIRCLE
from trajviz_engine.measures.aal import AAL, angle_series
from trajviz_engine.measures.explanations.dtw import Warping
from trajviz_engine.measures.explanations.grids import Grid, Samples
from trajviz_engine.measures.explanations.matches import at_positions
from trajviz_engine.measures.planar import on_plane, shape_of
from trajviz_engine.transforms.angles import step_angles

_REFERENCES = {"exact": "the x axis", "relative": "the step before", "centroid": "the line from the centroid"}
_CENTRINGS = {
    "optimal": "The best offset is subtracted, which removes any rotation.",
    "iterative": "Iterative modulo centres them; it can stop at an offset that depends on the rotation.",
    "mean": "Their mean is subtracted, which removes a rotation only if no angle wraps round.",
    "none": "They are not centred.",
}


def angles_of(measure: AAL, track: Trajectory) -> Samples:
    """The angles that the measure compares, each placed at the middle of its step."""
    points = on_plane(shape_of(track, "the trajectory"), measure.plane)
    angles = frozen(angle_series(points, measure.recipe))
    positions = even_positions(travelled(points), measure.count)
    starts = step_angles(interpolate(points, positions), measure.recipe.reference)[1]
    starts = starts if len(starts) else np.arange(len(angles))
    return Samples(angles, (positions[starts] + positions[starts + 1]) / 2, angles)


def explain(measure: AAL, pair: Pair) -> Explanation:
    sides = angles_of(measure, pair.a), angles_of(measure, pair.b)
    grid = Grid(pair, *sides, measure.angle_space, "rad", [""], "angle", "step")
    warping = Warping.filled(measure, grid)
    way = "the short way round the circle" if measure.angle_space is CIRCLE else "as plain numbers"
    warped = warping.steps(f"the difference d between A's angle i and B's angle j, {way}")

    def matches_step() -> Step:
        step = warped["Matches"]()
        tracks, aside, *charts = step.figures
        angles = _angle_chart(grid, "Matched angles", [_angle_links(warping)], aside.cell)
        return replace(step, figures=[tracks, angles, *charts])

    steps: StepBuilders = {"Angles": partial(_angle_step, measure, grid), **warped, "Matches": matches_step}
    explanation = warping.explanation(steps, "Path", warping.facts, warping.matches)
    notes = [*explanation.notes]
    if pair.a.dims == 3:
        notes.append(f"The angles are taken on the {measure.plane} plane.")
    if not (pair.a.length and pair.b.length):
        notes.append("A parked track has no angles, and counts as a straight line.")
    if measure.centring_used == "iterative":
        notes.append(_CENTRINGS["iterative"] + " The optimal centring never does.")
    return replace(explanation, notes=notes)


def _angle_step(measure: AAL, grid: Grid) -> Step:
    pair = grid.pair
    sides: tuple[tuple[Side, Floats, Samples], ...] = ("a", pair.flat_a, grid.a), ("b", pair.flat_b, grid.b)
    middles = [
        Dots(
            at_positions(flat, own.positions), 6, True, colour=side, origins=side_origins(side, own.positions)
        )
        for side, flat, own in sides
        if len(own) <= 300
    ]
    caption = (
        f"Each track is cut into {measure.count - 1:,} equal steps (the rings), and each step gives its angle to "
        f"{_REFERENCES[measure.reference]}. {_CENTRINGS[measure.centring_used]}"
    )
    figures = [
        pair_figure(pair, "Steps", middles, cell=(0, 0, 1, 1)),
        _angle_chart(grid, "Angles", [], (0, 1, 1, 1)),
    ]
    lengths = (
        f"step of {name} = {text.length(track.length / (measure.count - 1), pair.unit)}"
        for name, track in (("A", pair.a), ("B", pair.b))
    )
    return Step("Angles", caption, figures, "\n".join(lengths))


def _angle_chart(grid: Grid, title: str, under: list[Layer], cell: Cell | None) -> Figure:
    curves = [replace(grid.curves("a")[0], name="A"), replace(grid.curves("b")[0], name="B")]
    return Figure(title, [*under, *curves], "chart", "step", "angle", y_unit="rad", cell=cell)


def _angle_links(warping: Warping) -> Links:
    """The links of the tracks, moved to the two series."""
    grid, links = warping.grid, warping.matches.links("matches")
    i, j, _ = warping.path[:: warping.matches.stride()].T
    return replace(links, starts=np.c_[i, grid.a.values[i]], ends=np.c_[j, grid.b.values[j]])
