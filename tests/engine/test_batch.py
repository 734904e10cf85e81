"""The batch driver, in memory, into files and on other processes."""

import json
import os
import shutil
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
import psutil
import pytest

import trajviz_engine as tv
from trajviz.cli import main
from trajviz_engine.matrices import resumable
from trajviz_engine.matrices.writing import write_matrix
from trajviz_engine.measures import batch, elsewhere


def walks(count, seed=0, longest=30):
    random = np.random.default_rng(seed)
    return tv.Dataset.from_arrays(random.normal(size=(n, 2)) for n in random.integers(1, longest, count))


def head_start(a, b):
    return a[0, 0] - b[-1, 1]


def cancelled_at(share):
    progress = tv.Progress(lambda done, text: text.endswith("matrix") and done >= share and progress.cancel())
    return progress


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(batch, "PANEL", 37)
    monkeypatch.setattr(batch, "_TILE_NANOSECONDS", 6e3)


@pytest.mark.parametrize("other", [None, walks(50, 1)])
def test_every_entry_is_written_once(small_tiles, other):
    data, measure = walks(100), tv.measure("dtw")
    work = batch.Batch.of(data, measure, other)
    writes = np.zeros(work.shape, int)
    for rows, columns, depths in work.tiles():
        for column, depth in zip(columns, depths):
            writes[rows[:depth], column] += 1
    if work.mirrored:
        writes += writes.T - np.diag(writes.diagonal())
    assert (writes == 1).all()
    columns = list(other or data)
    assert (tv.pairwise(data, measure, other) == [[measure(a, b) for b in columns] for a in data]).all()


def test_a_function_is_not_taken_to_be_symmetric():
    data = walks(20)
    assert (
        tv.pairwise(data, head_start) == [[head_start(a.points, b.points) for b in data] for a in data]
    ).all()


def test_a_function_gets_metres_for_geographic_tracks():
    data = tv.Dataset.from_arrays([[(179.9, 0)], [(-179.9, 0)]], geographic=True)
    assert tv.pairwise(data, lambda a, b: np.linalg.norm(a - b))[0, 1] == pytest.approx(22_264, abs=1)


def test_a_faulty_function_is_reported_and_harms_no_data():
    with pytest.raises(tv.InputError, match="gave None for '0' and '0'"):
        tv.pairwise(walks(1), lambda a, b: None)
    with pytest.raises(ValueError, match="read-only"):
        tv.pairwise(walks(3), lambda a, b: a.fill(0))


def test_progress_rises_to_one_and_can_be_cancelled(small_tiles):
    shares = []
    with tv.Progress(lambda share, text: shares.append(share)):
        tv.pairwise(walks(100), "dtw")
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(tv.Cancelled), cancelled_at(0.5) as progress:
        tv.pairwise(walks(100), "dtw")
    assert 0.5 <= progress.share < 0.6


def test_cancelling_stops_a_function_in_the_middle_of_a_tile():
    progress, callers = tv.Progress(), []

    def distance(a, b):
        progress.cancel()
        callers.append(threading.get_ident())
        return 0

    with pytest.raises(tv.Cancelled), progress:
        tv.pairwise(walks(60, longest=3), distance)
    assert len(callers) == len(set(callers))


@pytest.fixture(scope="module")
def million():
    count = 1_000_000
    table = pl.select(id=pl.int_range(count).cast(pl.String))
    return tv.Dataset(np.zeros((count, 2)), np.arange(count + 1), table)


def test_a_matrix_beyond_memory_is_refused_with_the_way_out(million):
    with pytest.raises(tv.InputError, match=r"8,000\.0 GB.*trajviz matrix"):
        tv.pairwise(million, "dtw")


def test_a_matrix_beyond_the_disk_or_csv_is_refused(million, tmp_path, monkeypatch):
    with pytest.raises(tv.InputError, match=r"Write a \.npy"):
        write_matrix(million, "dtw", tmp_path / "m.csv")
    usage = shutil.disk_usage(tmp_path)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(tv.InputError, match=r"8,000\.0 GB, and 1\.0 GB are free"):
        write_matrix(million, "dtw", tmp_path / "m.npy")
    assert not list(tmp_path.iterdir())


def interrupt(data, measure, path):
    with pytest.raises(tv.Cancelled), cancelled_at(0.6):
        write_matrix(data, measure, path)


def test_an_interrupted_matrix_never_looks_whole_and_resumes(small_tiles, tmp_path):
    data, path = walks(100), tmp_path / "m.npy"
    np.save(path, [1.0])
    interrupt(data, "dtw", path)
    (draft,) = resumable.drafts_of(path)
    with pytest.raises(ValueError):
        np.load(draft)
    assert np.load(path) == [1.0]
    shares = []
    with tv.Progress(lambda share, text: shares.append(share)):
        assert write_matrix(walks(100), "dtw", path)
    assert shares[0] >= 0.6
    assert (np.load(path) == tv.pairwise(data, "dtw")).all()
    assert json.loads((tmp_path / "m.ids.json").read_text())["rows"] == data.ids
    assert sorted(file.name for file in tmp_path.iterdir()) == ["m.ids.json", "m.npy"]


def test_a_killed_run_resumes_from_its_last_save(small_tiles, tmp_path, monkeypatch):
    """A copy of the draft, taken in mid-run, is what a kill would leave."""
    monkeypatch.setattr(resumable, "_SECONDS_BETWEEN_SAVES", 0)
    data, path, left = walks(40), tmp_path / "m.npy", {}

    def copy(share, text):
        if share > 0.5 and not left:
            left.update({draft: draft.read_bytes() for draft in resumable.drafts_of(path)})

    with tv.Progress(copy):
        write_matrix(data, "dtw", path)
    path.unlink()
    for draft, content in left.items():
        draft.write_bytes(content)
    assert write_matrix(data, "dtw", path)
    assert (np.load(path) == tv.pairwise(data, "dtw")).all()


def test_only_the_same_data_and_measure_resume(small_tiles, tmp_path):
    data, path = walks(60), tmp_path / "m.npy"
    interrupt(data, "dtw", path)
    moved = data.replace(points=data.points + (np.arange(len(data.points)) == 7)[:, None])
    for changed, measure, other in (
        (moved, "dtw", None),
        (data, tv.measure("dtw", radius=1), None),
        (data, "dtw", data),
    ):
        assert not write_matrix(changed, measure, path, other)
        assert (np.load(path) == tv.pairwise(changed, measure, other)).all()
    assert write_matrix(data, "dtw", path)
    interrupt(data, head_start, path)
    assert not resumable.drafts_of(path)


@pytest.mark.parametrize("key", tv.MEASURES)
def test_jobs_carry_what_each_measure_needs(small_tiles, key):
    data = walks(45)
    measure = tv.measure_for(data, key)
    with ThreadPoolExecutor(2) as executor:
        assert (tv.pairwise(data, measure, executor=executor) == tv.pairwise(data, measure)).all()


def test_a_function_runs_in_other_processes():
    data = np.random.default_rng(0).normal(size=(10, 4, 2))
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        spread = tv.pairwise(data, np.vdot, executor=executor)
    assert (spread == tv.pairwise(data, np.vdot)).all()


def test_a_worker_with_other_code_is_refused(monkeypatch):
    monkeypatch.setattr(elsewhere, "code_digest", lambda: threading.current_thread().name)
    with ThreadPoolExecutor(1) as executor, pytest.raises(tv.InputError, match="another version"):
        tv.pairwise(walks(3), "dtw", executor=executor)


def test_a_dask_cluster_survives_a_killed_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    data, killed = np.random.default_rng(0).normal(size=(200, 400, 2)), []
    local = tv.pairwise(data, "dtw")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path,
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        workers = client.run(os.getpid)

        def kill(share, text):
            if not killed and share > 0:
                busy = [address for address, tasks in client.processing().items() if tasks]
                killed.append(workers[busy[0]])
                psutil.Process(killed[0]).kill()

        with tv.Progress(kill):
            spread = tv.pairwise(data, "dtw", executor=client)
        assert killed and killed[0] not in client.run(os.getpid, on_error="ignore").values()
        assert (spread == local).all()

        arguments = [
            "matrix",
            "sample:handwriting",
            "-o",
            str(tmp_path / "m.npy"),
            "--scheduler",
            cluster.scheduler_address,
        ]
        assert main(arguments) == 0
    assert (np.load(tmp_path / "m.npy") == tv.pairwise(tv.sample("handwriting"), "dtw")).all()
