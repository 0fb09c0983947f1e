"""What the search works on.

Rows, centres and the middles of tiles are all stored as (tiles, columns, WIDTH): item i lies in
lane i % WIDTH of tile i // WIDTH. So one function measures any item against a tile of any others.
"""

from typing import NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import Vector, fma, splat
from keenmeans.simd.views import bundle, of_width

SHIFT = 4
WIDTH = 1 << SHIFT
LANE = WIDTH - 1

PADDING, HOMELESS = -1, -2  # labels; a homeless row's cluster has just been removed

# A cluster's totals. Its mass is its weight, or with cosine the length of its rows' weighted sum.
# A light cluster follows a row that joins it, so it draws rows from farther, by its stretch.
MASS, MEMBERS, ERROR, STRETCH = range(4)
TOTALS = 4


@bundle
class Sheet(NamedTuple):
    """Rows, in an order that puts near ones in the same tile, and a ball around each tile."""

    rows: Doubles
    weights: Doubles
    middles: Doubles
    radii: Doubles  # NaN for padding
    heaviest: float
    cosine: bool
    k: int


@bundle
class Solution(NamedTuple):
    labels: Ints
    centres: Doubles  # NaN for padding
    totals: Doubles  # (TOTALS, padded centres)
    reaches: Doubles  # for each tile: the root of the most that a row would save by leaving


@bundle
class Agenda(NamedTuple):
    """What has to be looked at again. Times are counted in work, which is roughly cycles."""

    clock: Array  # now, and when tiles were last woken
    changed: Array  # when each cluster last gained or lost a row
    visited: Array  # when each tile was last visited
    awake: Array  # a bit for each tile
    woken_at: Doubles  # where each centre was when tiles were last woken for it


NOW, WOKEN = range(2)


@inline
def squares_to(tile: Doubles, items: Doubles, item: int) -> Vector:
    tile, point = of_width(tile, WIDTH), of_width(items[item >> SHIFT], WIDTH)
    squares = splat(0.0, WIDTH)
    for j in range(len(tile)):
        gaps = load(tile[j], 0, WIDTH) - point[j, item & LANE]
        squares = fma(gaps, gaps, squares)
    return squares


@inline
def square_between(items: Doubles, item: int, others: Doubles, other: int) -> float:
    first, second = of_width(items[item >> SHIFT], WIDTH), of_width(others[other >> SHIFT], WIDTH)
    square = 0.0
    for j in range(len(first)):
        gap = first[j, item & LANE] - second[j, other & LANE]
        square += gap * gap
    return square


@inline
def copy_item(items: Doubles, item: int, others: Doubles, other: int) -> None:
    source, goal = of_width(items[item >> SHIFT], WIDTH), of_width(others[other >> SHIFT], WIDTH)
    for j in range(len(source)):
        goal[j, other & LANE] = source[j, item & LANE]
