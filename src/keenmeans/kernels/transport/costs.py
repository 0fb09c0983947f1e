"""What the transport kernels share: prices, and the exact cost of a row at every centre."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Doubles, Ints
from keenmeans.kernels.rows import DOUBLES, Frame, Rows, scale_of, value_at
from keenmeans.kernels.scores import Margins
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import PANEL, squared_differences
from keenmeans.simd.vectors import Vector, bits, largest, lowest_bit, minimum, splat
from keenmeans.simd.views import bundle

SLIVER = 2.0**-20  # well above float32's rounding


@bundle
class Market(NamedTuple):
    """Each row is with a centre at which its squared distance plus the price is least."""

    tiles: Doubles  # (tiles, columns, width): the scaled centres, across the lanes
    prices: Doubles  # padded with infinity to whole vectors; one more vector starts with the pool's
    labels: Ints
    loyalties: Doubles  # a row stays while its centre's price is below this, and no other falls
    radii: Doubles  # at least each row's distance from its centre


@bundle
class Desk(NamedTuple):
    """One thread's room."""

    listed: Ints
    panel: Doubles  # (columns, PANEL)
    costs: Doubles  # (PANEL, padded centres)
    spare: Doubles  # for a line of costs, or a tile


@inline
def pool_of(market: Market) -> int:
    """The pool's place among the prices, and so the padded number of centres."""
    return len(market.prices) - DOUBLES


@inline
def image_square(frame: Frame) -> float:
    """An exact square of 1, in the image."""
    return float((frame.image_scale / frame.scale) ** 2)


@inline
def square_line(margins: Margins) -> tuple[np.float32, Vector]:
    """A true square is at least slope * floor + offset, with a sliver to spare for rounding. That
    follows from `at_least`, since 2 x y <= x^2 s + y^2 / s."""
    slope = np.float32(1 / margins.stretch**2 - 3 * SLIVER)
    doubt = margins.margin + margins.blur * margins.blur * (1 / SLIVER)
    return slope, margins.base * np.float32(slope - SLIVER) - doubt


@inline
def least(values: Vector) -> float:
    return float(-largest(values * -1.0))


@inline
def find(values: Doubles, value: float) -> int:
    """The first place of a value that is there."""
    at = 0
    while not bits(load(values, at, DOUBLES) == value):
        at += DOUBLES
    return int(at + lowest_bit(bits(load(values, at, DOUBLES) == value)))


@inline
def work_out_costs(rows: Rows, market: Market, desk: Desk, listed: Ints) -> None:
    """For up to PANEL rows, by float64 direct differences."""
    for i in range(len(listed)):
        values, scale = rows.values[listed[i]], scale_of(rows.frame, listed[i])
        for j in range(len(values)):
            desk.panel[j, i] = value_at(values, j) * scale
    for tile in range(len(market.tiles)):
        sums = squared_differences(market.tiles[tile], desk.panel, rows.values[:0])
        for i in range(PANEL):
            store(desk.costs[i], tile * market.tiles.shape[2], sums[i])


@inline
def settle(market: Market, costs: Doubles, row: int, label: int) -> None:
    """Put a row with a centre, and turn its costs into the extra cost of each move from there."""
    own, cheapest = costs[label], splat(np.inf, DOUBLES)
    costs[label] = np.inf
    for at in range(0, pool_of(market), DOUBLES):
        extras = load(costs, at, DOUBLES) - own
        store(costs, at, extras)
        cheapest = minimum(extras + load(market.prices, at, DOUBLES), cheapest)
    market.labels[row], market.loyalties[row], market.radii[row] = label, least(cheapest), own**0.5
