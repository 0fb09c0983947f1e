"""Exact distances: float64 direct differences, on rows times their factors.

A step of 0 gives every row the same factor, weight or label.
"""

import triton
import triton.language as tl


@triton.jit
def load_exact(
    values: tl.tensor,
    rows: tl.tensor,
    factors: tl.tensor,
    wanted: tl.tensor,
    columns: tl.tensor,
    width: tl.tensor,
) -> tl.tensor:
    """Some columns of the wanted rows, with 0 for all else."""
    places = rows.to(tl.int64)[:, None] * width + columns[None, :]
    loaded = tl.load(values + places, wanted[:, None] & (columns < width)[None, :], 0)
    if loaded.dtype == tl.bfloat16:
        loaded = loaded.to(tl.float32)
    return loaded.to(tl.float64) * factors[:, None]


@triton.jit
def exact_squares(
    values: tl.tensor,
    rows: tl.tensor,
    factors: tl.tensor,
    wanted: tl.tensor,
    centres: tl.tensor,
    labels: tl.tensor,
    SPAN: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tl.tensor:
    squares = tl.zeros([rows.shape[0], SPAN], tl.float64)
    for first in range(0, COLUMNS, SPAN):
        columns = first + tl.arange(0, SPAN)
        places = labels.to(tl.int64)[:, None] * COLUMNS + columns[None, :]
        theirs = tl.load(centres + places, wanted[:, None] & (columns < COLUMNS)[None, :], 0)
        gaps = load_exact(values, rows, factors, wanted, columns, COLUMNS) - theirs
        squares += gaps * gaps
    return tl.sum(squares, 1)


@triton.jit
def fill_squares(
    values: tl.tensor,
    factors: tl.tensor,
    factor_step: tl.tensor,
    count: tl.tensor,
    centres: tl.tensor,
    labels: tl.tensor,
    label_step: tl.tensor,
    out: tl.tensor,
    width: tl.tensor,
    ROWS: tl.constexpr,
    SPAN: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """From each row to `width` centres, from that of its label on."""
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    real = rows < count
    own = tl.load(labels + rows * label_step, real, 0)
    scales, at = tl.load(factors + rows * factor_step, real, 0), 0
    while at < width:
        squares = exact_squares(values, rows, scales, real, centres, own + at, SPAN, COLUMNS)
        tl.store(out + rows.to(tl.int64) * width + at, squares, real)
        at += 1
