"""Every kind of input gives the result that a plain float64 array does."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from keenmeans import KMeans
from tests import oracle, samples

NAMES = list("abcde")


def read_only(rows):
    return np.frombuffer(rows.tobytes()).reshape(rows.shape)


def unaligned(rows):
    return np.frombuffer(b" " + rows.tobytes(), offset=1).reshape(rows.shape)


def wide_indices(rows):
    matrix = sparse.csr_array(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype("i8"), matrix.indptr.astype("i8")
    return matrix


def split_entries(rows):
    """Each entry in two halves, with a row's columns in reverse, and zeros stored too."""
    count, columns = rows.shape
    indices = np.tile(np.repeat(np.arange(columns)[::-1], 2), count)
    parts = np.repeat(rows[:, ::-1].ravel() / 2, 2), indices, np.arange(count + 1) * 2 * columns
    return sparse.csr_matrix(parts, rows.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "pandas": lambda rows: pd.DataFrame(rows, columns=NAMES).astype({"a": "Int64", "b": "f4"}),
    "polars": lambda rows: pl.DataFrame(rows, NAMES).cast({"a": pl.Int16}),
    "arrow": lambda rows: pa.table(dict(zip(NAMES, rows.T, strict=True))),
    "fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    "reversed": lambda rows: rows[::-1].copy()[::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    **{code: lambda rows, code=code: rows.astype(code) for code in ("f2", "u1", "i1", "i8")},
    **{code: lambda rows, code=code: rows.astype(code) for code in (">f8", "g", "O")},
    **{
        name: getattr(sparse, f"{name}_array")
        for name in ("csr", "csc", "coo", "lil", "dok", "bsr")
    },
    "csr_matrix of integers": lambda rows: sparse.csr_matrix(rows, dtype="u1"),
    "wide indices": wide_indices,
    "split entries": split_entries,
}


@pytest.fixture
def rows(random):
    return (30 + 10 * samples.blobs(random, 120, 5)).clip(0, 127).round()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_the_same_rows(form, metric, rows):
    plain = KMeans(6, metric=metric, random_state=0).fit(rows)
    given = FORMS[form](rows)
    model = KMeans(6, metric=metric, random_state=0).fit(given)
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    np.testing.assert_array_equal(model.predict(given), plain.labels_)
    np.testing.assert_allclose(model.cluster_centers_, plain.cluster_centers_, strict=True)
    np.testing.assert_allclose(model.transform(given), plain.transform(rows))
    assert model.score(given) == pytest.approx(-plain.inertia_, rel=1e-10)
    if form in ("pandas", "polars", "arrow"):
        assert model.feature_names_in_.tolist() == NAMES


@pytest.mark.parametrize("fitted", ["f4", "f8", "u1"])
@pytest.mark.parametrize("asked", ["f8", "f4", "f2", "i8", "u1", "?"])
def test_any_dtype_at_predict(fitted, asked, rows):
    model, new = KMeans(6, random_state=0).fit(rows.astype(fitted)), rows.astype(asked)
    expected = oracle.nearest(new, model.cluster_centers_)
    for given in (new, sparse.csr_array(new.astype("f4") if asked == "f2" else new)):
        np.testing.assert_array_equal(model.predict(given), expected)
        np.testing.assert_array_equal(model.predict(given[:1]), expected[:1])


def test_a_sparse_matrix_is_left_as_it_was(rows):
    given = split_entries(rows)
    before = [part.copy() for part in (given.data, given.indices, given.indptr)]
    KMeans(3, random_state=0).fit(given)
    np.testing.assert_equal([given.data, given.indices, given.indptr], before)


def test_repeated_entries_add_up_past_their_own_type():
    given = sparse.coo_array((np.uint8([200, 200]), ([0, 0], [0, 0])), shape=(2, 1))
    assert KMeans(1).fit(given).cluster_centers_.tolist() == [[200]]


def test_a_column_out_of_range_is_refused():
    given = sparse.csr_array(np.eye(3))
    given.indices[1] = 9
    with pytest.raises(ValueError, match="indices"):
        KMeans(2).fit(given)


def peak_memory(model, given):
    model.fit(given).predict(given[:2000])  # compiling takes memory too
    tracemalloc.start()
    model.fit(given).predict(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.filterwarnings("ignore:Stopped at max_iter")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("dtype", "share"), [("u1", 0.5), ("i1", 0.5), ("f2", 0.7), ("i4", 0.5)])
def test_an_array_is_never_copied_whole(dtype, share, metric, random):
    given = random.integers(100, size=(40_000, 256)).astype(dtype)
    model = KMeans(30, metric=metric, max_iter=2, random_state=0)
    assert peak_memory(model, given) < share * given.nbytes


@pytest.mark.filterwarnings("ignore:Stopped at max_iter")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_sparse_matrix_is_never_made_dense(metric, random):
    given = sparse.random_array((50_000, 50_000), density=2e-4, format="csr", rng=random)
    model = KMeans(5, metric=metric, max_iter=2, refine="none", random_state=0, n_threads=2)
    assert peak_memory(model, given) < 25e6
    # Refining holds twice the centres, and a copy of the best.
    assert peak_memory(model.set_params(refine="standard"), given) < 2 * 25e6


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_nan_is_named_in_any_form(form, metric, rows):
    rows[7, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 7, column 1"):
        KMeans(2, metric=metric).fit(form(rows))


@pytest.mark.parametrize("given", [np.empty((0, 2)), np.empty((2, 0)), sparse.csr_array((0, 2))])
def test_empty_input_is_refused(given):
    with pytest.raises(ValueError, match=r"0 (sample|feature)"):
        KMeans(1).fit(given)
