import os
import threading
import time

import numpy as np
import psutil
import pytest

import trajviz_engine as tv
from trajviz_engine.core.resources import resource
from trajviz_engine.lab.explanations.curves import explain_sensitivity
from trajviz_engine.lab.sensitivity import Sensitivity

A, B = np.array([(0.0, 0), (1, 0), (2, 1)]), np.array([(0.0, 3), (2, 5)])
MAIN = ("identity", "symmetry", "triangle", "translation", "rotation", "scale")


def written(tmp_path, source):
    (tmp_path / "mine.py").write_text(source, "utf-8")
    return tmp_path / "mine.py"


def test_dtw_is_no_metric_and_lb_warp_is_no_bound():
    measure = tv.measure("dtw")
    report = tv.check(measure)
    assert [report.properties[name] for name in MAIN] == [True, True, False, False, False, False]
    bounds = {name for name, holds in report.properties.items() if name.startswith("lb_") and not holds}
    assert bounds == {"lb_warp"}
    a, b, c = report.verdicts["triangle"].example.case.tracks
    assert measure(a, b) > measure(a, c) + measure(c, b)
    assert len(a) + len(b) + len(c) <= 6
    case = report.verdicts["lb_warp"].example.case
    bound = tv.Bounds(radius=len(case.tracks[0]), factor=int(case.amount)).one("warp", *case.tracks)
    assert bound > measure(*case.tracks)
    assert "passed 300 cases" in str(report)


@pytest.mark.parametrize(("key", "name"), [("aal", "rotation"), ("td", "identity"), ("rst", "resampling")])
def test_the_published_faults_are_rediscovered(key, name):
    assert not tv.check(tv.measure(key, published=True)).properties[name]
    assert tv.check(tv.measure(key)).properties[name]


def test_the_planted_fault_is_found_and_one_line_mends_it(tmp_path):
    source = resource("measures", "faulty_frechet.py").read_text("utf-8")
    faulty = tv.check(tv.load_measure(written(tmp_path, source)), cases=60)
    assert faulty.verdicts["symmetry"].example.case.size == 3
    assert not faulty.properties["lower_bound"]
    mended = tv.load_measure(written(tmp_path, source.replace("[above[0], *leash[1:]]", "leash")))()
    assert all(
        tv.check(mended, cases=60).properties[name] for name in ("symmetry", "triangle", "lower_bound")
    )
    assert mended(A, B) == pytest.approx(tv.measure("discrete_frechet")(A, B))


def test_a_file_has_parameters_steps_and_a_bound_that_keeps_search_exact():
    kind, data = (
        tv.load_measure(resource("measures", "closest_points.py")),
        tv.sample("handwriting").subset(range(60)),
    )
    assert kind(power=2)(A, B) > kind()(A, B)
    assert kind().explain(A, B).steps[0].title == "Closest points"
    row = tv.pairwise([data[0]], kind(), data)[0]
    found = tv.nearest(data, data[0], kind(use_lower_bound=True), k=4)
    assert found.indices.tolist() == np.argsort(row, kind="stable")[:4].tolist()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("return float('nan')", "(?i)nan"),
        ("raise SystemExit(3)", "SystemExit|exit"),
        ("while True: pass", "500 ms"),
        ("import ctypes; ctypes.string_at(0)", "(?i)crash"),
    ],
)
def test_a_fault_is_reported_with_its_line(tmp_path, body, cause):
    measure = tv.load_measure(written(tmp_path, f"TIME_LIMIT = 0.5\ndef distance(a, b):\n    {body}\n"))()
    with pytest.raises(tv.InputError, match=cause) as caught:
        measure(A, B)
    assert "line 3" in str(caught.value)


@pytest.mark.parametrize(
    ("source", "cause"), [("x = 1\ndef distance(a, b:\n", "line 2"), ("x = 1\n", "distance")]
)
def test_a_file_that_does_not_load_says_why(tmp_path, source, cause):
    with pytest.raises(tv.InputError, match=cause):
        tv.load_measure(written(tmp_path, source))


def test_cancel_ends_an_endless_loop(tmp_path):
    source = "import os, pathlib\nTIME_LIMIT = 600\ndef distance(a, b):\n"
    source += "    pathlib.Path(__file__).with_name(f'{os.getpid()}.pid').touch()\n    while True: pass\n"
    measure, progress = tv.load_measure(written(tmp_path, source))(), tv.Progress()

    def cancel_once_it_spins():
        while not list(tmp_path.glob("*.pid")):
            time.sleep(0.01)
        progress.cancel()

    threading.Thread(target=cancel_once_it_spins, daemon=True).start()
    with pytest.raises(tv.Cancelled), progress:
        measure(A, B)
    (pid,) = [int(path.stem) for path in tmp_path.glob("*.pid")]
    assert pid != os.getpid()
    assert not psutil.pid_exists(pid)


def test_sensitivity_shows_what_a_measure_ignores():
    rotation, scale, noise, *_ = tv.sensitivity(["dtw", "rst"], tv.sample("handwriting")[0])
    for curves in rotation, scale:
        assert curves.values[:, 0].max() > 1
        assert curves.values[:, 1].max() < 1e-9
    assert noise.values[0].max() < 1e-9 < noise.values[-1].min()


def test_shrinking_does_not_slide_into_another_fault():
    def distance(a, b):
        a, b = (points - points.mean() for points in (a, b))  # wrong: it mixes the axes
        return float(np.linalg.norm(a.mean(axis=0) - b.mean(axis=0)) / (np.ptp(b, axis=0).max() + 1e-16))

    example = tv.check(distance, cases=60).verdicts["translation"].example
    assert len(example.case.tracks[1]) == 2
    assert max(example.sums) < 100


def test_a_rival_that_refuses_the_pair_is_left_out_of_the_curves():
    series = tv.Trajectory(np.sin(np.arange(30.0)))
    shown = explain_sensitivity([tv.measure("dtw"), tv.measure("rst")], series, series, Sensitivity())
    assert shown.tables["Sensitivity"]["measure"].unique().to_list() == ["DTW"]
    assert shown.notes[-1].startswith("RST is left out")


def test_a_failure_by_a_hair_is_said_to_be_perhaps_rounding():
    report = tv.check(lambda a, b: abs(len(a) - len(b)) + 1e-4, cases=20)
    assert [warning.split()[0] for warning in report.warnings] == ["Identity"]
    assert not tv.check("hausdorff", cases=20).warnings
