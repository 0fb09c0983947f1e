"""`Points` for a matrix in memory."""

from collections.abc import Sequence

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.points.coverage import DenseCoverage
from keenmeans.points.frame import check_range, frame, peak_of, scale_weights
from keenmeans.points.partition import DensePartition
from keenmeans.points.scoring import Scorer, choose_method

_SCORES_IN_A_FIT = 1000
_SAFE_PEAK = 1e100  # no range below this is too wide for float64
_FARTHEST_CENTRE = 2.0**500  # scaled: the most that can be squared


class DensePoints:
    """`values` is C-ordered, and `weights` have been checked."""

    def __init__(self, values: Array, weights: Doubles | None, threads: int) -> None:
        peak = peak_of(values, threads)
        if peak > _SAFE_PEAK:
            check_range(values, peak)
        scaled_weights, self._weight_scale = scale_weights(weights)
        self._rows = frame(values, peak, values, scaled_weights)
        self._scorer = Scorer(self._rows, threads, choose_method(values.shape[1], _SCORES_IN_A_FIT))

    @property
    def shape(self) -> tuple[int, int]:
        return self._scorer.count, self._scorer.columns

    def take(self, rows: Sequence[int] | Array) -> Array:
        return np.asarray(self._rows.values[rows], self._rows.shift.dtype)

    def draw(self, shares: Doubles) -> Array:
        if not len(self._rows.weights):
            return (shares * self._scorer.count).astype(np.int64)
        running = np.cumsum(self._rows.weights)
        return np.asarray(running.searchsorted(shares * running[-1], side="right"))

    def coverage(self, first: int, seeds: int, candidates: int) -> DenseCoverage:
        return DenseCoverage(self._scorer, first, seeds, candidates)

    def partition(self, centres: Array) -> DensePartition:
        if peak_of(centres, name="init") * self._rows.scale > _FARTHEST_CENTRE:
            raise ValueError("init lies more than 1e30 times farther out than any row of X.")
        return DensePartition(self._scorer, self._weight_scale, centres)
