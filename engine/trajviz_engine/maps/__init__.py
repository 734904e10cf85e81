"""Whole datasets on a plane: projections, rasters, picking, playback and basemaps."""
