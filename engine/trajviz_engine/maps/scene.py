"""A dataset with its look settled, ready to be drawn for any window."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.dataset import Dataset, rows_of
from trajviz_engine.core.figures import Colour, Layer, Links, Matrix, Scale
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.core.trajectory import Trajectory
from trajviz_engine.maps.backdrop import MOST_VECTOR_POINTS, track_layers
from trajviz_engine.maps.blocks import Blocks
from trajviz_engine.maps.bundles import Bundles, bundle
from trajviz_engine.maps.colouring import MOST_CATEGORIES, Colouring, attributes, colour_choices, colouring_of
from trajviz_engine.maps.kernels import Bytes, Sums
from trajviz_engine.maps.panels import Panels, can_split, is_heap, panels_of
from trajviz_engine.maps.projection import map_frame, map_path, robust_box
from trajviz_engine.maps.raster import Exposure, Lines, Window, panned, rasterise, toned


class Look(Parameters):
    """How the whole dataset is drawn."""

    colour: Literal["auto", "density", "label", "time", "speed", "attribute"] = parameter(
        "auto", "What the colours show. Auto is the label if there are few, or else density."
    )
    attribute: str = parameter("", "The column of the table of tracks to colour by.")
    layout: Literal["auto", "together", "by_label"] = parameter(
        "auto", "By label moves the tracks of each label to a panel. Auto does so if they lie in one heap."
    )
    marks: Literal["lines", "points"] = parameter(
        "lines",
        "Points leave out the lines between them, which shows the streets in sparse GPS data.",
        label="Draw",
    )
    width: float = parameter(1, "The width of a line or point.", unit="px", low=1, high=8, slider=(1, 4))
    opacity: float | None = parameter(
        None,
        "How strong a line is where it runs alone. Auto is fainter the busier the picture is.",
        unit="%",
        low=1,
        high=100,
        unset="auto",
    )


@dataclass(frozen=True, eq=False)
class Palette:
    """A theme's colours as bytes, and its device pixels to a pixel."""

    colours: Mapping[Colour, tuple[int, int, int]]
    ramps: Mapping[str, Bytes]
    ratio: float = 1.0


@dataclass(frozen=True, eq=False)
class Scene:
    data: Dataset
    look: Look
    """With nothing left at auto but the opacity."""
    lines: Lines
    colouring: Colouring
    panels: Panels | None

    def place(self, track: Trajectory) -> Floats:
        """Any track as this scene would draw it."""
        flat = map_path(map_frame(self.data), track.points)
        return flat if self.panels is None else flat + self.panels.shift(track.label)

    def unplace(self, flat: Floats, label: str | None) -> Floats:
        """From the scene back to the data's coordinates, for a track with this label."""
        if self.data.dims == 1:
            return flat[:, 1:]
        return map_frame(self.data).from_plane(
            flat if self.panels is None else flat - self.panels.shift(label)
        )

    @property
    def is_vector(self) -> bool:
        return len(self.lines.points) <= MOST_VECTOR_POINTS

    def legend(self) -> list[Layer]:
        """Layers that draw nothing, and name the colours."""
        nothing, colouring = self.lines.points[:0], self.colouring
        if colouring.scale is not None:
            bar = Links(nothing, nothing, values=np.empty(0), scale=colouring.scale)
            return [bar, *[Links(nothing, nothing, name="no value", colour="faint")] * colouring.unknown]
        if colouring.shades is None:
            return [Links(nothing, nothing, name="tracks", colour="muted")] * self.is_vector
        if self.panels is not None and self.look.colour == "label":
            return []
        return [
            Links(nothing, nothing, width=3.0, name=name, colour=colouring.colour(shade))
            for shade, name in colouring.categories.items()
        ]

    def vectors(self) -> list[Layer]:
        """Every track, for data that `is_vector`."""
        lines, colouring, width = self.lines, self.colouring, self.look.width + 0.4
        opacity = (self.look.opacity or 100 / max(1.0, len(self.data) / 10) ** 0.2) / 100
        if colouring.shades is None:
            return track_layers(lines, np.arange(len(self.data)), "muted", width, opacity)
        if colouring.scale is None:
            firsts = colouring.shades[lines.offsets[:-1]]
            return [
                layer
                for shade in np.unique(firsts)[::-1]
                for layer in track_layers(
                    lines, np.flatnonzero(firsts == shade), colouring.colour(shade), width, opacity
                )
            ]
        ends = lines.points
        starts = np.where((lines.joined & (not lines.dots_only))[:, None], np.roll(ends, 1, axis=0), ends)
        widths = np.where((starts == ends).all(axis=1), width + 2, width)
        known, values = colouring.shades < 255, colouring.values(colouring.shades)
        return [
            Links(starts[~known], ends[~known], widths[~known], colour="faint", fit=False),
            Links(
                starts[known],
                ends[known],
                widths[known],
                values=values[known],
                scale=colouring.scale,
                fit=False,
            ),
        ]

    def image(self, window: Window, palette: Palette, every: int = 1) -> list[Layer]:
        """Every track as an image, or a draft of `every` so many."""
        colouring, thickness = self.colouring, self._thickness(palette)
        sums = self._sums(window, thickness, None if colouring.shades is None else self._inks(palette), every)
        exposure = Exposure.of(sums)
        if self.look.opacity is not None:
            exposure = Exposure(exposure.busy, self.look.opacity / 100)
        if colouring.shades is not None:
            ramp = None if colouring.scale is None or colouring.unknown else palette.ramps["sequential"]
            return [Matrix(toned(sums, exposure, ramp), window.box, fit=False)]
        noun = "points" if self.lines.dots_only else "lines"
        scale = Scale(f"{noun} in a pixel (log)", 1, round(exposure.busy), "density")
        nothing = self.lines.points[:0]
        return [
            Matrix(toned(sums, exposure, palette.ramps["density"]), window.box, fit=False),
            Links(nothing, nothing, values=np.empty(0), scale=scale),
        ]

    def _sums(self, window: Window, thickness: int, inks: Sums | None, every: int) -> Sums:
        """The last ones are kept, for the next opacity or pan."""
        draw = partial(
            rasterise, self.indexed_lines, shades=self.colouring.shades, inks=inks, thickness=thickness
        )
        if every > 1:
            return draw(window, np.arange(0, len(self.data), every)) * np.float32(every)
        if not self.lines.dots_only:
            draw = partial(draw, bundles=self.data.derived(_bundles).get(self.look.layout))
        key = self.look.replace(opacity=None), thickness, None if inks is None else inks.tobytes()
        last = self.data.derived(_last_drawn, *key, keep=1)
        sums = panned(*last[0], window, thickness, draw) if last else draw(window)
        last[:] = [(sums, window)]
        return sums

    @property
    def indexed_lines(self) -> Lines:
        """The lines, with their blocks once `prepare` has made them."""
        return dataclasses.replace(self.lines, blocks=self.data.derived(_blocks).get(self.look.layout))

    def prepare(self) -> None:
        """Make later images faster. It takes as long as several images do, so the first does not wait for it."""
        points, blocks, known = self.lines.points, self.data.derived(_blocks), self.data.derived(_bundles)
        if self.look.layout not in blocks and points.shape[1] == 2 and not self.is_vector:
            blocks[self.look.layout] = Blocks.of_path(points)
        if self.look.layout not in known and not self.lines.dots_only:
            bundles = bundle(points, self.lines.joined)
            if bundles is not None:
                for shades in None, np.zeros(len(points), np.uint8):  # compiles here, not in a pan
                    rasterise(
                        self.lines,
                        Window((*bundles.origin - 2 * bundles.cell, *bundles.origin), 1, 1),
                        shades=shades,
                        bundles=bundles,
                    )
            known[self.look.layout] = bundles

    def _thickness(self, palette: Palette) -> int:
        sparse_dots = self.lines.dots_only and len(self.lines.points) < 500_000
        return max(1, round((self.look.width + sparse_dots) * palette.ratio))

    def _inks(self, palette: Palette) -> Sums:
        colouring = self.colouring
        if colouring.scale is None:
            inks = np.array([palette.colours[shade % MOST_CATEGORIES] for shade in range(256)])
        elif colouring.unknown:  # a mean has no place for them, so the colours themselves are mixed
            inks = palette.ramps["sequential"][:, :3].copy()
        else:
            return np.outer(np.arange(256) * 255 / 254, [1, 0, 0]).astype(np.float32)
        inks[255] = palette.colours["faint"]
        return inks.astype(np.float32)

    def reach_of(self, tracks: Ints) -> Floats:
        """The points of some tracks; of many tracks, those that are no far outliers."""
        points = self.lines.points[rows_of(self.lines.offsets, tracks)[0]]
        if len(tracks) < 100:
            return points
        low, high = robust_box(points)
        return np.compress(((points >= low) & (points <= high)).all(axis=1), points, axis=0)


def _blocks(data: Dataset) -> dict[str, Blocks]:
    """By layout, those that `Scene.prepare` has made."""
    return {}


def _bundles(data: Dataset) -> dict[str, Bundles | None]:
    """By layout, those that `Scene.prepare` has made."""
    return {}


def _last_drawn(data: Dataset, look: Look, thickness: int, inks: bytes | None) -> list[tuple[Sums, Window]]:
    """Empty, or the last sums with this look and their window."""
    return []


def in_one_colour(
    lines: Lines, tracks: Ints, window: Window, palette: Palette, colour: Colour, width: float
) -> list[Layer]:
    """Some tracks over the rest: as vectors if they are few, or else as an image."""
    if (lines.offsets[tracks + 1] - lines.offsets[tracks]).sum() <= MOST_VECTOR_POINTS:
        return track_layers(lines, tracks, colour, width) if len(tracks) else []
    sums = rasterise(lines, window, tracks, thickness=max(1, round(palette.ratio)))
    ramp = np.tile(np.array(palette.colours[colour], np.uint8), (256, 1))
    return [Matrix(toned(sums, Exposure.of(sums), ramp), window.box, fit=False)]


def settled(data: Dataset, look: Look, labels: tuple[str | None, ...] = ()) -> Look:
    """The look with auto worked out, and without what this data lacks. `labels` are those of A and B."""
    split = can_split(data) and look.layout != "together"
    if split and look.layout == "auto":
        split = is_heap(data) and None not in labels
    colour = look.colour
    if not (look.attribute in attributes(data) if colour == "attribute" else colour in colour_choices(data)):
        labelled = "label" in data.table.columns and 1 < data.table["label"].n_unique() <= MOST_CATEGORIES
        colour = (
            "label" if split or labelled or look.attribute == "label" in data.table.columns else "density"
        )
    attribute = look.attribute if colour == "attribute" else ""
    return look.replace(colour=colour, attribute=attribute, layout="by_label" if split else "together")


def scene_of(data: Dataset, look: Look) -> Scene:
    """For a look that is `settled`."""
    panels = data.derived(panels_of) if look.layout == "by_label" else None
    lines = Lines.of(data, look.marks == "points")
    if panels is not None:
        lines = dataclasses.replace(lines, points=panels.points)
    cycle = panels is not None and look.colour == "label"
    return Scene(data, look, lines, data.derived(colouring_of, look.colour, look.attribute, cycle), panels)
