"""Blocks on Dask's workers. Only questions and their centre-sized answers travel."""

import warnings
from collections.abc import Callable
from functools import reduce
from typing import Any

import dask
import dask.array

from keenmeans.points.blocks.crew import Job

_FAN_IN = 8


class _Question:
    """One node of the graph, so it is sent once. Dask would search a tuple for tasks."""

    def __init__(self, job: Job, given: tuple[Any, ...]) -> None:
        self.job, self.given = job, given


def _answer(block: Any, question: _Question) -> Any:
    return question.job(block, *question.given)


def _combined(combine: Callable[[Any, Any], Any], *answers: Any) -> Any:
    return reduce(combine, answers)


class DaskCrew:
    def __init__(self, blocks: list[Any], sizes: list[int], keep: bool) -> None:
        """`blocks` are delayed. If they are to be kept, that is from the first question on."""
        self._blocks, self.sizes, self._to_keep = blocks, sizes, keep

    def _ask(self, job: Job, given: tuple[Any, ...]) -> list[Any]:
        question = dask.delayed(_Question(job, given), traverse=False)
        return [dask.delayed(_answer)(block, question) for block in self._blocks]

    def total(self, job: Job, combine: Callable[[Any, Any], Any], *given: Any) -> Any:
        if self._to_keep:
            self._blocks, self._to_keep = list(dask.persist(*self._blocks)), False
        answers = self._ask(job, given)
        while len(answers) > _FAN_IN:
            groups = (answers[first : first + _FAN_IN] for first in range(0, len(answers), _FAN_IN))
            answers = [dask.delayed(_combined)(combine, *group) for group in groups]
        with warnings.catch_warnings():
            # The centres are part of the graph, since scattered data is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return reduce(combine, dask.compute(*answers, optimize_graph=False))

    def rows(self, job: Job, like: Any, *given: Any) -> Any:
        parts = zip(self._ask(job, given), self.sizes, strict=True)
        return dask.array.concatenate(
            [
                dask.array.from_delayed(each, (size, *like.shape[1:]), meta=like)
                for each, size in parts
            ]
        )
