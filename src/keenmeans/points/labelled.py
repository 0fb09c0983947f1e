"""Passes over rows that have their labels, dense or sparse."""

import math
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
from keenmeans.points.protocol import Measures
from keenmeans.simd.threads import APART, Task, run, split, spread, useful_threads

_MOST_FARTHEST = 1024  # the kernel's list is kept by insertion
PART, _MOST_PARTS = 8192, 256
TINY = 1e-290


class Labeller(Protocol):
    """Keeps each row's nearest centre. It knows centres by position, in an order of its own."""

    rows: Any
    centres: Any
    labels: Ints
    upper: Floats
    ranks: Ints  # the number that users see for each position
    threads: int
    exact_cost: float  # cycles for one exact distance


class Scaled(Protocol):
    """The powers of two that rows and weights were multiplied by."""

    @property
    def scale(self) -> float: ...

    @property
    def weight_scale(self) -> float: ...


def _by_parts(labeller: Labeller, size: int, task: Task) -> None:
    """The parts are not set by the threads, so neither are the bits of what they add up to."""
    count = labeller.rows.frame.n_rows
    spans = [(start, min(start + size, count)) for start in range(0, count, size)]
    run(task, spans, useful_threads(count * labeller.exact_cost, labeller.threads))


def add_up_errors(labeller: Labeller) -> Doubles:
    """Each cluster's weight and sum of squares, in the frame's units and by position."""
    frame, k = labeller.rows.frame, len(labeller.ranks)
    size = max(PART, 16 * k, frame.n_rows // _MOST_PARTS)
    parts = np.zeros((-(-frame.n_rows // size), 2, k + APART // 8))  # 8 bytes each

    def add_part(_: int, start: int, stop: int) -> None:
        errors = Errors(labeller.labels, *parts[start // size])
        add_errors(labeller.rows, labeller.centres, errors, start, stop)

    _by_parts(labeller, size, add_part)
    return np.asarray(parts.sum(0)[:, :k])


def as_measures(frame: Scaled, sums: Doubles) -> Measures:
    weights, squares = sums
    power = round(2 * math.log2(frame.scale) + math.log2(frame.weight_scale))
    with np.errstate(over="ignore"):
        radii = np.sqrt(squares / np.maximum(weights, TINY)) / frame.scale
        errors = np.ldexp(squares, -power)
        return Measures(weights / frame.weight_scale, errors, radii, math.fsum(squares))


def total_error(labeller: Labeller) -> float:
    return float(as_measures(labeller.rows.frame, add_up_errors(labeller)).errors.sum())


def find_farthest(labeller: Labeller, count: int) -> tuple[Array, Doubles]:
    """The rows' numbers, and their scaled squares."""
    frame, count = labeller.rows.frame, min(count, _MOST_FARTHEST)
    rows, squares = np.zeros(count, np.int64), np.full(count, frame.resolution)
    farthest = Farthest(labeller.labels, labeller.upper, rows, squares)
    for span in split(frame.n_rows, frame.n_rows * labeller.exact_cost, threads=1):
        keep_farthest(labeller.rows, labeller.centres, farthest, *span)
    return rows[squares > frame.resolution], squares[squares > frame.resolution]


def find_distances(labeller: Labeller) -> Doubles:
    count = labeller.rows.frame.n_rows
    out = Distances(labeller.labels, np.empty(count))

    def fill(_: int, start: int, stop: int) -> None:
        own_distances(labeller.rows, labeller.centres, out, start, stop)

    spread(fill, count, count * labeller.exact_cost, labeller.threads)
    return out.distances


def lottery_terms(measures: Measures, weights: Doubles, size: int) -> tuple[float, Doubles]:
    """The unit and bases of a `Lottery` for about `size` rows. `weights` are the clusters'."""
    bases = size / (2 * np.count_nonzero(weights)) / np.maximum(weights, TINY)
    return 2 * measures.cost / size or math.inf, bases


def draw_rows(labeller: Labeller, unit: float, bases: Doubles, seed: int) -> tuple[Array, Doubles]:
    """The winners of a `Lottery`, with weights in the rows' own units."""
    drawn = {}

    def draw_part(_: int, start: int, stop: int) -> None:
        room = np.empty(stop - start, np.int64), np.empty(stop - start)
        lottery = Lottery(labeller.labels, unit, bases, seed, *room)
        count = draw_summary(labeller.rows, labeller.centres, lottery, start, stop)
        drawn[start, stop] = lottery.rows[:count].copy(), lottery.weights[:count].copy()

    _by_parts(labeller, PART, draw_part)
    rows, kept = zip(*(drawn[span] for span in sorted(drawn)), strict=True)
    return np.concatenate(rows), np.concatenate(kept) / labeller.rows.frame.weight_scale
