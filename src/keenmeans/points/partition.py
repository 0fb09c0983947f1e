"""`Partition` for rows in memory, as far as dense and sparse rows share it."""

from abc import ABC, abstractmethod

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.moves import Moves
from keenmeans.kernels.sums import MEMBERS, WEIGHT
from keenmeans.points.labelled import (
    PART,
    Labeller,
    add_up_errors,
    as_measures,
    draw_rows,
    find_distances,
    find_farthest,
    lottery_terms,
)
from keenmeans.points.protocol import Measures, Rule
from keenmeans.simd.threads import spread

_NONE = np.empty(0, np.int64)


class MemoryPartition(ABC):
    def __init__(self, labeller: Labeller) -> None:
        self._labeller, self._frame = labeller, labeller.rows.frame
        self._positions = np.argsort(labeller.ranks)

    @abstractmethod
    def _relabel(self) -> None:
        """Give each row its nearest centre."""

    @abstractmethod
    def _follow_labels(self) -> int:
        """Bring the sums up to date. Returns the number of rows that had moved."""

    @abstractmethod
    def _place(self, positions: Array, centres: Array) -> None: ...

    @abstractmethod
    def _move_to_means(self) -> Array:
        """Returns the clusters' scaled variances, by position."""

    @abstractmethod
    def _totals(self) -> Doubles:
        """The clusters' totals, as in `kernels.sums`, by position."""

    def _members(self) -> Doubles:
        return self._totals()[:, MEMBERS]

    def assign(self) -> int:
        self._relabel()
        return self._follow_labels()

    def hurry(self, iterations: int, least_strain: float) -> Doubles | None:
        return None

    def impose(self, labels: Array) -> None:
        self._labeller.labels[: len(labels)] = self._positions.astype(np.int32)[labels]
        self._follow_labels()

    def centres(self) -> Array:
        return np.asarray(self._labeller.centres.values[self._positions])

    def place(self, clusters: Array, centres: Array) -> None:
        self._place(self._positions[clusters], centres)

    def move_to_means(self) -> Moves:
        radii = np.sqrt(self._move_to_means()) / self._frame.scale
        return Moves(self._labeller.centres.shifts[self._positions], radii[self._positions])

    def empty_clusters(self) -> Array:
        members = self._members()
        return (
            _NONE
            if np.count_nonzero(members) == len(members)
            else np.flatnonzero(members[self._positions] == 0)
        )

    def farthest_rows(self, count: int) -> Array:
        return find_farthest(self._labeller, count)[0]

    def weights(self) -> Doubles:
        return np.asarray(self._totals()[self._positions, WEIGHT])

    def measure(self) -> Measures:
        return as_measures(self._frame, self._add_up_errors()).reordered(self._positions)

    def _add_up_errors(self) -> Doubles:
        return add_up_errors(self._labeller)

    def distances(self) -> Doubles:
        return find_distances(self._labeller)

    def summarise(self, measures: Measures, size: int, seed: int) -> tuple[Array, Doubles]:
        return self._draw_rows(*lottery_terms(measures, self._totals()[:, WEIGHT], size), seed)

    def _draw_rows(self, unit: float, bases: Doubles, seed: int) -> tuple[Array, Doubles]:
        return draw_rows(self._labeller, unit, bases, seed)

    def renumber(self, order: Array) -> None:
        self._positions = self._positions[order]
        self._labeller.ranks[self._positions] = np.arange(len(order))

    def rule(self) -> Rule | None:
        return None

    def labels(self) -> Ints:
        labels = self._numbered()
        labels[: len(self._frame.factors)][self._frame.factors == 0] = 0
        return labels

    def _numbered(self) -> Ints:
        labeller, count = self._labeller, self._frame.n_rows
        if count > PART and (np.diff(labeller.ranks) > 0).all():
            return labeller.labels[:count].copy()
        labels = np.empty(count, np.int32)

        def translate(_: int, start: int, stop: int) -> None:
            for first in range(start, stop, PART):  # NumPy widens the indices to int64
                part = slice(first, min(first + PART, stop))
                labeller.ranks.take(labeller.labels[part], out=labels[part], mode="clip")

        spread(translate, len(labels), 4 * len(labels), labeller.threads)
        return labels
