"""The settings of a fit, checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from keenmeans.arrays import Array

SEEDINGS = ("k-means++", "random", "farthest", "hierarchical")
REFINEMENTS = ("auto", "none", "standard", "thorough")
MAX_ITER = 300

Start = str | Array | Callable[[int, np.random.RandomState], Array]


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


@dataclass(frozen=True)
class Rules:
    """What may keep a row from its nearest centre."""

    size_min: int | None = None
    size_max: int | None = None
    balanced: bool = False
    trim: float = 0.0

    def __post_init__(self) -> None:
        for name in "size_min", "size_max":
            if (size := getattr(self, name)) is not None:
                check_count(name, size)
                if self.balanced:
                    raise ValueError(f"balanced sets both size limits, so leave out {name}.")
        if self.size_min and self.size_max and self.size_min > self.size_max:
            raise ValueError(f"size_min is {self.size_min}, above size_max of {self.size_max}.")
        if not isinstance(self.balanced, bool | np.bool_):
            raise ValueError(f"balanced must be True or False, not {self.balanced!r}.")
        if not isinstance(self.trim, Real) or not 0 <= float(self.trim) < 1:
            raise ValueError(
                f"trim must be a share of at least 0 and below 1, such as 0.01, not {self.trim!r}."
            )
        if self.trim and self.limited:
            raise ValueError("trim can't be combined with size limits.")
        for name, value in list(vars(self).items()):  # a model file can't hold NumPy's numbers
            object.__setattr__(self, name, value.item() if isinstance(value, np.generic) else value)

    @property
    def limited(self) -> bool:
        return bool(self.size_min or self.size_max or self.balanced)


NO_RULES = Rules()


@dataclass(frozen=True)
class Settings:
    n_clusters: int
    init: Start = "k-means++"
    n_init: int | str = "auto"
    max_iter: int = MAX_ITER
    tol: float = 1e-4
    refine: str = "auto"
    rules: Rules = NO_RULES

    def __post_init__(self) -> None:
        check_count("n_clusters", self.n_clusters)
        fitted_start = isinstance(self.init, str) and self.init == "hierarchical"
        if not (fitted_start and self.max_iter == 0):
            check_count("max_iter", self.max_iter)
        if self.n_init != "auto":
            check_count("n_init", self.n_init)
        if not isinstance(self.tol, Real) or not 0 <= float(self.tol) < math.inf:
            raise ValueError(f"tol must be a number of at least 0, not {self.tol!r}.")
        if isinstance(self.init, str) and self.init not in SEEDINGS:
            raise ValueError(f"init must be one of {', '.join(SEEDINGS)}, not {self.init!r}.")
        if not isinstance(self.refine, str) or self.refine not in REFINEMENTS:
            raise ValueError(
                f"refine must be one of {', '.join(REFINEMENTS)}, not {self.refine!r}."
            )

    @property
    def given_start(self) -> bool:
        return isinstance(self.init, np.ndarray)

    @property
    def only_descends(self) -> bool:
        """Whether the fit is one descent from the user's centres."""
        return self.given_start and not self.efforts(converged=True)

    @property
    def starts(self) -> int:
        if self.given_start:
            return 1
        if self.n_init == "auto":
            return 10 if callable(self.init) or self.init == "random" else 1
        return int(self.n_init)

    @property
    def needs_no_start(self) -> bool:
        """Whether an exact method may stand in: refining is certain, and no start is the user's."""
        return isinstance(self.init, str) and bool(self.efforts(converged=False))

    def efforts(self, converged: bool) -> tuple[str, ...]:
        """The refinements to run in turn, once the best start has ended."""
        cut_short = not converged and self.max_iter < MAX_ITER
        if self.refine == "auto":
            return ("standard",) if isinstance(self.init, str) and not cut_short else ()
        return {"none": (), "standard": ("standard",), "thorough": ("standard", "thorough")}[
            self.refine
        ]
