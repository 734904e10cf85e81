"""Debug a measure, and rerun the papers."""

from trajviz.views.lab.view import LabView

__all__ = ["LabView"]
