"""For every measure: a call = its naive twin = the matrix entry, and the properties that it promises.

Each recurrence and each space compiles anew, so the cases cover all of either, but not their product.
"""

import math
from functools import cache

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

import trajviz_engine as tv
from reference import measures as twins
from trajviz_engine.measures.batch import Batch

CASES = [
    ("euclidean", "series", {}),
    ("euclidean", "plane", {}),
    ("euclidean", "ground", {}),
    ("dtw", "series", {}),
    ("dtw", "plane", {}),
    ("dtw", "plane", {"radius": 0}),
    ("dtw", "plane", {"radius": 1}),
    ("dtw", "plane", {"radius": 4, "window": 0.1}),
    ("dtw", "plane", {"cost": "squared"}),
    ("dtw", "plane", {"cost": "squared", "window": 0.25}),
    ("dtw", "plane", {"convention": "aeon"}),
    ("dtw", "plane", {"convention": "dtw-python", "radius": 2}),
    ("dtw", "volume", {"radius": 3}),
    ("dtw", "ground", {}),
    ("lcss", "plane", {"eps": 1.5}),
    ("lcss", "plane", {"eps": 2, "radius": 0}),
    ("lcss", "plane", {"eps": 2, "radius": 2}),
    ("edr", "plane", {"eps": 1.5}),
    ("erp", "plane", {}),
    ("erp", "ground", {"gap": (10.01, 60.0)}),
    ("discrete_frechet", "plane", {}),
    ("discrete_frechet", "ground", {}),
    ("frechet", "plane", {}),
    ("frechet", "ground", {}),
    ("hausdorff", "plane", {}),
    ("hausdorff", "ground", {}),
    ("sspd", "plane", {}),
    ("sspd", "volume", {}),
    ("td", "plane", {}),
    ("td", "plane", {"published": True}),
    ("td", "volume", {"plane": "xz"}),
    ("td", "ground", {}),
    ("aal", "plane", {}),
    ("aal", "plane", {"count": 20, "reference": "relative"}),
    ("aal", "plane", {"count": 20, "reference": "centroid", "radius": 1}),
    ("aal", "plane", {"count": 20, "centring": "mean"}),
    ("aal", "plane", {"count": 20, "published": True}),
    ("aal", "volume", {"count": 20, "plane": "yz"}),
    ("aal", "ground", {"count": 20}),
    ("rst", "plane", {}),
    ("rst", "plane", {"count": 15, "mirror": True, "radius": 2}),
    ("rst", "plane", {"count": 15, "published": True}),
    ("rst", "plane", {"count": 15, "inner": "lcss", "eps": 0.4}),
    ("rst", "plane", {"count": 15, "inner": "euclidean"}),
    ("rst", "volume", {"count": 15}),
    ("rst", "volume", {"count": 15, "mirror": True}),
    ("rst", "volume", {"count": 15, "upright": True}),
    ("rst", "ground", {"count": 15}),
]
every_case = pytest.mark.parametrize(("key", "space", "parameters"), CASES, ids=str)


@cache
def ragged(space):
    """Runs of like lengths, which go through the lanes, among odd ones; one point; a parked track."""
    random = np.random.default_rng(0)
    dims = {"series": 1, "volume": 3}.get(space, 2)
    counts = [1, 2, 3, 5, 7, 8, 8, 9, 9, 10, 11, 12, 12, 13, 15, 16, 17, 17, 18, 19, 24, 41]
    tracks = [random.normal(size=(n, dims)).cumsum(axis=0) for n in random.permutation(counts)]
    tracks += [np.full((6, dims), 0.3), tracks[0][np.arange(2 * len(tracks[0])) // 2]]
    if space == "ground":
        return tv.Dataset.from_arrays([t * [2e-3, 1e-3] + [10, 60] for t in tracks], geographic=True)
    return tv.Dataset.from_arrays(tracks)


def test_the_cases_cover_the_registry():
    assert {case[0] for case in CASES} == set(tv.MEASURES) == set(twins.TWINS)


@every_case
def test_a_call_equals_the_twin(key, space, parameters):
    data, measure = ragged(space), tv.measure(key, **parameters)
    tolerance = {"rel": 1e-3, "abs": 1e-3} if space == "ground" else {"rel": 1e-7, "abs": 1e-7}
    for i in range(len(data)):
        for a, b in (data[i], data[i - 1]), (data[i], data[i - 9]):
            assert measure(a, b) == pytest.approx(twins.value(key, a, b, **parameters), **tolerance), (a, b)


@every_case
def test_a_matrix_equals_the_calls(key, space, parameters):
    data, measure = ragged(space), tv.measure(key, **parameters)
    tracks = list(data)
    calls = np.array([[measure(a, b) for b in tracks] for a in tracks])
    matrix = tv.pairwise(data, measure)
    assert np.isfinite(matrix).all()
    np.testing.assert_allclose(matrix, calls, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(
        tv.pairwise(data.subset([4, 2, 9]), measure, data), calls[[4, 2, 9]], atol=1e-9
    )
    if measure.symmetric:
        assert (matrix == matrix.T).all()
        assert not matrix.diagonal().any()


@every_case
def test_a_cutoff_loses_no_value_at_or_below_it(key, space, parameters):
    batch = Batch.of(ragged(space), tv.measure(key, **parameters))
    order = np.argsort(batch.left.counts)
    full = batch.measure.block(batch.left, order, batch.left, order)
    for cutoff in np.quantile(full, [0, 0.07, 0.2, 0.6], method="lower"):
        cut = batch.measure.block(batch.left, order, batch.left, order, cutoff)
        assert ((cut == full) | (np.isinf(cut) & (full > cutoff))).all()


@pytest.mark.parametrize("parameters", [{}, {"radius": 0}, {"radius": 7}, {"window": 0.07}], ids=str)
def test_lanes_and_diagonals_agree_on_very_unequal_tracks(parameters):
    random = np.random.default_rng(1)
    counts = [*random.integers(1, 120, 40), 100, 700, 3001, 3002]
    data = tv.Dataset.from_arrays([random.normal(size=(n, 2)).cumsum(axis=0) for n in counts])
    tracks = list(data)
    for measure in tv.measure("dtw", **parameters), tv.measure("lcss", eps=2, **parameters):
        assert (tv.pairwise(data, measure) == [[measure(a, b) for b in tracks] for a in tracks]).all()


@pytest.mark.parametrize("key", [key for key in tv.MEASURES if key not in ("aal", "rst")])
def test_ties_on_a_grid_keep_identity_symmetry_and_the_twin(key):
    """Whole-number walks that often stand still are full of ties, as moored ships are."""
    random = np.random.default_rng(2)
    parameters = {"eps": 1} if key in ("lcss", "edr") else {}
    measure = tv.measure(key, **parameters)
    for _ in range(60):
        a, b = (random.integers(-1, 2, (random.integers(1, 9), 2)).cumsum(axis=0) * 1.0 for _ in "ab")
        assert measure(a, a) == 0
        assert measure(a, b) == pytest.approx(measure(b, a), rel=1e-11)
        assert measure(a, b) == pytest.approx(twins.TWINS[key](a, b, **parameters), abs=1e-6)


def test_frechet_is_the_limit_of_discrete_frechet_on_finer_tracks():
    random = np.random.default_rng(3)
    frechet, discrete, longest = tv.measure("frechet"), tv.measure("discrete_frechet"), 0.01
    for _ in range(150):
        a, b = (random.normal(size=(random.integers(2, 9), 2)) for _ in "ab")
        b[[0, -1]] = a[[0, -1]]  # otherwise the ends mostly decide
        finer = discrete(twins.subdivided(a, longest), twins.subdivided(b, longest))
        assert finer - longest <= frechet(a, b) <= finer + 1e-9


def symmetric_shapes():
    t = np.linspace(0, 2 * np.pi, 129)
    circle = np.column_stack([np.cos(t), np.sin(t)])
    return [
        circle,
        circle[::-1],
        np.column_stack([np.sin(t), np.sin(2 * t)]),
        np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0.0]]),
        np.array([[0, 0], [2, 0], [1, math.sqrt(3)], [0, 0]]),
        np.array([[0, 0], [1, 0.0]]),
        np.array([[0, 0], [1, 0], [0, 0.0]]),
        np.array([[-1, 1], [0, 0], [1, 1.0]]),
        np.array([[-1, 1], [1, 1], [-1, -1], [1, -1.0]]),
    ]


@pytest.mark.parametrize(
    ("key", "dims", "parameters"),
    [
        ("aal", 2, {}),
        ("aal", 2, {"reference": "relative"}),
        ("aal", 2, {"reference": "centroid"}),
        ("rst", 2, {}),
        ("rst", 2, {"mirror": True}),
        ("rst", 2, {"filter": "kalman"}),
        ("rst", 3, {}),
        ("rst", 3, {"mirror": True}),
    ],
    ids=str,
)
def test_shape_measures_ignore_rotation_scale_and_shift(key, dims, parameters):
    random = np.random.default_rng(4)
    shapes = [np.pad(shape, ((0, 0), (0, dims - 2))) for shape in symmetric_shapes()]
    shapes += [random.normal(size=(30, dims)).cumsum(axis=0) for _ in range(6)]
    measure = tv.measure(key, **parameters)
    expected = tv.pairwise(shapes, measure)
    for _ in range(10):
        axis = random.normal(size=3) if dims == 3 else np.array([0, 0, 1])
        turn = Rotation.from_rotvec(axis * random.uniform(0, 7)).as_matrix()[:dims, :dims]
        moved = [shape @ turn * random.uniform(0.01, 100) + random.normal(0, 5, dims) for shape in shapes]
        np.testing.assert_allclose(tv.pairwise(shapes, measure, moved), expected, atol=1e-5)


def test_rst_tells_a_mirror_image_apart_unless_asked_not_to():
    b = tv.sample("handwriting")["b-1-1"].points
    assert tv.measure("rst")(b, b * [-1, 1]) > 5
    assert tv.measure("rst", mirror=True)(b, b * [-1, 1]) == pytest.approx(0, abs=1e-9)


def test_refining_never_raises_rst_and_mostly_lowers_it():
    data = ragged("plane").subset(np.flatnonzero(ragged("plane").counts > 8))
    refining = tv.measure("rst", refine=True)
    plain, refined = tv.pairwise(data, "rst"), tv.pairwise(data, refining)
    assert (refined <= plain + 1e-9).all()
    assert (refined < plain - 1e-6).mean() > 0.5
    assert refined[1, 2] == refining(data[1], data[2])


@pytest.mark.parametrize("key", ["aal", "rst"])
def test_rotated_pen_gestures_of_unseen_writers_are_recognised(key, real_data):
    data, random = real_data("pen_gestures_2d.csv.gz"), np.random.default_rng(5)
    writers = data.table["subject"]
    known = writers.is_in(writers.unique().sort().head(5).to_list()).to_numpy()
    templates, queries = data.subset(known), data.subset(~known)
    turns = random.uniform(0.25, 4, len(queries)) * np.exp(1j * random.uniform(0, 2 * np.pi, len(queries)))
    moved = queries.points @ [1, 1j] * np.repeat(turns, queries.counts)
    queries = queries.replace(points=np.column_stack([moved.real, moved.imag]))
    guesses = np.array(templates.labels)[tv.pairwise(queries, key, templates).argmin(axis=1)]
    assert (guesses == queries.labels).mean() >= 0.97


@pytest.mark.parametrize("seed", range(4))
def test_hausdorff_loses_nothing_by_leaving_vertices_early(seed):
    rng = np.random.default_rng(seed)
    route = rng.normal(size=(150, 2)).cumsum(axis=0)
    tracks = [route[: rng.integers(60, 150)][:: rng.choice([1, -1])] for _ in range(5)]
    tracks = [track + rng.normal(0, 0.05, track.shape) for track in tracks]
    tracks[0][rng.integers(60)] += 9
    lines = [shapely.LineString(track) for track in tracks]
    expected = [[shapely.hausdorff_distance(a, b) for b in lines] for a in lines]
    assert np.allclose(tv.pairwise(tracks, "hausdorff"), expected, rtol=1e-12)


@pytest.mark.parametrize("apart", [0, 15, 1000])
def test_the_segments_that_are_passed_over_hold_no_nearest_point(apart):
    random = np.random.default_rng(4)
    for n, m in random.integers(2, 400, (12, 2)):
        a, b = (random.standard_cauchy((count, 2)).cumsum(axis=0) for count in (n, m))
        a += apart
        there, back = (
            shapely.distance(shapely.points(p), shapely.LineString(q)) for p, q in ((a, b), (b, a))
        )
        assert tv.measure("hausdorff")(a, b) == pytest.approx(max(*there, *back), rel=1e-9)
        assert tv.measure("sspd")(a, b) == pytest.approx((there.mean() + back.mean()) / 2, rel=1e-9)
