"""Whole collections: distance matrices, clusters, embeddings and nearest-neighbour accuracy."""
