import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.algorithms.numbering import canonical_order
from tests import oracle, samples

SQUARE = [[10, 10], [0, 10], [10, 0], [0, 0]]


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
def test_clusters_are_numbered_by_falling_weight(init):
    rows, groups = samples.planted(0, SQUARE, [40, 30, 20, 10], 0.3)
    for seed in range(5):
        model = KMeans(4, init=init, n_init=30, random_state=seed)
        np.testing.assert_array_equal(model.fit_predict(rows), groups)
        np.testing.assert_array_equal(model.fit_predict(rows, sample_weight=5**groups), 3 - groups)


def test_equal_weights_go_by_centre():
    rows = (np.array(SQUARE)[:, None] + [[0, 0.1], [0.1, 0], [0.3, 0.7]]).reshape(-1, 2)
    for seed in range(10):
        labels = KMeans(4, random_state=seed).fit_predict(rows)
        assert labels.tolist() == np.repeat([3, 1, 2, 0], 3).tolist()


def test_rounding_in_one_column_does_not_decide_the_order():
    centres = np.array([[0.1, 5], [np.nextafter(0.1, 1), 1], [3, 3]])
    assert canonical_order(np.ones(3), centres) == [1, 0, 2]


def test_a_given_start_keeps_its_order():
    rows, groups = samples.planted(0, SQUARE, [10, 40, 20, 30], 0.3)
    np.testing.assert_array_equal(KMeans(4, init=SQUARE).fit_predict(rows), groups)


@pytest.mark.filterwarnings("ignore:Stopped at max_iter", "ignore:Number of distinct")
@pytest.mark.parametrize("max_iter", [1, 300])
def test_the_contract_holds_for_tied_rows_after_renumbering(max_iter, random):
    for seed in range(300):
        rows = random.integers(7, size=(random.integers(4, 10), 1 + seed % 2)).astype(float)
        model = KMeans(3, init="random", n_init=1, max_iter=max_iter, random_state=seed).fit(rows)
        oracle.assert_contract(model, rows)
        sizes = np.bincount(model.labels_, minlength=3)
        keys = list(zip(-sizes, model.cluster_centers_.tolist(), strict=True))
        assert keys == sorted(keys)
