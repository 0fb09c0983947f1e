"""Rows that lie far from every group."""

import math

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.quality.examination import Examination
from keenmeans.quality.groups import FEWEST_ROWS
from keenmeans.quality.indices import distances_between

# Beyond the upper quartile of a cluster's distances by this many quartile ranges, and this many
# radii out. For a Gaussian that is over eight deviations.
_RANGES, _RADII = 9.0, 2.5
_SPARE, _MOST_TRIMMED = 1.25, 0.9
_TABLE = 1 << 21
_STRAY_SHARE = 0.01  # of the median cluster's size


def _fences(seen: Examination) -> Doubles:
    labels, distances = seen.stage.labels[seen.sampled], seen.stage.distances[seen.sampled]
    order = np.lexsort((distances, labels))
    running = (seen.sample.weights / seen.clusters.totals[labels])[order].cumsum()
    low, high = (
        distances[order[running.searchsorted(np.arange(len(seen.names)) + share)]]
        for share in (0.25, 0.75)
    )
    ranges = max(_RANGES, math.log(len(seen.stage.labels)))  # more rows reach farther by chance
    return np.asarray(np.maximum(high + ranges * (high - low), _RADII * seen.stage.measures.radii))


def find_outliers(seen: Examination) -> tuple[Array, Array]:
    """The rows' numbers, and the clusters that hold nothing else."""
    stage, fences = seen.stage, _fences(seen)
    sizes = np.bincount(stage.labels)
    small = (sizes < FEWEST_ROWS) | (sizes < _STRAY_SHARE * np.median(sizes))
    strays = np.flatnonzero(small)[: len(sizes) * (2 * sizes[small].sum() < sizes.sum())]
    if len(strays):
        gaps = distances_between(stage.centres[strays], stage.centres[~small])
        strays = strays[(gaps > fences[~small]).all(1)]
        fences[strays] = -1
    far = np.flatnonzero(stage.distances > fences.min())
    far = far[stage.distances[far] > fences[stage.labels[far]]]
    # A row of a wide group may be labelled with a tight one.
    parts = np.array_split(far, 1 + len(far) * len(fences) // _TABLE) if len(far) else []
    beyond = [(seen.points.subset(part).distances(stage.centres) > fences).all(1) for part in parts]
    return far[np.concatenate(beyond)] if beyond else far, strays


def suggested_trim(seen: Examination, rows: Array, trimmed: float) -> float:
    """Enough for these rows too, with some to spare, and rounded up to one digit."""
    weights = seen.points.weights()
    share = (
        len(rows) / len(seen.stage.labels)
        if weights is None
        else weights[rows].sum() / weights.sum()
    )
    share = trimmed + (1 - trimmed) * _SPARE * max(share, 1e-9)
    step = 10.0 ** math.floor(math.log10(share))
    return min(math.ceil(share / step) * step, _MOST_TRIMMED)
