import numpy as np
import pytest

import trajviz_engine as tv
from reference import search as brute
from trajviz_engine.search.cascade import Pruning
from trajviz_engine.search.neighbours import nearest, rounded_up, within
from trajviz_engine.search.open_ends import SubsequenceDTW
from trajviz_engine.search.stretches import best_subsequences

VARIANTS = [
    *((key, {}) for key in tv.MEASURES),
    ("dtw", {"radius": 0}),
    ("dtw", {"radius": 2, "cost": "squared"}),
    ("dtw", {"window": 0.2}),
    ("dtw", {"convention": "aeon", "radius": 3}),
    ("dtw", {"convention": "dtw-python"}),
    ("lcss", {"radius": 2}),
    ("aal", {"count": 12, "radius": 1}),
    ("aal", {"count": 20, "published": True}),
    ("rst", {"count": 12, "inner": "euclidean"}),
    ("rst", {"count": 12, "inner": "lcss", "radius": 1}),
    ("rst", {"count": 12, "refine": True, "radius": 2, "mirror": True}),
]
STAGES = [spec.name for spec in Pruning.specs()]


def walks(rng, count, shortest, longest, dims=2):
    sizes = rng.integers(shortest, longest + 1, count)
    return [rng.normal(size=(n, dims)).cumsum(axis=0) + rng.normal(size=dims) * 3 for n in sizes]


def collection(kind, rng):
    """Synthetic tracks, among them copies, so that there are ties."""
    tracks = {
        "equal": lambda: walks(rng, 150, 16, 16),
        "mixed": lambda: walks(rng, 100, 1, 20) + walks(rng, 50, 12, 12),
        "lattice": lambda: [np.round(track / 3) for track in walks(rng, 150, 1, 6)],
        # Parked tracks make every bound equal its distance, but for rounding.
        "parked": lambda: [np.tile(1e9 + rng.integers(0, 4, 2) * 0.1, (13, 1)) for _ in range(150)],
        "tiny": lambda: [track * 1e-161 for track in walks(rng, 100, 9, 9)],
        "series": lambda: walks(rng, 150, 14, 16, 1),
        "3d": lambda: walks(rng, 150, 8, 12, 3),
        "antimeridian": lambda: [
            (t / 200 + 360) % 360 - (180, 0) - (0, 360) * (t < 0) for t in walks(rng, 100, 1, 9)
        ],
        "globe": lambda: [
            np.clip(t + rng.uniform(-1, 1, 2) * (180, 80), -89, (180, 89)) for t in walks(rng, 70, 1, 3)
        ],
    }[kind]()
    tracks += tracks[:10]
    return tv.Dataset.from_arrays(tracks, geographic=kind in ("antimeridian", "globe"))


def assert_exact(data, tracks, query, measure, rng):
    order, values = brute.ranking(tracks, query, measure)
    some = Pruning(**{stage: bool(rng.integers(2)) for stage in STAGES})
    for k, pruning in (1, Pruning()), (7, Pruning()), (3, some):
        found = nearest(data, query, measure, k, pruning=pruning)
        assert found.indices.tolist() == order[:k].tolist()
        assert found.distances.tolist() == values[:k].tolist()
        assert min(found.removed.values(), default=0) >= 0
        assert sum(found.removed.values()) <= len(data) - k
        assert not any(found.removed.get(stage) for stage in STAGES if not getattr(pruning, stage))
    for theta in values[[0, 4, 40]]:  # exactly at a distance, where rounding in a bound would lose a track
        assert within(data, query, measure, theta).indices.tolist() == order[values <= theta].tolist()


@pytest.mark.parametrize(
    "kind", ["equal", "mixed", "lattice", "parked", "tiny", "series", "3d", "antimeridian", "globe"]
)
def test_pruned_search_equals_brute_force(kind):
    rng = np.random.default_rng(len(kind))
    data, others = collection(kind, rng), collection(kind, rng)
    measures = [
        tv.measure_for(data, key, **parameters)
        for key, parameters in VARIANTS
        if kind != "series" or key not in ("aal", "rst", "td")
    ]
    tracks = list(data)
    for measure in *measures, SubsequenceDTW(), SubsequenceDTW(cost="squared"):
        for query in data[3], others[int(rng.integers(len(others)))], others[0].part(0, 5):
            assert_exact(data, tracks, query, measure, rng)


@pytest.mark.parametrize("key", ["dtw", "euclidean", "discrete_frechet", "hausdorff", "sspd", "erp", "edr"])
def test_search_of_many_groups_is_exact_and_prunes(key):
    rng = np.random.default_rng(0)
    data = tv.Dataset.from_arrays([track + rng.normal(size=2) * 30 for track in walks(rng, 5000, 24, 24)])
    measure = tv.measure_for(data, key)
    for index in range(5):
        values = tv.pairwise([data[index]], measure, data)[0]
        found = nearest(data, data[index], measure, 3)
        assert found.indices.tolist() == np.argsort(values, kind="stable")[:3].tolist()
        assert sum(found.removed.values()) > len(data) / 2 or found.distances[-1] == 1


def test_a_function_may_be_one_sided_negative_or_infinite():
    def odd(a, b):
        return np.inf if len(b) % 2 else float(np.round(a[0, 0] - b[0, 0]))

    rng = np.random.default_rng(1)
    data = collection("mixed", rng)
    order, values = brute.ranking(data, data[0], lambda a, b: odd(a.points, b.points))
    found = nearest(data, data[0].points, odd, k=1000)
    assert found.indices.tolist() == order.tolist()
    assert found.distances.tolist() == values.tolist()
    assert within(data, data[0], odd, -1).indices.tolist() == order[values <= -1].tolist()


def test_a_subclass_gets_none_of_its_parents_bounds():
    class Halved(tv.MEASURES["dtw"]):
        def block(self, left, rows, right, columns, cutoff=np.inf):
            return super().block(left, rows, right, columns) / 2

    data = collection("equal", np.random.default_rng(2))
    found, plain = within(data, data[0], Halved(), 30), within(data, data[0], "dtw", 60)
    assert found.indices.tolist() == plain.indices.tolist()
    assert not found.removed


def test_queries_ids_and_exclusion():
    ships = tv.sample("ships")
    found = nearest(ships, ships[5], "dtw", 4)
    assert (found.ids[0], found.distances[0]) == (ships.ids[5], 0)
    assert nearest(ships, ships[5].points, "dtw", 4).ids == found.ids
    assert nearest(ships, ships[5], "dtw", 3, exclude=[5]).ids == found.ids[1:]
    assert within(ships, ships[5], "dtw", found.distances[-1], exclude=[5]).ids == found.ids[1:]
    assert nearest([[0, 1], [5, 5], [0, 2]], [0, 2], k=2).indices.tolist() == [2, 0]
    assert len(nearest([[0, 1]], [0, 1], exclude=[0])) == 0
    sketch = tv.Trajectory(ships.flat[: ships.counts[0]])
    assert nearest(ships, sketch, "rst", 1).distances[0] == min(tv.measure("rst")(sketch, t) for t in ships)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: nearest(data, data[0], k=0), "k must be at least 1"),
        (lambda data: nearest(data, data[0], k=2.5), "whole number"),
        (lambda data: nearest(data, [[0, 0], [np.nan, 1]]), "Point 1 of the query"),
        (lambda data: nearest(data, np.zeros((4, 3))), "3D"),
        (lambda data: nearest(data, "7"), r"data\['7'\]"),
        (lambda data: nearest(data, tv.Trajectory(np.zeros((2, 2)), geographic=True)), "geographic"),
        (lambda data: nearest(data, data[0], exclude=[9]), "positions from 0 to 1"),
        (lambda data: within(data, data[0], "dtw", np.nan), "finite"),
        (lambda data: within(data, data[0], "dtw", None), "number"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(tv.InputError, match=message):
        call(tv.Dataset.from_arrays(np.zeros((2, 3, 2))))


def test_a_search_can_be_cancelled():
    data = collection("equal", np.random.default_rng(3))
    with tv.Progress() as progress, pytest.raises(tv.Cancelled):
        progress.cancel()
        nearest(data, data[0])


def test_a_rounded_theta_takes_its_distance_in():
    assert [rounded_up(value) for value in (0, 0.1, 1231.0, 9.991)] == [0, 0.1, 1240, 10]


@pytest.mark.parametrize("cost", ["euclidean", "squared"])
def test_best_subsequences_equal_dtw_on_every_stretch(cost):
    rng = np.random.default_rng(4)
    tracks, dtw = walks(rng, 25, 1, 14), tv.measure("dtw", cost=cost)
    for query in walks(rng, 3, 1, 6):
        values = np.array([brute.best_stretch(query, track, dtw) for track in tracks])
        found = best_subsequences(tracks, query, 6, cost)
        assert found.indices.tolist() == np.argsort(values, kind="stable")[:6].tolist()
        assert found.distances == pytest.approx(np.sort(values)[:6])
        assert [dtw(query, found.part(rank).points) for rank in range(6)] == pytest.approx(found.distances)


def test_a_part_of_a_track_is_found_where_it_was_cut():
    tracks = walks(np.random.default_rng(5), 200, 40, 60)
    found = best_subsequences(tracks, tracks[77][10:25], 1)
    assert (found.indices[0], found.starts[0], found.stops[0], found.distances[0]) == (77, 10, 25, 0)


def test_the_taxi_trips(real_data):
    trips, dtw = real_data("sf_taxi_trips.parquet"), tv.measure("dtw")
    for index in 17, 250_000:
        values = tv.pairwise([trips[index]], dtw, trips)[0]
        found = nearest(trips, trips[index], dtw, 10)
        assert found.indices.tolist() == np.argsort(values, kind="stable")[:10].tolist()
        assert sum(found.removed.values()) - found.removed["abandon"] > 0.95 * len(trips)
