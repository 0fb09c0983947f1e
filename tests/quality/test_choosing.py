import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles

from keenmeans import KMeans, choose_k, make_clusters
from tests import samples
from tests.samples import planted

TRIANGLE = [[0, 0], [9, 0], [0, 9]]


def test_three_far_groups_in_one_column():
    choice = choose_k(planted(0, [[0], [100], [200]], 30, 1.0)[0], k_max=20)
    assert choice.scores["calinski_harabasz"].arg_max() + 1 == 20
    assert (choice.k, choice.at_end) == (3, False)


def test_ten_clear_groups_in_fifty_columns(random):
    centres = random.normal(size=(10, 50))
    centres[::2, 0] += 12
    choice = choose_k(planted(0, centres, 100, 1.0)[0], k_max=20)
    assert choice.scores["calinski_harabasz"].arg_max() + 1 == 2
    assert choice.k == 10


@pytest.mark.parametrize("seed", range(6))
def test_groups_made_oval_by_scaling_are_not_cut_up(seed):
    rows = planted(seed, [[0, 0, 0], [40, 9, 0], [80, 0, 0]], 40, 1.0)[0]
    assert choose_k(rows / rows.std(0)).k == 3


@pytest.mark.parametrize("columns", [1, 2, 10, 50])
@pytest.mark.parametrize("kind", ["uniform", "normal", "lognormal", "correlated", "ratings"])
def test_rows_without_groups_get_one(kind, columns, random):
    shape = 600, columns
    if kind == "correlated":
        rows = random.normal(size=shape) @ random.normal(size=(columns, columns)) ** 3
    else:
        rows = (
            random.integers(7, size=shape)
            if kind == "ratings"
            else getattr(random, kind)(size=shape)
        )
    choice = choose_k(rows)
    assert choice.k == 1
    assert "no separate groups" in choice.verdict
    assert f"k={choice.offered}, is arbitrary" in choice.verdict


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize("shape", [(5, 2), (300, 3), (2500, 40)])
def test_the_error_never_rises(kind, shape, random):
    errors = choose_k(kind(random, *shape), 12).scores["inertia"].to_numpy()
    assert (np.diff(errors) < 0).all()


def test_the_errors_are_those_of_good_fits(random):
    rows = samples.blobs(random, 500, 4)
    fitted = [KMeans(k, random_state=0).fit(rows).inertia_ for k in range(1, 16)]
    np.testing.assert_allclose(choose_k(rows, 15).scores["inertia"], fitted, rtol=0.02)


def test_the_end_of_a_range_is_told_and_the_default_range_grows():
    rows = planted(0, 10 * np.indices((7, 6)).reshape(2, -1).T, 40, 1.0)[0]
    assert choose_k(rows).k == 42
    choice = choose_k(make_clusters(8, 12, 30, 0.05, 0)[0], 6)
    assert (choice.k, choice.at_end) == (6, True)
    assert "raise k_max" in str(choice)


@pytest.mark.parametrize("change", [lambda x: x * 1e-200, lambda x: x * 1e200, lambda x: x + 1e12])
def test_scale_and_place_change_nothing(change):
    assert choose_k(change(planted(0, TRIANGLE, 80, 1.0)[0])).k == 3


def test_many_rows_are_summarised_and_a_rare_group_is_kept():
    rows = planted(0, [*TRIANGLE, [300, 300]], [30_000, 30_000, 30_000, 12], 1.0)[0]
    choice = choose_k(rows)
    assert choice.k == 4
    assert choice.sampled < 12_000
    assert choice.scores["inertia"][3] == pytest.approx(2 * len(rows), rel=0.05)


def test_weights_cosine_and_sparse_rows(random):
    rows, groups = planted(0, 12 * np.eye(5), 60, 1.0)
    assert choose_k(rows, sample_weight=3.0 * (groups < 3)).k == 3
    assert choose_k(rows * random.lognormal(0, 2, (300, 1)), metric="cosine").k == 5
    words = random.random((300, 3000)) < np.where(
        np.arange(3000) % 5 == groups[:, None], 0.1, 0.002
    )
    assert choose_k(sparse.csr_array(words), 10, metric="cosine").k == 5


@pytest.mark.parametrize(
    ("rows", "k"), [([[1, 2]], 1), ([[1]] * 9, 1), ([[0, 0], [5, 1], [1, 9]] * 20, 3)]
)
def test_few_distinct_rows(rows, k):
    assert choose_k(rows).k == k


def test_rings_have_no_round_groups():
    choice = choose_k(make_circles(800, noise=0.04, factor=0.4, random_state=0)[0])
    assert (choice.k, choice.round) == (1, False)


def test_the_estimator_chooses(random):
    model = pickle.loads(
        pickle.dumps(KMeans("auto", random_state=0).fit(planted(0, TRIANGLE, 50, 1.0)[0]))
    )
    assert model.n_clusters_ == model.choice_.k == len(model.cluster_centers_) == 3
    assert model.fit(random.random((200, 2))).n_clusters_ == 1
    with pytest.raises(ValueError, match="auto"):
        KMeans("auto", init=np.eye(2)).fit(np.eye(2))


@pytest.mark.parametrize("k_max", [0, 2.5, 5000])
def test_a_bad_range_is_refused(k_max):
    with pytest.raises(ValueError, match="k_max"):
        choose_k(np.eye(3), k_max)


def test_a_bent_chain_of_overlapping_gaussians_is_round():
    def is_round(seed):
        random = np.random.default_rng(100 + seed)
        rows = 2 * random.normal(size=(9, 5))[random.integers(9, size=2000)]
        return choose_k(rows + random.normal(size=rows.shape), 20, random_state=seed).round

    assert all(map(is_round, range(12)))
