"""Synthetic hand movements in the air, in centimetres, with z up."""

import numpy as np
from numpy import cos, pi, sin

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.samples.gestures import DETAIL, Study, performed

_STUDY = Study("signer", 6, 5, size=40, seconds=1.5, rate=60, turn=0.3, wobble=0.03, noise=0.0012)


def build() -> Dataset:
    t = np.linspace(0, 1, DETAIL)
    lap, centred = 2 * pi * t, t - 0.5
    shapes = {
        "helix": (0.35 * cos(2.25 * lap), 0.35 * sin(2.25 * lap), centred),
        "spiral": (0.6 * (1.1 - t) * cos(2.5 * lap), 0.6 * (1.1 - t) * sin(2.5 * lap), 0.7 * centred),
        "eight": (0.55 * sin(0.95 * lap), 0.25 * cos(0.95 * lap), 0.3 * sin(1.9 * lap)),
        "wave": (1.2 * centred, 0.4 * sin(pi * t) - 0.2, 0.22 * sin(2.5 * lap)),
        "bounce": (1.2 * centred, 0.3 * cos(pi * t), (0.9 - 0.6 * t) * np.abs(sin(1.5 * lap)) - 0.35),
        "loop": (1.2 * centred + 0.4 * sin(lap), 0.6 * centred, -0.38 * cos(lap)),
        "saddle": (0.5 * cos(0.95 * lap), 0.5 * sin(0.95 * lap), 0.25 * cos(1.9 * lap)),
        "knot": (
            0.18 * (sin(0.9 * lap) + 2 * sin(1.8 * lap)),
            -0.22 * sin(2.7 * lap),
            0.18 * (cos(0.9 * lap) - 2 * cos(1.8 * lap)),
        ),
        "hook": (0.35 * sin(lap * t**2), 0.6 * centred, 0.6 - 1.1 * sin(0.75 * pi * t)),
        "corner": tuple(0.35 * np.tanh(9 * (t - middle)) for middle in (0.2, 0.5, 0.8)),
    }
    return performed({label: np.column_stack(axes) for label, axes in shapes.items()}, _STUDY, 2)
