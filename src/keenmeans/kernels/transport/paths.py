"""Passing rows from clusters that are too full to those that are short, by successive shortest
paths among the centres.

Each cluster has a quota within the limits. One more node, the pool, trades in quotas: an arc to it
raises a cluster's, and an arc from it lowers one. So only a full cluster is dearer than the pool,
and only one at the lower limit is cheaper, which is what makes the assignment optimal.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import DOUBLES, Rows
from keenmeans.kernels.transport.costs import (
    Desk,
    Market,
    find,
    least,
    pool_of,
    settle,
    work_out_costs,
)
from keenmeans.kernels.transport.offers import (
    NOBODY,
    Members,
    Offers,
    best_offer,
    restock,
    welcome,
    withdraw,
)
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import PANEL
from keenmeans.simd.vectors import maximum, minimum, splat, where
from keenmeans.simd.views import bundle

BALANCED, PAUSED, CRAMPED = range(3)
_LONGEST_CALL = 200_000_000  # of work; Ctrl-C waits for a running kernel


@bundle
class Network(NamedTuple):
    """Each array has a place for each price."""

    fewest: int
    most: int
    quotas: Array
    surpluses: Array  # rows above the quota; for the pool, the quotas above the number of rows
    parents: Array
    reached: Array  # the nodes, in the order that they were
    takers: Array  # of the rows that move along a path
    lengths: Doubles  # of the best path so far; NaN once it is known to be the shortest
    reached_at: Doubles


@inline
def _search(market: Market, offers: Offers, network: Network, source: int) -> tuple[int, int]:
    """Dijkstra's, as far as the nearest node that is short. The nearer nodes' prices then rise, so
    that the path costs nothing. Returns that node, and the number of the others."""
    lengths, parents, prices = network.lengths, network.parents, market.prices
    for at in range(0, len(prices), DOUBLES):
        store(lengths, at, splat(np.inf, DOUBLES))
    node, length, count = source, 0.0, 0
    while network.surpluses[node] >= 0:
        network.reached[count], network.reached_at[count], lengths[node] = node, length, np.nan
        arcs, price, nearest = offers.cheapest[node], prices[node], splat(np.inf, DOUBLES)
        for at in range(0, len(prices), DOUBLES):
            step = load(arcs, at, DOUBLES) + load(prices, at, DOUBLES) - price
            new, old = maximum(step, 0.0) + length, load(lengths, at, DOUBLES)
            store(parents, at, where(new < old, node, load(parents, at, DOUBLES)))
            store(lengths, at, minimum(new, old))
            nearest = minimum(minimum(new, old), nearest)
        length, count = least(nearest), count + 1
        node = find(lengths, length)
    for i in range(count):
        prices[network.reached[i]] += length - network.reached_at[i]
    return node, count


@inline
def _change_quota(offers: Offers, network: Network, pool: int, cluster: int, by: int) -> None:
    network.quotas[cluster] += by
    offers.cheapest[cluster, pool] = 0.0 if network.quotas[cluster] < network.most else np.inf
    offers.cheapest[pool, cluster] = 0.0 if network.quotas[cluster] > network.fewest else np.inf


@inline
def _hand_over(
    rows: Rows, market: Market, members: Members, offers: Offers, desk: Desk, takers: Array
) -> bool:
    """Move the listed rows. Returns whether a list of members has become full."""
    cramped = False
    for at in range(0, len(takers), PANEL):
        some = desk.listed[at : min(at + PANEL, len(takers))]
        work_out_costs(rows, market, desk, some)
        for i in range(len(some)):
            row, taker = some[i], takers[at + i]
            withdraw(offers, market.labels[row], row)
            settle(market, desk.costs[i], row, taker)
            welcome(offers, taker, row, desk.costs[i])
            members.rows[members.ends[taker]] = row
            members.ends[taker] += 1
            cramped |= members.ends[taker] == members.starts[taker + 1]
    return cramped


@kernel
def pass_rows_on(
    rows: Rows, market: Market, members: Members, offers: Offers, network: Network, desk: Desk
) -> int:
    """Go on until the sizes are BALANCED, the work is PAUSED, or the members are CRAMPED."""
    pool, source, idle, work = pool_of(market), 0, 0, 0
    row_cost = pool * (rows.values.shape[1] + 4) // DOUBLES
    while idle <= pool:
        if network.surpluses[source] <= 0:
            source, idle = source + 1 if source < pool else 0, idle + 1
            continue
        goal, reached = _search(market, offers, network, source)
        node, hops, ready = goal, 0, True
        while node != source:
            giver = network.parents[node]
            if max(giver, node) < pool:
                slot = best_offer(offers, giver, node)
                if slot == NOBODY or offers.extras[giver, slot] > offers.cheapest[giver, node]:
                    work += restock(rows, market, members, offers, desk, giver, node) * row_cost
                    ready = False
                else:
                    desk.listed[hops], network.takers[hops] = offers.rows[giver, slot], node
                    hops += 1
            node = giver
        work, idle = work + reached * pool // 2 + hops * row_cost, 0
        if ready:
            node = goal
            while node != source:
                giver = network.parents[node]
                if max(giver, node) == pool:
                    _change_quota(offers, network, pool, min(giver, node), 1 - 2 * (giver == pool))
                node = giver
            network.surpluses[source] -= 1
            network.surpluses[goal] += 1
            if _hand_over(rows, market, members, offers, desk, network.takers[:hops]):
                return CRAMPED
            source = source + 1 if source < pool else 0
        if work > _LONGEST_CALL:
            return PAUSED
    return BALANCED
