"""Draws the engine's figures: one painter for each kind of layer, on pyqtgraph's plots."""
