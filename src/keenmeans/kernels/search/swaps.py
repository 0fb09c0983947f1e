"""Remove a centre, put it somewhere else, descend, and keep the result if it is better.

Split-and-remove trials take the centre that is cheapest to merge to the cluster with the most
error. Swaps (Fränti and Kivijärvi 2000) draw both at random.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.search.hartigan import descend, move_if_better
from keenmeans.kernels.search.recount import CHEAPEST, TRIED_IN, TRIED_OUT, Guide, recount
from keenmeans.kernels.search.state import (
    ERROR,
    HOMELESS,
    MASS,
    MEMBERS,
    NOW,
    SHIFT,
    WIDTH,
    Agenda,
    Sheet,
    Solution,
    copy_item,
)
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, store
from keenmeans.simd.vectors import bits, total, where
from keenmeans.simd.views import bundle, flat

SHARES = 3  # uniform numbers in a trial
_GAIN = 1e-10  # the least share of the error that counts as a gain
_NOTABLE = 1e-3  # the share of one cluster's error that a gain must reach to prolong the trials
_SETTLED = 2e-4  # and that a pass must gain to prolong a descent
_HOPELESS = 3.0  # a merge that costs this many times the split cluster's error is not tried
_FEWEST = 8  # trials, whatever the budget


@bundle
class Trials(NamedTuple):
    """They end once a run without gain has reached `patience` trials, or `budget` work."""

    shares: Doubles  # (trials, SHARES)
    progress: Doubles
    patience: int
    budget: float
    pause: float  # the time at which to return in any case


# Trials made; trials and time at the last gain; and the error before the first.
MADE, GAINED_AT_TRIAL, GAINED_AT_TIME, FIRST_ERROR = range(4)
PROGRESS = 4


@inline
def _copy(source: Array, goal: Array) -> None:
    for at in range(0, len(source), WIDTH):
        store(goal, at, load(source, at, WIDTH))


@inline
def _copy_solution(source: Solution, goal: Solution) -> None:
    _copy(source.labels, goal.labels)
    _copy(flat(source.centres), flat(goal.centres))
    _copy(flat(source.totals), flat(goal.totals))
    _copy(source.reaches, goal.reaches)


@inline
def _error(sheet: Sheet, solution: Solution) -> float:
    error = 0.0
    for first in range(0, sheet.k, WIDTH):
        error += total(load(solution.totals[ERROR], first, WIDTH))
    return error


@inline
def _choose(
    sheet: Sheet, solution: Solution, guide: Guide, shares: Doubles, guided: bool
) -> tuple[int, int]:
    """The cluster to remove, and the one to split."""
    errors, terms, removed, split = solution.totals[ERROR], guide.terms, 0, 0
    if not guided:
        left = shares[0] * _error(sheet, solution)
        while split < sheet.k - 1 and left >= errors[split]:
            left, split = left - errors[split], split + 1
        return int(shares[1] * sheet.k), split
    most, least = -1.0, np.inf
    for cluster in range(sheet.k):
        promise = errors[cluster] / terms[TRIED_IN, cluster]
        most, split = max(promise, most), cluster if promise > most else split
    for cluster in range(sheet.k):
        price = terms[CHEAPEST, cluster] * terms[TRIED_OUT, cluster] if cluster != split else np.inf
        least, removed = min(price, least), cluster if price < least else removed
    terms[TRIED_IN, split] *= 1 + shares[0]
    terms[TRIED_OUT, removed] *= 1 + shares[1]
    return removed, split


@inline
def _draw_row(solution: Solution, guide: Guide, cluster: int, share: float) -> int:
    """One of the cluster's rows, drawn by its error; -1 if there is none."""
    left, found = share * solution.totals[ERROR, cluster], -1
    for at in range(0, len(solution.labels), WIDTH):
        inside = load(solution.labels, at, WIDTH) == cluster
        if bits(inside):
            held = total(where(inside, load(guide.errors, at, WIDTH), 0))
            if left < held:
                for row in range(at, at + WIDTH):
                    if left >= 0 and solution.labels[row] == cluster and guide.errors[row] > 0:
                        left, found = left - guide.errors[row], row
                break
            left -= held
    return found


@inline
def _relocate(sheet: Sheet, solution: Solution, agenda: Agenda, cluster: int, row: int) -> float:
    """Evict a cluster's rows, and start it again from one row. Returns the change in the error."""
    for at in range(0, len(solution.labels), WIDTH):
        labels = load(solution.labels, at, WIDTH)
        if bits(labels == cluster):
            store(solution.labels, at, where(labels == cluster, HOMELESS, labels))
            agenda.awake[at >> 2 * SHIFT] |= 1 << (at >> SHIFT) % WIDTH
    totals, change = solution.totals, -solution.totals[ERROR, cluster]
    totals[MASS, cluster] = totals[MEMBERS, cluster] = totals[ERROR, cluster] = 0
    copy_item(sheet.rows, row, solution.centres, cluster)
    copy_item(sheet.rows, row, agenda.woken_at, cluster)
    return float(change + move_if_better(sheet, solution, agenda, row, cluster))


@kernel
def run_trials(
    sheet: Sheet, best: Solution, trial: Solution, agenda: Agenda, guide: Guide, trials: Trials
) -> bool:
    """Returns whether the trials have ended. The first of all only counts the clusters that the
    labels give, and the second only descends."""
    progress = trials.progress
    for turn in range(len(trials.shares)):
        made, shares = int(progress[MADE]), trials.shares[turn]
        failed = made - int(progress[GAINED_AT_TRIAL])
        spent = agenda.clock[NOW] - progress[GAINED_AT_TIME]
        if failed > trials.patience or (failed > min(_FEWEST, sheet.k) and spent > trials.budget):
            return True
        if made > 1 and agenda.clock[NOW] >= trials.pause:
            break
        began, error, change = agenda.clock[NOW], _error(sheet, best), 0.0
        agenda.clock[NOW] += 100 + 10 * sheet.k
        progress[MADE] += 1
        removed = row = 0
        if made > 1:
            guided = failed % 2 == 1
            removed, split = _choose(sheet, best, guide, shares, guided)
            if guide.terms[CHEAPEST, removed] > _HOPELESS * best.totals[ERROR, split]:
                continue
            row = _draw_row(best, guide, split, shares[2])
            if row < 0:
                continue
        _copy_solution(best, trial)
        _copy(flat(best.centres), flat(agenda.woken_at))
        agenda.clock[NOW] += len(best.labels) // 2
        if made > 1:
            change = _relocate(sheet, trial, agenda, removed, row)
            if trial.labels[row] != removed:
                continue
        if made > 0:
            change = descend(sheet, trial, agenda, change, _SETTLED * error / sheet.k)
        # Running sums can lose their digits to a far row, so a gain is confirmed from scratch.
        if made < 2 or change < -_GAIN * error:
            recount(sheet, trial, agenda, guide, began)
            after = _error(sheet, trial)
            if made == 0:
                progress[FIRST_ERROR] = after
            if made == 0 or after < (1 + _GAIN if made == 1 else 1 - _GAIN) * error:
                _copy_solution(trial, best)
            if made < 2 or after < (1 - _NOTABLE / sheet.k) * error:
                progress[GAINED_AT_TRIAL], progress[GAINED_AT_TIME] = made, agenda.clock[NOW]
    return False
