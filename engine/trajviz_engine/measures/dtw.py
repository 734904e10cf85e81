"""Dynamic time warping: D(i, j) = c(aᵢ, bⱼ) + min(D(i−1, j), D(i, j−1), D(i−1, j−1))."""

from typing import Literal, TypeAlias

from trajviz_engine.core import text
from trajviz_engine.core.parameters import parameter
from trajviz_engine.geometry.spaces import Space
from trajviz_engine.measures.elastic import Elastic, radius_parameter, window_parameter
from trajviz_engine.measures.recurrences import HeavyDiagonal, Recurrence, SumOfDistances, SumOfSquares

Cost: TypeAlias = Literal["euclidean", "squared"]
Library: TypeAlias = Literal[
    "traj-dist", "movingpandas", "similaritymeasures", "dtaidistance", "tslearn", "aeon", "dtw-python"
]

COSTS: dict[Cost, Recurrence] = {"euclidean": SumOfDistances(), "squared": SumOfSquares()}
CONVENTIONS: dict[Library, Recurrence] = {
    "traj-dist": SumOfDistances(),
    "movingpandas": SumOfDistances(),
    "similaritymeasures": SumOfDistances(),
    "dtaidistance": SumOfSquares(),
    "tslearn": SumOfSquares(),
    "aeon": SumOfSquares(rooted=False),
    "dtw-python": HeavyDiagonal(),
}


class DTW(Elastic):
    """The cheapest matching of all points that keeps their order."""

    key = "dtw"
    title = "DTW"

    cost: Cost = parameter(
        "euclidean",
        "euclidean sums the distances; squared takes the root of the sum of their squares.",
        when=lambda self: self.convention is None,
    )
    radius: int | None = radius_parameter()
    window: float | None = window_parameter()
    convention: Library | None = parameter(
        None, "Give the value as this library does by default. It takes the place of the cost."
    )

    def recurrence(self, space: Space) -> Recurrence:
        return CONVENTIONS[self.convention] if self.convention else COSTS[self.cost]

    def unit(self, data_unit: str) -> str:
        return text.length_unit(data_unit, 2 if self.convention == "aeon" else 1)
