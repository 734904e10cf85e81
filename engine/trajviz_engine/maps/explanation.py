"""The Map view's figure, words and numbers. Its images are drawn later, for the window that is on screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Dots, Explanation, Fact, Figure, Labels, Layer, Path, Step
from trajviz_engine.core.pair_figures import SIDES, Side, side_origins
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.maps.playback import MOST_MOVING, Playback, Timeline
from trajviz_engine.maps.projection import WorldFrame, map_box, map_figure, map_frame, map_points
from trajviz_engine.maps.raster import Window
from trajviz_engine.maps.scene import Look, Scene, scene_of, settled

PLAYBACK = "Playback"
_MOST_PAIR_POINTS = 20_000


@dataclass(frozen=True, eq=False)
class MapDetails:
    scene: Scene
    timeline: Timeline
    vectors: list[Layer]
    """All tracks if they are few; else `scene.image` draws them."""
    pair: list[Floats]
    """A and B as they are drawn."""


@dataclass(frozen=True, eq=False)
class _Runner:
    """A or B in playback. It may be drawn or edited, so the dataset's clock does not know it."""

    side: Side
    times: Floats | None
    flat: Floats

    @classmethod
    def of(cls, timeline: Timeline, side: Side, track: Trajectory, flat: Floats) -> "_Runner":
        times = np.arange(float(len(track))) if timeline.scene.data.times is None else track.times
        if times is None:
            return cls(side, None, flat)
        return cls(side, times[_point_numbers(flat)] - times[0] * timeline.own_start, flat)

    def badge(self, moment: float) -> list[Layer]:
        if self.times is None or not self.times[0] <= moment <= self.times[-1]:
            return []
        near = slice(max(0, (after := int(np.searchsorted(self.times, moment))) - 1), after + 1)
        place = np.array([[np.interp(moment, self.times[near], axis) for axis in self.flat[near].T]])
        return [Labels(place, [self.side.upper()], badge=True, colour=self.side, fit=False)]


def _point_numbers(flat: Floats) -> Ints:
    """The point of the track that each row of its path is, or follows if it is a break."""
    return np.cumsum(~np.isnan(flat[:, 0]), dtype=np.int64) - np.int64(1)


def explain_map(
    data: Dataset, a: Trajectory, b: Trajectory, look: Look | None = None, playback: Playback | None = None
) -> Explanation:
    """The dataset's figures without the tracks themselves, which `details` draws for any window."""
    look = look or Look()
    scene = scene_of(data, settled(data, look, (a.label, b.label)))
    timeline = Timeline(scene, playback or Playback())
    placed = [scene.place(track) for track in (a, b)]
    extent, legend = _extent(scene, placed), scene.legend()
    runners = [_Runner.of(timeline, *each) for each in zip(SIDES, (a, b), placed)]
    picks = [_pick(*each) for each in zip(SIDES, (a, b), placed)]
    pair = [layer for alike in zip(*picks) for layer in alike]  # both halos lie under both lines
    overview = Step(
        "Tracks",
        _caption(scene),
        [_figure(scene, [*extent, *pair, *legend])],
        _projection(scene),
        _facts(data, a, b),
    )

    def frame(number: int, **animation: Any) -> Step:
        return _moment(timeline, timeline.moment(number), [*extent, *legend], runners, **animation)

    played = frame(timeline.frames - 1, frames=timeline.frames, frame=frame, seconds=timeline.seconds)
    notes = [timeline.note] * bool(timeline.note)
    if look.colour not in ("auto", scene.look.colour) and look.attribute != scene.look.colour:
        wanted = f"the attribute “{look.attribute}”" if look.colour == "attribute" else look.colour
        notes.append(f"This data cannot be coloured by {wanted}, so it shows {scene.colouring.name}.")
    typed = text.clock_time if timeline.clock.dates else float
    return Explanation(
        float(len(data)),
        Fact("Trajectories", f"{len(data):,}"),
        [overview, played],
        notes=notes,
        opening=0,
        chosen={
            "start": typed(timeline.start),
            "end": typed(timeline.end),
            "speed": timeline.speed,
            "trail": timeline.trail,
        },
        details=MapDetails(scene, timeline, scene.vectors() if scene.is_vector else [], placed),
    )


def _figure(scene: Scene, layers: list[Layer]) -> Figure:
    options: dict[str, Any] = {"key": "map"}
    if scene.panels is not None:
        options |= {"axes": False, "frame": None}
    if scene.data.dims == 2:
        options |= {"axes": False} if scene.data.geographic else {"scale_bar": lambda _: 1.0}
    return map_figure(scene.data, "", layers, **options)


def _extent(scene: Scene, pair: list[Floats]) -> list[Layer]:
    """What the figure fits: the bulk of the data, and in panels also the pair, which may have its own."""
    if scene.panels is not None:
        return [Dots(np.vstack([flat[:1] for flat in pair]), opacity=0.0), *scene.panels.layers()]
    return [Dots(map_box(scene.data), opacity=0.0)]


def _thinned(flat: Floats) -> tuple[Floats, Ints]:
    """A path with few enough points to paint as a vector, and their numbers in the track."""
    kept = np.isnan(flat[:, 0])
    kept[:: len(flat) // _MOST_PAIR_POINTS + 1] = kept[-1] = True
    return flat[kept], _point_numbers(flat)[kept]


def _pick(side: Side, track: Trajectory, flat: Floats) -> list[Layer]:
    """A or B on a halo. Its key is the side's name in capitals, and its origins number its points."""
    flat, numbers = _thinned(flat)

    def tip(index: int) -> str:
        place = ", ".join(text.number(value, 7) for value in track.points[numbers[index]])
        return f"{side.upper()}, point {numbers[index]}: ({place})\nDrag to move it"

    name = side.upper()
    return [
        Path(flat, width=5.5, colour="paper", fit=False),
        Path(
            flat,
            width=2.4,
            arrows=flat.shape[1] == track.dims,
            name=f"{name}  {track.id}".strip(),
            colour=side,
            origins=side_origins(side, numbers),
            tip=tip,
            key=name,
            fit=False,
        ),
        Labels(flat[:1], [name], (-13 if side == "a" else 13, 14), badge=True, colour=side, fit=False),
    ]


def hover_layers(scene: Scene, index: int, window: Window, position: Floats) -> list[Layer]:
    """A track lit, and its name beside the pointer, on the side where the window has more room."""
    track = scene.data[index]
    flat = _thinned(scene.place(track))[0]
    size = f"{text.counted(len(track), 'point')}, {text.length(float(scene.data.lengths[index]), track.unit)}"
    names = [track.id, track.label]
    if scene.look.attribute not in ("", "id"):
        names.append(f"{scene.look.attribute} {scene.data.table[scene.look.attribute][index]}")
    name = " · ".join([*(" ".join(part.split())[:30] for part in names if part), size])
    towards = np.sign(np.reshape(window.box, (2, 2)).mean(axis=0) - window.seen(position))
    offset = (towards[0] * (len(name) * 3.0 + 12), 20.0 if towards[1] > 0 else -24.0)
    return [
        Path(flat, width=5.0, colour="paper", fit=False),
        Path(flat, width=2.0, arrows=track.dims > 1, colour="accent", fit=False),
        Labels(position[None], [name], offset, badge=True, fit=False),
    ]


def _caption(scene: Scene) -> str:
    data, name = scene.data, scene.colouring.name
    count = text.counted(len(data), "trajectory", "trajectories")
    colours = "" if name == "density" and scene.is_vector else f", coloured by {name}"
    panels = ", in a panel for each label" if scene.panels else ""
    moves = "Drag to orbit" if data.dims == 3 else "Drag to pan"
    return f"{count}{panels}{colours}. Click one to make it A, right-click for B. {moves}, scroll to zoom."


def _projection(scene: Scene) -> str:
    frame = map_frame(scene.data)
    if frame.centre is None:
        return ""
    lon, lat = frame.centre
    meridian = f"{abs(lon):.4g}° {'W' if lon < 0 else 'E'}"
    if isinstance(frame, WorldFrame):
        return f"Equal Earth projection about {meridian}\nThe scale bar holds east to west, at the middle."
    return f"Azimuthal equidistant projection about {abs(lat):.4g}° {'S' if lat < 0 else 'N'}, {meridian}"


def _span(data: Dataset) -> tuple[float, float]:
    assert data.times is not None
    return float(np.nanmin(data.times)), float(np.nanmax(data.times))


def _outliers(data: Dataset) -> int:
    points, (low, high) = map_points(data), map_box(data)
    margin = (high - low).max() * 0.05
    beyond = (points < low - margin) | (points > high + margin)
    return int(np.count_nonzero(np.logical_or.reduce(list(beyond.T))))


def _facts(data: Dataset, a: Trajectory, b: Trajectory) -> list[Fact]:
    facts = [
        Fact("Points", f"{len(data.points):,}"),
        Fact("Total length", text.length(float(data.lengths.sum()), data.unit)),
    ]
    if outliers := data.derived(_outliers):
        why = "The map opens on the bulk of the data. Zoom out to see these."
        facts.append(Fact("Far from the rest", text.counted(outliers, "point"), help=why))
    if data.has_clock:
        first, last = data.derived(_span)
        facts += [Fact("From (UTC)", text.clock_time(first)), Fact("To (UTC)", text.clock_time(last))]
    for name, track in ("A", a), ("B", b):
        parts = [text.length(track.length, track.unit)]
        parts += [] if track.times is None else [text.duration(track.times[-1] - track.times[0])]
        facts.append(Fact(name, " in ".join(parts), help=text.counted(len(track), "point")))
    return facts


def _moment(
    timeline: Timeline, moment: float, setting: list[Layer], runners: list[_Runner], **animation: Any
) -> Step:
    scene = timeline.scene
    layers, moving = timeline.layers(moment)
    if not scene.colouring.is_categorical:
        layers.append(Dots(scene.lines.points[:0], name="under way", colour="accent"))
    layers += [badge for runner in runners for badge in runner.badge(moment)]
    when = timeline.describe(moment) + " UTC" * timeline.clock.dates
    sample = f", of which up to {MOST_MOVING} are drawn" if moving > MOST_MOVING else ""
    caption = (
        f"At {when}: {text.counted(moving, 'track')} under way{sample}. "
        f"Trails reach back {timeline.lapse(timeline.trail)}."
    )
    formula = (
        f"{timeline.lapse(timeline.end - timeline.start)} ÷ speed {text.number(timeline.speed)} "
        f"= {text.duration(timeline.seconds)} of playback\nTracks move in straight lines between their points."
    )
    facts = [Fact("Time", when), Fact("Under way", text.counted(moving, "track"))]
    return Step(
        PLAYBACK, caption, [_figure(scene, [*setting, *layers])], formula, facts, counter=when, **animation
    )
