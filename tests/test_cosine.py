import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from keenmeans import KMeans
from tests import oracle, samples

pytestmark = pytest.mark.parametrize("form", [np.array, sparse.csr_array])


def spherical(k, **options):
    return KMeans(k, metric="cosine", random_state=0, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", samples.KINDS)
def test_the_contract(kind, dtype, form, random):
    for columns, init in [(3, "k-means++"), (11, "farthest"), (150, "random")]:
        given = form(kind(random, 400, columns).astype(dtype))
        weights = random.integers(4, size=400)
        model = spherical(5, init=init, n_init=1).fit(given, sample_weight=weights)
        oracle.assert_cosine_contract(model, given, weights)
        assert model.score(given, sample_weight=weights) == pytest.approx(-model.inertia_, 1e-10)
        true = oracle.squares(oracle.unit(given), oracle.unit(model.cluster_centers_)) ** 0.5
        np.testing.assert_allclose(model.transform(given), true, rtol=1e-5, atol=1e-14)


def test_iterations_match_plain_spherical_lloyd(form, random):
    rows = random.normal(size=(500, 20))
    centres, units = oracle.unit(rows[:6]), oracle.unit(rows)
    for _ in range(4):
        centres = oracle.unit(oracle.means(units, (units @ centres.T).argmax(1), 6))
    with pytest.warns(ConvergenceWarning):
        model = spherical(6, init=rows[:6], max_iter=4).fit(form(rows))
    np.testing.assert_allclose(model.cluster_centers_, centres)


def test_lengths_do_not_matter(form, random):
    rows = samples.blobs(random, 300, 20)
    lengths = 10 ** random.uniform(-300, 300, (300, 1))
    plain, stretched = (spherical(12).fit(form(each)) for each in (rows, rows * lengths))
    np.testing.assert_array_equal(stretched.labels_, plain.labels_)
    assert stretched.inertia_ == pytest.approx(plain.inertia_, rel=1e-12)


def test_a_zero_row_gets_label_0_and_counts_for_nothing(form, random):
    rows = samples.blobs(random, 100, 4)
    padded = form(np.vstack([rows, np.zeros((30, 4))]))
    plain, model = spherical(5).fit(form(rows)), spherical(5).fit(padded)
    assert model.labels_.tolist() == [*plain.labels_, *[0] * 30] == model.predict(padded).tolist()
    assert model.inertia_ == pytest.approx(plain.inertia_)
    np.testing.assert_allclose(model.transform(padded[-1:]), 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("init", ["k-means++", "random", "farthest"])
def test_multiples_of_a_row_are_one_direction(init, dtype, form, random):
    rows = random.integers(1, 50, (3, 9))[np.arange(300) % 3] * random.integers(1, 99, (300, 1))
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = spherical(5, init=init).fit(form(rows.astype(dtype)))
    assert model.n_iter_ <= 3


def test_a_cluster_whose_rows_cancel_keeps_its_centre(form):
    model = spherical(1, init=[[3, 4]]).fit(form([[1.0, 0], [-2, 0]]))
    np.testing.assert_allclose(model.cluster_centers_, [[0.6, 0.8]])


def test_what_has_no_direction_is_refused(form):
    with pytest.raises(ValueError, match="Every row of X is zero"):
        spherical(1).fit(form(np.zeros((3, 2))))
    with pytest.raises(ValueError, match="Row 1 of init is zero"):
        spherical(2, init=[[1, 0], [0, 0]]).fit(form(np.eye(2)))
