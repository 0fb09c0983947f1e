"""Numbering clusters: by falling weight and then by centre, or else as they were given."""

from itertools import groupby

import numpy as np

from keenmeans.algorithms.lloyd import Descent
from keenmeans.algorithms.merging import sketch
from keenmeans.algorithms.results import StopReason
from keenmeans.arrays import Array, Doubles
from keenmeans.points.protocol import Measures

_GRID = 2.0**30  # coordinates that agree this closely differ only by the order of their sums


def canonical_order(weights: Doubles, centres: Array) -> list[int]:
    order, weight_of = [], weights.tolist().__getitem__
    for _, group in groupby(sorted(range(len(weights)), key=weight_of, reverse=True), weight_of):
        tied = list(group)
        order += [tied[i] for i in _by_centre(centres[tied])] if len(tied) > 1 else tied
    return order


def _by_centre(centres: Array) -> list[int]:
    """By the first column that clearly differs, or else by the first that differs at all."""
    offsets = centres / np.float64(2)  # whose differences can't overflow
    offsets -= offsets.min(0)
    offsets /= offsets.max() or 1
    # As big-endian bytes, numbers that aren't negative compare in order, with no loop over columns.
    coarse, offsets = np.rint(offsets * _GRID).astype(">u4"), offsets.astype(">f8")
    return sorted(range(len(centres)), key=lambda i: (coarse[i].tobytes(), offsets[i].tobytes()))


def renumber(
    descent: Descent, reason: StopReason, measures: Measures
) -> tuple[StopReason, Measures]:
    """A row midway between two centres goes to the lower number, so renumbering can move rows.
    They move to heavier clusters, and a descent only lowers the error, so this ends."""
    while True:
        numbers = canonical_order(measures.weights, descent.partition.centres())
        if numbers == sorted(numbers):
            return reason, measures
        order = np.array(numbers)
        descent.partition.renumber(order)
        descent.assign()
        if not descent.moved:
            return reason, measures.reordered(order)
        if reason == "no_change":  # the centres are no longer their clusters' means
            reason = descent.run()
        measures = descent.partition.measure()


def order_like(centres: Array, earlier: Array) -> Array:
    """The order in which centres best take the numbers of earlier ones."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed
    from scipy.spatial.distance import cdist

    table = cdist(*np.split(sketch(np.vstack([earlier, centres])), 2), "sqeuclidean")
    return np.asarray(linear_sum_assignment(table)[1])
