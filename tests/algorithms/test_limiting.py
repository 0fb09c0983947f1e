import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from keenmeans import KMeans
from tests import oracle, samples

pytestmark = pytest.mark.filterwarnings("ignore:Stopped at max_iter")


def table_of(model, rows):
    if model.metric == "cosine":
        return oracle.squares(oracle.unit(rows), oracle.unit(model.cluster_centers_))
    return oracle.squares(*oracle.in_range(rows, model.cluster_centers_))


def assert_optimal(model, rows, fewest, most):
    sizes = np.bincount(model.labels_, minlength=model.n_clusters)
    assert fewest <= sizes.min() <= sizes.max() <= most
    assert not oracle.has_gainful_cycle(table_of(model, rows), model.labels_, fewest, most)


@pytest.mark.parametrize("seed", range(40))
def test_the_assignment_is_that_of_linear_programming(seed):
    random = np.random.default_rng(seed)
    k, columns = int(random.integers(1, 12)), random.choice([1, 2, 5, 20])
    count = int(random.integers(k, 200))
    rows = (samples.blobs, samples.ties, samples.noise)[seed % 3](random, count, columns)
    fewest = random.integers(1, count // k + 1)
    most = random.integers(-(-count // k), 2 * count // k + 1)
    limits = [{"size_min": fewest}, {"size_max": most}, {"size_min": fewest, "size_max": most}][
        seed // 3 % 3
    ]
    model = KMeans(k, **limits, max_iter=(2, 300)[seed % 2], random_state=seed).fit(rows)
    fewest, most = limits.get("size_min", 1), limits.get("size_max", count)
    table = oracle.squares(rows, model.cluster_centers_)
    assert_optimal(model, rows, fewest, most)
    assert model.inertia_ == pytest.approx(table[np.arange(count), model.labels_].sum(), 1e-10)
    assert model.inertia_ == pytest.approx(oracle.cheapest_within(table, fewest, most), 1e-7)


@pytest.mark.parametrize(("k", "each"), [(5, 60), (150, 2), (40, 1)])
def test_equal_sizes_are_an_optimal_matching(k, each, random):
    rows = samples.blobs(random, k * each, 3)
    model = KMeans(k, balanced=True, tol=0, random_state=0).fit(rows)
    table = oracle.squares(rows, model.cluster_centers_).repeat(each, 1)
    assert (np.bincount(model.labels_) == each).all()
    assert model.inertia_ == pytest.approx(table[linear_sum_assignment(table)].sum(), 1e-10)
    assert model.stop_reason_ == "no_change"
    np.testing.assert_allclose(model.cluster_centers_, oracle.means(rows, model.labels_, k))


def test_the_oracle_sees_a_swap_that_gains():
    table = np.array([[0.0, 1], [1, 0]])
    assert oracle.has_gainful_cycle(table, np.array([1, 0]), 1, 1)
    assert not oracle.has_gainful_cycle(table, np.array([0, 1]), 1, 1)


@pytest.mark.parametrize(
    "kind", [k for k in samples.KINDS if k not in (samples.sentinel, samples.heavy_tails)]
)
@pytest.mark.parametrize(("columns", "dtype"), [(2, "f4"), (11, "f8"), (40, "f4")])
def test_many_rows_stay_optimal_as_the_centres_move(kind, columns, dtype, random):
    rows = kind(random, 9001, columns).astype(dtype)
    model = KMeans(9, balanced=True, init="random", n_init=1, max_iter=12, random_state=0).fit(rows)
    assert_optimal(model, rows, 1000, 1001)


@pytest.mark.parametrize("kind", [samples.sentinel, samples.heavy_tails])
def test_wild_rows_leave_the_total_optimal(kind, random):
    rows = kind(random, 300, 3)
    model = KMeans(6, balanced=True, random_state=0).fit(rows)
    table = oracle.squares(rows, model.cluster_centers_).repeat(50, 1)
    assert model.inertia_ == pytest.approx(table[linear_sum_assignment(table)].sum(), 1e-10)


def test_more_centres_than_are_scored_at_once(random):
    rows = samples.noise(random, 2500, 2)
    model = KMeans(1250, balanced=True, max_iter=2, random_state=0).fit(rows)
    table = oracle.squares(rows, model.cluster_centers_).repeat(2, 1)
    assert model.inertia_ == pytest.approx(table[linear_sum_assignment(table)].sum(), 1e-10)


@pytest.mark.parametrize("distinct", [1, 3])
def test_equal_rows_are_shared_out(distinct):
    rows = (np.arange(20_000) % distinct)[:, None] * np.ones(2)
    model = KMeans(8, balanced=True, random_state=0).fit(rows)
    assert model.converged_
    assert_optimal(model, rows, 2500, 2500)


def test_cosine_counts_a_zero_row_in_the_sizes(random):
    rows = samples.blobs(random, 400, 6) * random.lognormal(size=(400, 1))
    rows[:7] = 0
    model = KMeans(5, balanced=True, metric="cosine", random_state=0).fit(rows)
    assert_optimal(model, rows, 80, 80)


def test_threads_change_no_bit(random):
    rows = samples.blobs(random, 60_000, 20).astype("f4")
    one, two = (
        KMeans(10, balanced=True, max_iter=8, n_threads=n, random_state=0).fit(rows) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.labels_, two.labels_)
    np.testing.assert_array_equal(one.cluster_centers_, two.cluster_centers_)


def test_limits_that_do_not_bind_change_nothing(random):
    rows = samples.planted(0, 20 * random.normal(size=(6, 3)), [300, 200, 100, 50, 20, 3], 1)[0]
    free, loose = (KMeans(6, size_max=most, random_state=0).fit(rows) for most in (None, 500))
    np.testing.assert_array_equal(free.labels_, loose.labels_)
    assert not loose.handicaps_.any()


def test_refining_gives_a_large_group_its_share_of_centres():
    centres = [[0, 0], [40, 0], [0, 40], [40, 40], [80, 0], [80, 40]]
    rows, groups = samples.planted(0, centres, [700, 100, 100, 100, 100, 100], 1)
    for seed in range(5):
        labels = KMeans(12, balanced=True, random_state=seed).fit(rows).labels_
        assert len(set(zip(labels, groups, strict=True))) == 12


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_predict_keeps_the_fitted_borders(scale, random):
    rows = samples.blobs(random, 6000, 4) * scale
    model = KMeans(7, balanced=True, random_state=0).fit(rows[:3000])
    np.testing.assert_array_equal(model.predict(rows[:3000]), model.labels_)
    np.testing.assert_array_equal(model.predict(rows[:1]), model.labels_[:1])
    table = oracle.squares(rows[3000:] / scale, model.cluster_centers_ / scale)
    expected = (table + model.handicaps_ / scale * np.abs(model.handicaps_ / scale)).argmin(1)
    np.testing.assert_array_equal(model.predict(rows[3000:]), expected)
    assert model.score(rows[:3000]) == pytest.approx(-model.inertia_)
    assert (model.labels_[model.exemplars(rows[:3000], 4)] == np.arange(7)[:, None]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size_min": 30}, "4 x 30 = 120 rows, but there are 100. The minimum can be 25"),
        ({"size_max": 20}, "4 x 20 = 80 rows, .* maximum to 25, or the number of clusters to 5"),
        ({"size_min": 9, "size_max": 8}, "size_min is 9, above size_max of 8"),
        ({"size_min": 0.5}, "size_min must be a whole number"),
        ({"balanced": True, "size_max": 30}, "leave out size_max"),
        ({"balanced": True, "trim": 0.1}, "trim can't be combined with size limits"),
        ({"n_clusters": "auto", "size_max": 30}, "need k, the number of clusters.* at least 4"),
    ],
)
def test_impossible_limits_show_the_arithmetic(options, message, random):
    with pytest.raises(ValueError, match=message):
        KMeans(**{"n_clusters": 4} | options).fit(random.random((100, 2)))


def test_what_is_not_supported_is_refused_by_name(random):
    rows, model = random.random((100, 2)), KMeans(4, balanced=True)
    with pytest.raises(ValueError, match=r"Size limits .* row weights"):
        model.fit(rows, sample_weight=rows[:, 0])
    with pytest.raises(ValueError, match=r"Size limits .* these are sparse"):
        model.fit(sparse.csr_array(rows))
    with pytest.raises(ValueError, match="size limits takes dense rows"):
        model.fit(rows).predict(sparse.csr_array(rows))
    with pytest.raises(ValueError, match="up to 5,000 clusters"):
        KMeans(5001, balanced=True).fit(random.random((6000, 1)))
    with pytest.raises(ValueError, match="these are taken in blocks"):
        KMeans(4, balanced=True, max_memory="20MB").fit(np.zeros((10**6, 8)))


@pytest.mark.parametrize("far", [1e5, 99999999, 1e13])
def test_a_sentinel_leaves_the_other_borders_their_digits(far, random):
    rows = np.vstack([random.normal(size=(100, 2)), [[far, 0]]])
    model = KMeans(5, size_min=2, random_state=0).fit(rows)
    others = model.labels_ != model.labels_[-1]
    np.testing.assert_array_equal(
        model.labels_[others], oracle.nearest(rows, model.cluster_centers_)[others]
    )
    np.testing.assert_array_equal(model.predict(rows), model.labels_)


@pytest.mark.parametrize(("seed", "high", "columns"), [(14, 6, 2), (8, 50, 1)])
def test_parted_rows_do_not_spoil_the_borders_for_others(seed, high, columns):
    rows = np.random.default_rng(seed).integers(high == 6, high, (100, columns))
    model = KMeans(5, balanced=True, random_state=0).fit(rows)
    for row in rows[model.predict(rows) != model.labels_]:
        assert len(set(model.labels_[(rows == row).all(1)])) > 1


def test_refined_centres_keep_the_numbers_of_the_given_ones(random):
    rows = samples.planted(0, 40 * np.eye(4), [700, 100, 100, 100], 1)[0]
    start = rows[random.choice(len(rows), 10, replace=False)]
    earlier = KMeans(10, init=start).fit(rows).cluster_centers_
    model = KMeans(10, init=start, balanced=True, refine="standard", random_state=0).fit(rows)
    table = oracle.squares(earlier, model.cluster_centers_)
    assert table.trace() == pytest.approx(table[linear_sum_assignment(table)].sum(), 1e-3)


def test_every_scoring_kernel_keeps_the_limits_optimally(method, random):
    rows = samples.blobs(random, 3001, 37).astype(np.float32)
    model = KMeans(5, balanced=True, max_iter=8, random_state=0).fit(rows)
    assert_optimal(model, rows, 600, 601)
