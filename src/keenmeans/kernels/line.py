"""The best way to cut sorted values into clusters, when each cluster has a price.

A cluster's error is its rows' sum of squares less its *gain*, sum^2 / weight. The squares are the
same for every way, so the best has the most gain net of the prices. Gains obey the quadrangle
inequality: once a later cut is the better start for a cluster, it stays so for all later ends.
So a queue of starts, each with the end from which it wins, does (Hirschberg and Larmore 1987).
"""

from typing import NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.views import bundle

HEAD, TAIL, STRETCH = range(3)


@bundle
class Line(NamedTuple):
    """Cut i lies before value i, so there is one more cut than values."""

    sums: Doubles  # of weight * value, before each cut
    weights: Doubles  # before each cut
    forced: Array  # the cuts that must be made, the first and the last among them
    profits: Doubles  # the most, up to each cut
    previous: Ints  # the cut before it that gives that profit
    queue: Ints
    wins_from: Ints
    places: Array  # the queue's HEAD and TAIL, and the number of forced cuts passed


@inline
def _profit(line: Line, start: int, end: int) -> float:
    total, weight = line.sums[end] - line.sums[start], line.weights[end] - line.weights[start]
    return float(line.profits[start] + (total * total / weight if weight > 0 else 0.0))


@inline
def _beats(line: Line, start: int, rival: int, end: int) -> bool:
    return bool(_profit(line, start, end) > _profit(line, rival, end))


@inline
def _first_win(line: Line, start: int, rival: int, lost: int, won: int, near: int) -> int:
    """It is usually close to `near`, which is one of the two bounds, so the steps begin small."""
    step, upwards = 1, near == lost
    while won - lost > 1:
        middle = (lost + won) >> 1
        end = min(lost + step, middle) if upwards else max(won - step, middle)
        if _beats(line, start, rival, end):
            won = end
        else:
            lost = end
        step = min(2 * step, won - lost)
    return won


@kernel
def price_cuts(line: Line, price: float, start: int, stop: int) -> None:
    """Fill in the cuts from start to stop. Calls must follow on from one another."""
    head, tail, stretch = line.places[HEAD], line.places[TAIL], line.places[STRETCH]
    for cut in range(start, stop):
        if cut:
            while head + 1 < tail and line.wins_from[head + 1] <= cut:
                head += 1
            line.previous[cut] = line.queue[head]
        line.profits[cut] = _profit(line, line.queue[head], cut) - price if cut else 0.0
        wins_from = cut + 1
        if cut == line.forced[stretch]:
            head, tail, stretch = 0, 0, stretch + 1
        elif not _beats(line, cut, line.queue[tail - 1], line.forced[stretch]):
            continue
        won, displaced = line.forced[min(stretch, len(line.forced) - 1)], False
        while tail > head:
            rival, end = line.queue[tail - 1], max(line.wins_from[tail - 1], cut + 1)
            if not _beats(line, cut, rival, end):
                wins_from = _first_win(line, cut, rival, end, won, won if displaced else end)
                break
            tail, won, displaced = tail - 1, end, True
        line.queue[tail], line.wins_from[tail] = cut, wins_from
        tail += 1
    line.places[HEAD], line.places[TAIL], line.places[STRETCH] = head, tail, stretch


@kernel
def trace_cuts(line: Line) -> int:
    """Put the best cuts in the queue, from the last to the first, and count them."""
    count, line.queue[0] = 1, len(line.sums) - 1
    while line.queue[count - 1]:
        line.queue[count] = line.previous[line.queue[count - 1]]
        count += 1
    return count
