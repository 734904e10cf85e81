"""The similarities that the TD paper compares, each from 0 to 1 for tracks that are alike."""

from collections.abc import Callable

from trajviz_engine.compiled import Floats
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.edits import LCSS
from trajviz_engine.measures.segments import polyline, squared_gaps
from trajviz_engine.measures.triangles import TD, path_length

AREA, SUBSEQUENCE, NEAR_POINTS = "TD", "LCSS", "“Fréchet”"
NEAR_POINTS_NOTE = (
    "The paper's “Fréchet” is the share of points within γ of the other track, not Fréchet's distance."
)


def similarities(division: TD, gamma: float, space: Space) -> dict[str, Callable[[Floats, Floats], float]]:
    """By name, functions of two moving tracks' embedded points."""
    subsequence = LCSS(eps=gamma)

    def by_area(a: Floats, b: Floats) -> float:
        length = (path_length(space, a) + path_length(space, b)) / 2
        return 1 - division.between(a, b, space) / length if length else float("nan")

    def near_points(a: Floats, b: Floats) -> float:
        gaps = squared_gaps(space, a, polyline(b, space)), squared_gaps(space, b, polyline(a, space))
        return sum(int((side <= gamma * gamma).sum()) for side in gaps) / (len(a) + len(b))

    return {
        AREA: by_area,
        SUBSEQUENCE: lambda a, b: 1 - subsequence.between(a, b, space),
        NEAR_POINTS: near_points,
    }
