import math
import tracemalloc
from functools import cache

import numpy as np
import polars as pl
import pytest

import trajviz_engine as tv
from trajviz_engine.core.errors import Cancelled, InputError, UnsuitableData
from trajviz_engine.core.figures import Dots, Path
from trajviz_engine.core.progress import Progress
from trajviz_engine.geometry.spaces import FLAT
from trajviz_engine.lab.experiments.charts import line_chart, value_at
from trajviz_engine.lab.experiments.registry import EXPERIMENTS, run_on_sample
from trajviz_engine.lab.experiments.signatures import signatures
from trajviz_engine.lab.experiments.similarities import similarities
from trajviz_engine.measures.triangles import TD
from trajviz_engine.transforms.disturbances import rotation_matrix

SMALL = {
    "rotation": {"tracks": 80, "copies": 2},
    "pruning": {"sequences": 800, "queries": 20},
    "noise": {"tracks": 60, "queries": 30},
    "deletion": {"repeats": 3},
    "layouts": {"draws": 5},
    "strategies": {"searches": 10},
    "stability": {"batch": 10, "min_support": 0.2, "cell_size": 1500},
    "scalability": {"batch": 10, "min_support": 0.2, "cell_size": 1500},
}
SEEDED = [key for key, kind in EXPERIMENTS.items() if "seed" in kind().values()]


def small(key, **more):
    return EXPERIMENTS[key](**SMALL.get(key, {}) | more)


@cache
def result(key):
    return run_on_sample(small(key))


def main_table(explanation):
    return next(iter(explanation.tables.values()))


def verdicts(explanation):
    return {claim.topic: claim.holds for claim in explanation.details}


def assert_drawable(explanation):
    assert math.isfinite(explanation.value)
    for step in explanation.steps:
        assert step.figures and "nan" not in step.caption.split()
        for layer in (layer for figure in step.figures for layer in figure.layers):
            if isinstance(layer, Path | Dots):
                assert np.isfinite(layer.points).any() and not np.isinf(layer.points).any()
                assert layer.tip is None or layer.tip(len(layer.points) - 1)


@pytest.mark.parametrize("key", EXPERIMENTS)
def test_each_gives_figures_tables_and_a_verdict_on_each_claim(key):
    explanation = result(key)
    assert_drawable(explanation)
    assert len(main_table(explanation)) >= 2
    assert explanation.tables["Claims"].rows() == [tuple(claim) for claim in explanation.details] != []
    shown = {fact.name: fact.tone for fact in explanation.facts}
    assert all(shown[claim.topic] == ("good" if claim.holds else "bad") for claim in explanation.details)
    assert small(key).replace(**explanation.chosen)


@pytest.mark.parametrize("key", SEEDED)
def test_the_seed_decides_all_but_the_costs(key):
    def numbers(explanation):
        tables = [table for name, table in explanation.tables.items() if name != "Claims"]
        return [table.drop("seconds", "peak_bytes", strict=False).rows() for table in tables]

    assert numbers(run_on_sample(small(key))) == numbers(result(key))
    assert numbers(run_on_sample(small(key, seed=1))) != numbers(result(key))


def test_only_invariant_angles_recognise_turned_strokes_as_well_as_upright_ones():
    table = main_table(result("rotation"))

    def loss(method):
        tests = "as written", "rotated, original unknown"
        return np.subtract(*(value_at(table, "accuracy", method=method, test=test) for test in tests))

    assert [loss(method) for method in ("exact, optimal", "centroid", "relative")] == [0, 0, 0]
    assert min(loss("exact, mean"), loss("plain DTW")) > 0.1


def test_a_copy_never_meets_its_original_unless_the_test_says_so():
    walks = np.random.default_rng(0).normal(size=(60, 30, 2)).cumsum(axis=1)
    data = tv.Dataset.from_arrays(walks, labels=np.arange(60) % 6)
    table = main_table(small("rotation").run(data)).filter(method="exact, optimal")
    written, known, unknown = table["accuracy"]
    assert known == 1 and max(written, unknown) < 0.4


def test_isomap_places_forty_strokes_with_their_like():
    assert (
        result("isomap").tables["Places"].filter(measure="AAL")["label"].value_counts()["count"].to_list()
        == [8] * 5
    )
    assert result("isomap").value == 1


def test_only_lb_warp_loses_neighbours():
    explanation = run_on_sample(small("pruning", queries=100, sequences=400, factor=8, window=0.4))
    table = main_table(explanation)
    assert table.filter(pl.col("lost") > 0)["bound"].unique().to_list() == ["LB-Warp"]
    assert not verdicts(explanation)["LB-Warp is a lower bound"]
    assert table.filter(bound="no bound")["pruned"].to_list() == [0] * 4
    keogh, zhu, paa = (table.filter(bound=name)["pruned"] for name in ("LB-Keogh", "LB-Zhu", "LB-PAA"))
    assert ((keogh >= zhu) & (zhu >= paa) & (paa > 0)).all()


def test_with_segments_of_one_lb_warp_is_dtw_and_loses_nothing():
    explanation = run_on_sample(small("pruning", factor=1, sequences=80))
    assert verdicts(explanation)["LB-Warp is a lower bound"] and not main_table(explanation)["lost"].sum()


def test_z_score_distorts_unless_the_turn_is_square():
    table = main_table(result("rectangles"))
    assert table.filter(scaling="mean radius")["mismatch"].max() < 1e-12
    assert table.filter(pl.col("mismatch") < 1e-12, scaling="z-score")["degrees"].to_list() == [0, 90, 180]
    assert not verdicts(run_on_sample(small("rectangles", aspect=1)))["Only mean radius keeps shape"]


def test_alignment_undoes_any_turn():
    upright, turned = (
        main_table(result("alignment")),
        main_table(run_on_sample(small("alignment", angle=180))),
    )
    assert turned.row(1)[1:] == pytest.approx(upright.row(1)[1:])
    assert turned["separation"][0] < 0.9 < turned["separation"][1]
    with pytest.raises(InputError, match="Did you mean 'helix'"):
        run_on_sample(small("alignment", sign="helics"))


def test_signatures_of_a_helix_and_a_circle_are_the_textbook_ones():
    turn = np.linspace(0, 9, 400)
    helix = np.column_stack([3 * np.cos(turn), 3 * np.sin(turn), 4 * turn])
    moved, mirrored = helix @ rotation_matrix(50, 3, "x") + 7, helix * (1, 1, -1)
    expected = np.array([(3, 4), (3, 4), (3, -4)])[:, None] / 25
    assert np.allclose(signatures(np.array([helix, moved, mirrored])), expected, rtol=1e-3)
    assert np.allclose(signatures(np.array([helix[:, :2], helix[::-1, :2]])).T, (1 / 3, -1 / 3), rtol=1e-3)


def test_a_flat_wave_has_no_torsion_and_a_parked_track_no_signature():
    turn = np.linspace(0, 9, 100)
    assert np.allclose(signatures(np.column_stack([turn, np.sin(turn), 0 * turn])[None])[..., 1], 0)
    assert not signatures(np.ones((1, 9, 3))).any()


def test_alignment_stands_noise_that_signatures_do_not():
    table = main_table(result("noise")).filter(noise_percent=10)
    shares = dict(table.select("method", "accuracy").rows())
    assert shares["M_DTW"] > 0.85 and max(shares["curvature"], shares["curvature + torsion"]) < 0.6


def test_the_three_similarities_by_hand():
    a, b = np.array([(0.0, 0), (5, 0), (10, 0)]), np.array([(0.0, 1), (2, 1), (8, 1), (10, 1)])
    values = [method(a, b) for method in similarities(TD(), 1.0, FLAT[2]).values()]
    assert values == pytest.approx([1 - 10 / 10**2, 2 / 3, 1])


def test_deletion_finds_a_like_pair_of_the_papers_size():
    explanation, ships = result("deletion"), tv.sample("ships")
    a, b = (ships[explanation.chosen[side]] for side in ("first", "second"))
    areas = main_table(explanation).filter(method="TD")
    assert 500 < min(len(a), len(b)) <= max(len(a), len(b)) < 800
    assert areas["deleted"].to_list() == [0, 200, 300, 400]
    assert areas["apl"][0] == pytest.approx(TD()(a, b))
    assert run_on_sample(small("deletion", first="2")).chosen["first"] == "2"


def test_short_tracks_lose_the_same_share_of_points():
    line = np.column_stack([np.arange(65.0), np.zeros(65)])
    table = main_table(
        small("deletion", gamma=1).run(tv.Dataset.from_arrays([line, line + np.array([0, 1])]))
    )
    assert table.filter(method="TD")["deleted"].to_list() == [0, 20, 30, 40]
    assert table.filter(method="TD")["apl"].to_list() == pytest.approx([1] * 4)


def test_crowded_points_mislead_only_the_measures_that_count_points():
    table = main_table(result("layouts"))
    uneven, even = (table.filter(layout=f"crossing, {kind}")["similarity"] for kind in ("uneven", "even"))
    area, *counting = uneven - even
    assert abs(area) < 0.05 and min(counting) > 0.3


def test_the_destination_experiments_agree_where_they_meet():
    at_five = value_at(main_table(result("sighting")), "accuracy", minute=5)
    assert value_at(main_table(result("orders")), "accuracy", order=2) == at_five
    spent = value_at(main_table(result("strategies")), "accuracy", strategy="midquery", searches=10)
    assert value_at(main_table(result("midquery")), "accuracy", minute=5) == spent
    shares = main_table(result("underway"))["share"]
    assert shares[int(result("underway").value) - 1] > 0.5 >= shares[int(result("underway").value)]


@pytest.mark.parametrize(("key", "sizes"), [("stability", [10] * 10), ("scalability", [*range(10, 101, 10)])])
def test_all_growths_find_the_same_patterns_from_different_candidates(key, sizes):
    table = main_table(result(key))
    near, every, ours = table.partition_by("method")
    assert near["trajectories"].to_list() == sizes
    assert near["patterns"].to_list() == every["patterns"].to_list() == ours["patterns"].to_list()
    assert near["patterns"].sum() and (near["candidates"] < every["candidates"]).all()
    assert table["peak_bytes"].min() > 0 and not tracemalloc.is_tracing()


def test_a_hopeless_scan_is_refused():
    with pytest.raises(InputError, match="Raise the support"):
        run_on_sample(EXPERIMENTS["scalability"](batch=2000, min_support=0.0003, cell_support=0.001))


@pytest.mark.parametrize("key", ["rotation", "pruning", "noise", "deletion", "strategies", "stability"])
def test_progress_can_cancel(key):
    def cancel_halfway(share, _):
        if share and 0.4 < share < 1:
            progress.cancel()

    with Progress(cancel_halfway) as progress, pytest.raises(Cancelled):
        run_on_sample(small(key))
    assert not tracemalloc.is_tracing()


def awkward(kind):
    random = np.random.default_rng(0)
    walks = random.normal(size=(24, 20, 3)).cumsum(axis=1)
    tracks = {
        "one point": walks[:, :1, :2],
        "two points": walks[:, :2, :2],
        "one track": walks[:1, :, :2],
        "parked": np.ones((24, 20, 2)),
        "identical": np.tile(walks[0, :, :2], (24, 1, 1)),
        "series": walks[..., 0],
        "3D": walks,
        "antimeridian": (walks[..., :2] / 50 + (360, 180)) % 360 - 180,
        "globe": random.uniform(-80, 80, (24, 20, 2)) * (2, 1),
    }[kind]
    labels = [None if k == 5 else "<b>ab"[k % 3] for k in range(len(tracks))]
    times = [60.0 * np.arange(len(track)) + 1e4 * k for k, track in enumerate(tracks)]
    return tv.Dataset.from_arrays(tracks, None, times, labels, kind in ("antimeridian", "globe"))


@pytest.mark.parametrize(
    "kind",
    ["one point", "two points", "one track", "parked", "identical", "series", "3D", "antimeridian", "globe"],
)
@pytest.mark.parametrize("key", [key for key, kind in EXPERIMENTS.items() if kind.uses_data])
def test_awkward_data_gives_a_result_or_a_reason(key, kind):
    data = awkward(kind)
    more = {
        "pruning": {"sequences": 16},
        "stability": {"cell_size": None},
        "scalability": {"cell_size": None},
    }
    try:
        assert_drawable(small(key, **EXPERIMENTS[key].suggest(data), **more.get(key, {})).run(data))
    except UnsuitableData as refusal:
        assert refusal.sample


@pytest.mark.parametrize("key", ["rotation", "isomap", "alignment", "noise"])
def test_recognition_needs_labels(key):
    with pytest.raises(UnsuitableData, match="needs labels"):
        small(key).run(tv.sample("ships"))


def test_a_line_under_another_stays_visible():
    table = pl.DataFrame({"name": [*"aabbcc"], "x": [0, 1] * 3, "y": [1, 2, 1, 2, 0, 1]})
    under, over, alone = line_chart("", table, ("x", "y"), "name").layers
    assert under.width > over.width == alone.width


def test_real_pen_gestures_need_optimal_centring(real_data):
    table = main_table(
        small("rotation", tracks=200, copies=1, angle=180).run(real_data("pen_gestures_2d.csv.gz"))
    )
    shares = dict(table.filter(test="rotated, original unknown").select("method", "accuracy").rows())
    assert shares["exact, optimal"] > 0.9 > shares["exact, modulo"] > shares["exact, mean"]
