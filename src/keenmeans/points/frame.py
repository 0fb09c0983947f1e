"""Choosing the coordinates that kernels work in: see `Rows`."""

import math

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.codes import CHUNK
from keenmeans.kernels.rows import Flat, Rows, largest_magnitude
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import TILE

# The largest value is scaled to just under these powers of two. That leaves room above for sums
# of squares, and as much as possible below for small differences.
_EXACT_TOP, _IMAGE_TOP = 400, 40
_NARROWEST = 2.0**-470  # scaled differences below this lose digits when squared
_SAMPLE = 256
_UNWEIGHTED = np.empty(0)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def peak_of(values: Array, threads: int = 1, name: str = "X") -> float:
    """The largest magnitude in a C-ordered matrix, which must be finite."""
    flat, peaks = Flat(values.reshape(-1)), {}

    def survey(_: int, start: int, stop: int) -> None:
        peaks[start, stop] = largest_magnitude(flat, start, stop)

    spread(survey, values.size, values.nbytes / 8, threads)
    for (start, stop), peak in sorted(peaks.items()):
        if math.isnan(peak):
            place = start + int(np.argmin(np.isfinite(flat.values[start:stop])))
            row, column = divmod(place, values.shape[1])
            found = "NaN" if np.isnan(flat.values[place]) else "infinity"
            raise ValueError(f"{name} contains {found} at row {row}, column {column}.")
    return max(peaks.values())


def _power_of_two(peak: float, top: int, limit: int) -> float:
    return math.ldexp(1.0, max(-limit, min(limit, top - math.frexp(peak)[1])))


def exact_scale(peak: float) -> float:
    return _power_of_two(peak, _EXACT_TOP, 1000)


def _middle(like: Array, scale: float) -> Doubles:
    """The scaled mean of a sample, less any wild rows. It affects speed, never a result."""
    sample = np.multiply(like[:: -(-len(like) // _SAMPLE)], scale, dtype=np.float64)
    middle = sample.sum(0) / len(sample)
    lengths = np.abs(sample - middle).max(1)
    usual = lengths <= 8 * np.sort(lengths)[len(lengths) // 2]
    return np.asarray(middle if usual.all() else sample[usual].mean(0))


def check_range(values: Array, peak: float) -> None:
    """Refuse rows so small beside the largest value that float64 can't square both."""
    sizes = np.abs(values[:: -(-len(values) // _SAMPLE)]).max(1)
    typical = float(np.median(sizes[sizes > 0])) if sizes.any() else peak
    if typical * exact_scale(peak) < _NARROWEST:
        raise ValueError(
            f"X holds a value of size {peak:.3g} among rows of size {typical:.3g}, too wide a "
            "range for float64. If it stands for a missing value, remove its row."
        )


def frame(values: Array, peak: float, like: Array | None, weights: Doubles = _UNWEIGHTED) -> Rows:
    """Coordinates for values of about `peak` at most, centred among the rows of `like`, if any."""
    precision = np.result_type(values.dtype, np.float32)
    image_scale = _power_of_two(peak, _IMAGE_TOP, 126 if precision == np.float32 else 1000)
    shift = np.zeros(round_up(values.shape[1], CHUNK), precision)
    if like is not None:
        with np.errstate(over="ignore", invalid="ignore"):  # then exact arithmetic does it all
            shift[: values.shape[1]] = -_middle(like, image_scale)
    return Rows(values, weights, exact_scale(peak), image_scale, shift)


def scale_weights(weights: Doubles | None) -> tuple[Doubles, float]:
    """The weights as kernels take them, and the power of two that they were multiplied by."""
    if weights is None:
        return _UNWEIGHTED, 1.0
    scale = _power_of_two(float(weights.max()), 0, 1000)
    padded = np.zeros(round_up(len(weights), TILE))
    np.multiply(weights, scale, out=padded[: len(weights)])
    return padded, scale
