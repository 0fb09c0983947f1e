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
    metric: str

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
    def sizes(self) -> Array:
        return np.bincount(self.result.labels, minlength=len(self.result.centres))

    @property
    def shares(self) -> Doubles:
        return np.asarray(self.sizes / len(self.result.labels))

    @property
    def radii(self) -> Doubles:
        """The root mean square distance from each centre to its rows, as they were clustered."""
        return np.sqrt(self.result.errors / np.maximum(self.result.weights, 1))

    @property
    def centres(self) -> Array:
        """In the table's own units. A direction has none, so with cosine they are the means."""
        scaling, centres = self.prepared.scaling, self.result.centres
        if scaling and self.metric == "cosine":
            labels, sizes = self.result.labels, np.maximum(self.sizes, 1)
            sums = [np.bincount(labels, column, len(sizes)) for column in self.prepared.values.T]
            centres = (np.array(sums) / sizes).T
        return scaling.undo(centres) if scaling else centres


def cluster_table(
    table: Table, settings: Settings, metric: str, seed: int, observer: Observer
) -> Clustering:
    prepared = prepare(table)
    usable, rows = len(prepared.values), len(prepared.complete)
    if usable < settings.n_clusters:
        found = f"{rows:,}" if usable == rows else f"{usable:,} with no missing cell, of {rows:,}"
        raise ValueError(f"Too few rows for {settings.n_clusters:,} clusters: there are {found}.")
    result = fit(
        as_points(prepared.values, metric=metric), settings, np.random.RandomState(seed), observer
    )
    return Clustering(prepared, result, metric)


def rehearse(clustering: Clustering) -> None:
    """Compile the kernels that only some fits of such rows need, so that no later one waits.

    The first rows are many and wide, their seeds tie, and they leave a cluster empty. The
    others take each kind of refinement.
    """
    dtype, random = clustering.prepared.values.dtype, np.random.RandomState(0)
    tied = np.eye(16, dtype=dtype)[np.arange(1024) % 4]
    varied = [
        random.randint(1, 100, shape).astype(dtype) for shape in [(8, 1), (8, 2), (500, 1100)]
    ]
    for rows in tied, *varied:
        fit(as_points(rows, metric=clustering.metric), Settings(5), random, Observer())
