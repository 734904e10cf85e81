"""A step player's run as a GIF."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressDialog, QWidget

from trajviz.widgets.pictures import image_of
from trajviz.widgets.player import PAUSE_SECONDS, Player, animation_seconds
from trajviz_engine.core.files import replacing

_FRAMES_A_SECOND = 12
_MOST_FRAMES_A_STEP = 150

Frames = list[tuple[Image.Image, float]]
"""Pictures, and the seconds that each is shown."""


def _places(player: Player) -> list[tuple[int, int, float]]:
    places = []
    for index, step in enumerate(player.steps):
        seconds = min(animation_seconds(step), _MOST_FRAMES_A_STEP / _FRAMES_A_SECOND)
        count = min(step.frames, _MOST_FRAMES_A_STEP, max(2, round(seconds * _FRAMES_A_SECOND)))
        for frame in np.linspace(0, step.frames - 1, count).round().astype(int).tolist():
            places.append((index, frame, seconds / count + PAUSE_SECONDS * (frame == step.frames - 1)))
    return places


def record(player: Player, posed: Callable[[], AbstractContextManager[QWidget]], parent: QWidget) -> Frames:
    """Play through every step and photograph the `posed` widget. Empty if the user cancels."""
    places, before = _places(player), (player.index, player.frame)
    progress = QProgressDialog("Recording the steps…", "Cancel", 0, len(places), parent, minimumDuration=0)
    progress.setWindowModality(Qt.WindowModality.WindowModal)
    frames: Frames = []
    for index, frame, seconds in places:
        progress.setValue(len(frames))  # a modal progress dialog runs the event loop here
        if progress.wasCanceled():
            frames = []
            break
        player.go(index, frame)
        with posed() as widget:
            image = image_of(widget)
        picture = Image.frombytes("RGB", image.size().toTuple(), bytes(image.constBits()), "raw", "BGRX")
        frames.append((picture.quantize(method=Image.Quantize.FASTOCTREE), seconds))
    progress.close()
    progress.deleteLater()
    player.go(*before)
    return frames


def write_gif(frames: Sequence[tuple[Image.Image, float]], path: Path) -> None:
    pictures, durations = (
        [picture for picture, _ in frames],
        [1000 * seconds for _, seconds in frames],
    )
    with replacing(path) as draft:
        pictures[0].save(draft, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0)
