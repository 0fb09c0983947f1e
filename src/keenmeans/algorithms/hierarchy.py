"""A start for thousands of centres: split the rows top-down, so that each meets only a few."""

import math

import numpy as np

from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import distinct_random, quick_plus_plus
from keenmeans.arrays import Array, Doubles, by_label, sums_by_label
from keenmeans.points.protocol import Points
from keenmeans.simd.threads import run

_MOST_BRANCHES, _MOST_LEAVES = 72, 128
_ROWS_PER_BRANCH, _ROWS_PER_LEAF = 200, 256  # more are sampled
_BRANCH_ITERATIONS, _LEAF_ITERATIONS = 6, 5
_NOT_FAR = 0.998


def hierarchical(points: Points, k: int, random: np.random.RandomState) -> Array:
    if k <= _MOST_LEAVES:
        seeds = points.take(quick_plus_plus(points, k, random, Observer()))
        return _trained(points, seeds, _LEAF_ITERATIONS)
    return _split(_sample(points, _ROWS_PER_LEAF * k, random), k, random)


def _sample(points: Points, size: int, random: np.random.RandomState) -> Points:
    if points.shape[0] <= 1.5 * size:
        return points
    rows, counts = np.unique(points.draw(random.random_sample(size)), return_counts=True)
    return points.subset(rows, counts.astype(np.float64))


def _trained(points: Points, centres: Array, iterations: int) -> Array:
    partition = quiet_descent(points, centres, iterations - 1)
    partition.move_to_means()
    return partition.centres()


def _from_random(points: Points, k: int, iterations: int, random: np.random.RandomState) -> Array:
    return _trained(points, points.take(distinct_random(points, k, random, Observer())), iterations)


def _split(points: Points, k: int, random: np.random.RandomState) -> Array:
    if k <= _MOST_LEAVES:
        return _from_random(points, k, _LEAF_ITERATIONS, random)
    levels = math.ceil(math.log(k) / math.log(_MOST_BRANCHES))
    count = math.ceil(k ** (1 / levels))
    sample = _sample(points, _ROWS_PER_BRANCH * count, random)
    partition = quiet_descent(points, _from_random(sample, count, _BRANCH_ITERATIONS, random), 0)
    labels, distances = np.asarray(partition.labels()), partition.distances()
    weights = points.weights()
    del partition
    order = by_label(labels)
    order = order if weights is None else order[weights[order] > 0]
    sizes = np.bincount(labels[order], minlength=count)
    members = np.split(order, sizes.cumsum()[:-1])
    # A far row needs just one centre.
    far = np.quantile(distances[order], _NOT_FAR, method="lower") or 1
    squares = np.square(distances.clip(0, far) / far) * (1 if weights is None else weights)
    shares = _apportion(k, sums_by_label(labels, squares, count), sizes)
    if shares.max() == k:  # the rows don't part
        return _from_random(points, k, 1, random)
    seeds, found = random.randint(2**31, size=count), {}

    def split_branch(_: int, start: int, stop: int) -> None:
        for branch in range(start, stop):
            rows = members[branch]
            part = points.subset(rows, None if weights is None else weights[rows])
            part.threads = 1
            found[branch] = _split(part, int(shares[branch]), np.random.RandomState(seeds[branch]))

    spans = [(branch, branch + 1) for branch in np.argsort(-shares).tolist() if shares[branch]]
    run(split_branch, spans, points.threads)
    return np.vstack([found[branch] for branch in sorted(found)])


def _apportion(k: int, errors: Doubles, sizes: Array) -> Array:
    """Centres in proportion to the errors, at least one to each branch, and none beyond its rows.
    If all have too few rows, the largest takes the rest."""
    shares = np.minimum(sizes, 1)
    while (left := k - shares.sum()) and (room := shares < sizes).any():
        claims = (errors + 1e-300) * room
        more = np.diff(np.rint(claims.cumsum() / claims.sum() * left), prepend=0).astype(int)
        shares = np.minimum(shares + more, sizes)
    shares[sizes.argmax()] += k - shares.sum()
    return np.asarray(shares)
