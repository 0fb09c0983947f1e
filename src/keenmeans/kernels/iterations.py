"""Many of Lloyd's iterations in one call, for rows on which Python would take longer than they."""

import math
from typing import Any, NamedTuple

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.assign import Block, assign_rows, surplus
from keenmeans.kernels.bounds import Bounds, note_moves
from keenmeans.kernels.centres import Centres, Source, place_centres
from keenmeans.kernels.moves import Moves, weigh_moves
from keenmeans.kernels.rows import Rows
from keenmeans.kernels.scores import Tiles
from keenmeans.kernels.sums import MEMBERS, MOST_ROUNDS, Means, Sums, count_moves, update_means
from keenmeans.simd import team
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.linking import linked
from keenmeans.simd.views import bundle

# An iteration's record: the centres' moves, as `weigh_moves` gives them, and then the assignment.
SHIFT, STRAIN, MOVED, SCORED, SURPLUS = range(5)
RECORD = 5

_ASSIGN, _COUNT = 1, 2  # jobs; their sum does both, while the rows are still in the cache
_STRIPES_EACH = 4  # with fewer to a thread, they would share that job unevenly
_MOVED, _SCORED, _SURPLUS = range(team.TALLIES, team.TALLIES + 3)

_assign_rows, _note_moves = linked(assign_rows), linked(note_moves)
_count_moves, _update_means = linked(count_moves), linked(update_means)
_place_centres, _weigh_moves = linked(place_centres), linked(weigh_moves)
_surplus = inline(surplus)


@bundle
class Course(NamedTuple):
    records: Doubles  # (iterations, RECORD)
    radii: Doubles  # room
    board: Array  # see `simd.team`
    moves: bool  # or else the centres stay, and the rows are only assigned
    afresh: bool  # see `assign_rows`
    neighbours: bool  # see `note_moves`
    stride: int  # rows to assign before they are counted
    least_strain: float
    most_surplus: float  # a pass that has more is left unfinished
    most_scores: float  # in the whole call


@inline
def _piece_size(block: Block, sums: Sums, job: int) -> int:
    return block.size if job == _ASSIGN else sums.stripe_rows


@inline
def _take_pieces(work: Any, course: Course, thread: int) -> None:
    (rows, centres, bounds, tiles, block, sums), tallies = work, course.board[1]
    job, piece = team.claim(course.board, thread)
    while piece >= 0:
        size = _piece_size(block, sums, job)
        end = min((piece + 1) * size, rows.frame.n_rows)
        for start in range(piece * size, end, course.stride):
            stop = min(start + course.stride, end)
            if team.peek(tallies, _SURPLUS) > course.most_surplus:
                break
            if job & _ASSIGN:
                done = _assign_rows(rows, centres, bounds, tiles, block, course.afresh, start, stop)
                team.add(tallies, _SCORED, done[1])
                team.add(tallies, _SURPLUS, _surplus(done[0], done[1], done[2]))
            if job & _COUNT:
                team.add(tallies, _MOVED, _count_moves(rows, sums, start, stop))
        team.finish_piece(course.board)
        job, piece = team.claim(course.board, thread)


@inline
def _assign(work: Any, means: Means, course: Course, thread: int, record: Doubles) -> None:
    """Label the rows, and bring the means up to date."""
    (rows, _, _, _, block, sums), board = work, course.board
    threads, rounds = team.size(board), 0
    together = threads == 1 or len(sums.offsets) >= _STRIPES_EACH * threads
    job = _ASSIGN + _COUNT if together else _ASSIGN
    while True:
        pieces = -(-rows.frame.n_rows // _piece_size(block, sums, job))
        team.post(board, job, pieces)
        _take_pieces(work, course, thread)
        team.await_pieces(board, pieces)
        record[SCORED] += board[1, _SCORED]
        record[SURPLUS] += board[1, _SURPLUS]
        record[MOVED] += 0 if rounds else board[1, _MOVED]
        if record[SURPLUS] > course.most_surplus:
            return
        if job & _COUNT:
            if rounds == MOST_ROUNDS or not _update_means(rows, sums, means):
                return
            rounds += 1
        job = _COUNT


@kernel
def iterate(
    rows: Rows,
    centres: Centres,
    bounds: Bounds,
    tiles: Tiles,
    block: Block,
    sums: Sums,
    means: Means,
    course: Course,
    thread: int,
) -> int:
    """Go on until there is something to decide: the centres have stopped or settled, a cluster is
    empty, or the scores are too loose. The thread that led returns the number of records."""
    work, board = (rows, centres, bounds, tiles, block, sums), course.board
    if not team.leads(board):
        turn = team.await_round(board, 0)
        while turn > 0:
            _take_pieces(work, course, thread)
            turn = team.await_round(board, turn)
        return 0
    made, scores, going = 0, 0.0, True
    while going and made < len(course.records) and scores <= course.most_scores:
        record, made = course.records[made], made + 1
        if course.moves:
            _place_centres(rows, centres, Source(means.values), rows.frame.resolution)
            for cluster in range(len(course.radii)):
                course.radii[cluster] = math.sqrt(means.variances[cluster]) / rows.frame.scale
            record[SHIFT], record[STRAIN] = _weigh_moves(Moves(centres.shifts, course.radii))
            if record[SHIFT] == 0:
                break
        _note_moves(rows, centres, bounds, course.neighbours)
        _assign(work, means, course, thread, record)
        scores += record[SCORED]
        settled = record[MOVED] > 0 and record[STRAIN] < course.least_strain
        going = not settled and record[SURPLUS] <= course.most_surplus
        for cluster in range(len(course.radii)):
            going &= means.totals[cluster, MEMBERS] > 0
    team.dismiss(board)
    return made
