"""The settings of a fit, checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from keenmeans.arrays import Array

SEEDINGS = ("k-means++", "random", "farthest")

Start = str | Array | Callable[[int, np.random.RandomState], Array]


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    n_clusters: int
    init: Start = "k-means++"
    n_init: int | str = "auto"
    max_iter: int = 300
    tol: float = 1e-4

    def __post_init__(self) -> None:
        check_count("n_clusters", self.n_clusters)
        check_count("max_iter", self.max_iter)
        if self.n_init != "auto":
            check_count("n_init", self.n_init)
        if not isinstance(self.tol, Real) or not 0 <= float(self.tol) < math.inf:
            raise ValueError(f"tol must be a number of at least 0, not {self.tol!r}.")
        if isinstance(self.init, str) and self.init not in SEEDINGS:
            raise ValueError(f"init must be one of {', '.join(SEEDINGS)}, not {self.init!r}.")

    @property
    def given_start(self) -> bool:
        return isinstance(self.init, np.ndarray)

    @property
    def starts(self) -> int:
        if self.given_start:
            return 1
        if self.n_init == "auto":
            return 10 if callable(self.init) or self.init == "random" else 1
        return int(self.n_init)
