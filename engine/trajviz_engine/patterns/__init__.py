"""Relative-time patterns: routes over a grid that many trajectories share, with the time each move takes."""
