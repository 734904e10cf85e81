"""Each format, from a small file written here, and many files as one dataset."""

import io
import json
import zipfile
from datetime import datetime, time

import numpy as np
import polars as pl
import pyogrio
import pytest
import shapely

import trajviz_engine as tv
from trajviz_engine.io.problems import AmbiguousInput

T0 = 1_700_000_000
STAMPS = ["2023-11-14T22:13:20Z", "2023-11-14T22:13:30Z"]
LINE = [[8.5, 47.25], [8.51, 47.26]]
KML = f"""<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"><Folder>
<Placemark><name>start</name><Point><coordinates>8.5,47.25</coordinates></Point></Placemark>
<Placemark><name>ride</name><gx:MultiTrack><gx:Track>
<when>{STAMPS[0]}</when><when>{STAMPS[1]}</when><gx:coord>8.5 47.25 400</gx:coord><gx:coord>8.51 47.26 410</gx:coord>
<ExtendedData><gx:SimpleArrayData name="pulse"><gx:value>90</gx:value><gx:value>95</gx:value></gx:SimpleArrayData>
</ExtendedData></gx:Track></gx:MultiTrack></Placemark>
<Placemark><name>plan</name><LineString><coordinates> 8.5, 47.25
8.51,47.26 </coordinates></LineString></Placemark></Folder></kml>"""


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def feature(kind, coordinates, **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def layer(path, shapes, crs="EPSG:4326", name=None, **fields):
    columns = [np.array(cells, dtype=object) for cells in fields.values()]
    geometries = shapely.to_wkb(shapely.from_wkt(shapes), flavor="iso")
    pyogrio.raw.write(path, geometries, columns, list(fields), crs=crs, geometry_type="Unknown", layer=name)


def test_gpx(opened):
    data = opened(
        f"""<gpx xmlns="http://www.topografix.com/GPX/1/1" xmlns:g="urn:g">
        <wpt lat="1" lon="2"/>
        <rte><rtept lat="3" lon="4"><time>{STAMPS[1]}</time></rtept><rtept lat="5" lon="6"/></rte>
        <trk><name>007</name><type>run</type><trkseg/>
        <trkseg><trkpt lat="47.25" lon="8.5"><ele>400</ele><time>{STAMPS[0]}</time></trkpt></trkseg>
        <trkseg><trkpt lat="47.26" lon="8.51"><time>{STAMPS[1]}</time>
        <extensions><g:point><g:hr>95</g:hr></g:point></extensions></trkpt></trkseg></trk><trk/></gpx>""",
        "tour.gpx",
    )
    assert (data.ids, data.labels, data.timed.tolist()) == (["0", "007"], [None, "run"], [False, True])
    assert data["007"].points.tolist() == LINE and data["007"].times.tolist() == [T0, T0 + 10]
    assert data.point_table[2:].to_dict(as_series=False) == {
        "elevation": [400, None],
        "hr": [None, 95],
        "segment": [2, 3],
    }
    assert list(data.source.dropped_lines.values()) == [[2]]


@pytest.mark.parametrize(
    ("content", "name"),
    [(KML, "a.kml"), (zipped({"doc.kml": KML, "i.png": "x"}), "a.kmz")],
    ids=["kml", "kmz"],
)
def test_kml(opened, content, name):
    data = opened(content, name)
    assert data.ids == ["ride", "plan"] and data.points.tolist() == LINE * 2
    assert data["ride"].times.tolist() == [T0, T0 + 10] and data["plan"].times is None
    assert data.point_table["pulse"].to_list() == [90, 95, None, None]
    assert sum(data.source.dropped.values()) == 1


MOVING = {"type": "MovingPoint", "coordinates": LINE, "datetimes": STAMPS}
DOCUMENTS = {
    "line": feature("LineString", LINE, id="a", coordTimes=STAMPS),
    "parts": feature(
        "MultiLineString",
        [LINE[:1], LINE[1:]],
        name="a",
        coordinateProperties={"times": [STAMPS[:1], STAMPS[1:]]},
    ),
    "kepler": feature("LineString", [[*LINE[0], 0, T0], [*LINE[1], 0, T0 + 10]], id="a"),
    "points": {"features": [feature("Point", p, user="a", time=t) for p, t in zip(LINE, STAMPS)][::-1]},
    "moving point": {"type": "Feature", "id": "a", "temporalGeometry": MOVING},
    "records": [{"id": "a", "at": {"lon": x, "lat": y}, "time": t} for (x, y), t in zip(LINE, STAMPS)],
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_json(opened, kind):
    data = opened(json.dumps(DOCUMENTS[kind]), "a.json")
    assert data.geographic and data["a"].points.tolist() == LINE and data.times.tolist() == [T0, T0 + 10]


def test_json_a_record_a_line(opened):
    assert opened("\n".join(map(json.dumps, DOCUMENTS["records"])), "a.jsonl")["a"].points.tolist() == LINE


def test_moving_properties_follow_their_own_times(opened):
    properties = [{"datetimes": STAMPS[1:], "wind": {"values": [35]}}]
    data = opened(json.dumps(DOCUMENTS["moving point"] | {"temporalProperties": properties}), "a.json")
    assert data.point_table["wind"].to_list() == [None, 35]


def test_geojson_in_another_crs_with_an_area(opened):
    features = [feature("Polygon", [LINE * 2]), feature("LineString", [[500_000, 0], [500_000, 10]])]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}
    data = opened(json.dumps({"features": features, "crs": crs}), "a.geojson")
    assert data.points[0] == pytest.approx([15, 0]) and data.source.dropped == {"not a point or a line": 1}


def test_a_projected_shapefile_also_in_a_zip(tmp_path, opened):
    layer(tmp_path / "roads.shp", ["LINESTRING (500000 0, 500000 1000)"], "EPSG:32633", id=["06"])
    members = {f"roads/{path.name}": path.read_bytes() for path in tmp_path.iterdir()}
    for data in tv.read(tmp_path / "roads.shp"), opened(zipped(members), "roads.zip"):
        assert data["06"].points[0] == pytest.approx([15, 0])
    with pytest.raises(tv.InputError, match="cut off"):
        opened(members["roads/roads.shp"][:-8], "roads.shp")


def test_geopackage_layers_and_m_values(tmp_path):
    path = tmp_path / "town.gpkg"
    layer(path, [f"LINESTRING M (8.5 47.25 {T0}, 8.51 47.26 {T0 + 10})"], name="buses")
    layer(path, ["POINT (1 2)", "POINT (3 4)"], name="stops", stop_id=["a", "b"])
    with pytest.raises(AmbiguousInput) as caught:
        tv.read(path)
    assert (caught.value.option, set(caught.value.choices)) == ("layer", {"buses", "stops"})
    assert tv.read(path, layer="buses").times.tolist() == [T0, T0 + 10]
    with pytest.raises(tv.InputError, match="places, not trajectories"):
        tv.read(path, layer="stops")
    assert tv.read(path, layer="stops", id="none").counts.tolist() == [2]


def test_geoparquet(tmp_path):
    geo = {"primary_column": "shape", "columns": {"shape": {"encoding": "WKB"}}}
    rows = pl.DataFrame({"trip": [5], "shape": [shapely.linestrings(LINE).wkb]})
    rows.write_parquet(tmp_path / "a.parquet", metadata={"geo": json.dumps(geo)})
    data = tv.read(tmp_path / "a.parquet")
    assert data.geographic and data["5"].points.tolist() == LINE


def test_a_workbook(tmp_path):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        book.add_worksheet("Notes").write(0, 0, "About the survey")
        sheet = book.add_worksheet("Fixes")
        sheet.write(0, 1, "Survey")
        sheet.write_row(2, 1, ["id", "date", "time", "lon", "lat"])
        for row, name in (3, 360610199004), (5, "06"), (6, "06"):
            sheet.write_row(
                row, 1, [name, datetime(2023, 11, 14), time(22, 13, 17 + row), 8.123456789012, row]
            )
    data = tv.read(tmp_path / "a.xlsx")
    assert data.ids == ["360610199004", "06"] and (data.times - T0).tolist() == [0, 2, 3]
    assert data.points[0].tolist() == [8.123456789012, 3] and data.source.guesses["layer"] == "Fixes"


def test_geolife(saved, tmp_path):
    top = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My Track,0,0,2,8421376\n0\n"
    rows = "47.25,8.5,0,100,45244.9,2023-11-14,22:13:20\n47.26,8.51,0,-777,45244.9,2023-11-14,22:13:30\n"
    for user in "000", "001":
        saved(top + rows, f"{user}/Trajectory/2023.plt")
    saved("Start Time\tEnd Time\tMode\n2023/11/14 22:13:20\t2023/11/14 22:13:30\tbus\n", "000/labels.txt")
    data = tv.read(tmp_path)
    assert data.ids == ["000/Trajectory/2023", "001/Trajectory/2023"] and data.points.tolist() == LINE * 2
    assert data[0].times.tolist() == [T0, T0 + 10] and data.point_table["elevation"][:2].to_list() == [
        30.48,
        None,
    ]
    assert "Passed over 000/labels.txt" in data.source.notes[0]
    assert tv.read(saved(top + "47.25,8.5,0,100,25570.5\n", "ozi.plt")).times.tolist() == [129_600]


def test_poses(opened, saved):
    tum = opened(
        f"# by a tracker\n{T0}.5 0.001 0.002 3 0 0 0 1\n{T0 + 1}.5 0.002 0.002 3 0 0.6 0 0.8\n", "tum.txt"
    )
    assert not tum.geographic and tum.points[0].tolist() == [0.001, 0.002, 3] and tum.times[0] == T0 + 0.5
    saved("0.0\n0.1\n", "drive_times.txt")
    kitti = opened("1 0 0 4 0 1 0 5 0 0 1 6\n0 -1 0 7 1 0 0 8 0 0 1 9\n", "drive.txt")
    assert kitti.points.tolist() == [[4, 5, 6], [7, 8, 9]] and kitti.times.tolist() == [0, 0.1]


def test_uea(opened):
    data = opened(
        "# about\n@problemName a\n@classLabel true 06 6\n@data\n1,2,?:3,4,5:06\n6,7:8,9:6\n", "a.ts"
    )
    assert data.labels == ["06", "6"] and data.points.tolist() == [[1, 3], [2, 4], [6, 8], [7, 9]]
    assert data.source.dropped_lines == {"no position": [5]}
    stamped = opened("@timeStamps true\n@classLabel false\n@data\n(0,1),(5,2):(0,3),(5,4)\n", "a.ts")
    assert stamped.times.tolist() == [0, 5] and stamped.points.tolist() == [[1, 3], [2, 4]]


def test_numpy(tmp_path):
    stack = np.arange(24.0).reshape(2, 6, 2)

    def read(*one, **several):
        path = tmp_path / ("a.npy" if one else "a.npz")
        np.save(path, *one) if one else np.savez(path, **several)
        return tv.read(path)

    assert np.array_equal(read(stack[0]).points, stack[0])
    assert np.array_equal(read(stack)[1].points, stack[1])
    assert np.array_equal(read(stack.swapaxes(1, 2))[1].points, stack[1])
    assert read(np.arange(5)).dims == 1
    assert read(X=stack, y=np.array(["up", "down"])).labels == ["up", "down"]
    assert read(a=stack[0], b=stack[1][:2]).counts.tolist() == [6, 2]
    assert read(t=[2, 1], x=[5, 6], y=[7, 8]).points.tolist() == [[6, 8], [5, 7]]
    with pytest.raises(tv.InputError, match="plain numbers"):
        read(np.array([{}], dtype=object))


def test_an_id_in_daily_files_is_one_trajectory(saved):
    days = [
        saved(f"mmsi,time,lon,lat\n1,{day}/02/2024,{day},0\n{day},{day}/02/2024,0,0\n", f"{day}.csv")
        for day in (13, 12)
    ]
    data = tv.read(days)
    assert data.ids == ["1", "13", "12"] and data["1"].points[:, 0].tolist() == [12, 13]
    assert tv.read(days, id="file+mmsi").ids == ["13/1", "13/13", "12/1", "12/12"]


def test_an_id_at_the_same_times_or_at_none_is_kept_apart(saved):
    for header in "id,time", "id,n":
        files = [
            saved(f"{header},lon,lat\n1,{T0},{x},0\n1,{T0 + 9},{x},1\n", f"{name}.csv")
            for x, name in enumerate(["truth", "guess"])
        ]
        assert tv.read(files).ids == ["truth", "guess"]


def test_a_zip_of_several_formats(opened):
    members = {"a.csv": "lon,lat\n1,2\n", "b/c.kml": KML, "README.txt": "Tracks.", "__MACOSX/._a.csv": "\0"}
    assert opened(zipped(members), "all.zip").ids == ["a", "ride", "plan"]


def test_files_that_do_not_go_together(saved):
    with pytest.raises(tv.InputError, match="'a' is geographic 2D and 'b' is planar 2D"):
        tv.read([saved("lon,lat\n1,2\n", "a.csv"), saved("x,y\n1,2\n", "b.csv")])


@pytest.mark.parametrize(
    ("name", "trajectories", "points", "dropped", "first"),
    [
        ("porto_train_1k.csv", 998, 47_304, 1, (-8.618643, 41.141412)),
        ("cabspotting", 3, 50_911, 0, (-122.39447, 37.75153)),
        ("NYHarbor_2020_06_30_first_hour.csv.xz", 295, 8687, 2, (-74.07157, 40.64409)),
        ("aisdk_header.csv", 126, 126, 12, (17.320418, 55.921028)),
        ("leroy.csv.gz", 1, 919, 1071, (-73.8987953, 42.7437001)),
        ("ibtracs_storms.csv.xz", 4736, 149_703, 0, (172.5, -12.5)),
        ("SampleFlightsUS.csv", 25, 6927, 22, (-81.9731, 26.995)),
        ("gpx", 26, 3213, 102, (-8.661746, 52.629151)),
        ("kml", 7, 123, 88, (-71.324739, -40.139527)),
        ("geojson", 5, 58, 0, (8.548779488, 47.37651505)),
        ("mfjson", 5, 134, 0, (111.9, 7.6)),
        ("pose", 5, 12_902, 0, (-4e-9, 0, 0)),
    ],
)
def test_real_files(real_data, name, trajectories, points, dropped, first):
    data = real_data(f"formats/{name}")
    assert (len(data), len(data.points), sum(data.source.dropped.values())) == (trajectories, points, dropped)
    assert tuple(data.points[0]) == first and data.geographic == (name != "pose")


def test_real_files_with_a_catch(real_data):
    assert real_data("formats/aisdk_header.csv").times[0] == 1_527_811_200  # the first of June
    with pytest.raises(tv.InputError, match="places, not trajectories"):
        real_data("formats/stops_304_to_ul.gpkg")
