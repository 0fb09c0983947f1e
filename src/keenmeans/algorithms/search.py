"""Swaps and Hartigan's moves, on rows that are few enough to hold as float64."""

import math

import numpy as np

from keenmeans.arrays import Doubles, Ints
from keenmeans.kernels.search.layout import KEY_BITS, Given, fill_sheet, make_keys
from keenmeans.kernels.search.recount import TERMS, Guide
from keenmeans.kernels.search.state import ERROR, NOW, TOTALS, WIDTH, Agenda, Sheet, Solution
from keenmeans.kernels.search.swaps import FIRST_ERROR, PROGRESS, SHARES, Trials, run_trials
from keenmeans.points.frame import exact_scale
from keenmeans.points.protocol import Points

_MOST_VALUES = 1 << 19
_LONGEST_CALL = 100_000_000  # of work; Ctrl-C waits for a running kernel
_MOST_SHARES = 256
_CLEARLY = 1 - 1e-12
# After each gain, the search may spend this much work, and so many trials for each cluster.
_BUDGET, _BUDGET_PER_PAIR, _PATIENCE = 3e6, 8, 8
_MOST_BUDGETS = 8


def _tiles(count: int) -> int:
    return -(-count // WIDTH)


def pass_cost(shape: tuple[int, int], k: int) -> float:
    """The work in one pass over all rows, or infinity if they are too many to hold. With few
    columns, only a few centres are near a tile."""
    count, columns = shape
    if max(count, WIDTH) * columns > _MOST_VALUES:
        return math.inf
    return float(_tiles(count) * (min(k, columns * columns) + k / WIDTH / 4) * (12 + 4 * columns))


def search(
    points: Points, labels: Ints, k: int, random: np.random.RandomState, share: float = 1
) -> tuple[Doubles, float]:
    """Start from labels that leave no cluster empty. Spend this `share` of the usual budget.
    Returns centres, and the share of the error that is left."""
    labels = np.asarray(labels)
    rows, weights = np.asarray(points.take(np.arange(len(labels))), np.float64), points.weights()
    if weights is None:
        weights = np.ones(len(rows))
    else:
        rows, labels, weights = rows[weights > 0], labels[weights > 0], weights[weights > 0]
    scale = 1.0 if points.cosine else exact_scale(float(np.abs(rows).max()))
    budget = share * (_BUDGET + _BUDGET_PER_PAIR * len(rows) * k)
    sheet, best = _lay_out(rows, weights, labels, k, scale, points.cosine)
    del rows, weights
    left = _run(sheet, best, budget, random)
    centres = best.centres.transpose(0, 2, 1).reshape(-1, points.shape[1])[:k]
    return centres / scale, left


def _lay_out(
    rows: Doubles, weights: Doubles, labels: Ints, k: int, scale: float, cosine: bool
) -> tuple[Sheet, Solution]:
    count, columns = rows.shape
    tiles, words = _tiles(count), _tiles(_tiles(count))
    sheet = Sheet(
        rows=np.empty((tiles, columns, WIDTH)),
        weights=np.empty(tiles * WIDTH),
        middles=np.zeros((words, columns, WIDTH)),
        radii=np.full(words * WIDTH, np.nan),
        heaviest=float(weights.max()),
        cosine=cosine,
        k=k,
    )
    solution = Solution(
        labels=np.empty(tiles * WIDTH, np.int32),
        centres=np.full((_tiles(k), columns, WIDTH), np.nan),
        totals=np.zeros((TOTALS, _tiles(k) * WIDTH)),
        reaches=np.full(words * WIDTH, np.inf),
    )
    keys, boxes = np.empty(count, np.int64), np.empty((k, 2, min(columns, KEY_BITS)))
    given = Given(rows, weights, scale, labels, keys, boxes, solution.labels)
    make_keys(given)
    keys.sort()
    fill_sheet(given, sheet)
    return sheet, solution


def _run(sheet: Sheet, best: Solution, budget: float, random: np.random.RandomState) -> float:
    """`budget` is the work allowed after each gain."""
    (tiles, columns, _), k = sheet.rows.shape, sheet.k
    agenda = Agenda(
        clock=np.zeros(2, np.int64),
        changed=np.ones(best.totals.shape[1], np.int64),
        visited=np.zeros(tiles, np.int64),
        awake=np.zeros(len(sheet.middles), np.int64),
        woken_at=np.empty_like(best.centres),
    )
    guide = Guide(np.zeros(tiles * WIDTH), np.empty((TERMS, k)), np.empty((k, columns)))
    trial, progress = Solution(*map(np.empty_like, best)), np.zeros(PROGRESS)
    patience, deadline, ended = _PATIENCE * k, _MOST_BUDGETS * budget, False
    while not ended and (now := float(agenda.clock[NOW])) < deadline:
        shares = random.random_sample((min(2 * patience, _MOST_SHARES), SHARES))
        trials = Trials(shares, progress, patience, budget, min(now + _LONGEST_CALL, deadline))
        ended = run_trials(sheet, best, trial, agenda, guide, trials)
    error, first = float(best.totals[ERROR].sum()), float(progress[FIRST_ERROR])
    return error / first if error < _CLEARLY * first else 1.0
