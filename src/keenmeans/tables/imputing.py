"""Filling a row's missing cells from rows like it. One value for a whole column would put those
rows between the groups, or make a group of them."""

import numpy as np

from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import greedy_plus_plus
from keenmeans.arrays import Array, Doubles
from keenmeans.inputs import as_points

_MOST_DONORS, _ROWS_EACH, _MOST_ROWS, _MOST_VALUES = 64, 8, 3000, 1 << 20
_ROUNDS, _ITERATIONS = 3, 5
_FEW_MISSING, _LEAST_FULL, _HARDLY = 0.12, 0.25, 0.02
_BLOCK_VALUES = 1 << 20


def _fuller(missing: Doubles) -> Array:
    return np.asarray(missing <= max(_FEW_MISSING, np.quantile(missing, _LEAST_FULL)))


def find_donors(values: Array) -> Doubles:
    """Complete, typical rows: the centres of a sample's small clusters. The first rounds take only
    the fuller rows, so that no donor stands where the columns' means put the others."""
    random, most = np.random.RandomState(0), min(_MOST_ROWS, 1 + _MOST_VALUES // values.shape[1])
    known = values[np.random.default_rng(0).choice(len(values), min(len(values), most), False)]
    present = ~np.isnan(known)
    donors = np.nansum(known, 0, np.float64, keepdims=True) / present.sum(0).clip(1)
    k, fuller = min(_MOST_DONORS, 1 + len(known) // _ROWS_EACH), _fuller(1 - present.mean(1))
    for left in reversed(range(1 if present.all() else _ROUNDS)):
        taken = fuller if left else slice(None)
        rows = known[taken].copy()
        if not present.all():
            fill(rows, donors)
        points = as_points(rows)
        seeds = points.take(greedy_plus_plus(points, min(k, len(rows)), random, Observer()))
        partition = quiet_descent(points, seeds, _ITERATIONS)
        donors = partition.centres()
        if left:
            donors = _known_means(rows, present[taken], partition.labels(), donors)
    return np.asarray(donors, np.float64)


def _known_means(rows: Array, present: Array, labels: Array, donors: Array) -> Array:
    """Of the clusters that have some known cell in every column, if there are any."""
    members = np.equal.outer(np.arange(len(donors)), labels).astype(float)
    counts, sums = members @ present, members @ (rows * present)
    whole = counts.all(1)
    return np.asarray(sums[whole] / counts[whole]) if whole.any() else donors


def witnesses(values: Array, donors: Array, missing: Doubles) -> Array:
    """The numbers of the rows that may show how many groups there are. `missing` is each row's
    share of imputed cells. Those pile up at their donors, which would look like groups, so only
    the fuller rows count; and the rest only where hardly any full row is like them."""
    full = _fuller(missing)
    nearest = as_points(values).nearest(
        donors.astype(values.dtype if values.dtype == "f4" else "f8")
    )
    counts, fulls = (np.bincount(nearest, each, len(donors)) for each in (None, full))
    unseen = (fulls < _HARDLY * full.mean() * counts) & (counts * full.mean() >= _ROWS_EACH / 2)
    return np.flatnonzero(full | unseen[nearest])


def fill(values: Array, donors: Array) -> None:
    """In place, from the donor that is nearest in the cells that a row has."""
    origin = donors.mean(0, np.float64)
    unit = np.abs(donors - origin).max() or 1
    near, step = (donors - origin) / unit, 1 + _BLOCK_VALUES // max(donors.shape)
    for first in range(0, len(values), step):
        block = values[first : first + step]
        rows = np.flatnonzero(np.isnan(block).any(1))
        absent = np.isnan(block[rows])
        known = np.where(absent, 0, (block[rows] - origin) / unit)
        nearest = (~absent @ np.square(near).T - 2 * known @ near.T).argmin(1)
        block[rows] = np.where(absent, donors[nearest], block[rows])
