import numpy as np
import pytest
from sklearn.cluster import kmeans_plusplus

from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import SEEDERS
from keenmeans.inputs import as_points
from tests import oracle, samples


def seeds(name, rows, k, seed, weights=None):
    return SEEDERS[name](as_points(rows, weights), k, np.random.RandomState(seed), Observer())


@pytest.mark.parametrize("columns", [2, 50])
def test_plus_plus_is_as_good_as_scikit_learns(columns, random):
    rows = samples.blobs(random, 2000, columns)
    ours = [rows[seeds("k-means++", rows, 20, seed)] for seed in range(20)]
    theirs = [kmeans_plusplus(rows, 20, random_state=seed)[0] for seed in range(20)]
    costs = [sum(oracle.squares(rows, each).min(1).sum() for each in by) for by in (ours, theirs)]
    assert costs[0] <= 1.01 * costs[1]


def test_farthest_starts_anywhere_and_then_takes_the_farthest(random):
    rows = samples.blobs(random, 300, 4)
    runs = [seeds("farthest", rows, 6, seed) for seed in range(5)]
    assert len({run[0] for run in runs}) > 1
    assert all(run == oracle.farthest_first(rows, run[0], 6) for run in runs)


@pytest.mark.parametrize("name", SEEDERS)
def test_seeds_are_distinct_among_many_duplicates(name):
    rows = np.r_[np.zeros(3000), -0.0, 1, 2, 3, 4][:, None]
    assert sorted(rows[seeds(name, rows, 5, 0), 0]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("name", SEEDERS)
def test_no_seed_is_a_row_without_weight(name, random):
    rows, weights = samples.heavy_tails(random, 100, 2), np.arange(100) % 10 == 3
    assert sorted(seeds(name, rows, 10, 0, weights)) == list(range(3, 100, 10))


def test_random_rows_are_drawn_by_weight():
    rows = np.array([[0.0], [1.0]])
    firsts = [seeds("random", rows, 1, seed, [1, 3])[0] for seed in range(400)]
    assert np.mean(firsts) == pytest.approx(0.75, abs=0.06)
