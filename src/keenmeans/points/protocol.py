"""What the algorithms may ask of a set of rows. Every answer but the labels is centre-sized."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from keenmeans.arrays import Array, Doubles, Ints


class Moves(NamedTuple):
    shifts: Doubles  # how far each centre went
    radii: Doubles  # root mean square distance from each cluster's mean to its rows


class Measures(NamedTuple):
    weights: Doubles  # each cluster's total
    errors: Doubles  # each cluster's weighted sum of squares
    cost: float  # their sum, in units of the points' own in which it can't overflow or vanish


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

    def empty_clusters(self) -> Array: ...

    def farthest_rows(self, count: int) -> Array:
        """The numbers of up to `count` distinct rows, those farthest from their centres.

        Empty only if every row lies on a centre.
        """

    def measure(self) -> Measures: ...

    def renumber(self, order: Array) -> None:
        """Cluster `order[i]` becomes cluster i."""

    def labels(self) -> Ints: ...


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


class Points(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    def take(self, rows: Sequence[int] | Array) -> Array:
        """These rows as centres: dense, in the centres' precision, and with cosine of length 1."""

    def draw(self, shares: Doubles) -> Array:
        """For each uniform number, a row drawn by weight."""

    def coverage(self, first: int, seeds: int, candidates: int) -> Coverage:
        """Start from row `first`, with room for `seeds`, each the best of `candidates`."""

    def as_centres(self, values: Array) -> Array:
        """A copy of centres from elsewhere, in the form that `take` gives, or a ValueError."""

    def partition(self, centres: Array) -> Partition:
        """Start from these centres. No row has a label until the first `assign`."""
