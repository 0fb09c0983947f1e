"""A sample of the rows as float64 near the origin, which every test of structure works on."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from keenmeans.algorithms.merging import FOLD, sketch
from keenmeans.arrays import Array, Doubles, by_label
from keenmeans.points.frame import unit_rows
from keenmeans.points.memory import MemoryPoints

_SURVEYED = 256  # rows that show the middle, and any rounding
_FEWEST_LEVELS = 4


class Sample(NamedTuple):
    rows: Doubles
    weights: Doubles


def count_of(weights: Doubles) -> float:
    """As many rows of equal weight would be as informative (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights))


class Clusters(NamedTuple):
    """A sample in the order of its labels, of which none is unused."""

    rows: Doubles
    weights: Doubles
    starts: Array  # each cluster's first row, and then the end
    centres: Doubles
    totals: Doubles

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def members(self, cluster: int) -> slice:
        return slice(self.starts[cluster], self.starts[cluster + 1])


def weighty_rows(points: MemoryPoints) -> MemoryPoints:
    """Without any rows that count for nothing."""
    weights = points.weights()
    if weights is None or weights.all():
        return points
    rows = np.flatnonzero(weights)
    return points.subset(rows, weights[rows] / points.frame.weight_scale)


def as_sample(points: MemoryPoints, random: np.random.RandomState) -> Sample:
    rows = sketch(points.matrix if isinstance(points.matrix, np.ndarray) else _fold(points.matrix))
    if points.cosine:
        rows = unit_rows(rows)
    surveyed = np.sort(rows[:: -(-len(rows) // _SURVEYED)], axis=0)
    rows -= surveyed[len(surveyed) // 2]
    given = points.matrix[:: -(-len(rows) // _SURVEYED)]
    same = isinstance(given, np.ndarray) and given.shape == surveyed.shape
    _undo_rounding(
        rows,
        surveyed,
        np.ptp(given.astype(float) / 2, axis=0) == 1 if same else np.array(False),
        random,
    )
    rows /= max(rows.max(), -rows.min()) or 1
    weights = points.weights()
    return Sample(rows, np.ones(len(rows)) if weights is None else weights)


def _fold(matrix: Any) -> Doubles:
    """As `sketch` does for dense rows."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], matrix.shape[1])
    values = matrix.data * signs[matrix.indices] / (np.abs(matrix.data).max(initial=0) or 1)
    shape = matrix.shape[0], min(FOLD, matrix.shape[1])
    return np.asarray(type(matrix)((values, matrix.indices % FOLD, matrix.indptr), shape).toarray())


def _undo_rounding(
    rows: Doubles, surveyed: Doubles, counts: Array, random: np.random.RandomState
) -> None:
    """The gaps between a rating's levels are no valleys, so its values are spread over them.
    `counts` flags the columns that span 2, in which three levels are enough."""
    steps = np.diff(surveyed, axis=0)
    levels = 1 + np.count_nonzero(steps, axis=0)
    many = (levels >= _FEWEST_LEVELS) | (levels == _FEWEST_LEVELS - 1) & counts
    for column in np.flatnonzero(many & (2 * levels <= len(surveyed))):
        taken = np.sort(steps[:, column][steps[:, column] > 0])
        if taken[len(taken) // 2] < 1.01 * taken[0]:
            rows[:, column] += taken[0] * (random.random_sample(len(rows)) - 0.5)


def group(sample: Sample, labels: Array) -> Clusters:
    order = by_label(labels)
    rows, weights = sample.rows[order], sample.weights[order]
    starts = np.append(0, np.bincount(labels).cumsum())
    sums = [weights[a:b] @ rows[a:b] for a, b in pairwise(starts)]
    totals = np.add.reduceat(weights, starts[:-1])
    return Clusters(rows, weights, starts, np.array(sums) / totals[:, None], totals)
