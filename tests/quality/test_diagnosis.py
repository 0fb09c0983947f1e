import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import datasets, metrics

from keenmeans import KMeans, diagnose
from tests import samples
from tests.samples import planted


def told(rows, labels, **options):
    return [(each.kind, each.clusters) for each in diagnose(rows, labels, **options).findings]


def four_groups(columns, size=100, gap=7):
    centres = np.zeros((4, columns))
    centres[:, 0] = gap * np.arange(4)
    return planted(0, centres, size, 1.0)


def test_the_table_holds_each_measure(random):
    rows, groups = planted(0, [[0, 0, 0], [9, 0, 0], [30, 0, 0]], [40, 60, 50], 1.0)
    rows[:, 1] *= 3
    labels = np.array(["a", "b", "c"])[groups]
    diagnosis, silhouettes = diagnose(rows, labels), metrics.silhouette_samples(rows, labels)
    assert diagnosis.clusters["nearest"].to_list() == ["b", "a", "b"]
    for line in diagnosis.clusters.iter_rows(named=True):
        own = rows[labels == line["cluster"]]
        offsets, covariance = own - own.mean(0), np.cov(own.T, bias=True)
        variances, axes = np.linalg.eigh(covariance)
        others = [
            cdist(own, rows[labels == other]).mean(1) for other in set(labels) - {line["cluster"]}
        ]
        expected = {
            "size": len(own),
            "radius": covariance.trace() ** 0.5,
            "silhouette": silhouettes[labels == line["cluster"]].mean(),
            "closest": np.linalg.norm(offsets, axis=1).min(),
            "axis_gap": np.abs(offsets @ axes[:, -1]).min() / variances[-1] ** 0.5,
            "variance": covariance.trace(),
            "elongation": (variances[-1] / variances[:-1].mean()) ** 0.5,
            "within_between": cdist(own, own).sum() / (len(own) - 1) / np.min(others, 0).sum(),
        }
        assert {name: line[name] for name in expected} == pytest.approx(expected, rel=1e-4)
        np.testing.assert_allclose(diagnosis.covariance(line["cluster"]), covariance)


@pytest.mark.parametrize("columns", [1, 2, 10, 50])
@pytest.mark.parametrize(
    ("size", "gap", "scale"), [(100, 7, 1e-150), (300, 4.5, 1), (9000, 6, 1e150)]
)
def test_merged_and_split_at_any_scale_and_width(columns, size, gap, scale):
    rows, groups = four_groups(columns, size, gap)
    right = np.digitize(rows[:, 0], gap * np.array([0.5, 1.5, 2.5]))
    wrong = np.digitize(rows[:, 0], gap * np.array([1.5, 2.5, 3]))
    assert told(rows * scale, right) == told(rows, groups) == []
    assert told(rows * scale, wrong) == [("merged", (0,)), ("split", (2, 3))]


def test_a_wrong_k_gets_the_right_one():
    rows = four_groups(3)[0]
    for k, kind in (1, "merged"), (2, "merged"), (7, "split"):
        diagnosis = diagnose(rows, KMeans(k, random_state=0).fit_predict(rows))
        assert {each.kind for each in diagnosis.findings} == {kind}
        assert "Try k=4." in diagnosis.verdict


def test_unequal_spreads_and_sizes_are_no_fault():
    rows, groups = planted(0, np.zeros((3, 5)), [900, 40, 100], 1.0)
    rows = rows * np.array([3, 0.2, 1])[groups, None] + np.array([0, 12, -14])[groups, None]
    assert told(rows, groups) == []


@pytest.mark.parametrize(
    "make", [datasets.make_moons, lambda *a, **k: datasets.make_circles(*a, **k, factor=0.4)]
)
def test_shapes_are_told_whoever_labelled_them(make):
    rows, groups = make(600, noise=0.05, random_state=0)
    for labels in groups, *(KMeans(k, random_state=0).fit_predict(rows) for k in (2, 9)):
        (finding,) = diagnose(rows, labels).findings
        assert finding.kind == "shape"
        assert "HDBSCAN" in finding.message


@pytest.mark.parametrize("columns", [1, 2, 20])
@pytest.mark.parametrize("k", [1, 2, 8, 40])
def test_slices_of_one_cloud_have_no_structure(columns, k, random):
    for rows in random.random((2000, columns)), random.normal(size=(2000, columns)):
        labels = KMeans(k, random_state=0).fit_predict(rows)
        assert [kind for kind, _ in told(rows, labels)] == ["no-structure"]


def test_outliers_are_listed_by_their_own_numbers_and_noise_is_left_out():
    rows, labels = four_groups(2)
    rows[[5, 50, 70]], labels[[5, 70]] = [[0, 900], [7, 40], [-500, 0]], [-1, 9]
    diagnosis = diagnose(rows, labels)
    (finding,) = diagnosis.findings
    assert (finding.kind, finding.rows.tolist()) == ("outliers", [50, 70])
    assert "cluster 9" in finding.message
    assert diagnosis.clusters["size"].sum() == 399


@pytest.mark.parametrize("form", [np.float32, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_other_kinds_of_rows(form, metric):
    rows, groups = planted(0, 12 * np.eye(20)[:3], 80, 1.0)
    rows[0] *= metric != "cosine"
    assert told(form(rows), groups, metric=metric) == []
    assert told(form(rows), groups // 2, metric=metric) == [("merged", (0,))]


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("count", "k"), [(1, 1), (4, 4), (60, 25), (400, 3), (9000, 3)])
def test_any_labels_on_any_rows_get_a_table(kind, count, k, random):
    labels = random.permutation(count) % k
    diagnosis = diagnose(kind(random, count, 3), labels)
    assert diagnosis.clusters["size"].to_list() == np.bincount(labels).tolist()
    assert diagnosis.verdict


def test_it_prints_as_text_and_as_escaped_html():
    rows, groups = four_groups(2)
    diagnosis = diagnose(rows, np.array(["<b>", "<b>", "x", "y"])[groups])
    assert "elongation" in repr(diagnosis)
    assert "Cluster <b> covers" in repr(diagnosis)
    assert "Cluster &lt;b&gt; covers" in diagnosis._repr_html_()
    assert "<b>" not in diagnosis._repr_html_()
