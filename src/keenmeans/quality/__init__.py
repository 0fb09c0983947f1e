"""Judging a clustering: scores, diagnosis, choosing k, and other methods to compare with."""
