"""`Partition` for rows in memory, as far as dense and sparse rows share it."""

import math
from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.errors import (
    Distances,
    Errors,
    Farthest,
    add_errors,
    keep_farthest,
    own_distances,
)
from keenmeans.kernels.summary import Lottery, draw_summary
from keenmeans.kernels.sums import MEMBERS, WEIGHT
from keenmeans.points.protocol import Measures, Moves
from keenmeans.simd.threads import Task, run, split, spread, useful_threads

_MOST_FARTHEST = 1024  # the kernel's list is kept by insertion
_PART = 8192
_TINY = 1e-290
_NONE = np.empty(0, np.int64)


class Labeller(Protocol):
    """Keeps each row's nearest centre. It knows centres by position, in an order of its own."""

    rows: Any
    centres: Any
    labels: Ints
    upper: Floats
    ranks: Ints  # the number that users see for each position
    threads: int
    exact_cost: float  # cycles for one exact distance


def _by_parts(labeller: Labeller, size: int, task: Task) -> None:
    """The parts are not set by the threads, so neither are the bits of what they add up to."""
    count = labeller.rows.frame.n_rows
    spans = [(start, min(start + size, count)) for start in range(0, count, size)]
    run(task, spans, useful_threads(count * labeller.exact_cost, labeller.threads))


def measure(labeller: Labeller) -> Measures:
    """By position."""
    frame, k = labeller.rows.frame, len(labeller.ranks)
    size = max(_PART, 16 * k)
    parts = np.zeros((-(-frame.n_rows // size), 2, k))

    def add_part(_: int, start: int, stop: int) -> None:
        errors = Errors(labeller.labels, *parts[start // size])
        add_errors(labeller.rows, labeller.centres, errors, start, stop)

    _by_parts(labeller, size, add_part)
    weights, squares = parts.sum(0)
    power = round(2 * math.log2(frame.scale) + math.log2(frame.weight_scale))
    with np.errstate(over="ignore"):
        radii = np.sqrt(squares / np.maximum(weights, _TINY)) / frame.scale
        errors = np.ldexp(squares, -power)
        return Measures(weights / frame.weight_scale, errors, radii, math.fsum(squares))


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
        labeller, frame, count = self._labeller, self._frame, min(count, _MOST_FARTHEST)
        rows, squares = np.zeros(count, np.int64), np.full(count, frame.resolution)
        farthest = Farthest(labeller.labels, labeller.upper, rows, squares)
        for span in split(frame.n_rows, frame.n_rows * labeller.exact_cost, threads=1):
            keep_farthest(labeller.rows, labeller.centres, farthest, *span)
        return np.asarray(rows[squares > frame.resolution])

    def weights(self) -> Doubles:
        return np.asarray(self._totals()[self._positions, WEIGHT])

    def measure(self) -> Measures:
        return measure(self._labeller).reordered(self._positions)

    def distances(self) -> Doubles:
        labeller, count = self._labeller, self._frame.n_rows
        out = Distances(labeller.labels, np.empty(count))

        def fill(_: int, start: int, stop: int) -> None:
            own_distances(labeller.rows, labeller.centres, out, start, stop)

        spread(fill, count, count * labeller.exact_cost, labeller.threads)
        return out.distances

    def summarise(self, measures: Measures, size: int, seed: int) -> tuple[Array, Doubles]:
        labeller, weights, drawn = self._labeller, self._totals()[:, WEIGHT], {}
        bases = size / (2 * np.count_nonzero(weights)) / np.maximum(weights, _TINY)

        def draw_part(_: int, start: int, stop: int) -> None:
            room = np.empty(stop - start, np.int64), np.empty(stop - start)
            lottery = Lottery(labeller.labels, 2 * measures.cost / size, bases, seed, *room)
            count = draw_summary(labeller.rows, labeller.centres, lottery, start, stop)
            drawn[start, stop] = lottery.rows[:count].copy(), lottery.weights[:count].copy()

        _by_parts(labeller, _PART, draw_part)
        rows, kept = zip(*(drawn[span] for span in sorted(drawn)), strict=True)
        return np.concatenate(rows), np.concatenate(kept) / self._frame.weight_scale

    def renumber(self, order: Array) -> None:
        self._positions = self._positions[order]
        self._labeller.ranks[self._positions] = np.arange(len(order))

    def labels(self) -> Ints:
        labeller, labels = self._labeller, np.empty(self._frame.n_rows, np.int32)

        def translate(_: int, start: int, stop: int) -> None:
            for first in range(start, stop, _PART):  # NumPy widens the indices to int64
                part = slice(first, min(first + _PART, stop))
                labeller.ranks.take(labeller.labels[part], out=labels[part], mode="clip")

        spread(translate, len(labels), 4 * len(labels), labeller.threads)
        labels[: len(self._frame.factors)][self._frame.factors == 0] = 0
        return labels
