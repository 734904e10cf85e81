"""Reusable parts of the window. None of them knows a particular view."""
