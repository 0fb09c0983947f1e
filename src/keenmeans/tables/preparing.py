"""Turning a table into the rows that are clustered."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from keenmeans.arrays import Array, Doubles
from keenmeans.inputs import as_matrix
from keenmeans.tables.columns import numeric_columns
from keenmeans.tables.reading import Table


@dataclass(frozen=True)
class Scaling:
    means: Doubles
    deviations: Doubles

    def undo(self, centres: Array) -> Doubles:
        return np.asarray(centres * self.deviations + self.means)


@dataclass(frozen=True)
class Prepared:
    values: Array  # the complete rows
    complete: Array  # for each row of the table, whether it has no missing cell
    columns: list[str]
    left_out: list[str]
    scaling: Scaling | None  # None where the values are the table's own


def prepare(table: Table) -> Prepared:
    return _prepare_frame(table) if isinstance(table, pl.DataFrame) else _prepare_matrix(table)


def _prepare_matrix(table: Array) -> Prepared:
    values = as_matrix(table)
    complete = np.ones(len(values), bool)
    if np.isnan(values.min()):
        complete = ~np.isnan(values.min(1))
        if len(infinite := np.argwhere(np.isinf(values))):  # while rows have the file's numbers
            raise ValueError(
                f"X contains infinity at row {infinite[0, 0]}, column {infinite[0, 1]}."
            )
    columns = [str(number) for number in range(values.shape[1])]
    return Prepared(values if complete.all() else values[complete], complete, columns, [], None)


def _prepare_frame(frame: pl.DataFrame) -> Prepared:
    numbers = numeric_columns(frame)
    values = numbers.to_numpy(order="c", writable=True)
    complete = ~np.isnan(values).any(1)
    values = values if complete.all() else values[complete]
    left_out = [name for name in frame.columns if name not in numbers.columns]
    scaling = _standardise(values) if len(values) else None
    return Prepared(values, complete, numbers.columns, left_out, scaling)


def _standardise(values: Doubles) -> Scaling:
    """In place. Going by way of the range keeps squares finite, and a constant column at zero."""
    low = values.min(0)
    span = values.max(0) - low
    span[span == 0] = 1
    values -= low
    values /= span
    means = values.mean(0)
    values -= means
    deviations = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    deviations[deviations == 0] = 1
    values /= deviations
    return Scaling(low + means * span, deviations * span)
