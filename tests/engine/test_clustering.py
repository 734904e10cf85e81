from itertools import product

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.manifold import Isomap
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import trajviz_engine as tv
from trajviz_engine.clustering.classifying import Trial
from trajviz_engine.clustering.distances import Sampling, dissimilarities
from trajviz_engine.clustering.embedding import embed
from trajviz_engine.clustering.explanations.accuracy import explain_accuracy
from trajviz_engine.clustering.explanations.agreement import Rivalry, explain_measures
from trajviz_engine.clustering.explanations.clusters import explain_clusters
from trajviz_engine.clustering.explanations.layout import Picture, explain_embedding
from trajviz_engine.clustering.medoids import k_medoids
from trajviz_engine.clustering.partitions import Grouping, silhouettes
from trajviz_engine.measures.registry import as_measure

METHODS = "hierarchical", "medoids", "density"


def routes(each=40, strays=0):
    """Synthetic: three bundles of level lines, then strays far from all."""
    random = np.random.default_rng(0)
    heights = np.r_[
        np.repeat([0, 30, 70], each) + random.uniform(-1, 1, 3 * each), 110 + 25 * np.arange(strays)
    ]
    labels = [*np.repeat(list("abc"), each), *["stray"] * strays]
    return tv.Dataset.from_arrays([np.c_[np.arange(6.0), np.full(6, y)] for y in heights], labels=labels)


def cloud(count=40, labels=None):
    random = np.random.default_rng(1)
    names = None if labels is None else random.integers(labels, size=count)
    data = tv.Dataset.from_arrays(list(random.integers(3, size=(count, 3, 2)).astype(float)), labels=names)
    return data.with_attribute("subject", random.integers(4, size=count))


def plane_distances(count, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 2))
    return cdist(points, points)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sample", [None, 60])
def test_the_routes_and_the_strays_are_found(method, sample):
    data = routes(strays=2)
    size = {"min_size": 14} if method != "medoids" else {}
    found = tv.cluster(data, "dtw", method=method, clusters=3, sample=sample, **size)
    inside = found.labels >= 0
    assert adjusted_rand_score(np.array(data.labels)[inside], found.labels[inside]) == found.purity == 1
    assert found.outliers[:2].tolist() == [121, 120]
    assert inside.sum() >= (105 if method == "density" else 120)
    assert found.labels[found.medoids].tolist() == [0, 1, 2]
    assert bool(found.notes) == bool(sample)
    to_medoids = tv.pairwise(data, "dtw")[found.medoids]
    assert np.array_equal(found.labels[inside], to_medoids.argmin(axis=0)[inside])
    assert np.allclose(found.distances, to_medoids.min(axis=0))


@pytest.mark.parametrize("linkage", ["average", "complete", "single", "ward"])
def test_the_plain_cut_is_that_of_scipy_and_medoids_are_central(linkage):
    data = tv.Dataset.from_arrays(list(np.random.default_rng(2).normal(size=(60, 4, 2))))
    matrix = tv.pairwise(data, "dtw")
    found = tv.cluster(data, clusters=5, linkage=linkage, min_size=1, fence=None)
    expected = hierarchy.fcluster(hierarchy.linkage(squareform(matrix), linkage), 5, "maxclust")
    assert adjusted_rand_score(expected, found.labels) == 1
    for label, medoid in enumerate(found.medoids):
        sums = matrix[:, found.labels == label].sum(axis=1)
        assert sums[medoid] == pytest.approx(sums[found.labels == label].min())
    assert np.allclose(
        silhouettes(matrix, found.labels), silhouette_samples(matrix, found.labels, metric="precomputed")
    )


@pytest.mark.parametrize("count", [1, 2, 6])
def test_no_swap_improves_the_medoids(count):
    values = dissimilarities(plane_distances(50, count))[0]
    medoids = k_medoids(values, count)
    swapped = (np.r_[np.delete(medoids, out), new] for out, new in product(range(count), range(50)))
    assert len(set(medoids)) == count
    assert values[medoids].min(axis=0).sum() <= min(values[m].min(axis=0).sum() for m in swapped) + 1e-9


def test_the_matrix_is_computed_once_even_across_a_new_attribute():
    calls, data = [], routes(4)

    def gap(a, b):
        calls.append(1)
        return abs(a[0, 1] - b[0, 1])

    measure = as_measure(gap)
    first = tv.cluster(data, measure, clusters=3)
    tv.cluster(data.with_attribute("cluster", first.names), measure, method="medoids", clusters=2)
    assert len(calls) == 12 * 12


@pytest.mark.parametrize("method", METHODS)
def test_a_lopsided_negative_and_infinite_measure_still_finds_the_routes(method):
    def odd(a, b):
        gap = a[0, 1] - b[0, 1]
        return np.inf if abs(gap) > 60 else abs(gap) + 0.3 * gap - 5

    data = routes(15)
    found = tv.cluster(data, odd, method=method, sample=30, fence=None, min_size=5)
    inside = found.labels >= 0
    assert inside.sum() >= 36
    assert adjusted_rand_score(np.array(data.labels)[inside], found.labels[inside]) == 1
    assert len(found.notes) == 4


@pytest.mark.parametrize("method", METHODS[:2])
def test_copies_are_one_cluster(method):
    for count in 1, 2, 9:
        assert tv.cluster([np.ones((3, 2))] * count, method=method, clusters=4).labels.tolist() == [0] * count


def test_bad_requests_are_refused():
    for keywords in {"clusters": 0}, {"sample": 5001}, {"method": "kmeans"}, {"klusters": 3}:
        with pytest.raises(tv.InputError):
            tv.cluster(routes(2), **keywords)
    with pytest.raises(tv.InputError, match="square"):
        embed(np.zeros((2, 3)))


@pytest.mark.parametrize("count", [2, 3, 30, 320])
def test_mds_recovers_a_plane(count):
    matrix = plane_distances(count)
    found = embed(matrix, "mds")
    assert np.allclose(pdist(found.points), squareform(matrix))
    assert found.residual == pytest.approx(0, abs=1e-9)


def test_isomap_is_that_of_scikit_learn_and_joins_a_broken_graph():
    matrix = plane_distances(80)
    expected = Isomap(n_neighbors=7, metric="precomputed").fit_transform(matrix)
    assert np.allclose(pdist(embed(matrix, "isomap", 7).points), pdist(expected))
    line = np.array([0, 0, 1, 50, 51, 52, 200, 201, 201.0])[:, None]
    found = embed(cdist(line, line), "isomap", 2)
    assert found.parts == 3
    assert np.allclose(pdist(found.points), pdist(line), atol=1e-4)


@pytest.mark.parametrize("trial", [{}, {"by": "subject"}, {"by": "subject", "hold_out": "2"}, {"tests": 9}])
@pytest.mark.parametrize("measure", ["dtw", lambda a, b: np.inf if a[0, 0] else a[1, 0] - 2 * b[1, 1]])
@pytest.mark.parametrize("cells", [50, 10**6])
def test_classify_equals_a_plain_loop_with_ties_by_position(trial, measure, cells, monkeypatch):
    monkeypatch.setattr("trajviz_engine.clustering.classifying._CELLS_A_BLOCK", cells)
    data = cloud(labels=3)
    found, matrix = tv.classify(data, measure, **trial), tv.pairwise(data, measure)
    groups = data.table["subject"].to_list() if "by" in trial else range(len(data))
    expected = [min((matrix[i, j], j) for j in range(40) if groups[j] != groups[i])[1] for i in found.tested]
    assert found.neighbours.tolist() == expected
    assert found.accuracy == np.mean(
        [data.labels[i] == data.labels[j] for i, j in zip(found.tested, expected)]
    )
    assert found.confusion.trace() == found.correct
    assert len(found.tested) == (groups.count(2) if "hold_out" in trial else trial.get("tests", 40))


def test_a_share_of_each_label_is_tested_and_never_learnt_from():
    found = tv.classify(routes(20), share=0.25)
    assert found.confusion.tolist() == (5 * np.eye(3)).tolist()
    assert not set(found.tested) & set(found.neighbours)
    assert found.interval == pytest.approx((0.7961, 1), abs=1e-4)


def test_tracks_without_a_label_take_no_part_and_bad_trials_are_refused():
    data = tv.Dataset.from_arrays([[0.0], [0.1], [1.0], [9.0]], labels=["a", None, "a", "b"])
    found = tv.classify(data)
    assert found.neighbours.tolist() == [2, 0, 2]
    assert "1 trajectory" in found.notes[0]
    alone = data.with_attribute("subject", ["x"] * 4)
    for trial in {"by": "subject"}, {"by": "nobody"}, {"hold_out": "x"}, {"by": "subject", "share": 0.5}:
        with pytest.raises(tv.InputError):
            tv.classify(alone, **trial)
    with pytest.raises(tv.InputError, match="needs labels"):
        tv.classify(cloud())


def test_the_ferries_of_one_line_share_a_cluster():
    ships = tv.sample("ships")
    # The Staten Island ferries never leave the water between their two terminals, and reach both.
    low, high = (ends.reduceat(ships.points, ships.offsets[:-1]) for ends in (np.minimum, np.maximum))
    ferries = (np.abs(low - (-74.072, 40.643)).max(axis=1) < 0.008) & (
        np.abs(high - (-74.012, 40.701)).max(axis=1) < 0.004
    )
    opening = Sampling().at_a_glance(ships, tv.measure("hausdorff"))
    found = tv.cluster(ships, "hausdorff", method="density", sample=opening.sample)
    (label,) = set(found.labels[ferries]) - {-1}
    assert ferries.sum() >= 10
    assert np.mean(found.labels[ferries] == label) > 0.8
    assert np.mean(ferries[found.labels == label]) > 0.8


def test_the_default_tree_finds_the_pen_gestures(real_data):
    strokes = real_data("pen_gestures_2d.csv.gz")
    strokes = strokes.subset(np.sort(np.random.default_rng(0).permutation(len(strokes))[:400]))
    assert adjusted_rand_score(strokes.labels, tv.cluster(strokes, "rst").labels) > 0.85


def test_gestures_get_their_labels_counted_and_one_colour_scale():
    letters = tv.sample("handwriting").subset(range(0, 560, 3))
    found = explain_clusters(letters, tv.measure("dtw"), Grouping(), Sampling(sample=150))
    unsorted, by_tree = (step.figures[0].layers[0].scale for step in found.steps[:2])
    assert unsorted.high == by_tree.high
    figure = found.steps[2].figures[1]
    for row, label in figure.y_ticks.items():
        own = found.details.labels[np.array(letters.labels) == label]
        expected = np.bincount(own[own >= 0], minlength=found.value)
        assert np.array_equal(np.nan_to_num(figure.layers[0].values[int(row)]), expected)
    assert set(figure.y_ticks.values()) == set(letters.labels)


AWKWARD = {
    "two points": ([[[0.0, 0]], [[1.0, 1]]], False),
    "parked": ([np.ones((4, 2))] * 6, False),
    "series": (list(np.random.default_rng(0).normal(size=(8, 9))), False),
    "3D": (list(np.random.default_rng(0).normal(size=(8, 9, 3))), False),
    "globe": (list(np.random.default_rng(0).uniform(-1, 1, (8, 5, 2)) * (180, 80)), True),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_is_explained(name):
    arrays, geographic = AWKWARD[name]
    data = tv.Dataset.from_arrays(arrays, labels=np.arange(len(arrays)) % 2, geographic=geographic)
    measure, rivals = tv.measure("dtw"), [tv.measure_for(data, key) for key in ("dtw", "td", "hausdorff")]
    explanations = [
        *(explain_clusters(data, measure, Grouping(method=m), Sampling(), [0], (0, 1)) for m in METHODS),
        explain_embedding(data, measure, Picture(), Grouping(), Sampling(), [0], (0, 1)),
        explain_accuracy(data, measure, Trial(), None, [0]),
        explain_measures(data, data[0], data[1], measure, rivals, Rivalry(), [0, 1]),
    ]
    for explanation in explanations:
        assert np.isfinite(explanation.value)
        for step in explanation.steps:
            assert step.figures
            assert "nan" not in step.caption + step.formula
            assert all(layer.tip(0) for figure in step.figures for layer in figure.layers if layer.tip)
