"""How thickly rows lie at two clusters' centres, and between them."""

import math
from typing import NamedTuple

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import exact_square
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.views import bundle

# Each pair has three windows: on its first cluster, on its second, and between them.
BETWEEN = 2
WEIGHT, SQUARED_WEIGHT, WIDTH = range(3)
_LEAST_SPREAD = 1e-6
_BORROWED = 2  # rows' worth of the pair's variance, which steadies that of a small cluster


@bundle
class Pairs(NamedTuple):
    rows: Doubles  # in the order of their clusters
    weights: Doubles
    starts: Array  # each cluster's first row, and then the end
    centres: Doubles
    totals: Doubles  # each cluster's weight
    ends: Array  # (pairs, 2 or more): the two clusters, and then the others around their border
    windows: Doubles  # (pairs, 3, 3), zeroed
    separations: Doubles  # the distance between the two, over the sum of their deviations along it


@bundle
class Room(NamedTuple):
    places: Doubles  # of a pair's rows, from 0 at one centre to 1 at the other
    counted: Doubles  # their weights; 0 for one outside the prism
    tilts: Doubles  # for each other cluster


@inline
def _project(pairs: Pairs, room: Room, ends: Array, side: int, at: int) -> tuple[float, float]:
    """Returns the mean place of one side's rows, and its variance.

    Two cells narrow towards their border, which would look like a valley even in uniform rows. So
    only rows in the prism on that border count: moved along the line to it, they stay in the pair.
    """
    first, second, cluster = pairs.centres[ends[0]], pairs.centres[ends[1]], ends[side]
    span, total, mean, square = exact_square(first, 1.0, second), pairs.totals[cluster], 0.0, 0.0
    for row in range(pairs.starts[cluster], pairs.starts[cluster + 1]):
        values, weight = pairs.rows[row], pairs.weights[row]
        near = exact_square(values, 1.0, first)
        place = (near - exact_square(values, 1.0, second) + span) / (2 * span)
        room.counted[at] = weight
        for other in range(2, len(ends)):
            beyond = exact_square(values, 1.0, pairs.centres[ends[other]]) - near
            if beyond + (0.5 - place) * room.tilts[other] < 0:
                room.counted[at] = 0
                break
        # With many columns a row draws its own centre towards itself. That is undone.
        if weight < 0.9 * total:
            place += (1 - 2 * side) * weight / (total - weight) * (near / span - place * place)
        room.places[at] = place
        mean += weight * (place - side)
        square += weight * (place - side) * (place - side)
        at += 1
    return side + mean / total, abs(square / total - (mean / total) * (mean / total))


@inline
def _count(room: Room, rows: int, low: float, width: float, window: Doubles) -> None:
    total, squares = 0.0, 0.0
    for at in range(rows):
        weight = room.counted[at] * ((low <= room.places[at]) & (room.places[at] < low + width))
        total += weight
        squares += weight * weight
    window[WEIGHT], window[SQUARED_WEIGHT], window[WIDTH] = total, squares, width


@kernel
def survey_pairs(pairs: Pairs, room: Room, start: int, stop: int) -> None:
    for pair in range(start, stop):
        ends, windows, centres = pairs.ends[pair], pairs.windows[pair], pairs.centres
        span = exact_square(centres[ends[0]], 1.0, centres[ends[1]])
        for other in range(2, len(ends)):
            room.tilts[other] = (
                exact_square(centres[ends[1]], 1.0, centres[ends[other]])
                - exact_square(centres[ends[0]], 1.0, centres[ends[other]])
                - span
            )
        lefts = pairs.starts[ends[0] + 1] - pairs.starts[ends[0]]
        rights = pairs.starts[ends[1] + 1] - pairs.starts[ends[1]]
        left, left_variance = _project(pairs, room, ends, 0, 0)
        right, right_variance = _project(pairs, room, ends, 1, lefts)
        if not right > left:
            continue
        rows = lefts + rights
        both = (lefts * left_variance + rights * right_variance) / (rows - 2 + 1e-9) * _BORROWED
        left_spread = math.sqrt((lefts * left_variance + both) / (lefts + 1)) + _LEAST_SPREAD
        right_spread = math.sqrt((rights * right_variance + both) / (rights + 1)) + _LEAST_SPREAD
        apart = (right - left) / (left_spread + right_spread)
        pairs.separations[pair] = apart
        # In deviations: the middle window starts two from each centre, or sooner if they are close.
        between = apart - 2 if apart > 2.5 else 0.5
        peak = apart - between if apart - between < 1 else 1.0
        _count(room, rows, left - peak * left_spread, 2 * peak * left_spread, windows[0])
        _count(room, rows, right - peak * right_spread, 2 * peak * right_spread, windows[1])
        low = left + (apart - between) * left_spread
        _count(room, rows, low, between * (left_spread + right_spread), windows[BETWEEN])
