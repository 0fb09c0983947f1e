"""The distances between all dense rows, summed by cluster."""

import numpy as np

from keenmeans.arrays import Array, Doubles, by_label, sums_by_label
from keenmeans.kernels.silhouette import WIDTH, Pieces, Room, Round, add_distances
from keenmeans.points.frame import exact_scale, peak_of
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import PANEL

# A piece is a few times 96 rows, which are whole tiles and whole panels on any processor.
_UNIT, _MOST_UNITS, _PIECE_VALUES = 96, 4, 1 << 15
_ROUND_ROWS, _ROUND_SUMS = 1536, 1 << 21


def pair_sums(
    rows: Array, labels: Array, weights: Doubles, threads: int
) -> tuple[Doubles, Doubles]:
    """Each row's weighted sum of distances to its own cluster, and its least mean distance to
    another, both in units that can't overflow."""
    counts = np.bincount(labels)
    by_size = np.argsort(counts, kind="stable")  # so small clusters serve as panels, and pad least
    ranks = np.argsort(by_size)[labels]
    order = by_label(ranks)
    clusters, sizes = _cut(counts[by_size], rows.shape[1])
    starts, lanes = _places(sizes, WIDTH)
    tiles = _tiles(rows, order, lanes)
    masses, lengths, running, own, nearest = aligned_zeros((5, len(tiles) * WIDTH), np.float64)
    masses[lanes], nearest[:], totals = weights[order], np.inf, sums_by_label(ranks, weights)
    lengths[:] = np.einsum("tjl,tjl->tl", tiles, tiles).ravel()
    pieces = Pieces(tiles, masses, lengths, starts, clusters, totals, running, own, nearest)
    ends, first = np.append(0, sizes.cumsum()), 0
    while first < len(sizes):
        room = min(_ROUND_ROWS, _ROUND_SUMS // (len(sizes) - first))
        last = max(first + 1, int(ends.searchsorted(ends[first] + room, "right")) - 1)
        _run_round(pieces, first, sizes[first:last], lanes[ends[first] : ends[last]], threads)
        first = last
    lanes[order] = lanes.copy()
    return own[lanes], nearest[lanes]


def _cut(counts: Array, columns: int) -> tuple[Array, Array]:
    """The pieces' clusters, as `Pieces` holds them, and their sizes."""
    most = _UNIT * min(_MOST_UNITS, 1 + _PIECE_VALUES // (_UNIT * columns))
    parts = -(-counts // most)
    sizes = np.full(parts.sum(), most)
    sizes[parts.cumsum() - 1] -= parts * most - counts
    return np.append(np.arange(len(counts)).repeat(parts), -1), sizes


def _places(sizes: Array, width: int) -> tuple[Array, Array]:
    """Start each piece on a new run of `width` places. Returns those runs, and the rows' places."""
    starts = np.append(0, (-(-sizes // width)).cumsum())
    shifts = starts[:-1] * width - (sizes.cumsum() - sizes)
    return starts, shifts.repeat(sizes) + np.arange(sizes.sum())


def _tiles(rows: Array, order: Array, lanes: Array) -> Doubles:
    """A column far from zero is moved there, if that rounds nothing (Sterbenz's lemma)."""
    scale = exact_scale(peak_of(rows, "X"))
    tiles = aligned_zeros((lanes[-1] // WIDTH + 1, rows.shape[1], WIDTH), np.float64)
    low, high = (np.multiply(end, scale, dtype=np.float64) for end in (rows.min(0), rows.max(0)))
    origin = np.where((high <= 2 * low) | (low >= 2 * high), low, 0)
    for first in range(0, len(order), _ROUND_ROWS):
        some = slice(first, first + _ROUND_ROWS)
        tile, lane = np.divmod(lanes[some], WIDTH)
        tiles[tile, :, lane] = np.multiply(rows[order[some]], scale, dtype=np.float64) - origin
    return tiles


def _run_round(pieces: Pieces, first: int, sizes: Array, lanes: Array, threads: int) -> None:
    starts, members = _places(sizes, PANEL)
    columns, clusters = pieces.tiles.shape[1], pieces.clusters[first:-1]
    panels = np.zeros((starts[-1], columns, PANEL))
    panels[members // PANEL, :, members % PANEL] = pieces.tiles[lanes // WIDTH, :, lanes % WIDTH]
    weights, lengths = np.zeros((2, starts[-1], PANEL))
    weights.flat[members], lengths.flat[members] = pieces.weights[lanes], pieces.lengths[lanes]
    turn = Round(first, panels, weights, lengths, starts, np.zeros((len(clusters), weights.size)))

    def meet(_: int, start: int, stop: int) -> None:
        room = aligned_zeros((3, PANEL, WIDTH), np.float64)
        add_distances(pieces, turn, Room(room[0], room[1:].reshape(2, -1)), start, stop)

    cost = weights.size * (len(pieces.tiles) - pieces.starts[first]) * (columns + 16) * 4
    spread(meet, len(clusters), cost, threads)
    met = np.arange(clusters[0], clusters[-1] + 1)
    sums = np.add.reduceat(turn.sums, clusters.searchsorted(met))[:, members]
    mine = clusters[: len(sizes)].repeat(sizes)
    pieces.own[lanes] += sums[mine - met[0], np.arange(len(mine))]
    means = np.where(met[:, None] > mine, sums / pieces.totals[met, None], np.inf)
    pieces.nearest[lanes] = np.minimum(pieces.nearest[lanes], means.min(0))
