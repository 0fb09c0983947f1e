"""Vectors, compilation and threads for Numba. Nothing here knows of k-means."""
