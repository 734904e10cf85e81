import json

import numpy as np
import pytest
from pyproj import Transformer

import trajviz_engine as tv
from tile_maker import png, tile_png, write_mbtiles
from trajviz_engine.geometry.earth import Frame
from trajviz_engine.maps.overlays import overlay_lines, read_overlay
from trajviz_engine.maps.projection import WorldFrame, is_on_map
from trajviz_engine.maps.raster import Window
from trajviz_engine.maps.tiles import MOST_TILES, TileFile, basemap_image, plan_tiles

MERCATOR = Transformer.from_crs(4326, 3857, always_xy=True)
EQUATOR = 2 * np.pi * 6378137


def window_of(reach):
    return Window((-reach, -reach * 0.6, reach, reach * 0.6), 500, 300)


@pytest.mark.parametrize(
    ("frame", "reach"),
    [
        (Frame((-74.0, 40.7)), 3e4),
        (Frame((180.0, -17.0)), 3e5),
        (Frame((20.0, 70.0)), 1.5e6),
        (WorldFrame((150.0, 0.0)), 1.1e7),
    ],
)
def test_tiles_land_where_web_mercator_puts_them(frame, reach):
    window = window_of(reach)
    plan = plan_tiles(frame, window)
    image = basemap_image(plan, lambda tile: tile_png(tile[0]) if tile in plan.tiles else None)
    pixels = np.random.default_rng(0).integers(0, (500, 300), (2000, 2))
    lon, lat = frame.from_plane(window.box[:2] + (pixels + 0.5) * window.pixel).T
    x, y = MERCATOR.transform(lon, lat)
    expected = (np.column_stack([x, -y]) / EQUATOR + 0.5) * 2**plan.zoom * 256 % 256 - 0.5
    found = image[pixels[:, 1], pixels[:, 0]]
    inner = ((expected > 3) & (expected < 252)).all(axis=1)
    assert np.abs(found[inner, :2] - expected[inner]).max() < 1.6
    assert (found[:, 3] == 255).mean() > 0.999 and len(plan.tiles) <= 20


def test_only_the_earth_is_covered_and_few_tiles_are_asked_for():
    frame, window = WorldFrame(), window_of(2e7)
    image = basemap_image(plan_tiles(frame, window), lambda tile: tile_png(0))
    pixels = np.argwhere(image[..., 3])[:, ::-1]
    assert len(pixels) > 50_000 and is_on_map(frame, window.box[:2] + (pixels + 0.5) * window.pixel).all()
    for reach in 1e-3, 1e5, 3e7, 1e12:
        assert len(plan_tiles(Frame((0.0, 90.0)), window_of(reach)).tiles) <= MOST_TILES


def test_mbtiles_count_rows_from_the_south_and_stretch_past_their_last_zoom(tmp_path):
    tiles = {(1, 0, 1): png(np.full((256, 256, 3), 200)), (1, 0, 0): png(np.full((256, 256, 3), 40))}
    path = write_mbtiles(tmp_path / "a #1%20.mbtiles", tiles, '<a href="x">&copy; Maker</a>')
    before, file = path.read_bytes(), TileFile.open(path)
    plan = plan_tiles(Frame((-74.0, 40.7)), window_of(3e4), deepest=file.deepest)
    assert (basemap_image(plan, file.fetch) == (200, 200, 200, 255)).all()
    assert (basemap_image(plan, file.fetch, paper=0.1)[..., 0] == 55).all()
    assert basemap_image(plan_tiles(Frame((74.0, 40.7)), window_of(3e4)), file.fetch) is None
    assert file.credit == "© Maker" and path.read_bytes() == before


def test_files_that_are_no_raster_mbtiles_are_refused(tmp_path):
    (tmp_path / "text").write_text("no database" * 100)
    for path, message in {
        tmp_path / "text": "Cannot read",
        tmp_path / "missing": "Cannot read",
        write_mbtiles(tmp_path / "empty", {}): "no tiles",
        write_mbtiles(tmp_path / "vector", {(0, 0, 0): b"\x1f\x8b"}): "Vector tiles",
    }.items():
        with pytest.raises(tv.InputError, match=message):
            TileFile.open(path)


def test_an_overlay_keeps_rings_holes_lines_and_points(tmp_path):
    ring = np.array([[0, 0], [0.4, 0], [0.4, 0.4], [0, 0]])
    shapes = [
        {"type": "MultiPolygon", "coordinates": [[ring.tolist(), (ring / 4 + (0.2, 0.05)).tolist()]]},
        {"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [0.1, 0.2, 30]}]},
        {"type": "LineString", "coordinates": [[0, 0], [3, 0]]},
        None,
    ]
    features = [{"type": "Feature", "geometry": shape} for shape in shapes]
    (path := tmp_path / "o.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    overlay = json.loads(json.dumps(read_overlay(path, geographic=True)))
    data = tv.Dataset.from_arrays([ring], geographic=True)
    lines = overlay_lines(data, overlay)
    assert sorted(overlay["counts"]) == [1, 4, 4, 4] and (~lines.joined).sum() == 4
    assert np.allclose(lines.points[lines.offsets[2] : lines.offsets[3]], data.flat)
    for damage in {"counts": [99]}, {"points": "x"}, {"counts": []}:
        with pytest.raises(tv.InputError, match="damaged"):
            overlay_lines(data, overlay | damage)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[1]",
        "[" * 100_000,
        '{"features": []}',
        '{"type": "Blob"}',
        '{"type": "Point", "coordinates": [5e5, 4e6]}',
    ],
    ids=range(6),
)
def test_a_bad_overlay_is_refused(tmp_path, content):
    (path := tmp_path / "bad.geojson").write_text(content)
    with pytest.raises(tv.InputError, match=r"bad\.geojson"):
        read_overlay(path, geographic=True)
