"""Passing rows from clusters that are too full to those that are short, by successive shortest
paths among the centres.

Each cluster has a quota within the limits. One more node, the pool, trades in quotas: an arc to it
raises a cluster's, and an arc from it lowers one. So only a full cluster is dearer than the pool,
and only one at the lower limit is cheaper, which is what makes the assignment optimal.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import DOUBLES
from keenmeans.kernels.transport.costs import (
    Market,
    find,
    least,
    pool_of,
    settle,
    work_out_costs,
)
from keenmeans.kernels.transport.offers import NOBODY, Offers, best_offer, welcome
from keenmeans.kernels.transport.restocking import Scene, restock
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
def _check_path(scene: Scene, network: Network, source: int, goal: int) -> tuple[bool, int]:
    """Whether each step has a row at the cost that was assumed; and the rows looked at for that."""
    offers, labels, node, sound, seen = scene.offers, scene.market.labels, goal, True, 0
    while node != source:
        giver = network.parents[node]
        if max(giver, node) < pool_of(scene.market):
            assumed = offers.cheapest[giver, node]
            if best_offer(offers, labels, giver, node) == NOBODY:
                if offers.cheapest[giver, node] == assumed:
                    seen += restock(scene, giver, node)
                sound = False
            sound &= offers.cheapest[giver, node] == assumed
        node = giver
    return sound, seen


@inline
def _follow_path(scene: Scene, network: Network, source: int, goal: int) -> bool:
    """From its end, so that no giver has changed by its turn. Returns whether a list of members
    has become full."""
    market, members, offers, desk = scene.market, scene.members, scene.offers, scene.desk
    node, pool, cramped = goal, pool_of(market), False
    while node != source:
        count, taker = 0, node
        while node != source and count < PANEL and max(node, network.parents[node]) < pool:
            giver = network.parents[node]
            desk.listed[count] = best_offer(offers, market.labels, giver, node)
            node, count = giver, count + 1
        if count:
            work_out_costs(scene.rows, market, desk, desk.listed[:count])
        else:
            node = network.parents[taker]
            _change_quota(offers, network, pool, min(node, taker), -1 if node == pool else 1)
        for i in range(count):
            row, giver = desk.listed[i], network.parents[taker]
            settle(market, desk.costs[i], row, taker)
            welcome(offers, taker, row, desk.costs[i])
            best_offer(offers, market.labels, giver, taker)
            offers.demands[giver, taker] += 1
            members.rows[members.ends[taker]] = row
            members.ends[taker] += 1
            cramped, taker = cramped or members.ends[taker] == members.starts[taker + 1], giver
    network.surpluses[source] -= 1
    network.surpluses[goal] += 1
    return cramped


@kernel
def pass_rows_on(scene: Scene, network: Network) -> int:
    """Go on until the sizes are BALANCED, the work is PAUSED, or the members are CRAMPED."""
    pool, source, idle, work = pool_of(scene.market), 0, 0, 0
    row_cost = pool * (scene.rows.values.shape[1] + 4) // DOUBLES
    while idle <= pool:
        sound, idle = True, idle + 1
        if network.surpluses[source] > 0:
            goal, reached = _search(scene.market, scene.offers, network, source)
            sound, seen = _check_path(scene, network, source, goal)
            work, idle = work + reached * pool // 2 + (PANEL + seen // 4) * row_cost, 0
            if sound and _follow_path(scene, network, source, goal):
                return CRAMPED
            if work > _LONGEST_CALL:
                return PAUSED
        source = (source + sound) % (pool + 1)
    return BALANCED
