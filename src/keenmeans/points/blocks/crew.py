"""Who works on the blocks."""

from collections.abc import Callable
from functools import reduce
from typing import Any, Protocol

import numpy as np

from keenmeans.points.blocks.block import Block

Job = Callable[..., Any]  # takes a `Block` first


class Crew(Protocol):
    sizes: list[int]  # of the blocks; none is 0

    def total(self, job: Job, combine: Callable[[Any, Any], Any], *given: Any) -> Any:
        """The blocks' answers, combined in a fixed order."""

    def rows(self, job: Job, like: Any, *given: Any) -> Any:
        """An array of the blocks' answers for each of their rows. `like` has its type and width."""


class LocalCrew:
    """This process, one block after another."""

    def __init__(self, blocks: list[Block], sizes: list[int]) -> None:
        self._blocks, self.sizes = blocks, sizes

    def total(self, job: Job, combine: Callable[[Any, Any], Any], *given: Any) -> Any:
        return reduce(combine, (job(block, *given) for block in self._blocks))

    def rows(self, job: Job, like: Any, *given: Any) -> Any:
        out = np.empty((sum(self.sizes), *like.shape[1:]), like.dtype)
        for block, size in zip(self._blocks, self.sizes, strict=True):
            out[block.first : block.first + size] = job(block, *given)
        return out
