"""Rows that may not fit in memory: a mapped file, shards, or a Dask collection."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array
from keenmeans.inputs import as_matrix, as_points, as_threads, as_weights, check_metric, kernel_type
from keenmeans.points.blocks.block import Block
from keenmeans.points.blocks.budget import Budget, as_bytes
from keenmeans.points.blocks.crew import LocalCrew
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.memory import MemoryPoints

Reader = Callable[[int, int], Array]  # of the rows from a start to a stop
_SMALL = 1 << 26  # bytes that fit on any machine


class Shards(NamedTuple):
    """One matrix in pieces, which are read only on demand."""

    readers: list[Reader]
    sizes: list[int]
    columns: int
    dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.sizes), self.columns

    def blocks(self, rows: int) -> Iterator[tuple[Callable[[], Array], int]]:
        """A way to load each, and its size."""
        for read, size in zip(self.readers, self.sizes, strict=True):
            step = -(-size // -(-size // rows)) if size else 1
            for start in range(0, size, step):
                stop = min(start + step, size)
                yield partial(_load, read, start, stop, kernel_type(self.dtype)), stop - start

    def read_all(self) -> Array:
        values, first = np.empty(self.shape, kernel_type(self.dtype)), 0
        for load, size in self.blocks(1 + _SMALL // (8 * self.columns)):
            values[first : first + size], first = load(), first + size
        return values

    def spooled(self) -> Shards:
        """Copied to a temporary file, for a source that is slow to read again and again."""
        with tempfile.TemporaryFile() as file:
            for load, _ in self.blocks(1 + _SMALL // (8 * self.columns)):
                file.write(load().data)
            file.flush()
            return as_shards(np.memmap(file, kernel_type(self.dtype), "r", shape=self.shape))


def _load(read: Reader, start: int, stop: int, dtype: np.dtype[Any]) -> Array:
    return as_matrix(np.asarray(read(start, stop)), dtype=dtype)


def _cut(values: Array, start: int, stop: int) -> Array:
    return values[start:stop]


def as_shards(values: Array) -> Shards:
    return Shards([partial(_cut, values)], [len(values)], values.shape[1], values.dtype)


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def budget_for(values: Array | Shards, max_memory: Any) -> Budget | None:
    """None if a fit can take all the rows at once. An array in memory is held to a limit only if
    one is given."""
    dtype = kernel_type(values.dtype)
    if max_memory is None and isinstance(values, np.ndarray):
        base: Any = values
        while isinstance(base, np.ndarray) and not isinstance(base, np.memmap):
            base = base.base
        if values.nbytes < _SMALL or not isinstance(base, np.memmap):
            return None
    budget = Budget(as_bytes(max_memory), (values.shape[0], values.shape[1]), dtype)
    in_place = (
        isinstance(values, np.ndarray) and values.flags.c_contiguous and dtype == values.dtype
    )
    return None if budget.holds_all(copied=not in_place) else budget


def as_any_points(
    values: Any,
    weights: Any = None,
    metric: str = "euclidean",
    n_threads: int | None = None,
    max_memory: Any = None,
) -> MemoryPoints | BlockPoints:
    """`values` is an array, a sparse matrix, `Shards` or a Dask collection."""
    if is_dask(values):
        from keenmeans.distributing import dask_points

        return dask_points(values, weights, check_metric(metric), n_threads, max_memory)
    if not isinstance(values, np.ndarray | Shards):
        if max_memory is not None:
            raise ValueError("max_memory is for dense rows. A sparse matrix is taken as a whole.")
    elif budget := budget_for(values, max_memory):
        shards = values if isinstance(values, Shards) else as_shards(values)
        return _local_points(shards, budget, weights, check_metric(metric), as_threads(n_threads))
    return as_points(
        values.read_all() if isinstance(values, Shards) else values, weights, metric, n_threads
    )


def as_dask_array(shards: Shards) -> Any:
    """Each worker reads its own blocks, from the same paths."""
    import dask
    import dask.array

    dtype = kernel_type(shards.dtype)
    blocks = shards.blocks(1 + _SMALL // (shards.columns * dtype.itemsize))
    return dask.array.concatenate(
        [
            dask.array.from_delayed(dask.delayed(load)(), (size, shards.columns), dtype)
            for load, size in blocks
        ]
    )


def _local_points(
    shards: Shards, budget: Budget, given: Any, cosine: bool, threads: int
) -> BlockPoints:
    loads, sizes = zip(*shards.blocks(budget.block_rows), strict=True)
    weights, firsts = as_weights(given, budget.shape[0]), accumulate(sizes, initial=0)
    blocks = [
        Block(
            load, first, None if weights is None else weights[first : first + size], cosine, threads
        )
        for load, first, size in zip(loads, firsts, sizes, strict=False)
    ]
    return BlockPoints(LocalCrew(blocks, list(sizes)), budget, weights is not None, cosine, threads)
