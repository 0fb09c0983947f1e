import tracemalloc

import numpy as np
import pytest

from keenmeans import KMeans
from tests import samples


@pytest.mark.filterwarnings("ignore:Stopped at max_iter")
@pytest.mark.parametrize(
    ("count", "columns", "k", "dtype"),
    [
        (200_000, 1, 10, "f4"),
        (100_000, 3, 600, "f4"),
        (100_000, 16, 300, "f4"),
        (50_000, 32, 100, "f8"),
        (50_000, 64, 256, "f4"),
        (20_000, 384, 200, "f4"),
    ],
)
def test_extra_memory_is_half_the_input_and_40_bytes_a_row(count, columns, k, dtype, random):
    rows, weights = random.random((count, columns)).astype(dtype), random.random(count)
    model = KMeans(k, n_init=2, max_iter=3, random_state=0, n_threads=2)
    model.fit(rows, sample_weight=weights)  # compiling takes memory too
    tracemalloc.start()
    model.fit(rows, sample_weight=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= rows.nbytes / 2 + 40 * count + 8 * (8 * k * columns)


@pytest.mark.parametrize(("count", "columns", "k"), [(600_000, 2, 20), (100_000, 48, 30)])
def test_refining_stays_within_that_memory(count, columns, k, random):
    rows = samples.blobs(random, count, columns)
    model = KMeans(k, tol=0.01, random_state=0, n_threads=2).fit(rows)
    tracemalloc.start()
    model.fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= rows.nbytes / 2 + 40 * count


def test_a_range_too_wide_for_float64_is_refused(random):
    rows = random.random((50, 2))
    rows[7, 0] = np.finfo(float).min
    with pytest.raises(ValueError, match="too wide a range"):
        KMeans(3).fit(rows)
