"""Hartigan's descent (1975): a row moves if that lowers the error once both means have followed.

It stops in fewer places than Lloyd's. Only tiles near a cluster that changed are visited.
"""

import math

import numpy as np

from keenmeans.kernels.search.state import (
    ERROR,
    HOMELESS,
    LANE,
    MASS,
    MEMBERS,
    NOW,
    PADDING,
    SHIFT,
    STRETCH,
    WIDTH,
    WOKEN,
    Agenda,
    Sheet,
    Solution,
    copy_item,
    square_between,
    squares_to,
)
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import (
    Vector,
    bits,
    fma,
    lane_numbers,
    largest,
    lowest_bit,
    maximum,
    splat,
    total,
    where,
)
from keenmeans.simd.views import of_width

_CLEARLY = 1 - 1e-10  # so that rounding alone never moves a row
_LEAST_LEFT = 1e-9  # of a cluster's mass; less would leave its mean with too few digits
_MOST_PASSES, _HOPE = 100, 8


@inline
def _effect(cosine: bool, mass: float, weight: float, square: float) -> tuple[float, float]:
    """A cluster's change of error, and its new mass, if a row joins it. Negative weights leave."""
    plain = mass + weight
    after = math.sqrt(max(plain * plain - weight * mass * square, 0.0)) if cosine else plain
    return 2 * weight * mass / (plain + after) * square, after


@inline
def _shift(
    sheet: Sheet, solution: Solution, row: int, cluster: int, weight: float, square: float
) -> float:
    totals = solution.totals
    change, after = _effect(sheet.cosine, totals[MASS, cluster], weight, square)
    keep, pull = (totals[MASS, cluster] + weight) / after, weight / after
    values = of_width(sheet.rows[row >> SHIFT], WIDTH)
    centre = of_width(solution.centres[cluster >> SHIFT], WIDTH)
    for j in range(len(values)):
        old = centre[j, cluster & LANE]
        centre[j, cluster & LANE] = old * keep + (values[j, row & LANE] - old) * pull
    totals[MASS, cluster] = after
    totals[MEMBERS, cluster] += math.copysign(1.0, weight)
    totals[ERROR, cluster] += change
    return change


@inline
def move_if_better(sheet: Sheet, solution: Solution, agenda: Agenda, row: int, goal: int) -> float:
    """Returns the change in the error."""
    home, weight, totals = solution.labels[row], sheet.weights[row], solution.totals
    square, change = square_between(sheet.rows, row, solution.centres, goal), 0.0
    agenda.clock[NOW] += 60 + 12 * sheet.rows.shape[1]
    if home != HOMELESS:
        own = square_between(sheet.rows, row, solution.centres, home)
        saved, left = _effect(sheet.cosine, totals[MASS, home], -weight, own)
        added, _ = _effect(sheet.cosine, totals[MASS, goal], weight, square)
        stays = totals[MEMBERS, home] == 1 or not left > _LEAST_LEFT * totals[MASS, home]
        if stays or not added < -saved * _CLEARLY:
            return 0.0
        change = _shift(sheet, solution, row, home, -weight, own)
        agenda.changed[home] = agenda.clock[NOW]
    solution.labels[row], agenda.changed[goal] = goal, agenda.clock[NOW]
    return change + _shift(sheet, solution, row, goal, weight, square)


@inline
def _savings(
    sheet: Sheet, solution: Solution, agenda: Agenda, tile: int
) -> tuple[Vector, int, bool]:
    """What each row would save by leaving, for a unit of weight; the cluster that holds all the
    rows, if one does; and whether any of the rows' clusters has changed since the last visit."""
    at, totals = tile << SHIFT, solution.totals
    labels, weights = load(solution.labels, at, WIDTH), load(sheet.weights, at, WIDTH)
    savings = where(labels == HOMELESS, splat(np.inf, WIDTH), 0)
    left, stirred, sole = bits(labels >= 0), bits(labels == HOMELESS) != 0, PADDING
    while left:
        home = solution.labels[at + lowest_bit(left)]
        left &= ~bits(labels == home)
        if totals[MEMBERS, home] > 1:
            mass, squares = totals[MASS, home], squares_to(sheet.rows[tile], solution.centres, home)
            saved = squares * (mass / maximum(mass - weights, mass * _LEAST_LEFT))
            savings = where(labels == home, saved, savings)
        stirred |= agenda.changed[home] > agenda.visited[tile]
        sole = home if bits(labels != home) == 0 else PADDING
        agenda.clock[NOW] += 20 + 4 * sheet.rows.shape[1]
    return savings, sole, stirred


@inline
def _visit(sheet: Sheet, solution: Solution, agenda: Agenda, tile: int) -> float:
    """Move the tile's rows where they do best. Returns the change in the error."""
    least, sole, stirred = _savings(sheet, solution, agenda, tile)
    at, reach, each = tile << SHIFT, math.sqrt(largest(least)), 12 + 4 * sheet.rows.shape[1]
    labels, weights = load(solution.labels, at, WIDTH), load(sheet.weights, at, WIDTH)
    goals, since = splat(np.int32(PADDING), WIDTH), -1 if stirred else agenda.visited[tile]
    for first in range(0, sheet.k, WIDTH):
        rivals = bits(load(agenda.changed, first, WIDTH) > since)
        if rivals:
            limits = fma(load(solution.totals[STRETCH], first, WIDTH), reach, sheet.radii[tile])
            gaps = squares_to(solution.centres[first >> SHIFT], sheet.middles, tile)
            rivals &= bits(gaps <= limits * limits)
            rivals &= ~(1 << (sole & LANE)) if sole & -WIDTH == first else -1
            agenda.clock[NOW] += each
        while rivals:
            rival = first + lowest_bit(rivals)
            rivals &= rivals - 1
            mass = solution.totals[MASS, rival]
            costs = squares_to(sheet.rows[tile], solution.centres, rival) * (
                mass / (weights + mass)
            )
            better = (costs < least) & (labels != rival)
            least, goals = where(better, costs, least), where(better, rival, goals)
            agenda.clock[NOW] += each
    agenda.clock[NOW] += 60
    solution.reaches[tile], agenda.visited[tile] = reach, agenda.clock[NOW]
    movers, change = bits(goals >= 0), 0.0
    while movers:
        lane = lowest_bit(movers)
        movers &= movers - 1
        goal = total(where(lane_numbers(WIDTH) == lane, goals, 0))
        change += move_if_better(sheet, solution, agenda, at + lane, goal)
    return change


@inline
def _wake_tiles(sheet: Sheet, solution: Solution, agenda: Agenda) -> None:
    """Wake the tiles in which a changed cluster has rows, or may take some."""
    for first in range(0, sheet.k, WIDTH):
        changed = bits(load(agenda.changed, first, WIDTH) > agenda.clock[WOKEN])
        while changed:
            cluster = first + lowest_bit(changed)
            changed &= changed - 1
            stretch = math.sqrt(1 + sheet.heaviest / solution.totals[MASS, cluster])
            drift = math.sqrt(square_between(solution.centres, cluster, agenda.woken_at, cluster))
            solution.totals[STRETCH, cluster] = stretch
            copy_item(solution.centres, cluster, agenda.woken_at, cluster)
            for word in range(len(agenda.awake)):
                radii = load(sheet.radii, word << SHIFT, WIDTH) + drift
                limits = fma(load(solution.reaches, word << SHIFT, WIDTH), stretch, radii)
                gaps = squares_to(sheet.middles[word], solution.centres, cluster)
                agenda.awake[word] |= bits(gaps <= limits * limits)
            agenda.clock[NOW] += 50 + len(agenda.awake) * (6 + 4 * sheet.rows.shape[1])
    agenda.clock[WOKEN] = agenda.clock[NOW]


@inline
def descend(sheet: Sheet, solution: Solution, agenda: Agenda, change: float, floor: float) -> float:
    """Add the descent's change of error to `change`. It ends when a pass gains `floor` at most,
    or when _HOPE more passes like the last would not bring the sum below zero."""
    for _ in range(_MOST_PASSES):
        _wake_tiles(sheet, solution, agenda)
        step = 0.0
        for word in range(len(agenda.awake)):
            tiles, agenda.awake[word] = agenda.awake[word], 0
            while tiles:
                step += _visit(sheet, solution, agenda, (word << SHIFT) + lowest_bit(tiles))
                tiles &= tiles - 1
        change += step
        if step <= 0 and not (-step > floor and change < -step * _HOPE):  # evictions add error
            break
    agenda.clock[WOKEN] = agenda.clock[NOW]
    return change
