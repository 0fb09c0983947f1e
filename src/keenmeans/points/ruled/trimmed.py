"""`Partition` that leaves the farthest rows out."""

import math

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.errors import FarRows, list_far_rows
from keenmeans.points.dense.grouping import choose_group_size
from keenmeans.points.dense.nearest import Nearest
from keenmeans.points.dense.partition import DensePartition
from keenmeans.points.dense.scoring import Scorer
from keenmeans.points.protocol import TRIMMED, Rule
from keenmeans.simd.threads import spread

_GUESSES = 0.95, 0.7, 0.25, 0.0  # shares of the last cut-off, to look for the next beyond
_SAMPLE = 2000
_ROUNDING = 1 + 1e-12  # 0.29 of 100 rows is 29


def allowance(share: float, count: int, weights: Doubles | None) -> float:
    """The weight that may be trimmed."""
    return share * _ROUNDING * (count if weights is None else float(weights.sum()))


def find_cutoff(distances: Doubles, weights: Doubles | None, allowed: float) -> float | None:
    """The least distance with no more than the allowed weight beyond it. None if all may go."""
    if weights is None:
        place = len(distances) - 1 - int(allowed)
        return None if place < 0 else float(np.partition(distances, place)[place])
    order = np.argsort(-distances, kind="stable")
    place = int(weights[order].cumsum().searchsorted(allowed, "right"))
    return None if place == len(order) else float(distances[order[place]])


class Trimmer(Nearest):
    """A `Labeller` in which a trimmed row has the complement of its label, which is negative."""

    def __init__(self, scorer: Scorer, centres: Array, share: float) -> None:
        super().__init__(scorer, centres, choose_group_size(scorer, len(centres)))
        frame, self.labels = scorer.rows.frame, self.labels.copy()
        self._weights = frame.weights if len(frame.weights) else None
        self._share_trimmed, self._allowed = share, allowance(share, frame.n_rows, self._weights)
        self._room = np.empty(frame.n_rows, np.int32), np.empty(frame.n_rows)
        self.cutoff = math.inf

    def assign(self) -> None:
        super().assign()
        last = self.cutoff if self.cutoff < math.inf else self._first_guess()
        for share in _GUESSES:
            rows, distances = self._rows_beyond(last * share if share else 0.0)
            weights = None if self._weights is None else self._weights[rows]
            if (cutoff := find_cutoff(distances, weights, self._allowed)) is not None:
                break
        self.cutoff, self.labels[:] = cutoff or 0.0, self.bounds.labels
        self.labels[rows[distances > self.cutoff]] ^= -1

    def _first_guess(self) -> float:
        frame = self.rows.frame
        sample = np.sort(self.upper[: frame.n_rows : 1 + frame.n_rows // _SAMPLE])
        return float(sample[int((len(sample) - 1) * (1 - self._share_trimmed))]) / frame.image_scale

    def _rows_beyond(self, distance: float) -> tuple[Array, Array]:
        far, spans = FarRows(self.bounds.labels, self.upper, distance, *self._room), {}

        def list_span(_: int, start: int, stop: int) -> None:
            spans[start, stop] = slice(
                start, list_far_rows(self.rows, self.centres, far, start, stop)
            )

        count = self.rows.frame.n_rows
        cost = count * (2 + 4 * self._share_trimmed * self.exact_cost)
        spread(list_span, count, cost, self.threads, worst=count * self.exact_cost / 10)
        parts = [spans[span] for span in sorted(spans)]
        rows, distances = (np.concatenate([each[part] for part in parts]) for each in self._room)
        return rows, distances


class TrimmedPartition(DensePartition):
    def __init__(self, scorer: Scorer, centres: Array, share: float) -> None:
        self._trimmer = Trimmer(scorer, centres, share)
        super().__init__(self._trimmer)

    def rule(self) -> Rule:
        return Rule(cutoff=self._trimmer.cutoff)

    def labels(self) -> Ints:
        labels = super().labels()
        labels[self._trimmer.labels[: len(labels)] < 0] = TRIMMED
        return labels
