"""Giving a table's rows to segments that already exist."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keenmeans.algorithms.exemplars import place
from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.inputs import as_points
from keenmeans.large import Shards, as_any_points, as_dask_array
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.points.protocol import TRIMMED
from keenmeans.quality.showing import listing
from keenmeans.tables.drift import Drift, amount_drift, category_drift, matrix_drift
from keenmeans.tables.encoders import Amount, as_levels
from keenmeans.tables.imputing import fill
from keenmeans.tables.model import UNASSIGNED, Fitted
from keenmeans.tables.numbers import Parser
from keenmeans.tables.preparing import Rows, encode, matrix_rows
from keenmeans.tables.recipe import find
from keenmeans.tables.table import Reading, Room, Table
from keenmeans.tables.totals import without_total
from keenmeans.tables.writing import write_table


@dataclass(frozen=True, eq=False)
class Assignment:
    """
    Attributes
    ----------
    labels : ndarray of int32
        Each row's segment, or -1 if it is trimmed or has nothing to go on.
    distances : ndarray
        From each row to its centre, as the columns were scaled; NaN with nothing to go on.
    imputed : int
        The number of missing cells that were filled in.
    drift : list of str
        A sentence for each column that has changed since the fit.
    """

    labels: Ints
    distances: Doubles
    imputed: int
    drift: list[str]
    _table: Table = field(repr=False)
    _numeric: dict[str, pl.Series] = field(repr=False)
    _decimal_commas: bool = field(repr=False)

    def write(self, path: str | PathLike[str]) -> None:
        """The table as it came, with two more columns: `segment` and `distance`."""
        added = {
            "segment": pl.Series(self.labels).set(pl.Series(np.isnan(self.distances)), None),
            "distance": pl.Series(self.distances, nan_to_null=True),
        }
        write_table(Path(path), self._table, added, self._numeric, self._decimal_commas)


def points_of(
    values: Any, weights: Doubles | None, metric: str, room: Room
) -> MemoryPoints | BlockPoints:
    if not isinstance(values, Shards):
        return as_points(values, weights, metric)
    return as_any_points(
        as_dask_array(values) if room.dask else values, None, metric, None, room.max_memory
    )


def _first_rows(values: Any) -> Array:
    return next(values.blocks(1000))[0]() if isinstance(values, Shards) else np.asarray(values)


def spread_out(
    usable: Array, numbers: Ints, places: Ints, distances: Doubles
) -> tuple[Ints, Doubles]:
    """From values for the usable rows, values for all."""
    labels, lengths = np.full(len(usable), UNASSIGNED, np.int32), np.full(len(usable), np.nan)
    labels[usable], lengths[usable] = np.append(numbers, TRIMMED)[places], distances
    return labels, lengths


def assign(
    fitted: Fitted, table: Table, reading: Reading, room: Room, allow_drift: bool
) -> Assignment:
    model, cells, commas = fitted.model, dict[str, pl.Series](), False
    if model.preparation.encoders:
        frame = without_total(table.frame)
        parser, names = Parser(frame, reading, table.separator), _names(fitted, frame.columns)
        for each in (*model.preparation.encoders, *model.preparation.described):
            if isinstance(each, Amount):
                cells[each.name] = parser.required(names[each.name])
            elif each.name in names and not frame[names[each.name]].dtype.is_nested():
                cells[each.name] = as_levels(frame[names[each.name]], reading.missing, each.levels)
        rows, commas = encode(model.preparation, cells, table.cells.shape[0]), parser.decimal_commas
        drifts = list(_column_drift(fitted, cells))
        cells = {names[each.name]: cells[each.name] for each in model.preparation.amounts}
    else:
        rows = _matrix(fitted, table)
        sized = rows.values.shape[0] and model.summary.metric != "cosine"
        drifts = list(matrix_drift(fitted.donors, _first_rows(rows.values))) if sized else []
    if not allow_drift and (severe := [each.message for each in drifts if each.severe]):
        raise ValueError(f"{' '.join(severe)} Correct that, or go on with --allow-drift.")
    places, distances = np.empty(0, np.int32), np.empty(0)
    if rows.missing:
        fill(rows.values, fitted.donors)
    if rows.values.shape[0]:
        points = points_of(rows.values, None, model.summary.metric, room)
        places, distances = place(points, fitted.centres, model.rule)
    found = spread_out(rows.usable, fitted.numbers, places, distances)
    return Assignment(*found, rows.missing, [each.message for each in drifts], table, cells, commas)


def _names(fitted: Fitted, columns: list[str]) -> dict[str, str]:
    """The new table's name for each of the model's columns that it has."""
    preparation = fitted.model.preparation
    wanted = (each.name for each in (*preparation.encoders, *preparation.described))
    names = {name: found for name in wanted if (found := find(name, columns)) is not None}
    if absent := [repr(each.name) for each in preparation.encoders if each.name not in names]:
        raise ValueError(
            f"The table lacks the column{'s' * (len(absent) > 1)} {listing(absent)}, which the "
            f"segments are made from. It has {listing(columns)}."
        )
    return names


def _column_drift(fitted: Fitted, cells: dict[str, pl.Series]) -> Iterator[Drift]:
    preparation = fitted.model.preparation
    for amount in preparation.amounts:
        yield from amount_drift(amount, cells[amount.name])
    for category in (*preparation.categories, *preparation.described):
        if category.name in cells:
            yield from category_drift(category, cells[category.name])


def _matrix(fitted: Fitted, table: Table) -> Rows:
    columns = fitted.centres.shape[1]
    if isinstance(table.cells, pl.DataFrame) or table.cells.shape[1] != columns:
        found = (
            "is a table" if isinstance(table.cells, pl.DataFrame) else f"has {table.cells.shape[1]}"
        )
        raise ValueError(f"The model is for a matrix of {columns} columns, but this {found}.")
    return matrix_rows(table.cells)
