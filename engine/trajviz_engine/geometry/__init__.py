"""Geometry on bare arrays: distances on the plane and the globe, projections, rotations."""
