"""Signs that groups are not round."""

import numpy as np

from keenmeans.quality.indices import distances_between
from keenmeans.quality.sample import Clusters

_CHORDS, _MOST_ROWS, _MOST_VALUES = 300, 1500, 1 << 17
_NEIGHBOUR = 4
_MANY_VOIDS, _MANY_STRAYS = 0.05, 0.04


def stray_beyond_means(clusters: Clusters) -> bool:
    """Whether many rows are nearer to another cluster's mean, so that k-means can't find these."""
    nearest = distances_between(clusters.rows, clusters.centres).argmin(1)
    strays = nearest != np.arange(len(clusters.centres)).repeat(clusters.sizes)
    return bool(np.average(strays, weights=clusters.weights) > _MANY_STRAYS)


def has_voids(clusters: Clusters, random: np.random.RandomState) -> bool:
    """Whether many chords, between two rows of a cluster, have a midpoint farther from any row than
    both ends are from their fourth neighbours. Where rows lie at least as thickly at the midpoint
    as at one end, the chance of that is about 1%, in any number of columns."""
    count, running = len(clusters.rows), clusters.weights.cumsum()
    if count <= 2 * _NEIGHBOUR or clusters.rows.shape[1] == 1:
        return False
    ones = running.searchsorted(random.random_sample(_CHORDS) * running[-1])
    owners = clusters.starts.searchsorted(ones, "right") - 1
    others = clusters.starts[owners] + random.randint(clusters.sizes[owners])
    most = min(_MOST_ROWS, _MOST_VALUES // clusters.rows.shape[1])
    rows = clusters.rows[np.unique(np.r_[ones, others, random.permutation(count)[:most]])]
    ends = clusters.rows[np.r_[ones, others]]
    table = distances_between(np.vstack([ends, (ends[:_CHORDS] + ends[_CHORDS:]) / 2]), rows)
    table, nearest = table[:-_CHORDS].reshape(2, _CHORDS, -1), table[-_CHORDS:].min(1)
    voids = np.flatnonzero(((table < nearest[:, None]).sum(2, np.int32) > _NEIGHBOUR).all(0))
    repeated = (np.count_nonzero(table[:, voids] == 0, 2) > _NEIGHBOUR).all(0)
    return bool(np.count_nonzero(~repeated) > _MANY_VOIDS * _CHORDS)
