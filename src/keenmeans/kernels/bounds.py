"""Bounds that let a row keep its label unseen (Hamerly 2010; by groups, Ding et al. 2015)."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.centres import OUT_OF_RANGE, ROUND_DOWN, ROUND_UP, UNDERFLOW, Centres
from keenmeans.kernels.rows import Frame, Rows, exact_square, image_distance
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, gather_quads, load, row_views, store, store_quads
from keenmeans.simd.tiles import LANES, TILE
from keenmeans.simd.vectors import (
    bits,
    convert,
    count_bits,
    lane_numbers,
    maximum,
    minimum,
    splat,
    where,
)
from keenmeans.simd.views import bundle, of_width

# What a centre's rows need to know of the latest move: how far it went itself; the most that any
# centre near it went; the distance to the nearest that is not near; and to the nearest of all.
DRIFT, NEAR_DRIFT, FAR, CLEAR = range(4)
MOVE_TERMS = 4
_NEAR = 2.5  # times the distance to the nearest centre


@bundle
class Bounds(NamedTuple):
    """Each row's label, and bounds on its distances in the image. Padded to whole tiles."""

    labels: Ints  # positions among the centres
    upper: Floats  # on the distance to the row's own centre
    lower: Floats  # (groups, rows): on the distance to the group's other centres
    group_size: int
    moves: Floats  # (centres, MOVE_TERMS)
    group_drifts: Floats  # the most that any centre of the group has just moved
    spans: Floats  # room for the distances from one centre to all
    ranks: Ints  # the number that users see for each position; a tie goes to the lower


@kernel
def note_moves(rows: Rows, centres: Centres, bounds: Bounds, neighbours: bool) -> None:
    """Pass the centres' moves on to the bounds. Finding `neighbours` takes k^2 distances."""
    k, spans = len(centres.exact), bounds.spans
    for group in range(len(bounds.group_drifts)):
        bounds.group_drifts[group] = 0
    for centre in range(k):
        drift, moves = centres.drifts[centre] + UNDERFLOW, bounds.moves[centre]
        group = centre // bounds.group_size
        bounds.group_drifts[group] = max(bounds.group_drifts[group], drift)
        near_drift = far = clear = 0.0
        if neighbours:
            far = clear = math.sqrt(OUT_OF_RANGE)
            for other in range(k):
                square = exact_square(centres.exact[centre], 1.0, centres.exact[other])
                spans[other] = image_distance(rows.frame, square) * ROUND_DOWN
                clear = clear if other == centre else min(clear, spans[other])
            for other in range(k):
                near = spans[other] <= _NEAR * clear
                far = far if near else min(far, spans[other])
                near_drift = max(
                    near_drift, centres.drifts[other] if near and other != centre else 0
                )
        moves[DRIFT], moves[NEAR_DRIFT], moves[FAR], moves[CLEAR] = drift, near_drift, far, clear
    for centre in range(k):
        centres.drifts[centre] = 0


@inline
def list_all(frame: Frame, bounds: Bounds, start: int, stop: int, listed: Ints) -> int:
    """List the rows when there are no bounds yet. With cosine a zero row is equally near all
    centres, and gets bounds that never list it."""
    count = 0
    if len(frame.factors):
        for row in range(start, stop):
            listed[count], bounds.upper[row] = row, -np.inf
            count += frame.factors[row] != 0
    else:
        for at in range(0, stop - start, TILE):
            store(listed, at, lane_numbers(TILE) + (start + at))
        count = stop - start
    return count


@inline
def loosen(
    bounds: Bounds, start: int, stop: int, doubtful: Ints, own: Ints, room: Floats
) -> tuple[int, int]:
    """Widen the bounds by the centres' moves, and list the rows whose label is now in doubt.

    Returns their count, and that of the pairs of a row and a group that may hold a nearer centre.
    With several groups, `own` receives each doubtful row's, and -1 for the other rows.
    """
    count = pairs = 0
    moves = of_width(room, TILE)
    for row in range(start, stop, TILE):
        for at in range(0, TILE, LANES):
            terms = row_views(of_width(bounds.moves, MOVE_TERMS), bounds.labels[row + at :], LANES)
            store_quads(moves, 0, at, gather_quads(terms, 0, np.float32))
        upper = (load(bounds.upper, row, TILE) + load(moves[DRIFT], 0, TILE)) * ROUND_UP
        store(bounds.upper, row, upper)
        beyond, clear = load(moves[FAR], 0, TILE) - upper, load(moves[CLEAR], 0, TILE) - upper
        least = splat(np.float32(np.inf), TILE)
        for group in range(len(bounds.lower)):
            lower = load(bounds.lower[group], row, TILE)
            local = maximum(minimum(lower - load(moves[NEAR_DRIFT], 0, TILE), beyond), clear)
            lower = maximum(maximum(local, lower - bounds.group_drifts[group]) * ROUND_DOWN, 0)
            store(bounds.lower[group], row, lower)
            least = minimum(lower, least)
            pairs += count_bits(bits(lower <= upper))
        count = append_lanes(doubtful, count, row, least <= upper)
        if len(bounds.lower) > 1:
            middles = convert(load(bounds.labels, row, TILE), np.float64) + 0.5
            groups = convert(middles * (1 / bounds.group_size), np.int32)
            store(own, row - start, where(least <= upper, groups, -1))
    return count, pairs


@bundle
class Doubts(NamedTuple):
    rows: Ints  # room for all, and a tile more
    own: Ints
    room: Floats  # (MOVE_TERMS, TILE)


@kernel
def list_doubtful(bounds: Bounds, doubts: Doubts) -> int:
    """`loosen` alone, for rows that are read only if they are in doubt."""
    return int(loosen(bounds, 0, len(bounds.labels), doubts.rows, doubts.own, doubts.room)[0])


@inline
def list_own(group: int, start: int, stop: int, own: Ints, listed: Ints) -> int:
    count = 0
    for row in range(start, stop, TILE):
        count = append_lanes(listed, count, row, load(own, row - start, TILE) == group)
    return count


@inline
def list_near(bounds: Bounds, group: int, start: int, stop: int, own: Ints, listed: Ints) -> int:
    """List the rows of other groups that may have a nearer centre in this one."""
    count = 0
    for row in range(start, stop, TILE):
        lower = where(
            load(own, row - start, TILE) == group, np.inf, load(bounds.lower[group], row, TILE)
        )
        count = append_lanes(listed, count, row, lower <= load(bounds.upper, row, TILE))
    return count
