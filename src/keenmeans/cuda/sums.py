"""Sums that no order of addition can change.

A float64 is cut into 32-bit limbs at fixed powers of two, and each is added to an int64. That is
exact, so atomic additions give the same bits every time, and a row that leaves a cluster takes away
just what it brought. Fewer than 2^31 rows can't overflow a limb.
"""

import triton
import triton.language as tl

from keenmeans.cuda.assign import append
from keenmeans.cuda.exact import load_exact

LIMB = tl.constexpr(32)
# A cluster's totals have limbs from 2^LOWEST up, which is nearly all of float64's range.
MEMBERS, WEIGHT, SQUARES = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)
TOTALS, LOWEST, LIMBS = tl.constexpr(3), tl.constexpr(-992), tl.constexpr(62)


@triton.jit
def _deposit(
    limbs: tl.tensor, stride: tl.tensor, values: tl.tensor, wanted: tl.tensor, lowest: tl.tensor
) -> None:
    """Add each value to its own series of limbs. What lies below 2^lowest is dropped."""
    power = ((values.to(tl.int64, bitcast=True) >> 52) & 2047) - 1023
    top = tl.maximum(power - lowest, 0) // LIMB
    rest = values * (-(top * LIMB + lowest - 1023) << 52).to(tl.float64, bitcast=True)
    for below in tl.static_range(3):
        part = rest.to(tl.int64)
        due = wanted & (part != 0) & (top >= below)
        tl.atomic_add(limbs + (top - below) * stride, part, due, sem="relaxed")
        rest = (rest - part.to(tl.float64)) * 2.0**LIMB


@triton.jit
def _add_to_totals(
    totals: tl.tensor, labels: tl.tensor, wanted: tl.tensor, weights: tl.tensor, squares: tl.tensor
) -> None:
    """A negative weight takes the row away."""
    own = totals + labels.to(tl.int64) * (LIMBS * TOTALS)
    signs = tl.where(weights < 0, -1.0, 1.0).to(tl.float64)
    _deposit(own + MEMBERS, TOTALS, signs, wanted, LOWEST)
    _deposit(own + WEIGHT, TOTALS, weights, wanted, LOWEST)
    _deposit(own + SQUARES, TOTALS, weights * squares, wanted, LOWEST)


@triton.jit
def list_moved(
    labels: tl.tensor,
    counted: tl.tensor,
    weights: tl.tensor,
    weight_step: tl.tensor,
    count: tl.tensor,
    length: tl.tensor,
    listed: tl.tensor,
    ROWS: tl.constexpr,
) -> None:
    """`counted` has the label under which the sums hold each row, or -1."""
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    differs = tl.load(labels + rows, rows < count, 0) != tl.load(counted + rows, rows < count, 0)
    moved = tl.load(weights + rows * weight_step, differs, 0) > 0
    tl.store(listed + append(length, moved), rows, moved)


@triton.jit
def count_moves(
    values: tl.tensor,
    factors: tl.tensor,
    factor_step: tl.tensor,
    labels: tl.tensor,
    counted: tl.tensor,
    weights: tl.tensor,
    weight_step: tl.tensor,
    length: tl.tensor,
    listed: tl.tensor,
    sums: tl.tensor,
    limbs: tl.tensor,
    lowest: tl.tensor,
    totals: tl.tensor,
    ROWS: tl.constexpr,
    SPAN: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """Move the listed rows between the sums, which are of shape (clusters, limbs, columns)."""
    count, start = tl.load(length), tl.program_id(0) * ROWS
    while start < count:
        joins = start + tl.arange(0, ROWS) < count
        rows = tl.load(listed + start + tl.arange(0, ROWS), joins, 0)
        new, old = tl.load(labels + rows), tl.load(counted + rows)
        masses = tl.load(weights + rows * weight_step)
        scales = tl.load(factors + rows * factor_step)
        leaves, squares = joins & (old >= 0), tl.zeros([ROWS], tl.float64)
        for first in range(0, COLUMNS, SPAN):
            columns = first + tl.arange(0, SPAN)
            exact = load_exact(values, rows, scales, joins, columns, COLUMNS)
            parts, squares = exact * masses[:, None], squares + tl.sum(exact * exact, 1)
            theirs = sums + new.to(tl.int64)[:, None] * limbs * COLUMNS + columns[None, :]
            _deposit(theirs, COLUMNS, parts, joins[:, None], lowest)
            theirs = sums + old.to(tl.int64)[:, None] * limbs * COLUMNS + columns[None, :]
            _deposit(theirs, COLUMNS, -parts, leaves[:, None], lowest)
        _add_to_totals(totals, new, joins, masses, squares)
        _add_to_totals(totals, old, leaves, -masses, squares)
        start += tl.num_programs(0) * ROWS


@triton.jit
def add_errors(
    squares: tl.tensor,
    weights: tl.tensor,
    weight_step: tl.tensor,
    count: tl.tensor,
    labels: tl.tensor,
    totals: tl.tensor,
    ROWS: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    masses = tl.load(weights + rows * weight_step, rows < count, 0)
    own, errors = tl.load(labels + rows, masses > 0, 0), tl.load(squares + rows, masses > 0, 0)
    _add_to_totals(totals, own, masses > 0, masses, errors)
