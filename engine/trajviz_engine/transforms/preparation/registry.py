"""The preparation steps by key."""

from typing import Any

import polars as pl

from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.parameters import unknown_name
from trajviz_engine.transforms.preparation.areas import FilterByArea
from trajviz_engine.transforms.preparation.cleaning import DropOutliers, Simplify
from trajviz_engine.transforms.preparation.selections import FilterByAttribute, FilterByTime
from trajviz_engine.transforms.preparation.splits import SplitByColumn, SplitByDay, SplitByGap
from trajviz_engine.transforms.preparation.step import Preparation
from trajviz_engine.transforms.preparation.stops import DetectStops, SplitAtStops

_FILTERS = (FilterByAttribute, FilterByTime, FilterByArea)

PREPARATIONS: dict[str, type[Preparation]] = {
    kind.key: kind
    for kind in (
        SplitByGap,
        SplitByDay,
        SplitAtStops,
        SplitByColumn,
        DropOutliers,
        DetectStops,
        Simplify,
        *_FILTERS,
    )
}


def preparation_for(data: Dataset, key: str, /, **parameters: Any) -> Preparation:
    """The step with this key. What is not given is suggested from the data, except for a filter."""
    if key not in PREPARATIONS:
        raise unknown_name("preparation step", key, PREPARATIONS)
    kind = PREPARATIONS[key]
    return kind.from_values(parameters if kind in _FILTERS else kind.suggest(data) | parameters)


def prepare(data: DatasetLike, key: str, /, **parameters: Any) -> Dataset:
    """Apply one step, such as `prepare(data, "split_gap", gap=600)`."""
    data = as_dataset(data)
    return preparation_for(data, key, **parameters).apply(data)


def find_stops(data: DatasetLike, **parameters: Any) -> pl.DataFrame:
    """A table of the stops of at least `duration` seconds within `radius`."""
    data = as_dataset(data)
    return DetectStops.from_values(DetectStops.suggest(data) | parameters).table(data)
