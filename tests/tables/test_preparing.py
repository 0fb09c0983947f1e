import numpy as np
import polars as pl
import pytest
from scipy.stats import skew
from sklearn.metrics import adjusted_rand_score

from keenmeans import segment
from keenmeans.tables.preparing import prepare
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.table import Reading, Table
from tests.customers import customers
from tests.samples import planted

RANDOM = np.random.default_rng(0)
COUNT = 300


def prepared(columns, use=None, ignore=None, scale=None, weight=None):
    return prepare(Table(pl.DataFrame(columns)), Reading(), Recipe.of(use, ignore, scale, weight))


@pytest.mark.parametrize(
    ("name", "cells", "part"),
    [
        ("CustomerID", RANDOM.integers(10**5, size=COUNT), "left out"),
        ("userid", RANDOM.permutation(10**6)[:COUNT], "left out"),
        ("Sample Number", np.arange(COUNT) % 110 + 1, "left out"),
        ("body_mass_index", RANDOM.integers(17, 40, COUNT), "forms"),
        (
            "shop",
            pl.Series(RANDOM.choice(["101", "205", "310"], COUNT), dtype=pl.Categorical),
            "describes",
        ),
        ("row", np.arange(COUNT), "left out"),
        ("shuffled", RANDOM.permutation(COUNT) + 1, "left out"),
        ("area", [f"{each:05}" for each in RANDOM.integers(10**5, size=COUNT)], "left out"),
        ("invoice_no", ["C1", *map(str, RANDOM.integers(10**5, size=COUNT - 1))], "left out"),
        ("same", [0.1] * COUNT, "left out"),
        ("nothing", [np.nan] * COUNT, "left out"),
        ("when", [f"{1 + row % 9}/3/2024" for row in range(COUNT)], "left out"),
        ("created_at", RANDOM.integers(1.6e9, 1.7e9, COUNT), "left out"),
        ("order_date", RANDOM.integers(44_000, 45_000, COUNT), "left out"),
        ("comment", [f"It was {row}" for row in range(COUNT)], "left out"),
        ("lists", [[1, 2]] * COUNT, "left out"),
        ("colour", RANDOM.choice(["red", "green"], COUNT), "describes"),
        ("member", RANDOM.random(COUNT) < 0.5, "describes"),
        ("x", RANDOM.integers(1, 4, COUNT), "describes"),
        ("store", RANDOM.integers(101, 125, COUNT), "describes"),
        ("rare", np.where(np.arange(COUNT) < 20, RANDOM.random(COUNT), np.nan), "describes"),
        ("x", RANDOM.poisson(2, COUNT), "forms"),
        ("rating", RANDOM.integers(1, 6, COUNT), "forms"),
        ("number of rooms", RANDOM.integers(1, 6, COUNT), "forms"),
        ("income", RANDOM.permutation(10**6)[:COUNT], "forms"),
        ("paid", RANDOM.integers(500, size=COUNT), "forms"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_column_gets_its_part(name, cells, part):
    decisions = prepared({"a": RANDOM.normal(size=COUNT), name: cells}).preparation.decisions
    assert decisions[1].part == part


def test_numbers_are_standardised_whatever_their_size(random):
    rows = random.normal(size=(50, 3))
    values = prepared(
        dict(zip("abc", (rows * [1e200, 1e-200, 1] + [0, 0, 1e6]).T, strict=True))
    ).rows.values
    np.testing.assert_allclose(values, (rows - rows.mean(0)) / rows.std(0), atol=1e-8)


def test_only_strong_skew_is_compressed(random):
    tail = random.lognormal(0, 1.5, 900)
    groups = random.normal(size=900) + 12 * (np.arange(900) < 100)
    outlier = np.r_[random.normal(size=899), 80]
    result = prepared({"right": tail, "left": -tail, "groups": groups, "outlier": outlier})
    assert [each.compressed for each in result.preparation.amounts] == [True, True, False, False]
    assert np.abs(skew(result.rows.values[:, :2])).max() < 0.7
    np.testing.assert_array_equal(result.rows.values[:, 0].argsort(), tail.argsort())


@pytest.mark.parametrize("use", [None, ["a", "b", "f0", "f1", "f2"], ["+f0,f1,f2"]])
def test_rare_flags_never_decide_the_segments(use, random):
    rows, groups = planted(0, [[0, 0], [9, 0], [0, 9]], 300, 1.0)
    flags = {f"f{i}": (random.random(900) < 0.02) * 1 for i in range(3)}
    rare_amount = (random.random(900) < 0.02) * random.uniform(90, 110, 900)
    found = segment({"a": rows[:, 0], "b": rows[:, 1], "refund": rare_amount, **flags}, 3, use=use)
    assert adjusted_rand_score(groups, found.labels) > 0.99


def test_a_channel_code_does_not_decide_the_segments(random):
    rows, groups = planted(0, [[0, 0], [4, 4]], 200, 1.0)
    channel = random.integers(1, 3, 400)
    found = segment(
        {
            "Channel": channel,
            "Region": 1 + np.arange(400) % 3,
            "Milk": rows[:, 0],
            "Fresh": rows[:, 1],
        }
    )
    assert [each.part for each in found.decisions] == ["describes"] * 2 + ["forms"] * 2
    assert adjusted_rand_score(groups, found.labels) > 0.95
    assert abs(adjusted_rand_score(channel, found.labels)) < 0.02


def test_categories_form_the_segments_when_there_is_nothing_else(random):
    groups = random.integers(3, size=200)
    found = segment({"size": np.array([*"sml"])[groups], "shop": np.array([*"xyz"])[groups]})
    assert adjusted_rand_score(groups, found.labels) == 1
    assert "shop x" in " ".join(found.profile.segments["name"])


def test_answers_on_one_scale_are_numbers(random):
    columns = {f"q{i}": random.integers(1, 6, 200) for i in range(4)} | {"age": random.random(200)}
    assert len(prepared(columns).preparation.amounts) == 5


@pytest.mark.parametrize("seed", range(3))
def test_the_levels_of_counts_and_ratings_are_no_groups(seed):
    random = np.random.default_rng(seed)
    counts = {
        f"{name} count": random.poisson(mean, 2000)
        for name, mean in zip("abc", (1, 2, 0.4), strict=True)
    }
    skewed = {"orders": random.geometric(0.4, 2000), "spend": random.lognormal(4, 1, 2000)}
    for table in counts, skewed, random.integers(1, 4, (3000, 3)):
        assert segment(table).findings[0].kind == "no-structure"
    rows = planted(seed, [[0, 0], [10, 0], [5, 9]], 600, 1.0)[0]
    assert segment({"a": rows[:, 0], "b": rows[:, 1], "rating": random.integers(1, 4, 1800)}).k == 3


def test_every_decision_can_be_overridden():
    frame = customers()[0]
    result = prepared(
        frame, "rate,CITY,purchases", "name", ["rate=none"], ["purchases=3", "customer_id"]
    )
    values = result.rows.values
    np.testing.assert_allclose([values[:, 0].std(), *values[:, 1]], [3, *frame["rate"]])
    np.testing.assert_allclose(np.square(values[:, 2:]).sum(1), 0.5)
    np.testing.assert_array_equal(result.weights, frame["customer_id"])
    parts = {each.column: each.part for each in result.preparation.decisions}
    assert (parts["balance"], parts["name"]) == ("describes", "left out")
    assert (
        prepared(frame, scale={"purchases": "category"}).preparation.categories[0].name
        == "purchases"
    )
    with pytest.raises(ValueError, match="Did you mean 'balance'"):
        prepared(frame, ignore="balanse")


def test_weighted_rows_count_as_repeats(random):
    frame = customers()[0].with_columns(w=random.integers(4, size=120))
    repeated = frame[np.arange(120).repeat(frame["w"])].drop("w")
    weighted = segment(frame, 3, weight="w", scale="none")
    plain = segment(repeated, 3, scale="none")
    np.testing.assert_array_equal(weighted.labels.repeat(frame["w"]), plain.labels)
    means = (each.profile.centres.filter(column="balance").row(0)[1:] for each in (weighted, plain))
    np.testing.assert_allclose(*means)


def test_missing_cells_are_imputed_from_like_rows_and_counted(random):
    frame, groups = customers(600)
    rows = frame["balance", "purchases", "rate"].to_numpy()
    rows[random.random(rows.shape) < 0.25], rows[7] = np.nan, np.nan
    found, empty = segment(pl.DataFrame(rows, ["a", "b", "c"])), np.isnan(rows).all(1)
    np.testing.assert_array_equal(found.labels < 0, empty)
    assert adjusted_rand_score(groups[~empty], found.labels[~empty]) > 0.98
    assert found.fitted.model.summary.imputed == np.isnan(rows[~empty]).sum()


@pytest.mark.parametrize("columns", [2, 5, 30])
def test_imputing_makes_no_groups(columns, random):
    rows = random.normal(size=(1500, columns))
    rows[random.random(rows.shape) < 0.3] = np.nan
    assert [each.kind for each in segment(rows).findings] == ["no-structure"]


def test_a_group_that_always_lacks_a_column_is_still_found():
    rows, groups = planted(0, [[0, 0, 0], [12, 0, 0], [0, 12, 0]], 200, 1.0)
    rows[groups == 2, 2] = np.nan
    assert adjusted_rand_score(groups, segment(rows).labels) == 1
