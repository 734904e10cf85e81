"""The experiments by key."""

from trajviz_engine.core.figures import Explanation
from trajviz_engine.lab.experiments.base import Experiment
from trajviz_engine.lab.experiments.rectangles import Rectangles
from trajviz_engine.samples.catalogue import sample

EXPERIMENTS: dict[str, type[Experiment]] = {kind.key: kind for kind in (Rectangles,)}


def run_on_sample(experiment: Experiment) -> Explanation:
    """The experiment on the built-in sample that suits it."""
    return experiment.run(sample(experiment.sample))
