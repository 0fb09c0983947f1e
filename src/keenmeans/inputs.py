"""Turning what users pass into the one form that the engine takes."""

from typing import Any

import numpy as np

from keenmeans.algorithms.settings import check_count
from keenmeans.arrays import Array, Doubles
from keenmeans.points.dense import DensePoints
from keenmeans.simd.threads import default_threads

MOST_ROWS = 2**31 - 2**13  # kernels number rows in int32, and pad them


def as_matrix(values: Array) -> Array:
    """A C-ordered float32 or float64 matrix, copied only if it isn't one already."""
    if values.ndim != 2 or values.dtype.kind not in "fiub":
        raise ValueError(
            f"X must be a 2-D array of numbers, not {values.ndim}-D of {values.dtype}."
        )
    if not values.size:
        raise ValueError(f"X is empty: its shape is {values.shape}.")
    if len(values) > MOST_ROWS:
        raise ValueError(f"X has {len(values):,} rows, and the limit is {MOST_ROWS:,}.")
    single = values.dtype.kind == "f" and values.dtype.itemsize <= 4
    return np.require(values, np.float32 if single else np.float64, ["C", "A", "E"])


def as_weights(weights: Any, rows: int) -> Doubles | None:
    if weights is None:
        return None
    try:
        checked = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if checked.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has shape {checked.shape}, but X has {rows} rows.")
    checked = np.broadcast_to(checked, rows)
    good = np.isfinite(checked) & (checked >= 0)
    if not good.all():
        row = good.argmin()
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} has {checked[row]}."
        )
    if not checked.any():
        raise ValueError("Every sample_weight is zero: at least one must be above zero.")
    return checked


def as_threads(n_threads: int | None) -> int:
    if n_threads is None or n_threads == -1:
        return default_threads()
    check_count("n_threads", n_threads)
    return int(n_threads)


def as_points(values: Array, weights: Any = None, n_threads: int | None = None) -> DensePoints:
    matrix = as_matrix(values)
    return DensePoints(matrix, as_weights(weights, len(matrix)), as_threads(n_threads))
