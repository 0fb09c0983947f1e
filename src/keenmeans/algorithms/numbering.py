"""One numbering for each partition: by falling weight, then by centre."""

import numpy as np

from keenmeans.algorithms.lloyd import Descent
from keenmeans.algorithms.results import StopReason
from keenmeans.arrays import Array, Doubles
from keenmeans.points.protocol import Measures

_GRID = 2.0**30  # coordinates that agree this closely differ only by the order of their sums


def canonical_order(weights: Doubles, centres: Array) -> Array:
    order = np.argsort(-weights, kind="stable")
    if (np.diff(weights[order]) < 0).all():
        return order
    halves = centres / np.float64(2)  # whose differences can't overflow
    offsets = halves - halves.min(0)
    coarse = np.rint(offsets / (offsets.max() or 1) * _GRID)
    return np.lexsort((*centres.T[::-1], *coarse.T[::-1], -weights))


def renumber(
    descent: Descent, reason: StopReason, measures: Measures
) -> tuple[StopReason, Measures]:
    """A row midway between two centres goes to the lower number, so renumbering can move rows.
    They move to heavier clusters, and a descent only lowers the error, so this ends."""
    while True:
        order = canonical_order(measures.weights, descent.centres)
        if (np.diff(order) > 0).all():
            return reason, measures
        descent.partition.renumber(order)
        descent.assign(descent.centres[order])
        if not descent.moved:
            return reason, Measures(measures.weights[order], measures.errors[order], measures.cost)
        if reason == "no_change":  # the centres are no longer their clusters' means
            reason = descent.run()
        measures = descent.partition.measure()
