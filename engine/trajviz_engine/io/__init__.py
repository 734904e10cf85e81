"""Bringing trajectories in from files and frames, and writing them out."""
