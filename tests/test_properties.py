"""Changes to the input that must not change the result, on seeded random problems."""

import numpy as np
import pytest
from scipy import sparse

from keenmeans import KMeans
from tests import oracle, samples

pytestmark = pytest.mark.parametrize("seed", range(12))
FORMS = pytest.mark.parametrize("form", [np.array, sparse.csr_array])
METRICS = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


def problem(seed):
    """Multiples of 2^-20, a third of them zero, so that a shift by a whole number is exact."""
    random = np.random.default_rng(seed)
    count, columns = random.integers(200, 3000), random.choice([4, 9, 17, 40, 150])
    rows = np.ldexp(np.ldexp(samples.blobs(random, count, columns), 20).round(), -20)
    rows[:, 2:] *= random.random((count, columns - 2)) < 2 / 3
    return random, rows, int(random.integers(2, 40))


@FORMS
def test_shifting(seed, form):
    random, rows, k = problem(seed)
    shift = random.integers(-(10**6), 10**6, rows.shape[1])
    plain, moved = (
        KMeans(k, init=each[:k], tol=0).fit(form(each)) for each in (rows, rows + shift)
    )
    np.testing.assert_array_equal(moved.labels_, plain.labels_)
    np.testing.assert_allclose(moved.cluster_centers_ - shift, plain.cluster_centers_, atol=1e-8)
    assert moved.inertia_ == pytest.approx(plain.inertia_, rel=1e-9)


@FORMS
def test_scaling_rows_and_weights(seed, form):
    random, rows, k = problem(seed)
    weights, (scale, heavier) = random.random(len(rows)), 2.0 ** random.integers(-300, 300, 2)
    plain = KMeans(k, random_state=seed).fit(form(rows), sample_weight=weights)
    scaled = KMeans(k, random_state=seed).fit(form(rows * scale), sample_weight=weights * heavier)
    np.testing.assert_array_equal(scaled.labels_, plain.labels_)
    np.testing.assert_array_equal(scaled.cluster_centers_, plain.cluster_centers_ * scale)
    assert scaled.inertia_ == plain.inertia_ * scale**2 * heavier


@FORMS
@METRICS
def test_weights_against_repeated_rows(seed, form, metric):
    random, rows, k = problem(seed)
    times, start = random.integers(4, size=len(rows)), rows[:k].copy()
    start[-1] = start[0]  # leaves a cluster empty
    weighted = KMeans(k, init=start, metric=metric).fit(form(rows), sample_weight=times)
    repeated = KMeans(k, init=start, metric=metric).fit(form(np.repeat(rows, times, axis=0)))
    np.testing.assert_array_equal(np.repeat(weighted.labels_, times), repeated.labels_)
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=1e-12)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_, rel=1e-10)
    assert weighted.n_iter_ == repeated.n_iter_


@METRICS
@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
def test_dense_against_sparse(seed, init, metric):
    _, rows, k = problem(seed)
    dense, thin = (
        KMeans(k, init=init, n_init=1, metric=metric, random_state=seed).fit(given)
        for given in (rows, sparse.csr_array(rows))
    )
    np.testing.assert_array_equal(thin.labels_, dense.labels_)
    np.testing.assert_allclose(thin.cluster_centers_, dense.cluster_centers_, atol=1e-12)
    assert thin.inertia_ == pytest.approx(dense.inertia_, rel=1e-10)


@FORMS
@METRICS
def test_any_thread_count(seed, form, metric, eager_threads):
    _, rows, k = problem(seed)
    one, many = (
        KMeans(k, metric=metric, random_state=seed, n_threads=threads).fit(form(rows))
        for threads in (1, 2 + seed)
    )
    assert many.cluster_centers_.tobytes() == one.cluster_centers_.tobytes()
    assert many.inertia_ == one.inertia_
    np.testing.assert_array_equal(many.labels_, one.labels_)
    check = oracle.assert_cosine_contract if metric == "cosine" else oracle.assert_contract
    check(many, form(rows))
