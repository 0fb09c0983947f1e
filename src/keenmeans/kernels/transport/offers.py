"""Each cluster's shortlist of the rows that it could give up most cheaply, and to whom."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.rows import DOUBLES, Rows
from keenmeans.kernels.transport.costs import Desk, Market, pool_of, settle, work_out_costs
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import PANEL
from keenmeans.simd.vectors import bits, lowest_bit, maximum, minimum, where
from keenmeans.simd.views import bundle

NOBODY = -1
_SAMPLED = 8  # members, below the loyalty that marks off a wanted number of them
_QUEUE = 1e-12  # each earlier offer to the same taker adds this share, so ties share the list


@bundle
class Members(NamedTuple):
    """Each cluster's rows, with room for more. One that leaves stays listed."""

    rows: Ints
    starts: Array  # (clusters + 1)
    ends: Array


@bundle
class Offers(NamedTuple):
    """An offer is a row, a cluster that could take it, and the extra squared distance."""

    rows: Ints  # (clusters, room), with NOBODY past the count
    takers: Ints
    extras: Doubles
    counts: Ints
    floors: Doubles  # (clusters, padded clusters): no unlisted move costs less
    cheapest: Doubles  # (prices, prices): nor any move at all; and the arcs of the pool
    depths: Array  # about how many members each cluster looks through for offers
    horizons: Doubles  # the loyalty that it last looked up to, above its price then
    places: Doubles  # room: each offer's place in the queue for the list being made
    queued: Doubles  # room: the number of offers to each taker


@kernel
def group_members(market: Market, members: Members, count: int) -> None:
    for row in range(count):
        label = market.labels[row]
        members.rows[members.ends[label]] = row
        members.ends[label] += 1


@inline
def best_offer(offers: Offers, giver: int, taker: int) -> int:
    """Its slot, or NOBODY."""
    best, lowest, extras = NOBODY, np.inf, offers.extras[giver]
    for at in range(0, offers.counts[giver], DOUBLES):
        found = bits(load(offers.takers[giver], at, DOUBLES) == taker)
        while found:
            slot, found = at + lowest_bit(found), found & found - 1
            best, lowest = slot if extras[slot] < lowest else best, min(extras[slot], lowest)
    return best


@inline
def _add(offers: Offers, giver: int, row: int, taker: int, extra: float) -> None:
    slot = offers.counts[giver]
    offers.rows[giver, slot], offers.takers[giver, slot] = row, taker
    offers.extras[giver, slot], offers.counts[giver] = extra, slot + 1


@inline
def _remove(offers: Offers, giver: int, slot: int) -> None:
    rows, takers, extras = offers.rows[giver], offers.takers[giver], offers.extras[giver]
    last = offers.counts[giver] - 1
    rows[slot], takers[slot], extras[slot] = rows[last], takers[last], extras[last]
    rows[last], takers[last], offers.counts[giver] = NOBODY, NOBODY, last


@inline
def withdraw(offers: Offers, giver: int, row: int) -> None:
    """Remove the offers of a row that leaves."""
    for at in range(0, offers.counts[giver], DOUBLES):
        while bits(load(offers.rows[giver], at, DOUBLES) == row):
            slot = at + lowest_bit(bits(load(offers.rows[giver], at, DOUBLES) == row))
            taker, extra = offers.takers[giver, slot], offers.extras[giver, slot]
            _remove(offers, giver, slot)
            if extra <= offers.cheapest[giver, taker]:
                slot = best_offer(offers, giver, taker)
                extra = np.inf if slot == NOBODY else offers.extras[giver, slot]
                offers.cheapest[giver, taker] = min(extra, offers.floors[giver, taker])


@inline
def welcome(offers: Offers, giver: int, row: int, extras: Doubles) -> None:
    """Add the offers of a row that arrives."""
    floors, cheapest = offers.floors[giver], offers.cheapest[giver]
    for at in range(0, len(floors), DOUBLES):
        some = load(extras, at, DOUBLES)
        store(cheapest, at, minimum(some, load(cheapest, at, DOUBLES)))
        found = bits(some < load(floors, at, DOUBLES))
        while found:
            taker, found = at + lowest_bit(found), found & found - 1
            if offers.counts[giver] < offers.rows.shape[1]:
                _add(offers, giver, row, taker, extras[taker])
            else:
                floors[taker] = extras[taker]


@inline
def _horizon(market: Market, members: Ints, price: float, depth: int, lowest: Doubles) -> float:
    """A loyalty above the price, with about `depth` members between the two."""
    for i in range(_SAMPLED):
        lowest[i] = np.inf
    for i in range(0, len(members) * (len(members) > 2 * depth), max(1, depth // _SAMPLED)):
        loyalty, place = market.loyalties[members[i]], _SAMPLED - 1
        if price < loyalty < lowest[place]:
            while place and lowest[place - 1] > loyalty:
                lowest[place], place = lowest[place - 1], place - 1
            lowest[place] = loyalty
    return float(lowest[_SAMPLED - 1])


@inline
def _thin_out(offers: Offers, giver: int) -> float:
    """Drop the dearer part of a full list. Returns the place from which offers were dropped."""
    places, floors, count = offers.places, offers.floors[giver], offers.counts[giver]
    mean = last = 0.0
    for slot in range(count):
        mean, last = mean + places[slot] / count, max(last, places[slot])
    for slot in range(count - 1, -1, -1):
        if places[slot] >= min(mean, last):
            taker = offers.takers[giver, slot]
            floors[taker] = min(floors[taker], offers.extras[giver, slot])
            places[slot] = places[offers.counts[giver] - 1]
            _remove(offers, giver, slot)
    return min(mean, last)


@inline
def _consider(
    market: Market, offers: Offers, giver: int, row: int, extras: Doubles, reach: float
) -> float:
    """List the row's moves that lose less than `reach` at these prices. Returns the new reach."""
    floors, price = offers.floors[giver], market.prices[giver]
    nudge = _QUEUE * (market.radii[row] ** 2 + abs(price)) + 1e-300
    for at in range(0, pool_of(market), DOUBLES):
        some = load(extras, at, DOUBLES)
        losses = maximum(some + load(market.prices, at, DOUBLES) - price, 0.0)
        places = losses + load(offers.queued, at, DOUBLES) * nudge
        found, unlisted = bits(places < reach), where(places < reach, np.inf, some)
        store(floors, at, minimum(unlisted, load(floors, at, DOUBLES)))
        while found:
            taker, found = at + lowest_bit(found), found & found - 1
            loss = max(extras[taker] + market.prices[taker] - price, 0.0)
            offers.places[offers.counts[giver]] = loss + offers.queued[taker] * nudge
            offers.queued[taker] += 1
            _add(offers, giver, row, taker, extras[taker])
            if 4 * offers.counts[giver] >= 3 * offers.rows.shape[1]:  # the rest is for arrivals
                reach = _thin_out(offers, giver)
    return reach


@inline
def restock(
    rows: Rows, market: Market, members: Members, offers: Offers, desk: Desk, giver: int, taker: int
) -> int:
    """Make the giver's list anew, because an offer to this taker is wanted. Returns the number of
    rows that it looked at."""
    own = members.rows[members.starts[giver] : members.ends[giver]]
    price, floors, cheapest = market.prices[giver], offers.floors[giver], offers.cheapest[giver]
    horizon = _horizon(market, own, price, offers.depths[giver], offers.places)
    offers.horizons[giver] = horizon - price
    while offers.counts[giver]:
        _remove(offers, giver, 0)
    for other in range(len(floors)):
        known = horizon - market.prices[other] if market.prices[other] < np.inf else np.inf
        floors[other], offers.queued[other] = max(known, cheapest[other]), 0
    reach, wanted, lowest, seen, at = horizon - price, NOBODY, np.inf, 0, 0
    while at < len(own):
        count = 0
        while count < PANEL and at < len(own):
            row, at = own[at], at + 1
            if market.loyalties[row] < horizon and market.labels[row] == giver:
                desk.listed[count], count = row, count + 1
        work_out_costs(rows, market, desk, desk.listed[:count])
        for i in range(count):
            row, extras = desk.listed[i], desk.costs[i]
            settle(market, extras, row, giver)
            reach = _consider(market, offers, giver, row, extras, reach)
            wanted, lowest = row if extras[taker] < lowest else wanted, min(extras[taker], lowest)
        seen += count
    if wanted != NOBODY:
        _add(offers, giver, wanted, taker, lowest)
    for other in range(len(floors)):
        cheapest[other] = floors[other]
    for slot in range(offers.counts[giver]):
        other = offers.takers[giver, slot]
        cheapest[other] = min(cheapest[other], offers.extras[giver, slot])
    # Looking deeper each time that it fails ends with all members, and then it can't.
    deeper, usual = min(4 * offers.depths[giver], len(own)), offers.rows.shape[1] // 2
    offers.depths[giver] = usual if lowest <= cheapest[taker] else deeper
    return seen
