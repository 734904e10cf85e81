"""Making A and B by hand: a drawn stroke, a dragged point, a disturbed copy."""

from functools import partial

import numpy as np

from trajviz.jobs import Jobs
from trajviz.state import Section, Side, State
from trajviz.widgets.canvas.gestures import Drag, Stroke
from trajviz_engine import InputError, Trajectory
from trajviz_engine.maps.scene import Scene
from trajviz_engine.transforms.disturbances import Disturbance

DISTURBANCE = Section("map.disturbance", Disturbance, "B as a disturbed A")
_FIRST_DISTURBANCE = {"rotate": 20.0, "noise": 0.5}
_DRAWN = "drawn"
_MOST_DRAWN_SAMPLES = 100_000


def stroke_track(scene: Scene, stroke: Stroke) -> Trajectory:
    """The hand's times suit a gesture; on a map they would mean speeds of kilometres a second."""
    data, flat = scene.data, stroke.points
    if data.dims == 1:
        x, y = flat[np.argsort(flat[:, 0], kind="stable")].T
        count = int(np.clip(round(x[-1] - x[0]) + 1, 2, _MOST_DRAWN_SAMPLES))
        return Trajectory(np.interp(np.linspace(x[0], x[-1], count), x, y), id=_DRAWN)
    times = None if data.geographic else stroke.times
    return Trajectory(scene.unplace(flat, None), times, _DRAWN, geographic=data.geographic)


def _copy_name(track: Trajectory) -> str:
    return f"{track.id} (disturbed)"


def _disturbed(disturbance: Disturbance, track: Trajectory) -> Trajectory:
    return disturbance.apply(track).replace(id=_copy_name(track))


class Editor:
    def __init__(self, state: State, jobs: Jobs) -> None:
        self._state = state
        self._slot = jobs.slot("Making the track")

    @property
    def busy(self) -> bool:
        return self._slot.busy

    @property
    def b_is_copy(self) -> bool:
        document = self._state.document
        return document.b.index is None and document.b.track.id == _copy_name(document.a.track)

    @property
    def has_stroke(self) -> bool:
        document = self._state.document
        return any(pick.index is None and pick.track.id == _DRAWN for pick in (document.a, document.b))

    def start_copy(self) -> None:
        if DISTURBANCE.key not in self._state.settings:
            self._state.set(DISTURBANCE, **_FIRST_DISTURBANCE)
        self.copy()

    def copy(self) -> None:
        """Make B from A and the sliders. A run of slider moves is undone as one."""
        state, a = self._state, self._state.a

        def done(b: Trajectory) -> None:
            if state.a is a:
                state.set_tracks("Disturb a copy of A", DISTURBANCE, b=b)

        self._slot.submit(partial(_disturbed, state.get(DISTURBANCE), a), done, live=True)

    def draw(self, side: Side, scene: Scene, stroke: Stroke) -> None:
        def done(track: Trajectory) -> None:
            if self._state.data is scene.data:
                self._state.set_tracks(f"Draw {side.upper()}", **{side: track})

        self._slot.submit(partial(stroke_track, scene, stroke), done)

    def drag(self, scene: Scene, drag: Drag) -> None:
        side: Side = "a" if drag.hit.layer.key == "A" else "b"
        track, origin = getattr(self._state, side), drag.hit.origin
        if origin is not None and (index := int(np.nanmin(origin))) < len(track):
            try:
                self._state.move_point(
                    side, index, scene.unplace(drag.position[None], track.label)[0], drag.gesture
                )
            except InputError as error:
                self._state.message.emit(str(error))
