"""Giving each row the centre at which its squared distance plus the price is least."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Doubles, Floats, Ints
from keenmeans.kernels.assign import SPAN
from keenmeans.kernels.centres import OUT_OF_RANGE, Centres
from keenmeans.kernels.rows import DOUBLES, Rows, exact_square, square_to
from keenmeans.kernels.scores import Tiles, load_tile, pad_list, score_tile
from keenmeans.kernels.transport.costs import (
    SLIVER,
    Desk,
    Market,
    find,
    image_square,
    least,
    pool_of,
    settle,
    square_line,
    work_out_costs,
)
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import PANEL, TILE
from keenmeans.simd.vectors import absolute, convert, fma, maximum, minimum, splat, where
from keenmeans.simd.views import bundle, of_width

# What a cluster's rows lose in loyalty: outright, and for each unit of their radius. Then how far
# its centre went, and the loyalty below which a row is looked at again.
LOSS, SLOPE, SHIFT, WARY = range(4)
CHANGES = 4
_TIE = 1e-14  # a row does not move to gain so small a share of its cost


@bundle
class Change(NamedTuple):
    before: Doubles  # the scaled centres
    steps: Doubles  # from there to where they are
    falls: Doubles  # of the prices
    terms: Doubles  # (centres, CHANGES)


@bundle
class Quotes(NamedTuple):
    """For ruling centres out in float32."""

    prices: Floats  # in the image, from `lowest` up, and rounded down
    lowest: float
    labels: Ints  # for each row of a tile, its likely centre
    rivals: Doubles  # and the least that any other costs


@kernel
def note_change(centres: Centres, change: Change, start: int, stop: int) -> None:
    """For a row r from its centre a, the extra cost of centre j is |j - a|^2 - 2 r.(j - a). So it
    changes by a term that all of the cluster share, and by at most 2 |r| |step j - step a|."""
    for own in range(start, stop):
        was, terms = change.before[own], change.terms[own]
        loss, slope = -math.inf, 0.0
        for other in range(len(change.before)):
            if other != own:
                closer = exact_square(change.before[other], 1.0, was)
                closer -= exact_square(centres.exact[other], 1.0, was)
                loss = max(loss, closer + change.falls[other])
                slope = max(slope, exact_square(change.steps[other], 1.0, change.steps[own]))
        shift = exact_square(centres.exact[own], 1.0, was)
        terms[LOSS], terms[SLOPE], terms[SHIFT] = loss + shift, 2 * slope**0.5, shift**0.5


@inline
def _list_doubtful(market: Market, terms: Doubles, desk: Desk, start: int, stop: int) -> int:
    count = 0
    for row in range(start, stop):
        own, radius = terms[market.labels[row]], market.radii[row]
        loyalty = market.loyalties[row] - own[LOSS] - own[SLOPE] * radius
        market.loyalties[row], market.radii[row] = loyalty, radius + own[SHIFT]
        desk.listed[count] = row
        count += not loyalty > own[WARY]
    return count


@inline
def _quote(
    rows: Rows, centres: Centres, tiles: Tiles, quotes: Quotes, desk: Desk, at: int, count: int
) -> None:
    margins = load_tile(rows, centres, tiles, desk.listed[at:])
    slope, offset = square_line(margins)
    best = second = splat(np.float32(OUT_OF_RANGE), TILE)
    label, ahead = splat(np.int32(0), TILE), desk.listed[at + TILE : min(at + 2 * TILE, count)]
    for start in range(0, len(centres.exact), SPAN):
        stop = min(start + SPAN, len(centres.exact))
        score_tile(rows, centres, tiles, margins, (start, stop), ahead)
        for centre in range(start, stop):
            floor = load(of_width(tiles.floors, TILE)[centre - start], 0, TILE)
            cost = maximum(fma(floor, slope, quotes.prices[centre]), -np.inf)  # for NaN
            label = where(cost < best, centre, label)
            best, second = minimum(cost, best), minimum(maximum(cost, best), second)
    rival = convert(second - absolute(second) * SLIVER + offset, np.float64)
    store(quotes.labels, 0, label)
    store(quotes.rivals, 0, rival * (1 / image_square(rows.frame)) + quotes.lowest)


@inline
def _cheapest(market: Market, costs: Doubles, room: Doubles, own: int) -> int:
    """In a tie the row's own centre, or else the lower number."""
    cheapest = splat(np.inf, DOUBLES)
    for at in range(0, pool_of(market), DOUBLES):
        priced = load(costs, at, DOUBLES) + load(market.prices, at, DOUBLES)
        store(room, at, priced)
        cheapest = minimum(priced, cheapest)
    lowest = least(cheapest)
    stays = room[own] - lowest <= _TIE * (costs[own] + abs(market.prices[own]))
    return own if stays else find(room, lowest)


@kernel
def choose_centres(
    rows: Rows,
    centres: Centres,
    tiles: Tiles,
    market: Market,
    change: Change,
    quotes: Quotes,
    desk: Desk,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Returns how many rows were scored, and how many of those needed all their exact costs."""
    scored, settled, size = 0, 0, len(desk.listed) - TILE
    for first in range(start, stop, size):
        count = _list_doubtful(market, change.terms, desk, first, min(first + size, stop))
        unsure = 0
        if count:
            pad_list(desk.listed, count)
        for at in range(0, count, TILE):
            _quote(rows, centres, tiles, quotes, desk, at, count)
            for lane in range(min(TILE, count - at)):
                row, label = desk.listed[at + lane], quotes.labels[lane]
                square = square_to(rows, row, centres, label)
                loyalty = quotes.rivals[lane] - square
                if loyalty > market.prices[label]:
                    market.labels[row], market.loyalties[row] = label, loyalty
                    market.radii[row] = square**0.5
                else:
                    desk.listed[unsure] = row
                    unsure += 1
        for at in range(0, unsure, PANEL):
            some = desk.listed[at : min(at + PANEL, unsure)]
            work_out_costs(rows, market, desk, some)
            for i in range(len(some)):
                own = market.labels[some[i]]
                label = _cheapest(market, desk.costs[i], desk.spare, own)
                settle(market, desk.costs[i], some[i], label)
        scored, settled = scored + count, settled + unsure
    return scored, settled
