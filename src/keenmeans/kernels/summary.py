"""Drawing the rows that will stand for all, dense or sparse."""

from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.rows import square_to, weight_of
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.views import bundle


@bundle
class Lottery(NamedTuple):
    """A row's chance is its weight times (square / unit + the base of its cluster), up to 1."""

    labels: Ints
    unit: float
    bases: Doubles
    seed: int
    rows: Array  # room for the winners
    weights: Doubles  # and for their weights, divided by their chances


@inline
def _uniform(seed: int, row: int) -> float:
    """SplitMix64's number at this place in its sequence, so that no row waits for another's."""
    mixed = np.uint64(seed) + np.uint64(row) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(mixed >> np.uint64(11))) * 2.0**-53


@kernel
def draw_summary(rows: Any, centres: Any, lottery: Lottery, start: int, stop: int) -> int:
    """Returns the number of winners."""
    count = 0
    for row in range(start, stop):
        label, weight = lottery.labels[row], weight_of(rows.frame, row)
        square = square_to(rows, row, centres, label)
        chance = weight * square / lottery.unit + weight * lottery.bases[label]
        if _uniform(lottery.seed, row) < chance:
            lottery.rows[count], lottery.weights[count] = row, weight / min(chance, 1.0)
            count += 1
    return count
