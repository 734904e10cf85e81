"""What is written, or handed to another library, reads back the same."""

import csv
import json
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import trajviz_engine as tv
from trajviz_engine.core.dataset import Source
from trajviz_engine.io import conversions, writing

IDS = ["06", "6", "360610199004", "NA", "=1+1", '<b>&"', "'=x", "-5", " é\n中 ", "# 1", "[1]", "a,b;c"]
ENDINGS = [".csv", ".parquet", ".geojson", ".gpx", ".gpkg"]


def synthetic(seed, dims=2, geographic=True, start=1.7e9, most=6):
    random = np.random.default_rng(seed)
    counts = random.integers(1, most + 1, len(IDS))
    arrays = [random.normal(size=(count, dims)) * 10.0 ** random.integers(-7, 1) for count in counts]
    times = [
        None
        if start is None or i == 1
        else np.round(start + np.cumsum(random.uniform(1, 99, n)), seed % 2 * 3 + 3)
        for i, n in enumerate(counts)
    ]
    data = tv.Dataset.from_arrays(arrays, IDS, times, ["01", "+x", None] * 4, geographic)
    total = len(data.points)
    return data.replace(
        table=data.table.with_columns(
            cab=pl.int_range(pl.len()), code=pl.lit("007"), timestamp=pl.lit("2020-01-01"), lon=1.5
        ),
        point_table=pl.DataFrame({"elevation": random.normal(size=total), "busy": np.arange(total) % 2 == 0})
        if most > 1
        else None,
    )


def assert_same(read, data):
    assert (read.ids, read.labels, read.geographic, read.has_clock) == (
        data.ids,
        data.labels,
        data.geographic,
        data.has_clock,
    )
    assert np.array_equal(read.points, data.points) and np.array_equal(read.offsets, data.offsets)
    assert read.times is data.times is None or np.allclose(read.times, data.times, 0, 3e-7, equal_nan=True)
    for ours, theirs in (read.table, data.table), (read.point_table, data.point_table):
        assert ours is theirs is None or ours.to_dict(as_series=False) == theirs.to_dict(as_series=False)
    assert not read.source.dropped


KINDS = {
    "geographic": {},
    "3D geographic": {"dims": 3},
    "planar with a clock": {"geographic": False},
    "planar 3D, elapsed": {"geographic": False, "dims": 3, "start": 0},
    "geographic, elapsed": {"start": 0},
    "untimed": {"start": None},
    "single points": {"most": 1, "start": None},
    "series": {"geographic": False, "dims": 1},
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_round_trip(tmp_path, monkeypatch, kind, ending):
    monkeypatch.setattr(writing, "_POINTS_A_CHUNK", 17)
    data, path = synthetic(list(KINDS).index(kind), **KINDS[kind]), tmp_path / f"out{ending}"
    if (ending == ".gpx" and not data.geographic) or (ending in (".geojson", ".gpkg") and data.dims == 1):
        with pytest.raises(tv.InputError, match="Write"):
            tv.write(data, path)
        assert not list(tmp_path.iterdir())
    else:
        tv.write(data, path)
        assert_same(tv.read(path), data)


@pytest.mark.parametrize("ending", [*ENDINGS, ".csv.gz", ".tsv"])
def test_numbered_single_points_stay_apart(tmp_path, ending):
    data = tv.Dataset.from_arrays([[[i, i]] for i in range(4)], geographic=True)
    tv.write(data, tmp_path / f"out{ending}")
    assert_same(tv.read(tmp_path / f"out{ending}"), data)


def test_no_cell_is_a_formula(tmp_path):
    frame = pl.DataFrame({"=name": ["=1+1", "+1", "@a", "-a", "06", "-5"], "value": [-1.5] * 6})
    writing.write_table(
        frame.with_columns(cells=pl.lit([1, 2]), kind=pl.lit("=x", pl.Categorical)), tmp_path / "a.csv"
    )
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'+1", "'@a", "'-a", "06", "-5"]
    assert rows[1][1:] == ["-1.5", "[1, 2]", "'=x"]


def test_other_programs_read_what_is_written(tmp_path):
    import pyogrio

    data = synthetic(0)
    for name, layer in ("a.gpx", "tracks"), ("a.geojson", None), ("a.gpkg", "trajectories"):
        tv.write(data, tmp_path / name)
        assert pyogrio.read_info(tmp_path / name, layer=layer, force_feature_count=True)["features"] == len(
            data
        )
    assert [
        each["properties"]["id"] for each in json.loads((tmp_path / "a.geojson").read_bytes())["features"]
    ] == IDS


def test_a_source_is_never_replaced(saved, tmp_path):
    path = saved("x,y\n1,2\n")
    for source in path, tmp_path:
        with pytest.raises(tv.InputError, match="never changed"):
            tv.write(tv.read(source), tmp_path / "." / path.name)
    assert path.read_text() == "x,y\n1,2\n"


def test_a_failed_write_keeps_the_old_file(saved):
    path = saved("old", "a.gpx")
    with pytest.raises(tv.InputError, match="control character"):
        tv.write(tv.Dataset.from_arrays([[[0, 0]]], ["a\x01"], geographic=True), path)
    with pytest.raises(tv.InputError, match=r"End it in .csv"):
        tv.write(synthetic(0), path.with_suffix(".doc"))
    assert path.read_text() == "old"


@pytest.mark.parametrize("library", ["polars", "pandas", "geopandas"])
@pytest.mark.parametrize("kind", ["geographic", "3D geographic", "planar with a clock", "planar 3D, elapsed"])
def test_frames_round_trip(library, kind):
    pytest.importorskip(library)
    data = synthetic(1, **KINDS[kind])
    assert_same(tv.read(getattr(conversions, f"to_{library}")(data)), data)


@pytest.mark.filterwarnings("ignore:Missing optional dependencies")
def test_movingpandas_round_trip():
    pytest.importorskip("movingpandas")
    data = synthetic(2)
    with pytest.warns(UserWarning, match="Left out"):
        collection = conversions.to_movingpandas(data)
    read, kept = tv.read(collection), data.subset(data.timed & (data.counts > 1))
    assert_same(read.subset([read.position(name) for name in kept.ids]), kept)
    assert tv.read(collection.trajectories[0]).ids == [collection.trajectories[0].id]


def test_a_pandas_index_and_its_zone():
    pandas = pytest.importorskip("pandas")
    index = pandas.date_range("2024-01-01 01:00", periods=2, freq="min", tz="Europe/Berlin")
    data = tv.read(pandas.DataFrame({"id": [7.0, 7.0], "lon": [1, 2], "lat": [3, 4], 0: [{}, "a"]}, index))
    assert data["7"].times[0] == datetime(2024, 1, 1, tzinfo=UTC).timestamp()


def test_a_dataset_passes_through():
    data = synthetic(0).replace(source=Source("mine"))
    assert tv.read(data) is data


def test_reading_a_table_imports_no_heavy_library(saved):
    heavy = "{'pandas', 'geopandas', 'pyarrow', 'pyogrio', 'pyproj', 'shapely', 'fastexcel'}"
    script = (
        f"import sys, trajviz_engine as tv; tv.read(sys.argv[1]); sys.exit(str({heavy} & set(sys.modules)))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, saved("lon,lat\n1,2\n")], capture_output=True, text=True
    )
    assert run.stderr.strip() == "set()"


def test_a_picture_in_a_source_folder_may_be_replaced(saved, tmp_path):
    table, picture = saved("x,y\n1,2\n"), saved("", "map.png")
    data = tv.read(tmp_path)
    writing.require_not_source(picture, data)
    with pytest.raises(tv.InputError, match="is a source"):
        writing.require_not_source(table, data)
