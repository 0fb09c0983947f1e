"""For each pair of clusters, a shortlist of the rows that one could give the other most cheaply."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.rows import DOUBLES
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import bits, lowest_bit
from keenmeans.simd.views import bundle

NOBODY = -1
_AHEAD = 3.0  # a list is at most so many times as long as the demand for it


@bundle
class Offers(NamedTuple):
    """An offer is a row, and the extra squared distance if it moves. Each giver has a line of
    them, which its takers' lists share. A list is in order, and padded with NOBODY at infinity."""

    rows: Ints
    extras: Doubles
    starts: Ints  # (clusters, clusters + 1): of the lists, in the giver's line
    floors: Doubles  # (clusters, padded clusters): no unlisted move costs less
    cheapest: Doubles  # nor any move at all. It has the arcs of the pool too
    demands: Floats  # (clusters, clusters): how much each list has lately been used
    depths: Array  # about how many members each cluster looks through for offers
    horizons: Doubles  # the loyalty that it last looked up to, above its price then


@inline
def offer(offers: Offers, giver: int, taker: int, row: int, extra: float) -> None:
    rows, extras = offers.rows[giver], offers.extras[giver]
    first, slot = offers.starts[giver, taker], offers.starts[giver, taker + 1] - 1
    offers.floors[giver, taker] = min(offers.floors[giver, taker], max(extra, extras[slot]))
    offers.cheapest[giver, taker] = min(offers.cheapest[giver, taker], extra)
    if extra < extras[slot]:
        while slot > first and extras[slot - 1] > extra:
            rows[slot], extras[slot], slot = rows[slot - 1], extras[slot - 1], slot - 1
        rows[slot], extras[slot] = row, extra


@inline
def welcome(offers: Offers, giver: int, row: int, extras: Doubles) -> None:
    """Add the offers of a row that arrives."""
    for at in range(0, offers.floors.shape[1], DOUBLES):
        found = bits(load(extras, at, DOUBLES) < load(offers.floors[giver], at, DOUBLES))
        while found:
            taker, found = at + lowest_bit(found), found & found - 1
            if taker < len(offers.floors):
                offer(offers, giver, taker, row, extras[taker])


@inline
def best_offer(offers: Offers, labels: Ints, giver: int, taker: int) -> int:
    """Drop the offers of rows that have left. Returns NOBODY if an unlisted one may be best."""
    first, end = offers.starts[giver, taker], offers.starts[giver, taker + 1]
    rows, extras = offers.rows[giver][first:end], offers.extras[giver][first:end]
    while rows[0] != NOBODY and labels[rows[0]] != giver:
        for slot in range(len(rows) - 1):
            rows[slot], extras[slot] = rows[slot + 1], extras[slot + 1]
        rows[len(rows) - 1], extras[len(rows) - 1] = NOBODY, np.inf
    offers.cheapest[giver, taker] = min(extras[0], offers.floors[giver, taker])
    return int(rows[0]) if extras[0] <= offers.floors[giver, taker] else NOBODY


@inline
def share_out(offers: Offers, giver: int) -> int:
    """Empty the giver's line, and part it anew by demand. Returns the slots beyond one a list."""
    demands, starts, asked = offers.demands[giver], offers.starts[giver], 0.0
    for taker in range(len(demands)):
        asked += demands[taker]
    each = min(_AHEAD, (offers.rows.shape[1] - len(demands) - 1) / asked)
    for taker in range(len(demands)):
        starts[taker + 1] = starts[taker] + 1 + int(each * demands[taker])
    for slot in range(starts[len(demands)]):
        offers.rows[giver, slot], offers.extras[giver, slot] = NOBODY, np.inf
    return int(starts[len(demands)] - len(demands))
