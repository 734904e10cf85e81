"""The whole dataset: look at it, pick from it, draw on it and play it."""

from trajviz.views.map.view import MapView

__all__ = ["MapView"]
