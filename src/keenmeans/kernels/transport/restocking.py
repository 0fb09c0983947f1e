"""Looking through a cluster's rows for offers, when one that is wanted is not listed."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.assign import SPAN
from keenmeans.kernels.centres import OUT_OF_RANGE, Centres
from keenmeans.kernels.rows import Rows, square_to
from keenmeans.kernels.scores import Tiles, load_tile, pad_list, score_tile
from keenmeans.kernels.transport.costs import SLIVER, Desk, Market, image_square, square_line
from keenmeans.kernels.transport.offers import NOBODY, Offers, best_offer, offer, share_out
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import TILE
from keenmeans.simd.vectors import absolute, bits, convert, fma, lowest_bit, maximum, minimum, splat
from keenmeans.simd.views import bundle, of_width

_SAMPLED = 8  # members, below the loyalty that marks off a wanted number of them
_LEAST_DEPTH = 32


@bundle
class Members(NamedTuple):
    """Each cluster's rows, with room for more. One that leaves stays listed."""

    rows: Ints
    starts: Array  # (clusters + 1)
    ends: Array


class Scene(NamedTuple):
    rows: Rows
    centres: Centres
    tiles: Tiles
    market: Market
    members: Members
    offers: Offers
    desk: Desk


@kernel
def group_members(market: Market, members: Members, count: int) -> None:
    for row in range(count):
        label = market.labels[row]
        members.rows[members.ends[label]] = row
        members.ends[label] += 1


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
def _look_at(scene: Scene, giver: int, listed: Ints, count: int) -> None:
    """For the first tile of rows: make the offers that are under the floors, and renew loyalty."""
    rows, centres, market, offers = scene.rows, scene.centres, scene.market, scene.offers
    margins, owns = load_tile(rows, centres, scene.tiles, listed), scene.desk.spare
    listed, ahead = listed[: min(TILE, count)], listed[TILE : min(2 * TILE, count)]
    for lane in range(len(listed)):
        owns[lane] = square_to(rows, listed[lane], centres, giver)
    unit, price, k = image_square(rows.frame), market.prices[giver], len(centres.exact)
    slope, offset = square_line(margins)
    offset -= convert(load(owns, 0, TILE) * (unit * (1 + SLIVER)), np.float32)
    lowest, real = splat(np.float32(OUT_OF_RANGE), TILE), (2 << len(listed) - 1) - 1
    for start in range(0, k, SPAN):
        score_tile(rows, centres, scene.tiles, margins, (start, min(start + SPAN, k)), ahead)
        for taker in range(start, min(start + SPAN, k)):
            if taker != giver:
                bounds = of_width(scene.tiles.floors, TILE)[taker - start]
                extras = fma(minimum(OUT_OF_RANGE, load(bounds, 0, TILE)), slope, offset)
                extras, rise = maximum(extras, -np.inf), (market.prices[taker] - price) * unit
                rise = min(rise - abs(rise) * SLIVER, OUT_OF_RANGE)
                lowest = minimum(extras + np.float32(rise), lowest)
                found = bits(extras <= np.float32(offers.floors[giver, taker] * unit)) & real
                if found:
                    store(bounds, 0, extras)
                while found:
                    lane, found = lowest_bit(found), found & found - 1
                    if bounds[lane] <= offers.floors[giver, taker] * unit:
                        extra = square_to(rows, listed[lane], centres, taker) - owns[lane]
                        if extra < offers.floors[giver, taker]:
                            offer(offers, giver, taker, listed[lane], extra)
    store(owns, 0, convert(lowest - absolute(lowest) * SLIVER, np.float64) * (1 / unit) + price)
    for lane in range(len(listed)):
        market.loyalties[listed[lane]] = max(market.loyalties[listed[lane]], owns[lane])


@inline
def restock(scene: Scene, giver: int, taker: int) -> int:
    """Make all the giver's lists anew. Returns the number of rows that it looked at."""
    market, offers, listed = scene.market, scene.offers, scene.desk.listed
    own = scene.members.rows[scene.members.starts[giver] : scene.members.ends[giver]]
    price, floors, cheapest = market.prices[giver], offers.floors[giver], offers.cheapest[giver]
    offers.demands[giver, taker] = min(1.5 * offers.demands[giver, taker] + 2, len(own))
    depth = max(offers.depths[giver], 2 * share_out(offers, giver), _LEAST_DEPTH)
    horizon = _horizon(market, own, price, depth, scene.desk.spare)
    offers.horizons[giver] = horizon - price
    for other in range(len(offers.floors)):
        floors[other] = cheapest[other] = max(horizon - market.prices[other], cheapest[other])
    seen = at = 0
    while at < len(own):
        count = 0
        while count < len(listed) - TILE and at < len(own):
            listed[count], at = own[at], at + 1
            count += market.loyalties[listed[count]] < horizon
        count, found = 0, count
        for i in range(found):
            listed[count] = listed[i]
            count += market.labels[listed[i]] == giver
        if count:
            pad_list(listed, count)
        for first in range(0, count, TILE):
            _look_at(scene, giver, listed[first:], count - first)
        seen += count
    # Looking deeper each time that it fails ends with all the members, and then it can't.
    failed = best_offer(offers, market.labels, giver, taker) == NOBODY
    offers.depths[giver] = min(4 * depth, len(own)) if failed else depth // 2
    return seen
