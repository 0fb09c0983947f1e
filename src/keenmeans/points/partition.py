"""`Partition` for rows in memory."""

import numpy as np

from keenmeans.arrays import Array, Ints
from keenmeans.kernels.errors import Farthest, keep_farthest
from keenmeans.kernels.sums import MEMBERS
from keenmeans.points.errors import measure_errors
from keenmeans.points.grouping import arrange, choose_group_size
from keenmeans.points.nearest import Nearest
from keenmeans.points.protocol import Measures, Update
from keenmeans.points.scoring import Scorer
from keenmeans.points.tally import Tally
from keenmeans.simd.threads import split, spread

_MOST_FARTHEST = 1024  # the kernel's list is kept by insertion
_FARTHEST_ANCHOR = 2.0**401  # scaled: just beyond every row
_TRANSLATED = 16384


class DensePartition:
    """Inside, centres are arranged in groups; `ranks` and `_positions` translate their numbers."""

    def __init__(self, scorer: Scorer, weight_scale: float, centres: Array) -> None:
        self._scorer, self._rows, self._weight_scale = scorer, scorer.rows, weight_scale
        group_size = choose_group_size(scorer, len(centres))
        self._ranks = arrange(centres, group_size)
        self._positions = np.argsort(self._ranks)
        self._nearest = Nearest(scorer, self._ranks, group_size)
        self._centres = centres[self._ranks]
        limit = _FARTHEST_ANCHOR / self._rows.scale
        anchors = self._centres.astype(np.float64).clip(-limit, limit) * self._rows.scale
        labels = self._nearest.bounds.labels
        self._tally = Tally(self._rows, labels, self._centres, anchors, scorer.threads)

    def assign(self, centres: Array) -> int:
        self._centres = centres[self._ranks]
        self._nearest.assign(self._centres)
        return self._tally.follow_labels()

    def empty_clusters(self) -> Array:
        return np.sort(self._ranks[self._tally.means.totals[:, MEMBERS] == 0])

    def update(self) -> Update:
        means, scale = self._tally.means, self._rows.scale
        empty = means.totals[:, MEMBERS] == 0
        means.values[empty] = self._centres[empty]
        steps = np.multiply(means.values, scale, dtype=np.float64)
        steps -= self._nearest.centres.exact
        shifts = np.sqrt(np.einsum("ij,ij->i", steps, steps)) / scale
        radii = np.sqrt(means.variances) / scale
        return Update(*(each[self._positions] for each in (means.values, shifts, radii)))

    def farthest_rows(self, count: int) -> Array:
        bounds, count, scorer = self._nearest.bounds, min(count, _MOST_FARTHEST), self._scorer
        rows, squares = np.zeros(count, np.int64), np.zeros(count)
        farthest = Farthest(bounds.labels, bounds.upper, self._nearest.centres.exact, rows, squares)
        for span in split(scorer.count, scorer.count * scorer.exact_cost, threads=1):
            keep_farthest(self._rows, farthest, *span)
        return np.asarray(self._rows.values[rows[squares > 0]], self._centres.dtype)

    def measure(self) -> Measures:
        threads = self._scorer.threads
        weights, errors, cost = measure_errors(
            self._rows, self._weight_scale, self._nearest, threads
        )
        return Measures(weights[self._positions], errors[self._positions], cost)

    def renumber(self, order: Array) -> None:
        self._positions = self._positions[order]
        self._ranks[self._positions] = np.arange(len(order))

    def labels(self) -> Ints:
        positions, labels = self._nearest.bounds.labels, np.empty(self._scorer.count, np.int32)

        def translate(_: int, start: int, stop: int) -> None:
            for first in range(start, stop, _TRANSLATED):  # NumPy widens the indices to int64
                part = slice(first, min(first + _TRANSLATED, stop))
                self._ranks.take(positions[part], out=labels[part], mode="clip")

        spread(translate, len(labels), 4 * len(labels), self._scorer.threads)
        return labels
