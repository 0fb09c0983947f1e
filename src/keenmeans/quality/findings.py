"""What is wrong with a clustering, and what to do about it."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from keenmeans.algorithms.results import Observer
from keenmeans.arrays import Array
from keenmeans.quality.choice import SHAPE, Choice
from keenmeans.quality.choosing import choose
from keenmeans.quality.examination import Examination
from keenmeans.quality.groups import (
    CERTAIN,
    FEWEST_ROWS,
    SOME_SUPPORT,
    Borders,
    borders,
    hiding,
    joined,
)
from keenmeans.quality.indices import bic_gains
from keenmeans.quality.outliers import find_outliers, suggested_trim
from keenmeans.quality.shape import has_voids
from keenmeans.quality.showing import counted, listing

Kind = Literal["merged", "split", "shape", "outliers", "no-structure"]

# Log odds below which a border cuts one group: always, if the two sides lie as close as a
# Gaussian's halves, and if BIC would join them.
_CUT, _CUT_IF_CLOSE, _CUT_IF_BIC_AGREES = -8.0, -4.0, 1.0
_CLOSE = 1.5
_FEW_CLEAR = 0.15  # the share of borders that chance can make look clear
_MOST_DOUBTED = 20  # more clusters than this, if well supported, are not held against other k
_MOST_TOLD = 3  # findings of one kind, in a verdict
_NO_STRUCTURE = (
    "The rows show no separate groups, so these {}s are arbitrary slices of one cloud. "
    "Use them to summarise or to share out the rows, but not as kinds that really exist."
)
_TOO_FEW = "Most {}s have under three rows, too few to show a group. Try a smaller k."
_ONE_GROUP = "The rows show no separate groups, so one {} suits them."


@dataclass(frozen=True)
class Finding:
    """A problem: its `kind`, the labels of the `clusters` concerned, and a `message` that says what
    to do. For "outliers", `rows` holds their numbers."""

    kind: Kind
    clusters: tuple[Any, ...]
    message: str
    rows: Array = field(default_factory=lambda: np.empty(0, int), repr=False, compare=False)

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...]
    noun: str
    k: int
    clear: bool  # whether a valley parts each cluster from all the others

    @property
    def sentences(self) -> list[str]:
        """Each problem, or the first few of a kind; or else that there is none."""
        told = []
        for kind in dict.fromkeys(finding.kind for finding in self.findings):
            messages = [finding.message for finding in self.findings if finding.kind == kind]
            told += messages[:_MOST_TOLD]
            if (left := len(messages) - _MOST_TOLD) > 0:
                told.append(f'And {left:,} more of the kind "{kind}".')
        if any(finding.kind != "outliers" for finding in self.findings):
            return told
        if self.clear and not told:
            return [f"The {self.k:,} {self.noun}s are separate groups. No problem was found."]
        touching = "" if self.clear else ", though some touch, with no clear gap between them"
        return [f"The {self.noun}s match the groups in the rows{touching}.", *told]


def judge(
    seen: Examination,
    random: np.random.RandomState,
    choice: Choice | None = None,
    noun: str = "cluster",
    trimmed: float | None = None,
) -> Verdict:
    """`choice` is the one that gave k. Without it, one is made only if the clusters leave doubt.
    `trimmed` is the share that was left out already, or None where trimming can't be had."""
    chosen = choice is not None
    k, edges = len(seen.names), borders(seen.clusters)
    outliers, strays = find_outliers(seen)
    weak, everyone = edges.support < SOME_SUPPORT, tuple(seen.names.tolist())
    merged, split = seen.names[hiding(seen.halves)].tolist(), _split(seen, edges, strays)
    doubts = np.count_nonzero(edges.weakest < CERTAIN) - len(strays)
    if not weak and k > _MOST_DOUBTED:
        choice = None
    elif not choice and (weak or merged or split or doubts > 0 or has_voids(seen.clusters, random)):
        choice = choose(seen.points, None, random, Observer())
    few_clear = np.count_nonzero(edges.weakest >= CERTAIN) <= _FEW_CLEAR * (k - 1) + (k > 3)
    if k > 1 and np.median(seen.clusters.sizes) < FEWEST_ROWS:
        found = [Finding("no-structure", everyone, _TOO_FEW.format(noun))]
    elif choice and not choice.round and not choice.at_end:
        found = [Finding("shape", everyone, SHAPE)]
    elif choice and choice.k == 1 and (chosen or few_clear):
        found = [
            Finding("no-structure", everyone, (_NO_STRUCTURE if k > 1 else _ONE_GROUP).format(noun))
        ]
    elif choice and choice.k > 2 * k and not merged:
        found = [
            Finding("merged", everyone, f"Each {noun} covers several groups. Try k={choice.k}.")
        ]
    else:
        split = [] if chosen else split  # the choice has weighed those borders already
        found = _misplaced(
            merged, split, noun.title(), _advice(k, choice, bool(merged), bool(split))
        )
    if len(outliers):
        found.append(_outliers(seen, outliers, strays, noun, trimmed))
    touching = k - choice.separate if chosen and choice else np.count_nonzero(edges.weakest < 0)
    return Verdict(tuple(found), noun, k, bool(touching <= len(strays)))


def _split(seen: Examination, edges: Borders, strays: Array) -> list[list[Any]]:
    """The sets of clusters that share a group."""
    pairs, odds = edges.valleys.pairs, edges.odds
    cut = (odds < _CUT) | (odds < _CUT_IF_CLOSE) & (edges.valleys.separations < _CLOSE)
    cut |= (odds < _CUT_IF_BIC_AGREES) & (bic_gains(seen.clusters, pairs) < 0)
    sets = joined(len(seen.names), pairs[cut & ~np.isin(pairs, strays).any(1)])
    return [seen.names[sets == each].tolist() for each in np.flatnonzero(np.bincount(sets) > 1)]


def _advice(k: int, choice: Choice | None, merged: bool, split: bool) -> str:
    if choice and choice.k not in (1, k) and (merged if choice.k > k else split):
        return f"Try k={choice.k}."
    if merged and split:
        return "Fit again with more refinement, which moves centres between groups."
    return f"Try a {'larger' if merged else 'smaller'} k."


def _misplaced(merged: list[Any], split: list[list[Any]], noun: str, advice: str) -> list[Finding]:
    return [
        Finding("merged", (name,), f"{noun} {name} covers more than one group. {advice}")
        for name in merged
    ] + [
        Finding("split", tuple(names), f"{noun}s {listing(names)} share one group. {advice}")
        for names in split
    ]


def _outliers(
    seen: Examination, rows: Array, strays: Array, noun: str, trimmed: float | None
) -> Finding:
    names, alone = seen.names[np.unique(seen.stage.labels[rows])], seen.names[strays].tolist()
    many = len(rows) > 1
    message = f"{counted(len(rows), 'row')} {'lie' if many else 'lies'} far from the rest"
    if alone:
        message += f", and {'take' if many else 'takes'} up {noun}{'s' * (len(alone) > 1)} "
        message += listing(alone)
    them = "them" if many else "it"
    message += f". Far rows pull centres away: check {them}, and fit again without {them}"
    if trimmed is not None:
        message += f", or with trim={suggested_trim(seen, rows, trimmed):g}"
    return Finding("outliers", tuple(names.tolist()), f"{message}.", rows)
