import os
import sys
import threading

import pytest

from keenmeans.simd import threads


@pytest.mark.parametrize("count", [1, 15, 16, 17, 1000])
@pytest.mark.parametrize("cost", [1, 1e7, 1e11])
def test_spans_cover_the_range_once(count, cost):
    spans = threads.split(count, cost, 3, multiple=16)
    assert [i for start, stop in spans for i in range(start, stop)] == list(range(count))
    assert all(start % 16 == 0 for start, _ in spans)


def test_small_work_stays_in_the_calling_thread():
    seen = set()
    threads.spread(lambda *_: seen.add(threading.current_thread()), 100, cost=100, limit=8)
    assert seen == {threading.current_thread()}


def test_an_error_in_a_helper_reaches_the_caller():
    both = threading.Barrier(2, timeout=60)

    def task(worker, start, stop):
        if stop:
            both.wait()
        if worker:
            raise KeyError

    with pytest.raises(KeyError):
        threads.run(task, [(0, 1), (1, 2)], 2)


@pytest.mark.parametrize(("asked", "expected"), [("1", 1), ("2,1", 2), ("99", 4), ("many", 4)])
def test_the_default_honours_affinity_and_omp_num_threads(asked, expected, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2, 5}, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.default_threads() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is told where to wake a thread")
def test_a_helper_at_work_may_use_all_of_its_callers_processors():
    both, allowed = threading.Barrier(2, timeout=60), []

    def task(worker, start, stop):
        if stop:
            allowed.append(os.sched_getaffinity(0))
            both.wait()

    before = os.sched_getaffinity(0)
    for _ in range(3):
        threads.run(task, [(0, 1), (1, 2)], 2)
    assert allowed == [before] * 6
