"""`Partition` for dense rows on which a pass is short enough to run in one compiled call."""

import numpy as np

from keenmeans.arrays import Doubles
from keenmeans.kernels.iterations import MOVED, RECORD, SCORED, SHIFT, SURPLUS, Course, iterate
from keenmeans.points.dense.partition import DensePartition
from keenmeans.points.frame import round_up
from keenmeans.simd.team import new_board
from keenmeans.simd.threads import LONGEST_CALL, run, useful_threads
from keenmeans.simd.tiles import TILE

_MOST_ITERATIONS, _LIKELY_ITERATIONS = 300, 6  # in a call
_LONGEST_IDLING = 4 * LONGEST_CALL
_CACHED = 1 << 18  # bytes of rows


class HurriedPartition(DensePartition):
    def assign(self) -> int:
        passes = []
        self._nearest.assign_by(lambda: passes.append(self._iterate(1, None)))
        return sum(int(records[0, MOVED]) for records in passes)

    def hurry(self, iterations: int, least_strain: float) -> Doubles | None:
        if np.count_nonzero(members := self._members()) < len(members):
            return None
        most = min(_MOST_ITERATIONS, 1 + int(_LONGEST_IDLING / self._nearest.idle_cost()))
        records = self._iterate(min(iterations, most), least_strain)
        if self._nearest.afresh:  # the last pass was left unfinished
            records[-1, MOVED] += self.assign()
        return records

    def _iterate(self, iterations: int, least_strain: float | None) -> Doubles:
        """With no `least_strain`, the centres stay."""
        nearest, tally, count = self._nearest, self._tally, self._frame.n_rows
        (likely, worst), k, afresh = nearest.costs(), len(nearest.ranks), nearest.afresh
        likely += tally.cost() if afresh else 0
        threads = useful_threads(likely * min(iterations, _LIKELY_ITERATIONS), nearest.threads)
        whole = nearest.room_for(0)[1].size
        cached = round_up(max(_CACHED * count // nearest.rows.values.nbytes, 4 * TILE), TILE)
        course = Course(
            records=np.zeros((iterations, RECORD)),
            radii=np.empty(k),
            board=new_board(threads),
            moves=least_strain is not None,
            afresh=afresh,
            neighbours=not afresh and nearest.neighbours_pay(count),
            stride=min(cached, whole) if afresh else whole,
            least_strain=least_strain or 0.0,
            most_surplus=nearest.most_surplus(),
            most_scores=count * k * threads * LONGEST_CALL / worst,
        )
        made = []

        def join(thread: int, start: int, stop: int) -> None:
            own = course
            if start == stop:  # the call is only to compile
                own = course._replace(records=course.records[:0], board=new_board(1))
            given = nearest.rows, nearest.centres, nearest.bounds, *nearest.room_for(thread)
            made.append(iterate(*given, tally.sums, tally.means, own, thread))

        run(join, [(0, 1)] * threads, threads)
        records = course.records[: max(made)]
        last = records[-1].tolist()
        if last[SHIFT] or not course.moves:
            nearest.note_work(last[SCORED], last[SURPLUS])
        return records
