"""Inputs on which k-means libraries go wrong: each as it is, with many columns, and sparse."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans
from tests import oracle
from tests.samples import planted

SQUARE = np.array([[0, 0], [1, 0], [0, 1], [1, 1.0]])


def widened(rows):
    return np.tile(rows, 75)


def among_empty_columns(rows):
    return sparse.csr_array(np.pad(rows, ((0, 0), (100, 100))))


@pytest.fixture(params=[np.array, widened, sparse.csr_array, among_empty_columns])
def form(request):
    return request.param


def with_sentinel():
    rows, groups = planted(5, 10 * SQUARE, 250, 0.5, np.float32)
    return np.vstack([rows, np.float32([[99999999, 0]])]), np.r_[groups, 4]


def times(factor, dtype):
    rows, groups = planted(8, 10 * SQUARE, 25, 0.5)
    return (rows * factor).astype(dtype), groups


PLANTED = {
    "latitudes": planted(1, 0.01 * SQUARE + [48.85, 2.35], 250, 5e-4, np.float32),
    "unix seconds": planted(2, 1.7e9 + 10.0 * np.arange(4)[:, None], 250, 0.5),
    "far groups": planted(4, [[-1e4, 0], [-1e4, 1], [1e4, 0], [1e4, 1]], 250, 0.05, np.float32),
    "sentinel": with_sentinel(),
    "tight": planted(6, [[-3.0], [3.0]], 50, 1e-4, np.float32),
    "huge float32": times(1e20, np.float32),
    "huge float64": times(1e160, np.float64),
    "largest float64": times(1e307, np.float64),
    "tiny float32": times(1e-30, np.float32),
    "tiny float64": times(1e-300, np.float64),
}


@pytest.mark.parametrize("name", PLANTED)
def test_planted_groups_are_found_and_measured_exactly(name, form):
    rows, groups = PLANTED[name]
    given = form(rows)
    model = KMeans(groups.max() + 1, random_state=0).fit(given)
    assert oracle.same_partition(model.labels_, groups)
    oracle.assert_contract(model, given)
    size = 2.0 ** (np.frexp(np.abs(rows).max())[1] - 1).item()
    true = oracle.squares(oracle.dense(given) / size, oracle.dense(model.cluster_centers_) / size)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(model.transform(given), true**0.5 * size, rtol=1e-5)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_long_float32_sums(form):
    rows, _ = planted(7, [[0.0], [100.0]], 1_000_000, 1.0, np.float32)
    oracle.assert_contract(KMeans(2, random_state=0).fit(form(rows)), form(rows))


def test_wide_rows_far_from_the_origin_stay_at_their_means(form, random):
    rows, groups = planted(30, 1000 + 0.3 * random.normal(size=(4, 32)), 200, 0.05, np.float32)
    start = oracle.means(oracle.dense(form(rows)), groups, 4)
    model = KMeans(4, init=start).fit(form(rows))
    np.testing.assert_array_equal(model.labels_, groups)
    oracle.assert_contract(model, form(rows))


def test_few_distinct_rows(form, random):
    given = form(random.normal(size=(5, 3))[random.integers(5, size=400)])
    with pytest.warns(ConvergenceWarning, match="5 distinct rows"):
        model = KMeans(8, random_state=0).fit(given, sample_weight=random.random(400))
    assert model.inertia_ == 0
    assert model.n_iter_ <= 3


def test_all_rows_zero(form):
    with pytest.warns(ConvergenceWarning, match="1 distinct row "):
        model = KMeans(2).fit(form(np.zeros((20, 2))))
    assert not model.cluster_centers_.any()
    assert not model.predict(form(np.zeros((20, 2)))).any()


def test_rows_without_weight_draw_no_centre(form, random):
    rows = np.vstack([random.normal(size=(60, 2)), 1e3 + random.normal(size=(5, 2))])
    start = form(np.vstack([rows[:3], [[-50, -50]]]))
    weighted = KMeans(4, init=start).fit(form(rows), sample_weight=np.arange(65) < 60)
    without = KMeans(4, init=start).fit(form(rows[:60]))
    np.testing.assert_allclose(weighted.cluster_centers_, without.cluster_centers_)


def test_nearly_as_many_clusters_as_rows(form, random):
    given = form(random.normal(size=(20, 3)))
    for k in (15, 20):
        oracle.assert_contract(KMeans(k, random_state=0).fit(given), given)


def test_a_far_row_does_not_end_the_fit(form, random):
    rows = np.vstack([random.random((2000, 2)), [[1e4, 1e4]]])
    start = form(rows[[*range(10), -1]])
    usual, strict = (KMeans(11, init=start, tol=tol).fit(form(rows)) for tol in (1e-4, 0))
    assert usual.inertia_ == pytest.approx(strict.inertia_, rel=1e-4)


def test_rows_on_the_bisector(form, random):
    centres = random.normal(size=(2, 40)).astype(np.float32)
    axis, rows = np.subtract(*centres, dtype=float), random.normal(size=(500, 40))
    rows = (centres.mean(0) + rows - np.outer(rows @ axis / (axis @ axis), axis)).astype(np.float32)
    model = KMeans(2, init=form(centres)).fit(form(centres))
    labels = model.predict(form(rows))
    oracle.assert_nearest(labels, oracle.dense(form(rows)), model.cluster_centers_)


def test_a_read_only_memory_map(tmp_path):
    rows, groups = planted(18, 10 * SQUARE + 3.3, 50, 0.5)
    np.save(tmp_path / "rows.npy", rows)
    model = KMeans(4, copy_x=False, random_state=0).fit(np.load(tmp_path / "rows.npy", "r"))
    assert oracle.same_partition(model.labels_, groups)
