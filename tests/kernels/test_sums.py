import numpy as np
import pytest
from scipy import sparse

from keenmeans.inputs import as_points
from tests import oracle, samples
from tests.samples import assign_to

FORMS = pytest.mark.parametrize("form", [np.array, sparse.csr_array])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [1, 7, 8, 21])
def test_sums_kept_by_moves_match_sums_from_scratch(columns, dtype, eager_threads, random):
    rows = samples.noise(random, 9001, columns).astype(dtype)
    weights = random.integers(3, size=len(rows)) * random.random(len(rows))
    assigned, before = as_points(rows, weights).partition(rows[:5]), -1
    for step in range(4):
        centres = rows[step : step + 5]
        moved = assign_to(assigned, centres)
        labels = assigned.labels()
        update = assigned.move_to_means()
        means = oracle.means(rows, labels, 5, weights)
        errors = np.bincount(labels, weights * ((rows - means[labels]) ** 2).sum(1))
        assert moved == np.count_nonzero((labels != before) & (weights > 0))
        np.testing.assert_allclose(assigned.centres(), means, rtol=max(np.finfo(dtype).eps, 1e-12))
        np.testing.assert_allclose(update.radii**2, errors / np.bincount(labels, weights))
        steps = np.subtract(assigned.centres(), centres, dtype=float)
        np.testing.assert_allclose(update.shifts, np.linalg.norm(steps, axis=1))
        before = labels


@FORMS
@pytest.mark.parametrize(("value", "weight"), [(1e25, 1.0), (3.0, 1e25)])
def test_a_giant_leaves_no_trace_in_a_cluster_it_has_left(value, weight, form, random):
    rows = np.vstack([[[value]], random.random((99, 1))])
    assigned = as_points(form(rows), np.r_[weight, np.ones(99)]).partition(np.array([[0.5], [-9]]))
    assign_to(assigned, np.array([[0.5], [-9]]))
    assign_to(assigned, np.array([[0.5], [value]]))
    assigned.move_to_means()
    np.testing.assert_allclose(assigned.centres()[:, 0], [rows[1:].mean(), value], rtol=1e-14)


@FORMS
def test_equal_rows_have_their_own_value_as_mean(form):
    rows, start = np.repeat([[0], [0.7], [9.1]], [999, 49, 3], axis=0), np.array([[-0.3], [1], [7]])
    assigned = as_points(form(rows)).partition(start)
    assign_to(assigned, np.array([[5.0], [30], [40]]))  # first all pass through one cluster
    assign_to(assigned, start)
    assigned.move_to_means()
    assert assigned.centres().tolist() == [[0], [0.7], [9.1]]


def test_farthest_rows_are_distinct_and_have_weight():
    rows = np.array([[0.0], [5], [9], [9], [1], [30], [7]])
    assigned = as_points(rows, [1, 1, 1, 1, 1, 0, 1]).partition(rows[:1])
    assigned.assign()
    assert assigned.farthest_rows(3).tolist() == [2, 6, 1]
    assert len(assigned.farthest_rows(20)) == 4
