"""Cut-off, empty, oversized and wrong-kind files get a message, never a traceback."""

import gzip
import io
import json
import os
import zipfile

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.io import limits

TRIALS = 10
GPX = "<gpx><trk><trkseg><trkpt lat='1' lon='2'/></trkseg></trk></gpx>"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,x,y\n", "no rows"),
        ("a.csv", "Dear reader,\nthis is a letter.\n", "no rows of data"),
        ("a.csv", "price,count\n1,2\n", "which columns hold the coordinates"),
        ("a.csv", "x,y\nleft,up\nright,1\n", "'left' in line 2, column 'x', is not a number"),
        ("a.csv", "id,lon,lat\n1,8,5,47,25\n", "names 3 columns, but the rows have 5"),
        ("a.csv", 'id,x,y\n"a",1,2\n"b,3,4\n"c",5,6\n', "quotation mark in line 3"),
        ("a.csv", "time,x,y\nsoon,1,2\n", "'soon' in line 2.*--time-format"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor"),
        ("a.csv", "<!DOCTYPE html><html><body>404</body></html>", "neither GPX nor KML"),
        ("a.csv.gz", gzip.compress(b"x,y\n" + b"1,2\n" * 99)[:-12], "cut off"),
        ("a.zip", b"PK\x03\x04 and no more", "cut off"),
        ("a.parquet", "x,y\n1,2\n", "not the .parquet file"),
        ("a.parquet", b"PAR1 and no more", "cut off"),
        ("a.gpx", GPX[:-9], "cut off"),
        ("a.gpx", "<gpx><wpt lat='1' lon='2'/></gpx>", "1 waypoint without times"),
        ("a.gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]>' + GPX, "entities"),
        ("a.gpx", "<gpx>" + "<a>" * 300, "200 levels"),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.json", '{"version": 3}', "no features"),
        ("a.geojson", '{"features": [{"geometry": {"type": "LineString"', "cut off"),
        ("a.ts", "export const a = 1;", "no @data"),
        ("a.ts", "@classLabel true a\n@data\n1,2:3,4:a\n1,2:3", "line 4"),
        ("a.csv", ",".join(["1"] * 3000), "2,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_the_message_names_the_file_and_the_cause(opened, name, content, cause):
    with pytest.raises(tv.InputError, match=f"{name}: .*({cause})"):
        opened(content, name)


def test_what_is_no_file(tmp_path):
    for source, cause in (
        (tmp_path / "gone.csv", "no such file"),
        (tmp_path, "holds no file"),
        ([], "No file"),
        (3, "int"),
    ):
        with pytest.raises(tv.InputError, match=cause):
            tv.read(source)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.csv")
        with pytest.raises(tv.InputError, match="not a regular file"):
            tv.read(tmp_path / "pipe.csv")


def test_a_broken_file_in_a_folder_is_not_passed_over(saved, tmp_path):
    saved(GPX, "a.gpx"), saved(GPX[:-9], "b.gpx")
    with pytest.raises(tv.InputError, match=r"^Cannot read b.gpx: It is cut off"):
        tv.read(tmp_path)


def test_size_limits(opened, saved, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 100_000)
    rows = b"x,y\n" + b"1,2\n" * 500_000
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", rows)
    for name, content in (
        ("a.csv.gz", gzip.compress(rows)),
        ("a.zip", buffer.getvalue()),
        ("a.xlsx", buffer.getvalue()),
    ):
        with pytest.raises(tv.InputError, match="250 times its size"):
            opened(content, name)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    with pytest.raises(tv.InputError, match="which is the limit"):
        opened(GPX, "a.gpx")


def test_a_stray_cell_far_out_in_a_sheet(tmp_path):
    with pytest.importorskip("xlsxwriter").Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [1, 2])
        sheet.write(1_048_575, 199, 3)
    with pytest.raises(tv.InputError, match="100,000,000 cells"):
        tv.read(tmp_path / "a.xlsx")


def test_reading_can_be_cancelled(saved):
    with tv.Progress() as progress, pytest.raises(tv.Cancelled):
        progress.cancel()
        tv.read(saved("x,y\n1,2\n"))


def sound(data):
    steps = np.delete(np.diff(data.times), data.offsets[1:-1] - 1) if data.times is not None else np.ones(1)
    return np.isfinite(data.points).all() and not (steps <= 0).any() and len(set(data.ids)) == len(data)


def outcome(path):
    try:
        return sound(tv.read(path))
    except tv.InputError as error:
        return str(error).startswith(f"Cannot read {path.parent}") or path.name in str(error)


@pytest.mark.parametrize(
    "ending", [".csv", ".csv.gz", ".parquet", ".geojson", ".gpx", ".gpkg", ".npy", ".ts"]
)
def test_damage_gives_a_sound_dataset_or_a_message(tmp_path, ending):
    random = np.random.default_rng(len(ending))
    arrays, path = random.uniform(0, 1, (3, 4, 2)).round(3), tmp_path / f"a{ending}"
    if ending == ".npy":
        np.save(path, arrays)
    elif ending == ".ts":
        path.write_text("@classLabel true a b\n@data\n1,2,3:4,5,6:a\n7,8,9:1,2,3:b\n")
    else:
        tv.write(tv.Dataset.from_arrays(arrays, times=[1.7e9 + np.arange(4)] * 3, geographic=True), path)
    whole = path.read_bytes()
    for trial in range(TRIALS):
        start, other = random.integers(len(whole), size=2)
        rest = b"" if trial % 4 == 0 else whole[other : other + 3] + whole[start + 3 :]
        path.write_bytes(whole[:start] + rest)
        assert outcome(path), trial


def test_any_json_in_any_place(tmp_path):
    random = np.random.default_rng(0)
    odd = [
        None,
        1,
        -1e308,
        10**30,
        "a",
        True,
        [],
        {},
        [[]],
        [None],
        [1, "a"],
        [[1]],
        {"a": [1]},
        [[[[1, 2]]]],
    ]

    def disturbed(value):
        if random.random() < 0.04:
            return odd[random.integers(len(odd))]
        if isinstance(value, dict):
            return {key: disturbed(item) for key, item in value.items()}
        return [disturbed(item) for item in value] if isinstance(value, list) else value

    line = {"type": "LineString", "coordinates": [[1, 2], [3, 4]]}, {"id": "a", "times": [1, 2], "label": "b"}
    point = {"type": "Point", "coordinates": [1, 2]}, {"id": "a", "time": "2020-01-01", "label": "b"}
    for trial in range(3 * TRIALS):
        geometry, properties = (line, point)[trial % 2]
        features = [{"type": "Feature", "geometry": geometry, "properties": properties}] * 2
        (tmp_path / "a.json").write_text(json.dumps(disturbed({"features": features})))
        assert outcome(tmp_path / "a.json"), trial


@pytest.mark.parametrize("seed", range(TRIALS))
def test_shuffled_rows_agree_with_a_naive_reader(opened, seed):
    random = np.random.default_rng(seed)
    rows = [(f"0{random.integers(4)}", *random.integers([150, 3, 3]).tolist()) for _ in range(120)]
    expected = {}
    for name, time, x, y in rows:
        expected.setdefault(name, {}).setdefault(time, [x, y])
    separator = ",;\t| "[seed % 5]
    data = opened("\n".join(separator.join(map(str, row)) for row in [("id", "t", "x", "y"), *rows]))
    assert data.ids == list(expected) and len(data.points) + sum(data.source.dropped.values()) == len(rows)
    for track in data:
        assert list(zip(track.times, track.points.tolist())) == sorted(expected[track.id].items())
