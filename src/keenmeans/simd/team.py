"""Threads that share a series of short jobs without leaving compiled code.

Waking a thread takes longer than such a job, so between jobs they spin. The first to arrive leads.
It waits only for pieces that another has begun, so a thread that never comes holds nothing up.
"""

import os
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from keenmeans.arrays import Array
from keenmeans.simd.compiler import Typed, call, inline, primitive
from keenmeans.simd.memory import CACHE_LINE, aligned_zeros
from keenmeans.simd.vectors import I32
from keenmeans.simd.views import address

# A board's first line is the leader's, and its second is for what all report. Then each thread has
# its own pieces, the same in every job, so that they stay in its cache. It takes others' when done.
_ARRIVED, _ROUND, _JOB = range(3)
_DONE = 0
TALLIES = 1  # the first place in the second line that is free for a job's own counts
_LEFT, _END = range(2)
_OVER = -1
_SPINS = 2000  # before giving way, in case the thread that is awaited needs this processor


def new_board(threads: int) -> Array:
    return aligned_zeros((2 + threads, CACHE_LINE // 8), np.int64)


@primitive
def add(_: Any, line: Any, at: Any, amount: Any) -> Typed:
    """Atomically. Returns the value before."""
    return types.int64(
        line, types.intp, types.int64
    ), lambda c, builder, _, args: builder.atomic_rmw(
        "add", address(c, builder, args[0], args[1:2]), args[2], "acq_rel"
    )


@primitive
def peek(_: Any, line: Any, at: Any) -> Typed:
    return types.int64(line, types.intp), lambda c, builder, _, args: builder.load_atomic(
        address(c, builder, args[0], args[1:2]), "acquire", 8
    )


@primitive
def _put(_: Any, line: Any, at: Any, value: Any) -> Typed:
    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> None:
        builder.store_atomic(args[2], address(context, builder, args[0], args[1:2]), "release", 8)

    return types.void(line, types.intp, types.int64), emit


@primitive
def _give_way(_: Any) -> Typed:
    name = "SwitchToThread" if os.name == "nt" else "sched_yield"
    return types.int32(), lambda _, builder, __, ___: call(builder, name, I32)


@inline
def _await_change(line: Array, at: int, known: int) -> int:
    spins = 0
    while peek(line, at) == known:
        spins += 1
        if spins > _SPINS:
            _give_way()
    return int(peek(line, at))


@inline
def size(board: Array) -> int:
    return len(board) - 2


@inline
def leads(board: Array) -> bool:
    return bool(add(board[0], _ARRIVED, 1) == 0)


@inline
def post(board: Array, job: int, pieces: int) -> None:
    threads = size(board)
    for at in range(board.shape[1]):
        board[1, at] = 0
    board[0, _JOB] = job
    for thread in range(threads):
        board[2 + thread, _END] = end = pieces * (thread + 1) // threads
        _put(board[2 + thread], _LEFT, end - pieces * thread // threads)
    add(board[0], _ROUND, 1)


@inline
def claim(board: Array, thread: int) -> tuple[int, int]:
    """The job, and a piece of it; or a negative piece if all are taken."""
    threads = size(board)
    for turn in range(threads):
        line = board[2 + (thread + turn) % threads]
        left = add(line, _LEFT, -1) if peek(line, _LEFT) > 0 else 0
        if left > 0:
            return board[0, _JOB], line[_END] - left
    return 0, -1


@inline
def finish_piece(board: Array) -> None:
    add(board[1], _DONE, 1)


@inline
def await_pieces(board: Array, pieces: int) -> None:
    done = peek(board[1], _DONE)
    while done < pieces:
        done = _await_change(board[1], _DONE, done)


@inline
def await_round(board: Array, last: int) -> int:
    """The number of a later job than `last`, or a negative one once there will be no more."""
    return _await_change(board[0], _ROUND, last)


@inline
def dismiss(board: Array) -> None:
    _put(board[0], _ROUND, _OVER)
