"""The measures by key."""

from typing import Any, TypeAlias

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.edits import EDR, ERP, LCSS
from trajviz_engine.measures.euclidean import Euclidean
from trajviz_engine.measures.frechet import DiscreteFrechet, Frechet
from trajviz_engine.measures.function import PairFunction, from_function
from trajviz_engine.measures.nearest_segment import SSPD, Hausdorff
from trajviz_engine.measures.rst import RST
from trajviz_engine.measures.triangles import TD

MeasureLike: TypeAlias = Measure | str | PairFunction

MEASURES: dict[str, type[Measure]] = {
    kind.key: kind
    for kind in (Euclidean, DTW, AAL, RST, TD, LCSS, EDR, ERP, DiscreteFrechet, Frechet, Hausdorff, SSPD)
}


def measure_class(key: str) -> type[Measure]:
    if key not in MEASURES:
        raise unknown_name("measure", key, MEASURES)
    return MEASURES[key]


def measure(key: str, /, **parameters: Any) -> Measure:
    """The measure with this key and these parameters, such as `measure("dtw", radius=10)`."""
    return measure_class(key).from_values(parameters)


def measure_for(data: Dataset, key: str, /, **parameters: Any) -> Measure:
    """As `measure`, with the parameters that depend on the data suggested from it unless given."""
    return measure(key, **(measure_class(key).suggest(data) | parameters))


def as_measure(given: MeasureLike) -> Measure:
    if isinstance(given, Measure):
        return given
    if isinstance(given, str):
        return measure(given)
    if not callable(given):
        raise InputError(
            f"A measure is a key, a tv.measure(…) or a function of two arrays, not {given!r:.60}."
        )
    return from_function(given)
