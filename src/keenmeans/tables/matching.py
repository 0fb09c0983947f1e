"""Keeping the segments' numbers from one fit to the next."""

import numpy as np

from keenmeans.arrays import Array, Ints
from keenmeans.quality.showing import listing
from keenmeans.tables.model import Fitted

_LEAST_OVERLAP = 0.25  # the rows in both, as a share of those in either


def match_numbers(places: Array, k: int, old_labels: Array, earlier: Fitted) -> tuple[Ints, str]:
    """A number for each new segment, and a sentence on how they matched. `old_labels` are those
    that the old model gives the same rows. A new kind of segment gets a number never used."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    old_numbers = earlier.numbers
    known, count = (old_labels >= 0) & (places >= 0), len(old_numbers)
    pairs = places[known].astype(np.int64) * count + old_numbers.searchsorted(old_labels[known])
    shared = np.bincount(pairs, minlength=k * count).reshape(k, count)
    overlaps = shared / (shared.sum(1, keepdims=True) + shared.sum(0) - shared).clip(1)
    new, old = linear_sum_assignment(overlaps * (overlaps >= _LEAST_OVERLAP), maximize=True)
    new, old = (each[overlaps[new, old] >= _LEAST_OVERLAP] for each in (new, old))
    numbers = np.full(k, -1, np.int32)
    numbers[new] = old_numbers[old]
    fresh = earlier.model.summary.numbers_used + np.arange(k - len(new))
    numbers[numbers < 0] = fresh
    gone = np.setdiff1d(old_numbers, numbers).tolist()
    note = (
        f"{len(new)} of {k} segments match old ones and keep their numbers, as do "
        f"{shared[new, old].sum() / max(known.sum(), 1):.0%} of the rows."
    )
    return numbers, note + f" New: {listing(fresh.tolist())}." * bool(
        len(fresh)
    ) + f" Gone: {listing(gone)}." * bool(gone)
