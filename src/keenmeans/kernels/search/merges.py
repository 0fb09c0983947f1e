"""The error that merging two clusters adds (Ward 1963)."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.search.state import SHIFT, WIDTH, squares_to
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import bits, lane_numbers, largest, lowest_bit, where
from keenmeans.simd.views import bundle


@inline
def cheapest_merge(centres: Doubles, masses: Doubles, cluster: int) -> tuple[int, float]:
    """The partner, and the cost. A centre of NaN is no partner."""
    partner, least, mass = cluster, np.inf, masses[cluster]
    for first in range(0, len(masses), WIDTH):
        others = load(masses, first, WIDTH)
        costs = squares_to(centres[first >> SHIFT], centres, cluster) * (others / (others + mass))
        costs = where((costs < least) & (lane_numbers(WIDTH) != cluster - first), costs, np.inf)
        if bits(costs < least):
            least = -largest(0 - costs)
            partner = first + lowest_bit(bits(costs == least))
    return partner, float(least * mass)


@bundle
class Merges(NamedTuple):
    centres: Doubles  # in tiles
    masses: Doubles  # padded
    asked: Array  # the clusters to find partners for
    partners: Array
    costs: Doubles


@kernel
def find_partners(merges: Merges, start: int, stop: int) -> None:
    for at in range(start, stop):
        cluster = merges.asked[at]
        found = cheapest_merge(merges.centres, merges.masses, cluster)
        merges.partners[cluster], merges.costs[cluster] = found
