"""`Partition` for rows in memory, as far as dense and sparse rows share it."""

import math
from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from keenmeans.arrays import Array, Floats, Ints
from keenmeans.kernels.errors import Errors, Farthest, add_errors, keep_farthest
from keenmeans.points.protocol import Measures, Moves
from keenmeans.simd.threads import run, split, spread, useful_threads

_MOST_FARTHEST = 1024  # the kernel's list is kept by insertion
_PART = 8192


class Labeller(Protocol):
    """Keeps each row's nearest centre. It knows centres by position, in an order of its own."""

    rows: Any
    centres: Any
    labels: Ints
    upper: Floats
    ranks: Ints  # the number that users see for each position
    threads: int
    exact_cost: float  # cycles for one exact distance


def measure(labeller: Labeller) -> Measures:
    """Each cluster's weight and sum of squares, by position."""
    frame, k = labeller.rows.frame, len(labeller.ranks)
    size = max(_PART, 16 * k)  # not set by the threads, so neither are the sums' bits
    parts = np.zeros((-(-frame.n_rows // size), 2, k))

    def add_part(_: int, start: int, stop: int) -> None:
        errors = Errors(labeller.labels, *parts[start // size])
        add_errors(labeller.rows, labeller.centres, errors, start, stop)

    spans = [(start, min(start + size, frame.n_rows)) for start in range(0, frame.n_rows, size)]
    run(add_part, spans, useful_threads(frame.n_rows * labeller.exact_cost, labeller.threads))
    weights, squares = parts.sum(0)
    power = round(2 * math.log2(frame.scale) + math.log2(frame.weight_scale))
    with np.errstate(over="ignore"):
        return Measures(weights / frame.weight_scale, np.ldexp(squares, -power), math.fsum(squares))


class MemoryPartition(ABC):
    def __init__(self, labeller: Labeller) -> None:
        self._labeller, self._frame = labeller, labeller.rows.frame
        self._positions = np.argsort(labeller.ranks)

    @abstractmethod
    def assign(self) -> int: ...

    @abstractmethod
    def _place(self, positions: Array, centres: Array) -> None: ...

    @abstractmethod
    def _move_to_means(self) -> Array:
        """Returns the clusters' scaled variances, by position."""

    @abstractmethod
    def _members(self) -> Array:
        """How many rows with weight each cluster has, by position."""

    def centres(self) -> Array:
        return np.asarray(self._labeller.centres.values[self._positions])

    def place(self, clusters: Array, centres: Array) -> None:
        self._place(self._positions[clusters], centres)

    def move_to_means(self) -> Moves:
        radii = np.sqrt(self._move_to_means()) / self._frame.scale
        return Moves(self._labeller.centres.shifts[self._positions], radii[self._positions])

    def empty_clusters(self) -> Array:
        return np.nonzero(self._members()[self._positions] == 0)[0]

    def farthest_rows(self, count: int) -> Array:
        labeller, frame, count = self._labeller, self._frame, min(count, _MOST_FARTHEST)
        rows, squares = np.zeros(count, np.int64), np.full(count, frame.resolution)
        farthest = Farthest(labeller.labels, labeller.upper, rows, squares)
        for span in split(frame.n_rows, frame.n_rows * labeller.exact_cost, threads=1):
            keep_farthest(labeller.rows, labeller.centres, farthest, *span)
        return np.asarray(rows[squares > frame.resolution])

    def measure(self) -> Measures:
        weights, errors, cost = measure(self._labeller)
        return Measures(weights[self._positions], errors[self._positions], cost)

    def renumber(self, order: Array) -> None:
        self._positions = self._positions[order]
        self._labeller.ranks[self._positions] = np.arange(len(order))

    def labels(self) -> Ints:
        labeller, labels = self._labeller, np.empty(self._frame.n_rows, np.int32)

        def translate(_: int, start: int, stop: int) -> None:
            for first in range(start, stop, 4 * _PART):  # NumPy widens the indices to int64
                part = slice(first, min(first + 4 * _PART, stop))
                labeller.ranks.take(labeller.labels[part], out=labels[part], mode="clip")

        spread(translate, len(labels), 4 * len(labels), labeller.threads)
        labels[: len(self._frame.factors)][self._frame.factors == 0] = 0
        return labels
