"""Choosing k. Four indices propose, and the valleys between the clusters decide."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import numpy as np

from keenmeans.algorithms.fit import block_summary, check_rule
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import quick_plus_plus, rough_summary, summary_of
from keenmeans.algorithms.settings import Settings, check_count
from keenmeans.algorithms.sweep import Stage, extend, settle
from keenmeans.algorithms.trimming import likely_inliers
from keenmeans.arrays import Array, Doubles
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.choice import Choice
from keenmeans.quality.groups import CERTAIN, SOME_SUPPORT, borders, hiding
from keenmeans.quality.halves import halve
from keenmeans.quality.indices import bic, calinski_harabasz, davies_bouldin
from keenmeans.quality.ovals import MOST_COLUMNS, Ovals
from keenmeans.quality.sample import as_sample, count_of, group, weighty_rows
from keenmeans.quality.shape import has_voids, stray_beyond_means
from keenmeans.quality.silhouette import mean_distances

if TYPE_CHECKING:
    from keenmeans.points.device.points import DevicePoints

RANGES = 20, 40, 80, 160  # with no k_max, each is tried while there are signs of more groups
MOST_K = 1000
_ROWS_PER_CLUSTER = 3  # on average, at the least, with no k_max
_LEAST_SUMMARY, _SUMMARY_ROWS = 6000, 120
_LEAST_PAIRED, _PAIRED_ROWS = 400, 10  # for silhouettes: in all, and for each cluster
_INDICES = {"calinski_harabasz": 1, "silhouette": 1, "davies_bouldin": -1}  # -1: lower is better
_BIC_BONUS, _BEYOND_DOUBT = 4.0, 10.0
_PROBE_ITERATIONS = 10
_FETCHED = 50_000
_MOSTLY_PIECES, _HALF_PIECES = 0.75, 0.5  # groups for each cluster
_BIC_AGREES = 1.5  # with up to so many times the clusters
_MOST_ARBITRARY, _SMALLEST_SHARE = 8, 0.02


def choose(
    points: MemoryPoints | BlockPoints,
    k_max: int | None,
    random: np.random.RandomState,
    observer: Observer,
) -> Choice:
    if isinstance(points, BlockPoints):
        points = cast(MemoryPoints, block_summary(points, k_max or RANGES[-1], random))
    points = weighty_rows(points)
    if k_max is not None:
        check_count("k_max", k_max)
        if k_max > MOST_K:
            raise ValueError(f"k_max is {k_max:,}, and the limit is {MOST_K:,}.")
        return _Sweep(points, int(k_max), random).up_to(int(k_max), observer)
    most = max(points.shape[0] // _ROWS_PER_CLUSTER, min(points.shape[0], 2))
    first, *wider = sorted({min(each, most) for each in RANGES})
    sweep = _Sweep(points, first, random)
    choice = sweep.up_to(first, observer)
    for k in wider:
        if choice.k > 1 and not choice.at_end and not sweep.hides_groups(choice.k):
            break
        finer = sweep if sweep.suits(k) else _Sweep(points, k, random)
        if choice.at_end or finer.promises_more(k, choice.centres):
            sweep, choice = finer, finer.up_to(k, observer)
    return choice


def choose_under(
    settings: Settings,
    points: "MemoryPoints | BlockPoints | DevicePoints",
    random: np.random.RandomState,
    observer: Observer,
) -> Choice:
    """The choice for a fit with these settings."""
    if settings.rules.limited:
        most = settings.rules.size_max
        advice = f" Make it at least {-(-points.shape[0] // most):,}." if most else ""
        raise ValueError(f"Size limits need k, the number of clusters, to be given.{advice}")
    if settings.rules.trim:
        points = likely_inliers(check_rule(points, "trim"), RANGES[1], settings.rules.trim, random)
    if not isinstance(points, MemoryPoints | BlockPoints):  # the choice is made on the processor
        whole = points.shape[0] <= 2 * _FETCHED
        some = (
            (np.arange(points.shape[0]), points.weights())
            if whole
            else rough_summary(points, _FETCHED, RANGES[-1], random)
        )
        points = points.on_host(*some)
    return choose(points, None, random, observer)


class _Sweep:
    def __init__(self, points: MemoryPoints, k: int, random: np.random.RandomState) -> None:
        self._all_rows = points.shape[0]
        self._size = self._size_for(k)
        if self._size < self._all_rows:
            points = summary_of(points, self._size, k, random)
        self._points, self._random, self._sample = points, random, as_sample(points, random)
        self._stages: list[Stage] = []

    def _size_for(self, k: int) -> int:
        size = max(_LEAST_SUMMARY, _SUMMARY_ROWS * k)
        return size if self._all_rows > 2 * size else self._all_rows

    def suits(self, k: int) -> bool:
        """Whether it has the rows to go on to k."""
        return self._size == self._size_for(k)

    def up_to(self, most: int, observer: Observer) -> Choice:
        for k in range(len(self._stages) + 1, min(most, self._points.shape[0]) + 1):
            observer.trying(k, most)
            if not extend(self._points, self._stages, self._random):
                break
        scores, tried = self._scores(), len(self._stages)
        by_bic, *next_by_bic = (scores["bic"].argsort(kind="stable")[:3] + 1).tolist()
        proposed = [by_bic, *(_best(scores[name] * sign) for name, sign in _INDICES.items())]
        k, *others = self._rank(by_bic, proposed)
        others = [each for each in others if each > 1] or next_by_bic
        labels, groups = self._stages[k - 1].labels, np.arange(k)
        if k > 1:
            groups = borders(group(self._sample, labels)).groups()
        # A few weak borders are only overlap, and so are more if BIC finds these clusters Gaussian.
        gaussian = by_bic <= _BIC_AGREES * k and by_bic < tried
        pieces = groups.max() + 1 <= (_HALF_PIECES if gaussian else _MOSTLY_PIECES) * k
        whole = group(self._sample, groups[labels] if pieces else labels)
        is_round = not (has_voids(whole, self._random) or (pieces and stray_beyond_means(whole)))
        if pieces and not is_round:
            k, others = 1, []
        offered = k if k > 1 else self._arbitrary(scores)
        runners_up = [each for each in dict.fromkeys([offered, *others]) if each not in (1, k)]
        return Choice(
            k=k,
            runners_up=tuple(runners_up[:2]),
            offered=offered,
            at_end=k > 1 and k == most < self._points.shape[0] and bool(self._stages[-1].cost),
            separate=min(k, int(groups.max()) + 1),
            centres=self._stages[k - 1].centres,
            round=is_round,
            sampled=self._points.shape[0] if self._points.shape[0] < self._all_rows else None,
            columns={"k": np.arange(1, tried + 1), **scores},
        )

    def _scores(self) -> dict[str, Doubles]:
        count, weights = count_of(self._sample.weights), self._points.weights()
        size = max(_LEAST_PAIRED, _PAIRED_ROWS * len(self._stages))
        rows = self._random.permutation(self._points.shape[0])[:size]
        paired, masses = self._points.subset(rows), self._sample.weights[rows]
        small = len(rows) <= _LEAST_PAIRED and not paired.cosine and paired.shape[1] <= MOST_COLUMNS
        table = paired.distances(paired.take(range(len(rows))).astype(float)) if small else None

        def silhouette(stage: Stage) -> float:
            present = np.bincount(stage.labels[rows]) > 0
            if present.sum() < 2:
                return math.nan
            means = mean_distances(
                paired, (present.cumsum() - 1)[stage.labels[rows]], masses, table
            )
            return float(means.silhouettes @ masses / masses.sum())

        def of_partitions(score: Callable[[Stage], float]) -> Doubles:
            return np.array([math.nan, *map(score, self._stages[1:])])

        return {
            "inertia": np.array([stage.measures.errors.sum() for stage in self._stages]),
            "bic": self._bics(count),
            "calinski_harabasz": of_partitions(lambda stage: calinski_harabasz(stage, count)),
            "silhouette": of_partitions(silhouette),
            "davies_bouldin": of_partitions(lambda stage: davies_bouldin(stage, weights)),
        }

    def _bics(self, count: float) -> Doubles:
        """For round clusters or, at a k where that is lower, for ovals of one shape."""
        rows = self._sample.rows
        if not 1 < rows.shape[1] <= MOST_COLUMNS or not rows.any():
            return np.array([bic(stage, count) for stage in self._stages])
        ovals = Ovals(self._sample)
        both = np.array([ovals.bics(stage.labels) for stage in self._stages])
        return np.asarray(both.min(1) - both[0, 0] + bic(self._stages[0], count))

    def _rank(self, by_bic: int, proposed: list[int]) -> list[int]:
        """BIC is seldom wrong about groups of one shape, but cuts others up. So any smaller k
        competes, with half of BIC's start if the other indices all propose it."""
        merits = {1: SOME_SUPPORT + _BIC_BONUS * (by_bic == 1)}
        for k in dict.fromkeys([*proposed, *range(by_bic - 1, 1, -1)]):
            bonus = _BIC_BONUS * (k == by_bic or (proposed.count(k) == len(_INDICES)) / 2)
            if k > 1 and (k in proposed or CERTAIN * (k - 1) + bonus > max(merits.values())):
                clusters = group(self._sample, self._stages[k - 1].labels)
                edges = borders(clusters)
                merits[k] = edges.support + bonus
                if edges.weakest.min() > _BEYOND_DOUBT:  # with many columns, BIC asks too much
                    merits[1] = SOME_SUPPORT
        best = min(merits, key=lambda k: (-merits[k], k))
        merits[by_bic] -= _BIC_BONUS
        return [
            best,
            *sorted((k for k in merits if k != best and merits[k] > 0), key=lambda k: -merits[k]),
        ]

    def _arbitrary(self, scores: dict[str, Doubles]) -> int:
        """The best silhouette among a few clusters, with no tiny one if that can be had."""
        weights = [stage.measures.weights for stage in self._stages[:_MOST_ARBITRARY]]
        tiny = np.array([each.min() < _SMALLEST_SHARE * each.sum() for each in weights])
        return _best(scores["silhouette"][:_MOST_ARBITRARY] - 2 * tiny)

    def hides_groups(self, k: int) -> bool:
        return len(hiding(halve(group(self._sample, self._stages[k - 1].labels)))) > 0

    def promises_more(self, k: int, centres: Array) -> bool:
        """Whether one quick fit of k clusters beats these centres, and has many clear borders."""
        points, count = self._points, count_of(self._sample.weights)
        seeds = quick_plus_plus(points, k, self._random, Observer())
        stages = settle(points, points.take(seeds), _PROBE_ITERATIONS), settle(points, centres, 1)
        if not all(stage.measures.weights.all() for stage in stages):
            return True  # there are fewer distinct rows
        if bic(stages[0], count) >= bic(stages[1], count):
            return False
        odds = borders(group(self._sample, stages[0].labels)).odds
        return bool(np.count_nonzero(odds > CERTAIN) >= k / 2)


def _best(scores: Array) -> int:
    """The k with the highest score, or 1 if none has one."""
    return int(np.where(np.isnan(scores), -np.inf, scores).argmax()) + 1
