import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans
from keenmeans.algorithms.lloyd import hasty_descent, quiet_descent
from keenmeans.inputs import as_points
from tests import oracle, samples


@pytest.mark.parametrize("columns", [2, 12, 40])
def test_iterations_match_plain_lloyd(columns, random):
    rows, weights = samples.noise(random, 1500, columns), random.random(1500)
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        model = KMeans(9, init=rows[:9], max_iter=5, tol=0).fit(rows, sample_weight=weights)
    np.testing.assert_allclose(model.cluster_centers_, oracle.lloyd(rows, rows[:9], 5, weights))
    assert (model.stop_reason_, model.converged_, model.n_iter_) == ("max_iter", False, 5)
    oracle.assert_contract(model, rows, weights)


def test_history_has_the_moves_and_shifts():
    rows = np.array([[0.0], [2], [3], [11]])
    model = KMeans(2, init=rows[:2]).fit(rows)
    assert [step.moved for step in model.history_] == [4, 1, 1, 0]
    shifts = [10 / 3, np.hypot(1, 5 / 3), np.hypot(2 / 3, 4), 0]
    np.testing.assert_allclose([step.shift for step in model.history_], shifts)
    assert all(step.seconds > 0 for step in model.history_)
    assert model.stop_reason_ == "no_change"


def test_a_fit_that_settles_in_its_last_iteration_has_converged():
    rows = np.array([[0.0], [2], [3], [11]])
    assert KMeans(2, init=rows[:2], max_iter=3).fit(rows).stop_reason_ == "no_change"


def test_tol_stops_sooner_and_still_labels_exactly(random):
    rows = samples.noise(random, 5000, 2)
    loose, strict = (KMeans(10, init=rows[:10], tol=tol).fit(rows) for tol in (1e-2, 0))
    assert (loose.stop_reason_, strict.stop_reason_) == ("tol", "no_change")
    assert loose.n_iter_ < strict.n_iter_
    oracle.assert_contract(loose, rows)


@pytest.mark.parametrize("far", [[[1e4, 1e4]], [[1e4, 1e4], [2e4, 1e4]]])
def test_far_rows_do_not_end_a_fit_early(far, random):
    near = samples.noise(random, 2000, 2)
    alone = KMeans(10, init=near[:10]).fit(near)
    joined = KMeans(11, init=np.vstack([near[:10], far[:1]])).fit(np.vstack([near, far]))
    np.testing.assert_array_equal(joined.labels_[:2000], alone.labels_)


@pytest.mark.filterwarnings("ignore:Stopped at max_iter")
@pytest.mark.parametrize("max_iter", [1, 2, 300])
def test_empty_clusters_are_filled(max_iter, random):
    for _ in range(20):
        rows = samples.ties(random, 60, 3)
        start = np.repeat(random.normal(size=(3, 3)) * 5, 5, axis=0)
        oracle.assert_contract(KMeans(15, init=start, max_iter=max_iter).fit(rows), rows)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
def test_too_few_distinct_rows(init, random):
    rows = random.normal(size=(5, 3))[random.integers(5, size=400)]
    with pytest.warns(ConvergenceWarning, match="only 5 distinct rows"):
        model = KMeans(8, init=init, random_state=0).fit(rows)
    assert model.inertia_ == 0
    assert model.n_iter_ <= 3
    oracle.assert_contract(model, rows)


def test_momentum_gets_further_where_borders_creep():
    rows = np.linspace(0, 1, 5000)[:, None]
    points, start = as_points(rows), rows[:200:10]
    hasty, plain = (
        descend(points, start, 40).measure().cost for descend in (hasty_descent, quiet_descent)
    )
    assert hasty < plain / 2
