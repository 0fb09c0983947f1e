"""Putting nearby centres into the groups that share a lower bound."""

import numpy as np

from keenmeans.arrays import Array, Ints
from keenmeans.kernels.assign import WORD
from keenmeans.points.dense.scoring import Scorer
from keenmeans.points.frame import round_up
from keenmeans.simd.tiles import LANES

_LEAST_WORK = (
    6 * max(LANES, 8) ** 2
)  # products per row in a group, for them to outweigh gathering the row
_MOST_GROUPS = 128
_POWER_STEPS = 3


def choose_group_size(scorer: Scorer, centres: int) -> int:
    """Small groups skip the most, but each costs a row four bytes, and time whenever it's tried."""
    affordable = 2 + max(scorer.rows.values[0].nbytes // 24, scorer.columns // 12)
    size = max(_LEAST_WORK // scorer.depth, -(-centres // min(affordable, _MOST_GROUPS)), WORD)
    return round_up(centres if 4 * size > centres else size, WORD)


def arrange(centres: Array, group_size: int) -> Ints:
    """An order for the centres in which each run of `group_size` lies close together."""
    order = np.arange(len(centres), dtype=np.int32)
    if len(centres) > group_size:
        _bisect((centres / (np.abs(centres).max() or 1)).astype(np.float32), order, group_size)
    return order


def _bisect(centres: Array, order: Ints, group_size: int) -> None:
    """Sort along the direction of greatest spread, and do the same for each half."""
    if len(order) <= group_size:
        return
    offsets = centres[order]
    offsets -= offsets.mean(0)
    direction = offsets[0]
    for _ in range(_POWER_STEPS):
        # einsum, since a BLAS call leaves threads spinning on the cores that the kernels need
        along = np.einsum("ij,j->i", offsets, direction)
        direction = np.einsum("ij,i->j", offsets, along / (np.abs(along).max() or 1))
    order[:] = order[np.argsort(along)]
    half = round_up(len(order) // 2, group_size)
    _bisect(centres, order[:half], group_size)
    _bisect(centres, order[half:], group_size)
