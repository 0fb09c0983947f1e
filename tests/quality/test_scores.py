import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn import metrics

import keenmeans as km
from keenmeans.inputs import as_points
from keenmeans.quality.silhouette import mean_distances
from tests import samples


def slow_silhouettes(rows, labels):
    table, found = cdist(rows, rows), np.zeros(len(rows))
    for row, label in enumerate(labels):
        if fellows := np.sum(labels == label) - 1:
            within = table[row, labels == label].sum() / fellows
            nearest = min(table[row, labels == other].mean() for other in set(labels) - {label})
            found[row] = (nearest - within) / (max(within, nearest) or 1)
    return found


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("count", "columns", "k"), [(9, 1, 3), (333, 5, 4), (420, 33, 7)])
def test_silhouettes_are_exact(kind, count, columns, k, random):
    rows, labels = kind(random, count, columns), random.integers(k, size=count)
    labels[0], labels[rows[:, 0] > np.quantile(rows[:, 0], 0.7)] = k, 0
    found = km.silhouette_samples(rows, labels)
    np.testing.assert_allclose(found, slow_silhouettes(rows, labels), atol=1e-11)


@pytest.mark.parametrize("dtype", ["f4", "f2", "u1"])
def test_silhouettes_of_many_pieces_at_any_thread_count(dtype, random, eager_threads):
    labels = random.choice(4, 2500, p=[0.7, 0.25, 0.04, 0.01])
    rows = (random.random((2500, 40)) * 20 + labels[:, None]).astype(dtype)
    one, three = (
        mean_distances(as_points(rows, n_threads=threads), labels, np.ones(2500)).silhouettes
        for threads in (1, 3)
    )
    np.testing.assert_array_equal(one, three)
    np.testing.assert_allclose(one, slow_silhouettes(rows.astype(float), labels), atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("k", [3, 90])
def test_silhouettes_agree_with_scikit_learn(metric, form, k, random):
    rows, labels = samples.spikes(random, 200, 25), random.integers(k, size=200).astype(str)
    expected = metrics.silhouette_samples(rows, labels, metric=metric)
    found = km.silhouette_samples(form(rows), labels, metric=metric)
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_silhouettes_hold_no_table_of_all_pairs(random):
    rows, labels = random.random((12_000, 2)), random.integers(3, size=12_000)
    km.silhouette_score(rows[:500], labels[:500])
    tracemalloc.start()
    km.silhouette_score(rows, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_a_sampled_silhouette_keeps_a_rare_cluster():
    rows, labels = samples.planted(0, [[0, 0], [50, 0], [4, 0]], [5000, 5000, 5], 1.0)
    sampled = km.silhouette_score(rows, labels, sample_size=500, random_state=0)
    assert sampled == pytest.approx(km.silhouette_score(rows, labels), abs=0.05)
    assert sampled < km.silhouette_score(rows[labels < 2], labels[labels < 2]) - 0.1


@pytest.mark.parametrize("name", ["calinski_harabasz_score", "davies_bouldin_score"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda rows: rows * 1e200])
def test_indices_agree_with_scikit_learn(name, form, random):
    rows, labels = samples.blobs(random, 500, 20), random.integers(-1, 6, size=500)
    expected = getattr(metrics, name)(rows, labels)
    assert getattr(km, name)(form(rows), labels) == pytest.approx(expected, rel=1e-9)


def test_bic_is_that_of_round_gaussians_with_steadied_variances():
    rows, labels = samples.planted(0, [[0, 0, 0], [9, 0, 0]], [30, 60], 2.0)
    offsets = [rows[labels == label] - rows[labels == label].mean(0) for label in (0, 1)]
    pooled, likelihood = sum(np.sum(each**2) for each in offsets) / 3 / 88, 0
    for each in offsets:
        deviation = ((np.sum(each**2) / 3 + 2 * pooled) / (len(each) + 1)) ** 0.5
        likelihood += norm.logpdf(each, scale=deviation).sum() + len(each) * np.log(len(each) / 90)
    assert km.bic_score(rows, labels) == pytest.approx(9 * np.log(90) - 2 * likelihood)


def test_the_gap_is_nothing_on_uniform_rows_and_peaks_at_the_true_k(random):
    def gap(rows, k):
        return km.gap_statistic(rows, km.KMeans(k, random_state=0).fit_predict(rows))

    flat = gap(random.random((400, 2)) * [1e3, 3e3], 3)
    assert abs(flat.gap) < 3 * flat.error < 0.2
    rows = samples.planted(0, [[0, 0], [9, 0], [0, 9]], 60, 1.0)[0]
    assert np.argmax([gap(rows, k).gap for k in range(1, 6)]) == 2


@pytest.mark.parametrize("size", [100, 4000])
def test_true_clusters_are_stable_and_halves_of_one_are_not(size):
    rows, groups = samples.planted(0, np.eye(10)[:2] * 30, [size, 2 * size], 1.0)
    stable, *halves = km.cluster_stability(rows, groups * (1 + (rows[:, 5] > 0)))
    assert stable > 0.95
    assert max(halves) < 0.7


def test_the_centroid_index_counts_the_worse_direction():
    true = [[0], [10], [20], [30]]
    assert km.centroid_index([[31], [1], [19], [9]], true) == 0
    assert km.centroid_index([[0], [1], [2], [24]], true) == 2
    assert km.centroid_index(true[:3], true) == 1


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 0, 0], "Number of labels is 1"),
        ([0, 1, 2, 3], "Number of labels is 4"),
        ([0, 1], "X has 4 rows"),
        ([0, 1, 1, np.nan], "none missing"),
        (["a", "b", "b", None], "none missing"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        km.silhouette_score(np.eye(4), labels)
