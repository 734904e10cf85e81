"""For every measure: the explained value = the fast value = what the drawn elements add up to."""

import gc
import math
import weakref
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.core.errors import Cancelled
from trajviz_engine.core.figures import Links, Matrix, Sight, titles_of
from trajviz_engine.core.progress import Progress
from trajviz_engine.measures.explanations import dtw as dtw_explanation
from trajviz_engine.measures.explanations.grids import MOST_CELLS_A_SIDE
from trajviz_engine.measures.registry import as_measure

A = [(0, 0), (1, 0), (2, 1), (4, 1), (5, 3)]
B = [(3, 4), (0, 1), (1, 1), (2, 3), (4, 2), (6, 2), (5, 5)]
PARAMETERS = {"lcss": {"eps": 1.5}, "edr": {"eps": 1.5}}
# Each recurrence compiles anew for each space, so the cases cover all of either, but not their product.
CASES = [
    *((key, "plane", PARAMETERS.get(key, {})) for key in tv.MEASURES),
    ("dtw", "plane", {"radius": 1, "cost": "squared"}),
    ("dtw", "plane", {"convention": "aeon"}),
    ("dtw", "plane", {"convention": "dtw-python", "window": 0.2}),
    ("lcss", "plane", {"eps": 2, "radius": 0}),
    ("erp", "plane", {"gap": (1, 2)}),
    ("aal", "plane", {"count": 9, "reference": "relative"}),
    ("aal", "plane", {"count": 9, "published": True}),
    ("aal", "volume", {"count": 9, "plane": "xz"}),
    ("aal", "globe", {"count": 9}),
    *((key, "series", {}) for key in ("erp", "euclidean", "frechet")),
    ("sspd", "volume", {}),
    *((key, "globe", {}) for key in ("dtw", "euclidean", "frechet", "hausdorff")),
]


@cache
def pairs(space):
    """Ragged walks, with one point, a parked track, repeated points and a track against itself."""
    random, dims = np.random.default_rng(0), {"series": 1, "volume": 3}.get(space, 2)
    walks = [random.normal(size=(n, dims)).cumsum(axis=0) for n in (9, 9, 23, 2, 1, 1, 17)]
    walks += [np.full((4, dims), 0.3), walks[0][np.arange(18) // 2], walks[0], walks[0]]
    if space == "globe":  # over the antimeridian, with segments long enough to follow the ground
        walks = [tv.Trajectory(walk * 0.2 + [179.9, 50], geographic=True) for walk in walks]
    return list(pairwise(walks))


def layers(step, name):
    return [layer for figure in step.figures for layer in figure.layers if layer.name == name]


def lengths(explanation, title, name):
    links = layers(next(step for step in explanation.steps if step.title == title), name)[0]
    assert isinstance(links, Links)
    return np.linalg.norm(links.starts - links.ends, axis=1)


@pytest.mark.parametrize(("key", "space", "parameters"), CASES, ids=str)
def test_the_explained_value_is_the_fast_one_and_every_frame_builds(key, space, parameters):
    measure = tv.measure(key, **parameters)
    for a, b in pairs(space):
        explanation = measure.explain(a, b)
        assert explanation.value == pytest.approx(measure(a, b), rel=1e-9, abs=1e-9)
        assert titles_of(explanation.steps) == [step.title for step in explanation.steps]
        for step in explanation.steps:
            for shown in (step.at(frame) for frame in {0, step.frames // 2, step.frames}):
                assert shown.figures and shown.caption
                assert "nan" not in (shown.caption + shown.formula).split()
                for layer in (layer for figure in shown.figures for layer in figure.layers if layer.tip):
                    if isinstance(layer, Matrix):
                        assert isinstance(layer.tip(layer.values.size - 1), str)
                    elif layer.origins is not None and len(layer.origins):
                        assert isinstance(layer.tip(len(layer.origins) - 1), str)


def left_out(explanation):
    step = next(step for step in explanation.steps if step.title == "Matches")
    return sum(len(layer.points) for layer in layers(step, "left out"))


def penalties(explanation):
    step = next(step for step in explanation.steps if step.title == "Matches")
    return sum(
        np.linalg.norm(links.starts - links.ends, axis=1).sum() for links in layers(step, "to the gap")
    )


FROM_THE_DRAWING = {
    "euclidean": lambda e, n, m: np.linalg.norm(lengths(e, "Lock step", "links")),
    "dtw": lambda e, n, m: lengths(e, "Matches", "matches").sum(),
    "lcss": lambda e, n, m: 1 - (lengths(e, "Matches", "matched") <= 1.5).sum() / min(n, m),
    "edr": lambda e, n, m: (len(lengths(e, "Matches", "replaced")) + left_out(e)) / max(n, m),
    "erp": lambda e, n, m: lengths(e, "Matches", "matched").sum() + penalties(e),
    "discrete_frechet": lambda e, n, m: lengths(e, "Leashes", "leashes").max(),
    "frechet": lambda e, n, m: lengths(e, "Leashes", "leashes").max(),
    "hausdorff": lambda e, n, m: max(lengths(e, "Both ways", name).max() for name in ("from A", "from B")),
    "sspd": lambda e, n, m: sum(lengths(e, "Both ways", name).mean() for name in ("from A", "from B")) / 2,
}


@pytest.mark.parametrize("key", FROM_THE_DRAWING)
def test_the_links_on_screen_add_up_to_the_value(key):
    measure, random = tv.measure(key, **PARAMETERS.get(key, {})), np.random.default_rng(1)
    ties = [[random.integers(-1, 2, (random.integers(1, 9), 2)).cumsum(0) for _ in "ab"] for _ in range(25)]
    for a, b in *pairs("plane"), *ties:
        drawn = FROM_THE_DRAWING[key](measure.explain(a, b), len(a), len(b))
        assert drawn == pytest.approx(measure(a, b), abs=1e-8)


def test_the_drawn_angle_matches_add_up_to_aal():
    for a, b in pairs("plane"):
        explanation = tv.measure("aal").explain(a, b)
        links = layers(explanation.steps[-1], "matches")[1]
        turns = np.angle(np.exp(1j * (links.starts[:, 1] - links.ends[:, 1])))
        assert np.abs(turns).sum() == pytest.approx(tv.measure("aal")(a, b), abs=1e-8)


@pytest.mark.parametrize("space", ["plane", "series", "globe"])
def test_the_frechet_walk_runs_from_end_to_end_and_never_back(space):
    for a, b in pairs(space):
        explanation = tv.measure("frechet").explain(a, b)
        walk = explanation.details.leashes
        assert (walk.a[0], walk.b[0], walk.a[-1], walk.b[-1]) == (0, 0, len(a) - 1, len(b) - 1)
        assert (np.diff(walk.a) >= 0).all() and (np.diff(walk.b) >= 0).all()
        assert walk.distances.max() == pytest.approx(explanation.value, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("most_cells", [0, 1000])
def test_each_library_gets_its_value_with_or_without_a_table(most_cells, monkeypatch):
    monkeypatch.setattr(dtw_explanation, "_MOST_CELLS_FOR_PATHS", most_cells)
    facts = {fact.name: fact.text for fact in tv.measure("dtw").explain(A, B).facts}
    assert facts["traj-dist, MovingPandas, similaritymeasures"] == "13.414 units"
    assert facts["dtaidistance, tslearn"] == "6.1644 units"
    assert facts["aeon"] == "38 units²"
    assert facts["dtw-python"] == "17.828 units"


@pytest.mark.parametrize(
    ("key", "parameters"),
    [
        ("dtw", {"radius": 1}),
        ("dtw", {"cost": "squared"}),
        ("dtw", {"convention": "dtw-python"}),
        ("lcss", {"eps": 1.5}),
        ("edr", {"eps": 1.5}),
        ("erp", {}),
        ("discrete_frechet", {}),
    ],
    ids=str,
)
def test_the_arithmetic_shown_for_each_cell_is_right(key, parameters):
    table = tv.measure(key, **parameters).explain(A, B).details
    for i, j in np.ndindex(5, 7):
        if table.in_band(i, j):
            _, numbers, result = (part.strip() for part in table.recurrence(i, j).split("\n   = "))
            worked_out = eval(numbers.replace("∞", "inf"), {"inf": math.inf})
            assert worked_out == pytest.approx(float(result.split()[0]), rel=2e-3)
        else:
            assert "outside the band" in table.recurrence(i, j)


def test_the_table_fills_one_cell_a_frame():
    fill = tv.measure("dtw", radius=1).explain(A, B).steps[1]
    filled = [np.isfinite(fill.at(k).figures[0].layers[0].values).sum() for k in range(fill.frames)]
    assert filled == list(range(1, 24))


def test_a_large_table_is_pooled_and_gives_every_cell_up_close():
    a, b = np.random.default_rng(2).normal(size=(2, 1000, 2)).cumsum(axis=1)
    costs, _, path, *_ = tv.measure("dtw").explain(a, b[:700]).steps
    matrix = costs.figures[0].layers[0]
    assert matrix.values.shape == (MOST_CELLS_A_SIDE, MOST_CELLS_A_SIDE)
    close = matrix.closer(Sight((10, 14), (500, 502), 400, 400))
    assert close.box == (9.5, 499.5, 14.5, 502.5)
    np.testing.assert_allclose(close.values, np.linalg.norm(a[500:503, None] - b[10:15], axis=2))
    assert len(next(x for x in path.figures[-1].layers if x.name.startswith("matches (1 in")).starts) <= 400


@pytest.mark.parametrize("key", ["dtw", "erp", "discrete_frechet", "frechet", "sspd"])
def test_past_the_limit_the_value_comes_with_a_note(key):
    a = np.column_stack([np.arange(5600.0), np.zeros(5600)])
    explanation = tv.measure(key).explain(a, np.add(a, [0, 1]))
    assert explanation.value == tv.measure(key)(a, np.add(a, [0, 1]))
    assert "5,600 × 5,600" in explanation.notes[0]
    assert len(explanation.steps) == 1


@pytest.mark.parametrize("key", ["dtw", "frechet", "hausdorff"])
def test_an_explanation_can_be_cancelled(key):
    with Progress() as progress, pytest.raises(Cancelled):
        progress.cancel()
        tv.measure(key).explain(A, B)


@pytest.mark.parametrize("key", ["dtw", "erp", "discrete_frechet", "aal"])
def test_a_table_is_freed_without_waiting_for_the_cycle_collector(key):
    tv.measure(key).explain(A, B)  # compiling leaves cycles of its own
    collecting = gc.isenabled()
    gc.disable()
    try:
        explanation = tv.measure(key).explain(A, B)
        assert all(step.figures and step.at(0).figures for step in explanation.steps)
        cells = weakref.ref(explanation.details.cells)
        del explanation
        assert cells() is None
    finally:
        if collecting:
            gc.enable()


def test_euclidean_says_when_it_resampled():
    assert "resampled to 7" in tv.measure("euclidean").explain(A, B).notes[0]
    assert not tv.measure("euclidean").explain(A, B[:5]).notes


def test_a_function_is_explained_from_outside():
    def lopsided(a, b):
        return len(a) / (len(b) - len(a))

    explanation = as_measure(lopsided).explain(A, B)
    assert explanation.value == 2.5
    assert [(fact.text, fact.tone) for fact in explanation.facts] == [("−3.5", "bad"), ("fails", "bad")]
