"""What the algorithms may ask of a set of rows. Every answer but the labels is centre-sized."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from keenmeans.arrays import Array, Doubles, Ints


class Update(NamedTuple):
    """The clusters that the present labels form."""

    means: Array  # an empty cluster keeps its centre
    shifts: Doubles  # from each centre to its mean
    radii: Doubles  # root mean square distance from each mean to its rows


class Measures(NamedTuple):
    weights: Doubles  # each cluster's total
    errors: Doubles  # each cluster's weighted sum of squares
    cost: float  # their sum, in units of the points' own in which it can't overflow or vanish


class Partition(Protocol):
    """A label for each row, and whatever makes the next assignment quick.

    Rows of zero weight get labels, and count for nothing else.
    """

    def assign(self, centres: Array) -> int:
        """Give each row its nearest centre. Returns the number of rows that changed label."""

    def empty_clusters(self) -> Array: ...

    def update(self) -> Update: ...

    def farthest_rows(self, count: int) -> Array:
        """The values of up to `count` distinct rows, those farthest from their centres.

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
        """These rows' values, in the precision of the centres."""

    def draw(self, shares: Doubles) -> Array:
        """For each uniform number, a row drawn by weight."""

    def coverage(self, first: int, seeds: int, candidates: int) -> Coverage:
        """Start from row `first`, with room for `seeds`, each the best of `candidates`."""

    def partition(self, centres: Array) -> Partition:
        """Get ready to assign rows to these centres, and to those that follow from them."""
