import json
import zipfile

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from keenmeans import DriftWarning, load, segment
from tests.customers import customers
from tests.processes import ROOT

FRAME, GROUPS = customers()


@pytest.fixture(scope="module")
def found():
    return segment(FRAME, use="+city", weight={"city": 0.2})


@pytest.fixture
def saved(found, tmp_path):
    found.save(tmp_path / "m.keen")
    return tmp_path / "m.keen"


def test_the_profile_explains_each_segment():
    found = segment(FRAME)
    np.testing.assert_array_equal(found.labels, GROUPS)
    profile, labelled = found.profile, FRAME.with_columns(segment=found.labels)
    assert profile.segments["size"].to_list() == np.bincount(GROUPS).tolist()
    assert profile.segments["name"][2] == "high balance, few purchases"
    balances = labelled.group_by("segment").agg(pl.mean("balance")).sort("segment")["balance"]
    assert profile.centres.filter(column="balance").row(0)[1:] == pytest.approx(
        [FRAME["balance"].mean(), *balances]
    )
    between = labelled.select(pl.mean("rate").over("segment").var() / pl.var("rate")).item()
    assert profile.columns.filter(column="rate")["separation"].item() == pytest.approx(between)
    assert profile.columns["column"][-1] == "city"
    distances = np.where(GROUPS == 1, found.assign(FRAME).distances, np.inf)
    assert profile.segments["typical"][1].to_list() == distances.argsort()[:3].tolist()
    assert "few purchases" in repr(found)


@pytest.mark.parametrize("k", [1, 7, 40])
def test_no_two_segments_have_one_name(k):
    assert segment(FRAME, k).profile.segments["name"].n_unique() == k


def test_a_saved_model_is_restored_whole(found, saved, tmp_path):
    loaded = load(saved)
    assert loaded.fitted.model == found.fitted.model
    np.testing.assert_array_equal(loaded.labels, found.labels)
    found.write_report(tmp_path / "a.html")
    loaded.write_report(tmp_path / "b.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_a_version_1_file_still_opens(tmp_path):
    loaded = load(ROOT / "tests" / "models" / "version1.keen")
    assert loaded.profile.segments["size"].to_list() == [53, 35, 32]
    assert [each.part for each in loaded.decisions].count("forms") == 4
    rows = {
        "balance": [-2400, None, 7100],
        "purchases": [66, 36, 11],
        "rate": [0.2, 0.8, 0.5],
        "city": "Oslo",
    }
    assert loaded.predict(rows).tolist() == [0, 1, 2]
    loaded.write_report(tmp_path / "r.html")
    assert "3 clear segments" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_predict_reproduces_the_fit_with_columns_in_any_order(metric, random, tmp_path):
    holes = FRAME.with_columns(
        pl.when(pl.Series(random.random(120) < 0.8)).then(pl.col(name)) for name in ("rate", "city")
    )
    segment(holes, 9, use="+city", metric=metric).save(tmp_path / "m.keen")
    loaded = load(tmp_path / "m.keen")
    holes[:, ::-1].rename({"rate": "Rate "}).with_columns(extra=1).write_csv(tmp_path / "t.csv")
    np.testing.assert_array_equal(loaded.predict(tmp_path / "t.csv"), loaded.labels)
    assert [
        loaded.predict(holes[row]).item() for row in range(120) if None not in holes.row(row)
    ] == [label for row, label in enumerate(loaded.labels) if None not in holes.row(row)]


def test_levels_match_however_they_are_written(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "fee,member,tier\n" + "9.90,0,None\n19.90,1,Gold\n" * 25
    )
    found = segment(path)
    np.testing.assert_array_equal(found.predict(path), found.labels)
    again = {"fee": [9.9, 19.9], "member": [False, True], "tier": ["None", "Gold"]}
    assert found.assign(again).distances.tolist() == pytest.approx([0, 0])


def test_a_pandas_index_and_odd_columns_are_kept(tmp_path):
    frame = (
        FRAME.to_pandas()
        .set_index("name")
        .assign(**{"^a$": b"\xff", "cover": ["Partial", "Total"] * 60})
    )
    found = segment(frame)
    found.write_table(tmp_path / "t.csv")
    assert pl.read_csv(tmp_path / "t.csv")["name"].equals(FRAME["name"])
    np.testing.assert_array_equal(found.labels, GROUPS)


def test_ordinary_new_rows_raise_no_alarm(found):
    frame, groups = customers(500, seed=1, shares=(0.1, 0.1, 0.8))
    assert adjusted_rand_score(groups, found.predict(frame)) == 1
    assert set(found.predict(frame.filter(groups == 1))) == {1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("balance") * 1000, "'balance' seems to have other units"),
        (pl.col("purchases") / 1000, "'purchases' seems to have other units"),
        (pl.col("rate") * np.where(np.arange(120) % 4, 1, 1000), "'rate' .* units in 25%"),
        (pl.lit(None).alias("rate"), "'rate' is all missing"),
    ],
)
def test_drift_that_would_make_the_labels_meaningless_is_refused(change, message, found):
    with pytest.raises(ValueError, match=message):
        found.predict(FRAME.with_columns(change))
    with pytest.warns(DriftWarning, match=message):
        found.predict(FRAME.with_columns(change), allow_drift=True)


def test_absent_columns_and_milder_drift_are_named(found):
    with pytest.raises(ValueError, match="lacks the columns 'balance' and 'rate'"):
        found.predict(FRAME.drop("rate", "balance"))
    with pytest.warns(DriftWarning, match="'city' has unseen categories .* 'Graz'"):
        labels = found.predict(FRAME.with_columns(pl.col("city").replace("Oslo", "Graz")))
    np.testing.assert_array_equal(labels, found.labels)
    with pytest.warns(DriftWarning, match="'rate' has (shifted|many values far)"):
        found.predict(FRAME.with_columns(pl.col("rate") + 1))


def test_a_matrix_model_checks_width_and_units(random):
    rows = random.random((50, 40), np.float32)
    found = segment(rows, 3)
    np.testing.assert_array_equal(found.predict(rows), found.labels)
    with pytest.raises(ValueError, match="40 columns"):
        found.predict(rows[:, 1:])
    with pytest.raises(ValueError, match="other units"):
        found.predict(rows * 1000)


def test_a_refit_keeps_the_numbers_that_match(found, saved):
    frame, groups = customers(300, seed=1, shares=(0.15, 0.3, 0.55))
    assert (segment(frame).labels != groups).any()
    np.testing.assert_array_equal(segment(frame, match=saved).labels, groups)
    newcomers = frame.filter(groups == 2)[:50].with_columns(pl.col("balance") + 9000)
    changed = pl.concat([frame.filter(groups != 1), newcomers])
    refitted = segment(changed, match=found)
    assert refitted.labels.tolist() == [*groups[groups != 1], *[3] * len(newcomers)]
    np.testing.assert_array_equal(refitted.predict(changed), refitted.labels)
    assert "New: 3. Gone: 1." in refitted.fitted.model.summary.notes[-1]
    fewer = segment(frame.filter(groups != 2), match=found)
    assert set(segment(frame, match=fewer).labels) == {0, 1, 3}


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return path


def test_newer_foreign_and_inconsistent_files_are_refused(saved, tmp_path):
    with pytest.raises(ValueError, match="don't agree"):
        load(rewritten(saved, lambda document: document["model"]["profile"]["parts"].pop()))
    with pytest.raises(ValueError, match="format version 3"):
        load(rewritten(saved, lambda document: document.update(version=3, model=None)))
    np.savez(tmp_path / "other.npz", a=1)
    for path in tmp_path / "other.npz", ROOT / "README.md":
        with pytest.raises(ValueError, match="not a keenmeans model"):
            load(path)


def test_a_damaged_file_is_refused_or_the_same(found, saved, random):
    content = saved.read_bytes()
    for place in [*random.integers(2, len(content), 150), *range(len(content) - 260, len(content))]:
        saved.write_bytes(content[:place])
        with pytest.raises(ValueError, match="cut short"):
            load(saved)
        saved.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            assert load(saved).fitted.model == found.fitted.model
        except ValueError as error:
            assert str(saved) in str(error)
