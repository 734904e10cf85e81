"""What a lasso on a figure of the Compare view takes in."""

import numpy as np

from trajviz_engine.clustering.explanations.accuracy import MARGINS, Verdicts
from trajviz_engine.clustering.explanations.agreement import SCATTER, Agreement
from trajviz_engine.clustering.explanations.heatmap import HEATMAP
from trajviz_engine.clustering.explanations.shapes import MAP
from trajviz_engine.clustering.grouping import Clustering
from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import Dots, Figure, Matrix
from trajviz_engine.maps.picking import tracks_inside


def lassoed(data: Dataset, figure: Figure, polygon: Floats, details: object) -> Ints:
    """Positions in the data. `details` are those of the figure's explanation."""
    if polygon.shape[1] == 3:
        raise InputError("The lasso works on flat figures. For tracks in 3D, use that of the Map view.")
    if len(polygon) < 3:
        return np.empty(0, np.int64)
    if figure.key == MAP:
        return tracks_inside(data, polygon)
    if isinstance(details, Agreement) and figure.key == SCATTER:
        return np.unique(details.pairs[_inside(details.points, polygon)])
    if (
        isinstance(details, Verdicts)
        and figure.key == MARGINS
        and details.result.test is details.result.train
    ):
        found = details.result
        return found.tested[details.plotted][
            _inside(np.c_[found.to_own, found.to_other][details.plotted], polygon)
        ]
    if isinstance(details, Clustering) and figure.key == HEATMAP:
        image = figure.layers[0]
        assert isinstance(image, Matrix) and image.column_origins is not None
        places = (np.arange(len(image.values)) + 0.5) * image.box[2] / len(image.values)
        return image.column_origins[_inside(np.c_[places, -places], polygon), 2].astype(np.int64)
    for layer in figure.layers if isinstance(details, Clustering) else ():
        if isinstance(layer, Dots) and layer.tip and layer.origins is not None:
            return layer.origins[_inside(layer.points, polygon), 0].astype(np.int64)
    raise InputError("This figure has no trajectories of the data to select.")


def _inside(points: Floats, polygon: Floats) -> Flags:
    import shapely

    return np.asarray(shapely.contains_xy(shapely.Polygon(polygon), points[:, 0], points[:, 1]))
