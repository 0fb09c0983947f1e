"""All that is known of some segments once their table is gone."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keenmeans.algorithms.results import StopReason
from keenmeans.algorithms.settings import NO_RULES, Rules
from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.points.protocol import Rule
from keenmeans.quality.findings import Kind
from keenmeans.tables.preparing import Preparation
from keenmeans.tables.profile import Profile
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.table import Reading

UNASSIGNED = -1
Numbers = tuple[float | None, ...]


@dataclass(frozen=True)
class Problem:
    kind: Kind
    segments: tuple[int, ...]
    message: str


@dataclass(frozen=True)
class Summary:
    source: str  # the file's name, if there was one
    rows: int
    unassigned: int
    imputed: int  # cells
    metric: str
    dtype: str  # of the rows that were clustered
    why_k: str  # empty if k was given
    k_chosen: bool  # whether k is that of groups that were found, and not given or arbitrary
    numbers_used: int  # by these segments and any that they were matched with
    inertia: float | None  # None beyond float64's range
    n_iter: int
    stop_reason: StopReason
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    verdict: tuple[str, ...]
    problems: tuple[Problem, ...]
    clear: bool | None  # whether valleys part all the segments; None if they were not examined
    trimmed: int = 0  # rows


@dataclass(frozen=True)
class Model:
    reading: Reading
    recipe: Recipe
    preparation: Preparation
    profile: Profile
    summary: Summary
    rules: Rules = NO_RULES
    cutoff: float | None = None  # with `handicaps`, the parts of a `Rule`
    handicaps: tuple[float, ...] | None = None

    def under(self, rule: Rule | None) -> Model:
        if rule and rule.handicaps is not None:
            return replace(self, handicaps=tuple(rule.handicaps.tolist()))
        return replace(self, cutoff=rule.cutoff if rule else None)

    @property
    def rule(self) -> Rule | None:
        if self.handicaps is not None:
            return Rule(handicaps=np.array(self.handicaps))
        return None if self.cutoff is None else Rule(cutoff=self.cutoff)


@dataclass(frozen=True)
class Appraisal:
    """What only the report needs. It takes longer than the fit, so it is made on demand."""

    why_k: str
    best_k: int
    scores: dict[str, Numbers]  # for each k from 1
    measures: dict[str, Numbers]  # for each segment
    axes: tuple[str, str]
    places: tuple[tuple[float, float, int], ...]  # of some rows on a map, with their segments


class Fitted(NamedTuple):
    model: Model
    centres: Array
    donors: Doubles  # see `imputing`
    labels: Ints  # for each row of the table

    @property
    def numbers(self) -> Ints:
        return np.array([part.number for part in self.model.profile.parts], np.int32)
