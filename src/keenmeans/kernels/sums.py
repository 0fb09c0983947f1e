"""Cluster sums that only moving rows touch, and the means that come from them."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.rows import (
    DOUBLES,
    Rows,
    fetch_ahead,
    row_end,
    scale_of,
    unscale_mean,
    weight_of,
)
from keenmeans.kernels.survey import square_of
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, load, store
from keenmeans.simd.tiles import TILE
from keenmeans.simd.vectors import Vector, convert, fma, lane_numbers, splat, total, where
from keenmeans.simd.views import bundle

# A cluster's totals. Traffic is all that has been added or taken away, whatever the sign.
MEMBERS, WEIGHT, SQUARES, WEIGHT_TRAFFIC, SQUARE_TRAFFIC = range(5)
TOTALS = DOUBLES  # with padding, so that they are one vector

UNCOUNTED = -1  # as is any row with a negative label
BLOCK = 2048
MOST_ROUNDS = 32  # of summing again; each gains ten digits, and float64's whole range is 300
CANCELLATION = 2.0**20  # traffic this far above what is left calls for summing again


@bundle
class Sums(NamedTuple):
    """Sums by stripe, a fixed range of rows, so their bits don't depend on the threads.

    Rows are summed as offsets from their cluster's anchor, a point near it. So the sums keep their
    precision far from the origin, and their squares give the cluster's spread.
    """

    stripe_rows: int  # a multiple of BLOCK
    labels: Ints
    counted: Ints  # the label under which the sums hold each row; padding equals its label
    anchors: Doubles  # (clusters, columns), scaled, and padded with zeros to whole vectors
    offsets: Doubles  # (stripes, clusters, padded columns)
    totals: Doubles  # (stripes, clusters, TOTALS)
    listed: Ints  # (stripes, BLOCK + TILE)
    changed: Array  # (stripes, padded clusters) flags


@bundle
class Means(NamedTuple):
    values: Array  # (clusters, columns), in the precision of the result; with cosine, unit or zero
    totals: Doubles  # (clusters, TOTALS)
    variances: Doubles  # scaled, and summed over the columns
    stale: Array  # flags the clusters whose sums have been emptied, to be made again
    offset: Doubles  # room for one cluster's offsets
    mean: Doubles  # and for its scaled mean


@inline
def add_to_totals(totals: Doubles, weight: float, square: float) -> None:
    """A negative weight takes the row away."""
    lanes = lane_numbers(TOTALS)
    terms = where(lanes >= WEIGHT_TRAFFIC, abs(weight), splat(weight, TOTALS))
    terms = where(lanes == MEMBERS, math.copysign(1.0, weight), terms)
    factors = where((lanes == SQUARES) | (lanes == SQUARE_TRAFFIC), square, splat(1.0, TOTALS))
    store(totals, 0, fma(terms, factors, load(totals, 0, TOTALS)))


@inline
def _add_part(
    values: Vector, scale: float, weight: float, anchor: Doubles, offsets: Doubles
) -> Vector:
    gaps = fma(convert(values, np.float64), -scale, load(anchor, 0, DOUBLES))
    store(offsets, 0, fma(gaps, -weight, load(offsets, 0, DOUBLES)))
    return gaps


@inline
def _add(rows: Rows, sums: Sums, stripe: int, cluster: int, row: int, weight: float) -> None:
    values, anchor, offsets = rows.values[row], sums.anchors[cluster], sums.offsets[stripe, cluster]
    whole, scale = len(values) & -DOUBLES, scale_of(rows.frame, row)
    squares = others = splat(0.0, DOUBLES)
    for j in range(0, whole, DOUBLES):
        gaps = _add_part(load(values, j, DOUBLES), scale, weight, anchor[j:], offsets[j:])
        squares, others = others, fma(gaps, gaps, squares)
    if whole < len(values):
        gaps = _add_part(row_end(rows.values, row), scale, weight, anchor[whole:], offsets[whole:])
        squares = fma(gaps, gaps, squares)
    add_to_totals(sums.totals[stripe, cluster], weight, total(squares + others))
    sums.changed[stripe, cluster] = 1


@kernel
def count_moves(rows: Rows, sums: Sums, start: int, stop: int) -> int:
    """Move rows between sums to match their labels, in order. Returns how many have weight.

    `start` is a multiple of BLOCK, or else of TILE with all the rows in one stripe.
    """
    moved = 0
    for first in range(start, stop, BLOCK):
        stripe, count = first // sums.stripe_rows, 0
        listed = sums.listed[stripe]
        for row in range(first, min(first + BLOCK, stop), TILE):
            differs = load(sums.labels, row, TILE) != load(sums.counted, row, TILE)
            count = append_lanes(listed, count, row, differs)
        for i in range(count):
            fetch_ahead(rows, listed, count, i)
            row = listed[i]
            weight, old, new = weight_of(rows.frame, row), sums.counted[row], sums.labels[row]
            sums.counted[row] = new
            if weight > 0 and max(old, new) >= 0:
                moved += 1
                if new >= 0:
                    _add(rows, sums, stripe, new, row, weight)
                if old >= 0:
                    _add(rows, sums, stripe, old, row, -weight)
    return moved


@inline
def _add_up(by_stripe: Doubles, cluster: int, out: Doubles) -> None:
    for j in range(len(out)):
        out[j] = by_stripe[0, cluster, j]
    for stripe in range(1, len(by_stripe)):
        for j in range(len(out)):
            out[j] += by_stripe[stripe, cluster, j]


@inline
def _clear(by_stripe: Doubles, cluster: int) -> None:
    for stripe in range(len(by_stripe)):
        for j in range(by_stripe.shape[2]):
            by_stripe[stripe, cluster, j] = 0


@inline
def _update_mean(rows: Rows, sums: Sums, means: Means, cluster: int) -> bool:
    """Returns whether too much has cancelled for the mean to be trusted."""
    totals, offset, anchor = means.totals[cluster], means.offset, sums.anchors[cluster]
    _add_up(sums.totals, cluster, totals)
    weight = totals[WEIGHT]
    if totals[MEMBERS] == 0 or totals[WEIGHT_TRAFFIC] > CANCELLATION * weight:
        return bool(totals[WEIGHT_TRAFFIC] > 0)
    _add_up(sums.offsets, cluster, offset)
    for j in range(len(offset)):
        # Whole numbers give the correctly rounded mean, and equal rows their own value.
        means.mean[j] = (anchor[j] * weight + offset[j]) / weight if offset[j] else anchor[j]
        offset[j] /= weight
    unscale = unscale_mean(rows.frame, square_of(means.mean, 1.0))
    for j in range(len(offset)):
        means.values[cluster, j] = means.mean[j] * unscale
    # The variance is the mean square about the anchor, less the square of the mean offset.
    variance = max(totals[SQUARES] / weight - square_of(offset, 1.0), 0.0)
    means.variances[cluster] = variance
    stale = totals[SQUARE_TRAFFIC] > weight * (CANCELLATION * variance + rows.frame.resolution)
    if stale:
        for j in range(len(offset)):
            # Rounding would only ever take an anchor closer to a mean of 0, never onto it.
            near = anchor[j] + offset[j]
            anchor[j] = near if abs(near) * CANCELLATION > abs(offset[j]) else 0.0
    return bool(stale)


@kernel
def update_means(rows: Rows, sums: Sums, means: Means) -> int:
    """Compute the means of the clusters that changed. Returns how many have become stale."""
    stale = 0
    for cluster in range(len(means.values)):
        changed = 0
        for stripe in range(len(sums.changed)):
            changed |= sums.changed[stripe, cluster]
            sums.changed[stripe, cluster] = 0
        means.stale[cluster] = changed != 0 and _update_mean(rows, sums, means, cluster)
        if means.stale[cluster]:
            stale += 1
            _clear(sums.offsets, cluster)
            _clear(sums.totals, cluster)
    if stale:
        for row in range(rows.frame.n_rows):
            if sums.counted[row] >= 0 and means.stale[sums.counted[row]]:
                sums.counted[row] = UNCOUNTED
    return stale
