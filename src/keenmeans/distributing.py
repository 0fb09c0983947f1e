"""Turning a Dask array or dataframe into points whose rows stay on the workers."""

from itertools import accumulate
from typing import Any

import dask
import dask.array
import numpy as np

from keenmeans.arrays import Array
from keenmeans.inputs import as_matrix, as_threads, as_weights, check_shape, kernel_type
from keenmeans.points.blocks.block import Block
from keenmeans.points.blocks.budget import Budget, as_bytes
from keenmeans.points.blocks.dask_crew import DaskCrew
from keenmeans.points.blocks.points import BlockPoints


class _Held:
    """Rows that are in memory, as a block loads them. Dask counts them by `nbytes`."""

    def __init__(self, values: Array) -> None:
        self.values = values

    def __call__(self) -> Array:
        return self.values


@dask.sizeof.sizeof.register(Block)
def _size_of(block: Block) -> int:
    """So that the scheduler sends work to the rows, and not the reverse."""
    with block.points() as points:
        return int(points.matrix.nbytes)


def _block(values: Any, weights: Any, first: int, dtype: Any, cosine: bool, threads: int) -> Block:
    if weights is not None and not (np.isfinite(weights) & (weights >= 0)).all():
        as_weights(weights, len(weights), first)
    weights = None if weights is None else np.asarray(weights, np.float64)
    return Block(
        _Held(as_matrix(np.asarray(values), dtype=dtype)),
        first,
        weights,
        cosine,
        threads,
        resident=True,
    )


def _as_array(collection: Any) -> Any:
    if hasattr(collection, "to_dask_array"):
        return collection.to_dask_array(lengths=True)
    return collection.copy().compute_chunk_sizes() if np.isnan(collection.size) else collection


def _weights_like(given: Any, values: Any) -> list[Any]:
    if given is None:
        return [None] * values.numblocks[0]
    weights: Any = (
        _as_array(given) if dask.is_dask_collection(given) else as_weights(given, len(values))
    )
    if weights.shape != values.shape[:1]:
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {len(values)} rows.")
    return list(dask.array.asarray(weights).rechunk(values.chunks[:1]).to_delayed())


def dask_points(
    X: Any, weights: Any, cosine: bool, n_threads: int | None, max_memory: Any
) -> BlockPoints:
    """Dask has threads of its own, so a block takes one unless `n_threads` says otherwise."""
    values = _as_array(X)
    check_shape(values)
    values, dtype = values.rechunk({1: -1}), kernel_type(values.dtype)
    sizes, threads = [int(size) for size in values.chunks[0]], as_threads(n_threads or 1)
    chunks = zip(
        values.to_delayed()[:, 0],
        _weights_like(weights, values),
        accumulate(sizes, initial=0),
        sizes,
        strict=False,
    )
    blocks = [
        dask.delayed(_block)(chunk, masses, first, dtype, cosine, threads)
        for chunk, masses, first, size in chunks
        if size
    ]
    budget = Budget(
        as_bytes(max_memory), (sum(sizes), int(values.shape[1])), dtype, holds_bounds=False
    )
    # A cluster spills what it can't hold. This process makes each block anew, if they are too many.
    on_cluster = hasattr(getattr(dask.base.get_scheduler(), "__self__", None), "scheduler")
    crew = DaskCrew(
        blocks, [size for size in sizes if size], on_cluster or budget.holds_all(copied=True)
    )
    return BlockPoints(crew, budget, weights is not None, cosine, as_threads(n_threads))
