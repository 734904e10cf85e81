"""Checks of measures, and the experiments of the sources."""
