"""Distances between trajectories, their explanations, and the batch driver."""
