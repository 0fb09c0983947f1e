"""A whole fit: several starts, and a refinement of the best."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from keenmeans.algorithms.checkpoint import Checkpoint
from keenmeans.algorithms.incumbent import Incumbent
from keenmeans.algorithms.limiting import as_limits, best_start, limited
from keenmeans.algorithms.numbering import order_like
from keenmeans.algorithms.refinement import EFFORTS, Effort, refine, solve_line
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.seeding import rough_summary
from keenmeans.algorithms.settings import NO_RULES, Settings
from keenmeans.algorithms.starting import check_enough_rows, given_centres, starting_centres
from keenmeans.algorithms.trimming import likely_inliers, refine_trimmed, trimmed
from keenmeans.arrays import Array
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.points.protocol import AnyPoints, Points
from keenmeans.points.ruled.balancing import Limits

_FEWEST_ROWS_EACH, _ROWS_EACH, _LEAST_SUMMARY = 8, 256, 50_000


def fit(
    points: Points | BlockPoints,
    settings: Settings,
    random: np.random.RandomState,
    observer: Observer,
    checkpoint: Checkpoint | None = None,
) -> Result:
    check_enough_rows(points, settings.n_clusters)
    incumbent = partial(Incumbent, settings=settings, observer=observer, checkpoint=checkpoint)
    if settings.rules.limited:
        dense = check_rule(points, "Size limits")
        limits = as_limits(dense, settings)
        best = incumbent(limited(dense, limits))
        best.start_from(partial(_limited_start, dense, limits, settings, random, observer))
    elif settings.rules.trim:
        dense = check_rule(points, "trim")
        best = incumbent(trimmed(dense, settings.rules.trim))
        _search_trimmed(dense, best, settings, random, observer)
    elif isinstance(points, BlockPoints):
        k, best = settings.n_clusters, incumbent(points)
        points.budget.check(k, min(_FEWEST_ROWS_EACH * k, points.shape[0]))
        best.start_from(partial(_from_summary, points, settings, random, observer))
    else:
        best = incumbent(points)
        _search(points, best, settings, random, observer)
    if checkpoint:
        checkpoint.finish()
    return best.result


def _search(
    points: Points,
    best: Incumbent,
    settings: Settings,
    random: np.random.RandomState,
    observer: Observer,
) -> None:
    if points.shape[1] == 1 and not points.cosine and settings.needs_no_start:
        observer.refining()
        if solve_line(points, best, settings.n_clusters):
            return
    for effort in _start(points, best, settings, random, observer):
        refine(points, best, effort, random)


def _start(
    points: Points,
    best: Incumbent,
    settings: Settings,
    random: np.random.RandomState,
    observer: Observer,
) -> Iterator[Effort]:
    """Descend from each start, and then give the refinements that are due."""
    for start in range(settings.starts):
        observer.started(start + 1, settings.starts)
        best.release()
        best.start_from(partial(starting_centres, points, settings, random, observer))
    for effort in settings.efforts(best.result.converged):
        observer.refining()
        yield EFFORTS[effort]


def check_rule(points: AnyPoints, rule: str) -> DensePoints:
    if not isinstance(points, DensePoints):
        kind = "sparse" if isinstance(points, MemoryPoints) else "on a GPU"
        kind = "taken in blocks" if isinstance(points, BlockPoints) else kind
        raise ValueError(f"{rule} can be used with dense rows in memory, and these are {kind}.")
    return points


def _search_trimmed(
    points: DensePoints,
    best: Incumbent,
    settings: Settings,
    random: np.random.RandomState,
    observer: Observer,
) -> None:
    inliers = points
    if not settings.only_descends:
        inliers = likely_inliers(points, settings.n_clusters, settings.rules.trim, random)
    for effort in _start(inliers, best, settings, random, observer):
        refine_trimmed(inliers, points, best, effort, random)


def _limited_start(
    points: DensePoints,
    limits: Limits,
    settings: Settings,
    random: np.random.RandomState,
    observer: Observer,
) -> Array:
    """The best fit without limits, if it keeps them; or else what a sample makes of the fits."""
    if settings.only_descends:
        return given_centres(points, settings, random)
    plain, k = replace(settings, n_init=1, refine="none", rules=NO_RULES), settings.n_clusters
    best, starts = None, []
    for _ in range(settings.starts):
        free = fit(points, plain, random, observer)
        best = free if best is None or free.inertia < best.inertia else best
        starts.append(free.centres)
    free = best or free
    if efforts := settings.efforts(free.converged):
        free = fit(points, replace(plain, init=free.centres, refine=efforts[-1]), random, observer)
        starts.append(free.centres)
    centres, sizes = free.centres, np.bincount(free.labels, minlength=k)
    if len(starts) > 1 and (sizes.min() < limits.fewest or sizes.max() > limits.most):
        centres = best_start(points, limits, free.labels, starts, efforts, random)
        if settings.given_start:
            centres = centres[order_like(centres, starts[0])]
    observer.started(1, 1)
    return centres


def block_summary(
    points: BlockPoints, k: int, random: np.random.RandomState, centres: Array | None = None
) -> Points:
    """As large as helps k clusters, within the limit on memory; drawn by any centres so far."""
    size = max(1, min(max(_ROWS_EACH * k, _LEAST_SUMMARY), points.budget.summary_rows(k)))
    rows, weights = rough_summary(points, size, k, random, centres)
    some = np.arange(max(k, len(rows))) % len(rows)  # a fit needs k rows, even if they repeat
    return points.subset(rows[some], weights[some])


def _from_summary(
    points: BlockPoints, settings: Settings, random: np.random.RandomState, observer: Observer
) -> Array:
    """The starts and the refinement, for rows that can't be searched themselves. Refining takes a
    new summary, which favours the rows that the start serves badly."""
    k, converged = settings.n_clusters, True
    if isinstance(settings.init, str):
        start = fit(
            block_summary(points, k, random), replace(settings, refine="none"), random, observer
        )
        centres, converged = points.as_centres(start.centres), start.converged
    else:
        centres = given_centres(points, settings, random)
    if efforts := settings.efforts(converged):
        summary = block_summary(points, k, random, centres)
        refining = replace(settings, init=centres, refine=efforts[-1])
        centres = points.as_centres(fit(summary, refining, random, observer).centres)
    observer.started(1, 1)
    return centres
