"""Rousseeuw's silhouettes (1987), exact, in memory that grows only with the rows."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, by_label, stratified, sums_by_label
from keenmeans.kernels.silhouette import WIDTH
from keenmeans.points.dense.pairs import pair_sums
from keenmeans.points.memory import MemoryPoints

_TABLE = 1 << 21  # distances held at once
_MOST_PADDING, _LEAST_QUOTA = 4, 20
_ONLY_ROUNDING = 1e-15


class Means(NamedTuple):
    """Each row's mean distances, in any one unit. Both are 0 for a row alone in its cluster."""

    within: Doubles
    nearest: Doubles  # to the rows of the cluster for which that is least

    @property
    def silhouettes(self) -> Doubles:
        larger = np.maximum(self.within, self.nearest)
        return np.asarray((self.nearest - self.within) / np.where(larger > 0, larger, 1))


def mean_distances(
    points: MemoryPoints, labels: Array, weights: Doubles, table: Doubles | None = None
) -> Means:
    """For at least two labels, from 0 up, of which none is unused. A few rows that are
    labelled many times may bring the `table` of their distances."""
    totals, dense = sums_by_label(labels, weights), isinstance(points.matrix, np.ndarray)
    if table is not None:
        members = np.equal.outer(labels, np.arange(len(totals))) * weights[:, None]
        own, nearest = _own_and_nearest(table @ members, labels, totals)
    elif points.cosine:
        own, nearest = _by_cosine(points, labels, weights, totals)
    elif dense and WIDTH * len(totals) <= _MOST_PADDING * len(labels):
        own, nearest = pair_sums(points.matrix, labels, weights, points.threads)
    else:
        own, nearest = _by_table(points, labels, weights, totals)
    fellows = totals[labels] - weights
    return Means(own / np.where(fellows > 0, fellows, np.inf), nearest * (fellows > 0))


def sampled_silhouettes(
    points: MemoryPoints, labels: Array, size: int, random: np.random.RandomState
) -> tuple[Array, Doubles, Doubles]:
    """Take its share of each cluster, and some rows of even the rarest. Returns those rows'
    numbers, how many each stands for, and their silhouettes."""
    sizes = np.bincount(labels)
    quotas = np.rint(sizes * (size / len(labels))).clip(
        np.clip(size // len(sizes), 2, _LEAST_QUOTA)
    )
    rows = stratified(labels, quotas, random)
    weights = (sizes / np.minimum(quotas, sizes))[labels[rows]]
    return rows, weights, mean_distances(points.subset(rows), labels[rows], weights).silhouettes


def _own_and_nearest(sums: Doubles, labels: Array, totals: Doubles) -> tuple[Doubles, Doubles]:
    """`sums` has a line for each of these rows, and a column for each cluster."""
    mine, means = (np.arange(len(labels)), labels), sums / totals
    means[mine] = np.inf
    return sums[mine], means.min(1)


def _by_table(points: MemoryPoints, labels: Array, weights: Doubles, totals: Doubles) -> Doubles:
    order, found = by_label(labels), np.empty((2, len(labels)))
    points, labels, weights = points.subset(order), labels[order], weights[order]
    step, starts = max(1, _TABLE // max(points.shape)), labels.searchsorted(range(len(totals)))
    for first in range(0, len(order), step):
        some = np.arange(first, min(first + step, len(order)))
        table = points.distances(points.take(some).astype(np.float64))
        table *= weights[:, None]
        sums = np.add.reduceat(table, starts).T
        found[:, order[some]] = _own_and_nearest(sums, labels[some], totals)
    return found


def _by_cosine(points: MemoryPoints, labels: Array, weights: Doubles, totals: Doubles) -> Doubles:
    """1 - cos is linear in each unit row, so a cluster's sum stands for all its rows. A zero row
    is at 1 from every other."""
    from scipy.sparse import csr_array  # the command starts sooner without

    factors, found = points.frame.factors, np.empty((2, len(labels)))
    members = csr_array((factors * weights, (labels, np.arange(len(labels)))))
    directions, step = (members @ points.matrix).T, max(1, _TABLE // len(totals))
    for first in range(0, len(labels), step):
        some = slice(first, first + step)
        dots = points.matrix[some] @ directions
        sums = totals - factors[some, None] * (dots.toarray() if hasattr(dots, "nnz") else dots)
        sums[sums < _ONLY_ROUNDING * totals] = 0
        found[:, some] = _own_and_nearest(sums, labels[some], totals)
    found[0] -= weights * (factors == 0)
    return found
