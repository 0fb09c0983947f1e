"""Triton kernels over a chunk of rows on a GPU. Only `points.device` imports them."""
