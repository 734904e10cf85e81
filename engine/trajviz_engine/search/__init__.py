"""Exact search in a collection: whole trajectories by any measure, and parts of them."""
