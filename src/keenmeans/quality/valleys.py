"""Whether two clusters are two groups: do the rows thin out between them?

Seen along any line, one group with a convex outline and a single peak never does, whatever its
scale, its stretch or its number of columns.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.valleys import BETWEEN, Pairs, Room, survey_pairs
from keenmeans.quality.indices import distances_between
from keenmeans.quality.sample import Clusters
from keenmeans.simd.threads import default_threads, spread

_NEIGHBOURS, _AROUND = 6, 8
_TINY = 1e-300


class Valleys(NamedTuple):
    """Counts are of equal rows. An exposure is the count that a density of 1 would give."""

    pairs: Array  # (pairs, 2)
    separations: Doubles  # 1.3 for the halves of a Gaussian, and 1.7 for those of a uniform group
    peak_counts: Doubles
    peak_exposures: Doubles
    counts: Doubles
    exposures: Doubles

    @property
    def levels(self) -> Doubles:
        """The density between the two, as a share of the harmonic mean of theirs."""
        return self.counts / self.exposures * self.peak_exposures / self.peak_counts

    def misfit(self, level: float) -> Doubles:
        """The log likelihood lost if that is the true level."""
        rate = (self.peak_counts + self.counts) / (self.peak_exposures + level * self.exposures)
        peaks = self.peak_counts * np.log(self.peak_counts / (rate * self.peak_exposures))
        between = self.counts * np.log((self.counts + _TINY) / (rate * level * self.exposures))
        return np.asarray(np.abs(peaks + between))


def survey(clusters: Clusters, ends: Array) -> Valleys:
    """Each line of `ends` has a pair, and then any other clusters around its border."""
    pairs = Pairs(*clusters, ends, np.zeros((len(ends), 3, 3)), np.zeros(len(ends)))
    sizes = clusters.sizes[ends[:, :2]].sum(1)
    most = sizes.max(initial=0)

    def work(_: int, start: int, stop: int) -> None:
        room = Room(np.empty(most), np.empty(most), np.empty(ends.shape[1]))
        survey_pairs(pairs, room, start, stop)

    cost = sizes.sum() * ends.shape[1] * (10 + clusters.rows.shape[1] / 2)
    spread(work, len(ends), cost, default_threads())
    weights, squares, widths = pairs.windows.T
    seen = (weights[0] > 0) & (weights[1] > 0)  # other pairs get counts that say nothing
    weights, widths = np.where(seen, weights, 1e-9), np.where(seen, widths, 1)
    units = np.where(seen, squares / np.maximum(weights, _TINY), 1)
    units[BETWEEN] = np.where(units[BETWEEN] > 0, units[BETWEEN], np.minimum(units[0], units[1]))
    counts, (left, right, _) = weights / units, weights / widths
    peaks = (left + right) ** 2 / (right**2 / counts[0] + left**2 / counts[1])
    exposures = peaks * (1 / left + 1 / right) / 2, counts[BETWEEN], (widths / units)[BETWEEN]
    return Valleys(ends[:, :2], pairs.separations, peaks, *exposures)


def between_neighbours(clusters: Clusters) -> Valleys:
    """For each cluster and its few nearest, but for pairs with another cluster between them."""
    k, squares = len(clusters.centres), distances_between(clusters.centres, clusters.centres) ** 2
    np.fill_diagonal(squares, np.inf)
    nearest = np.argsort(squares, axis=1)[:, : min(k - 1, 2 * _AROUND)]
    others = nearest[:, :_NEIGHBOURS].ravel()
    ones = np.arange(k).repeat(len(others) // k)
    _, distinct = np.unique(
        np.minimum(ones, others) * k + np.maximum(ones, others), return_index=True
    )
    ones, others = ones[distinct, None], others[distinct, None]
    around = nearest[ones[:, 0]]
    detours = squares[ones, around] + squares[others, around]  # these order them from the midpoint
    adjacent = ~(detours < squares[ones, others]).any(1)
    around = np.take_along_axis(around, np.argsort(detours)[:, : min(k - 2, _AROUND)], axis=1)
    return survey(clusters, np.hstack([ones, others, around])[adjacent])
