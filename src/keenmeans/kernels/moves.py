"""How far the centres went in an iteration."""

import math
from typing import NamedTuple

from keenmeans.arrays import Doubles
from keenmeans.simd.compiler import kernel
from keenmeans.simd.views import bundle


@bundle
class Moves(NamedTuple):
    shifts: Doubles  # how far each centre went
    radii: Doubles  # root mean square distance from each cluster's mean to its rows


@kernel
def weigh_moves(moves: Moves) -> tuple[float, float]:
    """The root of the moves' summed squares, and their *strain*: the sum with each measured against
    its own cluster's radius, so that far rows in one cluster can't excuse the others' moves."""
    longest = squares = strain = 0.0
    for centre in range(len(moves.shifts)):
        longest = max(longest, moves.shifts[centre])
    for centre in range(len(moves.shifts)):
        shift = moves.shifts[centre]
        if shift > 0:
            share = shift / longest if shift < longest else 1.0
            squares += share * share
            strain += (shift / moves.radii[centre]) * (shift / moves.radii[centre])
    return longest * math.sqrt(squares), strain
