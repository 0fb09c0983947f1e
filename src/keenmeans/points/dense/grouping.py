"""Putting nearby centres into the groups that share a lower bound."""

import numpy as np

from keenmeans.arrays import Array, Ints
from keenmeans.kernels.assign import WORD
from keenmeans.kernels.centres import SCREEN
from keenmeans.points.dense.scoring import Scorer
from keenmeans.points.frame import round_up

_LEAST_WORK = 384  # products per row in a group, for them to outweigh gathering the row
_ALWAYS_ENOUGH = 60  # centres: with few columns, a score costs more than its products
_ROOM_PER_CENTRE = 2400  # bytes for two threads' marks and scores, out of the same room
_BOUNDS_PER_CENTRE = 250  # are always allowed, which matters with few rows to a centre
_MOST_CHARGED = 4096  # with more centres, bounds are worth more than that room
_MOST_GROUPS = 128
_HEAVY_TAIL = 2  # the 95th percentile of squared distances from the middle, over their median
_POWER_STEPS = 2


def choose_group_size(scorer: Scorer, centres: int) -> int:
    """Small groups skip the most, but each costs a row four bytes, and time whenever it's tried."""
    row_bytes = scorer.rows.values[0].nbytes
    affordable = (3 if len(scorer.rows.frame.weights) else 5) + row_bytes // 8
    if scorer.method == SCREEN:  # whose codes take much of the room
        affordable = 2 + max(row_bytes // 24, scorer.columns // 12)
    affordable -= round(min(centres, _MOST_CHARGED) * _ROOM_PER_CENTRE / (4 * scorer.count))
    affordable = max(1, affordable, centres * _BOUNDS_PER_CENTRE // scorer.count)
    return group_size_within(affordable, scorer.depth, centres)


def group_size_within(affordable: int, depth: int, centres: int) -> int:
    least = min(_LEAST_WORK // depth, _ALWAYS_ENOUGH)
    size = max(least, -(-centres // min(affordable, _MOST_GROUPS)), WORD)
    return round_up(centres if 4 * size > centres else size, WORD)


def arrange(centres: Array, group_size: int) -> Ints:
    """An order for the centres in which each run of `group_size` lies close together."""
    order = np.arange(len(centres), dtype=np.int32)
    if len(centres) > group_size:
        scaled = (centres / (np.abs(centres).max() or 1)).astype(np.float32)
        scaled -= scaled.mean(0)
        _bisect(scaled, np.einsum("ij,ij->i", scaled, scaled), order, group_size)
    return order


def _bisect(centres: Array, squares: Array, order: Ints, group_size: int) -> None:
    """Outlying centres move far and are near few rows, so they are best kept together."""
    if len(order) <= group_size:
        return
    ranked = np.sort(squares[order])
    tailed = ranked[len(order) * 19 // 20] > _HEAVY_TAIL * ranked[len(order) // 2]
    order[:] = order[np.argsort(squares[order] if tailed else _along_main_axis(centres[order]))]
    half = round_up(len(order) // 2, group_size)
    _bisect(centres, squares, order[:half], group_size)
    _bisect(centres, squares, order[half:], group_size)


def _along_main_axis(centres: Array) -> Array:
    offsets = centres - centres.mean(0)
    along: Array = np.einsum("ij,j->i", offsets, offsets[0])
    for _ in range(_POWER_STEPS):
        # einsum, since a BLAS call leaves threads spinning on the cores that the kernels need
        direction = np.einsum("ij,i->j", offsets, along / (np.abs(along).max() or 1))
        along = np.einsum("ij,j->i", offsets, direction)
    return along
