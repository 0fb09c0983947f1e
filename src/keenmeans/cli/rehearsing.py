"""Compiling the kernels that only some runs need, so that no later run waits."""

import numpy as np

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.settings import Settings
from keenmeans.inputs import as_points
from keenmeans.quality.choosing import choose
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
    as_points(np.eye(16)).distances(np.eye(2, 16))
    choose(as_points(varied[2][:50, :2], metric=metric), 12, random, Observer())
