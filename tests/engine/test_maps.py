import dataclasses
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest
import shapely
from pyproj import Geod

import trajviz_engine as tv
from reference import raster as reference
from trajviz_engine.core.figures import Dots, Links, Matrix, Path
from trajviz_engine.maps.backdrop import backdrop
from trajviz_engine.maps.blocks import Blocks
from trajviz_engine.maps.bundles import sorted_segments
from trajviz_engine.maps.colouring import colouring_of
from trajviz_engine.maps.explanation import explain_map
from trajviz_engine.maps.graticule import graticule
from trajviz_engine.maps.picking import track_near, tracks_inside
from trajviz_engine.maps.playback import MOST_MOVING, Playback, parse_moment
from trajviz_engine.maps.projection import WorldFrame, ground_scale, map_box, map_frame, map_path, map_points
from trajviz_engine.maps.raster import Exposure, Lines, Window, panned, rasterise, toned
from trajviz_engine.maps.scene import Look

WINDOW = Window((-0.5, -0.5, 39.5, 29.5), 40, 30)  # the plane's units are its pixels


def walks(count=30, dims=2, seed=0):
    rng = np.random.default_rng(seed)
    return [
        rng.uniform(0, 35, dims)
        + rng.normal(0, rng.choice([0.3, 4, 40]), (rng.integers(1, 12), dims)).cumsum(axis=0)
        for _ in range(count)
    ]


def world():
    starts = np.column_stack([np.arange(-180, 180, 5.0), np.tile([-40.0, 10, 50], 24)])
    return tv.Dataset.from_arrays([start + np.outer(range(4), [4, 1]) for start in starts], geographic=True)


def explained(data, look=None, playback=None):
    return explain_map(data, data[0], data[-1], look, playback)


def test_raster_equals_its_naive_twin():
    tracks = [
        *walks(),
        np.array([[-1e9, 7.25], [1e9, 7.25]]),
        np.array([[3.0, 3], [3, 3], [3, 90], [1e60, 1e59]]),
    ]
    counts = rasterise(Lines.of(tv.Dataset.from_arrays(tracks)), WINDOW)[..., 0]
    assert np.allclose(counts, reference.counts(tracks, 40, 30), atol=1e-3)


def test_raster_of_some_3d_tracks_follows_the_view():
    tracks, view = walks(dims=3), np.array([[0.8, 0.6, 0, -3], [-0.3, 0.4, 0.9, 2]])
    window = Window(WINDOW.box, 40, 30, tuple(map(tuple, view)))
    counts = rasterise(Lines.of(tv.Dataset.from_arrays(tracks)), window, np.arange(1, 30, 2))[..., 0]
    seen = [track @ view[:, :3].T + view[:, 3] for track in tracks[1::2]]
    assert np.allclose(counts, reference.counts(seen, 40, 30), atol=1e-3)


@pytest.mark.parametrize("thickness", [1, 2, 3, 4])
def test_a_wide_line_stays_centred(thickness):
    lines = Lines.of(tv.Dataset.from_arrays([[[-50, 12.3], [90, 12.3]]]))
    across = rasterise(lines, WINDOW, thickness=thickness)[:, 20, 0]
    assert across.sum() == pytest.approx(thickness, abs=1e-3)
    assert np.average(np.arange(30), weights=across) == pytest.approx(12.3, abs=1e-3)


def test_threads_and_pieces_lose_no_segment():
    x = np.linspace(0.2, 30.2, 450_001)
    counts = rasterise(Lines.of(tv.Dataset.from_arrays([np.column_stack([x, x * 0 + 5])])), WINDOW)
    assert counts.sum() == pytest.approx(31)


def test_bundles_leave_lone_lines_exact_and_keep_the_ink_of_crowds():
    lone = Lines.of(tv.Dataset.from_arrays([track[:2] for track in walks(60)]))
    bundles = sorted_segments(lone.points, lone.joined, np.array([-10.0, -10]), 1 / 1024)
    assert np.allclose(rasterise(lone, WINDOW, bundles=bundles), rasterise(lone, WINDOW), atol=1e-2)

    rng = np.random.default_rng(1)
    crowd = Lines.of(tv.Dataset.from_arrays(rng.normal([[5, 5], [30, 20]], 0.7, (8000, 2, 2))))
    bundles = sorted_segments(crowd.points, crowd.joined, np.array([-10.0, -10]), 1 / 1024)
    assert (bundles.levels[:, 0] <= bundles.level_for(WINDOW.pixel)).mean() > 0.8
    colours = rng.integers(0, 256, 16_000).astype(np.uint8), np.outer(np.arange(256), [1, 0.5, 0])
    for shades, inks in (None, None), colours:
        exact, fast = (rasterise(crowd, WINDOW, None, shades, inks, bundles=each) for each in (None, bundles))
        assert fast.sum(axis=(0, 1)) == pytest.approx(exact.sum(axis=(0, 1)), rel=0.01)
        assert np.abs(fast - exact).sum() < 0.15 * exact.sum()


def test_bundles_out_of_sight_are_skipped_and_none_that_crosses_the_view():
    rng = np.random.default_rng(3)
    short = rng.uniform(-300, 300, (20_000, 1, 2)) + rng.normal(0, 6, (20_000, 2, 2))
    across = np.array([[[-290, -200], [290, 230]], [[-9e3, 20], [9e3, 11]]])
    lines = Lines.of(tv.Dataset.from_arrays(np.vstack([short, across])))
    bundles = sorted_segments(lines.points, lines.joined, np.array([-400.0, -400]), 2.0)
    assert bundles.level_for(WINDOW.pixel) == -1
    assert len(bundles.blocks_in(*np.reshape(WINDOW.box, (2, 2)))[0]) < 0.7 * bundles.blocks.edges.shape[1]
    assert np.allclose(rasterise(lines, WINDOW, bundles=bundles), rasterise(lines, WINDOW), atol=2e-2)


def test_blocks_change_neither_the_image_nor_what_is_under_the_pointer():
    rng = np.random.default_rng(5)
    tracks = [rng.uniform(-150, 150, 2) + rng.normal(0, 2, (300, 2)).cumsum(axis=0) for _ in range(60)]
    # Its one line in view leads from a block's last row to the next block.
    leap = np.repeat([[-900.0, 12], [900, 17]], 64, axis=0)
    lines = Lines.of(tv.Dataset.from_arrays([leap, *tracks]))
    indexed = dataclasses.replace(lines, blocks=Blocks.of_path(lines.points))
    assert 0 < len(indexed.blocks.touching(*np.reshape(WINDOW.box, (2, 2)))[0]) < len(lines.points) / 64 / 3
    assert np.allclose(rasterise(indexed, WINDOW), rasterise(lines, WINDOW), atol=1e-3)
    places = [*rng.uniform(-200, 200, (200, 2)), np.array([1e6, 1e6])]
    found = [track_near(indexed, WINDOW, place) for place in places]
    assert found == [track_near(lines, WINDOW, place) for place in places]
    assert len(set(found)) > 20


@pytest.mark.parametrize("thickness", [1, 2, 3, 4])
@pytest.mark.parametrize("inked", [False, True])
def test_a_pan_draws_only_strips_and_equals_a_whole_drawing(thickness, inked):
    lines, rng = Lines.of(tv.Dataset.from_arrays(walks(200))), np.random.default_rng(4)
    shades = rng.integers(0, 256, len(lines.points)).astype(np.uint8) if inked else None
    draw = partial(rasterise, lines, shades=shades, inks=rng.random((256, 3)), thickness=thickness)
    was, sums, drawn = WINDOW, draw(WINDOW), []
    for move in (5, 0), (-3, 0), (0, 4), (0, -6), (7, -2), (-4, 3), (0, 0):
        window = Window(tuple(np.add(was.box, move * 2)), 40, 30)
        sums, was = (
            panned(sums, was, window, thickness, lambda part: drawn.append(part) or draw(part)),
            window,
        )
        inner = (slice(thickness, -thickness),) * 2
        assert np.allclose(sums[inner], draw(window)[inner], atol=1e-2)
    assert max(part.width * part.height for part in drawn) < 0.6 * 40 * 30


@pytest.mark.parametrize("box", [(0, -0.5, 40, 29.5), (-0.5, -0.5, 79.5, 59.5), (34.5, -0.5, 74.5, 29.5)])
def test_a_zoom_a_far_pan_and_one_between_pixels_are_drawn_whole(box):
    draw = partial(rasterise, Lines.of(tv.Dataset.from_arrays(walks(200))))
    window = Window(box, 40, 30)
    assert np.allclose(panned(draw(WINDOW), WINDOW, window, 1, draw), draw(window), atol=1e-2)


def test_plain_counts_are_toned_as_inked_ones_are():
    counts = np.r_[0, np.geomspace(0.02, 1e7, 999)].astype(np.float32).reshape(20, 50, 1)
    exposure, ramp = Exposure(busy=300.0, single=0.3), np.outer(np.arange(256), [1, 1, 1])
    level = np.clip(np.log(np.maximum(counts, 1)) / np.log(300), 0, 1)
    inked = np.concatenate([counts, counts * level * 255, 0 * counts, 0 * counts], axis=2)
    assert np.abs(toned(counts, exposure, ramp).astype(int) - toned(inked, exposure, ramp)).max() <= 1


def test_crossing_lines_take_the_mean_of_their_values():
    lines = Lines.of(tv.Dataset.from_arrays([[[-9, 10], [50, 10]], [[20, -9], [20, 50]]]))
    sums = rasterise(
        lines, WINDOW, None, np.array([0, 40, 0, 200], np.uint8), np.outer(np.arange(256), [1, 0, 0])
    )
    image = toned(sums, Exposure(busy=2.0, single=0.4), np.outer(np.arange(256), [1, 1, 1]))
    assert image[[10, 3, 10, 3], [3, 20, 20, 3]][:, [0, 3]].tolist() == [
        [40, 102],
        [200, 102],
        [120, 255],
        [0, 0],
    ]


def test_picking_agrees_with_shapely():
    tracks, rng = walks(200), np.random.default_rng(2)
    data = tv.Dataset.from_arrays(tracks)
    shapes = np.array([shapely.LineString(t) if len(t) > 1 else shapely.Point(t[0]) for t in tracks])
    corners = [[2, 2], [33, 4], [15, 14], [31, 33], [4, 28]]
    assert (
        tracks_inside(data, corners).tolist()
        == np.flatnonzero(shapely.Polygon(corners).intersects(shapes)).tolist()
    )
    wholly = np.flatnonzero(shapely.Polygon(corners).contains(shapes))
    assert len(wholly) and tracks_inside(data, corners, wholly=True).tolist() == wholly.tolist()
    for position in rng.uniform(-100, 150, (40, 2)):
        distances = shapely.distance(shapes, shapely.Point(position))
        assert track_near(Lines.of(data), WINDOW, position) == (
            distances.argmin() if distances.min() < 7 else None
        )
    with pytest.raises(tv.InputError, match="three corners"):
        tracks_inside(data, corners[:2])


def test_data_across_the_antimeridian_stays_local():
    data = tv.Dataset.from_arrays([[[179.9, 10], [-179.9, 10]]], geographic=True)
    assert map_frame(data) is data.frame
    assert np.ptp(map_points(data)[:, 0]) == pytest.approx(data[0].length, rel=1e-3)


def test_a_world_map_breaks_tracks_at_its_seam_and_inverts():
    data = world()
    frame, lines = map_frame(data), Lines.of(data)
    assert isinstance(frame, WorldFrame)
    assert np.abs(np.diff(lines.points[:, 0]))[lines.joined[1:]].max() < 500e3
    breaks = sum(np.isnan(map_path(frame, track.points)[:, 0]).sum() for track in data)
    assert breaks == (~lines.joined).sum() - len(data) > 0
    back = frame.from_plane(lines.points)
    assert Geod(ellps="WGS84").inv(*back.T, *data.points.T)[2].max() < 1
    assert np.isfinite(frame.from_plane(np.array([[1e9, -1e9]]))).all()


def test_the_scale_bar_gives_ground_distance():
    frame, ends = WorldFrame((0.0, 0.0)), np.array([[10.0, 60], [10.1, 60]])
    flat = frame.to_plane(ends)
    truth = Geod(ellps="WGS84").inv(*ends[0], *ends[1])[2]
    assert ground_scale(frame, flat[0]) * np.ptp(flat[:, 0]) == pytest.approx(truth, rel=1e-4)


def test_the_graticule_names_its_lines_rightly():
    frame = tv.Dataset.from_arrays([[[179.9, -10], [-179.9, -10]]], geographic=True).frame
    (names,) = graticule(frame, Window((-5e4, -4e4, 5e4, 4e4), 500, 400))[1]
    assert {"179.8° E", "180.0°", "179.8° W", "10.2° S"} <= set(names.texts)
    for name, (lon, lat) in zip(names.texts, frame.from_plane(names.points)):
        assert abs(lat if name[-1] == "S" else lon) == pytest.approx(float(name.split("°")[0]), abs=1e-5)


def test_the_first_view_skips_far_outliers_but_none_of_a_few_tracks():
    tracks = [*np.random.default_rng(0).uniform(0, 1, (100, 20, 2)), [[0.5, 0.5], [900, 900]]]
    data = tv.Dataset.from_arrays(tracks)
    assert map_box(data).max() <= 1
    assert ("Far from the rest", "1 point") in [
        (fact.name, fact.text) for fact in explained(data).steps[0].facts
    ]
    assert map_box(tv.Dataset.from_arrays([np.vstack(tracks[:100]), tracks[100]])).max() == 900


def test_a_backdrop_is_lines_when_small_and_a_cached_image_when_large():
    ships = tv.sample("ships")
    image = backdrop(ships, ships.frame.to_plane)[-1]
    assert isinstance(image, Matrix) and image.values.max() == 255
    assert backdrop(ships, type(ships.frame)(ships.frame.centre).to_plane)[-1] is image
    (path,) = [layer for layer in backdrop(ships, tracks=[3, 5], colour="a") if isinstance(layer, Path)]
    assert len(path.points) == ships.counts[[3, 5]].sum() + 1 and path.colour == "a"
    assert backdrop(ships, tracks=[]) == []


def test_speed_colours_survive_equal_times_and_untimed_tracks():
    tracks = [[[0, 0], [1, 0], [2, 0], [6, 0]], [[0, 1], [5, 1]], [[9, 9]]]
    colouring = colouring_of(
        tv.Dataset.from_arrays(tracks, times=[[0, 1, 1, 2], None, [4]]), "speed", "", False
    )
    assert colouring.values(colouring.shades[:4]) == pytest.approx([1, 1, 1, 4], abs=0.01)
    assert colouring.unknown and (colouring.shades[4:] == 255).all()


def test_attributes_of_every_kind_colour_the_map():
    data = tv.Dataset.from_arrays(walks(40))

    def coloured(values):
        return colouring_of(data.with_attribute("x", pl.Series(values)), "attribute", "x", False)

    assert coloured(["c10", "c2", None, "c2"] * 10).categories == {0: "c2", 1: "c10", 255: "none"}
    assert coloured([f"n{i}" for i in range(20)] * 2).categories[255] == "5 others"
    assert coloured([True, False] * 20).categories == {0: "false", 1: "true"}
    graded = coloured([*np.linspace(0, 1, 39), np.nan])
    assert graded.values(graded.shades[data.offsets[19]]) == pytest.approx(0.5, abs=0.003)
    assert graded.shades[data.offsets[[0, 38, 39]]].tolist() == [0, 254, 255]
    dated = coloured([date(2020, 1, 1), date(2021, 1, 1)] * 20).scale
    assert dated.text(dated.high).startswith("2021-01-01")
    assert coloured([np.nan] * 40).unknown


def test_a_colour_that_the_data_lacks_falls_back_and_says_so():
    result = explained(tv.Dataset.from_arrays(walks()), Look(colour="attribute", attribute="cluster"))
    assert result.details.scene.look.colour == "density" and "“cluster”" in result.notes[0]


def test_a_heap_of_gestures_gets_a_panel_for_each_label():
    data = tv.sample("handwriting")
    scene = explained(data, Look(layout="by_label")).details.scene
    assert len(np.unique(scene.panels.shifts, axis=0)) == len(set(data.labels)) + 1
    assert np.allclose(scene.place(data[7]), scene.lines.points[data.offsets[7] : data.offsets[8]])
    assert np.allclose(scene.unplace(scene.place(data[7]), data[7].label), data[7].points)
    assert explained(data).details.scene.panels is not None
    assert explain_map(data, tv.Trajectory(data[0].points), data[1]).details.scene.panels is None


def test_playback_places_heads_and_trails_at_their_times():
    tracks = [[[0, 0], [10, 0], [10, 10]], [[0, 5], [4, 5]], [[7, 7], [8, 8]]]
    data = tv.Dataset.from_arrays(tracks, times=[[0, 10, 30], [20, 24], None])
    step = explained(data, playback=Playback(start="10", end="22", speed=2, trail=8)).steps[1]
    assert step.seconds == 6

    def drawn(frame):
        layers = step.at(frame).figures[0].layers
        heads = np.vstack([each.points for each in layers if isinstance(each, Dots) and each.opacity])
        trails = sum(
            np.hypot(*(each.ends - each.starts).T).sum() for each in layers if isinstance(each, Links)
        )
        return sorted(heads.round(9).tolist()), pytest.approx(trails)

    assert drawn(step.frames // 3) == ([[10, 2]], 4 + 2)
    assert drawn(step.frames - 1) == ([[2, 5], [10, 6]], 4 + 2)


def test_playback_draws_no_trail_across_the_seam_and_caps_a_crowd():
    step = explained(world(), playback=Playback(trail=3)).steps[1]
    links = [layer for layer in step.figures[0].layers if isinstance(layer, Links) and len(layer.starts)]
    assert max(np.abs(layer.ends - layer.starts).max() for layer in links) < 1e6
    crowd = explained(tv.Dataset.from_arrays(walks(900))).steps[1].at(0)
    assert "900 tracks" in crowd.caption
    assert (
        sum(len(x.points) for x in crowd.figures[0].layers if isinstance(x, Dots) and x.opacity)
        == MOST_MOVING
    )


def test_typed_times():
    assert parse_moment("2020-06-30 14:00") == parse_moment("2020-06-30T16:00+02:00") == 1593525600
    for values in {"start": "noon"}, {"end": "inf"}, {"start": "5", "end": "5"}:
        with pytest.raises(tv.InputError):
            Playback(**values)
    assert "all of it plays" in explained(tv.sample("ships"), playback=Playback(end="1999-01-01")).notes[0]
