"""Cutting each cluster in two, across the line along which it spreads most."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.quality.sample import Clusters, Sample, group
from keenmeans.quality.valleys import Valleys, survey

_POWERS, _TURNS = 12, 2
_FEWEST_ROWS = 6


class Axes(NamedTuple):
    """For each cluster, along its first principal axis."""

    shares: Doubles  # of its variance
    gaps: Doubles  # from its centre to the closest member, in deviations along the axis


class Halves(NamedTuple):
    axes: Axes
    cut: Array  # the clusters that could be cut
    pieces: Clusters
    valleys: Valleys  # between the pieces of each


def halve(clusters: Clusters) -> Halves:
    k = len(clusters.centres)
    axes, far_side = Axes(np.zeros(k), np.zeros(k)), np.zeros(len(clusters.rows), bool)
    for cluster in range(k):
        members = clusters.members(cluster)
        offsets = clusters.rows[members] - clusters.centres[cluster]
        if (offsets[0] == offsets).all():
            continue
        offsets /= np.abs(offsets).max()
        weights = clusters.weights[members] / clusters.totals[cluster]
        squares = np.einsum("ij,ij->i", offsets, offsets)
        places = _along_axis(offsets, weights, squares)
        variance = weights @ places**2
        axes.shares[cluster] = variance / (weights @ squares)
        axes.gaps[cluster] = np.abs(places).min() / variance**0.5
        if len(places) >= _FEWEST_ROWS:
            far_side[members] = _two_means(offsets, weights, places)
    cut = np.logical_or.reduceat(far_side, clusters.starts[:-1])
    firsts = np.arange(k) + cut.cumsum() - cut
    pieces = group(Sample(*clusters[:2]), firsts.repeat(clusters.sizes) + far_side)
    valleys = survey(pieces, firsts[cut, None] + np.arange(2))
    return Halves(axes, np.flatnonzero(cut), pieces, valleys)


def _along_axis(offsets: Doubles, weights: Doubles, squares: Doubles) -> Doubles:
    """By power iteration, from the farthest row."""
    places = offsets @ offsets[squares.argmax()]
    for _ in range(_POWERS if offsets.shape[1] > 1 else 1):
        axis = (weights * places) @ offsets
        places = offsets @ (axis / (axis @ axis) ** 0.5)
    return np.asarray(places)


def _two_means(offsets: Doubles, weights: Doubles, places: Doubles) -> Array:
    """The best cut across a line, which then turns to join the two sides' means."""
    for _ in range(_TURNS):
        order = places.argsort()
        sums, shares = (weights * places)[order].cumsum()[:-1], weights[order].cumsum()[:-1]
        far_side = places > places[order[np.argmax(sums**2 / (shares * (1 - shares) + 1e-12))]]
        places = offsets @ ((weights * far_side) @ offsets)
    return np.asarray(far_side)
