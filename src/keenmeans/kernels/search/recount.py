"""Computing clusters afresh from their rows, with what guides the next trials."""

import math
from typing import NamedTuple

from keenmeans.arrays import Doubles
from keenmeans.kernels.search.merges import cheapest_merge
from keenmeans.kernels.search.state import (
    ERROR,
    LANE,
    MASS,
    MEMBERS,
    NOW,
    SHIFT,
    WIDTH,
    Agenda,
    Sheet,
    Solution,
    copy_item,
    squares_to,
)
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load, store
from keenmeans.simd.vectors import (
    bits,
    count_bits,
    lowest_bit,
    total,
    where,
)
from keenmeans.simd.views import bundle

# For each cluster: the error that its cheapest merge would add, and handicaps that
# grow each time it is split or removed in vain.
CHEAPEST, TRIED_IN, TRIED_OUT = range(3)
TERMS = 3


@bundle
class Guide(NamedTuple):
    errors: Doubles  # each row's
    terms: Doubles  # (TERMS, clusters)
    offsets: Doubles  # (clusters, columns): room for sums


@inline
def _add_rows(sheet: Sheet, solution: Solution, guide: Guide, at: int, cluster: int) -> None:
    """Rows are summed as offsets from the cluster's first, which keeps their digits."""
    inside, totals = load(solution.labels, at, WIDTH) == cluster, solution.totals
    weights, offsets = where(inside, load(sheet.weights, at, WIDTH), 0), guide.offsets[cluster]
    fresh = totals[MEMBERS, cluster] == 0
    if fresh:
        copy_item(sheet.rows, at + lowest_bit(bits(inside)), solution.centres, cluster)
    totals[MASS, cluster] += total(weights)
    totals[MEMBERS, cluster] += count_bits(bits(inside))
    for j in range(len(offsets)):
        anchor = solution.centres[cluster >> SHIFT, j, cluster & LANE]
        added = total((load(sheet.rows[at >> SHIFT, j], 0, WIDTH) - anchor) * weights)
        offsets[j] = added if fresh else offsets[j] + added


@inline
def _add_errors(sheet: Sheet, solution: Solution, guide: Guide, at: int, cluster: int) -> None:
    inside = load(solution.labels, at, WIDTH) == cluster
    squares = squares_to(sheet.rows[at >> SHIFT], solution.centres, cluster)
    errors = squares * load(sheet.weights, at, WIDTH)
    store(guide.errors, at, where(inside, errors, load(guide.errors, at, WIDTH)))
    solution.totals[ERROR, cluster] += total(where(inside, errors, 0))


@inline
def _move_to_mean(sheet: Sheet, solution: Solution, guide: Guide, cluster: int) -> None:
    centres, lane, square = solution.centres[cluster >> SHIFT], cluster & LANE, 0.0
    for j in range(len(centres)):
        centres[j, lane] += guide.offsets[cluster, j] / solution.totals[MASS, cluster]
        square += centres[j, lane] * centres[j, lane]
    if sheet.cosine:
        solution.totals[MASS, cluster] *= math.sqrt(square)
        for j in range(len(centres)):
            centres[j, lane] /= math.sqrt(square)


@inline
def recount(sheet: Sheet, solution: Solution, agenda: Agenda, guide: Guide, since: int) -> None:
    """For the clusters that have changed since that time."""
    totals, each = solution.totals, 30 + 8 * sheet.rows.shape[1]
    for cluster in range(sheet.k):
        if agenda.changed[cluster] > since:
            totals[MASS, cluster] = totals[MEMBERS, cluster] = totals[ERROR, cluster] = 0
    for summed in range(2):
        for at in range(0, len(sheet.rows) << SHIFT, WIDTH):
            labels = load(solution.labels, at, WIDTH)
            left = bits(labels >= 0)
            while left:
                cluster = solution.labels[at + lowest_bit(left)]
                left &= ~bits(labels == cluster)
                if agenda.changed[cluster] > since:
                    if summed:
                        _add_errors(sheet, solution, guide, at, cluster)
                    else:
                        _add_rows(sheet, solution, guide, at, cluster)
                    agenda.clock[NOW] += each
        for cluster in range(sheet.k):
            if agenda.changed[cluster] > since:
                if summed:
                    merge = cheapest_merge(solution.centres, totals[MASS], cluster)
                    guide.terms[CHEAPEST, cluster] = merge[1]
                    guide.terms[TRIED_IN, cluster] = guide.terms[TRIED_OUT, cluster] = 1
                else:
                    _move_to_mean(sheet, solution, guide, cluster)
    agenda.clock[NOW] += len(solution.labels)
