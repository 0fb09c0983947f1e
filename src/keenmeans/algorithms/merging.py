"""Ward's merges (1963): always join the two clusters whose union adds the least error."""

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.frame import peak_of

_AT_ONCE = 1 << 18  # distances
_COLUMNS = 2048  # at once: centres may be very wide, and the kernel copies them


def squares_between(some: Array, centres: Array, unit: float, threads: int) -> Doubles:
    """Squared distances, with lengths measured in `unit`."""
    squares = np.zeros((len(some), len(centres)))
    for first in range(0, centres.shape[1], _COLUMNS):
        left, right = (
            np.ascontiguousarray(x[:, first : first + _COLUMNS]) for x in (some, centres)
        )
        with np.errstate(over="ignore"):
            table = DensePoints(left, None, False, threads).distances(right)
            squares += np.minimum(table / np.float64(unit or 1), 1e100) ** 2
    return squares


def merge_down(centres: Array, weights: Doubles, k: int, threads: int) -> Array:
    """The means of the k clusters that are left. `centres` is written to."""
    weights = np.maximum(weights / weights.max(), 1e-100)
    unit = peak_of(centres, "centres")
    partners, costs = np.empty(len(centres), np.int64), np.empty(len(centres))
    stale = np.ones(len(centres), bool)
    while len(centres) > k:
        # A merge never brings a cluster nearer, so only those who lost a partner look again.
        everyone, step = np.flatnonzero(stale), max(1, _AT_ONCE // len(centres))
        for first in range(0, len(everyone), step):
            some = everyone[first : first + step]
            table = squares_between(centres[some], centres, unit, threads)
            table /= 1 / weights[some, None] + 1 / weights
            table[np.arange(len(some)), some] = np.inf
            partners[some], costs[some] = table.argmin(1), table.min(1)
        merged, kept = np.zeros(len(centres), bool), np.ones(len(centres), bool)
        for one in np.argsort(costs, kind="stable")[: len(centres) - k].tolist():
            other = partners[one]
            if not (merged[one] or merged[other]):
                share = weights[other] / (weights[one] + weights[other])
                centres[one] = centres[one] * (1 - share) + centres[other] * share
                weights[one] += weights[other]
                merged[one] = merged[other] = True
                kept[other] = False
        stale = (merged | merged[partners])[kept]
        partners = (np.cumsum(kept) - 1)[partners[kept]]
        centres, weights, costs = centres[kept], weights[kept], costs[kept]
    return centres
