"""Transforms of one trajectory or of a whole dataset."""
