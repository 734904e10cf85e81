"""From a figure's coordinates to pixels, through an orbit if the figure is 3D."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajviz_engine.compiled import Floats
from trajviz_engine.core.figures import Band, Dots, Figure, Labels, Layer, Links, Matrix, Path, Polygons


def layer_points(layer: Layer) -> Floats:
    """Every vertex of a layer, as (k, 2) or (k, 3)."""
    match layer:
        case Path() | Dots() | Labels():
            return layer.points
        case Links():
            return np.vstack([layer.starts, layer.ends])
        case Polygons():
            return layer.corners.reshape(-1, layer.corners.shape[-1])
        case Band():
            return np.column_stack([np.r_[layer.x, layer.x[::-1]], np.r_[layer.low, layer.high[::-1]]])
        case Matrix():
            return np.reshape(layer.box, (2, 2))
    raise TypeError(f"{type(layer).__name__} is not a kind of layer")


def bounds_of(figure: Figure) -> Floats:
    """The low and the high corner of what the figure wants in view."""
    every = [points for layer in figure.layers if layer.fit and len(points := layer_points(layer))]
    columns = np.ascontiguousarray(np.vstack(every).T, np.float64) if every else np.zeros((2, 1))
    finite = np.isfinite(columns)
    low, high = columns.min(1, initial=np.inf, where=finite), columns.max(1, initial=-np.inf, where=finite)
    return np.nan_to_num([low, high], posinf=0.0, neginf=0.0)


@dataclass(frozen=True)
class Orbit:
    """An orthographic camera, in degrees; z is up."""

    azimuth: float = -35.0
    elevation: float = 24.0

    @cached_property
    def basis(self) -> Floats:
        """Rows: right, up, and towards the viewer."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        away = np.array([-math.sin(turn), math.cos(turn), 0])
        up = np.array([0.0, 0, 1])
        return np.array(
            [right, math.cos(tilt) * up + math.sin(tilt) * away, math.sin(tilt) * up - math.cos(tilt) * away]
        )

    def turned(self, right: float, down: float) -> "Orbit":
        """After a drag by so many pixels."""
        return Orbit(self.azimuth - right * 0.45, min(max(self.elevation + down * 0.45, -10), 90))


@dataclass(frozen=True, eq=False)
class Viewport:
    """What a plot shows now. In 3D the ranges are on the screen's plane, about the middle of `box`."""

    x_range: tuple[float, float]
    y_range: tuple[float, float]
    width: float
    height: float
    box: Floats
    orbit: Orbit | None = None
    stretch: Floats | float = 1.0
    """Scales the axes of a 3D chart to a like size."""

    @property
    def pixel(self) -> tuple[float, float]:
        """The width and the height of a pixel."""
        (left, right), (bottom, top) = self.x_range, self.y_range
        return (right - left) / max(self.width, 1), (top - bottom) / max(self.height, 1)

    def camera(self, points: Floats) -> Floats:
        """Right, up and nearness for 3D points; 2D points as they are."""
        if self.orbit is None:
            return points
        centred: Floats = (points - self.box.mean(axis=0)) * self.stretch
        return centred @ self.orbit.basis.T

    def pixels(self, points: Floats) -> Floats:
        seen = self.camera(points)
        result = np.empty((*seen.shape[:-1], 2))
        result[..., 0] = (seen[..., 0] - self.x_range[0]) / self.pixel[0]
        result[..., 1] = (self.y_range[1] - seen[..., 1]) / self.pixel[1]
        return result

    def position(self, x: float, y: float, near: Floats | None = None) -> Floats:
        """The point under a pixel; in 3D, at the depth of `near` or of the middle."""
        flat = np.array([self.x_range[0] + x * self.pixel[0], self.y_range[1] - y * self.pixel[1]])
        if self.orbit is None:
            return flat
        depth = 0.0 if near is None else self.camera(near)[2]
        point: Floats = np.append(flat, depth) @ self.orbit.basis / self.stretch + self.box.mean(axis=0)
        return point
