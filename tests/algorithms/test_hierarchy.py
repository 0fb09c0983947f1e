import numpy as np
import pytest
from scipy import sparse

from keenmeans import KMeans
from keenmeans.algorithms.hierarchy import hierarchical
from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.inputs import as_points
from tests import oracle, samples


@pytest.mark.parametrize(
    "kind", [samples.blobs, samples.noise, samples.far_groups, samples.sentinel]
)
@pytest.mark.parametrize("k", [20, 300, 2500])
def test_the_start_is_nearly_as_good_as_a_whole_descent(kind, k, random):
    points = as_points(rows := kind(random, 20_000, 5))
    start = hierarchical(points, k, np.random.RandomState(0))
    assert len(np.unique(start, axis=0)) == k
    assert points.error(start) < 1.3 * KMeans(k, refine="none", random_state=0).fit(rows).inertia_


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_weights_and_threads(metric, form, random):
    rows, weights = samples.spikes(random, 3000, 30), random.integers(3, size=3000)
    one, three = (
        KMeans(
            200,
            init="hierarchical",
            refine="none",
            metric=metric,
            random_state=0,
            n_threads=threads,
        ).fit(form(rows), sample_weight=weights)
        for threads in (1, 3)
    )
    np.testing.assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    assert np.bincount(one.labels_, weights).all()


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize("columns", [3, 24])
def test_labels_are_exact_after_a_few_of_many_clusters_are_refilled(kind, columns, random):
    rows = kind(random, 3000, columns)
    start = rows[np.r_[:500, :12]]
    partition = quiet_descent(as_points(rows), start, 0)
    np.testing.assert_array_equal(partition.labels(), oracle.nearest(rows, partition.centres()))


def test_it_alone_may_go_without_iterations(random):
    rows = samples.blobs(random, 3000, 20)
    with pytest.warns(match="max_iter=0"):
        model = KMeans(200, init="hierarchical", max_iter=0).fit(rows)
    np.testing.assert_array_equal(model.labels_, oracle.nearest(rows, model.cluster_centers_))
    with pytest.raises(ValueError, match="max_iter"):
        KMeans(200, max_iter=0).fit(rows)


@pytest.mark.parametrize("distinct", [1, 30, 299])
def test_too_few_distinct_rows(distinct, random):
    rows = random.random((distinct, 2))[np.arange(900) % distinct]
    with pytest.warns(match="distinct"):
        assert KMeans(300, init="hierarchical", random_state=0).fit(rows).inertia_ < 1e-20
