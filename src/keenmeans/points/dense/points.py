"""A C-ordered matrix of any numeric type. Kernels widen its values as they load them."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.centres import OUT_OF_RANGE
from keenmeans.kernels.codes import CHUNK
from keenmeans.kernels.distances import Query, nearest_centre
from keenmeans.kernels.rows import Frame, Rows
from keenmeans.points.dense.coverage import DenseCoverage
from keenmeans.points.dense.grouping import choose_group_size
from keenmeans.points.dense.hurrying import HurriedPartition
from keenmeans.points.dense.nearest import Nearest
from keenmeans.points.dense.partition import DensePartition
from keenmeans.points.dense.scoring import Scorer, choose_method
from keenmeans.points.dense.table import distance_table
from keenmeans.points.frame import exact_scale, peak_of, round_up, unit_rows
from keenmeans.points.memory import FITTED, SAMPLE, MemoryPoints
from keenmeans.points.ruled.priced import Priced
from keenmeans.simd.halves import for_kernels
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.tiles import LANES

_SCORES_IN_A_FIT = 1000
_FEW_ROWS = 8
_MOST_HURRIED = 1e9 * LANES  # about a quarter of a second for a pass, which Ctrl-C must wait for


def _sample(values: Array) -> Array:
    return values[:: -(-len(values) // SAMPLE)]


def _nearest_partition(scorer: Scorer, centres: Array) -> DensePartition:
    hurried = scorer.count * (scorer.columns + 8) * (len(centres) + 32) <= _MOST_HURRIED
    kind = HurriedPartition if hurried else DensePartition
    return kind(Nearest(scorer, centres, choose_group_size(scorer, len(centres))))


class DensePoints(MemoryPoints):
    _partition = staticmethod(_nearest_partition)

    def under(self, partition: Callable[..., DensePartition]) -> DensePoints:
        """The same rows, for which `partition(scorer, centres)` makes the partitions."""
        ruled = copy(self)
        vars(ruled).update(frame=self.frame, _scorer=self._scorer, _partition=partition)
        return ruled

    def coverage(self, first: int, seeds: int, candidates: int) -> DenseCoverage:
        coverage = DenseCoverage(self.take, self.precision, self._scorer, seeds, candidates)
        coverage.start_from(first)
        return coverage

    def partition(self, centres: Array) -> DensePartition:
        return self._partition(self._scorer, centres)

    def _nearest(self, centres: Array) -> Ints:
        if len(self.matrix) <= _FEW_ROWS and not self.cosine:
            scale = exact_scale(max(self._peak(), peak_of(centres, FITTED)))
            rows = np.multiply(self.matrix, scale, dtype=np.float64)
            return np.array([nearest_centre(Query(centres, row, scale)) for row in rows], np.int32)
        return super()._nearest(centres)

    def _labelled(self, centres: Array, handicaps: Doubles | None) -> Nearest:
        # Scaling by the centres alone saves a pass over float rows. One that is not finite, or too
        # large for that scale, shows itself in its bound on the distance.
        hopeful = self.matrix.dtype.kind == "f" and not self.cosine and handicaps is None
        if hopeful and len(centres) > 1 and (peak := peak_of(centres, FITTED)):
            nearest = self._assigned(self._plain_frame(peak), centres)
            if nearest.upper.max() < OUT_OF_RANGE**0.5:
                return nearest
        frame = self._frame_beside(centres)
        if handicaps is None:
            return self._assigned(frame, centres)
        priced = Priced(self._scorer_beside(frame, centres), centres)
        priced.assign_at(np.copysign((handicaps * frame.scale) ** 2, handicaps))
        return priced

    def distances(self, centres: Array) -> Array:
        rows = self._bundle(self._frame_beside(centres))
        return distance_table(rows, centres, np.result_type(self.precision, centres), self.threads)

    @cached_property
    def _scorer(self) -> Scorer:
        return self.scorer(_SCORES_IN_A_FIT)

    def rows(self) -> Rows:
        """For exact arithmetic alone."""
        return self._bundle(self.frame)

    def scorer(self, scores: int) -> Scorer:
        """For rows that will each be scored about so many times."""
        method = choose_method(self.shape[1], scores)
        return Scorer(self._centred(self.frame, self.matrix), self.threads, method)

    def _assigned(self, frame: Frame, centres: Array) -> Nearest:
        nearest = Nearest(self._scorer_beside(frame, centres), centres)
        nearest.assign()
        return nearest

    def _scorer_beside(self, frame: Frame, centres: Array) -> Scorer:
        k, columns = centres.shape
        return Scorer(self._centred(frame, centres), self.threads, choose_method(columns, k))

    def _centred(self, frame: Frame, like: Array) -> Rows:
        """Shifted by the mean of a sample, less any wild rows. That affects speed, not results."""
        rows, sample = self._bundle(frame), _sample(like)
        with np.errstate(over="ignore", invalid="ignore"):  # then exact arithmetic does it all
            if self.cosine:
                sample = unit_rows(sample)
            sample = np.multiply(sample, frame.image_scale, dtype=np.float64)
            middle = sample.sum(0) / len(sample)
            if frame.n_rows > SAMPLE:  # fewer are soon done even by exact arithmetic
                lengths = np.abs(sample - middle).max(1)
                usual = ~(lengths > 8 * np.sort(lengths)[len(lengths) // 2])
                middle = middle if usual.all() else sample[usual].mean(0)
            rows.shift[: len(middle)] = -middle
        return rows

    def _bundle(self, frame: Frame) -> Rows:
        shift = aligned_zeros(
            (round_up(self.shape[1], CHUNK),), np.result_type(self.matrix, np.float32)
        )
        return Rows(frame, for_kernels(self.matrix), shift)

    def _peak(self) -> float:
        return 255.0 if self.matrix.itemsize == 1 else peak_of(self.matrix, "X", self.threads)

    def _dense(self, rows: Sequence[int] | Array) -> Array:
        return np.asarray(self.matrix.take(rows, 0))

    def _sample_sizes(self) -> Array:
        return np.asarray(np.abs(_sample(self.matrix)).max(1))
