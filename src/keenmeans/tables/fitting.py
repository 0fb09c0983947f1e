"""From a table to segments: prepare it, choose k, fit, judge and profile."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from keenmeans.algorithms.checkpoint import Checkpoint
from keenmeans.algorithms.exemplars import place
from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.seeding import rough_summary
from keenmeans.algorithms.settings import Rules, Settings
from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.devices import device_points, wants_gpu
from keenmeans.inputs import as_points
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.points.protocol import TRIMMED, Points, Rule
from keenmeans.quality.choice import Choice
from keenmeans.quality.choosing import choose_under
from keenmeans.quality.diagnosis import clustered_rows
from keenmeans.quality.examination import MOST_CLUSTERS, Examination, examine
from keenmeans.quality.findings import Verdict, judge
from keenmeans.quality.grouping import Labels
from keenmeans.quality.showing import counted
from keenmeans.tables.appraising import appraise
from keenmeans.tables.assigning import Assignment, assign, points_of, spread_out
from keenmeans.tables.imputing import fill, find_donors, witnesses
from keenmeans.tables.matching import match_numbers
from keenmeans.tables.model import Appraisal, Fitted, Model, Problem, Summary
from keenmeans.tables.preparing import Prepared, prepare
from keenmeans.tables.profile import Members, Profile, make_profile
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.table import Reading, Room, Table

_LEAST_WITNESSES, _WITNESSES_EACH = 12_000, 30
_MOST_PROFILED = 24  # columns of a matrix; more are an embedding's, and mean nothing one by one


@dataclass(frozen=True)
class Job:
    settings: Settings
    chooses: bool  # whether the settings' k gives way to a chosen one
    metric: str
    seed: int
    reading: Reading
    recipe: Recipe
    old: Fitted | None
    room: Room
    checkpoint: Path | None
    exemplars: int
    device: str | None


class Filled(NamedTuple):
    prepared: Prepared
    points: MemoryPoints | BlockPoints
    donors: Doubles
    complete: Array  # for each of the points, whether no cell was imputed
    witnesses: MemoryPoints  # see `imputing`
    witness_rows: Array | slice


def as_filled(
    table: Table,
    reading: Reading,
    recipe: Recipe,
    metric: str,
    room: Room,
    k: int = 1,
    trim: float = 0,
) -> Filled:
    prepared = prepare(table, reading, recipe, trim)
    values, weights = prepared.rows.values, prepared.weights
    complete, rows = np.ones(values.shape[0], bool), cast(Array | slice, slice(None))
    if not len(complete):
        raise ValueError("Every cell is missing.")
    if prepared.rows.missing:
        donors, missing = find_donors(values), np.asarray(np.isnan(values).mean(1))
        fill(values, donors)
        complete[:], fuller = missing == 0, witnesses(values, donors, missing)
        rows = fuller if weights is None or weights[fuller].any() else rows
    points = points_of(values, weights, metric, room)
    points.check_values()  # while a bad cell's row has its own number
    if isinstance(points, BlockPoints):
        size = min(max(_LEAST_WITNESSES, _WITNESSES_EACH * k), points.budget.summary_rows(k) // 4)
        rows, masses = rough_summary(points, max(size, 1), k, np.random.RandomState(0))
        some = points.subset(rows, masses)
        return Filled(prepared, points, find_donors(some.matrix), complete, some, rows)
    seen = values[rows].copy() if prepared.unrounded else values[rows]
    for column, spread in prepared.unrounded.items():
        seen[:, column] = np.where(np.isnan(spread), values[:, column], spread)[rows]
    whole = isinstance(rows, slice) and not prepared.unrounded
    witnessing = (
        points if whole else as_points(seen, None if weights is None else weights[rows], metric)
    )
    donors = donors if prepared.rows.missing else find_donors(values)
    return Filled(prepared, points, donors, complete, witnessing, rows)


def segment_table(
    table: Table, job: Job, observer: Observer
) -> tuple[Fitted, Assignment, Callable[[], Appraisal]]:
    rules, k = job.settings.rules, job.settings.n_clusters
    filled = as_filled(table, job.reading, job.recipe, job.metric, job.room, k, rules.trim)
    prepared, points, rows = filled.prepared, filled.points, filled.prepared.rows
    random = np.random.RandomState(job.seed)
    choice = choose_under(job.settings, filled.witnesses, random, observer) if job.chooses else None
    k = choice.offered if choice else k
    held: Points | BlockPoints = points
    if wants_gpu(job.device, None):
        given = rows.values, prepared.weights, job.metric, None, job.room.max_memory
        held = device_points(*given, job.device)
    result = _fit(held, replace(job.settings, n_clusters=k), job, observer)
    numbers, notes = np.arange(k, dtype=np.int32), list(table.notes)
    if job.old:
        old = assign(job.old, table, job.reading, job.room, allow_drift=False).labels[rows.usable]
        numbers, note = match_numbers(np.asarray(result.labels), k, old, job.old)
        notes.append(note)
    centres, rule, places, distances = _in_order(points, result, numbers.argsort())
    numbers, kept = np.sort(numbers), places != TRIMMED
    labels, lengths = spread_out(rows.usable, numbers, places, distances)
    notes += _rule_notes(points, centres, rules, rule, places)
    witnesses, found, _ = clustered_rows(filled.witnesses, labels[rows.usable][filled.witness_rows])
    trimmable = isinstance(points, DensePoints) and not rules.limited
    seen, verdict = _judge(witnesses, found, choice, job.seed, rules.trim if trimmable else None)
    summary = _summarise(table, job, filled, result, verdict, notes)
    summary = replace(summary, why_k=choice.verdict, k_chosen=choice.k == k) if choice else summary
    used = max(int(numbers.max()) + 1, job.old.model.summary.numbers_used if job.old else 0)
    summary = replace(summary, numbers_used=used, trimmed=len(kept) - int(kept.sum()))
    profile = _profile(table, filled, places, distances, numbers, job.exemplars)
    numeric = {name: cells for name, cells in prepared.columns.items() if cells.dtype.is_float()}
    model = Model(job.reading, job.recipe, prepared.preparation, profile, summary, rules)
    names = [
        f"{each.name}, scaled" for each in prepared.preparation.encoders for _ in range(each.width)
    ]
    return (
        Fitted(model.under(rule), centres, filled.donors, labels),
        Assignment(labels, lengths, rows.missing, [], table, numeric, prepared.decimal_commas),
        partial(appraise, points, witnesses, places, numbers, names, seen, choice, job.seed),
    )


def _fit(points: Points | BlockPoints, settings: Settings, job: Job, observer: Observer) -> Result:
    if points.shape[0] < (k := settings.n_clusters):
        raise ValueError(f"Too few rows for {k:,} segments: there are {points.shape[0]:,}.")
    random, path = np.random.RandomState(job.seed), job.checkpoint
    checkpoint = Checkpoint(path, points, settings, job.seed, random) if path else None
    return fit(points, settings, random, observer, checkpoint)


def _in_order(
    points: MemoryPoints | BlockPoints, result: Result, order: Array
) -> tuple[Array, Rule | None, Ints, Doubles]:
    """The centres and their rule, and then each row's place among them and its distance."""
    centres, rule = result.centres[order], result.rule
    if not rule or rule.handicaps is None:
        return centres, rule, *place(points, centres, rule)
    places, partition = order.argsort().astype(np.int32)[result.labels], points.partition(centres)
    partition.impose(places)  # the handicaps alone would not part equal rows
    return centres, Rule(handicaps=rule.handicaps[order]), places, partition.distances()


def _rule_notes(
    points: MemoryPoints | BlockPoints,
    centres: Array,
    rules: Rules,
    rule: Rule | None,
    places: Ints,
) -> Iterator[str]:
    if rules.limited:
        sizes, moved = np.bincount(places), np.count_nonzero(points.nearest(centres) != places)
        span = " to ".join(f"{size:,}" for size in np.unique([sizes.min(), sizes.max()]))
        yield (
            f"The size limits give segment sizes of {span}, and keep "
            f"{counted(int(moved), 'row')} from the nearest centre."
        )
    elif rule:
        yield (
            f"Trimmed, and labelled -1: {counted(int(np.sum(places == TRIMMED)), 'row')} farther "
            f"than {rule.cutoff:.3g} from any centre."
        )


def _judge(
    points: MemoryPoints, found: Labels, choice: Choice | None, seed: int, trimmed: float | None
) -> tuple[Examination | None, Verdict | None]:
    if len(found.names) > MOST_CLUSTERS:
        return None, None
    random = np.random.RandomState(seed)
    seen = examine(points, found, random)
    return seen, judge(seen, random, choice, "segment", trimmed)


def _profile(
    table: Table, filled: Filled, places: Ints, distances: Doubles, numbers: Ints, typical: int
) -> Profile:
    rows, weights = np.flatnonzero(filled.prepared.rows.usable), filled.prepared.weights
    trimmed = places == TRIMMED
    kept = ~trimmed if trimmed.any() else slice(None)
    members = Members(
        rows[kept],
        places[kept].astype(np.intp),
        distances[kept],
        None if weights is None else weights[kept],
        len(numbers),
        rows[trimmed],
        distances[trimmed],
    )
    preparation, columns = filled.prepared.preparation, filled.prepared.columns
    encoders = dict.fromkeys(each.name for each in preparation.categories)
    encoders |= {each.name: each for each in preparation.amounts}
    narrow = isinstance(table.cells, np.ndarray) and table.cells.shape[1] <= _MOST_PROFILED
    frame = table.frame if encoders or narrow else None
    if frame is not None and not encoders:
        columns, encoders = frame.cast(pl.Float64).to_dict(), dict.fromkeys(frame.columns)
    return make_profile(
        members, numbers.tolist(), columns, encoders, filled.complete[kept], frame, typical
    )


def _summarise(
    table: Table,
    job: Job,
    filled: Filled,
    result: Result,
    verdict: Verdict | None,
    notes: list[str],
) -> Summary:
    rows = filled.prepared.rows
    unjudged = f"More than {MOST_CLUSTERS:,} segments are not diagnosed."
    findings = verdict.findings if verdict else ()
    return Summary(
        source=table.path.name if table.path else "",
        rows=len(rows.usable),
        unassigned=len(rows.usable) - filled.points.shape[0],
        imputed=rows.missing,
        metric=job.metric,
        dtype=filled.witnesses.matrix.dtype.name,
        why_k="",
        k_chosen=False,
        numbers_used=0,
        inertia=result.inertia if math.isfinite(result.inertia) else None,
        n_iter=len(result.history),
        stop_reason=result.stop_reason,
        notes=tuple(notes),
        cautions=tuple(result.cautions()),
        verdict=tuple(verdict.sentences if verdict else [unjudged]),
        problems=tuple(Problem(each.kind, each.clusters, each.message) for each in findings),
        clear=verdict.clear if verdict else None,
    )
