"""Destination inference with camera searches."""

from trajviz.views.destination.view import DestinationView

__all__ = ["DestinationView"]
