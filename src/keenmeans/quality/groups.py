"""How many separate groups a partition's clusters are, by the valleys between neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.quality.halves import Halves
from keenmeans.quality.indices import bic_gains
from keenmeans.quality.sample import Clusters
from keenmeans.quality.valleys import Valleys, between_neighbours

# The level of a valley between two groups, and within one, and the separation that says neither.
_TWO_GROUPS, _ONE_GROUP, _EVEN_SEPARATION = 0.55, 0.9, 1.9
_MOST_FOR_SEPARATION = 2.0
_SCEPTICISM, _SCEPTICISM_ROWS = 1.0, 12  # k-means puts borders in chance gaps, most among few rows
_HIDES, _HIDES_IF_BIC_AGREES = 5.0, 1.5
CERTAIN = 3.0
SOME_SUPPORT = 1.5  # with less, a partition has nothing over a single cluster
FEWEST_ROWS = 3  # fewer are strays, and no group


def evidence(clusters: Clusters, valleys: Valleys) -> Doubles:
    """Roughly the log odds that each pair is two groups."""
    levels, sizes = valleys.levels, clusters.sizes[valleys.pairs]
    odds = valleys.misfit(_ONE_GROUP) * (levels < _ONE_GROUP)
    odds -= valleys.misfit(_TWO_GROUPS) * (levels > _TWO_GROUPS)
    apart = np.log(np.maximum(valleys.separations, 0.5) / _EVEN_SEPARATION)
    odds += np.clip(np.sqrt(2 / (1 / sizes).sum(1)) * apart, -CERTAIN, _MOST_FOR_SEPARATION)
    odds -= _SCEPTICISM + _SCEPTICISM_ROWS / sizes.min(1)
    return np.where(sizes.min(1) < FEWEST_ROWS, -0.1, odds)


def hiding(halves: Halves) -> Array:
    """The clusters that hold more than one group."""
    odds = evidence(halves.pieces, halves.valleys)
    bic_agrees = bic_gains(halves.pieces, halves.valleys.pairs) > 0
    return np.asarray(halves.cut[odds > np.where(bic_agrees, _HIDES_IF_BIC_AGREES, _HIDES)])


class Joiner:
    """Sets of clusters, each named by one of them."""

    def __init__(self, k: int) -> None:
        self.names = np.arange(k)

    def join(self, pairs: Array) -> Iterator[int]:
        """Yields the place of each pair that was not yet in one set."""
        for place, (one, other) in enumerate(pairs.tolist()):
            if self.names[one] != self.names[other]:
                self.names[self.names == self.names[other]] = self.names[one]
                yield place


def joined(k: int, pairs: Array) -> Array:
    """For each cluster, the number of its set once these pairs are joined."""
    joiner = Joiner(k)
    list(joiner.join(pairs))
    return np.asarray(np.unique(joiner.names, return_inverse=True)[1])


class Borders(NamedTuple):
    valleys: Valleys
    odds: Doubles
    weakest: Doubles  # the odds of the k - 1 weakest that link all clusters

    @property
    def support(self) -> float:
        """Each clear border adds, and each that cuts through a group takes away."""
        return float(self.weakest.clip(-CERTAIN, CERTAIN).sum())

    def groups(self) -> Array:
        """For each cluster, the number of its group, once doubtful borders are gone."""
        return joined(len(self.weakest) + 1, self.valleys.pairs[self.odds < 0])


def borders(clusters: Clusters) -> Borders:
    k, valleys = len(clusters.centres), between_neighbours(clusters)
    odds = evidence(clusters, valleys)
    order, weakest = odds.argsort(), np.full(k - 1, np.inf)  # for clusters that are no neighbours
    links = odds[order[list(Joiner(k).join(valleys.pairs[order]))]]
    weakest[: len(links)] = links
    return Borders(valleys, odds, weakest)
