from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp

from keenmeans import KMeans
from keenmeans.algorithms import line
from tests import oracle, samples


def least_error(values, weights, k):
    """By the plain table of every start and end, with each cluster's error in exact fractions."""
    order = np.argsort(values)
    pairs = [(Fraction(float(values[i])), Fraction(float(weights[i]))) for i in order if weights[i]]
    w, s, q = (np.cumsum([0, *(each * x**power for x, each in pairs)]) for power in range(3))
    errors = np.full((len(w), len(w)), np.inf)
    for i, j in zip(*np.triu_indices(len(w), 1), strict=True):
        errors[i, j] = q[j] - q[i] - (s[j] - s[i]) ** 2 / (w[j] - w[i])
    best = errors[0]
    for _ in range(k - 1):
        best = (best[:, None] + errors).min(0)
    return best[-1]


def whole_numbers(random, count, columns):
    return random.permutation(count).reshape(-1, columns).astype(float)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", [*samples.KINDS, whole_numbers])
def test_one_column_is_solved_exactly(kind, weighted, random):
    rows = kind(random, 60, 1)
    weights = random.integers(5, size=60) * random.lognormal(size=60) if weighted else np.ones(60)
    distinct = len(np.unique(rows[weights > 0]))
    for k in {min(k, distinct) for k in (1, 2, 3, 7, 23, 37, 44, 60)}:
        model = KMeans(k).fit(rows, sample_weight=weights if weighted else None)
        assert model.inertia_ == pytest.approx(least_error(rows[:, 0], weights, k), rel=1e-9, abs=0)
        oracle.assert_contract(model, rows, weights)


@pytest.mark.parametrize("form", [np.asarray, np.float32, sp.csr_array])
@pytest.mark.parametrize("options", [{}, {"refine": "thorough"}, {"max_iter": 200}])
def test_a_skewed_column_in_any_form_and_by_way_of_a_coarse_line(form, options, monkeypatch):
    monkeypatch.setattr(line, "_COARSE_CUTS", 2)
    monkeypatch.setattr(line, "_LEAST_COARSE", 2)
    rows = np.random.default_rng(21).lognormal(0, 1, (150, 1)).astype("f4").astype("f8")
    error = KMeans(8, **options).fit(form(rows)).inertia_
    assert error == pytest.approx(least_error(rows[:, 0], np.ones(150), 8), rel=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_weights_too_far_apart_for_the_sums_are_no_worse_than_plain(seed):
    random = np.random.default_rng(seed)
    rows, weights = random.normal(size=(60, 1)), 10.0 ** random.integers(-12, 12, 60)
    plain, refined = (
        KMeans(50, refine=refine, random_state=0).fit(rows, sample_weight=weights).inertia_
        for refine in ("none", "auto")
    )
    assert refined <= plain


def test_too_few_distinct_values_warn_as_usual():
    with pytest.warns(Warning, match="only 2 distinct rows"):
        assert KMeans(3).fit([[1], [1], [2], [2]]).inertia_ == 0
