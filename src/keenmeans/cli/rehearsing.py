"""Compiling the kernels that only some runs need, so that no later run waits."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.line import optimal_centres
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.search import search
from keenmeans.algorithms.settings import Settings
from keenmeans.inputs import as_points
from keenmeans.quality.choosing import choose
from keenmeans.quality.groups import borders
from keenmeans.quality.sample import as_sample, group
from keenmeans.simd.compiler import on_first_compile
from keenmeans.simd.threads import default_threads
from keenmeans.tables.model import Fitted


def rehearse(fitted: Fitted) -> None:
    """The first rows are many and wide, their seeds tie, and they leave a cluster empty. The
    others take each kind of refinement, the distances from wide rows, and the choice of k."""
    random, metric = np.random.RandomState(0), fitted.model.summary.metric
    dtype = np.dtype(fitted.model.summary.dtype)
    tied = np.eye(16, dtype=dtype)[np.arange(1024) % 4]
    varied = [
        random.randint(1, 100, shape).astype(dtype) for shape in [(8, 1), (8, 2), (500, 1100)]
    ]
    for rows in tied, *varied:
        fit(as_points(rows, metric=metric), Settings(5), random, Observer())
    _rehearse_for_any_type()
    choose(as_points(varied[2][:50, :2], metric=metric), 12, random, Observer())


def _rehearse_for_any_type() -> None:
    """The kernels that work on float64 copies. A fit needs them last."""
    random, labels = np.random.RandomState(0), np.arange(16, dtype=np.int32) % 2
    points = as_points(random.random_sample((16, 16)))
    search(points, labels, 2, random)
    borders(group(as_sample(points, random), labels))
    optimal_centres(as_points(points.matrix[:, :1]), 2)
    points.distances(points.matrix[:2])


@contextmanager
def sharing_the_compiling() -> Iterator[None]:
    """If anything has to be compiled, a second process does some, and leaves it in the cache."""
    with ExitStack() as stack:

        def start() -> None:
            if default_threads() > 1:
                quiet = subprocess.DEVNULL
                command = [sys.executable, "-P", "-m", __name__]
                helper = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
                stack.callback(stack.enter_context(helper).kill)

        with on_first_compile(start):
            yield


if __name__ == "__main__":
    _rehearse_for_any_type()
