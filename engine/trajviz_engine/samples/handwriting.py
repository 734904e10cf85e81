"""Synthetic letters and digits, each in one stroke."""

from itertools import pairwise

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.samples.gestures import DETAIL, Study, performed

# The points that the pen passes, as "x,y" on a 100-high line. At "|" it stops and turns sharply.
_GLYPHS = {
    "a": "30,66 4,80 -28,62 -38,26 -16,4 14,24 32,72 | 29,34 34,8 52,8",
    "b": "-24,104 -25,55 -26,2 | -19,34 4,52 27,38 26,12 2,0 -22,8",
    "e": "-42,30 0,38 28,58 14,82 -18,70 -30,34 -10,4 22,4 44,22",
    "g": "24,88 2,100 -22,86 -24,60 0,56 24,92 | 22,46 14,4 -6,-14 -22,-2 -2,22 42,44",
    "h": "-44,24 -14,56 0,90 -12,104 -24,76 -28,0 | -16,32 6,48 20,36 22,8 40,6",
    "m": "-56,62 -44,70 -38,48 -40,8 | -32,52 -12,72 0,52 -1,8 | 7,52 27,72 39,52 39,16 56,12",
    "s": "28,84 2,98 -24,84 -18,60 14,42 26,18 2,0 -30,14",
    "w": "-52,76 -50,34 -30,6 -8,26 0,62 | 4,24 24,6 46,34 46,78",
    "z": "-34,86 0,86 34,88 | 0,46 -34,4 | 2,6 38,4",
    "2": "-28,74 -14,96 14,97 27,72 6,36 -32,2 | -4,5 18,2 36,5",
    "3": "-26,86 0,100 23,86 18,64 -8,53 | 22,44 28,18 0,0 -30,14",
    "6": "22,98 -4,90 -26,54 -24,14 2,0 26,20 18,48 -6,50 -25,28",
    "8": "22,86 0,100 -22,84 -10,60 16,40 24,16 0,0 -24,16 -14,42 10,62 24,80",
}
_STUDY = Study("writer", 8, 5, size=20, seconds=0.9, rate=100, turn=0.05, wobble=0.017, noise=0.0004)


def build() -> Dataset:
    shapes = {label: _stroke(glyph) for label, glyph in _GLYPHS.items()}
    shapes["d"] = shapes["b"] * [-1, 1]
    return performed(dict(sorted(shapes.items(), key=lambda item: (item[0].isdigit(), item[0]))), _STUDY, 1)


def _stroke(glyph: str) -> Floats:
    runs = [np.array([point.split(",") for point in run.split()], float) / 100 for run in glyph.split("|")]
    joined = runs[:1] + [np.vstack([before[-1], run]) for before, run in pairwise(runs)]
    curve = np.vstack([_spline(run) for run in joined])
    along = np.cumsum(np.linalg.norm(np.diff(curve, axis=0, prepend=curve[:1]), axis=1))
    return np.column_stack([np.interp(np.linspace(0, along[-1], DETAIL), along, axis) for axis in curve.T])


def _spline(knots: Floats) -> Floats:
    """The natural cubic spline, as a sum of |t − knot|³: importing SciPy's takes longer than the sample."""
    at = np.cumsum(np.linalg.norm(np.diff(knots, axis=0, prepend=knots[:1]), axis=1) ** 0.5)

    def basis(t: Floats) -> Floats:
        return np.column_stack([np.abs(t[:, None] - at) ** 3, np.ones(len(t)), t])

    system = np.vstack([basis(at), np.pad(basis(at)[:, -2:].T, ((0, 0), (0, 2)))])
    return basis(np.linspace(0, at[-1], DETAIL)) @ np.linalg.solve(system, np.pad(knots, ((0, 2), (0, 0))))
