"""What dense and sparse rows in memory have in common, as `Points` and for fitted centres."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.rows import Frame
from keenmeans.kernels.survey import find_factors
from keenmeans.points.coverage import MemoryCoverage
from keenmeans.points.frame import (
    EXACT_TOP,
    NO_DIRECTIONS,
    as_centres,
    check_centres,
    exact_scale,
    plain_frame,
    unit_frame,
    unit_rows,
    with_weights,
)
from keenmeans.points.labelled import Labeller, find_distances, total_error
from keenmeans.points.partition import MemoryPartition
from keenmeans.points.protocol import TRIMMED, Rule
from keenmeans.simd.threads import spread

FITTED = "cluster_centers_"
_SAFE_PEAK = 1e100  # no range below this is too wide for float64
_NARROWEST = 2.0**-470  # scaled differences below this lose digits when squared
_FARTHEST_CENTRE = 2.0 ** (EXACT_TOP + 100)  # scaled: the most that can be squared and summed
SAMPLE = 256


def _trim(labeller: Labeller, distances: Doubles, rule: Rule) -> Ints:
    far, factors = distances > rule.cutoff, labeller.rows.frame.factors
    far[: len(factors)] &= factors != 0
    labels = labeller.labels[: len(far)]
    labels[far] = TRIMMED
    return labels


class MemoryPoints(ABC):
    """`matrix` and `weights` are as `keenmeans.inputs` makes them. Values are checked on use."""

    _heaviest: float | None = None

    def __init__(self, matrix: Any, weights: Doubles | None, cosine: bool, threads: int) -> None:
        self.matrix, self.cosine, self.threads = matrix, cosine, threads
        self.precision: np.dtype[Any] = np.dtype(
            np.float32 if matrix.dtype == np.float32 else np.float64
        )
        self._weights = weights

    @abstractmethod
    def coverage(self, first: int, seeds: int, candidates: int) -> MemoryCoverage: ...

    @abstractmethod
    def partition(self, centres: Array) -> MemoryPartition: ...

    @abstractmethod
    def _labelled(self, centres: Array, handicaps: Doubles | None) -> Labeller:
        """With each row given to one of these fitted centres."""

    @abstractmethod
    def distances(self, centres: Array) -> Array:
        """From every row to every fitted centre."""

    @abstractmethod
    def _peak(self) -> float: ...

    @abstractmethod
    def _dense(self, rows: Sequence[int] | Array) -> Array: ...

    @abstractmethod
    def _sample_sizes(self) -> Array:
        """The magnitudes of some rows or values."""

    @abstractmethod
    def _bundle(self, frame: Frame) -> Any:
        """The rows as kernels take them."""

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.matrix.shape[0]), int(self.matrix.shape[1])

    def nearest(self, centres: Array, rule: Rule | None = None) -> Ints:
        """Each row's label among fitted centres."""
        if rule is None:
            return self._nearest(centres)
        return self._ruled(centres, rule).labels[: self.shape[0]]

    def error(self, centres: Array, rule: Rule | None = None) -> float:
        """The weighted sum of squared distances from the rows to the centres that they get."""
        return total_error(self._ruled(centres, rule or Rule()))

    def own_distances(self, centres: Array, rule: Rule | None = None) -> Doubles:
        """From each row to the fitted centre that it gets, or would if it were not trimmed."""
        return find_distances(self._labelled(centres, rule.handicaps if rule else None))

    def place(self, centres: Array, rule: Rule | None = None) -> tuple[Ints, Doubles]:
        """`nearest` and `own_distances`, for the price of one."""
        labeller = self._labelled(centres, rule.handicaps if rule else None)
        distances = find_distances(labeller)
        return _trim(labeller, distances, rule or Rule()), distances

    def _nearest(self, centres: Array) -> Ints:
        return self._labelled(centres, None).labels[: self.shape[0]]

    def _ruled(self, centres: Array, rule: Rule) -> Labeller:
        labeller = self._labelled(centres, rule.handicaps)
        if rule.cutoff < math.inf:
            _trim(labeller, find_distances(labeller), rule)
        return labeller

    @cached_property
    def frame(self) -> Frame:
        """The frame for a fit."""
        if self.cosine:
            frame = self._unit_frame()
            if len(frame.weights) and not frame.weights.any():
                raise ValueError(NO_DIRECTIONS)
            return frame
        if (peak := self._peak()) > _SAFE_PEAK:
            self._check_range(peak)
        return self._plain_frame(peak)

    def check_values(self) -> None:
        """Raise a ValueError that names any cell that is not finite."""
        self._peak()

    def _frame_beside(self, centres: Array) -> Frame:
        peak = check_centres(centres, FITTED, self.cosine)
        return self._unit_frame() if self.cosine else self._plain_frame(max(peak, self._peak()))

    def _plain_frame(self, peak: float) -> Frame:
        return with_weights(
            plain_frame(self.shape[0], peak, self.matrix.dtype), self._weights, self._heaviest
        )

    def _unit_frame(self) -> Frame:
        rows = self._bundle(unit_frame(self.shape[0], self.precision))
        cost = 40 * self.shape[0] + self.matrix.size
        spread(lambda _, *span: find_factors(rows, *span), self.shape[0], cost, self.threads)
        if np.isnan(rows.frame.factors.max()):
            self._peak()  # names the cell
        return with_weights(rows.frame, self._weights, self._heaviest)

    def _check_range(self, peak: float) -> None:
        sizes = np.sort(self._sample_sizes())
        typical = float(sizes[-1 - np.count_nonzero(sizes) // 2]) or peak
        if typical * exact_scale(peak) < _NARROWEST:
            raise ValueError(
                f"X holds a value of size {peak:.3g} among others of size {typical:.3g}, too wide "
                "a range for float64. If it stands for a missing value, remove its row."
            )

    def as_centres(self, values: Array) -> Array:
        farthest = _FARTHEST_CENTRE / self.frame.scale
        return as_centres(values, self.cosine, self.precision, farthest)

    def take(self, rows: Sequence[int] | Array) -> Array:
        values = self._dense(rows)
        return np.asarray(unit_rows(values) if self.cosine else values, self.precision)

    def weights(self) -> Doubles | None:
        return self.frame.weights[: self.frame.n_rows] if len(self.frame.weights) else None

    @property
    def weighted(self) -> bool:
        return self._weights is not None

    def given_weights(self) -> Doubles:
        """A copy, in their own units."""
        return np.ones(self.shape[0]) if self._weights is None else self._weights.copy()

    def subset(self, rows: Array, weights: Doubles | None = None) -> MemoryPoints:
        return type(self)(self.matrix[rows], weights, self.cosine, self.threads)

    def draw(self, shares: Doubles) -> Array:
        if not len(self.frame.weights):
            return (shares * self.frame.n_rows).astype(np.int64)
        running = np.cumsum(self.frame.weights)
        return np.asarray(running.searchsorted(shares * running[-1], side="right"))
