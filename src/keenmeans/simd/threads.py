"""One pool of threads for all kernels, which release the GIL while they run."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from keenmeans.simd.placement import Placement

# Costs are rough processor cycles. They decide how work is shared out, never a result.
_WORTH_A_THREAD = 400_000
LONGEST_CALL = 40_000_000  # Ctrl-C waits for a running kernel
_WORTH_A_SPAN = 800_000
_SPANS_PER_THREAD = 3
_MOST_THREADS = 1024
APART = 256  # bytes between what two threads write, or they take cache lines from each other

Span = tuple[int, int]
Task = Callable[[int, int, int], object]  # takes a worker's number, a start and a stop

_pool, _placement = ThreadPoolExecutor(_MOST_THREADS, "keenmeans"), Placement()


def _replace_pool() -> None:
    global _pool, _placement
    _pool, _placement = ThreadPoolExecutor(_MOST_THREADS, "keenmeans"), Placement()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_pool)  # a child has none of its parent's threads


def default_threads() -> int:
    """The processors that this process may use, capped by OMP_NUM_THREADS."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(usable or 1, int(asked) if asked.isdecimal() and int(asked) else _MOST_THREADS)


def useful_threads(cost: float, limit: int) -> int:
    return max(1, min(limit, int(cost / _WORTH_A_THREAD)))


def split(count: int, cost: float, threads: int, multiple: int = 1, worst: float = 0) -> list[Span]:
    """Cut range(count) into spans that each end soon even at `worst` cost. They shrink towards
    the end, so that the threads finish together."""
    longest = count * LONGEST_CALL / max(cost, worst, LONGEST_CALL)
    shortest = count / max(threads, cost / _WORTH_A_SPAN) if threads > 1 else count
    spans: list[Span] = []
    start = 0
    while start < count or not spans:
        size = min(longest, max(shortest, (count - start) / (_SPANS_PER_THREAD * threads)))
        spans.append((start, min(start + max(1, math.ceil(size / multiple)) * multiple, count)))
        start = spans[-1][1]
    return spans


def run(task: Task, spans: Sequence[Span], threads: int) -> None:
    """Call `task` on every span. The calling thread works too, so a busy pool can't block it."""
    if threads == 1 or len(spans) == 1:
        for span in spans:
            task(0, *span)
        return
    task(0, 0, 0)  # any compiling happens in this thread, where Ctrl-C reaches it
    # A cancelled helper may linger in the pool's queue, so it must hold no array but through this.
    waiting = deque((task, span) for span in spans)

    def work(worker: int) -> None:
        while True:
            try:
                job, span = waiting.popleft()
            except IndexError:
                return
            job(worker, *span)

    def help_out(worker: int) -> None:
        _placement.release()
        work(worker)

    helpers: list[Future[None]] = []
    _placement.keep_away()
    try:
        with suppress(RuntimeError):  # no new threads while Python shuts down
            for worker in range(1, min(threads, len(spans))):
                helpers.append(_pool.submit(help_out, worker))
        work(0)
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def spread(
    task: Task, count: int, cost: float, limit: int, multiple: int = 1, worst: float = 0
) -> None:
    """Run `task` over range(count), on as many threads, up to `limit`, as its cost is worth."""
    if max(cost, worst) < _WORTH_A_THREAD:
        task(0, 0, count)
    else:
        threads = useful_threads(cost, limit)
        run(task, split(count, cost, threads, multiple, worst), threads)
