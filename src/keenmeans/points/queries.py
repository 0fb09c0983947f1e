"""Questions about new rows and fixed centres: which is nearest, and how far are they all?"""

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.assign import WORD
from keenmeans.kernels.distances import Query, Table, fill_table, nearest_centre
from keenmeans.kernels.recheck import NOT_FINITE
from keenmeans.kernels.rows import Rows
from keenmeans.points.errors import measure_errors
from keenmeans.points.frame import exact_scale, frame, peak_of, round_up, scale_weights
from keenmeans.points.nearest import Nearest
from keenmeans.points.scoring import Scorer, choose_method
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import LANES, PANEL, TILE

_FEW_ROWS = 8


def _joint_peak(values: Array, centres: Array, threads: int) -> float:
    return max(peak_of(values, threads), peak_of(centres, name="cluster_centers_"))


def _assign(rows: Rows, centres: Array, threads: int) -> Nearest:
    k, columns = centres.shape
    scorer = Scorer(rows, threads, choose_method(columns, k))
    nearest = Nearest(scorer, np.arange(k, dtype=np.int32), round_up(k, WORD))
    nearest.assign(centres)
    return nearest


def nearest_labels(values: Array, centres: Array, threads: int) -> Ints:
    if len(values) <= _FEW_ROWS:
        scale = exact_scale(_joint_peak(values, centres, threads))
        scaled = np.multiply(values, scale, dtype=np.float64)
        return np.array([nearest_centre(Query(centres, row, scale)) for row in scaled], np.int32)
    # Scaling by the centres saves a pass over the rows. A row that is not finite, or too large for
    # that scale, shows itself when exact distances are compared, which takes two centres.
    if len(centres) > 1 and (peak := peak_of(centres, name="cluster_centers_")):
        labels = _assign(frame(values, peak, centres), centres, threads).bounds.labels[
            : len(values)
        ]
        if labels.min() != NOT_FINITE:
            return labels
    rows = frame(values, _joint_peak(values, centres, threads), centres)
    return _assign(rows, centres, threads).bounds.labels[: len(values)]


def sum_of_squares(values: Array, weights: Doubles | None, centres: Array, threads: int) -> float:
    scaled_weights, weight_scale = scale_weights(weights)
    rows = frame(values, _joint_peak(values, centres, threads), centres, scaled_weights)
    nearest = _assign(rows, centres, threads)
    return float(measure_errors(rows, weight_scale, nearest, threads).errors.sum())


def distance_table(values: Array, centres: Array, threads: int) -> Array:
    """Direct differences in the finer of the two precisions, so accurate wherever the rows lie."""
    (k, columns), precision = centres.shape, np.result_type(values, centres)
    rows = frame(values, _joint_peak(values, centres, threads), None)
    if precision != rows.shift.dtype:
        rows = rows._replace(image_scale=rows.scale)
    width = TILE * 4 // precision.itemsize
    padded = np.zeros((round_up(k, width), columns), precision)
    np.multiply(centres, rows.image_scale, out=padded[:k], dtype=precision)
    tiles = aligned_zeros((len(padded) // width, columns, width), precision)
    tiles[:] = padded.reshape(-1, width, columns).transpose(0, 2, 1)
    exact = np.multiply(centres, rows.scale, dtype=np.float64)
    out = np.empty((len(values), k), precision)

    def fill(_: int, start: int, stop: int) -> None:
        panel, squares = np.zeros((columns, PANEL), precision), np.empty((PANEL, width), precision)
        fill_table(rows, Table(exact, tiles, panel, squares, out), start, stop)

    spread(fill, len(values), len(values) * (len(padded) + 16) * (columns + 8) / LANES, threads)
    return out
