"""The experiments by key."""

from dataclasses import replace

from trajviz_engine.core.figures import Explanation
from trajviz_engine.lab.experiments.alignment import Alignment
from trajviz_engine.lab.experiments.base import Experiment
from trajviz_engine.lab.experiments.deletion import Deletion
from trajviz_engine.lab.experiments.destinations import MidQuery, Orders, Sighting, Strategies, UnderWay
from trajviz_engine.lab.experiments.growth import Scalability, Stability
from trajviz_engine.lab.experiments.isomap import Isomap
from trajviz_engine.lab.experiments.layouts import Layouts
from trajviz_engine.lab.experiments.noise import Noise
from trajviz_engine.lab.experiments.pruning import Pruning
from trajviz_engine.lab.experiments.rectangles import Rectangles
from trajviz_engine.lab.experiments.rotation import Rotation
from trajviz_engine.samples.catalogue import sample

EXPERIMENTS: dict[str, type[Experiment]] = {
    kind.key: kind
    for kind in (
        *(Rotation, Isomap, Pruning),
        *(Rectangles, Alignment, Noise),
        *(Deletion, Layouts),
        *(Orders, Sighting, UnderWay, MidQuery, Strategies),
        *(Stability, Scalability),
    )
}


def run_on_sample(experiment: Experiment) -> Explanation:
    """The experiment on the built-in sample that suits it."""
    data = sample(experiment.sample)
    result = experiment.run(data)
    if not (experiment.uses_data and data.source.synthetic):
        return result
    note = f"The sample “{data.source.name}” is synthetic, so these verdicts say little about real tracks."
    return replace(result, notes=[note, *result.notes])
