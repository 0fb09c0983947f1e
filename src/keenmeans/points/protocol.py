"""What the algorithms may ask of a set of rows. A fit needs only centre-sized answers, and the
labels."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.moves import Moves

TRIMMED = -1
SUMMARY_SHRINKS = 6  # a summary has at most this fraction of the rows, which bounds its memory


class Rule(NamedTuple):
    """How fitted centres take rows, where each does not simply take the nearest."""

    cutoff: float = math.inf  # a row that is farther from its centre is TRIMMED
    handicaps: Doubles | None = None  # a row takes the least distance^2 + handicap * |handicap|


class Measures(NamedTuple):
    weights: Doubles  # each cluster's total
    errors: Doubles  # each cluster's weighted sum of squares
    radii: Doubles  # root mean square distance from each centre to its rows
    cost: float  # the errors' sum, in units of the points' own in which it can't overflow or vanish

    def reordered(self, order: Array) -> "Measures":
        return Measures(self.weights[order], self.errors[order], self.radii[order], self.cost)


class Partition(Protocol):
    """Centres, a label for each row, and whatever makes the next assignment quick.

    Rows of zero weight get labels, and count for nothing else.
    """

    def centres(self) -> Array: ...

    def place(self, clusters: Array, centres: Array) -> None:
        """Put these clusters' centres here."""

    def move_to_means(self) -> Moves:
        """Move each centre to its cluster's mean. That of an empty cluster stays."""

    def assign(self) -> int:
        """Give each row its nearest centre. Returns the number of rows that changed label."""

    def hurry(self, iterations: int, least_strain: float) -> Doubles | None:
        """Up to so many rounds of `move_to_means` and `assign` at once, as in `kernels.iterations`.
        Returns their records; or None, with nothing done, where that would be no quicker."""

    def impose(self, labels: Array) -> None:
        """Take labels from elsewhere, in place of the first `assign`."""

    def empty_clusters(self) -> Array: ...

    def farthest_rows(self, count: int) -> Array:
        """The numbers of up to `count` distinct rows, those farthest from their centres.

        Empty only if every row lies on a centre.
        """

    def weights(self) -> Doubles:
        """The clusters' weights, up to a common factor. Quicker than `measure`."""

    def measure(self) -> Measures: ...

    def distances(self) -> Doubles:
        """From each row to its own centre."""

    def summarise(self, measures: Measures, size: int, seed: int) -> tuple[Array, Doubles]:
        """The numbers of about `size` rows, with weights that let them stand for all.

        Half are drawn by error, and half evenly from the clusters, so rare and far rows are kept.
        """

    def renumber(self, order: Array) -> None:
        """Cluster `order[i]` becomes cluster i."""

    def labels(self) -> Ints:
        """On Dask or a GPU they stay there, until `np.asarray` fetches them."""

    def rule(self) -> Rule | None:
        """What gives new rows such labels; None for the nearest centre."""


class Coverage(Protocol):
    """Each row's distance to the nearest of the seeds chosen so far."""

    def draw(self, shares: Doubles) -> Array:
        """For each uniform number, a row drawn by weight times squared distance.

        Empty only if every row lies on a seed.
        """

    def farthest(self) -> Array:
        """The row farthest from the seeds, as an array of one; empty if every row lies on one."""

    def add_best(self, candidates: Array) -> int:
        """Add the candidate row that lowers the sum of squares most, and return it."""


class AnyPoints(Protocol):
    """All that Lloyd's algorithm needs, wherever the rows are."""

    cosine: bool
    threads: int

    @property
    def shape(self) -> tuple[int, int]: ...

    def take(self, rows: Sequence[int] | Array) -> Array:
        """These rows as centres: dense, in the centres' precision, and with cosine of length 1."""

    def subset(self, rows: Array, weights: Doubles | None = None) -> "Points":
        """A copy of these rows in memory, with new weights."""

    def draw(self, shares: Doubles) -> Array:
        """For each uniform number, a row drawn by weight."""

    def as_centres(self, values: Array) -> Array:
        """A copy of centres from elsewhere, in the form that `take` gives, or a ValueError."""

    def partition(self, centres: Array) -> Partition:
        """Start from these centres. No row has a label until the first `assign`."""


class Points(AnyPoints, Protocol):
    """Rows in memory or on a GPU, which can also be seeded and searched."""

    def weights(self) -> Doubles | None:
        """The rows' weights, scaled to 1 at most; None if all are 1."""

    def coverage(self, first: int, seeds: int, candidates: int) -> Coverage:
        """Start from row `first`, with room for `seeds`, each the best of `candidates`."""
