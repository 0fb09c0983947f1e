"""Two promises that are too large, or too much about time, for the tests."""

import signal
import threading
import time

import numpy as np
from scipy import sparse

from benchmarks.timing import heading, line
from keenmeans import KMeans


def _interrupt_delay(model, rows, after):
    """Seconds from Ctrl-C, sent `after` seconds into a fit, to the fit's end."""
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    began = time.perf_counter()
    timer.start()
    try:
        model.fit(rows)
    except KeyboardInterrupt:
        return time.perf_counter() - began - after
    timer.cancel()
    raise RuntimeError("The fit ended before it could be interrupted.")


def interrupt(*_):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    heading("Ctrl-C, longest delay of six", "rows", "k", "start", "seconds")
    random = np.random.default_rng(0)
    wide = random.random((300_000, 768), np.float32)
    text = sparse.random_array((2_000_000, 50_000), density=4e-4, format="csr", rng=random)
    for rows, k, init in [
        (wide, 8192, "random"),
        (wide, 8192, "k-means++"),
        (random.random((50_000_000, 2), np.float32), 1000, "random"),
        (text, 500, "random"),
    ]:
        KMeans(20, init=init, max_iter=2).fit(rows[:5000])
        model = KMeans(k, init=init, tol=0)
        delay = max(_interrupt_delay(model, rows, after) for after in (0.02, 0.2, 0.5, 1, 1.5, 3))
        line(" x ".join(f"{size:,}" for size in rows.shape), k, init, delay)


def indexing(*_):
    """Takes 9 GB. The last rows, past 2^31 values, form a group that no other row belongs to."""
    heading("More than 2^31 values", "type", "values", "labels right", "error of the far centre")
    count, columns, far = 2_200_000, 1024, 50_000
    random = np.random.default_rng(0)
    for dtype in (np.uint8, np.float16):
        rows = np.empty((count, columns), dtype)
        rows.reshape(-1, 1000, columns)[:] = random.integers(20, size=(1000, columns))
        rows[-far:] += 200
        model = KMeans(2, init="farthest", random_state=0).fit(rows)
        expected = np.arange(count) >= count - far
        right = (model.labels_ == expected).all() and (model.predict(rows) == expected).all()
        error = np.abs(model.cluster_centers_[1] - rows[-far:].mean(0, np.float64)).max()
        line(dtype.__name__, f"{rows.size:,}", bool(right), float(error))
