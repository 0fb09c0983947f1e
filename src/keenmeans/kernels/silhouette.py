"""Sums of the distances between all rows, each computed once and used for both of its ends."""

from typing import Any, NamedTuple

from keenmeans.arrays import Array, Doubles
from keenmeans.simd.compiler import inline, kernel, unrolled
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import LANES, PANEL, TILE, dots_and_roots, squared_differences
from keenmeans.simd.vectors import Vector, bits, fma, minimum, splat, sqrt, total
from keenmeans.simd.views import bundle, of_width

WIDTH = TILE // 2  # float64 rows in a tile
_REGISTER = LANES // 2
_CANCELLATION = 1e-4  # a square below this share of its lane's takes direct differences


@bundle
class Pieces(NamedTuple):
    """Rows in the order of their clusters, cut into pieces that each lie within one cluster."""

    tiles: Doubles  # (tiles, columns, WIDTH)
    weights: Doubles  # for each lane of each tile; 0 for padding
    lengths: Doubles  # squared
    starts: Array  # each piece's first tile, and then the end
    clusters: Array  # each piece's, and then one that is none
    totals: Doubles  # each cluster's weight
    running: Doubles  # for each lane: its sum to the pieces of the cluster under way ...
    own: Doubles  # ... to its own cluster ...
    nearest: Doubles  # ... and its least mean distance to another


@bundle
class Round(NamedTuple):
    """Some consecutive pieces as panels, to be met with themselves and all later pieces."""

    first: int
    panels: Doubles  # (panels, columns, PANEL)
    weights: Doubles  # (panels, PANEL)
    lengths: Doubles
    starts: Array  # each piece's first panel, and then the end
    sums: Doubles  # (pieces from `first` on, panels * PANEL): from each member to each later piece


@bundle
class Room(NamedTuple):
    sums: Doubles  # (PANEL, WIDTH)
    blocks: Doubles  # (2, PANEL * WIDTH): a tile's squares, and then their roots


@unrolled(PANEL)
def _expand(
    i: int, least: Vector, dots: Any, members: Doubles, lanes: Vector, block: Doubles
) -> Vector:
    squares = fma(dots[i], -2, lanes + members[i])
    store(block, i * WIDTH, squares)
    return minimum(squares, least)


@unrolled(PANEL)
def _add_roots(
    i: int, running: Vector, squares: Any, members: Doubles, lanes: Vector, sums: Doubles
) -> Vector:
    distances = sqrt(squares[i])
    store(sums[i], 0, fma(distances, lanes, load(sums[i], 0, WIDTH)))
    return fma(distances, members[i], running)


@unrolled(WIDTH // _REGISTER)
def _add_across(part: int, sums: Vector, distances: Doubles, lanes: Doubles) -> Vector:
    at = part * _REGISTER
    return fma(load(distances, at, _REGISTER), load(lanes, at, _REGISTER), sums)


@unrolled(PANEL)
def _add_line(
    i: int, running: Vector, block: Doubles, members: Doubles, lanes: Doubles, sums: Doubles
) -> Vector:
    running = fma(load(block, i * WIDTH, WIDTH), members[i], running)
    store(sums[i], 0, _add_across(load(sums[i], 0, _REGISTER), block[i * WIDTH :], lanes))
    return running


@inline
def _add_directly(pieces: Pieces, turn: Round, sums: Doubles, number: int, tile: int) -> None:
    squares = squared_differences(pieces.tiles[tile], turn.panels[number], turn.panels[number:])
    at = tile * WIDTH
    running, lanes = load(pieces.running, at, WIDTH), load(pieces.weights, at, WIDTH)
    store(pieces.running, at, _add_roots(running, squares, turn.weights[number], lanes, sums))


@inline
def _add_block(pieces: Pieces, members: Doubles, sums: Doubles, block: Doubles, tile: int) -> None:
    at = tile * WIDTH
    running, lanes = load(pieces.running, at, WIDTH), pieces.weights[at:]
    store(pieces.running, at, _add_line(running, block, members, lanes, sums))


@inline
def _meet(pieces: Pieces, turn: Round, room: Room, number: int, piece: int) -> None:
    """One panel with one piece. With enough columns squares come from dot products, and wait in a
    block while the next tile's products hide the time that their roots take."""
    sums, panel, members = of_width(room.sums, WIDTH), turn.panels[number], turn.weights[number]
    for i in range(PANEL):
        store(sums[i], 0, splat(0.0, WIDTH))
    waiting = room.blocks[0][:0]
    for tile in range(pieces.starts[piece], pieces.starts[piece + 1]):
        direct = len(panel) * _REGISTER < PANEL * WIDTH
        if not direct:
            block, lengths = room.blocks[tile & 1], load(pieces.lengths, tile * WIDTH, WIDTH)
            dots = dots_and_roots(pieces.tiles[tile], panel, waiting)
            least = _expand(lengths, dots, turn.lengths[number], lengths, block)
            direct = bits(least < lengths * _CANCELLATION) != 0
            if len(waiting):
                _add_block(pieces, members, sums, waiting, tile - 1)
            waiting = block[:0] if direct else block
        if direct:
            _add_directly(pieces, turn, sums, number, tile)
    if len(waiting):
        for at in range(0, len(waiting), _REGISTER):
            store(waiting, at, sqrt(load(waiting, at, _REGISTER)))
        _add_block(pieces, members, sums, waiting, pieces.starts[piece + 1] - 1)
    for i in range(PANEL):
        turn.sums[piece - turn.first, number * PANEL + i] = total(load(sums[i], 0, WIDTH))


@kernel
def add_distances(pieces: Pieces, turn: Round, room: Room, start: int, stop: int) -> None:
    """Meet the pieces from `turn.first + start` to `turn.first + stop` with the round's."""
    for piece in range(turn.first + start, turn.first + stop):
        for number in range(len(turn.starts) - 1):
            other, cluster = turn.first + number, pieces.clusters[turn.first + number]
            if other > piece:
                break
            for panel in range(turn.starts[number], turn.starts[number + 1]):
                _meet(pieces, turn, room, panel, piece)
            if other == piece:  # its lanes have counted these distances already
                for member in range(turn.starts[number] * PANEL, turn.starts[number + 1] * PANEL):
                    turn.sums[number, member] = 0
            elif pieces.clusters[other + 1] == cluster:
                continue
            for lane in range(pieces.starts[piece] * WIDTH, pieces.starts[piece + 1] * WIDTH):
                if other == piece:
                    pieces.own[lane] = pieces.running[lane]
                elif pieces.running[lane] < pieces.nearest[lane] * pieces.totals[cluster]:
                    pieces.nearest[lane] = pieces.running[lane] / pieces.totals[cluster]
                pieces.running[lane] = 0
