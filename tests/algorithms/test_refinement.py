import numpy as np
import pytest
import scipy.sparse as sp

from keenmeans import KMeans
from keenmeans.algorithms import refinement, seeding
from tests import oracle, samples

GRID = [[6 * i, 6 * j] for i in range(7) for j in range(7)]


@pytest.fixture(params=["search", "breathing", "search of a summary", "breathing on a summary"])
def route(request, monkeypatch):
    """Send small inputs the way that large ones go."""
    for name, effort in refinement.EFFORTS.items():
        if "breathing" in request.param:
            effort = effort._replace(searched_pass=0)
        if "summary" in request.param:
            effort = effort._replace(summary_rows=16)
        monkeypatch.setitem(refinement.EFFORTS, name, effort)
    if "summary" in request.param:
        monkeypatch.setattr(refinement, "SUMMARY_SHRINKS", 1)
        monkeypatch.setattr(seeding, "SUMMARY_SHRINKS", 1)
        monkeypatch.setattr(seeding, "_LEAST_SUMMARY", 100)
        monkeypatch.setattr(seeding, "_ROWS_PER_SEED", 5)
    monkeypatch.setattr(refinement, "_MOST_ROUNDS", 6)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_every_planted_group_is_found(seed, form, route):
    rows, groups = samples.planted(seed, GRID, 40, 0.6)
    plain = KMeans(49, init="random", n_init=1, refine="none", random_state=seed).fit(rows)
    model = KMeans(49, init="random", n_init=1, random_state=seed).fit(form(rows))
    assert oracle.same_partition(model.labels_, groups)
    assert not oracle.same_partition(plain.labels_, groups)


def test_defaults_find_49_touching_groups():
    rows, groups = samples.planted(19, GRID, 40, 1.0)
    planted = ((rows - oracle.means(rows, groups, 49)[groups]) ** 2).sum()
    assert max(KMeans(49, random_state=seed).fit(rows).inertia_ for seed in range(20)) <= planted


def test_every_planted_direction_is_found(route, random):
    rows, groups = samples.planted(0, random.normal(size=(30, 8)), 40, 0.03)
    rows *= random.lognormal(0, 3, (len(rows), 1))
    model = KMeans(30, init="random", n_init=1, metric="cosine", random_state=0).fit(rows)
    assert oracle.same_partition(model.labels_, groups)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", samples.KINDS)
def test_each_effort_keeps_the_contract_and_is_no_worse(kind, metric, route, random):
    rows = kind(random, 600, random.choice([2, 5, 19])).astype(random.choice(["f4", "f8"]))
    weights = random.choice([None, 1]) and random.integers(4, size=600) * random.lognormal(size=600)
    rows = sp.csr_array(rows) if random.random() < 0.3 else rows
    check = oracle.assert_cosine_contract if metric == "cosine" else oracle.assert_contract
    errors = []
    for refine in "none", "standard", "thorough":
        model = KMeans(5, refine=refine, metric=metric, tol=0, random_state=1)
        check(model.fit(rows, sample_weight=weights), rows, weights)
        errors.append(model.inertia_)
    assert errors == sorted(errors, reverse=True)


def test_threads_change_no_bit(route, eager_threads, random):
    rows = samples.blobs(random, 20_000, 5)
    one, three = (KMeans(20, random_state=0, n_threads=n).fit(rows) for n in (1, 3))
    assert one.cluster_centers_.tobytes() == three.cluster_centers_.tobytes()


def test_weights_decide_where_centres_go(route):
    rows, groups = samples.planted(0, [[0, 0], [4, 0], [100, 0], [110, 0]], 200, 0.1)
    start = [[2, 0], [100, 0], [110, 0]]
    model = KMeans(3, init=start, refine="standard", random_state=0)
    model.fit(rows, sample_weight=np.where(groups < 2, 50, 1))
    assert oracle.same_partition(model.labels_, np.minimum(groups, 2))


@pytest.mark.parametrize("columns", [2, 40])
def test_five_far_rows_among_many_get_a_centre(columns, random):
    """They hold a tenth of the error: too little for seeding to be sure of finding them."""
    count = 1_000_000 if columns == 2 else 60_000
    rows = random.standard_normal((count, columns), np.float32)
    rows[:, 0] += 30 * random.integers(9, size=count)
    rows[:5, 1] = (0.1 * count * columns / 5) ** 0.5
    rows[:5, 0] = 0
    for seed in range(3):
        labels = KMeans(10, random_state=seed).fit(rows).labels_
        assert np.flatnonzero(labels == labels[0]).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("k", "best"), [(4, 57.2284732), (7, 34.2982297), (10, 25.8340548)])
def test_thorough_reaches_the_published_optima_of_iris(k, best):
    from sklearn.datasets import load_iris

    assert KMeans(k, refine="thorough", random_state=0).fit(load_iris().data).inertia_ < best + 1e-6


def test_auto_leaves_a_given_start_and_a_shortened_fit_alone():
    rows, _ = samples.planted(0, GRID, 20, 1.0)

    def error(refine, **options):
        return KMeans(49, refine=refine, n_init=1, random_state=0, **options).fit(rows).inertia_

    for init in rows[:49], lambda X, k, random_state: X[:k]:
        assert error("standard", init=init) < error("auto", init=init) == error("none", init=init)
    with pytest.warns(Warning, match="max_iter"):
        assert error("auto", max_iter=1) == error("none", max_iter=1)
    assert error("auto", max_iter=100) == error("standard") < error("none")


def test_only_the_best_start_is_refined(monkeypatch, random):
    seen, search = [], refinement.search
    monkeypatch.setattr(
        refinement, "search", lambda *given: seen.append(given[1]) or search(*given)
    )
    rows = samples.noise(random, 500, 2)
    KMeans(12, n_init=5, random_state=0).fit(rows)
    plain = KMeans(12, n_init=5, refine="none", random_state=0).fit(rows)
    np.testing.assert_array_equal(seen, [plain.labels_])


@pytest.mark.parametrize("columns", [1, 2])
def test_a_refined_start_keeps_its_order(columns, route):
    places = np.array([[50.0], [0], [20], [30], [-30]]).repeat(columns, 1)
    rows, _ = samples.planted(0, places, 100, 0.5)
    start = np.array([[50.0], [-0.5], [0.5], [25], [-30]]).repeat(columns, 1)
    model = KMeans(5, init=start, refine="standard", random_state=0).fit(rows)
    np.testing.assert_allclose(model.cluster_centers_, places, atol=0.3)


def test_an_unknown_effort_is_refused():
    with pytest.raises(ValueError, match="refine must be one of"):
        KMeans(1, refine=True).fit([[0]])
