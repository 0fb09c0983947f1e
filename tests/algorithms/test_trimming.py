import re

import numpy as np
import pytest
from scipy import sparse

from keenmeans import KMeans, centroid_index, diagnose
from tests import oracle, samples

GRID = [[10.0 * x, 10.0 * y] for x in range(4) for y in range(4)]


def assert_trimmed(model, rows, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights
    labels, kept = model.labels_, (model.labels_ >= 0) & (weights > 0)
    table = oracle.squares(*oracle.in_range(rows, model.cluster_centers_))
    np.testing.assert_array_equal(labels, oracle.trimmed(np.sqrt(table), weights, model.trim))
    np.testing.assert_array_equal(model.predict(rows), labels)
    squares = ((oracle.dense(rows) - model.cluster_centers_[labels])[kept] ** 2).sum(1)
    assert model.inertia_ == pytest.approx(squares @ weights[kept], rel=1e-10, abs=0)
    assert model.score(rows, sample_weight=weights) == pytest.approx(-model.inertia_, 1e-10)
    assert model.cutoff_ == pytest.approx(squares.max() ** 0.5, rel=1e-12, abs=0)


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("columns", "dtype"), [(2, "f4"), (11, "f8"), (40, "f4")])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_farthest_weight_is_left_out(kind, columns, dtype, weighted, random):
    rows = kind(random, 700, columns).astype(dtype)
    weights = random.integers(4, size=700) * random.random(700) if weighted else None
    model = KMeans(4, trim=0.07, tol=0, random_state=0).fit(rows, sample_weight=weights)
    assert_trimmed(model, rows, weights)
    assert model.stop_reason_ == "no_change"
    means = oracle.means(rows, model.labels_, 4, weights)
    np.testing.assert_allclose(model.cluster_centers_, means, 1e-6, 1e-9 * np.abs(means).max())


def test_iterations_follow_the_plain_method(random):
    rows = samples.blobs(random, 500, 3)
    centres = rows[:5]
    for _ in range(4):
        labels = oracle.trimmed(oracle.squares(rows, centres), np.ones(500), 0.1)
        centres = oracle.means(rows, labels, 5)
    with pytest.warns(match="max_iter"):
        model = KMeans(5, init=rows[:5], trim=0.1, max_iter=4, tol=0).fit(rows)
    np.testing.assert_allclose(model.cluster_centers_, centres)


@pytest.mark.parametrize(("share", "count"), [(0.29, 29), (0.019, 1), (0.001, 0)])
def test_the_count_is_rounded_down(share, count, random):
    assert (KMeans(2, trim=share).fit_predict(random.random((100, 2))) < 0).sum() == count


@pytest.mark.parametrize("init", ["k-means++", "farthest", "random", "hierarchical"])
@pytest.mark.parametrize("refine", ["none", "standard", "thorough"])
def test_one_far_outlier_takes_no_centre(init, refine):
    rows = np.vstack([samples.planted(0, GRID[:5], 25, 0.5)[0], [[500, 500]]])
    for seed in range(3 if refine == "thorough" else 20):
        model = KMeans(5, init=init, refine=refine, trim=0.01, random_state=seed).fit(rows)
        assert np.flatnonzero(model.labels_ < 0).tolist() == [125]


@pytest.mark.parametrize("spread", [0, 1, 3000])
@pytest.mark.parametrize("size", [100, 4000])
def test_scattered_or_clumped_outliers_leave_every_group_its_centre(spread, size, random):
    far = 9999 + spread * random.normal(size=(16 * size // 100, 2))
    rows = np.vstack([samples.planted(0, GRID, size, 1)[0], far])
    for seed in range(10 if size == 100 else 3):
        model = KMeans(16, trim=0.02, random_state=seed).fit(rows)
        assert not centroid_index(model.cluster_centers_, np.array(GRID))
        assert (model.labels_[-len(far) :] == -1).all()


def test_k_is_chosen_without_the_outliers(random):
    rows = np.vstack([samples.planted(0, GRID[:3], 200, 1)[0], 1e4 * random.normal(size=(6, 2))])
    assert KMeans("auto", trim=0.02, random_state=0).fit(rows).n_clusters_ == 3


def test_the_finding_suggests_a_share_that_cures_it(random):
    rows = np.vstack([samples.planted(0, GRID[:3], 200, 1)[0], 100 * random.normal(size=(4, 2))])
    findings = diagnose(rows, KMeans(6, random_state=0).fit_predict(rows)).findings
    message = next(each.message for each in findings if each.kind == "outliers")
    share = float(re.search(r"trim=([\d.]+)\.$", message)[1])
    assert share < 0.02
    assert not diagnose(rows, KMeans(3, trim=share, random_state=0).fit_predict(rows)).findings


def test_predict_applies_the_cutoff_to_rows_of_any_kind(random):
    rows = samples.blobs(random, 200_000, 8)
    model = KMeans(6, trim=0.05, random_state=0).fit(rows[:2000])
    table = oracle.squares(rows, model.cluster_centers_)
    expected = np.where(np.sqrt(table.min(1)) > model.cutoff_, -1, table.argmin(1))
    np.testing.assert_array_equal(model.predict(rows), expected)
    np.testing.assert_array_equal(
        model.predict(sparse.csr_array(rows[2000:3000])), expected[2000:3000]
    )
    np.testing.assert_array_equal(model.set_params(max_memory="12MB").predict(rows), expected)
    assert (expected[model.exemplars(rows[:50], 50)[:, 0]] >= 0).all()
    assert model.set_params(trim=0, max_memory=None).fit(rows[:2000]).predict(rows).min() == 0


def test_cosine_trims_by_direction(random):
    rows = samples.blobs(random, 400, 6) * random.lognormal(0, 3, (400, 1))
    rows[:100] = 0
    model = KMeans(5, trim=0.1, metric="cosine", random_state=0).fit(rows)
    table = oracle.squares(oracle.unit(rows[100:]), oracle.unit(model.cluster_centers_))
    np.testing.assert_array_equal(model.labels_[100:], oracle.trimmed(table, np.ones(300), 0.1))
    np.testing.assert_array_equal(model.predict(rows), model.labels_)
    assert not model.labels_[:100].any()


def test_threads_change_no_bit(random):
    rows = samples.blobs(random, 150_000, 20).astype("f4")
    one, two = (KMeans(12, trim=0.2, n_threads=n, random_state=0).fit(rows) for n in (1, 3))
    np.testing.assert_array_equal(one.labels_, two.labels_)
    np.testing.assert_array_equal(one.cluster_centers_, two.cluster_centers_)


def test_fewer_distinct_rows_than_clusters():
    with pytest.warns(match="distinct"):
        model = KMeans(3, trim=0.1, random_state=0).fit([[0.0]] * 30 + [[1.0]] * 30)
    assert (model.inertia_, model.labels_.min()) == (0, 0)


@pytest.mark.parametrize("share", [-0.1, 1, 5, "1%", float("nan")])
def test_a_bad_share_is_refused(share):
    with pytest.raises(ValueError, match="trim must be a share"):
        KMeans(1, trim=share).fit([[0], [1]])


def test_sparse_rows_are_refused_by_name():
    with pytest.raises(ValueError, match="trim can be used with dense rows in memory"):
        KMeans(2, trim=0.1).fit(sparse.eye(5, format="csr"))
