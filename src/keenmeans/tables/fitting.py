"""From a table to segments: prepare it, choose k, fit, judge and profile."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.inputs import as_points
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.choice import Choice
from keenmeans.quality.choosing import choose
from keenmeans.quality.diagnosis import clustered_rows
from keenmeans.quality.examination import MOST_CLUSTERS, Examination, examine
from keenmeans.quality.findings import Verdict, judge
from keenmeans.tables.appraising import appraise
from keenmeans.tables.assigning import Assignment, assign, place, spread_out
from keenmeans.tables.imputing import fill, find_donors, witnesses
from keenmeans.tables.matching import match_numbers
from keenmeans.tables.model import Appraisal, Fitted, Model, Problem, Summary
from keenmeans.tables.preparing import Prepared, prepare
from keenmeans.tables.profile import Members, Profile, make_profile
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.table import Reading, Table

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


class Filled(NamedTuple):
    prepared: Prepared
    points: MemoryPoints
    donors: Doubles
    complete: Array  # for each of the points, whether no cell was imputed
    witnesses: MemoryPoints  # see `imputing`
    witness_rows: Array | slice


def as_filled(table: Table, reading: Reading, recipe: Recipe, metric: str) -> Filled:
    prepared = prepare(table, reading, recipe)
    values, weights = prepared.rows.values, prepared.weights
    if not len(values):
        raise ValueError("Every cell is missing.")
    if not prepared.rows.missing:
        points = as_points(values, weights, metric)
        points.check_values()  # while a bad cell's row has its own number
        complete = np.ones(len(values), bool)
        return Filled(prepared, points, find_donors(values), complete, points, slice(None))
    donors, missing = find_donors(values), np.asarray(np.isnan(values).mean(1))
    fill(values, donors)
    points, rows = as_points(values, weights, metric), witnesses(values, donors, missing)
    if weights is not None and not weights[rows].any():
        rows = np.arange(len(values))
    some = points.subset(rows, None if weights is None else weights[rows])
    return Filled(prepared, points, donors, missing == 0, some, rows)


def segment_table(
    table: Table, job: Job, observer: Observer
) -> tuple[Fitted, Assignment, Callable[[], Appraisal]]:
    filled = as_filled(table, job.reading, job.recipe, job.metric)
    prepared, points, rows = filled.prepared, filled.points, filled.prepared.rows
    choice = (
        choose(filled.witnesses, None, np.random.RandomState(job.seed), observer)
        if job.chooses
        else None
    )
    settings = replace(job.settings, n_clusters=choice.offered) if choice else job.settings
    k, notes = settings.n_clusters, list(table.notes)
    if len(rows.values) < k:
        raise ValueError(f"Too few rows for {k:,} segments: there are {len(rows.values):,}.")
    result = fit(points, settings, np.random.RandomState(job.seed), observer)
    centres, numbers = result.centres, np.arange(k, dtype=np.int32)
    if job.old:
        old_labels = assign(job.old, table, job.reading, allow_drift=False).labels[rows.usable]
        numbers, note = match_numbers(result.labels, k, old_labels, job.old.numbers)
        centres, numbers, notes = centres[numbers.argsort()], np.sort(numbers), [*notes, note]
    places, distances = place(points, centres)
    seen, verdict = _judge(filled.witnesses, numbers[places[filled.witness_rows]], choice, job.seed)
    members = Members(
        np.flatnonzero(rows.usable), places.astype(np.intp), distances, points.weights(), k
    )
    summary = _summarise(table, job, filled, result, verdict, notes)
    summary = replace(summary, why_k=choice.verdict, k_chosen=choice.k == k) if choice else summary
    profile = _profile(table, filled, members, numbers)
    labels, distances = spread_out(rows.usable, numbers, places, distances)
    numeric = {name: cells for name, cells in prepared.columns.items() if cells.dtype.is_float()}
    model = Model(job.reading, job.recipe, prepared.preparation, profile, summary)
    names = [
        f"{each.name}, scaled" for each in prepared.preparation.encoders for _ in range(each.width)
    ]
    return (
        Fitted(model, centres, filled.donors, labels),
        Assignment(labels, distances, rows.missing, [], table, numeric, prepared.decimal_commas),
        partial(appraise, points, filled.witnesses, places, numbers, names, seen, choice, job.seed),
    )


def _judge(
    points: MemoryPoints, labels: Ints, choice: Choice | None, seed: int
) -> tuple[Examination | None, Verdict | None]:
    points, found, _ = clustered_rows(points, labels)
    if len(found.names) > MOST_CLUSTERS:
        return None, None
    random = np.random.RandomState(seed)
    seen = examine(points, found, random)
    return seen, judge(seen, random, choice, "segment")


def _profile(table: Table, filled: Filled, members: Members, numbers: Ints) -> Profile:
    preparation, columns = filled.prepared.preparation, filled.prepared.columns
    encoders = dict.fromkeys(each.name for each in preparation.categories)
    encoders |= {each.name: each for each in preparation.amounts}
    frame = table.frame if encoders or table.cells.shape[1] <= _MOST_PROFILED else None
    if frame is not None and not encoders:
        columns, encoders = frame.cast(pl.Float64).to_dict(), dict.fromkeys(frame.columns)
    return make_profile(members, numbers.tolist(), columns, encoders, filled.complete, frame)


def _summarise(
    table: Table,
    job: Job,
    filled: Filled,
    result: Result,
    verdict: Verdict | None,
    notes: list[str],
) -> Summary:
    rows, unjudged = (
        filled.prepared.rows,
        f"More than {MOST_CLUSTERS:,} segments are not diagnosed.",
    )
    findings = verdict.findings if verdict else ()
    return Summary(
        source=table.path.name if table.path else "",
        rows=len(rows.usable),
        unassigned=len(rows.usable) - len(rows.values),
        imputed=rows.missing,
        metric=job.metric,
        dtype=filled.points.matrix.dtype.name,
        why_k="",
        k_chosen=False,
        inertia=result.inertia if math.isfinite(result.inertia) else None,
        n_iter=len(result.history),
        stop_reason=result.stop_reason,
        notes=tuple(notes),
        cautions=tuple(result.cautions()),
        verdict=tuple(verdict.sentences if verdict else [unjudged]),
        problems=tuple(Problem(each.kind, each.clusters, each.message) for each in findings),
        clear=verdict.clear if verdict else None,
    )
