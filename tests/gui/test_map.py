import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import trajviz_engine as tv
from driver import RIGHT
from tile_maker import tile_png, write_mbtiles
from trajviz.state import Document
from trajviz_engine.core.figures import Labels, Matrix


def lanes():
    """Lane i runs along y = 10 i."""
    tracks = [np.column_stack([np.linspace(0, 100, 5), np.full(5, 10.0 * i)]) for i in range(8)]
    return tv.Dataset.from_arrays(tracks, [f"lane {i}" for i in range(8)], [np.arange(5.0) * 10] * 8)


@pytest.fixture
def view(app):
    view = app.open(lanes(), "map")
    app.state.pick(a=0, b=1)
    app.settle()
    return view


def layers(app, kind=object):
    return [layer for layer in app.plot().figure.layers if isinstance(layer, kind)]


def names(app):
    return [layer.name for layer in layers(app) if layer.name]


def test_hover_names_and_clicks_pick_without_losing_the_zoom(app, view):
    plot = app.plot()
    plot.zoom_to(np.array([20.0, 20]), np.array([80.0, 70]))
    zoom = plot.viewport.x_range
    app.hover(plot, (37, 40))
    assert any(text.startswith("lane 4 · 5 points") for each in layers(app, Labels) for text in each.texts)
    app.click(plot, (37, 40))
    app.click(plot, (62, 60), RIGHT)
    app.click(plot, (62, 55))
    assert (app.state.a.id, app.state.b.id, view.hovered) == ("lane 4", "lane 6", None)
    assert plot.viewport.x_range == pytest.approx(zoom)


def test_the_lasso_selects_and_the_map_zooms_to_it(app, view):
    app.press("Lasso")
    app.drag(app.plot(), (30, 25), (45, 25), (45, 45), (30, 45))
    assert app.state.document.selection.tolist() == [3, 4] and "2 selected" in names(app)
    app.state.select([7])
    app.press("Selection")
    assert np.mean(app.plot().viewport.y_range) == pytest.approx(70)
    app.press("All")
    app.enter("wholly", True)
    app.drag(app.plot(), (30, 25), (45, 25), (45, 45), (30, 45))
    assert not len(app.state.document.selection)


def test_drawing_and_dragging_are_undone(app, view):
    app.press("Draw B")
    app.drag(app.plot(), (10, 33), (40, 56), (70, 33), (90, 56))
    assert np.allclose(app.state.b.points, [(10, 33), (40, 56), (70, 33), (90, 56)], atol=0.5)
    app.drag(app.plot(), (50, 0), (52, 3), (55, 5), (56, 6))
    assert np.allclose(app.state.a.points[2], (56, 6), atol=0.5)
    app.keys("Ctrl+Z", "Ctrl+Z")
    assert (app.state.a.id, app.state.b.id) == ("lane 0", "lane 1")


def test_b_follows_the_sliders_of_its_disturbance_and_is_undone_at_once(app, view):
    app.press("Disturb")
    app.enter("noise", 0)
    app.enter("rotate", 90)
    assert np.allclose(app.state.b.points, [(50, y) for y in (-50, -25, 0, 25, 50)])
    app.keys("Ctrl+Z")
    assert app.state.b.id == "lane 1" and "map.disturbance" not in view.settings.forms


def test_another_view_can_ask_for_colours_by_cluster(app, view):
    app.state.edit("Cluster", app.state.document.with_attribute("cluster", [1, 2] * 4))
    app.state.store("map.look", colour="attribute", attribute="cluster")
    app.settle()
    assert view.colours.currentText() == "cluster" and {"1", "2"} <= set(names(app))
    app.keys("Ctrl+Z")
    assert view.colours.currentText() == "density"
    view.colours.setCurrentText("speed")
    app.settle()
    assert "coloured by speed" in view.caption.text()


def test_playback_takes_a_typed_start_end_and_speed(app, view, qtbot):
    app.keys("Right")
    for name, value in {"start": 10, "end": 30, "speed": 200}.items():
        app.enter(name, value)
    assert view.player.steps[1].seconds == pytest.approx(0.1)
    view.player.go(1, 0)
    assert (app.facts["Time"], app.facts["Under way"]) == ("10 s", "8 tracks")
    view.player.play_button.click()
    qtbot.waitUntil(lambda: not view.player.playing)
    assert app.facts["Time"] == "30 s"


def test_the_image_of_large_data_follows_a_pan_and_an_orbit(app):
    app.open("ships", "map")
    (before,) = layers(app, Matrix)
    app.drag(app.plot(), (-3e4, 1e4), (-2.5e4, 1e4), (-2e4, 1e4))
    (after,) = layers(app, Matrix)
    assert (
        after.box[0] == pytest.approx(app.plot().viewport.x_range[0]) and after.box[0] < before.box[0] - 5e3
    )

    view = app.open("signs", "map")
    app.plot().turn(70, 20)
    app.settle()
    (image,) = layers(app, Matrix)
    x, y = app.plot().viewport.pixels(view.state.data.points).astype(int).T
    assert (image.values[::-1][y.clip(0, len(image.values) - 1), x, 3] > 0).mean() > 0.97


@pytest.mark.parametrize(
    "data",
    [
        lambda: tv.Dataset.from_arrays([[[3.0, 4.0]]], times=[[5.0]], geographic=True),
        lambda: tv.Dataset.from_arrays([np.full((7000, 2), 1e9)] * 2, labels=["<b>", None]),
        lambda: tv.Dataset.from_arrays(np.random.default_rng(0).normal(size=(90, 100))),
        lambda: tv.Dataset.from_arrays([[[0, 89.9, 5], [180, 89.9, 900]]], geographic=True),
        lambda: tv.Dataset.from_arrays(
            [[[lon, 0], [lon + 50, 40]] for lon in range(-180, 180, 40)], geographic=True
        ),
    ],
    ids=["one point", "parked", "series", "3D over the pole", "world"],
)
def test_odd_data_draws_in_every_colour_and_plays(app, data):
    view = app.open(data(), "map")
    for index in range(view.colours.count()):
        view.colours.setCurrentIndex(index)
        app.settle()
        assert view.imagery.picture.still and not app.window.notice.isVisible()
    app.press("Pair")
    app.keys("Right")
    assert "under way" in view.caption.text() and not app.window.notice.isVisible()


@pytest.fixture
def server():
    """A tile server on loopback. `asked` lists each request's path and User-Agent."""

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((self.path, self.headers["User-Agent"]))
            content = tile_png(0)
            self.send_response(server.status)
            self.send_header("Cache-Control", "max-age=600")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Tiles)
    server.asked, server.status = [], 200
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def point_at(app, server):
    basemap = app.open("ships", "map").basemap
    app.press("Layers")
    basemap.address.selectAll()
    QTest.keyClicks(basemap.address, f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png")
    QTest.keyClick(basemap.address, Qt.Key.Key_Return)
    app.settle()
    assert basemap.address.text().startswith("http://127.0.0.1:")
    return basemap


def test_online_tiles_wait_for_the_user_use_the_cache_and_end_with_the_data(app, server, qtbot):
    basemap = point_at(app, server)
    assert not server.asked

    def covered():
        return bool(basemap.layers) and (basemap.layers[0].values[..., 3] == 255).mean() > 0.999

    app.press("Online tiles")
    qtbot.waitUntil(covered, timeout=20_000)
    asked = list(server.asked)
    assert 4 <= len(asked) <= 30 and all(agent.startswith("trajviz/") for _, agent in asked)
    assert app.plot().figure.credit == "© OpenStreetMap contributors"
    app.press("Online tiles")
    assert not basemap.layers and not app.plot().figure.credit
    app.press("Online tiles")
    qtbot.waitUntil(covered, timeout=20_000)
    assert "127.0.0.1" not in json.dumps(app.state.settings)
    app.state.open(Document.of(tv.sample("city")), app.state.settings)
    app.settle()
    assert not basemap.online.isChecked() and not basemap.layers and server.asked == asked


def test_the_map_works_when_tiles_fail(app, server, qtbot):
    basemap, server.status = point_at(app, server), 503
    app.press("Online tiles")
    qtbot.waitUntil(lambda: "answered 503" in basemap.status.text(), timeout=20_000)
    assert len(layers(app, Matrix)) == 1 and app.view.explanation is not None


def test_a_local_basemap_and_an_overlay(app, tmp_path):
    view = app.open("ships", "map")
    view.basemap.open_file(write_mbtiles(tmp_path / "b.mbtiles", {(0, 0, 0): tile_png(0)}, "Synthetic"))
    (path := tmp_path / "zone.geojson").write_text(
        '{"type": "LineString", "coordinates": [[-74, 40.5], [-74, 40.7]]}'
    )
    view.overlay.open_file(path)
    app.settle()
    assert len(layers(app, Matrix)) == 2 and app.plot().figure.credit == "Synthetic"
    app.state.open(Document.of(app.state.data), json.loads(json.dumps(app.state.settings)))
    app.settle()
    assert "zone.geojson" in names(app)
    app.press("Layers")
    app.press("Remove the overlay")
    assert "zone.geojson" not in names(app)
