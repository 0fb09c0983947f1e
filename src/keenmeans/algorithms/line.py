"""The exact optimum for one column, in time and memory that hardly depend on k.

Clusters are given a price, which is adjusted until the best purchase has k of them (Grønlund et
al. 2017).
"""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.line import Line, price_cuts, trace_cuts
from keenmeans.points.frame import exact_scale
from keenmeans.points.protocol import Points
from keenmeans.simd.threads import split

_CUT_COST = 200
_GUESSES = 4
_LEAST_ERROR, _LEAST_WEIGHT = 1e-9, 1e-13  # beside the sums that they are differences of
_COARSE_CUTS, _LEAST_COARSE = 64, 4096


class _Cuts(NamedTuple):
    """The best for their number."""

    places: Array
    gain: float


def optimal_centres(points: Points, k: int) -> tuple[Doubles | None, bool]:
    """The centres, or None if there are fewer than k distinct values; and whether they are sure
    to be the best, which weights or scales too far apart for float64's sums can put in doubt."""
    values, weights = _distinct(points)
    if len(values) < k:
        return None, False
    scale = exact_scale(max(-values[0], values[-1]))
    values *= scale
    sums, running, forced = _running_sums(values, weights, k)
    price = None
    # A coarse line, with only some of the cuts, finds a price that usually suits the whole.
    if len(values) > 8 * (count := max(_COARSE_CUTS * k, _LEAST_COARSE)):
        kept = np.zeros(len(sums), bool)
        kept[values.searchsorted(np.linspace(values[0], values[-1], count))] = True
        kept[: len(values) : len(values) // count] = kept[forced] = True
        some = np.flatnonzero(kept)
        price = _safest_price(_line(sums[some], running[some], some.searchsorted(forced)), k)
    line = _line(sums, running, forced)
    cuts = _cut(line, k, price)
    clear = _error(values, weights, cuts) >= _LEAST_ERROR * _with_gain(line, cuts).gain
    sure = len(values) == k or (clear and weights.min() >= _LEAST_WEIGHT * running[-1])
    return (_means(values, weights, cuts) / scale)[:, None], bool(sure)


def _distinct(points: Points) -> tuple[Doubles, Doubles]:
    values, weights = points.take(np.arange(points.shape[0])).ravel(), points.weights()
    if weights is None:
        values, counts = np.unique(values, return_counts=True)
        return values.astype(np.float64, copy=False), counts.astype(np.float64)
    order = np.argsort(values)
    order = order[weights[order] > 0]
    values = values[order]
    firsts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return values[firsts].astype(np.float64), np.add.reduceat(weights[order], firsts)


def _offsets(values: Doubles, origins: Doubles, cuts: Array) -> Doubles:
    offsets = np.repeat(origins, np.diff(cuts))
    return np.subtract(values, offsets, out=offsets)


def _means(values: Doubles, weights: Doubles, cuts: Array) -> Doubles:
    starts = cuts[:-1]
    offsets = _offsets(values, values[starts], cuts)
    offsets *= weights
    return np.asarray(
        values[starts] + np.add.reduceat(offsets, starts) / np.add.reduceat(weights, starts)
    )


def _error(values: Doubles, weights: Doubles, cuts: Array) -> float:
    offsets = _offsets(values, _means(values, weights, cuts), cuts)
    return float(np.einsum("i,i,i", offsets, offsets, weights))


def _running_sums(values: Doubles, weights: Doubles, k: int) -> tuple[Doubles, Doubles, Array]:
    """No good cluster spans a gap that alone costs more than a known error. Such gaps are forced
    cuts. Between them values are measured from their own mean, so far ones don't swamp the sums."""
    costs = np.diff(values) ** 2
    costs *= np.minimum(weights[1:], weights[:-1])  # at most twice what joining the two costs
    dearest = np.sort(np.argpartition(costs, 1 - k)[len(costs) + 1 - k :])
    error = _error(values, weights, np.r_[0, dearest + 1, len(values)])
    forced = np.r_[0, dearest[costs[dearest] > 3 * error] + 1, len(values)]
    del costs
    sums, running = np.zeros((2, len(values) + 1))
    np.multiply(_offsets(values, _means(values, weights, forced), forced), weights, out=sums[1:])
    np.cumsum(sums, out=sums)
    np.cumsum(weights, out=running[1:])
    return sums, running, forced


def _line(sums: Doubles, weights: Doubles, forced: Array) -> Line:
    previous, queue, wins_from = np.empty((3, len(sums)), np.int32)
    profits, places = np.empty(len(sums)), np.zeros(3, np.int64)
    return Line(sums, weights, forced, profits, previous, queue, wins_from, places)


def _with_gain(line: Line, places: Array) -> _Cuts:
    sums, weights = np.diff(line.sums[places]), np.diff(line.weights[places])
    return _Cuts(places, float(np.sum(sums * sums / np.where(weights > 0, weights, np.inf))))


def _buy(line: Line, price: float) -> _Cuts:
    line.places.fill(0)
    for span in split(len(line.sums), len(line.sums) * _CUT_COST, threads=1):
        price_cuts(line, price, *span)
    return _with_gain(line, line.queue[: trace_cuts(line)][::-1].copy())


def _safest_price(line: Line, k: int) -> float | None:
    """Midway between what the last cluster gains and what one more would."""
    if len(line.forced) > k:
        return None
    fewer, more = (_with_gain(line, _cut(line, count, None)).gain for count in (k - 1, k + 1))
    return (more - fewer) / 2


def _cut(line: Line, k: int, price: float | None) -> Array:
    """At the price where cuts with too few clusters tie with cuts with too many, any that lie
    between are better. A guess is quicker while one is far off: prices fall as 1 / k^3."""
    few, many, guesses = _with_gain(line, line.forced), None, _GUESSES if price else 0
    if len(line.sums) == k + 1:
        return np.arange(k + 1)
    while len(few.places) <= k:
        if not guesses:
            many = many or _with_gain(line, np.arange(len(line.sums)))
            price = (many.gain - few.gain) / (len(many.places) - len(few.places))
        assert price is not None
        found = _buy(line, price)
        if len(few.places) < len(found.places) <= k + 1:
            few = found
        elif k + 1 < len(found.places) < (len(many.places) if many else math.inf):
            many = found
        elif many and not guesses:
            return _splice(few.places, many.places, k)
        guesses = 0 if many and few.places is not line.forced else max(guesses - 1, 0)
        price *= ((len(found.places) - 1) / k) ** 3
    return few.places


def _splice(few: Array, many: Array, k: int) -> Array:
    """Both are best at one price, and so is a path that crosses from `many` to `few` where a
    cluster of the first lies within one of the second (Aggarwal, Schieber and Tokuyama 1994)."""
    ahead = k + 1 - len(few)
    crossing = int(np.argmax(many[ahead + 1 : k + 1] <= few[1:]))
    return np.concatenate([many[: crossing + ahead + 1], few[crossing + 1 :]])
