"""A fit, seen from the table that it came from."""

from dataclasses import dataclass

import numpy as np

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.inputs import as_points
from keenmeans.tables.preparing import Prepared, prepare
from keenmeans.tables.reading import Table

UNASSIGNED = -1


@dataclass(frozen=True)
class Clustering:
    prepared: Prepared
    result: Result

    @property
    def labels(self) -> Ints:
        """One for each row of the table."""
        labels = np.full(len(self.prepared.complete), UNASSIGNED, np.int32)
        labels[self.prepared.complete] = self.result.labels
        return labels

    @property
    def unassigned(self) -> int:
        return len(self.prepared.complete) - len(self.result.labels)

    @property
    def sizes(self) -> list[int]:
        return [round(weight) for weight in self.result.weights]

    @property
    def shares(self) -> Doubles:
        return self.result.weights / len(self.result.labels)

    @property
    def radii(self) -> Doubles:
        """The root mean square distance from each centre to its rows, as they were clustered."""
        return np.sqrt(self.result.errors / np.maximum(self.result.weights, 1))

    @property
    def centres(self) -> Array:
        """In the table's own units."""
        scaling = self.prepared.scaling
        return scaling.undo(self.result.centres) if scaling else self.result.centres


def cluster_table(table: Table, settings: Settings, seed: int, observer: Observer) -> Clustering:
    prepared = prepare(table)
    usable, rows = len(prepared.values), len(prepared.complete)
    if usable < settings.n_clusters:
        found = f"{rows:,}" if usable == rows else f"{usable:,} with no missing cell, of {rows:,}"
        raise ValueError(f"Too few rows for {settings.n_clusters:,} clusters: there are {found}.")
    result = fit(as_points(prepared.values), settings, np.random.RandomState(seed), observer)
    return Clustering(prepared, result)
