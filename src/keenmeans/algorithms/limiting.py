"""K-means with size limits (Bradley, Bennett and Demiriz 2000): its starts and its refinement."""

from functools import partial
from typing import NamedTuple, cast

import numpy as np

from keenmeans.algorithms.breathing import beside
from keenmeans.algorithms.lloyd import hasty_descent
from keenmeans.algorithms.refinement import EFFORTS, Effort
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array, Doubles, stratified
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.protocol import Measures
from keenmeans.points.ruled.balancing import Limits
from keenmeans.points.ruled.limited import LimitedPartition

_SETTLING, _TRYING, _FINISHING = 24, 10, 200  # iterations
MOST_CLUSTERS = 5000  # the search keeps 36 bytes for each pair
_THINNER = 4  # than the summary of a fit without limits, since an iteration costs more
_GROWTH = 8
_WORK = 6e6  # bounds the trials of a large fit
_JITTER = 0.5  # of the prices' spread, so that trials differ


class _Trial(NamedTuple):
    centres: Array
    measures: Measures
    prices: Doubles


def as_limits(points: DensePoints, settings: Settings) -> Limits:
    """Or a ValueError that says why they can't be kept."""
    rows, k = points.shape[0], settings.n_clusters
    if points.weighted:
        raise ValueError("Size limits count rows, so they can't be combined with row weights.")
    if k > MOST_CLUSTERS:
        raise ValueError(f"Size limits take up to {MOST_CLUSTERS:,} clusters, not {k:,}.")
    if settings.rules.balanced:
        return Limits(rows // k, -(-rows // k))
    fewest, most = int(settings.rules.size_min or 1), int(settings.rules.size_max or rows)
    if k * fewest > rows:
        raise ValueError(
            f"{k:,} clusters of at least {fewest:,} need {k:,} x {fewest:,} = {k * fewest:,} rows, "
            f"but there are {rows:,}. The minimum can be {rows // k:,} at most."
        )
    if k * most < rows:
        raise ValueError(
            f"{k:,} clusters of at most {most:,} hold {k:,} x {most:,} = {k * most:,} rows, but "
            f"there are {rows:,}. Raise the maximum to {-(-rows // k):,}, or the number of "
            f"clusters to {-(-rows // most):,}."
        )
    return Limits(fewest, min(most, rows))


def limited(points: DensePoints, limits: Limits) -> DensePoints:
    return points.under(partial(LimitedPartition, limits=limits))


def _even_sample(
    points: DensePoints,
    labels: Array,
    limits: Limits,
    k: int,
    size: int,
    random: np.random.RandomState,
) -> DensePoints:
    """The same share of each cluster, and a row of even the smallest, under limits to scale."""
    if len(labels) < 2 * size:
        return limited(points, limits)
    quotas = np.diff(np.bincount(labels).cumsum() * size // len(labels), prepend=0)
    rows = stratified(labels, quotas.clip(1), random)
    some = DensePoints(points.matrix[rows], None, points.cosine, points.threads)
    return limited(some, limits.scaled(len(labels), len(rows), k))


def _try(points: DensePoints, centres: Array, iterations: int) -> _Trial:
    partition = cast(LimitedPartition, hasty_descent(points, centres, iterations))
    return _Trial(partition.centres(), partition.measure(), partition.prices())


def best_start(
    points: DensePoints,
    limits: Limits,
    labels: Array,
    starts: list[Array],
    efforts: tuple[str, ...],
    random: np.random.RandomState,
) -> Array:
    """Try the starts under the limits, and refine the best. `labels` guide the sample."""
    k, most = len(starts[0]), EFFORTS[efforts[-1] if efforts else "standard"]
    sample = _even_sample(points, labels, limits, k, most.summary_size(k) // _THINNER, random)
    best = min((_try(sample, each, _SETTLING) for each in starts), key=_cost)
    for effort in efforts:
        best = _relocate(sample, best, EFFORTS[effort], random)
    centres, size = best.centres, sample.shape[0]
    while efforts and size < len(labels):  # on ever more of the rows, and at last on all
        size *= _GROWTH
        sample = _even_sample(points, labels, limits, k, size, random)
        centres, size = hasty_descent(sample, centres, _FINISHING).centres(), sample.shape[0]
    return centres


def _cost(trial: _Trial) -> float:
    return trial.measures.cost


def _relocate(
    points: DensePoints, best: _Trial, effort: Effort, random: np.random.RandomState
) -> _Trial:
    """A low price means that a centre has to reach for its rows, and a high one that it turns
    rows away. So move the cheapest centres beside the dearest: many at first, and then fewer."""
    k = len(best.centres)
    count, idle = max(1, k // 4), 0
    affordable = int(
        _WORK * effort.pace.breaths**2 / (points.shape[0] * k * (points.shape[1] + 32))
    )
    for _ in range(min(2 * effort.pace.breaths, 1 + affordable)):
        if idle > 2 * effort.pace.patience or k == 1 or not np.ptp(best.prices):
            break
        prices = (best.prices - best.prices.min()) / np.ptp(best.prices)
        order = np.argsort(prices + random.normal(0, _JITTER * prices.std(), k))
        centres, dearest = best.centres.copy(), order[-count:]
        centres[order[:count]] = beside(
            points, centres[dearest], best.measures.radii[dearest], random
        )
        trial = _try(points, centres, _TRYING)
        if trial.measures.cost < (1 - effort.pace.worth) * best.measures.cost:
            idle = 0
        else:
            count, idle = max(1, count // 2), idle + (count == 1)
        best = min(best, trial, key=_cost)
    return best
