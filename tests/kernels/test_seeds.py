import numpy as np
import pytest

from keenmeans.inputs import as_points
from tests import oracle, samples


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", samples.KINDS)
def test_distances_to_the_seeds_stay_exact(kind, dtype, method, random):
    rows = kind(random, 1100, 21).astype(dtype)
    coverage, chosen = as_points(rows).coverage(3, 12, 1), [3]
    while len(chosen) < 12:
        chosen.append(coverage.add_best(coverage.farthest()))
    assert chosen == oracle.farthest_first(rows, 3, 12)


@pytest.mark.parametrize("kind", [samples.blobs, samples.far_groups, samples.sentinel])
def test_the_chosen_candidate_gains_the_most(kind, method, eager_threads, random):
    rows, weights = kind(random, 2500, 35).astype(np.float32), random.random(2500)
    coverage, chosen = as_points(rows, weights).coverage(0, 20, 7), [0]
    while len(chosen) < 20:
        candidates = coverage.draw(random.random(7))
        present = oracle.squares(rows, rows[chosen]).min(1, keepdims=True)
        gains = weights @ (present - oracle.squares(rows, rows[candidates])).clip(0)
        chosen.append(coverage.add_best(candidates))
        assert gains[list(candidates).index(chosen[-1])] >= (1 - 1e-9) * gains.max()


def test_rows_are_drawn_by_weight_times_squared_distance(random):
    rows, weights = samples.blobs(random, 3000, 2), random.integers(3, size=3000)
    shares = np.r_[0, random.random(200), np.nextafter(1, 0)]
    running = np.cumsum(weights * oracle.squares(rows, rows[:1])[:, 0])
    drawn = as_points(rows, weights).coverage(0, 2, 1).draw(shares)
    np.testing.assert_array_equal(drawn, np.searchsorted(running, shares * running[-1], "right"))
