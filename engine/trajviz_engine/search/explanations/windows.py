"""The steps of the range query: the normalised query, the R-tree, the funnel, and the hits."""

import math

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Layer, Path, Polygons, Step, boxes
from trajviz_engine.core.pair_figures import space_figure
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.maps.projection import map_frame
from trajviz_engine.search.explanations.funnel import Funnel, Stage, timed
from trajviz_engine.search.explanations.scene import MOST_DRAWN, MOST_THUMBNAILS, Ranking, Scene
from trajviz_engine.search.explanations.thumbnails import thumbnails
from trajviz_engine.search.neighbours import as_query
from trajviz_engine.search.paa_tree import FAN_OUT
from trajviz_engine.search.queries import WHOLE, Part
from trajviz_engine.search.window_kernels import measured
from trajviz_engine.search.windows import Places, RangeQuery, Windows, WindowSearch
from trajviz_engine.transforms.paa import paa

_MOST_BOXES = 300


def explain_range_query(
    data: Dataset, track: Trajectory, settings: RangeQuery, part: Part = WHOLE
) -> Explanation:
    """Look for a part of `track` within all tracks. The value is the number of places found."""
    scene, unit = Scene(data, track, part), text.length_unit(data.unit)
    search = WindowSearch(data, as_query(data, scene.query, settings.ignore_position), settings)
    theta = search.telling_theta() if settings.theta is None else settings.theta
    search.within(0.0)  # builds the index and loads the kernels, so that the time shown is the search's own
    found, seconds = timed(lambda: search.within(theta, settings.indexed))
    places, count = found.merged(), len(search.query)
    step_unit = "s" if search.temporal else "samples" if data.dims == 1 else unit
    columns = {
        f"from ({step_unit})": places.starts * search.step,
        f"to ({step_unit})": (places.stops - 1) * search.step,
    }
    # Resampling leaves a track a rounding error away from itself.
    distances = np.where(places.distances < 1e-9 * data.scale, 0, places.distances)
    ranking = Ranking.of(data, places.indices, distances, unit, **columns)
    stages = [
        Stage("R-tree", "Boxes far from the query's PAA stay shut.", search.total - found.probed),
        Stage(
            "PAA bound", "The whole segments of a window against the query's.", found.probed - found.verified
        ),
    ]
    stages = [stage._replace(on=settings.indexed) for stage in stages]
    funnel = Funnel("window", search.total, stages, len(found), seconds)
    shift = " − shift" if search.shift else ""
    formula = (
        f"√Σ‖wᵢ − qᵢ{shift}‖² ≤ θ = {text.quantity(theta, unit)}\n"
        f"{count:,} points, so {text.quantity(theta / math.sqrt(count), unit, 3)} apart (RMS)"
    )
    every = text.quantity(search.step, step_unit)
    steps = [_query_step(scene, search, "sample" if every == "1 samples" else every, formula)]
    if settings.indexed and search.total:
        steps.append(_index_step(scene, found))
    steps += [_funnel_step(scene, found, places, funnel), _hits_step(scene, found, places, ranking, formula)]
    untimed = len(data) - len(search.store.positions)
    return Explanation(
        len(places),
        Fact("Within θ", text.counted(len(places), "place")),
        steps,
        [Fact("Windows within θ", f"{len(found):,}"), *funnel.facts],
        [f"Left out for having no times: {text.counted(untimed, 'track')}."] if untimed else [],
        details=ranking,
        chosen={"theta": theta, "interval" if search.temporal else "spacing": search.step},
        tables={"Funnel": funnel.table, "Hits": ranking.table},
    )


def _query_step(scene: Scene, search: WindowSearch, step: str, formula: str) -> Step:
    points = scene.drawn(search.query, samples=scene.span[0] + search.resampling.positions(scene.query))
    over: list[Layer] = [Dots(points, 5, name="normalised", colour="ink")]
    if search.settings.indexed:
        over.append(Path(paa(points, search.factor), 1.2, True, True, name="PAA", colour="accent"))
    remark = (
        f"It and all tracks are resampled every {step}, and each run of {len(search.query):,} points "
        "in a track is a window to compare."
    )
    return scene.query_step(remark, formula, over)


def _leaf_boxes(scene: Scene, search: WindowSearch, leaves: Ints) -> Floats:
    """The boxes as drawn. Those of Earth-centred points are taken anew on the map's plane."""
    low, high = (corner[leaves] for corner in search.tree.levels[-1])
    if search.tracks.space.curved:
        members = np.minimum(leaves[:, None] * FAN_OUT + np.arange(FAN_OUT), len(search.tree.order) - 1)
        rows = search.tree.entries.rows[search.tree.order[members], :1] + np.arange(search.factor)
        flat = map_frame(scene.data).to_plane(search.store.data.points[rows.ravel()])
        means = flat.reshape(*rows.shape, scene.data.dims).mean(axis=2)
        low, high = means.min(axis=1), means.max(axis=1)
    if scene.data.dims == 1:
        return boxes(leaves - 0.5, low[:, 0], leaves + 0.5, high[:, 0])
    return boxes(low[:, 0], low[:, 1], high[:, 0], high[:, 1])


def _index_step(scene: Scene, found: Windows) -> Step:
    search, data = found.search, scene.data
    (low, high), probes = search.tree.levels[-1], search.probes(search.points)
    middle = probes.mean(axis=0)
    order = np.argsort(np.linalg.norm(np.clip(middle, low, high) - middle, axis=1), kind="stable")
    opened = np.isin(order, found.leaves)
    shut, shown = order[~opened][:_MOST_BOXES], order[opened][:_MOST_BOXES]
    radius, unit = search.radius(found.theta), text.length_unit(data.unit)
    if search.tracks.space.curved:
        probes = search.probes(map_frame(data).to_plane(search.query.points))
    layers: list[Layer] = [
        Polygons(
            _leaf_boxes(scene, search, shut), 0.08, 0.7, name="shut", colour="muted", fit=data.dims == 1
        ),
        Polygons(_leaf_boxes(scene, search, shown), 0.15, 1.0, name="opened", colour="accent"),
    ]
    if data.dims == 1:
        layers.append(
            Dots(np.column_stack([np.full(len(probes), order[0]), probes]), name="probes", colour="a")
        )
        figure = Figure("Leaves of the R-tree", layers, "chart", "leaf", "step" if search.shift else "mean")
    else:
        turn = np.linspace(0, 2 * np.pi, 90)
        circle = np.column_stack([np.cos(turn), np.sin(turn)]) * radius
        if not search.shift:
            query = scene.drawn(search.query)[:, :2]
            under = scene.surroundings([query, *_leaf_boxes(scene, search, shown)]) if data.dims == 2 else []
            layers = [*under, *layers, Path(query, 2.2, arrows=True, name="query", colour="a")]
        layers += [
            Path(probes[0, :2] + circle, 1.4, True, name="reach of a probe"),
            Dots(probes[:, :2], 6, name="probes"),
        ]
        axes = {"x": "step in x", "y": "step in y"} if search.shift else {}
        title = "Leaves of the R-tree" + (" (xy)" if data.dims == 3 else "")
        figure = space_figure(title, layers, data.unit, **axes)
    held = "steps between PAA means, which no shift changes" if search.shift else "PAA means"
    caption = (
        f"Each leaf boxes {FAN_OUT} {held}. A window may start anywhere in a segment, so the query probes with its "
        f"first whole segment at each of {text.counted(search.factor, 'phase')}. "
        f"That opens {len(found.leaves):,} of {text.counted(len(low), 'leaf', 'leaves')}."
    )
    formula = (
        f"reach = θ · √({2 if search.shift else 1} / k)\n"
        f"   = {text.quantity(found.theta, unit)} · √({2 if search.shift else 1} / {search.factor})"
        f" = {text.quantity(radius, unit)}"
    )
    return Step("Index", caption, [figure], formula)


def _funnel_step(scene: Scene, found: Windows, places: Places, funnel: Funnel) -> Step:
    search, unit = found.search, text.length_unit(scene.data.unit)
    beside = []
    tracks = search.store.positions.searchsorted(places.indices)
    # A track as long as the query has one window, and so no curve.
    if len(ranks := np.flatnonzero(search.tracks.counts[tracks] > len(search.query) + 1)):
        track = int(tracks[ranks[0]])
        first, stop = search.tracks.offsets[track : track + 2]
        middle, reach = first + places.best_starts[ranks[0]], 1500
        starts = np.arange(max(first, middle - reach), min(stop - len(search.query) + 1, middle + reach))
        values = measured(
            search.tracks.space, search.tracks.points, frozen(starts, np.int64), search.points, search.shift
        )
        curve = np.column_stack([starts - first, values])
        layers = [
            Path(curve, 1.6, colour="muted", tip=lambda at: text.quantity(values[at], unit)),
            Path(np.column_stack([curve[[0, -1], 0], [found.theta] * 2]), 1, True, name="θ"),
            Dots(curve[values <= found.theta], 5, name="hits", colour="accent"),
        ]
        title = f"Windows of {search.store.data[track].id}"
        beside = [
            Figure(title, layers, "chart", "first point", "distance from the query", y_unit=unit, key="along")
        ]
    way = "The index loses no hit, as both of its tests are lower bounds."
    caption = (
        f"{funnel.measured:,} of {text.counted(funnel.total, 'window')} had to be measured, and the search took "
        f"{text.duration(funnel.seconds)}. {way if search.settings.indexed else 'This is the naive form.'}"
    )
    formula = f"√(k Σ‖w̄ₛ − q̄ₛ‖²) ≤ √Σ‖wᵢ − qᵢ‖²\nwith k = {search.factor}, over whole segments"
    return funnel.step(caption, formula, beside)


def _hits_step(scene: Scene, found: Windows, places: Places, ranking: Ranking, formula: str) -> Step:
    some = slice(MOST_DRAWN)
    spans = [
        found.part(*place) for place in zip(places.indices[some], places.starts[some], places.stops[some])
    ]
    best = [found.part(*place) for place in zip(places.indices[:MOST_THUMBNAILS], places.best_starts)]
    samples = None
    if scene.data.dims == 1:
        resampling = found.search.resampling
        samples = [
            resampling.positions(scene.data[i])[at:] for i, at in zip(places.indices[some], places.starts)
        ]
    figures = [
        scene.hit_map(ranking, spans, parts=True, samples=samples),
        thumbnails(ranking, found.search.query, best, "centred" if found.search.shift else "as they lie"),
    ]
    caption = (
        f"{text.counted(len(found), 'window')} within θ merge into {text.counted(len(places), 'place')} on "
        f"{text.counted(len(np.unique(places.indices)), 'track')}, each ranked by its best window. "
        "Click one to make its track B."
    )
    if not len(found):
        caption = (
            "No window is within θ. Raise it." if found.search.total else "No track is as long as the query."
        )
    return Step("Hits", caption, figures, formula)
