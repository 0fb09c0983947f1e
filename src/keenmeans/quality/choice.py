"""What `choose_k` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from keenmeans.arrays import Array
from keenmeans.quality.showing import Shown, as_table, listing

if TYPE_CHECKING:
    import polars as pl

SHAPE = (
    "The rows form rings, bands or other groups that are not round, which k-means can't follow. "
    "Try HDBSCAN or spectral clustering; `compare` shows them side by side."
)


@dataclass(frozen=True, repr=False)
class Choice(Shown):
    """
    Attributes
    ----------
    k : int
        The number of separate groups; 1 if the rows have none.
    runners_up : tuple of int
        Up to two other values worth a look, the best first.
    offered : int
        `k` or, if that is 1, the best of the arbitrary partitions.
    at_end : bool
        Whether `k` is the largest that was tried, so that a larger one may be better.
    separate : int
        How many of the `k` groups are parted by clear valleys. The others touch or overlap.
    centres : ndarray of shape (k, n_features)
    round : bool
        False if the groups are rings, bands or other shapes that k-means doesn't suit.
    sampled : int or None
        The size of the weighted sample that the scores come from, if not from all rows.
    """

    k: int
    runners_up: tuple[int, ...]
    offered: int
    at_end: bool
    separate: int
    centres: Array = field(compare=False)
    round: bool
    sampled: int | None
    columns: dict[str, Array] = field(compare=False)

    @property
    def scores(self) -> "pl.DataFrame":
        """A line for each k that was tried."""
        return as_table(self.columns)

    @property
    def verdict(self) -> str:
        if self.k == 1:
            parts = [f"k=1: the rows show no separate{' round' * (not self.round)} groups."]
            parts += [f"The best partition, k={self.offered}, is arbitrary."] * (self.offered > 1)
        else:
            parts = [f"k={self.k} suits the rows best."]
            if self.round and self.separate == self.k:
                parts = [f"k={self.k}: the rows form {self.k} separate groups."]
            elif self.round:
                parts.append("Some groups touch, with no clear gap between them.")
            parts += [f"Next best: {listing(self.runners_up)}."] * bool(self.runners_up)
        if self.at_end:
            parts.append("That is the largest k tried, so there may be more: raise k_max.")
        elif not self.round:
            parts.append(SHAPE)
        return " ".join(parts)

    def _parts(self) -> tuple[list[str], "pl.DataFrame"]:
        sampled = f"The scores are from a weighted sample of {self.sampled or 0:,} rows."
        return [self.verdict, *[sampled] * bool(self.sampled)], self.scores
