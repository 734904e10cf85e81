"""Delimited text as people save it, and what its rows become."""

import bz2
import gzip
import lzma
import re

import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.io.formats import delimited
from trajviz_engine.io.preview import preview
from trajviz_engine.io.problems import AmbiguousInput

CLEAN = """id,time,lon,lat,name,depth
007,2024-02-13 10:00:00,8.5,47.25,Zürich,1.5
007,2024-02-13 10:01:00,8.51,47.26,Zürich,2.5
7,2024-02-13 10:00:00,-70.125,-33.5,Ñuñoa,3.5
7,2024-02-13 10:02:30,-70.13,-33.51,Ñuñoa,4.5
"""
HEADER, BODY = CLEAN.split("\n", 1)
T0 = 1_707_818_400
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(" ", "T").replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "unnamed first column": re.sub(r"(?m)^(?=\d)", "9;", ";" + CLEAN.replace(",", ";").replace(".", ",")),
    "padded": CLEAN.replace(",", " , "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quoted and padded": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",", ", "),
    "titles": "Fleet export\nMade on,2024-03-01\n\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "commented header": "# a survey\n# " + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n") + ",,,,,\n  \n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "other names": "Track ID,GPS Time (UTC),Longitude [°],Latitude [°],name,depth\n" + BODY,
    "date and time apart": CLEAN.replace("time", "date,time").replace("13 ", "13,"),
    "calendar columns": re.sub(r"2024-02-13 10:(..):", r"2024,2,13,10,\1,", CLEAN).replace(
        "time", "year,month,day,hour,minute,second"
    ),
    "hemispheres": CLEAN.replace("-70.125,-33.5,", "70.125W,33°30'00\"S,").replace("47.25", "47.25 N"),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "negatives in brackets": re.sub(r",-([\d.]+)", r",(\1)", CLEAN),
    "trailing minus": re.sub(r",-([\d.]+)", r",\1-", CLEAN),
    "full-width digits": CLEAN.replace("8.5,", "８．５,"),
    "curly marks": CLEAN.replace("-33.5,", "33°30’00”S,"),
    "degrees and minutes apart": CLEAN.replace("-33.5,", "S 33 30.000,").replace("-70.125", "70:07:30W"),
    "narrow space before AM": re.sub(r"2024-02-13 (.{8})", "2/13/2024 \\1\u202fAM", CLEAN),
    "zone in the name": CLEAN.replace("time", "Time (UTC+1)").replace(" 10:", " 11:"),
    "newest first": "\n".join([HEADER, *np.array(BODY.splitlines())[[1, 0, 3, 2]]]),
    "interleaved": "\n".join([HEADER, *np.array(BODY.splitlines())[[0, 2, 1, 3]]]),
    "marked utf-8": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_as_the_clean_file(opened, spelling):
    data = opened(SPELLINGS[spelling])
    assert data.ids == ["007", "7"]
    assert data.geographic and data.has_clock and not data.source.dropped
    assert data.points.tolist() == [[8.5, 47.25], [8.51, 47.26], [-70.125, -33.5], [-70.13, -33.51]]
    assert (data.times - T0).tolist() == [0, 60, 0, 150]
    assert data.table["name"].to_list() == ["Zürich", "Ñuñoa"]
    assert data.point_table["depth"].to_list() == [1.5, 2.5, 3.5, 4.5]


@pytest.mark.parametrize("spelling", list(SPELLINGS)[1::3])
def test_the_guesses_can_be_given_back(saved, spelling):
    path = saved(SPELLINGS[spelling])
    seen = preview(path)
    again = tv.read(path, **seen.guesses)
    assert again.table.equals(seen.data.table)
    assert np.array_equal(again.points, seen.data.points) and np.array_equal(again.times, seen.data.times)


def test_ids_stay_as_they_are_written(opened):
    ids = ["06", "6", "360610199004", "NA", "=1+1", "<b>", "#7"]
    for rows in 1, 2:
        assert opened("id,x,y\n" + "".join(f"{name},{i},1\n" for name in ids for i in range(rows))).ids == ids


def test_every_row_is_loaded_or_counted_with_its_line(opened):
    data = opened(
        "A title\nid,t,lon,lat,note\n"
        'a,0,1,1,"two\nlines"\n'
        "a,1,2,2,\na,1,2,2,\na,1,3,3,\n\n"
        "a,2,,4,\na,3,north,4,\na,soon,5,5,\n,4,6,6,\na,5,7,95,\na,6,8,8,x,y\n# a remark\n"
        "a,7,9,9,\na,8,9,9,\na,9,9,9,\n"
    )
    assert data.source.dropped_lines == {
        "repeated row": [6],
        "second position at the same time": [7],
        "no position": [9],
        "position is not a number": [10],
        "no valid time": [11],
        "no id": [12],
        "position is not on the Earth": [13],
        "more cells than the other rows": [14],
        "comment": [15],
    }
    assert set(data.source.dropped.values()) == {1}
    assert data[0].times.tolist() == [0, 1, 7, 8, 9]


def test_a_row_of_totals_is_no_point(opened):
    assert opened("id,x,y\na,1,2\na,3,4\nTotal,4,6\n").source.dropped == {"row of totals": 1}


def test_ids_that_repeat_only_far_down(opened):
    data = opened("id,t,x,y\n" + "".join(f"{i},{t},{t},0\n" for t in range(2) for i in range(21_000)))
    assert len(data) == 21_000


def test_lines_are_told_with_their_file(saved):
    files = [saved("x,y\n1,2\n", "a.csv"), saved("x,y\n1,2\n3,\n# no more\n", "b.csv")]
    source = tv.read(files).source
    assert source.dropped_lines == {"no position": [3], "comment": [4]}
    assert "The example lines for 'comment' are in b.csv." in source.notes


def test_a_single_point_loads_among_others(opened):
    assert opened("id,x,y\na,0,0\na,1,0\nb,5,5\nc,1,1\nc,2,2").counts.tolist() == [2, 1, 2]


def test_the_antimeridian_is_one_short_step(opened):
    assert opened("lon,lat\n179.9,0\n-179.9,0\n")[0].length == pytest.approx(22_264, abs=1)


def test_blocks_do_not_change_the_result(opened, monkeypatch):
    rows = "".join(f'{i // 7},{i},{i / 2},{i % 5},"a\nb",{i if i < 600 else "late"}\n' for i in range(900))
    text = "id,t,x,y,note,code\n" + rows + "5,x,,,,\n"
    whole = opened(text)
    monkeypatch.setattr(delimited, "_BLOCK", 700)
    monkeypatch.setattr("trajviz_engine.io.reading.SAMPLE_ROWS", 50)
    pieces = opened(text)
    assert np.array_equal(whole.points, pieces.points) and len(pieces) == 129
    assert whole.table.equals(pieces.table) and whole.point_table.equals(pieces.point_table)
    assert pieces.source.dropped_lines == {"no position": [1802]}


def test_options_override_guesses(opened):
    text = "id,who,t,x,y,z,e,n,kind\n1,a,0,0,0,0,5,6,walk\n1,b,1,1,1,1,7,8,run\n"
    data = opened(text, id="who", x="E", y=8, z="none", time="none", label="kind")
    assert (data.ids, data.labels, data.times) == (["a", "b"], ["walk", "run"], None)
    assert data.points.tolist() == [[5, 6], [7, 8]]
    assert opened(text, id=["id", "who"]).ids == ["1/a", "1/b"]
    assert opened(text, y="none").dims == 1
    with pytest.raises(tv.InputError, match=r"no column 'whom'. Did you mean 'who'"):
        opened(text, id="whom")


@pytest.mark.parametrize(
    ("header", "rows", "ids"),
    [
        ("id,t", "1,0 2,1 3,2 4,3", ["tracks"]),
        ("id,mmsi", "1,a 2,a 3,b 4,b", ["a", "b"]),
        ("trip,id", "a,1 a,2 b,1 b,2", ["a", "b"]),
        ("user,trip", "u,1 u,1 v,1 v,1", ["u/1", "v/1"]),
        ("user,trip", "u,1 u,1 u,2 v,3", ["1", "2", "3"]),
        ("icao24,track", "4b,90 4b,90 3c,90 3c,91", ["4b", "3c"]),
        ("whale,t", "a,0 b,0 a,1 b,1", ["a", "b"]),
        ("event-id,individual-local-identifier", "11,Bo 12,Bo 13,Bo 14,Bo", ["Bo"]),
    ],
)
def test_which_column_is_the_id(opened, header, rows, ids):
    assert (
        opened(f"{header},x,y\n" + "".join(f"{row},{i},0\n" for i, row in enumerate(rows.split()))).ids == ids
    )


def test_x_and_y_are_degrees_only_with_clock_times_and_believable_speeds(opened):
    def read(start, step):
        return opened("t,x,y\n" + "".join(f"{start + i},{8 + i * step},47\n" for i in range(5)))

    assert read(T0, 1e-4).geographic and read(T0, 1e-4).source.guesses["crs"] == "EPSG:4326"
    assert not read(T0, 0.5).geographic
    assert not read(0, 1e-4).geographic


def test_swapped_degrees_are_put_right_but_one_stray_value_is_not(opened):
    swapped = opened("lon,lat\n37.7,-122.4\n37.8,-122.5\n")
    assert swapped.points[0].tolist() == [-122.4, 37.7] and "other way round" in swapped.source.notes[0]
    stray = opened("lon,lat\n8,47\n8,147\n9,48\n")
    assert stray.points.tolist() == [[8, 47], [9, 48]]


def test_any_crs_becomes_degrees(opened):
    text = "easting,northing\n500000,0\n500000,1000\n"
    data = opened(text, crs=32633)
    assert data.points[0] == pytest.approx([15, 0]) and data[0].length == pytest.approx(1000 / 0.9996)
    assert not opened(text).geographic
    with pytest.raises(tv.InputError, match=r"line 2 is not on the Earth.*crs"):
        opened(text.replace("easting,northing", "lon,lat"))
    with pytest.raises(tv.InputError, match="unknown"):
        opened(text, crs="EPSG:1")


def test_elevation_is_a_column_until_it_is_asked_for(opened):
    text = "lon,lat,alt\n8,47,400\n8,47,400\n"
    assert opened(text).point_table["alt"].to_list() == [400, 400]
    assert opened(text, z="alt").points[0].tolist() == [8, 47, 400]


@pytest.mark.parametrize(
    ("text", "first", "ids"),
    [
        ("0 0\n3 4\n", [0, 0], ["tracks"]),
        ("1.5,2.5,3.5\n0.5,1.5,2.5\n", [1.5, 2.5, 3.5], ["tracks"]),
        ("1,5,6\n1,6,6\n1,7,6\n2,0,0\n2,1,1\n2,2,3\n", [5, 6], ["1", "2"]),
        ("0,0,0\n1,1,1\n5,2,2\n", [0, 0, 0], ["tracks"]),
        ("LINESTRING (1 2, 3 4)\nLINESTRING (5 6, 7 8)\n", [1, 2], ["0", "1"]),
        ("4\n2\n7\n", [4], ["tracks"]),
        (f"37.75 -122.39 0 {T0 + 60}\n37.76 -122.38 1 {T0}\n", [-122.38, 37.76], ["tracks"]),
        ("9,2008-02-02 15:36:08,116.51,39.92\n9,2008-02-02 15:46:08,116.52,39.93\n", [116.51, 39.92], ["9"]),
    ],
)
def test_without_a_header_the_values_decide(opened, text, first, ids):
    data = opened(text)
    assert data.points[0].tolist() == first and data.ids == ids


@pytest.mark.parametrize(
    ("text", "option", "choice", "first"),
    [
        (f"47.25,8.5,{T0}\n47.26,8.51,{T0 + 60}\n", "x", "column 2", [8.5, 47.25]),
        ('x,y\n"1,250","2,500"\n', "decimal", "point", [1250, 2500]),
        ('x,y\n"1,250","2,500"\n', "decimal", "comma", [1.25, 2.5]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(saved, text, option, choice, first):
    with pytest.raises(AmbiguousInput, match=f"tracks.csv.*--{option}") as caught:
        tv.read(saved(text))
    assert caught.value.option == option and choice in caught.value.choices
    assert tv.read(saved(text), **{option: choice}).points[0].tolist() == first


def test_a_cut_off_last_row_is_left_out(opened):
    rows = "".join(f"a,{i},8.{i:05},47.{i:05}\n" for i in range(60))
    for cut in 6, 11:
        data = opened("id,t,lon,lat\n" + rows[:-cut])
        assert len(data.points) == 59 and data.source.dropped_lines == {
            "cut off at the end of the file": [61]
        }
    assert not opened("x,y\n" + "".join(f"0,{i / 7}\n" for i in range(1, 70)) + "0,1.0").source.dropped
    assert not opened("x,y,note\n1,2,a\n3,4,").source.dropped


@pytest.mark.parametrize(
    "cell",
    [
        "LINESTRING (8.5 47.25, 8.51 47.26)",
        "SRID=4326;MULTILINESTRING ((8.5 47.25, 8.51 47.26))",
        "[[8.5,47.25],[8.51,47.26]]",
        "[(8.5, 47.25), (8.51, 47.26)]",
    ],
)
def test_a_line_in_a_cell(opened, cell):
    data = opened(f'name,shape,mode\na,"{cell}",bus\nb,,tram\na,"{cell}",car\n')
    assert data.ids == ["a", "a (2)"] and data.table["mode"].to_list() == ["bus", "car"]
    assert data.geographic and data[1].points.tolist() == [[8.5, 47.25], [8.51, 47.26]]
    assert data.source.dropped == {"no position": 1}


def test_a_point_in_a_cell(opened):
    radar = f'Timestamp,Callsign,Position\n{T0},AB1,"47.25,8.5"\n{T0 + 60},AB1,"47.26,8.51"\n'
    wkt = f"t,id,geom\n{T0},AB1,POINT (8.5 47.25)\n{T0 + 60},AB1,POINT (8.51 47.26)\n"
    assert opened('position\n"(3, 4)"\n"(5, 6)"\n').points.tolist() == [[3, 4], [5, 6]]
    for text in radar, wkt:
        data = opened(text)
        assert data.geographic and data["AB1"].points.tolist() == [[8.5, 47.25], [8.51, 47.26]]


def test_porto_points_are_15_seconds_apart(opened):
    data = opened(f'TRIP_ID,TIMESTAMP,POLYLINE\n11,{T0},"[[-8.6,41.1],[-8.7,41.2]]"\n12,{T0},[]\n')
    assert (data["11"].times - T0).tolist() == [0, 15] and data.source.dropped_lines == {"no position": [3]}


def test_preview(saved):
    seen = preview(saved(SPELLINGS["titles"]))
    assert seen.columns == tuple(HEADER.split(",")) and seen.lines == (5, 6, 7, 8)
    assert seen.rows[0] == tuple(BODY.splitlines()[0].split(","))
    assert (seen.guesses["x"], seen.guesses["header"], len(seen.data)) == ("lon", 4, 2)
    assert seen.complete and not seen.unsure
    assert seen.key == preview(saved(SPELLINGS["tabs"], "other.tsv")).key != preview(saved("x,y\n1,2")).key

    unknown = preview(saved("a,b,c\n1,2,3\n"))
    assert unknown.unsure and unknown.data is None and unknown.rows == (("1", "2", "3"),)
    assert (unknown.problem.option, unknown.problem.choices) == ("x", ("a", "b", "c"))
    assert preview(saved("a,b,c\n1,2,3\n"), {"x": "b", "y": "c"}).data.points.tolist() == [[2, 3]]
    assert preview(saved("1 2\n3 4\n")).doubts
    assert "places" in preview(saved("name,lat,lon\nRome,41.9,12.5\nOslo,59.9,10.7\n")).doubts[0]
    assert "empty" in str(preview(saved("")).problem)


def test_preview_stops_early(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 100_000)
    seen = preview(saved("x,y\n" + "1,2\n" * 300_000))
    assert not seen.complete and 50_000 <= len(seen.data.points) < 100_000


def test_a_mark_is_no_part_of_the_text_under_a_given_encoding(opened):
    assert opened("1.5,2.5\n3.5,4.5\n".encode("utf-8-sig"), encoding="UTF8").points[0].tolist() == [1.5, 2.5]


def test_long_dates_beside_short_coordinates_do_not_make_spaces_the_separator(opened):
    data = opened("time,lon,lat\n13 Feb 2024 10:00:00,8,4\n13 Feb 2024 10:01:00,9,4\n")
    assert (data.times - T0).tolist() == [0, 60]


def test_a_date_order_that_the_file_contradicts_is_refused(opened):
    text = "time,lon,lat\n02/11/2024,8,4\n02/12/2024,8,5\n02/13/2024,8,6\n"
    with pytest.raises(AmbiguousInput, match="line 4 does not fit the order dmy") as caught:
        opened(text, date_order="dmy")
    assert caught.value.choices == ("mdy",)
    assert opened(text + "14/02/2024,8,7\n", date_order="dmy").source.dropped == {"no valid time": 1}


def test_rounded_ids_are_a_doubt_and_a_changing_label_a_note(saved):
    seen = preview(saved("id,label,x,y\n1.37264E+18,u,1,2\n1.37264E+18,v,2,3\n"))
    assert "rounded ids" in seen.doubts[0]
    assert "so it is not the label" in seen.data.source.notes[0]


@pytest.mark.parametrize("zone", ["UTC-11", "-11", "-11:00", "Pacific/Pago_Pago"])
def test_days_are_split_in_the_zone_that_the_file_was_read_with(opened, zone):
    data = opened("time,lon,lat\n2024-02-13 23:00,8,4\n2024-02-14 01:00,9,4\n", zone=zone)
    assert tv.prepare(data, "split_day").table["day"].to_list() == ["2024-02-13", "2024-02-14"]


@pytest.mark.parametrize("mark", ["", "# "])
def test_spaces_in_names_shift_no_column(opened, mark):
    body = "\n0 1.5 2.5\n1 3.5 4.5\n"
    assert opened(mark + "time (s) x [m] y [m]" + body).points.tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert opened(mark + '"run time" x y' + body).points.tolist() == [[1.5, 2.5], [3.5, 4.5]]
    with pytest.raises(tv.InputError, match="names 4 columns, but the rows have 3"):
        opened("run time x y" + body)
    unnamed = opened(mark + "run time x y" + body, header=None if mark else 0)
    assert unnamed.source.guesses["x"].startswith("column")
