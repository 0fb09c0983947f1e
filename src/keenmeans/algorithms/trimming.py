"""Trimmed k-means (Cuesta-Albertos, Gordaliza and Matrán 1997): starts and refinement that far
rows can't mislead."""

from functools import partial

import numpy as np

from keenmeans.algorithms.breathing import twins
from keenmeans.algorithms.incumbent import Incumbent
from keenmeans.algorithms.refinement import Effort, explore_summary
from keenmeans.arrays import Array
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.protocol import TRIMMED
from keenmeans.points.ruled.trimmed import TrimmedPartition, allowance, find_cutoff

_LANDMARKS_EACH, _LEAST_LANDMARKS, _MOST_LANDMARKS = 6, 48, 2048


def trimmed(points: DensePoints, share: float) -> DensePoints:
    return points.under(partial(TrimmedPartition, share=share))


def _without(points: DensePoints, rows: Array) -> DensePoints:
    weights = points.given_weights()
    weights[rows] = 0
    return DensePoints(points.matrix, weights, points.cosine, points.threads)


def likely_inliers(
    points: DensePoints, k: int, share: float, random: np.random.RandomState
) -> DensePoints:
    """With no weight on the rows that lie farthest from a few random ones. Those are in two sets,
    and a row must be near both, so that an outlier which is drawn does not vouch for itself."""
    count = min(max(_LANDMARKS_EACH * k, _LEAST_LANDMARKS), max(_MOST_LANDMARKS, k))
    drawn = random.permutation(np.unique(points.draw(random.random_sample(2 * count))))
    if len(drawn) < 2:
        return points
    gaps = np.maximum(*(points.own_distances(points.take(drawn[at::2])) for at in (0, 1)))
    weights = points.weights()
    cutoff = find_cutoff(gaps, weights, allowance(share, len(gaps), weights))
    return points if cutoff is None else _without(points, gaps > cutoff)


def _evict_strays(points: DensePoints, best: Incumbent, random: np.random.RandomState) -> bool:
    """A tight clump of far rows holds on to a centre. Trimming it instead puts about as much
    weight back at the cut-off, so try that wherever a split might gain more."""
    evicted, most = False, len(best.result.centres) // 2
    while most and best.result.rule and (radii := best.measures.radii).any():
        weights, unit = best.measures.weights / best.measures.weights.max(), radii.max()
        errors = weights * (radii / unit) ** 2
        losses = weights * min(best.result.rule.cutoff / unit, 1e100) ** 2 - errors
        losses[weights > np.median(weights) * 3 / 4] = np.inf
        count = int(np.sum(np.sort(losses)[:most] < np.sort(errors)[::-1][:most]))
        if not count:
            break
        centres, cost = best.result.centres.copy(), best.measures.cost
        centres[np.argsort(losses)[:count]] = twins(points, centres, best.measures, count, random)
        best.offer(centres)
        evicted, most = evicted or best.measures.cost < cost, count // 2
    return evicted


def refine_trimmed(
    inliers: DensePoints,
    points: DensePoints,
    best: Incumbent,
    effort: Effort,
    random: np.random.RandomState,
) -> None:
    """The usual search, on rows that are known to have no outliers among them."""
    best.release()
    best.offer(explore_summary(inliers, best.result.centres, effort, random))
    if _evict_strays(inliers, best, random) or effort.recombines:
        best.release()
        kept = _without(points, best.result.labels == TRIMMED)
        best.offer(explore_summary(kept, best.result.centres, effort, random))
