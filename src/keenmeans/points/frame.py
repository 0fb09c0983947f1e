"""Choosing the coordinates that kernels work in: see `Frame`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import Frame
from keenmeans.kernels.survey import Flat, largest_magnitude
from keenmeans.simd.halves import for_kernels
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import TILE

# The largest value is scaled to just under these powers of two. That leaves room above for sums
# of squares, and as much as possible below for small differences.
EXACT_TOP, _IMAGE_TOP = 400, 40
NO_DIRECTIONS = "Every row of X is zero or has no weight, so none has a direction."
_NONE = np.empty(0)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def peak_of(
    values: Array, name: str, threads: int = 1, locate: Callable[[int], Any] | None = None
) -> float:
    """The largest magnitude in a C-ordered array, which must be finite.

    `locate` turns a place among the values into a row and a column, if the shape does not.
    """
    flat, peaks = values.reshape(-1), {}
    surveyed = Flat(for_kernels(flat))

    def survey(_: int, start: int, stop: int) -> None:
        peaks[start, stop] = largest_magnitude(surveyed, start, stop)

    spread(survey, len(flat), len(flat) / 2, threads)
    for (start, stop), peak in sorted(peaks.items()):
        if math.isnan(peak):
            place = start + int(np.argmin(np.isfinite(flat[start:stop])))
            row, column = locate(place) if locate else divmod(place, values.shape[1])
            found = "NaN" if np.isnan(flat[place]) else "infinity"
            raise ValueError(f"{name} contains {found} at row {row}, column {column}.")
    return max(peaks.values())


def power_of_two(peak: float, top: int, limit: int) -> float:
    return math.ldexp(1.0, max(-limit, min(limit, top - math.frexp(peak)[1])))


def exact_scale(peak: float) -> float:
    return power_of_two(peak, EXACT_TOP, 1000)


def plain_frame(count: int, peak: float, dtype: np.dtype[Any]) -> Frame:
    """For rows whose values are about `peak` at most."""
    single = np.result_type(dtype, np.float32) == np.float32
    image_scale = power_of_two(peak, _IMAGE_TOP, 126 if single else 1000)
    return Frame(count, _NONE, 1.0, _NONE, exact_scale(peak), image_scale, 0.0)


def unit_frame(count: int, precision: np.dtype[Any]) -> Frame:
    """For cosine, with the factors yet to be found. No centre can meet a unit row more closely
    than its own precision allows."""
    resolution = max(2 * float(np.finfo(precision).eps), 1e-13) ** 2
    return Frame(count, _NONE, 1.0, np.empty(count), 1.0, 1.0, resolution)


def with_weights(frame: Frame, weights: Doubles | None, heaviest: float | None = None) -> Frame:
    """With cosine, a zero row has no weight. `heaviest` is among all rows, if these are a part."""
    if weights is None and frame.factors.all():
        return frame
    scale = 1.0 if weights is None else power_of_two(heaviest or float(weights.max()), 0, 1000)
    padded = np.zeros(round_up(frame.n_rows, TILE))
    np.multiply(1.0 if weights is None else weights, scale, out=padded[: frame.n_rows])
    if len(frame.factors):
        padded[: frame.n_rows][frame.factors == 0] = 0
    return frame._replace(weights=padded, weight_scale=scale)


def check_centres(centres: Array, name: str, cosine: bool) -> float:
    """Returns their largest magnitude."""
    peak = peak_of(centres, name)
    if cosine and not (directed := centres.any(1)).all():
        raise ValueError(f"Row {directed.argmin()} of {name} is zero, so it has no direction.")
    return peak


def as_centres(values: Array, cosine: bool, precision: np.dtype[Any], farthest: float) -> Array:
    centres = np.array(values, np.float64, order="C")
    peak = check_centres(centres, "init", cosine)
    if not cosine and peak > min(farthest, float(np.finfo(precision).max)):
        raise ValueError(f"init holds a value of size {peak:.3g}, too far from the rows of X.")
    return (unit_rows(centres) if cosine else centres).astype(precision, copy=False)


def unit_rows(values: Array) -> Doubles:
    """For centre-sized arrays. A zero row stays zero."""
    peaks = np.abs(values, dtype=np.float64).max(1, keepdims=True)
    rows = values / np.where(peaks > 0, peaks, 1)  # so that no square overflows
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(np.divide(rows, np.maximum(lengths, 1)[:, None], out=rows))
