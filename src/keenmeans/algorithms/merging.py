"""Ward's method: always join the two clusters whose union adds the least error."""

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.search.merges import Merges, find_partners
from keenmeans.kernels.search.state import WIDTH
from keenmeans.points.frame import exact_scale, peak_of, round_up
from keenmeans.simd.threads import spread

FOLD = 1024


def sketch(centres: Array) -> Doubles:
    """The centres at a safe scale. Very wide ones are folded, with random signs, onto fewer
    columns, which keeps their distances to within a few percent."""
    scale, columns = exact_scale(peak_of(centres, "centres")), centres.shape[1]
    if columns <= 2 * FOLD:
        return np.multiply(centres, scale, dtype=np.float64)
    factors: Doubles = np.random.default_rng(0).choice(np.array([-scale, scale]), columns)
    folded = np.zeros((len(centres), FOLD))
    for first in range(0, columns, FOLD):
        part = centres[:, first : first + FOLD] * factors[first : first + FOLD]
        folded[:, : part.shape[1]] += part
    return folded


def merge_down(centres: Array, weights: Doubles, k: int, threads: int) -> Array:
    """The means of the k clusters that are left. `centres` is written to."""
    count, padded, outline = len(centres), round_up(len(centres), WIDTH), sketch(centres)
    tiles = np.full((padded // WIDTH, outline.shape[1], WIDTH), np.nan)
    places = [tiles[cluster // WIDTH, :, cluster % WIDTH] for cluster in range(count)]
    for place, values in zip(places, outline, strict=True):
        place[:] = values
    masses = np.resize(np.maximum(weights / weights.max(), 1e-100), padded)
    merges = Merges(tiles, masses, np.arange(count), np.empty(count, np.int64), np.empty(count))
    kept, partners = np.ones(count, bool), merges.partners

    def find(_: int, start: int, stop: int) -> None:
        find_partners(merges, start, stop)

    while excess := int(kept.sum()) - k:
        spread(find, len(merges.asked), len(merges.asked) * (tiles.size / 2 + padded), threads)
        merged = np.zeros(count, bool)
        for cluster in np.argsort(merges.costs, kind="stable")[:excess].tolist():
            one, other = sorted((cluster, partners[cluster]))  # whichever rounding put first
            if not (merged[one] or merged[other]):
                share = masses[other] / (masses[one] + masses[other])
                for means in centres, places:
                    means[one][:] = means[one] * (1 - share) + means[other] * share
                masses[one] += masses[other]
                merged[one] = merged[other] = True
                kept[other], places[other][:], merges.costs[other] = False, np.nan, np.inf
        # A merge never brings a cluster nearer, so only those who lost a partner look again.
        merges = merges._replace(asked=np.flatnonzero(kept & (merged | merged[partners])))
    return np.asarray(centres[kept])
