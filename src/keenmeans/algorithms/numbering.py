"""One numbering for each partition: by falling weight, then by centre."""

from itertools import pairwise

import numpy as np

from keenmeans.algorithms.lloyd import Descent
from keenmeans.algorithms.results import StopReason
from keenmeans.arrays import Array, Doubles
from keenmeans.points.protocol import Measures

_GRID = 2.0**30  # coordinates that agree this closely differ only by the order of their sums


def canonical_order(weights: Doubles, centres: Array) -> Array:
    order = np.argsort(-weights, kind="stable")
    ends = np.flatnonzero(np.diff(weights[order], append=-1)) + 1
    for start, stop in pairwise([0, *ends.tolist()]):
        if stop - start > 1:
            order[start:stop] = order[start:stop][_by_centre(centres[order[start:stop]])]
    return order


def _by_centre(centres: Array) -> list[int]:
    """By the first column that clearly differs, or else by the first that differs at all."""
    halves = centres / np.float64(2)  # whose differences can't overflow
    offsets = halves - halves.min(0)
    offsets /= offsets.max() or 1
    # As big-endian bytes, numbers that aren't negative compare in order, with no loop over columns.
    keys = np.hstack([np.rint(offsets * _GRID), offsets]).astype(">f8")
    return sorted(range(len(centres)), key=lambda centre: keys[centre].tobytes())


def renumber(
    descent: Descent, reason: StopReason, measures: Measures
) -> tuple[StopReason, Measures]:
    """A row midway between two centres goes to the lower number, so renumbering can move rows.
    They move to heavier clusters, and a descent only lowers the error, so this ends."""
    while True:
        order = canonical_order(measures.weights, descent.partition.centres())
        if (np.diff(order) > 0).all():
            return reason, measures
        descent.partition.renumber(order)
        descent.assign()
        if not descent.moved:
            return reason, Measures(measures.weights[order], measures.errors[order], measures.cost)
        if reason == "no_change":  # the centres are no longer their clusters' means
            reason = descent.run()
        measures = descent.partition.measure()
