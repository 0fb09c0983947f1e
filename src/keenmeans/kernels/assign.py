"""Giving each row its nearest centre: bounds skip rows, scores rule centres out, and float64
settles what is left."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Floats, Ints
from keenmeans.kernels.bounds import Bounds, list_all, list_near, list_own, loosen
from keenmeans.kernels.centres import OUT_OF_RANGE, Centres
from keenmeans.kernels.recheck import recheck
from keenmeans.kernels.rows import Rows, fetch_ahead
from keenmeans.kernels.scores import (
    Tiles,
    at_least,
    at_most,
    cutoff_for,
    load_tile,
    pad_list,
    score_tile,
)
from keenmeans.simd.compiler import inline, kernel, unrolled
from keenmeans.simd.memory import append_lanes, gather, load, scatter, store
from keenmeans.simd.tiles import PANEL, TILE
from keenmeans.simd.vectors import (
    Vector,
    bits,
    count_bits,
    lane_numbers,
    lowest_bit,
    minimum,
    splat,
    where,
)
from keenmeans.simd.views import bundle, of_width

WORD = 4 * PANEL  # centres whose marks share an int32; groups hold whole words
SPAN = 48 * WORD  # centres scored at once, so that their floors stay in the cache
_BY_GROUPS = 0.7  # above this share of the groups, gathering a row once for all is quicker
_SCORES_PER_GATHER = 32
_SCORES_PER_RECHECK = 8  # with fewer scores than this to an exact distance, a method is too loose


@bundle
class Block(NamedTuple):
    """One thread's room for a block of rows."""

    size: int
    crowd: float  # with a greater share of its rows in doubt, it is quicker to take them all
    rows: Ints  # those to be settled
    listed: Ints  # those at work in the present step
    own: Ints  # see `loosen`
    used: Ints  # for each place, bit w % 32 is set if word w has marks
    marks: Ints  # (words, places in `rows`): a bit for each centre that is not ruled out
    marked: Ints  # one row's marked centres
    floors: Floats  # and their least distances


@unrolled(PANEL)
def _mark_panel(
    i: int, state: tuple[Vector, Vector], floors: Floats, cutoff: Vector
) -> tuple[Vector, Vector]:
    (marks, rest), floor = state, load(floors[i], 0, TILE)
    marks = where(floor > cutoff, marks, marks | (1 << i))
    return marks, minimum(where(floor > cutoff, floor, np.inf), rest)


@inline
def _mark(floors: Floats, count: int, cutoff: Vector, rest: Vector) -> tuple[Vector, Vector]:
    """A bit for each floor not above the cutoff; and the least of `rest` and the others."""
    marks = none = splat(np.int32(0), TILE)
    for first in range(0, count, PANEL):
        found, rest = _mark_panel((none, rest), floors[first:], cutoff)
        marks |= found << first
    return marks & ((1 << count) - 1), rest


@inline
def _put(line: Array, listed: Ints, origin: int, values: Vector) -> None:
    """`scatter` to a tile of listed rows, which is one store if they are consecutive."""
    if bits(load(listed, 0, TILE) != lane_numbers(TILE) + listed[0]):
        scatter(line, listed, origin, values)
    else:
        store(line, listed[0] - origin, values)


@inline
def _search(
    rows: Rows,
    centres: Centres,
    bounds: Bounds,
    tiles: Tiles,
    marks: Ints,
    listed: Ints,
    count: int,
    groups: tuple[int, int],
    origin: int,
) -> None:
    """Score the listed rows against a range of groups, tighten their bounds, and mark the centres
    that may be nearest. A row's marks go to place row - origin; if origin < 0, to its own place."""
    size, k = bounds.group_size, len(centres.exact)
    first, last = groups[0] * size, min(groups[1] * size, k)
    pad_list(listed, count)
    for at in range(0, count, TILE):
        margins = load_tile(rows, centres, tiles, listed[at:])
        chosen, ahead = listed[at:], listed[at + TILE : min(at + 2 * TILE, count)]
        upper = (
            gather(bounds.upper, chosen, TILE) if origin >= 0 else splat(np.float32(np.inf), TILE)
        )
        rest = none = splat(np.float32(OUT_OF_RANGE), TILE)
        group, word = groups[0], first // WORD
        for start in range(first, last, SPAN):
            stop = min(start + SPAN, last)
            ceiling = score_tile(rows, centres, tiles, margins, (start, stop), ahead)
            upper, ahead = minimum(at_most(margins, ceiling), upper), listed[:0]
            cutoff = cutoff_for(margins, upper)
            for centre in range(start, stop, WORD):
                floors = of_width(tiles.floors, TILE)[centre - start :]
                found, rest = _mark(floors, min(WORD, k - centre), cutoff, rest)
                if origin < 0:
                    store(marks[word], at, found)
                else:
                    scatter(marks[word], chosen, origin, found)
                word += 1
                if centre + WORD >= min((group + 1) * size, k):
                    _put(bounds.lower[group], chosen, 0, at_least(margins, rest))
                    group, rest = group + 1, none
        _put(bounds.upper, chosen, 0, upper)


@inline
def _open_block(block: Block, start: int, stop: int) -> None:
    """Give every row of the block a place, with no marks."""
    for at in range(0, stop - start, TILE):
        store(block.rows, at, lane_numbers(TILE) + (start + at))
        for word in range(len(block.marks)):
            store(block.marks[word], at, splat(np.int32(0), TILE))


@inline
def _label_certain(bounds: Bounds, block: Block, count: int, by_groups: bool) -> int:
    """Label the rows with one mark. List the places of those with more, and count them."""
    uncertain = 0
    for at in range(0, count, TILE):
        found = first = rivals = used = splat(np.int32(0), TILE)
        for word in range(len(block.marks)):
            marks = load(block.marks[word], at, TILE)
            rivals |= where(marks == 0, 0, found)
            first = where(marks == 0, first, word * WORD)
            found, used = found | marks, where(marks == 0, used, used | 1 << word % 32)
        rivals |= found & (found - 1)
        store(block.used, at, used)
        labels = first + lowest_bit(found)
        if by_groups:
            row = block.rows[at]
            store(bounds.labels, row, where(found == 0, load(bounds.labels, row, TILE), labels))
        else:
            _put(bounds.labels, block.rows[at:], 0, labels)
        real = lane_numbers(TILE) < count - at
        uncertain = append_lanes(block.listed, uncertain, at, (rivals != 0) & real)
    return uncertain


@inline
def _list_marked(block: Block, place: int) -> Ints:
    count, used = 0, block.used[place] & 0xFFFFFFFF
    while used:
        for word in range(lowest_bit(used), len(block.marks), 32):
            # Two entries are written whatever the marks, since a branch on them would be a guess.
            marks = block.marks[word, place]
            end, second = count + count_bits(marks), marks & marks - 1
            block.marked[count] = word * WORD + lowest_bit(marks)
            block.marked[count + 1] = word * WORD + lowest_bit(second)
            for at in range(count + 2, end):
                second &= second - 1
                block.marked[at] = word * WORD + lowest_bit(second)
            count = end
        used &= used - 1
    return block.marked[:count]


def surplus(gathered: int, scored: int, rechecked: int) -> int:
    """The exact distances that the scores did not repay. For a few centres, a sharper method
    costs little more than reading the row, which a recheck does too."""
    saved = scored + min(_SCORES_PER_GATHER * gathered, 2 * scored)
    return max(0, rechecked - saved // _SCORES_PER_RECHECK)


@kernel
def assign_rows(
    rows: Rows,
    centres: Centres,
    bounds: Bounds,
    tiles: Tiles,
    block: Block,
    afresh: bool,
    start: int,
    stop: int,
) -> tuple[int, int, int]:
    """Bring labels and bounds up to date with the centres. `start` is a multiple of TILE.

    Returns the work done: rows gathered, scores, and exact distances.
    """
    groups, gathered, scored, rechecked = len(bounds.lower), 0, 0, 0
    for first in range(start, stop, block.size):
        last = min(first + block.size, stop)
        count, by_groups = 0, False
        if not afresh:
            count, pairs = loosen(bounds, first, last, block.rows, block.own, tiles.floors)
            by_groups = groups > 1 and pairs < _BY_GROUPS * groups * count
        if by_groups:
            _open_block(block, first, last)
            count = last - first
        elif afresh or count > block.crowd * (last - first):
            count = list_all(rows.frame, bounds, first, last, block.rows)
        # A row's own group goes first, since that tightens the bound which the others face.
        for turn in range(2 * groups if by_groups else 1):
            listed, length, searched, origin = block.rows, count, (0, groups), -1
            if by_groups:
                group = turn % groups
                listed, searched, origin = block.listed, (group, group + 1), first
                if turn < groups:
                    length = list_own(group, first, last, block.own, listed)
                else:
                    length = list_near(bounds, group, first, last, block.own, listed)
            if length:
                _search(rows, centres, bounds, tiles, block.marks, listed, length, searched, origin)
                gathered += length
                scored += length * (bounds.group_size if by_groups else len(centres.exact))
        uncertain = _label_certain(bounds, block, count, by_groups)
        for i in range(uncertain):
            block.rows[i] = block.rows[block.listed[i]]
        for i in range(uncertain):
            fetch_ahead(rows, block.rows, uncertain, i)
            marked = _list_marked(block, block.listed[i])
            recheck(rows, centres, bounds, block.rows[i], marked, block.floors)
            rechecked += len(marked)
    return gathered, scored, rechecked
