"""Threads, forks, cold caches, read-only installs and Ctrl-C."""

import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.simd import threads
from tests import samples
from tests.processes import ROOT, finish, python, start

FIT = """
import numpy as np
from keenmeans import KMeans

def fit(dtype="f4"):
    rows = np.random.default_rng(0).random((40_000, 8)).astype(dtype)
    return KMeans(20, random_state=0, n_threads=2).fit(rows).inertia_
"""


def test_fits_from_several_threads_at_once(eager_threads, random):
    rows = samples.blobs(random, 5000, 20).astype(np.float32)

    def fit(seed):
        return KMeans(15, random_state=seed, n_threads=3).fit(rows).cluster_centers_.tobytes()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(fit, range(12))) == list(map(fit, range(12)))


def test_a_fit_in_a_forked_child_has_threads_of_its_own():
    script = """
import multiprocessing, threading

def in_child():
    return fit(), threading.active_count()

expected = fit()
with multiprocessing.get_context("fork").Pool(1) as pool:
    found, threads = pool.apply_async(in_child).get(timeout=120)
print(found == expected, threads > 1)
"""
    assert python("-W", "ignore", "-c", FIT + script) == "True True\n"


def test_a_fit_while_python_shuts_down():
    first, second = python(
        "-c", FIT + "import atexit; print(fit()); atexit.register(lambda: print(fit()))"
    ).split()
    assert first == second


def test_several_processes_on_a_cold_cache(tmp_path):
    scripts = [FIT + f"print(fit('{dtype}'))" for dtype in ("f4", "f8", "f4")]
    racing = [start("-c", script, NUMBA_CACHE_DIR=tmp_path) for script in scripts]
    outputs = list(map(finish, racing))
    files = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.nbc")}
    assert [python("-c", script, NUMBA_CACHE_DIR=tmp_path) for script in scripts] == outputs
    assert files == {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.nbc")}


def test_an_install_with_nowhere_to_write(tmp_path):
    # Permissions don't stop root, but a file in each cache folder's place does.
    package = tmp_path / "keenmeans"
    shutil.copytree(
        ROOT / "src" / "keenmeans", package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], package / "__pycache__")
    script = FIT + "import keenmeans; print(keenmeans.__file__, fit() > 0)"
    assert python("-c", script, cwd=tmp_path, **nowhere) == f"{package / '__init__.py'} True\n"
    assert not list(tmp_path.rglob("*.nbc"))


def test_ctrl_c_ends_a_fit_and_leaves_the_library_usable():
    script = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
expected = fit()
try:
    print("fitting", flush=True)
    KMeans(500, n_init=10**6, n_threads=2).fit(np.random.default_rng(0).random((50_000, 8), "f4"))
except KeyboardInterrupt:
    print(fit() == expected)
"""
    process = start("-c", FIT + script)
    assert process.stdout.readline() == "fitting\n"
    process.send_signal(signal.SIGINT)
    assert finish(process) == "True\n"


def test_ctrl_c_leaves_the_remaining_spans_undone():
    done, release = [], threading.Event()

    def task(worker, start, stop):
        if stop and not worker:
            raise KeyboardInterrupt
        if stop:
            release.wait(0.05)
            done.append(start)

    with pytest.raises(KeyboardInterrupt):
        threads.run(task, [(i, i + 1) for i in range(10_000)], 2)
    assert len(done) < 9000
