import numpy as np
import pytest

from keenmeans.algorithms.search import search
from keenmeans.inputs import as_points
from tests import oracle, samples


def error_of(rows, weights, labels, k, cosine):
    centres = oracle.means(rows, labels, k, weights)
    return ((rows - (oracle.unit(centres) if cosine else centres)[labels]) ** 2).sum(1) @ weights


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("count", "columns", "k"), [(5, 2, 2), (16, 3, 4), (49, 2, 17), (70, 13, 6)]
)
def test_the_error_is_as_reported_and_no_single_move_lowers_it(count, columns, k, metric, random):
    cosine, given = metric == "cosine", samples.blobs(random, count, columns)
    rows, weights = oracle.unit(given) if cosine else given, random.uniform(0.5, 2, count)
    start = np.arange(count, dtype=np.int32) % k
    centres, share = search(as_points(given, weights, metric), start, k, np.random.RandomState(0))
    labels = oracle.nearest(rows, centres)
    error = error_of(rows, weights, labels, k, cosine)
    assert error == pytest.approx(share * error_of(rows, weights, start, k, cosine), rel=1e-9)
    for row in np.flatnonzero(np.bincount(labels)[labels] > 1):
        for goal in range(k):
            moved = np.where(np.arange(count) == row, goal, labels)
            assert error_of(rows, weights, moved, k, cosine) > error * (1 - 1e-9)


def test_tiles_far_from_a_change_may_sleep(random):
    """With many tiles and clusters, the result is still a fixed point, or all but."""
    rows = samples.noise(random, 3001, 2)
    start = oracle.nearest(rows, rows[:70]).astype(np.int32)
    centres, share = search(as_points(rows), start, 70, np.random.RandomState(0))
    before, after = (
        error_of(rows, np.ones(3001), labels, 70, False)
        for labels in (start, oracle.nearest(rows, centres))
    )
    assert share < 0.9
    assert after == pytest.approx(share * before, rel=1e-4)
